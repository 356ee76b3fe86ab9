halcast_find_package(CLI11 libcli11-dev)
halcast_find_package(fmt libfmt-dev)

add_executable(sweep_float32 sweep_float32.cpp)
halcast_target(sweep_float32)
target_link_libraries(sweep_float32 PRIVATE halcast::kernels CLI11::CLI11 fmt::fmt)
add_test(NAME SampledSweepOfFloat32Math COMMAND sweep_float32 --stride 4099)

if(TARGET halcast::graph)
  add_executable(write_tables write_tables.cpp)
  halcast_target(write_tables)
  target_link_libraries(write_tables PRIVATE halcast::graph CLI11::CLI11 fmt::fmt)
  add_test(NAME GeneratedListsAreCurrent COMMAND write_tables --check ${PROJECT_SOURCE_DIR})
endif()
