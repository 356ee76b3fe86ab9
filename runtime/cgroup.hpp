// The limits that Linux's control groups put on this process, as in a container or a systemd unit.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>
#include <string>

namespace halcast {

struct CgroupLimits {
  size_t memory = SIZE_MAX;  // In bytes.
  int cores = INT_MAX;       // Its quota of CPU time, rounded up.
};

// The tightest limits of the process's own group and those above it, in version 1 or 2. `root` is
// the folder that holds proc/ and sys/.
CgroupLimits read_cgroup_limits(const std::string& root);

// The same for this process, read once.
const CgroupLimits& cgroup_limits();

}  // namespace halcast
