#include "runtime/fork_safe_mutex.hpp"

#include <pthread.h>

#include <unordered_set>

namespace halcast {
namespace {

struct Registry {
  std::mutex mutex;
  std::unordered_set<ForkSafeMutex*> members;
};

Registry& registry();

void lock_all() {
  registry().mutex.lock();
  for (ForkSafeMutex* member : registry().members) member->lock();
}

void unlock_all() {
  for (ForkSafeMutex* member : registry().members) member->unlock();
  registry().mutex.unlock();
}

// Never destroyed, since static objects may hold members.
Registry& registry() {
  static Registry* const instance = [] {
    pthread_atfork(lock_all, unlock_all, unlock_all);
    return new Registry;
  }();
  return *instance;
}

}  // namespace

ForkSafeMutex::ForkSafeMutex() {
  const std::lock_guard lock(registry().mutex);
  registry().members.insert(this);
}

ForkSafeMutex::~ForkSafeMutex() {
  const std::lock_guard lock(registry().mutex);
  registry().members.erase(this);
}

}  // namespace halcast
