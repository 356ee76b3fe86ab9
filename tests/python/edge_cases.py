"""ONNX's node tests, bent at random into edge cases: empty axes, extreme values, older opsets."""

import functools
import warnings

import numpy as np
import onnx
import onnxruntime
from onnx import AttributeProto, helper, numpy_helper
from onnx.backend.test.loader import load_model_tests
from op_scope import CODES, OLDEST_OPSET, SCHEMAS

NEWEST_RUNTIME_OPSET = 26
SMALL = [0, 0, 1, 1, 2, 3, 5, -1, -1, -2, -3, -7]
VAST = [2**31 - 1, -(2**31), 2**63 - 1, -(2**63)]
REALS = [0.0, -0.0, 0.35, 0.7, 0.5, -0.5, 1, -1, 1.5, 2.5, -2.5, 300, -300, 7e4, -3e9, 1e-30]
SPECIAL = [np.nan, np.inf, -np.inf]
# A vast value in these would only ask for memory.
SIZED_BY_INPUTS = {
    "BlackmanWindow",
    "CenterCropPad",
    "ConstantOfShape",
    "Expand",
    "HammingWindow",
    "HannWindow",
    "OneHot",
    "Pad",
    "Range",
    "Tile",
}
# With other values of these, ONNX Runtime crashes or returns memory that it never wrote.
UNBENT = {"to", "dtype", "saturate", "batch_dims", "training_mode", "rotary_embedding_dim"}
# ONNX Runtime crashes on these if an input is empty or has another rank.
FRAGILE = {
    "ConvTranspose",
    "GRU",
    "InstanceNormalization",
    "LSTM",
    "RNN",
    "ReverseSequence",
    "RoiAlign",
}
WINDOW_LISTS = {"dilations", "kernel_shape", "output_padding", "pads", "strides"}
DTYPES = [
    np.dtype(code)
    for code in ["f2", "f4", "f4", "f8", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "i8", "u8"]
]


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.array(value)


@functools.cache
def seeds():
    """Maps each op to its node tests that are one node on small tensors, as (node, inputs)."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some overflow on purpose as they are built.
        tests = load_model_tests(kind="node")
    found = {}
    for test in tests:
        graph = test.model.graph
        codes = {port.type.tensor_type.elem_type for port in [*graph.input, *graph.output]}
        if len(graph.node) == 1 and not graph.node[0].domain and codes <= set(CODES.values()):
            values = zip(graph.input, test.data_sets[0][0], strict=True)
            inputs = {port.name: as_array(value) for port, value in values}
            if all(x.size < 5000 and x.dtype.name != "bfloat16" for x in inputs.values()):
                found.setdefault(graph.node[0].op_type, []).append((graph.node[0], inputs))
    return found


def _bend_values(rng, x, vast):
    if x.dtype.kind == "b":
        return np.asarray(rng.random(x.shape) < 0.5)
    pool = REALS + SPECIAL * rng.integers(2) if x.dtype.kind == "f" else SMALL + VAST * vast
    return np.where(rng.random(x.shape) < 0.5, rng.choice(pool, x.shape).astype(x.dtype), x)


def _bend_shape(rng, x, op):
    shape = list(x.shape)
    # A long list of extents would only ask for memory.
    extents = (
        [0, 0, 1, 1, 2, 5] if op in SIZED_BY_INPUTS and x.ndim == 1 else [0, 0, 1, 1, 2, 7, 20, 37]
    )
    if shape and (op in FRAGILE or rng.random() < 0.8):
        shape[rng.integers(len(shape))] = max(rng.choice(extents), int(op in FRAGILE))
    elif op not in FRAGILE:
        shape = shape[1:] if shape and rng.random() < 0.6 else [rng.choice([1, 2]), *shape]
    return np.resize(x, shape)


def _bend_attribute(rng, attribute):
    if attribute.name in UNBENT:
        return
    if attribute.name == "auto_pad":
        attribute.s = rng.choice([b"NOTSET", b"SAME_UPPER", b"SAME_LOWER", b"VALID"])
    elif attribute.name in WINDOW_LISTS:
        least = int("pad" not in attribute.name)
        attribute.ints[:] = rng.integers(least, least + 3, len(attribute.ints))
    elif attribute.type == AttributeProto.INT:
        attribute.i = rng.choice(SMALL)
    elif attribute.type == AttributeProto.FLOAT:
        attribute.f = rng.choice(REALS[2:11])
    elif attribute.type == AttributeProto.INTS:
        values = np.resize(attribute.ints, max(len(attribute.ints) + rng.integers(-1, 2), 0))
        attribute.ints[:] = _bend_values(rng, values.astype(np.int64), vast=False)


def _fit_to_schema(node, inputs, schema):
    """Moves lists between inputs and attributes, as the op's version has them."""
    newest = SCHEMAS[node.op_type][-1]
    for at in reversed(range(len(schema.inputs), min(len(node.input), len(newest.inputs)))):
        name, x = newest.inputs[at].name, inputs.pop(node.input.pop(), None)
        if x is not None and name in schema.attributes and x.size:
            is_list = schema.attributes[name].type == AttributeProto.INTS
            value = x.astype(np.int64).ravel().tolist() if is_list else float(x.flat[0])
            node.attribute.append(helper.make_attribute(name, value))
    kept = [a for a in node.attribute if a.name in schema.attributes]
    node.ClearField("attribute")
    node.attribute.extend(kept)


