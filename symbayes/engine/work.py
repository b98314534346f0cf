"""The state of a derivation in progress."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sympy import Expr, Symbol, sqrt

from ..algebra.facts import NONNEGATIVE, Facts
from ..algebra.terms import size
from ..algebra.tidy import as_condition
from ..model.problem import Problem, fresh_symbol
from ..notation.language import written
from ..notation.nodes import Compare, OverSample, SampleSum, between, contains, free
from ..numeric.setting import Conditional, SumOfDraws
from ..proof.record import Prose, Step, Text, spelt_out
from ..proof.statements import Given
from ..proof.writer import Writer, listing
from ..refusal import Reason, Refusal

if TYPE_CHECKING:
    from .joint import Elimination, Joint

_LARGEST_REASONED_WITH = 22


@dataclass(frozen=True)
class Requirement:
    """A condition that the result needs, and what it means if the condition fails."""

    condition: Expr
    reason: Reason
    consequence: str


@dataclass(frozen=True)
class Case:
    value: Expr
    conditions: tuple[Expr, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """What the argument in symbols reached. The cases need not cover everything, and there may be none."""

    cases: tuple[Case, ...]
    equation: Compare | None


class Work:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.unreduced: Problem | None = None  # as it was before its loss was averaged over other parameters
        self.averaged: dict[Symbol, Conditional] = {}  # the laws of the parameters that were integrated out
        self.sampled: dict[Symbol, Conditional | SumOfDraws] = {}  # the laws of statistics, given the parameter
        self.functions: dict[Expr, Expr] = {}  # named results, such as the risk
        self.letters: list[Symbol] = []  # that stand for any number
        self.curves: dict[str, tuple[Expr, Mapping[Symbol, Expr]]] = {}
        self.sure_of_the_statistics: list[Expr] = []  # true of them with probability 1
        self.unintroduced: list[Step] = []  # the definitions of statistics that the text has yet to give
        self.eliminations: list[Elimination] = []  # how the other parameters were integrated out
        self.joint: Joint | None = None
        self.title: Text = ()
        self.stated_estimand = problem.estimand
        self.estimate = problem.estimate
        self.writer = Writer()
        self.facts = Facts(
            (*problem.conditions, *problem.row_conditions, *(c for law in problem.laws for c in law.support))
        )
        self.definitions: dict[Symbol, Expr] = {}
        self.statistics: dict[Symbol, Expr] = {}
        self.requirements: list[Requirement] = []
        self.attained: list[Expr] = []  # strict requirements at whose boundary the estimator's formula still holds
        self.optional_names: Prose | None = None  # a sentence to drop if its names go unused
        self.data_facts: list[Compare] = []  # true of the statistics of any possible sample

    @property
    def theta(self) -> Symbol:
        return self.problem.parameter

    @property
    def posed(self) -> Problem:
        return self.unreduced or self.problem

    @property
    def counts(self) -> list[Symbol]:
        """The statistics that count each value of a table, if all are in use."""
        law = self.problem.likelihood
        names = {value: symbol for symbol, value in self.statistics.items()}
        sums = [SampleSum(part.density, part.variable) for _, part in law.components] if law and law.atoms else []
        return [names[each] for each in sums] if all(each in names for each in sums) else []

    @property
    def taken(self) -> tuple[Symbol, ...]:
        named = (Symbol((name if name.is_Symbol else name.args[0]).name) for name in self.functions)
        chosen = map(Symbol, self.problem.notation.values())
        return *self.problem.order, *chosen, self.estimate, *self.definitions, *self.letters, *named

    @property
    def outer_conditions(self) -> tuple[Expr, ...]:
        """What holds before the data, or one parameter's bounds on another, are taken into account."""
        problem = self.problem
        ranges = ((law.variable, *problem.outer_ends(law)) for law in problem.priors)
        return *problem.conditions, *(c for variable, lower, upper in ranges for c in between(lower, variable, upper))

    def introduce_names(self) -> None:
        if self.unintroduced:
            self.writer.say("Write {}.", listing(self.unintroduced))
            self.unintroduced.clear()

    def know(self, *conditions: Expr) -> None:
        self.facts = self.facts.given(*conditions)

    def fresh(self, *candidates: str) -> Symbol:
        return fresh_symbol(candidates, self.taken)

    def define(self, candidates: Iterable[str], value: Expr, as_square: bool = False) -> tuple[Symbol, Step]:
        """A new name for `value`, or for its square root; the user's own name for it where there is one."""
        own = (name for name, meaning in self.problem.names.items() if meaning == self.spelt_out(value, True))
        symbol = next(own, None) or self.fresh(*candidates)
        self.definitions[symbol] = sqrt(value) if as_square else value
        named = symbol**2 if as_square else symbol
        is_positive = as_square or self.facts.is_positive(value)
        if not is_positive and self.facts.sign(value) == NONNEGATIVE:
            self.know(Compare(symbol, ">=", 0))
        is_useful = size(value) < _LARGEST_REASONED_WITH
        self.know(*[Compare(named, "=", value)] * is_useful, *[Compare(symbol, ">", 0)] * is_positive)
        return symbol, Step(Given(named, value), "definition")

    def spelt_out(self, expr: Expr, with_statistics: bool = False) -> Expr:
        """In the user's own symbols and the named statistics, or with those written out as well."""
        return spelt_out(expr, self.definitions, () if with_statistics else self.statistics)

    def require(self, conditions: Iterable[Expr], reason: Reason, consequence: str) -> tuple[Expr, ...]:
        """Make the result conditional. Returns the conditions that are new; refuses if one cannot hold."""
        conditions = list(conditions)
        fresh = self.facts.open_conditions(conditions)
        if fresh is None:
            failing = [self.spelt_out(c, True) for c in conditions if not self.facts.decide(c)]
            needs = " and ".join(written(c) for c in failing if free(c) or contains(c, OverSample))
            raise Refusal(reason, f"{consequence}" + (f": that needs {needs}, which cannot hold." if needs else "."))
        self.requirements += [Requirement(condition, reason, consequence) for condition in fresh]
        self.know(*fresh)
        return fresh

    def positive(self, needs: Iterable[Expr]) -> list[Compare]:
        return [as_condition(need, ">", self.facts) for need in needs]
