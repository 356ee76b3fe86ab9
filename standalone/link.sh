#!/bin/sh
# link.sh COMPILER NAME: makes model.a from the kit and the generated files in this folder.
set -eu
cxx=$1
name=$2
if ! command -v "$cxx" >/dev/null; then
  echo "there is no C++ compiler \"$cxx\"; install g++ (for another kind of machine," \
    "g++-aarch64-linux-gnu or g++-x86-64-linux-gnu), or name one in HALCAST_CXX" >&2
  exit 1
fi
flags="@standalone/flags.txt -I. -Iinclude"
# A unique symbol cannot be made local.
if "$cxx" -fno-gnu-unique -E -x c++ /dev/null >/dev/null 2>&1; then flags="$flags -fno-gnu-unique"; fi
ar=$("$cxx" -print-prog-name=ar)
objcopy=$("$cxx" -print-prog-name=objcopy)

# The kit has no library for another kind of machine, so one is built once and kept.
if [ ! -e embedded.a ]; then
  key=$({ "$cxx" --version; find include runtime graph standalone -type f | sort | xargs cat; } | sha256sum)
  cache=${XDG_CACHE_HOME:-${HOME:-.}/.cache}/halcast
  kept=$cache/embedded-${key%% *}.a
  if ! cp "$kept" embedded.a 2>/dev/null; then
    find runtime graph standalone -name '*.cpp' | xargs -P "$(nproc)" -I{} "$cxx" $flags -c {} -o {}.o
    find runtime graph standalone -name '*.o' | sort | xargs "$ar" qcs embedded.a
    { mkdir -p "$cache" && cp embedded.a "$kept.$$" && mv "$kept.$$" "$kept"; } 2>/dev/null || true
  fi
fi

# See map_constants in runtime/catalogue.cpp.
find . -name 'kernels_*.o' -exec "$objcopy" --rename-section .rodata=halcast_constants {} \;

# One object of what the entry points reach, with no other global symbol, clashes with nothing.
"$cxx" $flags -c entry.cpp catalogues.cpp
roots=
keep=
for entry in run shapes error; do
  roots="$roots -Wl,-u,${name}_$entry"
  keep="$keep --keep-global-symbol=${name}_$entry"
done
"$cxx" -r -nostdlib -Wl,--gc-sections,--force-group-allocation,-z,noexecstack $roots \
  entry.o catalogues.o kernels_*.o embedded.a -o linked.o
"$objcopy" $keep linked.o
"$objcopy" --strip-unneeded linked.o model.o
"$ar" rcsD model.a model.o
