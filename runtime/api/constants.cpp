// Holds the C header's dtypes to the table, so that a cast converts between them. Its ops are
// generated from theirs.
#include <algorithm>
#include <utility>

#include "halcast/halcast.h"
#include "halcast/tensor.hpp"

namespace halcast::api {
namespace {

// clang-format off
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

static_assert(std::size(kDTypeCodes) == kDTypes.size() && std::ranges::all_of(kDTypeCodes, kAgree));
static_assert(HALCAST_DTYPE_COUNT == kDTypes.size() && HALCAST_MAX_RANK == kMaxRank);

}  // namespace
}  // namespace halcast::api
