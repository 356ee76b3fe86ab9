#include "standalone/survey.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <string>
#include <utility>

#include "graph/constants.hpp"
#include "graph/executable.hpp"
#include "runtime/fail.hpp"
#include "runtime/plan/builder.hpp"
#include "runtime/shape.hpp"

namespace halcast::standalone {
namespace {

// Chains are compiled for the first. The others may lower to other ops: empty sums, long rows.
constexpr auto kUsualExtents = std::to_array<int64_t>({8, 48, 224, 1024});
constexpr auto kOddExtents = std::to_array<int64_t>({0, 1, 2, 3, 4, 5, 6, 5000, 70'000});
constexpr int kMixedRounds = 12;
constexpr int64_t kMostMadeUp = 1 << 22;

void add_map_keys(const Term& term, std::set<KernelKey>& keys) {
  for (unsigned uniform = 0; uniform + 1 < 1U << info_of(term.op).arity; ++uniform) {
    keys.insert(map_key(term.op, term.op_dtype, term.dtype, uniform));
    // A division by an extent is a product if that is a power of two.
    if (is_float(term.op_dtype) && (term.op == Op::Div || term.op == Op::Mul)) {
      for (const Op op : {Op::Div, Op::Mul}) {
        keys.insert(map_key(op, term.op_dtype, term.dtype, uniform));
      }
    }
  }
}

// Every kernel that a plan may choose for the term, whatever the layout.
void add_keys(const Term& term, std::set<KernelKey>& keys) {
  // A short row is copied as one wider element.
  for (int size = size_of(term.dtype); size <= 8; size *= 2) {
    for (const KernelKey key : copy_keys(size)) keys.insert(key);
  }
  if (term.kind == TermKind::Map || term.kind == TermKind::Reduce) add_map_keys(term, keys);
  if (term.kind == TermKind::Reduce) keys.insert(reduce_key(term.op, term.op_dtype));
  if (term.kind == TermKind::Iota) keys.insert(count_key());
  if (term.kind == TermKind::Gather) {
    for (const GatherForm form : kGatherForms) keys.insert(gather_key(size_of(term.dtype), form));
  }
}

class Surveyor final : KernelCompiler {
 public:
  Surveyor(const Graph& graph, const Samples& samples)
      : graph_(graph), samples_(samples), largest_(graph.values.size(), -1) {}

  Survey run() && {
    try_graph(graph_);
    for (int round = 0; round < kMixedRounds && !reached_all(); ++round) {
      try_graph(with_branches_forced());
    }
    if (!reached_all()) {
      fail(ErrorKind::Invalid, "made-up inputs did not reach all of the model",
           failure_.empty() ? "" : text_of(" (", failure_, ")"),
           "; give typical ones with --dim NAME=N or -i NAME=FILE");
    }
    return std::move(survey_);
  }

 private:
  using Chooser = std::function<int64_t()>;

  // Any kernel will do, since these plans never run.
  Kernel compile(const Program& program) override {
    survey_.programs.insert(program);
    return default_catalogue().find(count_key());
  }

  bool reached_all() const {
    // An empty value shows nothing of its node, and may be the fault of a poor guess.
    const int64_t least = guessed_ && samples_.typical.empty() ? 1 : 0;
    bool all = !survey_.outputs.empty();
    for_each_node(graph_, [&](const Node& node) {
      all = all && (node.output(0) == kAbsent || largest_[node.output(0)] >= least);
    });
    return all;
  }

  Graph with_branches_forced() {
    Graph forced = graph_;
    for_each_node(forced, [&](Node& node) {
      if (!node.is("If") || node.inputs.empty()) return;
      const bool taken = random_() % 2 == 0;
      node.inputs[0] = forced.add_constant(tensor_of(DType::Bool, {}, &taken));
    });
    return forced;
  }

  void try_graph(const Graph& graph) {
    const Executable executable(graph, {&default_catalogue()});
    tried_.clear();
    if (!samples_.typical.empty()) {
      Call call;
      for (const auto& [name, tensor] : samples_.typical) {
        call.feed(executable.ports().input_position(name), tensor);
      }
      try_call(executable, call, true);
    }
    const auto any_of = [&](Ints extents) -> Chooser {
      return [this, extents] { return extents[random_() % extents.size()]; };
    };
    for (const int64_t& extent : kUsualExtents) try_shapes(executable, any_of({&extent, 1}), true);
    for (const int64_t& extent : kOddExtents) {
      // These count as usual for a model that takes no others.
      try_shapes(executable, any_of({&extent, 1}), survey_.programs.empty() && extent > 0);
    }
    for (int round = 0; round < kMixedRounds; ++round) {
      try_shapes(executable, any_of(kUsualExtents), true);
      try_shapes(executable, any_of(kOddExtents), false);
    }
    for (const int64_t extent : kUsualExtents) {  // A batch of one.
      bool first = true;
      try_shapes(executable, [&] { return std::exchange(first, false) ? 1 : extent; }, true);
    }
    try_shapes(executable, any_of(kUsualExtents), true, /*feed_optional=*/true);
  }

  // Inputs get no elements unless it turns out that they need some.
  void try_shapes(const Executable& executable, const Chooser& choose, bool usual,
                  bool feed_optional = false) {
    const Ports& ports = executable.ports();
    const auto fed = feed_optional ? ports.inputs() : ports.inputs().first(ports.required());
    std::vector<TensorInfo> inputs(fed.begin(), fed.end());
    std::vector<TensorView> views(inputs.size());
    std::map<std::string, int64_t> named;
    Call call;
    double elements = 0;
    std::string shapes = usual ? "usual" : "";
    for (size_t at = 0; at < inputs.size(); ++at) {
      double size = 1;
      for (auto& [extent, name] : *inputs[at].shape) {
        if (extent < 0)
          extent = name.empty() ? choose() : named.emplace(name, choose()).first->second;
        views[at].shape.push_back(extent);
        size *= static_cast<double>(extent);
      }
      views[at].dtype = inputs[at].dtype;
      call.feed(at, views[at]);
      elements += size;
      shapes += to_text(views[at].shape);
    }
    if (tried_.contains(shapes)) return;
    if (try_call(executable, call, usual)) {
      tried_.insert(shapes);
    } else if (elements <= kMostMadeUp) {
      try_elements(executable, call, inputs, views, usual);
    }
  }

  void try_elements(const Executable& executable, const Call& call,
                    std::span<const TensorInfo> inputs, std::span<TensorView> views, bool usual) {
    std::vector<Tensor> tensors;
    for (size_t at = 0; at < inputs.size(); ++at) {
      const Tensor& tensor = tensors.emplace_back(samples_.make_up(inputs[at]));
      views[at].data = tensor.data();
      // Small numbers are likelier to be valid as axes, and to leave something of a slice.
      if (tensor.dtype() == DType::Int64 && random_() % 4 != 0) {
        const int64_t end = 1 << random_() % 4;
        for (int64_t& element : tensor.elements<int64_t>()) element %= end;
      }
    }
    if (try_call(executable, call, usual)) guessed_ = true;
  }

  bool try_call(const Executable& executable, const Call& call, bool usual) try {
    Builder builder;
    std::vector<Array> values;
    const std::vector<Array> outputs = executable.lower(builder, call, values);
    for (TermId id = 0; id < builder.term_count(); ++id) add_keys(builder.term(id), survey_.keys);
    for (size_t id = 0; id < largest_.size(); ++id) {
      if (values[id].builder != nullptr) largest_[id] = std::max(largest_[id], values[id].size());
    }
    note_outputs(outputs);
    if (usual) {
      std::vector<PlanOutput> targets;
      for (const Array& output : outputs) targets.push_back({output});
      make_plan(builder, targets, {&default_catalogue(), this});
    }
    return true;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (failure_.empty() && !message.ends_with("has no data")) failure_ = message;
    return false;
  }

  void note_outputs(std::span<const Array> outputs) {
    for (size_t at = 0; at < outputs.size(); ++at) {
      const Array& output = outputs[at];
      if (at == survey_.outputs.size()) survey_.outputs.push_back({output.dtype, output.rank()});
      if (survey_.outputs[at].rank != output.rank()) survey_.outputs[at].rank.reset();
    }
  }

  const Graph& graph_;
  const Samples& samples_;
  std::mt19937_64 random_;
  std::vector<int64_t> largest_;  // The size of each value, or -1 if it was never made.
  bool guessed_ = false;          // Made-up elements decided a shape or a branch.
  std::set<std::string> tried_;
  std::string failure_;
  Survey survey_;
};

}  // namespace

Survey survey(const Graph& graph, const Samples& samples) { return Surveyor(graph, samples).run(); }

}  // namespace halcast::standalone
