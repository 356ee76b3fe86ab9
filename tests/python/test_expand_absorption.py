"""A broadcasting op absorbs an Expand where the result's shape is proved to stay the same."""

import numpy as np
import pytest
from support import assert_same, check, model, op_types, optimized, ramp, run

import halcast

OPS = [
    ("Greater", "bool", np.greater),
    ("Less", "bool", np.less),
    ("Equal", "bool", np.equal),
    ("GreaterOrEqual", "bool", np.greater_equal),
    ("Sub", "float", np.subtract),
    ("Max", "float", np.maximum),
]


@pytest.mark.parametrize(("op", "result", "oracle"), OPS, ids=[row[0] for row in OPS])
def test_on_either_operand(op, result, oracle):
    a, b = np.float32([1, 4, 2]), ramp(2, 3)
    graph = f"""g (float[3] a, float[2,3] b) => ({result}[2,3] y, {result}[2,3] z)
        <int64[2] shape = {{2, 3}}> {{
        big = Expand(a, shape)
        y = {op}(big, b)
        z = {op}(b, big)
    }}"""
    check(graph, {"a": a, "b": b}, [oracle(a, b), oracle(b, a)], ops=[op, op])


def test_on_all_operands_that_together_supply_the_shape():
    c, a, b = np.array([[True], [False]]), ramp(3), np.array(9, np.float32)
    graph = """g (bool[2,1] c, float[3] a, float b) => (float[2,3] y) <int64[2] shape = {2, 3}> {
        cc = Expand(c, shape)
        aa = Expand(a, shape)
        bb = Expand(b, shape)
        y = Where(cc, aa, bb)
    }"""
    check(graph, {"c": c, "a": a, "b": b}, [np.where(c, a, b)], ops=["Where"])


@pytest.mark.parametrize("rows", [0, 1, 4])
def test_to_the_symbolic_shape_of_the_other_operand(rows):
    a, b = ramp(3), ramp(rows, 3)
    graph = """g (float[3] a, float[N,3] b) => (bool[N,3] y) {
        shape = Shape(b)
        big = Expand(a, shape)
        y = Less(big, b)
    }"""
    check(graph, {"a": a, "b": b}, [a < b], ops=["Less"])


def test_through_the_arithmetic_that_torch_exports_for_minus_one():
    a, b = ramp(1, 3), ramp(4, 3)
    graph = """g (float[1,3] a, float[N,3] b) => (bool[N,3] y) <int64[1] keep = {-1}> {
        rows = Shape<end = 1>(b)
        asked = Concat<axis = 0>(rows, keep)
        rank = Shape(asked)
        ones = ConstantOfShape<value = int64[1] {1}>(rank)
        wildcard = Mul(ones, keep)
        is_wildcard = Equal(asked, wildcard)
        shape = Where(is_wildcard, ones, asked)
        big = Expand(a, shape)
        y = Equal(big, b)
    }"""
    check(graph, {"a": a, "b": b}, [a == b], ops=["Equal"])


def test_constant_of_shape_becomes_a_scalar():
    graph = """g (float[N] x) => (float[N] y) {
        shape = Shape(x)
        twos = ConstantOfShape<value = float[1] {2}>(shape)
        y = Mul(x, twos)
    }"""
    check(graph, {"x": ramp(5)}, [2 * ramp(5)], ops=["Mul"])


@pytest.mark.parametrize(
    ("declared", "fed", "shape"),
    [("3", (3,), (2, 3)), ("N,3", (1, 3), (2, 3)), ("3", (3,), (1, 3))],
)
def test_stays_where_it_may_be_what_gives_the_shape(declared, fed, shape):
    a, b = ramp(3), ramp(*fed)
    graph = f"""g (float[3] a, float[{declared}] b) => (float[?,3] y)
        <int64[2] shape = {{{shape[0]}, {shape[1]}}}> {{
        big = Expand(a, shape)
        y = Add(big, b)
    }}"""
    ops = ["Add", "Expand"] if b.shape == a.shape else ["Expand", "Add"]
    check(graph, {"a": a, "b": b}, [np.broadcast_to(a, shape) + b], ops=ops)


def test_stays_where_a_fed_shape_may_be_an_error():
    graph = """g (float[1] a, float[3] b, int64[1] shape) => (float[3] y) {
        big = Expand(a, shape)
        y = Add(big, b)
    }"""
    with pytest.raises(halcast.Error, match="broadcast"):
        run(graph, a=ramp(1), b=ramp(3), shape=np.int64([5]))


def test_stays_under_an_op_that_broadcasts_one_way_only():
    graph = """g (float[3] a, float[2,3] b) => (float[2,3] y) <int64[2] shape = {2, 3}> {
        big = Expand(a, shape)
        y = PRelu(big, b)
    }"""
    assert op_types(optimized(model(graph))) == ["Expand", "PRelu"]


def test_only_optimize_takes_dimensions_of_one_name_to_be_equal():
    graph = """g (float[1] a, float[N] b, float[N] c) => (float[N] y) {
        shape = Shape(c)
        big = Expand(a, shape)
        y = Add(big, b)
    }"""
    assert op_types(optimized(model(graph))) == ["Add"]
    assert_same(run(graph, a=ramp(1), b=ramp(1), c=ramp(4))[0], np.zeros(4, np.float32))
