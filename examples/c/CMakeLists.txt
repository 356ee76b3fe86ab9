cmake_minimum_required(VERSION 3.20)
project(center_columns LANGUAGES C)

find_package(halcast 0.1 REQUIRED)

add_executable(center_columns center_columns.c)
target_link_libraries(center_columns PRIVATE halcast::kernels)
