"""Refusals that come from the numbers: invalid parameters, impossible data, and conditions that fail."""

import sympy as sp
from sympy import Expr, Tuple

from ..algebra.facts import Facts
from ..model.data import Data
from ..model.laws import Law
from ..model.problem import Problem
from ..notation.functions import indicator, substitute
from ..notation.language import LanguagePrinter, written
from ..notation.nodes import (
    Accumulation,
    Compare,
    Converges,
    IsInteger,
    OverSample,
    SampleMax,
    SampleMin,
    SampleSum,
    contains,
    covariates_in,
    free,
)
from ..notation.printer import Letters
from ..numeric.errors import NumericError
from ..numeric.reals import decimal
from ..numeric.records import Records, Row
from ..refusal import Refusal
from .numbers import Numbers

_shown = LanguagePrinter(Letters(prefers_decimals=True))


def check_inputs(problem: Problem) -> None:
    """What can be told before anything is derived."""
    facts = Facts()
    owners = [(law.family or f"the distribution of {law.variable}", law.constraints) for law in problem.laws]
    scheme = [(problem.scheme.name, problem.scheme.constraints)] if problem.scheme else []
    for owner, constraints in (*owners, ("the loss", problem.loss.constraints), *scheme):
        for condition in constraints:
            if facts.decide(substitute(condition, problem.numbers)) is False:
                values = ", ".join(f"{s} = {_shown(v)}" for s, v in problem.numbers.items() if s in free(condition))
                message = f"{owner} needs {written(condition)}" + (f", but {values}." if values else ".")
                raise Refusal("invalid-parameter", message, "values" if values else None)
    for index, condition in enumerate(conditions := problem.conditions):
        if condition in problem.assumptions and Facts(conditions[:index]).decide(condition) is False:
            raise Refusal("invalid-parameter", f"{written(condition)} contradicts the rest of the problem.", "assume")
    for law in problem.likelihoods if problem.data else ():
        _check_data(problem, law, facts)


def _check_data(problem: Problem, law: Law, facts: Facts) -> None:
    data, x = problem.data, law.variable
    assert data is not None
    name = law.family or "the likelihood"
    records = data.records.get(x, Records((x,), {}))
    conditions = (*law.support, *(c for c in problem.row_conditions if x in free(c)))
    places = [
        (data.places.get((x, row), "a row"), dict(zip(records.columns, map(sp.Rational, row), strict=True)))
        for row in _suspects(law, records)
    ]
    extremes = (key for key in (SampleMax(x, x), SampleMin(x, x)) if key in data.summaries)
    places += [(written(key), {x: data.summaries[key]}) for key in extremes]
    places += [(x.name, {x: problem.numbers[x]})] if x in problem.numbers else []
    for place, values in places:
        for condition in (c for c in conditions if set(covariates_in(c)) <= set(values)):
            is_bound = isinstance(condition, Compare) and condition in law.support
            closed = Compare(condition.slack, ">=", 0) if is_bound else condition
            if facts.decide(substitute(closed, {**problem.numbers, **values})) is False:
                need = written(substitute(condition, problem.values))
                need = "whole numbers" if isinstance(condition, IsInteger) else need
                column = x if condition in law.support else covariates_in(condition)[0]
                value = (
                    f"is {_shown(values[x])}"
                    if column == x
                    else f"has {column.args[0].name} = {_shown(values[column])}"
                )
                raise Refusal(
                    "impossible-data",
                    f"{place} {value}, but {name if column == x else 'the model'} needs {need}.",
                    "data",
                )
    for condition, fault in _between_summaries(data, law):
        if facts.decide(condition) is False:
            raise Refusal("impossible-data", f"no sample has these summaries: {fault}.", "data")


def _suspects(law: Law, records: Records) -> list[Row]:
    """If any row is impossible, one of these is: conditions are bounds on a column, or say that it is whole."""
    rows = list(records.counts)
    if covariates_in(Tuple(law.lower, law.upper)):
        return rows
    found = rows[: len(law.atoms) + 1] if law.atoms else []
    for k in range(len(records.columns) if rows else 0):
        found += [
            max(rows, key=lambda row: row[k].denominator != 1),
            *(f(rows, key=lambda row: row[k]) for f in (min, max)),
        ]
    return found


