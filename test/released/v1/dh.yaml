degrees: true
dh:
  - {d: 0.3, a: 0.25, lower: -120, upper: 120, max_speed: 180}
  - {a: 0.2, alpha: 180, lower: -140, upper: 140, max_speed: 180}
  - {kind: prismatic, name: lift, lower: 0, upper: 0.1, max_speed: 0.2}
