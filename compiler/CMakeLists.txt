add_library(halcast_compiler MODULE module.cpp)
halcast_target(halcast_compiler)
target_link_libraries(halcast_compiler PRIVATE halcast_generators)
set_target_properties(halcast_compiler PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                  ${PROJECT_BINARY_DIR}/python/halcast)
