"""Cuts a failing graph down to a few nodes, and prints it."""

from dataclasses import replace

import onnx

from .compare import find_fault


def pruned(graph):
    needed, nodes = set(graph.outputs), []
    for node in reversed(graph.nodes):
        if not needed.isdisjoint(node.outputs):
            needed.update(node.inputs)
            nodes.insert(0, node)
    inputs, constants = ([x for x in xs if x in needed] for xs in (graph.inputs, graph.constants))
    return replace(graph, nodes=nodes, inputs=inputs, constants=constants)


def smaller_graphs(graph):
    """Yields the graph with one run, fewer or earlier outputs, or a node made an input."""
    for run in range(graph.runs if graph.runs > 1 else 0):
        yield replace(graph, runs=1, values={k: [v[run]] for k, v in graph.values.items()})
    for node in graph.nodes:
        yield from (replace(graph, outputs=[x]) for x in node.outputs if [x] != graph.outputs)
    for name in graph.outputs if len(graph.outputs) > 1 else []:
        yield replace(graph, outputs=[other for other in graph.outputs if other != name])
    for node in reversed(graph.nodes):
        if set(node.outputs).isdisjoint(graph.outputs):
            nodes = [other for other in graph.nodes if other is not node]
            yield replace(graph, nodes=nodes, inputs=graph.inputs + node.outputs)


def shrink(graph, ways, fault):
    """Returns the smallest graph found that fails in the same way, and its fault."""
    way = fault.partition(":")[0]
    ways = {way: ways[way]} if way in ways else {}
    while True:
        for candidate in map(pruned, smaller_graphs(graph)):
            if (found := find_fault(candidate, ways)) and found.startswith(way):
                graph, fault = candidate, found
                break
        else:
            return graph, fault


def report(graph, fault):
    model = graph.model()
    for tensor in model.graph.initializer:  # Raw bytes print as "...".
        x = onnx.numpy_helper.to_array(tensor)
        if x.size <= 16:
            tensor.CopyFrom(onnx.helper.make_tensor(tensor.name, tensor.data_type, x.shape, x))
    lines = [fault, onnx.printer.to_text(model)]
    for run in range(graph.runs):
        for name, x in graph.feeds(run).items():
            elements = f": {x.ravel().tolist()}" if x.size <= 16 else ""
            lines.append(f"run {run}, {name}: shape {x.shape}, strides {x.strides}{elements}")
    return "\n".join(lines)
