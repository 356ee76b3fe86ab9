# Gives halcast::kernels and, unless that was built alone, halcast::graph, ::onnx and ::compiler.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/halcast-targets.cmake")

foreach(component IN LISTS halcast_FIND_COMPONENTS)
  if(halcast_FIND_REQUIRED_${component} AND NOT TARGET halcast::${component})
    set(halcast_FOUND FALSE)
    set(halcast_NOT_FOUND_MESSAGE "This build of halcast has no component '${component}'.")
  endif()
endforeach()
