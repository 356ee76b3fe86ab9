"""Fits the math functions' polynomials, and writes generators/math/coefficients.hpp."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp
from minimax import Curve, Ratio, Real, fit_polynomial, fit_ratio, rounded, sample

HEADER = Path(__file__).parent.parent / "generators/math/coefficients.hpp"
PRECISIONS = {"float32": 24, "float64": 53}

PREAMBLE = """\
// Written by tools/fit_coefficients.py. Polynomials start at their constant term. Their errors are
// those of the rounded coefficients in exact arithmetic, relative to the left-hand side.
#pragma once

#include <initializer_list>

namespace halcast::gen::math {

struct Coefficients {
  std::initializer_list<double> float32;
  std::initializer_list<double> float64;
};

// clang-format off
"""
POSTAMBLE = """\
// clang-format on

}  // namespace halcast::gen::math
"""


@dataclass(frozen=True)
class Fit:
    """Minimises weight * (P - target). `terms` is for float32 and float64; 0 leaves one out."""

    name: str
    formula: str
    target: Curve
    weight: Curve
    interval: tuple[Real, Real]
    terms: tuple[int, int]
    high64: Real | None = None  # The interval's end in float64, where it differs.
    rational: bool = False  # Over a Q whose degree is the count of terms.


@dataclass(frozen=True)
class Split:
    """A constant as a sum of parts. `bits` has their precisions, for float32 and float64."""

    name: str
    formula: str
    value: Real
    bits: tuple[Sequence[int], Sequence[int]]


def odd_fit(name: str, formula: str, f: Curve, high: Real, terms: tuple[int, int]) -> Fit:
    """f(x) = x + x^3 P(x^2), for |x| up to `high`."""
    return Fit(
        name,
        f"{formula} = x + x z P(z), where z = x^2",
        lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / f(mp.sqrt(z)),
        (Real(0), high**2),
        terms,
    )


def atanh_ratio(z: Real) -> Real:
    return mp.atanh(mp.sqrt(z)) / mp.sqrt(z)


def erf_ratio(z: Real) -> Real:
    return mp.erf(mp.sqrt(z)) / mp.sqrt(z)


def scaled_erfc(x: Real) -> Real:
    return mp.erfc(x) * mp.exp(x * x)


# The margins allow for a quotient that was rounded to the wrong side of a half.
EXP_RANGE = (-mp.ln2 / 2 * 1.0001, mp.ln2 / 2 * 1.0001)
LOG_RANGE = (Real(0), Real(1) / 25)  # The square of (m - 1) / (m + 1), for m from 3/4 to 3/2.

FITS = [
    Fit(
        "kExp",
        "expm1(x) = x + x^2 P(x)",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.expm1(x),
        EXP_RANGE,
        (5, 10),
    ),
    Fit(
        "kExp2",
        "2^x = 1 + x P(x)",
        lambda x: (2**x - 1) / x,
        lambda x: x / 2**x,
        (Real(-0.5), Real(0.5)),
        (6, 0),
    ),
    Fit(
        "kLog",
        "2 atanh(x) = 2 x + x z P(z), where z = x^2",
        lambda z: 2 * (atanh_ratio(z) - 1) / z,
        lambda z: z / 2 / atanh_ratio(z),
        LOG_RANGE,
        (3, 7),
    ),
    Fit(
        "kPowLog2",
        "2 atanh(x) / ln 2 = x P(z), where z = x^2",
        lambda z: 2 * atanh_ratio(z) / mp.ln2,
        lambda z: mp.ln2 / 2 / atanh_ratio(z),
        LOG_RANGE,
        (0, 5),
    ),
    Fit(
        "kPowLog",
        "2 atanh(x) = 2 x + x z (2 / 3 + z P(z)), where z = x^2",
        lambda z: 2 * (atanh_ratio(z) - 1 - z / 3) / z**2,
        lambda z: z**2 / 2 / atanh_ratio(z),
        LOG_RANGE,
        (0, 8),
    ),
    odd_fit("kSin", "sin(x)", mp.sin, mp.pi / 2 * 1.012, (4, 8)),
    odd_fit("kTan", "tan(x)", mp.tan, mp.pi / 4 * 1.02, (7, 14)),
    odd_fit("kAsin", "asin(x)", mp.asin, Real(0.5), (5, 12)),
    odd_fit("kAtan", "atan(x)", mp.atan, Real(1), (8, 20)),
    Fit(
        "kErfNear",
        "erf(x) = x + x P(z), where z = x^2",
        lambda z: erf_ratio(z) - 1,
        lambda z: 1 / erf_ratio(z),
        (Real(0), Real(1)),
        (7, 12),
    ),
    Fit(
        "kErfFar",
        "erf(1 + x) = 1 - P(x)^8",
        lambda x: mp.root(mp.erfc(1 + x), 8),
        lambda x: 8 * mp.root(mp.erfc(1 + x), 8) ** 7 / mp.erf(1 + x),
        (Real(0), Real(3)),
        (7, 18),
        high64=Real(5),
    ),
    Fit(
        "kErfc",
        "erfc(x) = exp(-x^2) / (1 + x (sqrt(pi) - P(x) / Q(x)))",
        lambda x: mp.sqrt(mp.pi) - (1 / scaled_erfc(x) - 1) / x,
        lambda x: x * scaled_erfc(x),
        (Real(0), Real(10.1)),
        (4, 10),
        high64=Real(27.3),
        rational=True,
    ),
]

SPLITS = [
    Split("kLn2", "ln 2. Any exponent times the first part is exact", mp.ln2, ((16, 24), (42, 53))),
    Split("kPi", "pi", mp.pi, ((24, 24, 24), (53, 53, 53))),
    Split("kShortPi", "pi. A 20-bit number times any but the last part is exact", mp.pi,
          ((), (33, 33, 33, 53))),
    Split("kTwoThirds", "2 / 3", Real(2) / 3, ((), (53, 53))),
]  # fmt: skip


def literal(value: Real) -> str:
    mantissa, exponent = float(value).hex().split("p")
    return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}"


def definition(name: str, rows: Sequence[Sequence[Real]]) -> str:
    lists = ("{" + ", ".join(map(literal, row)) + "}," for row in rows)
    lines = (
        textwrap.fill(s, 100, initial_indent=" " * 4, subsequent_indent=" " * 5) for s in lists
    )
    return "\n".join([f"inline constexpr Coefficients {name} = {{", *lines, "};\n"])


def describe_fit(fit: Fit) -> str:
    text, ratios = f"// {fit.formula}.\n", []
    for (dtype, bits), terms in zip(PRECISIONS.items(), fit.terms, strict=True):
        if not terms:
            ratios.append(Ratio([], []))
            continue
        low, high = fit.interval
        if dtype == "float64" and fit.high64:
            high = fit.high64
        samples = sample(fit.target, fit.weight, low, high)
        if fit.rational:
            ratios.append(fit_ratio(samples, terms, terms, bits))
        else:
            ratios.append(fit_polynomial(samples, terms, bits))
        error = float(max(abs(ratios[-1].error(at)) for at in samples))
        text += f"// {dtype}: {error:.1e}, with P on [{float(low):.4g}, {float(high):.4g}].\n"
    text += definition(fit.name, [ratio.numerator for ratio in ratios])
    if fit.rational:
        text += definition(f"{fit.name}Denominator", [ratio.denominator for ratio in ratios])
    return text


def describe_split(split: Split) -> str:
    rows: list[list[Real]] = [[] for _ in split.bits]
    for parts, precisions in zip(rows, split.bits, strict=True):
        for bits in precisions:
            parts.append(rounded(split.value - mp.fsum(parts), bits))
    return f"// Parts of {split.formula}.\n" + definition(split.name, rows)


def main() -> None:
    sections = [*map(describe_split, SPLITS), *map(describe_fit, FITS)]
    HEADER.write_text("\n".join([PREAMBLE, *sections, POSTAMBLE]))


if __name__ == "__main__":
    main()