@np.errstate(all="ignore")
def bent_node(op, seed):
    """Returns a node, its inputs by name, and an opset. It need not be valid."""
    rng = np.random.default_rng(seed)
    original, inputs = seeds()[op][rng.integers(len(seeds()[op]))]
    node, inputs = onnx.NodeProto(), dict(inputs)
    node.CopyFrom(original)
    versions = [s for s in SCHEMAS[op] if s.since_version <= NEWEST_RUNTIME_OPSET] or SCHEMAS[op]
    schema = versions[rng.integers(len(versions))]
    given = {attribute.name for attribute in node.attribute}
    for name, attribute in sorted(schema.attributes.items()):
        if name not in given and attribute.default_value.type and rng.random() < 0.3:
            node.attribute.append(attribute.default_value)
    for name in sorted(WINDOW_LISTS & schema.attributes.keys() - given):
        if rng.random() < 0.3 and inputs:
            count = (next(iter(inputs.values())).ndim - 2) * (2 if name == "pads" else 1)
            node.attribute.append(helper.make_attribute(name, [1] * max(count, 1)))
    if inputs and rng.random() < 0.5:
        old, new = next(iter(inputs.values())).dtype, DTYPES[rng.integers(len(DTYPES))]
        inputs = {name: x.astype(new) if x.dtype == old else x for name, x in inputs.items()}
    for at, (name, x) in enumerate(inputs.items()):
        x = _bend_shape(rng, x, op) if rng.random() < 0.3 else x
        inputs[name] = (
            _bend_values(rng, x, vast=op not in SIZED_BY_INPUTS or (at == 0 and x.ndim > 1))
            if rng.random() < 0.4
            else x
        )
    _fit_to_schema(node, inputs, schema)
    for attribute in node.attribute:
        if rng.random() < (0.5 if "strides" in schema.attributes else 0.25):
            _bend_attribute(rng, attribute)
    return node, inputs, max(schema.since_version, OLDEST_OPSET + 1)


def model_of(nodes, feeds, constants, outputs, opset, shaped=False):
    def port(name, x):
        code = helper.np_dtype_to_tensor_dtype(x.dtype)
        return helper.make_tensor_value_info(name, code, x.shape if shaped else None)

    graph = helper.make_graph(
        nodes,
        "g",
        [port(name, x) for name, x in feeds.items()],
        [onnx.ValueInfoProto(name=name) for name in outputs],
        [numpy_helper.from_array(x, name) for name, x in constants.items()],
    )
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", opset)])


def quiet_options():
    """For ONNX Runtime as its kernels are: with no rewrites, which trust ONNX's inference."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return options


def run_on_cpu_provider(proto, feeds):
    """Returns None if it refuses the model or the feeds."""
    try:
        session = onnxruntime.InferenceSession(proto.SerializeToString(), quiet_options())
        return session.run(None, feeds)
    except Exception:  # ONNX Runtime's errors have no base of their own.
        return None
