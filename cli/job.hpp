// A model with its inputs, as the command line asks for them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "cli/random_inputs.hpp"
#include "graph/steps/executable.hpp"
#include "halcast/session.hpp"

namespace halcast::cli {

struct JobOptions {
  std::filesystem::path model;
  std::vector<std::string> feeds;  // Each NAME=FILE, or a .npz file.
  Extents extents;
  bool random = false;
  uint64_t seed = 0;
  bool cast = false;
  SessionOptions session;
};

struct Job {
  Session session;
  std::vector<Feed> feeds;
  std::vector<std::shared_ptr<const void>> owners;  // Of the feeds' elements.

  std::vector<Tensor> run() const { return session.run(feeds); }
  // The same run, for session.executable().
  Call call() const;
  // The size of the feeds and of `outputs` together.
  size_t bytes_moved(const std::vector<Tensor>& outputs) const;
};

// In upper or lower case.
bool has_extension(const std::filesystem::path& path, const char* extension);

Job prepare_job(const JobOptions& options);
// With options.model already loaded.
Job prepare_job(const Graph& graph, const JobOptions& options);

}  // namespace halcast::cli
