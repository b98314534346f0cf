"""Integrals and series of expressions, and their derivatives in a parameter."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from math import comb
from typing import TYPE_CHECKING, Any

from sympy import Expr, Mul, Symbol, cacheit, exp

from ..notation.derivative import derivative
from ..notation.nodes import Accumulation, Density, MeanGiven, Series, Times, contains, free, parts
from . import reals
from .compiled import Site, as_function, compile_expr, compile_log
from .errors import Divergent, NotConverged, NumericError, Undefined
from .pieces import cuts, landmarks, sharp_points
from .quadrature import MAX_LEVEL, Grid, Integrand, Span, fit, gauss
from .reals import Real, sign
from .series import Places, summed
from .wide import scaled

if TYPE_CHECKING:
    from .scope import Scope

_REMOTE_BITS = 2**30
_LEAST_JUMP = 1e-6


def accumulate(node: Accumulation, scope: Scope) -> Real:
    """The value of an integral or series; exactly 0 where its parts cancel to within the error."""
    integrand, variable = node.args[:2]
    lower, upper = map(scope.value, node.args[2:])
    if isinstance(node, Series):
        results = [
            _series(term, scope, variable, -scope.floor(-lower), scope.floor(upper))
            for term in _apart(integrand, variable)
        ]
    elif lower > upper:
        return -accumulate(node.func(integrand, variable, *node.args[:1:-1]), scope)
    else:
        ends = cuts(integrand, scope, variable, lower, upper) if lower < upper else []
        if isinstance(integrand, Times) and Density(variable) in integrand.args:
            ends = sorted(
                {
                    *ends,
                    *(
                        x
                        for x in sharp_points(integrand, scope, variable)
                        if all(scope.add([x, -end]) for end in ends) and lower < x < upper
                    ),
                }
            )
        spans = [Span(a, b) for a, b in pairwise(ends)]
        results = [_smooth_piece(term, scope, variable, span) for term in _apart(integrand, variable) for span in spans]
    total, size = (reals.fsum(result[i] for result in results) for i in (0, 1))
    return total if abs(total) > size * scope.tolerance else reals.ZERO


@cacheit
def _apart(integrand: Expr, variable: Symbol) -> tuple[Expr, ...]:
    """(e^(cθ) − 1)·p term by term: the exponential moves the mass, perhaps beyond a valley that would end the scan."""
    first = integrand.args[0] if isinstance(integrand, Times) else integrand
    is_tilted = first.is_Add and any(
        isinstance(factor, exp) and variable in free(factor) for term in first.args for factor in Mul.make_args(term)
    )
    return (
        tuple(Times(term, *integrand.args[1:]) for term in first.args)
        if is_tilted and first is not integrand
        else (integrand,)
    )


def on_grids(f: Integrand, grids: list[Grid], scope: Scope, levels: int = MAX_LEVEL) -> tuple[Real, Real]:
    results = [grid.integrate(f, scope.digits, levels) for grid in grids]
    return reals.fsum(value for value, _ in results), reals.fsum(size for _, size in results)


def _smooth_piece(integrand: Expr, scope: Scope, variable: Symbol, span: Span) -> tuple[Real, Real]:
    """Try the posterior's nodes, on which its density is already known, before fitting new ones."""
    probe = span.at(0)
    site = Site(variable, span, probe)
    f = compile_expr(integrand, scope, site)
    if not callable(f) and not f:
        return f, f
    if scope.has_posterior(variable, integrand):
        if not contains(integrand, exp) and (edge := scope.posterior.remote_edge(span)) is not None:
            with suppress(NumericError):
                value = as_function(f)(span.point(edge))
                if value and reals.mag(value) < -_REMOTE_BITS:  # so far out that only its sign can matter
                    return value, abs(value)
        try:
            if nearby := scope.posterior.fitted_near(span):
                shifted = as_function(compile_expr(integrand, scope, Site(variable, nearby, probe)))
                return _with_slivers(shifted, scope, span, nearby)
        except NumericError:
            pass  # the integrand is not smooth past the end, so the span needs nodes of its own
        try:
            if grids := scope.posterior.grids(span):
                return on_grids(as_function(f), grids, scope, MAX_LEVEL - 3)
        except (NotConverged, Divergent):
            pass  # the integrand lives somewhere else than the posterior does
    log_size = as_function(compile_log(integrand, scope, site))
    return on_grids(as_function(f), fit(log_size, span, landmarks(integrand, scope, variable)), scope)


def _with_slivers(f: Integrand, scope: Scope, span: Span, nearby: Span) -> tuple[Real, Real]:
    total, size = on_grids(f, scope.posterior.grids(nearby), scope, MAX_LEVEL - 3)
    for start, end in ((span.lower, nearby.lower), (nearby.upper, span.upper)):
        if start != end:
            value, gap = gauss(f, nearby, start, end)
            if gap > size * scope.tolerance and gap**2 > abs(value) * size * scope.tolerance:
                raise NotConverged("the integrand is not smooth at the end")
            total += value
    return total, size


def _series(term: Expr, scope: Scope, variable: Symbol, first: Real, last: Real) -> tuple[Real, Real]:
    joints = cuts(term, scope, variable, first, last) if first < last else []
    if scope.has_posterior(variable, term) and (posterior := scope.lattice_posterior):
        if Density(variable) in (term, *term.args):
            first, last = max(first, posterior.lower), min(last, posterior.upper)
        f = as_function(compile_expr(term, scope, Site(variable, posterior.lattice)))
        return posterior.total(f, first, last, joints, scope, term)
    span = Span(first, last)
    places = Places(span, lambda k: span.point(reals.of(k)), (-50, int(max(first, 0)) + 50), joints)
    return summed(as_function(compile_expr(term, scope, Site(variable, span))), scope, first, last, places, term)


