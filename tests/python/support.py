"""Helpers that the tests share."""

import os
import re
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

import halcast

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/release"
RUNNER = BUILD / "cli/halcast"
LONG = bool(os.environ.get("HALCAST_LONG_TESTS"))  # Selects the full counts and sizes.


def text(graph, opset=21, ir_version=10):
    """Returns the text of a model that holds `graph`."""
    return f'<ir_version: {ir_version}, opset_import: ["" : {opset}]>\n{graph}'


def model(graph, opset=21, ir_version=10):
    """Returns the ModelProto of `graph`, which is in ONNX's text syntax."""
    return onnx.parser.parse_model(text(graph, opset, ir_version))


def run(graph, opset=21, **feeds):
    """Returns the list of outputs that a new session computes."""
    return halcast.Session(model(graph, opset).SerializeToString()).run(None, feeds)


def optimized(proto):
    """Returns the optimised ModelProto, having checked that it is valid."""
    result = onnx.load_from_string(halcast.optimize(proto.SerializeToString()))
    onnx.checker.check_model(result, full_check=True)
    return result


def op_types(proto):
    """Returns the op types of the main graph, in order."""
    return [node.op_type for node in proto.graph.node]


def check(graph, feeds, expected, ops=None, opset=21):
    """Asserts what a graph computes before and after optimisation, and which `ops` are left."""
    original = model(graph, opset)
    result = optimized(original)
    if ops is not None:
        assert op_types(result) == ops
    for proto in (original, result):
        outputs = halcast.Session(proto.SerializeToString()).run(None, feeds)
        for got, want in zip(outputs, expected, strict=True):
            assert_same(got, want)


def ramp(*shape, dtype=np.float32):
    """Returns 0, 1, 2, ... in the given shape."""
    return np.arange(np.prod(shape, dtype=np.int64)).astype(dtype).reshape(shape)


def assert_same(got, want):
    """Asserts equal dtype, shape and values. Zeros must have the same sign; all NaNs are equal."""
    want = np.asarray(want)
    np.testing.assert_array_equal(got, want, strict=True)
    if want.dtype.kind == "f":
        np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


def resident(field):
    """Returns a size in bytes from the process's status, such as VmRSS."""
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) << 10
