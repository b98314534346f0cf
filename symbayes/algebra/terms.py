"""Normal forms: a product as bases and exponents, a sum as coefficients and functions of one variable."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Protocol

import sympy as sp
from sympy import Expr, Symbol

from ..notation.build import exp, log, plus, times
from ..notation.functions import call, power, rebuild
from ..notation.nodes import ONE, ZERO, free, is_call, parts
from .rational import content

Terms = dict[Expr, Expr]
_LARGEST_EXPANDED_POWER = 8


class Signs(Protocol):
    def is_positive(self, expr: Expr) -> bool: ...


def add_terms(pairs: Iterable[tuple[Expr, Expr]]) -> Terms:
    """Like terms collected, and those that cancel dropped."""
    lists: dict[Expr, list[Expr]] = {}
    for key, value in pairs:
        lists.setdefault(key, []).append(value)
    sums = ((key, values[0] if len(values) == 1 else plus(*values)) for key, values in lists.items())
    return {key: value for key, value in sums if value is not ZERO}


def total(terms: Terms) -> Expr:
    return plus(*(times(key, value) for key, value in terms.items()))


@sp.cacheit
def expand(expr: Expr) -> Expr:
    """Products and small powers of sums multiplied out. Arguments of functions are left alone."""
    if expr.is_Add:
        return plus(*map(expand, expr.args))
    if expr.is_Pow and expr.base.is_Add and _is_small_power(expr):
        factors = [expand(expr.base)] * int(expr.exp)
    elif expr.is_Mul and any(f.is_Add or (f.is_Pow and f.base.is_Add and _is_small_power(f)) for f in expr.args):
        factors = list(map(expand, expr.args))
    else:
        return expr
    product = factors[0]
    for factor in factors[1:]:
        product = plus(*(times(a, b) for a in sp.Add.make_args(product) for b in sp.Add.make_args(factor)))
    return product


def _is_small_power(expr: Expr) -> bool:
    return bool(expr.exp.is_Integer and 1 < expr.exp <= _LARGEST_EXPANDED_POWER)


def powers(expr: Expr, signs: Signs) -> Terms:
    """base → exponent, with e for the exponentials. A power of a product is split only where the signs allow."""
    pairs: list[tuple[Expr, Expr]] = []

    def gather(part: Expr, exponent: Expr) -> None:
        if isinstance(part, sp.exp):
            pairs.append((sp.E, times(part.args[0], exponent)))
        elif part.is_Pow and (exponent.is_Integer or signs.is_positive(part.base)):
            gather(part.base, times(part.exp, exponent))
        elif part.is_Mul:
            loose = [f for f in part.args if exponent.is_Integer or signs.is_positive(f)]
            for factor in loose:
                gather(factor, exponent)
            if len(loose) < len(part.args):
                pairs.append((times(*(f for f in part.args if f not in loose)), exponent))
        elif part.is_Rational and part.q != 1 and part > 0:
            gather(sp.Integer(part.p), exponent)
            gather(sp.Integer(part.q), -exponent)
        elif part is not ONE:
            pairs.append((part, exponent))

    gather(expr, ONE)
    return add_terms(pairs)


def product(factors: Terms) -> Expr:
    return times(*(exp(e) if base is sp.E else power(base, e) for base, e in factors.items()))


def expand_log(argument: Expr, signs: Signs) -> Expr:
    """log(argument) as a sum of logarithms of its positive factors."""
    factors = powers(argument, signs)
    loose = {base: e for base, e in factors.items() if base is sp.E or signs.is_positive(base)}
    rest = product({base: e for base, e in factors.items() if base not in loose})
    return plus(log(rest), *(e if base is sp.E else times(e, log(base)) for base, e in loose.items()))


def separate(expr: Expr, variable: Symbol, signs: Signs) -> Terms:
    """expr = Σ coefficient × function of the variable, as function → coefficient. The key 1 holds the constant."""
    if variable not in free(expr):
        return {ONE: expr} if expr is not ZERO else {}
    if expr.is_Add:
        return add_terms(pair for term in expr.args for pair in separate(term, variable, signs).items())
    if expr.is_Mul:
        fixed = times(*(factor for factor in expr.args if variable not in free(factor)))
        moving = [separate(factor, variable, signs) for factor in expr.args if variable in free(factor)]
        return _multiplied([{ONE: fixed}, *moving], variable)
    if isinstance(expr, sp.exp):
        inner = separate(expr.args[0], variable, signs)
        constant = inner.pop(ONE, ZERO)
        return {exp(total(inner)): exp(constant)}
    if isinstance(expr, sp.log) and (expanded := expand_log(expr.args[0], signs)) != expr:
        return separate(expanded, variable, signs)
    if expr.is_Pow and expr.base.is_Add and _is_small_power(expr):
        return _multiplied([separate(expr.base, variable, signs)] * int(expr.exp), variable)
    if expr.is_Pow and isinstance(expr.base, sp.log) and _is_small_power(expr):
        return _multiplied([separate(expr.base, variable, signs)] * int(expr.exp), variable)
    if expr.is_Pow and variable not in free(expr.exp):
        factors = powers(expr, signs)
        moving_factors = {base: e for base, e in factors.items() if variable in free(base) | free(e)}
        return {product(moving_factors): product({b: e for b, e in factors.items() if b not in moving_factors})}
    return {expr: ONE}


def _multiplied(factors: list[Terms], variable: Symbol) -> Terms:
    result = factors[0]
    for factor in factors[1:]:
        pairs = ((_merged(f, g), times(a, b)) for f, a in result.items() for g, b in factor.items())
        result = add_terms(pairs)
    return result


def _merged(first: Expr, second: Expr) -> Expr:
    """The product, with the exponents of a common base added."""
    if first is ONE or second is ONE:
        return second if first is ONE else first
    pairs = (factor.as_base_exp() for part in (first, second) for factor in sp.Mul.make_args(part))
    return product(add_terms(pairs))


def coefficients(expr: Expr, variable: Symbol, signs: Signs, degree: int) -> list[Expr] | None:
    """The coefficients from the constant up, if `expr` is a polynomial of at most this degree."""
    terms = separate(expr, variable, signs)
    found = [terms.pop(variable**k, ZERO) for k in range(degree + 1)]
    return None if terms else found


def common_factor(expr: Expr, signs: Signs, may_leave: Callable[[Expr], bool]) -> tuple[Expr, Expr]:
    """expr = factor × core, where the core has no common factor or denominator among the bases that may leave."""
    rows = []
    for term in sp.Add.make_args(expr):
        coefficient, rest = term.as_coeff_Mul()
        rows.append((coefficient, powers(rest, signs)))
    common: Terms = {}
    for base in dict.fromkeys(base for _, factors in rows for base in factors):
        exponents = [factors.get(base, ZERO).as_coeff_Add() for _, factors in rows]
        shared = exponents[0][1] if all(rest == exponents[0][1] for _, rest in exponents) else ZERO
        exponent = shared + (min(number for number, _ in exponents) if base is not sp.E else 0)
        if exponent is not ZERO and may_leave(base):
            common[base] = exponent
    number = content([c for c, _ in rows]) if all(c.is_Rational for c, _ in rows) and expr is not ZERO else ONE
    inverse = [(base, times(-ONE, exponent)) for base, exponent in common.items()]
    core = plus(*(times(c / number, product(add_terms([*factors.items(), *inverse]))) for c, factors in rows))
    return times(number, product(common)), core


def carrier(expr: Expr, signs: Signs) -> tuple[Expr, Expr]:
    """expr = positive factor × core, so that the core carries the sign."""
    factor, core = common_factor(expr, signs, signs.is_positive)
    if core.is_Add and core != expr and (again := common_factor(core, signs, signs.is_positive))[0] is not ONE:
        return factor * again[0], again[1]
    return factor, core


def size(expr: Expr) -> int:
    """A measure of how long an expression looks."""
    if expr.is_Pow and expr.exp is sp.S.NegativeOne:
        return size(expr.base)
    return 0 if expr is sp.S.NegativeOne else 1 + sum(map(size, expr.args))


@sp.cacheit
def canonical(expr: Expr) -> Expr:
    """Multiplied out at every depth, with |−u| as |u|: good enough to recognise a symmetry."""
    if not expr.args:
        return expr
    args = [canonical(arg) for arg in expr.args]
    if is_call(expr, "abs") and args[1].could_extract_minus_sign():
        return call("abs", -args[1])
    return expand(rebuild(expr, args))


def innermost(expr: Expr, is_wanted: Callable[[Expr], bool]) -> Expr | None:
    return next(filter(is_wanted, parts(expr)), None)
