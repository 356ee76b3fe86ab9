#include "graph/onnx/tensors.hpp"

#include <bit>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "runtime/fail.hpp"
#include "runtime/memory.hpp"
#include "runtime/shape.hpp"

namespace halcast {
namespace {

static_assert(std::endian::native == std::endian::little, "as ONNX's raw data is");

size_t parse_size(const onnx::StringStringEntryProto& entry) {
  const std::string& text = entry.value();
  size_t size = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail(ErrorKind::Invalid, "the ", entry.key(), " of its external data, \"", text,
         "\", is not a number of bytes");
  }
  return size;
}

std::optional<SharedBytes> take_payload(onnx::TensorProto& proto, const DataSources& sources) {
  return sources.payloads != nullptr ? sources.payloads->detach(proto) : std::nullopt;
}

SharedBytes read_external(const onnx::TensorProto& proto, DataSources& sources) {
  const SharedBytes mapped = external_bytes(proto, sources.files);
  SharedBytes& copy = sources.copies[{mapped.data.get(), mapped.size}];
  if (!copy.data) copy = copy_out(mapped);
  return copy;
}

// None if the elements are in a typed field.
std::optional<SharedBytes> take_bytes(onnx::TensorProto& proto, DataSources& sources) {
  if (!is_external(proto) && !proto.has_raw_data()) return std::nullopt;
  SharedBytes bytes = is_external(proto) ? read_external(proto, sources)
                                         : share(std::move(*proto.mutable_raw_data()));
  proto.clear_raw_data();
  proto.clear_external_data();
  proto.clear_data_location();
  return bytes;
}

Tensor from_bytes(DType dtype, const Dims& shape, SharedBytes bytes, size_t alignment) {
  const size_t expected = element_count(shape) * size_of(dtype);
  if (bytes.size != expected) {
    fail(ErrorKind::Invalid, dtype, shape, " takes ", expected, " bytes, but its data has ",
         bytes.size);
  }
  if (expected == 0) return {dtype, shape};
  if (std::bit_cast<uintptr_t>(bytes.data.get()) % alignment == 0) {
    return {dtype, shape, std::move(bytes.data)};
  }
  Tensor aligned(dtype, shape);
  std::memcpy(aligned.data(), bytes.data.get(), expected);
  return aligned;
}

void write_bytes(const Tensor& tensor, onnx::TensorProto& proto, Payloads* payloads) {
  const SharedBytes bytes{tensor.owner(), tensor.bytes()};
  if (payloads != nullptr) return payloads->attach(bytes, proto);
  proto.mutable_raw_data()->assign(bytes.view());
}

// A field that is wider than the dtype has each element in its low bytes.
template <typename T>
Tensor from_field(DType dtype, const Dims& shape, google::protobuf::RepeatedField<T>* source) {
  google::protobuf::RepeatedField<T> field;
  field.Swap(source);
  if (field.size() != element_count(shape)) {
    fail(ErrorKind::Invalid, dtype, shape, " has ", element_count(shape),
         " elements, but its data has ", field.size());
  }
  Tensor tensor(dtype, shape);
  auto* out = static_cast<std::byte*>(tensor.data());
  for (T element : field) {
    if (dtype == DType::Bool) element = element != 0;
    std::memcpy(out, &element, size_of(dtype));
    out += size_of(dtype);
  }
  return tensor;
}

// Pages that are never written cost nothing, so a small file cannot fill memory.
Tensor zeros(DType dtype, const Dims& shape) {
  const size_t bytes = element_count(shape) * size_of(dtype);
  void* const data = bytes <= memory_capacity() ? std::calloc(bytes + 1, 1) : nullptr;
  if (data == nullptr) fail(ErrorKind::Memory, dtype, shape, " does not fit in memory");
  return {dtype, shape, {data, [](void* block) { std::free(block); }}};
}

int64_t flat_index(Ints coordinates, Ints extents) {
  int64_t flat = 0;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    if (coordinates[axis] < 0 || coordinates[axis] >= extents[axis]) {
      fail(ErrorKind::Invalid, "the sparse index ", coordinates, " is outside ", extents);
    }
    flat = flat * extents[axis] + coordinates[axis];
  }
  return flat;
}

}  // namespace

bool is_external(const onnx::TensorProto& proto) {
  return proto.data_location() == onnx::TensorProto::EXTERNAL;
}

// Without a stated or an expected length, the data runs to the end of the file.
SharedBytes external_bytes(const onnx::TensorProto& proto, ExternalFiles& files) {
  std::optional<size_t> length;
  if (const auto dtype = dtype_from_onnx(proto.data_type())) {
    length = element_count(Dims(proto.dims().begin(), proto.dims().end())) * size_of(*dtype);
  }
  std::string location;
  size_t offset = 0;
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = parse_size(entry);
    if (entry.key() == "length") length = parse_size(entry);
  }
  const SharedBytes& file = files.open(location);
  if (offset > file.size || length.value_or(0) > file.size - offset) {
    fail(ErrorKind::Invalid, "its data, ", length.value_or(0), " bytes at offset ", offset,
         ", runs past the end of \"", location, "\", which has ", file.size, " bytes");
  }
  return file.slice(offset, length.value_or(file.size - offset));
}

