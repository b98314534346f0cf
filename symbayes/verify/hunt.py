"""Looking for the values at which a user's inequality, or piecewise identity, is closest to failing.

An identity between smooth expressions that fails at all fails almost everywhere, and random points find that. An
inequality can fail at one special value, in a narrow range, or only far out.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Generic, TypeVar

from sympy import Expr, Symbol, Tuple

from ..notation.nodes import Cdf, Density, Expectation, Integral, contains, free, switch_of
from ..numeric import reals
from ..numeric.errors import NumericError
from ..numeric.reals import decimal
from ..proof.statements import Relation
from .points import Point

if TYPE_CHECKING:
    from .draws import Draw

Where = TypeVar("Where", Point, "Draw")
_SPECIAL = tuple(map(Fraction, ("1", "2", "3", "1/2", "1/10", "1/1000", "5", "10", "37", "250", "3000")))
_FEW_SPECIAL = tuple(map(Fraction, ("1/200", "1/3", "1", "4", "37")))
_LEVELS = (0.01, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 0.99)
_REFINEMENTS = 6
_COARSE_DIGITS = 14


def needs_hunting(statement: Relation, is_discrete: bool) -> bool:
    def has_branches(expr: Expr) -> bool:
        if isinstance(expr, Integral) or (isinstance(expr, Expectation) and not is_discrete):
            return False  # integrating smooths them away
        return (
            switch_of(expr) is not None or (is_discrete and isinstance(expr, Cdf)) or any(map(has_branches, expr.args))
        )

    return statement.op[0] in "<>" or has_branches(statement.lhs) or has_branches(statement.rhs)


def suspects(
    statement: Relation, point: Where, conditions: tuple[Expr, ...], digits: int, is_brief: bool = False
) -> Iterator[Where]:
    """Points that differ from this one in one symbol, where a rough evaluation finds the statement in doubt."""
    if point.scope(digits).setting.parameter not in free(statement.lhs) | free(statement.rhs):
        for symbol in point.values:
            hunt = _Hunt(statement, point, conditions, symbol, digits)
            yield from map(hunt.moved, hunt.worst_values(_FEW_SPECIAL if is_brief else _SPECIAL))


class _Hunt(Generic[Where]):
    def __init__(self, statement: Relation, point: Where, conditions: tuple[Expr, ...], symbol: Symbol, digits: int):
        self.statement, self.conditions, self.symbol, self.digits = statement, conditions, symbol, digits
        self.point: Where = point
        self._margins: dict[Fraction, float] = {}

    def moved(self, value: Fraction) -> Where:
        return self.point.with_values({**self.point.values, self.symbol: value})

    def _try(self, value: Fraction) -> None:
        """Record by how much, relative to its sides, the statement holds."""
        moved = self.moved(value)
        scope = self.point.scope(self.digits) if moved.base else moved.scope(_COARSE_DIGITS)
        with scope.working():
            exact = reals.of(value.numerator) / value.denominator
            there = scope.rough.bind(self.symbol, exact) if moved.base else scope
            try:
                if not all(map(there.holds, self.conditions)):
                    return
                left, right = there.value(self.statement.lhs), there.value(self.statement.rhs)
            except NumericError:
                return
            margin = float((left - right) / ((abs(left) + abs(right)) or 1))
        op = self.statement.op
        self._margins[value] = -abs(margin) if op == "=" else -margin if "<" in op else margin

    def _likely(self) -> list[Fraction]:
        """Values that the random variable takes, and its distances from its median."""
        scope = self.point.scope(self.digits)
        with scope.working():
            middle, *points = scope.posterior.quantiles((0.5, *_LEVELS))
            return [Fraction(decimal(x, 6)) for each in points for x in (each, abs(each - middle))]

    def worst_values(self, special: tuple[Fraction, ...]) -> list[Fraction]:
        has_law: bool = contains(Tuple(self.statement.lhs, self.statement.rhs), (Expectation, Cdf, Density))
        values: list[Fraction] = [Fraction(0), *special, *(-value for value in special), *self.point.values.values()]
        for value in dict.fromkeys([*values, *(self._likely() if has_law else ())]):
            self._try(value)
        for _ in range(_REFINEMENTS if self.statement.op != "=" and self._margins else 0):
            tried = sorted(self._margins)
            worst = tried.index(min(tried, key=self._margins.__getitem__))
            if self._margins[tried[worst]] < -1e-7:
                break
            for neighbour in tried[max(0, worst - 1) : worst + 2]:
                if neighbour != tried[worst]:
                    self._try((neighbour + tried[worst]) / 2)
        is_strict = self.statement.op in ("<", ">")
        doubtful = [value for value, margin in self._margins.items() if margin < -1e-7 or (is_strict and not margin)]
        return sorted(doubtful, key=lambda value: (self._margins[value] == 0, abs(abs(value) - 1)))[:2]
