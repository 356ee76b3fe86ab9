"""Single ops: accuracy where textbook formulas fail, old opsets, corners and bad nodes."""

import itertools

import ml_dtypes
import mpmath
import numpy as np
import pytest
from onnx import helper
from support import assert_same, ramp, run

import halcast
from halcast import backend

INT64 = np.iinfo(np.int64)


def apply(op, *inputs, opset=24, outputs=1, **attributes):
    """Runs one node. None is an absent input."""
    names = ["" if x is None else f"x{at}" for at, x in enumerate(inputs)]
    node = helper.make_node(op, names, [f"y{at}" for at in range(outputs)], "n", **attributes)
    arrays = [np.asarray(x) for x in inputs if x is not None]
    results = backend.run_node(node, arrays, opset_version=opset)
    return results[0] if outputs == 1 else results


def f32(values):
    return np.array(values, np.float32)


def softplus(x):
    return mpmath.log1p(mpmath.exp(x))


def tanh_gelu(x):
    return x / 2 * (1 + mpmath.tanh(mpmath.sqrt(2 / mpmath.pi) * (x + x**3 * 44715 / 10**6)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("op", "attributes", "formula", "ulps"),
    [
        ("Softplus", {}, softplus, 8),
        ("Mish", {}, lambda x: x * mpmath.tanh(softplus(x)), 8),
        ("Elu", {}, lambda x: x if x > 0 else mpmath.expm1(x), 4),
        (
            "Selu",
            {"alpha": 2.0, "gamma": 3.0},
            lambda x: 3 * (x if x > 0 else 2 * mpmath.expm1(x)),
            5,
        ),
        ("Celu", {"alpha": 2.0}, lambda x: x if x > 0 else 2 * mpmath.expm1(x / 2), 4),
        ("HardSwish", {}, lambda x: x * min(max(x / 6 + 0.5, 0), 1), 2),
        # Rounding the exponent of a tail costs as many ULP as the exponent is large.
        ("Gelu", {}, lambda x: x * mpmath.ncdf(x), 64),
        ("Gelu", {"approximate": "tanh"}, tanh_gelu, 64),
    ],
)
def test_activations_keep_their_digits_in_the_tails(op, attributes, formula, ulps, dtype):
    x = np.array([-80, -20, -7, -2.9999, -1, -1e-10, 1e-10, 1, 19, 100, 1e30], dtype)
    with mpmath.workdps(200):
        want = [float(formula(mpmath.mpf(float(value)))) for value in x]
    info = np.finfo(dtype)
    np.testing.assert_allclose(
        apply(op, x, opset=28, **attributes), want, ulps * info.eps, max(info.tiny, 1e-80)
    )


@pytest.mark.parametrize(
    ("op", "parameters", "attributes"),
    [
        ("LayerNormalization", [np.ones(64, np.float32)], {}),
        ("GroupNormalization", [f32([1]), f32([0])], {"num_groups": 1}),
        ("MeanVarianceNormalization", [], {"axes": [2]}),
    ],
)
def test_normalizations_survive_a_large_mean(op, parameters, attributes):
    x = f32([[[1000.125, 999.875] * 32]])
    np.testing.assert_allclose(apply(op, x, *parameters, **attributes), (x - 1000) * 8, 1e-3)


def test_exponentials_of_a_row_do_not_overflow():
    x = f32([[1000, 1000], [-1000, -1000]])
    assert_same(apply("Softmax", x), np.full_like(x, 0.5))
    np.testing.assert_allclose(apply("LogSoftmax", x), -np.log(2), 1e-6)
    np.testing.assert_allclose(apply("SoftmaxCrossEntropyLoss", x, [0, 1]), np.log(2), 1e-6)
    np.testing.assert_allclose(apply("ReduceLogSumExp", x, [1]), x[:, :1] + np.log(2), 1e-6)


def test_log_sum_exp_of_infinities():
    x = f32([[-np.inf, -np.inf], [np.inf, 0], [-np.inf, 0]])
    assert_same(apply("ReduceLogSumExp", x, [1], keepdims=0), f32([-np.inf, np.inf, 0]))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("dtype", "exponent"),
    [(np.float16, 13), (ml_dtypes.bfloat16, 120), (np.float32, 120), (np.float64, 1000)],
)
def test_l2_norm_neither_overflows_nor_underflows(dtype, exponent, sign):
    scale = 2.0 ** (sign * exponent)
    x = np.array([3 * scale, -4 * scale], dtype)
    assert_same(apply("ReduceL2", x), np.array([5 * scale], dtype))


