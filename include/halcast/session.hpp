// Loads a model and runs it. Everything here reports failure by throwing halcast::Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "halcast/error.hpp"
#include "halcast/optimize.hpp"
#include "halcast/parallel.hpp"
#include "halcast/tensor.hpp"

namespace halcast {

class Executable;
struct Graph;
class KernelCompiler;

struct SessionOptions {
  int threads = 0;                   // 0 means every core that the process may use.
  std::optional<Parallel> parallel;  // The caller's own parallel-for, in place of `threads`.
  size_t memory_limit = 0;           // Bytes of outputs and workspace a run; 0 means all there is.
  KernelCompiler* compiler = nullptr;  // Must outlive the session. Null means prebuilt kernels.
  // Turning either of these off changes no bit of a result.
  bool rewrite = true;
  bool fuse = true;
};

struct Dimension {
  int64_t extent = -1;  // -1 unless the model fixes it.
  std::string name;     // Of a symbolic dimension, if it has one.
};

// An input or output, as the model describes it.
struct TensorInfo {
  std::string name;
  DType dtype = DType::Float32;
  std::optional<std::vector<Dimension>> shape;  // None if even the rank is unknown.
  bool has_dtype = true;  // A model may leave an output's unstated; `dtype` then means nothing.
};

// Such as float32[batch,3,?].
std::string type_text(const TensorInfo& info);

struct Feed {
  std::string_view name;
  TensorView tensor;
};

// Gives row-major memory, overlapping no input or other output, for the output at `position`.
using OutputAllocator = std::function<void*(size_t position, DType dtype, const Dims& shape)>;

// Any number of threads may run one session at once, and results outlive it.
// An input may have any strides, and any dtype that converts to the model's without loss.
class Session {
 public:
  // Refuses a graph with ops that halcast cannot run, and lists them all.
  explicit Session(Graph graph, const SessionOptions& options = {});
  // These two are in halcast::onnx, and take binary ONNX or ONNX text.
  static Session from_file(const std::filesystem::path& path, const SessionOptions& options = {});
  static Session from_bytes(std::string_view model, const SessionOptions& options = {});

  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  // Those that must be fed.
  std::span<const TensorInfo> inputs() const;
  // Those that have an initializer, which a feed replaces.
  std::span<const TensorInfo> optional_inputs() const;
  std::span<const TensorInfo> outputs() const;

  // By name. Returns the outputs that `names` lists, or all of them if it is empty.
  std::vector<Tensor> run(const std::vector<Feed>& feeds,
                          const std::vector<std::string_view>& names = {}) const;

  // By position: inputs(), then any leading part of optional_inputs(). Returns all outputs.
  std::vector<Tensor> run(std::span<const TensorView> inputs) const;
  // The same, into the caller's memory.
  void run(std::span<const TensorView> inputs, const OutputAllocator& allocate) const;

  // The layer below, for halcast's own front ends.
  const Executable& executable() const { return *executable_; }
  const Parallel& parallel() const { return parallel_; }

 private:
  std::unique_ptr<const Executable> executable_;
  Parallel parallel_;
};

}  // namespace halcast
