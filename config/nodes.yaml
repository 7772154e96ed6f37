# Parameters for the nodes in any namespace, at their defaults. Copy it, and give the copy as
# params_file:=FILE. `ros2 param describe NODE NAME` explains each one.
# What has a launch argument is set there.
/**/velocity_controller:
  ros__parameters:
    gain: 10.0
    max_jog_speed: 0.25
    max_jog_turn_speed: 2.0
    jog_timeout: 0.1
    state_timeout: 0.1
    generator_timeout: 0.25
    max_following_error: 0.005
    max_lag: 0.08
    goal_tolerance: 0.0005
    settle_timeout: 2.0

/**/path_generator:
  ros__parameters:
    goal_speed: 0.1

/**/mock_hardware:
  ros__parameters:
    delay: 0.0
    lag: 0.0
    noise: 0.0
    enforce_limits: true
    command_timeout: 0.1
