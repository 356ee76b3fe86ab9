# Builds ONNX's messages, text parser and schemas, as `onnx_library`, from the sources in its wheel.

set(HALCAST_ONNX_FROM "" CACHE PATH "A finished build whose ONNX library to link, and build none")

find_package(Protobuf QUIET)
if(NOT Protobuf_FOUND OR NOT Protobuf_PROTOC_EXECUTABLE)
  message(FATAL_ERROR "halcast needs protobuf to read ONNX models. Install it with:\n"
                      "  sudo apt-get install libprotobuf-dev protobuf-compiler")
endif()

function(halcast_build_onnx root package generated)
  file(MAKE_DIRECTORY ${generated})

  set(messages)
  foreach(name onnx-ml onnx-operators-ml onnx-data)
    add_custom_command(
      OUTPUT ${generated}/onnx/${name}.pb.cc ${generated}/onnx/${name}.pb.h
      COMMAND protobuf::protoc -I ${root} --cpp_out ${generated} ${package}/${name}.proto
      DEPENDS ${package}/${name}.proto VERBATIM)
    list(APPEND messages ${generated}/onnx/${name}.pb.cc)
  endforeach()

  file(GLOB support ${package}/defs/*.cc ${package}/shape_inference/*.cc)
  list(APPEND support ${package}/checker.cc ${package}/common/assertions.cc
                      ${package}/common/status.cc)
  file(GLOB current ${package}/defs/*/defs.cc)
  file(GLOB old ${package}/defs/*/old.cc)
  file(GLOB shared ${package}/defs/*/utils.cc)

  add_library(onnx_library STATIC ${messages} ${support} ${current} ${old} ${shared}
                                  ${package}/inliner/inliner.cc)
  # Each schema records its file, whose folder on the build machine is no business of a user's.
  target_compile_options(onnx_library PRIVATE -O1 -w -ffunction-sections -fdata-sections
                                              -fmacro-prefix-map=${root}/=)

  # Most of each file's compile time goes to the headers that they all share.
  set_target_properties(onnx_library PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                                                EXPORT_COMPILE_COMMANDS OFF)
  foreach(group support current old shared)
    set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # It specialises templates that the others instantiate.
  set_source_files_properties(${package}/defs/tensor_proto_util.cc
                              PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

block(SCOPE_FOR VARIABLES)
  halcast_python_package_dir(onnx package)
  file(REAL_PATH ${package} package)
  cmake_path(GET package PARENT_PATH root)

  if(HALCAST_ONNX_FROM)
    set(generated ${HALCAST_ONNX_FROM}/graph/onnx/generated)
    add_library(onnx_library STATIC IMPORTED GLOBAL)
    set_target_properties(
      onnx_library PROPERTIES IMPORTED_LOCATION
                              ${HALCAST_ONNX_FROM}/graph/onnx/libhalcast_onnx_library.a)
    set(scope INTERFACE)
  else()
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
    halcast_build_onnx(${root} ${package} ${generated})
    set(scope PUBLIC)
  endif()

  target_include_directories(onnx_library SYSTEM ${scope} $<BUILD_INTERFACE:${root}>
                                                          $<BUILD_INTERFACE:${generated}>)
  target_compile_definitions(onnx_library ${scope} ONNX_ML=1 ONNX_NAMESPACE=onnx
                                                   ONNX_USE_LITE_PROTO=1 __ONNX_NO_DOC_STRINGS)
  target_link_libraries(onnx_library ${scope} $<BUILD_INTERFACE:protobuf::libprotobuf-lite>)
  # Schemas use the inliner's renaming alone; the rest of it calls the version converter.
  target_link_options(onnx_library INTERFACE LINKER:--gc-sections)
endblock()
