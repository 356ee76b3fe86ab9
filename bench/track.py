#!/usr/bin/env python3
"""Runs the benchmarks, stores their times as JSON, and compares two runs or commits."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
STORE = ROOT / "build" / "benchmarks"
SUITES = ("c_api", "graphs", "kernels")
NANOSECONDS = {"ns": 1.0, "us": 1e3, "ms": 1e6, "s": 1e9}
LEAST_REPETITIONS = 5
TURN = 8  # How many benchmarks one process times.

# What Google Benchmark prints for a suite.
Report = dict[str, Any]

# Nanoseconds for each repetition of each benchmark.
Times = dict[str, list[float]]


@dataclass(frozen=True)
class Change:
    name: str
    before: list[float]
    after: list[float]

    @property
    def ratio(self) -> float:
        return statistics.median(self.after) / statistics.median(self.before)

    def beyond_noise(self, threshold: float) -> bool:
        """Whether the medians differ by the threshold, and the two ranges do not overlap."""
        apart = min(self.after) > max(self.before) or max(self.after) < min(self.before)
        return apart and max(self.ratio, 1 / self.ratio) > 1 + threshold


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


def build(source: Path, suites: list[str]) -> Path:
    """Builds the suites in a source tree, and returns the folder of their programs."""
    if not VENV.exists():
        raise ValueError("there is no build environment; run scripts/setup first")
    env = os.environ | {"PATH": f"{VENV / 'bin'}:{os.environ['PATH']}"}
    peers = ["-DHALCAST_BENCH_PEERS=ON"] if "peers" in suites else []
    targets = [f"{suite}_bench" for suite in suites]
    for step in (
        ["--preset", "release", *peers],
        ["--build", "--preset", "release", "--target", *targets],
    ):
        subprocess.check_call(["cmake", *step], cwd=source, env=env, stdout=sys.stderr)
    return source / "build" / "release" / "bench"


def check_out(commit: str) -> Path:
    """A source tree of the commit, kept so that a second comparison need not build it again."""
    tree = STORE / output_of("git", "rev-parse", "--verify", "--short", f"{commit}^{{commit}}")
    if not (tree / ".venv").exists():
        tree.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=tree, check=True)
        (tree / ".venv").symlink_to(VENV)
    return tree


def names_in(program: Path, pattern: str) -> list[str]:
    return output_of(program, "--benchmark_list_tests", f"--benchmark_filter={pattern}").split()


def time_once(program: Path, names: list[str], seconds: float) -> Report:
    choices = "|".join(re.sub(r"[^\w/]", r"[\g<0>]", name) for name in names)
    options = [f"--benchmark_filter=^({choices})$", f"--benchmark_min_time={seconds}"]
    return dict(json.loads(output_of(program, "--benchmark_format=json", *options)))


def measure(sides: dict[Path, Path], args: argparse.Namespace) -> None:
    """Times each folder of programs, and stores its reports in the file that it maps to.

    The sides take turns at a few benchmarks at a time, so that the machine's drift falls on all
    alike.
    """
    reports: dict[Path, dict[str, Report]] = {folder: {} for folder in sides}
    for suite in args.suites:
        print(f"Timing {suite}", file=sys.stderr)
        programs = {folder: folder.resolve() / f"{suite}_bench" for folder in sides}
        known = {folder: set(names_in(programs[folder], args.filter)) for folder in sides}
        names = sorted(set().union(*known.values()))
        for _, first, folder in product(range(args.repetitions), range(0, len(names), TURN), sides):
            if turn := [name for name in names[first : first + TURN] if name in known[folder]]:
                report = time_once(programs[folder], turn, args.seconds)
                whole = reports[folder].setdefault(suite, report | {"benchmarks": []})
                whole["benchmarks"] += report["benchmarks"]
    for folder, output in sides.items():
        if not reports[folder]:
            raise ValueError(f"no benchmark matches {args.filter!r}")
        output.parent.mkdir(parents=True, exist_ok=True)
        partial = output.with_name(output.name + ".partial")
        partial.write_text(json.dumps(reports[folder]))
        partial.replace(output)


def load(path: Path) -> Times:
    times: Times = {}
    try:
        for suite, report in json.loads(path.read_text()).items():
            for row in report["benchmarks"]:
                if row["run_type"] == "iteration":
                    time = row["real_time"] * NANOSECONDS[row["time_unit"]]
                    times.setdefault(f"{suite}/{row['run_name']}", []).append(time)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a file that `run` stored") from error
    return times


def times_of(sources: list[str], args: argparse.Namespace) -> list[Times]:
    """Loads the sources that are stored runs, and builds and times those that are commits."""
    files, sides = [], {}
    for source in sources:
        if source.endswith(".json") or Path(source).is_file():
            files.append(Path(source))
        else:
            tree = check_out(source)
            files.append(tree.with_suffix(".json"))
            sides[build(tree, args.suites)] = files[-1]
    if sides:
        measure(sides, args)
    return [load(file) for file in files]


def run(args: argparse.Namespace) -> int:
    output = args.output or STORE / f"{output_of('git', 'describe', '--always', '--dirty')}.json"
    measure({args.programs or build(ROOT, args.suites): output}, args)
    for name, samples in sorted(load(output).items()):
        print(f"{statistics.median(samples):14,.1f} ns  {name}")
    print(f"Stored in {output}")
    return 0


def compare(args: argparse.Namespace) -> int:
    before, after = times_of([args.before, args.after], args)
    changes = [Change(name, before[name], after[name]) for name in before.keys() & after.keys()]
    if not changes:
        raise ValueError("the two runs have no benchmark in common")
    if any(min(len(c.before), len(c.after)) < LEAST_REPETITIONS for c in changes):
        raise ValueError(f"telling a change from noise takes {LEAST_REPETITIONS} repetitions")
    flagged = [change for change in changes if change.beyond_noise(args.threshold)]
    for change in sorted(flagged, key=lambda change: -change.ratio):
        print(f"{'slower' if change.ratio > 1 else 'faster'} {change.ratio:6.2f}x  {change.name}")
    for name in sorted(before.keys() ^ after.keys()):
        print(f"only {'before' if name in before else 'after'}: {name}")
    for suite in sorted({change.name.split("/")[0] for change in changes}):
        ratios = [change.ratio for change in changes if change.name.startswith(f"{suite}/")]
        print(f"{suite}: geometric mean of time ratios {statistics.geometric_mean(ratios):.3f}")
    mean = statistics.geometric_mean(change.ratio for change in changes)
    print(f"{len(flagged)} of {len(changes)} changed; geometric mean of time ratios {mean:.3f}")
    return int(any(change.ratio > 1 for change in flagged))


def parse_arguments() -> argparse.Namespace:
    timing = argparse.ArgumentParser(add_help=False)
    timing.add_argument("--suites", nargs="+", choices=(*SUITES, "peers"), default=SUITES)
    timing.add_argument("--filter", default=".", help="a regular expression on benchmarks' names")
    timing.add_argument("--repetitions", type=int, default=9)
    timing.add_argument("--seconds", type=float, default=0.01, help="for each repetition")
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True, dest="command")

    command = commands.add_parser("run", parents=[timing], help="time the working tree")
    command.add_argument("-o", "--output", type=Path, help="default: in build/benchmarks")
    command.add_argument("--programs", type=Path, help="a folder of built benchmarks to run")
    command.set_defaults(action=run)

    command = commands.add_parser("compare", parents=[timing], help="exit with 1 if any is slower")
    command.add_argument("before", help="a stored run, or a commit to build and time")
    command.add_argument("after", help="likewise")
    command.add_argument("--threshold", type=float, default=0.1, help="the least change to flag")
    command.set_defaults(action=compare)
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    try:
        return int(args.action(args))
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
