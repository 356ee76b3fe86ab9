// Forms regions in one pass from the outputs back. By the time a term is reached, every read of it
// is known, so it can be inlined into its readers or stored once. A stored term's region is never
// older than a reader's and regions run newest first, so there can be no cycle.
#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "runtime/regions/inline.hpp"
#include "runtime/regions/region.hpp"

namespace halcast {
namespace {

using Kind = RegionNode::Kind;
using RegionId = int32_t;

// These bound a tile's scratch and the planner's time.
constexpr size_t kMaxRegionNodes = 1024;
constexpr size_t kMaxInlinedCopies = 8;
constexpr RegionId kSiblingSearch = 8;
constexpr RegionId kNoSibling = std::numeric_limits<RegionId>::max();  // None is newer.
// The most cheap ops that are done again rather than stored: few in cache, more beyond it.
constexpr int32_t kRepeatableWork = 2;
constexpr int32_t kRepeatableWorkInMemory = 2 * cost::kCostlyOp;

Size row_of(const Term& concat) { return concat.length * concat.inner; }

struct Use {
  NodeId node;
  int32_t arg;
};

// The nodes of a region that read a term in one way.
struct Demand {
  RegionId region;
  Access access;
  bool from_memory = false;
  SmallVector<Use, 2> uses = {};
};
using Demands = SmallVector<Demand, 4>;

class Fuser {
 public:
  Fuser(const Builder& builder, std::span<const PlanOutput> outputs, bool enabled, Regions& regions)
      : builder_(builder), outputs_(outputs), enabled_(enabled), regions_(regions) {}

  void run() {
    for (size_t at = 0; at < outputs_.size(); ++at) {
      if (outputs_[at].array.size() > 0) enqueue(outputs_[at].array.term, ~static_cast<int>(at));
    }
    while (!queue_.empty()) visit(queue_.front().first);
  }

 private:
  Region& region(RegionId id) { return regions_.list[id]; }

  // Tiles that held all the parts of a longer row would write each of them in scraps.
  bool is_wide(Size row) const { return roughly_above(row, builder_.machine().tile_elements()); }
  bool is_wide_concat(const Term& term) const {
    return term.kind == TermKind::Concat && is_wide(row_of(term));
  }

  // `request` indexes pending_, or is the complement of an output's place.
  void enqueue(TermId term, int32_t request) {
    queue_.emplace_back(term, request);
    std::ranges::push_heap(queue_);
  }

  void request(TermId term, Demand&& demand) {
    enqueue(term, static_cast<int32_t>(pending_.size()));
    pending_.push_back(std::move(demand));
  }

  void visit(TermId id) {
    const std::optional<Base> leaf = memory_of(id);
    std::optional<Base> home;
    Demands demands;
    while (!queue_.empty() && queue_.front().first == id) {
      std::ranges::pop_heap(queue_);
      const int32_t request = queue_.back().second;
      queue_.pop_back();
      if (request >= 0) {
        demands.push_back(std::move(pending_[request]));
        continue;
      }
      const PlanOutput& output = outputs_[~request];
      const Base base{Base::Kind::Output, ~request};
      const bool dense = is_row_major(output.array.shape, output.strides);
      if (dense && !leaf && !home) {
        home = base;
      } else {
        demands.push_back(copy_out(id, base,
                                   dense ? Layout{{output.array.size()}, {1}}
                                         : simplified(output.array.shape, output.strides, 0)));
      }
    }
    merge_equal(demands);
    if (leaf) {
      for (const Demand& demand : demands) load(id, *leaf, demand);
    } else if (home || should_store(id, demands) || !inline_all(id, demands)) {
      store(id, home ? *home : temporary(id), demands);
    }
  }

  std::optional<Base> memory_of(TermId id) const {
    const Term& term = builder_.term(id);
    switch (term.kind) {
      case TermKind::Input: return Base{Base::Kind::Input, term.slot};
      case TermKind::Constant: return Base{Base::Kind::Constant, id};
      case TermKind::Literal: return Base{Base::Kind::Literals, id};
      default: return std::nullopt;
    }
  }

  Base temporary(TermId id) {
    const Term& term = builder_.term(id);
    regions_.temporary_bytes.push_back(term.size * size_of(term.dtype));
    return {Base::Kind::Workspace, static_cast<int32_t>(regions_.temporary_bytes.size() - 1)};
  }

