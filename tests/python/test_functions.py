"""The array functions, against NumPy."""

import ast
import ctypes
import itertools
import math
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from support import assert_same, ramp

import halcast

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

DTYPES = [np.dtype(code) for code in "?bhilBHILefd"]
PUBLIC = {name for name in dir(halcast._native) if not name.startswith("_")}
UFUNCS = sorted(name for name in PUBLIC if isinstance(getattr(np, name, None), np.ufunc))


def sample(dtype, *shape):
    """Small values that are never zero, and have both signs and a fraction where they can."""
    values = np.random.default_rng(len(shape)).uniform(1, 5, shape)
    return (values * np.resize([1, -1], shape) if dtype.kind == "f" else values).astype(dtype)


def assert_as_numpy(name, *args, **kwargs):
    try:
        want = np.asarray(getattr(np, name)(*args, **kwargs))
    except (TypeError, OverflowError) as error:
        with pytest.raises(TypeError if isinstance(error, TypeError) else OverflowError):
            getattr(halcast, name)(*args, **kwargs)
        return
    got = getattr(halcast, name)(*args, **kwargs)
    if want.dtype.kind == "f":
        np.testing.assert_allclose(got, want, rtol=8 * np.finfo(want.dtype).eps, strict=True)
    else:
        assert_same(got, want)


@pytest.mark.parametrize("name", UFUNCS)
def test_ufuncs_match_numpy_on_every_pair_of_dtypes(name):
    shapes = [(3, 1), (5,)][: getattr(np, name).nin]
    for dtypes in itertools.product(DTYPES, repeat=len(shapes)):
        assert_as_numpy(name, *(sample(d, *s) for d, s in zip(dtypes, shapes, strict=True)))


@pytest.mark.parametrize("name", ["add", "divide", "less", "not_equal", "maximum"])
def test_python_numbers_are_weak(name):
    numbers = [True, 3, -1, 300, 2.5, np.float32(2), np.int64(2)]
    for other, number in itertools.product([sample(d, 4) for d in DTYPES] + numbers, numbers):
        assert_as_numpy(name, other, number)
        assert_as_numpy(name, number, other)


def test_integers_compare_exactly():
    signed, unsigned = np.int64([[-1], [2**63 - 1], [2**53]]), np.uint64([2**63, 2**53 + 1, 0])
    for name in ("equal", "less", "greater_equal"):
        for pair in [(signed, unsigned), (unsigned, signed), (signed, 2**70), (2**70, 2**71)]:
            assert_as_numpy(name, *pair)


def test_functions_that_numpy_lacks():
    x = np.linspace(-3, 3, 13)
    np.testing.assert_allclose(halcast.sigmoid(x), 1 / (1 + np.exp(-x)), rtol=1e-15)
    np.testing.assert_allclose(halcast.erf(x), [math.erf(v) for v in x], rtol=1e-15)
    np.testing.assert_allclose(halcast.erfc(x), [math.erfc(v) for v in x], rtol=1e-15)
    a = ramp(2, 3, dtype=np.int32)
    assert_same(halcast.add(a, a[0], alpha=3), a + 3 * a[0])
    assert_same(halcast.subtract(x, 2, alpha=0.25), x - 0.5)


def test_where_and_astype():
    for a, b in itertools.product(DTYPES, repeat=2):
        assert_as_numpy("where", [[0], [2]], sample(a, 3), sample(b, 2, 1))
        assert_as_numpy("where", [True, False], sample(a, 2), 1.5)
        assert_as_numpy("astype", np.abs(sample(a, 7)), b)
    assert_same(halcast.cast([1.5], "bfloat16"), np.array([1.5], ml_dtypes.bfloat16))


def test_out_may_be_strided_overlapping_or_of_another_dtype():
    a = ramp(4, 4)
    for out in (np.empty((4, 8), "f4")[:, ::-2].T, np.empty((4, 4)), np.empty((4, 4), ">f4")):
        assert halcast.multiply(a, 2, out=out) is out
        np.testing.assert_array_equal(out, a * 2)
    want = a + a.T
    assert_same(halcast.add(a, a.T, a), want)


def test_gathers():
    x = ramp(3, 4, 5)[::-1]
    for axis in (None, 0, 1, -1):
        for indices in (2, [], [[0, -1], [2, 1]], np.uint8([1, 0])):
            assert_as_numpy("take", x, indices, axis)
    assert_as_numpy("take_along_axis", x, np.argsort(-x, 1), 1)
    assert_as_numpy("take_along_axis", x[:1], np.int32([[[4, -2]], [[0, 1]]]), 2)
    assert_as_numpy("take_along_axis", x, np.array([59, 0]), None)
    assert_same(halcast.gather_nd(x, [[0, 1], [2, -1]]), x[[0, 2], [1, -1]])
    assert_same(halcast.gather_nd(x, [[1], [0], [3]], batch_dims=1), x[[0, 1, 2], [1, 0, 3]])


