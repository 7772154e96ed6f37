# For the cell bench.yaml: carries a heavy part to the tray, and draws a circle about it.
speed: max
moves:
  - jump: {to: [0.25, -0.18, 0.05], height: 0.02}
  - tool: true
  - payload: 6
  - frame: tray
  - jump: {to: [0.04, 0.04, 0, 0], height: 0.04, clear: 0.02}
  - tool: false
  - payload: 0
  - line: {by: [0, 0, 0.05]}
  - use_tool: pen
  - jump: {to: [0.08, 0.04, 0], height: 0.01}
  - circle: {center: [0.04, 0.04], speed: 0.2}
  - line: {by: [0, 0, 0.02]}
