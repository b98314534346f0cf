"""In a life test that stops at a failure, the total of the units' cumulative hazards has a gamma law."""

import sympy as sp
from sympy import Expr, Tuple

from ...algebra.solve import solve
from ...algebra.terms import expand, expand_log
from ...algebra.tidy import tidy
from ...model.laws import FAMILIES
from ...notation.functions import rebuild, substitute, ungroup
from ...notation.nodes import Compare, SampleMax, free
from ...proof.record import Step
from ...proof.statements import Relation, Sampled
from ...refusal import Refusal
from ..measure import Measure
from .sampling import exist_everywhere
from .study import Study


def on_total_exposure(study: Study, estimator: Expr) -> Expr:
    """If −log F̄(x) = λ·H(x), then H(x) is exponential, and so are the n weighted gaps that add up to the total."""
    work, scheme, law = study.work, study.problem.scheme, study.likelihood
    assert scheme is not None and scheme.survival is not None
    x, facts = law.variable, study.facts
    hazard = sp.factor_terms(-expand_log(ungroup(scheme.survival), facts))
    rate, shape = hazard.as_independent(x, as_Add=False)
    rate, shape = (-rate, -shape) if facts.is_negative(rate) else (rate, shape)
    unsolved = Refusal("unsolved", "this estimator is not a function of the total time on test alone.", "find")
    if study.theta in free(Tuple(shape, law.lower, law.upper)):
        raise unsolved
    total = study.sample.summed((1 + scheme.surviving) * shape)
    if scheme.last != 0:
        total += scheme.last * substitute(shape, {x: study.sample.named(SampleMax(x, x))})
    study.writer.heading("Sampling distribution")
    work.introduce_names()
    statistic = total
    if total not in work.statistics:
        statistic, step = work.define(("T", "W", "U"), total)
        work.statistics[statistic] = total
        study.writer.say("Write {}.", step)

    def rewritten(expr: Expr) -> Expr:
        if isinstance(expr, Compare):
            return Compare(rewritten(expr.lhs), expr.op, rewritten(expr.rhs))
        others = [s for s in study.statistics_in(total) if s != statistic]
        expr = substitute(expr, {total: statistic})
        if free(expr) & set(others) and (solution := solve(total - statistic, others[0], work.facts)):
            expr = _opened(substitute(expr, {others[0]: solution.root}))
        if set(study.statistics_in(expr)) - {statistic}:
            raise unsolved
        return expr

    gamma = FAMILIES["Gamma"].law(statistic, {"shape": study.problem.size, "rate": rate})
    exponential = Relation(-sp.log(study.problem.survival_of(x)), "=", rate * shape)
    premise = Step(exponential, "survival", conditions=study.where)
    theorem = Step(
        Sampled(statistic, statistic, gamma),
        "the theorem on exponential spacings",
        conditions=study.where,
        hypotheses=(premise,),
    )
    study.writer.say("As {}, the lifetimes are exponential on the scale of {}.", premise, shape)
    study.writer.say("Their weighted spacings are then independent and exponential too, so {}.", theorem)
    study.laws[statistic], work.sampled[statistic] = Measure.of(gamma, facts.given(*gamma.support)), gamma.conditional
    study.known["conditions"] = tuple(rewritten(work.spelt_out(c)) for c in study.known.get("conditions", ()))
    exist_everywhere(study, statistic, gamma)
    return tidy(rewritten(estimator), facts)


def _opened(expr: Expr) -> Expr:
    """With every sum multiplied out, so that what was added and taken away cancels."""
    expr = rebuild(expr, [_opened(arg) for arg in expr.args]) if expr.args else expr
    return expand(expr) if expr.is_Add else expr
