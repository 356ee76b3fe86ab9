"""The ops whose every bit is specified."""

import functools
from fractions import Fraction

import numpy as np

from .arrays import DTYPES, HALVES, is_float, widen

LANES, BLOCK = 16, 4096


def ordered(function, x, identity):
    """Reduces the first axis in the documented order."""
    partials = []
    for start in range(0, len(x), BLOCK):
        block = x[start : start + BLOCK]
        filler = np.full((-len(block) % LANES, *x.shape[1:]), identity, x.dtype)
        groups = np.concatenate([block, filler])
        groups = groups.reshape(len(groups) // LANES, LANES, *x.shape[1:])
        lanes = function.accumulate(groups, dtype=x.dtype)[-1]
        for half in (8, 4, 2, 1):
            lanes = function(lanes[:half], lanes[half:])
        partials.append(lanes[0])
    return partials[0] if len(partials) == 1 else ordered(function, np.stack(partials), identity)


def reduce_in_order(function, identity, x, axes, keepdims):
    plain = function.reduce(x, tuple(axes), x.dtype, keepdims=bool(keepdims))
    if not is_float(x.dtype) or x.size == 0:
        return plain
    axes = sorted({*(axes % x.ndim), *(axis for axis, n in enumerate(x.shape) if n == 1)})
    while axes:
        first = last = axes.pop()
        while axes and axes[-1] == first - 1:
            first = axes.pop()
        run = x.reshape(*x.shape[:first], -1, *x.shape[last + 1 :])
        x = np.asarray(ordered(function, np.moveaxis(run, first, 0), identity))
    return x.reshape(plain.shape)


reduce_sum = functools.partial(reduce_in_order, np.add, -0.0)


def reduce_mean(x, axes, keepdims):
    count = product([x.shape[axis] for axis in axes])
    if is_float(x.dtype):
        return reduce_sum(x, axes, keepdims) / np.array(count, x.dtype)
    if count == 0:
        raise ValueError("division by zero")
    total = np.asarray(x.astype(object).sum(tuple(axes), keepdims=bool(keepdims)), object)
    return np.vectorize(lambda n: int(Fraction(n, count)), [x.dtype])(total)


def reduce_max(x, axes, keepdims):
    lowest = -np.inf if is_float(x.dtype) else x.dtype.kind != "b" and np.iinfo(x.dtype).min
    y = x.max(tuple(axes), keepdims=bool(keepdims), initial=lowest)
    if not is_float(x.dtype):
        return y
    positive = (~np.signbit(x)).any(tuple(axes), keepdims=bool(keepdims))
    return np.where(y == 0, np.where(positive, abs(y), -abs(y)), y)


def flip(x):
    """Reverses the order of the values, which turns a maximum into a minimum."""
    return -x if is_float(x.dtype) else ~x


def maximum(a, b):
    return np.where((a == 0) & (b == 0), a + b, np.maximum(a, b))


def minimum(a, b):
    return flip(maximum(flip(a), flip(b)))


def position(function):
    def find(x, axis, keepdims, select_last_index):
        at = function(np.flip(x, axis) if select_last_index else x, axis, keepdims=bool(keepdims))
        return x.shape[axis] - 1 - at if select_last_index else at

    return find


def divide(a, b):
    if is_float(a.dtype):
        return a / b
    if not b.all():
        raise ValueError("a zero divisor")
    return (a - np.fmod(a, b)) // b


def shift(x, count, direction):
    width = 8 * x.itemsize
    count = np.where(count < 0, width, count).astype(x.dtype)
    return x << count if direction == "LEFT" else x >> count


def round_to_odd(x):
    """Returns float32 from which one more rounding gives what one rounding of `x` would."""
    x = x.astype(np.longdouble)
    y = x.astype(np.float32)
    other = np.nextafter(y, np.where(x > y, np.inf, -np.inf).astype(np.float32))
    return np.where((y != x) & (y.view(np.uint32) % 2 == 0), other, y)


def cast(x, dtype):
    x = widen(x)
    if dtype in HALVES and x.dtype != np.float32:
        x = round_to_odd(x)
    if not is_float(x.dtype) or dtype.kind not in "iu":
        return x.astype(dtype)
    low, high = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    y = np.where(x >= float(high), high, np.where(x <= float(low), low, x.astype(dtype)))
    return np.where(np.isnan(x), dtype.type(0), y)


def slice_(x, starts, ends, axes, steps):
    index = [slice(None)] * x.ndim
    for start, end, axis, step in zip(starts, ends, axes, steps, strict=True):
        index[axis] = slice(0 if start < -x.shape[axis] else start, end, step)
    return x[tuple(index)]


def pad(x, pads, value, mode):
    pairs = list(zip(pads[: x.ndim], pads[x.ndim :], x.shape, strict=True))
    if any(min(before, 0) + min(after, 0) + extent < 0 for before, after, extent in pairs):
        raise ValueError("crops more than there is")
    x = x[tuple(slice(-min(before, 0), extent + min(after, 0)) for before, after, extent in pairs)]
    widths = [(max(before, 0), max(after, 0)) for before, after, _ in pairs]
    if mode != "constant":
        return np.pad(x, widths, mode)
    return np.where(np.pad(np.ones(x.shape, bool), widths), np.pad(x, widths), value)


def center_crop_pad(x, shape):
    change = shape - x.shape
    before = np.sign(change) * (abs(change) // 2)
    return pad(x, [*before, *(change - before)], np.zeros((), x.dtype), "constant")


def depth_to_space(x, blocksize, mode):
    (n, c, h, w), b = x.shape, blocksize
    if c % b**2:
        raise ValueError("channels do not divide")
    if mode == "DCR":
        x = x.reshape(n, b, b, c // b**2, h, w).transpose(0, 3, 4, 1, 5, 2)
    else:
        x = x.reshape(n, c // b**2, b, b, h, w).transpose(0, 1, 4, 2, 5, 3)
    return x.reshape(n, c // b**2, h * b, w * b)


def space_to_depth(x, blocksize):
    (n, c, h, w), b = x.shape, blocksize
    if h % b or w % b:
        raise ValueError("sides do not divide")
    x = x.reshape(n, c, h // b, b, w // b, b).transpose(0, 3, 5, 1, 2, 4)
    return x.reshape(n, c * b**2, h // b, w // b)


def reshape(x, shape, allowzero=0):
    return x.reshape([n if n or allowzero else x.shape[i] for i, n in enumerate(shape)])


def split(x, axis, num_outputs):
    size = -(-x.shape[axis] // num_outputs)
    if size * (num_outputs - 1) >= x.shape[axis]:
        raise ValueError("too short to split")
    return np.split(x, size * np.arange(1, num_outputs), axis)


def one_hot(indices, depth, values, axis):
    hot = np.where(indices < 0, indices + depth, indices)[..., None] == np.arange(depth)
    return np.moveaxis(np.where(hot, values[1], values[0]), -1, axis)


def rotary_embedding(x, cos, sin, interleaved):
    cos, sin = cos[:, None], sin[:, None]
    a, b = (x[..., ::2], x[..., 1::2]) if interleaved else np.split(x, 2, -1)
    parts = [cos * a - sin * b, sin * a + cos * b]
    return np.stack(parts, -1 if interleaved else -2).reshape(x.shape)


def quantize(x, scale, zero):
    return cast(np.rint(x / scale).astype(np.float64) + zero, zero.dtype)


def variadic(function):
    return lambda *inputs: functools.reduce(function, inputs)


def product(shape):
    return int(np.prod(shape))


# These take 16-bit floats as they are, and choose their result's dtype.
MOVES = {
    "BitCast": lambda x, to: x.view(DTYPES[to]),
    "Cast": lambda x, to: cast(x, DTYPES[to]),
    "CastLike": lambda x, like: cast(x, like.dtype),
    "CenterCropPad": center_crop_pad,
    "Concat": lambda *inputs, axis: np.concatenate(inputs, axis),
    "Constant": lambda value: value,
    "ConstantOfShape": lambda shape, value: np.full(shape, value[0]),
    "DepthToSpace": depth_to_space,
    "DequantizeLinear": lambda x, scale, zero: (x.astype(np.float32) - zero) * scale,
    "Dropout": lambda x: x,
    "Expand": lambda x, shape: np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(shape))),
    "EyeLike": lambda x, k: np.eye(*x.shape, k=k).astype(x.dtype),
    "Flatten": lambda x, axis: x.reshape(product(x.shape[:axis]), product(x.shape[axis:])),
    "Gather": lambda x, indices, axis: np.take(x, indices, axis),
    "GatherElements": lambda x, indices, axis: np.take_along_axis(x, indices, axis),
    "GatherND": lambda x, indices: x[tuple(np.moveaxis(indices, -1, 0))],
    "Identity": lambda x: x,
    "If": lambda condition, a, b: a if condition else b,
    "OneHot": one_hot,
    "Pad": pad,
    "Range": np.arange,
    "Reshape": reshape,
    "Shape": lambda x, start=0: np.array(x.shape[start:], np.int64),
    "NonZero": lambda x: np.argwhere(x != 0).T,
    "Size": lambda x: x.size,
    "Slice": slice_,
    "SpaceToDepth": space_to_depth,
    "Split": split,
    "Squeeze": lambda x, axes: x.squeeze(tuple(axes)),
    "Tile": np.tile,
    "Transpose": lambda x, perm: x.transpose(perm),
    "Trilu": lambda x, k, upper: (np.triu if upper else np.tril)(x, k),
    "Unsqueeze": lambda x, axes: np.expand_dims(x, tuple(axes)),
    "Where": np.where,
}

# These work on 16-bit floats in float32.
EXACT = {
    "Abs": np.abs,
    "Add": np.add,
    "And": np.logical_and,
    "ArgMax": position(np.argmax),
    "ArgMin": position(np.argmin),
    "BitShift": shift,
    "BitwiseAnd": np.bitwise_and,
    "BitwiseNot": np.invert,
    "BitwiseOr": np.bitwise_or,
    "BitwiseXor": np.bitwise_xor,
    "Ceil": np.ceil,
    "Clip": lambda x, low, high: minimum(maximum(x, low), high),
    "Div": divide,
    "Equal": np.equal,
    "Floor": np.floor,
    "Greater": np.greater,
    "GreaterOrEqual": np.greater_equal,
    "IsInf": np.isinf,
    "IsNaN": np.isnan,
    "LeakyRelu": lambda x, alpha: np.where(x < 0, x * alpha, x),
    "Less": np.less,
    "LessOrEqual": np.less_equal,
    "Max": variadic(maximum),
    "Mean": lambda *inputs: functools.reduce(np.add, inputs) / len(inputs),
    "Min": variadic(minimum),
    "Mod": lambda a, b, fmod: np.fmod(a, b) if fmod else np.mod(a, b),
    "Mul": np.multiply,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Or": np.logical_or,
    "Pow": lambda x, y: np.power(x, y.astype(x.dtype)),
    "PRelu": lambda x, slope: np.where(x < 0, x * slope, x),
    "QuantizeLinear": quantize,
    "Reciprocal": lambda x: 1 / x,
    "ReduceL1": lambda x, axes, keepdims: reduce_sum(np.abs(x), axes, keepdims),
    "ReduceMax": reduce_max,
    "ReduceMean": reduce_mean,
    "ReduceMin": lambda x, axes, keepdims: flip(reduce_max(flip(x), axes, keepdims)),
    "ReduceProd": functools.partial(reduce_in_order, np.multiply, 1),
    "ReduceSum": reduce_sum,
    "ReduceSumSquare": lambda x, axes, keepdims: reduce_sum(x * x, axes, keepdims),
    "Relu": lambda x: maximum(x, np.zeros((), x.dtype)),
    "RotaryEmbedding": rotary_embedding,
    "Round": np.rint,
    "Shrink": lambda x, bias, lambd: np.select([x < -lambd, x > lambd], [x + bias, x - bias]),
    "Sign": np.sign,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
    "Sum": variadic(np.add),
    "ThresholdedRelu": lambda x, alpha: np.where(x > alpha, x, 0),
    "Xor": np.logical_xor,
}
