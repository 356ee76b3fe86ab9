"""A graph with its inputs for several runs, and its form as an ONNX model."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from onnx import helper, numpy_helper

from .arrays import CODE_OF

OPSET = 29


class Node(NamedTuple):
    op: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict


@dataclass
class Graph:
    runs: int
    nodes: list[Node] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    constants: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    values: dict[str, list[np.ndarray]] = field(default_factory=dict)  # One array for each run.
    fixed: bool = False  # Whether an extent that all runs share is declared as a number.

    def feeds(self, run):
        return {name: self.values[name][run] for name in self.inputs}

    def model(self):
        graph = helper.make_graph(
            [self._node(node) for node in self.nodes],
            "random",
            [self._port(name, self._dimensions(name)) for name in self.inputs],
            [self._port(name) for name in self.outputs],
            [numpy_helper.from_array(self.values[name][0], name) for name in self.constants],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)])

    def _dimensions(self, name):
        """Extents that agree in every run get the same name."""
        return [
            extents[0]
            if self.fixed and len(set(extents)) == 1
            else "n" + "_".join(map(str, extents))
            for extents in zip(*(x.shape for x in self.values[name]), strict=True)
        ]

    def _port(self, name, dimensions=None, suffix=""):
        x = self.values[name][0]
        dimensions = dimensions or [None] * x.ndim
        return helper.make_tensor_value_info(name + suffix, CODE_OF[x.dtype], dimensions)

    def _node(self, node):
        op, inputs, outputs, attributes = node
        if "value" in attributes:
            attributes = {"value": numpy_helper.from_array(attributes["value"])}
        if op == "If":  # Its second and third inputs are what the branches capture and return.
            inputs, captured = inputs[:1], inputs[1:]
            attributes = {
                side: helper.make_graph(
                    [helper.make_node("Identity", [name], [outputs[0] + side])],
                    side,
                    [],
                    [self._port(outputs[0], suffix=side)],
                )
                for side, name in zip(("then_branch", "else_branch"), captured, strict=True)
            }
        return helper.make_node(op, inputs, outputs, **attributes)
