# The shipped arm with a gripper. A post stands between a tray of blocks and the place for them.
version: 1
robot: {wrist: true}
tools:
  gripper: {offset: [0, 0, 0.03], mass: 0.3, shapes: [{box: [0.04, 0.02, 0.03]}]}
tool: gripper
parts:
  block: {box: [0.025, 0.025, 0.02]}
outputs:
  tool: {on_stop: hold}
clearance: 0.003
obstacles:
  table: {box: [0.9, 0.9, 0.02], at: [0.1, 0, -0.011], may_touch: part}
  post: {cylinder: {radius: 0.02, height: 0.4}, at: [0.33, 0, 0.2]}
  tray: {box: [0.12, 0.1, 0.02], at: [0.27, 0.22, 0.01], may_touch: part}
  fence: {box: [0.16, 0.002, 0.08], at: [0.25, 0.15, 0.04]}
  nest: {box: [0.06, 0.06, 0.02], at: [0.27, -0.22, 0.01], may_touch: part}
