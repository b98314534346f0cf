"""An estimator as a function of the sample, to be studied at a fixed true value of the parameter."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sympy import Expr, Symbol, Tuple

from ...algebra.facts import Facts
from ...algebra.identities import Evaluated
from ...algebra.tidy import tidy
from ...model.laws import Law
from ...model.problem import Problem
from ...notation.functions import substitute
from ...notation.language import written
from ...notation.nodes import (
    INFINITY,
    ONE,
    Accumulation,
    Cdf,
    Compare,
    Density,
    Expectation,
    IsInteger,
    MeanGiven,
    Mode,
    NoValue,
    OverSample,
    between,
    contains,
    free,
    is_infinite,
    is_nested,
)
from ...numeric import reals
from ...numeric.errors import Divergent, NumericError
from ...numeric.reals import Real
from ...numeric.scope import Scope
from ...numeric.setting import Setting
from ...proof.record import Proof, Result, Step
from ...proof.statements import Relation
from ...proof.writer import ChainBuilder, Writer, listing, text
from ...refusal import Refusal
from ..explicit import valid_range
from ..measure import Measure
from ..numbers import Numbers
from ..result import valued
from ..sample import Sample
from ..task import Task
from ..work import Case, Work

_MEANS = (Accumulation, MeanGiven)


@dataclass
class Study:
    work: Work
    numbers: Numbers
    posterior: Measure
    task: Task | None
    cases: tuple[Case, ...]  # of the Bayes estimator
    examples: Callable[[Problem, tuple[Expr, ...]], Iterator[Problem]]  # with round numbers that meet the conditions
    derive: Callable[[Problem], Proof]
    needs: tuple[Expr, ...] = ()  # for the estimator to exist at every sample
    laws: dict[Symbol, Measure | None] = field(default_factory=dict)  # of the statistics
    known: dict[Any, Any] = field(default_factory=dict)  # what earlier sections have derived

    @property
    def problem(self) -> Problem:
        return self.work.posed

    @property
    def writer(self) -> Writer:
        return self.work.writer

    @property
    def theta(self) -> Symbol:
        return self.work.theta

    @property
    def likelihood(self) -> Law:
        assert self.problem.likelihood is not None
        return self.problem.likelihood

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.work, self.likelihood)

    @cached_property
    def own_range(self) -> tuple[Expr, Expr] | None:
        """On which the likelihood is valid. Of a typed one, only the prior's range is known to be."""
        law = self.likelihood
        is_named = all(part.family or part.atoms for _, part in law.components or [(ONE, law.whole or law)])
        ends = valid_range(law.constraints, self.theta, -INFINITY, INFINITY, Facts(self.problem.conditions))
        return ends if is_named else None

    @property
    def truths(self) -> tuple[Expr, Expr]:
        return self.own_range or (self.problem.prior.lower, self.problem.prior.upper)

    @property
    def where(self) -> tuple[Expr, ...]:
        whole = [c for c in self.likelihood.constraints if isinstance(c, IsInteger) and self.theta in free(c)]
        return *between(self.truths[0], self.theta, self.truths[1]), *whole, *self.problem.about_the_truth, *self.needs

    @cached_property
    def _given(self) -> Facts:
        problem, work = self.problem, self.work
        required = (work.spelt_out(requirement.condition) for requirement in work.requirements)
        fixed = [c for c in (*problem.conditions, *required) if not self.is_random(c)]
        return Facts((*fixed, *self.likelihood.support))

    @property
    def facts(self) -> Facts:
        """Known at a fixed true value, before the data are seen."""
        return self._given.given(*self.where)

    def is_random(self, expr: Expr) -> bool:
        return bool(self.statistics_in(expr)) or contains(expr, (OverSample, Expectation, Cdf, Density, Mode))

    def statistics_in(self, expr: Expr) -> list[Symbol]:
        return [s for s in (*self.work.statistics, self.problem.observation) if s in free(expr)]

    def over(self, function: Expr, statistic: Symbol) -> Expr:
        """The mean over the sampling distribution."""
        return MeanGiven(function, statistic, self.theta)

    def chain(self, start: Expr, *conditions: Expr) -> ChainBuilder:
        return ChainBuilder(start, (*self.where, *conditions))

    def step(self, lhs: Expr, op: str, rhs: Expr, rule: str, *conditions: Expr) -> Step:
        return Step(Relation(lhs, op, rhs), rule, conditions=(*self.where, *conditions))

    def letter(self, *candidates: str) -> Symbol:
        """A new symbol that stands for any number."""
        self.work.letters.append(self.work.fresh(*candidates))
        return self.work.letters[-1]

    def one_observation(self, function: Expr, facts: Facts | None = None) -> Evaluated | None:
        """The mean of a function of one observation, in closed form."""
        facts = facts or self.facts
        return Measure.of(self.likelihood, facts).tidy_mean(function, facts)

    # With the problem's numbers

    @property
    def values(self) -> dict[Symbol, Expr]:
        return {s: v for s, v in self.problem.numbers.items() if s != self.problem.observation}

    def scope(self, values: Mapping[Symbol, Expr], digits: int | None = None) -> Scope:
        """For means over the sampling distribution at these values."""
        setting = Setting({**self.work.functions, **values}, self.theta, statistics=self.work.sampled)
        return Scope(setting, {}, None, digits or self.problem.digits + self.problem.guard_digits)

    def _gives_the_law(self, values: Mapping[Symbol, Expr]) -> bool:
        return (self.likelihood.symbols | free(self.problem.size)) <= set(values)

    def result(self, meaning: Expr, general: Expr, conditions: tuple[Expr, ...] = ()) -> Result:
        """Puts the numbers in, and says what comes of it. Where a condition fails, the definition is used."""
        problem = self.problem
        truth = {} if problem.truth is None else {self.theta: problem.truth}
        values, at = self.values | truth, substitute(meaning, truth)
        shown = [Compare(s, "=", v) for s, v in values.items() if s in free(Tuple(general, *conditions))]
        all_conditions = (*self.where, *conditions)
        if not shown and free(general):
            return Result(meaning, general, general, all_conditions, finite_if=conditions)
        scope = self.scope(values)
        with scope.working():
            failing = [c for c in all_conditions if free(c) <= set(values) and not scope.holds(c)]
            if any(condition not in conditions for condition in failing):
                raise Refusal("invalid-parameter", f"this result needs {written(failing[0])}.", "values")
            has_mean = contains(general, MeanGiven)
            particular = tidy(substitute(general, self.values if has_mean else values), Facts())
            is_open = free(Tuple(general, *conditions)) - set(values)
            if failing and is_open:
                return Result(meaning, general, NoValue(), all_conditions, finite_if=conditions)
            if not failing and (free(particular) - set(truth) or (has_mean and not self._gives_the_law(values))):
                return Result(meaning, general, particular, all_conditions, finite_if=conditions)
            try:
                value = by_definition(scope, at) if failing else scope.value(general if has_mean else particular)
            except Divergent:
                if is_nested(general, _MEANS, _MEANS):
                    return Result(meaning, general, particular, all_conditions, finite_if=conditions)
                value = reals.INF
            number = INFINITY if reals.is_infinite(value) else self.numbers.as_float(value)
            statement = Relation(at, "=", number) if is_infinite(number) else valued(at, number, self.numbers)
        if failing or number is INFINITY or contains(particular, _MEANS):
            particular = number
        if (
            meaning != general
            and (shown or not general.is_Rational)
            and free(at) <= {*problem.constants, *self.work.functions}
            and general is not INFINITY
        ):
            opening = text("With {},", listing(shown)) if shown else ("Numerically,",)
            self.writer.say("{} {}.", opening, Step(statement, "evaluate", at_data=True))
        return Result(meaning, general, particular, all_conditions, number, finite_if=conditions)


def by_definition(scope: Scope, mean: Expr) -> Real:
    """A mean whose formula needs a condition that fails. It is infinite, unless the term at fault drops out."""
    try:
        return scope.value(mean)
    except NumericError:
        return reals.INF
