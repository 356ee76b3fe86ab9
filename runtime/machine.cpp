#include "runtime/machine.hpp"

#include <unistd.h>

namespace halcast {

Machine this_machine(Isa isa) {
  static const Machine caches = [] {
    const auto read = [](int name, int64_t unknown) {
      const int64_t bytes = sysconf(name);
      return bytes > 0 ? bytes : unknown;
    };
    Machine machine;
    machine.l1 = read(_SC_LEVEL1_DCACHE_SIZE, machine.l1);
    machine.l2 = read(_SC_LEVEL2_CACHE_SIZE, machine.l2);
    // A server reports the last level of all its cores together.
    machine.cache = std::min(read(_SC_LEVEL3_CACHE_SIZE, 2 * machine.cache) / 2, 16 * machine.l2);
    return machine;
  }();
  return {info_of(isa).vector_bytes, caches.l1, caches.l2, caches.cache};
}

}  // namespace halcast
