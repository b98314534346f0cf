"""Laws that are given by a recipe, made explicit: the mass of a truncated law, and the Jeffreys prior."""

from collections.abc import Iterable
from dataclasses import replace

import sympy as sp
from sympy import Expr, Symbol

from ..algebra.facts import Facts
from ..algebra.identities import Evaluated
from ..algebra.integrate import Range, added, integrate
from ..algebra.kernel import Kernel
from ..algebra.solve import solved_range
from ..algebra.substitution import antiderivative
from ..algebra.tails import at_end
from ..algebra.tidy import settled, tidy
from ..model.compound import mixture
from ..model.laws import Law
from ..model.problem import Problem
from ..model.schemes import Scheme
from ..notation.functions import substitute, ungroup
from ..notation.nodes import (
    ONE,
    ZERO,
    Call,
    Compare,
    Information,
    Limit,
    PriorDensity,
    Times,
    contains,
    covariates_in,
    free,
    is_infinite,
)
from ..proof.record import Heading, Step
from ..proof.statements import Relation
from ..proof.writer import ChainBuilder
from ..refusal import Refusal
from .information import information_chain
from .measure import Measure
from .work import Work


def with_jeffreys_ranges(problem: Problem) -> Problem:
    """The Jeffreys prior lives wherever the likelihood's own conditions hold."""

    def narrowed(law: Law) -> Law:
        if not (law.is_jeffreys and problem.likelihood):
            return law
        constraints = (c for each in problem.likelihoods for c in each.constraints)
        own = [c for c in constraints if free(c) & problem.parameters == {law.variable}]
        if not all(isinstance(condition, Compare) for condition in own):
            raise Refusal(
                "invalid-parameter", f"the Jeffreys prior needs {law.variable} to vary continuously.", "prior"
            )
        ends = valid_range(own, law.variable, law.lower, law.upper, Facts(problem.conditions))
        if ends is None and is_infinite(law.lower) and is_infinite(law.upper):
            raise Refusal("unsolved", "give the range of the Jeffreys prior, as in Truncated(Jeffreys, 0, 1).", "prior")
        return replace(law, lower=ends[0], upper=ends[1]) if ends else law

    return problem.with_laws(narrowed)


def valid_range(
    constraints: Iterable[Expr], theta: Symbol, lower: Expr, upper: Expr, facts: Facts
) -> tuple[Expr, Expr] | None:
    """Where a law's constraints hold. In a product such as θ(1 − θ), each factor is meant to be positive."""
    slacks = (condition.slack for condition in constraints if isinstance(condition, Compare))
    bases = (
        factor.as_base_exp()[0]
        for slack in slacks
        for factor in (sp.Mul.make_args(slack) if slack.as_coeff_Mul()[0] > 0 else [slack])
    )
    return solved_range((b for b in bases if theta in free(b) and not facts.is_positive(b)), theta, lower, upper, facts)


def make_explicit(work: Work) -> None:
    work.problem = work.problem.with_laws(lambda law: _with_mass(work, law))
    work.problem = work.problem.with_laws(lambda law: _jeffreys(work, law) if law.is_jeffreys else law)
    if scheme := work.problem.scheme:
        work.problem = replace(work.problem, scheme=replace(scheme, survival=_survival(work, scheme)))


def _survival(work: Work, scheme: Scheme) -> Expr:
    law, facts = work.problem.likelihoods[0], work.facts
    x, name = law.variable, work.fresh("k", "j") if law.is_discrete else work.fresh("u", "v")
    is_moving = scheme.failed != 1 and free(law.lower) & work.problem.parameters
    if law.has_point_masses or is_moving or (scheme.last is not ZERO and covariates_in(law.density)):
        raise Refusal("unsolved", "this scheme is not supported for this likelihood.", "sampling")
    whole = replace(law, variable=name, density=law.at(law.density, name), components=())
    beyond = replace(whole, lower=x + int(law.is_discrete))
    integral, facts = beyond.accumulated(whole.density), facts.given(*whole.support)
    found = _mass(whole, beyond, facts)
    if found is None or contains(found.value, Call):  # an elementary form is better than a special function
        found = _by_antiderivative(whole, x, facts) or found
    work.writer.heading("Survival function")
    work.writer.say("The chance that a unit outlasts {} is", x)
    chain = ChainBuilder(work.problem.survival_of(x)).then("=", integral, "survival", "definition")
    work.writer.show(chain.then("=", found.value, "identity", found.name) if found else chain)
    work.know(Compare(chain.last, ">", ZERO))
    return chain.last


def _by_antiderivative(law: Law, x: Symbol, facts: Facts) -> Evaluated | None:
    found = None if law.is_discrete else antiderivative(ungroup(law.density), law.variable, facts)
    top = None if found is None else at_end(found, law.variable, law.upper, 1, facts)
    if top is None or is_infinite(top) or contains(top, Limit):
        return None
    return Evaluated(tidy(top - substitute(found, {law.variable: x}), facts), "the chain rule, reversed")


def _with_mass(work: Work, law: Law) -> Law:
    problem, is_sampled = work.problem, law.variable in work.problem.sizes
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
    mass = replace(law, variable=name).accumulated(law.at(law.whole.density, name))
    whole = replace(law.whole, variable=name, density=law.at(law.whole.density, name), components=())
    if (found := _mass(whole, law, work.facts.given(*whole.support))) is not None:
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
    law, *others = problem.samples_about(theta)
    if others or covariates_in(law.density):
        raise Refusal("unsolved", "the Jeffreys prior is derived for one sample of like observations.", "prior")
    facts = work.facts
    inside = () if problem.hierarchy else prior.support
    if Heading("The Jeffreys prior") not in writer.blocks:
        writer.heading("The Jeffreys prior")
    writer.say("The Fisher information of one observation about {} is", theta)
    chain = information_chain(work, law, theta, inside, facts)
    name, information = Information(theta, *problem.density_of(law).args[1:]), chain.last
    writer.show(chain)
    if theta in free(law.lower) | free(law.upper):
        writer.say(
            "The support moves with {}, so the model is not regular, and this is the definition taken formally.", theta
        )
    if problem.scheme:
        writer.say("This is the information in a complete observation; the sampling scheme is not taken into account.")
    if information is ZERO:
        raise Refusal(
            "invalid-parameter", f"the Fisher information about {theta} is 0, so there is no Jeffreys prior.", "prior"
        )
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
