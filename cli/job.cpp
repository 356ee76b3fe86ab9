#include "cli/job.hpp"

#include <strings.h>

#include <algorithm>
#include <set>
#include <utility>

#include "cli/held_view.hpp"
#include "cli/npy.hpp"
#include "cli/npz.hpp"
#include "graph/onnx/files.hpp"
#include "graph/onnx/load.hpp"
#include "graph/steps/ports.hpp"
#include "runtime/fail.hpp"
#include "runtime/shape.hpp"

namespace halcast::cli {
namespace {

using Inputs = std::vector<const TensorInfo*>;

struct Argument {
  const TensorInfo* info;
  HeldView tensor;
};

// Puts `subject` before the message of an Error from `work`.
auto about(const std::string& subject, auto work) {
  return with_context([&] { return subject; }, work);
}

std::string describe(const TensorInfo& input) { return text_of("input \"", input.name, "\""); }

std::string list_of(const Inputs& inputs) {
  std::string list;
  for (const TensorInfo* input : inputs) {
    list += text_of(list.empty() ? "" : ", ", '"' + input->name, "\" (", type_text(*input), ")");
  }
  return list.empty() ? "none" : list;
}

Inputs all_inputs(const Session& session) {
  Inputs inputs;
  for (const TensorInfo& input : session.inputs()) inputs.push_back(&input);
  for (const TensorInfo& input : session.optional_inputs()) inputs.push_back(&input);
  return inputs;
}

// Both sides of NAME=FILE may hold an '=', so the model's names decide where it splits.
const TensorInfo* input_named_in(const std::string& feed, const Inputs& inputs) {
  const TensorInfo* longest = nullptr;
  for (const TensorInfo* input : inputs) {
    if (!feed.starts_with(input->name + '=')) continue;
    if (longest == nullptr || input->name.size() > longest->name.size()) longest = input;
  }
  return longest;
}

[[noreturn]] void fail_no_input(std::string_view name, const Inputs& inputs) {
  fail(ErrorKind::Invalid, "the model has no input \"", name, "\"; it has ", list_of(inputs));
}

HeldView load_tensor(const std::filesystem::path& path) {
  if (has_extension(path, ".pb")) return hold(load_tensor_proto(path));
  if (has_extension(path, ".npz")) {
    fail(ErrorKind::Invalid, "a .npz file names its own inputs: pass -i ", path.native());
  }
  const SharedBytes file = map_file(path);
  HeldView array = about('"' + path.native() + '"', [&] { return parse_npy(file.view()); });
  if (!array.owner) array.owner = file.data;
  return array;
}

HeldView converted(HeldView tensor, const TensorInfo& input, const std::string& path, bool cast) {
  const DType found = tensor.view.dtype;
  if (found == input.dtype) return tensor;
  if (!cast && !converts_losslessly(found, input.dtype)) {
    fail(ErrorKind::Type, "the model takes ", input.dtype, ", but \"", path, "\" holds ", found,
         ", which may not fit; pass --cast to convert it anyway");
  }
  return hold(cast_to(input.dtype, tensor.view));
}

bool is_among(const std::vector<Argument>& arguments, const TensorInfo& input) {
  return std::ranges::find(arguments, &input, &Argument::info) != arguments.end();
}

std::vector<Argument> load_arguments(const Inputs& inputs, const JobOptions& options) {
  std::vector<Argument> arguments;
  const auto add = [&](const TensorInfo& input, const std::string& path, const auto& read) {
    if (is_among(arguments, input)) fail(ErrorKind::Invalid, describe(input), " is fed twice");
    arguments.push_back({&input, about(describe(input), [&] {
                           return converted(read(), input, path, options.cast);
                         })});
  };
  for (const std::string& feed : options.feeds) {
    if (const TensorInfo* input = input_named_in(feed, inputs)) {
      const std::string path = feed.substr(input->name.size() + 1);
      add(*input, path, [&] { return load_tensor(path); });
    } else if (has_extension(feed, ".npz")) {
      const auto add_named = [&](const std::string& name, const auto& read) {
        const auto named = std::ranges::find(inputs, name, &TensorInfo::name);
        if (named == inputs.end()) fail_no_input(name, inputs);
        add(**named, feed, read);
      };
      about('"' + feed + '"', [&] { for_each_in_npz(feed, add_named); });
    } else {
      fail_no_input(feed.substr(0, feed.find('=')), inputs);
    }
  }
  return arguments;
}

void check_dimension_names(const Extents& extents, const Inputs& inputs) {
  std::set<std::string_view> names;
  for (const TensorInfo* input : inputs) {
    if (!input->shape) continue;
    for (const Dimension& dimension : *input->shape) names.insert(dimension.name);
  }
  for (const auto& [name, extent] : extents) {
    if (name.empty() || !names.contains(name)) {
      fail(ErrorKind::Invalid, "--dim: no input has a dimension \"", name, "\"; the inputs are ",
           list_of(inputs));
    }
  }
}

// Those of --dim and those that the files imply. The session reports files that disagree.
Extents bind_extents(const Extents& chosen, const std::vector<Argument>& arguments) {
  Extents extents = chosen;
  for (const auto& [input, tensor] : arguments) {
    const Dims& shape = tensor.view.shape;
    if (!input->shape || input->shape->size() != shape.size()) continue;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const std::string& name = (*input->shape)[axis].name;
      if (name.empty()) continue;
      const int64_t extent = extents.emplace(name, shape[axis]).first->second;
      if (extent != shape[axis] && chosen.contains(name)) {
        fail(ErrorKind::Shape, "--dim sets \"", name, "\" to ", extent, ", but ", describe(*input),
             " is ", type_text(*input), " and its file has the shape ", shape);
      }
    }
  }
  return extents;
}

Inputs missing_inputs(const Session& session, const std::vector<Argument>& arguments) {
  Inputs missing;
  for (const TensorInfo& input : session.inputs()) {
    if (!is_among(arguments, input)) missing.push_back(&input);
  }
  return missing;
}

}  // namespace