@pytest.mark.parametrize("name", ["sum", "prod", "min", "max", "mean", "argmin", "argmax"])
def test_reductions(name):
    for dtype, axis, keep in itertools.product(DTYPES, [None, 0, -1, (0, 2), ()], [False, True]):
        x = np.random.default_rng(0).integers(0, 3, (2, 3, 4)).astype(dtype)
        assert_as_numpy(name, x.T, axis=axis, keepdims=keep)
    assert_as_numpy(name, [1, np.nan, 3, np.nan])
    assert_as_numpy(name, 2.5)


@pytest.mark.parametrize(
    ("name", "x", "dtype"),
    [
        ("sum", np.full(70_000, 1.5, "f2"), "f4"),
        ("sum", np.float32([2**24, 1, 1]), "f8"),
        ("sum", np.int64([2**62, 2**62, 2**62]), "f8"),
        ("prod", np.float16([256, 512]), "f4"),
        ("mean", np.float16([1, 1 + 2**-10]), "f4"),
    ],
)
def test_a_reduction_works_in_the_dtype_of_out(name, x, dtype):
    out = np.zeros((), dtype)
    assert_same(getattr(halcast, name)(x, out=out), getattr(np, name)(x.astype(dtype)))


class Producer:
    """Offers an array through DLPack alone, with uint16 relabelled as bfloat16."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **kwargs):
        capsule = self.array.__dlpack__()
        if self.array.dtype == np.uint16:
            signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            ctypes.c_uint8.from_address(tensor + 20).value = 4  # DLTensor.dtype.code = kDLBfloat
        return capsule


def test_dlpack_producers_are_read_and_written_in_place():
    x = ramp(3, 4).T
    assert_same(halcast.negative(Producer(x)), -x)
    half = x.astype(ml_dtypes.bfloat16)
    tensor = Producer(half.view(np.uint16))
    assert halcast.add(tensor, 0.5, out=tensor) is tensor
    assert_same(half, (x + 0.5).astype(half.dtype))


class Watched(Producer):
    requires_grad = True  # As a PyTorch parameter says.


class Immutable(Producer):
    def __getitem__(self, index):
        return Immutable(self.array[index])

    def __setitem__(self, index, value):
        raise TypeError("these arrays are immutable")  # As JAX's say.


@pytest.mark.parametrize(("kind", "message"), [(Watched, "gradient"), (Immutable, "immutable")])
def test_out_refuses_a_tensor_that_its_owner_protects(kind, message):
    x = ramp(3)
    with pytest.raises(halcast.InvalidError, match=message):
        halcast.add(x, 1, out=kind(x))
    assert_same(x, ramp(3))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: halcast.add(x, x.T), halcast.ShapeError, r"\[2,3\].*\[3,2\]"),
        (lambda x: halcast.exp(x, out=x[0]), halcast.ShapeError, "out has shape"),
        (lambda x: halcast.exp(x, out=[]), halcast.DTypeError, "out must be an array"),
        (lambda x: halcast.exp(x, np.broadcast_to(x, x.shape)), halcast.InvalidError, "read-only"),
        (lambda x: halcast.exp(x, out=x.astype(int)), TypeError, "same_kind"),
        (lambda x: halcast.sum(np.ma.masked_less(x, 2)), halcast.DTypeError, "mask"),
        (lambda x: halcast.exp([np.ma.masked_less(x, 2)]), halcast.DTypeError, "mask"),
        (lambda x: halcast.exp(x, out=np.ma.array(x)), halcast.DTypeError, "mask"),
        (lambda x: halcast.exp(None), halcast.DTypeError, "NoneType"),
        (lambda x: halcast.astype(x, complex), halcast.DTypeError, "complex128"),
        (lambda x: halcast.remainder([1], 0), halcast.ElementError, "zero"),
        (lambda x: halcast.take(x, [7]), halcast.ElementError, "7"),
        (lambda x: halcast.take(x, [0.5]), halcast.DTypeError, "integers"),
        (lambda x: halcast.take_along_axis(x, [0]), halcast.ShapeError, "rank"),
        (lambda x: halcast.gather_nd(x, [0, 0, 0]), halcast.ShapeError, "do not fit"),
        (lambda x: halcast.sum(x, 2), ValueError, "axis"),
        (lambda x: halcast.max(x[:0]), halcast.ShapeError, "empty"),
        (lambda x: halcast.set_num_threads(-1), halcast.InvalidError, "-1"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(ramp(2, 3))


def test_threads_change_no_result():
    x = sample(np.dtype("f4"), 1 << 20)
    halcast.set_num_threads(1)
    alone = halcast.sum(halcast.exp(x))
    assert halcast.get_num_threads() == 1
    halcast.set_num_threads(0)
    assert_same(halcast.sum(halcast.exp(x)), alone)


def test_all_that_is_public_has_a_stub_and_a_docstring():
    stub = ast.parse((Path(halcast.__file__).parent / "_native.pyi").read_text())
    names = {getattr(node, "name", "_") for node in stub.body}
    assert {name for name in names if not name.startswith("_")} == PUBLIC
    assert all(getattr(halcast, name).__doc__.endswith(".") for name in PUBLIC)
