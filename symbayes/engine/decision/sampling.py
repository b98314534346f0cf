"""The sampling distribution of a statistic: of a sum by its generating function, of an extreme by its cdf."""

from dataclasses import replace

import sympy as sp
from sympy import Dummy, Expr, Symbol, Tuple

from ...algebra.facts import NEGATIVE, POSITIVE, Facts
from ...algebra.identities import Evaluated
from ...algebra.integrate import Range, integrate
from ...algebra.monotone import trend_of
from ...algebra.solve import solve
from ...algebra.tails import at_end
from ...algebra.terms import coefficients, expand_log, separate
from ...algebra.tidy import as_condition, tidy, together
from ...model.laws import FAMILIES, Family, Law
from ...notation.derivative import derivative, log_derivative
from ...notation.functions import power, substitute, ungroup
from ...notation.language import written
from ...notation.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Cases,
    Compare,
    Limit,
    OverSample,
    SampleMax,
    SampleSum,
    between,
    contains,
    free,
    is_infinite,
    is_piecewise,
)
from ...numeric.setting import MOST_MOMENTS, SumOfDraws, moments_of_a_sum
from ...proof.record import Step
from ...proof.statements import Sampled
from ...proof.writer import listing, text
from ...refusal import Refusal
from ..measure import Measure
from .study import Study


def statistic_of(study: Study, estimator: Expr) -> Symbol:
    """The one statistic that the estimator depends on. Its law is derived, and the estimator must exist all over it."""
    work, found = study.work, study.statistics_in(estimator)
    if len(found) > 1 or contains(estimator, OverSample):
        message = "this estimator is not a function of one sum or extreme, so its sampling distribution is not derived."
        raise Refusal("unsolved", message, "find")
    statistic = found[0] if found else study.likelihood.variable
    if statistic not in study.laws:
        meaning = work.statistics.get(statistic)
        law: Law | None = study.likelihood
        if meaning is not None:
            study.writer.heading("Sampling distribution")
            law = (_of_a_sum if isinstance(meaning, SampleSum) else _of_an_extreme)(study, statistic, meaning)
        study.laws[statistic] = Measure.of(law, study.facts.given(*law.support)) if law else None
        work.sampled[statistic] = (
            law.conditional
            if law
            else SumOfDraws(
                work.statistics[statistic].args[0],
                study.likelihood.variable,
                study.problem.size,
                study.likelihood.conditional,
            )
        )
        exist_everywhere(study, statistic, law)
    return statistic


def exist_everywhere(study: Study, statistic: Symbol, law: Law | None) -> None:
    """A condition on the data must hold at every sample, which it does if it does at the worst."""
    facts, work = study.facts, study.work
    inside = facts.given(*(law.support if law else work.sure_of_the_statistics))
    for condition in map(work.spelt_out, study.known.get("conditions", ())):
        condition = condition.weakened() if condition in work.attained else condition
        if not isinstance(condition, Compare) or statistic not in free(condition) or inside.decide(condition):
            continue
        trend = trend_of(condition.slack, statistic, inside)
        end = {POSITIVE: law.lower, NEGATIVE: law.upper}.get(trend) if law else None
        worst = None if end is None or is_infinite(end) else substitute(condition.slack, {statistic: end})
        op = condition.op.replace("<", ">") if law and law.is_discrete else ">="
        needs = None if worst is None else facts.open_conditions([as_condition(worst, op, facts)])
        if needs is None:
            fail = "fail" if end is not None else "may fail"
            message = f"the estimator needs {written(work.spelt_out(condition, True))}, which some samples {fail}."
            raise Refusal("infinite-loss" if end is not None else "unsolved", message, "find")
        if needs:
            study.needs += needs
            study.writer.say("The estimator exists for every sample if {}.", listing(needs))


def value_range(study: Study, term: Expr) -> tuple[Expr, Expr]:
    """Bounds on a function of one observation: its values at the ends if it is monotone, else what its sign says."""
    law, facts = study.likelihood, study.facts
    trend, signs = trend_of(term, law.variable, facts), facts.sign(term)
    if trend in (POSITIVE, NEGATIVE) and not is_piecewise(term):
        ends = [at_end(term, law.variable, end, side, facts) for side, end in ((-1, law.lower), (1, law.upper))]
        if not contains(Tuple(*ends), Limit):
            return (ends[0], ends[1]) if trend == POSITIVE else (ends[1], ends[0])
    is_indicator = isinstance(term, Cases) and term.args[1:] == (ONE, ZERO)
    return -INFINITY if -1 in signs else ZERO, ONE if is_indicator else INFINITY if 1 in signs else ZERO


def _generating(study: Study, term: Expr, s: Symbol, facts: Facts) -> Evaluated | None:
    """E[e^(s·term)]. For the statistic of an exponential family, e^(s·term) only moves the parameter."""
    law, theta = study.likelihood, study.theta
    if found := study.one_observation(sp.exp(s * term), facts):
        return found
    logarithm = expand_log(ungroup(law.density), facts)
    pieces = {f: c for f, c in separate(logarithm, law.variable, facts).items() if theta in free(c) | free(f)}
    constant, moved = pieces.pop(ONE, ZERO), Dummy("theta")
    if set(pieces) != {term} or theta in free(law.lower) | free(law.upper):
        return None
    ranged = facts.given(*between(study.truths[0], moved, study.truths[1]))
    solution = solve(substitute(pieces[term], {theta: moved}) - pieces[term] - s, moved, ranged)
    if solution is None:
        return None
    value = tidy(sp.exp(constant - substitute(constant, {theta: solution.root})), facts)
    return Evaluated(value, "a density of the same family integrates to 1")


