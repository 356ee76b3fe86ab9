"""halcast as a plug-in execution provider, which speeds up whole models inside ONNX Runtime.

session = halcast.ort.session("model.onnx")
(y,) = session.run(None, {"x": x})
"""

from __future__ import annotations

import os
import threading
from typing import TYPE_CHECKING, Any

from halcast._native import DTypeError, InvalidError, UnsupportedError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

    from halcast._native import _Model

__all__ = ["get_ep_name", "get_library_path", "session"]

_OLDEST_RUNTIME = (1, 24)
_registration = threading.Lock()


def get_ep_name() -> str:
    """Returns the provider's name, as ONNX Runtime's devices and profiles give it."""
    return "HalcastExecutionProvider"


def get_library_path() -> str:
    """Returns the file to give to `onnxruntime.register_execution_provider_library`."""
    path = os.path.join(os.path.dirname(os.path.abspath(__file__)), "libhalcast_ort.so")
    if not os.path.exists(path):
        raise UnsupportedError(
            "this halcast was built without its plug-in for ONNX Runtime. Build it again with "
            "HALCAST_ORT_INCLUDE_DIR set to the folder of ONNX Runtime's C headers (docs/ort.md)"
        )
    return path


def session(model: _Model, threads: int = 0, compile: bool = False) -> InferenceSession:
    """Returns an ONNX Runtime session in which halcast runs the nodes that it is faster at.

    `model` is a path, bytes or a ModelProto. `threads` is the size of ONNX Runtime's pool, or 0
    for its default. `compile` generates kernels for the model's own regions.
    """
    if threads < 0:
        raise InvalidError(f"threads must be 0 or more, not {threads}")
    source = _path_or_bytes(model)
    runtime = _import_runtime()
    if compile:
        from halcast._halide import preload

        preload()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = threads
    # It would turn x * (1 / y) into a division of every element, which is slower and rounds anew.
    options.add_session_config_entry("optimization.disable_specified_optimizers", "DivMulFusion")
    options.add_provider_for_devices(_devices(runtime), {"compile": "1"} if compile else {})
    # With the fallback, an error would silently replace the provider for the rest of the session.
    return runtime.InferenceSession(source, options, enable_fallback=False)


def _path_or_bytes(model: _Model) -> str | bytes:
    if isinstance(model, str | os.PathLike):
        return os.fsdecode(model)
    if isinstance(model, bytes | bytearray | memoryview):
        return bytes(model)
    if hasattr(model, "SerializeToString"):
        return model.SerializeToString()
    raise DTypeError(f"a model is a path, bytes or a ModelProto, not {type(model).__name__}")


def _import_runtime() -> Any:
    need = "halcast.ort needs onnxruntime {}.{} or newer".format(*_OLDEST_RUNTIME)
    mend = "Get it with `pip install 'halcast[ort]'`"
    try:
        import onnxruntime
    except ImportError as error:
        raise UnsupportedError(f"{need}: {error}. {mend}") from error
    if tuple(map(int, onnxruntime.__version__.split(".")[:2])) < _OLDEST_RUNTIME:
        raise UnsupportedError(f"{need}, not {onnxruntime.__version__}. {mend}")
    return onnxruntime


def _devices(runtime: Any) -> list[Any]:
    """Returns the provider's devices, registering the library unless the program has done so."""

    def registered() -> list[Any]:
        return [device for device in runtime.get_ep_devices() if device.ep_name == get_ep_name()]

    with _registration:
        if not registered():
            runtime.register_execution_provider_library(get_ep_name(), get_library_path())
        return registered()[:1]