  // Also sorts them by region.
  void merge_equal(Demands& demands) {
    for (Demand& demand : demands) region(demand.region).space.update(demand.access);
    if (demands.size() < 2) return;
    std::ranges::sort(demands, [](const Demand& a, const Demand& b) {
      if (a.region != b.region) return a.region < b.region;
      if (a.access.offset.now() != b.access.offset.now())
        return a.access.offset.now() < b.access.offset.now();
      return std::ranges::lexicographical_compare(a.access.strides, b.access.strides, {},
                                                  &Size::now, &Size::now);
    });
    size_t kept = 0;
    for (size_t at = 1; at < demands.size(); ++at) {
      if (demands[at].region == demands[kept].region &&
          demands[at].access == demands[kept].access) {
        demands[kept].uses.append(demands[at].uses);
        demands[kept].from_memory |= demands[at].from_memory;
      } else {
        demands[++kept] = std::move(demands[at]);
      }
    }
    demands.erase(demands.begin() + kept + 1, demands.end());
  }

  Size elements_read(const Demand& demand) {
    return region(demand.region).space.volume(demand.access.axes());
  }

  bool should_store(TermId id, const Demands& demands) {
    const Term& term = builder_.term(id);
    if (std::ranges::any_of(demands, &Demand::from_memory)) return true;
    if (term.kind == TermKind::View || term.kind == TermKind::Iota) return false;
    if (!enabled_ || demands.size() > kMaxInlinedCopies) return true;
    int64_t computed = 0;
    for (const Demand& demand : demands) {
      if (region(demand.region).nodes.size() > kMaxRegionNodes) return true;
      computed += elements_read(demand).now();
    }
    if (computed <= term.size.now() || term.work <= kRepeatableWork) return false;
    return term.work > kRepeatableWorkInMemory ||
           !roughly_above(term.size, builder_.machine().cache_elements());
  }

  std::optional<Inlined> prepare(TermId id, Demand& demand) {
    Region& host = region(demand.region);
    host.space.update(demand.access);
    return try_inline(builder_, builder_.term(id), host, demand.access);
  }

  bool inline_all(TermId id, Demands& demands) {
    if (demands.size() == 1) {
      std::optional<Inlined> inlined = prepare(id, demands[0]);
      if (inlined) commit(id, demands[0], *inlined);
      return inlined.has_value();
    }
    SmallVector<Inlined, 2> prepared;
    for (Demand& demand : demands) {
      std::optional<Inlined> inlined = prepare(id, demand);
      if (!inlined) return false;
      prepared.push_back(std::move(*inlined));
    }
    for (size_t at = 0; at < demands.size(); ++at) commit(id, demands[at], prepared[at]);
    return true;
  }

  NodeId add_node(const Demand& demand, RegionNode&& node) {
    auto& nodes = region(demand.region).nodes;
    const auto id = static_cast<NodeId>(nodes.size());
    nodes.push_back(std::move(node));
    for (const Use use : demand.uses) nodes[use.node].args[use.arg] = id;
    return id;
  }

  void commit(TermId id, const Demand& demand, Inlined& inlined) {
    if (!inlined.kind) {
      Inlined::Read& read = inlined.reads[0];
      request(read.term, {demand.region, std::move(read.access), false, demand.uses});
      return;
    }
    const NodeId node = add_node(demand, {.kind = *inlined.kind,
                                          .term = id,
                                          .access = demand.access,
                                          .args = decltype(RegionNode::args)(inlined.reads.size()),
                                          .axis = inlined.axis,
                                          .positions = std::move(inlined.positions)});
    int32_t arg = 0;
    for (Inlined::Read& read : inlined.reads) {
      request(read.term,
              {demand.region, std::move(read.access), read.from_memory, {{node, arg++}}});
    }
  }

  void load(TermId id, Base memory, const Demand& demand) {
    add_node(demand, {.kind = Kind::Load, .term = id, .access = demand.access, .memory = memory});
  }

  Use add_store(TermId id, RegionId host, Base memory, Access access) {
    RegionNode node{Kind::Store, id, std::move(access), {-1}, memory};
    return {add_node({host, {}}, std::move(node)), 0};
  }

  RegionId open_region(TermId id) {
    const Term& term = builder_.term(id);
    regions_.list.emplace_back(Space({&term.size, 1}), term.size, term.row);
    return static_cast<RegionId>(regions_.list.size() - 1);
  }

