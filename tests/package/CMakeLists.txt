# Consumers are built with plain flags, so they cannot link a sanitized or cross-built library.
if(HALCAST_INSTALL AND TARGET halcast_cli AND NOT CMAKE_CROSSCOMPILING
   AND NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)
  add_test(NAME InstalledPackageServesItsConsumers
           COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR}
                   -DEXAMPLES=${PROJECT_SOURCE_DIR}/examples -DCC=${CMAKE_C_COMPILER}
                   -DHALIDE=$<TARGET_FILE:halcast::halide> -DPYTHON=${Python_EXECUTABLE}
                   -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/scratch
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/consumers.cmake)
endif()
