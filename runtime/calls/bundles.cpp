// Each node is computed as late as its readers allow: its stage counts the trips through scratch
// between it and the region's stores. Nodes of one stage on the same axes are a bundle. An edge
// between bundles always changes the stage, so they form no cycle. A reduction's kernel stores
// nothing else, so its bundle holds only the nodes that nothing else reads.
#include "runtime/calls/bundles.hpp"

#include <algorithm>
#include <optional>

#include "runtime/calls/primitives.hpp"

namespace halcast {
namespace {

using Kind = RegionNode::Kind;

// LLVM's time grows faster than a kernel's length, and its values must fit the registers.
constexpr int32_t kMaxBundleWork = 96;

struct Group {
  int32_t stage;
  std::optional<AxisMask> axes;  // None if no other node may join.
  bool reduces = false;
  int32_t work = 0;
  Bundle bundle = {};
};

class Bundler {
 public:
  Bundler(const Builder& builder, const Region& region, const TileWriter& writer)
      : builder_(builder), region_(region), writer_(writer), reads_(region.nodes.size()) {}

  std::vector<Bundle> run() && {
    for (NodeId id = 0; id < std::ssize(region_.nodes); ++id) place(id);
    std::ranges::stable_sort(groups_, std::greater{}, &Group::stage);
    std::vector<Bundle> bundles;
    for (Group& group : groups_) {
      std::ranges::reverse(group.bundle.nodes);
      bundles.push_back(std::move(group.bundle));
    }
    return bundles;
  }

 private:
  // How the nodes placed so far read one.
  struct Reads {
    int32_t stage = 0;            // The least that it may have.
    SmallVector<size_t, 2> from;  // Their groups.
  };

  const RegionNode& node(NodeId id) const { return region_.nodes[id]; }

  // A gather of single elements goes lane by lane, and would hold up the vectors around it.
  bool gathers_rows(NodeId id) const {
    const std::optional<AxisId> along = row_axis(writer_, builder_, node(id));
    return along && node(node(id).args[0]).access.stride(*along) == 1 &&
           node(node(id).args[1]).access.stride(*along) == 0;
  }

  // The node whose axes a kernel would loop over to compute this one.
  std::optional<NodeId> looped_by(NodeId id) const {
    if (node(id).access.axes() == 0 && node(id).kind != Kind::Reduce) return std::nullopt;
    // The compiler does not know a user's op, which stays one call on the same tile.
    if (node(id).kind == Kind::Map && !is_custom(builder_.term(node(id).term).op)) return id;
    if (node(id).kind == Kind::Gather && gathers_rows(id)) return id;
    if (node(id).kind == Kind::Reduce && reduces_rows(writer_, builder_, region_, node(id)))
      return node(id).args[0];
    return std::nullopt;
  }

  // The first group from `stage` on that has these axes and room for the work.
  size_t group_for(int32_t stage, std::optional<AxisMask> axes, int32_t work) {
    for (; axes; ++stage) {
      const auto found = std::ranges::find_if(groups_, [&](const Group& group) {
        return group.stage == stage && group.axes == axes && !group.reduces;
      });
      if (found == groups_.end()) break;
      if (found->work + work <= kMaxBundleWork) return found - groups_.begin();
    }
    groups_.push_back({stage, axes});
    return groups_.size() - 1;
  }

  // The group of the reduction that alone reads the node, if it can take it.
  std::optional<size_t> reduction_for(NodeId id, int32_t work) const {
    const auto& readers = reads_[id].from;
    if (looped_by(id) != id || readers.empty() ||
        std::ranges::count(readers, readers[0]) != std::ssize(readers))
      return std::nullopt;
    const Group& group = groups_[readers[0]];
    const bool fits = group.axes == node(id).access.axes() && group.work + work <= kMaxBundleWork;
    return group.reduces && fits ? std::optional(readers[0]) : std::nullopt;
  }

  size_t choose_group(NodeId id, std::optional<AxisMask> axes, int32_t work) {
    if (const std::optional<size_t> reduction = reduction_for(id, work)) return *reduction;
    if (node(id).kind != Kind::Reduce) return group_for(reads_[id].stage, axes, work);
    groups_.push_back({reads_[id].stage, axes, /*reduces=*/true});
    return groups_.size() - 1;
  }

  void place(NodeId id) {
    const Term& term = builder_.term(node(id).term);
    const std::optional<NodeId> looped = looped_by(id);
    const Access& access = node(looped.value_or(id)).access;
    const int32_t work = node(id).kind == Kind::Reduce ? 2 : own_work(term);
    const size_t at = choose_group(id, looped ? std::optional(access.axes()) : std::nullopt, work);
    Group& group = groups_[at];
    group.work += work;
    group.bundle.mask = access.axes();
    group.bundle.axes = writer_.axes_of(access);
    group.bundle.nodes.push_back(id);
    if (std::ranges::any_of(reads_[id].from, [&](size_t reader) { return reader != at; })) {
      group.bundle.results.push_back(id);
    }
    for (const NodeId arg : node(id).args) {
      const bool joins = looped && !group.reduces && looped_by(arg) == arg &&
                         node(arg).access.axes() == group.axes;
      reads_[arg].stage = std::max(reads_[arg].stage, group.stage + (joins ? 0 : 1));
      reads_[arg].from.push_back(at);
    }
  }

  const Builder& builder_;
  const Region& region_;
  const TileWriter& writer_;
  std::vector<Reads> reads_;
  std::vector<Group> groups_;
};

}  // namespace

std::vector<Bundle> bundles_of(const Builder& builder, const Region& region,
                               const TileWriter& writer) {
  return Bundler(builder, region, writer).run();
}

}  // namespace halcast