def _stencil(order: int, scope: Scope, variable: Symbol) -> Iterator[tuple[Real, Scope]]:
    """The weights and places of a central difference with a step far below the digits in use."""
    centre = scope.value(variable)
    step = scaled(reals.ONE, reals.mag(centre or 1) - int(3.33 * (scope.precise_digits + 12)))
    for j in range(order + 1):
        weight = (-1) ** j * comb(order, j) / (2 * step) ** order
        yield weight, scope.bind(variable, centre + (order - 2 * j) * step, remember=False)


def _precision_for(order: int, scope: Scope, variable: Symbol) -> Any:
    """Enough digits for a difference quotient. A tiny value takes a tiny step, which loses more."""
    smallness = min(3000, max(0, -reals.mag(scope.value(variable) or 1) // 3))
    return reals.more_digits(order * (scope.precise_digits + 14 + smallness))


def difference_quotient(expr: Expr, scope: Scope, variable: Symbol, order: int) -> Real:
    """A derivative of an expression without integrals, from its definition."""
    with _precision_for(order, scope, variable):
        return scope.add([weight * there.value(expr) for weight, there in _stencil(order, scope, variable)])


def accumulation_derivative(node: Accumulation, scope: Scope, parameter: Symbol, order: int) -> Real:
    """The derivative of an integral or series in a parameter.

    The difference quotient is split in two. Away from the points that move with the parameter it is the integral of
    the integrand's derivative. The slivers that those points sweep are measured directly, so nothing is assumed about
    Leibniz's boundary terms.
    """
    integrand, variable = node.args[:2]
    moving, fixed = _separated(integrand, parameter)
    slope = moving
    for _ in range(order):
        slope = derivative(slope, parameter)
    _confirm_derivative(moving, slope, scope, variable, parameter, order)
    smooth = scope.value(node.func(Times(slope, *fixed), *node.args[1:]))
    if isinstance(node, Series):
        return smooth
    with _precision_for(order, scope, parameter):
        here = scope.bind(parameter, scope.value(parameter), remember=False)
        terms = [
            w * sliver
            for w, there in _stencil(order, scope, parameter)
            for sliver in _slivers(node, parameter, here, there)
        ]
    total = reals.fsum([smooth, *terms])
    rounding = scaled(reals.of(2000), -reals.bits()) * reals.ten_to((1 - order) * (scope.precise_digits + 12))
    return total if abs(total) > reals.fsum(map(abs, terms)) * rounding else reals.ZERO


def _separated(integrand: Expr, parameter: Symbol) -> tuple[Expr, list[Expr]]:
    factors = integrand.args if isinstance(integrand, Times) else (integrand,)
    moving = [factor for factor in factors if parameter in free(factor)]
    return (moving[0] if len(moving) == 1 else Times(1, *moving)), [f for f in factors if parameter not in free(f)]


def _confirm_derivative(f: Expr, slope: Expr, scope: Scope, variable: Symbol, parameter: Symbol, order: int) -> None:
    """Hold the symbolic derivative against the difference quotient, once for each posterior."""
    if not scope.has_posterior(variable, f) or (f, order) in scope.posterior.confirmed:
        return
    if any(isinstance(part, MeanGiven | Accumulation) and parameter in free(part) for part in parts(f)):
        return  # the inner integral's own derivative is taken numerically
    near = scope.value(parameter)
    for x in scope.posterior.quantiles((0.13, 0.91)):
        there = scope.bind(variable, x).bind(
            parameter, near * 1.0371 if abs(near) > 1e-12 else reals.of(0.37) * (sign(near) or 1)
        )
        try:
            symbolic, numeric = there.value(slope), difference_quotient(f, there, parameter, order)
        except Undefined:
            continue
        if abs(symbolic - numeric) > (abs(numeric) + abs(there.value(f))) * 1e-30:
            raise NotConverged("a symbolic derivative disagrees with the difference quotient")
    scope.posterior.confirmed.add((f, order))


def _slivers(node: Accumulation, parameter: Symbol, here: Scope, there: Scope) -> Iterator[Real]:
    """What the integral at `there` gains on the slivers where its branch, or its range, differs from `here`."""
    integrand, variable = node.args[:2]
    moving, fixed = _separated(integrand, parameter)
    ranges = [(scope.value(node.args[2]), scope.value(node.args[3])) for scope in (here, there)]
    before, after = (set(cuts(moving, s, variable, *ends)) for s, ends in zip((here, there), ranges, strict=True))
    for start, end in pairwise(sorted(before | after)):
        if not end - start < max(abs(start), abs(end), 1) * reals.ten_to(-(here.precise_digits + 2)):
            continue
        span = Span(start, end)
        middle = span.point((start + end) / 2)
        is_inside = [a < middle.x < b for a, b in ranges]
        new = there.bind(variable, middle.x, remember=False).value(moving) if is_inside[1] else 0
        try:
            old = (
                as_function(compile_expr(moving, there, Site(variable, span, middle.x, here)))(middle)
                if is_inside[0]
                else 0
            )
        except Undefined:  # a branch such as √(θ − d) does not go on past its end; only a jump there counts
            old = here.bind(variable, middle.x, remember=False).value(moving)
            old = new if abs(new - old) < _LEAST_JUMP else old
        if new != old:
            at_middle = there.bind(variable, middle.x, remember=False)
            yield (end - start) * (new - old) * reals.fprod(map(at_middle.value, fixed))
