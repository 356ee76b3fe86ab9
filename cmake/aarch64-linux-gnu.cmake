# Cross-builds for 64-bit ARM with Debian's g++-aarch64-linux-gnu, and runs tests under qemu-user.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# The oldest kind of core, so that a newer instruction in a kernel fails the tests.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu cortex-a53 -L /usr/aarch64-linux-gnu)
# GCC notes a change to the ABI in its version 10 wherever a pair of floats is passed.
set(CMAKE_CXX_FLAGS_INIT -Wno-psabi)
