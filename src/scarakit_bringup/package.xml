<?xml version="1.0"?>
<package format="3">
  <name>scarakit_bringup</name>
  <version>0.1.0</version>
  <description>Launch files and configuration for scarakit.</description>
  <maintainer email="scarakit@example.com">scarakit developers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>

  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>controller_manager</exec_depend>
  <exec_depend>joint_state_broadcaster</exec_depend>
  <exec_depend>joint_state_publisher_gui</exec_depend>
  <exec_depend>joint_trajectory_controller</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>position_controllers</exec_depend>
  <exec_depend>robot_state_publisher</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>scarakit</exec_depend>
  <exec_depend>scarakit_description</exec_depend>
  <exec_depend>scarakit_nodes</exec_depend>
  <exec_depend>tf2_ros</exec_depend>
  <exec_depend>velocity_controllers</exec_depend>
  <exec_depend>xacro</exec_depend>

  <test_depend>ament_cmake_pytest</test_depend>
  <test_depend>python3-hypothesis</test_depend>
  <test_depend>python3-pytest</test_depend>
  <test_depend>python3-scipy</test_depend>
  <test_depend>pinocchio</test_depend>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>
