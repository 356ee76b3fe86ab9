# Writes kit.cpp, which holds the files `sources` and `library`.
set(text "")
foreach(name sources library)
  file(SHA256 ${${name}} hash)
  string(APPEND text "asm(R\"(
  .pushsection .rodata.halcast_kit, \"a\"
  .globl halcast_kit_${name}, halcast_kit_${name}_end
  .hidden halcast_kit_${name}, halcast_kit_${name}_end
halcast_kit_${name}: .incbin \"${${name}}\" /* ${hash} */
halcast_kit_${name}_end:
  .popsection)\");\n")
endforeach()
file(WRITE kit.cpp "${text}")
