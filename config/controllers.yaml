# ros2_control's controllers for the shipped arm. With the wrist, add theta4 to each list of joints.
# Activate joint_state_broadcaster and one of the others. ros2_control.launch.py does all of that.
/**/controller_manager:
  ros__parameters:
    update_rate: 250
    # This limiter cuts each joint by itself whenever the manager's loop is late, which bends a fast
    # path by millimetres. Turn it on for the forward controllers, as ros2_control.launch.py does.
    enforce_command_limits: false
    joint_state_broadcaster:
      type: joint_state_broadcaster/JointStateBroadcaster
    joint_trajectory_controller:
      type: joint_trajectory_controller/JointTrajectoryController
    forward_position_controller:
      type: position_controllers/JointGroupPositionController
    # Unlike the plain ForwardCommandController, this one writes zero when it is deactivated.
    # It has no timeout, so the drive needs a watchdog of its own.
    forward_velocity_controller:
      type: velocity_controllers/JointGroupVelocityController

/**/joint_trajectory_controller:
  ros__parameters:
    joints: [theta1, theta2, d3]
    command_interfaces: [position]
    state_interfaces: [position, velocity]
    # Otherwise each new segment starts from the measured state. On Humble: open_loop_control.
    interpolate_from_desired_state: true

/**/forward_position_controller:
  ros__parameters:
    joints: [theta1, theta2, d3]

/**/forward_velocity_controller:
  ros__parameters:
    joints: [theta1, theta2, d3]
