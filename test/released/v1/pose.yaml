# The humanoid reaches with its right hand. A pole holds the elbow out to the side.
robot: humanoid
floating: true    # the pelvis moves; positions are in the world, whose floor is z = 0
degrees: true
seed: {root_joint: [0, 0, 0.9, 0, 0, 0, 1], left_knee: 20, right_knee: 20}
goals:
  - pose: {link: left_sole, position: [0.12, 0.12, 0], rpy: [0, 0, 10], strict: true}
  - pose: {link: right_sole, position: [-0.12, -0.12, 0], rpy: [0, 0, -15], strict: true}
  - pose: {link: pelvis, position: [0, 0, 0.91], rpy: [0, 0, 0]}
  - position: {link: right_palm, target: [0.48, -0.12, 1.40]}
  - pole: {link: right_forearm, target: [0.15, -0.70, 1.25]}
  - look_at: {link: eyes, target: [0.52, -0.12, 1.42]}
  - posture:
      rest: {left_shoulder_roll: 8, left_elbow: 15, right_elbow: 60}
      weights: {waist_pitch: 4, waist_roll: 8, waist_yaw: 2}
