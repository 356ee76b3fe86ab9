#include "standalone/workshop.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "graph/onnx/files.hpp"
#include "runtime/fail.hpp"

// kit.cmake defines these.
extern "C" const char halcast_kit_sources[], halcast_kit_sources_end[];
extern "C" const char halcast_kit_library[], halcast_kit_library_end[];

namespace halcast::standalone {
namespace {

constexpr size_t kMostShown = 2000;
constexpr const char* kCommand =
    R"(cd "$1" && { tar -xmof kit.tar && sh standalone/link.sh "$2" "$3"; } >log 2>&1)";

}  // namespace

Workshop::Workshop(bool native) : folder_(std::filesystem::temp_directory_path()) {
  write("kit.tar", {halcast_kit_sources, halcast_kit_sources_end});
  if (native) write("embedded.a", {halcast_kit_library, halcast_kit_library_end});
}

void Workshop::write(const std::string& name, std::string_view bytes) const {
  folder_.write_scratch(name, {&bytes, 1});
}

void Workshop::link(const std::string& compiler, const std::string& name) const {
  write("log", "");
  const std::array<const char*, 8> arguments{
      "sh", "-c", kCommand, "sh", path().c_str(), compiler.c_str(), name.c_str(), nullptr};
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, "/bin/sh", nullptr, nullptr, const_cast<char**>(arguments.data()),
                  environ) == 0) {
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  }
  if (status == 0) return;
  const SharedBytes log = map_file(path() / "log");
  const std::string_view said = log.view().substr(0, kMostShown);
  fail(ErrorKind::Unsupported,
       "cannot link the library: ", said.substr(0, said.find_last_not_of('\n') + 1));
}

}  // namespace halcast::standalone
