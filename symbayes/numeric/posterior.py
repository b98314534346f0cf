"""A posterior as numbers: any non-negative weight, normalised by quadrature or by summing."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from sympy import Expr, Mul

from ..notation.functions import substitute
from ..notation.nodes import DensitySlope, Plus, Times, is_mixture
from . import reals
from .compiled import Compiled, Site, as_function, compile_expr, compile_log
from .errors import NumericError, Undefined
from .integrals import on_grids
from .pieces import cuts, landmarks
from .quadrature import Abscissa, Grid, Integrand, Span, fit
from .reals import Real
from .roots import bracketed
from .search import likely_values, sampled, scan_points, sign_changes

if TYPE_CHECKING:
    from sympy import Symbol

    from .scope import Scope


class Posterior:
    """A density, point masses, or both. At one of the `points` the weight is a mass."""

    def __init__(
        self,
        scope: Scope,
        weight: Expr,
        variable: Symbol,
        ends: tuple[Expr, Expr],
        is_discrete: bool,
        points: tuple[Expr, ...] = (),
    ) -> None:
        self.scope, self.weight, self.variable = scope, weight, variable
        self._ends, self._points = ends, points
        self.is_discrete, self.has_atoms = is_discrete, is_discrete or bool(points)
        self.images: dict[tuple[Expr, tuple[float, ...]], list[Real]] = {}
        self.confirmed: set[tuple[Expr, int]] = set()
        self._grids: dict[tuple[Real, Real], tuple[Span, list[Grid]]] = {}

    # The support

    @cached_property
    def _point_masses(self) -> dict[Real, Real]:
        places = sorted(map(self.scope.value, self._points))
        masses = ((x, self.scope.bind(self.variable, x).value(self.weight)) for x in places)
        return {x: mass for x, mass in masses if mass}

    @cached_property
    def atoms(self) -> list[Real]:
        """The values that have a mass to speak of."""
        return list(self._point_masses)

    @cached_property
    def _pieces(self) -> list[tuple[Span, Integrand]]:
        """The ranges on which the weight is smooth and positive, each with the logarithm of the weight."""
        lower, upper = map(self.scope.value, self._ends)
        pieces = []
        for start, end in pairwise(
            cuts(self.weight, self.scope, self.variable, lower, upper) if lower < upper and not self.is_discrete else ()
        ):
            span = Span(start, end)
            if (log_weight := self._log_weight(span)) != -reals.INF:
                pieces.append((span, as_function(log_weight)))
        if not (pieces or self.atoms):
            raise Undefined("the posterior has no support")
        return pieces

    def _log_weight(self, span: Span, probe: Real | None = None) -> Compiled:
        return compile_log(self.weight, self.scope, Site(self.variable, span, span.at(0) if probe is None else probe))

    @cached_property
    def breaks(self) -> list[Real]:
        """The ends of the support and the kinks and jumps between them."""
        return sorted({*self._point_masses, *(end for span, _ in self._pieces for end in (span.lower, span.upper))})

    @cached_property
    def lower(self) -> Real:
        return self.breaks[0]

    @cached_property
    def upper(self) -> Real:
        return self.breaks[-1]

    def _piece_at(self, x: Real) -> tuple[Span, Integrand] | None:
        index = bisect_right(self._pieces, x, key=lambda piece: piece[0].lower) - 1
        return self._pieces[index] if index >= 0 and x <= self._pieces[index][0].upper else None

    # The density

    def log_weight_at(self, x: Real) -> Real:
        for atom, mass in self._point_masses.items():
            if not self.scope.add([x, -atom]):
                return reals.ln(mass)
        piece = self._piece_at(x)
        if piece is None:
            return -reals.INF
        span, log_weight = piece
        if x not in (span.lower, span.upper):
            return log_weight(span.point(x))
        with suppress(Undefined):
            if not reals.is_nan(value := log_weight(span.point(x))):
                return value
        return log_weight(span.node(reals.of(-500 if x == span.lower else 500))[0])  # the limit at an end

    def density_at(self, x: Real) -> Real:
        return reals.exp(self.log_weight_at(x)) / self.normaliser

    def density_function(self, site: Site) -> Compiled:
        """The density on a span, kept on each node."""
        if site.probe is None:
            return lambda point: self.density_at(point.x)
        return reals.ZERO if self._piece_at(site.probe) is None else self._density_function(site.span, site.probe)

    def _density_function(self, span: Span, probe: Real | None) -> Integrand:
        weight, normaliser = self._weight_function(span, probe), self.normaliser

        def density(point: Abscissa) -> Real:
            if (known := point.memo.get("density")) is None:
                known = point.memo["density"] = weight(point) / normaliser
            return known

        return density

    def _weight_function(self, span: Span, probe: Real | None = None) -> Integrand:
        compiled: list[Integrand] = []

        def weight(point: Abscissa) -> Real:
            if (known := point.memo.get("weight")) is None:
                if not compiled:
                    compiled.append(self._compiled_weight(span, probe))
                known = point.memo["weight"] = compiled[0](point)
            return known

        return weight

    def _compiled_weight(self, span: Span, probe: Real | None) -> Integrand:
        if self.weight.is_Add or isinstance(self.weight, Plus):  # a mixture gains nothing from a logarithm
            site = Site(self.variable, span, span.at(0) if probe is None else probe)
            return as_function(compile_expr(self.weight, self.scope, site))
        log_weight = as_function(self._log_weight(span, probe))
        return lambda point: reals.exp(log_weight(point))

    @cached_property
    def normaliser(self) -> Real:
        with reals.with_digits(self.scope.working_digits):
            total = self._total_weight()
        if not total:
            raise Undefined("the posterior has no mass")
        return total

    def _total_weight(self) -> Real:
        integrals = (on_grids(self._weight_function(s), self.grids(s), self.scope)[0] for s, _ in self._pieces)
        return reals.fsum([*integrals, *self._point_masses.values()])

    # Nodes

    @cached_property
    def _landmarks(self) -> list[Real]:
        """Where a peak could hide from a coarse scan: at a location parameter, or in one component of a mixture."""
        found = landmarks(self.weight, self.scope, self.variable)
        for factor in self.weight.args if self.weight.is_Mul or isinstance(self.weight, Times) else (self.weight,):
            for mixture in (part for part in Mul.make_args(factor) if is_mixture(part, self.variable)):
                for component in mixture.args:
                    found += self._peaks_of(substitute(self.weight, {mixture: component}))
        return found

    def _peaks_of(self, weight: Expr) -> list[Real]:
        peaks = []
        for span, _ in self._pieces:
            try:
                log_size = as_function(compile_log(weight, self.scope, Site(self.variable, span, span.at(0))))
                grids = fit(log_size, span, landmarks(weight, self.scope, self.variable))
            except NumericError:  # a term that is no density on its own
                continue
            peaks += [grid.span.node(grid.centre)[0].x for grid in grids]
        return peaks

    def grids(self, span: Span) -> list[Grid]:
        """Nodes fitted to the density on a span where it is smooth; none where it is 0 or has a kink."""
        key = (span.lower, span.upper)
        if key not in self._grids:
            piece = self._piece_at(span.at(0))
            if piece is None or span.lower < piece[0].lower or span.upper > piece[0].upper:
                return []
            self._grids[key] = span, fit(as_function(self._log_weight(span)), span, self._landmarks)
        return self._grids[key][1]

    def remote_edge(self, span: Span) -> Real | None:
        """The inner end of a span that lies in one tail and reaches the end of the support."""
        (middle,) = self.quantiles((0.5,))
        if span.upper == self.upper and span.lower > max([middle, *self.features]):
            return span.lower
        return span.upper if span.lower == self.lower and span.upper < min([middle, *self.features]) else None

    def fitted_near(self, span: Span) -> Span | None:
        """A span that has nodes already, and whose ends differ from this one's by a sliver."""
        if (span.lower, span.upper) in self._grids:
            return None
        share = reals.ten_to(-self.scope.digits / 7)

        def is_near(end: Real, other: Real) -> bool:
            room = min(self.spread, span.upper - span.lower, *(abs(end - x) for x in self.breaks))
            return bool(end == other or abs(end - other) < room * share)

        fitted = [known for known, _ in self._grids.values()]
        return next((s for s in fitted if is_near(span.lower, s.lower) and is_near(span.upper, s.upper)), None)

    # Where the mass is

    def _masses(self) -> list[tuple[Real, Real]]:
        pairs = ((self._weight_function(span), grid) for span, _ in self._pieces for grid in self.grids(span))
        return sorted([*(mass for weight, grid in pairs for mass in grid.masses(weight)), *self._point_masses.items()])

    @cached_property
    def _cumulative(self) -> tuple[list[Real], list[float]]:
        normaliser, masses = self.normaliser, self._masses()
        return [x for x, _ in masses], list(accumulate(float(mass / normaliser) for _, mass in masses))

    def quantiles(self, levels: Iterable[float]) -> list[Real]:
        """Points of the support with about these probabilities below them."""
        points, totals = self._cumulative
        indices = (min(bisect_left(totals, level * totals[-1]), len(points) - 1) for level in levels)
        if self.is_discrete:
            return [points[index] for index in indices]
        return [
            points[index] + (points[max(index - 1, 0)] - points[index]) * 0.2713 for index in indices
        ]  # off the peak

    @cached_property
    def mode(self) -> Real:
        """The highest atom, or the highest of the points where the density turns from rising to falling."""
        if self.has_atoms:
            return max(self.atoms, key=self.log_weight_at)
        slope, span = DensitySlope(self.variable), Span(self.lower, self.upper)
        points = scan_points(span, likely_values(self.scope, self.variable, (0.02, 0.2, 0.5, 0.8, 0.98)), (6, 1e4))
        peaks = [b for b in sign_changes(sampled(slope, self.scope, self.variable, points)) if b[0][1] > 0]
        if not peaks:
            raise Undefined("the density has no peak inside its support")
        modes = (
            bracketed(lambda x: self.scope.bind(self.variable, x).value(slope), *b, self.scope.digits) for b in peaks
        )
        return max(modes, key=self.log_weight_at)

    @cached_property
    def has_one_mode(self) -> bool:
        """Whether one atom is heavier than all the others, beyond rounding error."""
        *others, top = sorted(map(self.density_at, self.atoms))
        return not others or others[-1] < top * (1 - 1000 * self.scope.tolerance)

    @cached_property
    def spread(self) -> Real:
        low, high = self.quantiles((0.2, 0.8))
        return high - low or reals.ONE

    @cached_property
    def features(self) -> list[Real]:
        """Points on both flanks of every peak of the density, and one close to every valley."""
        grids = [grid for span, _ in self._pieces for grid in self.grids(span)]
        centres = [(grid.span.node(grid.centre)[0].x, grid.span.lower) for grid in grids if len(grids) > 1]
        found = {x for centre, joint in centres for x in (centre, joint + (centre - joint) * 0.07)}
        return sorted(x for x in found if self.lower < x < self.upper)
