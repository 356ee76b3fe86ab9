"""Grows a valid graph from a seed, one node at a time. The oracle rejects the invalid ones."""

import math
import random

import numpy as np

from .arrays import CODE_OF, DTYPES, LAYOUTS, random_array
from .formulas import formula
from .graph import Graph, Node
from .oracle import evaluate
from .recipes import ACCEPTED, COMMON, RECIPES

SHORT = [1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8]
EXTENTS = [*SHORT, 13, 16, 17, 32, 40, 67, 128, 300, 1030, 4100, 9000]
# Most graphs are small, which is quick. The others reach tiles, blocks and threads.
SIZE_LIMITS = [300] * 20 + [3000] * 14 + [20_000] * 5 + [150_000]
FIRST_DTYPES = [*DTYPES.values(), *[np.dtype(np.float32)] * 8]
OPS = sorted(RECIPES)


class Generator:
    def __init__(self, seed, shape=None):
        self.random, self.rng = random.Random(seed), np.random.default_rng(seed)
        self.pick = self.random.choice
        self.limit = math.prod(shape) if shape else self.pick(SIZE_LIMITS)
        self.edges = self.pick([0, 0, 0.02, 0.3])
        shapes = [shape] if shape else self._first_shapes()
        self.graph = Graph(len(shapes), fixed=self.chance(0.7))
        self.expected = {}  # For each node's output, what the oracle gave in each run.
        self.live = [self.data(shapes, self.pick(FIRST_DTYPES), constant=False)]
        common = 1 if shape else self.pick([0.2, 0.6, 0.95])
        length = self.random.randint(2, 12)
        while len(self.live) < length:
            self._grow(self.pick(COMMON if self.chance(common) else OPS))
        extras = self.random.choices(self.live[1:], k=self.pick([0, 1, 1, 3]))
        self.graph.outputs = list(dict.fromkeys([self.live[-1], *extras]))

    def _first_shapes(self):
        shape = [self.pick(EXTENTS) for _ in range(self.pick([1, 2, 2, 2, 3, 3, 4, 4, 5]))]
        while math.prod(shape) > self.limit:
            shape[self.random.randrange(len(shape))] = self.pick(EXTENTS[:16])
        shapes = [shape]
        for _ in range(self.pick([0, 1, 1, 2])):
            other = [self.pick([0, 1, *SHORT, n + 1]) if self.chance(0.5) else n for n in shape]
            shapes.append(other if math.prod(other) <= 2 * self.limit else shape)
        if self.chance(0.5):  # Near enough to the first for one plan to serve both.
            grown = {n: n + self.random.randint(0, 1 + n // 4) * (n > 1) for n in shape}
            near = [grown[n] for n in shape]
            shapes.append(near if math.prod(near) <= 2 * self.limit else shape)
        return shapes

    def _grow(self, op):
        graph = self.graph
        lists = graph.nodes, graph.inputs, graph.constants
        lengths = [len(items) for items in lists]
        x = self.pick(self.live[-self.pick([1, 1, 3]) :])
        try:
            if self.dtype(x) not in ACCEPTED[op]:
                x = self.cast(x, self.pick(ACCEPTED[op]))
            made = (
                formula(self, x) if op == "Mul" and self.chance(0.5) else RECIPES[op](self, op, x)
            )
        except (ValueError, IndexError):
            for items, length in zip(lists, lengths, strict=True):
                del items[length:]
        else:
            self.live += made if isinstance(made, list) else [made]

    def chance(self, probability):
        return self.random.random() < probability

    def dtype(self, name):
        return self.graph.values[name][0].dtype

    def shapes(self, name):
        return [x.shape for x in self.graph.values[name]]

    def rank(self, name, least=0):
        if (rank := self.graph.values[name][0].ndim) < least:
            raise ValueError("too few axes")
        return rank

    def axis(self, name):
        return self.random.randrange(-self.rank(name, 1), self.rank(name))

    def axes(self, name):
        rank = self.rank(name, 1)
        chosen = self.random.sample(range(rank), min(rank, self.pick([1, 1, 1, 2, 2, 3])))
        return [axis - rank * self.chance(0.5) for axis in chosen]

    def source(self, arrays, constant):
        name = f"{'c' if constant else 'in'}{len(self.graph.values)}"
        (self.graph.constants if constant else self.graph.inputs).append(name)
        layout = self.pick(LAYOUTS) if arrays[0].ndim and not constant else np.asarray
        self.graph.values[name] = [layout(x) for x in arrays]
        return name

    def constant(self, value, dtype=np.int64):
        return self.source([np.array(value, dtype)] * self.graph.runs, True)

    def fill(self, shapes, make, constant=True):
        """Adds an input, or at times an initializer, made by `make(run, shape)`."""
        if max(map(math.prod, shapes)) > 4 * self.limit:
            raise ValueError("too large")
        if constant and len(set(shapes)) == 1 and self.chance(0.4):
            return self.source([np.asarray(make(0, shapes[0]))] * len(shapes), True)
        return self.source([np.asarray(make(*run)) for run in enumerate(shapes)], False)

    def data(self, shapes, dtype, constant=True):
        return self.fill(
            shapes, lambda _, shape: random_array(self.rng, shape, dtype, self.edges), constant
        )

    def integers(self, shapes, low, high, dtype=np.int64):
        """Adds integers that lie, in each run, between that run's bounds."""

        def make(run, shape):
            return self.rng.integers(low[run], high[run], shape).astype(dtype)

        return self.fill(shapes, make, constant=len({*low}) == len({*high}) == 1)

    def partner(self, x, dtype=None):
        """Finds or makes a value that is likely to broadcast with `x`."""
        dtype = dtype or self.dtype(x)
        known = [name for name in self.live if self.dtype(name) == dtype]
        if known and self.chance(0.5):
            return self.pick(known)
        if self.chance(0.25):
            return self.constant(self.pick([0, 1, 1, 2, 3, 0.5]), dtype)
        return self.data(self.narrowed(x), dtype)

    def narrowed(self, x):
        """Returns shapes that broadcast to those of `x`."""
        kept = [self.chance(0.6) for _ in range(self.rank(x))]
        first = self.pick([0, 0, self.random.randint(0, len(kept))])
        return [
            tuple(n if keep else 1 for n, keep in zip(shape, kept, strict=True))[first:]
            for shape in self.shapes(x)
        ]

    def cast(self, x, dtype):
        return self.node("Cast", x, to=CODE_OF[np.dtype(dtype)])

    def node(self, op, *inputs, broadcasts=False, **attributes):
        values = self.graph.values
        runs = [[values[name][run] for name in inputs] for run in range(self.graph.runs)]
        if broadcasts and any(np.broadcast(*arrays).size > 4 * self.limit for arrays in runs):
            raise ValueError("too large")
        results = [evaluate(op, arrays, attributes) for arrays in runs]
        if any(run[0].value.size > 4 * self.limit or run[0].value.ndim > 7 for run in results):
            raise ValueError("too large")
        if len({run[0].value.ndim for run in results}) > 1:
            raise ValueError("the branches of an If differ in rank")
        outputs = []
        for expected in zip(*results, strict=True):
            outputs.append(name := f"v{len(values)}")
            self.expected[name] = expected
            values[name] = [run.value for run in expected]
        self.graph.nodes.append(Node(op, list(inputs), outputs, attributes))
        return outputs if len(outputs) > 1 else outputs[0]
