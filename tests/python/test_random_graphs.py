"""Fused, tiled runs of random graphs equal NumPy's op-by-op results, bit for bit."""

import os

import numpy as np
import pytest
from onnx import helper, numpy_helper

import halcast

GRAPHS = int(os.environ.get("HALCAST_RANDOM_GRAPHS", "1500"))
BATCH = 100
EXTENTS = [1, 2, 2, 3, 3, 4, 5, 8, 13, 16, 17, 32, 40, 67, 128, 300, 1030, 4100, 9000]
MAX_SIZE = 150_000
LANES, BLOCK = 16, 4096


def ordered_sum(x, axis):
    """The documented order of a reduction."""
    x = np.moveaxis(x, axis, 0)
    partials = []
    for start in range(0, len(x), BLOCK):
        lanes = np.full((LANES, *x.shape[1:]), -0.0, x.dtype)
        for first in range(start, min(start + BLOCK, len(x)), LANES):
            group = x[first : first + LANES]
            lanes[: len(group)] += group
        for half in (8, 4, 2, 1):
            lanes[:half] += lanes[half : 2 * half]
        partials.append(lanes[0])
    return np.asarray(partials[0]) if len(partials) == 1 else ordered_sum(np.stack(partials), 0)


class RandomGraph:
    def __init__(self, seed, shape=None):
        self.rng = np.random.default_rng(seed)
        self.dtype = self.pick([np.float32, np.float32, np.float64, np.int32, np.int64])
        self.nodes, self.constants, self.feeds, self.values = [], [], {}, []
        self.values.append(self.data(shape or self.small_shape()))
        steps = [self.binary] * 4 + [self.reduce, self.slice] * 2
        steps += [self.transpose, self.reshape, self.concat, self.gather, self.gather_elements]
        for _ in range(self.rng.integers(1, 12)):
            name, x = self.pick(self.values[-3:])
            step = self.pick(steps) if x.ndim else self.binary
            with np.errstate(all="ignore"):
                self.values.append(step(name, x, int(self.rng.integers(max(x.ndim, 1)))))
        self.outputs = dict([self.values[-1], self.pick(self.values[1:])])

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def small_shape(self):
        shape = [self.pick(EXTENTS) for _ in range(self.rng.integers(1, 5))]
        while np.prod(shape) > MAX_SIZE:
            shape[self.rng.integers(len(shape))] = self.pick(EXTENTS[:8])
        return shape

    def feed(self, value):
        name = f"in{len(self.feeds)}"
        self.feeds[name] = self.pick(
            [value, value, value.T.copy().T, np.flip(np.flip(value).copy())]
        )
        return name, value

    def data(self, shape):
        return self.feed(np.asarray(self.rng.normal(0, 20, shape)).astype(self.dtype))

    def ints(self, *values):
        self.constants.append(numpy_helper.from_array(np.array(values), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def node(self, op, inputs, value, **attributes):
        self.nodes.append(helper.make_node(op, inputs, [f"v{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0], np.asarray(value)

    def binary(self, name, x, _):
        def fits(y):
            pairs = zip(x.shape[::-1], y.shape[::-1], strict=False)
            return all(a == b or 1 in (a, b) for a, b in pairs) and (
                np.prod(np.broadcast_shapes(x.shape, y.shape)) <= max(MAX_SIZE, x.size)
            )

        if self.rng.random() < 0.6:
            other, y = self.pick([value for value in self.values if fits(value[1])] or [(name, x)])
        else:
            other, y = self.data([self.pick([extent, 1]) for extent in x.shape])
        op, function = self.pick([("Add", np.add), ("Sub", np.subtract), ("Mul", np.multiply)])
        return self.node(op, [name, other], function(x, y))

    def reduce(self, name, x, axis):
        keep = int(self.rng.random() < 0.8)
        op, function = self.pick([("ReduceSum", ordered_sum), ("ReduceMax", np.max)])
        y = function(x, axis)
        y = np.expand_dims(y, axis) if keep else y
        return self.node(op, [name, self.ints(axis)], y, keepdims=keep)

    def slice(self, name, x, axis):
        extent, step = x.shape[axis], self.pick([1, 1, 1, 2, 3, -1, -2])
        start = int(self.rng.integers(extent))
        end = int(self.rng.integers(start, extent)) + 1 if step > 0 else -extent - 1
        bounds = [self.ints(value) for value in (start, end, axis, step)]
        y = x[(slice(None),) * axis + (slice(start, end, step),)]
        return self.node("Slice", [name, *bounds], y)

    def transpose(self, name, x, _):
        order = self.rng.permutation(x.ndim).tolist()
        return self.node("Transpose", [name], x.transpose(order), perm=order)

    def reshape(self, name, x, _):
        divisor = self.pick([extent for extent in EXTENTS if x.size % extent == 0])
        shape = self.pick([(divisor, -1), (-1, divisor), x.shape[::-1]])
        return self.node("Reshape", [name, self.ints(*shape)], x.reshape(shape))

    def concat(self, name, x, axis):
        if x.size > MAX_SIZE // 2:
            return self.slice(name, x, axis)
        parts = [(name, x), self.slice(name, x, axis), self.binary(name, x, axis)]
        parts = [part for part in parts[:2] if part[1].ndim == x.ndim] + [
            part for part in parts[2:] if part[1].shape == x.shape
        ]
        names, values = zip(*parts[:: self.pick([1, -1])], strict=True)
        return self.node("Concat", names, np.concatenate(values, axis), axis=axis)

    def gather(self, name, x, axis):
        extent = x.shape[axis]
        shape = self.pick([(), (extent,), (extent // 2 + 1,), (1, min(extent, 3))])
        other, indices = self.feed(np.asarray(self.rng.integers(-extent, extent, shape)))
        return self.node("Gather", [name, other], np.take(x, indices, axis), axis=axis)

    def gather_elements(self, name, x, axis):
        other, indices = self.feed(self.rng.integers(-x.shape[axis], x.shape[axis], x.shape))
        y = np.take_along_axis(x, indices, axis)
        return self.node("GatherElements", [name, other], y, axis=axis)

    def model(self):
        def describe(values):
            return [
                helper.make_tensor_value_info(
                    name, helper.np_dtype_to_tensor_dtype(x.dtype), [None] * x.ndim
                )
                for name, x in values.items()
            ]

        graph = helper.make_graph(
            self.nodes, "random", describe(self.feeds), describe(self.outputs), self.constants
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)])


def check(seed, shape=None, compile=False):
    graph = RandomGraph(seed, shape)
    results = halcast.Session(graph.model(), 1 + seed % 2, compile).run(None, graph.feeds)
    for got, want in zip(results, graph.outputs.values(), strict=True):
        np.testing.assert_array_equal(got, want, err_msg=f"seed {seed}", strict=True)


@pytest.mark.parametrize("first", range(0, GRAPHS, BATCH))
def test_random_graphs_equal_numpy(first):
    for seed in range(first, first + BATCH):
        check(seed)


@pytest.mark.parametrize("first", range(0, GRAPHS // 5, BATCH))
def test_compiled_random_graphs_equal_numpy(first):
    for seed in range(first, first + BATCH):
        check(seed, compile=True)


@pytest.mark.parametrize("compile", [False, True])
@pytest.mark.parametrize("shape", [(4_300_001,), (2051, 2049), (7, 200_003, 3)])
def test_graphs_too_large_for_the_cache_equal_numpy(shape, compile):
    for seed in range(GRAPHS // 250):
        check(seed + len(shape) * 1000, shape, compile)
