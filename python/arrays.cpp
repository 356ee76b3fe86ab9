#include "python/arrays.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <array>
#include <memory>
#include <string_view>
#include <utility>

#include "python/dlpack.hpp"
#include "runtime/fail.hpp"
#include "runtime/memory.hpp"

namespace halcast::python {
namespace {

static_assert(sizeof(npy_intp) == sizeof(int64_t));

// These are filled at import, but for bfloat16's, and are never given up.
std::array<PyArray_Descr*, kDTypes.size()> descriptors;
std::array<std::optional<DType>, NPY_NTYPES_LEGACY> dtypes_by_number;
PyTypeObject* owner_type;

// The base object of a result, which returns its memory to the pool.
struct Owner {
  PyObject head;
  Buffer buffer;
};

void destroy_owner(PyObject* self) {
  std::destroy_at(&reinterpret_cast<Owner*>(self)->buffer);
  PyObject_Free(self);
  Py_DECREF(owner_type);
}

// NumPy lets an array become writable again only if its base lends a writable buffer.
int lend_buffer(PyObject* self, Py_buffer* view, int flags) {
  const Buffer& buffer = reinterpret_cast<Owner*>(self)->buffer;
  return PyBuffer_FillInfo(view, self, buffer.get(),
                           static_cast<Py_ssize_t>(buffer.get_deleter().bytes), 0, flags);
}

PyTypeObject* make_owner_type() {
  PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(destroy_owner)},
                         {Py_bf_getbuffer, reinterpret_cast<void*>(lend_buffer)},
                         {}};
  PyType_Spec spec{"halcast.Buffer", sizeof(Owner), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
  return reinterpret_cast<PyTypeObject*>(checked(PyType_FromSpec(&spec)).release().ptr());
}

PyArrayObject* as_array(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

// NumPy knows bfloat16 by name once ml_dtypes is imported.
[[gnu::cold]] PyArray_Descr* find_descriptor(DType dtype) {
  if (dtype == DType::BFloat16 && !nb::steal(PyImport_ImportModule("ml_dtypes")).is_valid()) {
    PyErr_Clear();
    fail(ErrorKind::Unsupported, "NumPy has no bfloat16 of its own: pip install ml_dtypes");
  }
  PyArray_Descr* found = nullptr;
  if (!PyArray_DescrConverter(to_str(name_of(dtype)).ptr(), &found)) throw nb::python_error();
  return found;
}

PyArray_Descr* descriptor_of(DType dtype) {
  PyArray_Descr*& descriptor = descriptors[static_cast<size_t>(dtype)];
  if (descriptor == nullptr) descriptor = find_descriptor(dtype);
  return descriptor;
}

// For the calls that take over a reference.
PyArray_Descr* new_descriptor(DType dtype) {
  PyArray_Descr* const descriptor = descriptor_of(dtype);
  Py_INCREF(descriptor);
  return descriptor;
}

std::optional<DType> dtype_of(const PyArray_Descr* descriptor) {
  const auto number = static_cast<size_t>(descriptor->type_num);
  if (number < dtypes_by_number.size()) return dtypes_by_number[number];
  const std::string_view name = descriptor->typeobj->tp_name;
  return name == "ml_dtypes.bfloat16" || name == "bfloat16" ? std::optional(DType::BFloat16)
                                                            : std::nullopt;
}

std::optional<DType> dtype_of(PyArrayObject* array) { return dtype_of(PyArray_DESCR(array)); }

[[noreturn]] void fail_dtype(nb::handle object, nb::handle array) {
  fail(ErrorKind::Type, "expected bools, integers or floats of up to 64 bits, but got ",
       class_name(object), " with dtype ", nb::str(nb::getattr(array, "dtype")).c_str());
}

// With no dtype, NumPy chooses one.
nb::object convert(nb::handle object, std::optional<DType> dtype, int flags = 0) {
  PyArray_Descr* const descriptor = dtype ? new_descriptor(*dtype) : nullptr;
  try {
    return checked(PyArray_FromAny(object.ptr(), descriptor, 0, 0, flags, nullptr));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    fail(ErrorKind::Invalid, "cannot make an array of this ", class_name(object), ": ",
         nb::str(error.value()).c_str());
  }
}

// Looks inside lists and tuples too, which NumPy has found not to nest deeply.
[[gnu::cold]] void refuse_masks(nb::handle object) {
  if (PyList_Check(object.ptr()) || PyTuple_Check(object.ptr())) {
    for (const nb::handle item : object) refuse_masks(item);
  } else if (PyArray_Check(object.ptr()) && nb::hasattr(object, "_mask")) {
    fail(ErrorKind::Type, "halcast would ignore the mask of this ", class_name(object),
         "; pass its .filled(value) or .compressed()");
  }
}

// NumPy checks the range of Python's integers in a list, but wraps those of its own types.
void require_in_range(nb::handle array, nb::handle converted, DType dtype) {
  const nb::object differs = array.attr("__ne__")(converted);
  if (!nb::bool_(differs.attr("any")())) return;
  fail(ErrorKind::Invalid, "the integer ", nb::str(nb::object(array[differs][0])).c_str(),
       " is out of bounds for ", dtype);
}

[[gnu::cold]] nb::object to_array(nb::handle object, std::optional<DType> wanted) {
  if (has_dlpack(object)) return from_dlpack(object);
  nb::object array = convert(object, std::nullopt);
  if (dtype_of(as_array(array))) refuse_masks(object);
  PyObject* const raw = object.ptr();
  const bool untyped =
      PyList_Check(raw) || PyTuple_Check(raw) || PyLong_Check(raw) || PyFloat_CheckExact(raw);
  const std::optional<DType> found = dtype_of(as_array(array));
  if (!untyped || !wanted || !found || found == wanted) return array;
  const bool fits =
      promotion_rank(*found) <= promotion_rank(*wanted) || PyArray_SIZE(as_array(array)) == 0;
  if (!fits) return array;
  nb::object converted = convert(object, wanted, NPY_ARRAY_FORCECAST);
  if (is_integer(*wanted)) require_in_range(array, converted, *wanted);
  return converted;
}

// False if a stride is no whole number of elements.
bool read_strides(PyArrayObject* array, TensorView& view) {
  const int size = size_of(view.dtype);
  for (size_t axis = 0; axis < view.shape.size(); ++axis) {
    // NumPy leaves the stride of a lone element arbitrary, which would multiply plans.
    const int64_t bytes = view.shape[axis] > 1 ? PyArray_STRIDES(array)[axis] : 0;
    if (bytes % size != 0) return false;
    view.strides.push_back(bytes / size);
  }
  return true;
}

}  // namespace

void import_numpy() {
  if (_import_array() < 0) throw nb::python_error();
  for (const DTypeInfo& info : kDTypes) {
    if (info.dtype == DType::BFloat16) continue;
    dtypes_by_number[descriptor_of(info.dtype)->type_num] = info.dtype;
  }
  dtypes_by_number[NPY_LONGLONG] = DType::Int64;
  dtypes_by_number[NPY_ULONGLONG] = DType::UInt64;
  owner_type = make_owner_type();
}

nb::handle numpy_dtype(DType dtype) { return reinterpret_cast<PyObject*>(descriptor_of(dtype)); }

DType parse_dtype(nb::handle dtype) {
  if (PyUnicode_Check(dtype.ptr()) && dtype.equal(nb::str("bfloat16"))) return DType::BFloat16;
  PyArray_Descr* descriptor = nullptr;
  if (!PyArray_DescrConverter(dtype.ptr(), &descriptor)) throw nb::python_error();
  const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(descriptor));
  const std::optional<DType> found = dtype_of(descriptor);
  if (!found || !PyArray_ISNBO(descriptor->byteorder)) {
    fail(ErrorKind::Type, "expected a bool, integer or float dtype of up to 64 bits in native ",
         "byte order, but got ", nb::str(nb::handle(owner)).c_str());
  }
  return *found;
}

