#include "standalone/survey.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <utility>

#include "graph/ir/constants.hpp"
#include "graph/ops/row.hpp"
#include "graph/steps/executable.hpp"
#include "runtime/fail.hpp"
#include "runtime/shape.hpp"
#include "runtime/terms/builder.hpp"
#include "standalone/needs.hpp"

namespace halcast::standalone {
namespace {

// Chains are compiled for the first. The others serve a model that takes none of those.
constexpr auto kUsualExtents = std::to_array<int64_t>({8, 48, 224, 1024});
constexpr auto kOddExtents = std::to_array<int64_t>({0, 1, 2, 3, 4, 5, 6, 5000, 70'000});
constexpr int kMixedRounds = 12;
constexpr int64_t kMostMadeUp = 1 << 22;

// An extent that each Reshape to a constant shape divides, such as 170 for [-1, 85].
int64_t divisible_extent(const Graph& graph) {
  int64_t extent = 1;
  for_each_node(graph, [&](const Node& node) {
    const Tensor* shape = node.is("Reshape") ? graph.constant(node.input(1)) : nullptr;
    if (shape == nullptr || shape->dtype() != DType::Int64) return;
    int64_t product = 1;
    for (const int64_t factor : shape->elements<int64_t>()) {
      product = std::min(product * std::clamp<int64_t>(factor, 1, kMostMadeUp), kMostMadeUp);
    }
    if (std::lcm(extent, product) < kMostMadeUp) extent = std::lcm(extent, product);
  });
  return 2 * extent;
}

class Surveyor final : KernelCompiler {
 public:
  Surveyor(const Graph& graph, const Samples& samples) : graph_(graph), samples_(samples) {}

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
    bool all = !survey_.outputs.empty();
    for_each_node(graph_, [&](const Node& node) {
      all = all && (node.is("If") || ops::is_opaque(node) || node.output(0) == kAbsent ||
                    reached_.contains(node.output(0)));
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
    const Executable executable(graph, {});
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
    try_shapes(executable, [extent = divisible_extent(graph)] { return extent; }, true);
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
    try_call(executable, call, usual);
  }

  bool try_call(const Executable& executable, const Call& call, bool usual) try {
    Run(executable, call).inspect([&](const StepCall& step) {
      note_needs(LoweredStep(step, /*general=*/true), step.is_last);
      if (!usual) return;
      const LoweredStep lowered(step);
      make_plan(lowered.builder, lowered.outputs, {.compiler = this});
    });
    return true;
  } catch (const Error& error) {
    const std::string_view message = error.what();
    if (failure_.empty() && !message.ends_with("has no data")) failure_ = message;
    return false;
  }

  void note_needs(const LoweredStep& general, bool is_last) {
    add_needed_keys(general.builder, survey_.keys);
    for (const auto& [id, array] : general.values) reached_.insert(id);
    for (size_t at = 0; is_last && at < general.outputs.size(); ++at) {
      const Array& output = general.outputs[at].array;
      if (at == survey_.outputs.size()) survey_.outputs.push_back({output.dtype, output.rank()});
      if (survey_.outputs[at].rank != output.rank()) survey_.outputs[at].rank.reset();
    }
  }

  const Graph& graph_;
  const Samples& samples_;
  std::mt19937_64 random_;
  std::set<ValueId> reached_;
  std::set<std::string> tried_;
  std::string failure_;
  Survey survey_;
};

}  // namespace

Survey survey(const Graph& graph, const Samples& samples) { return Surveyor(graph, samples).run(); }

}  // namespace halcast::standalone
