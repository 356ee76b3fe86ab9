"""Looks for cliffs: times seeded random cases beside ONNX Runtime, NumPy and a copy.

Each ratio is the other's median time over halcast's, on one thread. The copy moves as many bytes
as the inputs and the output hold. Answers are checked against NumPy's, or else ONNX Runtime's.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as ort_errors
from sweep_cases import FAMILIES, Array, Case, Dice

import halcast

PEERS = ("ort", "numpy", "copy")
ROUNDS = 3
TURN_SECONDS = 0.001


@dataclass
class Result:
    name: str
    case: Case
    seconds: float
    ratios: dict[str, float]
    right: bool

    def worst(self) -> float:
        return min((r for peer, r in self.ratios.items() if peer != "copy"), default=np.inf)

    def __str__(self) -> str:
        inputs = " ".join(describe(x) for x in self.case.inputs)
        lists = " ".join(f"{name}={values}" for name, values in self.case.lists.items())
        what = f"{self.name} {inputs} {self.case.body} {lists}".replace(", ", ",")
        return f"{columns(self.ratios)} {self.seconds * 1e6:8.1f}  {what}"


def describe(x: Array) -> str:
    steps = "" if x.flags.c_contiguous else f"/{[step // x.itemsize for step in x.strides]}"
    return f"{x.dtype.str[1:]}{list(x.shape)}{steps}"


def columns(ratios: dict[str, float]) -> str:
    return " ".join(f"{ratios[peer]:6.2f}" if peer in ratios else "     -" for peer in PEERS)


def model_of(case: Case, feed: dict[str, Array]) -> bytes:
    lists = ", ".join(
        f"int64[{len(values)}] {name} = {{{', '.join(map(str, values))}}}"
        for name, values in case.lists.items()
    )
    header = '<ir_version: 10, opset_import: ["": 21]>'
    model = onnx.parser.parse_model(f"{header} sweep () => (y) <{lists}> {{ {case.body} }}")
    for name, x in feed.items():
        dtype = onnx.helper.np_dtype_to_tensor_dtype(x.dtype)
        model.graph.input.append(onnx.helper.make_tensor_value_info(name, dtype, x.shape))
    return bytes(model.SerializeToString())


def onnx_runtime(model: bytes) -> Any:
    """A session, or None if ONNX Runtime has no kernel for the dtype."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(model, options)
    except ort_errors.NotImplemented:
        return None


def medians(runs: dict[str, Callable[[], Any]]) -> dict[str, float]:
    """The runners take turns, so that a drift in the machine's speed falls on all of them."""
    samples: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(ROUNDS):
        for name, run in runs.items():
            run()
            now = time.perf_counter()
            end = now + TURN_SECONDS
            while now < end:
                run()
                before, now = now, time.perf_counter()
                samples[name].append(now - before)
    return {name: statistics.median(times) for name, times in samples.items()}


def agrees(got: Array, expected: Array) -> bool:
    if got.shape != expected.shape:
        return False
    if got.dtype.kind != "f":
        return np.array_equal(got, expected)
    tolerance = 4e-3 if got.dtype == np.float16 else 1e-4
    scale = float(abs(expected[np.isfinite(expected)]).max(initial=0))
    return np.allclose(got, expected, tolerance, tolerance * scale)


def measure(name: str, case: Case, options: argparse.Namespace) -> Result:
    feed = dict(zip("abcd", case.inputs, strict=False))
    model = model_of(case, feed)
    if options.save:
        (options.save / f"{name}.onnx").write_bytes(model)
    ours = halcast.Session(model, threads=1, compile=options.compile)
    (got,) = ours.run(None, feed)
    source = np.ones((got.nbytes + sum(x.nbytes for x in case.inputs)) // 2, np.uint8)
    runs: dict[str, Callable[[], Any]] = {
        "halcast": partial(ours.run, None, feed),
        "copy": partial(np.copyto, np.empty_like(source), source),
    }
    expected = got
    if session := onnx_runtime(model):
        runs["ort"] = partial(session.run, None, feed)
        (expected,) = runs["ort"]()
    if case.numpy:
        runs["numpy"] = partial(case.numpy, *case.inputs)
        expected = runs["numpy"]()
    times = medians(runs)
    seconds = times.pop("halcast")
    ratios = {peer: other / seconds for peer, other in times.items()}
    return Result(name, case, seconds, ratios, agrees(got, expected))


def means(results: Iterable[Result]) -> dict[str, float]:
    ratios: dict[str, list[float]] = {}
    for result in results:
        for peer, ratio in result.ratios.items():
            ratios.setdefault(peer, []).append(ratio)
    return {peer: statistics.geometric_mean(values) for peer, values in ratios.items()}


def report(results: list[Result], worst: int) -> None:
    print(" ".join(f"{peer:>6}" for peer in PEERS), "      µs")
    print(*sorted(results, key=Result.worst)[:worst], sep="\n", end="\n\n")
    for family in FAMILIES:
        if members := [result for result in results if result.name.startswith(family)]:
            print(columns(means(members)), family)
    behind = sum(result.worst() < 1 for result in results)
    print(columns(means(results)), f"geometric mean of {len(results)}; behind a peer in {behind}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="families, or cases such as pad-7; default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=25, help="cases of each family")
    parser.add_argument("--elements", type=int, default=1 << 17, help="a case's rough size")
    parser.add_argument("--worst", type=int, default=20, help="how many cases to list")
    parser.add_argument("--compile", action="store_true", help="use compiled kernels")
    parser.add_argument("--save", type=Path, help="a folder for the models, to explain them")
    options = parser.parse_args()

    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
    results = []
    for asked in options.names or FAMILIES:
        family, _, number = asked.partition("-")
        if family not in FAMILIES:
            parser.error(f"{family} is not one of {', '.join(FAMILIES)}")
        for at in [number] if number else range(options.count):
            name = f"{family}-{at}"
            case = FAMILIES[family](Dice(f"{options.seed} {name}", options.elements))
            results.append(measure(name, case, options))
    report(results, options.worst)
    if wrong := [str(result) for result in results if not result.right]:
        sys.exit("\n".join(["Wrong answers:", *wrong]))


if __name__ == "__main__":
    main()
