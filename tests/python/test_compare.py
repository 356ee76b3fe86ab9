"""bench/compare, on a few small cases."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

COMPARE = Path(__file__).parents[2] / "bench" / "compare"


def compare(*args):
    command = [sys.executable, COMPARE, "--quick", *args]
    return subprocess.run(command, capture_output=True, text=True)


def test_prints_a_table_and_draws_a_chart(tmp_path):
    chart = tmp_path / "chart.svg"
    done = compare("--settings", "small|load", "--cases", "^(swiglu|add)$", "--chart", chart)
    assert done.returncode == 0, done.stderr
    assert "| small | small, new shape | load and first run |" in done.stdout
    assert "| single ops, halcast |" in done.stdout
    assert {"halcast", "ONNX Runtime", "1.0x"} <= set(ElementTree.parse(chart).getroot().itertext())


def test_an_empty_choice_is_an_error():
    done = compare("--cases", "no such model")
    assert done.returncode == 2
    assert "nothing to time" in done.stderr
