if(TARGET halcast_commands)
  halcast_add_tests(cli halcast_commands)
endif()
