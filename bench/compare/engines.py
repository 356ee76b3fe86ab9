"""What is timed. An engine loads a model, then binds inputs to it to give a call."""

import importlib
import importlib.util
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import onnx
import tracing
from cases import Feeds

import halcast

Call = Callable[[], Sequence[Any]]
Bind = Callable[[Feeds], Call]

BASELINE = "ONNX Runtime"
PREBUILT = "halcast"
COMPILED = "halcast compiled"
COPY = "copy"
TRACERS = ("JAX", "torch.compile")


def _onnx_runtime(model: bytes, threads: int) -> Bind:
    ort = importlib.import_module("onnxruntime")
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    if threads > 1:  # Its workers would otherwise spin through the next engine's turn.
        options.add_session_config_entry("session.force_spinning_stop", "1")
    return partial(
        partial, ort.InferenceSession(model, options, ["CPUExecutionProvider"]).run, None
    )


def _halcast(model: bytes, threads: int, compiled: bool = False) -> Bind:
    return partial(partial, halcast.Session(model, threads=threads, compile=compiled).run, None)


def _jax(model: bytes, _threads: int) -> Bind:
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    function = jax.jit(
        tracing.as_function(onnx.load_from_string(model).graph, tracing.jax_ops(jax))
    )

    def call(*inputs: Any) -> Any:
        outputs = function(*inputs)
        outputs[-1].block_until_ready()
        return outputs

    return lambda feeds: partial(call, *map(jax.device_put, feeds.values()))


def _torch(model: bytes, threads: int) -> Bind:
    torch = importlib.import_module("torch")
    make_fx = importlib.import_module("torch.fx.experimental.proxy_tensor").make_fx
    if not importlib.import_module("torch._inductor.cpu_vec_isa").pick_vec_isa():
        raise RuntimeError("torch.compile cannot build vector code here; see docs/performance.md")
    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    function = tracing.as_function(onnx.load_from_string(model).graph, tracing.torch_ops(torch))

    def bind(feeds: Feeds) -> Call:
        inputs = [torch.from_numpy(x) for x in feeds.values()]
        traced = make_fx(function, tracing_mode="fake", _allow_non_fake_inputs=True)(*inputs)
        # torch.compile's back end, without the cost of its guards on each call.
        return partial(torch._inductor.compile(traced, inputs), *inputs)

    return bind


# With the package that each needs.
ENGINES: dict[str, tuple[str, Callable[[bytes, int], Bind]]] = {
    BASELINE: ("onnxruntime", _onnx_runtime),
    PREBUILT: ("halcast", _halcast),
    COMPILED: ("halide", partial(_halcast, compiled=True)),
    TRACERS[0]: ("jax", _jax),
    TRACERS[1]: ("torch", _torch),
}


def installed() -> list[str]:
    return [name for name, (package, _) in ENGINES.items() if importlib.util.find_spec(package)]


def load(engine: str, model: bytes, threads: int) -> Bind:
    return ENGINES[engine][1](model, threads)
