"""ONNX's standard backend interface. It needs the `onnx` package.

outputs = halcast.backend.prepare(model).run([x])
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx.backend import base

import halcast


class BackendRep(base.BackendRep):
    """A model that is ready to run."""

    def __init__(self, session: halcast.Session) -> None:
        self.session = session
        self._outputs = base.namedtupledict("Outputs", [port.name for port in session.outputs])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes arrays by name, in the order of the required inputs, or one array alone."""
        if not isinstance(inputs, Mapping):
            arrays = inputs if isinstance(inputs, list | tuple) else [inputs]
            inputs = _by_name([port.name for port in self.session.inputs], arrays)
        return self._outputs(*self.session.run(None, inputs))


class Backend(base.Backend):
    """Runs models on the CPU. `threads` and `compile` are passed on to `halcast.Session`."""

    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            cls.prepare(model, device, **kwargs)
        except halcast.UnsupportedError:
            return False
        return True

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        if not cls.supports_device(device):
            raise halcast.UnsupportedError(f'device "{device}" is not supported: use "CPU"')
        options = {name: kwargs[name] for name in ("threads", "compile") if name in kwargs}
        return BackendRep(halcast.Session(model, **options))

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """Runs one node, at `opset_version` or else the newest, on arrays in order or by name."""
        if not isinstance(inputs, Mapping):
            inputs = _by_name([name for name in node.input if name], inputs)
        graph = onnx.helper.make_graph(
            [node],
            node.op_type,
            [_describe(name, np.asarray(array)) for name, array in inputs.items()],
            [onnx.helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        opset = kwargs.get("opset_version", onnx.defs.onnx_opset_version())
        model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", opset)])
        return cls.prepare(model, device, **kwargs).run(inputs)


def _by_name(names: Sequence[str], arrays: Sequence[Any]) -> dict[str, Any]:
    if len(arrays) != len(names):
        raise halcast.InvalidError(f"got {len(arrays)} arrays for the inputs {list(names)}")
    return dict(zip(names, arrays, strict=True))


def _describe(name: str, array: np.ndarray[Any, Any]) -> onnx.ValueInfoProto:
    dtype = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return onnx.helper.make_tensor_value_info(name, dtype, array.shape)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
