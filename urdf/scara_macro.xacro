<?xml version="1.0"?>
<!-- The SCARA as a macro, for a cell of your own: it adds ${prefix}base_link and all below it. -->
<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="solids.xacro"/>
  <xacro:include filename="scara.ros2_control.xacro"/>
  <xacro:property name="scara_geometry" value="${xacro.load_yaml('../config/geometry.yaml')}" lazy_eval="false"/>

  <xacro:macro name="scara_turning_joint" params="name parent child xyz axis limits">
    <joint name="${name}" type="revolute">
      <parent link="${parent}"/>
      <child link="${child}"/>
      <origin xyz="${xyz}"/>
      <axis xyz="${axis}"/>
      <limit lower="${-radians(limits['range'])}" upper="${radians(limits['range'])}"
             velocity="${limits['speed']}" effort="${limits['effort']}"/>
    </joint>
  </xacro:macro>

  <!-- RViz paints a whole link in one colour, and robot_state_publisher wants no mass on the root.
       So what differs is a link of its own, fixed to the one that it belongs to. -->
  <xacro:macro name="scara_part" params="name parent **solids">
    <joint name="${name}_joint" type="fixed">
      <parent link="${parent}"/>
      <child link="${name}"/>
    </joint>
    <link name="${name}"><xacro:insert_block name="solids"/></link>
  </xacro:macro>

  <xacro:macro name="scara" params="prefix:='' wrist:=false
      a1:=${scara_geometry['a1']} a2:=${scara_geometry['a2']} z0:=${scara_geometry['z0']}
      stroke:=${scara_geometry['d3']['stroke']} ros2_control:=true hardware_plugin:=mock_components/GenericSystem">
    <xacro:property name="mass" value="${scara_geometry['mass']}"/>
    <xacro:property name="shell" value="0.92 0.92 0.90"/>
    <xacro:property name="accent" value="0.10 0.35 0.65"/>
    <xacro:property name="dark" value="0.18 0.19 0.21"/>
    <xacro:property name="steel" value="0.68 0.70 0.73"/>

    <link name="${prefix}base_link">
      <xacro:solid_cylinder radius="0.058" length="${z0 - 0.02}" xyz="0 0 ${z0 / 2 - 0.01}" name="shell" color="${shell}"/>
      <xacro:solid_box size="0.09 0.10 ${0.75 * z0}" xyz="-0.055 0 ${0.375 * z0}" name="shell" color="${shell}"/>
    </link>
    <xacro:scara_part name="${prefix}base_plate" parent="${prefix}base_link"><solids>
      <xacro:solid_box size="0.18 0.15 0.012" xyz="-0.02 0 0.006" name="dark" color="${dark}"/>
      <xacro:solid_cylinder radius="0.05" length="0.01" xyz="0 0 ${z0 - 0.015}" name="dark" color="${dark}"/>
      <xacro:cylinder_inertial mass="${mass['base']}" radius="0.058" length="${z0}" xyz="0 0 ${z0 / 2}"/>
    </solids></xacro:scara_part>

    <xacro:scara_turning_joint name="${prefix}theta1" parent="${prefix}base_link" child="${prefix}upper_arm"
        xyz="0 0 ${z0}" axis="0 0 1" limits="${scara_geometry['theta1']}"/>
    <link name="${prefix}upper_arm">
      <xacro:solid_cylinder radius="0.052" length="0.046" xyz="0 0 0.013" name="accent" color="${accent}"/>
      <xacro:solid_box size="${a1} 0.08 0.04" xyz="${a1 / 2} 0 0.013" name="accent" color="${accent}"/>
      <xacro:solid_cylinder radius="0.044" length="0.046" xyz="${a1} 0 0.013" name="accent" color="${accent}"/>
      <xacro:box_inertial mass="${mass['upper_arm']}" x="${a1 + 0.08}" y="0.08" z="0.04" xyz="${a1 / 2} 0 0.013"/>
    </link>

    <xacro:scara_turning_joint name="${prefix}theta2" parent="${prefix}upper_arm" child="${prefix}forearm"
        xyz="${a1} 0 0" axis="0 0 1" limits="${scara_geometry['theta2']}"/>
    <link name="${prefix}forearm">
      <xacro:solid_cylinder radius="0.046" length="0.11" xyz="0 0 0.099" name="shell" color="${shell}"/>
      <xacro:solid_box size="${a2} 0.07 0.07" xyz="${a2 / 2} 0 0.079" name="shell" color="${shell}"/>
      <xacro:solid_cylinder radius="0.035" length="0.07" xyz="${a2} 0 0.079" name="shell" color="${shell}"/>
      <xacro:box_inertial mass="${mass['forearm']}" x="${a2 + 0.07}" y="0.07" z="0.08" xyz="${0.4 * a2} 0 0.085"/>
    </link>
    <xacro:scara_part name="${prefix}elbow_bearing" parent="${prefix}forearm"><solids>
      <xacro:solid_cylinder radius="0.038" length="0.008" xyz="0 0 0.04" name="dark" color="${dark}"/>
    </solids></xacro:scara_part>

    <joint name="${prefix}d3" type="prismatic">
      <parent link="${prefix}forearm"/>
      <child link="${prefix}quill"/>
      <origin xyz="${a2} 0 0"/>
      <axis xyz="0 0 -1"/>
      <limit lower="0" upper="${stroke}" velocity="${scara_geometry['d3']['speed']}" effort="${scara_geometry['d3']['effort']}"/>
    </joint>
    <link name="${prefix}quill">
      <xacro:solid_cylinder radius="0.008" length="${stroke + 0.12}" xyz="0 0 ${stroke / 2 + 0.07}" name="steel" color="${steel}"/>
      <xacro:cylinder_inertial mass="${mass['quill']}" radius="0.008" length="${stroke + 0.12}" xyz="0 0 ${stroke / 2 + 0.07}"/>
    </link>
    <xacro:scara_part name="${prefix}quill_cap" parent="${prefix}quill"><solids>
      <xacro:solid_cylinder radius="0.014" length="0.01" xyz="0 0 ${stroke + 0.125}" name="dark" color="${dark}"/>
    </solids></xacro:scara_part>

    <xacro:if value="${wrist}">
      <xacro:scara_turning_joint name="${prefix}theta4" parent="${prefix}quill" child="${prefix}tool_mount"
          xyz="0 0 0" axis="0 0 1" limits="${scara_geometry['theta4']}"/>
    </xacro:if>
    <xacro:unless value="${wrist}">
      <joint name="${prefix}quill-tool_mount" type="fixed">
        <parent link="${prefix}quill"/>
        <child link="${prefix}tool_mount"/>
      </joint>
    </xacro:unless>
    <link name="${prefix}tool_mount">
      <xacro:solid_cylinder radius="0.016" length="0.012" xyz="0 0 0.006" name="dark" color="${dark}"/>
      <xacro:cylinder_inertial mass="${mass['flange']}" radius="0.016" length="0.012" xyz="0 0 0.006"/>
    </link>
    <xacro:scara_part name="${prefix}tool_pointer" parent="${prefix}tool_mount"><solids>
      <xacro:solid_box size="0.012 0.005 0.008" xyz="0.018 0 0.006" name="accent" color="${accent}"/>
    </solids></xacro:scara_part>

    <!-- ROS-Industrial's frames: flange has x pointing out, tool0 has z pointing out. -->
    <joint name="${prefix}tool_mount-flange" type="fixed">
      <parent link="${prefix}tool_mount"/>
      <child link="${prefix}flange"/>
      <origin rpy="0 ${pi / 2} 0"/>
    </joint>
    <link name="${prefix}flange"/>
    <joint name="${prefix}flange-tool0" type="fixed">
      <parent link="${prefix}flange"/>
      <child link="${prefix}tool0"/>
      <origin rpy="${pi} ${-pi / 2} 0"/>
    </joint>
    <link name="${prefix}tool0"/>

    <xacro:if value="${ros2_control}">
      <xacro:scara_ros2_control prefix="${prefix}" wrist="${wrist}" plugin="${hardware_plugin}"/>
    </xacro:if>
  </xacro:macro>
</robot>
