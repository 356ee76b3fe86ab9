// The bytes in which a library holds its graph. One function a type both writes and reads them.
// Only the halcast that wrote an image reads it, so nothing is checked.
#pragma once

#include <cstring>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "graph/ir/graph.hpp"
#include "runtime/program.hpp"

namespace halcast::standalone {

inline constexpr size_t kImageAlignment = 64;

struct Image {
  Graph graph;
  std::vector<std::string> programs;  // The key_of each compiled kernel, sorted.
};

struct ImageWriter {
  std::string bytes;

  void raw(const void* data, size_t size) { bytes.append(static_cast<const char*>(data), size); }
  void elements(const Tensor& tensor, DType, const Dims&) {
    bytes.append(-bytes.size() % kImageAlignment, '\0');
    raw(tensor.data(), tensor.bytes());
  }
};

// Tensors refer to the image, which is aligned and lasts for ever.
struct ImageReader {
  const char* next;

  void raw(void* data, size_t size) {
    std::memcpy(data, next, size);
    next += size;
  }
  void elements(Tensor& tensor, DType dtype, const Dims& shape) {
    next += -reinterpret_cast<uintptr_t>(next) % kImageAlignment;
    tensor = Tensor(dtype, shape, {std::shared_ptr<void>(), const_cast<char*>(next)});
    next += tensor.bytes();
  }
};

template <typename Stream, typename T>
void transfer(Stream& stream, T& value);

void transfer_all(auto& stream, auto&... values) { (transfer(stream, values), ...); }

template <size_t kAt = 0>
void transfer_variant(auto& stream, auto& value, size_t index) {
  if constexpr (kAt < std::variant_size_v<std::remove_cvref_t<decltype(value)>>) {
    if (index != kAt) return transfer_variant<kAt + 1>(stream, value, index);
    transfer(stream, value.index() == kAt ? std::get<kAt>(value) : value.template emplace<kAt>());
  }
}

// What only an export needs is left out.
template <typename Stream, typename T>
void transfer(Stream& stream, T& value) {
  using std::is_same_v;
  if constexpr (std::is_scalar_v<T>) {
    stream.raw(&value, sizeof value);
  } else if constexpr (requires { value.resize(0); }) {
    size_t size = value.size();
    transfer(stream, size);
    value.resize(size);
    for (auto& element : value) transfer(stream, element);
  } else if constexpr (requires { value.has_value(); }) {
    bool present = value.has_value();
    transfer(stream, present);
    if (present) transfer(stream, value ? *value : value.emplace());
  } else if constexpr (is_same_v<T, Tensor>) {
    DType dtype = value.dtype();
    Dims shape = value.shape();
    transfer_all(stream, dtype, shape);
    stream.elements(value, dtype, shape);
  } else if constexpr (is_same_v<T, Dim>) {
    transfer_all(stream, value.extent, value.name);
  } else if constexpr (is_same_v<T, Type>) {
    transfer_all(stream, value.dtype, value.shape);
  } else if constexpr (is_same_v<T, Value>) {
    transfer(stream, value.constant);
  } else if constexpr (is_same_v<T, Port>) {
    transfer_all(stream, value.name, value.value, value.type, value.default_value);
  } else if constexpr (is_same_v<T, Attribute>) {
    size_t index = value.value.index();
    transfer_all(stream, value.name, index);
    transfer_variant(stream, value.value, index);
  } else if constexpr (is_same_v<T, Node>) {
    transfer_all(stream, value.name, value.op_type, value.inputs, value.outputs, value.attributes);
  } else if constexpr (is_same_v<T, Block>) {
    transfer_all(stream, value.inputs, value.outputs, value.nodes);
  } else if constexpr (is_same_v<T, Image>) {
    Graph& graph = value.graph;
    transfer_all(stream, static_cast<Block&>(graph), graph.opset, graph.values, value.programs);
  } else {
    static_assert(is_same_v<T, Opaque>);
  }
}

// Equal for equal programs alone.
inline std::string key_of(Program program) {
  ImageWriter out;
  std::array counts{program.inputs.size(), program.instructions.size()};
  transfer_all(out, counts[0], counts[1]);
  for (auto& [dtype, step] : program.inputs) transfer_all(out, dtype, step);
  for (auto& [kind, op, dtype, result, port, args] : program.instructions) {
    transfer_all(out, kind, op, dtype, result, port);
    out.raw(args.data(), sizeof args);
  }
  transfer_all(out, program.reduce);
  for (auto& [place, dtype] : program.outputs) transfer_all(out, place, dtype);
  return out.bytes;
}

}  // namespace halcast::standalone
