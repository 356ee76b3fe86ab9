#include "standalone/interface.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "graph/ops/row.hpp"
#include "graph/steps/ports.hpp"
#include "runtime/fail.hpp"

namespace halcast::standalone {
namespace {

// In these, @ is the model's name, and each $ takes the next part.
constexpr std::string_view kHeader = R"(/* The model @, as `halcast compile` wrote it.
 *
 * Tensors are row-major; float16 and bfloat16 are given as their bits. Any number of threads may
 * call these functions at once. */
#ifndef HALCAST_MODEL_@_H_
#define HALCAST_MODEL_@_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum @_status {
  @_OK,
  @_ERROR_INVALID,     /* A null pointer, or a buffer that is too small. */
  @_ERROR_SHAPE,       /* Shapes that do not fit the model or each other. */
  @_ERROR_TYPE,        /* A dtype that an op does not take. */
  @_ERROR_VALUE,       /* A bad index or integer divisor; the outputs are then unspecified. */
  @_ERROR_UNSUPPORTED, /* This CPU lacks the instruction set. */
  @_ERROR_MEMORY,      /* Too large for memory. */
  @_ERROR_INTERNAL     /* A defect in halcast. */
} @_status;

/* Set the data and every extent of each. */
typedef struct @_inputs {
$} @_inputs;

/* Set `data`, which overlaps no other tensor, and its `capacity` in elements. A call sets `size`,
 * the number of elements, with `rank` and `shape`. */
typedef struct @_outputs {
$} @_outputs;

/* Sets only the outputs' sizes, ranks and shapes. It reads only data that decides a shape. */
@_status @_shapes(const @_inputs* inputs, @_outputs* outputs);

/* Computes the outputs on at most `threads` threads; 0 means one for each core. */
@_status @_run(const @_inputs* inputs, @_outputs* outputs, int threads);

/* Describes this thread's latest failure, and stays valid until its next. Never null. */
const char* @_error(void);

#ifdef __cplusplus
}
#endif

#endif
)";

constexpr std::string_view kCMake = R"(# Include this file, and link halcast_model::@.
if(NOT TARGET halcast_model::@)
  add_library(halcast_model::@ STATIC IMPORTED)
  set_target_properties(halcast_model::@ PROPERTIES
    IMPORTED_LOCATION "${CMAKE_CURRENT_LIST_DIR}/libhalcast_@.a"
    INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_CURRENT_LIST_DIR}"
    INTERFACE_LINK_LIBRARIES "stdc++;m;pthread")
endif()
)";

constexpr std::string_view kEntry = R"entry(#include <array>

#pragma GCC visibility push(default)
#include "interface.h"
#pragma GCC visibility pop
#include "standalone/embedded/model.hpp"

asm(R"(
  .pushsection .rodata.halcast_image, "a"
  .balign 64
  .globl halcast_image
  .hidden halcast_image
halcast_image: .incbin "image.bin"
  .popsection)");

namespace halcast::ops {
struct Row {};
$}

static @_status call(const @_inputs* in, @_outputs* out, const int* threads) {
  namespace model = halcast::standalone;
  if (in == nullptr || out == nullptr) return @_status(model::refuse_null());
  const std::initializer_list<model::Input> inputs = {$};
  const std::initializer_list<model::Output> outputs = {$};
  return @_status(threads != nullptr ? model::run_model(inputs, outputs, *threads)
                                     : model::find_shapes(inputs, outputs));
}

@_status @_shapes(const @_inputs* in, @_outputs* out) { return call(in, out, nullptr); }
@_status @_run(const @_inputs* in, @_outputs* out, int threads) { return call(in, out, &threads); }
const char* @_error() { return halcast::standalone::last_error(); }
)entry";

// In the order of DType.
constexpr std::array<std::string_view, kDTypes.size()> kCTypes = {
    "bool",     "int8_t",   "int16_t",  "int32_t",  "int64_t", "uint8_t", "uint16_t",
    "uint32_t", "uint64_t", "uint16_t", "uint16_t", "float",   "double"};

constexpr size_t kLongestName = 64;

