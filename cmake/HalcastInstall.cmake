# What `cmake --install`, the CPack archive and the wheel hold.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(SKBUILD)
  set(bin_dir halcast/bin)
  set(bundle_dir halcast/lib)
else()
  set(bin_dir ${CMAKE_INSTALL_BINDIR})
  set(bundle_dir ${CMAKE_INSTALL_LIBDIR}/halcast)
endif()

# Installs a copy of a dependency's library under the name that the loader asks for, and sets
# `result` to that name. Its notice goes with it, where a Debian package has one.
function(halcast_bundle library debian_package result)
  file(REAL_PATH ${library} library)
  cmake_path(GET library FILENAME name)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
  if(headers MATCHES "SONAME +([^\n]+)")
    set(name ${CMAKE_MATCH_1})
  endif()
  install(FILES ${library} DESTINATION ${bundle_dir} RENAME ${name})
  install(FILES /usr/share/doc/${debian_package}/copyright DESTINATION ${bundle_dir}
          RENAME ${name}.copyright OPTIONAL)
  set(${result} ${name} PARENT_SCOPE)
endfunction()

# Installs an executable or a module so that it finds the bundled libraries wherever it is moved.
function(halcast_install_binary target destination)
  cmake_path(RELATIVE_PATH bundle_dir BASE_DIRECTORY ${destination} OUTPUT_VARIABLE relative)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH $ORIGIN/${relative})
  install(TARGETS ${target} DESTINATION ${destination})
endfunction()

# ONNX's generated code works only with the version of protobuf that it was built for.
if(TARGET halcast_onnx)
  halcast_bundle(${Protobuf_LITE_LIBRARY_RELEASE} libprotobuf-dev protobuf)
  target_link_libraries(onnx_library
                        INTERFACE $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${bundle_dir}/${protobuf}>)
endif()

if(TARGET halcast_cli)
  halcast_find_package(fmt libfmt-dev)
  get_target_property(fmt_library fmt::fmt LOCATION)
  halcast_bundle(${fmt_library} libfmt-dev fmt)
  halcast_install_binary(halcast_cli ${bin_dir})
endif()

# In a wheel, Halide's package is the neighbour of ours.
if(TARGET halcast_compiler)
  if(SKBUILD)
    set_target_properties(halcast_compiler PROPERTIES INSTALL_RPATH
                          "$ORIGIN/../../halide/lib64;$ORIGIN/../../halide/lib")
  endif()
  install(TARGETS halcast_compiler DESTINATION ${bundle_dir})
endif()

if(TARGET halcast_ort)
  if(SKBUILD)
    halcast_install_binary(halcast_ort halcast)
  else()
    halcast_install_binary(halcast_ort ${bundle_dir})
  endif()
endif()

if(SKBUILD)
  halcast_install_binary(halcast_python halcast)
  return()
endif()

foreach(target halcast_kernels halcast_graph halcast_onnx onnx_library)
  if(TARGET ${target})
    string(REGEX REPLACE "^halcast_" "" name ${target})
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME halcast_${name})
    install(TARGETS ${target} EXPORT halcast INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  endif()
endforeach()
# The generators, with the headers that a user's op includes.
if(TARGET halcast_generators)
  set_target_properties(halcast_generators PROPERTIES EXPORT_NAME generators)
  install(TARGETS halcast_generators EXPORT halcast
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${bundle_dir}/include)
  install(TARGETS halcast_generator)
  install(DIRECTORY generators runtime generators/include/halcast DESTINATION ${bundle_dir}/include
          FILES_MATCHING PATTERN *.hpp PATTERN include EXCLUDE PATTERN plan EXCLUDE PATTERN api EXCLUDE)
endif()
# Lets a program find the module, which it loads only on request.
if(TARGET halcast_compiler)
  add_library(halcast_compiler_path INTERFACE)
  set_target_properties(halcast_compiler_path PROPERTIES EXPORT_NAME compiler)
  target_link_options(halcast_compiler_path INTERFACE
                      $<INSTALL_INTERFACE:LINKER:-rpath,$<INSTALL_PREFIX>/${bundle_dir}>)
  install(TARGETS halcast_compiler_path EXPORT halcast)
endif()
install(DIRECTORY include/halcast TYPE INCLUDE)
install(FILES LICENSE README.md TYPE DOC)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/halcast)
install(EXPORT halcast NAMESPACE halcast:: FILE halcast-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(halcast-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/halcast-config.cmake cmake/HalcastHalide.cmake cmake/HalcastModel.cmake
              cmake/HalcastOp.cmake ${PROJECT_BINARY_DIR}/halcast-config-version.cmake
        DESTINATION ${package_dir})

# Its paths start from its own folder, so that an archive can be unpacked anywhere.
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/halcast.pc.in halcast.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/halcast.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
