"""A sample as numbers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

import sympy as sp
from sympy import Expr, Symbol

from ..notation.functions import substitute

Row = tuple[Fraction, ...]


@dataclass(frozen=True)
class Records:
    columns: tuple[Expr, ...]  # the observation, and then the values that vary with it
    counts: Mapping[Row, int]  # each distinct row, and how often it occurs

    def put_in(self, term: Expr, row: Row) -> Expr:
        return substitute(term, dict(zip(self.columns, map(sp.Rational, row), strict=True)))

    @property
    def rows(self) -> Iterator[Row]:
        return (row for row, count in self.counts.items() for _ in range(count))


Samples = Mapping[Symbol, Records]  # by the name of the observations
