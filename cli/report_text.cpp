#include "cli/report_text.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "runtime/fail.hpp"

namespace halcast::cli {
namespace {

// The length of the UTF-8 character at the front, or 0 if that is none or cannot be shown.
size_t printable_length(std::string_view text) {
  constexpr std::array<char32_t, 5> kLeast{0, 0, 0xa0, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  if (length == 0) return lead >= ' ' && lead != 0x7f ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7f >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3f);
  }
  const bool reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
  return code >= kLeast[length] && code <= 0x10ffff && !reserved ? length : 0;
}

}  // namespace

std::string printable(std::string_view name) {
  std::string text;
  while (!name.empty()) {
    const size_t length = printable_length(name);
    text += length > 0 ? name.substr(0, length)
                       : fmt::format("\\x{:02x}", static_cast<uint8_t>(name[0]));
    name.remove_prefix(length > 0 ? length : 1);
  }
  return text;
}

std::string bytes_text(int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  const auto power = static_cast<int>(std::bit_width(static_cast<uint64_t>(bytes)) - 1) / 10;
  const auto unit = static_cast<double>(int64_t{1} << (10 * power));
  return fmt::format("{:.2f} {}iB", static_cast<double>(bytes) / unit, "KMGTPE"[power - 1]);
}

std::string count_text(int64_t count, std::string_view noun) {
  return text_of(count, " ", noun, count == 1 ? "" : "s");
}

std::string loops_text(const RegionReport& region) {
  return text_of("loops ", region.loops,
                 region.inner_loops.empty() ? "" : text_of(", inner ", region.inner_loops));
}

}  // namespace halcast::cli
