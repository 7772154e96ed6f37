# The example of A. Augustaitis and V. Jurėnas, "Dynamics of trunk type robot with spherical
# piezoelectric actuators", Int. J. of Robotics and Automation 9(2), 2020, pp. 113-122.
# The trunk hangs, so gravity points along its links.
gravity: [0, 0, 9.81]
links:
  - actuator: direct
    length: 0.04
    mass: 21.7e-3
    inertia_about_joint: [16.6e-6, 16.6e-6, 1.4e-6]
    start:
      - x: 0.12
      - y: 0.15
    motion:
      - {axis: x, angle: 0.1, duration: 2, profile: triangle}

  - actuator: inverse
    length: 0.04
    mass: 6.7e-3
    inertia_about_joint: [4.6e-6, 4.6e-6, 0.6e-6]
    start:
      - x: -0.1
      - y: -0.15
    motion:
      - {axis: x, angle: -0.15, duration: 2, profile: triangle}
