cmake_minimum_required(VERSION 3.20)
project(custom_op LANGUAGES C CXX)

find_package(halcast 0.1 REQUIRED COMPONENTS onnx)

halcast_add_op(soft_cap soft_cap.cpp DOMAIN com.example OP_TYPE SoftCap)

add_executable(from_c from_c.c)
target_link_libraries(from_c PRIVATE soft_cap)
add_executable(in_a_session in_a_session.cpp)
target_link_libraries(in_a_session PRIVATE soft_cap halcast::onnx)

enable_testing()
add_test(NAME from_c COMMAND from_c)
add_test(NAME in_a_session COMMAND in_a_session)
