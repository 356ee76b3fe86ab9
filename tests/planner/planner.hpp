// A Builder with the questions that the planner's tests ask of it.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "runtime/plan/plan.hpp"
#include "runtime/regions/region.hpp"
#include "runtime/terms/operators.hpp"

namespace halcast::test {

class Planner : public testing::Test {
 protected:
  Array input(Sizes shape, DType dtype = DType::Float32) {
    return builder.input(inputs_++, dtype, std::move(shape));
  }

  Regions regions_of(const Array& result) const {
    const PlanOutput output{result};
    return fuse(builder, {&output, 1}, options.fuse);
  }

  Plan plan_of(const Array& result) const {
    const PlanOutput output{result};
    return make_plan(builder, {&output, 1}, options);
  }

  // Such as "add" or "transpose"; "other" for a kernel that is in no catalogue.
  std::string name_of(const KernelCall& call) const {
    const auto slots = options.catalogue->slots;
    const auto entry = std::ranges::find(slots, call.kernel, &Catalogue::Entry::kernel);
    return entry == slots.end() ? "other" : halcast::name_of(entry->key);
  }

  // Those of one tile of each nest, in order.
  std::vector<std::string> calls_of(const Array& result) const {
    std::vector<std::string> names;
    for (const Nest& nest : plan_of(result).nests) {
      for (const KernelCall& call : nest.calls) names.push_back(name_of(call));
    }
    return names;
  }

  // The same on every CPU: 64-byte vectors, tiles of 8 KB, and 16 MB of cache.
  PlanOptions options{.machine = {.l1 = 48 << 10}};
  Builder builder{options.machine};

 private:
  int inputs_ = 0;
};

}  // namespace halcast::test
