"""Every version of every op runs on every combination of dtypes that its schema allows."""

import itertools

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from onnx.reference import ReferenceEvaluator
from op_scope import CODES, DOCUMENTED, OLDEST_OPSET, SCHEMAS, allowed_codes

import halcast

MATRIX = [[1, 2, 3], [3, 1, 2]]
IMAGE = np.arange(32).reshape(2, 4, 2, 2) % 7
CHANNELS = [1, 2, 3, 4]
FRACTIONS = np.divide(MATRIX, 4)

# Inputs and attributes by the schema's names, so one entry serves all versions of an op. A required
# input that is left out here is MATRIX.
SAMPLES = {
    **{op: {"input": FRACTIONS} for op in ("Acos", "Asin", "Atanh")},
    **{op: {"size": 5} for op in ("BlackmanWindow", "HannWindow")},
    **{op: {"axes": [1]} for op in SCHEMAS if op.startswith("Reduce")},
    "BatchNormalization": {"X": IMAGE, "is_test": 1}
    | dict.fromkeys(["scale", "B", "mean", "var", "input_mean", "input_var"], CHANNELS),
    "BitShift": {"direction": "LEFT"},
    "CenterCropPad": {"shape": [4, 1]},
    "Clip": {"min": 2.0, "max": 2.0},
    "Concat": {"axis": 1},
    "ConstantOfShape": {"input": [2, 3]},
    "DepthToSpace": {"input": IMAGE, "blocksize": 2},
    "DequantizeLinear": {"x_scale": 2, "x_zero_point": 0},
    "Dropout": {"is_test": 1},
    "Expand": {"shape": [2, 1, 1]},
    "HammingWindow": {"size": 5, "alpha": 25 / 46, "beta": 21 / 46},  # Fixed so before opset 29.
    "Gather": {"indices": [1, 1, 0]},
    "GatherElements": {"indices": [[1, 1, 0]]},
    "GatherND": {"indices": [[1, 2], [0, 1]]},
    "GroupNormalization": {"X": IMAGE, "scale": CHANNELS, "bias": CHANNELS, "num_groups": 4},
    "MeanVarianceNormalization": {"X": IMAGE},
    "NegativeLogLikelihoodLoss": {"target": [2, 0], "weight": [1, 2, 3]},
    "OneHot": {"depth": 4, "values": [0, 1]},
    "Pad": {"pads": [1, 0, 0, 2]},
    "QuantizeLinear": {"y_scale": 2, "y_zero_point": 3},
    "Range": {"start": 1, "limit": 8, "delta": 2},
    "Reshape": {"shape": [3, 2]},
    "RotaryEmbedding": {"X": IMAGE} | dict.fromkeys(["cos_cache", "sin_cache"], IMAGE[:, 0, :, :1]),
    "Shrink": {"lambd": 1.5, "bias": 0.5},
    "Slice": {"starts": [1, 1], "ends": [2, 3]},
    "SoftmaxCrossEntropyLoss": {"labels": [2, 0]},
    "SpaceToDepth": {"input": IMAGE, "blocksize": 2},
    "Split": {"split": [2]},
    "Squeeze": {"data": [MATRIX], "axes": [0]},
    "Tile": {"repeats": [2, 3]},
    "Unsqueeze": {"axes": [1]},
}

# The attribute that chooses the result's dtype.
RESULT_ATTRIBUTES = ["to", "dtype", "output_datatype", "output_dtype", "value"]
HALVES = {TensorProto.FLOAT16: 2**-10, TensorProto.BFLOAT16: 2**-7}
REFERENCE_NEEDS_FLOAT32 = {"MeanVarianceNormalization", "OneHot", "ReduceLogSum", "ReduceLogSumExp"}


def array_of(values, code):
    return np.asarray(values).astype(helper.tensor_dtype_to_np_dtype(code))


def inputs_of(schema):
    sample = SAMPLES.get(schema.name, {})
    inputs = [p for p in schema.inputs if p.option.name != "Optional" or p.name in sample]
    return inputs * 3 if inputs and inputs[0].option.name == "Variadic" else inputs


def bindings_of(schema):
    """Yields each way to give the schema's type variables a dtype."""
    parameters = {p.type_str: p for p in [*inputs_of(schema), schema.outputs[0]]}
    for codes in itertools.product(*map(allowed_codes, parameters.values())):
        binding = dict(zip(parameters, codes, strict=True))
        if schema.name != "BitCast" or len({array_of(0, code).itemsize for code in codes}) == 1:
            yield binding


