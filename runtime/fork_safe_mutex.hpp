// A mutex that the child of a fork never inherits locked.
#pragma once

#include <mutex>

namespace halcast {

// Every one of these is taken around a fork, so a thread must hold only one at a time, and must
// not make or destroy one meanwhile.
class ForkSafeMutex {
 public:
  ForkSafeMutex();
  ~ForkSafeMutex();

  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

}  // namespace halcast
