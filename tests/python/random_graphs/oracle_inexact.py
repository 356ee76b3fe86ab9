"""The ops that may be off by a bound, computed in a wider type."""

import math
from typing import NamedTuple

import numpy as np

# Composite ops have no documented bound. This one allows for a few roundings and math functions.
COMPOSITE_ULPS = 16
EPSILON = float(np.float32(1e-5))


class Near(NamedTuple):
    """Within `ulps` units in the last place of `abs(value) + scale`.

    `scale` is the size of the terms that may cancel. Where it is not finite, nothing is claimed.
    """

    value: np.ndarray
    ulps: float = COMPOSITE_ULPS
    scale: np.ndarray | float = 0.0


def math_function(function, ulps=2.5):
    return lambda x, *rest: Near(function(x, *rest), 4 if x.dtype == np.longdouble else ulps)


def from_libm(function):
    return lambda x: np.vectorize(function, [np.float64])(x).astype(x.dtype)


def power(x, y):
    """NumPy takes a square root for an exponent of 0.5, which differs from C's pow at -inf."""
    return np.power(np.where((y == 0.5) & ((x == 0) | np.isinf(x)), abs(x), x), y)


def sigmoid(x):
    return np.exp(np.minimum(x, 0)) / (1 + np.exp(-abs(x)))


def softplus(x):
    return np.logaddexp(x, 0)


def gated(x, gate):
    """The gate's error counts in units of 1: its far tail amplifies the argument's rounding."""
    return Near(x * gate, scale=abs(x))


def gelu(x, approximate):
    if approximate == "tanh":
        return gated(x, sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)))
    return gated(x, from_libm(math.erfc)(-x / math.sqrt(2)) / 2)


def times(near, y):
    """The factor also amplifies the rounding of a denormal, whose ULP is the least normal's."""
    least = np.finfo(np.float64 if y.dtype == np.longdouble else np.float32).tiny
    return Near(near.value * y, scale=np.maximum(near.scale, least) * abs(y))


def ordinary(x, axes, keepdims=True):
    """Returns the largest size along the axes, or infinity if float32 cannot sum the squares."""
    largest = abs(x).max(axes, keepdims=bool(keepdims), initial=0)
    return np.where(largest < 1e15, largest, np.inf)


def sum_ulps(x, axes):
    """An accumulator rounds once for each of its elements, and their errors can agree."""
    count = math.prod(x.shape[axis] for axis in axes)
    return COMPOSITE_ULPS + min(count, 4096) / 16 * len(axes)


def log_sum_exp(x, axes, keepdims=True):
    top = x.max(axes, keepdims=True, initial=-np.inf)
    value = top + np.log(np.exp(x - top).sum(axes, keepdims=True))
    value = value if keepdims else value.squeeze(axes)
    return Near(value, sum_ulps(x, axes), 1 + ordinary(x, axes, keepdims))


def log_softmax(x, axis):
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    value = shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
    return Near(value, sum_ulps(x, [axis]), 1 + 0 * ordinary(x, axis))


def softmax(x, axis):
    log, ulps, scale = log_softmax(x, axis)
    return Near(np.exp(log), ulps, np.exp(log) * (scale - log))


def reduce_l2(x, axes, keepdims):
    value = np.sqrt((x * x).sum(tuple(axes), keepdims=bool(keepdims)))
    return Near(value, sum_ulps(x, axes))


def reduce_log_sum(x, axes, keepdims):
    total, size = (y.sum(tuple(axes), keepdims=bool(keepdims)) for y in (x, abs(x)))
    sound = (size < 1e3 * abs(total)) & (size < 1e38)
    return Near(np.log(total), sum_ulps(x, axes), np.where(sound, size / abs(total), np.inf))


def normalize(x, axes, gain=1, bias=0, centre=True, epsilon=EPSILON):
    count = math.prod(x.shape[axis] for axis in axes)
    centred = x - x.sum(axes, keepdims=True) / count if centre else x
    spread = np.sqrt((centred**2).sum(axes, keepdims=True) / count + epsilon)
    spread += 0 if epsilon else 1e-9  # MeanVarianceNormalization adds its own after the root.
    unit = centred / spread
    scale = (1 + abs(unit)) * (1 + ordinary(x, axes) / spread) * abs(gain) + abs(bias)
    sound = (spread > 1e-2 * ordinary(x, axes)) & (spread > 1e-3 * (epsilon == 0)) & (scale < 1e30)
    return Near(unit * gain + bias, sum_ulps(x, axes), np.where(sound, scale, np.inf))


