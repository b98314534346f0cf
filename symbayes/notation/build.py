"""SymPy's own sums, products, powers, exponentials and logarithms, built faster.

SymPy asks of every new node whether it is zero, infinite or complex. Of our symbols, which carry no assumptions, the
answer is never known. Where nothing else could rewrite a node, these functions build it directly; the result is always
the one that SymPy would give.
"""

from functools import cmp_to_key

import sympy as sp
from sympy import Expr
from sympy.core.symbol import Str

from .nodes import ONE, ZERO, Node, free

_IN_ORDER = cmp_to_key(sp.Basic.compare)


@sp.cacheit
def _is_inert(expr: Expr) -> bool:
    """Made of nodes, rational numbers and symbols without assumptions, and so never known to be 0 or infinite."""
    if expr.is_Symbol:
        return len(expr.assumptions0) == 1
    if expr.is_Pow and expr.base.is_Rational and not expr.base.is_Integer:
        return False  # SymPy writes (1/2)^x in two ways
    if expr.is_Add or expr.is_Mul or expr.is_Pow or type(expr) in (sp.exp, sp.log):
        return bool(free(expr)) and all(map(_is_inert, expr.args))
    return bool(expr.is_Rational) or isinstance(expr, Node | Str) or expr is sp.pi


@sp.cacheit
def _has_logarithm(expr: Expr) -> bool:
    return type(expr) is sp.log or (not isinstance(expr, Node) and any(map(_has_logarithm, expr.args)))


def _is_base(expr: Expr) -> bool:
    """Whether a power of it stays as it is written."""
    return bool(expr.is_Symbol or expr.is_Add or isinstance(expr, Node) or type(expr) is sp.log) and _is_inert(expr)


def _is_plain_product(expr: Expr) -> bool:
    """Without a number in front, which SymPy would take out of a power or a logarithm."""
    return bool(expr.is_Mul) and all(map(free, expr.args)) and _is_inert(expr)


def _is_whole_power(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.exp.is_Integer) and _is_base(expr.base)


def _is_exponent(expr: Expr) -> bool:
    return _is_inert(expr) and not _has_logarithm(expr)


def raised(base: Expr, exponent: Expr) -> Expr:
    if exponent is ONE:
        return base
    if exponent is not ZERO and _is_base(base) and _is_exponent(exponent):
        return sp.Pow(base, exponent, evaluate=False)
    if not exponent.is_Integer and _is_exponent(exponent) and (_is_plain_product(base) or _is_whole_power(base)):
        return sp.Pow(base, exponent, evaluate=False)
    if exponent.is_Integer and base.is_Mul and _is_inert(base):
        return times(*(raised(factor, exponent) for factor in base.args))
    if exponent.is_Integer and base.is_Pow and _is_base(base.base) and _is_exponent(base.exp):
        return raised(base.base, times(base.exp, exponent))
    return sp.Pow(base, exponent)


def exp(argument: Expr) -> Expr:
    return sp.exp(argument, evaluate=not (free(argument) and _is_exponent(argument)))


def log(argument: Expr) -> Expr:
    is_plain = (
        _is_base(argument)
        or _is_plain_product(argument)
        or (argument.is_Pow and _is_base(argument.base) and not argument.exp.is_Number)
    )
    return sp.log(argument, evaluate=not (is_plain and _is_inert(argument)))


@sp.cacheit
def times(*factors: Expr) -> Expr:
    coefficient = ONE
    like: dict[tuple[Expr, Expr], tuple[Expr, Expr]] = {}
    for factor in (each for given in factors for each in sp.Mul.make_args(given)):
        if factor.is_Rational:
            coefficient *= factor
            continue
        is_exponential = type(factor) is sp.exp
        base, exponent = (sp.E, *factor.args) if is_exponential else factor.args if factor.is_Pow else (factor, ONE)
        multiple, unit = exponent.as_coeff_Mul()
        is_known = (is_exponential or _is_base(base)) and _is_exponent(exponent) and _is_inert(factor)
        if not is_known or ((base, unit) in like and unit.is_Add) or (unit.is_Add and multiple is not ONE):
            return sp.Mul(*factors)
        if (base, unit) in like:
            multiple += like[base, unit][0]
            factor = exp(times(multiple, unit)) if is_exponential else raised(base, times(multiple, unit))
        like[base, unit] = multiple, factor
    kept = sorted((factor for _, factor in like.values() if factor is not ONE), key=_IN_ORDER)
    if coefficient is ZERO or not kept:
        return coefficient
    if len(kept) == 1 and (coefficient is ONE or kept[0].is_Add):
        return kept[0] if coefficient is ONE else plus(*(times(coefficient, term) for term in kept[0].args))
    return sp.Mul(*[coefficient] * (coefficient is not ONE), *kept, evaluate=False)


@sp.cacheit
def plus(*terms: Expr) -> Expr:
    constant = ZERO
    like: dict[Expr, tuple[Expr, Expr]] = {}
    for term in (each for given in terms for each in sp.Add.make_args(given)):
        if term.is_Rational:
            constant += term
            continue
        multiple, unit = term.as_coeff_Mul()
        if not _is_inert(term) or unit.is_Add:
            return sp.Add(*terms)
        if unit in like:
            multiple += like[unit][0]
            term = times(multiple, unit)
        like[unit] = multiple, term
    kept = sorted((term for _, term in like.values() if term is not ZERO), key=_IN_ORDER)
    kept = [constant] * (constant is not ZERO or not kept) + kept
    return kept[0] if len(kept) == 1 else sp.Add(*kept, evaluate=False)


def over(top: Expr, bottom: Expr) -> Expr:
    return times(top, raised(bottom, -ONE))
