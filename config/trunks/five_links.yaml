# A hanging trunk of five actuators (15 degrees of freedom) that curls, leans, and straightens.
# Its parts have the sizes of the published trunk's. Its limits and its motion are examples.
gravity: [0, 0, 9.81]
links:
  # A direct actuator moves a link that has a ball at each end.
  - &dumbbell
    actuator: direct
    length: 0.04
    max_torque: 0.05
    max_tilt: !degrees 40
    parts:
      - ball: &ball
          outer_diameter: 0.020
          inner_diameter: 0.018
          hole_diameter: 0.010
          material: steel
          at: 0
      - tube: &tube {outer_diameter: 0.010, inner_diameter: 0.008, length: 0.024, material: pzt-4}
      - ball: {<<: *ball, at: 0.04}
    motion:
      - {axis: x, angle: 0.15, duration: 1.5, profile: smooth}
      - {axis: z, angle: !degrees 90, duration: 3, profile: trapezoid}
      - {axis: y, angle: -0.15, duration: 1.5, profile: smooth}

  # An inverse actuator is a tube that moves itself on its parent's ball. An angle bends it the
  # other way.
  - &gripping
    actuator: inverse
    length: 0.04
    max_torque: 0.05
    max_tilt: !degrees 40
    parts:
      - tube: {<<: *tube, length: 0.031}
    motion:
      - {axis: x, angle: -0.3, duration: 1.5, profile: smooth}
      - {wait: 3}
      - {axis: x, angle: 0.3, duration: 1.5, profile: smooth}

  - <<: *dumbbell
    motion: &curl
      - {axis: x, angle: 0.4, duration: 1.5, profile: smooth}
      - {axis: y, angle: 0.3, duration: 1.5, profile: triangle}
      - {axis: y, angle: -0.3, duration: 1.5, profile: triangle}
      - {axis: x, angle: -0.4, duration: 1.5, profile: smooth}

  - *gripping

  - <<: *dumbbell
    motion: *curl
