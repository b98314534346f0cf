"""Where a piecewise expression changes branch, and where a smooth one may have a peak."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ..notation.nodes import Density, OverSample, free, parts, switch_of
from .compiled import Site, as_function, compile_expr, linear_parts
from .context import Real, Undefined, sign
from .quadrature import Span
from .roots import bracketed

if TYPE_CHECKING:
    from .scope import Scope

_SCAN = (-1e4, -300, -40, -12, -6, -4, -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4, 6, 12, 40, 300, 1e4)
_MAX_LANDMARKS = 40


@sp.cacheit
def _is_piecewise(expr: Expr, variable: Symbol) -> bool:
    if variable not in free(expr):
        return False
    return (
        isinstance(expr, Density) or switch_of(expr) is not None or any(_is_piecewise(a, variable) for a in expr.args)
    )


def cuts(expr: Expr, scope: Scope, variable: Symbol, lower: Real, upper: Real) -> list[Real]:
    """The ends of the range and the points between them where `expr` changes branch, in rising order."""
    found = sorted({x for x in _cuts(expr, scope, variable, lower, upper) if lower < x < upper})
    ends = [lower]
    for x in found:
        if scope.add([x, -ends[-1]]) and scope.add([upper, -x]):
            ends.append(x)
    return [*ends, upper]


def _cuts(expr: Expr, scope: Scope, variable: Symbol, lower: Real, upper: Real) -> Iterable[Real]:
    if not _is_piecewise(expr, variable):
        return
    if isinstance(expr, Density) and expr.args[0] == variable:
        yield from scope.posterior.breaks
    elif isinstance(expr, OverSample):
        for row, _ in scope.observations(expr.args[1]):
            yield from _cuts(expr.args[0], row, variable, lower, upper)
    else:
        for arg in expr.args:
            yield from _cuts(arg, scope, variable, lower, upper)
    if (switch := switch_of(expr)) is not None and variable in free(switch):
        for start, end in pairwise(cuts(switch, scope, variable, lower, upper)):
            yield from _zeros(switch, scope, Span(scope.mp, start, end), variable)


def _zeros(switch: Expr, scope: Scope, span: Span, variable: Symbol) -> list[Real]:
    """The zeros of a switch that is smooth on the span: exactly if it is a straight line, else by a scan."""
    if line := linear_parts(switch, scope, variable):
        return [-line[0] / line[1]] if line[1] else []
    compiled = as_function(compile_expr(switch, scope, Site(variable, span, span.at(0))))
    samples = []
    for x in (span.at(u) for u in (-0.7, 0.1, 1.3)):
        try:
            samples.append((x, compiled(span.point(x))))
        except Undefined:
            break
    else:
        (x0, y0), (x1, y1), (x2, y2) = samples
        if not scope.add([y0 * (x2 - x1), y1 * (x0 - x2), y2 * (x1 - x0), y0 * x0, -y0 * x0]):
            return [x0 - y0 * (x2 - x0) / (y2 - y0)] if y2 != y0 else []
    samples = []
    for x in sorted({*map(span.at, _SCAN), *landmarks(switch, scope, variable)}):
        try:
            if span.lower < x < span.upper:
                samples.append((x, compiled(span.point(x))))
        except Undefined:
            continue
    changes = ((a, b) for a, b in pairwise(samples) if sign(a[1]) != sign(b[1]))
    return [bracketed(scope.mp, lambda x: compiled(span.point(x)), a, b, scope.mp.dps - 2) for a, b in changes]


def landmarks(expr: Expr, scope: Scope, variable: Symbol) -> list[Real]:
    """Zeros of the linear parts of `expr`, such as m in (θ − m)²: where a narrow peak could hide."""
    found: set[Real] = set()

    def collect(inside: Expr, within: Scope) -> None:
        for part in parts(inside):
            if variable not in free(part):
                continue
            if isinstance(part, OverSample):
                for row, _ in within.observations(part.args[1]):
                    collect(part.args[0], row)
            elif part.is_Add:
                try:
                    line = linear_parts(part, within, variable)
                except Undefined:  # it needs an observation, and is met again with one
                    continue
                if line and line[1]:
                    found.add(-line[0] / line[1])

    collect(expr, scope)
    return sorted(found)[:: 1 + len(found) // _MAX_LANDMARKS]