def _between_summaries(data: Data, law: Law) -> list[tuple[Expr, str]]:
    x, n, given = law.variable, data.sizes[law.variable], data.summaries
    total, squares, logs = (given.get(SampleSum(term, x)) for term in (x, x**2, sp.log(x)))
    largest, least = given.get(SampleMax(x, x)), given.get(SampleMin(x, x))
    checks = []
    if total is not None and squares is not None:
        checks.append((n * squares - total**2, f"sum({x}^2) cannot be less than sum({x})^2/n"))
    if total is not None and logs is not None and total.is_positive:
        checks.append((n * sp.log(total / n) - logs, "the geometric mean cannot exceed the mean"))
    if total is not None and largest is not None:
        checks.append((n * largest - total, "the mean cannot exceed the maximum"))
    if total is not None and least is not None:
        checks.append((total - n * least, "the mean cannot be below the minimum"))
    zeros = given.get(SampleSum(indicator(Compare(x, "=", 0)), x))
    if total is not None and zeros is not None and law.is_discrete and law.lower == 0:
        checks.append((total - (n - zeros) if zeros < n else -total, "the sum does not fit the number of zeros"))
    if largest is not None and least is not None:
        checks.append((largest - least, "the minimum cannot exceed the maximum"))
    return [(Compare(slack, ">=", 0), fault) for slack, fault in checks]


def check_conditions(numbers: Numbers) -> None:
    """The facts and conditions that the derivation has used so far, held against the numbers."""
    work, problem = numbers.work, numbers.problem

    def explained(condition: Expr) -> str:
        spelt = work.spelt_out(condition, with_statistics=True)
        if isinstance(condition, Compare):  # as it was derived: c > -b, not c + b > 0
            spelt = Compare(*(work.spelt_out(side, True) for side in (condition.lhs, condition.args[1], condition.rhs)))
        if isinstance(spelt, IsInteger):
            return f"{_shown(spelt.args[0])} to be a whole number"
        if not isinstance(spelt, Compare):
            return _shown(spelt)
        side = spelt.lhs if free(spelt.lhs) or contains(spelt.lhs, OverSample) else spelt.rhs
        with numbers.scope.working():
            value = decimal(numbers.scope.value(side), 10)
        return f"{_shown(spelt)}, but {_shown(side)} = {value}"

    for symbol, statistic in work.statistics.items():
        try:
            is_finite = numbers.holds(Compare(symbol**2, "<", sp.oo)) is not False
        except NumericError:
            is_finite = False
        if not is_finite:
            raise Refusal("impossible-data", f"{written(statistic)} has no finite value for these data.", "data")
    for fact in work.data_facts:
        if numbers.holds(fact) is False:
            raise Refusal("impossible-data", f"no sample has these summaries: they need {explained(fact)}.", "data")
    for assumption in problem.assumptions:
        if numbers.holds(assumption) is False:
            raise Refusal("invalid-parameter", f"the problem assumes {explained(assumption)}.", "assume")
    for requirement in work.requirements:
        if numbers.holds(requirement.condition) is False:
            needs = (
                ""
                if isinstance(requirement.condition, Converges)
                else f": that needs {explained(requirement.condition)}"
            )
            raise Refusal(requirement.reason, f"{requirement.consequence}{needs}.")
    if problem.likelihood and any(numbers.holds(constraint) is False for constraint in numbers.law.constraints):
        raise Refusal("improper-posterior", "the posterior does not have a finite integral for these data.")
    if (
        numbers.is_complete
        and not numbers.law.is_normalised
        and numbers.holds(Converges(1 / numbers.law.density.args[0])) is False
    ):
        if contains(numbers.law.weight, Accumulation):  # an inner integral's rounding can look like a tail
            raise Refusal("unsolved", "the posterior could not be normalised numerically.")
        raise Refusal("improper-posterior", "the posterior does not have a finite integral for these data.")
