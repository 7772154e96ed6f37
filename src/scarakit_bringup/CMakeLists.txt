cmake_minimum_required(VERSION 3.16)
project(scarakit_bringup NONE)

find_package(ament_cmake REQUIRED)

install(DIRECTORY ../../launch ../../config DESTINATION share/${PROJECT_NAME}
  PATTERN __pycache__ EXCLUDE)

include(../colcon_test.cmake)
scarakit_add_tests(scarakit_nodes/test_launch.py)

ament_package()
