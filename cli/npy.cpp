#include "cli/npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>

#include "runtime/fail.hpp"
#include "runtime/shape.hpp"

namespace halcast::cli {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kHeaderAlignment = 64;

// NumPy's kind and size, without the byte order.
std::string type_code(DType dtype) {
  if (dtype == DType::Bool) return "b1";
  if (dtype == DType::BFloat16) return "V2";
  return text_of(is_float(dtype) ? "f" : is_signed(dtype) ? "i" : "u", size_of(dtype));
}

DType dtype_of(std::string_view descr) {
  const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const DTypeInfo& info : kDTypes) {
    if (type_code(info.dtype) == code) return info.dtype;
  }
  fail(ErrorKind::Type, "its dtype '", descr,
       "' is not bool, an integer or a float of up to 64 bits");
}

struct Header {
  std::optional<std::string_view> descr;
  std::optional<bool> fortran_order;
  std::optional<Dims> shape;
};

// Reads a Python literal such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    Header header;
    sequence("{", "}", [&] { entry(header); });
    if (!header.descr || !header.fortran_order || !header.shape) {
      fail(ErrorKind::Invalid, "its header lacks 'descr', 'fortran_order' or 'shape'");
    }
    return header;
  }

 private:
  void entry(Header& header) {
    const std::string_view key = quoted();
    expect(":");
    if (key == "descr") {
      if (accept("[")) fail(ErrorKind::Type, "it is a structured array; save one field of it");
      header.descr = quoted();
    } else if (key == "fortran_order") {
      header.fortran_order = accept("True");
      if (!*header.fortran_order) expect("False");
    } else if (key == "shape") {
      header.shape = Dims();
      sequence("(", ")", [&] { header.shape->push_back(number()); });
    } else {
      fail(ErrorKind::Invalid, "its header has the unknown key '", key, "'");
    }
  }

  void sequence(std::string_view open, std::string_view close, auto read_item) {
    expect(open);
    while (!accept(close)) {
      read_item();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view quoted() {
    const char quote = accept("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const size_t end = rest_.find(quote);
    if (end == std::string_view::npos) fail_expecting("a closing quote");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  int64_t number() {
    skip_space();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) fail_expecting("an extent");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2's mark of a long integer.
    return value;
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail_expecting(token);
  }

  [[noreturn]] static void fail_expecting(std::string_view what) {
    fail(ErrorKind::Invalid, "its header is malformed: expected ", what);
  }

  std::string_view rest_;
};

// Removes the next `count` bytes, which are the file's `part`, and returns them.
std::string_view take(std::string_view& bytes, size_t count, std::string_view part) {
  if (bytes.size() < count) {
    fail(ErrorKind::Invalid, "it is cut short: ", part, " takes ", count, " bytes, but ",
         bytes.size(), " are left");
  }
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::string_view take_header(std::string_view& bytes) {
  if (!bytes.starts_with(kMagic)) {
    fail(ErrorKind::Invalid, "it is not a .npy file; write one with numpy.save");
  }
  bytes.remove_prefix(kMagic.size());
  const int version = static_cast<uint8_t>(take(bytes, 2, "the version")[0]);
  if (version < 1 || version > 3) {
    fail(ErrorKind::Unsupported, "it is in version ", version, " of the format; 1 to 3 are known");
  }
  const std::string_view field = take(bytes, version == 1 ? 2 : 4, "the header's length");
  uint32_t length = 0;
  std::memcpy(&length, field.data(), field.size());
  return take(bytes, length, "the header");
}

Dims reversed(Dims dims) {
  std::ranges::reverse(dims);
  return dims;
}

void swap_bytes(HeldView& array) {
  const Tensor swapped(array.view.dtype, array.view.shape);
  const size_t size = size_of(swapped.dtype());
  const auto* from = static_cast<const char*>(array.view.data);
  for (size_t at = 0; at < swapped.bytes(); at += size) {
    std::reverse_copy(from + at, from + at + size, static_cast<char*>(swapped.data()) + at);
  }
  array.view.data = swapped.data();
  array.owner = swapped.owner();
}

}  // namespace

HeldView parse_npy(std::string_view bytes) {
  const Header header = HeaderParser(take_header(bytes)).parse();
  const DType dtype = dtype_of(*header.descr);
  const Dims& shape = *header.shape;
  const std::string_view data =
      take(bytes, element_count(shape) * size_of(dtype), text_of(dtype, shape));

  HeldView array{{const_cast<char*>(data.data()), dtype, shape}};
  if (*header.fortran_order) array.view.strides = reversed(row_major_strides(reversed(shape)));
  if (header.descr->starts_with('>')) swap_bytes(array);
  return array;
}

std::string npy_header(const Tensor& tensor) {
  std::string text = text_of("{'descr': '", size_of(tensor.dtype()) == 1 ? "|" : "<",
                             type_code(tensor.dtype()), "', 'fortran_order': False, 'shape': (");
  for (const int64_t extent : tensor.shape()) text += text_of(extent, ",");
  text += ")}";

  // Version 1.0, whose 16-bit length is ample for kMaxRank.
  std::string header = std::string(kMagic) + std::string{1, 0, 0, 0};
  text.append(kHeaderAlignment - 1 - (header.size() + text.size()) % kHeaderAlignment, ' ');
  text += '\n';
  const auto length = static_cast<uint16_t>(text.size());
  std::memcpy(&header[header.size() - sizeof length], &length, sizeof length);
  return header + text;
}

}  // namespace halcast::cli
