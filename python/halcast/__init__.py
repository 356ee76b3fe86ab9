"""Fused SIMD kernels for the elementwise, gather and reduction parts of ONNX graphs.

session = halcast.Session("model.onnx")
(y,) = session.run(None, {"x": x})

The same kernels are functions of arrays, under NumPy's names: halcast.add(a, b, out=a).
"""

import copyreg as _copyreg

from halcast import _native
from halcast import ort as ort
from halcast._native import *  # noqa: F403
from halcast._native import __version__ as __version__

# Functions pickle by name, as Python's own do.
_copyreg.pickle(type(_native.add), lambda function: function.__name__)
