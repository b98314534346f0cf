"""Laws that are given by a recipe, made explicit: the mass of a truncated law, and the Jeffreys prior."""

from collections.abc import Callable
from dataclasses import replace

import sympy as sp
from sympy import Expr, Symbol

from ..algebra.facts import Facts
from ..algebra.identities import Evaluated
from ..algebra.integrate import Range, added, integrate
from ..algebra.kernel import Kernel
from ..algebra.shape import score
from ..algebra.solve import solved_range
from ..algebra.terms import canonical, separate
from ..algebra.tidy import settled, tidy, together
from ..model.compound import mixture
from ..model.laws import Law
from ..model.problem import Problem
from ..notation.derivative import derivative
from ..notation.functions import substitute, ungroup
from ..notation.nodes import (
    ONE,
    ZERO,
    Compare,
    Derivative,
    Group,
    Information,
    MeanGiven,
    PriorDensity,
    Times,
    free,
    is_infinite,
    is_piecewise,
)
from ..proof.record import Heading, Step
from ..proof.statements import Relation
from ..proof.writer import ChainBuilder
from ..refusal import Refusal
from .measure import Measure
from .work import Work


def with_jeffreys_ranges(problem: Problem) -> Problem:
    """The Jeffreys prior lives wherever the likelihood's own conditions hold."""

    def narrowed(law: Law) -> Law:
        if not (law.is_jeffreys and problem.likelihood):
            return law
        own = [c for c in problem.likelihood.constraints if free(c) & problem.parameters == {law.variable}]
        slacks = [condition.slack for condition in own if isinstance(condition, Compare)]
        ends = solved_range(slacks, law.variable, law.lower, law.upper, Facts(problem.conditions))
        if ends is None or len(slacks) < len(own):
            advice = "Give its range, as in Truncated(Jeffreys, 0, oo)" if ends is None else "It must vary continuously"
            raise Refusal("unsolved", f"there is no Jeffreys prior for {law.variable} here. {advice}.", "prior")
        return replace(law, lower=ends[0], upper=ends[1])

    return problem.with_laws(narrowed)


def make_explicit(work: Work) -> None:
    work.problem = work.problem.with_laws(lambda law: _with_mass(work, law))
    work.problem = work.problem.with_laws(lambda law: _jeffreys(work, law) if law.is_jeffreys else law)


def _with_mass(work: Work, law: Law) -> Law:
    problem, is_sampled = work.problem, law is work.problem.likelihood
    law = replace(law, lower=settled(law.lower, work.facts), upper=settled(law.upper, work.facts))
    if law.whole and not is_sampled and not law.symbols & problem.parameters:
        return replace(law, density=law.whole.density, whole=None)  # its mass is a constant factor
    return _normalised(work, law)


def _normalised(work: Work, law: Law) -> Law:
    if any(part.whole for _, part in law.components):
        return mixture((weight, _normalised(work, part)) for weight, part in law.components)
    if law.whole is None:
        return law
    name = work.fresh("k", "j") if law.is_discrete else work.fresh("u", "v")
    mass = replace(law, variable=name).accumulated(substitute(law.whole.density, {law.variable: name}))
    if (found := _mass(law.whole, law, work.facts)) is not None:
        work.writer.say("Truncation divides the {} by", "mass function" if law.is_discrete else "density")
        work.writer.show(ChainBuilder(mass).then("=", found.value, "identity", found.name))
        work.know(Compare(mass := found.value, ">", ZERO))
    return replace(law, density=Times(1 / mass, law.whole.density))