Tensor take_tensor(onnx::TensorProto& proto, DataSources& sources) {
  const std::optional<DType> dtype = dtype_from_onnx(proto.data_type());
  if (!dtype) {
    fail(ErrorKind::Unsupported, "tensors of ", onnx_dtype_name(proto.data_type()),
         " are not supported");
  }
  const Dims shape(proto.dims().begin(), proto.dims().end());
  const size_t width = size_of(*dtype);
  if (const auto bytes = take_payload(proto, sources)) {
    return from_bytes(*dtype, shape, *bytes, dtype == DType::Int64 ? width : 1);
  }
  if (const auto bytes = take_bytes(proto, sources)) {
    return from_bytes(*dtype, shape, *bytes, width);
  }
  switch (*dtype) {
    case DType::Float32: return from_field(*dtype, shape, proto.mutable_float_data());
    case DType::Float64: return from_field(*dtype, shape, proto.mutable_double_data());
    case DType::Int64: return from_field(*dtype, shape, proto.mutable_int64_data());
    case DType::UInt32:
    case DType::UInt64: return from_field(*dtype, shape, proto.mutable_uint64_data());
    default: return from_field(*dtype, shape, proto.mutable_int32_data());
  }
}

Tensor take_tensor(onnx::SparseTensorProto& proto, DataSources& sources) {
  const Tensor values = take_tensor(*proto.mutable_values(), sources);
  const Tensor dense = zeros(values.dtype(), Dims(proto.dims().begin(), proto.dims().end()));
  if (values.size() == 0) return dense;

  // An index is either flat or one coordinate for each axis.
  const Tensor indices = take_tensor(*proto.mutable_indices(), sources);
  const Dims extents = indices.shape().size() == 1 ? Dims{dense.size()} : dense.shape();
  if (indices.dtype() != DType::Int64 || indices.size() != values.size() * std::ssize(extents)) {
    fail(ErrorKind::Invalid, "sparse indices ", indices.dtype(), indices.shape(), " do not place ",
         values.size(), " values in ", dense.shape());
  }
  const int width = size_of(values.dtype());
  for (int64_t at = 0; at < values.size(); ++at) {
    const Ints index = indices.elements<int64_t>().subspan(at * extents.size(), extents.size());
    std::memcpy(static_cast<char*>(dense.data()) + flat_index(index, extents) * width,
                static_cast<char*>(values.data()) + at * width, width);
  }
  return dense;
}

Opaque take_opaque(onnx::AttributeProto& proto, DataSources& sources) {
  Opaque opaque;
  if (proto.has_t()) {
    std::optional<SharedBytes> bytes = take_payload(*proto.mutable_t(), sources);
    if (!bytes) bytes = take_bytes(*proto.mutable_t(), sources);
    if (bytes) opaque.payload = Tensor(DType::UInt8, {std::ssize(bytes->view())}, bytes->data);
  }
  opaque.fields = proto.SerializeAsString();
  return opaque;
}

void write_opaque(const Opaque& opaque, onnx::AttributeProto& proto, Payloads* payloads) {
  proto.ParseFromString(opaque.fields);
  if (opaque.payload) write_bytes(*opaque.payload, *proto.mutable_t(), payloads);
}

void write_tensor(const Tensor& tensor, onnx::TensorProto& proto, Payloads* payloads) {
  proto.set_data_type(onnx_code_of(tensor.dtype()));
  proto.mutable_dims()->Assign(tensor.shape().begin(), tensor.shape().end());
  write_bytes(tensor, proto, payloads);
}

Type read_type(const onnx::TypeProto& proto) {
  switch (proto.value_case()) {
    case onnx::TypeProto::kTensorType: break;
    case onnx::TypeProto::VALUE_NOT_SET: return {};
    case onnx::TypeProto::kSequenceType: return {.foreign = "sequence"};
    case onnx::TypeProto::kMapType: return {.foreign = "map"};
    case onnx::TypeProto::kOptionalType: return {.foreign = "optional"};
    case onnx::TypeProto::kSparseTensorType: return {.foreign = "sparse tensor"};
    default: return {.foreign = "opaque"};
  }
  const auto& tensor = proto.tensor_type();
  Type type{dtype_from_onnx(tensor.elem_type())};
  if (!type.dtype && tensor.elem_type() != 0) type.foreign = onnx_dtype_name(tensor.elem_type());
  if (!tensor.has_shape()) return type;
  type.shape.emplace();
  for (const auto& dim : tensor.shape().dim()) {
    // Exporters write -1 and "?" for a dimension of which nothing is known.
    type.shape->push_back({dim.has_dim_value() ? std::max<int64_t>(dim.dim_value(), -1) : -1,
                           dim.dim_param() == "?" ? "" : dim.dim_param()});
  }
  return type;
}

void write_type(const Type& type, onnx::TypeProto& proto) {
  auto& tensor = *proto.mutable_tensor_type();
  tensor.set_elem_type(onnx_code_of(type.dtype.value()));
  if (!type.shape) return;
  auto& shape = *tensor.mutable_shape();
  for (const Dim& dim : *type.shape) {
    auto& written = *shape.add_dim();
    if (dim.is_fixed()) {
      written.set_dim_value(dim.extent);
    } else if (!dim.name.empty()) {
      written.set_dim_param(dim.name);
    }
  }
}

}  // namespace halcast
