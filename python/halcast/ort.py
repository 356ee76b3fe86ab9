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
    from collections.abc import Iterable

    from onnxruntime import InferenceSession, SessionOptions

    from halcast._native import _Model

__all__ = ["get_ep_name", "get_library_path", "register", "session"]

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


def register() -> list[Any]:
    """Registers the library, unless that has been done, and returns the provider's devices."""
    runtime = _import_runtime()

    def devices() -> list[Any]:
        return [device for device in runtime.get_ep_devices() if device.ep_name == get_ep_name()]

    with _registration:
        if not devices():
            # Not under the provider's name, which the program may yet register for itself.
            runtime.register_execution_provider_library(__name__, get_library_path())
        return devices()[:1]


def session(
    model: _Model,
    threads: int = 0,
    compile: bool = False,
    *,
    sess_options: SessionOptions | None = None,
    exclude: str | Iterable[str] = (),
) -> InferenceSession:
    """Returns an ONNX Runtime session in which halcast runs the nodes that it is faster at.

    `model` is a path, bytes or a ModelProto. `threads`, unless it is 0, sets the size of ONNX
    Runtime's pool in `sess_options`. `compile` generates kernels for the model's own regions.
    `exclude` names op types to leave to the CPU provider.
    """
    if threads < 0:
        raise InvalidError(f"threads must be 0 or more, not {threads}")
    source = _path_or_bytes(model)
    runtime = _import_runtime()
    if compile:
        from halcast._halide import preload

        preload()
    options = sess_options or runtime.SessionOptions()
    if threads:
        options.intra_op_num_threads = threads
    settings = {
        "compile": str(int(compile)),
        "exclude": exclude if isinstance(exclude, str) else ",".join(exclude),
    }
    _add_provider(options, settings)
    return runtime.InferenceSession(
        source,
        options,
        # It would turn x * (1 / y) into a division of every element, which is slower.
        disabled_optimizers=["DivMulFusion"],
        # With the fallback, an error would silently replace the provider for good.
        enable_fallback=False,
    )


def _add_provider(options: SessionOptions, settings: dict[str, str]) -> None:
    """Options that have served a session before have the provider already, and may not twice."""
    prefix = f"ep.{get_ep_name().lower()}."
    try:
        options.get_session_config_entry(prefix + "compile")
    except RuntimeError:
        options.add_provider_for_devices(register(), settings)
        return
    for name, value in settings.items():
        options.add_session_config_entry(prefix + name, value)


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
