"""The distribution of a new observation."""

from dataclasses import replace

import sympy as sp
from sympy import Expr

from ...algebra.facts import NEGATIVE, POSITIVE, Facts
from ...algebra.identities import Evaluated
from ...algebra.kernel import Kernel
from ...algebra.solve import solved_range
from ...algebra.tails import at_end
from ...algebra.terms import powers, product
from ...algebra.tidy import tidy, together
from ...model.laws import Law
from ...notation.derivative import derivative
from ...notation.nodes import (
    INFINITY,
    ONE,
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
    if found is None or not all(map(facts.is_positive, found.needs)):
        writer.show(
            chain.then("=", posterior.law.accumulated(Times(density, Density(theta))), "expectation", "written out")
        )
        result = replace(outline, density=Expectation(density, theta))
        return Result(name, result.density, result.density, law=result)
    value = tidy(found.value, facts)
    writer.show(chain.then("=", value, "identity", found.name))
    result = replace(outline, density=value)
    if not law.atoms and (match := recognise(Kernel.of(value, y, facts), ends[0], ends[1], outline, facts)):
        family, arguments = match
        arguments = {
            "var" if k == "sd" else k: tidy(together(v**2 if k == "sd" else v), facts) for k, v in arguments.items()
        }
        result = family.law(y, arguments)
        writer.say("So {}.", Step(Predicted(result), "kernel", conditions=fixed))
    particular = study.numbers.with_numbers(result)
    if result.family and study.numbers.is_complete and particular.arguments != result.arguments:
        writer.say(
            "With the numbers above, {}.",
            Step(Predicted(readable_law(particular, study.numbers)), "substitute", at_data=True),
        )
    return Result(name, value, value, law=particular)


def _farthest(study: Study, end: Expr, side: int) -> Expr:
    """How far a bound that moves with the parameter can reach."""
    law, facts = study.posterior.law, study.work.facts
    trend = facts.sign(derivative(end, study.theta))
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


def _given_the_last(study: Study, density: Expr, conditions: tuple[Expr, ...], facts: Facts) -> Expr:
    """The density averaged over the parameters that were integrated out."""
    for step in study.work.eliminations:
        variable, given = step.inner.law.variable, [law.variable for law in step.after.laws]
        if variable in free(density):
            node, found = MeanGiven(density, variable, *given), mean_given(study.work, density, step, facts)
            density = node
            if found and all(map(facts.is_positive, found.needs)):
                factors = powers(found.value, facts)
                completed = {b: regrouped_in(e, given, facts) if b is sp.E else e for b, e in factors.items()}
                density = tidy(product(completed), facts)
                study.writer.say("Given {}, the mean over {} is", listing(given), variable)
                study.writer.show(ChainBuilder(node, conditions).then("=", density, "identity", found.name))
    return density
