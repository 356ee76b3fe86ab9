"""Float64 math, and Pow, against mpmath. tools/sweep_float32.cpp has the rest of float32."""

import mpmath
import numpy as np
import pytest
from support import assert_same, run

LIMITS = {np.float32: 2.5, np.float64: 4}
COUNT = 400

# The reference, and the range in which the function's branches lie.
FUNCTIONS = {
    "Exp": (mpmath.exp, -746, 709),
    "Log": (mpmath.log, 0, 4),
    "Sigmoid": (mpmath.sigmoid, -746, 40),
    "Tanh": (mpmath.tanh, -20, 20),
    "Erf": (mpmath.erf, -6.5, 6.5),
    "Sin": (mpmath.sin, -1e14, 1e14),
    "Cos": (mpmath.cos, -1e14, 1e14),
    "Tan": (mpmath.tan, -1e14, 1e14),
    "Asin": (mpmath.asin, -1, 1),
    "Acos": (mpmath.acos, -1, 1),
    "Atan": (mpmath.atan, -1e20, 1e20),
    "Sinh": (mpmath.sinh, -710, 710),
    "Cosh": (mpmath.cosh, -710, 710),
    "Asinh": (mpmath.asinh, -1e300, 1e300),
    "Acosh": (mpmath.acosh, 1, 1e300),
    "Atanh": (mpmath.atanh, -1, 1),
}


def apply(op, *inputs):
    kind = "double" if inputs[0].dtype == np.float64 else "float"
    feeds = dict(zip("ab", inputs, strict=False))
    signature = ", ".join(f"{kind}[n] {name}" for name in feeds)
    graph = f"g ({signature}) => ({kind}[n] y) {{ y = {op}({', '.join(feeds)}) }}"
    return run(graph, opset=22, **feeds)[0]


def assert_accurate(op, reference, *inputs):
    results = apply(op, *inputs)
    with mpmath.workprec(128):
        for result, *arguments in zip(results.tolist(), *(x.tolist() for x in inputs), strict=True):
            exact = reference(*arguments)
            ulp = float(np.spacing(results.dtype.type(abs(exact))))
            assert abs(result - exact) / ulp <= LIMITS[results.dtype.type], arguments


def special_values(dtype):
    values = np.array([0, 0.5, 1, 2, 3, 9, np.finfo(dtype).max, np.inf, np.nan], dtype)
    return np.concatenate([values, -values])


@pytest.mark.parametrize("op", FUNCTIONS)
def test_float64_functions_are_accurate_at_every_scale(op):
    reference, low, high = FUNCTIONS[op]
    rng = np.random.default_rng(0)
    exponents = np.concatenate([rng.uniform(-1074, 10, COUNT), rng.uniform(-10, 45, COUNT)])
    scales = np.exp2(exponents) * rng.choice([-1, 1], exponents.size)
    x = np.concatenate([rng.uniform(low, high, COUNT), rng.uniform(-4, 4, COUNT), scales])
    assert_accurate(op, reference, x[(low < x) & (x < high)])


@pytest.mark.parametrize("op", [op for op in FUNCTIONS if op not in ("Sigmoid", "Erf")])
def test_float64_special_values_are_those_of_c(op):
    x = special_values(np.float64)
    with np.errstate(all="ignore"):
        want = getattr(np, op.lower().replace("a", "arc", op.startswith("A")))(x)
    exact = ~np.isfinite(want) | (want == 0) | (want == 1) & (x == 0)
    assert_same(apply(op, x)[exact], want[exact])


@pytest.mark.parametrize("dtype", LIMITS)
def test_pow_is_accurate_from_underflow_to_overflow(dtype):
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    powers = rng.uniform(info.minexp - info.nmant, info.maxexp - 1, (2, COUNT))
    for x in (rng.uniform(0.5, 2, COUNT).astype(dtype), np.exp2(powers[0]).astype(dtype)):
        assert_accurate("Pow", mpmath.power, x, (powers[1] / np.log2(x)).astype(dtype))


@pytest.mark.parametrize("dtype", LIMITS)
def test_pow_has_the_special_values_of_c(dtype):
    x, y = (grid.ravel() for grid in np.meshgrid(special_values(dtype), special_values(dtype)))
    with np.errstate(all="ignore"):
        want = np.power(x, y)
    exact = ~np.isfinite(want) | np.isin(want, [-1, 0, 1])
    assert_same(apply("Pow", x, y)[exact], want[exact])


@pytest.mark.parametrize("dtype", LIMITS)
def test_a_lane_of_pow_does_not_depend_on_its_neighbours(dtype):
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, COUNT).astype(dtype)
    y = rng.choice(np.array([2, 2.2, 3, 50], dtype), COUNT)
    mixed = apply("Pow", x, y)
    assert_same(mixed[y == 2], (x * x)[y == 2])
    for exponent in np.unique(y):
        assert_same(mixed[y == exponent], apply("Pow", x, np.full_like(x, exponent))[y == exponent])
