# `halcast_standalone` writes the library of a model. It carries a kit: the part of halcast that
# such a library holds, built for this machine and as sources for any other, and a script to link it.

file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} embedded/*.cpp
     ../runtime/*.cpp ../graph/ir/*.cpp ../graph/ops/*.cpp ../graph/steps/*.cpp
     ../graph/symbolic/*.cpp)
list(FILTER embedded EXCLUDE REGEX "^runtime/api/")
list(APPEND embedded runtime/api/status.cpp)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} embedded/*.hpp
     ../include/*.h ../include/*.hpp ../runtime/*.hpp ../graph/*.hpp)
set(kit ${embedded} ${headers} standalone/link.sh standalone/flags.txt)
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/)
list(TRANSFORM kit PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE kit_files)

add_library(halcast_embedded STATIC ${embedded})
halcast_target(halcast_embedded)
# Tools would otherwise see most of these files twice.
set_target_properties(halcast_embedded PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
# They see the rest through a target that is never built.
file(GLOB embedded_only CONFIGURE_DEPENDS embedded/*.cpp)
add_library(halcast_embedded_lint OBJECT EXCLUDE_FROM_ALL ${embedded_only})
halcast_target(halcast_embedded_lint)

file(STRINGS flags.txt flags)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS flags.txt)
target_compile_options(halcast_embedded PRIVATE ${flags} -g0 -fno-sanitize=all
                                                $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

set(tar ${CMAKE_CURRENT_BINARY_DIR}/kit.tar)
add_custom_command(
  OUTPUT ${tar}
  COMMAND ${CMAKE_COMMAND} -E tar cf ${tar} ${kit}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  DEPENDS ${kit_files} VERBATIM)
# A source that changes with the files that it includes, since compiler caches do not look at them.
add_custom_command(
  OUTPUT kit.cpp
  COMMAND ${CMAKE_COMMAND} -Dsources=${tar} -Dlibrary=$<TARGET_FILE:halcast_embedded>
          -P ${CMAKE_CURRENT_SOURCE_DIR}/kit.cmake
  DEPENDS ${tar} halcast_embedded kit.cmake VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(halcast_standalone STATIC ${sources} kit.cpp)
halcast_target(halcast_standalone)
target_link_libraries(halcast_standalone PUBLIC halcast::onnx)
