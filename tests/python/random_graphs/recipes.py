"""For each op, a way to apply it to a value `x` of the generator `g`."""

import numpy as np
from op_scope import SCHEMAS, allowed_codes

from .arrays import CODE_OF, DTYPES, is_float, random_array

ALL = list(DTYPES.values())
FLOATS = [dtype for dtype in ALL if is_float(dtype)]
BOOL, FLOAT32, INT64 = (np.dtype(name) for name in ("bool", "float32", "int64"))
FACTORS, FLAG = [0.25, 1.0, 1.5], [0, 1]
RECIPES = {}

# The values that an op's attributes may take, where they do not depend on its inputs.
ATTRIBUTES = {
    **{op: {"alpha": FACTORS} for op in ("Elu", "HardSigmoid", "LeakyRelu", "SwiGLU", "Swish")},
    "BitShift": {"direction": ["LEFT", "RIGHT"]},
    "Celu": {"alpha": [1.0, 2.0]},
    "DepthToSpace": {"blocksize": [1, 2, 2], "mode": ["DCR", "CRD"]},
    "EyeLike": {"k": [-1, 0, 2]},
    **{op: {"approximate": ["none", "tanh"]} for op in ("GeGLU", "Gelu")},
    "Mod": {"fmod": FLAG},
    "Selu": {"alpha": FACTORS, "gamma": FACTORS},
    "Shrink": {"bias": FACTORS, "lambd": FACTORS},
    "SpaceToDepth": {"blocksize": [1, 2, 2]},
    "ThresholdedRelu": {"alpha": FACTORS},
}


def recipe(ops):
    def register(function):
        RECIPES.update(dict.fromkeys(ops.split(), function))
        return function

    return register


def attributes(g, op):
    return {name: g.pick(values) for name, values in ATTRIBUTES.get(op, {}).items()}


def scalars(g):
    return [()] * g.graph.runs


def extents(g, x, axis):
    return [shape[axis] for shape in g.shapes(x)]


def shape_of(g, x, order=None):
    """Computes the shape as exporters do, one extent at a time, or gives it as a constant."""
    order = range(g.rank(x, 1)) if order is None else order
    if len(set(g.shapes(x))) == 1 and g.chance(0.5):
        return g.constant([g.shapes(x)[0][axis] for axis in order])
    shape = g.node("Shape", x)
    parts = [g.node("Gather", shape, g.constant([axis]), axis=0) for axis in order]
    return g.node("Concat", *parts, axis=0)


@recipe("""Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Cos Cosh DepthToSpace Dropout
    Elu Erf Exp Expm1 Floor Gelu HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Log1p Mish
    Neg NonZero Not Reciprocal Relu Round Selu Shape Shrink Sigmoid Sign Sin Sinh Size Softplus
    Softsign SpaceToDepth Sqrt Swish Tan Tanh ThresholdedRelu""")
def unary(g, op, x):
    return g.node(op, x, **attributes(g, op))


@recipe("""Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Equal Greater GreaterOrEqual Less
    LessOrEqual Mul Or Sub Xor""")
def binary(g, op, x):
    return g.node(op, *[x, g.partner(x)][:: g.pick([1, -1])], broadcasts=True, **attributes(g, op))


@recipe("GeGLU SwiGLU")
def gated(g, op, x):
    return g.node(op, x, g.data(g.shapes(x), g.dtype(x)), **attributes(g, op))


@recipe("Max Mean Min Sum")
def variadic(g, op, x):
    return g.node(op, x, *[g.partner(x) for _ in range(g.pick([0, 1, 1, 2]))], broadcasts=True)


@recipe("Div Mod")
def division(g, op, x):
    y = g.partner(x)
    if not is_float(g.dtype(x)):
        zero, three = (g.constant(value, g.dtype(x)) for value in (0, 3))
        y = g.node("Where", g.node("Equal", y, zero), three, y)
    return g.node(op, x, y, broadcasts=True, **attributes(g, op))


@recipe("Pow")
def power(g, op, x):
    if is_float(g.dtype(x)):
        return binary(g, op, x)
    return g.node(op, x, g.integers(g.narrowed(x), [0] * g.graph.runs, [9] * g.graph.runs))


