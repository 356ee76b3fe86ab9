"""The optimiser folds no extent or dtype that ONNX Runtime would compute otherwise."""

import re

import numpy as np
import onnx
import pytest
from edge_cases import bent_node, model_of, run_on_cpu_provider, seeds
from onnx import helper, numpy_helper
from op_scope import DOCUMENTED
from support import LONG, ROOT, model, ramp

import halcast

TRUSTED = re.findall(r'^    \{"(\w+)", \w+\},$', (ROOT / "graph/onnx/trust.cpp").read_text(), re.M)


def folded(proto):
    graph = onnx.load_from_string(halcast.optimize(proto)).graph
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}


def count_checked_extents(node, inputs, opset):
    """Asks for each extent and dtype of the outputs, and checks those that become constants."""
    outputs = [name for name in node.output if name]
    results = run_on_cpu_provider(model_of([node], inputs, {}, outputs, opset), inputs)
    nodes, constants, wanted = [node], {"one": np.array(True)}, {}
    for name, result in zip(outputs, results or [], strict=False):
        nodes.append(helper.make_node("CastLike", ["one", name], [f"{name} dtype"]))
        nodes.append(helper.make_node("Shape", [name], [f"{name} shape"]))
        wanted[f"{name} dtype"] = np.ones((), result.dtype)
        for axis, extent in enumerate(result.shape):
            nodes.append(
                helper.make_node("Gather", [f"{name} shape", f"{axis}"], [f"{name} {axis}"])
            )
            constants[f"{axis}"], wanted[f"{name} {axis}"] = np.array(axis), np.array(extent)
    fed = dict(list(inputs.items())[: int("Window" not in node.op_type)])
    constants |= {name: x for name, x in inputs.items() if name not in fed}
    known = folded(model_of(nodes, fed, constants, wanted, opset, shaped=True))
    for name in wanted.keys() & known.keys():
        np.testing.assert_array_equal(known[name], wanted[name], f"{name} of {node}", strict=True)
    return sum(not name.endswith("dtype") for name in wanted.keys() & known.keys())


@pytest.mark.parametrize("op", sorted({*TRUSTED, *DOCUMENTED, "Gemm", "MatMul"} & seeds().keys()))
def test_edge_cases(op):
    count = 3000 if LONG else 200 if op in TRUSTED else 40
    checked = sum(count_checked_extents(*bent_node(op, seed)) for seed in range(count))
    assert checked > 0 or op not in TRUSTED


def test_every_trusted_op_has_edge_cases():
    assert "Conv" in TRUSTED and set(TRUSTED) <= seeds().keys()


@pytest.mark.parametrize(
    ("opset", "width", "node", "folds"),
    [
        (17, 5, "MaxPool<ceil_mode = 1, kernel_shape = [2], strides = [2], pads = [1, 1]>(x)", 0),
        (22, 5, "MaxPool<ceil_mode = 1, kernel_shape = [2], strides = [2], pads = [1, 1]>(x)", 1),
        (17, 5, "AveragePool<kernel_shape = [2], strides = [2], pads = [1, 1]>(x)", 1),
        (17, 640, "Resize(x, , odd)", 0),
        (17, 640, "Resize(x, , twice)", 1),
        (9, 640, "Upsample(x, twice)", 1),
        (17, 1, 'Einsum<equation = "abc,c->abc">(x, twice)', 0),
        (17, 3, 'Einsum<equation = "abc,c->abc">(x, twice)', 1),
        (
            17,
            4,
            'ConvTranspose<auto_pad = "SAME_UPPER", strides = [2], output_padding = [1]>(x, w)',
            0,
        ),
        (17, 4, "ConvTranspose<strides = [2], output_padding = [1]>(x, w)", 1),
        (17, 4, "Slice(x, last, far, two, last)", 0),
    ],
)
def test_an_extent_folds_only_where_all_agree(opset, width, node, folds):
    graph = f"""g (float[1, 1, {width}] x) => (int64[1] width)
        <float[3] odd = {{1, 1, 0.35}}, float[3] twice = {{1, 1, 2}},
         float[1, 1, 3] w = {{1, 2, 3}},
         int64[1] two = {{2}}, int64[1] last = {{-1}}, int64[1] far = {{{2**63 - 1}}}> {{
        y = {node} shape = Shape(y) width = Gather(shape, two) }}"""
    proto, feeds = model(graph, opset), {"x": ramp(1, 1, width)}
    assert ("width" in folded(proto)) == folds
    after = run_on_cpu_provider(onnx.load_from_string(halcast.optimize(proto)), feeds)
    assert after[0] == run_on_cpu_provider(proto, feeds)[0]


def difference_of_extents(x_dims, z_dims):
    proto = model("""g (float[a, b] x, float[a, b] z) => (int64[1] y) {
        p = Shape<end = 1>(x) q = Shape<end = 1>(z) y = Sub(p, q) }""")
    for port, names in zip(proto.graph.input, (x_dims, z_dims), strict=True):
        for dim, name in zip(port.type.tensor_type.shape.dim, names, strict=True):
            dim.dim_param = name
    return folded(proto).get("y")


@pytest.mark.parametrize("name", ["None", "none", "-1", "*", "?", "...", "<unknown>", "dynamic"])
def test_a_placeholder_is_not_one_size(name):
    assert difference_of_extents([name, "b"], [name, "b"]) is None


def test_a_name_is_one_size_unless_an_input_repeats_it():
    assert difference_of_extents(["unk__7", "b"], ["unk__7", "b"]) == [0]
    assert difference_of_extents(["size", "b"], ["size", "size"]) is None
