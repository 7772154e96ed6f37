# The shipped arm with its wrist, two tools and a tray. Lengths are in metres, and masses in kg.
version: 1
robot:
  wrist: true
tools:
  gripper: {offset: [0, 0, 0.04], mass: 0.3, shapes: [{cylinder: {radius: 0.02, height: 0.04}}]}
  pen: {offset: [0.02, 0, 0.06], mass: 0.05, shapes: [{box: [0.008, 0.008, 0.06], at: [0.02, 0, 0.03]}]}
tool: gripper
frames:
  tray: {origin: [0.2, 0.1, 0.05], x_point: [0.3, 0.12, 0.05], y_point: [0.2, 0.2, 0.05]}
