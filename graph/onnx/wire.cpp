#include "graph/onnx/wire.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <array>
#include <climits>
#include <iterator>
#include <utility>

#include "onnx/onnx_pb.h"

namespace halcast {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr int kMaxDepth = 100;  // Protobuf refuses more.

enum class Message { Model, Training, Function, Graph, Node, Attribute, Sparse, Tensor };

struct Member {
  Message parent;
  int number;
  Message message;
};

// Each field that leads to a tensor.
constexpr auto kMembers = std::to_array<Member>({
    {Message::Model, onnx::ModelProto::kGraphFieldNumber, Message::Graph},
    {Message::Model, onnx::ModelProto::kTrainingInfoFieldNumber, Message::Training},
    {Message::Model, onnx::ModelProto::kFunctionsFieldNumber, Message::Function},
    {Message::Training, onnx::TrainingInfoProto::kInitializationFieldNumber, Message::Graph},
    {Message::Training, onnx::TrainingInfoProto::kAlgorithmFieldNumber, Message::Graph},
    {Message::Function, onnx::FunctionProto::kNodeFieldNumber, Message::Node},
    {Message::Function, onnx::FunctionProto::kAttributeProtoFieldNumber, Message::Attribute},
    {Message::Graph, onnx::GraphProto::kNodeFieldNumber, Message::Node},
    {Message::Graph, onnx::GraphProto::kInitializerFieldNumber, Message::Tensor},
    {Message::Graph, onnx::GraphProto::kSparseInitializerFieldNumber, Message::Sparse},
    {Message::Node, onnx::NodeProto::kAttributeFieldNumber, Message::Attribute},
    {Message::Attribute, onnx::AttributeProto::kTFieldNumber, Message::Tensor},
    {Message::Attribute, onnx::AttributeProto::kTensorsFieldNumber, Message::Tensor},
    {Message::Attribute, onnx::AttributeProto::kGFieldNumber, Message::Graph},
    {Message::Attribute, onnx::AttributeProto::kGraphsFieldNumber, Message::Graph},
    {Message::Attribute, onnx::AttributeProto::kSparseTensorFieldNumber, Message::Sparse},
    {Message::Attribute, onnx::AttributeProto::kSparseTensorsFieldNumber, Message::Sparse},
    {Message::Sparse, onnx::SparseTensorProto::kValuesFieldNumber, Message::Tensor},
    {Message::Sparse, onnx::SparseTensorProto::kIndicesFieldNumber, Message::Tensor},
});

std::optional<Rope> edit_inside(const SharedBytes& bytes, Message message, int depth,
                                const TensorEdit& edit) {
  return edit_fields(bytes, [&](int number, const SharedBytes& content) -> std::optional<Rope> {
    const auto member = std::ranges::find_if(
        kMembers, [&](const Member& one) { return one.parent == message && one.number == number; });
    if (member == kMembers.end() || depth == kMaxDepth) return std::nullopt;
    if (member->message == Message::Tensor) return edit(content, message == Message::Graph);
    return edit_inside(content, member->message, depth + 1, edit);
  });
}

}  // namespace

void Rope::append(SharedBytes piece) {
  size_ += piece.size;
  if (piece.size > 0) pieces_.push_back(std::move(piece));
}

void Rope::append(Rope rope) {
  size_ += rope.size_;
  std::ranges::move(rope.pieces_, std::back_inserter(pieces_));
}

void Rope::append_field(int number, Rope content) {
  std::array<uint8_t, 16> header{};
  uint8_t* end = WireFormatLite::WriteTagToArray(number, WireFormatLite::WIRETYPE_LENGTH_DELIMITED,
                                                 header.data());
  end = CodedOutputStream::WriteVarint64ToArray(content.size(), end);
  append(std::string(header.data(), end));
  append(std::move(content));
}

std::vector<std::string_view> Rope::pieces() const {
  std::vector<std::string_view> views;
  std::ranges::transform(pieces_, std::back_inserter(views), &SharedBytes::view);
  return views;
}

void Rope::copy_to(char* out) const {
  for (const SharedBytes& piece : pieces_) out += piece.view().copy(out, piece.size);
}

std::string Rope::joined() const {
  std::string bytes;
  bytes.reserve(size_);
  for (const SharedBytes& piece : pieces_) bytes += piece.view();
  return bytes;
}

std::optional<Rope> edit_fields(const SharedBytes& message, const FieldEdit& edit) {
  if (message.size > INT_MAX) return std::nullopt;
  CodedInputStream in(static_cast<const uint8_t*>(message.data.get()),
                      static_cast<int>(message.size));
  Rope edited;
  size_t done = 0;
  for (size_t start = 0; const uint32_t tag = in.ReadTag(); start = in.CurrentPosition()) {
    if (WireFormatLite::GetTagWireType(tag) != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
      if (!WireFormatLite::SkipField(&in, tag)) break;
      continue;
    }
    int length = 0;
    if (!in.ReadVarintSizeAsInt(&length) || !in.Skip(length)) break;
    const size_t end = in.CurrentPosition();
    const int number = WireFormatLite::GetTagFieldNumber(tag);
    if (std::optional<Rope> content = edit(number, message.slice(end - length, length))) {
      edited.append(message.slice(done, start - done));
      edited.append_field(number, *std::move(content));
      done = end;
    }
  }
  if (done == 0) return std::nullopt;
  edited.append(message.slice(done, message.size - done));
  return edited;
}

Rope edit_tensors(const SharedBytes& model, const TensorEdit& edit) {
  return edit_inside(model, Message::Model, 0, edit).value_or(model);
}

}  // namespace halcast
