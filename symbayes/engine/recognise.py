"""Which named family a kernel belongs to, found by matching it with each family's own kernel."""

from functools import cache
from itertools import permutations

import sympy as sp
from sympy import Dummy, Expr, Symbol

from ..algebra.facts import Facts
from ..algebra.kernel import Kernel
from ..algebra.solve import solve
from ..algebra.terms import coefficients, expand
from ..algebra.tidy import regrouped, together
from ..model.laws import FAMILIES, Family, Law
from ..notation.functions import substitute
from ..notation.nodes import ZERO, free, is_call, is_infinite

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


def _same_statistic(own: Expr, actual: Expr, variable: Symbol, facts: Facts) -> list[Expr] | None:
    """Equations for a family's log u(θ) to be this one: Γ of the same line, or a multiple of the same polynomial."""
    if not (isinstance(own, sp.log) and isinstance(actual, sp.log)):
        return None
    bases = own.args[0], actual.args[0]
    if all(is_call(base, "gamma") for base in bases):
        gap = expand(bases[0].operands[0] - bases[1].operands[0])
        return None if variable in free(gap) else [gap]
    first, second = (coefficients(base, variable, facts, 2) for base in bases)
    if not (first and second) or bool(first[2]) != bool(second[2]):
        return None
    if not first[2]:
        return (
            [together(first[0] / first[1]) - together(second[0] / second[1])] if facts.is_positive(second[1]) else None
        )
    if not facts.is_positive(second[2]):
        return None
    (m, w), (centre, width) = ((-b / (2 * a), regrouped(c - b**2 / (4 * a), facts) / a) for c, b, a in (first, second))
    return [together(m) - together(centre), together(w) - width]


def _match(family: Family, kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> dict[str, Expr] | None:
    law = _pattern(family)
    equations = []
    for own, actual in ((law.lower, lower), (law.upper, upper)):
        if own != actual and (not free(own) or is_infinite(actual)):
            return None
        equations += [own - actual] if free(own) else []
    terms = {substitute(t, {_VARIABLE: kernel.variable}): c for t, c in _pattern_kernel(family).terms.items()}
    unknowns = {value for _, value in law.arguments}
    open_, spare = [t for t in terms if free(t) & unknowns], [t for t in kernel.terms if t not in terms]
    equations += [c - kernel.terms.get(statistic, ZERO) for statistic, c in terms.items() if statistic not in open_]
    for chosen in permutations(spare) if len(spare) == len(open_) else ():
        pairs = list(zip(open_, chosen, strict=True))
        same = [_same_statistic(own, actual, kernel.variable, facts) for own, actual in pairs]
        more = [*(e for each in same for e in each or ()), *(terms[own] - kernel.terms[t] for own, t in pairs)]
        if all(same) and (arguments := _solved(law, equations + more, facts)):
            return arguments
    return None


def _solved(law: Law, equations: list[Expr], facts: Facts) -> dict[str, Expr] | None:
    unknowns: set[Symbol] = {value for _, value in law.arguments}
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
