"""Bias, risk, Bayes risk and posterior risk."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce

import sympy as sp
from sympy import Expr, Symbol

from ...algebra.facts import Facts
from ...algebra.kernel import Kernel
from ...algebra.solve import solve
from ...algebra.tails import BOUNDED, End, Unknown, convergence
from ...algebra.terms import expand, separate, size
from ...algebra.tidy import as_condition, shortest, tidy
from ...model.laws import Law
from ...model.losses import GUESS, TRUTH
from ...notation.functions import substitute, ungroup
from ...notation.language import written
from ...notation.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Accumulation,
    Cases,
    Compare,
    Converges,
    Density,
    Expectation,
    Group,
    Interval,
    MeanGiven,
    NoValue,
    OfTruth,
    Plus,
    Root,
    TheEstimator,
    Ties,
    Times,
    VarianceGiven,
    between,
    contains,
    denominators,
    free,
    is_infinite,
    parts,
)
from ...numeric.setting import with_explicit_means
from ...proof.record import Result, Step
from ...proof.statements import Relation
from ...proof.writer import ChainBuilder, listing
from ...refusal import Refusal
from ..expectations import finite_when
from ..measure import Measure
from ..result import evaluated, valued
from ..work import Case
from .sampling import sampling_mean, statistic_of
from .scored import scored_estimator
from .study import Study


@dataclass(frozen=True)
class Mean:
    value: Expr  # a closed form, ∞, or the mean itself
    needs: tuple[Expr, ...] = ()  # for it to be finite
    reason: str = ""


def mean_of(study: Study, function: Expr, statistic: Symbol, *conditions: Expr) -> Mean:
    facts, measure = study.facts.given(*conditions), study.laws[statistic]
    if statistic not in free(function):
        return Mean(function, (), "a constant")
    for side, end in ((-1, measure.law.lower), (1, measure.law.upper)) if measure and measure.law.is_discrete else ():
        if not is_infinite(end) and substitute(ungroup(function), {statistic: end}).has(sp.zoo, sp.nan):
            if _is_bounded_near(function, End(statistic, end, side, facts)):
                message = f"the loss has no value at {statistic} = {written(end)}. Give it one with piecewise(...)."
                raise Refusal("bad-input", message, "find")
            return Mean(INFINITY, (), f"{statistic} = {written(end)} has positive probability")
    if measure and not measure.law.is_discrete and (pole := _inner_pole(function, measure, facts)) is not None:
        return Mean(INFINITY, (), f"the integral diverges at {statistic} = {written(pole)}")
    found = sampling_mean(study, function, statistic, facts)
    tails = found.needs if found else _tails(function, measure, facts)
    needs = facts.open_conditions(as_condition(need, ">", facts) for need in tails)
    if needs is None:
        return Mean(INFINITY, (), "the integral diverges")
    if found is None and measure is None:
        raise Refusal("unsolved", f"this mean needs the law of {statistic}, which has no closed form.", "find")
    return (
        Mean(shortest(found.value, facts), needs, found.name) if found else Mean(study.over(function, statistic), needs)
    )


def _is_bounded_near(function: Expr, approach: End) -> bool:
    """As 0·log 0 is."""
    with suppress(Unknown):
        return approach.compare(approach.leading(function)[1], BOUNDED) <= 0
    return False


def _inner_pole(function: Expr, measure: Measure, facts: Facts) -> Expr | None:
    """A place inside the range, however unlikely, at which the function grows at least as 1/x does at 0."""
    law = measure.law
    for base in denominators(ungroup(function), law.variable):
        root = solve(base, law.variable, facts)
        if root and not root.conditions and all(map(facts.decide, between(law.lower, root.root, law.upper))):
            with suppress(Unknown):
                approach = End(law.variable, root.root, -1, facts)
                if approach.compare(approach.leading(function)[1], (ZERO, ONE, ZERO)) >= 0:
                    return root.root
    return None


def _tails(function: Expr, measure: Measure | None, facts: Facts) -> list[Expr]:
    """What the ends are known to need."""
    if measure is None or measure.parts:
        return []
    inside = facts.given(*measure.law.support)
    terms = separate(ungroup(function), measure.law.variable, inside)
    kernels = (measure.kernel * Kernel.of(term, measure.law.variable, inside) for term in terms)
    return [need for kernel in kernels for need in convergence(kernel, measure.range, inside, {}) or ()]


def _defined(study: Study, stems: tuple[str, ...], value: Expr) -> tuple[Expr, ChainBuilder]:
    name = OfTruth(study.work.fresh(*stems).name, study.theta)
    study.work.functions[name] = value
    return name, study.chain(name).given(value, "definition", "definition")


def _finish(study: Study, chain: ChainBuilder, mean: Mean) -> None:
    if not isinstance(mean.value, MeanGiven):
        chain.provided(*mean.needs).then("=", mean.value, "identity", "{}", mean.reason)
    study.writer.show(chain)
    if mean.needs:
        study.writer.say("This formula needs {}.", listing(mean.needs))
    if isinstance(mean.value, MeanGiven):
        study.writer.say("This has no closed form here.")


def bias(study: Study) -> Result:
    if "bias" not in study.known:
        estimator = scored_estimator(study)
        statistic, estimand = statistic_of(study, estimator), study.problem.estimand
        mean = mean_of(study, estimator, statistic)
        study.writer.heading("Bias")
        study.writer.say("The bias is")
        name, chain = _defined(study, ("b", "B"), Plus(study.over(TheEstimator(estimator), statistic), -estimand))
        if mean.value is not INFINITY:
            chain.provided(*mean.needs).then(
                "=", Plus(study.over(estimator, statistic), -estimand), "substitute", "substitute"
            )
        value = mean.value - estimand
        if mean.value is INFINITY and -1 in study.facts.given(*study.work.sure_of_the_statistics).sign(estimator):
            raise Refusal("infinite-loss", "the estimator has no mean, and so no bias.", "find")
        if not (mean.value is INFINITY or isinstance(mean.value, MeanGiven)):
            chain.provided(*mean.needs).then("=", Plus(mean.value, -estimand), "identity", "{}", mean.reason)
            mean = Mean(value := shortest(tidy(value, study.facts), study.facts), mean.needs, "simplify")
        _finish(study, chain, mean)
        study.known["bias"] = study.result(name, INFINITY if mean.value is INFINITY else value, mean.needs), mean
    return study.known["bias"][0]


def scoring_loss(study: Study, estimator: Expr) -> Expr:
    loss = study.problem.risk_loss or study.problem.loss
    if loss.vanishing is not None:
        message = (
            "zero_one without a width gives every estimator the risk 1. Score under another loss with `risk_loss`."
        )
        raise Refusal("bad-input", message, "find")
    return loss(study.problem.estimand, estimator)


def _keep_the_loss_defined(study: Study, loss: Expr, statistic: Symbol) -> None:
    """The constants of a typed estimator are taken to be positive where a logarithm in the loss needs that."""
    measure, typed = study.laws[statistic], study.problem.scored
    facts = study.facts.given(*measure.law.support if measure else ())
    logged = [part.args[0] for part in parts(loss) if isinstance(part, sp.log) and -1 in facts.sign(part.args[0])]
    constants = sorted(free(typed) & set(study.problem.constants), key=str) if typed is not None else []
    needs = facts.open_conditions(Compare(c, ">", ZERO) for c in constants if any(c in free(e) for e in logged))
    if needs and not any(-1 in facts.given(*needs).sign(each) for each in logged):
        study.needs += needs
        study.writer.say("The loss needs {}.", listing(needs))


def risk(study: Study) -> Result:
    if "risk" in study.known:
        return study.known["risk"]
    estimator, problem = scored_estimator(study), study.problem
    statistic, loss = statistic_of(study, estimator), scoring_loss(study, estimator)
    _keep_the_loss_defined(study, loss, statistic)
    mean = mean_of(study, loss, statistic)
    is_squared = expand(ungroup((problem.risk_loss or problem.loss).formula) - (TRUTH - GUESS) ** 2) is ZERO
    is_split = (
        is_squared
        and statistic in free(estimator)
        and not (mean.value is INFINITY or isinstance(mean.value, MeanGiven))
    )
    offset = bias(study) if is_split else None
    study.writer.heading("Risk")
    if problem.risk_loss:
        study.writer.say(
            "Under {} the risk is", f"{problem.risk_loss.name} loss" if problem.risk_loss.name else "the scoring loss"
        )
    else:
        study.writer.say("The risk is")
    name, chain = _defined(study, ("R", "Q"), study.over(scoring_loss(study, TheEstimator(estimator)), statistic))
    if offset is None and mean.value is not INFINITY:
        chain.provided(*mean.needs).then("=", study.over(loss, statistic), "substitute", "substitute")
    elif offset is not None:
        centred = Plus(TheEstimator(estimator), -study.over(TheEstimator(estimator), statistic))
        spread = VarianceGiven(centred**2, statistic, study.theta)
        square = mean_of(study, estimator**2, statistic).value - (offset.general + problem.estimand) ** 2
        variance = shortest(tidy(square, study.facts), study.facts)
        chain.provided(*mean.needs).then(
            "=", Plus(spread, offset.meaning**2), "decompose", "variance plus squared bias"
        )
        parts_ = Plus(variance, *[Group(offset.general) ** 2] * (offset.general is not ZERO))
        chain.then("=", parts_, "identity", "the moments of {}", statistic)
        short = min((mean.value, tidy(ungroup(parts_), study.facts)), key=size)
        mean = Mean(short if size(short) < size(parts_) - 2 else parts_, mean.needs, "simplify")
    _finish(study, chain, mean)
    study.known["risk"] = study.result(name, ungroup(mean.value), mean.needs)
    valid = (c for c in (*study.where, *mean.needs) if isinstance(c, Compare))
    study.work.curves["risk"] = (reduce(lambda inner, c: Cases(c, inner, NoValue()), valid, mean.value), study.values)
    return study.known["risk"]


def _over_the_prior(prior: Law, function: Expr) -> Expr:
    if prior.has_point_masses and prior.components:
        return Plus(*(Times(weight, _over_the_prior(part, function)) for weight, part in prior.components))
    if prior.atoms:
        return substitute(function, {prior.variable: prior.lower})
    return prior.accumulated(Times(function, prior.density))


def prior_mean(study: Study, prior: Law, function: Expr, facts: Facts) -> tuple[Expr, Mean]:
    """The mean over the prior as an integral, and its value."""
    facts = facts.given(*prior.support)
    measure = Measure.of(prior, facts)
    if prior.has_point_masses:  # an atom takes the place of θ in the sampling law too
        function = with_explicit_means(function, study.work.sampled)
    whole = _over_the_prior(prior, function)
    found = None if contains(function, (MeanGiven, Accumulation)) else measure.tidy_mean(function, facts)
    if not prior.is_normalised:
        total = measure.tidy_mean(ONE, facts)
        tails = total.needs if total else convergence(measure.kernel, measure.range, facts, {})
        if tails is None or not all(map(facts.is_positive, tails)):
            raise Refusal("bad-input", "a Bayes risk is a mean over the prior, which must be proper.", "find")
        whole /= prior.accumulated(prior.density)
        found = found and total and replace(found, value=tidy(found.value / total.value, facts))
    needs = facts.open_conditions(
        as_condition(need, ">", facts) for need in (found.needs if found else _tails(function, measure, facts))
    )
    if needs is None:
        return whole, Mean(INFINITY, (), "the integral diverges")
    return whole, Mean(shortest(found.value, facts), needs, found.name) if found else Mean(whole, needs)


def bayes_risk(study: Study) -> Result:
    own, work, prior = risk(study), study.work, study.problem.prior
    everywhere = Facts((*study.problem.conditions, *prior.support))
    about_theta = [c for c in own.conditions if study.theta in free(c) and not everywhere.decide(c)]
    if about_theta or own.general is INFINITY:
        if own.general is not INFINITY:
            raise Refusal(
                "unsolved", f"the risk is derived only for {written(about_theta[0])}, not over the whole prior.", "find"
            )
        study.writer.say("So the Bayes risk is infinite too.")
        return Result(own.meaning, INFINITY, INFINITY, own.conditions, INFINITY)
    fixed = tuple(c for c in own.conditions if study.theta not in free(c))
    whole, mean = prior_mean(study, prior, own.general, study.facts.given(*fixed))
    study.writer.heading("Bayes risk")
    study.writer.say("Averaging the risk over the prior,")
    name = work.fresh("r", "r_B")
    work.functions[name] = whole
    is_by_name = prior.has_point_masses and prior.is_normalised
    shown = _over_the_prior(prior, own.meaning) if is_by_name else whole
    chain = ChainBuilder(name, (*fixed, *mean.needs)).given(shown, "definition", "definition")
    study.writer.show(chain if mean.value == whole else chain.then("=", mean.value, "identity", "{}", mean.reason))
    if mean.needs:
        study.writer.say("This formula needs {}.", listing(mean.needs))
    result = study.result(name, mean.value, (*(c for c in fixed if c not in study.where), *mean.needs))
    return replace(result, conditions=tuple(c for c in result.conditions if study.theta not in free(c)))


def posterior_risk(study: Study) -> Result:
    work, task, problem, numbers = study.work, study.task, study.problem, study.numbers
    assert task is not None
    if problem.rule == "minimax":
        raise Refusal("unsolved", "the posterior risk is derived for the rule of least expected loss.", "find")
    if work.unreduced:
        raise Refusal(
            "unsolved", "the posterior risk is derived for an estimand with a marginal posterior of its own.", "find"
        )
    best = _best_estimate(study)
    loss, facts = scoring_loss(study, work.estimate), task.facts
    if best.value.is_Integer and best.conditions:  # at an end of the support, where it may cancel a pole of the loss
        loss = tidy(ungroup(scoring_loss(study, best.value)), facts)
    meaning = Expectation(scoring_loss(study, best.value), study.theta)
    found = study.posterior.tidy_mean(loss, facts) if not problem.is_general else None
    tails = work.positive(found.needs) if found else finite_when(work, study.posterior, loss)
    needs = facts.open_conditions(substitute(c, {work.estimate: best.value}) for c in tails or ())
    study.writer.heading("Posterior risk")
    study.writer.say("The expected loss of the best estimate is")
    chain = ChainBuilder(
        Expectation(scoring_loss(study, TheEstimator(best.value)), study.theta),
        (*best.conditions, *(needs or ())),
        at_data=best.value.is_Float,
    )
    value = INFINITY if needs is None else meaning
    if needs is None:
        chain.then("=", value, "identity", "the integral diverges")
    elif found:
        chain.then("=", substitute(found.value, {work.estimate: TheEstimator(best.value)}), "identity", found.name)
        value = shortest(tidy(substitute(found.value, {work.estimate: best.value}), work.facts), work.facts)
        chain.then("=", value, "substitute", "substitute")
        chain.then(
            "=",
            value := work.spelt_out(value) if size(work.spelt_out(value)) < 70 else value,
            "substitute",
            "substitute",
        )
    else:
        chain.then(
            "=",
            study.posterior.law.accumulated(Times(chain.last.args[0], Density(study.theta))),
            "expectation",
            "definition",
        )
    study.writer.show(chain)
    if needs:
        study.writer.say("This formula needs {}.", listing(map(work.spelt_out, needs)))
    conditions = (*best.conditions, *(needs or ()))
    if not numbers.is_complete:
        return Result(meaning, value, numbers.put_in(value), conditions)
    numbers.refresh()
    has_formula = value is not INFINITY and all(map(numbers.holds, needs or ()))
    used = value if has_formula else meaning  # the term that would diverge may have the coefficient 0
    is_finite = value is not INFINITY and numbers.holds(Converges(used))
    number = evaluated(numbers, used) if is_finite else INFINITY
    statement = valued(meaning, number, numbers) if is_finite else Relation(meaning, "=", INFINITY)
    if value is not INFINITY:
        shown = replace(statement, lhs=Expectation(scoring_loss(study, TheEstimator(best.value)), study.theta))
        study.writer.say("Here {}.", Step(shown, "evaluate", at_data=True))
    exact = (
        numbers.put_in(value)
        if is_finite and has_formula and found and not contains(value, (Root, Expectation))
        else number
    )
    return Result(meaning, value, exact, conditions, number)


def _best_estimate(study: Study) -> Case:
    """The case that the numbers fall into, or else the first; of tied estimates, any one."""
    numbers = study.numbers
    cases = [case for case in study.cases if all(numbers.holds(c) is not False for c in case.conditions)]
    if not cases and "searched" not in study.known:
        raise Refusal("unsolved", "the posterior risk needs the estimator, which is not settled in symbols.", "find")
    case = cases[0] if cases else Case(study.known["searched"])
    value = case.value.args[0] if isinstance(case.value, Ties) else case.value
    return Case((value.args[0] + value.args[1]) / 2 if isinstance(value, Interval) else value, case.conditions)
