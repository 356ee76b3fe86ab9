# The plug-in for ONNX Runtime, which needs its headers and none of its libraries.
find_path(HALCAST_ORT_INCLUDE_DIR onnxruntime_ep_c_api.h
          PATH_SUFFIXES onnxruntime onnxruntime/core/session
          DOC "The folder of ONNX Runtime's C headers, of version 1.24 or newer")
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
if(NOT HALCAST_ORT_INCLUDE_DIR OR NOT sources)
  message(STATUS "The plug-in for ONNX Runtime is left out: set HALCAST_ORT_INCLUDE_DIR")
  return()
elseif(NOT EXISTS ${HALCAST_ORT_INCLUDE_DIR}/onnxruntime_ep_c_api.h)
  message(FATAL_ERROR "HALCAST_ORT_INCLUDE_DIR, ${HALCAST_ORT_INCLUDE_DIR}, has no "
                      "onnxruntime_ep_c_api.h. Name the headers of ONNX Runtime 1.24 or newer")
endif()

add_library(halcast_ort MODULE ${sources})
halcast_target(halcast_ort)
target_include_directories(halcast_ort SYSTEM PRIVATE ${HALCAST_ORT_INCLUDE_DIR})
target_compile_definitions(halcast_ort PRIVATE HALCAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(halcast_ort PRIVATE halcast::graph)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(halcast_ort PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections
                                        LINKER:--no-undefined)
# It lies in the Python package, where halcast.ort looks for it.
set_target_properties(halcast_ort PROPERTIES LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY
                                             ${PROJECT_BINARY_DIR}/python/halcast)