def test_a_composite_on_halves_rounds_once():
    big, one = np.float16([2048]), np.float16([1])
    assert_same(apply("Sum", big, one, one), np.float16([2050]))
    assert_same(apply("Mean", big * 30, big * 30), big * 30)
    assert_same(apply("ReduceMean", np.full(100, 60000, np.float16)), np.float16([60000]))


def test_integers_never_pass_through_a_float_too_small_for_them():
    odd = 2**62 + 1
    assert_same(apply("Pow", [3, 4, 2], f32([39, 0.5, -1])), [3**39, 2, 0])
    assert_same(apply("Pow", [3], np.uint8([39])), [3**39])
    assert_same(apply("Pow", np.int32([-1]), np.uint64([2**63 + 1])), np.int32([-1]))
    assert_same(apply("Pow", f32([-1, -2, -0.0]), [odd]), f32([-1, -np.inf, -0.0]))
    assert_same(apply("Pow", f32([-1]), np.int32([2**24 + 1])), f32([-1]))
    assert_same(apply("ReduceMean", [2**60 + 1, 2**60 + 1]), [2**60 + 1])
    assert_same(apply("ReduceMean", np.int32([2**31 - 1] * 3)), np.int32([2**31 - 1]))
    assert_same(apply("Range", odd, odd + 2, 1), [odd, odd + 1])
    assert_same(apply("Shrink", [odd, -odd, 1], lambd=1.5, bias=1.5), [odd - 2, 2 - odd, 0])


def test_range_spans_all_of_int64():
    assert_same(apply("Range", INT64.min, INT64.max, INT64.max), [INT64.min, -1, INT64.max - 1])
    assert_same(apply("Range", INT64.max, INT64.min, INT64.min), [INT64.max, -1])
    assert apply("Range", 5, 1, 1).shape == (0,)


@pytest.mark.parametrize("op", ["ArgMax", "ArgMin"])
def test_arg_extremum_picks_a_nan(op):
    x = f32([1, np.nan, 5, np.nan, -5])
    assert_same(apply(op, x), [1])
    assert_same(apply(op, x, select_last_index=1), [3])


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "wrap"])
@pytest.mark.parametrize("width", [1, 2, 4])
def test_pads_may_be_longer_than_the_axis(mode, width):
    x = ramp(3, width) + 1
    for before, after in itertools.product([0, 1, 3, 4, 11], repeat=2):
        want = np.pad(x, [(after, 1), (before, after)], mode)
        assert_same(apply("Pad", x, [after, before, 1, after], mode=mode), want)


def test_negative_pads_crop_first():
    assert_same(apply("Pad", ramp(5), [-2, 4], mode="wrap"), f32([2, 3, 4, 2, 3, 4, 2]))
    assert_same(apply("Pad", ramp(3), [-5, 4], f32(7)), f32([7, 7]))


def test_slice_agrees_with_python():
    x = ramp(5)
    for start, end, step in itertools.product(
        [-5, -1, 0, 2, 9], [INT64.min, -2, 0, 3, INT64.max], [INT64.min, -2, 1, 3, INT64.max]
    ):
        want = f32(x.tolist()[start:end:step])
        assert_same(apply("Slice", x, [start], [end], [0], [step]), want)


@pytest.mark.parametrize("indices", ["2, 1, 0", "0, -2, 4", "1, 1, 1", "0, 1, 3"])
def test_constant_indices_gather_whether_evenly_spaced_or_not(indices):
    graph = f"""g (float[2,4,2] x) => (float[2,3,2] y) <int64[3] i = {{{indices}}}> {{
        wide = Concat<axis = 1>(x, x)
        y = Gather<axis = 1>(wide, i)
    }}"""
    x = ramp(2, 4, 2)
    want = np.concatenate([x, x], 1)[:, [int(index) for index in indices.split(",")]]
    assert_same(run(graph, x=x)[0], want)


@pytest.mark.parametrize("k", [INT64.min, -2, 0, 3, INT64.max])
def test_any_diagonal_is_valid(k):
    x = ramp(3, 4) + 1
    near = min(max(k, -9), 9)
    assert_same(apply("Trilu", x, k), np.triu(x, near))
    assert_same(apply("Trilu", x, k, upper=0), np.tril(x, near))
    assert_same(apply("EyeLike", x, k=k), np.eye(3, 4, near, np.float32))


def test_one_hot_ignores_indices_out_of_range():
    indices = [-1, 2**32, -3]
    assert_same(apply("OneHot", indices, 2, [0, 1]), [[0, 1], [0, 0], [0, 0]])
    assert_same(apply("OneHot", indices, 2, [0, 1], opset=9), [[0, 0]] * 3)


