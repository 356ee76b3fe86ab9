# The optional module, which brings the generators to a running program. They are built for the host.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(halcast_compiler MODULE ${sources})
halcast_target(halcast_compiler)
target_compile_definitions(halcast_compiler PRIVATE HALCAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(halcast_compiler PRIVATE halcast_generators ${CMAKE_DL_LIBS})

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(halcast_compiler PRIVATE LINKER:--version-script=${exports}
                                             LINKER:--gc-sections)
set_target_properties(halcast_compiler PROPERTIES LINK_DEPENDS ${exports})
