// What is known of a value before a run.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "graph/symbolic/expr.hpp"

namespace halcast::symbolic {

inline constexpr size_t kMaxTrackedElements = 2 * kMaxRank;

// True of a value in every run that computes it without an error.
struct Facts {
  std::optional<DType> dtype;
  std::optional<Exprs> shape;
  // Of a short int64, int32 or bool tensor of rank 0 or 1, such as a shape.
  std::optional<Exprs> elements;

  bool operator==(const Facts&) const = default;
};

Facts facts_of(const Tensor& constant);

// The number of elements, if they are of a kind to be tracked.
std::optional<size_t> tracked_count(const Facts& facts);

// Throws Error if the shapes cannot broadcast.
Exprs broadcast(Symbols& symbols, Exprs a, Exprs b);

// Whether `other` is sure to broadcast to the broadcast of `shapes`.
bool covers(Symbols& symbols, std::span<const Exprs* const> shapes, const Exprs& other);

}  // namespace halcast::symbolic
