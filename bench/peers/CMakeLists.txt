find_package(Eigen3 QUIET NO_MODULE)
find_package(xtensor QUIET)
find_package(xsimd QUIET)
if(NOT (Eigen3_FOUND AND xtensor_FOUND AND xsimd_FOUND))
  message(FATAL_ERROR "HALCAST_BENCH_PEERS needs Eigen, xtensor and xsimd. Install them with:\n"
                      "  apt-get install libeigen3-dev libxtensor-dev libxsimd-dev")
endif()

add_library(halcast_peers OBJECT eigen.cpp xtensor.cpp)
halcast_target(halcast_peers)
target_link_libraries(halcast_peers PRIVATE Eigen3::Eigen xtensor xsimd)
target_compile_definitions(halcast_peers PRIVATE XTENSOR_USE_XSIMD)
# GCC 12 warns falsely inside its own AVX-512 headers.
target_compile_options(halcast_peers PRIVATE -O3 -march=native -ffp-contract=fast
                                             -Wno-maybe-uninitialized -Wno-uninitialized)

halcast_add_benchmark(peers halcast::kernels halcast_peers)
