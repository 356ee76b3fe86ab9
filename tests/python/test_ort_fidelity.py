"""Where the CPU provider runs a model, the plug-in gives the same answer within rounding."""

import numpy as np
import onnxruntime
import pytest
from edge_cases import bent_node, model_of, quiet_options, run_on_cpu_provider, seeds
from onnx import helper
from op_scope import DOCUMENTED
from support import LONG, assert_same, model, ramp
from test_ort import CHAIN, CPU, OURS, draw, plugged, profile, python  # noqa: F401

import halcast

# Formulas of several steps, in which an infinity becomes a NaN or stays, by the order of the steps.
COMPOSITE = {"BatchNormalization", "LayerNormalization", "ReduceLogSumExp"}


def assert_close(got, want, case, scale=1.0, composite=False):
    assert (got.dtype, got.shape) == (want.dtype, want.shape), case
    if want.dtype.kind != "f":
        return np.testing.assert_array_equal(got, want, case)
    if composite:
        got, want = (np.where(np.isfinite(y), y, np.nan) for y in (got, want))
    tolerance = {2: 4e-3, 4: 1e-4, 8: 1e-6}[want.itemsize]
    np.testing.assert_allclose(got.astype(float), want, tolerance, tolerance * scale, err_msg=case)


def assert_faithful(proto, feeds):
    wanted = run_on_cpu_provider(proto, feeds)
    results = halcast.ort.session(proto, sess_options=quiet_options()).run(None, feeds)
    for got, want in zip(results, wanted, strict=True):
        assert_close(got, want, "")


def leaves_memory_unwritten(node, inputs):
    """The CPU provider makes room for an empty part whose other extents differ, and skips it."""
    if node.op_type != "Concat":
        return False
    empty = [x for x in inputs.values() if x.size == 0]
    return any(x.shape[node.attribute[0].i % max(x.ndim, 1)] for x in empty)


@pytest.mark.parametrize("op", sorted(DOCUMENTED.keys() & seeds().keys()))
def test_edge_cases(op):
    for seed in range(3000 if LONG else 60):
        node, inputs, opset = bent_node(op, seed)
        first, *others = filter(None, node.output)
        # The plug-in takes a Transpose, and with it a node that it would not take alone.
        nodes = [node, helper.make_node("Transpose", [first], ["turned"])]
        proto = model_of(nodes, inputs, {}, ["turned", *others], opset)
        wanted = run_on_cpu_provider(proto, inputs)
        if wanted is None or leaves_memory_unwritten(node, inputs):
            continue
        results = halcast.ort.session(proto, sess_options=quiet_options()).run(None, inputs)
        # The CPU provider subtracts the mean after scaling, so large means cancel.
        sizes = [abs(x[np.isfinite(x)]).max(initial=1) for x in inputs.values() if op in COMPOSITE]
        for got, want in zip(results, wanted, strict=True):
            assert_close(got, want, f"seed {seed}", max(sizes, default=1), op in COMPOSITE)


@pytest.mark.parametrize(
    ("opset", "node", "x"),
    [
        (
            8,
            "MeanVarianceNormalization<across_channels = 1, normalize_variance = 0>(x)",
            (1, 2, 1, 2),
        ),
        (12, "LayerNormalization(x, row)", (2, 3)),
        (18, "Slice(x, last, far, first, last)", (4,)),
        (18, "ReduceSum(x, repeated)", (2, 3)),
        (18, "Squeeze(x, repeated)", (1, 3)),
        (18, "ReduceMean(x, first)", (0, 3)),
        (18, "Concat<axis = 0>(x, matrix)", (0, 7)),
        (18, "PRelu(x, matrix)", (3,)),
        (18, "ConstantOfShape<value = float[1] {7}>(table)", (3,)),
    ],
)
def test_what_the_specification_forbids_or_defines_otherwise(opset, node, x):
    proto = model(
        f"""g (float[] x) => (float[] z)
        <int64[1] last = {{-1}}, int64[1] far = {{{2**63 - 1}}}, int64[1] first = {{0}},
         int64[2] repeated = {{0, 0}}, int64[1, 2] table = {{2, 3}}, float[3] row = {{1, 2, 3}},
         float[2, 3] matrix = {{1, 2, 3, 4, 5, 6}}> {{ y = {node} a = Abs(y) z = Neg(a) }}""",
        opset,
    )
    assert_faithful(proto, {"x": ramp(*x) - 2})


