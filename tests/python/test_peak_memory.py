"""A large run holds little besides its inputs and outputs."""

import importlib.util
import runpy
from pathlib import Path

import numpy as np
import pytest
from support import resident, text

import halcast

CASES = runpy.run_path(str(Path(__file__).parents[2] / "bench/compare/cases.py"))["all_cases"]()
MODES = [False, True] if importlib.util.find_spec("halide") else [False]

# What is computed from `anchors` alone is a quarter the size of the result.
SHARED_BY_A_BATCH = """g (float[b, n, 4] moves, float[n, 4] anchors) => (float[b, n, 4] y) {
    low, high = Split <axis = -1, num_outputs = 2> (anchors)
    shift, growth = Split <axis = -1, num_outputs = 2> (moves)
    size = Sub (high, low)
    centre = Add (high, low)
    a = Mul (shift, centre)
    b = Mul (growth, size)
    y = Concat <axis = -1> (a, b)
}"""


def assert_lean(model, feeds, compiled):
    """The limit counts outputs and intermediate values, whether or not the pool had them."""
    inputs = sum(x.nbytes for x in feeds.values())
    session = halcast.Session(model, compile=compiled)
    outputs = sum(y.nbytes for y in session.run(None, feeds))
    allowed = outputs + (inputs + outputs) // 10
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = resident("VmRSS")
    limited = halcast.Session(model, compile=compiled, memory_limit=allowed)
    for _ in range(3):
        limited.run(None, feeds)
    assert resident("VmHWM") - before <= allowed


@pytest.mark.parametrize("compiled", MODES)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_benchmark_models(case, compiled):
    assert_lean(case.model, case.feeds(case.extent_for(1 << 23)), compiled)


@pytest.mark.parametrize("compiled", MODES)
def test_a_large_value_under_a_broadcast_is_not_stored(compiled):
    feeds = {"moves": np.ones((4, 1 << 20, 4), "f4"), "anchors": np.ones((1 << 20, 4), "f4")}
    assert_lean(text(SHARED_BY_A_BATCH).encode(), feeds, compiled)


@pytest.mark.parametrize(
    "op,find,dtype", [("ReduceMax", np.max, "f4"), ("ReduceSum", np.sum, "i8")]
)
def test_a_broadcast_is_not_stored_for_a_reduction_in_any_order(op, find, dtype):
    kind = {"f4": "float", "i8": "int64"}[dtype]
    model = text(f"""g ({kind}[n, 1] a, {kind}[m] b) => ({kind}[1, 1] y) {{
        product = Mul (a, b)
        y = {op} (product)
    }}""")
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-999, 999, shape).astype(dtype) for shape in [(2001, 1), 3001])
    (y,) = halcast.Session(model.encode(), memory_limit=1 << 16).run(None, {"a": a, "b": b})
    assert y.item() == find(a * b)


def growth_from(work):
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS")
    work()
    return resident("VmHWM") - before


@pytest.mark.parametrize("function", [halcast.sum, halcast.mean, halcast.prod])
def test_a_reduction_of_bytes_makes_no_wide_copy(function):
    x = np.ones(32 << 20, np.uint8)
    assert growth_from(lambda: function(x)) < x.nbytes // 4


def test_a_result_is_not_rounded_up_to_a_huge_page():
    x = np.ones(1 << 20, np.uint8)
    assert growth_from(lambda: [halcast.invert(x) for _ in range(100)]) < 115 * x.nbytes
