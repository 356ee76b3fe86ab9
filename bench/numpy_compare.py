"""Times halcast's array functions beside NumPy's, on one thread."""

import argparse
import math
import statistics
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import halcast

SIZES = {"small": 1 << 11, "medium": 1 << 18, "large": 1 << 24}

# Where NumPy spells the call differently.
NUMPY: dict[str, Callable[..., Any]] = {
    "astype": np.ndarray.astype,
    "take": np.ndarray.take,
    "gather_nd": lambda x, i: x[i[:, 0], i[:, 1]],
}


def cases(n: int) -> Iterator[tuple[str, str, tuple[Any, ...]]]:
    """A label, a function's name and its arguments, for about `n` elements of output."""
    rng = np.random.default_rng(0)
    pool = rng.normal(size=100_003)

    def real(*shape: int, dtype: str = "f4") -> Any:
        return np.resize(pool.astype(dtype), shape)

    def ints(high: int, *shape: int, dtype: str = "i8") -> Any:
        return rng.integers(0, high, shape, np.dtype(dtype))

    def rows(width: int) -> int:
        return max(1, round(n / width))

    def side(depth: int = 1) -> int:
        return max(1, round(math.sqrt(n / depth)))

    yield "same shapes", "add", (real(rows(512), 512), real(rows(512), 512))
    yield "float16 row", "add", (real(rows(768), 768, dtype="f2"), real(768, dtype="f2"))
    yield "pixels", "add", (ints(200, side(3), side(3), 3, dtype="u1"), ints(56, 3, dtype="u1"))
    yield "rank 6", "add", (real(side(1024), 1, 4, 1, 8, 1), real(1, side(1024), 1, 4, 1, 8))
    yield "outer", "subtract", (real(side(), 1, dtype="f8"), real(side(), dtype="f8"))
    edge = min(side(64), 56)
    yield "channels", "multiply", (real(rows(64 * edge**2), 64, edge, edge), real(64, 1, 1))
    yield "column", "divide", (real(rows(128), 128), abs(real(rows(128), 1)) + 1)
    yield "int64 scalar", "remainder", (ints(1 << 62, n) - (1 << 61), np.array(1_000_003))
    yield "scalar", "power", (abs(real(n)), np.array(2.2, "f4"))
    yield "scalar", "greater", (real(n), np.array(0.25, "f4"))
    yield "outer", "equal", (ints(10, side(), 1), ints(10, 1, side()))
    yield "row", "logical_and", (ints(2, rows(512), 512, dtype="?"), ints(2, 512, dtype="?"))
    yield "scalar", "where", (ints(2, n, dtype="?"), real(n), np.array(-1e4, "f4"))
    yield "", "floor", (real(n) * 100,)
    yield "", "log", (abs(real(n)) + 1e-3,)
    yield "", "tanh", (real(n) * 2,)
    yield "to float16", "astype", (real(n), np.dtype("f2"))
    yield "rows", "take", (real(50257, 128), ints(50257, rows(128)), 0)
    yield "columns", "take", (real(rows(256), 512), ints(512, 256), -1)
    yield "", "take_along_axis", (real(rows(256), 256), ints(256, rows(256), 256), 1)
    yield "", "gather_nd", (real(256, 256, 16), ints(256, rows(16), 2))


def median_times(calls: list[Callable[[], Any]], rounds: int) -> list[float]:
    """Seconds for each call. They take turns, so that a change in the machine's load hits all."""
    counts = [math.ceil(2e-3 / min(timeit.repeat(call, number=1, repeat=2))) for call in calls]
    samples = [
        [timeit.timeit(call, number=n) / n for call, n in zip(calls, counts, strict=True)]
        for _ in range(rounds)
    ]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    halcast.set_num_threads(1)
    for size in options.sizes:
        print(f"{size:30}{'NumPy µs':>12}{'halcast µs':>12}{'ratio':>8}")
        ratios = []
        for label, name, args in cases(SIZES[size]):
            functions = NUMPY.get(name) or getattr(np, name), getattr(halcast, name)
            theirs, ours = median_times([partial(f, *args) for f in functions], options.rounds)
            ratios.append(theirs / ours)
            print(f"{name + ' ' + label:30}{theirs * 1e6:12.2f}{ours * 1e6:12.2f}{ratios[-1]:8.2f}")
        print(f"{'geometric mean':54}{statistics.geometric_mean(ratios):8.2f}\n")


if __name__ == "__main__":
    main()
