"""Shapes and formulas that take a path of their own through the planner, against NumPy."""

import numpy as np
import onnx
import pytest

import halcast

RNG = np.random.default_rng(0)


def real(*shape):
    return RNG.normal(size=shape).astype("f4")


def run(body, **feed):
    header = '<ir_version: 10, opset_import: ["": 21]>'
    model = onnx.parser.parse_model(f"{header} g () => (y) {{ {body} }}")
    for name, x in feed.items():
        dtype = onnx.helper.np_dtype_to_tensor_dtype(x.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, x.shape))
    return halcast.Session(model.SerializeToString()).run(None, feed)[0]


@pytest.mark.parametrize("dtype", ["u1", "f4", "i8"])
@pytest.mark.parametrize("shape", [(2, 7, 3), (1, 301, 5), (9, 1, 24), (130, 2, 71)])
@pytest.mark.parametrize("repeats", [(20, 8, 20), (1, 1, 67), (3, 33, 1)])
def test_short_rows_repeat(dtype, shape, repeats):
    x = RNG.integers(0, 256, shape).astype(dtype)
    np.testing.assert_array_equal(
        run("y = Tile(x, n)", x=x, n=np.array(repeats)), np.tile(x, repeats)
    )


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
@pytest.mark.parametrize("shape", [(4, 9001), (3, 50, 70), (3, 4, 5, 2100)])
def test_every_axis_of_a_wide_array_is_padded(mode, shape):
    x, pads = real(*shape), np.repeat([1, 2], len(shape))
    got = run(f'y = Pad<mode = "{mode}">(x, pads)', x=x, pads=pads)
    np.testing.assert_array_equal(got, np.pad(x, (1, 2), mode))


@pytest.mark.parametrize("inner", [0, 1])
@pytest.mark.parametrize("outer", [0, 1])
def test_wide_concatenations_nest(inner, outer):
    x = real(3, 5000)
    body = f"n = Neg(x) t = Concat<axis = {inner}>(x, n) u = Abs(t)"
    body += f" y = Concat<axis = {outer}>(t, u, t)"
    t = np.concatenate([x, -x], inner)
    np.testing.assert_array_equal(run(body, x=x), np.concatenate([t, abs(t), t], outer))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(5, 3), (5, 1001), (6, 17), (7, 9001)])
def test_a_few_rows_interleave(dtype, shape):
    x = real(*shape).astype(dtype)
    np.testing.assert_array_equal(run("y = Transpose(x)", x=x), x.T)


@pytest.mark.parametrize("inner", ["Add", "Sub", "Mul"])
@pytest.mark.parametrize("outer", ["Add", "Sub", "Mul", "Max"])
@pytest.mark.parametrize("second", [(37,), (5, 1)])
@pytest.mark.parametrize("third", [(37,), (5, 1)])
def test_a_pair_of_ops_rounds_twice(inner, outer, second, third):
    ops = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Max": np.maximum}
    feed = {"a": real(5, 37), "b": real(*second), "c": real(*third)}
    t, c = ops[inner](feed["a"], feed["b"]), feed["c"]
    for operands, expected in [("t, c", ops[outer](t, c)), ("c, t", ops[outer](c, t))]:
        got = run(f"t = {inner}(a, b) y = {outer}({operands})", **feed)
        np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    ("body", "same"),
    [
        ("t = Mul(a, s) u = Mul(b, t) y = Add(a, u)", lambda a, b, s: a + b * (a * s)),
        ("t = Mul(a, b) u = Mul(b, b) y = Sub(t, u)", lambda a, b, s: a * b - b * b),
        ("t = Div(a, s) y = Round(t)", lambda a, b, s: np.rint(a / s)),
        ("t = IsNaN(a) y = Where(t, s, b)", lambda a, b, s: np.where(np.isnan(a), s, b)),
        ("t = Less(a, s) y = Where(t, b, a)", lambda a, b, s: np.where(a < s, b, a)),
        ("t = Mul(a, b) u = Add(t, s) y = Sub(u, t)", lambda a, b, s: a * b + s - a * b),
    ],
)
def test_longer_compounds(body, same):
    feed = {"a": real(70, 101), "b": real(101, 70).T, "s": real(70, 1)}
    feed["a"][::3, ::5] = np.nan
    np.testing.assert_array_equal(run(body, **feed), same(**feed))


@pytest.mark.parametrize("shape", [(700, n) for n in (2, 3, 5, 8, 15, 16, 100)] + [(3, 9001)])
def test_rows_of_any_length_find_their_first_maximum(shape):
    x = np.round(real(*shape))
    x[::3, 1::7] = np.nan
    np.testing.assert_array_equal(run("y = ArgMax<axis = 1>(x)", x=x)[:, 0], x.argmax(1))
    np.testing.assert_array_equal(run("y = ArgMax<axis = 0>(x)", x=x)[0], x.argmax(0))


@pytest.mark.parametrize("width", [2, 3, 7, 10, 15])
def test_short_rows_give_the_same_bits_alone_and_together(width):
    x = real(1001, width)
    np.testing.assert_array_equal(run("y = Softmax(x)", x=x)[-2:], run("y = Softmax(x)", x=x[-2:]))


@pytest.mark.parametrize("last", [0, 1])
@pytest.mark.parametrize("op", ["ArgMin", "ArgMax"])
@pytest.mark.parametrize("shape", [(4097,), (3, 8192), (2, 3, 70_001)])
@pytest.mark.parametrize("dtype", ["f4", "i1"])
def test_an_extremum_is_found_in_any_block_of_a_long_row(last, op, shape, dtype):
    find = np.argmin if op == "ArgMin" else np.argmax
    peak = np.nan if dtype == "f4" else {"ArgMin": -128, "ArgMax": 127}[op]
    for places in [[], [0], [-1], [4095, 4096], [17, -2]]:
        x = RNG.integers(-100, 100, shape).astype(dtype)
        x[..., places] = peak
        want = shape[-1] - 1 - find(x[..., ::-1], -1) if last else find(x, -1)
        got = run(f"y = {op}<axis = -1, keepdims = 0, select_last_index = {last}>(x)", x=x)
        np.testing.assert_array_equal(got, want, strict=True)