def test_the_last_block_of_a_quantized_axis_may_be_short():
    x, scale, zero = f32([[2, 5, 12, 1e9, -80]]), f32([[2, 4, 8]]), np.int8([[0, 1, 2]])
    y = apply("QuantizeLinear", x, scale, zero, block_size=2)
    assert_same(y, np.int8([[1, 2, 4, 127, -8]]))
    assert_same(
        apply("DequantizeLinear", y, scale, zero, block_size=2), f32([[2, 4, 12, 504, -80]])
    )


def test_old_softmax_flattens_from_its_axis():
    x = np.zeros((2, 2, 4), np.float32)
    assert_same(apply("Softmax", x, opset=11), x + 0.125)
    assert_same(apply("Softmax", x, opset=13, axis=1), x + 0.5)


@pytest.mark.parametrize("op", ["Add", "Sub", "Mul", "Div", "Pow", "Greater", "Less", "Equal"])
def test_old_broadcasting_aligns_at_an_axis(op):
    a, b = ramp(2, 2, 2), f32([1, 2])
    assert_same(apply(op, a, b, opset=6, broadcast=1, axis=0), apply(op, a, b[:, None, None]))
    assert_same(apply(op, a, b, opset=6, broadcast=1), apply(op, a, b))


def test_old_layers_take_parameters_by_channel_or_element():
    x, ones = -ramp(1, 2, 2) - 1, np.ones((2, 2), np.float32)
    assert_same(apply("PRelu", x, f32([2, 3]), opset=6), x * f32([[2], [3]]))
    parameters = [ramp(2, 2), ones, ones, ones]
    y = apply("BatchNormalization", x, *parameters, opset=7, spatial=0, epsilon=0.0)
    assert_same(y, (x - 1) * ramp(2, 2) + 1)


def test_the_dropout_mask_became_bool_at_opset_10():
    assert_same(apply("Dropout", ramp(2), opset=7, outputs=2)[1], f32([1, 1]))
    assert_same(apply("Dropout", ramp(2), opset=10, outputs=2)[1], [True, True])


X = ramp(2, 3)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("Add", [X], {}, "input 1 is required but missing"),
        ("Add", [X, X, X], {}, "3 inputs but takes at most 2"),
        ("Add", [X, X], {"outputs": 2}, "2 outputs but gives at most 1"),
        ("Add", [X, [1]], {}, "input 1 is int64 but must be float32"),
        ("Add", [X, ramp(4)], {}, r"shapes \[2,3\] and \[4\] do not broadcast"),
        ("Add", [X, X], {"opset": 6, "broadcast": 1, "axis": 1}, "does not fit at axis 1"),
        ("ArgMax", [ramp(0, 2)], {}, r"axis 0 of shape \[0,2\] is empty"),
        ("BitShift", [[1], [1]], {"direction": "UP"}, '"UP" but must be LEFT or RIGHT'),
        ("Clip", [X, X], {}, r"input 1 must be a scalar but has shape \[2,3\]"),
        ("DepthToSpace", [ramp(1, 3, 1, 1)], {"blocksize": 2}, "3 channels do not fill"),
        ("Dropout", [X, f32(0.5), True], {}, "training mode is not supported"),
        ("Expand", [X, [2**40, 2**40, 1, 1]], {}, "too large"),
        ("Gather", [X, [2]], {}, "index 2"),
        ("GroupNormalization", [X, X, X], {"num_groups": 0}, "must divide 3 channels"),
        ("LayerNormalization", [X, ramp(2, 2, 3)], {}, r"Scale has shape \[2,2,3\]"),
        ("OneHot", [[0], -1, [0, 1]], {}, "depth is -1"),
        ("Pad", [X, [1, 1]], {}, r"pads is \[1,1\] but must have length 4"),
        ("Pad", [X, [INT64.max, 0, INT64.max, 0]], {}, "cannot pad axis 0"),
        ("Pad", [ramp(0), [1, 1]], {"mode": "edge"}, "axis 0 is empty"),
        ("QuantizeLinear", [X, f32([1, 2])], {}, r"\[2\] but must have shape \[3\]"),
        ("Range", [0, 5, 0], {}, "delta is 0"),
        ("Range", [0.0, np.inf, 1.0], {}, "too large"),
        ("ReduceSum", [X, [1, -1]], {}, "name axis 1 twice"),
        ("ReduceSum", [X], {"axes": [1]}, '"axes" must be given as an input'),
        ("Reshape", [X, [4, -1]], {}, r"cannot reshape \[2,3\] to \[4,-1\]"),
        ("Reshape", [X, [-1, -1]], {}, "only one dimension may be -1"),
        ("Reshape", [X, [1] * 1000], {}, "a list of at most 64 integers"),
        ("Slice", [X, [0], [1], [0], [0]], {}, "the step on axis 0 is 0"),
        ("Softmax", [[1]], {}, "int64 but must be float16, bfloat16, float32 or float64"),
        ("Softmax", [X], {"axis": 2}, "axis 2 is out of range for rank 2"),
        ("Split", [X, [INT64.max, 3]], {"outputs": 2}, "cannot split axis 0"),
        ("Squeeze", [X, [0]], {}, r"axis 0 of shape \[2,3\] is not 1"),
        ("Tile", [X, [-1, 1]], {}, "negative count"),
        ("Transpose", [X], {"perm": [0, 0]}, r"\[0,0\]"),
    ],
)
def test_a_bad_node_is_named_with_its_values(op, inputs, attributes, message):
    with pytest.raises(halcast.Error, match=rf'^node "n" \({op}\): .*{message}'):
        apply(op, *inputs, **attributes)


