file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(halcast_kernels STATIC ${sources})
add_library(halcast::kernels ALIAS halcast_kernels)
halcast_target(halcast_kernels)
find_package(Threads REQUIRED)
target_link_libraries(halcast_kernels PUBLIC Threads::Threads)
# A project in C alone links with the C compiler, which leaves these out.
target_link_libraries(halcast_kernels INTERFACE $<$<LINK_LANGUAGE:C>:stdc++> $<$<LINK_LANGUAGE:C>:m>)

include(HalcastCatalogue)
halcast_add_catalogue(halcast_kernels)
