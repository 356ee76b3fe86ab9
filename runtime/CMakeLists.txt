file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(halcast_kernels STATIC ${sources})
add_library(halcast::kernels ALIAS halcast_kernels)
halcast_target(halcast_kernels)
find_package(Threads REQUIRED)
target_link_libraries(halcast_kernels PUBLIC Threads::Threads)
# A project in C alone links with the C compiler, which leaves these out.
target_link_libraries(halcast_kernels INTERFACE $<$<LINK_LANGUAGE:C>:stdc++> $<$<LINK_LANGUAGE:C>:m>)

# g++ clears the planner's many small aggregates with `rep stos`, which is slow to start.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  file(GLOB planner terms/*.cpp regions/*.cpp calls/*.cpp plan/*.cpp)
  set_source_files_properties(${planner} PROPERTIES COMPILE_OPTIONS -mstringop-strategy=libcall)
endif()

include(HalcastCatalogue)
halcast_add_catalogue(halcast_kernels)

# For halcast_add_op: the instruction sets that a user's op needs, and the names that it cannot have.
file(READ ${PROJECT_SOURCE_DIR}/include/halcast/halcast.h header)
string(REGEX MATCHALL "halcast_[a-z0-9_]+" names "${header}")
list(TRANSFORM names REPLACE "^halcast_" "")
list(REMOVE_DUPLICATES names)
set_target_properties(halcast_kernels PROPERTIES HALCAST_ISAS "${HALCAST_ISAS}"
                      HALCAST_C_NAMES "${names};index" EXPORT_PROPERTIES "HALCAST_ISAS;HALCAST_C_NAMES")

# In a build of a few kernels, the C++ objects' symbols and repeated inline functions outweigh the
# kernels. They are compiled for size, and linked into one object that keeps each once.
if(NOT HALCAST_OPS STREQUAL "all" OR NOT HALCAST_DTYPES STREQUAL "all")
  set(archive $<TARGET_FILE:halcast_kernels>)
  target_compile_options(halcast_kernels PRIVATE -Os -fno-function-sections -fno-data-sections
                                                 $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)
  add_custom_command(
    TARGET halcast_kernels POST_BUILD
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation --whole-archive ${archive} -o halcast_kernels.o
    COMMAND ${CMAKE_STRIP} --strip-unneeded halcast_kernels.o
    COMMAND ${CMAKE_COMMAND} -E rm ${archive}
    COMMAND ${CMAKE_AR} rcs ${archive} halcast_kernels.o
    VERBATIM)
endif()
