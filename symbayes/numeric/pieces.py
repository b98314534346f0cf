"""Where a piecewise expression changes branch, and where a smooth one may have a peak."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ..notation.nodes import (
    Accumulation,
    Call,
    Cases,
    Density,
    Expectation,
    OverSample,
    denominators,
    free,
    parts,
    switch_of,
)
from . import reals
from .compiled import Site, as_function, compile_expr, linear_parts, with_active_branches
from .errors import NumericError, Undefined
from .quadrature import Span
from .reals import Real, sign
from .roots import bracketed

if TYPE_CHECKING:
    from .scope import Scope

_SCAN = (-1e4, -300, -40, -12, -6, -4, -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4, 6, 12, 40, 300, 1e4)
_MAX_LANDMARKS = 40


@sp.cacheit
def _is_piecewise(expr: Expr, variable: Symbol) -> bool:
    if variable not in free(expr) or isinstance(expr, Accumulation | Expectation):  # integrating smooths its kinks
        return False
    return (
        isinstance(expr, Density) or switch_of(expr) is not None or any(_is_piecewise(a, variable) for a in expr.args)
    )


def cuts(expr: Expr, scope: Scope, variable: Symbol, lower: Real, upper: Real) -> list[Real]:
    """The ends of the range and the points between them where `expr` changes branch, in rising order."""
    if not _is_piecewise(expr, variable):
        return [lower, upper]
    key = (expr, variable, lower, upper)
    if key not in scope.known_cuts:
        ends = [lower]
        for x in sorted({x for x in _cuts(expr, scope, variable, lower, upper) if lower < x < upper}):
            if scope.add([x, -ends[-1]]) and scope.add([upper, -x]):
                ends.append(x)
        scope.known_cuts[key] = [*ends, upper]
    return scope.known_cuts[key]


def _cuts(expr: Expr, scope: Scope, variable: Symbol, lower: Real, upper: Real) -> Iterable[Real]:
    if not _is_piecewise(expr, variable):
        return
    if isinstance(expr, Density) and expr.args[0] == variable:
        yield from scope.posterior.breaks
    elif isinstance(expr, OverSample):
        for row, _ in scope.observations(expr.args[1]):
            yield from _cuts(expr.args[0], row, variable, lower, upper)
    else:
        for arg in expr.args[1:] if isinstance(expr, Cases) else expr.args:
            yield from _cuts(arg, scope, variable, lower, upper)
    if (switch := switch_of(expr)) is not None and variable in free(switch):
        ends = cuts(switch, scope, variable, lower, upper)
        for base in denominators(switch, variable):  # it may change sign at a pole too
            poles = (x for a, b in pairwise(ends) for x in _zeros(base, scope, Span(a, b), variable) if a < x < b)
            ends = sorted({*ends, *poles})
        for start, end in pairwise(ends):
            yield start
            yield from _zeros(switch, scope, Span(start, end), variable)


def _zeros(switch: Expr, scope: Scope, span: Span, variable: Symbol) -> list[Real]:
    """The zeros of a switch that is smooth on the span: exactly if it is a straight line, else by a scan."""
    site = Site(variable, span, span.at(0))
    if line := linear_parts(with_active_branches(switch, scope, site), scope, variable):
        return [-line[0] / line[1]] if line[1] else []
    compiled = as_function(compile_expr(switch, scope, site))
    samples = []
    for x in sorted({*map(span.at, _SCAN), *landmarks(switch, scope, variable)}):
        try:
            if span.lower < x < span.upper:
                samples.append((x, compiled(span.point(x))))
        except NumericError:
            continue
    for end in (0, -1):  # far out, a switch that only tends to 0 is rounded to it
        while samples and not samples[end][1]:
            samples.pop(end)
    changes = ((a, b) for a, b in pairwise(samples) if sign(a[1]) != sign(b[1]))
    return [bracketed(lambda x: compiled(span.point(x)), a, b, reals.digits() - 2) for a, b in changes]


@sp.cacheit
def _sharp_parts(expr: Expr, variable: Symbol) -> tuple[Expr, ...]:
    found: list[Expr] = []
    for part in (p for p in parts(expr) if variable in free(p) and switch_of(p) is None):
        if isinstance(part, Call):
            found += part.operands
        elif isinstance(part, sp.exp | sp.log) or (part.is_Pow and not (part.exp.is_Integer and part.exp > 0)):
            found += [inner.base for inner in parts(part.args[0]) if inner.is_Pow and inner.exp.is_even]
    return tuple(part for part in found if not part.is_Symbol)


def sharp_points(expr: Expr, scope: Scope, variable: Symbol) -> list[Real]:
    """Where a smooth factor such as exp(−(θ − d)²/s²) or tanh(k(θ − d)) may change far faster than the density."""
    return [x for part in _sharp_parts(expr, variable) for x in landmarks(part, scope, variable)]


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
