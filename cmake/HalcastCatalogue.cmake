# Generates the prebuilt kernels.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(HALCAST_ISAS neon CACHE STRING "The instruction sets to build kernels for")
else()
  set(HALCAST_ISAS sse41 avx2 avx512 CACHE STRING "The instruction sets to build kernels for")
endif()
set(HALCAST_OPS all CACHE STRING "The ops to build kernels for, by their names in the op table")
set(HALCAST_DTYPES all CACHE STRING "The dtypes to build kernels for")
set(HALCAST_KERNELS_FROM "" CACHE PATH "A finished build whose kernels to link, and generate none")

# Adds the kernels and their tables to `target`. Each shard is a process of its own.
function(halcast_add_catalogue target)
  if(HALCAST_KERNELS_FROM)
    set(generated ${HALCAST_KERNELS_FROM}/runtime)
    file(GLOB objects CONFIGURE_DEPENDS ${generated}/kernels_*.o)
    if(NOT objects)
      message(FATAL_ERROR "${HALCAST_KERNELS_FROM} has no kernels yet. Build it first, or run "
                          "scripts/setup.")
    endif()
    target_sources(${target} PRIVATE ${generated}/catalogues.cpp ${objects})
    return()
  endif()

  list(JOIN HALCAST_ISAS , isas)
  list(JOIN HALCAST_OPS , ops)
  list(JOIN HALCAST_DTYPES , dtypes)
  set(shard_count 4)

  add_custom_command(
    OUTPUT catalogues.cpp
    COMMAND $<TARGET_FILE:halcast_generate> catalogues.cpp ${isas} ${ops} ${dtypes}
    DEPENDS halcast_generate VERBATIM)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/catalogues.cpp)

  math(EXPR last_shard "${shard_count} - 1")
  foreach(isa ${HALCAST_ISAS})
    foreach(shard RANGE ${last_shard})
      set(object kernels_${isa}_${shard}.o)
      halcast_finish_kernels(${object} ${isa} finish)
      add_custom_command(
        OUTPUT ${object}
        COMMAND $<TARGET_FILE:halcast_generate> ${object} ${isa} ${ops} ${dtypes} ${shard}
                ${shard_count}
        ${finish}
        DEPENDS halcast_generate VERBATIM)
      target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${object})
    endforeach()
  endforeach()
endfunction()
