"""Every op with more than one operand broadcasts them as NumPy does."""

import numpy as np
import pytest
from support import assert_same, check, model, ramp, run

import halcast

NAMES = {np.float32: "float", np.int32: "int32", np.uint8: "uint8", np.bool_: "bool"}

OPS = [
    ("Add", np.float32, np.add),
    ("Sub", np.float32, np.subtract),
    ("Mul", np.int32, np.multiply),
    ("Div", np.float32, np.divide),
    ("Mod", np.int32, np.mod),
    ("Pow", np.int32, np.power),
    ("Min", np.float32, np.minimum),
    ("Max", np.int32, np.maximum),
    ("Sum", np.float32, np.add),
    ("Mean", np.float32, lambda a, b: (a + b) / np.float32(2)),
    ("Equal", np.int32, np.equal),
    ("Less", np.float32, np.less),
    ("LessOrEqual", np.float32, np.less_equal),
    ("Greater", np.float32, np.greater),
    ("GreaterOrEqual", np.int32, np.greater_equal),
    ("And", np.bool_, np.logical_and),
    ("Or", np.bool_, np.logical_or),
    ("Xor", np.bool_, np.logical_xor),
    ("BitwiseAnd", np.uint8, np.bitwise_and),
    ("BitwiseOr", np.uint8, np.bitwise_or),
    ("BitwiseXor", np.uint8, np.bitwise_xor),
    ('BitShift<direction = "LEFT">', np.uint8, np.left_shift),
]

SHAPES = [
    ((), ()),
    ((), (2, 3)),
    ((5, 3), (3,)),
    ((4, 1), (1, 37)),
    ((2, 1, 3), (5, 1)),
    ((1, 1), (7,)),
    ((0, 3), (1, 3)),
    ((2, 1), (0,)),
    ((2, 1, 2, 1, 2, 1, 2), (3, 1, 2, 1, 2, 1)),
]


def symbolic(dtype, rank):
    return NAMES[dtype] + (f"[{','.join('?' * rank)}]" if rank else "")


def draw(rng, shape, dtype):
    return np.asarray(rng.integers(0, 2, shape) if dtype is np.bool_ else rng.integers(1, 6, shape))


@pytest.mark.parametrize(("op", "dtype", "oracle"), OPS, ids=[row[0] for row in OPS])
def test_either_operand_is_stretched(op, dtype, oracle):
    rng = np.random.default_rng(0)
    for shapes in SHAPES + [pair[::-1] for pair in SHAPES]:
        a, b = (draw(rng, shape, dtype).astype(dtype) for shape in shapes)
        want = np.asarray(oracle(a, b))
        graph = f"""g ({symbolic(dtype, a.ndim)} a, {symbolic(dtype, b.ndim)} b)
            => ({symbolic(want.dtype.type, want.ndim)} y) {{ y = {op}(a, b) }}"""
        assert_same(run(graph, a=a, b=b)[0], want)


def test_three_operands_each_supply_an_axis():
    c, a, b = np.array([True, False]).reshape(2, 1, 1), ramp(3, 1), -ramp(4)
    graph = """g (bool[2,1,1] c, float[N,1] a, float[M] b) => (float[2,N,M] y) {
        y = Where(c, a, b)
    }"""
    check(graph, {"c": c, "a": a, "b": b}, [np.where(c, a, b)])


def test_rank_32():
    a, b = ramp(2, *[1] * 30, 3), ramp(4, *[1] * 29, 3)
    graph = f"""g ({symbolic(np.float32, 32)} a, {symbolic(np.float32, 31)} b)
        => ({symbolic(np.float32, 32)} y) {{ y = Sub(a, b) }}"""
    check(graph, {"a": a, "b": b}, [a - b])


def test_one_session_serves_any_extents_of_a_symbolic_dimension():
    graph = "g (float[N,K] a, float[M,L] b) => (float[?,?] y) { y = Sub(a, b) }"
    session = halcast.Session(model(graph).SerializeToString())
    for left, right in [((4, 3), (1, 3)), ((1, 3), (4, 1)), ((0, 1), (1, 5)), ((4, 3), (4, 3))]:
        a, b = ramp(*left), 10 * ramp(*right)
        assert_same(session.run(None, {"a": a, "b": b})[0], a - b)


@pytest.mark.parametrize(("axis", "aligned"), [(0, (2, 1, 1)), (1, (2, 1)), (2, (2,))])
def test_opset_6_aligns_the_second_operand_at_axis(axis, aligned):
    a, b = ramp(2, 2, 2), np.float32([10, 20])
    graph = f"""g (float[2,2,2] a, float[2] b) => (float[2,2,2] y) {{
        y = Mul<broadcast = 1, axis = {axis}>(a, b)
    }}"""
    check(graph, {"a": a, "b": b}, [a * b.reshape(aligned)], opset=6)


def test_a_mismatch_names_the_node_and_both_shapes():
    graph = "g (float[?,?] a, float[?] b) => (float[?,?] y) { [add_3] y = Add(a, b) }"
    with pytest.raises(halcast.Error, match=r'"add_3" \(Add\).*\[2,3\].*\[4\]'):
        run(graph, a=ramp(2, 3), b=ramp(4))
