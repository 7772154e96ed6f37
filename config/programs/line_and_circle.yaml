# A 300 mm line, and a circle of 60 mm radius.
speed: 0.25
moves:
  - go: {to: [0.25, -0.15, 0.15], elbow: right}
  - tool: true
  - line: {to: [0.25, 0.15, 0.15]}
  - tool: false
  - line: {to: [0.33, 0.0, 0.15]}
  - tool: true
  - circle: {center: [0.27, 0.0]}
  - tool: false
