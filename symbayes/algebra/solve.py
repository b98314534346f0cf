"""Solving an equation by moves that keep its solutions: collect, then undo one function at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import permutations

import sympy as sp
from sympy import Expr, Symbol

from ..notation.build import exp, log, times
from ..notation.functions import call, power
from ..notation.nodes import ONE, ZERO, Call, Compare, between, free, is_infinite
from ..notation.printer import is_negative
from .facts import NEGATIVE, POSITIVE, Facts
from .monotone import trend_of
from .terms import Terms, carrier, expand, powers, product, separate, total
from .tidy import factored, tidy


@dataclass(frozen=True)
class Solution:
    root: Expr
    conditions: tuple[Expr, ...] = ()  # for the root to exist


# name → (inverse, ends of the range), for strictly rising functions
_INVERSES: dict[str, tuple[Callable[[Expr], Expr], Expr, Expr]] = {
    "normal_cdf": (lambda y: call("normal_quantile", y), ZERO, ONE),
    "erf": (lambda y: call("erfinv", y), -ONE, ONE),
    "atan": (lambda y: call("tan", y), -sp.pi / 2, sp.pi / 2),
    "tanh": (lambda y: call("atanh", y), -ONE, ONE),
    "sinh": (lambda y: call("asinh", y), -sp.oo, sp.oo),
}


def solve(residual: Expr, variable: Symbol, facts: Facts) -> Solution | None:
    """The only zero of `residual`. Of a quadratic's two, the one where it rises: callers show that it does."""
    solution = _solve(residual, variable, facts, 0) or _as_a_ratio(residual, variable, facts)
    return solution and Solution(tidy(solution.root, facts), solution.conditions)


def collected(residual: Expr, variable: Symbol, facts: Facts) -> Compare:
    """`residual = 0` with the variable on the left, and alone there if it has only one term."""
    terms = _with_logs_paired(separate(residual, variable, facts))
    constant = terms.pop(ONE, ZERO)
    if len(terms) == 1 and facts.is_nonzero(coefficient := next(iter(terms.values()))):
        return Compare(next(iter(terms)), "=", tidy(-constant / coefficient, facts))
    terms = {function: tidy(coefficient, facts) for function, coefficient in terms.items()}
    if constant is not ZERO:
        side = -1 if all(map(is_negative, terms.values())) else 1
        return Compare(total({f: side * c for f, c in terms.items()}), "=", tidy(-side * constant, facts))
    left = {
        f: c for f, c in terms.items() if not (facts.is_negative(c) or (is_negative(c) and not facts.is_positive(c)))
    }
    return Compare(total(left), "=", total({f: -c for f, c in terms.items() if f not in left}))


def _with_logs_paired(terms: Terms) -> Terms:
    """k·log u − k·log v as k·log(u/v)."""
    result = dict(terms)
    logs = [function for function in terms if isinstance(function, sp.log)]

    def preference(pair: tuple[Expr, Expr]) -> tuple[bool, bool]:
        """The larger on top where that shows, and else the one with the positive sign."""
        is_unclear = any(map(is_negative, sp.Add.make_args(pair[0].args[0] - pair[1].args[0])))
        return is_unclear, is_unclear and is_negative(terms[pair[0]])

    for top, bottom in sorted(permutations(logs, 2), key=preference):
        if top in result and bottom in result and expand(terms[top] + terms[bottom]) is ZERO:
            result[log(top.args[0] / bottom.args[0])] = result.pop(top)
            del result[bottom]
    return result


def _solve(residual: Expr, variable: Symbol, facts: Facts, depth: int) -> Solution | None:
    if depth > 8:
        return None
    terms = _with_logs_paired(separate(residual, variable, facts))
    if len(set(terms) - {ONE}) > 1:
        terms = _with_logs_paired(separate(carrier(total(terms), facts)[1], variable, facts))
        terms = {function: c for function, c in terms.items() if expand(c) is not ZERO}
    constant = terms.pop(ONE, ZERO)
    if set(terms) == {variable, variable**2}:
        return _quadratic(terms[variable**2], terms[variable], constant, facts)
    if len(terms) == 2 and constant is ZERO:
        (first, a), (second, b) = terms.items()
        if facts.is_nonzero(second):
            terms, constant = {product(powers(first / second, facts)): a}, b
    if len(terms) != 1:
        return None
    ((function, coefficient),) = terms.items()
    if not facts.is_nonzero(coefficient):
        coefficient = tidy(coefficient, facts)
        if not facts.is_nonzero(coefficient):
            return None
    return _undo(function, tidy(-constant / coefficient, facts), variable, facts, depth + 1)


