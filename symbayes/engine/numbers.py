"""The problem's own numbers: whether they are admissible, and what the formulas become with them."""

from __future__ import annotations

from functools import cached_property

import sympy as sp
from sympy import Expr

from ..algebra.terms import size
from ..algebra.tidy import tidy
from ..model.compound import mixture
from ..model.laws import FAMILIES, Law
from ..model.problem import Problem
from ..notation.functions import substitute, ungroup
from ..notation.language import written
from ..notation.nodes import (
    Accumulation,
    Call,
    Cdf,
    Compare,
    Density,
    Expectation,
    Group,
    Hypothesis,
    MeanGiven,
    Mode,
    Node,
    OverSample,
    Root,
    Times,
    Weight,
    contains,
    free,
    parts,
)
from ..numeric import reals
from ..numeric.reals import Real
from ..numeric.scope import Scope
from ..numeric.setting import Setting
from ..refusal import Refusal
from .work import Work


class Numbers:
    def __init__(self, work: Work, law: Law) -> None:
        self.work, self.law = work, law
        problem = work.problem
        used = (
            *work.definitions.values(),
            *problem.assumptions,
            law.density,
            *(c.weight for c in work.averaged.values()),
        )
        self._known: dict[Expr, Expr] = {**problem.numbers, **problem.summarised(used)}
        unknown = set(problem.constants) - set(problem.numbers) - {problem.loss.vanishing}
        self.is_complete = not (unknown or problem.is_general) and (
            problem.likelihood is None or problem.data is not None
        )
        self.is_empty = not self._known and problem.data is None
        self.require_sufficient(used)

    @property
    def problem(self) -> Problem:
        return self.work.posed

    def require_sufficient(self, used: tuple[Expr, ...]) -> None:
        data = self.problem.data
        if data is None or data.distinct_rows is not None:
            return
        statistics = [part for expr in used for part in parts(expr) if isinstance(part, OverSample)]
        if any(
            self.problem.parameters & free(statistic) and statistic.args[1] not in data.records
            for statistic in statistics
        ):
            raise Refusal(
                "bad-input", "no summaries are sufficient for this model. Give the observations themselves.", "data"
            )
        missing = [needed for statistic in statistics for needed in data.missing(statistic)]
        missing += [x for x, size in self.problem.sizes.items() if size == 1 and x not in self._known]
        if missing:
            names = " and ".join(dict.fromkeys(map(written, missing)))
            raise Refusal("bad-input", f"these summaries are not sufficient: this model also needs {names}.", "data")

    @property
    def setting(self) -> Setting:
        problem, law = self.problem, self.law
        return Setting(
            {**self.work.definitions, **self._known},
            problem.parameter,
            None if law.arbitrary else law.weight,
            (law.lower, law.upper),
            law.is_discrete,
            self.work.problem.loss_formula,
            problem.estimate,
            problem.estimand,
            problem.digits,
            atoms=law.atoms,
            averaged=self.work.averaged,
            components=law.exact_components if len(problem.laws) == 1 else (),
        )

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.setting, {}, self.problem.records, self.problem.digits + self.problem.guard_digits)

    def refresh(self) -> None:
        """Take in the names that have been defined since."""
        self._known |= self.problem.summarised(self.work.definitions.values())
        self.scope.setting = self.setting
        vars(self).pop("replacements", None)

    def has_value(self, expr: Expr) -> bool:
        spelt = self.work.spelt_out(expr, with_statistics=True)
        if (
            contains(spelt, (Expectation, MeanGiven, Cdf, Root, Density, Mode, Hypothesis, Weight))
            and not self.is_complete
        ):
            return False
        return free(spelt) <= set(self._known) and (self.problem.data is not None or not contains(spelt, OverSample))

    def holds(self, condition: Expr) -> bool | None:
        if not self.has_value(condition):
            return None
        with self.scope.working():
            return self.scope.holds(condition)

    def as_float(self, value: Real) -> Expr:
        return sp.Float._new(reals.raw(value), reals.bits(), zero=False) if value else sp.S.Zero

    @cached_property
    def replacements(self) -> dict[Expr, Expr]:
        """Each symbol's value: exact where the data give it so, else a Float."""
        found = {key: substitute(value, self.problem.numbers) for key, value in self._known.items()}
        for symbol, meaning in self.work.definitions.items():
            value = substitute(substitute(meaning, found), found)  # a summary may be centred on a mean
            if contains(value, (OverSample, Accumulation, Root, Mode)):
                if not self.has_value(symbol):
                    found |= {} if symbol in self.work.statistics or isinstance(value, Root | Mode) else {symbol: value}
                    continue
                with self.scope.working():
                    number = self.scope.value(symbol)
                    exact = [*self.law.atoms, *[sp.Integer(int(number))] * self.law.is_discrete]
                    hits = (x for x in exact if isinstance(value, Root | Mode) and self.scope.value(x) == number)
                    value = substitute(next(hits, self.as_float(number)), found)
            found[symbol] = value
        return found

    def put_in(self, expr: Expr) -> Expr:
        value = substitute(expr, self.replacements)
        if (value.has(sp.Float) and self.has_value(expr) and not isinstance(expr, Node | Call)) or value.is_Float:
            with self.scope.working():
                return self.as_float(self.scope.value(expr))
        if not free(value) and contains(value, (Times, Group)) and not isinstance(value, Compare):
            return min((value, ungroup(value)), key=size)
        return value if value.is_Atom or not free(value) else tidy(value, self.work.facts)

    @cached_property
    def posterior(self) -> Law:
        return self.with_numbers(self.law)

    def with_numbers(self, law: Law) -> Law:
        if law.family:
            return FAMILIES[law.family].law(law.variable, {name: self.put_in(value) for name, value in law.arguments})
        if law.components:
            return mixture((self._share(weight), self.with_numbers(part)) for weight, part in law.components)
        return law.substituted(self.replacements)

    def _share(self, weight: Expr) -> Expr:
        """A short fraction, or else a decimal."""
        value = ungroup(self.put_in(weight)) if self.has_value(weight) else self.put_in(weight)
        if not self.has_value(weight) or (value.is_Rational and value.q < 10**4):
            return value
        with self.scope.working():
            return self.as_float(self.scope.value(weight))
