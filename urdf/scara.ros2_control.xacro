<?xml version="1.0"?>
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="scara_controlled_joint" params="prefix name">
    <joint name="${prefix}${name}">
      <command_interface name="position"/>
      <command_interface name="velocity"/>
      <!-- Without an initial value the mock starts at zero, where the arm is singular. -->
      <state_interface name="position">
        <param name="initial_value">${scara_geometry[name]['start']}</param>
      </state_interface>
      <state_interface name="velocity"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="scara_ros2_control" params="prefix wrist plugin">
    <ros2_control name="${prefix}scara" type="system">
      <hardware>
        <plugin>${plugin}</plugin>
        <!-- Without this, the mock takes velocities and never moves. -->
        <param name="calculate_dynamics">true</param>
      </hardware>
      <xacro:scara_controlled_joint prefix="${prefix}" name="theta1"/>
      <xacro:scara_controlled_joint prefix="${prefix}" name="theta2"/>
      <xacro:scara_controlled_joint prefix="${prefix}" name="d3"/>
      <xacro:if value="${wrist}">
        <xacro:scara_controlled_joint prefix="${prefix}" name="theta4"/>
      </xacro:if>
    </ros2_control>
  </xacro:macro>
</robot>
