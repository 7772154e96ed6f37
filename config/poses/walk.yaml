# The humanoid walks four steps, from standing to standing. A goal moves between the keyframes that
# name it, so a sole that is given the same place twice is planted in between.
robot: humanoid
floating: true
degrees: true
seed: {root_joint: [0, 0, 0.92, 0, 0, 0, 1], left_knee: 20, right_knee: 20}
keyframes:
  - time: 0
    goals:
      - orientation: {link: left_sole, rpy: [0, 0, 0], strict: true}
      - orientation: {link: right_sole, rpy: [0, 0, 0], strict: true}
      - orientation: {link: pelvis, rpy: [0, 0, 0]}
      - position: {link: left_sole, target: [0, 0.09, 0], strict: true}
      - position: {link: right_sole, target: [0, -0.09, 0], strict: true}
      - position: {link: pelvis, target: [0, 0, 0.93]}
      - posture:
          rest: &arms {left_shoulder_roll: 6, right_shoulder_roll: 6, left_elbow: 20, right_elbow: 20}
  - time: 0.3    # the left foot lifts
    goals:
      - position: {link: left_sole, target: [0, 0.09, 0]}
  - time: 0.6
    goals:
      - position: {link: left_sole, target: [0.175, 0.09, 0.08]}
      - position: {link: pelvis, target: [0.04, -0.03, 0.925]}
  - time: 0.9    # and lands
    goals:
      - position: {link: left_sole, target: [0.35, 0.09, 0]}
      - position: {link: pelvis, target: [0.175, 0, 0.91]}
      - posture: {rest: {<<: *arms, left_shoulder_pitch: -20, right_shoulder_pitch: 20}}
  - time: 1    # the right foot lifts
    goals:
      - position: {link: right_sole, target: [0, -0.09, 0]}
  - time: 1.3
    goals:
      - position: {link: right_sole, target: [0.35, -0.09, 0.08]}
      - position: {link: pelvis, target: [0.35, 0.03, 0.925]}
  - time: 1.6    # and lands
    goals:
      - position: {link: right_sole, target: [0.7, -0.09, 0]}
      - position: {link: pelvis, target: [0.525, 0, 0.91]}
      - posture: {rest: {<<: *arms, left_shoulder_pitch: 20, right_shoulder_pitch: -20}}
  - time: 1.7    # the left foot lifts
    goals:
      - position: {link: left_sole, target: [0.35, 0.09, 0]}
  - time: 2
    goals:
      - position: {link: left_sole, target: [0.7, 0.09, 0.08]}
      - position: {link: pelvis, target: [0.7, -0.03, 0.925]}
  - time: 2.3    # and lands
    goals:
      - position: {link: left_sole, target: [1.05, 0.09, 0]}
      - position: {link: pelvis, target: [0.875, 0, 0.91]}
      - posture: {rest: {<<: *arms, left_shoulder_pitch: -20, right_shoulder_pitch: 20}}
  - time: 2.4    # the right foot lifts
    goals:
      - position: {link: right_sole, target: [0.7, -0.09, 0]}
  - time: 2.7
    goals:
      - position: {link: right_sole, target: [0.875, -0.09, 0.08]}
      - position: {link: pelvis, target: [1.01, 0.03, 0.925]}
  - time: 3    # and lands
    goals:
      - position: {link: right_sole, target: [1.05, -0.09, 0]}
      - position: {link: pelvis, target: [1.05, 0, 0.93]}
      - posture: {rest: *arms}
