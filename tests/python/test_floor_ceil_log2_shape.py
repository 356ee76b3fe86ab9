"""Floor, Ceil, log2 and Shape, whose known dimensions fold even when others are symbolic."""

import numpy as np
import pytest
from support import assert_same, check, ramp, run

import halcast

EDGES = [0.0, -0.0, 0.5, -0.5, 1.0, -1.5, 1023.5, 8388609.0, 1e-40, -1e-40, np.inf, -np.inf, np.nan]


@pytest.mark.parametrize(
    ("name", "dtype"), [("float16", np.float16), ("float", np.float32), ("double", np.float64)]
)
def test_floor_and_ceil_are_exact_on_edge_values(name, dtype):
    with np.errstate(over="ignore"):
        x = np.tile(np.array(EDGES).astype(dtype), 7)
    graph = f"g ({name}[N] x) => ({name}[N] y, {name}[N] z) {{ y = Floor(x) z = Ceil(x) }}"
    check(graph, {"x": x}, [np.floor(x), np.ceil(x)])


def test_floor_and_ceil_fold():
    graph = """g () => (float[3] y, float[3] z) <float[3] k = {-0.5, 2.5, 3}> {
        y = Floor(k)
        z = Ceil(k)
    }"""
    check(graph, {}, [np.float32([-1, 2, 3]), np.float32([-0.0, 3, 3])], ops=[])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_log2_is_exact_on_every_power_of_two(dtype):
    info = np.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    assert_same(halcast.log2(np.ldexp(dtype(1), exponents)), exponents.astype(dtype))


def test_log_over_ln2_runs_as_written():
    graph = """g (double[1] x) => (double[1] y) <double ln2 = {0.6931471824645996}> {
        ln = Log(x)
        ratio = Div(ln, ln2)
        y = Floor(ratio)
    }"""
    check(graph, {"x": np.float64([8])}, [np.float64([2])], ops=["Log", "Div", "Floor"])


@pytest.mark.parametrize(
    ("start", "end"), [(0, 4), (1, 3), (-1, 4), (0, -1), (-9, 9), (3, 1), (4, 4), (1, -3), (0, 1)]
)
def test_shape_takes_start_and_end_and_folds_unless_it_holds_the_symbol(start, end):
    want = np.int64((2, 3, 4, 5)[start:end])
    graph = f"""g (float[N,3,4,5] x) => (int64[?] y) {{
        y = Shape<start = {start}, end = {end}>(x)
    }}"""
    check(graph, {"x": ramp(2, 3, 4, 5)}, [want], ops=["Shape"] if 2 in want else [])


def test_a_known_dimension_is_followed_through_shape_arithmetic():
    graph = """g (float[N,6] x) => (int64[1] y) <int64[1] one = {1}, int64[1] two = {2}> {
        shape = Shape(x)
        doubled = Mul(shape, two)
        joined = Concat<axis = 0>(one, doubled)
        tail = Slice(joined, one, two)
        last = Gather(joined, two)
        nothing = Sub(tail, tail)
        y = Add(last, nothing)
    }"""
    check(graph, {"x": ramp(5, 6)}, [np.int64([12])], ops=[])


@pytest.mark.parametrize(
    ("nodes", "oracle"),
    [
        ("t = Transpose<perm = [0, 2, 1]>(x)", lambda x: x.transpose(0, 2, 1)),
        ("t = Flatten(x)", lambda x: x.reshape(len(x), -1)),
        ("t = Unsqueeze(x, one)", lambda x: x[:, None]),
        ("t = Concat<axis = -1>(x, x)", lambda x: np.concatenate([x, x], -1)),
        ("t = ReduceMax<keepdims = 0>(x, one)", lambda x: x.max(1)),
        ("t = ArgMin<axis = 2>(x)", lambda x: x.argmin(2, keepdims=True)),
        ("t = Gather<axis = 1>(x, three)", lambda x: x[:, [1, 2, 3]]),
        ("t = Tile(x, three)", lambda x: np.tile(x, [1, 2, 3])),
        ("t = Slice(x, one, far, one)", lambda x: x[:, 1:]),
        ("u, t = Split<axis = 2, num_outputs = 2>(x)", lambda x: x[..., 3:]),
        ("t = Reshape(x, wild)", lambda x: x.reshape(len(x), -1, 2)),
        ("t = Pad(x, pads)", lambda x: np.pad(x, [(0, 0), (1, 3), (2, 0)])),
    ],
)
def test_known_dimensions_pass_through_other_ops(nodes, oracle):
    graph = f"""g (float[N,4,5] x) => (int64[?] y)
        <int64[1] one = {{1}}, int64[1] far = {{99}}, int64[3] three = {{1, 2, 3}},
         int64[3] wild = {{0, -1, 2}}, int64[6] pads = {{0, 1, 2, 0, 3, 0}}> {{
        {nodes}
        y = Shape<start = 1>(t)
    }}"""
    x = ramp(3, 4, 5)
    check(graph, {"x": x}, [np.int64(oracle(x).shape[1:])], ops=[])


def test_declared_shapes_of_inner_values_are_not_trusted():
    graph = """g (float[N] x) => (int64[1] y) <float[7] negated> {
        negated = Neg(x)
        y = Shape(negated)
    }"""
    assert_same(run(graph, x=ramp(2))[0], np.int64([2]))
