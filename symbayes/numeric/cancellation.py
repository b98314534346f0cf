"""Sums such as 1 − e^(−θ), which lose every digit as θ nears an end of its range."""

from collections.abc import Callable

import sympy as sp
from sympy import Expr, Symbol

from ..notation.nodes import (
    Accumulation,
    Call,
    Cases,
    Cdf,
    Density,
    Expectation,
    OverSample,
    Times,
    contains,
    free,
    is_call,
    parts,
)
from ..notation.printer import is_negative
from . import reals
from .reals import Real

_SPARE_BITS = 20
_MOST_BITS = 30_000


@sp.cacheit
def without_cancellation(expr: Expr) -> Expr | None:
    """c − c·eᵘ and c − c·bᵉ through expm1."""
    constant, rest = expr.as_coeff_Add()
    coefficient, term = rest.as_coeff_Mul()
    base, exponent = term.as_base_exp()
    if (
        not constant
        or coefficient != -constant
        or not (isinstance(term, sp.exp) or (term.is_Pow and not exponent.is_Number and base.is_Add))
    ):
        return None
    return Times(
        coefficient, Call("expm1", exponent if base is sp.E else Times(exponent, sp.log(base, evaluate=False)))
    )


@sp.cacheit
def excess_over_one(argument: Expr) -> Expr | None:
    """v, for an argument 1 + v. Where v is small, log(1 + v) needs log1p."""
    constant, rest = argument.as_coeff_Add()
    return rest if constant == 1 else None


def may_cancel(total: Expr, variable: Symbol) -> bool:
    has_both_signs = total.is_Add and len({is_negative(term) for term in total.args}) == 2
    is_curved = any(
        (part.is_Pow or part.is_Function or isinstance(part, Call)) and variable in free(part) for part in parts(total)
    )
    return bool(has_both_signs and is_curved) and not contains(
        total, (Accumulation, Expectation, Cdf, Density, OverSample, Cases)
    )


def resolved(terms: list[Real], again: Callable[[], Real]) -> Real:
    """The sum of the terms. While most of its digits cancel, it is taken `again` with more."""
    total, top, extra = reals.fsum(terms), max(map(reals.mag, terms)), 0
    while reals.is_finite(top) and top - reals.mag(total) > extra + _SPARE_BITS and extra < _MOST_BITS:
        extra = min(top - reals.mag(total), 2 * extra + reals.bits()) + _SPARE_BITS
        with reals.more_bits(extra):
            total = again()
    return total


@sp.cacheit
def _cdf_terms(total: Expr) -> dict[Expr, Expr]:
    """The terms c·Φ(z), if there are several, with their Φ(z)."""
    found = {term: each for term in total.args for each in sp.Mul.make_args(term) if is_call(each, "normal_cdf")}
    return found if len(found) > 1 else {}


def with_upper_tails(total: Expr, is_positive: Callable[[Expr], bool]) -> tuple[list[Expr], list[Expr]] | None:
    """Φ(a) − Φ(b) far to the right: the ones that cancel, and apart from them −Φ(−a), Φ(−b) and the other terms."""
    high = {term: cdf for term, cdf in _cdf_terms(total).items() if is_positive(cdf.operands[0])}
    if len(high) < 2:
        return None
    tails = [Times(-term / cdf, Call("normal_cdf", -cdf.operands[0])) for term, cdf in high.items()]
    return [term / cdf for term, cdf in high.items()], [*tails, *(term for term in total.args if term not in high)]


@sp.cacheit
def is_steep(expr: Expr, variable: Symbol) -> bool:
    """Whether it has several factors like Γ(k) or kᵏ, whose logarithms cancel to the size of k as k grows."""

    def is_like_a_factorial(part: Expr) -> bool:
        if part.is_Pow:
            return all(variable in free(arg) for arg in part.args)
        if part.is_Mul:  # k·log k, in an exponent
            moving = [arg for arg in part.args if variable in free(arg)]
            return len(moving) == 2 and sum(contains(arg, sp.log) for arg in moving) == 1
        return is_call(part, "gamma", "beta") and variable in free(part)

    count = sum(map(is_like_a_factorial, parts(expr)))
    return count > 1 and not contains(expr, (Accumulation, Expectation, Cdf, Density))
