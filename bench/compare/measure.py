"""Checks the engines' answers, then times them in turns."""

import os
import re
import resource
import statistics
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any

import engines
import numpy as np
from cases import Case, Feeds, all_cases

Turn = Callable[[], float]  # Gives the seconds of one call.

ROUNDS = 7
FEWEST_ROUNDS = 3  # Once a case has taken PATIENCE seconds.
PATIENCE = 0.3
TURN_SECONDS = 0.002
NEW_SHAPES = 8
SETTLING_SECONDS = 5
SETTLED_CALLS = 6  # In a row, with no page fault.


@dataclass(frozen=True)
class Setting:
    elements: int
    threads: int = 1
    tracers: bool = False
    what: str = "run"  # Or "new shape", or "load".


SETTINGS = {
    "small": Setting(1 << 11),
    "medium": Setting(1 << 18, tracers=True),
    "large": Setting(1 << 24, tracers=True),
    "large, 2 threads": Setting(1 << 24, threads=2),
    "small, new shape": Setting(1 << 11, what="new shape"),
    "medium, new shape": Setting(1 << 18, what="new shape"),
    "load and first run": Setting(1 << 11, what="load"),
}


@dataclass(frozen=True)
class Result:
    setting: str
    group: str
    case: str
    seconds: dict[str, float]  # By engine.


def _seconds(call: Callable[[], object]) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def _repeat(call: Callable[[], object]) -> float:
    """The first call refills the caches after another engine's turn, and counts only if long."""
    end = perf_counter() + TURN_SECONDS
    times = [_seconds(call)]
    while perf_counter() < end:
        times.append(_seconds(call))
    return statistics.median(times[1:] or times)


def _settle(call: Callable[[], object]) -> None:
    """Lets the heap reach its final size."""
    faults: list[int] = []
    end = perf_counter() + SETTLING_SECONDS
    while perf_counter() < end:
        faults.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt)
        if faults.count(faults[-1]) > SETTLED_CALLS:
            return
        call()


def _new_shapes(engine: str, model: bytes, feeds: list[Feeds]) -> float:
    bind = engines.load(engine, model, 1)
    return statistics.median([_seconds(bind(each)) for each in feeds][1:])


def _load_and_run(engine: str, model: bytes, feeds: Feeds) -> float:
    start = perf_counter()
    call = engines.load(engine, model, 1)(feeds)
    call()
    return perf_counter() - start


def _check(outputs: Sequence[Any], expected: Sequence[Any], who: str) -> None:
    """On a sample. A last-bit error may flip a rare comparison or rounding."""
    for got, want in zip(map(np.asarray, outputs), expected, strict=True):
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            raise RuntimeError(f"{who} gives {got.dtype}{got.shape}, not {want.dtype}{want.shape}")
        step = want.size // 10_007 | 1
        tolerance = 4e-3 if want.dtype == np.float16 else 1e-4
        a, b = (x.ravel()[::step].astype(float) for x in (got, want))
        if np.isclose(a, b, tolerance, tolerance).mean() < 0.999:
            raise RuntimeError(f"{who} disagrees with {engines.BASELINE}")


def _runs(case: Case, names: list[str], feeds: Feeds, threads: int) -> dict[str, Turn]:
    model = case.model.SerializeToString()
    calls = {name: engines.load(name, model, threads)(feeds) for name in names}
    expected = calls[engines.BASELINE]()
    for name, call in calls.items():
        _check(call(), expected, f"{name} on {case.name}")
    turns: dict[str, Turn] = {name: partial(_repeat, call) for name, call in calls.items()}
    if threads == 1:
        moved = sum(x.nbytes for x in [*feeds.values(), *expected])
        turns[engines.COPY] = partial(_repeat, partial(np.copyto, *np.ones((2, moved // 2), "u1")))
    for name in calls.keys() & engines.TRACERS:  # Last, since they share the heap with the rest.
        _settle(calls[name])
    return turns


def _turns(case: Case, setting: Setting, names: list[str]) -> dict[str, Turn]:
    extent = case.extent_for(setting.elements)
    model = case.model.SerializeToString()
    pair = engines.BASELINE, engines.PREBUILT
    if setting.what == "new shape":
        feeds = [case.feeds(extent + more) for more in range(NEW_SHAPES, -1, -1)]
        return {name: partial(_new_shapes, name, model, feeds) for name in pair}
    if setting.what == "load":
        return {name: partial(_load_and_run, name, model, case.feeds(extent)) for name in pair}
    if case.group != "graphs":
        names = list(pair)
    elif not setting.tracers:
        names = [name for name in names if name not in engines.TRACERS]
    return _runs(case, names, case.feeds(extent), setting.threads)


def _take_turns(turns: dict[str, Turn]) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in turns}
    end = perf_counter() + PATIENCE
    for done in range(1, ROUNDS + 1):
        for name in list(turns)[:: 1 if done % 2 else -1]:
            times[name].append(turns[name]())
        if done >= FEWEST_ROUNDS and perf_counter() > end:
            break
    return {name: statistics.median(samples) for name, samples in times.items()}


def measure(label: str, names: list[str], pattern: str) -> list[Result]:
    """Needs a process of its own, which it confines to as many cores as the setting has threads."""
    setting = SETTINGS[label]
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-setting.threads :])
    print(f"Timing: {label}", file=sys.stderr)
    return [
        Result(label, case.group, case.name, _take_turns(_turns(case, setting, names)))
        for case in all_cases()
        if re.search(pattern, case.name)
    ]
