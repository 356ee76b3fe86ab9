# These compile kernels as they run, so a cross build has none.
if(TARGET halcast_generators)
  halcast_add_tests(generators $<LINK_LIBRARY:WHOLE_ARCHIVE,halcast_generators> halcast::kernels)
  target_sources(generators_tests PRIVATE ../kernels/matrix.cpp ../kernels/oracle.cpp)
endif()
