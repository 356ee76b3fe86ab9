// Writes the kernel calls for one tile, in terms of axes and places, and makes a Nest of them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "runtime/catalogue.hpp"
#include "runtime/regions/space.hpp"
#include "runtime/run/nest.hpp"

namespace halcast {

using Axes = std::span<const AxisId>;  // Outermost first.

inline constexpr int64_t kFewRows = 4;  // Too few to pay for a call.

// Where a value's elements are. The index of a scratch Base names a buffer.
struct Place {
  Base base;
  Access bytes;
  int size = 0;  // Of an element.

  // The place `steps` further along `axis`.
  Place moved(AxisId axis, Size steps) const {
    Place place = *this;
    place.bytes.offset += steps * bytes.stride(axis);
    return place;
  }
  // The place with a new axis that walks `steps` at a time along `along`.
  Place with_axis(AxisId axis, AxisId along, Size steps = 1) const {
    Place place = *this;
    place.bytes.set_stride(axis, steps * bytes.stride(along));
    return place;
  }
  bool operator==(const Place&) const = default;
};

// A kernel, and what one element of it costs in cheap ops.
struct Task {
  KernelKey key;
  int32_t work = 1;
  std::span<const FaultSite> faults = {};
  Kernel kernel = nullptr;  // In place of the catalogue's.
  int32_t outputs = 1;
};

class TileWriter {
 public:
  TileWriter(const Space& space, const Sizes& tile, const Catalogue& catalogue,
             const Machine& machine, Nest& nest);

  const Catalogue& catalogue() const { return catalogue_; }

  // An axis that exists only within the tile.
  AxisId add_axis(Size extent);
  Size extent(AxisId axis) const { return axes_[axis].block; }
  Size volume(Axes axes) const;
  // Those of the space's axes that the access moves along within a tile.
  AxisList axes_of(const Access& access) const;

  // A new buffer, row-major over `axes`.
  Place scratch(Axes axes, int size);

  // The stride in bytes of one axis that could stand for all of `axes`, if there is one.
  std::optional<Size> flat_stride(const Place& place, Axes axes) const;
  // The last few of `axes`, which together make a row long enough for vectors.
  Axes columns_of(Axes axes, int element_size) const;
  // `place` if it is dense along `columns`, the last of `axes`, or else a copy that is.
  Place dense(const Place& place, Axes axes, Axes columns);

  // The last places are the outputs. Each must already suit the kernel along the last axis.
  void call(const Task& task, std::span<const Place> places, Axes axes);
  void call(const Task& task, std::initializer_list<Place> places, Axes axes) {
    call(task, std::span(places), axes);
  }
  // Between any two layouts.
  void copy(const Place& from, const Place& to, Axes axes);

  // Whether `to` has rows that `stream` can write, and a copy to it that bypasses the cache.
  bool can_stream(const Place& to, Axes axes) const;
  void stream(const Place& from, const Place& to, Axes axes);

  // Orders the loops, decides what each call depends on, and lays out the scratch.
  void finish();
  // After finish(), for a nest whose data is not in cache; there it would only cost time.
  void plan_prefetches(int64_t tile_bytes);

 private:
  struct Axis {
    Size extent;
    Size block;
    bool ragged = false;  // Its last block may be shorter.
  };
  struct Dim {
    Extent extent;  // Its loop is an AxisId until finish().
    SmallVector<Size, kMaxArity + 1> strides;
  };
  using DimList = SmallVector<Dim, 4>;
  struct CallInfo {
    KernelKind kind;
    AxisMask depends;  // The loops that change its results.
    Size work;
  };
  // A copy that `dense` has made of memory which the tile does not change.
  struct Packing {
    Place from;
    AxisList axes;
    Place to;
  };
  struct Buffer {
    Size bytes;
    AxisMask depends = 0;
    int32_t last_call = -1;
    bool kept = false;  // Across tiles, because some call that writes it is skipped.
    std::optional<Size> offset = {};
  };

  // A plan for a longer axis is right for one of extent 1 too.
  bool is_unit(AxisId axis) const { return matches(extent(axis), 1); }
  DimList merged(std::span<const Place> places, Axes axes) const;
  static void lengthen_rows(DimList& dims);
  bool is_short(Size bytes) const;  // Of a run that is copied.
  bool copy_in_groups(const Place& from, const Place& to, Axes axes, size_t at);
  void copy_once(const Place& from, const Place& to, Axes axes);
  AxisMask loops_of(const Place& place) const;
  void append(const Task& task, std::span<const Place> places, DimList dims);
  AxisList order_loops();
  void bind_loops(const AxisList& loops);
  std::optional<int32_t> overwritable_input(int32_t call) const;
  void lay_out_scratch();
  std::vector<int64_t> lines_of(const Access& bytes) const;

  const Space& space_;
  const Catalogue& catalogue_;
  const Machine& machine_;
  Nest& nest_;
  SmallVector<Axis, 12> axes_;
  AxisMask looped_ = 0;
  SmallVector<Buffer, 8> buffers_;
  SmallVector<Packing, 1> packings_;
  SmallVector<Access, 12> accesses_;  // For each of the nest's operands.
  SmallVector<CallInfo, 8> infos_;    // For each of its calls.
};

}  // namespace halcast
