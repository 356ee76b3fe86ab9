// NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "cli/held_view.hpp"

namespace halcast::cli {

// Calls `visit` with the name of each array, and a function that reads it. Throws Error.
void for_each_in_npz(const std::filesystem::path& path,
                     const std::function<void(const std::string& name,
                                              const std::function<HeldView()>& read)>& visit);

}  // namespace halcast::cli
