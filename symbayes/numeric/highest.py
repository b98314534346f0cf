"""The set on which a density is highest, for a given mass."""

from collections.abc import Iterable
from itertools import groupby, pairwise

from sympy import Dummy

from ..notation.functions import within
from ..notation.nodes import ONE, Compare, Density, Expectation, Integral
from . import reals
from .errors import NotConverged
from .landscape import Landscape
from .quadrature import Span
from .reals import Real, sign
from .roots import bracketed, polished
from .scope import Scope

Run = tuple[Real, Real]


def mass_of(runs: Iterable[Run], scope: Scope) -> Real:
    lower, upper, theta = Dummy("a"), Dummy("b"), scope.setting.parameter
    inside = Expectation(within((Compare(theta, ">=", lower), Compare(theta, "<=", upper)), ONE), theta)
    mass = inside if scope.posterior.has_atoms else Integral(Density(theta), theta, lower, upper)
    return reals.fsum(scope.bind(lower, a).bind(upper, b).value(mass) for a, b in runs)


def highest_set(scope: Scope, level: Real) -> list[Run]:
    posterior = scope.posterior
    if posterior.is_discrete:
        return _heaviest_atoms(scope, level)
    landscape = Landscape(scope, posterior.lower, posterior.upper, of_density=True)
    places = [landscape.located(place) for place in landscape.everywhere() if place.kind != "end"]
    if any(place.kind == "flat" and posterior.density_at(place.inside) for place in places):
        raise NotConverged("the density has a level stretch")
    turns = sorted({*posterior.breaks, *(place.at for place in places)})

    def runs(height: Real, digits: int) -> list[Run]:
        found: list[Run] = []
        for start, end in filter(None, (_above(scope, Span(a, b), height, digits) for a, b in pairwise(turns))):
            found = [*found[:-1], (found[-1][0], end)] if found and found[-1][1] == start else [*found, (start, end)]
        return found

    def excess(height: Real, there: Scope) -> Real:
        return mass_of(runs(height, there.digits + 2), there) - level

    heights = sorted(posterior.density_at(x) for x in posterior.quantiles((0.05, 0.25, 0.5, 0.75, 0.95)))
    low, high = heights[0] or heights[-1], heights[-1] * 2
    while excess(low, scope.rough) < 0:
        low /= 100
    while excess(high, scope.rough) > 0:
        high *= 100
    first, last = ((k, excess(k, scope.rough)) for k in (low, high))
    rough = bracketed(lambda k: excess(k, scope.rough), first, last, 9)
    return runs(polished(lambda k: excess(k, scope), rough, low, high, scope.digits), scope.digits + 2)


def _above(scope: Scope, span: Span, height: Real, digits: int) -> Run | None:
    """The part of a span, on which the density is monotone, where it is at least this high."""
    posterior, level = scope.posterior, reals.ln(height * scope.posterior.normaliser)
    ends = []
    for side, end, other in ((-1, span.lower, span.upper), (1, span.upper, span.lower)):
        x = (
            end + (span.at(0) - end) * (scope.tolerance if end else scope.tolerance**100)
            if reals.is_finite(end)
            else other
        )
        reach = posterior.spread
        while reals.is_infinite(end) and (x == other or posterior.log_weight_at(x) > level):
            x, reach = other + side * reach, 4 * reach
        ends.append((x, posterior.log_weight_at(x) - level))
    if sign(ends[0][1]) == sign(ends[1][1]):
        return (span.lower, span.upper) if ends[0][1] > 0 else None
    cut = bracketed(lambda x: posterior.log_weight_at(x) - level, ends[0], ends[1], digits)
    return (span.lower, cut) if ends[0][1] > 0 else (cut, span.upper)


def _heaviest_atoms(scope: Scope, level: Real) -> list[Run]:
    """Atoms of equal mass are taken together."""
    posterior, total, chosen = scope.posterior, reals.ZERO, set()
    ranked = sorted(((posterior.density_at(x), x) for x in posterior.atoms), reverse=True)
    for k, (mass, x) in enumerate(ranked):
        if total >= level * (1 - 100 * scope.tolerance) and mass < ranked[k - 1][0] * (1 - 100 * scope.tolerance):
            break
        total += mass
        chosen.add(x)
    if total < level * (1 - 100 * scope.tolerance):
        raise NotConverged("the distribution is spread over too many values")
    groups = (list(group) for is_chosen, group in groupby(posterior.atoms, chosen.__contains__) if is_chosen)
    return [(group[0], group[-1]) for group in groups]
