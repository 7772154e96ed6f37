# Fetches a block from the tray behind the post. It needs the cell config/cells/post.yaml.
speed: max
moves:
  - jump: {to: [0.27, 0.22, 0.04, 0], height: 0.02, avoid: true}
  - tool: true
  - carry: block
  - jump: {to: [0.27, -0.22, 0.04, 0], height: 0.02, avoid: true}
  - tool: false
  - carry: none
  - line: {by: [0, 0, 0.03]}
