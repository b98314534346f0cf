"""Sums such as 1 − e^(−θ), which lose every digit as θ nears an end of its range."""

from collections.abc import Callable
from typing import Any

import sympy as sp
from sympy import Expr, Symbol

from ..notation.nodes import Call, Times, free, parts
from ..notation.printer import is_negative
from .context import Real

_SPARE_BITS = 20
_MOST_BITS = 8000


@sp.cacheit
def without_cancellation(expr: Expr) -> Expr | None:
    """c − c·eᵘ and c − c·bᵉ through expm1, and log(1 + v) through log1p."""
    if isinstance(expr, sp.log):
        constant, rest = expr.args[0].as_coeff_Add()
        return Call("log1p", rest) if constant == 1 and not rest.is_Add else None
    constant, rest = expr.as_coeff_Add()
    coefficient, term = rest.as_coeff_Mul()
    base, exponent = term.as_base_exp()
    if not constant or coefficient != -constant or exponent.is_Integer or not (term.is_Pow or isinstance(term, sp.exp)):
        return None
    return Times(
        coefficient, Call("expm1", exponent if base is sp.E else Times(exponent, sp.log(base, evaluate=False)))
    )


def may_cancel(total: Expr, variable: Symbol) -> bool:
    has_both_signs = len({is_negative(term) for term in total.args}) == 2
    return has_both_signs and any(isinstance(part, sp.exp) and variable in free(part) for part in parts(total))


def resolved(mp: Any, terms: list[Real], again: Callable[[], Real]) -> Real:
    """The sum of the terms. While most of its digits cancel, it is taken `again` with more."""
    total, top, extra = mp.fsum(terms), max(map(mp.mag, terms)), 0
    while mp.isfinite(top) and top - mp.mag(total) > extra + _SPARE_BITS and extra < _MOST_BITS:
        extra = min(top - mp.mag(total), 2 * extra + mp.prec) + _SPARE_BITS
        with mp.extraprec(extra):
            total = again()
    return total
