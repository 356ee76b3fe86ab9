"""Runs a graph in every way that must give the same bits, and holds it against the oracle."""

import dataclasses
import functools

import numpy as np
from onnx import TensorProto

import halcast

from .arrays import HALVES, different_bits, same_bits, widen
from .graph import Node
from .oracle import evaluate, evaluate_held, wrong_elements

HELD = "_held"

WAYS = {
    "default": lambda model: halcast.Session(model, 1),
    "unrewritten": lambda model: halcast.Session(model, 1, rewrite=False),
    "unfused": lambda model: halcast.Session(model, 1, fuse=False),
    "threaded": lambda model: halcast.Session(model, 0),
    "optimized": lambda model: halcast.Session(halcast.optimize(model), 1),
}
WITH_COMPILED = {**WAYS, "compiled": functools.partial(halcast.Session, compile=True)}


def describe(got, want, find_wrong):
    if got.shape != want.shape or got.dtype != want.dtype:
        return f"is {got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}"
    if not (wrong := find_wrong()).any():
        return None
    at = tuple(np.argwhere(wrong)[0].tolist())
    return f"has {got[at]!r} at {at}, not {want[at]!r}; {wrong.sum()} of {got.size} are wrong"


def traced(graph):
    """Makes every value an output, and also the float32 in which each 16-bit one is held."""
    names = [name for node in graph.nodes for name in node.outputs]
    halves = [name for name in names if graph.values[name][0].dtype in HALVES]
    casts = [Node("Cast", [name], [name + HELD], {"to": TensorProto.FLOAT}) for name in halves]
    held = {name + HELD: [widen(x) for x in graph.values[name]] for name in halves}
    return dataclasses.replace(
        graph, nodes=graph.nodes + casts, outputs=names + list(held), values=graph.values | held
    )


def check_nodes(graph, run, values, known):
    """Checks each node on the inputs that halcast gave it, so that errors do not compound."""

    def held(name):
        return values.get(name + HELD, widen(values[name]))

    drifted = set()
    for op, inputs, outputs, attributes in graph.nodes:
        dtypes = [values[name].dtype for name in inputs + outputs]
        if any(dtype in HALVES for dtype in dtypes):
            declared = dtypes[0], dtypes[len(inputs)]
            results = evaluate_held(op, list(map(held, inputs)), attributes, declared)
        elif known and drifted.isdisjoint(inputs):
            results = [known[name][run] for name in outputs]
        else:
            results = evaluate(op, [values[name] for name in inputs], attributes)
        for name, expected in zip(outputs, results, strict=True):
            got = held(name)
            if not same_bits(values[name], graph.values[name][run]):
                drifted.add(name)
            if not same_bits(got, expected.value):
                find_wrong = functools.partial(wrong_elements, got, expected)
                if fault := describe(got, expected.value, find_wrong):
                    return f"{op}'s {name} {fault}"
            if not same_bits(values[name], got.astype(graph.values[name][run].dtype)):
                return f"{op}'s {name} is not its held value, rounded"
    return None


def find_fault(graph, ways, known=None):
    """Describes the first disagreement, starting with the name of the way, or returns None.

    `known` spares the oracle the nodes that it has already computed from the same inputs.
    """
    way, traces = "oracle", []
    try:
        open_graph = traced(graph)
        session = halcast.Session(open_graph.model(), 1, rewrite=False, fuse=False)
        for run in range(graph.runs):
            values = {name: graph.values[name][run] for name in graph.inputs + graph.constants}
            values.update(zip(open_graph.outputs, session.run(None, graph.feeds(run)), strict=True))
            if fault := check_nodes(graph, run, values, known):
                return f"{way}: in run {run}, {fault}"
            traces.append(values)
        model = graph.model().SerializeToString()
        for way, load in ways.items():
            session = load(model)
            for run, values in enumerate(traces):
                results = session.run(None, graph.feeds(run))
                for name, got in zip(graph.outputs, results, strict=True):
                    if not same_bits(got, want := values[name]):
                        fault = describe(got, want, functools.partial(different_bits, got, want))
                        return f"{way}: in run {run}, {name} {fault}"
    except halcast.Error as error:
        return f"{way}: {error!r}"
    return None
