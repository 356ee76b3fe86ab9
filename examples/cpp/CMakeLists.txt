cmake_minimum_required(VERSION 3.20)
project(box_overlap LANGUAGES CXX)

find_package(halcast 0.1 REQUIRED COMPONENTS onnx compiler)

add_executable(box_overlap box_overlap.cpp)
target_link_libraries(box_overlap PRIVATE halcast::onnx halcast::compiler)