def sample_of(schema, binding):
    """Returns a model of one node, and its feeds."""
    sample = SAMPLES.get(schema.name, {})
    feeds = {
        f"x{at}": array_of(sample.get(p.name, MATRIX), binding[p.type_str])
        for at, p in enumerate(inputs_of(schema))
    }
    result = binding[schema.outputs[0].type_str]
    attributes = {name: value for name, value in sample.items() if name in schema.attributes}
    if schema.name != "Pad":
        fill = onnx.numpy_helper.from_array(array_of([1], result))
        for name in set(RESULT_ATTRIBUTES) & set(schema.attributes):
            attributes[name] = fill if name == "value" else result
    graph = helper.make_graph(
        [helper.make_node(schema.name, feeds, ["y"], **attributes)],
        "g",
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for name, x in feeds.items()
        ],
        [helper.make_tensor_value_info("y", result, None)],
    )
    opset = helper.make_opsetid("", max(schema.since_version, OLDEST_OPSET))
    return helper.make_model(graph, opset_imports=[opset]), feeds


def reference(schema, binding):
    """What ONNX's evaluator gives for the op's newest version, in float32 for 16-bit floats."""

    def stand_in(name):
        narrow = binding[name] in HALVES and schema.name != "BitCast"
        fussy = schema.name in REFERENCE_NEEDS_FLOAT32 and name.startswith("T")
        return TensorProto.FLOAT if narrow or fussy else binding[name]

    newest = SCHEMAS[schema.name][-1]
    old, new = ([version.outputs[0], *inputs_of(version)] for version in (schema, newest))
    codes = {p.type_str: allowed_codes(p)[-1] for p in new}
    codes |= {p.type_str: stand_in(was.type_str) for was, p in zip(old, new, strict=False)}
    model, feeds = sample_of(newest, codes)
    return ReferenceEvaluator(model).run(None, feeds)[0]


@pytest.mark.parametrize("op", sorted(DOCUMENTED.keys() - {"If"}))
def test_every_version_and_dtype_matches_the_reference(op):
    for schema in SCHEMAS[op]:
        for binding in bindings_of(schema):
            model, feeds = sample_of(schema, binding)
            (got,) = halcast.Session(model, threads=1).run(None, feeds)
            result = binding[schema.outputs[0].type_str]
            want = array_of(reference(schema, binding), result)
            case = f"{op}-{schema.since_version} {binding}"
            assert (got.dtype, got.shape) == (want.dtype, want.shape), case
            tolerance = HALVES.get(result, 1e-6)
            np.testing.assert_allclose(
                got.astype(float), want.astype(float), tolerance, 1e-6, err_msg=case
            )


@pytest.mark.parametrize("op", sorted(DOCUMENTED.keys() - {"If"}))
def test_the_optimiser_infers_the_dtype_that_onnx_does(op):
    for schema in SCHEMAS[op]:
        for binding in bindings_of(schema):
            model, _ = sample_of(schema, binding)
            result = model.graph.output.pop().type.tensor_type.elem_type
            inferred = onnx.shape_inference.infer_shapes(model).graph.value_info
            model.graph.node.append(helper.make_node("Cast", ["y"], ["z"], to=result))
            model.graph.output.append(helper.make_tensor_value_info("z", result, None))
            nodes = onnx.load_from_string(halcast.optimize(model)).graph.node
            if inferred and inferred[0].type.tensor_type.elem_type not in (result, 0):
                assert nodes[-1].op_type == "Cast", f"{op}-{schema.since_version} {binding}"


def test_the_docs_list_exactly_the_ops_that_load():
    def loads(op):
        outputs = [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)]
        inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, None)]
        graph = helper.make_graph([helper.make_node(op, ["x"], ["y"])], "g", inputs, outputs)
        try:
            halcast.Session(helper.make_model(graph))
        except halcast.Error as error:
            return not isinstance(error, halcast.UnsupportedError)
        return True

    assert set(filter(loads, SCHEMAS.keys() - {"Constant"})) == DOCUMENTED.keys() - {"Constant"}


GROUPS = {
    "all": CODES.keys(),
    "numbers": CODES.keys() - {"tensor(bool)"},
    "floats": {name for name in CODES if "float" in name or "double" in name},
    "integers": {name for name in CODES if "int" in name},
    "float32": {"tensor(float)"},
    "float64": {"tensor(double)"},
}


@pytest.mark.parametrize("op", sorted(DOCUMENTED))
def test_the_rows_take_the_dtypes_of_the_schemas(op):
    words = DOCUMENTED[op].split(", ")
    documented = {name for word in words for name in GROUPS.get(word, [f"tensor({word})"])}
    first = [(schema.inputs or schema.outputs)[0] for schema in SCHEMAS[op]]
    assert documented >= {name for p in first for name in p.types if name in CODES}