def test_a_fault_in_a_shape_value_names_the_node_at_fault():
    graph = """g (float[6] x, int64[1] a, int64[1] b) => (float[?] y) {
        shape = Div(a, b)
        y = Reshape(x, shape)
    }"""
    with pytest.raises(halcast.Error, match=r'^node "shape" \(Div\)'):
        run(graph, x=ramp(6), a=np.array([6]), b=np.array([0]))


def test_only_the_branch_that_is_taken_can_fail():
    graph = """g (bool c, float[N] x) => (float[?] y) <int64[1] four = {4}> {
        y = If(c) <then_branch = a () => (float[?] p) { p = Neg(x) },
                   else_branch = b () => (float[?] q) { q = Reshape(x, four) }>
    }"""
    assert_same(run(graph, c=np.array(True), x=ramp(3))[0], -ramp(3))
    with pytest.raises(halcast.Error, match=r'^node "q" \(Reshape\): cannot reshape \[3\]'):
        run(graph, c=np.array(False), x=ramp(3))


def test_all_that_is_unsupported_is_listed_at_load():
    graph = """g (bool c, float[2,2] x) => (string[2,2] z) {
        y = If(c) <then_branch = a () => (float[2,2] p) { p = MatMul(x, x) },
                   else_branch = b () => (float[2,2] q) { q = Hardmax(x) }>
        z = Cast<to = 8>(y)
    }"""
    with pytest.raises(halcast.UnsupportedError, match="Cast to string, Hardmax, MatMul, type str"):
        run(graph)


def test_a_missing_bound_of_clip_is_the_largest_finite_value():
    x, largest = f32([-np.inf, 0.5, np.inf]), np.finfo(np.float32).max
    assert_same(apply("Clip", x, f32(0)), f32([0, 0.5, largest]))
    assert_same(apply("Clip", x, None, f32(1)), f32([-largest, 0.5, 1]))
    assert_same(apply("Clip", x, opset=6, min=0.0), f32([0, 0.5, largest]))


def test_squeeze_with_an_empty_list_drops_every_unit_axis():
    assert_same(apply("Squeeze", ramp(1, 3, 1, 2), np.int64([])), ramp(3, 2))


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_the_mean_of_long_integers_is_exact(dtype):
    limits = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(limits.min, limits.max, (40, 7), dtype)
    x[0], x[1], x[2] = limits.max, limits.min, 1_700_000_000_123_456_789
    want = [abs(total) // 7 * (1 if total > 0 else -1) for total in map(sum, x.tolist())]
    assert_same(apply("ReduceMean", x, [1], keepdims=0), np.array(want, dtype))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_log_probability_near_zero_keeps_its_digits(dtype):
    x = np.array([[0, -40, -45]], dtype)
    loss = float(mpmath.log1p(mpmath.exp(-40) + mpmath.exp(-45)))
    tolerance = 4 * np.finfo(dtype).eps
    np.testing.assert_allclose(apply("LogSoftmax", x)[0, 0], -loss, tolerance)
    np.testing.assert_allclose(apply("ReduceLogSumExp", x), loss, tolerance)
    np.testing.assert_allclose(apply("SoftmaxCrossEntropyLoss", x, [0]), loss, tolerance)


@pytest.mark.parametrize(("opset", "edge"), [(17, 25 / 46 - 21 / 46), (29, 0.54 - 0.46)])
def test_the_hamming_window_changed_at_opset_29(opset, edge):
    assert apply("HammingWindow", 8, opset=opset)[0] == pytest.approx(edge)
