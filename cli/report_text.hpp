// The words that reports and drawings share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "graph/session/explain.hpp"

namespace halcast::cli {

// A name with its control characters, and any byte that is not UTF-8, written as \x0a.
std::string printable(std::string_view name);

// 512 B, 1.50 KiB.
std::string bytes_text(int64_t bytes);
// "1 node", "2 nodes".
std::string count_text(int64_t count, std::string_view noun);
// "loops [8,64], inner [2]".
std::string loops_text(const RegionReport& region);

}  // namespace halcast::cli
