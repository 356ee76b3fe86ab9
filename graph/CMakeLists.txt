file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^onnx/")
add_library(halcast_graph STATIC ${sources})
add_library(halcast::graph ALIAS halcast_graph)
halcast_target(halcast_graph)
target_link_libraries(halcast_graph PUBLIC halcast_kernels ${CMAKE_DL_LIBS})
set_source_files_properties(session/compiler_module.cpp
                            PROPERTIES COMPILE_DEFINITIONS HALCAST_VERSION="${PROJECT_VERSION}")

add_subdirectory(onnx)
