"""Numerical support for a limit: the chance of a miss at growing sample sizes."""

from dataclasses import replace
from itertools import islice

import sympy as sp
from sympy import Expr, Symbol

from ...notation.functions import call, indicator
from ...notation.nodes import HALF, ONE, ChanceGiven, Compare, Decimal, OfTruth, Plus, TheEstimator, contains, free
from ...numeric import reals
from ...numeric.errors import NumericError
from ...numeric.reals import decimal
from ...proof.record import Step
from ...proof.statements import Given, Relation
from ...proof.writer import listing, text
from ...refusal import Refusal
from ..result import NOT_A_FORMULA
from .sampling import statistic_of
from .study import Study

SIZES = (10, 100, 1000)
_DIGITS = 4


def show_chances(study: Study, limit: Expr) -> None:
    """At the problem's numbers; where it has none, at round ones. Needs the law of the statistic."""
    estimator = study.known.get("estimator")
    if estimator is None or contains(estimator, NOT_A_FORMULA) or len(study.statistics_in(estimator)) != 1:
        return
    blocks, needs, laws = list(study.writer.blocks), study.needs, dict(study.laws)
    try:
        _show(study, estimator, limit)
    except (Refusal, NumericError):  # the limit stands without them
        study.writer.blocks[:], study.needs, study.laws = blocks, needs, laws


def _show(study: Study, estimator: Expr, limit: Expr) -> None:
    problem, n, theta = study.problem, study.problem.size, study.theta
    statistic, values = statistic_of(study, estimator), _values(study)
    if study.laws[statistic] is None or values is None:
        return
    scope, steps = study.scope(values, 3 * _DIGITS), []
    with scope.working():
        gap = sp.Rational(decimal(abs(scope.value(limit)) / 10 or reals.ONE / 10, 1))
    name = OfTruth(study.work.fresh("q", "q_n").name, theta)
    miss = ChanceGiven(
        indicator(Compare(call("abs", Plus(TheEstimator(estimator), -limit)), ">", gap)), statistic, theta
    )
    study.work.functions[name] = miss
    for size in SIZES:
        scope = study.scope({**values, n: sp.Integer(size)}, 3 * _DIGITS)
        with scope.working():
            chance = Relation(
                OfTruth(name.args[0], values[theta]), "approx", Decimal(decimal(scope.value(miss), _DIGITS))
            )
        example = replace(
            problem, values={**{s: v for s, v in values.items() if s != theta}, n: sp.Integer(size)}, data=None
        )
        steps.append(text("{} at {}", Step(chance, "evaluate", at_data=True, within=example), Compare(n, "=", size)))
    study.writer.heading("The chance of a miss")
    shown = listing(Compare(s, "=", v) for s, v in values.items() if s != theta)
    study.writer.say(
        "Let {}.{} {}.",
        Step(Given(name, miss), "definition"),
        text(" With {},", shown) if shown else " Then",
        listing(steps),
    )
    study.work.curves["consistency"] = (miss, values)


def _values(study: Study) -> dict[Symbol, Expr] | None:
    problem, n = study.problem, study.problem.size
    fixed = replace(problem, data=None, values={**problem.values, n: sp.Integer(SIZES[0])})
    for example in islice(study.examples(fixed, tuple(c for c in study.where if study.theta not in free(c))), 3):
        values = {s: value for s, value in example.values.items() if s != n}
        for truth in (
            [problem.truth] if problem.truth is not None else [ONE, HALF, 2 * ONE, 5 * ONE, HALF / 5, -ONE, 20 * ONE]
        ):
            scope = study.scope({**values, study.theta: truth, n: sp.Integer(SIZES[0])})
            with scope.working():
                if all(map(scope.holds, study.where)):
                    return {**values, study.theta: truth}
    return None