@recipe("PRelu")
def prelu(g, op, x):
    return g.node(op, x, g.data(g.narrowed(x), g.dtype(x)))


@recipe("Clip")
def clip(g, op, x):
    return g.node(op, x, g.data(scalars(g), g.dtype(x)), g.data(scalars(g), g.dtype(x)))


@recipe("Where")
def where(g, op, x):
    compare = g.dtype(x) != BOOL and g.chance(0.5)
    condition = binary(g, g.pick(["Less", "Greater"]), x) if compare else g.partner(x, BOOL)
    return g.node(op, condition, *[x, g.partner(x)][:: g.pick([1, -1])], broadcasts=True)


@recipe("If")
def branch(g, op, x):
    return g.node(op, g.data(scalars(g), BOOL), x, binary(g, "Add", x))


@recipe("Cast CastLike")
def cast(g, op, x):
    dtype = g.pick([*ALL, FLOAT32])
    return g.cast(x, dtype) if op == "Cast" else g.node(op, x, g.constant(0, dtype))


@recipe("BitCast")
def bit_cast(g, op, x):
    fits = [dtype for dtype in ALL if dtype.itemsize == g.dtype(x).itemsize and dtype != BOOL]
    return g.node(op, x, to=CODE_OF[g.pick(fits)])


@recipe("QuantizeLinear")
def quantize(g, op, x):
    zero = g.constant(g.pick([0, 3]), g.pick([np.int8, np.uint8, np.int16, np.uint16]))
    return g.node(op, x, g.constant(g.pick([0.02, 0.5]), FLOAT32), zero)


@recipe("DequantizeLinear")
def dequantize(g, op, x):
    return g.node(op, x, g.constant(0.02, FLOAT32), g.constant(g.pick([0, 3]), g.dtype(x)))


@recipe("""ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
    ReduceSum ReduceSumSquare""")
def reduce(g, op, x):
    y = g.node(op, x, g.constant(g.axes(x)), keepdims=(keep := int(g.chance(0.7))))
    if keep and g.dtype(x) != BOOL and g.chance(0.4):  # As a normalization does.
        return [y, g.node(g.pick(["Mul", "Sub"]), x, y)]
    return y


@recipe("ArgMax ArgMin")
def position(g, op, x):
    return g.node(op, x, axis=g.axis(x), keepdims=g.pick(FLAG), select_last_index=g.pick(FLAG))


@recipe("Flatten LogSoftmax Softmax")
def along_axis(g, op, x):
    return g.node(op, x, axis=g.axis(x))


@recipe("LayerNormalization RMSNormalization")
def layer_normalization(g, op, x):
    axis = g.pick([-1, g.axis(x)])
    shapes = [shape[axis:] for shape in g.shapes(x)]
    count = 1 if op == "RMSNormalization" else g.pick([1, 2])
    return g.node(op, x, *[g.data(shapes, g.dtype(x)) for _ in range(count)], axis=axis)


@recipe("BatchNormalization GroupNormalization")
def channel_normalization(g, op, x):
    shapes = [(channels,) for channels in extents(g, x, 1)]
    gain, bias = g.data(shapes, g.dtype(x)), g.data(shapes, g.dtype(x))
    if op == "GroupNormalization":
        return g.node(op, x, gain, bias, num_groups=g.pick([1, 2]))
    mean = g.fill(shapes, lambda _, shape: random_array(g.rng, shape, g.dtype(x), 0))
    return g.node(op, x, gain, bias, mean, g.node("Abs", mean))


@recipe("MeanVarianceNormalization")
def mean_variance(g, op, x):
    return g.node(op, x, axes=g.axes(x))


