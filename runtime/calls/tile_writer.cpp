// Places and kernel calls.
#include "runtime/calls/tile_writer.hpp"

#include <algorithm>
#include <utility>

namespace halcast {
namespace {

constexpr size_t kMaxPackings = 4;  // Each may stay in L1 for the whole tile.

}  // namespace

TileWriter::TileWriter(const Space& space, const Sizes& tile, const Catalogue& catalogue,
                       const Machine& machine, Nest& nest)
    : space_(space), catalogue_(catalogue), machine_(machine), nest_(nest) {
  axes_.resize(space.axis_count());
  bool is_outermost = true;
  for (const AxisId axis : space.order()) {
    const Size extent = space.extent(axis);
    axes_[axis] = {extent, tile[axis]};
    if (tile[axis] < extent) {
      looped_ |= bit_of(axis);
      // A short last block costs the tile's outermost axis nothing, and the plan serves more
      // extents.
      axes_[axis].ragged =
          tile[axis] > 1 && ((is_outermost && extent.varies()) || !matches(extent % tile[axis], 0));
    }
    is_outermost &= is_unit(axis);
  }
}

AxisId TileWriter::add_axis(Size extent) {
  require(extent > 0);
  axes_.push_back({extent, extent});
  return static_cast<AxisId>(axes_.size() - 1);
}

Size TileWriter::volume(Axes axes) const {
  Size count = 1;
  for (const AxisId axis : axes) count *= extent(axis);
  return count;
}

AxisList TileWriter::axes_of(const Access& access) const {
  AxisList axes;
  for (const AxisId axis : space_.order()) {
    if (access.stride(axis) != 0 && !is_unit(axis)) axes.push_back(axis);
  }
  return axes;
}

Place TileWriter::scratch(Axes axes, int size) {
  Place place{{Base::Kind::Scratch, static_cast<int32_t>(buffers_.size())}, {}, size};
  Size stride = size;
  for (size_t at = axes.size(); at-- > 0;) {
    place.bytes.set_stride(axes[at], stride);
    stride *= extent(axes[at]);
  }
  buffers_.push_back({stride});
  return place;
}

std::optional<Size> TileWriter::flat_stride(const Place& place, Axes axes) const {
  std::optional<Size> stride;
  Size count = 1;
  for (size_t at = axes.size(); at-- > 0;) {
    if (is_unit(axes[at])) continue;
    if (!stride) stride = place.bytes.stride(axes[at]);
    if (!matches(place.bytes.stride(axes[at]), *stride * count)) return std::nullopt;
    count *= extent(axes[at]);
  }
  return stride.value_or(place.size);
}

Axes TileWriter::columns_of(Axes axes, int element_size) const {
  Size bytes = element_size;
  for (size_t at = axes.size(); at-- > 1;) {
    bytes *= extent(axes[at]);
    // Rows of a ragged axis are not adjacent in its last block, so it merges no further.
    if (axes_[axes[at]].ragged || roughly_above(bytes, machine_.long_row() - 1) ||
        matches(bytes, machine_.vector)) {
      return axes.subspan(at);
    }
  }
  return axes;
}

Place TileWriter::dense(const Place& place, Axes axes, Axes columns) {
  if (flat_stride(place, columns) == place.size) return place;
  AxisList kept;
  for (const AxisId axis : axes.first(axes.size() - columns.size())) {
    if (place.bytes.stride(axis) != 0) kept.push_back(axis);
  }
  kept.append(columns);
  for (const Packing& known : packings_) {
    if (known.from == place && known.axes == kept) return known.to;
  }
  Place packed = scratch(kept, place.size);
  copy(place, packed, kept);
  if (place.base.kind != Base::Kind::Scratch && packings_.size() < kMaxPackings) {
    packings_.push_back({place, kept, packed});
  }
  return packed;
}

// Neighbouring axes become one where every place allows it.
TileWriter::DimList TileWriter::merged(std::span<const Place> places, Axes axes) const {
  DimList dims;
  for (const AxisId axis : axes) {
    if (is_unit(axis)) continue;
    const bool ragged = axes_[axis].ragged;
    Dim dim{{extent(axis), ragged ? axis : -1}, {}};
    bool joins = !dims.empty() && !ragged;
    for (size_t at = 0; at < places.size(); ++at) {
      dim.strides.push_back(places[at].bytes.stride(axis));
      joins = joins && matches(dims.back().strides[at], dim.strides[at] * extent(axis));
    }
    if (joins) {
      dims.back().extent.unit *= extent(axis);
      dims.back().strides = dim.strides;
    } else {
      dims.push_back(std::move(dim));
    }
  }
  return dims;
}

AxisMask TileWriter::loops_of(const Place& place) const {
  if (place.base.kind == Base::Kind::Scratch) return buffers_[place.base.index].depends;
  AxisMask loops = 0;
  for (AxisId axis = 0; axis < space_.axis_count(); ++axis) {
    if (place.bytes.stride(axis) != 0) loops |= bit_of(axis) & looped_;
  }
  return loops;
}

void TileWriter::append(const Task& task, std::span<const Place> places, DimList dims) {
  while (dims.size() < 2) {
    Dim unit{{}, decltype(Dim::strides)(places.size(), 0)};
    for (size_t at = 0; dims.empty() && at < places.size(); ++at)
      unit.strides[at] = places[at].size;
    dims.insert(dims.begin(), std::move(unit));
  }
  const Dim& rows = dims[dims.size() - 2];
  const Dim& columns = dims.back();
  const auto index = static_cast<int32_t>(nest_.calls.size());
  const size_t inputs = places.size() - task.outputs;
  nest_.calls.push_back({.kernel = task.kernel != nullptr ? task.kernel : catalogue_.find(task.key),
                         .first_operand = static_cast<int32_t>(nest_.operands.size()),
                         .first_output = static_cast<int32_t>(nest_.operands.size() + inputs),
                         .operand_count = static_cast<int32_t>(places.size()),
                         .rows = rows.extent,
                         .columns = columns.extent,
                         .first_repeat = static_cast<int32_t>(nest_.repeats.size()),
                         .repeat_count = static_cast<int32_t>(dims.size() - 2),
                         .first_fault = static_cast<int32_t>(nest_.faults.size())});
  Size work = task.work * std::max(cost::of_element(task.key.dtype), size_of(task.key.result));
  for (size_t at = 0; at < dims.size(); ++at) {
    work *= dims[at].extent.unit;
    if (at + 2 < dims.size()) nest_.repeats.push_back({dims[at].extent, dims[at].strides});
  }
  nest_.faults.append(task.faults);

  AxisMask depends = 0;
  for (size_t at = 0; at < places.size(); ++at) {
    if (at < inputs || places[at].base.kind != Base::Kind::Scratch) depends |= loops_of(places[at]);
  }
  infos_.push_back({task.key.kind, depends, work});
  for (size_t at = 0; at < places.size(); ++at) {
    const Place& place = places[at];
    nest_.operands.push_back(
        {place.base, place.bytes.offset, rows.strides[at], columns.strides[at]});
    accesses_.push_back(place.bytes);
    if (place.base.kind != Base::Kind::Scratch) continue;
    Buffer& buffer = buffers_[place.base.index];
    buffer.last_call = index;
    if (at >= inputs) buffer.depends |= depends;
  }
}

// A call for every few rows would cost more than the rows do.
void TileWriter::lengthen_rows(DimList& dims) {
  if (dims.size() <= 2 || roughly_above(dims[dims.size() - 2].extent.unit, kFewRows)) return;
  Dim* const rows = dims.end() - 2;
  const auto more = [&](const Dim& dim) {
    return roughly_above(dim.extent.unit, 2 * rows->extent.unit);
  };
  for (Dim* dim = rows; dim-- != dims.begin();) {
    if (more(*dim)) return std::swap(*dim, *rows);
  }
}

void TileWriter::call(const Task& task, std::span<const Place> places, Axes axes) {
  DimList dims = merged(places, axes);
  lengthen_rows(dims);
  append(task, places, std::move(dims));
}

}  // namespace halcast
