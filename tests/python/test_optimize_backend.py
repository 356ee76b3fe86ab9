"""Every model among ONNX's backend tests survives `optimize`, and still gives its outputs."""

import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime as ort
import pytest
from onnx import numpy_helper
from onnx.backend.test.loader import DATA_DIR, load_model_tests

import halcast

NEWEST_ORT_IR = 13


def stored_case(test):
    folder = Path(test.model_dir)
    data = [
        [onnx.load_tensor(path) for path in sorted(folder.glob(f"test_data_set_0/{side}_*.pb"))]
        for side in ("input", "output")
    ]
    return onnx.load(folder / "model.onnx"), *data


def load_tests():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Some overflow on purpose as they are built.
        return [test for kind in ("node", "simple") for test in load_model_tests(kind=kind)]


def plain(value):
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return np.asarray(value) if isinstance(value, np.generic) else value


def run(proto, feeds):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    older = onnx.ModelProto(ir_version=min(proto.ir_version, NEWEST_ORT_IR))
    data = proto.SerializeToString() + older.SerializeToString()  # The later field wins.
    session = ort.InferenceSession(data, options, ["CPUExecutionProvider"])
    return session.run(None, feeds)


def assert_close(got, want, test):
    want = plain(want)
    if isinstance(want, list):
        for pair in zip(got, want, strict=True):
            assert_close(*pair, test)
    elif want is None:
        assert got is None
    elif want.dtype.kind == "f":
        np.testing.assert_allclose(got, want, test.rtol, test.atol, strict=True)
    else:
        assert got.dtype == want.dtype or want.dtype.kind in "OU"
        assert (got.shape, got.tolist()) == (want.shape, want.tolist())


def succeeds(action):
    try:
        action()
    except Exception:
        return False
    return True


def check_valid(proto):
    """Returns the optimised model, which is as valid as `proto` and has its interface."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the graph stays as it is")
        result = onnx.load_from_string(halcast.optimize(proto))
    if succeeds(lambda: onnx.checker.check_model(proto, full_check=True)):
        onnx.checker.check_model(result, full_check=True)
    assert result.graph.output == proto.graph.output
    assert result.graph.input[: len(proto.graph.input)] == list(proto.graph.input)
    assert result.opset_import == proto.opset_import
    return result


def with_constant_inputs(proto, feeds):
    """Returns the model with its tensor inputs as initializers, and the other feeds."""
    constant = onnx.ModelProto()
    constant.CopyFrom(proto)
    constant.ir_version = max(proto.ir_version, 4)
    rest = {name: value for name, value in feeds.items() if not isinstance(value, np.ndarray)}
    rest |= {i.name: feeds[i.name] for i in proto.graph.input if i.type.HasField("optional_type")}
    for name in feeds.keys() - rest.keys():
        constant.graph.initializer.append(numpy_helper.from_array(feeds[name], name))
    del constant.graph.input[:]
    constant.graph.input.extend(port for port in proto.graph.input if port.name in rest)
    return constant, rest


def count_comparisons(test):
    """Checks the model as it is and with constant inputs. Returns how many changed and ran."""
    proto, inputs, outputs = (test.model, *test.data_sets[0]) if test.model else stored_case(test)
    weights = {tensor.name for tensor in proto.graph.initializer}
    names = [port.name for port in proto.graph.input if port.name not in weights]
    feeds = dict(zip(names, map(plain, inputs), strict=False))
    if any(port.type.HasField("sequence_type") for port in proto.graph.input) and not test.model:
        feeds = {}  # The stored files are no tensors.

    def check_outputs(model, fed):
        assert_close(run(model, fed), list(outputs), test)

    compared = 0
    for model, fed in [(proto, feeds), with_constant_inputs(proto, feeds)]:
        result = check_valid(model)
        if result != model and succeeds(lambda model=model, fed=fed: check_outputs(model, fed)):
            check_outputs(result, fed)
            compared += 1
    return compared


def test_every_backend_model_survives():
    compared, failures = 0, {}
    for test in load_tests():
        try:
            compared += count_comparisons(test)
        except Exception as error:
            failures[test.name] = str(error)
    assert failures == {}
    assert compared > 1500


@pytest.mark.parametrize("path", sorted(Path(DATA_DIR).glob("light/*.onnx")), ids=lambda p: p.stem)
def test_a_whole_network_stays_valid_and_small(path):
    proto = onnx.load(path)
    assert len(check_valid(proto).graph.node) <= len(proto.graph.node)
