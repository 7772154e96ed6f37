# For a MoveIt package's config folder: MoveIt then executes its plans through velocity_controller.
# With the wrist, add theta4. Run our stack with speed_scale:=1, and slow MoveIt's plans by its own
# scaling factors instead: it gives up on a trajectory that takes longer than it allows below.
moveit_controller_manager: moveit_simple_controller_manager/MoveItSimpleControllerManager

trajectory_execution:
  allowed_execution_duration_scaling: 1.2
  allowed_goal_duration_margin: 1.0   # s; we report success only once the measured arm has settled
  allowed_start_tolerance: 0.01

moveit_simple_controller_manager:
  controller_names: [velocity_controller]
  velocity_controller:
    type: FollowJointTrajectory
    action_ns: follow_joint_trajectory
    default: true
    joints: [theta1, theta2, d3]
