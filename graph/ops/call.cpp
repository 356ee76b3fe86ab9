#include "graph/ops/call.hpp"

#include <cmath>

#include "runtime/terms/operators.hpp"
#include "runtime/terms/peek.hpp"

namespace halcast::ops {
namespace {

std::string names_of(DTypeSet dtypes) {
  std::vector<std::string_view> names;
  for (const DTypeInfo& info : kDTypes) {
    if (contains(dtypes, info.dtype)) names.push_back(info.name);
  }
  return one_of(names);
}

}  // namespace

Array Call::refusing_nan(const Array& x) const {
  if (dialect != Dialect::OnnxRuntime || !is_float(x.dtype)) return x;
  if (const auto known = builder.uniform_value(x); known && !std::isnan(*known)) return x;
  // As an index into an axis of one element, true is out of range.
  const Array zero =
      map(Op::Index, {cast(is_nan(x), DType::Int32), builder.integer(1), builder.integer(0)});
  return where(equal(zero, 0), x, x);
}

const Array& Call::input(size_t at, DTypeSet dtypes) const {
  if (!has(at)) fail(ErrorKind::Invalid, "input ", at, " is required but missing");
  if (!contains(dtypes, inputs[at].dtype)) {
    fail(ErrorKind::Type, "input ", at, " is ", inputs[at].dtype, " but must be ",
         names_of(dtypes));
  }
  return inputs[at];
}

Array Call::scalar(size_t at, DTypeSet dtypes) const {
  const Array& x = input(at, dtypes);
  if (x.size() != 1) {
    fail(ErrorKind::Shape, "input ", at, " must be a scalar but has shape ", x.shape);
  }
  return reshape(x, {});
}

Sizes Call::sizes_in(const Array& array) const {
  if (std::optional<Sizes> values = peek_integers(array)) return *std::move(values);
  const Tensor tensor =
      evaluate_(contains(kIndices, array.dtype) ? array : cast(array, DType::Int64));
  if (tensor.dtype() == DType::Int64) return sizes_of(tensor.elements<int64_t>());
  const std::span<const int32_t> narrow = tensor.elements<int32_t>();
  return {narrow.begin(), narrow.end()};
}

Size Call::read_size(size_t at, DTypeSet dtypes) const { return sizes_in(scalar(at, dtypes))[0]; }

Sizes Call::read_sizes(size_t at, size_t limit) const {
  const Array& x = input(at, kIndices);
  if (x.rank() > 1 || x.size() > limit) {
    fail(ErrorKind::Shape, "input ", at, " must be a list of at most ", limit,
         " integers but has shape ", x.shape);
  }
  return sizes_in(x);
}

double Call::read_real(size_t at, DTypeSet dtypes) const {
  return evaluate_(cast(scalar(at, dtypes), DType::Float64)).elements<double>()[0];
}

std::optional<Sizes> Call::sizes(const List& list, size_t limit) const {
  if (const Dims* values = as_attribute(list, limit)) return sizes_of(*values);
  return has(list.at) ? std::optional(read_sizes(list.at, limit)) : std::nullopt;
}

Sizes Call::required_sizes(const List& list) const {
  std::optional<Sizes> values = sizes(list);
  if (!values) fail_missing(list);
  return *std::move(values);
}

Dims Call::constants_of_input(size_t at) const {
  Dims values;
  for (const Size value : read_sizes(at)) values.push_back(value.pinned());
  return values;
}

}  // namespace halcast::ops
