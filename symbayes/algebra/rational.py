"""Rational functions, factored by FLINT. SymPy's `factor` is randomised, and now and then takes half a minute."""

from functools import reduce
from math import gcd, lcm
from typing import Any

import sympy as sp
from flint import fmpz_mpoly_ctx
from sympy import Expr

from ..notation.build import plus, raised, times
from ..notation.nodes import ONE, ZERO

_LARGEST_POWER = 24
Quotient = tuple[Any, Any]  # of two polynomials with whole coefficients


def content(numbers: list[Expr]) -> Expr:
    """The greatest positive rational of which all of these are whole multiples."""
    return sp.Rational(gcd(*(c.p for c in numbers)), lcm(*(c.q for c in numbers)))


def _is_arithmetic(expr: Expr) -> bool:
    is_small_power = expr.is_Pow and expr.exp.is_Integer and abs(expr.exp.p) <= _LARGEST_POWER
    return bool(expr.is_Add or expr.is_Mul or is_small_power)


def _unknowns(expr: Expr) -> list[Expr]:
    if _is_arithmetic(expr):
        return [each for arg in expr.args for each in _unknowns(arg)]
    return [] if expr.is_Rational else [expr]


def _sum(left: Quotient, right: Quotient) -> Quotient:
    shared = left[1].gcd(right[1])
    return left[0] * (right[1] / shared) + right[0] * (left[1] / shared), left[1] * (right[1] / shared)


def _quotient(expr: Expr, variables: dict[Expr, Any], one: Any) -> Quotient:
    if expr.is_Rational:
        return one * expr.p, one * expr.q
    if not _is_arithmetic(expr):
        return variables[expr], one
    if expr.is_Pow:
        top, bottom = _quotient(expr.base, variables, one)[:: 1 if expr.exp.p > 0 else -1]
        return top ** abs(expr.exp.p), bottom ** abs(expr.exp.p)
    operands = (_quotient(arg, variables, one) for arg in expr.args)
    return reduce(_sum if expr.is_Add else lambda a, b: (a[0] * b[0], a[1] * b[1]), operands)


@sp.cacheit
def factored(expr: Expr) -> Expr:
    """Factored over the rationals, with whatever is not a polynomial treated as a symbol."""
    unknowns = sorted(dict.fromkeys(_unknowns(expr)), key=lambda each: (not each.is_Symbol, getattr(each, "name", "")))
    if not unknowns or not _is_arithmetic(expr):
        return expr
    ring = fmpz_mpoly_ctx.get(("x", len(unknowns)), "lex")
    try:
        top, bottom = _quotient(expr, dict(zip(unknowns, ring.gens(), strict=True)), ring.constant(1))
    except ZeroDivisionError:
        return sp.nan
    if not (top and bottom):
        return ZERO if bottom else sp.nan

    def written(polynomial: Any) -> Expr:
        terms = (
            (sp.Integer(int(c)), zip(unknowns, map(int, degrees), strict=True)) for degrees, c in polynomial.terms()
        )
        return plus(*(times(c, *(raised(x, sp.Integer(k)) for x, k in powers if k)) for c, powers in terms))

    shared = top.gcd(bottom)
    (above, ups), (below, downs) = (top / shared).factor(), (bottom / shared).factor()
    coefficient = sp.Rational(int(above), int(below))
    rest = times(
        *(raised(written(p), sp.Integer(side * int(k))) for side, ps in ((1, ups), (-1, downs)) for p, k in ps)
    )
    is_kept_outside = rest.is_Add and abs(coefficient) is not ONE
    return sp.Mul(coefficient, rest, evaluate=False) if is_kept_outside else times(coefficient, rest)
