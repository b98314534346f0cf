"""A posterior on the integers."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from sympy import Expr, Tuple

from ..notation.nodes import is_piecewise
from . import reals
from .compiled import Compiled, Site, as_function, compile_log
from .errors import Divergent, Undefined
from .pieces import cuts
from .posterior import Posterior
from .quadrature import Abscissa, Grid, Integrand, Span
from .reals import Real
from .series import Places, summed

if TYPE_CHECKING:
    from .scope import Scope

_WHOLE_RANGE = 400  # a range this short is summed in full
_MOST_PICTURED = 4000


class LatticePosterior(Posterior):
    @cached_property
    def lattice(self) -> Span:
        lower, upper = map(self.scope.value, self._ends)
        return Span(-self.scope.floor(-lower), self.scope.floor(upper))

    @cached_property
    def _pieces(self) -> list[tuple[Span, Integrand]]:
        site = Site(self.variable, self.lattice)
        return [(self.lattice, as_function(compile_log(self.weight, self.scope, site)))]

    @cached_property
    def joints(self) -> list[Real]:
        """The ends, and where the formula of the mass changes between them."""
        return cuts(self.weight, self.scope, self.variable, self.breaks[0], self.breaks[-1])

    @cached_property
    def lower(self) -> Real:
        return self._first_atom(1)

    @cached_property
    def upper(self) -> Real:
        return self._first_atom(-1)

    def _first_atom(self, side: int) -> Real:
        """The first integer from this end with positive mass. It is the end itself or lies at a joint."""
        ends = self.joints[::side]
        if reals.is_infinite(ends[0]) or not is_piecewise(self.weight):
            return ends[0]
        for start in filter(reals.is_finite, ends):
            nearest = -side * int(self.scope.floor(-side * start))
            for k in (nearest, nearest + side):
                if self._log_mass(k) > -reals.INF:
                    return reals.of(k)
        raise Undefined("the posterior has no support")

    @cached_property
    def _nodes(self) -> dict[int, Abscissa]:
        return {}

    def atom(self, k: int) -> Abscissa:
        if k not in self._nodes:
            self._nodes[k] = self.lattice.point(reals.of(k))
        return self._nodes[k]

    def _log_mass(self, k: int) -> Real:
        return self._pieces[0][1](self.atom(k))

    def log_weight_at(self, x: Real) -> Real:
        nearest = reals.nearest(x)
        is_atom = not self.scope.add([x, -nearest]) and self.breaks[0] <= nearest <= self.breaks[-1]
        return self._log_mass(int(nearest)) if is_atom else -reals.INF

    def _log_weight(self, span: Span, probe: Real | None = None) -> Compiled:
        return self._pieces[0][1]

    def density_function(self, site: Site) -> Compiled:
        return self._density_function(self.lattice, None)

    def total(
        self, f: Integrand, first: Real, last: Real, joints: Sequence[Real], scope: Scope, term: Expr
    ) -> tuple[Real, Real]:
        """Σf and Σ|f| over the integers from first to last."""
        places = Places(self.lattice, self.atom, self.bulk(scope.digits), [*joints, *self.joints], self._landmarks)
        return summed(f, scope, first, last, places, Tuple(term, self.weight))

    def _total_weight(self) -> Real:
        return self.total(self._weight_function(self.lattice), self.lower, self.upper, (), self.scope, self.weight)[0]

    def grids(self, span: Span) -> list[Grid]:
        return []

    @cached_property
    def _bulks(self) -> dict[int, tuple[int, int]]:
        return {}

    def bulk(self, digits: int) -> tuple[int, int]:
        """The integers outside which the mass is negligible at this many digits."""
        if digits not in self._bulks:
            self._bulks[digits] = self._find_bulk(digits)
        return self._bulks[digits]

    @cached_property
    def _peaks(self) -> set[int]:
        starts = {
            int(min(max(reals.nearest(x), self.lower), self.upper))
            for x in (0, *self._landmarks, *filter(reals.is_finite, self.joints))
        }
        peaks = {self.last_where(start, 1, lambda k: self._log_mass(k) > self._log_mass(k - 1)) for start in starts}
        return {self.last_where(peak, -1, lambda k: self._log_mass(k) > self._log_mass(k + 1)) for peak in peaks}

    def _find_bulk(self, digits: int) -> tuple[int, int]:
        if self.upper - self.lower <= _WHOLE_RANGE:
            return int(self.lower), int(self.upper)
        floor = max(map(self._log_mass, self._peaks)) - 2.31 * digits
        if floor == -reals.INF:
            raise Undefined("the posterior has no support")
        peaks = [peak for peak in self._peaks if self._log_mass(peak) > floor]
        first, last = (
            self.last_where(peak, side, lambda k, peak=peak: abs(k - peak) < 10**30 and self._log_mass(k) > floor)  # type: ignore[misc]
            for side, peak in ((-1, min(peaks)), (1, max(peaks)))
        )
        return first, last

    def last_where(self, start: int, side: int, holds: Callable[[int], bool]) -> int:
        """The last integer from `start` in one direction for which a property holds, by doubling and halving."""
        step, is_growing = 1, True
        while step:
            trial = start + side * step
            if self.lower <= trial <= self.upper and holds(trial):
                start, step = trial, step * 2 if is_growing else step
            else:
                step, is_growing = step // 2, False
            if step > 10**40:
                raise Divergent("the masses do not fall away")
        return start

    def _masses(self) -> list[tuple[Real, Real]]:
        """Every atom of the bulk; of a very wide one, atoms ever farther apart, each standing for those after it."""
        first, last = self.bulk(12)
        chosen: Sequence[int] = range(first, last + 1)
        if last - first > _MOST_PICTURED:
            offsets = [int(1.1**j) - 1 for j in range(int(math.log(last - first, 1.1)) + 2)]
            around = {peak + side * offset for peak in self._peaks for side in (-1, 1) for offset in offsets}
            chosen = sorted(k for k in around if first <= k <= last)
        weight, cells = self._weight_function(self.lattice), pairwise([*chosen, chosen[-1] + 1])
        return [(self.atom(k).x, weight(self.atom(k)) * (after - k)) for k, after in cells]

    @cached_property
    def atoms(self) -> list[Real]:
        return [x for x in self._cumulative[0] if self.log_weight_at(x) > -reals.INF]
