<?xml version="1.0"?>
<robot name="scara" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="scara_macro.xacro"/>

  <xacro:arg name="prefix" default=""/>
  <xacro:arg name="wrist" default="false"/>
  <xacro:arg name="a1" default="${scara_geometry['a1']}"/>
  <xacro:arg name="a2" default="${scara_geometry['a2']}"/>
  <xacro:arg name="z0" default="${scara_geometry['z0']}"/>
  <xacro:arg name="stroke" default="${scara_geometry['d3']['stroke']}"/>
  <xacro:arg name="hardware_plugin" default="mock_components/GenericSystem"/>

  <xacro:scara prefix="$(arg prefix)" wrist="$(arg wrist)" a1="$(arg a1)" a2="$(arg a2)" z0="$(arg z0)"
      stroke="$(arg stroke)" hardware_plugin="$(arg hardware_plugin)"/>
</robot>
