"""The estimator under study, as a formula in the statistics: the Bayes estimator, the user's own, or the MLE."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import sympy as sp
from sympy import Expr

from ...algebra.facts import NONNEGATIVE
from ...algebra.integrate import integrate
from ...algebra.shape import score, shapes
from ...algebra.solve import solved_range
from ...algebra.tidy import tidy
from ...notation.functions import rebuild, substitute
from ...notation.language import written
from ...notation.nodes import (
    ONE,
    ZERO,
    Cases,
    Cdf,
    Compare,
    Density,
    Derivative,
    Expectation,
    Group,
    Interval,
    IsInteger,
    Mode,
    OverSample,
    Root,
    Ties,
    Times,
    between,
    contains,
    covariates_in,
    free,
)
from ...proof.record import Result, Step
from ...proof.statements import Relation
from ...proof.writer import ChainBuilder, listing, text
from ...refusal import Refusal
from ..result import NOT_A_FORMULA, evaluated, valued
from .life_test import on_total_exposure
from .study import Study


def scored_estimator(study: Study) -> Expr:
    if "estimator" not in study.known:
        typed = study.problem.scored
        study.known["estimator"] = (
            _bayes(study) if typed is None else _most_likely(study) if isinstance(typed, Mode) else _typed(study, typed)
        )
        if typed is not None:
            study.writer.say("From here on {} stands for {}.", study.problem.estimate, study.known["estimator"])
        if study.problem.scheme:
            study.known["estimator"] = on_total_exposure(study, study.known["estimator"])
    return study.known["estimator"]


def _typed(study: Study, formula: Expr) -> Expr:
    def named(expr: Expr) -> Expr:
        expr = rebuild(expr, [named(arg) for arg in expr.args]) if contains(expr, OverSample) else expr
        return study.sample.named(expr) if isinstance(expr, OverSample) else expr

    study.writer.heading("The estimator")
    estimator = named(formula)
    study.work.introduce_names()
    return estimator


def mle(study: Study) -> Result:
    if study.problem.hierarchy or study.problem.more:
        raise Refusal(
            "unsolved", "the maximum-likelihood estimator is derived for one parameter and one sample.", "find"
        )
    numbers, value = study.numbers, _most_likely(study)
    numbers.require_sufficient(tuple(study.work.definitions.values()))
    numbers.refresh()
    if not numbers.has_value(value):
        return Result(value, value, numbers.put_in(value))
    number = evaluated(numbers, value)
    exact = numbers.put_in(value)
    study.writer.say("With the numbers, {}.", Step(valued(value, number, numbers), "evaluate", at_data=True))
    return Result(value, value, number if contains(exact, NOT_A_FORMULA) else exact, number=number)


def _most_likely(study: Study) -> Expr:
    if "mle" not in study.known:
        study.known["mle"] = _highest_likelihood(study)
    return study.known["mle"]


def _of_the_covariates(study: Study) -> Iterator[Expr]:
    """The statistics, such as Σt², in which the observations play no part."""
    for statistic, meaning in study.work.statistics.items():
        known = dict.fromkeys(covariates_in(meaning), sp.Dummy())
        if known and study.likelihood.variable not in free(substitute(meaning.args[0], known)):
            yield statistic


def _highest_likelihood(study: Study) -> Expr:
    work, theta, writer = study.work, study.theta, study.writer
    key = "find" if study.problem.scored is None else "estimator"
    writer.heading("Maximum likelihood")
    kernel = study.sample.kernel()
    known = (work.spelt_out(fact) for fact in work.data_facts)
    facts = study.facts.given(*known, *work.sure_of_the_statistics)
    design = [Compare(s, ">", ZERO) for s in _of_the_covariates(study) if facts.sign(s) == NONNEGATIVE]
    facts = facts.given(*design)
    ends = solved_range(study.sample.slacks(), theta, *study.truths, facts)
    facts = facts.given(*between(ends[0], theta, ends[1])) if ends else facts
    is_discrete = study.problem.prior.is_discrete and (IsInteger(theta) in study.where or not study.own_range)
    found = shapes(kernel, *ends, facts, study.problem.sizes) if ends and not is_discrete else []
    peaks = [shape for shape in found if shape.kind == "unimodal"]
    if ends is None or not (peaks or (len(found) == 1 and found[0].kind != "flat")):
        raise Refusal("unsolved", "the likelihood has no single maximum that can be written down.", key)
    study.numbers.refresh()
    for condition in (c for c in design if study.numbers.holds(c) is False):
        raise Refusal(
            "no-minimiser", f"the likelihood has no maximum unless {written(work.spelt_out(condition, True))}.", key
        )
    study.work.introduce_names()
    shape, inside = (peaks or found)[0], (*between(ends[0], theta, ends[1]), *design)
    likelihood = study.sample.in_names
    writer.say("{} score is", text("Suppose that {}. The", listing(design)) if design else "The")
    chain = ChainBuilder(Derivative(sp.log(likelihood), theta, 1), inside).then(
        "=", score(kernel), "score", "differentiate"
    )
    if not peaks:
        writer.show(chain.then("<" if shape.kind == "falling" else ">", ZERO, "sign"), ",")
        best = ends[shape.kind == "rising"]
        limits = "the data" if study.own_range else "the data and the prior"
        writer.say("so the likelihood is highest at the end of the values that {} allow, which is {}.", limits, best)
    elif isinstance(best := shape.mode, Root):
        writer.show(chain)
        writer.say("It falls through 0 once, and there the likelihood is highest.")
    else:
        writer.show(chain, ",")
        turns = Step(
            Relation(score(kernel), "sign", Group(best) - theta), "sign", conditions=(*inside, *shape.conditions)
        )
        writer.say("and {}. So the likelihood is highest at {}.", turns, best)
        for condition in (c for c in shape.conditions if -1 in facts.sign(c.slack)):  # beyond it, an end is highest
            if len(found) != 2 or len(shape.conditions) != 1:
                raise Refusal("unsolved", "the likelihood is not always highest at one point.", key)
            end = ends[any(other.kind == "rising" for other in found)]
            writer.say("That needs {}; otherwise it is highest at {}, where the range ends.", condition, end)
            best = Cases(condition, best, end)
    estimator = tidy(substitute(study.problem.estimand, {theta: best}), facts)
    if estimator != best:
        writer.say("So the maximum-likelihood estimator of {} is {}.", study.problem.estimand, estimator)
    return estimator


def _bayes(study: Study) -> Expr:
    work, cases = study.work, study.cases
    points = [case for case in cases if not isinstance(case.value, Interval | Ties)]
    if not points or any(contains(work.spelt_out(case.value), Mode) for case in cases):
        raise Refusal("unsolved", "this needs the estimator as a formula or an equation, and there is none.", "find")
    if len(points) < len(cases) and not all(isinstance(case.value, Ties) for case in cases if case not in points):
        raise Refusal("unsolved", "several estimates can tie here, so there is no one estimator to study.", "find")
    estimator = points[-1].value
    for case in reversed(points[:-1]):
        comparisons = [c for c in case.conditions if isinstance(c, Compare) and c.op != "!="]
        estimator = reduce(lambda inner, c, other=estimator: Cases(c, inner, other), comparisons, case.value)  # type: ignore[misc]
    study.known["conditions"] = (
        *(r.condition for r in work.requirements),
        *(points[0].conditions if len(cases) == 1 else ()),
    )
    return _without_the_posterior(study, work.spelt_out(estimator))


def _without_the_posterior(study: Study, expr: Expr) -> Expr:
    """Posterior means and probabilities as integrals of the kernel, in which the statistics can vary."""
    if not contains(expr, (Expectation, Cdf, Density)):
        return expr
    posterior, work = study.posterior, study.work
    point = work.fresh("t", "u", "v")
    law = replace(posterior.law, variable=point)

    def total(function: Expr, upper: Expr) -> Expr:
        found = (
            None
            if law.atoms
            else integrate(
                function,
                posterior.kernel,
                replace(posterior.range, upper=upper),
                work.facts.given(*between(law.lower, work.estimate, law.upper)),
            )
        )
        if found and all(map(work.facts.is_positive, found.needs)):
            return found.value
        weight = posterior.law.density if law.atoms else posterior.kernel.expr
        return replace(law, upper=upper).accumulated(substitute(Times(function, weight), {study.theta: point}))

    def explicit(part: Expr) -> Expr:
        if isinstance(part, Expectation):
            return total(part.args[0], law.upper) / total(ONE, law.upper)
        if isinstance(part, Cdf):
            return total(ONE, part.args[0]) / total(ONE, law.upper)
        if isinstance(part, Root) and study.problem.estimand == study.theta and contains(part, Cdf):
            return Root(explicit(part.args[0]), part.args[1], law.lower, law.upper)
        if isinstance(part, Density):
            return substitute(posterior.kernel.expr, {study.theta: part.args[0]}) / total(ONE, law.upper)
        return rebuild(part, [explicit(arg) for arg in part.args]) if part.args else part

    return work.spelt_out(explicit(expr))
