# In MoveIt's keys. Position and speed limits come from the URDF; this file may tighten them.
# The jerk limits reach full acceleration in 20 ms.
joint_limits:
  theta1:
    has_acceleration_limits: true
    max_acceleration: 67.4
    has_jerk_limits: true
    max_jerk: 3370.0
  theta2:
    has_acceleration_limits: true
    max_acceleration: 215.7
    has_jerk_limits: true
    max_jerk: 10785.0
  d3:
    has_acceleration_limits: true
    max_acceleration: 21.97
    has_jerk_limits: true
    max_jerk: 1098.5
  theta4:
    has_acceleration_limits: true
    max_acceleration: 558.2
    has_jerk_limits: true
    max_jerk: 27910.0
