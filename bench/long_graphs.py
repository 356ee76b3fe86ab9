#!/usr/bin/env python3
"""Times graphs of many steps, or with large constants, beside ONNX Runtime on one thread."""

import argparse
import re
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from numpy.typing import NDArray

import halcast

Feeds = dict[str, NDArray[Any]]
Case = tuple[onnx.ModelProto, Callable[[], Feeds]]  # With a source of fresh inputs.

ROUNDS = 15
RNG = np.random.default_rng(0)


def model(signature: str, body: list[str], **constants: NDArray[Any]) -> onnx.ModelProto:
    text = f'<ir_version: 10, opset_import: ["" : 21]> g {signature} {{ {chr(10).join(body)} }}'
    parsed = onnx.parser.parse_model(text)
    for name, value in constants.items():
        parsed.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    return parsed


def floats(*shape: int) -> NDArray[np.float32]:
    return RNG.standard_normal(shape, np.float32)


def ifs(count: int) -> Case:
    """Each condition depends on what the If before it gave."""
    body = [
        f"""s{k} = ReduceMax <keepdims = 0> (x{k}) c{k} = Greater (s{k}, one)
        x{k + 1} = If (c{k}) <then_branch = a{k} () => (float[n] p{k}) {{ p{k} = Sub (x{k}, one) }},
            else_branch = b{k} () => (float[n] q{k}) {{ q{k} = Add (x{k}, x{k}) }}>"""
        for k in range(count)
    ]
    graph = model(f"(float[n] x0) => (float[n] x{count})", body, one=np.array(1, np.float32))
    return graph, lambda: {"x0": floats(256)}


def slices(count: int) -> Case:
    """Each window starts at the largest element of the one before it."""
    body = [
        f"""s{k} = ArgMax (x{k}) e{k} = Add (s{k}, width) x{k + 1} = Slice (table, s{k}, e{k})"""
        for k in range(count)
    ]
    signature = f"(float[n] x0, float[m] table) => (float[k] x{count})"
    graph = model(signature, body, width=np.array([64]))
    return graph, lambda: {"x0": floats(64), "table": floats(200)}


def concats(count: int) -> Case:
    body = [f"x{k + 1} = Concat <axis = 0> (x{k}, row)" for k in range(count)]
    graph = model(f"(float[n] x0, float[m] row) => (float[k] x{count})", body)
    return graph, lambda: {"x0": floats(4), "row": floats(4)}


def rows_of(body: list[str], rows: int, **constants: NDArray[Any]) -> Case:
    body = [*body, "y = Gather (table, at)"]
    graph = model("(int64[n] at) => (float[n, m] y)", body, **constants)
    return graph, lambda: {"at": RNG.integers(0, rows, 16)}


def half_table() -> Case:
    weights = floats(30_000, 384).astype(np.float16)
    return rows_of(["table = Cast <to = 1> (weights)"], len(weights), weights=weights)


def rotary_table() -> Case:
    body = ["a = Mul (places, rates)", "b = Concat <axis = 1> (a, a)", "table = Cos (b)"]
    places = np.arange(8192, dtype=np.float32)[:, None]
    rates = np.geomspace(1, 1e-4, 64, dtype=np.float32)
    return rows_of(body, len(places), places=places, rates=rates)


def causal_mask() -> Case:
    body = [
        "full = ConstantOfShape <value = float[1] {-1e9}> (shape)",
        "table = Trilu (full, diagonal)",
    ]
    return rows_of(body, 2048, shape=np.array([2048, 2048]), diagonal=np.array(1))


CASES: dict[str, Callable[[], Case]] = {
    **{f"{count} Ifs": partial(ifs, count) for count in (100, 1000)},
    **{f"{count} Slices": partial(slices, count) for count in (100, 1000)},
    **{f"{count} Concats": partial(concats, count) for count in (3000, 30_000)},
    "float16 table": half_table,
    "rotary table": rotary_table,
    "causal mask": causal_mask,
}


def sessions(data: bytes) -> Iterator[Any]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    yield onnxruntime.InferenceSession(data, options)
    yield halcast.Session(data, threads=1)


def measure(case: Case) -> str:
    graph, draw = case
    feeds = draw()
    runs, firsts, results = [], [], []
    start = perf_counter()
    for session in sessions(graph.SerializeToString()):
        runs.append(session.run)
        results.append(session.run(None, feeds)[0])
        firsts.append(perf_counter() - start)
        start = perf_counter()
    np.testing.assert_allclose(results[1], results[0], rtol=1e-5, atol=1e-6)
    times: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        feeds = draw()
        for run, own in zip(runs, times, strict=True):
            start = perf_counter()
            run(None, feeds)
            own.append(perf_counter() - start)
    theirs, ours = map(statistics.median, times)
    return (
        f"{theirs * 1e6:,.1f} | {ours * 1e6:,.1f} | {theirs / ours:.2f} | "
        f"{firsts[0] * 1e3:,.1f} | {firsts[1] * 1e3:,.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default="", metavar="REGEX")
    pattern = parser.parse_args().cases
    print("| graph | ONNX Runtime, µs | halcast, µs | speed | load and first run, ms | halcast's |")
    print("| --- " * 6 + "|")
    for name, make in CASES.items():
        if re.search(pattern, name):
            print(f"| {name} | {measure(make())} |", flush=True)


if __name__ == "__main__":
    main()
