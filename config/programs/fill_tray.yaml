# yaml-language-server: $schema=../schemas/program.json
# Fills a tray from a feeder whose grip fails now and then. Its cell is ../cells/feeder.yaml.
speed: max
points:
  feeder: [0.25, -0.18, 0.10]
pallets:
  tray:
    corners: [[0.20, 0.10, 0.10], [0.30, 0.10, 0.10], [0.20, 0.18, 0.10]]
    columns: 4
    rows: 3
routines:
  pick:
    - wait_for: {input: part_ready, timeout: 10}
    - retry:
        times: 5
        until: has_part
        timeout: 0.1
        moves:
          - set: {vacuum: true}
        recover:
          - set: {vacuum: false}
          - jump: {to: feeder, height: 0.01}
moves:
  - go: {to: {point: feeder, offset: [0, 0, 0.04]}}
  - repeat:
      over: tray
      moves:
        - jump: {to: feeder, height: 0.04, clear: 0.02}
        - call: pick
        - jump: {to: tray, height: 0.04, clear: 0.02}
        - set: {vacuum: false}
        - wait_for: {input: has_part, is: false, timeout: 1}
  - line: {by: [0, 0, 0.04]}
