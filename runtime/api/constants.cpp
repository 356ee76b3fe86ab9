// Holds the C header's constants to the tables, so that a cast converts between them.
#include <algorithm>
#include <utility>

#include "halcast/halcast.h"
#include "halcast/tensor.hpp"
#include "runtime/ops.hpp"

namespace halcast::api {
namespace {

// clang-format off
constexpr std::pair<int, Op> kOpCodes[] = {
    {HALCAST_ADD, Op::Add}, {HALCAST_SUBTRACT, Op::Sub}, {HALCAST_MULTIPLY, Op::Mul},
    {HALCAST_DIVIDE, Op::Div}, {HALCAST_FLOOR_DIVIDE, Op::FloorDiv}, {HALCAST_REMAINDER, Op::Mod},
    {HALCAST_FMOD, Op::FMod}, {HALCAST_POWER, Op::Pow}, {HALCAST_MINIMUM, Op::Min},
    {HALCAST_MAXIMUM, Op::Max}, {HALCAST_EQUAL, Op::Equal}, {HALCAST_NOT_EQUAL, Op::NotEqual},
    {HALCAST_LESS, Op::Less}, {HALCAST_LESS_EQUAL, Op::LessOrEqual}, {HALCAST_GREATER, Op::Greater},
    {HALCAST_GREATER_EQUAL, Op::GreaterOrEqual}, {HALCAST_ISNAN, Op::IsNaN},
    {HALCAST_ISINF, Op::IsInf}, {HALCAST_BITWISE_AND, Op::And}, {HALCAST_BITWISE_OR, Op::Or},
    {HALCAST_BITWISE_XOR, Op::Xor}, {HALCAST_INVERT, Op::Not}, {HALCAST_LEFT_SHIFT, Op::ShiftLeft},
    {HALCAST_RIGHT_SHIFT, Op::ShiftRight}, {HALCAST_NEGATIVE, Op::Neg}, {HALCAST_ABSOLUTE, Op::Abs},
    {HALCAST_SIGN, Op::Sign}, {HALCAST_FLOOR, Op::Floor}, {HALCAST_CEIL, Op::Ceil},
    {HALCAST_RINT, Op::Round}, {HALCAST_TRUNC, Op::Trunc}, {HALCAST_SQRT, Op::Sqrt},
    {HALCAST_RECIPROCAL, Op::Reciprocal}, {HALCAST_EXP, Op::Exp}, {HALCAST_EXPM1, Op::Expm1},
    {HALCAST_LOG, Op::Log}, {HALCAST_LOG1P, Op::Log1p}, {HALCAST_LOG2, Op::Log2},
    {HALCAST_SIGMOID, Op::Sigmoid}, {HALCAST_TANH, Op::Tanh}, {HALCAST_ERF, Op::Erf},
    {HALCAST_ERFC, Op::Erfc}, {HALCAST_SIN, Op::Sin}, {HALCAST_COS, Op::Cos},
    {HALCAST_TAN, Op::Tan}, {HALCAST_ARCSIN, Op::Asin}, {HALCAST_ARCCOS, Op::Acos},
    {HALCAST_ARCTAN, Op::Atan}, {HALCAST_SINH, Op::Sinh}, {HALCAST_COSH, Op::Cosh},
    {HALCAST_ARCSINH, Op::Asinh}, {HALCAST_ARCCOSH, Op::Acosh}, {HALCAST_ARCTANH, Op::Atanh},
    {HALCAST_WHERE, Op::Where}, {HALCAST_CAST, Op::Cast},
    {HALCAST_OP_COUNT, Op::Index},  // The one op that is internal.
};

constexpr std::pair<int, DType> kDTypeCodes[] = {
    {HALCAST_BOOL, DType::Bool}, {HALCAST_INT8, DType::Int8}, {HALCAST_INT16, DType::Int16},
    {HALCAST_INT32, DType::Int32}, {HALCAST_INT64, DType::Int64}, {HALCAST_UINT8, DType::UInt8},
    {HALCAST_UINT16, DType::UInt16}, {HALCAST_UINT32, DType::UInt32},
    {HALCAST_UINT64, DType::UInt64}, {HALCAST_FLOAT16, DType::Float16},
    {HALCAST_BFLOAT16, DType::BFloat16}, {HALCAST_FLOAT32, DType::Float32},
    {HALCAST_FLOAT64, DType::Float64},
};
// clang-format on

constexpr auto kAgree = [](auto pair) { return pair.first == static_cast<int>(pair.second); };

static_assert(std::size(kOpCodes) == kOps.size() && std::ranges::all_of(kOpCodes, kAgree));
static_assert(std::size(kDTypeCodes) == kDTypes.size() && std::ranges::all_of(kDTypeCodes, kAgree));
static_assert(HALCAST_DTYPE_COUNT == kDTypes.size() && HALCAST_MAX_RANK == kMaxRank);

}  // namespace
}  // namespace halcast::api
