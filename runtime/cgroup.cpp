#include "runtime/cgroup.hpp"

#include <algorithm>
#include <fstream>

namespace halcast {
namespace {

// The number at `place` in a file. It is 0 or less for "max", -1 or a missing file: no limit.
int64_t number_in(const std::string& path, int place = 0) {
  std::ifstream file(path);
  int64_t number = 0;
  for (int at = 0; at <= place; ++at) file >> number;
  return file ? number : 0;
}

void tighten(CgroupLimits& limits, const std::string& group) {
  for (const char* name : {"/memory.max", "/memory.limit_in_bytes"}) {
    const int64_t bytes = number_in(group + name);
    if (bytes > 0) limits.memory = std::min<size_t>(limits.memory, bytes);
  }
  const auto limit_cores = [&](int64_t quota, int64_t period) {
    if (quota <= 0 || period <= 0) return;
    limits.cores = static_cast<int>(std::min<int64_t>(limits.cores, (quota - 1) / period + 1));
  };
  limit_cores(number_in(group + "/cpu.max"), number_in(group + "/cpu.max", 1));
  limit_cores(number_in(group + "/cpu.cfs_quota_us"), number_in(group + "/cpu.cfs_period_us"));
}

}  // namespace

CgroupLimits read_cgroup_limits(const std::string& root) {
  CgroupLimits limits;
  std::ifstream lines(root + "/proc/self/cgroup");
  // Such as "4:cpu,cpuacct:/user.slice/job". Version 2 names no controllers.
  for (std::string id, controllers, group; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, group);) {
    if (!controllers.empty() && controllers != "memory" && !controllers.starts_with("cpu"))
      continue;
    const std::string mount = root + "/sys/fs/cgroup/" + controllers;
    // A container may see only the last levels, so those that are missing do not end the walk.
    for (size_t end = group.size(); end != std::string::npos; end = group.rfind('/')) {
      group.resize(end);
      tighten(limits, mount + group);
    }
  }
  return limits;
}

const CgroupLimits& cgroup_limits() {
  static const CgroupLimits limits = read_cgroup_limits("");
  return limits;
}

}  // namespace halcast
