"""Seeded points that meet a step's conditions, and what the problem's nodes mean there.

For data given as summaries, or too many to multiply out, the stated posterior stands in for prior × likelihood; that
statement is checked on raw draws.
"""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import islice

from sympy import Expr, Symbol, Tuple

from ..model.laws import Law
from ..model.problem import Problem
from ..notation.functions import substitute
from ..notation.language import written
from ..notation.nodes import (
    ONE,
    Cdf,
    Converges,
    Density,
    Expectation,
    Hypothesis,
    IsInteger,
    Mode,
    OverSample,
    contains,
    covariates_in,
    free,
    parts,
)
from ..numeric import reals
from ..numeric.errors import NumericError, Undefined
from ..numeric.reals import Real, decimal
from ..numeric.records import Records, Row, Samples
from ..numeric.scope import Scope
from ..numeric.setting import Setting
from ..proof.statements import Statement
from .model import setting_of, stated_conditionals
from .witnesses import witnesses

_MAX_REPAIRS = 250
_MAX_ROWS_MULTIPLIED = 60
_MAX_ROWS_SUMMED = 2000
_NEED_THE_POSTERIOR = (Converges, Cdf, Density, Expectation, Mode)
_SIZES = (1, 3, 2, 5)
Proposal = Callable[[random.Random, bool, bool], Fraction]  # whether whole, and whether negative


@dataclass
class Point:
    setting: Setting
    values: Mapping[Symbol, Fraction]
    rows: Samples | None
    _scopes: dict[int, Scope] = field(default_factory=dict)
    witness: str = ""  # what stands in for an arbitrary density
    base: Point | None = None  # the same distribution, with other values for symbols that it does not involve
    roots: dict[int, list[Real]] = field(default_factory=dict)  # solutions met so far, by precision

    def scope(self, digits: int) -> Scope:
        if digits not in self._scopes:
            scope = self.base.scope(digits) if self.base else Scope(self.setting, self.values, self.rows, digits)
            with scope.working():
                for symbol, value in self.values.items() if self.base else ():
                    if self.base and value != self.base.values[symbol]:
                        scope = scope.bind(symbol, reals.of(value.numerator) / value.denominator)
            self._scopes[digits] = scope
        return self._scopes[digits]

    def with_values(self, values: Mapping[Symbol, Fraction]) -> Point:
        """Another point. If the distribution is the same there, all that was computed of it is shared."""
        setting = self.setting
        hidden = free(
            Tuple(setting.weight, setting.loss, setting.estimand, *setting.support, *setting.definitions.values())
        )
        is_same = all(value == self.values[symbol] for symbol, value in values.items() if symbol in hidden)
        return Point(setting, values, self.rows, witness=self.witness, base=(self.base or self) if is_same else None)

    def meets(self, conditions: tuple[Expr, ...], digits: int) -> bool:
        return self.violated(conditions, digits) is None

    def violated(self, conditions: tuple[Expr, ...], digits: int) -> Expr | None:
        return self.scope(digits).violated(conditions)

    def describe(self) -> dict[str, str]:
        shown = {symbol.name: _short(value) for symbol, value in self.values.items()}
        for x, records in (self.rows or {}).items():
            rows, more = list(islice(records.rows, 150)), ", …" * (sum(records.counts.values()) > 150)
            for k, column in enumerate(records.columns if len(records.counts) <= 12 and x not in self.values else ()):
                shown[x.name if column == x else column.args[0].name] = ", ".join(_short(row[k]) for row in rows) + more
        return shown | ({"density": self.witness} if self.witness else {})


def _short(value: Fraction) -> str:
    return f"{float(value):.12g}"


