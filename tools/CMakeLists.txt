if(NOT HALCAST_BUILD_CLI)  # The tools need the same libraries.
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)

add_executable(sweep_float32 EXCLUDE_FROM_ALL sweep_float32.cpp)
halcast_target(sweep_float32)
target_link_libraries(sweep_float32 PRIVATE halcast::kernels CLI11::CLI11 fmt::fmt)
