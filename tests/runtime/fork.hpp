#pragma once

#include <sys/wait.h>
#include <unistd.h>

namespace halcast {

// Whether `check` returns true in a forked child. One that hangs counts as false.
bool holds_in_child(auto check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace halcast
