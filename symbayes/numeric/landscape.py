"""The expected loss as a function of the estimate: its kinks, turning points and flat stretches, and its least."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from sympy import Dummy, Expr

from ..notation.functions import substitute
from ..notation.nodes import Density, Derivative, Expectation, Plus, Risk, Times
from .context import Divergent, NumericError, Real
from .pieces import cuts
from .quadrature import Span
from .roots import Sample
from .scope import Scope
from .search import likely_values, precise_root, rough_root, sampled, scan_points, sign_changes

_MAX_KINKS = 60


@dataclass(frozen=True)
class Place:
    """Somewhere that could be the minimum, or a maximum between two such. A flat stretch reaches to `until`."""

    kind: str  # minimum, maximum, kink, flat, or end: far out towards an end of the range, and still falling
    at: Real
    until: Real | None = None
    bracket: tuple[Sample, Sample] | None = None

    @property
    def inside(self) -> Real:
        return self.at if self.until is None else Span(self.at.context, self.at, self.until).at(0)


class Landscape:
    """With `of_density`, the height is minus the density: a window of width 2ε holds 2ε·p(d) as ε → 0."""

    def __init__(self, scope: Scope, lower: Real, upper: Real, of_density: bool = False) -> None:
        self.scope, self.lower, self.upper, self.of_density = scope, lower, upper, of_density
        self.estimate = estimate = scope.setting.estimate
        self.height_expr = -Density(estimate) if of_density else Risk(estimate, 0)
        self.slope_expr = Derivative(self.height_expr, estimate, 1) if of_density else Risk(estimate, 1)

    def slope(self, x: Real) -> Real:
        return self.scope.bind(self.estimate, x).value(self.slope_expr)

    def height(self, x: Real, is_rough: bool = False) -> Real:
        """The expected loss; where that is infinite, its excess over the expected loss of one fixed estimate."""
        scope = self.scope.rough if is_rough else self.scope
        if self.of_density:
            return self._density_height(x)
        if self.is_finite:
            return scope.bind(self.estimate, x).value(self.height_expr)
        reference, excess = self._excess
        return scope.bind(reference, self._reference).bind(self.estimate, x).value(excess)

    def _density_height(self, x: Real) -> Real:
        """At a break the window sits on the better side, so of two poles the stronger wins."""
        posterior = self.scope.posterior
        at_break = [b for b in posterior.breaks if not self.scope.add([x, -b])]
        if not at_break:
            return -posterior.density_at(x)
        with self.scope.mp.extradps(2 * self.scope.digits):
            gap = posterior.spread * self.scope.tolerance**1.5
            return -max(posterior.density_at(at_break[0] + side * gap) for side in (-1, 1))

    @cached_property
    def _reference(self) -> Real:
        points = scan_points(Span(self.scope.mp, self.lower, self.upper), self._likely((0.5,)), ())
        return points[0]

    @cached_property
    def is_finite(self) -> bool:
        try:
            self.scope.rough.bind(self.estimate, self._reference).value(self.height_expr)
        except Divergent:
            return False
        return True

    @cached_property
    def _excess(self) -> tuple[Dummy, Expr]:
        setting, reference = self.scope.setting, Dummy("d0")
        excess = Plus(setting.loss, Times(-1, substitute(setting.loss, {self.estimate: reference})))
        return reference, Expectation(excess, setting.parameter)

    def _likely(self, levels: Sequence[float]) -> list[Real]:
        return likely_values(self.scope, self.estimate, levels)

    @cached_property
    def kinks(self) -> list[Real]:
        """The estimates at which a kink or jump of the loss meets an atom or a break of the posterior."""
        scope, posterior = self.scope, self.scope.posterior
        if self.of_density:
            return [x for x in posterior.breaks if self.lower < x < self.upper]
        found: list[Real] = []
        for x in posterior.atoms if posterior.is_discrete else filter(scope.mp.isfinite, posterior.breaks):
            try:
                there = scope.bind(posterior.variable, x)
                found += cuts(scope.setting.loss, there, self.estimate, self.lower, self.upper)[1:-1]
            except NumericError:
                continue
        found.sort()
        return found[:1] + [b for a, b in pairwise(found) if scope.add([b, -a])]

    def _region(self) -> list[Real]:
        """The ends and kinks to search between. Of very many kinks, those around the lowest."""
        ends = [self.lower, *self.kinks, self.upper]
        while len(ends) > _MAX_KINKS and self.scope.posterior.is_discrete:
            stride = len(ends) // 8
            best = min(range(1, len(ends) - 1, stride), key=lambda i: self._least_near(ends[i:-1]))
            ends = ends[max(0, best - stride - 3) : best + stride + 9]
        return ends

    def _least_near(self, kinks: list[Real]) -> Real:
        """The least height at and between the first few kinks: those of one atom, which the others repeat."""
        kinks = kinks[: 2 + len(self.kinks) // max(1, len(self.scope.posterior.atoms))]
        return min(self.height(x, is_rough=True) for x in (*kinks, *((a + b) / 2 for a, b in pairwise(kinks))))

    def places(self, levels: Sequence[float], reaches: Sequence[float], around: Sequence[Real] = ()) -> list[Place]:
        """Every place that a scan of the slope finds. Turning points are only bracketed so far.

        The scan reaches past the points `around`, wherever they are.
        """
        ends, likely = self._region(), self._likely(levels)
        outlying = (x for x in around if not likely or not likely[0] < x < likely[-1])
        likely = sorted({*likely, *(x + side * abs(x) / 8 for x in outlying for side in (-1, 1))})
        places: list[Place] = []
        is_continuous = not (self.of_density or self.scope.posterior.is_discrete)
        arriving = 0
        for start, end in pairwise(ends):
            span = Span(self.scope.mp, start, end)
            near_kinks = (1e12,) if len(ends) > 2 else ()
            points = scan_points(span, likely, (*reaches, *near_kinks) if len(ends) < 8 else near_kinks)
            samples = sampled(self.slope_expr, self.scope, self.estimate, points)
            leaving = samples[0][1] if samples else 0
            if start > self.lower and (arriving <= 0 <= leaving or not is_continuous):
                places.append(Place("kink", start))
            arriving = samples[-1][1] if samples else 0
            if samples and not any(slope for _, slope in samples) and not self.slope(span.at(0)):
                places.append(Place("flat", start, end))
                continue
            for bracket in sign_changes(samples):
                places.append(Place("minimum" if bracket[0][1] < 0 else "maximum", bracket[0][0], bracket=bracket))
            sloping = [sample for sample in samples if sample[1]]
            if sloping and start == self.lower and sloping[0][1] > 0:
                places.append(Place("end", sloping[0][0]))
            if sloping and end == self.upper and sloping[-1][1] < 0:
                places.append(Place("end", sloping[-1][0]))
        return sorted(places, key=lambda place: (place.at, place.kind == "flat"))

    def located(self, place: Place, is_rough: bool = False) -> Place:
        if place.bracket is None:
            return place
        root = rough_root(self.slope_expr, self.scope, self.estimate, place.bracket)
        if not is_rough:
            root = precise_root(self.slope_expr, self.scope, self.estimate, place.bracket, root)
        return replace(place, at=root)

    def lowest(self, places: list[Place]) -> list[Place]:
        """The places that share the least height to all the digits in use."""
        places = [place for place in places if place.kind != "maximum"]
        for is_rough, tolerance in ((True, 1e-8), (False, self.scope.tolerance * 1000)):
            if len(places) > 1:
                heights = [self.height(place.inside, is_rough) for place in places]
                least = min(heights)
                places = [p for p, h in zip(places, heights, strict=True) if h - least <= abs(least) * tolerance]
        return places
