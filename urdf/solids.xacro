<?xml version="1.0"?>
<!-- Primitives that are seen and collide alike, and the inertias of uniform solids. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="solid" params="xyz name color *shape">
    <visual>
      <origin xyz="${xyz}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
      <material name="scarakit_${name}"><color rgba="${color} 1"/></material>
    </visual>
    <collision>
      <origin xyz="${xyz}"/>
      <geometry><xacro:insert_block name="shape"/></geometry>
    </collision>
  </xacro:macro>

  <xacro:macro name="solid_box" params="size xyz name color">
    <xacro:solid xyz="${xyz}" name="${name}" color="${color}"><box size="${size}"/></xacro:solid>
  </xacro:macro>

  <xacro:macro name="solid_cylinder" params="radius length xyz name color">
    <xacro:solid xyz="${xyz}" name="${name}" color="${color}">
      <cylinder radius="${radius}" length="${length}"/>
    </xacro:solid>
  </xacro:macro>

  <xacro:macro name="diagonal_inertial" params="mass xyz ixx iyy izz">
    <inertial>
      <origin xyz="${xyz}"/>
      <mass value="${mass}"/>
      <inertia ixx="${ixx}" iyy="${iyy}" izz="${izz}" ixy="0" ixz="0" iyz="0"/>
    </inertial>
  </xacro:macro>

  <xacro:macro name="box_inertial" params="mass x y z xyz">
    <xacro:diagonal_inertial mass="${mass}" xyz="${xyz}" ixx="${mass * (y * y + z * z) / 12}"
        iyy="${mass * (x * x + z * z) / 12}" izz="${mass * (x * x + y * y) / 12}"/>
  </xacro:macro>

  <xacro:macro name="cylinder_inertial" params="mass radius length xyz">
    <xacro:property name="across" value="${mass * (3 * radius * radius + length * length) / 12}"/>
    <xacro:diagonal_inertial mass="${mass}" xyz="${xyz}" ixx="${across}" iyy="${across}"
        izz="${mass * radius * radius / 2}"/>
  </xacro:macro>
</robot>
