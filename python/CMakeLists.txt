if(NOT Python_Development.Module_FOUND)
  set(advice "The halcast module needs Python's headers: sudo apt-get install python3-dev")
  if(SKBUILD)
    message(FATAL_ERROR ${advice})
  endif()
  message(STATUS ${advice})
  return()
endif()

halcast_python_package_dir(nanobind nanobind_package)
halcast_python_package_dir(numpy numpy_package)
find_package(nanobind CONFIG REQUIRED PATHS ${nanobind_package}/cmake NO_DEFAULT_PATH)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(halcast_python NB_STATIC NB_DOMAIN halcast NB_SUPPRESS_WARNINGS NOMINSIZE
                    NOSTRIP ${sources})
halcast_target(halcast_python)
target_include_directories(halcast_python SYSTEM PRIVATE ${numpy_package}/_core/include)
target_compile_definitions(halcast_python PRIVATE HALCAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(halcast_python PRIVATE halcast_onnx)

# Hidden visibility alone still exports ONNX's symbols, which clash with the onnx package's.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(halcast_python PRIVATE LINKER:--version-script=${exports})

# With this folder of the build on PYTHONPATH, the package can be imported in place.
set(package ${CMAKE_CURRENT_BINARY_DIR}/halcast)
set_target_properties(halcast_python PROPERTIES OUTPUT_NAME _native LINK_DEPENDS ${exports}
                                                LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS halcast/*.py halcast/*.pyi halcast/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
  configure_file(${module} ${package}/ COPYONLY)
endforeach()
