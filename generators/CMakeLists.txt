# `halcast_generators` holds the generators. `halcast_generate` runs them for the build, and
# `halcast_generator` for a person.

if(CMAKE_CROSSCOMPILING)
  include(ExternalProject)
  set(host ${CMAKE_CURRENT_BINARY_DIR}/host)
  ExternalProject_Add(
    halcast_host_build
    SOURCE_DIR ${PROJECT_SOURCE_DIR}
    BINARY_DIR ${host}
    CMAKE_ARGS -DHALCAST_FOLDERS=generators -DCMAKE_BUILD_TYPE=Release
               -DCMAKE_CXX_FLAGS_RELEASE=${CMAKE_CXX_FLAGS_RELEASE}
               -DPython_EXECUTABLE=${Python_EXECUTABLE}
    BUILD_COMMAND ${CMAKE_COMMAND} --build . --target halcast_generate
    BUILD_ALWAYS ON
    BUILD_BYPRODUCTS ${host}/generators/halcast_generate
    INSTALL_COMMAND "")
  add_executable(halcast_generate IMPORTED GLOBAL)
  set_target_properties(halcast_generate PROPERTIES IMPORTED_LOCATION
                                                    ${host}/generators/halcast_generate)
  add_dependencies(halcast_generate halcast_host_build)
  return()
endif()

include(HalcastHalide)
halcast_find_halide()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources catalogue/main.cpp)
add_library(halcast_generators STATIC ${sources})
add_library(halcast::generators ALIAS halcast_generators)
halcast_target(halcast_generators)
target_link_libraries(halcast_generators PUBLIC $<BUILD_INTERFACE:halcast::halide>)
target_include_directories(halcast_generators INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR};${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_precompile_headers(halcast_generators PRIVATE <Halide.h>)
# Nearly all of a generator's time is spent in Halide and LLVM.
target_compile_options(halcast_generators PRIVATE -O1)

add_executable(halcast_generate catalogue/main.cpp)
halcast_target(halcast_generate)
target_link_libraries(halcast_generate PRIVATE halcast_generators)

# Halide's usual command line, for every registered generator.
get_target_property(halide halcast::halide IMPORTED_LOCATION)
cmake_path(REPLACE_FILENAME halide libHalide_GenGen.a OUTPUT_VARIABLE driver)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(halcast_generator ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(halcast_generator PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,halcast_generators> ${driver} halcast::halide)
