"""The Fisher information of one observation."""

from dataclasses import replace

import sympy as sp
from sympy import Expr, Symbol

from ..algebra.facts import Facts
from ..algebra.identities import Evaluated
from ..algebra.kernel import Kernel
from ..algebra.shape import score
from ..algebra.terms import canonical, separate
from ..algebra.tidy import tidy, together
from ..model.laws import Law
from ..notation.build import plus
from ..notation.derivative import derivative
from ..notation.functions import substitute, ungroup
from ..notation.nodes import (
    ONE,
    ZERO,
    Derivative,
    Group,
    Information,
    MeanGiven,
    Times,
    free,
    is_infinite,
    is_piecewise,
)
from ..proof.writer import ChainBuilder
from ..refusal import Refusal
from .measure import Measure
from .work import Work


def information_chain(work: Work, law: Law, theta: Symbol, conditions: tuple[Expr, ...], facts: Facts) -> ChainBuilder:
    """From I(θ) to its value."""
    sampling, measure = work.problem.density_of(law), Measure.of(law, facts)
    x, *given = sampling.args

    def mean(inner: Expr) -> Expr:
        return MeanGiven(inner, x, *given)

    chain = ChainBuilder(Information(theta, *given), conditions)
    chain.then("=", mean(Derivative(sp.log(sampling), theta, 1) ** 2), "information", "definition")
    if law.atoms and law.is_discrete:
        value = tidy(together(plus(*(derivative(p, theta) ** 2 / p for p, _ in law.components))), facts)
        return chain.then("=", value, "identity", "write out the sum")
    slope = score(Kernel.of(law.density, theta, facts))
    chain.then("=", mean(Group(slope) ** 2), "differentiate", "differentiate")
    function = slope**2
    if theta not in free(law.lower) | free(law.upper) and not is_piecewise(law.density, theta):
        function = -derivative(slope, theta)
        chain.then("=", mean(function), "information", "differentiate the score's mean, which is 0")
        first, second = (separate(part, x, facts) for part in (slope, function))
        if len(statistics := set(first) - {ONE}) == 1 and set(second) <= {ONE, *statistics}:
            (statistic,) = statistics  # its mean follows from that of the score
            value = second.get(ONE, ZERO) - second.get(statistic, ZERO) * first.get(ONE, ZERO) / first[statistic]
            reason = "the score has mean 0" if statistic in second else "a constant"
            return chain.then("=", tidy(together(value), facts), "expectation", reason)
    found = measure.mean(function, facts) if x in free(function) else Evaluated(function, "a constant")
    if found and all(map(facts.is_positive, found.needs)):
        return chain.then("=", tidy(together(tidy(found.value, facts)), facts), "identity", found.name)
    if found and any(facts.sign(need) <= {-1, 0} for need in found.needs):
        raise Refusal("invalid-parameter", f"the Fisher information about {theta} is infinite.", "prior")
    name = work.fresh("k", "j") if law.is_discrete else work.fresh("u", "v")
    integrand, ranged = substitute(Times(Group(slope) ** 2, law.density), {x: name}), replace(law, variable=name)
    return chain.then("=", ranged.accumulated(_centred(integrand, ranged, theta)), "expectation", "definition")


def _centred(integrand: Expr, law: Law, theta: Symbol) -> Expr:
    """Over the whole line, an integral of a function of u − θ is free of θ."""
    shifted = canonical(ungroup(substitute(integrand, {law.variable: law.variable + theta})))
    is_location = is_infinite(law.lower) and is_infinite(law.upper) and not law.is_discrete
    return substitute(integrand, {theta: ZERO}) if is_location and theta not in free(shifted) else integrand
