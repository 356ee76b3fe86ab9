#include "graph/onnx/payloads.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "graph/onnx/parse.hpp"
#include "graph/onnx/tensors.hpp"
#include "runtime/fail.hpp"
#include "runtime/memory.hpp"

namespace halcast {
namespace {

using onnx::TensorProto;

// The key in external_data that holds a payload's number.
constexpr const char* kPayloadKey = "halcast.payload";
// Smaller tensors may be shapes or axes, which runtimes read from the model file alone.
constexpr size_t kLeastPayload = 1024;
// Runtimes map a tensor of this size, and few take an attribute from a file unless they must.
constexpr size_t kLargePayload = size_t{1} << 20;
constexpr size_t kPageSize = 4096;

void add_entry(TensorProto& tensor, const char* key, std::string value) {
  auto& entry = *tensor.add_external_data();
  entry.set_key(key);
  entry.set_value(std::move(value));
}

std::optional<Rope> lift(const SharedBytes& bytes, ExternalFiles& files, Payloads& payloads) {
  std::optional<SharedBytes> data;
  const auto rest = edit_fields(bytes, [&](int number, const SharedBytes& content) {
    if (number != TensorProto::kRawDataFieldNumber) return std::optional<Rope>();
    data = content;
    return std::optional<Rope>(std::in_place);
  });
  TensorProto tensor;
  if (!tensor.ParseFromString(rest.value_or(bytes).joined())) return std::nullopt;
  if (is_external(tensor)) {
    data = with_context([&] { return text_of("tensor \"", tensor.name(), "\""); },
                        [&] { return external_bytes(tensor, files); });
  } else if (tensor.external_data().empty() && (!data || data->size < kLeastPayload)) {
    return std::nullopt;
  }
  tensor.clear_external_data();
  tensor.clear_data_location();
  if (data) payloads.attach(*data, tensor);
  return share(serialize(tensor));
}

// `move_out` returns whether it has made the tensor refer to its bytes.
template <typename MoveOut>
Rope restore(const SharedBytes& model, const Payloads& payloads, const MoveOut& move_out) {
  return edit_tensors(model, [&](const SharedBytes& bytes, bool is_initializer) {
    if (bytes.view().find(kPayloadKey) == std::string_view::npos) return std::optional<Rope>();
    TensorProto tensor = parse_tensor_proto(bytes.view());
    const std::optional<SharedBytes> data = payloads.detach(tensor);
    const bool is_inline = data && !move_out(tensor, *data, is_initializer);
    Rope restored = share(serialize(tensor));
    if (is_inline) restored.append_field(TensorProto::kRawDataFieldNumber, *data);
    return std::optional(std::move(restored));
  });
}

}  // namespace

void Payloads::attach(SharedBytes bytes, TensorProto& tensor) {
  if (bytes.size < kLeastPayload) return tensor.set_raw_data(std::string(bytes.view()));
  tensor.clear_raw_data();
  add_entry(tensor, kPayloadKey, to_text(held_.size()));
  held_.push_back(std::move(bytes));
}

std::optional<SharedBytes> Payloads::detach(TensorProto& tensor) const {
  if (tensor.external_data_size() != 1 || tensor.external_data(0).key() != kPayloadKey) return {};
  const std::string& text = tensor.external_data(0).value();
  size_t number = held_.size();
  std::from_chars(text.data(), text.data() + text.size(), number);
  if (number >= held_.size()) return {};
  tensor.clear_external_data();
  return held_[number];
}

onnx::ModelProto parse_with_payloads(SharedBytes model, ExternalFiles& files, Payloads& payloads) {
  if (is_text(model.view())) model = share(serialize(parse_model_proto(model.view())));
  check_message_size(model.size, "model");
  const Rope lifted = edit_tensors(
      model, [&](const SharedBytes& tensor, bool) { return lift(tensor, files, payloads); });
  return parse_binary_model(lifted.joined());
}

Rope with_inline_data(const SharedBytes& model, const Payloads& payloads) {
  return restore(model, payloads, [](const auto&...) { return false; });
}

SplitModel with_external_data(const SharedBytes& model, const Payloads& payloads,
                              const std::string& location) {
  Rope data;
  std::map<std::pair<void*, size_t>, size_t> offsets;  // Tensors that shared bytes still do.
  const auto move_out = [&](TensorProto& tensor, const SharedBytes& bytes, bool is_initializer) {
    const bool is_large = bytes.size >= kLargePayload;
    if (!is_initializer && !is_large) return false;
    const size_t padding = -data.size() % (is_large ? kPageSize : kAlignment);
    const auto [entry, is_new] =
        offsets.try_emplace({bytes.data.get(), bytes.size}, data.size() + padding);
    if (is_new) {
      data.append(std::string(padding, '\0'));
      data.append(bytes);
    }
    tensor.set_data_location(TensorProto::EXTERNAL);
    add_entry(tensor, "location", location);
    add_entry(tensor, "offset", to_text(entry->second));
    add_entry(tensor, "length", to_text(bytes.size));
    return true;
  };
  Rope restored = restore(model, payloads, move_out);
  return {std::move(restored), std::move(data)};
}

}  // namespace halcast