def _mass(whole: Law, cut: Law, facts: Facts) -> Evaluated | None:
    """Directly, or as 1 less what is cut off."""
    measure, gap = Measure.of(whole, facts), int(whole.is_discrete)

    def over(lower: Expr, upper: Expr) -> Evaluated | None:
        found = integrate(ONE, measure.kernel, Range(lower, upper, whole.is_discrete), facts)
        return found if found and all(map(facts.is_positive, found.needs)) else None

    found = added([(measure.constant, over(cut.lower, cut.upper))])
    if whole.is_discrete or found is None:
        tails = [over(whole.lower, cut.lower - gap)] if cut.lower != whole.lower else []
        tails += [over(cut.upper + gap, whole.upper)] if cut.upper != whole.upper else []
        rest = added([(ONE, Evaluated(ONE, "1 less the rest")), *((-measure.constant, tail) for tail in tails)])
        found = replace(rest, name="1 less the rest") if rest else found
    return found and replace(found, value=tidy(found.value, facts))


def _jeffreys(work: Work, prior: Law) -> Law:
    problem, theta, writer = work.problem, prior.variable, work.writer
    law = problem.likelihood
    assert law is not None
    x, facts, sampling = law.variable, work.facts, problem.density_of(law)
    given = sampling.args[1:]
    name = Information(theta, *given)
    inside = () if problem.hierarchy else prior.support
    if Heading("The Jeffreys prior") not in writer.blocks:
        writer.heading("The Jeffreys prior")
    writer.say("The Fisher information of one observation about {} is", theta)
    chain = ChainBuilder(name, inside)
    chain.then("=", MeanGiven(Derivative(sp.log(sampling), theta, 1) ** 2, x, *given), "information", "definition")
    information = _information(work, law, theta, chain, lambda inner: MeanGiven(inner, x, *given))
    writer.show(chain)
    if information is ZERO:
        raise Refusal("invalid-parameter", f"the data hold no information about {theta}.", "prior")
    density = Kernel.of(sp.sqrt(information), theta, facts).expr
    if free(density) & problem.parameters - {theta}:
        raise Refusal(
            "unsolved", f"the information about {theta} does not separate from the other parameters.", "prior"
        )
    if not problem.hierarchy:
        writer.say("So the prior is")
        chain = ChainBuilder(PriorDensity(theta), inside)
        chain.then("propto", sp.sqrt(name), "jeffreys", "Jeffreys' rule")
        writer.show(chain.then("propto", density, "substitute", "substitute"))
    else:
        rest = Step(Relation(sp.sqrt(name), "=", sp.sqrt(information)), "jeffreys")
        writer.say("With the other parameters held fixed, {} is proportional to {}.", rest, density)
    return replace(prior, density=density)


def _information(work: Work, law: Law, theta: Symbol, chain: ChainBuilder, mean: Callable[[Expr], Expr]) -> Expr:
    x, facts, measure = law.variable, work.facts, Measure.of(law, work.facts)
    if law.atoms and law.is_discrete:
        value = tidy(together(sp.Add(*(derivative(p, theta) ** 2 / p for p, _ in law.components))), facts)
        return chain.then("=", value, "identity", "write out the sum").last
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
            return chain.then("=", tidy(together(value), facts), "expectation", reason).last
    found = measure.mean(function, facts) if x in free(function) else Evaluated(function, "a constant")
    if found and all(map(facts.is_positive, found.needs)):
        return chain.then("=", tidy(together(tidy(found.value, facts)), facts), "identity", found.name).last
    if found and any(facts.sign(need) <= {-1, 0} for need in found.needs):
        raise Refusal("invalid-parameter", f"the Fisher information about {theta} is infinite.", "prior")
    name = work.fresh("k", "j") if law.is_discrete else work.fresh("u", "v")
    integrand, ranged = substitute(Times(Group(slope) ** 2, law.density), {x: name}), replace(law, variable=name)
    return chain.then("=", ranged.accumulated(_centred(integrand, ranged, theta)), "expectation", "definition").last


def _centred(integrand: Expr, law: Law, theta: Symbol) -> Expr:
    """Over the whole line, an integral of a function of u − θ is free of θ."""
    shifted = canonical(ungroup(substitute(integrand, {law.variable: law.variable + theta})))
    is_location = is_infinite(law.lower) and is_infinite(law.upper) and not law.is_discrete
    return substitute(integrand, {theta: ZERO}) if is_location and theta not in free(shifted) else integrand
