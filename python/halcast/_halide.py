"""Finds the library in the `halide` package, which need not be installed next to halcast."""

import contextlib
import functools
import importlib.util
from pathlib import Path


def find_library() -> Path | None:
    # Importing the package would also load its Python bindings.
    spec = importlib.util.find_spec("halide")
    folders = (spec and spec.submodule_search_locations) or []
    return next((path for at in folders for path in Path(at).glob("lib*/libHalide.so")), None)


@functools.cache
def preload() -> None:
    """Loads it for the compiler module, whose own loading reports what is missing."""
    import ctypes

    if library := find_library():
        with contextlib.suppress(OSError):
            ctypes.CDLL(str(library))
