# Finds Halide in a Python environment, for halcast's own build and for projects that use it.

# Sets `folder` to that of an installed Python package, without importing it, and `status` to
# Python's exit status, or to a message if Python cannot be run.
function(halcast_locate_python_package package folder status)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('${package}').submodule_search_locations[0])"
    OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET RESULT_VARIABLE result)
  set(${folder} "${output}" PARENT_SCOPE)
  set(${status} "${result}" PARENT_SCOPE)
endfunction()

# Sets `folder` to that of Halide's package. If that is missing or another release, sets `problem` to
# a message that names the mend instead.
function(halcast_locate_halide folder problem)
  # generators/backend uses interfaces that change from release to release.
  set(wanted 21.0.0)
  set(${folder} "" PARENT_SCOPE)
  if(NOT Python_EXECUTABLE)
    find_package(Python QUIET COMPONENTS Interpreter)
  endif()
  halcast_locate_python_package(halide package status)
  if(NOT status MATCHES "^[0-9]+$")
    set(${problem} "halcast finds Halide ${wanted} through Python, and cannot run \
\"${Python_EXECUTABLE}\". Name a Python that has it with -DPython_EXECUTABLE=" PARENT_SCOPE)
    return()
  endif()
  set(found "no Halide")
  if(EXISTS "${package}/include/HalideRuntime.h")
    file(STRINGS "${package}/include/HalideRuntime.h" lines REGEX "^#define HALIDE_VERSION_")
    string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
    list(JOIN numbers . version)
    set(found "Halide ${version}")
  endif()
  if(found STREQUAL "Halide ${wanted}")
    get_filename_component(package "${package}" REALPATH)
    set(${folder} "${package}" PARENT_SCOPE)
  else()
    string(CONCAT message "halcast needs Halide ${wanted}, and the Python \"${Python_EXECUTABLE}\" "
           "has ${found}. Name another with -DPython_EXECUTABLE=, or run:\n"
           "  ${Python_EXECUTABLE} -m pip install halide==${wanted}")
    set(${problem} "${message}" PARENT_SCOPE)
  endif()
endfunction()

# Defines halcast::halide, or stops. Halide's own CMake package would look for Python's headers too.
function(halcast_find_halide)
  if(TARGET halcast::halide)
    return()
  endif()
  halcast_locate_halide(package problem)
  if(NOT package)
    message(FATAL_ERROR "${problem}")
  endif()
  file(GLOB library "${package}/lib*/libHalide.so")
  add_library(halcast::halide SHARED IMPORTED GLOBAL)
  # The option keeps this machine's folders out of the messages of Halide's assertions.
  set_target_properties(halcast::halide PROPERTIES
    IMPORTED_LOCATION "${library}"
    INTERFACE_INCLUDE_DIRECTORIES "${package}/include"
    INTERFACE_COMPILE_OPTIONS "-fmacro-prefix-map=${package}/include/=")
endfunction()

# Sets `result` to the command, if any, that must follow the generation of an object of kernels for
# `isa`. See map_constants in runtime/catalogue.cpp.
function(halcast_finish_kernels object isa result)
  set(${result} "" PARENT_SCOPE)
  if("avx512" IN_LIST isa)
    set(${result} COMMAND "${CMAKE_OBJCOPY}" --rename-section .rodata=halcast_constants "${object}"
        PARENT_SCOPE)
  endif()
endfunction()
