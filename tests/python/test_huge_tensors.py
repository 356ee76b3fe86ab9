"""Tensors of more than 2^31 elements. The tests that store one run if HALCAST_LONG_TESTS=1."""

import numpy as np
import pytest
from support import LONG, text

import halcast

SIDE = 46_350
SIZE = SIDE * SIDE  # 2^31 and 838,852 more.
PERIOD = 251  # A prime, so that an offset that wraps finds another value.


@pytest.fixture(scope="module")
def x():
    if not LONG:
        pytest.skip("takes 7 GB")
    x = np.tile(np.arange(PERIOD, dtype=np.uint8), SIZE // PERIOD + 1)[:SIZE]
    x[-5] = 255
    return x


@pytest.fixture(params=[False, True], ids=["prebuilt", "compiled"])
def run(request):
    def run(body, result="uint8", **feeds):
        inputs = ", ".join(f"{x.dtype}{['?'] * x.ndim} {name}" for name, x in feeds.items())
        model = text(f"g ({inputs}) => ({result}[] y) {{ {body} }}".replace("'", ""))
        return halcast.Session(model, compile=request.param).run(None, feeds)[0]

    return run


def assert_rows(got, shape, want):
    """Compares a piece at a time. `want` maps a slice of the first axis to its elements."""
    assert got.shape == shape
    step = max(1, (1 << 22) * len(got) // got.size)
    for start in range(0, len(got), step):
        rows = slice(start, start + step)
        assert np.array_equal(got[rows], want(rows)), rows


def test_reduction_of_a_broadcast(run):
    """Rows of a whole block of the reduction's order are never stored."""
    a, b = np.zeros((2**19 + 3, 1), np.uint8), np.zeros(4096, np.uint8)
    a[-1] = b[-5] = 1
    assert run("t = Add(a, b) y = ReduceMax<keepdims = 0>(t)", a=a, b=b) == 2
    count = "t = Or(a, b) w = Cast<to = 12>(t) y = ReduceSum<keepdims = 0>(w)"
    assert run(count, "uint32", a=a == 0, b=b == 0) == a.size * b.size - 1


def test_fill_and_copy(run, x):
    y = run("y = Expand(x, shape)", x=x[9:10], shape=np.array([SIZE]))
    assert (y.shape, y.min(), y.max()) == (x.shape, 9, 9)
    del y
    y = run("y = Concat<axis = 0>(a, x)", a=x[:3], x=x)
    assert_rows(y[3:], x.shape, lambda s: x[s])


def test_map(run, x):
    assert_rows(run("t = Add(x, x) y = BitwiseXor(t, x)", x=x), x.shape, lambda s: x[s] * 2 ^ x[s])


@pytest.mark.parametrize("columns", [3, SIDE, SIZE // 2])
def test_broadcast(run, x, columns):
    a, b = x[: SIZE // columns, None], x[7 : 7 + columns]
    y = run("y = Less(a, b)", "bool", a=a, b=b)
    assert_rows(y, (len(a), columns), lambda s: a[s] < b)


def test_reduction_of_everything(run, x):
    assert run("y = ReduceMax<keepdims = 0>(x)", x=x) == 255
    assert run("y = ArgMax<keepdims = 0>(x)", "int64", x=x) == SIZE - 5
    total = run("w = Cast<to = 7>(x) y = ReduceSum<keepdims = 0>(w)", "int64", x=x)
    whole, rest = divmod(SIZE, PERIOD)
    assert total == whole * sum(range(PERIOD)) + sum(range(rest)) + 255 - (SIZE - 5) % PERIOD


@pytest.mark.parametrize(("rows", "axis"), [(SIDE, 0), (SIDE, 1), (2, 0), (2, 1)])
def test_reduction_of_an_axis(run, x, rows, axis):
    x = x.reshape(rows, -1)
    y = run("y = ReduceMax<keepdims = 0>(x, axes)", x=x, axes=np.array([axis]))
    assert np.array_equal(y, x.max(axis))


def test_gather_from_it(run, x):
    i = np.array([0, 2**31 - 1, 2**31, SIZE - 5, -5, -SIZE] * 20)
    for op in ("Gather", "GatherElements"):
        assert np.array_equal(run(f"y = {op}(x, i)", x=x, i=i), x[i])
    i = np.int32([-5, 2**31 - 1, -(2**31)] * 20)
    assert np.array_equal(run("y = Gather(x, i)", x=x, i=i), x[i])
    x, i = x.reshape(SIDE, SIDE), np.int32([-5, 0, SIDE - 1])
    assert np.array_equal(run("y = Gather<axis = 1>(x, i)", x=x, i=i), x[:, i])
    i = np.array([[-1, -5], [SIDE - 2, 7]] * 20)
    assert np.array_equal(run("y = GatherND(x, i)", x=x, i=i), x[tuple(i.T)])


def test_gather_of_all_of_it(run, x):
    x, i = x.reshape(SIDE, SIDE), np.arange(SIDE, dtype=np.int32)[::-1]
    assert_rows(run("y = Gather(x, i)", x=x, i=i), x.shape, lambda s: x[i[s]])


@pytest.mark.parametrize("rows", [3, SIDE, SIZE // 3])
def test_transpose(run, x, rows):
    y = run("y = Transpose(x)", x=(x := x.reshape(rows, -1)))
    assert y.shape == x.T.shape
    for sample in (np.s_[::101, :], np.s_[:, ::101], np.s_[-1000:, -1000:]):
        sample = np.s_[::101, ::101] if y[sample].size > SIZE // 50 else sample
        assert np.array_equal(y[sample], x.T[sample])


def test_array_functions(x):
    """These go through the C interface."""
    assert_rows(halcast.add(x, x[::-1]), x.shape, lambda s: x[s] + x[::-1][s])
    assert halcast.argmax(x) == SIZE - 5
    assert halcast.take(x, [SIZE - 5]) == 255
    far_apart = np.lib.stride_tricks.as_strided(x, (2, 64), (2**31 + 5, 1))
    assert np.array_equal(halcast.invert(far_apart), ~far_apart)
