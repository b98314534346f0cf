"""The distribution of a new observation."""

from dataclasses import replace
from itertools import islice, permutations

import sympy as sp
from sympy import Expr, Symbol

from ...algebra.facts import NEGATIVE, POSITIVE, Facts
from ...algebra.identities import Evaluated
from ...algebra.integrate import Range, normaliser
from ...algebra.kernel import Kernel
from ...algebra.monotone import trend_of
from ...algebra.solve import solved_range
from ...algebra.tails import at_end
from ...algebra.terms import powers, product, size
from ...algebra.tidy import tidy, together
from ...model.laws import FAMILIES, Law
from ...notation.functions import substitute
from ...notation.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Density,
    Expectation,
    MeanGiven,
    Predictive,
    Times,
    between,
    covariates_in,
    free,
)
from ...proof.record import Result, Step
from ...proof.statements import Predicted
from ...proof.writer import ChainBuilder, listing
from ...refusal import Refusal
from ..averaging import mean_given
from ..joint import regrouped_in
from ..recognise import recognise
from ..result import readable_law
from .study import Study

_ORDERS_TRIED = 6


def _law_of_the_next(study: Study, stated: Law | None) -> Law:
    problem, work = study.problem, study.work
    if stated is not None:
        return stated
    if problem.more or covariates_in(study.likelihood.density):
        raise Refusal("bad-input", "say what to predict, as in predictive(y ~ Poisson(2*theta)).", "find")
    law, y = study.likelihood, work.fresh("y", "z", "w")
    return replace(law, variable=y, density=law.at(law.density, y), components=(), family=None, whole=None)


def predictive(study: Study, stated: Law | None) -> Result:
    work, writer, posterior, theta = study.work, study.writer, study.posterior, study.theta
    law = _law_of_the_next(study, stated)
    y, problem = law.variable, study.problem
    work.letters.append(y)
    if problem.is_general:
        raise Refusal("unsolved", "a prediction needs a particular distribution.", "find")
    slacks = [c.slack for c in between(law.lower, y, law.upper) if free(c) & problem.parameters]
    ends = [
        _farthest(study, end, side) if free(end) & problem.parameters else end
        for side, end in ((-1, law.lower), (1, law.upper))
    ]
    outline = Law(y, ONE, ends[0], ends[1], law.is_discrete, atoms=law.atoms)
    fixed = tuple(c for c in law.constraints if not free(c) & problem.parameters)
    conditions, name = (*outline.support, *fixed), Predictive(y)
    facts, density = work.facts.given(*conditions), law.bounded_by(problem.parameters)
    writer.heading("Prediction")
    density = _given_the_last(study, density, conditions, facts)
    writer.say("A new observation {} has the {}", y, "mass function" if law.is_discrete else "density")
    work.functions[name] = Expectation(density, theta)
    chain = ChainBuilder(name, conditions).given(work.functions[name], "definition", "definition")
    found = _mean(study, law.density if slacks and not problem.hierarchy else density, slacks, facts)
    found = found or (None if slacks else _in_another_order(study, law.density, facts))
    if found is None or not all(map(facts.is_positive, found.needs)):
        writer.show(
            chain.then("=", posterior.law.accumulated(Times(density, Density(theta))), "expectation", "written out")
        )
        result = replace(outline, density=Expectation(density, theta))
        return Result(name, result.density, result.density, law=result)
    value = tidy(found.value, facts)
    result = _named(replace(outline, density=value), facts)
    value = min((value, result.density), key=size) if result.family != "Bernoulli" else value
    writer.show(chain.then("=", value, "identity", found.name))
    if result.family:
        writer.say("So {}.", Step(Predicted(result), "kernel", conditions=fixed))
    particular = study.numbers.with_numbers(result)
    if result.family and study.numbers.is_complete and particular.arguments != result.arguments:
        writer.say(
            "With the numbers above, {}.",
            Step(Predicted(readable_law(particular, study.numbers)), "substitute", at_data=True),
        )
    return Result(name, value, value, law=particular)


def _named(law: Law, facts: Facts) -> Law:
    y = law.variable
    if law.is_discrete and (law.lower, law.upper) == (ZERO, ONE):
        return FAMILIES["Bernoulli"].law(y, {"p": tidy(substitute(law.density, {y: ONE}), facts)})
    if law.atoms or not (match := recognise(Kernel.of(law.density, y, facts), law.lower, law.upper, law, facts)):
        return law
    spelt = {("var" if name == "sd" else name): v**2 if name == "sd" else v for name, v in match[1].items()}
    return match[0].law(y, {name: min((v, tidy(together(v), facts)), key=size) for name, v in spelt.items()})


def _farthest(study: Study, end: Expr, side: int) -> Expr:
    """How far a bound that moves with the parameter can reach."""
    law, facts = study.posterior.law, study.work.facts
    trend = trend_of(end, study.theta, facts)
    if trend not in (POSITIVE, NEGATIVE) or free(end) & study.problem.parameters != {study.theta}:
        return side * INFINITY
    way = side * max(trend)
    return at_end(end, study.theta, law.upper if way > 0 else law.lower, way, facts)


def _mean(study: Study, density: Expr, slacks: list[Expr], facts: Facts) -> Evaluated | None:
    """Over the values of the parameter that could give the new observation."""
    posterior, law = study.posterior, study.posterior.law
    if not slacks or study.problem.hierarchy:
        return posterior.mean(density, facts)
    ends = (
        None if posterior.parts or law.is_discrete else solved_range(slacks, study.theta, law.lower, law.upper, facts)
    )
    return replace(posterior, law=replace(law, lower=ends[0], upper=ends[1])).mean(density, facts) if ends else None


def _in_another_order(study: Study, density: Expr, facts: Facts) -> Evaluated | None:
    """Over all the parameters at once, in any order of integration that closes."""
    joint = study.work.joint
    if joint is None or joint.slacks or any(law.has_point_masses for law in joint.laws):
        return None

    def total(weight: Expr, laws: tuple[Law, ...]) -> Expr | None:
        for k, law in enumerate(laws):
            kernel, span = Kernel.of(weight, law.variable, facts), Range(law.lower, law.upper, law.is_discrete)
            found = normaliser(Kernel(law.variable, kernel.terms), span, facts)
            if found is None or not all(map(facts.is_positive, found.needs)):
                return None
            weight = _completed(kernel.constant * found.value, [each.variable for each in laws[k + 1 :]], facts)
        return weight

    for laws in islice(permutations(joint.laws), _ORDERS_TRIED):
        if (above := total(density * joint.weight, laws)) and (below := total(joint.weight, laws)):
            return Evaluated(above / below, "integrate in the other order")
    return None


def _completed(value: Expr, variables: list[Symbol], facts: Facts) -> Expr:
    """With the squares in its exponent completed."""
    return product({b: regrouped_in(e, variables, facts) if b is sp.E else e for b, e in powers(value, facts).items()})


def _given_the_last(study: Study, density: Expr, conditions: tuple[Expr, ...], facts: Facts) -> Expr:
    """The density averaged over the parameters that were integrated out."""
    for step in study.work.eliminations:
        variable, given = step.inner.law.variable, [law.variable for law in step.after.laws]
        if variable in free(density):
            node, found = MeanGiven(density, variable, *given), mean_given(study.work, density, step, facts)
            density = node
            if found and all(map(facts.is_positive, found.needs)):
                density = tidy(_completed(found.value, given, facts), facts)
                study.writer.say("Given {}, the mean over {} is", listing(given), variable)
                study.writer.show(ChainBuilder(node, conditions).then("=", density, "identity", found.name))
    return density
