cmake_minimum_required(VERSION 3.16)
project(scarakit_msgs)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(dependencies builtin_interfaces geometry_msgs sensor_msgs std_msgs trajectory_msgs)
foreach(dependency ${dependencies})
  find_package(${dependency} REQUIRED)
endforeach()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${dependencies})

# Each generated C++ file reads the same large headers, so they compile much sooner as one. That needs
# distinct names in them, which is known only of the generators that scripts/setup pins.
option(ONE_UNIT "Compile each library of generated C++ as one file" OFF)
if(ONE_UNIT)
  foreach(library c cpp fastrtps_c fastrtps_cpp)
    set_target_properties(${PROJECT_NAME}__rosidl_typesupport_${library}
      PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_compile_options(${PROJECT_NAME}__rosidl_typesupport_${library} PRIVATE -Wno-redundant-decls)
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()
