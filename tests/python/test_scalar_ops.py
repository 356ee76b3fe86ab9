"""Ops on rank-0 tensors fold exactly when constant, and broadcast like any other when fed."""

import numpy as np
import pytest
from support import check, ramp


@pytest.mark.parametrize(("op", "sign"), [("Add", 1), ("Sub", -1)])
def test_add_and_subtract_with_alpha_fold_without_passing_through_floats(op, sign):
    a, b, alpha = 2**62 + 1, 2**53 + 1, 3
    graph = f"""g () => (int64 y) <int64 a = {{{a}}}, int64 b = {{{b}}}, int64 alpha = {{3}}> {{
        scaled = Mul(b, alpha)
        y = {op}(a, scaled)
    }}"""
    check(graph, {}, [np.int64(a + sign * alpha * b)], ops=[])


def test_a_folded_float_is_rounded_after_each_op():
    graph = """g () => (float y) <float big = {16777216}, float one = {1}> {
        sum = Add(big, one)
        y = Sub(sum, big)
    }"""
    check(graph, {}, [np.float32(0)], ops=[])


@pytest.mark.parametrize(("a", "b"), [(7, 2), (-7, 2), (7, -2), (-7, -2), (-6, 3)])
@pytest.mark.parametrize("is_fed", [False, True])
def test_division_with_floor_and_truncating_rounding(a, b, is_fed):
    inputs = "int64 a, int64 b" if is_fed else ""
    constants = "" if is_fed else f"<int64 a = {{{a}}}, int64 b = {{{b}}}>"
    graph = f"""g ({inputs}) => (int64 truncated, int64 floored, float real) {constants} {{
        truncated = Div(a, b)
        rest = Mod(a, b)
        multiple = Sub(a, rest)
        floored = Div(multiple, b)
        fa = Cast<to = 1>(a)
        fb = Cast<to = 1>(b)
        ratio = Div(fa, fb)
        real = Floor(ratio)
    }}"""
    feeds = {"a": np.array(a), "b": np.array(b)} if is_fed else {}
    expected = [np.int64(int(a / b)), np.int64(a // b), np.float32(a // b)]
    check(graph, feeds, expected, ops=None if is_fed else [])


def test_the_scalar_part_of_a_tensor_op_folds():
    graph = """g (float[N] x) => (float[N] y) <float b = {2}, float alpha = {0.25}> {
        scaled = Mul(b, alpha)
        y = Sub(x, scaled)
    }"""
    check(graph, {"x": ramp(40)}, [ramp(40) - np.float32(0.5)], ops=["Sub"])


def test_fed_scalars_reach_every_element_and_keep_their_rank():
    graph = """g (float[N,3] x, float b, float alpha) => (float[N,3] y, float root) {
        scaled = Mul(b, alpha)
        root = Sqrt(scaled)
        y = Add(x, root)
    }"""
    feeds = {"x": ramp(700, 3), "b": np.array(8, np.float32), "alpha": np.array(2, np.float32)}
    check(graph, feeds, [ramp(700, 3) + 4, np.float32(4)])
