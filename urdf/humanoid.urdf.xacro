<?xml version="1.0"?>
<!--
  A figure 1.7 m tall, with 31 joints. At zero it stands with its arms hanging, and every link has
  x forward, y to the left and z up. The root is the pelvis, 0.95 m above the soles.
-->
<robot name="humanoid" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="solids.xacro"/>

  <xacro:property name="axes" value="${dict(x='1 0 0', y='0 1 0', z='0 0 1')}"/>
  <xacro:property name="colors" value="${dict(
      trunk='0.55 0.60 0.66', skin='0.88 0.86 0.80', dark='0.20 0.22 0.26',
      left='0.16 0.47 0.76', right='0.90 0.49 0.13')}"/>

  <!-- Limits are in degrees. A sign of -1 mirrors the axis, so both sides have the same limits. -->
  <xacro:macro name="hinge" params="name parent child axis lower upper xyz:='0 0 0' sign:=1">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${xyz}"/>
      <axis xyz="${axes[axis].replace('1', str(sign))}"/>
      <limit lower="${radians(lower)}" upper="${radians(upper)}" velocity="10" effort="200"/>
    </joint>
  </xacro:macro>

  <!-- A hinge whose child, of the same name with _link, only carries the next hinge. -->
  <xacro:macro name="gimbal" params="name parent axis lower upper xyz:='0 0 0' sign:=1">
    <link name="${name}_link"/>
    <xacro:hinge name="${name}" parent="${parent}" child="${name}_link" axis="${axis}"
        lower="${lower}" upper="${upper}" xyz="${xyz}" sign="${sign}"/>
  </xacro:macro>

  <xacro:macro name="mark" params="name parent xyz">
    <link name="${name}"/>
    <joint name="${name}_mount" type="fixed">
      <parent link="${parent}"/>
      <child link="${name}"/>
      <origin xyz="${xyz}"/>
    </joint>
  </xacro:macro>

  <xacro:macro name="ball" params="radius color xyz:='0 0 0'">
    <xacro:solid xyz="${xyz}" name="${color}" color="${colors[color]}">
      <sphere radius="${radius}"/>
    </xacro:solid>
  </xacro:macro>

  <xacro:macro name="block" params="name mass x y z xyz color">
    <link name="${name}">
      <xacro:solid_box size="${x} ${y} ${z}" xyz="${xyz}" name="${color}" color="${colors[color]}"/>
      <xacro:box_inertial mass="${mass}" x="${x}" y="${y}" z="${z}" xyz="${xyz}"/>
    </link>
  </xacro:macro>

  <xacro:macro name="bone" params="name mass radius length color">
    <link name="${name}">
      <xacro:ball radius="${1.15 * radius}" color="dark"/>
      <xacro:solid_cylinder radius="${radius}" length="${length}" xyz="0 0 ${-length / 2}"
          name="${color}" color="${colors[color]}"/>
      <xacro:cylinder_inertial mass="${mass}" radius="${radius}" length="${length}"
          xyz="0 0 ${-length / 2}"/>
    </link>
  </xacro:macro>

  <xacro:macro name="arm" params="side s">
    <xacro:gimbal name="${side}_shoulder_pitch" parent="chest" xyz="0 ${0.21 * s} 0.37"
        axis="y" sign="-1" lower="-60" upper="180"/>
    <xacro:gimbal name="${side}_shoulder_roll" parent="${side}_shoulder_pitch_link"
        axis="x" sign="${s}" lower="-30" upper="150"/>
    <xacro:hinge name="${side}_shoulder_yaw" parent="${side}_shoulder_roll_link"
        child="${side}_upper_arm" axis="z" sign="${s}" lower="-100" upper="100"/>
    <xacro:bone name="${side}_upper_arm" mass="2.0" radius="0.04" length="0.30" color="${side}"/>
    <xacro:hinge name="${side}_elbow" parent="${side}_upper_arm" child="${side}_forearm"
        xyz="0 0 -0.30" axis="y" sign="-1" lower="0" upper="150"/>
    <xacro:bone name="${side}_forearm" mass="1.2" radius="0.033" length="0.26" color="${side}"/>
    <xacro:gimbal name="${side}_wrist_yaw" parent="${side}_forearm" xyz="0 0 -0.26"
        axis="z" sign="${s}" lower="-100" upper="100"/>
    <xacro:gimbal name="${side}_wrist_pitch" parent="${side}_wrist_yaw_link"
        axis="y" sign="-1" lower="-40" upper="40"/>
    <xacro:hinge name="${side}_wrist_roll" parent="${side}_wrist_pitch_link" child="${side}_hand"
        axis="x" sign="${s}" lower="-75" upper="75"/>
    <xacro:block name="${side}_hand" mass="0.4" x="0.08" y="0.03" z="0.15" xyz="0 0 -0.075"
        color="skin"/>
    <xacro:mark name="${side}_palm" parent="${side}_hand" xyz="0 0 -0.08"/>
  </xacro:macro>

  <xacro:macro name="leg" params="side s">
    <xacro:gimbal name="${side}_hip_yaw" parent="pelvis" xyz="0 ${0.09 * s} -0.05"
        axis="z" sign="${s}" lower="-45" upper="60"/>
    <xacro:gimbal name="${side}_hip_roll" parent="${side}_hip_yaw_link"
        axis="x" sign="${s}" lower="-30" upper="50"/>
    <xacro:hinge name="${side}_hip_pitch" parent="${side}_hip_roll_link" child="${side}_thigh"
        axis="y" sign="-1" lower="-35" upper="125"/>
    <xacro:bone name="${side}_thigh" mass="7.5" radius="0.06" length="0.42" color="${side}"/>
    <xacro:hinge name="${side}_knee" parent="${side}_thigh" child="${side}_shin"
        xyz="0 0 -0.42" axis="y" lower="0" upper="150"/>
    <xacro:bone name="${side}_shin" mass="3.3" radius="0.046" length="0.41" color="${side}"/>
    <xacro:gimbal name="${side}_ankle_pitch" parent="${side}_shin" xyz="0 0 -0.41"
        axis="y" sign="-1" lower="-50" upper="45"/>
    <xacro:hinge name="${side}_ankle_roll" parent="${side}_ankle_pitch_link" child="${side}_foot"
        axis="x" sign="${s}" lower="-30" upper="30"/>
    <xacro:block name="${side}_foot" mass="1.0" x="0.24" y="0.09" z="0.07" xyz="0.05 0 -0.035"
        color="dark"/>
    <xacro:mark name="${side}_sole" parent="${side}_foot" xyz="0 0 -0.07"/>
  </xacro:macro>

  <xacro:block name="pelvis" mass="10" x="0.18" y="0.28" z="0.14" xyz="0 0 0.01" color="trunk"/>

  <xacro:gimbal name="waist_yaw" parent="pelvis" xyz="0 0 0.09" axis="z" lower="-50" upper="50"/>
  <xacro:gimbal name="waist_roll" parent="waist_yaw_link" axis="x" lower="-30" upper="30"/>
  <xacro:hinge name="waist_pitch" parent="waist_roll_link" child="chest"
      axis="y" lower="-25" upper="70"/>
  <xacro:block name="chest" mass="24" x="0.19" y="0.33" z="0.42" xyz="0 0 0.20" color="trunk"/>

  <xacro:gimbal name="neck_yaw" parent="chest" xyz="0 0 0.45" axis="z" lower="-75" upper="75"/>
  <xacro:hinge name="neck_pitch" parent="neck_yaw_link" child="head" axis="y" lower="-50" upper="50"/>
  <link name="head">
    <xacro:ball radius="0.045" color="dark"/>
    <xacro:ball radius="0.105" xyz="0 0 0.11" color="skin"/>
    <xacro:ball radius="0.02" xyz="0.092 0.036 0.125" color="dark"/>
    <xacro:ball radius="0.02" xyz="0.092 -0.036 0.125" color="dark"/>
    <xacro:cylinder_inertial mass="5" radius="0.09" length="0.2" xyz="0 0 0.11"/>
  </link>
  <xacro:mark name="eyes" parent="head" xyz="0.10 0 0.125"/>

  <xacro:arm side="left" s="1"/>
  <xacro:arm side="right" s="-1"/>
  <xacro:leg side="left" s="1"/>
  <xacro:leg side="right" s="-1"/>
</robot>
