"""bench/track.py, on stored runs and on a stand-in for a benchmark program."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

TRACK = Path(__file__).parents[2] / "bench" / "track.py"
STEADY = [100, 101, 102, 103, 104]


def track(*args):
    return subprocess.run([sys.executable, TRACK, *args], capture_output=True, text=True)


def report(times, unit="ns"):
    rows = [
        {"run_name": "add", "run_type": "iteration", "real_time": time, "time_unit": unit}
        for time in times
    ]
    return {"benchmarks": [*rows, rows[0] | {"run_type": "aggregate", "real_time": 1}]}


def store(path, times, unit="ns"):
    path.write_text(json.dumps({"c_api": report(times, unit)}))
    return path


@pytest.mark.parametrize(
    ("after", "unit", "status", "text"),
    [
        ([2 * time for time in STEADY], "ns", 1, "slower   2.00x  c_api/add"),
        ([time / 2 for time in STEADY], "ns", 0, "faster   0.50x  c_api/add"),
        ([time / 1000 for time in STEADY], "us", 0, "0 of 1 changed"),
        ([105] * 5, "ns", 0, "0 of 1 changed"),  # Under the threshold.
        ([90, 120, 130, 140, 150], "ns", 0, "0 of 1 changed"),  # Within the noise.
        ([200], "ns", 2, "takes 5 repetitions"),
    ],
)
def test_compare_flags_only_changes_beyond_the_noise(tmp_path, after, unit, status, text):
    before = store(tmp_path / "before.json", STEADY)
    result = track("compare", before, store(tmp_path / "after.json", after, unit))
    assert result.returncode == status
    assert text in result.stdout + result.stderr


def test_run_stores_every_repetition(tmp_path):
    program = tmp_path / "c_api_bench"
    once = report([102])
    program.write_text(
        f"#!/bin/sh\n[ $1 = --benchmark_list_tests ] && echo add || echo '{json.dumps(once)}'\n"
    )
    program.chmod(0o755)
    output = tmp_path / "run.json"
    result = track("run", "--programs", tmp_path, "--suites", "c_api", "-o", output)
    assert "102.0 ns  c_api/add" in result.stdout
    assert json.loads(output.read_text()) == {"c_api": {"benchmarks": 9 * once["benchmarks"]}}


def test_a_foreign_file_is_named(tmp_path):
    path = tmp_path / "other.json"
    path.write_text("[]")
    result = track("compare", path, path)
    assert result.returncode == 2
    assert "other.json is not a file that `run` stored" in result.stderr
