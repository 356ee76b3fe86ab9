file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(halcast_kernels STATIC ${sources})
add_library(halcast::kernels ALIAS halcast_kernels)
halcast_target(halcast_kernels)
find_package(Threads REQUIRED)
target_link_libraries(halcast_kernels PUBLIC Threads::Threads)

include(HalcastCatalogue)
halcast_add_catalogue(halcast_kernels)
