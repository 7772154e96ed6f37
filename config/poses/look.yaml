# The humanoid follows a target with its head, and its waist helps a little.
robot: humanoid    # the pelvis stands still, and positions are in its frame
joints: [waist_yaw, waist_pitch, neck_yaw, neck_pitch]
keyframes:
  - time: 0
    goals:
      - look_at: {link: eyes, target: [0.9, 0, 0.66]}
      - posture: {weights: {waist_yaw: 1.5, waist_pitch: 2}}
  - {time: 1, goals: [look_at: {link: eyes, target: [0.3, 0.9, 0.9]}]}
  - {time: 2, goals: [look_at: {link: eyes, target: [0.8, 0, 1.2]}]}
  - {time: 3, goals: [look_at: {link: eyes, target: [0.3, -0.9, 0.6]}]}
  - {time: 4, goals: [look_at: {link: eyes, target: [0.8, -0.3, 0.1]}]}
