"""An expression as a fast function of one variable, with everything else worked out once."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import sympy as sp
from sympy import Expr, Symbol

from ..notation.derivative import derivative
from ..notation.nodes import (
    Accumulation,
    Cases,
    Cdf,
    Compare,
    Density,
    Derivative,
    Expectation,
    Group,
    MeanGiven,
    Plus,
    SampleProduct,
    SampleSum,
    Times,
    branch_of,
    contains,
    free,
    is_call,
    switch_of,
)
from . import reals, special
from .cancellation import excess_over_one, is_steep, may_cancel, resolved, without_cancellation
from .errors import Undefined
from .quadrature import Abscissa, Integrand, Span
from .reals import Real, sign

if TYPE_CHECKING:
    from .scope import Scope

_STEADY_BITS = 20
_MOST_FOLDED = 100  # an exponent multiplies the rounding error of its logarithm
Compiled = Any  # an Integrand, or a Real where the expression is constant


@dataclass(frozen=True)
class Site:
    """Where a function will be used. With a `probe`, the branches that hold there are used on the whole span."""

    variable: Symbol
    span: Span
    probe: Real | None = None
    judge: Scope | None = None  # chooses the branches, if not the scope that gives the values


def as_function(compiled: Compiled) -> Integrand:
    return compiled if callable(compiled) else lambda point: compiled


def compile_expr(expr: Expr, scope: Scope, site: Site) -> Compiled:
    if site.variable not in free(expr):
        return scope.value(expr)
    if expr.is_Symbol:
        return lambda point: point.x
    if isinstance(expr, Group):
        return compile_expr(expr.args[0], scope, site)
    if expr.is_Add and (tail := as_upper_tail(expr, scope.setting.parameter)) is not None:
        return compile_expr(tail, scope, site)
    if expr.is_Add and (stable := without_cancellation(expr)) is not None:
        return compile_expr(stable, scope, site)
    if expr.is_Add or isinstance(expr, Plus):
        return _distance_to_end(expr, scope, site) or _sum([compile_expr(a, scope, site) for a in expr.args], scope)
    if expr.is_Mul or isinstance(expr, Times):
        return _steadied(_product([compile_expr(arg, scope, site) for arg in expr.args], scope), expr, scope, site)
    if switch_of(expr) is not None and site.probe is not None:
        return compile_expr(_active_branch(expr, scope, site), scope, site)
    if (switch := switch_of(expr)) is not None:
        return _choice(expr, switch, scope, site)
    if isinstance(expr, Density) and expr.args[0] == site.variable:
        return scope.posterior.density_function(replace(site, judge=None))
    if isinstance(expr, Derivative) and expr.args[1] not in free(expr.args[0]):
        return reals.ZERO
    if isinstance(expr, Derivative) and (slope := _confirmed_slope(expr, scope, site)) is not None:
        return compile_expr(slope, scope, site)
    if isinstance(expr, SampleSum):
        terms = ((count, compile_expr(expr.args[0], row, site)) for row, count in scope.observations(expr.args[1]))
        return _sum([_product([reals.of(count), term], scope) for count, term in terms], scope)
    if isinstance(expr, SampleProduct):
        factors = ((count, compile_expr(expr.args[0], row, site)) for row, count in scope.observations(expr.args[1]))
        return _product([f if count == 1 else _integer_power(as_function(f), count) for count, f in factors], scope)
    if isinstance(expr, sp.exp) and (line := linear_parts(expr.args[0], scope, site.variable)):
        return _exponential_of_line(*line)
    if isinstance(expr, sp.log):
        return _logarithm(expr.args[0], scope, site)
    if expr.is_Pow and site.variable not in free(expr.base) and (fixed := scope.value(expr.base)) > 0:
        log_fixed, moving = reals.ln(fixed), as_function(compile_expr(expr.exp, scope, site))
        return lambda point: reals.exp(log_fixed * moving(point))
    if expr.is_Pow and not expr.exp.is_Integer and site.variable not in free(expr.exp):
        exponent = scope.value(expr.exp)
        if not reals.is_whole(2 * exponent) or may_cancel(expr.base, site.variable):
            log_base = as_function(_logarithm(expr.base, scope, site))
            return lambda point: reals.exp(exponent * log_base(point))
    if expr.is_Pow and expr.exp.is_Integer:
        base = (_with_all_digits if expr.exp < 0 else compile_expr)(expr.base, scope, site)
        return _integer_power(as_function(base), int(expr.exp))
    if operation := special.operation(expr):
        apply, operands = operation[0], [as_function(compile_expr(arg, scope, site)) for arg in operation[1]]
        if len(operands) == 1:
            only = operands[0]
            return lambda point: apply(only(point))
        return lambda point: apply(*[operand(point) for operand in operands])
    return _node_by_node(expr, scope, site.variable)


def _node_by_node(expr: Expr, scope: Scope, variable: Symbol) -> Integrand:
    """An inner integral that only the variable can change is kept on each node."""
    is_kept = isinstance(expr, Accumulation | MeanGiven) and not free(expr) & scope.bound - {variable}
    scope = scope.precise if is_kept else scope

    def value(point: Abscissa) -> Real:
        if not is_kept or (known := point.memo.get(expr)) is None:
            known = scope.bind(variable, point.x, remember=False).value(expr)
            if is_kept:
                point.memo[expr] = known
        return known

    return value


@sp.cacheit
def as_upper_tail(total: Expr, parameter: Symbol) -> Expr | None:
    """1 − F(t) as the probability above t, which keeps its digits far out in the tail."""
    constant, rest = total.as_coeff_Add()
    coefficient, cdf = rest.as_coeff_Mul()
    if not isinstance(cdf, Cdf) or coefficient != -constant or parameter in free(cdf):
        return None
    return Times(constant, Expectation(Cases(Compare(parameter, ">", cdf.args[0]), 1, 0), parameter))


def _confirmed_slope(expr: Derivative, scope: Scope, site: Site) -> Expr | None:
    """The derivative of a log-likelihood in symbols, if it agrees with the difference quotient at the probe."""
    if site.variable not in scope.setting.averaged or expr.args[2] != 1 or not isinstance(expr.args[0], sp.log):
        return None
    if contains(slope := derivative(*expr.args[:2]), Derivative):
        return None
    there = scope.bind(site.variable, site.probe if site.probe is not None else reals.nearest(site.span.at(0)))
    is_confirmed = abs(there.value(slope) - there.value(expr)) <= abs(there.value(expr)) * scope.tolerance
    return slope if is_confirmed else None


def _active_branch(expr: Expr, scope: Scope, site: Site) -> Expr:
    at_probe = (site.judge or scope).bind(site.variable, site.probe)
    return branch_of(expr, sign(at_probe.value(switch_of(expr))))


def with_active_branches(expr: Expr, scope: Scope, site: Site) -> Expr:
    """A sum or product with each piecewise part replaced by the branch that holds at the probe."""
    if site.variable in free(expr) and switch_of(expr) is not None:
        return with_active_branches(_active_branch(expr, scope, site), scope, site)
    if site.variable in free(expr) and (expr.is_Add or expr.is_Mul):
        return (Plus if expr.is_Add else Times)(*(with_active_branches(arg, scope, site) for arg in expr.args))
    return expr


def _choice(expr: Expr, switch: Expr, scope: Scope, site: Site) -> Integrand:
    """A piecewise node that chooses its branch at every point. A switch within rounding error of 0 is 0."""
    terms = [as_function(compile_expr(term, scope, site)) for term in sp.Add.make_args(switch)]
    branch = cache(lambda side: as_function(compile_expr(branch_of(expr, side), scope, site)))
    return lambda point: branch(sign(scope.add([term(point) for term in terms])))(point)


def _integer_power(base: Integrand, exponent: int) -> Integrand:
    if exponent == 2:
        return lambda point: (value := base(point)) * value

    def raised(point: Abscissa) -> Real:
        try:
            return reals.whole_power(base(point), exponent)
        except ZeroDivisionError:
            raise Undefined("a division by zero") from None

    return raised


def _sum(terms: list[Compiled], scope: Scope) -> Compiled:
    moving = [term for term in terms if callable(term)]
    constant = reals.fsum(term for term in terms if not callable(term))
    if not moving:
        return constant
    if len(moving) > 2:
        fsum = reals.fsum
        return lambda point: fsum([constant, *[term(point) for term in moving]])
    first, last = moving[0], moving[-1]
    both = first if len(moving) == 1 else lambda point: first(point) + last(point)
    return (lambda point: constant + both(point)) if constant else both


def _with_all_digits(expr: Expr, scope: Scope, site: Site) -> Compiled:
    """For what stands under a logarithm or a fraction bar, where a small value must keep its digits."""
    if not may_cancel(expr, site.variable) or isinstance(expr.as_coeff_Add()[1].as_coeff_Mul()[1], sp.exp):
        return compile_expr(expr, scope, site)
    terms, whole = [as_function(compile_expr(term, scope, site)) for term in expr.args], site.span.whole

    def value(point: Abscissa) -> Real:
        def again() -> Real:
            x = point.x
            if min(point.below, point.above) < abs(x):  # it may have rounded to an end
                x = whole.lower + point.below if point.below < point.above else whole.upper - point.above
            return scope.bind(site.variable, x, remember=False).value(expr)

        return resolved([term(point) for term in terms], again)

    return value


def _steadied(
    compiled: Compiled, expr: Expr, scope: Scope, site: Site, finish: Callable[[Real], Real] = operator.pos
) -> Compiled:
    """Far out, a steep product is taken with as many more digits as its variable has."""
    if not callable(compiled) or not is_steep(expr, site.variable):
        return compiled

    def value(point: Abscissa) -> Real:
        if not (size := reals.mag(point.x)) > _STEADY_BITS:
            return compiled(point)
        if size > reals.LARGEST_EXPONENT_BITS - 100:
            raise Undefined("the density cannot be computed so far out")
        with reals.more_bits(size + _STEADY_BITS):
            return finish(scope.bind(site.variable, point.x, remember=False).value(expr))

    return value


def _product(factors: list[Compiled], scope: Scope) -> Compiled:
    moving = [factor for factor in factors if callable(factor)]
    constant = reals.fprod(factor for factor in factors if not callable(factor))
    if not moving or not constant:
        return constant

    first, rest = moving[0], moving[1:]

    def product(point: Abscissa) -> Real:
        value = first(point)
        for factor in rest:
            value *= factor(point)
        return value

    def long_product(point: Abscissa) -> Real:
        return reals.fprod([factor(point) for factor in moving])

    variable_part = first if not rest else product if len(rest) < 32 else long_product
    return variable_part if constant == 1 else lambda point: constant * variable_part(point)


@sp.cacheit
def _degree(expr: Expr, variable: Symbol) -> int:
    """0 or 1 for a constant or a straight line, and more for anything else."""
    if variable not in free(expr) or expr == variable:
        return int(expr == variable)
    degrees = [_degree(arg, variable) for arg in expr.args]
    if expr.is_Add or isinstance(expr, Plus | Group):
        return max(degrees)
    return sum(degrees) if expr.is_Mul or isinstance(expr, Times) else 2


def linear_parts(expr: Expr, scope: Scope, variable: Symbol) -> tuple[Real, Real] | None:
    """(a, b) where `expr` is a + b·variable."""
    degree = _degree(expr, variable)
    if degree != 1:
        return None if degree else (scope.value(expr), reals.ZERO)
    if expr.is_Symbol:
        return reals.ZERO, reals.ONE
    lines = [line for arg in expr.args if (line := linear_parts(arg, scope, variable))]
    intercept, slope = lines[0]
    for a, b in lines[1:]:
        is_product = expr.is_Mul or isinstance(expr, Times)
        intercept, slope = (intercept * a, intercept * b + slope * a) if is_product else (intercept + a, slope + b)
    return intercept, slope


def _exponential_of_line(intercept: Real, slope: Real) -> Integrand:
    """exp(a + bθ) as eᵃ·exp(bθ), with the second factor kept on each node for other values of a."""
    factor, key = reals.exp(intercept), ("exp", slope)

    def exponential(point: Abscissa) -> Real:
        if (known := point.memo.get(key)) is None:
            known = point.memo[key] = reals.exp(slope * point.x)
        return factor * known

    return exponential


def _distance_to_end(expr: Expr, scope: Scope, site: Site) -> Integrand | None:
    """A linear expression that vanishes at an end, such as 1 − θ, is a multiple of the distance to that end."""
    if (line := linear_parts(expr, scope, site.variable)) is None:
        return None
    (intercept, slope), span = line, site.span
    if span.has_lower and not scope.add([intercept, slope * span.lower]):
        return (lambda point: point.below) if slope == 1 else lambda point: slope * point.below
    if span.has_upper and not scope.add([intercept, slope * span.upper]):
        falling = -slope
        return lambda point: falling * point.above
    return None


def _logarithm(argument: Expr, scope: Scope, site: Site, of_size: bool = False) -> Compiled:
    """log(argument), or log|argument|. It is kept on each node where nothing else can change it."""
    inner = _with_all_digits(argument, scope, site)
    if not callable(inner):
        return special.log(abs(inner) if of_size else inner)
    excess = excess_over_one(argument)
    small = None if excess is None else as_function(compile_expr(excess, scope, site))
    is_kept = free(argument) == {site.variable} and site.probe is not None

    def logarithm(point: Abscissa) -> Real:
        if not is_kept or (known := point.memo.get(argument)) is None:
            value = inner(point)
            if of_size and value < 0:
                return reals.ln(-value)
            known = special.log(value)
            if small and reals.mag(known) < -20:
                known = reals.log1p(small(point))
            if is_kept:
                point.memo[argument] = known
        return known

    return logarithm


def _log_of_size(compiled: Compiled) -> Compiled:
    return (lambda point: reals.ln(abs(compiled(point)))) if callable(compiled) else reals.ln(abs(compiled))


def compile_log(expr: Expr, scope: Scope, site: Site) -> Compiled:
    """log|expr| as Σ coefficient × term, with like terms merged: a product over the sample costs one factor's time."""
    terms: dict[Any, list[Any]] = {}
    folded: dict[Real, list[Compiled]] = {}  # factors that vary by observation share one logarithm
    constants = []

    def add(kind: str, part: Expr, weight: Real, within: Scope) -> None:
        key = (kind, part, id(within) if free(part) & within.bound - scope.bound else None)
        if kind == "log" and key[2] and abs(weight) <= _MOST_FOLDED and not may_cancel(part, site.variable):
            folded.setdefault(weight, []).append(compile_expr(part, within, site))
            return
        if key not in terms:
            compiled = _logarithm(part, within, site, True) if kind == "log" else compile_expr(part, within, site)
            terms[key] = [reals.ZERO, compiled, within]
        terms[key][0] += weight

    def linear(part: Expr, weight: Real, within: Scope) -> None:
        moving = [arg for arg in part.args if site.variable in free(arg)]
        if site.variable not in free(part):
            constants.append(weight * within.value(part))
        elif part.is_Add and not _distance_to_end(part, within, site) and without_cancellation(part) is None:
            for term in part.args:
                linear(term, weight, within)
        elif switch_of(part) is not None and site.probe is not None:
            linear(_active_branch(part, within, site), weight, within)
        elif isinstance(part, SampleSum):
            for row, count in within.observations(part.args[1]):
                linear(part.args[0], weight * count, row)
        elif part.is_Mul and len(moving) == 1:
            fixed = (within.value(arg) for arg in part.args if arg is not moving[0])
            linear(moving[0], weight * reals.fprod(fixed), within)
        else:
            add("plain", part, weight, within)

    def logarithmic(part: Expr, weight: Real, within: Scope) -> None:
        if not weight:
            return
        if isinstance(part, sp.exp):
            linear(part.args[0], weight, within)
        elif site.variable not in free(part):
            constants.append(weight * reals.ln(abs(within.value(part))))
        elif part.is_Mul or isinstance(part, Times | Group) or is_call(part, "abs"):
            for factor in getattr(part, "operands", part.args):
                logarithmic(factor, weight, within)
        elif part.is_Pow and site.variable not in free(part.exp):
            logarithmic(part.base, weight * within.value(part.exp), within)
        elif part.is_Pow and site.variable not in free(part.base) and within.value(part.base) > 0:
            linear(part.exp, weight * reals.ln(within.value(part.base)), within)
        elif isinstance(part, SampleProduct):
            for row, count in within.observations(part.args[1]):
                logarithmic(part.args[0], weight * count, row)
        elif switch_of(part) is not None and site.probe is not None:
            logarithmic(_active_branch(part, within, site), weight, within)
        else:
            add("log", part, weight, within)

    logarithmic(expr, reals.ONE, scope)
    for weight, factors in folded.items():
        terms[weight] = [weight, _log_of_size(_product(factors, scope)), scope]
    constant = reals.fsum([*constants, *(w * value for w, value, _ in terms.values() if w and not callable(value))])
    pairs = [(weight, function) for weight, function, _ in terms.values() if weight and callable(function)]
    if not pairs or constant == -reals.INF:
        return constant

    def log_size(point: Abscissa) -> Real:
        total = constant
        for weight, function in pairs:
            total += weight * function(point)
        return total

    return _steadied(log_size, expr, scope, site, lambda value: reals.ln(abs(value)))
