"""Sums over the integers: term by term where that is short, and through an integral where it is not."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

from sympy import Expr

from ..notation.nodes import Cdf, Root, Series, is_call, parts
from . import reals
from .clock import check_time
from .errors import Divergent, NotConverged, NumericError
from .quadrature import Abscissa, Integrand, Span, fit
from .reals import Real

if TYPE_CHECKING:
    from .scope import Scope

_TERMS_PER_DIGIT = 12  # taken one by one beside every joint, so that Gregory's corrections fall quickly
_MOST_EXTRA_BITS = 4000


@dataclass(frozen=True)
class Places:
    """What is known of where a series has its terms."""

    span: Span
    atom: Callable[[int], Abscissa]
    bulk: tuple[int, int]
    joints: Sequence[Real]  # where the formula of the terms changes
    landmarks: Sequence[Real] = ()


def summed(f: Integrand, scope: Scope, first: Real, last: Real, places: Places, formula: Expr) -> tuple[Real, Real]:
    """Σf(k) and Σ|f(k)|, where `formula` holds all that f is made of."""
    check_time()
    margin = _TERMS_PER_DIGIT * scope.digits
    if first > last:
        return reals.ZERO, reals.ZERO
    is_smooth = not any(_is_rough(part) for part in parts(formula))
    most = 3 * margin if is_smooth else 200_000
    marks = [*places.bulk, *(x + side for x in places.joints if first < x < last for side in (-2, 2))]
    terms = _until_negligible(lambda k: f(places.atom(k)), scope, first, last, (min(marks), max(marks)), most)
    if terms is None:
        if not is_smooth:
            raise NotConverged("the series converges too slowly")
        terms = _through_integrals(f, scope, first, last, places, margin)
    size = reals.fsum(map(abs, terms))
    if not reals.is_finite(size):
        raise Divergent("a term of the series is infinite")
    return reals.fsum(terms), size


def _is_rough(part: Expr) -> bool:
    """Whether its values between the integers could say nothing about those at them."""
    is_alternating = part.is_Pow and part.base.is_negative
    return (
        bool(is_alternating) or isinstance(part, Cdf | Series | Root) or is_call(part, "floor", "ceiling", "sin", "cos")
    )


def _until_negligible(
    term: Callable[[int], Real], scope: Scope, first: Real, last: Real, bulk: tuple[int, int], most: int
) -> list[Real] | None:
    """All of the bulk, and the tails until they no longer count. None if that takes too many terms."""
    start, stop = (int(min(max(end, first), last)) for end in bulk)
    if stop - start > most:
        return None
    terms = [term(k) for k in range(start, stop + 1)]
    size = reals.fsum(map(abs, terms))
    for k, side in ((start - 1, -1), (stop + 1, 1)):
        far = k + side * 10**9
        with suppress(NumericError):
            if first <= far <= last and abs(term(far)) * 10**9 > size * scope.tolerance > 0:
                return None
        quiet = 0
        while first <= k <= last and quiet < 3:
            terms.append(term(k))
            size += abs(terms[-1])
            quiet = quiet + 1 if abs(terms[-1]) * len(terms) <= size * scope.tolerance else 0
            k += side
            if len(terms) > 2 * most:
                return None
    return terms


def _through_integrals(f: Integrand, scope: Scope, first: Real, last: Real, places: Places, margin: int) -> list[Real]:
    """The terms near each joint and each peak, and for every long stretch between them, an integral."""
    marks = {
        int(reals.nearest(min(max(x, first), last))) for x in (*places.joints, first, last, 0) if reals.is_finite(x)
    }
    marks |= {int(reals.nearest(x)) for x in places.landmarks if first < x < last}
    stretches, terms, integrals = [], [], []
    for before, after in pairwise([*[first] * reals.is_infinite(first), *sorted(marks), last + 1]):
        if after - before <= 3 * margin:
            terms += [f(places.atom(k)) for k in range(int(before), int(after))]
            continue
        for start in (int(end) for end in (before, after - margin) if reals.is_finite(end)):
            terms += [f(places.atom(k)) for k in range(start, start + margin)]
        stretches.append((reals.of(before + margin), reals.of(after - margin - 1)))
    for start, stop in stretches:
        integrals += _integral(f, scope, Span(start, stop, places.span))
    terms += [value for value, _ in integrals]
    least = reals.fsum(map(abs, terms)) * scope.tolerance
    if any(width < 3 and abs(value) > least for value, width in integrals):
        raise NotConverged("the series has a narrow peak and a long tail")
    for start, stop in stretches:
        for end, side in ((start, 1), (stop, -1)):
            terms += [_correction(f, places, int(end), side, least, scope.digits)] if reals.is_finite(end) else []
    return terms


def _integral(f: Integrand, scope: Scope, span: Span) -> list[tuple[Real, Real]]:
    """Its parts, each with the width of its peak."""

    def far_out(point: Abscissa) -> Real:
        """Γ(k + 1)/Γ(k) needs k + 1 to differ from k."""
        with reals.more_bits(min(max(reals.mag(point.x), 0), _MOST_EXTRA_BITS) + 20):
            return f(span.point(point.x))

    grids = fit(lambda point: reals.ln(abs(far_out(point))), span)
    return [(grid.integrate(far_out, scope.digits)[0], grid.width) for grid in grids]


@cache
def _gregory(order: int) -> Fraction:
    """The coefficient of zⁿ in z/log(1 + z)."""
    lower = (_gregory(order - j) * Fraction((-1) ** (j + 1), j + 1) for j in range(1, order + 1))
    return sum(lower, Fraction(0)) if order else Fraction(1)


def _correction(f: Integrand, places: Places, end: int, side: int, least: Real, most: int) -> Real:
    """Gregory's formula: at each end, a sum exceeds its integral by f/2 − Δf/12 + Δ²f/24 − …"""
    total, quiet = 0, 0
    differences: list[Real] = []
    for order in range(most + 10):
        differences = list(
            itertools.accumulate(differences, lambda new, old: new - old, initial=f(places.atom(end + side * order)))
        )
        term = differences[-1] * _gregory(order + 1).numerator / _gregory(order + 1).denominator
        total, quiet = total + term, quiet + 1 if abs(term) <= least else 0
        if quiet == 2:
            return total
    raise NotConverged("the terms of the series are not smooth")