bool has_extension(const std::filesystem::path& path, const char* extension) {
  return strcasecmp(path.extension().c_str(), extension) == 0;
}

size_t Job::bytes_moved(const std::vector<Tensor>& outputs) const {
  size_t bytes = 0;
  for (const auto& [name, tensor] : feeds) {
    bytes += element_count(tensor.shape) * size_of(tensor.dtype);
  }
  for (const Tensor& output : outputs) bytes += output.bytes();
  return bytes;
}

Call Job::call() const {
  Call made{.parallel = session.parallel()};
  const Ports& ports = session.executable().ports();
  for (const Feed& feed : feeds) made.feed(ports.input_position(feed.name), feed.tensor);
  return made;
}

Job prepare_job(const JobOptions& options) {
  return prepare_job(load_model(options.model), options);
}

Job prepare_job(const Graph& graph, const JobOptions& options) {
  Job job{Session(graph, options.session)};
  const Inputs inputs = all_inputs(job.session);
  check_dimension_names(options.extents, inputs);
  std::vector<Argument> arguments = load_arguments(inputs, options);
  Extents extents = bind_extents(options.extents, arguments);

  if (const Inputs missing = missing_inputs(job.session, arguments); !missing.empty()) {
    if (!options.random) {
      fail(ErrorKind::Invalid, missing.size() == 1 ? "missing input " : "missing inputs ",
           list_of(missing), "; pass -i NAME=FILE or --random");
    }
    RandomInputs random(graph, std::move(extents), options.seed);
    for (const TensorInfo* input : missing) {
      arguments.push_back(
          {input, about(describe(*input), [&] { return hold(random.make(*input)); })});
    }
  }
  for (const auto& [input, tensor] : arguments) {
    job.feeds.push_back({input->name, tensor.view});
    job.owners.push_back(tensor.owner);
  }
  return job;
}

}  // namespace halcast::cli