std::string fill(std::string_view form, std::string_view name,
                 std::initializer_list<std::string_view> parts) {
  std::string text;
  const auto* part = parts.begin();
  for (const char& letter : form) {
    text += letter == '@'                          ? name
            : letter == '$' && part != parts.end() ? *part++
                                                   : std::string_view(&letter, 1);
  }
  return text;
}

// The prefix keeps a member's name from being a keyword or a macro.
class MemberNames {
 public:
  explicit MemberNames(std::string_view prefix) : prefix_(prefix) {}

  std::string next(std::string_view name) {
    const std::string part = identifier_part(name);
    const std::string wanted = text_of(prefix_, "_", part.empty() ? "unnamed" : part);
    std::string given = wanted;
    while (!taken_.insert(given).second) given = text_of(wanted, "_", 1 + ++repeats_[wanted]);
    return given;
  }

 private:
  std::string_view prefix_;
  std::set<std::string> taken_;
  std::map<std::string, int> repeats_;
};

// C has no empty array.
std::string declare(TensorInfo info, std::string_view qualifier, std::string_view fields,
                    size_t rank, std::string_view member, std::string_view remark = "") {
  if (info.shape) {
    for (Dimension& dimension : *info.shape) dimension.name = identifier_part(dimension.name);
  }
  return text_of("  /* ", type_text(info), remark, " */\n  struct { ", qualifier,
                 kCTypes[static_cast<size_t>(info.dtype)], "* data; ", fields, "int64_t shape[",
                 std::max<size_t>(rank, 1), "]; } ", member, ";\n");
}

// Empty tables in place of those that the model has no use for keep their rows from being linked.
std::string unused_rows(const Graph& graph) {
  std::set<const ops::Row*> used;
  for_each_node(graph, [&](const Node& node) { used.insert(ops::find_row(node)); });
  std::string text;
  for (const auto& [family, rows] : ops::kFamilies) {
    if (std::ranges::any_of(rows(), [&](const ops::Row& row) { return used.contains(&row); }))
      continue;
    text += text_of("[[gnu::weak]] std::span<const Row> ", family, "_rows() { return {}; }\n");
  }
  return text;
}

}  // namespace

std::string identifier_part(std::string_view text) {
  std::string part;
  for (const char letter : text) {
    if (part.size() == kLongestName) break;
    const char lower = static_cast<char>(letter | 0x20);
    if ((lower >= 'a' && lower <= 'z') || (letter >= '0' && letter <= '9')) {
      part += letter;
    } else if (!part.empty() && part.back() != '_') {
      part += '_';
    }
  }
  if (part.ends_with('_')) part.pop_back();
  return part;
}

Interface write_interface(const std::string& name, const Graph& graph,
                          std::span<const OutputType> outputs) {
  const Ports ports(graph);
  std::string input_members = ports.inputs().empty() ? "  char none;\n" : "";
  std::string input_list;
  MemberNames input_names("in");
  for (size_t at = 0; const TensorInfo& info : ports.inputs()) {
    const std::string member = input_names.next(info.name);
    input_members += declare(info, "const ", "", info.shape->size(), member,
                             at++ < ports.required() ? "" : "; null data means its default");
    input_list += fill("{in->@.data, in->@.shape}, ", member, {});
  }
  std::string output_members;
  std::string output_list;
  MemberNames output_names("out");
  for (size_t at = 0; TensorInfo info : ports.outputs()) {
    const auto [dtype, rank] = outputs[at++];
    info.dtype = dtype;
    info.has_dtype = true;
    const std::string member = output_names.next(info.name);
    output_members +=
        declare(info, "", "size_t capacity, size, rank; ", rank.value_or(kMaxRank), member);
    output_list += fill("{out->@.data, out->@.capacity, out->@.size, out->@.rank, out->@.shape}, ",
                        member, {});
  }
  return {fill(kHeader, name, {input_members, output_members}), fill(kCMake, name, {}),
          fill(kEntry, name, {unused_rows(graph), input_list, output_list})};
}

}  // namespace halcast::standalone
