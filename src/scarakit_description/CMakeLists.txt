cmake_minimum_required(VERSION 3.16)
project(scarakit_description NONE)

find_package(ament_cmake REQUIRED)

install(DIRECTORY ../../urdf DESTINATION share/${PROJECT_NAME})
# The macro reads its numbers from ../config.
install(FILES ../../config/geometry.yaml DESTINATION share/${PROJECT_NAME}/config)
# So does the trunk.
install(DIRECTORY ../../config/trunks DESTINATION share/${PROJECT_NAME}/config)

include(../colcon_test.cmake)
scarakit_add_tests(scarakit/test_description.py)

ament_package()
