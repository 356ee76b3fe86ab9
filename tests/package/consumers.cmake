# Installs BUILD, moves the result, and builds and runs the examples against it.
cmake_minimum_required(VERSION 3.28)

# Runs a command that must succeed, and sets `output`.
function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN} gave ${status}:\n${output}")
  endif()
  return(PROPAGATE output)
endfunction()

function(expect pattern)
  run(${ARGN})
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN} should print\n${pattern}\nbut printed\n${output}")
  endif()
endfunction()

set(prefix ${SCRATCH}/moved)
file(REMOVE_RECURSE ${SCRATCH})
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${SCRATCH}/installed)
file(RENAME ${SCRATCH}/installed ${prefix})

foreach(language c cpp)
  run(${CMAKE_COMMAND} -S ${EXAMPLES}/${language} -B ${SCRATCH}/${language}
      -DCMAKE_PREFIX_PATH=${prefix})
  run(${CMAKE_COMMAND} --build ${SCRATCH}/${language})
endforeach()

set(centered "^-1 -10 -100\n1 10 100\n$")
expect(${centered} ${SCRATCH}/c/center_columns)
expect("^1\n0.25\n$" ${SCRATCH}/cpp/box_overlap ${EXAMPLES}/box_iou.onnxtxt)
expect("iou" ${prefix}/bin/halcast run ${EXAMPLES}/box_iou.onnxtxt --random)

cmake_path(GET HALIDE PARENT_PATH halide_dir)
set(with_halide ${CMAKE_COMMAND} -E env LD_LIBRARY_PATH=${halide_dir})
set(compiled ${EXAMPLES}/box_iou.onnxtxt --compile)
expect("^1\n0.25\n$" ${with_halide} ${SCRATCH}/cpp/box_overlap ${compiled})
expect("iou" ${with_halide} ${prefix}/bin/halcast run ${compiled} --random)

# These two need Halide, and are given only the Python that has it.
file(COPY ${EXAMPLES} DESTINATION ${SCRATCH})
foreach(example standalone custom_op)
  run(${CMAKE_COMMAND} -S ${SCRATCH}/examples/${example} -B ${SCRATCH}/${example}
      -DCMAKE_PREFIX_PATH=${prefix} -DPython_EXECUTABLE=${PYTHON})
  run(${CMAKE_COMMAND} --build ${SCRATCH}/${example})
endforeach()
expect("^0 -> 0 .1.\n1 -> 1 .0.25.\n" ${SCRATCH}/standalone/best_match)
expect("100% tests passed" ${CMAKE_CTEST_COMMAND} --test-dir ${SCRATCH}/custom_op --no-tests=error)

# Configuring a project whose last line is `call` must fail, and print `pattern`.
function(expect_refusal pattern call)
  file(WRITE ${SCRATCH}/refused/CMakeLists.txt "cmake_minimum_required(VERSION 3.20)
       project(refused CXX)\nfind_package(halcast REQUIRED)\n${call}")
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=LD_LIBRARY_PATH ${ARGN} ${CMAKE_COMMAND}
                          -S ${SCRATCH}/refused -B ${SCRATCH}/refused/build
                          -DCMAKE_PREFIX_PATH=${prefix} -DPython_EXECUTABLE=${PYTHON}
                  OUTPUT_QUIET ERROR_VARIABLE error RESULT_VARIABLE status)
  string(REGEX REPLACE "[ \n]+" " " error "${error}")
  if(status EQUAL 0 OR NOT error MATCHES "${pattern}")
    message(FATAL_ERROR "${call} should fail with\n${pattern}\nbut printed\n${error}")
  endif()
endfunction()

set(source ${EXAMPLES}/custom_op/soft_cap.cpp)
file(WRITE ${SCRATCH}/other/halide/__init__.py "")
file(WRITE ${SCRATCH}/other/halide/include/HalideRuntime.h
     "#define HALIDE_VERSION_MAJOR 22\n#define HALIDE_VERSION_MINOR 0\n#define HALIDE_VERSION_PATCH 1\n")
foreach(call "halcast_add_op(soft_cap ${source})" "halcast_add_model(m ${EXAMPLES}/box_iou.onnxtxt)")
  expect_refusal("has Halide 22.0.1.*pip install halide==" ${call} PYTHONPATH=${SCRATCH}/other)
endforeach()
expect_refusal("not float" "halcast_add_op(soft_cap ${source} DTYPES float)")
expect_refusal("another name" "halcast_add_op(tanh ${source})")
expect_refusal("another OP_TYPE"
               "halcast_add_op(a ${source} OP_TYPE M)\nhalcast_add_op(b ${source} OP_TYPE M)")
expect_refusal("absent.onnx" "halcast_add_model(m absent.onnx)")

run(${with_halide} ${prefix}/bin/halcast_generator -g map -o ${SCRATCH} -e object target=host)

file(GLOB_RECURSE module ${prefix}/libhalcast_compiler.so)
run(readelf --dynamic ${prefix}/bin/halcast ${module})
if(output MATCHES "path: [^\n]*[[:]/")
  message(FATAL_ERROR "An installed run path names a folder of this machine:\n${output}")
endif()

run(readelf --wide --dynamic --symbols ${SCRATCH}/c/center_columns)
if(output MATCHES "libHalide|N6Halide|LLVM|4llvm|4onnx|protobuf")
  message(FATAL_ERROR "The C example links ${CMAKE_MATCH_0}")
endif()

find_program(pkg_config pkg-config)
if(pkg_config)
  file(GLOB_RECURSE description ${prefix}/halcast.pc)
  run(${pkg_config} --cflags --libs ${description})
  separate_arguments(flags UNIX_COMMAND ${output})
  run(${CC} -std=c99 -Wall -Werror -pedantic ${EXAMPLES}/c/center_columns.c ${flags}
      -o ${SCRATCH}/by_pkg_config)
  expect(${centered} ${SCRATCH}/by_pkg_config)
endif()
