# halcast_add_op(<name> <source> [DOMAIN <domain>] [OP_TYPE <type>] [DTYPES <dtype>...])
#
# Makes the static library <name> from the function <name> in <source>: see docs/generators.md.
include(${CMAKE_CURRENT_LIST_DIR}/HalcastHalide.cmake)

function(halcast_add_op name source)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "DOMAIN;OP_TYPE" "DTYPES")
  if(NOT DEFINED arg_DOMAIN)
    set(arg_DOMAIN custom)
  endif()
  if(NOT DEFINED arg_OP_TYPE)
    set(arg_OP_TYPE ${name})
  endif()
  if(NOT DEFINED arg_DTYPES)
    set(arg_DTYPES float32 float64)
  endif()
  get_filename_component(source "${source}" ABSOLUTE)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  set(unknown ${arg_DTYPES})
  list(FILTER unknown EXCLUDE REGEX "^(u?int(8|16|32|64)|b?float16|float32|float64)$")
  get_target_property(taken halcast::kernels HALCAST_C_NAMES)
  get_property(onnx_names GLOBAL PROPERTY HALCAST_ONNX_NAMES)

  if(arg_UNPARSED_ARGUMENTS)
    set(problem "it does not take: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    set(problem "the name must be that of the C++ function, outside any namespace.")
  elseif(name IN_LIST taken)
    set(problem "halcast has a halcast_${name} already. Choose another name.")
  elseif(NOT "${arg_DOMAIN} ${arg_OP_TYPE}" MATCHES "^[A-Za-z0-9_.-]+ [A-Za-z0-9_]+$"
         OR arg_DOMAIN STREQUAL ai.onnx)
    set(problem "give a DOMAIN of your own, such as com.example, and an OP_TYPE such as MyOp.")
  elseif("${arg_DOMAIN}.${arg_OP_TYPE}" IN_LIST onnx_names)
    set(problem "another op is ${arg_DOMAIN}.${arg_OP_TYPE} already. Choose another OP_TYPE.")
  elseif(unknown)
    set(problem "DTYPES takes integers and floats such as uint8 and float32, not ${unknown}.")
  elseif(NOT EXISTS "${source}")
    set(problem "there is no file ${source}.")
  elseif(NOT CXX IN_LIST languages)
    set(problem "an op is C++. Add CXX to the LANGUAGES of project().")
  elseif(CMAKE_CROSSCOMPILING OR NOT TARGET halcast::generators)
    set(problem "generators cannot be cross-built. Build halcast and the op on the target's CPU.")
  else()
    set(problem "")
  endif()
  if(problem)
    message(FATAL_ERROR "halcast_add_op(${name}): ${problem}")
  endif()
  set_property(GLOBAL APPEND PROPERTY HALCAST_ONNX_NAMES "${arg_DOMAIN}.${arg_OP_TYPE}")
  halcast_find_halide()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/halcast_ops/${name}")
  file(CONFIGURE OUTPUT "${folder}/main.cpp" @ONLY CONTENT [[
#include "@source@"
#include "generators/catalogue/custom_op.hpp"
int main(int argc, char** argv) { return halcast::gen::generate_op({argv + 1, argv + argc}, ::@name@); }
]])
  add_executable(${name}_generator "${folder}/main.cpp")
  target_link_libraries(${name}_generator PRIVATE halcast::generators halcast::halide)

  get_target_property(isas halcast::kernels HALCAST_ISAS)
  list(TRANSFORM isas REPLACE ".+" "${folder}/\\0.o" OUTPUT_VARIABLE objects)
  halcast_finish_kernels("${folder}/avx512.o" "${isas}" finish)
  list(JOIN isas , isas)
  list(JOIN arg_DTYPES , dtypes)
  set(files ${objects} "${folder}/register.cpp" "${folder}/halcast_${name}.h")
  add_custom_command(
    OUTPUT ${files}
    COMMAND ${name}_generator "${folder}" ${name} ${arg_DOMAIN} ${arg_OP_TYPE} ${isas} ${dtypes}
    ${finish}
    DEPENDS ${name}_generator VERBATIM)

  add_library(${name} STATIC ${files})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name} PUBLIC "${folder}"
    PRIVATE $<TARGET_PROPERTY:halcast::generators,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(${name} PUBLIC halcast::kernels)
  # Links the op's registration also into a program that uses it only through a model.
  target_link_options(${name} INTERFACE LINKER:--undefined=halcast_${name})
endfunction()
