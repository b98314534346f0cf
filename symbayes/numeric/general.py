"""Values of the nodes in `notation/general.py`, at a point that has no posterior to say where to look."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import Any

from sympy import Expr, Symbol

from ..notation.general import At, Peak, Product, Solution, Tends
from ..notation.nodes import Accumulation, Derivative, Integral, Series, contains, free, is_call, parts
from . import reals
from .clock import check_time
from .errors import Divergent, NotConverged, NumericError, Undefined
from .integrals import difference_quotient
from .quadrature import Span
from .reals import Real, sign
from .roots import bracketed
from .scope import Scope
from .setting import Setting

_NO_PROBLEM = Setting({})
_MOST_TERMS = 3000
_SIZES = (1e-6, 0.003, 0.031, 0.11, 0.23, 0.41, 0.61, 0.83, 0.97, 0.9997, 1.3, 1.9, 2.9, 4.7, 8.3, 17, 53, 310, 1e4)
_EVERYWHERE = sorted(side * x for x in _SIZES for side in (-1, 1))
_HERE_AND_THERE = sorted(side * x for x in _SIZES[2::2] for side in (-1, 1))
_ACROSS = (-9, -5, -3, -2, -1.4, -0.9, -0.45, 0.02, 0.5, 1, 1.5, 2.1, 3, 4, 6, 9, 20)


class Unbounded(Divergent):
    """An integrand that falls no faster than 1/x, so that the integral certainly has no value."""


def _places_for(expr: Expr) -> list[float]:
    """Fewer where each takes an integral."""
    return _HERE_AND_THERE if contains(expr, Integral) else _EVERYWHERE


class GeneralScope(Scope):
    """`known` keeps integrals and roots by the values of their own symbols, so that points can share them."""

    def __init__(self, values: Mapping[Symbol, Fraction], digits: int, known: dict[Any, Any]) -> None:
        super().__init__(_NO_PROBLEM, values, None, digits)
        self._known = known

    def _evaluate(self, expr: Expr) -> Real:
        if not isinstance(expr, Accumulation | Solution | Peak | Tends | Derivative):
            return super()._evaluate(expr)
        check_time()
        is_approximate = isinstance(expr, Integral | Solution | Peak)  # so that more digits serve for fewer
        values = frozenset((s, self.value(s) if s in self.bound else self._exact.get(s)) for s in free(expr))
        key = (expr, values, None if is_approximate else reals.bits())
        if self._known.get(key, (0, None))[0] < self.digits:
            try:
                self._known[key] = self.digits, self._computed(expr)
            except NumericError as error:
                self._known[key] = self.digits, error
        if isinstance(value := self._known[key][1], NumericError):
            raise value.with_traceback(None)
        return value

    def _computed(self, expr: Expr) -> Real:
        if isinstance(expr, Product) or (isinstance(expr, Series) and self._is_direct(expr)):
            return self._term_by_term(expr)
        if isinstance(expr, Solution):
            return self._solution(expr)
        if isinstance(expr, Peak):
            return self._peak(expr)
        if isinstance(expr, Tends):
            return self._tends(expr)
        if isinstance(expr, Derivative) and not contains(expr, (Integral, Series, Solution, Peak)):
            return difference_quotient(expr.args[0], self, expr.args[1], int(expr.args[2]))
        if isinstance(expr, Integral):
            self._require_falling_tails(expr)
        return super()._evaluate(expr)

    def _at(self, expr: Expr, variable: Symbol, x: Real) -> Real:
        return self.bind(variable, reals.of(x), remember=False).value(expr)

    def _is_direct(self, series: Series) -> bool:
        """Whether it is short, or has terms that take longer the further out they are."""
        lower, upper = map(self.value, series.args[2:])
        inner = (part for part in parts(series.args[0]) if isinstance(part, Series | Product))
        return bool(upper - lower < _MOST_TERMS) or any(series.args[1] in free(part) for part in inner)

    def _term_by_term(self, expr: Accumulation) -> Real:
        term, variable = expr.args[:2]
        first, last = -self.floor(-self.value(expr.args[2])), self.floor(self.value(expr.args[3]))
        if reals.is_infinite(first) or (isinstance(expr, Product) and last - first > _MOST_TERMS):
            raise NotConverged("there are too many terms")
        terms: list[Real] = []
        size, quiet = reals.ZERO, 0
        while (k := first + len(terms)) <= last and quiet < 12:
            check_time()
            terms.append(self._at(term, variable, k))
            size += abs(terms[-1])
            quiet = quiet + 1 if reals.is_infinite(last) and abs(terms[-1]) * len(terms) < size * self.tolerance else 0
            if len(terms) > _MOST_TERMS + 1:
                raise NotConverged("the series converges too slowly")
        return reals.fprod(terms) if isinstance(expr, Product) else self.add(terms or [reals.ZERO])

    def _require_falling_tails(self, integral: Integral) -> None:
        integrand, variable = integral.args[:2]
        moving = [part for part in parts(integrand) if variable in free(part)]
        if any(isinstance(part, Accumulation | Derivative | Tends) or is_call(part, "sin", "cos") for part in moving):
            return
        for end in filter(reals.is_infinite, map(self.value, integral.args[2:])):
            places = [sign(end) * reals.ten_to(k) for k in (8, 12, 16)]
            try:
                heights = [abs(x * self._at(integrand, variable, x)) for x in places]
            except NumericError:
                continue
            if all(0 < near <= far * 1.000001 for near, far in pairwise(heights)):
                raise Unbounded(f"the integral diverges as {variable} tends to {'-' * (end < 0)}infinity")

    def _tends(self, expr: Tends) -> Real:
        (inner, variable), end, side = expr.args[:2], self.value(expr.args[2]), int(expr.args[3])
        if isinstance(expr, At) and reals.is_finite(end):
            with suppress(Undefined):
                return self._at(inner, variable, end)
        limits = []
        for each in (-sign(end),) if reals.is_infinite(end) else (side,) if side else (1, -1):
            with suppress(Undefined):
                limits.append(self._from_one_side(inner, variable, end, each))
        if not limits:
            raise Undefined("the expression has no value near the limit")
        if limits[0] != limits[-1] and not abs(limits[0] - limits[-1]) < abs(limits[0]) * self.tolerance:
            raise Undefined("the limits from the two sides differ")
        return limits[0]

    def _from_one_side(self, inner: Expr, variable: Symbol, end: Real, side: int) -> Real:
        """Three ever closer values must settle, shrink or grow. Integrals are not taken so far out."""
        is_slow = any(isinstance(part, Accumulation) and variable in free(part) for part in parts(inner))
        reach = self.digits + 4 if is_slow else 3 * self.digits
        with reals.more_digits(7 * reach):
            steps = [side * reals.ten_to(-(k * reach)) for k in (1, 2, 3)]
            far, near, nearer = (
                self._at(inner, variable, -1 / h if reals.is_infinite(end) else end + h) for h in steps
            )
        if near == nearer or abs(near - nearer) <= abs(nearer) * self.tolerance < reals.INF:
            return +nearer
        if abs(nearer) * 1000 <= abs(near) and abs(near) * 1000 <= abs(far):
            return reals.ZERO
        if sign(far) == sign(nearer) and abs(nearer) - abs(near) >= (abs(near) - abs(far)) * 0.9 > 1:
            return sign(nearer) * reals.INF
        raise NotConverged("the limit has not settled")

    def _samples(self, expr: Expr, variable: Symbol, places: list[Real]) -> list[tuple[Real, Real]]:
        samples = []
        for x in places:
            with suppress(NumericError):
                samples.append((reals.of(x), self.rough._at(expr, variable, x)))  # type: ignore[attr-defined]
        return samples

    def _zero_between(self, expr: Expr, variable: Symbol, start: Real, end: Real) -> Real:
        ends = [(x, self._at(expr, variable, x)) for x in (start, end)]
        if sign(ends[0][1]) == sign(ends[1][1]):
            raise Undefined("the sign does not change")
        x = bracketed(lambda x: self._at(expr, variable, x), ends[0], ends[1], self.digits)
        if abs(self._at(expr, variable, x)) > max(abs(value) for _, value in ends) * self.tolerance**0.5:
            raise Undefined("the sign changes at a jump or a pole")
        return x

    def _solution(self, expr: Solution) -> Real:
        (residual, *conditions), variable = expr.args[0].args, expr.args[1]
        if expr.args[2] > 0:  # it rises
            k = bisect_left(_EVERYWHERE, True, key=lambda x: self.rough._at(residual, variable, x) > 0)  # type: ignore[attr-defined]
            return self._zero_between(residual, variable, *map(reals.of, ([-1e9, *_EVERYWHERE, 1e9][k : k + 2])))
        samples = [sample for sample in self._samples(residual, variable, _places_for(residual)) if sample[1]]
        brackets = [(a, b) for (a, left), (b, right) in pairwise(samples) if sign(left) != sign(right)]
        for bracket in brackets[:: -1 if expr.args[2] < 0 else 1]:
            with suppress(NumericError):
                x = self._zero_between(residual, variable, *bracket)
                if all(map(self.bind(variable, x, remember=False).holds, conditions)):
                    return x
        raise Undefined("no solution was found")

    def _peak(self, expr: Peak) -> Real:
        """The highest of the interior peaks that a scan finds. A higher value towards an end gives no answer."""
        height, variable = expr.args[:2]
        span = Span(*map(self.value, expr.args[2:]))
        samples = self._samples(
            height, variable, _places_for(height) if span.is_line else [span.at(u) for u in _ACROSS]
        )
        triples = zip(samples, samples[1:], samples[2:], strict=False)
        slope = Derivative(height, variable, 1)
        summits = [(a[0], c[0]) for a, b, c in triples if max(a[1], c[1]) + abs(b[1]) * 1e-9 < b[1]]
        peaks = [self._zero_between(slope, variable, *ends) for ends in summits]
        heights = dict(self._samples(height, variable, peaks))
        best = max(peaks, key=lambda x: heights.get(x, -reals.INF), default=None)
        if best is None or heights.get(best, -reals.INF) < max(samples[0][1], samples[-1][1]):
            raise Undefined("there is no extreme inside the range")
        return best
