# Gives halcast::kernels, ::generators and, unless those were built alone, ::graph, ::onnx and
# ::compiler; and the functions halcast_add_model and halcast_add_op.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/halcast-targets.cmake")

include("${CMAKE_CURRENT_LIST_DIR}/HalcastModel.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/HalcastOp.cmake")
find_program(HALCAST_EXECUTABLE halcast NO_CMAKE_FIND_ROOT_PATH
             HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" "${CMAKE_CURRENT_LIST_DIR}/../../../../bin")

foreach(component IN LISTS halcast_FIND_COMPONENTS)
  if(halcast_FIND_REQUIRED_${component} AND NOT TARGET halcast::${component})
    set(halcast_FOUND FALSE)
    set(halcast_NOT_FOUND_MESSAGE "This build of halcast has no component '${component}'.")
  endif()
endforeach()
