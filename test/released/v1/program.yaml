# Takes twelve parts from a feeder, and stacks them on a tray in two layers.
# On a real arm, set the controller's tool_on_stop to `hold`, so that a stop drops nothing.
speed: max
points:
  feeder: [0.25, -0.18, 0.10]
pallets:
  tray:
    corners: [[0.20, 0.10, 0.10], [0.30, 0.10, 0.10], [0.20, 0.18, 0.10]]
    columns: 3
    rows: 2
    layers: 2
    layer_height: 0.015
moves:
  - go: {to: {point: feeder, offset: [0, 0, 0.04]}}
  - line: feeder
  - repeat:
      over: tray
      moves:
        - tool: true
        - wait: 0.05
        - jump: {to: tray, height: 0.04, clear: 0.02}
        - tool: false
        - wait: 0.05
        - jump: {to: feeder, height: 0.04, clear: 0.02}
