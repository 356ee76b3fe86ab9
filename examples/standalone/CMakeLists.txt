cmake_minimum_required(VERSION 3.20)
project(best_match LANGUAGES C)

find_package(halcast 0.1 REQUIRED)

halcast_add_model(box_iou ../box_iou.onnxtxt)
add_executable(best_match best_match.c)
target_link_libraries(best_match PRIVATE box_iou)
