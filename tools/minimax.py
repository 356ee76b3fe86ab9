"""Weighted minimax fits of polynomials and rational functions, by Remez exchange on a grid."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeAlias

import mpmath as mp

mp.mp.prec = 384
GRID = 400
MAX_EXCHANGES = 30

Real: TypeAlias = mp.mpf
Curve = Callable[[Real], Real]


@dataclass(frozen=True)
class Sample:
    x: Real
    value: Real
    weight: Real


@dataclass(frozen=True)
class Ratio:
    """Coefficients start at the constant term. A polynomial's denominator is [1]."""

    numerator: Sequence[Real]
    denominator: Sequence[Real] = (1,)

    def error(self, at: Sample) -> Real:
        value = evaluate(self.numerator, at.x) / evaluate(self.denominator, at.x)
        return (value - at.value) * at.weight


def evaluate(coefficients: Sequence[Real], x: Real) -> Real:
    return mp.polyval(coefficients[::-1], x)


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def sample(target: Curve, weight: Curve, low: Real, high: Real) -> list[Sample]:
    """At Chebyshev nodes, which leave out the ends, where a target is often 0 / 0."""
    nodes = (mp.sinpi(Real(2 * i + 1) / (4 * GRID)) ** 2 for i in range(GRID))
    points = (low + (high - low) * node for node in nodes)
    return [Sample(x, target(x), abs(weight(x))) for x in points]


def level(reference: Sequence[Sample], terms: int, previous: Ratio) -> Ratio:
    """The fit whose errors on `reference` alternate, linearised about the previous denominator."""
    rows = [
        [at.x**k for k in range(terms)]
        + [-at.value * at.x**k for k in range(1, len(reference) - terms)]
        + [(-1) ** i * evaluate(previous.denominator, at.x) / at.weight]
        for i, at in enumerate(reference)
    ]
    solution = list(mp.lu_solve(mp.matrix(rows), mp.matrix([at.value for at in reference])))
    return Ratio(solution[:terms], [Real(1), *solution[terms:-1]])


def peaks(errors: Sequence[Real], count: int) -> list[int]:
    """The places of up to `count` extrema of alternating sign, the largest among them."""
    runs = groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    places = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(places) > count:
        places.pop(0 if abs(errors[places[0]]) < abs(errors[places[-1]]) else -1)
    return places


def remez(samples: Sequence[Sample], terms: int, denominator_degree: int = 0) -> Ratio:
    count = terms + denominator_degree + 1
    places = [(2 * i + 1) * len(samples) // (2 * count) for i in range(count)]
    fit = Ratio([])
    for _ in range(MAX_EXCHANGES):
        for _ in range(4 if denominator_degree else 1):
            fit = level([samples[i] for i in places], terms, fit)
        found = peaks([fit.error(at) for at in samples], count)
        if found == places or len(found) < count:
            break
        places = found
    return fit


def fit_polynomial(samples: Sequence[Sample], terms: int, bits: int) -> Ratio:
    """Rounds one coefficient at a time, and moves the later ones to make up for it."""
    coefficients = list(remez(samples, terms).numerator)
    moments = [mp.fsum(at.weight**2 * at.x**k for at in samples) for k in range(2 * terms)]
    for k in range(terms):
        exact, coefficients[k] = coefficients[k], rounded(coefficients[k], bits)
        later = range(k + 1, terms)
        if later:  # Least squares, by the normal equations.
            gram = mp.matrix([[moments[i + j] for j in later] for i in later])
            shares = mp.lu_solve(gram, mp.matrix([moments[i + k] for i in later]))
            for i, share in zip(later, shares, strict=True):
                coefficients[i] += share * (exact - coefficients[k])
    return Ratio(coefficients)


def fit_ratio(samples: Sequence[Sample], terms: int, denominator_degree: int, bits: int) -> Ratio:
    """Rounds the denominator first, and fits the numerator to what is left of it."""
    below = [rounded(c, bits) for c in remez(samples, terms, denominator_degree).denominator]
    scales = (evaluate(below, s.x) for s in samples)
    scaled = [Sample(s.x, s.value * q, s.weight / q) for s, q in zip(samples, scales, strict=True)]
    return Ratio(fit_polynomial(scaled, terms, bits).numerator, below)
