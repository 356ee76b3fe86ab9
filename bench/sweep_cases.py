"""Families of random cases for the sweep: each turns a seeded generator into a small graph."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Shape = Sequence[int]
Array = np.ndarray[Any, Any]

EXTENTS = (2, 3, 3, 4, 5, 7, 8, 10, 12, 16, 17, 23, 32, 49, 64, 100, 128, 197, 384, 1000)
FLOATS = ("f4", "f4", "f4", "f4", "f8", "f2")
NUMBERS = (*FLOATS, "i4", "i8", "u1")
UNARY: dict[str, Any] = {
    **{name: getattr(np, name.lower()) for name in ("Abs", "Exp", "Floor", "Sign", "Sin", "Tanh")},
    **dict.fromkeys(("Elu", "Erf", "HardSwish", "LeakyRelu", "Relu", "Sigmoid", "Softplus")),
    "Neg": np.negative,
    "Round": np.rint,
}
BINARY: dict[str, Any] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Max": np.maximum,
    "Less": np.less,
    "Equal": np.equal,
}
REDUCTIONS: dict[str, Any] = {
    "ReduceSum": np.sum,
    "ReduceMax": np.max,
    "ReduceMean": np.mean,
    "ReduceL2": None,
    "ReduceSumSquare": None,
}


@dataclass
class Case:
    """ONNX text that computes `y` from inputs `a`, `b`, ..., and the same in NumPy if it has it."""

    body: str
    inputs: Sequence[Array]
    numpy: Callable[..., Any] | None = None
    lists: dict[str, Shape] = field(default_factory=dict)  # Constants of int64.


class Dice(random.Random):
    """Draws shapes of about `elements` elements, and arrays."""

    def __init__(self, seed: str, elements: int) -> None:
        super().__init__(seed)
        self.elements = elements
        self.values = np.random.default_rng(self.getrandbits(32))

    def shape(self, least: int = 1, most: int = 4, share: float = 1) -> list[int]:
        size = self.elements * share * 2 ** self.uniform(-1, 1)
        rank = self.randint(least, most)
        while True:
            shape = self.choices(EXTENTS, k=rank - 1)
            if 2 * math.prod(shape) <= max(size, 2**rank):
                shape.insert(self.randrange(rank), max(2, round(size / math.prod(shape))))
                return shape

    def broadcast(self, shape: Shape) -> list[int]:
        return [self.choice((1, extent)) for extent in shape]

    def array(self, shape: Shape, dtype: str = "f4") -> Array:
        pool = self.values.normal(size=min(math.prod(shape), 10_007))
        if dtype == "?":
            return np.resize(pool > 0, shape)
        return np.resize((pool if dtype[0] == "f" else abs(pool) * 20).astype(dtype), shape)

    def indices(self, shape: Shape, extent: int) -> Array:
        return self.values.integers(0, extent, shape)


def unary(dice: Dice) -> Case:
    op = dice.choice(list(UNARY))
    return Case(f"y = {op}(a)", [dice.array(dice.shape(), dice.choice(FLOATS))], UNARY[op])


def broadcast(dice: Dice) -> Case:
    shape, dtype = dice.shape(2, 5), dice.choice(NUMBERS)
    second = dice.broadcast(shape)
    first = [n if m == 1 or dice.random() < 0.7 else 1 for n, m in zip(shape, second, strict=True)]
    arrays = dice.sample([dice.array(first, dtype), dice.array(second, dtype)], 2)
    if dice.random() < 0.2:
        return Case(
            "y = Where(a, b, c)", [dice.array(dice.broadcast(shape), "?"), *arrays], np.where
        )
    op = dice.choice(list(BINARY))
    return Case(f"y = {op}(a, b)", arrays, BINARY[op])


def strides(dice: Dice) -> Case:
    """An input that is a transposed, reversed or stepped NumPy view."""
    shape, dtype = dice.shape(2), dice.choice(NUMBERS)
    steps = dice.choices((1, 1, 1, -1, 2, 3), k=len(shape))
    x = dice.array(shape, dtype)[tuple(slice(None, None, step) for step in steps)]
    if dice.random() < 0.5:
        x = x.transpose(dice.sample(range(x.ndim), x.ndim))
    other = dice.array(dice.choice((x.shape, dice.broadcast(x.shape))), dtype)
    return Case("y = Add(a, b)", [x, other], lambda a, b: np.add(a, b, order="C"))


def reduction(dice: Dice) -> Case:
    op, shape = dice.choice(list(REDUCTIONS)), dice.shape(2)
    axes = sorted(dice.sample(range(len(shape)), dice.choice((1, 1, 2))))
    dtype = dice.choice(("f4", "f4", "f8", "i4") if op in ("ReduceSum", "ReduceMax") else ("f4",))
    same = REDUCTIONS[op] and (lambda a: REDUCTIONS[op](a, tuple(axes), keepdims=True))
    return Case(f"y = {op}(a, axes)", [dice.array(shape, dtype)], same, {"axes": axes})


def along_axis(dice: Dice) -> Case:
    op, shape = dice.choice(("Softmax", "Softmax", "LogSoftmax", "ArgMax")), dice.shape(2)
    axis = dice.choice((-1, dice.randrange(len(shape))))
    same = (lambda a: a.argmax(axis, keepdims=True)) if op == "ArgMax" else None
    return Case(f"y = {op}<axis = {axis}>(a)", [dice.array(shape)], same)


def transpose(dice: Dice) -> Case:
    x = dice.array(dice.shape(2, 5), dice.choice(NUMBERS))
    order = dice.sample(range(x.ndim), x.ndim)
    if order == sorted(order):
        order.reverse()
    return Case(f"y = Transpose<perm = {order}>(a)", [x], lambda a: a.transpose(order).copy())


def slicing(dice: Dice) -> Case:
    x = dice.array(dice.shape(2, share=2), dice.choice(NUMBERS))
    axis, step = dice.randrange(x.ndim), dice.choice((1, 1, 2, 3, -1))
    start, end = dice.randrange(x.shape[axis] // 2), x.shape[axis] - dice.randrange(2)
    if step < 0:
        start, end = end, -(1 << 40)
    index = (*[slice(None)] * axis, slice(start, end, step))
    lists: dict[str, Shape] = {"s": [start], "e": [end], "axes": [axis], "step": [step]}
    return Case("y = Slice(a, s, e, axes, step)", [x], lambda a: a[index].copy(), lists)


def concat(dice: Dice) -> Case:
    count, dtype = dice.randint(2, 4), dice.choice(NUMBERS)
    shape = dice.shape(2, share=1 / count)
    axis = dice.choice((len(shape) - 1, dice.randrange(len(shape))))
    widths = [dice.choice((shape[axis], dice.randint(1, shape[axis]))) for _ in range(count)]
    parts = [dice.array([*shape[:axis], width, *shape[axis + 1 :]], dtype) for width in widths]
    body = f"y = Concat<axis = {axis}>({', '.join('abcd'[:count])})"
    return Case(body, parts, lambda *arrays: np.concatenate(arrays, axis))


def pad(dice: Dice) -> Case:
    x = dice.array(dice.shape(2), dice.choice(("f4", "f4", "u1")))
    mode: Any = dice.choice(("constant", "constant", "reflect", "edge"))
    axes = dice.sample(range(x.ndim), dice.randint(1, 2))
    widths = [dice.randint(1, min(3, n - 1)) * (at in axes) for at, n in enumerate(x.shape)]
    pairs = [(width, width) for width in widths]
    body = f'y = Pad<mode = "{mode}">(a, pads)'
    return Case(body, [x], lambda a: np.pad(a, pairs, mode), {"pads": widths * 2})


def tile(dice: Dice) -> Case:
    repeats = dice.choices((1, 2, 3, 8, 20), k=dice.randint(2, 3))
    shape = dice.shape(len(repeats), len(repeats), 1 / math.prod(repeats))
    x = dice.array(shape, dice.choice(NUMBERS))
    if dice.random() < 0.5:
        return Case("y = Tile(a, n)", [x], lambda a: np.tile(a, repeats), {"n": repeats})
    x = np.expand_dims(x, axis := dice.randint(0, x.ndim))
    to = [*shape[:axis], math.prod(repeats), *shape[axis:]]
    return Case("y = Expand(a, n)", [x], lambda a: np.broadcast_to(a, to).copy(), {"n": to})


def gather(dice: Dice) -> Case:
    x = dice.array(dice.shape(1, 3), dice.choice(NUMBERS))
    axis = dice.randrange(x.ndim)
    extent = x.shape[axis]
    if dice.random() < 0.3:
        body = f"y = GatherElements<axis = {axis}>(a, b)"
        index = dice.indices(x.shape, extent)
        return Case(body, [x, index], lambda a, b: np.take_along_axis(a, b, axis))
    index = dice.indices([dice.randint(extent // 2, extent)], extent)
    return Case(f"y = Gather<axis = {axis}>(a, b)", [x, index], lambda a, b: a.take(b, axis))


def fused(dice: Dice) -> Case:
    """A random chain, in which each step may also read any earlier value."""
    shape = dice.shape(2)
    arrays = [dice.array(s) for s in (shape, dice.broadcast(shape), dice.broadcast(shape))]
    names, lines = ["b", "c", "a"], []
    for at in range(dice.randint(2, 7)):
        last, other, new = names[-1], dice.choice(names), f"v{at}"
        steps = (
            f"{new} = {dice.choice(('Abs', 'Relu', 'Sigmoid', 'Tanh', 'Neg'))}({last})",
            f"{new} = {dice.choice(('Add', 'Sub', 'Mul', 'Max'))}({last}, {other})",
            f"t{at} = Less({last}, {other}) {new} = Where(t{at}, {dice.choice(names)}, {last})",
            f"t{at} = Reduce{dice.choice(('Mean', 'Max'))}({last}, ax) {new} = Sub({last}, t{at})",
        )
        lines += dice.choices(steps, (3, 5, 1, 1))
        names.append(new)
    order = dice.sample(range(len(shape)), len(shape))
    end = dice.choice(("Identity", "Identity", f"Transpose<perm = {order}>"))
    lists: dict[str, Shape] = {"ax": [dice.randrange(len(shape))]}
    return Case(f"{' '.join(lines)} y = {end}({names[-1]})", arrays, None, lists)


def transformer(dice: Dice) -> Case:
    """What lies between a transformer's matrix products. The sequence length sets the size."""
    tokens = dice.choice((16, 32, 50, 64, 77, 128, 197, 256, 512))
    heads, width = 12, dice.choice((32, 64))
    hidden = heads * width
    x, row = dice.array([1, tokens, hidden]), dice.array([hidden])
    match dice.randrange(6):
        case 0 | 1:
            body = "s = Add(a, b) p = Softmax(s) n = IsNaN(p) y = Where(n, c, p)"
            mask = dice.array([1, 1, dice.choice((1, tokens)), tokens])
            return Case(body, [dice.array([1, heads, tokens, tokens]), mask, dice.array([])])
        case 2:
            return Case("y = LayerNormalization(a, b, c)", [x, row, row])
        case 3:
            form = dice.choice(("none", "tanh"))
            return Case(f's = Add(a, b) y = Gelu<approximate = "{form}">(s)', [x, row])
        case 4:
            return Case("y = Softmax(a)", [dice.array([1, heads, tokens, tokens])])
    order = dice.choice(([0, 2, 1, 3], [0, 2, 3, 1]))
    body = f"s = Add(a, b) h = Reshape(s, to) y = Transpose<perm = {order}>(h)"
    return Case(body, [x, row], None, {"to": [1, tokens, heads, width]})


FAMILIES: dict[str, Callable[[Dice], Case]] = {
    family.__name__: family
    for family in (
        *(unary, broadcast, strides, reduction, along_axis, transpose, slicing),
        *(concat, pad, tile, gather, fused, transformer),
    )
}
