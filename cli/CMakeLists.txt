halcast_find_package(CLI11 libcli11-dev)
halcast_find_package(fmt libfmt-dev)
halcast_find_package(ZLIB zlib1g-dev)
find_library(HALCAST_MINIZIP_LIBRARY libminizip.a)
if(NOT HALCAST_MINIZIP_LIBRARY)
  message(FATAL_ERROR "halcast needs minizip to read .npz files. Install it with:\n"
                      "  sudo apt-get install libminizip-dev")
endif()

add_subdirectory(../standalone ../standalone)

# All but the command line's grammar, which the benchmarks have no use for.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(REMOVE_ITEM sources main.cpp)
add_library(halcast_commands STATIC ${sources})
halcast_target(halcast_commands)
target_compile_definitions(halcast_commands PUBLIC HALCAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(halcast_commands PUBLIC halcast_standalone fmt::fmt
                                       PRIVATE ${HALCAST_MINIZIP_LIBRARY} ZLIB::ZLIB)

add_executable(halcast_cli main.cpp)
halcast_target(halcast_cli)
set_target_properties(halcast_cli PROPERTIES OUTPUT_NAME halcast)
target_link_libraries(halcast_cli PRIVATE halcast_commands CLI11::CLI11)
target_link_options(halcast_cli PRIVATE LINKER:--gc-sections)
