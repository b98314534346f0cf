"""Seeded points for an assertion of a document. A symbol takes the same values in every link that it can."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ..notation.general import AnyDensity, Entry, Solution, is_sample, put
from ..notation.nodes import Compare, IsInteger, free, parts
from ..numeric.clock import check_time
from ..numeric.errors import NumericError
from ..numeric.general import GeneralScope
from ..numeric.reals import decimal
from ..proof.document import Assertion
from ..proof.statements import Relation
from .concrete import concrete, counts, for_each_member, whole_numbers, witness_of

_MAX_REPAIRS = 120
_COARSE_DIGITS = 14
# Letters that statistics keeps for scales, rates and counts. Where no range is stated, they are taken to be positive.
_POSITIVE = re.compile(r"(sigma|tau|lambda|alpha|beta|epsilon|nu|kappa|n|N|s)([_\[^].*|'*)")
_ABOVE_ONE, _BELOW_ONE, _LARGE = (1030, 2970), (130, 970), (3030, 7970)
_SIZES = (3, 2, 4, 5)


@dataclass
class Draw:
    """A statement in plain numbers, and values for its symbols."""

    statement: Relation
    conditions: tuple[Expr, ...]
    values: Mapping[Symbol, Fraction]
    fixed: Mapping[str, str]  # what was settled before the values: sizes of samples, and witnesses
    known: dict[Any, Any]
    solved: Mapping[Symbol, Expr] = field(default_factory=dict)
    base: None = None

    def scope(self, digits: int) -> GeneralScope:
        return GeneralScope(self.values, digits, self.known)

    def with_values(self, values: Mapping[Symbol, Fraction]) -> Draw:
        return replace(self, values=values)

    def describe(self) -> dict[str, str]:
        shown = {symbol.name: f"{float(value):.9g}" for symbol, value in self.values.items()}
        scope = self.scope(_COARSE_DIGITS)
        with scope.working():
            shown |= {symbol.name: decimal(scope.value(root), 10) for symbol, root in self.solved.items()}
        return dict(sorted({**shown, **self.fixed}.items()))


def twin(symbol: Symbol) -> Symbol:
    """A second value of the same variable."""
    return Symbol(symbol.name + "'")


def is_positive_by_custom(symbol: Symbol) -> bool:
    return _POSITIVE.fullmatch(symbol.name) is not None


class Drawer:
    def __init__(self, assertion: Assertion, known: dict[Any, Any]) -> None:
        self.assertion, self._known = assertion, known
        statement = assertion.statement
        whole = Tuple(statement.lhs, statement.rhs, *filter(None, [assertion.equation]))
        self._counts = sorted(counts(Tuple(whole, *assertion.conditions)) & free(whole), key=str)
        stated = {s for c in assertion.conditions for s in free(c)} | assertion.ranged
        implied: list[Expr] = [Compare(count, ">=", 1) for count in self._counts]
        for expr in whole_numbers(whole):
            if free(expr) and free(expr) <= free(whole):
                latin = [s for s in free(expr) if len(s.name.partition("_")[0].partition("[")[0]) == 1]
                letters = [e for e in parts(expr) if isinstance(e, Entry)] or latin
                implied += [*map(IsInteger, letters), Compare(expr, ">=", 0)]
        implied += [IsInteger(s) for s in free(whole) - stated if s.name == "n"]
        implied += [
            Compare(s, ">", 0)
            for s in sorted(free(whole) - stated, key=str)
            if is_positive_by_custom(s) and not is_sample(s)
        ]
        self._conditions = [*assertion.conditions, *dict.fromkeys(implied)]
        self._dropped: set[Expr] = set()
        self._has_met_all = False
        self.densities = list(dict.fromkeys(p for p in parts(whole) if isinstance(p, AnyDensity)))
        self._indices = {e.args[1] for e in parts(whole) if isinstance(e, Entry)} - {
            end for p in parts(whole) if len(p.args) == 4 for end in p.args[2:]
        }

    def _is_signed(self, symbol: Symbol) -> bool:
        return symbol in self.assertion.ranged or not is_positive_by_custom(symbol)

    def draws(self, count: int) -> Iterator[Draw]:
        for index in range(count):
            if (draw := self._draw(index)) is not None:
                yield draw

    def _sizes(self, index: int) -> dict[Expr, Expr]:
        """Small whole numbers for the sizes of samples. An index that no sum binds points at the first or second."""
        start = {
            s: Fraction(1 + k % 2 if s in self._indices else _SIZES[(index + k) % len(_SIZES)])
            for k, s in enumerate(self._counts)
        }
        own = [c for c in self._conditions if free(c) <= set(start)]
        values = self._repaired(start, own, set(start), random.Random(index))[0]
        return {symbol: sp.Integer(int(value)) for symbol, value in values.items()}

    def _draw(self, index: int) -> Draw | None:
        assertion, sizes = self.assertion, self._sizes(index)

        def plain(expr: Expr) -> Expr:
            return concrete(put(expr, sizes), index if self.densities else 0)

        sides = Tuple(plain(assertion.statement.lhs), plain(assertion.statement.rhs))
        residual = None if assertion.equation is None else plain(assertion.equation.slack)
        symbols = free(sides) | (frozenset() if residual is None else free(residual))
        conditions = self._bearing_on(symbols, plain)
        for variable in assertion.variables:
            conditions += [put(c, {variable: twin(variable)}) for c in conditions if variable in free(c)]
        conditions = [c for c in conditions if c not in self._dropped]
        symbols = symbols.union(*map(free, conditions), map(twin, assertion.variables))
        whole = {c.args[0] for c in conditions if isinstance(c, IsInteger)}
        start = {s: self._proposal(s, index, s in whole) for s in sorted(symbols, key=str)}
        values, failing = self._repaired(start, conditions, whole, random.Random(index))
        if failing is not None and not self._has_met_all:
            conditions = self._compatible(start, conditions, whole)
            values, failing = self._repaired(start, conditions, whole, random.Random(index))
        if failing is not None:
            return None
        self._has_met_all = True
        solved = {} if residual is None else self._solved(residual, conditions, index)
        values = {symbol: value for symbol, value in values.items() if symbol not in solved}
        conditions = [condition for condition in conditions if not free(condition) & set(solved)]
        fixed = {symbol.name: str(value) for symbol, value in sizes.items()}
        fixed |= {f"density{d.args[0] or ''}": witness_of(d, index)[0] for d in self.densities}
        lhs, rhs = put(sides, solved).args
        return Draw(Relation(lhs, assertion.statement.op, rhs), tuple(conditions), values, fixed, self._known, solved)

    def _bearing_on(self, symbols: frozenset[Symbol], plain: Any) -> list[Expr]:
        """The conditions that restrict these symbols, directly or through another."""
        found: dict[Expr, None] = {}
        for _ in range(2):
            usable = []
            for condition in (each for c in self._conditions for each in for_each_member(c, symbols)):
                try:
                    usable.append(plain(condition))
                except NumericError:  # about a sample that the statement does not have
                    continue
            found = dict.fromkeys(c for c in usable if free(c) & symbols and not any(map(is_sample, free(c))))
            symbols = symbols.union(*map(free, found))
        return list(found)

    def _solved(self, residual: Expr, conditions: list[Expr], index: int) -> dict[Symbol, Expr]:
        """An estimate is the likeliest unknown. Otherwise each symbol takes its turn, whole numbers last."""
        whole = {c.args[0] for c in conditions if isinstance(c, IsInteger)}
        symbols = sorted(free(residual), key=str)
        choices = [s for s in symbols if "_hat" in s.name] or [s for s in symbols if s not in whole] or symbols
        if not choices:
            return {}
        unknown = choices[index % len(choices)]
        limits = [c for c in conditions if unknown in free(c) and unknown not in whole]
        return {unknown: Solution(Tuple(residual, *limits), unknown, self.assertion.root)}

    def _proposal(self, symbol: Symbol, index: int, is_whole: bool, rng: random.Random | None = None) -> Fraction:
        """All above 1 at first, then all below 1, and then of any size and sign. Never a round number."""
        own = rng or random.Random(f"{symbol.name} {index}")
        if is_whole:
            return Fraction(own.randint(0, 12) if rng else own.randint(1 + (index < 4), 7))
        is_mixed = rng is not None or index % 5 > 1
        low, high = own.choice((_ABOVE_ONE, _BELOW_ONE, _LARGE) if is_mixed else [(_ABOVE_ONE, _BELOW_ONE)[index % 5]])
        is_negative = (
            is_mixed and self._is_signed(symbol) and own.random() < (0.3, 0.3, 0.8, 0.4, 0)[index % 5 * (not rng)]
        )
        return Fraction(own.randrange(low, high, 10) + own.choice((1, 3, 7, 9)), -1000 if is_negative else 1000)

    def _slack(self, condition: Expr, values: Mapping[Symbol, Fraction]) -> Fraction | None:
        scope = GeneralScope(values, _COARSE_DIGITS, self._known)
        try:
            with scope.working():
                return Fraction(decimal(scope.value(condition.slack), 12))
        except (NumericError, ValueError):
            return None

    def _repaired(
        self, start: Mapping[Symbol, Fraction], conditions: list[Expr], whole: set[Expr], rng: random.Random
    ) -> tuple[dict[Symbol, Fraction], Expr | None]:
        """Keep moving a symbol of a condition that fails: anywhere, or just past where a straight line would turn."""
        values = dict(start)
        for _ in range(_MAX_REPAIRS + 3 * len(values)):
            check_time()
            failing = GeneralScope(values, _COARSE_DIGITS, self._known).violated(conditions)
            if failing is None or not free(failing):
                break
            symbol = rng.choice(sorted(free(failing), key=str))
            moved = self._proposal(symbol, 0, symbol in whole, rng)
            if isinstance(failing, Compare) and rng.random() < 0.5:
                here, there = (self._slack(failing, {**values, symbol: values[symbol] + step}) for step in (0, 1))
                if here is not None and there is not None and here != there:
                    step = abs(moved) / rng.choice((1, 3, 10, 100)) * (1 if there > here else -1)
                    target = values[symbol] - here / (there - here) + step
                    moved = Fraction(round(target)) if symbol in whole else Fraction(f"{float(target):.5g}")
            elif not isinstance(failing, Compare | IsInteger) and (option := rng.choice(failing.args[1:])).is_Rational:
                moved = Fraction(option.p, option.q)
            values[symbol] = moved
        return values, failing

    def _compatible(self, start: Mapping[Symbol, Fraction], conditions: list[Expr], whole: set[Expr]) -> list[Expr]:
        """Each condition that can be met together with those before it. The others belonged to an earlier case."""
        kept: list[Expr] = []
        for condition in conditions:
            values, failing = self._repaired(start, [*kept, condition], whole, random.Random(len(kept)))
            if failing is None:
                kept, start = [*kept, condition], values
            else:
                self._dropped.add(condition)
        return kept
