#include <fmt/core.h>

#include <string>

#include "cli/commands.hpp"
#include "cli/report_text.hpp"
#include "runtime/catalogue.hpp"

namespace halcast::cli {
namespace {

void print_line(std::string_view label, std::string_view text) {
  fmt::print("{:<10} {}\n", label, text);
}

void append_word(std::string& words, std::string_view word) {
  words.append(words.empty() ? "" : " ").append(word);
}

void describe_build() {
  std::string built;
  std::string usable;
  std::string dtypes;
  for (const Catalogue* catalogue : built_catalogues()) {
    append_word(built, name_of(catalogue->isa));
    if (cpu_supports(catalogue->isa)) append_word(usable, name_of(catalogue->isa));
  }
  for (const DTypeInfo& info : kDTypes) append_word(dtypes, info.name);
  const Isa chosen = default_catalogue().isa;

  print_line("version", HALCAST_VERSION);
  print_line("kernels", name_of(chosen));
  print_line("usable", usable);
  print_line("built", built);
  print_line("threads", std::to_string(thread_pool().threads));
  print_line("opsets", fmt::format("{} to {}", kOldestOpset, kNewestOpset));
  print_line("dtypes", dtypes);
}

void print_ports(std::string_view label, std::span<const TensorInfo> ports) {
  for (const TensorInfo& port : ports) {
    print_line(label, printable(port.name + ": " + type_text(port)));
  }
}

void describe_model(const Session& session) {
  print_ports("input", session.inputs());
  print_ports("optional", session.optional_inputs());
  print_ports("output", session.outputs());
}

}  // namespace

void info_command(const InfoOptions& options) {
  if (options.model.empty()) return describe_build();
  describe_model(Session::from_file(options.model));
}

}  // namespace halcast::cli
