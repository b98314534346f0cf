"""The expected loss as a function of the estimate: its kinks, turning points and flat stretches, and its least."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from sympy import Dummy, Expr

from ..notation.functions import substitute
from ..notation.nodes import Density, Derivative, Expectation, Plus, Risk, Times
from . import reals
from .errors import Divergent, NumericError
from .pieces import cuts
from .quadrature import Span
from .reals import Real
from .roots import Sample
from .scope import Scope
from .search import likely_values, precise_root, rough_root, sampled, scan_points, sign_changes

_MAX_ATOMS = 40
_LEVELS = (0.0005, 0.01, 0.05, 0.12, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.95, 0.99, 0.9995)
_REACHES = (1.5, 3, 10, 100, 1e4, 1e9)


@dataclass(frozen=True)
class Place:
    """Somewhere that could be the minimum, or a maximum between two such. A flat stretch reaches to `until`."""

    kind: str  # minimum, maximum, kink, flat, or end: far out towards an end of the range, and still falling
    at: Real
    until: Real | None = None
    bracket: tuple[Sample, Sample] | None = None

    @property
    def inside(self) -> Real:
        return self.at if self.until is None else Span(self.at, self.until).at(0)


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
        with reals.more_digits(2 * self.scope.digits):
            gap = posterior.spread * self.scope.tolerance**1.5
            return -max(posterior.density_at(at_break[0] + side * gap) for side in (-1, 1))

    @cached_property
    def _reference(self) -> Real:
        points = scan_points(Span(self.lower, self.upper), self._likely((0.5,)), ())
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
        places = self._atoms if posterior.is_discrete else filter(reals.is_finite, posterior.breaks)
        found = sorted([*(kink for x in places for kink in self._kinks_at(x)), *self.fixed_jumps])
        return found[:1] + [b for a, b in pairwise(found) if scope.add([b, -a])]

    def _kinks_at(self, x: Real) -> list[Real]:
        try:
            there = self.scope.bind(self.scope.posterior.variable, x)
            return cuts(self.scope.setting.loss, there, self.estimate, self.lower, self.upper)[1:-1]
        except NumericError:
            return []

    @cached_property
    def _has_many_atoms(self) -> bool:
        posterior = self.scope.lattice_posterior
        return posterior is not None and len(posterior.atoms) > _MAX_ATOMS and bool(self._kinks_at(posterior.mode))

    @cached_property
    def _atoms(self) -> list[Real]:
        """All the atoms; of very many integers, those around the least expected loss, found by narrowing down."""
        atoms = self.scope.posterior.atoms
        if not self._has_many_atoms:
            return atoms
        tried = [atoms[0], *self.scope.posterior.quantiles((0.02, 0.2, 0.5, 0.8, 0.98)), self.scope.posterior.mode]
        tried = sorted({*tried, atoms[-1]})
        while tried[-1] - tried[0] > _MAX_ATOMS / 4:
            best = tried.index(self._best_of(tried))
            first, last = tried[max(best - 1, 0)], tried[min(best + 1, len(tried) - 1)]
            is_far = last - tried[best] > 8 * (tried[best] - first + 1)
            after = reals.sqrt((last - tried[best]) * (tried[best] - first + 1)) if is_far else (last - tried[best]) / 2
            tried = sorted(
                {first, reals.nearest((first + tried[best]) / 2), tried[best], tried[best] + reals.nearest(after), last}
            )
        own = self._kinks_at(tried[0]) or [0]
        reach = 3 + min(int(own[-1] - own[0]), 2000)  # a window's ends meet atoms this far away
        near = (reals.of(k) for k in range(int(tried[0]) - reach, int(tried[-1]) + reach + 1))
        return [x for x in near if self.scope.posterior.log_weight_at(x) > -reals.INF]

    def _best_of(self, atoms: list[Real]) -> Real:
        """The atom with the least height around the middle of its kinks."""

        def least(x: Real, is_rough: bool) -> Real:
            own = self._kinks_at(x)
            middle = (own[0] + own[-1]) / 2 if own else x
            return min(self.height(middle + shift, is_rough) for shift in ((0, 0.25, 0.5) if len(own) > 1 else (0,)))

        heights = {x: least(x, True) for x in atoms}
        close = [x for x in atoms if heights[x] - min(heights.values()) <= abs(heights[x]) * 1e-9]
        return close[0] if len(close) == 1 else min(close, key=lambda x: least(x, False))

    @cached_property
    def fixed_jumps(self) -> list[Real]:
        """The estimates at which the loss changes branch whatever θ is. The expected loss can jump there."""
        scope = self.scope
        found: list[list[Real]] = []
        for x in () if self.of_density else scope.posterior.quantiles((0.23, 0.81)):
            try:
                there = scope.bind(
                    scope.posterior.variable, x * (1 + 0.0113 * len(found)) + reals.of(len(found)) / 10**9
                )
                found.append(cuts(scope.setting.loss, there, self.estimate, self.lower, self.upper)[1:-1])
            except NumericError:
                continue
        return [x for x in found[0] if any(not scope.add([x, -y]) for y in found[1])] if len(found) == 2 else []

    def _unattained(self, kink: Real, side: int) -> list[Place]:
        """The point just beside a kink, if the expected loss falls towards the kink and then jumps up."""
        beside = kink + side * (abs(kink) or 1) * self.scope.tolerance**0.5
        here, there = self.height(kink, is_rough=True), self.height(beside, is_rough=True)
        return [Place("end", beside)] if here - there > abs(here) * 1e-8 else []

    def _region(self) -> list[Real]:
        """The ends and kinks to search between. Of very many kinks, only those whose neighbours are all known."""
        ends, posterior = [self.lower, *self.kinks, self.upper], self.scope.posterior
        if self._has_many_atoms:
            atoms = self._atoms
            start = self._kinks_at(atoms[0])[-1] if atoms[0] > posterior.atoms[0] else self.lower
            stop = self._kinks_at(atoms[-1])[0] if atoms[-1] < posterior.atoms[-1] else self.upper
            ends = [x for x in ends if start <= x <= stop]
        return ends

    def everywhere(self) -> list[Place]:
        """The places that a thorough scan finds."""
        return self.places(_LEVELS, _REACHES)

    def places(self, levels: Sequence[float], reaches: Sequence[float], around: Sequence[Real] = ()) -> list[Place]:
        """Every place that a scan of the slope finds. Turning points are only bracketed so far.

        The scan reaches past the points `around`, wherever they are.
        """
        ends, likely = self._region(), self._likely(levels)
        outlying = (x for x in around if not likely or not likely[0] < x < likely[-1])
        likely = sorted({*likely, *(x + side * abs(x) / 8 for x in outlying for side in (-1, 1))})
        places: list[Place] = []
        is_continuous = not (self.of_density or self.scope.posterior.has_atoms or self.fixed_jumps)
        arriving = 0
        for start, end in pairwise(ends):
            span = Span(start, end)
            near_kinks = (1e12,) if len(ends) > 2 else ()
            points = scan_points(span, likely, (*reaches, *near_kinks) if len(ends) < 8 else near_kinks)
            samples = sampled(self.slope_expr, self.scope, self.estimate, points)
            samples = self._with_dips_explored(samples) if len(levels) > 8 else samples
            leaving = samples[0][1] if samples else 0
            if start > self.lower and (arriving <= 0 <= leaving or not is_continuous):
                places.append(Place("kink", start))
            if start > self.lower and not (is_continuous or self.of_density):
                places += [
                    p
                    for side, slope in ((-1, -arriving), (1, leaving))
                    if slope > 0
                    for p in self._unattained(start, side)
                ]
            arriving = samples[-1][1] if samples else 0
            if not samples and any(start < x < end for x in likely):
                with suppress(Divergent):  # an infinite expected loss is an answer; any other failure is not
                    self.slope(next(x for x in likely if start < x < end))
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

    def _with_dips_explored(self, samples: list[Sample]) -> list[Sample]:
        """Where the slope comes towards 0 and turns back, two close roots may lie between the samples."""
        found = list(samples)
        for triple in zip(samples, samples[1:], samples[2:], strict=False):
            left, middle, right = triple
            for _ in range(40):
                if not (
                    0 < middle[1] / (left[1] or -middle[1] or 1) < 1 and 0 < middle[1] / (right[1] or -middle[1]) < 1
                ):
                    break
                if max(left[1] / middle[1], right[1] / middle[1]) < 1.02:  # its floor has been reached
                    break
                far = right if right[0] - middle[0] > middle[0] - left[0] else left
                trial = sampled(self.slope_expr, self.scope, self.estimate, [middle[0] + (far[0] - middle[0]) * 0.382])
                if not trial:
                    break
                found += trial
                four = sorted([left, middle, right, *trial])
                left, middle, right = four[:3] if four[1][1] / middle[1] < four[2][1] / middle[1] else four[1:]
        return sorted(found)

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
