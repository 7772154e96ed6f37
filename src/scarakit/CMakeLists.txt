cmake_minimum_required(VERSION 3.16)
project(scarakit NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(${PROJECT_NAME})
# The library finds its robots and examples beside itself, as it does in the wheel.
install(DIRECTORY ../../urdf ../../config DESTINATION ${PYTHON_INSTALL_DIR}/${PROJECT_NAME}/_data)

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/stage/scarakit
  "#!${Python3_EXECUTABLE}\nimport sys\nfrom scarakit._cli.main import main\nsys.exit(main())\n")
file(COPY ${CMAKE_CURRENT_BINARY_DIR}/stage/scarakit DESTINATION ${CMAKE_CURRENT_BINARY_DIR}/bin
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/bin/scarakit DESTINATION bin)

include(../colcon_test.cmake)
scarakit_add_tests(scarakit)

ament_package()
