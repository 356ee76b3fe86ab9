if(CMAKE_CROSSCOMPILING)
  # Debian's package has libraries for the host alone, but brings the sources.
  set(INSTALL_GTEST OFF)
  add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL SYSTEM)
else()
  halcast_find_package(GTest libgtest-dev libgmock-dev)
endif()

# Makes `<area>_tests`, one executable and one ctest entry, from tests/<area>/*.cpp.
function(halcast_add_tests area)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${area}/*.cpp)
  add_executable(${area}_tests ${sources})
  halcast_target(${area}_tests)
  target_link_libraries(${area}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${area} COMMAND ${area}_tests --gtest_brief=1)
endfunction()

file(GLOB areas CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(area ${areas})
  file(GLOB tests CONFIGURE_DEPENDS ${area}/*_test.cpp)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${area}/CMakeLists.txt)
    add_subdirectory(${area})
  elseif(tests AND area MATCHES "^(runtime|kernels|planner)$")
    halcast_add_tests(${area} halcast::kernels)
  elseif(tests AND TARGET halcast::onnx)
    halcast_add_tests(${area} halcast::onnx)
  endif()
endforeach()

# Reads the disassembly of the kernels that this build generated.
if(NOT HALCAST_KERNELS_FROM)
  get_target_property(sources halcast_kernels SOURCES)
  foreach(isa ${HALCAST_ISAS})
    set(objects ${sources})
    list(FILTER objects INCLUDE REGEX "/kernels_${isa}_[0-9]+\\.o$")
    add_test(NAME vectorised_${isa}
             COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/tools/check_vectorised.py
                     --objdump ${CMAKE_OBJDUMP} ${isa} ${objects})
  endforeach()
endif()
