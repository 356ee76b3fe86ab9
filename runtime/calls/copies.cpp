// Chooses the kernels that copy between two layouts.
#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "runtime/calls/tile_writer.hpp"
#include "runtime/run/stream.hpp"

namespace halcast {
namespace {

constexpr int64_t kStreamedRowBytes = 4 * kLineBytes;
constexpr int64_t kShortRunVectors = 8;
constexpr int64_t kManyElements = 256;  // Enough to pay for one more call.
constexpr int64_t kLibraryRowBytes = 5 * 1024;

// The C library knows where a CPU's string moves beat vectors, as they need not read the target.
int copy_long_rows(const Operand* operands, int64_t rows, int64_t bytes, Fault* /*fault*/) {
  const auto row_of = [&](int operand, int64_t row) {
    return reinterpret_cast<void*>(operands[operand].address + row * operands[operand].row_stride);
  };
  for (int64_t row = 0; row < rows; ++row) std::memcpy(row_of(1, row), row_of(0, row), bytes);
  return 0;
}

}  // namespace

bool TileWriter::is_short(Size bytes) const {
  return !roughly_above(bytes, kShortRunVectors * machine_.vector - 1);
}

bool TileWriter::can_stream(const Place& to, Axes axes) const {
  const DimList dims = merged({&to, 1}, axes);
  return stream_kernel(catalogue_.isa) != nullptr && !dims.empty() &&
         dims.back().strides[0] == to.size &&
         dims.back().extent.unit.now() * to.size >= kStreamedRowBytes;
}

void TileWriter::stream(const Place& from, const Place& to, Axes axes) {
  const std::array places{dense(from, axes, axes), to};
  DimList dims = merged(places, axes);
  dims.back().extent.unit *= to.size;
  append({.key = copy_key(KernelKind::CopyRows, 1), .kernel = stream_kernel(catalogue_.isa)},
         places, std::move(dims));
  nest_.streams = true;
}

// Short rows that repeat along `axes[at]` go into scratch a few times over, and on from there as
// longer rows.
bool TileWriter::copy_in_groups(const Place& from, const Place& to, Axes axes, size_t at) {
  const AxisId axis = axes[at];
  const Axes row = axes.subspan(at + 1);
  const Size repeats = extent(axis);
  const int64_t group =
      std::min(machine_.long_row() / (about(volume(row)) * from.size), repeats.now() / kFewRows);
  if (group < kFewRows || axes_[axis].ragged || flat_stride(to, axes.subspan(at)) != to.size) {
    return false;
  }
  const auto along = [&](Size count) {
    AxisList changed(axes);
    changed[at] = add_axis(count);
    return changed;
  };
  AxisList members = along(group);
  const AxisId member = members[at];
  const Place seed = dense(from, members, Axes(members).subspan(at));
  const Place target = to.with_axis(member, axis);
  members.insert(members.begin() + at, add_axis(repeats / group));
  copy_once(seed, target.with_axis(members[at], axis, group), members);
  if (const Size rest = repeats % group; rest > 0) {
    const AxisList last = along(rest);
    copy_once(seed.with_axis(last[at], member),
              to.moved(axis, repeats - rest).with_axis(last[at], axis), last);
  }
  return true;
}

// What takes shuffles or short moves to arrange is arranged once, and repeated in long rows.
void TileWriter::copy(const Place& from, const Place& to, Axes axes) {
  for (size_t at = 0; at + 1 < axes.size(); ++at) {
    if (from.bytes.stride(axes[at]) != 0 || is_unit(axes[at])) continue;
    const Axes row = axes.subspan(at + 1);
    const std::optional<Size> step = flat_stride(from, row);
    if (step == 0 || flat_stride(to, row) != to.size ||
        !roughly_above(volume(axes), kManyElements - 1))
      continue;
    if (step == from.size) {
      if (copy_in_groups(from, to, axes, at)) return;
    } else if (const DimList dims = merged({&from, 1}, row);
               is_short(dims.back().extent.unit * from.size) ||
               abs(dims.back().strides[0]) > from.size) {
      return copy(dense(from, axes, row), to, axes);
    }
  }
  copy_once(from, to, axes);
}

void TileWriter::copy_once(const Place& from, const Place& to, Axes axes) {
  const std::array places{from, to};
  DimList dims = merged(places, axes);
  int size = from.size;
  const auto source = [&](size_t back) { return dims[dims.size() - back].strides[0]; };
  const auto target = [&](size_t back) { return dims[dims.size() - back].strides[1]; };
  const auto emit = [&](KernelKind kind, int64_t variant = 0) {
    append({copy_key(kind, size, static_cast<int>(variant)),
            kind == KernelKind::CopyRows ? 1 : cost::kShuffle},
           places, std::move(dims));
  };
  if (dims.empty()) return emit(KernelKind::CopyAny);

  if (source(1) == size && target(1) == size) {
    const Extent row = dims.back().extent;
    const Size bytes = row.unit * size;
    // A kernel's strides are whole elements.
    const bool is_element =
        dims.size() > 1 && row.loop < 0 &&
        (matches(bytes, 2) || matches(bytes, 4) || matches(bytes, 8)) &&
        std::ranges::all_of(
            std::span(dims).first(dims.size() - 1),
            [&](const auto& dim) {
              return matches(dim.strides[0] % bytes, 0) && matches(dim.strides[1] % bytes, 0);
            });
    if (!is_element) {
      dims.back() = {{bytes, row.loop}, {1, 1}};
      if (dims.size() > 2 && is_short(bytes)) lengthen_rows(dims);
      const bool in_l1 =
          from.base.kind == Base::Kind::Scratch || to.base.kind == Base::Kind::Scratch;
      if (in_l1 || bytes.now() < kLibraryRowBytes) return emit(KernelKind::CopyRows);
      return append({.key = copy_key(KernelKind::CopyRows, 1), .kernel = copy_long_rows}, places,
                    std::move(dims));
    }
    size = static_cast<int>(bytes.pinned());  // A row this short is one wider element.
    dims.pop_back();
  }
  const Extent row = dims.back().extent;
  const bool has_rows = dims.size() > 1;
  if (target(1) == size) {
    if (has_rows && row.loop < 0 && source(2) == size && matches(target(2), row.unit * size) &&
        !roughly_above(row.unit, kMaxInterleaved) &&
        catalogue_.look_up(
            copy_key(KernelKind::Interleave, size, static_cast<int>(row.unit.now()))) != nullptr) {
      return emit(KernelKind::Interleave, row.unit.pinned());
    }
    if (source(1) == 0) return emit(KernelKind::Fill);
    const Size step = matches(source(1) % size, 0) ? source(1) / size : 0;
    if ((step == kReversed || (step > 1 && step <= kMaxStep)) &&
        roughly_above(row.unit, kMaxStep)) {
      return emit(KernelKind::Deinterleave, step.pinned());
    }
    for (size_t back = 2; back <= dims.size(); ++back) {
      if (source(back) != size) continue;
      std::swap(dims[dims.size() - back], dims[dims.size() - 2]);
      return emit(KernelKind::Transpose);
    }
  }
  if (has_rows && !roughly_above(row.unit, kMaxStep)) std::swap(dims.back(), dims[dims.size() - 2]);
  emit(KernelKind::CopyAny);
}

}  // namespace halcast
