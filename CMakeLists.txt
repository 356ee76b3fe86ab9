cmake_minimum_required(VERSION 3.28)
project(halcast VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

option(HALCAST_KERNELS_ONLY "Build the kernel library alone, which needs only Halide" OFF)
option(HALCAST_INSTALL "Make the rules that install halcast" ${PROJECT_IS_TOP_LEVEL})
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()

include(HalcastHalide)
include(HalcastTargets)
include(HalcastOp)

# The parts to build.
if(NOT DEFINED HALCAST_FOLDERS)
  set(HALCAST_FOLDERS generators runtime)
  if(NOT HALCAST_KERNELS_ONLY)
    list(APPEND HALCAST_FOLDERS graph)
  endif()
  if(PROJECT_IS_TOP_LEVEL AND NOT HALCAST_KERNELS_ONLY)
    list(APPEND HALCAST_FOLDERS compiler cli python ort tests bench tools)
  endif()
endif()

# Where programs in the build tree find the compiler module. Installing replaces it.
list(APPEND CMAKE_BUILD_RPATH ${PROJECT_BINARY_DIR}/compiler)

enable_testing()
foreach(folder ${HALCAST_FOLDERS})
  add_subdirectory(${folder})
endforeach()

if(HALCAST_INSTALL AND TARGET halcast_kernels)
  include(HalcastInstall)
endif()
