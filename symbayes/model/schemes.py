"""Sampling schemes: how the density p and the survival function F̄ of one lifetime make up the likelihood.

Each is Π p(xᵢ)^failed · F̄(xᵢ)^surviving, times F̄(max x)^last. To add one, add a row to `SCHEMES`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ..notation.nodes import ONE, ZERO, Compare, Group, IsInteger, SampleProduct, Times


@dataclass(frozen=True)
class Scheme:
    name: str
    description: tuple[str | Expr, ...]
    failed: Expr = ONE
    surviving: Expr = ZERO
    last: Expr = ZERO
    constraints: tuple[Expr, ...] = ()
    is_ordered: bool = False  # the observations come in rising order
    survival: Expr | None = None  # F̄(x), once it has been derived

    @property
    def formulas(self) -> Expr:
        return Tuple(self.failed, self.surviving, self.last)

    def likelihood(self, density: Expr, survival: Expr, at_last: Expr, x: Symbol) -> Expr:
        def raised(base: Expr, exponent: Expr) -> list[Expr]:
            return [] if exponent is ZERO else [base if exponent is ONE else sp.Pow(Group(base), exponent)]

        each = [*raised(density, self.failed), *raised(survival, self.surviving)]
        whole = [*raised(at_last, self.last), SampleProduct(Times(*each) if len(each) > 1 else each[0], x)]
        return Times(*whole) if len(whole) > 1 else whole[0]


def _whole(count: Expr, least: Expr) -> tuple[Expr, ...]:
    return IsInteger(count), Compare(count, ">=", least)


def _right_censored(d: Expr, n: Expr) -> Scheme:
    words = (
        "A time is a failure if ",
        Compare(d, "=", 1),
        ", and is censored on the right if ",
        Compare(d, "=", 0),
        ".",
    )
    return Scheme("right_censored", words, d, 1 - d, constraints=(*_whole(d, ZERO), Compare(d, "<=", 1)))


def _type2(total: Expr, n: Expr) -> Scheme:
    words = ("Of ", total, " units on test, only the first ", n, " failures are seen.")
    return Scheme("type2", words, last=total - n, constraints=_whole(total, n))


def _progressive(removed: Expr, n: Expr) -> Scheme:
    words = ("The observations are successive failures, and at each of them ", removed, " survivors are withdrawn.")
    return Scheme("progressive", words, surviving=removed, constraints=_whole(removed, ZERO), is_ordered=True)


def _upper_records(unused: Expr, n: Expr) -> Scheme:
    words = ("Only the first ", n, " upper records of the sequence are seen.")
    return Scheme("upper_records", words, surviving=-ONE, last=ONE, is_ordered=True)


# name → (the scheme of its argument and the sample size, an example of that argument, whether that is a column)
SCHEMES: dict[str, tuple[Callable[[Expr, Expr], Scheme], str, bool]] = {
    "right_censored": (_right_censored, "d", True),
    "type2": (_type2, "N", False),
    "progressive": (_progressive, "R", True),
    "upper_records": (_upper_records, "", False),
}
