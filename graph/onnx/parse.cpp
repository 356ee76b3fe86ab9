#include "graph/onnx/parse.hpp"

#include <algorithm>
#include <cctype>
#include <climits>
#include <exception>
#include <string>

#include "onnx/defs/parser.h"
#include "runtime/fail.hpp"

namespace halcast {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr int kMaxBracketDepth = 100;
constexpr size_t kMaxQuotedLine = 200;

// ONNX's parser recurses at each bracket, with no limit of its own.
void check_bracket_depth(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char symbol = text[at];
    if (symbol == '#') {
      at = std::min(text.find('\n', at), text.size());
    } else if (symbol == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (symbol == ')' || symbol == ']' || symbol == '}') {
      --depth;
    } else if ((symbol == '(' || symbol == '[' || symbol == '{') && ++depth > kMaxBracketDepth) {
      fail(ErrorKind::Invalid, "the model's brackets nest more than ", kMaxBracketDepth, " deep");
    }
  }
}

// The parser's message quotes the line at fault, which may hold a whole tensor.
std::string shorten_lines(std::string_view message) {
  std::string shortened;
  size_t column = 0;
  for (const char symbol : message) {
    column = symbol == '\n' ? 0 : column + 1;
    if (column <= kMaxQuotedLine && symbol != '\r') shortened += symbol;
  }
  return shortened;
}

void parse_text(std::string_view text, onnx::ModelProto& model) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  check_bracket_depth(text);
  std::string problem;
  try {
    onnx::OnnxParser parser(text);
    const auto status = parser.Parse(model);
    if (status.IsOK()) return;
    problem = status.ErrorMessage();
  } catch (const std::exception& error) {
    problem = error.what();
  }
  fail(ErrorKind::Invalid, "the model is not valid ONNX text: ", shorten_lines(problem));
}

void parse_binary(std::string_view bytes, google::protobuf::MessageLite& message,
                  std::string_view what) {
  check_message_size(bytes.size(), what);
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    fail(ErrorKind::Invalid, "these ", bytes.size(), " bytes are not an ONNX ", what,
         ": the file is truncated, damaged, nested too deeply or of another format");
  }
}

}  // namespace

// A binary model has control characters among its first tags and lengths.
bool is_text(std::string_view bytes) {
  return std::ranges::none_of(bytes.substr(0, 256), [](unsigned char byte) {
    return byte < ' ' && std::isspace(byte) == 0;
  });
}

onnx::ModelProto parse_model_proto(std::string_view bytes) {
  if (bytes.empty()) fail(ErrorKind::Invalid, "the model is empty");
  if (!is_text(bytes)) return parse_binary_model(bytes);
  onnx::ModelProto model;
  parse_text(bytes, model);
  return model;
}

onnx::ModelProto parse_binary_model(std::string_view bytes) {
  onnx::ModelProto model;
  parse_binary(bytes, model, "model");
  return model;
}

onnx::TensorProto parse_tensor_proto(std::string_view bytes) {
  onnx::TensorProto tensor;
  parse_binary(bytes, tensor, "tensor");
  if (!tensor.has_data_type()) fail(ErrorKind::Invalid, "the file is not an ONNX tensor");
  return tensor;
}

std::string serialize(const google::protobuf::MessageLite& message) {
  check_result_size(message.ByteSizeLong());
  return message.SerializeAsString();
}

void check_message_size(size_t bytes, std::string_view what) {
  if (bytes <= INT_MAX) return;
  fail(ErrorKind::Invalid, "the ", what, " has ", bytes,
       " bytes, and protobuf allows 2 GB; save it with external data");
}

void check_result_size(size_t bytes) {
  if (bytes <= INT_MAX) return;
  fail(ErrorKind::Memory, "the result would have ", bytes, " bytes, and protobuf allows 2 GB; ",
       "a model that is written to a path can keep its weights in a second file");
}

}  // namespace halcast
