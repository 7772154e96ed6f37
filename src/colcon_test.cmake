# Gives `colcon test` a package's share of the tests, which are all in the top-level folder test/.
macro(scarakit_add_tests path)
  if(BUILD_TESTING)
    find_package(ament_cmake_pytest REQUIRED)
    get_filename_component(root ${CMAKE_CURRENT_SOURCE_DIR}/../.. ABSOLUTE)
    ament_add_pytest_test(${PROJECT_NAME}_tests ${root}/test/${path}
      WORKING_DIRECTORY ${root} TIMEOUT 1800 ENV ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST)
  endif()
endmacro()
