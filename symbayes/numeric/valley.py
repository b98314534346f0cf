"""The mean of a step function whose steps lie in the valleys of a mixture.

There the distribution function is level to more digits than any quadrature has. So each component's share is taken
exactly, as its weight times the step that it sits on, and only the tails that reach other steps are integrated.
"""

from __future__ import annotations

from bisect import bisect_right
from itertools import pairwise
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ..notation.functions import ungroup
from ..notation.nodes import (
    Accumulation,
    Cases,
    Cdf,
    Compare,
    Density,
    Expectation,
    Integral,
    Plus,
    Times,
    contains,
    free,
)
from . import reals
from .compiled import Site, as_function, with_active_branches
from .integrals import on_grids
from .pieces import cuts
from .quadrature import Span
from .reals import Real

if TYPE_CHECKING:
    from .posterior import Posterior
    from .scope import Scope

_EXACT_DIGITS = 3000  # beyond any number that a problem can hold
_DEEP = 1e-5


@sp.cacheit
def _as_step(expr: Expr, theta: Symbol, support: tuple[Expr, Expr]) -> Expr | None:
    """The function whose mean this is: of a + b·F(t), or of an integral against the density over the support."""
    if isinstance(expr, Integral) and isinstance(integrand := expr.args[0], Times):
        return (
            integrand.args[0]
            if integrand.args[1:] == (Density(theta),) and expr.args[1:] == (theta, *support)
            else None
        )
    if not (expr.is_Add or isinstance(expr, Plus)) or theta in free(expr):
        return None
    rest, moving = ungroup(expr).as_independent(Cdf, as_Add=True)
    factor, cdf = moving.as_independent(Cdf, as_Add=False)
    return Cases(Compare(theta, "<=", cdf.args[0]), rest + factor, rest) if isinstance(cdf, Cdf) else None


def across_valleys(expr: Expr, scope: Scope) -> Real | None:
    """The value of the expression, or None where it is not such a mean."""
    setting = scope.setting
    theta = setting.parameter
    if not setting.components or (function := _as_step(expr, theta, setting.support)) is None:
        return None
    posterior = scope.posterior
    ends = cuts(function, scope, theta, posterior.lower, posterior.upper)
    if len(ends) < 3 or any(posterior.density_at(x) * posterior.spread > _DEEP for x in ends[1:-1]):
        return None
    spans = [Span(start, end) for start, end in pairwise(ends)]
    steps = [with_active_branches(function, scope, Site(theta, span, span.at(0))) for span in spans]
    if any(
        free(step) & (scope.bound | {theta}) or contains(step, (Expectation, Accumulation, Density)) for step in steps
    ):
        return None
    shares, tails = [], []
    for weight, component in setting.components:
        (middle,) = scope.component(component).quantiles((0.5,))
        own = steps[bisect_right(ends, middle) - 1]
        shares.append(Times(weight, own))
        for span, step in zip(spans, steps, strict=True):
            if rise := scope.value(Plus(step, -own)):
                tails.append(scope.value(weight) * rise * _mass(scope.component(component), span))
    exact = scope.afresh(_EXACT_DIGITS)
    with exact.working():
        bulk = exact.value(Plus(*shares))
    return scope.add([+bulk, *tails])


def _mass(component: Posterior, span: Span) -> Real:
    inside = sorted({span.lower, span.upper, *(x for x in component.breaks if span.lower < x < span.upper)})
    total = reals.ZERO
    for part in (Span(start, end) for start, end in pairwise(inside)):
        density = as_function(component.density_function(Site(component.variable, part, part.at(0))))
        total += on_grids(density, component.grids(part), component.scope)[0]
    return total
