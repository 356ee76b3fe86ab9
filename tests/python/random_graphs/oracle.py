"""Each op in NumPy, from the ONNX specification and the rules in docs/ops.md."""

import functools
from typing import NamedTuple

import ml_dtypes
import numpy as np

from .arrays import CODE_OF, DTYPES, HALVES, different_bits, is_float, widen
from .oracle_exact import EXACT, MOVES
from .oracle_inexact import INEXACT, Near


class Expected(NamedTuple):
    value: np.ndarray
    near: Near | None = None  # Without it, the bits must match.


def evaluate(op, inputs, attributes):
    """Returns an Expected for each output. An invalid node raises ValueError or IndexError."""
    if op in MOVES:
        results = MOVES[op](*inputs, **attributes)
        results = results if isinstance(results, list) else [results]
        return [Expected(np.asarray(result)) for result in results]
    dtype = DTYPES[attributes.get("output_datatype", 0)] if "Window" in op else inputs[0].dtype
    if op in INEXACT and (op not in EXACT or is_float(dtype)):
        wide = np.longdouble if dtype == np.float64 else np.float64
        inputs = [widen(x).astype(wide) if is_float(x.dtype) else x for x in inputs]
        near = INEXACT[op](*inputs, **attributes)
        return [Expected(np.asarray(near.value).astype(np.float64).astype(dtype), near)]
    result = np.asarray(EXACT[op](*map(widen, inputs), **attributes))
    return [
        Expected(result.astype(dtype) if dtype in HALVES and is_float(result.dtype) else result)
    ]


def evaluate_held(op, inputs, attributes, dtypes):
    """The same within a graph, where 16-bit floats come and go as float32.

    `dtypes` are the declared ones of the first input and output.
    """
    source, result = dtypes
    if op in ("Cast", "CastLike"):
        x = inputs[0] if source == result else MOVES["Cast"](inputs[0], CODE_OF[result])
        return [Expected(widen(np.asarray(x)))]
    if "Window" in op and result in HALVES:
        attributes = attributes | {"output_datatype": CODE_OF[np.dtype(np.float32)]}
    return [Expected(widen(value), near) for value, near in evaluate(op, inputs, attributes)]


@functools.cache
def _limits(dtype):
    info = ml_dtypes.finfo(dtype)
    return float(info.eps), float(info.tiny), float(info.max)


def wrong_elements(got, expected):
    """Marks the elements of `got` that the oracle rules out."""
    if expected.near is None:
        return different_bits(got, expected.value)
    value, ulps, scale = expected.near

    def ulp(x, dtype):
        eps, tiny, largest = _limits(dtype)
        return np.ldexp(eps, np.frexp(np.clip(x, tiny, largest).astype(np.float64))[1] - 1)

    bound = ulps * ulp(abs(value) + scale, got.dtype)
    largest = _limits(got.dtype)[2]
    error = abs(np.clip(got.astype(value.dtype), -largest, largest) - value)
    return different_bits(got, expected.value) & ~(error <= bound) & np.isfinite(scale)
