include(${CMAKE_CURRENT_LIST_DIR}/HalcastHalide.cmake)

# Sets `result` to a command line that runs halcast with Halide in reach, or stops.
function(halcast_compiling_command result)
  halcast_locate_halide(package problem)
  set(path "$ENV{LD_LIBRARY_PATH}")
  if(package)
    string(REGEX REPLACE ":$" "" path "${package}/lib64:${package}/lib:${path}")
  endif()
  set(command "${CMAKE_COMMAND}" -E env "LD_LIBRARY_PATH=${path}" "${HALCAST_EXECUTABLE}")
  set(probe "${CMAKE_CURRENT_BINARY_DIR}/halcast_models/probe.onnxtxt")
  file(WRITE "${probe}" "<ir_version: 10, opset_import: [\"\" : 21]> g (float x) => (float x) {}")
  execute_process(COMMAND ${command} run "${probe}" --random --compile
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE error)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "halcast_add_model cannot run the compiler. ${problem}\n${error}")
  endif()
  set(${result} ${command} PARENT_SCOPE)
endfunction()

# halcast_add_model(<target> <model> [NAME <name>] [TARGET <cpus>] [OPTIONS <option>...])
#
# Runs `halcast compile` on the model whenever it changes. If <target> exists, the model is linked
# into it, and is called after its file. If not, <target> becomes a library, and names the model.
function(halcast_add_model target model)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "NAME;TARGET" "OPTIONS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "halcast_add_model does not take: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT HALCAST_EXECUTABLE)
    message(FATAL_ERROR "halcast_add_model needs the halcast command. Set HALCAST_EXECUTABLE to it.")
  endif()
  get_filename_component(model "${model}" ABSOLUTE)
  halcast_compiling_command(halcast)
  get_source_file_property(generated "${model}" GENERATED)
  if(NOT generated)
    execute_process(COMMAND ${halcast} info "${model}"
                    RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE error)
    if(NOT status EQUAL 0)
      message(FATAL_ERROR "halcast_add_model(${target}): ${error}")
    endif()
  endif()
  if(NOT DEFINED arg_NAME AND TARGET ${target})
    get_filename_component(arg_NAME "${model}" NAME_WLE)
  elseif(NOT DEFINED arg_NAME)
    set(arg_NAME ${target})
  endif()
  if(NOT DEFINED arg_TARGET AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    set(arg_TARGET aarch64)
  elseif(NOT DEFINED arg_TARGET)
    set(arg_TARGET x86-64)
  endif()

  # The command leaves such a name as it is, so the names of its files are known.
  string(REGEX REPLACE "[^A-Za-z0-9]+" _ name "${arg_NAME}")
  string(REGEX REPLACE "^_?([0-9])" "model_\\1" name "${name}")
  string(SUBSTRING "${name}" 0 64 name)
  string(REGEX REPLACE "^_|_$" "" name "${name}")
  if(name STREQUAL "")
    set(name model)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/halcast_models/${target}")
  set(files "${folder}/libhalcast_${name}.a" "${folder}/halcast_${name}.h")
  add_custom_command(
    OUTPUT ${files}
    COMMAND ${halcast} compile "${model}" -o "${folder}" --name ${name}
            --target ${arg_TARGET} ${arg_OPTIONS}
    DEPENDS "${model}" "${HALCAST_EXECUTABLE}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
  add_custom_target(${target}_compile_${name} DEPENDS ${files})

  set(library ${target})
  if(TARGET ${target})
    set(library ${target}_model_${name})
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL EXECUTABLE)
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${library})
    endif()
  endif()
  add_library(${library} INTERFACE)
  add_dependencies(${library} ${target}_compile_${name})
  target_include_directories(${library} INTERFACE "${folder}")
  target_link_libraries(${library} INTERFACE "${folder}/libhalcast_${name}.a" stdc++ m pthread)
endfunction()
