// Follows extents, before a run, through the elementwise ops that exporters apply to shapes.
#pragma once

#include "graph/ops/site.hpp"
#include "runtime/ops.hpp"

namespace halcast::ops {

Answer arithmetic_elements_of(Op op, const Site& site);
Answer comparison_elements_of(Op op, const Site& site);
Answer cast_elements(const Site& site);
Answer where_elements(const Site& site);

template <Op op>
Answer arithmetic_elements(const Site& site) {
  return arithmetic_elements_of(op, site);
}

template <Op op>
Answer comparison_elements(const Site& site) {
  return comparison_elements_of(op, site);
}

}  // namespace halcast::ops