def per_channel(x, values):
    return values.reshape(-1, *[1] * (x.ndim - 2))


def group_normalization(x, gain, bias, num_groups):
    n, c = x.shape[:2]
    if c % num_groups or not c:
        raise ValueError("channels do not divide")
    x3 = x.reshape(n, num_groups, c // num_groups, math.prod(x.shape[2:]))
    gain, bias = (y.reshape(num_groups, -1, 1) for y in (gain, bias))
    value, ulps, scale = normalize(x3, (2, 3), gain, bias)
    return Near(value.reshape(x.shape), ulps, scale.reshape(x.shape))


def batch_normalization(x, *parameters):
    gain, bias, mean, variance = (per_channel(x, values) for values in parameters)
    factor = gain / np.sqrt(variance + EPSILON)
    scale = (abs(x) + abs(mean)) * abs(factor) + abs(bias)
    sound = (scale < 1e30) & (abs(factor) < 1e30) & ((abs(factor) > 1e-30) | (gain == 0))
    return Near((x - mean) * factor + bias, scale=np.where(sound, scale, np.inf))


def loss(near, labels):
    value, ulps, scale = near
    picked = (np.broadcast_to(x, value.shape) for x in (-value, scale))
    value, scale = (np.take_along_axis(x, labels[:, None], 1)[:, 0] for x in picked)
    return Near(value, ulps, scale)


def window(*terms):
    def compute(size, periodic, output_datatype):
        angles = 2 * np.pi * np.arange(size) / (size - 1 + periodic)
        return Near(sum(term * np.cos(k * angles) for k, term in enumerate(terms)), scale=1.0)

    return compute


def elu(x, alpha):
    return np.where(x > 0, x, alpha * np.expm1(x))


def trailing(x, axis):
    return tuple(range(axis % x.ndim, x.ndim))


INEXACT = {
    **{name: math_function(getattr(np, name.lower())) for name in ("Sin", "Cos", "Tan")},
    **{name: math_function(getattr(np, name.lower())) for name in ("Sinh", "Cosh", "Tanh")},
    **{
        f"A{name}": math_function(getattr(np, f"arc{name}"))
        for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
    "Erf": math_function(from_libm(math.erf)),
    "Exp": math_function(np.exp, 1),
    "Log": math_function(np.log, 1),
    "Expm1": math_function(np.expm1),
    "Log1p": math_function(np.log1p),
    "Pow": math_function(power),
    "Sigmoid": math_function(sigmoid),
    "BatchNormalization": batch_normalization,
    "BlackmanWindow": window(0.42, -0.5, 0.08),
    "Celu": lambda x, alpha: Near(alpha * elu(x / alpha, 1)),
    "Elu": lambda x, alpha: Near(elu(x, alpha)),
    "GeGLU": lambda x, y, approximate: times(gelu(x, approximate), y),
    "Gelu": gelu,
    "GroupNormalization": group_normalization,
    "HammingWindow": window(float(np.float32(0.54)), -float(np.float32(0.46))),
    "HannWindow": window(0.5, -0.5),
    "HardSigmoid": lambda x, alpha: Near(np.clip(alpha * x + 0.5, 0, 1), scale=1.0),
    "HardSwish": lambda x: gated(x, np.clip(x / 6 + 0.5, 0, 1)),
    "LayerNormalization": lambda x, *rest, axis: normalize(x, trailing(x, axis), *rest),
    "LogSoftmax": log_softmax,
    "MeanVarianceNormalization": lambda x, axes: normalize(x, tuple(axes), epsilon=0),
    "Mish": lambda x: gated(x, np.tanh(softplus(x))),
    "NegativeLogLikelihoodLoss": lambda x, labels, reduction: loss(Near(x, 0), labels),
    "ReduceL2": reduce_l2,
    "ReduceLogSum": reduce_log_sum,
    "ReduceLogSumExp": lambda x, axes, keepdims: log_sum_exp(x, tuple(axes), keepdims),
    "RMSNormalization": lambda x, gain, axis: normalize(x, trailing(x, axis), gain, centre=False),
    "Selu": lambda x, alpha, gamma: Near(gamma * elu(x, alpha)),
    "Softmax": softmax,
    "SoftmaxCrossEntropyLoss": lambda x, labels, reduction: loss(log_softmax(x, 1), labels),
    "Softplus": lambda x: Near(softplus(x)),
    "Softsign": lambda x: Near(x / (1 + abs(x))),
    "SwiGLU": lambda x, y, alpha: times(gated(x, sigmoid(alpha * x)), y),
    "Swish": lambda x, alpha: gated(x, sigmoid(alpha * x)),
}
