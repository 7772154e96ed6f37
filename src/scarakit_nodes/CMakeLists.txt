cmake_minimum_required(VERSION 3.16)
project(scarakit_nodes NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

ament_python_install_package(${PROJECT_NAME})

# Every module whose name does not start with an underscore is an executable for `ros2 run`.
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_NAME}/[a-z]*.py)
foreach(module ${modules})
  get_filename_component(name ${module} NAME_WE)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/stage/${name}
    "#!${Python3_EXECUTABLE}\nimport signal, sys\n"
    "signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback while it loads\n"
    "from ${PROJECT_NAME}.${name} import main\n"
    "signal.signal(signal.SIGINT, signal.default_int_handler)\nsys.exit(main())\n")
  file(COPY ${CMAKE_CURRENT_BINARY_DIR}/stage/${name} DESTINATION ${CMAKE_CURRENT_BINARY_DIR}/bin
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/bin/${name} DESTINATION lib/${PROJECT_NAME})
endforeach()

include(../colcon_test.cmake)
scarakit_add_tests(scarakit_nodes)

ament_package()
