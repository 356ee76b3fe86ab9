"""16-bit floats are held in float32 between nodes, and rounded at outputs, casts and bit casts."""

import ml_dtypes
import numpy as np
import pytest
from support import assert_same, model, op_types, optimized

import halcast

WAYS = {
    "default": halcast.Session,
    "unrewritten": lambda proto: halcast.Session(proto, rewrite=False),
    "unfused": lambda proto: halcast.Session(proto, fuse=False),
    "compiled": lambda proto: halcast.Session(proto, compile=True),
    "optimized": lambda proto: halcast.Session(optimized(proto)),
}
X = np.float16([300, 1.7314, 1e-4])
SQUARE = X.astype(np.float32) ** 2
with np.errstate(over="ignore"):
    ROUNDED = SQUARE.astype(np.float16)

# What follows `s = Mul(x, x)`, and what it gives.
CASES = {
    "op": ("float16[3]", "y = Sqrt(s)", X),
    "output": ("float16[3]", "y = Identity(s)", ROUNDED),
    "views": (
        "float16[6]",
        "t = Concat<axis = 0>(s, x) u = Gather(t, twice) y = Sqrt(u)",
        np.tile(X, 2),
    ),
    "choice": ("float16[3]", "c = Less(x, s) w = Where(c, s, s) y = Sqrt(w)", X),
    "branch": (
        "float16[3]",
        """c = ReduceMax<keepdims = 0>(s) d = Cast<to = 9>(c) t = If(d) <
             then_branch = a () => (float16[3] p) { p = Abs(s) },
             else_branch = b () => (float16[3] q) { q = Neg(s) }> y = Sqrt(t)""",
        X,
    ),
    "cast_to_float32": ("float[3]", "y = Cast<to = 1>(s)", SQUARE),
    "cast_to_itself": ("float16[3]", "t = Cast<to = 10>(s) y = Sqrt(t)", X),
    "cast_to_integer": ("int32[3]", "y = Cast<to = 6>(s)", SQUARE.astype(np.int32)),
    "cast_to_bfloat16": ("bfloat16[3]", "y = Cast<to = 16>(s)", SQUARE.astype(ml_dtypes.bfloat16)),
    "there_and_back": (
        "float16[3]",
        "t = Cast<to = 1>(s) u = Cast<to = 10>(t) y = Sqrt(u)",
        np.sqrt(ROUNDED),
    ),
    "bit_cast": ("uint16[3]", "y = BitCast<to = 4>(s)", ROUNDED.view(np.uint16)),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("constant", [False, True], ids=["fed", "constant"])
@pytest.mark.parametrize("case", CASES)
def test_a_square_beyond_float16(case, constant, way):
    result, nodes, want = CASES[case]
    bits = ", ".join(map(str, X.view(np.uint16)))
    proto = model(
        f"""g ({"" if constant else "float16[3] x"}) => ({result} y)
        <int64[6] twice = {{0, 1, 2, 0, 1, 2}} {f", float16[3] x = {{{bits}}}" * constant}>
        {{ s = Mul(x, x) {nodes} }}""",
        opset=26,
        ir_version=13,
    )
    assert_same(WAYS[way](proto).run(None, {} if constant else {"x": X})[0], want)


def test_a_fully_masked_row_is_not_nan():
    graph = """g (float16[4] x, float16[4] mask) => (float16[4] y) {
        scores = Add(x, mask) y = Softmax(scores) }"""
    x = np.float16([-20, -30, -25, -40])
    (y,) = halcast.Session(model(graph)).run(None, {"x": x, "mask": np.full(4, -65504, "f2")})
    e = np.exp(x.astype(float) + 20)
    assert_same(y, (e / e.sum()).astype(np.float16))


def test_constants_fold_where_rounding_changes_nothing():
    def nodes_left(bits):
        graph = f"""g (float16[1] x) => (float16[1] y) <float16 c = {{{bits}}}> {{
            s = Mul(c, c) y = Add(x, s) }}"""
        return op_types(optimized(model(graph)))

    assert nodes_left(np.float16(3).view(np.uint16)) == ["Add"]
    assert nodes_left(np.float16(300).view(np.uint16)) == ["Mul", "Add"]


def test_a_single_call_rounds():
    assert_same(halcast.sqrt(halcast.multiply(X, X)), np.sqrt(ROUNDED))
