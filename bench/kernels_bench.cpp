// Each kernel of the catalogue, on one tile in L1, as the executor calls it.
#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <vector>

#include "bench/measure.hpp"
#include "runtime/catalogue.hpp"
#include "runtime/compounds.hpp"
#include "runtime/fail.hpp"
#include "runtime/memory.hpp"

namespace halcast::bench {
namespace {

constexpr int64_t kTile = 1024;
constexpr int64_t kSquareSide = 32;
constexpr int64_t kShortRow = 16;

// An operand, with strides in elements. All of its elements are `value`.
struct Layout {
  DType dtype;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
  float value = 1;
};

struct Call {
  std::string name;
  std::vector<Layout> operands;
  int64_t rows = 1;
  int64_t columns = kTile;
};

// Inside the op's domain, and neither a zero divisor nor an index out of range.
float ordinary_value(Op op, DType dtype, size_t operand) {
  if (op == Op::Index) return operand == 1 ? kTile : 3;
  return is_float(dtype) && op != Op::Acosh ? 0.75F : 3;
}

// Such as add/float32/vs, for a vector and a scalar.
Call map_call(KernelKey key) {
  const OpInfo& info = info_of(key.op);
  Call call{text_of(info.name, "/", key.dtype, "/")};
  if (key.op == Op::Cast) call.name += text_of(key.result, "/");
  for (size_t at = 0; at < info.arity; ++at) {
    const bool uniform = (key.variant >> at & 1) != 0;
    const DType dtype = operand_dtype(key.op, key.dtype, at);
    call.name += uniform ? 's' : 'v';
    call.operands.push_back({dtype, 0, uniform ? 0 : 1, ordinary_value(key.op, dtype, at)});
  }
  call.operands.push_back({key.result});
  return call;
}

Call gather_call(KernelKey key) {
  const DType type = key.dtype;
  const auto name = [&](const char* form) { return text_of("gather_", form, "/", type); };
  const auto form = static_cast<GatherForm>(key.variant);
  if (form == GatherForm::Rows) return {name("rows"), {{type}, {DType::Int64, 0, 0}, {type}}};
  if (form == GatherForm::Any) return {name("any"), {{type}, {DType::Int64}, {type}}};
  return {name("elements"), {{type, 0, 0}, {DType::Int64}, {type}}};
}

// Such as add_multiply/float32/vsv/33, the last being its place in kCompounds.
Call compound_call(KernelKey key) {
  Call call{text_of(name_of(key), "/", key.dtype, "/")};
  for (const auto [kind, op, dtype] : kCompounds.at(key.variant).tokens()) {
    if (kind >= Compound::Kind::Map) continue;
    const bool uniform = kind == Compound::Kind::Uniform;
    call.name += uniform ? 's' : 'v';
    call.operands.push_back({key.dtype, 0, uniform ? 0 : 1});
  }
  call.name += text_of("/", int{key.variant});
  call.operands.push_back({key.dtype});
  return call;
}

Call call_for(KernelKey key) {
  using enum KernelKind;
  const DType type = key.dtype;
  const int64_t step = key.variant;
  const auto name = [&](auto... parts) { return text_of(parts..., "/", type); };
  constexpr int64_t kShortRows = kTile / kShortRow;
  switch (key.kind) {
    case Map: return map_call(key);
    case KernelKind::Compound: return compound_call(key);
    case Gather: return gather_call(key);
    case Reduce: return {name("reduce_", info_of(key.op).name), {{type}, {type, 1, 0}}};
    case Count: return {name("count"), {{type, 0, 0}, {type}}};
    case CopyRows:
      return {name("copy_rows"), {{type, 2 * kShortRow}, {type, kShortRow}}, kShortRows, kShortRow};
    case Fill: return {name("fill"), {{type, 1, 0}, {type, kShortRow}}, kShortRows, kShortRow};
    case Deinterleave: return {name("deinterleave_", step), {{type, 0, step}, {type}}};
    case Interleave:
      return {
          name("interleave_", step), {{type, 1, kTile / step}, {type, step}}, kTile / step, step};
    case Transpose:
      return {name("transpose"),
              {{type, 1, kSquareSide}, {type, kSquareSide}},
              kSquareSide,
              kSquareSide};
    case CopyAny: return {name("copy_any"), {{type, 0, 2}, {type, 0, 2}}};
    case Compiled: break;
  }
  fail(ErrorKind::Unsupported, "a kind of kernel has no benchmark");
}

// `value` is normal and exact in every dtype that it is used with.
uint64_t encode(float value, DType dtype) {
  constexpr uint32_t kHalfRebias = (127 - 15) << 10;
  const auto bits = std::bit_cast<uint32_t>(value);
  switch (dtype) {
    case DType::Bool: return 1;
    case DType::Float16: return (bits >> 13) - kHalfRebias;
    case DType::BFloat16: return bits >> 16;
    case DType::Float32: return bits;
    case DType::Float64: return std::bit_cast<uint64_t>(double{value});
    default: return static_cast<uint64_t>(value);
  }
}

void measure_kernel(benchmark::State& state, Kernel kernel, const Call& call) {
  // Each operand starts in the middle of its room, since a stride may be negative.
  constexpr int64_t kRoom = 2 * kMaxStep * kTile;
  std::vector<Buffer> buffers;
  std::vector<Operand> operands;
  size_t bytes = 0;
  for (const Layout& layout : call.operands) {
    const int64_t size = size_of(layout.dtype);
    std::byte* const room = buffers.emplace_back(allocate(kRoom * size)).get();
    const uint64_t bits = encode(layout.value, layout.dtype);
    for (int64_t at = 0; at < kRoom; ++at) std::memcpy(room + at * size, &bits, size);
    operands.push_back({reinterpret_cast<uintptr_t>(room + kRoom / 2 * size),
                        layout.row_stride * size, layout.column_stride * size});
    bytes += call.rows * (layout.column_stride == 0 ? 1 : call.columns) * size;
  }
  Fault fault;
  measure(state, bytes, [&] { kernel(operands.data(), call.rows, call.columns, &fault); });
  state.SetItemsProcessed(state.iterations() * call.rows * call.columns);
  if (fault.instruction >= 0) fail(ErrorKind::Value, call.name, " was timed on faulty operands");
}

void register_all() {
  for (const int size : {1, 2, 4, 8}) {
    const std::string name = text_of("memcpy/", unsigned_of_size(size));
    benchmark::RegisterBenchmark(name.c_str(), measure_copy, 2 * kTile * size);
  }
  const auto slots = default_catalogue().slots;
  std::vector<Catalogue::Entry> entries(slots.begin(), slots.end());
  std::erase_if(entries, [](const auto& entry) { return entry.kernel == nullptr; });
  std::ranges::sort(entries, {}, &Catalogue::Entry::key);
  for (const auto& [key, kernel] : entries) {
    const Call call = call_for(key);
    benchmark::RegisterBenchmark(call.name.c_str(), measure_kernel, kernel, call);
  }
}

}  // namespace
}  // namespace halcast::bench

int main(int argc, char** argv) {
  return halcast::bench::run_benchmarks(argc, argv, halcast::bench::register_all);
}
