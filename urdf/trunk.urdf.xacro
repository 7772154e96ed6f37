<?xml version="1.0"?>
<!-- A trunk file's links and joints, to look at and to pose: three joints stand for each ball.
     It has no masses; Trunk.to_urdf() gives the full model. -->
<robot name="trunk" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="trunk" default="../config/trunks/published.yaml"/>
  <xacro:include filename="solids.xacro"/>
  <xacro:property name="file" value="$(arg trunk)"/>
  <xacro:property name="links" value="${xacro.load_yaml(file)['links']}" lazy_eval="false"/>

  <xacro:macro name="display_joint" params="name parent child axis z:=0">
    <joint name="${name}" type="continuous">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="0 0 ${z}"/>
      <axis xyz="${axis}"/>
    </joint>
  </xacro:macro>

  <!-- Link number n, and all beyond it. -->
  <xacro:macro name="trunk_links" params="n parent z">
    <xacro:property name="length" value="${float(links[n - 1]['length'])}"/>
    <xacro:display_joint name="actuator${n}_x" parent="${parent}" child="link${n}_x" axis="1 0 0" z="${z}"/>
    <link name="link${n}_x"/>
    <xacro:display_joint name="actuator${n}_y" parent="link${n}_x" child="link${n}_y" axis="0 1 0"/>
    <link name="link${n}_y"/>
    <xacro:display_joint name="actuator${n}_z" parent="link${n}_y" child="link${n}" axis="0 0 1"/>
    <link name="link${n}">
      <visual>
        <geometry><sphere radius="${length / 4}"/></geometry>
        <material name="steel"><color rgba="0.68 0.70 0.73 1"/></material>
      </visual>
      <xacro:solid_cylinder radius="${length / 8}" length="${length}" xyz="0 0 ${length / 2}" name="ceramic" color="0.85 0.62 0.25"/>
    </link>
    <xacro:if value="${n &lt; len(links)}">
      <xacro:trunk_links n="${n + 1}" parent="link${n}" z="${length}"/>
    </xacro:if>
    <xacro:if value="${n == len(links)}">
      <joint name="link${n}-tip" type="fixed">
        <parent link="link${n}"/>
        <child link="tip"/>
        <origin xyz="0 0 ${length}"/>
      </joint>
      <link name="tip"/>
    </xacro:if>
  </xacro:macro>

  <link name="base_link"/>
  <xacro:trunk_links n="1" parent="base_link" z="0"/>
</robot>
