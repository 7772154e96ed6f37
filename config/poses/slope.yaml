# The humanoid stands across a slope of 15 degrees that rises to its left: z = 0.268 y.
# Each sole lies flat on it, and is free to turn about its normal.
robot: humanoid
floating: true
degrees: true
seed: {root_joint: [0, 0, 0.9, 0, 0, 0, 1], left_knee: 20, right_knee: 20}
goals:
  - position: {link: left_sole, target: [0, 0.2, 0.0536]}
  - align: {link: left_sole, direction: &normal [0, -0.268, 1]}
  - position: {link: right_sole, target: [0, -0.2, -0.0536]}
  - align: {link: right_sole, direction: *normal}
  - pose: {link: pelvis, position: [0, 0, 0.86], rpy: [0, 0, 0]}
  - pole: {link: left_shin, target: [0.6, 0.25, 0.5]}
  - pole: {link: right_shin, target: [0.6, -0.25, 0.4]}
  - posture:
      rest: {left_shoulder_roll: 25, right_shoulder_roll: 25, left_elbow: 20, right_elbow: 20}
