#include "ort/options.hpp"

#include <algorithm>
#include <sstream>
#include <string_view>

#include "graph/ops/support.hpp"
#include "runtime/fail.hpp"

namespace halcast::ort {
namespace {

// ONNX Runtime files a provider's options among the session's, under its name in lower case.
constexpr std::string_view kPrefix = "ep.halcastexecutionprovider.";

std::set<std::string> op_types_in(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  std::set<std::string> ops;
  for (std::string op; words >> op; ops.insert(op)) {
    if (is_supported({.op_type = op})) continue;
    fail(ErrorKind::Invalid, "the option \"exclude\" names \"", op,
         "\", which is no op that halcast runs; give ONNX op types, such as \"Softmax,Erf\"");
  }
  return ops;
}

}  // namespace

ProviderOptions read_options(Ort::ConstSessionOptions session) {
  OrtKeyValuePairs* entries = nullptr;
  Ort::ThrowOnError(Ort::GetApi().GetSessionOptionsConfigEntries(session, &entries));
  ProviderOptions options;
  for (const auto& [key, value] : Ort::KeyValuePairs(entries).GetKeyValuePairs()) {
    if (!key.starts_with(kPrefix)) continue;
    const std::string name = key.substr(kPrefix.size());
    if (name == "exclude") {
      options.excluded = op_types_in(value);
    } else if (name != "compile") {
      fail(ErrorKind::Invalid, "halcast has no option \"", name, "\"; it has compile and exclude");
    } else if (value == "0" || value == "1") {
      options.compile = value == "1";
    } else {
      fail(ErrorKind::Invalid, "the option \"compile\" is \"", value, "\": it must be 0 or 1");
    }
  }
  return options;
}

}  // namespace halcast::ort
