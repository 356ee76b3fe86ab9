# `halcast_generators` turns programs into kernels, and `halcast_generate` runs it for the build.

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
    BUILD_ALWAYS ON
    BUILD_BYPRODUCTS ${host}/generators/halcast_generate
    INSTALL_COMMAND "")
  add_executable(halcast_generate IMPORTED GLOBAL)
  set_target_properties(halcast_generate PROPERTIES IMPORTED_LOCATION
                                                    ${host}/generators/halcast_generate)
  add_dependencies(halcast_generate halcast_host_build)
  return()
endif()

# Only the library is needed, and the wheel's CMake package would look for Python's headers too.
halcast_python_package_dir(halide package)
file(REAL_PATH ${package} package)
find_library(HALCAST_HALIDE_LIBRARY Halide PATHS ${package}/lib64 ${package}/lib NO_DEFAULT_PATH
             REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources catalogue/main.cpp)
add_library(halcast_generators STATIC ${sources})
halcast_target(halcast_generators)
target_include_directories(halcast_generators SYSTEM PRIVATE ${package}/include)
target_link_libraries(halcast_generators PUBLIC ${HALCAST_HALIDE_LIBRARY})
target_precompile_headers(halcast_generators PRIVATE <Halide.h>)
# Nearly all of a generator's time is spent in LLVM.
target_compile_options(halcast_generators PRIVATE -O1)
# Keeps the build machine's folders out of the messages of Halide's assertions.
target_compile_options(halcast_generators PRIVATE -fmacro-prefix-map=${package}/include/=)

add_executable(halcast_generate catalogue/main.cpp)
halcast_target(halcast_generate)
target_link_libraries(halcast_generate PRIVATE halcast_generators)
