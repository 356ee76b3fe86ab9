"""Dtypes, random arrays with edge values, and the comparison of bits."""

import functools

import ml_dtypes
import numpy as np
from onnx import helper
from op_scope import CODES

DTYPES = {code: np.dtype(helper.tensor_dtype_to_np_dtype(code)) for code in CODES.values()}
CODE_OF = {dtype: code for code, dtype in DTYPES.items()}
HALVES = (np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16))


def is_float(dtype):
    return dtype.kind not in "biu"


def widen(x):
    """Converts 16-bit floats to the type in which a node works on them."""
    return x.astype(np.float32) if x is not None and x.dtype in HALVES else x


@functools.cache
def edge_values(dtype):
    if is_float(dtype):
        info = ml_dtypes.finfo(dtype)
        sizes = [0, 0.5, 1, 1.5, 2, 2.5, 2**31, 2**63, np.inf, np.nan]
        sizes += [float(x) for x in (info.max, info.tiny, info.smallest_subnormal, info.eps)]
        return np.array(sizes + [-float(x) for x in sizes]).astype(dtype)
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = [0, 1, 2, 8 * dtype.itemsize, low, low + 1, high, high - 1, high // 2 + 1]
    return np.array(values + [-1] * (low < 0), dtype)


def random_array(rng, shape, dtype, edges):
    """Returns ordinary values, of which about the share `edges` are replaced by edge values."""
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    x = np.asarray(rng.standard_normal(shape) * (2 if is_float(dtype) else 20))
    x = np.asarray(abs(x) if dtype.kind == "u" else x).astype(dtype)
    if edges and x.size:
        count, values = 1 + int(x.size * edges), edge_values(dtype)
        x.flat[rng.integers(x.size, size=count)] = values[rng.integers(len(values), size=count)]
    return x


LAYOUTS = [
    lambda x: x,
    lambda x: x,
    lambda x: x,
    lambda x: x.T.copy().T,
    lambda x: np.flip(np.flip(x).copy()),
    lambda x: np.repeat(x, 2, -1)[..., ::2],
    lambda x: np.concatenate([x, x], -1)[..., : x.shape[-1]],
    lambda x: np.broadcast_to(x[:1], x.shape),
]


def different_bits(got, want):
    """Marks the elements that differ. Any NaN equals any NaN."""
    bits = f"u{got.itemsize}"
    return (got.view(bits) != want.view(bits)) & ((got == got) | (want == want))


def same_bits(got, want):
    if got.shape != want.shape or got.dtype != want.dtype:
        return False
    return got.tobytes() == want.tobytes() or not different_bits(got, want).any()