DType promote(DType a, DType b) {
  if (a == b) return a;
  PyArray_Descr* const common = PyArray_PromoteTypes(descriptor_of(a), descriptor_of(b));
  if (common == nullptr) {
    PyErr_Clear();
    fail(ErrorKind::Type, a, " and ", b, " have no common dtype; convert one with astype");
  }
  return parse_dtype(nb::steal(reinterpret_cast<PyObject*>(common)));
}

void Argument::read_number(nb::handle number, DType dtype) {
  // ml_dtypes takes no integer of more than 64 bits.
  const nb::object value =
      is_float(dtype) ? checked(PyNumber_Float(number.ptr())) : nb::borrow(number);
  array = checked(PyArray_SimpleNewFromDescr(0, nullptr, new_descriptor(dtype)));
  char* const data = PyArray_BYTES(as_array(array));
  if (PyArray_SETITEM(as_array(array), data, value.ptr()) < 0) throw nb::python_error();
  view = {data, dtype};
}

bool Argument::read_output(nb::handle object) {
  const bool is_array = PyArray_Check(object.ptr());
  if (!is_array && !has_dlpack(object)) {
    fail(ErrorKind::Type, "out must be an array, not ", class_name(object));
  }
  if (!is_array) require_assignable(object);
  const nb::object target = is_array ? nb::borrow(object) : from_dlpack(object);
  if (!PyArray_ISWRITEABLE(as_array(target))) fail(ErrorKind::Invalid, "out is read-only");
  read(target);
  return std::exchange(array, target).is(target);
}

