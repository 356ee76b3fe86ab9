// What can be known of a node's outputs before a run.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "graph/ir/graph.hpp"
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

// A node with the facts about its inputs. Accessors throw Error if the node is malformed.
struct Site {
  const Node& node;
  int64_t opset;
  std::span<const Facts> facts;  // By ValueId.
  Symbols& symbols;
  size_t output = 0;  // The one that is asked about.

  // Nothing is known of an absent one.
  const Facts& input(size_t at) const;
  // Of input 0, which must be known.
  const Exprs& shape() const { return *input(0).shape; }
  size_t axis(int64_t fallback, size_t rank) const;
  int64_t integer(std::string_view name, int64_t fallback) const {
    return node.get_or(name, fallback);
  }

  // Runtimes differ on what a value other than 0 and 1 means, so that throws.
  bool flag(std::string_view name, bool fallback) const;

  // A list that was an attribute until opset `since` made it input `at`. None if it is unknown,
  // and empty if it is left out.
  std::optional<Exprs> list(std::string_view attribute, int64_t since, size_t at) const;
  std::optional<Dims> constant_list(std::string_view attribute, int64_t since, size_t at) const;
};

// Whether infer() knows the op.
bool has_rule(const Node& node, int64_t opset);

// Never throws for a malformed node, but knows less.
Facts infer(const Site& site);

}  // namespace halcast::symbolic
