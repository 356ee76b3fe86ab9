#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/symbolic/rules.hpp"
#include "runtime/shape.hpp"

namespace halcast::symbolic {
namespace {

Exprs reduced(const Site& site, Ints axes) {
  const bool keeps = site.flag("keepdims", true);
  Exprs shape;
  for (int64_t axis = 0; axis < std::ssize(site.shape()); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      shape.push_back(site.shape()[axis]);
    } else if (keeps) {
      shape.push_back({1});
    }
  }
  return shape;
}

Dims all_axes(const Site& site) {
  Dims axes(site.shape().size());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

// The only element of an input.
std::optional<Expr> single(const Site& site, size_t at) {
  const Answer& elements = site.input(at).elements;
  return elements && elements->size() == 1 ? std::optional(elements->front()) : std::nullopt;
}

}  // namespace

Exprs broadcast(Symbols& symbols, Exprs a, Exprs b) {
  if (a.size() < b.size()) std::swap(a, b);
  Expr* const aligned = a.end() - b.size();
  for (size_t at = 0; at < b.size(); ++at) aligned[at] = symbols.broadcast(aligned[at], b[at]);
  return a;
}

bool covers(Symbols& symbols, std::span<const Exprs* const> shapes, const Exprs& other) {
  for (size_t back = 1; back <= other.size(); ++back) {
    const auto has_axis = [&](const Exprs* shape) {
      return back <= shape->size() && symbols.covers(*(shape->end() - back), *(other.end() - back));
    };
    if (std::ranges::none_of(shapes, has_axis)) return false;
  }
  return true;
}

Answer listed_shape(const Site& site, size_t at) {
  const Facts& list = site.input(at);
  if (list.dtype != DType::Int64 || !list.shape || list.shape->size() != 1) return std::nullopt;
  if (list.elements) return list.elements;
  const Expr rank = list.shape->front();
  if (!rank.is_constant() || rank.offset > int64_t{kMaxRank}) return std::nullopt;
  Exprs shape(rank.offset);
  for (Expr& extent : shape) extent = site.symbols.unknown_extent();
  return shape;
}

Answer same_shape(const Site& site) { return site.shape(); }

Answer scalar_shape(const Site& /*site*/) { return Exprs(); }

Answer broadcast_shape(const Site& site) {
  Exprs shape = site.shape();
  if (site.opset < 7) return site.integer("broadcast", 0) != 0 ? Answer(shape) : std::nullopt;
  for (size_t at = 1; at < site.node.inputs.size(); ++at) {
    if (!site.input(at).shape) return std::nullopt;
    shape = broadcast(site.symbols, std::move(shape), *site.input(at).shape);
  }
  return shape;
}

Answer shape_shape(const Site& site) { return Exprs{{std::ssize(*shape_elements(site))}}; }

Answer constant_of_shape_shape(const Site& site) { return listed_shape(site, 0); }

Answer range_shape(const Site& site) {
  const auto start = single(site, 0);
  const auto limit = single(site, 1);
  if (start && limit && single(site, 2) == Expr{1} && site.symbols.is_nonnegative(*start) &&
      site.symbols.is_nonnegative(*limit)) {
    const Expr count = site.symbols.subtract(*limit, *start);
    if (site.symbols.is_nonnegative(count)) return Exprs{count};
  }
  return Exprs{site.symbols.unknown_extent()};
}

Answer concat_shape(const Site& site) {
  Exprs shape = site.shape();
  const size_t axis = normalize_axis(site.node.get<int64_t>("axis"), shape.size());
  for (size_t at = 1; at < site.node.inputs.size(); ++at) {
    const Answer& part = site.input(at).shape;
    if (!part || part->size() != shape.size()) return std::nullopt;
    for (size_t other = 0; other < shape.size(); ++other) {
      const Expr extent = (*part)[other];
      if (other == axis) {
        shape[axis] = site.symbols.add(shape[axis], extent);
      } else if (extent.is_constant() && std::exchange(shape[other], extent) != extent &&
                 site.shape()[other].is_constant()) {
        return std::nullopt;
      }
    }
  }
  return shape;
}

Answer tile_shape(const Site& site) {
  Answer shape = listed_shape(site, 1);
  if (!shape || shape->size() != site.shape().size()) return std::nullopt;
  std::ranges::transform(*shape, site.shape(), shape->begin(),
                         [&](Expr a, Expr b) { return site.symbols.multiply(a, b); });
  return shape;
}

Answer pad_shape(const Site& site) {
  const Answer pads = site.list("pads", 11, 1);
  const std::optional<Dims> listed = site.constant_list("axes", 11, 3);
  if (!pads || !listed) return std::nullopt;
  Exprs shape = site.shape();
  const Dims axes =
      site.node.input(3) == kAbsent ? all_axes(site) : normalize_axes(*listed, shape.size());
  if (pads->size() != 2 * axes.size()) return std::nullopt;
  for (size_t at = 0; at < pads->size(); ++at) {
    Expr& extent = shape[axes[at % axes.size()]];
    extent = site.symbols.add(extent, (*pads)[at]);
  }
  return shape;
}

Answer one_hot_shape(const Site& site) {
  Exprs shape = site.shape();
  const std::optional<Expr> depth = single(site, 1);
  shape.insert(shape.begin() + site.axis(-1, shape.size() + 1),
               depth ? *depth : site.symbols.unknown_extent());
  return shape;
}

Answer gather_shape(const Site& site) {
  if (!site.input(1).shape) return std::nullopt;
  const std::span<const Expr> data = site.shape();
  const size_t axis = site.axis(0, data.size());
  Exprs shape(data.first(axis));
  shape.append(*site.input(1).shape);
  shape.append(data.subspan(axis + 1));
  return shape;
}

Answer gather_elements_shape(const Site& site) { return site.input(1).shape; }

Answer gather_nd_shape(const Site& site) {
  Answer shape = site.input(1).shape;
  if (!shape || shape->empty() || !shape->back().is_constant()) return std::nullopt;
  const int64_t batch = site.integer("batch_dims", 0);
  const int64_t depth = shape->back().offset;
  if (batch < 0 || batch > std::ssize(site.shape()) - depth) return std::nullopt;
  shape->pop_back();
  shape->append(std::span(site.shape()).subspan(batch + depth));
  return shape;
}

Answer mat_mul_shape(const Site& site) {
  if (!site.input(1).shape) return std::nullopt;
  const std::span<const Expr> a = site.shape();
  const std::span<const Expr> b = *site.input(1).shape;
  if (a.empty() || b.empty()) return std::nullopt;
  const auto batch = [](auto all) { return Exprs(all.first(std::max<size_t>(all.size(), 2) - 2)); };
  Exprs shape = broadcast(site.symbols, batch(a), batch(b));
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  return shape;
}

Answer gemm_shape(const Site& site) {
  const Answer& b = site.input(1).shape;
  if (site.shape().size() != 2 || !b || b->size() != 2) return std::nullopt;
  return Exprs{site.shape()[site.integer("transA", 0) != 0 ? 1 : 0],
               (*b)[site.integer("transB", 0) != 0 ? 0 : 1]};
}

Answer reduce_shape(const Site& site) {
  const auto axes = site.constant_list("axes", site.node.is("ReduceSum") ? 13 : 18, 1);
  if (!axes) return std::nullopt;
  if (axes->empty() && !site.flag("noop_with_empty_axes", false)) {
    return reduced(site, all_axes(site));
  }
  return reduced(site, normalize_axes(*axes, site.shape().size()));
}

Answer arg_reduce_shape(const Site& site) {
  return reduced(site, Dims{static_cast<int64_t>(site.axis(0, site.shape().size()))});
}

Answer depth_to_space_shape(const Site& site) {
  const Exprs& from = site.shape();
  const Expr block{site.node.get<int64_t>("blocksize")};
  if (from.size() != 4) return std::nullopt;
  Symbols& symbols = site.symbols;
  return Exprs{from[0], symbols.divide(from[1], symbols.multiply(block, block)),
               symbols.multiply(from[2], block), symbols.multiply(from[3], block)};
}

Answer space_to_depth_shape(const Site& site) {
  const Exprs& from = site.shape();
  const Expr block{site.node.get<int64_t>("blocksize")};
  if (from.size() != 4) return std::nullopt;
  Symbols& symbols = site.symbols;
  return Exprs{from[0], symbols.multiply(from[1], symbols.multiply(block, block)),
               symbols.divide(from[2], block), symbols.divide(from[3], block)};
}

}  // namespace halcast::symbolic
