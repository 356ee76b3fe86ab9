halcast_find_package(benchmark libbenchmark-dev)

# Makes `<name>_bench`, and a test that runs each of its benchmarks once.
function(halcast_add_benchmark name)
  add_executable(${name}_bench ${name}_bench.cpp ${PROJECT_SOURCE_DIR}/bench/measure.cpp)
  set_target_properties(${name}_bench
                        PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
  halcast_target(${name}_bench)
  target_link_libraries(${name}_bench PRIVATE ${ARGN} benchmark::benchmark)
  add_test(NAME ${name}_bench COMMAND ${name}_bench --benchmark_min_time=0)
  set_tests_properties(${name}_bench PROPERTIES LABELS bench)
endfunction()

halcast_add_benchmark(kernels halcast::kernels)
halcast_add_benchmark(c_api halcast::kernels)
if(TARGET halcast_commands)
  halcast_add_benchmark(graphs halcast_commands)
  target_compile_definitions(graphs_bench PRIVATE HALCAST_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()

option(HALCAST_BENCH_PEERS "Build peers_bench, which needs Eigen and xtensor" OFF)
if(HALCAST_BENCH_PEERS)
  add_subdirectory(peers)
endif()
