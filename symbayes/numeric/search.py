"""Sign changes of an expression in the estimate, looked for where the posterior has its mass."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import cycle, pairwise
from typing import TYPE_CHECKING

from sympy import Expr, Symbol

from ..notation.nodes import Plus, Root, free
from . import reals
from .errors import NotConverged, NumericError, TooFlat, Undefined
from .quadrature import Span
from .reals import Real, sign
from .roots import Sample, bracketed, polished
from .valley import across_valleys

if TYPE_CHECKING:
    from .scope import Scope

FEW_LEVELS = (0.03, 0.4, 0.93)
_ROUGH_ROOT_DIGITS = 9


def likely_values(scope: Scope, variable: Symbol, levels: Sequence[float]) -> list[Real]:
    """Values of the parameter at these posterior levels and at every peak; for the estimate, of the estimand."""
    posterior, setting = scope.posterior, scope.setting
    points = [*posterior.quantiles(levels), *posterior.features]
    if variable == setting.parameter:
        return sorted(set(points))
    key = (setting.estimand, tuple(levels))
    if key not in posterior.images:
        images = set()
        for x, level in zip(points, cycle(levels)):
            with suppress(NumericError):
                places = [scope.bind(setting.parameter, x)]
                for inner in averaged_up_to(setting.estimand, scope):
                    places = [s.bind(inner, y) for s in places for y in likely_given(s, inner, (level, 1 - level))]
                images |= {there.value(setting.estimand) for there in places}
        posterior.images[key] = sorted(filter(reals.is_finite, images))
    return posterior.images[key]


def averaged_up_to(expr: Expr, scope: Scope) -> list[Symbol]:
    """The other random variables, from the outermost to the innermost that the expression needs a value for."""
    variables = list(scope.setting.averaged)
    needed = (k for k, v in enumerate(variables, 1) if v in free(expr) and not scope.has_value(v))
    chosen = variables[: max(needed, default=0)]
    return [v for v in chosen if v in free(expr) or not scope.setting.averaged[v].is_normalised]


def likely_given(scope: Scope, variable: Symbol, levels: Sequence[float]) -> list[Real]:
    """Values of another random variable, given those before it."""
    return scope.setting.averaged[variable].in_numbers(scope.rough, variable).quantiles(levels)


def scan_points(span: Span, likely: Sequence[Real], reaches: Iterable[float]) -> list[Real]:
    """The likely values inside the span, and points ever farther out towards its ends."""
    inside = [x for x in likely if span.lower < x < span.upper]
    width = (likely[-1] - likely[0] or abs(likely[0]) or 1) if likely else 1
    if not inside:
        beside = span.lower + width if span.has_lower else span.upper - width
        inside = [span.at(0) if span.has_lower == span.has_upper else beside]
    first, last = inside[0], inside[-1]
    for reach in reaches:
        inside.append(span.lower + (first - span.lower) / reach if span.has_lower else first - width * reach)
        inside.append(span.upper - (span.upper - last) / reach if span.has_upper else last + width * reach)
    return sorted({x for x in inside if span.lower < x < span.upper})


def sampled(expr: Expr, scope: Scope, variable: Symbol, points: Iterable[Real]) -> list[Sample]:
    """Rough values of the expression, where it has any."""
    samples = []
    for x in points:
        try:
            samples.append((x, scope.rough.bind(variable, x).value(expr)))
        except NumericError:
            continue
    return samples


def sign_changes(samples: list[Sample]) -> list[tuple[Sample, Sample]]:
    return [(a, b) for a, b in pairwise(s for s in samples if s[1]) if sign(a[1]) != sign(b[1])]


def rough_root(expr: Expr, scope: Scope, variable: Symbol, bracket: tuple[Sample, Sample]) -> Real:
    return bracketed(lambda x: scope.rough.bind(variable, x).value(expr), *bracket, _ROUGH_ROOT_DIGITS)


def precise_root(expr: Expr, scope: Scope, variable: Symbol, bracket: tuple[Sample, Sample], guess: Real) -> Real:
    """The root in a bracket. Where the setting asks for digits, the sign is seen to change within them."""

    def f(x: Real) -> Real:
        there = scope.bind(variable, x)
        value = there.value(expr)
        is_noise = isinstance(expr, Plus) and abs(value) < abs(there.value(expr.args[-1])) * scope.tolerance
        return reals.ZERO if is_noise and across_valleys(expr, there) is None else value

    root = polished(f, guess, bracket[0][0], bracket[1][0], scope.digits)
    if scope.setting.digits:
        step = (abs(root) or scope.posterior.spread) * reals.ten_to(-scope.setting.digits)
        with suppress(Undefined):  # within the digits of an end of its range
            if sign(f(root - step)) * sign(f(root + step)) >= 0:
                raise TooFlat("the expected loss is too flat to locate the turning point")
    return root


def residual(equation: Expr) -> Expr:
    return Plus(equation.lhs, -equation.rhs)


def only_root(scope: Scope, node: Root) -> Real:
    """The value of a `Root`: the scan widens until it meets a sign change, and there must be just one."""
    equation, variable = node.args[:2]
    if equation.op != "=":
        return _least_whole_solution(scope, equation, variable)
    span = Span(*map(scope.value, node.args[2:]))
    expr = residual(equation)
    likely = (
        likely_values(scope, variable, FEW_LEVELS)
        if scope.setting.weight is not None
        else [span.at(u) for u in (-2, 0, 2)]
    )
    for reaches in ((), (6,), (6, 1e3, 1e12, 1e30, 100 / scope.tolerance)):
        samples = sampled(expr, scope, variable, scan_points(span, likely, reaches))
        if len(brackets := sign_changes(samples)) == 1:
            return precise_root(expr, scope, variable, brackets[0], rough_root(expr, scope, variable, brackets[0]))
    if samples and not brackets:
        # A root can lie closer to an end than the digits in use can show; the residual then shrinks towards it.
        closest = min(samples, key=lambda sample: abs(sample[1]))[0]
        for end in (span.lower, span.upper):
            if abs(closest - end) < abs(closest) * scope.tolerance * 1000:
                return closest
    raise NotConverged("the equation has several solutions" if brackets else "no solution of the equation was found")


def _least_whole_solution(scope: Scope, inequality: Expr, variable: Symbol) -> Real:
    posterior = scope.lattice_posterior

    def holds(k: Real) -> bool:
        there = scope.bind(variable, reals.of(k))
        gap = there.value(inequality.lhs) - there.value(inequality.rhs)
        return bool(inequality.holds_at(sign(gap) if abs(gap) > scope.tolerance * 100 else 0))

    if posterior is None:
        return next(filter(holds, scope.posterior.atoms))
    start = int(posterior.quantiles((0.5,))[0])
    if holds(start):
        return reals.of(posterior.last_where(start, -1, holds))
    return reals.of(posterior.last_where(start, 1, lambda k: not holds(k)) + 1)
