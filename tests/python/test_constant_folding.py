"""Constants fold through the kernels, and never into much larger constants."""

import numpy as np
import pytest
from onnx import numpy_helper
from support import assert_same, check, model, op_types, optimized, ramp, run

import halcast


def with_constants(graph, **arrays):
    proto = model(graph)
    proto.graph.initializer.extend(numpy_helper.from_array(a, name) for name, a in arrays.items())
    return proto


@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3])
@pytest.mark.parametrize("indices", [1, -2, [0], [-1, 0, 1], [[1, -1], [-2, 0]], []])
@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_gather_folds_for_indices_of_any_rank_on_any_axis(axis, indices, dtype):
    table, index = ramp(2, 3, 4), np.array(indices, dtype)
    want = np.take(table, index, axis)
    graph = f"g () => (float{list(want.shape)} y) {{ y = Gather<axis = {axis}>(table, index) }}"
    result = optimized(with_constants(graph, table=table, index=index))
    assert op_types(result) == []
    assert_same(numpy_helper.to_array(result.graph.initializer[0]), want)


@pytest.mark.parametrize("op", ["Exp", "Log", "Tanh", "Sigmoid", "Softmax", "ReduceSum"])
def test_folding_gives_the_bits_that_running_does(op):
    x = np.random.default_rng(0).uniform(0.1, 9, 1000).astype(np.float32)
    result = optimized(with_constants(f"g () => (float[?] y) {{ y = {op}(x) }}", x=x))
    (want,) = run(f"g (float[N] x) => (float[?] y) {{ y = {op}(x) }}", x=x)
    assert_same(numpy_helper.to_array(result.graph.initializer[0]), want)


@pytest.mark.parametrize(
    "node",
    [
        "Expand(one, shape)",
        "ConstantOfShape(shape)",
        "Tile(one, shape)",
        "Add(column, row)",
        "Gather(row, zeros)",
    ],
)
def test_a_small_constant_does_not_become_a_large_one(node):
    proto = with_constants(
        f"g () => (float[200,200] y) {{ y = {node} }}",
        one=ramp(1, 1),
        shape=np.int64([200, 200]),
        column=ramp(200, 1),
        row=ramp(1, 200),
        zeros=np.zeros(200, np.int64),
    )
    assert optimized(proto).ByteSize() <= proto.ByteSize()


def test_a_weight_is_not_copied_while_something_else_reads_it():
    graph = """g (float[64,64] x) => (float[64,64] y, float[64,64] z) {
        y = Transpose(weight)
        z = Add(x, weight)
    }"""
    assert op_types(optimized(with_constants(graph, weight=ramp(64, 64)))) == ["Transpose", "Add"]


def test_a_vast_constant_is_refused_when_run_and_left_when_optimised():
    graph = """g () => (float[?,?] y) <int64[2] shape = {100000000, 100000000}> {
        y = ConstantOfShape(shape)
    }"""
    assert op_types(optimized(model(graph))) == ["ConstantOfShape"]
    with pytest.raises(halcast.Error, match="memory"):
        run(graph)


def test_a_failing_node_stays_and_fails_only_if_its_branch_is_taken():
    graph = """g (bool pick) => (int32 y) <int32 one = {1}, int32 zero = {0}> {
        y = If(pick) <
            then_branch = yes () => (int32 bad) { bad = Div(one, zero) },
            else_branch = no () => (int32 good) { good = Add(one, one) }
        >
    }"""
    check(graph, {"pick": np.array(False)}, [np.int32(2)], ops=["If"])
    with pytest.raises(halcast.Error, match=r'"bad" \(Div\)'):
        run(graph, pick=np.array(True))


def test_a_default_that_a_feed_can_replace_does_not_fold():
    graph = "g (float k) => (float y) <float k = {1}> { y = Neg(k) }"
    check(graph, {}, [np.float32(-1)], ops=["Neg"])
    check(graph, {"k": np.array(5, np.float32)}, [np.float32(-5)])


def test_before_ir_version_4_such_an_input_is_a_constant():
    proto = model("g (float k) => (float y) <float k = {1}> { y = Neg(k) }", 9, ir_version=3)
    result = optimized(proto)
    assert op_types(result) == ["Constant"]
    assert result.graph.input == proto.graph.input
    assert_same(halcast.Session(result.SerializeToString()).run(None, {})[0], np.float32(-1))


def test_quantised_weights_and_random_ops_stay():
    graph = """g () => (float[2] y) <int8[2] q = {1, 2}, float scale = {0.5}> {
        weight = DequantizeLinear(q, scale)
        a = RandomUniformLike(scale)
        b = RandomUniformLike(scale)
        y = Sum(weight, a, b)
    }"""
    assert op_types(optimized(model(graph))) == op_types(model(graph))
