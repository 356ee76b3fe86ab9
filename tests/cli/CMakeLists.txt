if(TARGET halcast_commands)
  halcast_add_tests(cli halcast_commands)
elseif(TARGET halcast::graph)
  # A sanitized build leaves out the command, whose kit would compile the library a second time.
  halcast_add_tests(cli halcast::graph)
  target_sources(cli_tests PRIVATE ../../cli/npy.cpp ../../cli/held_view.cpp)
endif()
