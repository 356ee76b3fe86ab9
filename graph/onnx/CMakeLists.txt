include(OnnxLibrary)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(halcast_onnx STATIC ${sources})
add_library(halcast::onnx ALIAS halcast_onnx)
halcast_target(halcast_onnx)
target_link_libraries(halcast_onnx PUBLIC halcast_graph PRIVATE onnx_library)
