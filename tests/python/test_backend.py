"""ONNX's backend interface, and ONNX's own node tests through it."""

import re
import warnings

import numpy as np
import onnx
import pytest
from onnx.backend.test.loader import load_model_tests
from onnx.reference import ReferenceEvaluator
from op_scope import CODES, DOCUMENTED
from support import assert_same, model, ramp

import halcast
from halcast import backend


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def in_scope(test):
    graph = test.model.graph
    nodes = list(nodes_of(graph))
    attributes = [attribute for node in nodes for attribute in node.attribute]
    dtypes = {port.type.tensor_type.elem_type for port in [*graph.input, *graph.output]}
    dtypes |= {attribute.i for attribute in attributes if attribute.name == "to"}
    return (
        all(node.op_type in DOCUMENTED and not node.domain for node in nodes)
        and dtypes <= set(CODES.values())
        and ("training" not in test.name or "zero_ratio" in test.name)
    )


def node_tests():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some overflow on purpose as they are built.
        return [test for test in load_model_tests(kind="node") if in_scope(test)]


def as_array(value):
    is_proto = isinstance(value, onnx.TensorProto)
    return onnx.numpy_helper.to_array(value) if is_proto else np.asarray(value)


NODE_TESTS = node_tests()


def test_the_node_tests_are_found():
    assert len(NODE_TESTS) >= 1221


def data_sets_of(test):
    """LogSoftmax's bodies before opset 29 take Log(1 + tiny), which is 0 in any runtime. Their
    tests still expect the op's own result, so ONNX's evaluator says what those graphs give."""
    if not re.match(r"test_logsoftmax_small.*_float(32|64)_.*_expanded(_ver18)?$", test.name):
        return test.data_sets
    evaluator = ReferenceEvaluator(test.model)
    return [(xs, evaluator.run(None, {"x": xs[0]})) for xs, _ in test.data_sets]


@pytest.mark.parametrize("test", NODE_TESTS, ids=lambda test: test.name)
def test_onnx_node(test):
    prepared = backend.prepare(test.model)
    for inputs, outputs in data_sets_of(test):
        results = prepared.run([as_array(value) for value in inputs])
        for got, want in zip(results, map(as_array, outputs), strict=True):
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            if want.dtype.kind in "biu":
                assert_same(got, want)
            else:
                # ONNX's own runner allows bfloat16 this much.
                rtol = 2**-6 if want.dtype.name == "bfloat16" else test.rtol
                np.testing.assert_allclose(got.astype(float), want.astype(float), rtol, test.atol)


NEGATE = model("g (float[2] x) => (float[2] y) { y = Neg(x) }")


@pytest.mark.parametrize("inputs", [ramp(2), [ramp(2)], {"x": ramp(2)}])
def test_inputs_go_alone_in_order_or_by_name(inputs):
    outputs = backend.run_model(NEGATE, inputs)
    assert_same(outputs[0], -ramp(2))
    assert outputs["y"] is outputs[0]


def test_a_wrong_number_of_inputs_is_an_error():
    with pytest.raises(halcast.Error, match=r"got 2 arrays for the inputs \['x'\]"):
        backend.run_model(NEGATE, [ramp(2), ramp(2)])


def test_run_node_takes_an_opset():
    node = onnx.helper.make_node("Unsqueeze", ["x"], ["y"], axes=[0])
    assert_same(backend.run_node(node, [ramp(2)], opset_version=11)[0], ramp(1, 2))


def test_only_supported_models_on_the_cpu_are_compatible():
    assert backend.is_compatible(NEGATE)
    assert not backend.is_compatible(NEGATE, "CUDA")
    assert not backend.is_compatible(model("g (float[2,2] x) => (float y) { y = Det(x) }"))