def _as_a_ratio(residual: Expr, variable: Symbol, facts: Facts) -> Solution | None:
    """a·uᵏ = b·vᵏ, with the powers left unopened."""
    if not (residual.is_Add and len(residual.args) == 2):
        return None
    value, function = (-residual.args[0] / residual.args[1]).as_independent(variable, as_Add=False)
    is_ratio = function.is_Mul and facts.is_positive(value)
    return _undo(function, tidy(1 / value, facts), variable, facts, 1) if is_ratio else None


def _quadratic(a: Expr, b: Expr, c: Expr, facts: Facts) -> Solution | None:
    if not facts.is_nonzero(a):
        return None
    discriminant = factored(expand(b**2 - 4 * a * c))
    return Solution((sp.sqrt(discriminant) - b) / (2 * a)) if facts.is_positive(discriminant) else None


def _undo(function: Expr, value: Expr, variable: Symbol, facts: Facts, depth: int) -> Solution | None:
    """Solve function = value by undoing the outermost operation."""
    if function == variable:
        return Solution(value)
    is_positive = (Compare(value, ">", ZERO),)
    conditions: tuple[Expr, ...]
    if isinstance(function, sp.log):
        if (root := _hyperbolic(function.args[0], value, variable, facts)) is not None:
            return Solution(root)
        inner, target, conditions = function.args[0], exp(value), ()
    elif isinstance(function, Call) and function.name in _INVERSES:
        inverse, lower, upper = _INVERSES[function.name]
        inner, target, conditions = function.operands[0], inverse(value), between(lower, value, upper)
    elif isinstance(function, sp.exp):
        inner, target, conditions = function.args[0], log(value), is_positive
    elif function.is_Pow and variable not in free(function.base):
        inner, target, conditions = function.exp, log(value) / log(function.base), is_positive
    elif function.is_Pow and function.exp == -1:
        inner, target, conditions = function.base, 1 / value, (Compare(value, "!=", ZERO),)
    elif function.is_Pow or function.is_Mul:
        if (common := _common_root(function, variable, facts)) is None:
            return None
        top, bottom, exponent = common
        inner, target, conditions = top, bottom * power(value, 1 / exponent), is_positive
    else:
        return None
    still_open = facts.open_conditions(conditions)
    if still_open is None:
        return None
    solution = _solve(inner - target, variable, facts.given(*still_open), depth)
    return solution and Solution(solution.root, (*still_open, *solution.conditions))


def _common_root(function: Expr, variable: Symbol, facts: Facts) -> tuple[Expr, Expr, Expr] | None:
    """(u, v, k) where function = (u/v)ᵏ with u and v positive."""
    factors = powers(function, facts)
    exponent = min(factors.values(), key=is_negative)
    if sp.E in factors or variable in free(exponent) or not facts.is_nonzero(exponent):
        return None
    if not all(expand(e**2 - exponent**2) is ZERO and facts.is_positive(base) for base, e in factors.items()):
        return None
    top = times(*(base for base, e in factors.items() if e == exponent))
    bottom = times(*(base for base, e in factors.items() if e != exponent))
    return None if top == function else (top, bottom, exponent)


def _hyperbolic(ratio: Expr, value: Expr, variable: Symbol, facts: Facts) -> Expr | None:
    """log((d + p)/(d + q)) = k has the solution d = ½(p − q)·coth(k/2) − ½(p + q)."""
    p, q = (side - variable for side in sp.fraction(ratio))
    if variable in free(p) | free(q) or expand(p + q) is not ZERO or not facts.is_nonzero(value):
        return None
    return p * call("coth", value / 2)


def solved_range(
    slacks: Iterable[Expr], variable: Symbol, lower: Expr, upper: Expr, facts: Facts
) -> tuple[Expr, Expr] | None:
    """The part of a range on which every slack is positive; None unless each is monotone and can be solved."""
    ends = {1: lower, -1: upper}
    for slack in slacks:
        direction, solution = trend_of(slack, variable, facts), solve(slack, variable, facts)
        if solution is None or solution.conditions or direction not in (POSITIVE, NEGATIVE):
            return None
        (side,), bound = direction, solution.root
        gap = POSITIVE if is_infinite(ends[side]) else facts.sign(side * (bound - ends[side]))
        if 1 in gap:
            ends[side] = bound if -1 not in gap else call("max" if side > 0 else "min", ends[side], bound)
    return ends[1], ends[-1]
