# The humanoid stands on its left leg and reaches forward. Its weight stays over that foot.
robot: humanoid
floating: true
degrees: true
seed: {root_joint: [0, 0, 0.9, 0, 0, 0, 1], left_knee: 20, right_knee: 20}
goals:
  - pose: {link: left_sole, position: [0, 0.1, 0], rpy: [0, 0, 0], strict: true}
  - center_of_mass: {over: left_sole, strict: true}
  - position: {link: right_palm, target: [0.7, -0.1, 1.1]}
  - position: {link: right_sole, target: [-0.5, -0.1, 0.35]}
  - posture:
      rest: {left_shoulder_roll: 60, left_knee: 15, right_knee: 30}
