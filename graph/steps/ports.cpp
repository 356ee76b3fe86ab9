#include "graph/steps/ports.hpp"

#include <algorithm>
#include <numeric>
#include <string>

#include "runtime/fail.hpp"
#include "runtime/shape.hpp"

namespace halcast {
namespace {

TensorInfo info_from(const std::string& name, const Type& type) {
  TensorInfo info{.name = name, .dtype = type.dtype.value_or(DType::Float32)};
  info.has_dtype = type.dtype.has_value();
  if (type.shape) {
    info.shape.emplace();
    for (const Dim& dim : *type.shape) info.shape->push_back({dim.extent, dim.name});
  }
  return info;
}

std::string quoted_names(std::span<const TensorInfo> infos) {
  constexpr size_t kMostShown = 20;
  std::string text;
  for (const TensorInfo& info : infos.first(std::min(infos.size(), kMostShown))) {
    text += text_of(text.empty() ? "\"" : ", \"", info.name, "\"");
  }
  if (infos.size() > kMostShown) text += text_of(" and ", infos.size() - kMostShown, " more");
  return infos.empty() ? "none" : text;
}

void check_shape(const std::vector<Dimension>& declared, Ints shape) {
  if (declared.size() != shape.size()) {
    fail(ErrorKind::Shape, "rank ", shape.size(), " is not ", declared.size());
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t extent = declared[axis].extent;
    if (extent >= 0 && extent != shape[axis]) {
      fail(ErrorKind::Shape, "axis ", axis, " has ", shape[axis], " elements, not ", extent);
    }
  }
}

void check_feed(const TensorInfo& info, const TensorView& feed) try {
  element_count(feed.shape);
  if (!feed.strides.empty() && feed.strides.size() != feed.shape.size()) {
    fail(ErrorKind::Invalid, "the strides ", feed.strides, " are not one for each axis");
  }
  if (!converts_losslessly(feed.dtype, info.dtype)) {
    fail(ErrorKind::Type, feed.dtype, " does not convert to ", info.dtype,
         " without loss; cast it first");
  }
  if (info.shape) check_shape(*info.shape, feed.shape);
} catch (const Error& error) {
  fail(error.kind(), "input \"", info.name, "\" is ", feed.dtype, feed.shape,
       ", but the model takes ", type_text(info), ": ", error.what());
}

}  // namespace

std::string type_text(const TensorInfo& info) {
  Type type;
  if (info.has_dtype) type.dtype = info.dtype;
  if (info.shape) {
    type.shape.emplace();
    for (const Dimension& dim : *info.shape) type.shape->push_back({dim.extent, dim.name});
  }
  return describe(type);
}

bool converts_losslessly(DType from, DType to) {
  if (from == to || from == DType::Bool) return true;
  // Each float's significand holds any integer of half its size, and no larger one.
  if (is_float(to)) return size_of(from) < size_of(to);
  return is_integer(from) && size_of(from) < size_of(to) && (is_signed(to) || is_unsigned(from));
}

Ports::Ports(const Graph& graph) : graph_inputs_(graph.inputs.size()) {
  std::iota(graph_inputs_.begin(), graph_inputs_.end(), 0);
  const auto optional = std::ranges::stable_partition(
      graph_inputs_, [&](size_t at) { return !graph.inputs[at].default_value; });
  required_ = graph_inputs_.size() - optional.size();

  inputs_.reserve(graph.inputs.size());
  for (const size_t at : graph_inputs_) {
    const auto& port = graph.inputs[at];
    if (!port.type.dtype) {
      fail(ErrorKind::Unsupported, "input \"", port.name, "\" has type ", describe(port.type),
           "; halcast takes tensors of bools, integers and floats of 16 to 64 bits");
    }
    const size_t position = inputs_.size();
    const TensorInfo& info = inputs_.emplace_back(info_from(port.name, port.type));
    if (!input_positions_.emplace(info.name, position).second) {
      fail(ErrorKind::Invalid, "the model has two inputs named \"", port.name, "\"");
    }
  }

  outputs_.reserve(graph.outputs.size());
  for (const auto& port : graph.outputs) {
    const size_t position = outputs_.size();
    const Type& type = port.type.dtype ? port.type : graph.values[port.value].type;
    output_positions_.emplace(outputs_.emplace_back(info_from(port.name, type)).name, position);
  }
}

size_t Ports::input_position(std::string_view name) const {
  const auto found = input_positions_.find(name);
  if (found != input_positions_.end()) return found->second;
  fail(ErrorKind::Invalid, "the model has no input \"", name, "\"; it has ", quoted_names(inputs_));
}

size_t Ports::output_position(std::string_view name) const {
  const auto found = output_positions_.find(name);
  if (found != output_positions_.end()) return found->second;
  fail(ErrorKind::Invalid, "the model has no output \"", name, "\"; it has ",
       quoted_names(outputs_));
}

void Ports::check(std::span<const TensorView* const> feeds) const {
  if (feeds.size() > inputs_.size()) {
    fail(ErrorKind::Invalid, feeds.size(), " inputs were given, but the model has ", inputs_.size(),
         ": ", quoted_names(inputs_));
  }
  std::string missing;
  for (size_t position = 0; position < required_; ++position) {
    if (position < feeds.size() && feeds[position] != nullptr) continue;
    const TensorInfo& info = inputs_[position];
    missing += text_of(missing.empty() ? "\"" : ", \"", info.name, "\" (", type_text(info), ")");
  }
  if (!missing.empty()) fail(ErrorKind::Invalid, "missing input ", missing);
  for (size_t position = 0; position < feeds.size(); ++position) {
    if (feeds[position] != nullptr) check_feed(inputs_[position], *feeds[position]);
  }
}

}  // namespace halcast
