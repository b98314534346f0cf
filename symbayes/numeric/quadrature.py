"""Double-exponential quadrature on nodes fitted to the integrand.

A range is first opened onto the whole line (θ = a + eᵘ, or the logistic map), which turns poles at its ends and
power tails into exponential tails. The trapezoidal rule then runs in t, where u = centre + scale·φ(t) and φ stretches
only those tails that fall slowly. Nodes are kept, so that later integrands reuse what was computed on them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

from . import reals
from .clock import check_time
from .errors import Divergent, NotConverged, Undefined
from .reals import Real

_FIRST_STEP = 1.5
MAX_LEVEL = 9
_MAX_STEPS = 70  # along one tail, at the first level
_NEGLIGIBLE_LOG = 130
_TINY, _PLATEAU = 1e-20, 20


class Abscissa:
    """A point of a range. Its distances from the ends stay accurate where x itself has rounded to an end."""

    __slots__ = ("above", "below", "memo", "x")

    def __init__(self, x: Real, below: Real, above: Real) -> None:
        self.x, self.below, self.above = x, below, above
        self.memo: dict[Any, Real] = {}


Integrand = Callable[[Abscissa], Real]


class Span:
    """The range (lower, upper), seen as the whole line in u. It may be one part of a larger range."""

    def __init__(self, lower: Real, upper: Real, whole: Span | None = None) -> None:
        self.lower, self.upper = lower, upper
        self.has_lower, self.has_upper = not reals.is_infinite(lower), not reals.is_infinite(upper)
        self.is_line = not (self.has_lower or self.has_upper)
        self.whole: Span = whole or self
        self._width = upper - lower
        self._before = lower - self.whole.lower if self.has_lower else reals.INF
        self._after = self.whole.upper - upper if self.has_upper else reals.INF

    def point(self, x: Real) -> Abscissa:
        return Abscissa(x, x - self.whole.lower, self.whole.upper - x)

    def node(self, u: Real) -> tuple[Abscissa, Real]:
        """The point at u, and dx/du there."""
        return (self.point(u), reals.ONE) if self.is_line else self.node_at_growth(reals.exp(u))

    def node_at_growth(self, growth: Real) -> tuple[Abscissa, Real]:
        """The same for a span with an end, given eᵘ."""
        if self.has_lower and self.has_upper:
            share = self._width / (reals.ONE + growth)
            below, above = share * growth, share
            x = self.lower + below if reals.mag(growth) <= 0 else self.upper - above
            jacobian = below * above / self._width
        elif self.has_lower:
            below, above, jacobian = growth, self._after, growth
            x = self.lower + below if self.lower else below
        else:
            below, above = self._before, reals.ONE / growth
            x, jacobian = self.upper - above, above
        if self.whole is not self:
            below, above = self._before + below, self._after + above
        return Abscissa(x, below, above), jacobian

    def at(self, u: float) -> Real:
        return self.node(reals.of(u))[0].x

    def coordinate(self, x: Real) -> Real:
        if self.is_line:
            return x
        from_lower = reals.ln(x - self.lower) if self.has_lower else 0
        return from_lower - (reals.ln(self.upper - x) if self.has_upper else 0)


class GeometricSpan(Span):
    """A positive range over very many powers of ten: the logistic map is applied to log x."""

    def node_at_growth(self, growth: Real) -> tuple[Abscissa, Real]:
        length = reals.ln(self.upper / self.lower)
        to_go = length / (1 + growth)
        gone = to_go * growth
        x = self.lower * reals.exp(gone) if gone < to_go else self.upper * reals.exp(-to_go)
        below, above = self.lower * reals.expm1(gone), -self.upper * reals.expm1(-to_go)
        return Abscissa(x, self._before + below, self._after + above), x * gone * to_go / length

    def coordinate(self, x: Real) -> Real:
        return reals.ln(reals.ln(x / self.lower) / reals.ln(self.upper / x))


@lru_cache(maxsize=20_000)
def _stretch(bits: int, stretched: tuple[bool, bool], t: float) -> tuple[Real, Real]:
    """φ(t) and φ′(t): t itself, with an exponential added on each side that is stretched."""
    shift, slope, growth = reals.of(t), reals.ONE, reals.exp(t / 2)
    if stretched[0]:
        shift, slope = shift + 1 - 1 / growth, slope + 0.5 / growth
    if stretched[1]:
        shift, slope = shift + growth - 1, slope + growth / 2
    return shift, slope


@lru_cache(maxsize=40_000)
def _growth(bits: int, stretched: tuple[bool, bool], scale: float, t: float) -> tuple[Real, Real]:
    """exp(scale·φ(t)) and scale·φ′(t), which all grids of one scale share."""
    shift, slope = _stretch(bits, stretched, t)
    return reals.exp(shift * scale), slope * scale


class Grid:
    """The nodes of the trapezoidal rule at every level of halving, made when first needed."""

    def __init__(self, span: Span, centre: Real, scale: Real, stretched: tuple[bool, bool]) -> None:
        self.span, self.centre, self._stretched = span, centre, stretched
        self.scale = scale if span.is_line else 2 ** (round(2 * math.log2(max(float(scale), 1e-300))) / 2)
        self._growth = None if span.is_line else reals.exp(centre)
        self._nodes: dict[float, tuple[Abscissa, Real]] = {}
        far = (scale * 1e6, scale * 1e40) if span.is_line else (32, 256)
        self._sentinels = [(u, *span.node(u)) for side in (-1, 1) for u in (centre + side * r for r in far)]

    @property
    def width(self) -> Real:
        """About the width of the peak, in x."""
        return self.node(0.0)[1]

    def _coordinate(self, t: float) -> Real:
        return self.centre + self.scale * _stretch(reals.bits(), self._stretched, t)[0]

    def node(self, t: float) -> tuple[Abscissa, Real]:
        if (known := self._nodes.get(t)) is None:
            if self._growth is None:
                known = self.span.point(self._coordinate(t)), self.scale * _stretch(reals.bits(), self._stretched, t)[1]
            else:
                growth, slope = _growth(reals.bits(), self._stretched, self.scale, t)
                point, jacobian = self.span.node_at_growth(self._growth * growth)
                known = point, jacobian * slope
            self._nodes[t] = known
        return known

    def integrate(self, f: Integrand, digits: int, levels: int = MAX_LEVEL) -> tuple[Real, Real]:
        """∫f, and ∫|f| roughly. The error aimed for is 10^−digits of the latter."""
        tolerance = reals.ten_to(-digits)
        total, size, first, last = self._first_level(f, tolerance)
        agreed = 0.0
        for level in range(1, levels + 1):
            check_time()
            step = _FIRST_STEP / 2**level
            first, last = 2 * first, 2 * last
            terms = [f(point) * weight for point, weight in (self.node(k * step) for k in range(first + 1, last, 2))]
            refined = total / 2 + step * reals.fsum(terms)
            first, last = first + (abs(terms[0]) < tolerance * size), last - (abs(terms[-1]) < tolerance * size)
            change, total, size = abs(refined - total), refined, max(size, abs(refined))
            if not reals.is_finite(total):
                raise Divergent("the integrand is infinite")
            # Each halving doubles the digits, once it has been seen to.
            before, agreed = agreed, min(digits, 0.30103 * (reals.mag(size) - reals.mag(change))) if change else digits
            if level > 1 and agreed * min(1.9, max(1.0, agreed / max(before, 1.0))) >= digits:
                return total, size
        raise NotConverged("the quadrature did not settle")

    def _first_level(self, f: Integrand, tolerance: Real) -> tuple[Real, Real, int, int]:
        """Walk out along both tails until they are negligible."""
        point, weight = self.node(0.0)
        total = f(point) * weight
        size, ends = abs(total), []
        for side in (-1, 1):
            quiet, earlier = 0, reals.ZERO
            for k in range(side, side * _MAX_STEPS, side):
                point, weight = self.node(k * _FIRST_STEP)
                term = f(point) * weight
                total, size = total + term, size + abs(term)
                quiet = quiet + 1 if abs(term) <= tolerance * size else 0
                if quiet >= 2 and abs(k) > (2 if size else 8):
                    ends.append(k - side)
                    break
                earlier = abs(term) if abs(k) == _MAX_STEPS - 10 else earlier
            else:
                if abs(term) < earlier / 10:  # as 1/(x log²x) does
                    raise NotConverged("a tail of the integrand falls too slowly")
                raise Divergent("a tail of the integrand does not fall away")
        left, right = (self._coordinate(k * _FIRST_STEP) for k in ends)
        for u, point, jacobian in self._sentinels:
            if not left < u < right and _size_at(f, point) * jacobian > size:
                raise Divergent("the integrand rises again far out")
        return total * _FIRST_STEP, size * _FIRST_STEP, ends[0], ends[1]

    def masses(self, f: Integrand) -> list[tuple[Real, Real]]:
        """(x, weight·f) on the nodes that have been made, in rising order: a discrete picture of f."""
        times = sorted(t for t in self._nodes if (8 * t / _FIRST_STEP).is_integer())
        cells = ((*self._nodes[t], after - t) for t, after in pairwise(times))
        return [(point.x, f(point) * weight * width) for point, weight, width in cells]


def _size_at(f: Integrand, point: Abscissa) -> Real:
    try:
        return abs(f(point))
    except Undefined:
        return 0


def fit(log_size: Integrand, span: Span, landmarks: Sequence[Real] = (), may_split: bool = True) -> list[Grid]:
    """Grids that cover the span, centred and scaled on the peaks of the function whose logarithm is given."""
    seen: dict[Real, Real] = {}

    def height(u: Real) -> Real:
        if u not in seen:
            point, jacobian = span.node(u)
            try:
                value = log_size(point) + reals.ln(jacobian)
            except Undefined:
                value = -reals.INF
            seen[u] = -reals.INF if reals.is_nan(value) else value
        return seen[u]

    marks = sorted(span.coordinate(x) for x in landmarks if span.lower < x < span.upper)
    probes = sorted({*map(reals.of, (-4, -1, 0, 1, 4)), *marks, *((a + b) / 2 for a, b in pairwise(marks))})
    peaks = [_climb(height, *bracket) for bracket in _brackets(height, probes, 1e60 if span.is_line else 1e7)]
    if not peaks:
        return []
    top = max(height(centre) for centre, _ in peaks)
    if top == reals.INF:
        raise Divergent("the integrand grows without bound")
    peaks = [peak for peak in peaks if height(peak[0]) >= top - 3 * reals.digits()]
    centre, width = max(peaks, key=lambda peak: height(peak[0]))
    scale = min(_scale(height, centre, side * width, reals.INF if span.is_line else 1) for side in (-1, 1))
    summits = [u for u, _ in peaks]
    if (
        may_split
        and 0 < span.lower < min(1, span.upper) * _TINY
        and height(near := span.coordinate(2 * span.lower)) > top - _PLATEAU
    ):
        # A density like 1/x is level in u from the lower end to its cliff, and no one grid resolves both.
        cliff = _edge(height, max(centre, near), top - _PLATEAU)
        if cliff - near > 2 * _PLATEAU and span.lower < (joint := span.node(cliff)[0].x) < span.upper:
            parts = (GeometricSpan(span.lower, joint, span.whole), Span(joint, span.upper, span.whole))
            return [grid for part in parts for grid in fit(log_size, part, may_split=False)]
    if may_split and len(peaks) > 1:
        valleys = [min((u for u in seen if a < u < b), key=height) for a, b in pairwise(summits)]
        return _fit_parts(log_size, span, sorted(summits + valleys))
    if span.is_line and any(height(centre + side * 4000 * scale) > top - _NEGLIGIBLE_LOG for side in (-1, 1)):
        return _fit_parts(log_size, span, [centre])  # power tails need the logarithmic coordinate
    left, right = (height(centre + side * 22 * scale) > top - _NEGLIGIBLE_LOG for side in (-1, 1))
    return [Grid(span, centre, scale, (left, right))]


def _edge(height: Callable[[Real], Real], start: Real, level: Real) -> Real:
    """About the last u, going right from `start`, at which the height is still above this level."""
    step, is_growing = 1.0, True
    while 0.5 < step < 1e15:
        if height(start + step) > level:
            start, step = start + step, step * 2 if is_growing else step
        else:
            step, is_growing = step / 2, False
    return start


def _fit_parts(log_size: Integrand, span: Span, coordinates: list[Real]) -> list[Grid]:
    ends = sorted({span.lower, *(span.node(u)[0].x for u in coordinates), span.upper})
    parts = (Span(a, b, span.whole) for a, b in pairwise(ends))
    return [grid for part in parts for grid in fit(log_size, part, may_split=False)]


def _brackets(height: Callable[[Real], Real], probes: list[Real], limit: float) -> Iterator[tuple[Real, Real, Real]]:
    """Triples of probes with the middle one highest, after adding probes until both ends slope down."""
    for side in (-1, 1):
        end, inner = (0, 1) if side < 0 else (-1, -2)
        while height(probes[end]) >= height(probes[inner]) and height(probes[end]) > float("-inf"):
            if abs(probes[end]) > limit:
                raise Divergent("a tail of the integrand does not fall away")
            probes.insert(0 if side < 0 else len(probes), 3 * probes[end])
    for left, middle, right in zip(probes, probes[1:], probes[2:], strict=False):
        if height(left) < height(middle) >= height(right):
            yield left, middle, right


def _climb(height: Callable[[Real], Real], left: Real, middle: Real, right: Real) -> tuple[Real, Real]:
    """Golden-section search, until the bracket is about as wide as the peak. Returns its middle and half-width."""
    for _ in range(400):
        if height(middle) - min(height(left), height(right)) < 1:
            break
        far = right if right - middle > middle - left else left
        trial = middle + (far - middle) * 0.382
        if height(trial) > height(middle):
            left, middle, right = (middle, trial, right) if trial > middle else (left, trial, middle)
        else:
            left, right = (left, trial) if trial > middle else (trial, right)
    return middle, (right - left) / 2


def _scale(height: Callable[[Real], Real], centre: Real, distance: Real, largest: Real) -> Real:
    """The standard deviation of a normal curve that falls as this side of the peak does."""
    for _ in range(200):
        drop = height(centre) - height(centre + distance)
        if drop > 0.4:
            return min(largest, abs(distance) / min(2 * drop, 16) ** 0.5)
        if abs(distance) > largest:
            return largest
        distance *= 2
    raise Divergent("the integrand does not fall away")


def gauss(f: Integrand, span: Span, start: Real, end: Real) -> tuple[Real, Real]:
    """∫f over a sliver by Gauss's four-point rule, and how far the two-point rule is from that."""
    middle, half = (start + end) / 2, (end - start) / 2

    def pair(square: Real) -> Real:
        offset = half * reals.sqrt(square)
        return f(span.point(middle - offset)) + f(span.point(middle + offset))

    spread, skew = 2 * reals.sqrt(reals.of(6) / 5) / 7, reals.sqrt(30) / 36
    inner, outer = (pair(reals.of(3) / 7 + side * spread) for side in (-1, 1))
    value = half * ((0.5 + skew) * inner + (0.5 - skew) * outer)
    return value, abs(value - half * pair(reals.ONE / 3))
