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

include(HalcastTargets)

# The parts to build. `-DHALCAST_FOLDERS="generators;runtime"` gives the kernel library alone.
if(NOT DEFINED HALCAST_FOLDERS)
  set(HALCAST_FOLDERS generators runtime graph)
  if(PROJECT_IS_TOP_LEVEL)
    list(APPEND HALCAST_FOLDERS cli python tests bench tools)
  endif()
endif()

enable_testing()
foreach(folder ${HALCAST_FOLDERS})
  add_subdirectory(${folder})
endforeach()
