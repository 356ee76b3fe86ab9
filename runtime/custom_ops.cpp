#include "runtime/custom_ops.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "runtime/fail.hpp"

namespace halcast {
namespace {

// Ops are only ever added, so readers need no lock.
constinit std::atomic<size_t> registered = 0;

const CustomOp* find_if(const auto& matches) {
  for (const OpInfo* info : std::span(custom_op_infos).first(registered)) {
    if (const auto* custom = static_cast<const CustomOp*>(info); matches(*custom)) return custom;
  }
  return nullptr;
}

}  // namespace

Op register_op(CustomOp& custom) {
  static constinit std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (std::ranges::count(kOps, custom.name, &OpInfo::name) > 0 ||
      find_custom_op(custom.name) != nullptr) {
    fail(ErrorKind::Invalid, "there is already an op named ", custom.name);
  }
  if (find_custom_op(custom.domain, custom.op_type) != nullptr) {
    fail(ErrorKind::Invalid, "there is already an op ", custom.domain, ".", custom.op_type);
  }
  if (registered == custom_op_infos.size()) {
    fail(ErrorKind::Unsupported, "a program may have at most ", custom_op_infos.size(),
         " ops of its own");
  }
  custom.op = static_cast<Op>(kOps.size() + registered);
  custom_op_infos[registered] = &custom;
  ++registered;
  return custom.op;
}

const CustomOp* find_custom_op(int op) {
  return find_if([&](const CustomOp& custom) { return static_cast<int>(custom.op) == op; });
}

const CustomOp* find_custom_op(std::string_view name) {
  return find_if([&](const CustomOp& custom) { return custom.name == name; });
}

const CustomOp* find_custom_op(std::string_view domain, std::string_view op_type) {
  return find_if(
      [&](const CustomOp& custom) { return custom.domain == domain && custom.op_type == op_type; });
}

}  // namespace halcast
