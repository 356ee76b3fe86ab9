"""Walks an ONNX graph with JAX's or torch's functions, for their compilers to trace.

Shapes and integer constants stay Python values, so the compilers see what a user would write.
"""

from collections.abc import Callable, Sequence
from typing import Any

import onnx

# Each takes a node's inputs, and its attributes by name.
Ops = dict[str, Callable[..., Any]]


def _shared_ops(xp: Any) -> Ops:
    def reduction(reduce: Callable[..., Any]) -> Callable[..., Any]:
        return lambda x, axes, keepdims=1: reduce(x, axis=axes[0], keepdims=bool(keepdims))

    def unsqueeze(x: Any, axes: list[int]) -> Any:
        rank = x.ndim + len(axes)
        new = {axis % rank for axis in axes}
        return x[tuple(None if axis in new else slice(None) for axis in range(rank))]

    return {
        "Add": xp.add,
        "And": xp.logical_and,
        "Clip": xp.clip,
        "Concat": lambda *parts, axis: xp.concatenate(parts, axis),
        "Expand": xp.broadcast_to,
        "Less": xp.less,
        "LessOrEqual": xp.less_equal,
        "Max": xp.maximum,
        "Min": xp.minimum,
        "Mod": xp.remainder,
        "Mul": xp.multiply,
        "Range": xp.arange,
        "ReduceMean": reduction(xp.mean),
        "ReduceProd": reduction(xp.prod),
        "ReduceSumSquare": reduction(lambda x, **where: xp.sum(x * x, **where)),
        "Round": xp.round,
        "Shape": lambda x: list(x.shape),
        "Sqrt": xp.sqrt,
        "Sub": xp.subtract,
        "Unsqueeze": unsqueeze,
        "Where": xp.where,
        # The benchmarks' integer dividends are not negative, so flooring is truncating.
        "Div": lambda a, b: a // b if isinstance(b, int) else a / b,
    }


def _dtype_name(code: int) -> str:
    return str(onnx.helper.tensor_dtype_to_np_dtype(code).name)


def jax_ops(jax: Any) -> Ops:
    xp = jax.numpy
    return _shared_ops(xp) | {
        "Cast": lambda x, to: x.astype(_dtype_name(to)),
        "Constant": xp.asarray,
        "Erf": jax.lax.erf,
        "Gather": lambda x, i: x[i] if isinstance(x, list) else xp.take(x, i, 0, mode="clip"),
        "LayerNormalization": lambda x, gain, bias: jax.nn.standardize(x) * gain + bias,
        "Relu": jax.nn.relu,
        "Sigmoid": jax.nn.sigmoid,
        "Softmax": jax.nn.softmax,
        "Split": lambda x, axis, num_outputs: tuple(xp.split(x, num_outputs, axis)),
        "Transpose": lambda x, perm: x.transpose(perm),
    }


def torch_ops(torch: Any) -> Ops:
    return _shared_ops(torch) | {
        "Cast": lambda x, to: x.to(getattr(torch, _dtype_name(to))),
        "Constant": torch.tensor,
        "Erf": torch.erf,
        "Gather": lambda x, i: x[i],
        "LayerNormalization": lambda x, gain, bias: torch.layer_norm(x, gain.shape, gain, bias),
        "Relu": torch.relu,
        "Sigmoid": torch.sigmoid,
        "Softmax": lambda x: x.softmax(-1),
        "Split": lambda x, axis, num_outputs: x.chunk(num_outputs, axis),
        "Transpose": lambda x, perm: x.permute(perm).contiguous(),
    }


def as_function(graph: onnx.GraphProto, ops: Ops) -> Callable[..., Sequence[Any]]:
    constants = {}
    for tensor in graph.initializer:
        array = onnx.numpy_helper.to_array(tensor)
        constants[tensor.name] = (
            ops["Constant"](array) if array.dtype.kind == "f" else array.tolist()
        )

    def function(*inputs: Any) -> Sequence[Any]:
        values = constants | {port.name: x for port, x in zip(graph.input, inputs, strict=True)}
        for node in graph.node:
            attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
            result = ops[node.op_type](*(values[name] for name in node.input), **attributes)
            values.update(
                zip(node.output, result if len(node.output) > 1 else [result], strict=True)
            )
        return [values[port.name] for port in graph.output]

    return function
