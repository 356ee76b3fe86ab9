"""Fused SIMD kernels for the elementwise, gather and reduction parts of ONNX graphs.

session = halcast.Session("model.onnx")
(y,) = session.run(None, {"x": x})
"""

from halcast._native import (
    DTypeError,
    ElementError,
    Error,
    InvalidError,
    MemoryLimitError,
    Session,
    ShapeError,
    TensorInfo,
    UnsupportedError,
    __version__,
    log2,
    optimize,
)

__all__ = [
    "DTypeError",
    "ElementError",
    "Error",
    "InvalidError",
    "MemoryLimitError",
    "Session",
    "ShapeError",
    "TensorInfo",
    "UnsupportedError",
    "__version__",
    "log2",
    "optimize",
]
