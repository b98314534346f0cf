"""Which named family a kernel belongs to, found by matching it with each family's own kernel."""

from functools import cache

import sympy as sp
from sympy import Dummy, Expr, Symbol

from ..algebra.facts import Facts
from ..algebra.kernel import Kernel
from ..algebra.solve import solve
from ..algebra.terms import coefficients, expand
from ..algebra.tidy import regrouped, together
from ..model.laws import FAMILIES, Family, Law
from ..notation.functions import substitute
from ..notation.nodes import ZERO, free, is_infinite

_VARIABLE = Dummy("theta")


@cache
def _pattern(family: Family) -> Law:
    return family.law(_VARIABLE, {parameter.name: Dummy(parameter.name) for parameter in family.parameters})


@cache
def _pattern_kernel(family: Family) -> Kernel:
    law = _pattern(family)
    return Kernel.of(law.density, _VARIABLE, Facts((*law.constraints, *law.support)))


def recognise(
    kernel: Kernel, lower: Expr, upper: Expr, prior: Law, facts: Facts
) -> tuple[Family, dict[str, Expr]] | None:
    """The family and its arguments. The prior's own family is tried first."""
    for family in sorted(FAMILIES.values(), key=lambda family: family.name != prior.family):
        if family.is_discrete == prior.is_discrete and (arguments := _match(family, kernel, lower, upper, facts)):
            return family, arguments
    return None


def _same_quadratic(statistic: Expr, base: Expr, variable: Symbol, facts: Facts) -> list[Expr] | None:
    """Equations for a family's own quadratic to be a multiple of this base: the same centre, and the same width."""
    own = coefficients(statistic.args[0], variable, facts, 2) if isinstance(statistic, sp.log) else None
    actual = coefficients(base, variable, facts, 2)
    if not (own and actual and own[2] and facts.is_positive(actual[2])):
        return None
    (m, w), (centre, width) = ((-b / (2 * a), regrouped(c - b**2 / (4 * a), facts) / a) for c, b, a in (own, actual))
    return [together(m) - together(centre), together(w) - width]


def _match(family: Family, kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> dict[str, Expr] | None:
    law = _pattern(family)
    equations = []
    for own, actual in ((law.lower, lower), (law.upper, upper)):
        if own != actual and (not free(own) or is_infinite(actual)):
            return None
        equations += [own - actual] if free(own) else []
    terms = {substitute(t, {_VARIABLE: kernel.variable}): c for t, c in _pattern_kernel(family).terms.items()}
    unknowns: set[Symbol] = {value for _, value in law.arguments}
    if len(terms) == len(kernel.powers) == 1 and (
        same := _same_quadratic(next(iter(terms)), next(iter(kernel.powers)), kernel.variable, facts)
    ):
        equations, terms = equations + same, {sp.log(*kernel.powers): next(iter(terms.values()))}
    if set(kernel.terms) - set(terms) or any(free(statistic) & unknowns for statistic in terms):
        return None
    equations += [c - kernel.terms.get(statistic, ZERO) for statistic, c in terms.items()]
    outside, facts, found = facts, facts.given(*law.constraints), {}
    while equations:
        equation = min(equations, key=lambda e: len(free(e) & unknowns))
        equations.remove(equation)
        open_ = free(equation) & unknowns
        if not open_ and expand(equation) is ZERO:
            continue
        solution = solve(equation, next(iter(open_)), facts) if len(open_) == 1 else None
        if solution is None:
            return None
        found[next(iter(open_))] = solution.root
        equations = [substitute(other, found) for other in equations]
        facts = facts.given(*(c for c in (substitute(c, found) for c in law.constraints) if not free(c) & unknowns))
    is_possible = all(outside.decide(substitute(constraint, found)) is not False for constraint in law.constraints)
    return (
        {name: found[value] for name, value in law.arguments} if is_possible and len(found) == len(unknowns) else None
    )