void Argument::read(nb::handle object, std::optional<DType> wanted) {
  array = PyArray_Check(object.ptr()) ? nb::borrow(object) : to_array(object, wanted);
  if (!PyArray_CheckExact(array.ptr())) refuse_masks(array);
  PyArrayObject* const source = as_array(array);
  const std::optional<DType> dtype = dtype_of(source);
  if (!dtype) fail_dtype(object, array);

  view.dtype = *dtype;
  view.shape.clear();
  view.strides.clear();
  for (int axis = 0; axis < PyArray_NDIM(source); ++axis) {
    view.shape.push_back(PyArray_DIMS(source)[axis]);
  }
  const bool usable = PyArray_ISNOTSWAPPED(source) &&
                      (PyArray_IS_C_CONTIGUOUS(source) || read_strides(source, view));
  if (!usable) [[unlikely]] {
    array = convert(array, dtype, NPY_ARRAY_C_CONTIGUOUS | NPY_ARRAY_ENSURECOPY);
    view.strides.clear();
  }
  view.data = PyArray_DATA(as_array(array));
}

nb::object new_array(DType dtype, Ints shape, size_t bytes, void*& data) {
  Buffer buffer = allocate(bytes);
  data = buffer.get();
  nb::object array = checked(PyArray_NewFromDescr(&PyArray_Type, new_descriptor(dtype),
                                                  static_cast<int>(shape.size()), shape.data(),
                                                  nullptr, data, NPY_ARRAY_CARRAY, nullptr));
  Owner* const owner = PyObject_New(Owner, owner_type);
  if (owner == nullptr) throw nb::python_error();
  std::construct_at(&owner->buffer, std::move(buffer));
  if (PyArray_SetBaseObject(as_array(array), &owner->head) < 0) throw nb::python_error();
  return array;
}

nb::object wrap_array(const TensorView& view, bool writable, nb::object owner) {
  Dims strides = view.strides;
  for (int64_t& stride : strides) stride *= size_of(view.dtype);
  nb::object array = checked(PyArray_NewFromDescr(
      &PyArray_Type, new_descriptor(view.dtype), static_cast<int>(view.shape.size()),
      view.shape.data(), strides.empty() ? nullptr : strides.data(), view.data,
      writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  if (PyArray_SetBaseObject(as_array(array), owner.release().ptr()) < 0) throw nb::python_error();
  return array;
}

}  // namespace halcast::python
