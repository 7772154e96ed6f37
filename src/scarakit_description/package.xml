<?xml version="1.0"?>
<package format="3">
  <name>scarakit_description</name>
  <version>0.1.0</version>
  <description>The shipped robots: a SCARA macro, a trunk and a humanoid figure.</description>
  <maintainer email="scarakit@example.com">scarakit developers</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>ament_cmake</buildtool_depend>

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
