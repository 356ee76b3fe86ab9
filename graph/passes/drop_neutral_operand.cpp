#include <array>
#include <cstdint>
#include <cstring>

#include "graph/ir/constants.hpp"
#include "graph/ops/slicing.hpp"
#include "graph/passes/passes.hpp"
#include "runtime/ops.hpp"

namespace halcast::passes {
namespace {

enum class Element : uint8_t { Zero, NegativeZero, One };

struct Neutral {
  std::string_view op_type;
  DTypeSet dtypes;
  Element element;
  bool commutes;
};

// x + 0.0 is not among them: it turns -0.0 into 0.0.
constexpr auto kNeutrals = std::to_array<Neutral>({
    {"Add", kIntegers, Element::Zero, true},
    {"Add", kFloats, Element::NegativeZero, true},
    {"Sub", kNumbers, Element::Zero, false},
    {"Mul", kNumbers, Element::One, true},
    {"Div", kNumbers, Element::One, false},
    {"And", kBool, Element::One, true},
    {"Or", kBool, Element::Zero, true},
});

uint64_t bits_of(Element element, DType dtype) {
  if (element == Element::Zero) return 0;
  if (element == Element::NegativeZero) return uint64_t{1} << (8 * size_of(dtype) - 1);
  switch (dtype) {
    case DType::Float16: return 0x3C00;
    case DType::BFloat16: return 0x3F80;
    case DType::Float32: return 0x3F800000;
    case DType::Float64: return 0x3FF0000000000000;
    default: return 1;
  }
}

bool is_all(const Tensor& tensor, Element element) {
  const uint64_t bits = bits_of(element, tensor.dtype());
  const size_t width = size_of(tensor.dtype());
  const std::string_view bytes = bytes_of(tensor);
  return !bytes.empty() && std::memcmp(bytes.data(), &bits, width) == 0 &&
         bytes.starts_with(bytes.substr(width));
}

bool leaves_unchanged(Rewriter& rewriter, const Neutral& neutral, ValueId x, ValueId operand) {
  const Tensor* constant = rewriter.graph().constant(operand);
  const symbolic::Facts& facts = rewriter.facts(x);
  if (constant == nullptr || facts.dtype != constant->dtype()) return false;
  const symbolic::Exprs shape = facts.shape.value_or(symbolic::Exprs());
  return contains(neutral.dtypes, constant->dtype()) &&
         symbolic::covers(rewriter.symbols(), std::array{&shape}, *rewriter.facts(operand).shape) &&
         is_all(*constant, neutral.element);
}

}  // namespace

// x * 1, x - 0 and the like -> x, where bits and shape stay the same.
bool drop_neutral_operand(Rewriter& rewriter, Node& node) {
  if (rewriter.graph().opset < 7) return false;  // Operands were aligned otherwise.
  for (const Neutral& neutral : kNeutrals) {
    if (!matches(node, neutral.op_type, 2)) continue;
    for (size_t at = 0; at < (neutral.commutes ? 2 : 1); ++at) {
      if (!leaves_unchanged(rewriter, neutral, node.inputs[at], node.inputs[1 - at])) continue;
      rewriter.replace(node, {node.inputs[at]});
      return true;
    }
  }
  return false;
}

}  // namespace halcast::passes