class Sampler:
    def __init__(
        self,
        problem: Problem,
        definitions: Mapping[Expr, Expr],
        conditions: tuple[Expr, ...],
        stated: Law | None,
        digits: int,
        statements: Sequence[Statement] = (),
        letters: tuple[Symbol, ...] = (),
    ) -> None:
        self.problem, self._digits, self._definitions = problem, digits, definitions
        self._conditions = tuple(sorted((*problem.conditions, *conditions), key=lambda c: isinstance(c, Converges)))
        general = setting_of(problem, definitions, statements)
        self._stated_conditionals = stated_conditionals(general, statements)
        self._settings = {False: general, True: self._at_data(general, stated)}
        self._propose: Proposal = _proposal
        self._letters = letters
        self._forget()

    def simple(self) -> Sampler:
        """The same, with round numbers: for a counterexample that a reader can try by hand."""
        return self.proposing(_round_proposal)

    def proposing(self, propose: Proposal) -> Sampler:
        other = copy(self)
        other._propose = propose
        other._forget()
        return other

    def _forget(self) -> None:
        self._points: dict[bool, list[Point]] = {False: [], True: []}
        self._latest: dict[tuple[bool, str], Point] = {}
        self._exhausted: set[tuple[bool, tuple[Expr, ...]]] = set()

    def _at_data(self, general: Setting, stated: Law | None) -> Setting:
        problem, data = self.problem, self.problem.data
        meanings = {**general.definitions, **problem.numbers}
        if data is None or (data.distinct_rows or math.inf) <= _MAX_ROWS_MULTIPLIED or stated is None:
            return replace(general, definitions=meanings)
        if (data.distinct_rows or math.inf) > _MAX_ROWS_SUMMED:
            meanings |= problem.summarised((*meanings.values(), *problem.assumptions))
        averaged = {**general.averaged, **self._stated_conditionals}
        ends = (stated.lower, stated.upper)
        return replace(general, definitions=meanings, weight=stated.weight, support=ends, averaged=averaged)

    def _unknowns(self, at_data: bool) -> list[Symbol]:
        problem = self.problem
        symbols = [
            *problem.constants,
            *(size for size in problem.sizes.values() if size.is_Symbol),
            *(() if at_data else self._letters),
        ]
        return [symbol for symbol in symbols if not (at_data and symbol in problem.numbers)]

    def is_fixed(self, at_data: bool) -> bool:
        """Whether there is only one point to check at."""
        draws_rows = self.problem.likelihood is not None and not (at_data and self.problem.data)
        return not (draws_rows or self.problem.prior.arbitrary) and not set(self._unknowns(at_data)) - {
            self.problem.loss.vanishing if at_data else None
        }

    def points(self, conditions: tuple[Expr, ...], at_data: bool) -> Iterator[Point]:
        """Points already in use that meet the conditions, and then new ones."""
        known, count = self._points[at_data], 0
        for point in list(known):
            if point.meets(conditions, self._digits):
                count += 1
                yield point
        while (at_data, conditions) not in self._exhausted and not (known and self.is_fixed(at_data)):
            fresh = self._draw(conditions, at_data, count, len(known))
            if fresh is None:
                self._exhausted.add((at_data, conditions))
                return
            known.append(fresh)
            count += 1
            yield fresh

    def _draw(self, conditions: tuple[Expr, ...], at_data: bool, index: int, seed: int) -> Point | None:
        """Start anywhere, and keep moving a symbol of some condition that fails."""
        problem, rng = self.problem, random.Random(2718 + 1000 * at_data + seed)
        conditions, unknowns = (*self._conditions, *conditions), self._unknowns(at_data)
        whole = {c.args[0] for c in conditions if isinstance(c, IsInteger)}
        values = {s: self._propose(rng, s in whole, (index + k) % 2 == 1) for k, s in enumerate(unknowns)}
        sizes = [size for size in problem.sizes.values() if size in values]
        values |= {size: Fraction(_SIZES[(index + k) % len(_SIZES)]) for k, size in enumerate(sizes)}
        on_constants = tuple(c for c in conditions if not self._needs_data(c))
        stand_ins = self._stand_ins(conditions, at_data)
        rows = self
        for attempt in range(_MAX_REPAIRS if len(stand_ins) == 1 else _MAX_REPAIRS // 4):
            setting, witness = stand_ins[index % len(stand_ins)]
            point = Point(setting, dict(values), None, witness=witness)
            point = (
                self._latest[at_data, witness].with_values(point.values)
                if (at_data, witness) in self._latest
                else point
            )
            self._latest[at_data, witness] = point
            failing = point.violated(on_constants, self._digits)
            if failing is None:
                point = rows._with_rows(point, rng, at_data)
                if point.rows is None and problem.likelihood and not (at_data and problem.data):
                    values = {s: self._propose(rng, s in whole, rng.random() < 0.3) for s in unknowns}
                    continue
                if (failing := point.violated(conditions, self._digits)) is None:
                    return point
            if attempt > _MAX_REPAIRS // 3 and self._needs_data(failing):  # it may need data on another scale
                rows = self.proposing(rng.choice(around_the_numbers(self._spelt_out(failing))))
            movable = [symbol for symbol in unknowns if symbol in self._symbols_of(failing)]
            movable += sizes * self._needs_data(failing)
            if len(stand_ins) > 1 and self._needs_data(failing) and (not movable or rng.random() < 0.2):
                index += 1
            if not movable and (self.is_fixed(at_data) or not self._needs_data(failing)):
                return None
            if movable and (not self._needs_data(failing) or rng.random() < 0.7):
                symbol = rng.choice(movable)
                values[symbol] = self._moved(point, failing, symbol, symbol in whole, rng)
        return None

    def _stand_ins(self, conditions: tuple[Expr, ...], at_data: bool) -> list[tuple[Setting, str]]:
        """The problem's setting; for an arbitrary density, one for each witness that meets the hypotheses."""
        setting, prior = self._settings[at_data], self.problem.prior
        if prior.arbitrary is None:
            return [(setting, "")]
        traits = prior.arbitrary.traits | {c.args[0].name for c in conditions if isinstance(c, Hypothesis)}
        return [
            (
                replace(setting, weight=weight, traits=witness.traits),
                f"{witness.name}, proportional to {written(weight)}",
            )
            for witness, weight in witnesses(prior, traits)
        ]

    def _spelt_out(self, expr: Expr) -> Expr:
        while free(expr) & set(self._definitions):
            expr = substitute(expr, self._definitions)
        return expr

    def _symbols_of(self, condition: Expr) -> frozenset[Symbol]:
        return (
            frozenset(self.problem.constants)
            if contains(self._spelt_out(condition), _NEED_THE_POSTERIOR)
            else free(self._spelt_out(condition))
        )

    def _needs_data(self, condition: Expr) -> bool:
        spelt = self._spelt_out(condition)
        return contains(spelt, (OverSample, *_NEED_THE_POSTERIOR)) or not free(spelt).isdisjoint(self.problem.sizes)

    def _moved(self, point: Point, failing: Expr, symbol: Symbol, is_whole: bool, rng: random.Random) -> Fraction:
        """A fresh value, or one at or past where the failing condition would turn if it were linear."""
        old = point.values[symbol]
        if symbol in self.problem.sizes.values():
            largest = max(abs(x.p // x.q) for x in (*parts(failing), ONE) if x.is_Rational)
            if largest > 50 and symbol in free(failing) and rng.random() < 0.3:
                return Fraction(largest + rng.randint(1, largest))
            return rng.choice((old + 1, old + 1, 2 * old, Fraction(1))) if old < 400 else Fraction(1)
        fresh = self._propose(rng, is_whole, rng.random() < 0.25)
        is_exact = isinstance(failing, IsInteger) or getattr(failing, "op", "") == "="
        if (
            isinstance(failing, Converges)
            or self._propose is _round_proposal
            or rng.random() < (0.2 if is_exact else 0.6)
        ):
            return fresh
        slacks = []
        for value in (old, old + 1):
            scope = point.with_values({**point.values, symbol: value}).scope(self._digits)
            try:
                with scope.working():
                    slacks.append(Fraction(decimal(scope.value(getattr(failing, "slack", failing.args[0])), 50)))
            except (NumericError, ValueError):
                return fresh
        if slacks[0] == slacks[1]:
            return fresh
        target = round(slacks[0]) + rng.randint(0, 2) if isinstance(failing, IsInteger) else 0
        root = old + (target - slacks[0]) / (slacks[1] - slacks[0])
        if is_exact and not is_whole:
            return root.limit_denominator(10**15)
        step = (
            self._propose(rng, False, slacks[1] < slacks[0]) / rng.choice((1, 1, 1, 1, 3, 3, 10, 300)) * (not is_exact)
        )
        return Fraction(round(root + step)) if is_whole else Fraction(f"{float(root + step):.9g}")

    def _with_rows(self, point: Point, rng: random.Random, at_data: bool) -> Point:
        """Observations that are possible for one value of the parameter. They need not be likely."""
        problem = self.problem
        if problem.likelihood is None or (at_data and problem.data):
            return Point(point.setting, point.values, problem.records, witness=point.witness) if problem.data else point
        scope, samples = point.scope(self._digits), {}
        try:
            with scope.working():
                there = scope
                for prior in problem.priors:
                    there = there.at_row((prior.variable,), (_within(rng, there, prior, self._propose),))
                for law, size in zip(problem.likelihoods, problem.sizes.values(), strict=True):
                    samples[law.variable] = self._sample(rng, there, law, int(scope.value(size)))
        except (NumericError, ValueError):
            return point
        single = {x: next(samples[x].rows)[0] for x, size in problem.sizes.items() if size == 1}
        return Point(point.setting, {**point.values, **single}, samples)

    def _sample(self, rng: random.Random, scope: Scope, law: Law, size: int) -> Records:
        x = law.variable
        columns = (x, *(column for column in self.problem.covariates if column.args[1] == x))
        distinct = [self._row(rng, scope, law, columns) for _ in range(min(size, 6))]
        counts: Counter[Row] = Counter()
        for k, row in enumerate(distinct):
            counts[row] += size // len(distinct) + (k < size % len(distinct))
        return Records(columns, counts)

    def _row(self, rng: random.Random, scope: Scope, law: Law, columns: tuple[Expr, ...]) -> Row:
        conditions = [c for c in self.problem.row_conditions if law.variable in free(c)]
        conditions += [c for c in law.constraints if covariates_in(c)]
        whole = {c.args[0] for c in conditions if isinstance(c, IsInteger)}
        for _ in range(_MAX_REPAIRS):
            known = tuple(
                Fraction(rng.choice((0, 1, 1, 2, 3, 6)))
                if c in whole
                else self._propose(rng, False, rng.random() < 0.3)
                for c in columns[1:]
            )
            there = scope.at_row(columns, (Fraction(0), *known)) if known else scope
            if all(map(there.holds, conditions)):
                return _within(rng, there, law, self._propose), *known
        raise Undefined("no values were found for a row")


def _proposal(rng: random.Random, is_whole: bool, is_negative: bool) -> Fraction:
    """Never a round number, at which a wrong formula could agree by chance."""
    if is_whole:
        return Fraction(rng.randint(2, 9))
    low, high = rng.choice(((130, 970), (130, 970), (1030, 2970), (1030, 2970), (3030, 7970)))
    return Fraction(rng.randrange(low, high, 10) + rng.choice((1, 3, 7, 9)), -1000 if is_negative else 1000)


@dataclass(frozen=True)
class Near:
    """Proposes numbers of about this size."""

    value: Fraction

    def __call__(self, rng: random.Random, is_whole: bool, is_negative: bool) -> Fraction:
        size = abs(self.value) * Fraction(rng.randrange(871, 1130, 2), 1000)
        return Fraction(min(max(2, round(size)), 60)) if is_whole else -size if is_negative else size


def around_the_numbers(expr: Expr) -> list[Near]:
    """On either side of the numbers in it, the largest and the smallest first. There a formula may change."""
    marks = sorted({Fraction(x.p, x.q) for x in parts(expr) if x.is_Rational and x} | {Fraction(1)}, key=abs)
    chosen = dict.fromkeys((*marks[:-3:-1], marks[0], *marks[-3:0:-1][:2]))
    return [Near(mark * share) for mark in chosen for share in (Fraction(3), Fraction(1), Fraction(1, 30))]


def _round_proposal(rng: random.Random, is_whole: bool, is_negative: bool) -> Fraction:
    value = Fraction(rng.choice((1, 2, 2, 3, 3, 4, 5) if is_whole else (1, 1, 2, 2, 2, 3, 3, 4, 5, 0.5, 0.5, 0.25)))
    return -value if is_negative and not is_whole and rng.random() < 0.3 else value


def _within(rng: random.Random, scope: Scope, law: Law, propose: Proposal) -> Fraction:
    if law.atoms and (law.is_discrete or rng.random() < 0.3):
        return Fraction(decimal(scope.value(rng.choice(law.atoms)), 2 * scope.working_digits)).limit_denominator(10**40)
    lower, upper = (
        None if reals.is_infinite(v) else Fraction(decimal(v, 40)) for v in map(scope.value, (law.lower, law.upper))
    )
    if law.is_discrete:
        first = int(lower) if lower is not None else int(upper or 0) - 5
        if upper is None and isinstance(propose, Near):
            return Fraction(first + round(propose(rng, False, False)))
        return Fraction(rng.randint(first, first + 6 if upper is None else min(int(upper), first + 12)))
    is_below = lower is None and (
        upper is not None or (propose.value < 0 if isinstance(propose, Near) else rng.random() < 0.4)
    )
    step = propose(rng, False, is_below)
    if lower is not None and upper is not None:
        if lower >= upper:
            raise Undefined("the range is empty")
        if propose is _round_proposal:
            return lower + (upper - lower) * Fraction(rng.randint(1, 3), 4)
        return lower + (upper - lower) * Fraction(rng.choice((rng.randrange(53, 950, 10),) * 4 + (13, 983)), 1000)
    return (lower if lower is not None else upper or 0) + step