def _of_a_sum(study: Study, statistic: Symbol, meaning: Expr) -> Law | None:
    """The family with the same mean and variance is tried, and kept if it has the same generating function."""
    term, n, writer = meaning.args[0], study.problem.size, study.writer
    lower, upper = value_range(study, term)
    side, end = (-1, upper) if is_infinite(lower) and not is_infinite(upper) else (1, lower)
    shift, s = ZERO if is_infinite(end) else n * end, study.letter("s", "t", "z")
    safe = (Compare(s, "<" if side > 0 else ">", ZERO),) * (not is_infinite(end))
    facts = study.facts.given(*safe)
    single = _generating(study, term, s, facts)
    if single is not None:
        slope = together(n * log_derivative(single.value, s))
        mean, variance = (tidy(together(substitute(e, {s: ZERO})), facts) for e in (slope, derivative(slope, s)))
        for family in (family for family in FAMILIES.values() if family.from_moments):
            named = _if_same(family, side * (mean - shift), variance, side * (slope - shift), (s, side), facts)
            if named is None or named.is_discrete != (study.likelihood.is_discrete or isinstance(term, Cases)):
                continue
            chain = study.chain(study.over(sp.exp(s * statistic), statistic), *safe)
            chain.then(
                "=", study.over(sp.exp(s * term), study.likelihood.variable) ** n, "independence", "independence"
            )
            writer.say("{} generating function of {} is", text("For {}, the", *safe) if safe else "The", statistic)
            writer.show(chain.then("=", tidy(power(single.value, n), facts), "identity", single.name))
            stated = Sampled(statistic, side * (statistic - shift), named)
            writer.say("This shows that {}.", Step(stated, "generating-function", conditions=study.where))
            return stated.of_the_statistic
    writer.say("The law of {} has no name, but its moments follow from those of one observation.", statistic)
    return None


def _if_same(
    family: Family, mean: Expr, variance: Expr, slope: Expr, at: tuple[Symbol, int], facts: Facts
) -> Law | None:
    (s, side), y = at, Dummy("y")
    assert family.from_moments is not None
    arguments = {name: together(value) for name, value in family.from_moments(mean, variance).items()}
    if any(value.has(sp.zoo, sp.nan) for value in arguments.values()):
        return None
    law = family.law(y, {name: tidy(value, facts) for name, value in arguments.items()})
    if not all(map(facts.decide, law.constraints)):
        return None
    own = Measure.of(law, facts.given(*law.support)).tidy_mean(sp.exp(side * s * y), facts)
    return law if own and together(side * log_derivative(own.value, s) - slope) is ZERO else None


def _of_an_extreme(study: Study, statistic: Symbol, meaning: Expr) -> Law:
    law, n, is_maximum = study.likelihood, study.problem.size, isinstance(meaning, SampleMax)
    x, inside = law.variable, replace(law, variable=statistic).support
    facts, measure = study.facts.given(*inside), Measure.of(law, study.facts)

    def beyond(end: Expr) -> Expr:
        """The chance that an observation is no more extreme."""
        ends = (law.lower, end) if is_maximum else (end, law.upper)
        found = integrate(ONE, measure.kernel, Range(*ends, law.is_discrete), facts)
        if found is None or law.atoms or meaning.args[0] != x:
            raise Refusal("unsolved", f"the distribution function of {x} has no closed form.", "find")
        return tidy(measure.constant * found.value, facts)

    whole = power(beyond(statistic), n)
    if law.is_discrete:
        density = whole - power(substitute(beyond(statistic), {statistic: statistic + (-1 if is_maximum else 1)}), n)
    else:
        density = tidy(n * power(beyond(statistic), n - 1) * substitute(law.density, {x: statistic}), facts)
    own = Law(statistic, density, law.lower, law.upper, law.is_discrete)
    study.known[statistic] = whole
    study.writer.say(
        "By independence, all {} observations are {} a given value of {} with probability {}.",
        n,
        "at most" if is_maximum else "at least",
        statistic,
        whole,
    )
    study.writer.say("So {}.", Step(Sampled(statistic, statistic, own), "extreme", conditions=study.where))
    return own


def sampling_mean(study: Study, function: Expr, statistic: Symbol, facts: Facts | None = None) -> Evaluated | None:
    """In closed form. Without a law, only polynomials have one."""
    measure, facts = study.laws[statistic], facts or study.facts
    if measure is not None:
        return measure.tidy_mean(function, facts)
    draws = study.work.sampled[statistic]
    assert isinstance(draws, SumOfDraws)
    if (polynomial := coefficients(ungroup(function), statistic, facts, MOST_MOMENTS)) is None:
        return None
    degree = max(k for k, c in enumerate(polynomial) if c is not ZERO or not k)
    singles = [study.one_observation(draws.term**k, facts) for k in range(1, degree + 1)]
    found = [single for single in singles if single]
    if len(found) < degree:
        return None
    moments = moments_of_a_sum([single.value for single in found], study.problem.size)
    value = sp.Add(*(c * moment for c, moment in zip(polynomial, moments, strict=False)))
    return Evaluated(
        tidy(together(value), facts), "moments of a sum", tuple(need for each in found for need in each.needs)
    )
