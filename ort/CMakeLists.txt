# The plug-in for ONNX Runtime, which needs its headers and none of its libraries.
option(HALCAST_ORT_FETCH "Fetch ONNX Runtime's headers from conda-forge if none are found" ON)

set(fetched ${CMAKE_CURRENT_BINARY_DIR}/include)
find_path(HALCAST_ORT_INCLUDE_DIR onnxruntime_ep_c_api.h HINTS ${fetched}
          PATH_SUFFIXES onnxruntime onnxruntime/core/session
          DOC "The folder of ONNX Runtime's C headers, of version 1.24 or newer")
set(headers ${HALCAST_ORT_INCLUDE_DIR})
if(NOT headers)
  set(problem "HALCAST_ORT_FETCH is off")
  if(HALCAST_ORT_FETCH)
    execute_process(COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/fetch_ort_headers.py
                            ${fetched} ERROR_VARIABLE problem ERROR_STRIP_TRAILING_WHITESPACE)
  endif()
  if(NOT EXISTS ${fetched})
    message(NOTICE "The plug-in for ONNX Runtime is left out, for want of headers: ${problem}")
    return()
  endif()
  set(headers ${fetched})
elseif(NOT EXISTS ${headers}/onnxruntime_ep_c_api.h)
  message(FATAL_ERROR "HALCAST_ORT_INCLUDE_DIR, ${headers}, has no onnxruntime_ep_c_api.h. "
                      "Name the headers of ONNX Runtime 1.24 or newer")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(halcast_ort MODULE ${sources})
halcast_target(halcast_ort)
target_include_directories(halcast_ort SYSTEM PRIVATE ${headers})
target_compile_definitions(halcast_ort PRIVATE HALCAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(halcast_ort PRIVATE halcast::graph)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(halcast_ort PRIVATE LINKER:--version-script=${exports} LINKER:--gc-sections
                                        LINKER:--no-undefined)
# It lies in the Python package, where halcast.ort looks for it.
set_target_properties(halcast_ort PROPERTIES LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY
                                             ${PROJECT_BINARY_DIR}/python/halcast)