  // A region newer than `after` that loops over a term of this one's shape. Sharing it saves a
  // pass over whatever the two both read.
  std::optional<RegionId> sibling(TermId id, RegionId after) {
    const Term& term = builder_.term(id);
    const auto count = static_cast<RegionId>(regions_.list.size());
    for (RegionId at = count - 1; enabled_ && at > std::max(after, count - kSiblingSearch); --at) {
      const Region& other = region(at);
      if (other.nodes.size() < kMaxRegionNodes / 2 && other.row.now() == term.row.now() &&
          matches(other.size, term.size)) {
        return at;
      }
    }
    return std::nullopt;
  }

  // The demand of a new Store that writes the term's element i to memory[layout(i)].
  Demand copy_out(TermId id, Base memory, const Layout& layout, RegionId after = -1) {
    const std::optional<RegionId> shared = sibling(id, after);
    for (RegionId host = shared ? *shared : open_region(id);; host = open_region(id)) {
      Space& space = region(host).space;
      Access access = space.identity();
      if (std::optional<Access> target = space.compose(access, layout)) {
        return {host, std::move(access), false, {add_store(id, host, memory, *target)}};
      }
    }
  }

  bool store_under(TermId id, Base memory, Demand demand) {
    std::optional<Inlined> inlined = prepare(id, demand);
    if (!inlined) return false;
    demand.uses.push_back(add_store(id, demand.region, memory, demand.access));
    commit(id, demand, *inlined);
    return true;
  }

  bool store_in(TermId id, Base memory, RegionId host) {
    return store_under(id, memory, {host, region(host).space.identity()});
  }

  // Whether the first region to need the term meets each element once, and so can store it.
  bool first_reader_can_store(TermId id, const Demands& demands) {
    if (!enabled_ || demands.empty()) return false;
    const Demand& first = demands.back();
    const Region& host = region(first.region);
    const bool alone = demands.size() == 1 || demands[demands.size() - 2].region != first.region;
    return alone && !first.from_memory && host.nodes.size() <= kMaxRegionNodes &&
           matches(elements_read(first), builder_.term(id).size) &&
           repeating_axes(host.space, first.access) == 0;
  }

  void store(TermId id, Base memory, Demands& demands) {
    for (Demand& demand : demands) region(demand.region).space.update(demand.access);
    const RegionId after = demands.empty() ? -1 : demands.back().region;
    if (first_reader_can_store(id, demands) && store_under(id, memory, demands.back())) {
      demands.pop_back();
    } else if (is_wide_concat(builder_.term(id))) {
      store_parts(id, memory, after);
    } else if (const auto host = sibling(id, after); !host || !store_in(id, memory, *host)) {
      if (!store_in(id, memory, open_region(id))) {
        regions_.list.pop_back();
        store_parts(id, memory, after);
      }
    }
    for (const Demand& demand : demands) load(id, memory, demand);
  }

  // Writes each part of a Concat to its place, and so the parts of a wide Concat among them.
  void store_parts(TermId concat, Base memory, RegionId after) {
    SmallVector<std::pair<TermId, Layout>, 2> open{{concat, {{builder_.term(concat).size}, {1}}}};
    while (!open.empty()) {
      const Term& term = builder_.term(open.back().first);
      Layout target = std::move(open.back().second);
      open.pop_back();
      target.extents.back() /= row_of(term);
      target.strides.back() = row_of(term);
      target.extents.push_back(0);
      target.strides.push_back(1);
      for (const TermId id : term.args) {
        const Term& part = builder_.term(id);
        target.extents.back() = part.size / term.outer;
        Layout layout = simplified(target.extents, target.strides, target.offset);
        if (is_wide_concat(part) && matches(target.extents.back() % row_of(part), 0)) {
          open.emplace_back(id, std::move(layout));
        } else {
          const bool alone = memory_of(id) && is_wide(target.extents.back());
          request(id, copy_out(id, memory, layout, alone ? kNoSibling : after));
        }
        target.offset += target.extents.back();
      }
    }
  }

  const Builder& builder_;
  std::span<const PlanOutput> outputs_;
  bool enabled_;
  Regions& regions_;
  SmallVector<Demand, 16> pending_;
  SmallVector<std::pair<TermId, int32_t>, 16> queue_;  // A heap: the latest term first.
};

}  // namespace

Regions fuse(const Builder& builder, std::span<const PlanOutput> outputs, bool enabled) {
  Regions regions;
  Fuser(builder, outputs, enabled, regions).run();
  for (Region& region : regions.list) {
    for (RegionNode& node : region.nodes) {
      region.space.update(node.access);
      for (Access& position : node.positions) region.space.update(position);
    }
  }
  return regions;
}

}  // namespace halcast