def test_a_dropout_that_may_train_is_left():
    proto = model("""g (float[n] x, bool train) => (float[n] z, bool[n] kept) <float rate = {0.5}> {
        a = Abs(x) y, kept = Dropout(a, rate, train) b = Abs(y) z = Neg(b) }""")
    z, kept = halcast.ort.session(proto).run(None, {"x": ramp(64), "train": np.array(True)})
    assert 0 < kept.sum() < 64
    np.testing.assert_array_equal(z, -2 * ramp(64) * kept)


@pytest.mark.parametrize(
    ("ports", "nodes", "regions"),
    [
        ("float16[2, 2] x) => (float16[2, 2]", "s = Mul(x, x) t = Add(s, s) y = Sqrt(t)", 1),
        (
            "float16[2, 2] x) => (float16[2, 2]",
            "s = Mul(x, x) t = Add(s, s) p = MatMul(t, x) r = Sqrt(p) y = Sqrt(r)",
            0,
        ),
        (
            "float16[2, 2] x) => (float16[2, 2]",
            """s = Mul(x, x) w = Cast<to = 1>(s) p = MatMul(w, w) r = Sqrt(p) h = Cast<to = 10>(r)
            t = Add(h, s) y = Sqrt(t)""",
            0,
        ),
        (
            "float[2, 2] x) => (float[2, 2]",
            "s = Mul(x, x) h = Cast<to = 10>(s) r = Sqrt(h) y = Cast<to = 1>(r)",
            1,
        ),
        (
            "float[2, 2] x) => (float[2, 2]",
            "s = Mul(x, x) h = Cast<to = 10>(s) y = Cast<to = 1>(h)",
            1,
        ),
    ],
    ids=["whole", "around_a_product", "out_and_back", "cast_that_holds", "cast_that_rounds"],
)
def test_a_stretch_of_float16_is_taken_whole_or_not_at_all(ports, nodes, regions, profile):  # noqa: F811
    proto = model(f"g ({ports} y) {{ {nodes} }}")
    feeds = {"x": np.array([[300, 1], [2, 400]], "f2" if "16" in ports else "f4")}
    assert_faithful(proto, feeds)
    assert len(profile(proto, feeds)[OURS]) == regions


@pytest.mark.parametrize(
    "node", ["LayerNormalization (h, s, s)", "GroupNormalization <num_groups = 1> (h, s, s)"]
)
def test_a_cast_to_float16_overflows_before_a_norm_as_it_does_in_the_runtime(node):
    proto = model(f"""g (float[1, 2] x, float16[2] s) => (float16[1, 2] y) {{
        h = Cast <to = 10> (x) y = {node} }}""")
    assert_faithful(proto, {"x": np.array([[1e6, 1]], "f4"), "s": np.ones(2, "f2")})


def test_one_buffer_bound_as_input_and_output():
    proto = model("g (float[n, n] x) => (float[n, n] z) { y = Transpose(x) z = Neg(y) }")
    session = halcast.ort.session(proto)
    value, binding = onnxruntime.OrtValue.ortvalue_from_numpy(ramp(256, 256)), session.io_binding()
    binding.bind_ortvalue_input("x", value)
    binding.bind_ortvalue_output("z", value)
    session.run_with_iobinding(binding)
    assert_same(value.numpy(), -ramp(256, 256).T)


def test_ops_are_excluded_by_name(profile):  # noqa: F811
    def load(proto, options):
        return halcast.ort.session(proto, sess_options=options, exclude=["Exp", "Max"])

    ran = profile(CHAIN, draw(CHAIN), load)
    assert (len(ran[OURS]), sorted(ran[CPU])) == (
        1,
        ["Exp", "Max", "Sub"],
    )  # A lone Sub is not worth taking.
    with pytest.raises(Exception, match='names "Sofmax"'):
        halcast.ort.session(CHAIN, exclude="Sofmax")


def test_an_unknown_option_is_an_error():
    with pytest.raises(Exception, match='no option "compiled"'):
        plugged(CHAIN, onnxruntime.SessionOptions(), compiled="1")


def test_options_serve_several_sessions_and_keep_their_threads():
    options = quiet_options()
    for _ in range(2):
        session = halcast.ort.session(CHAIN, sess_options=options)
        assert session.get_providers() == [OURS, CPU]
        assert session.get_session_options().intra_op_num_threads == 1


def test_registering_twice_is_harmless():
    assert python(f"""
import halcast, onnxruntime as ort
halcast.ort.register(), halcast.ort.register()
ort.register_execution_provider_library("{OURS}", halcast.ort.get_library_path())
options = ort.SessionOptions()
options.add_provider_for_devices([d for d in ort.get_ep_devices() if d.ep_name == "{OURS}"], {{}})
print(ort.InferenceSession({CHAIN.SerializeToString()!r}, options).get_providers()[0])""") == [OURS]
