#include "runtime/cgroup.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>

namespace halcast {
namespace {

// A folder that stands for the root of the file system.
class Cgroup : public testing::Test {
 protected:
  ~Cgroup() override { std::filesystem::remove_all(root_); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name) << text << '\n';
  }
  CgroupLimits limits() const { return read_cgroup_limits(root_); }

 private:
  std::filesystem::path root_ = testing::TempDir() + "cgroup_" + std::to_string(getpid());
};

TEST_F(Cgroup, NoFilesMeanNoLimits) {
  EXPECT_EQ(limits().memory, SIZE_MAX);
  EXPECT_EQ(limits().cores, INT_MAX);
}

TEST_F(Cgroup, TheTightestOfTheNestedGroupsHolds) {
  write("proc/self/cgroup", "0::/user.slice/job");
  write("sys/fs/cgroup/memory.max", "9000");
  write("sys/fs/cgroup/user.slice/memory.max", "5000");
  write("sys/fs/cgroup/user.slice/cpu.max", "max 100000");
  write("sys/fs/cgroup/user.slice/job/memory.max", "max");
  write("sys/fs/cgroup/user.slice/job/cpu.max", "250000 100000");
  write("sys/fs/cgroup/user.slice/other/memory.max", "10");
  EXPECT_EQ(limits().memory, 5000);
  EXPECT_EQ(limits().cores, 3);
}

TEST_F(Cgroup, Version1IsReadInAContainerThatSeesOnlyItsOwnGroup) {
  write("proc/self/cgroup", "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  EXPECT_EQ(limits().memory, 7000);
  EXPECT_EQ(limits().cores, 1);
}

}  // namespace
}  // namespace halcast