@recipe("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(g, op, x):
    shapes = [shape[:1] + shape[2:] for shape in g.shapes(x)]
    labels = g.integers(shapes, [0] * len(shapes), extents(g, x, 1))
    return g.node(op, x, labels, reduction="none")


@recipe("RotaryEmbedding")
def rotary_embedding(g, op, x):
    shapes = [(batch, length, size // 2) for batch, _, length, size in g.shapes(x)]
    if any(size % 2 or not size for size in extents(g, x, 3)):
        raise ValueError("no pairs to rotate")
    cos, sin = g.data(shapes, g.dtype(x)), g.data(shapes, g.dtype(x))
    return g.node(op, x, cos, sin, interleaved=g.pick(FLAG))


@recipe("Transpose")
def transpose(g, op, x):
    return g.node(op, x, perm=g.rng.permutation(g.rank(x, 1)).tolist())


@recipe("Reshape")
def reshape(g, op, x):
    if g.chance(0.4):
        order = g.rng.permutation(g.rank(x, 1)).tolist()
        return g.node(op, x, shape_of(g, x, order), allowzero=1)
    size = g.graph.values[x][0].size
    n = g.pick([n for n in (1, 2, 3, 4, 5, 8, 16, 17, 40, 128, 1030) if size % n == 0])
    return g.node(op, x, g.constant(g.pick([(n, -1), (-1, n), (0, -1), (0, -1, n), (-1,)])))


@recipe("Squeeze Unsqueeze")
def squeeze(g, op, x):
    return g.node(op, x, g.constant(g.axes(x) if g.rank(x) else [0]))


@recipe("Expand")
def expand(g, op, x):
    if g.chance(0.6):
        return g.node(op, x, shape_of(g, g.pick(g.live)))
    shape = [g.pick([1, 3, 17]) if n == 1 else 1 for n in g.shapes(x)[0]]
    return g.node(op, x, g.constant([g.pick([1, 2, 5])] * g.pick(FLAG) + shape))


@recipe("Slice")
def slice_(g, op, x):
    def bounds(axis):
        n, step = g.shapes(x)[0][axis], g.pick([1, 1, 1, 2, 3, -1, -2])
        start = g.pick([0, 0, 1, n // 2, g.random.randint(-n, n)])
        end = g.pick([2**63 - 1, n, -1, g.random.randint(start, n + 1)])
        return (start, end, axis, step) if step > 0 else (-1 - start, -1 - end, axis, step)

    return g.node(op, x, *map(g.constant, zip(*map(bounds, g.axes(x)), strict=True)))


@recipe("Split")
def split(g, op, x):
    return g.node(op, x, axis=g.axis(x), num_outputs=g.pick([2, 2, 3, 4]))


@recipe("Concat")
def concat(g, op, x):
    if g.chance(0.3):
        x = g.node("Unsqueeze", x, g.constant([-1]))
    axis = g.pick([-1, g.axis(x)])

    def part():
        if g.chance(0.3):
            return g.data(g.shapes(x), g.dtype(x))
        if g.chance(0.4):
            bounds = g.pick([0, 1]), g.pick([1, 3, -1]), axis, 1
            return g.node("Slice", x, *(g.constant([bound]) for bound in bounds))
        return binary(g, "Xor" if g.dtype(x) == BOOL else g.pick(["Add", "Mul"]), x)

    parts = [x, *(part() for _ in range(g.pick([1, 1, 2, 3, 6])))]
    return g.node(op, *g.random.sample(parts, len(parts)), axis=axis)


@recipe("Tile")
def tile(g, op, x):
    return g.node(op, x, g.constant([g.pick([1, 1, 1, 2, 3]) for _ in range(g.rank(x, 1))]))


@recipe("Pad")
def pad(g, op, x):
    pads = g.constant([g.pick([0, 0, 0, 0, 1, 2, 5, -1]) for _ in range(2 * g.rank(x, 1))])
    mode = g.pick(["constant", "constant", "edge", "reflect", "wrap"])
    return g.node(op, x, pads, g.data(scalars(g), g.dtype(x)), mode=mode)


@recipe("CenterCropPad")
def center_crop_pad(g, op, x):
    g.rank(x, 1)
    return g.node(op, x, g.constant([max(n + g.pick([-3, 0, 1]), 1) for n in g.shapes(x)[0]]))


@recipe("Trilu")
def trilu(g, op, x):
    g.rank(x, 2)
    return g.node(op, x, g.constant(g.pick([-2, 0, 1, 40])), upper=g.pick(FLAG))


@recipe("EyeLike")
def eye_like(g, op, x):
    return unary(g, op, x if g.rank(x) == 2 else along_axis(g, "Flatten", x))


def indices(g, shapes, limits, dtype=INT64):
    if not all(limits):
        raise ValueError("nothing to pick from")
    return g.integers(shapes, [-n for n in limits], limits, dtype)


@recipe("Gather GatherElements")
def gather(g, op, x):
    axis = g.axis(x)
    limits, dtype = extents(g, x, axis), g.pick([np.int32, np.int64])
    if op == "GatherElements":
        return g.node(op, x, indices(g, g.shapes(x), limits, dtype), axis=axis)
    if g.chance(0.2):
        return g.node(op, x, count_up(g, "Range", x, axis), axis=axis)
    shape = g.pick([lambda n: (), lambda n: (n,), lambda n: (n // 2,), lambda n: (2, min(n, 3))])
    return g.node(op, x, indices(g, [shape(n) for n in limits], limits, dtype), axis=axis)


@recipe("GatherND")
def gather_nd(g, op, x):
    depth = g.random.randint(1, g.rank(x, 1))
    shapes = [(*g.pick([(), (5,), (2, 3)]), depth)] * g.graph.runs
    return g.node(op, x, indices(g, shapes, [min(shape[:depth]) for shape in g.shapes(x)]))


@recipe("OneHot")
def one_hot(g, op, x):
    values = g.data([(2,)] * g.graph.runs, g.dtype(x))
    depth = g.constant(g.pick([1, 3, 4]))
    return g.node(op, g.cast(x, INT64), depth, values, axis=g.pick([0, -1]))


@recipe("Range")
def count_up(g, op, x, axis=-1):
    limit = g.node("Gather", g.node("Shape", x), g.constant(axis), axis=0)
    return g.node(op, g.constant(0), limit, g.constant(g.pick([1, 1, 2])))


@recipe("Constant ConstantOfShape")
def constant(g, op, x):
    inputs = [] if op == "Constant" else [shape_of(g, x)]
    y = g.node(op, *inputs, value=random_array(g.rng, (1,), g.dtype(x), g.edges))
    return g.node("Where", g.partner(x, BOOL), x, y, broadcasts=True)


@recipe("BlackmanWindow HammingWindow HannWindow")
def window(g, op, x):
    size = g.constant(max(2, g.shapes(x)[0][-1]))
    y = g.node(op, size, periodic=g.pick(FLAG), output_datatype=CODE_OF[g.dtype(x)])
    return g.node("Mul", x, y, broadcasts=True)


def accepted(op):
    """The dtypes of `x` that the op's recipe and its oracle take."""
    if op in ("Erf", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "Shrink") or "Window" in op:
        return [dtype for dtype in FLOATS if op != "Shrink" or dtype.kind == "f"]
    if op == "BitCast":  # A float's bits would show which NaN a kernel made.
        return [dtype for dtype in ALL if dtype.kind in "iu"]
    if op == "QuantizeLinear":
        return [FLOAT32]
    if op == "DequantizeLinear":
        return [np.dtype(name) for name in ("int8", "uint8", "int16", "uint16")]
    if op in ("Constant", "ConstantOfShape", "OneHot", "Range", "Where"):
        return ALL
    return [
        DTYPES[code] for code in allowed_codes(SCHEMAS["Add" if op == "If" else op][-1].inputs[0])
    ]


ACCEPTED = {op: accepted(op) for op in RECIPES}

# Drawn more often than the rest, since the planner's choices turn on them.
COMMON = [
    *["Add", "Mul", "Sub"] * 4,
    *["Concat", "ReduceSum", "Reshape", "Slice", "Transpose"] * 2,
    *("ArgMax", "Cast", "Div", "Expand", "Gather", "GatherElements", "Max", "Min", "Pad"),
    *("ReduceMax", "ReduceMean", "Split", "Tile", "Unsqueeze", "Where"),
]
