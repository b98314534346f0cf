"""Limits as the sample size grows."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy import Expr, Symbol

from ...algebra.facts import Facts
from ...algebra.tails import BOUNDED, End, Unknown, at_end
from ...algebra.terms import add_terms, expand, powers, product
from ...algebra.tidy import tidy
from ...notation.functions import gamma, in_gammas, rebuild, ungroup
from ...notation.nodes import INFINITY, ZERO, Limit, contains, denominators, free, is_call, parts


def as_n_grows(expr: Expr, n: Symbol, facts: Facts) -> Expr | None:
    """The finite limit, or None where it cannot be told."""
    try:
        end = End(n, INFINITY, 1, facts)
        value = at_end(_asymptotic(ungroup(expr), end), n, INFINITY, 1, facts)
    except Unknown:
        return None
    is_finite = not (contains(value, Limit) or value.has(INFINITY, -INFINITY, sp.zoo, sp.nan))
    return tidy(value, facts) if is_finite else None


def _grows(expr: Expr, end: End) -> bool:
    return end.compare(end.leading(expr)[1], BOUNDED) > 0


def _asymptotic(expr: Expr, end: End) -> Expr:
    """With Γ(z + a)/Γ(z) as zᵃ and ψ(z) as log z, for z that grows. Both are exact to a relative order 1/z."""
    n, facts = end.variable, end.facts
    if n not in free(expr) or not expr.args:
        return expr
    expr = rebuild(expr, [_asymptotic(arg, end) if isinstance(arg, Expr) else arg for arg in expr.args])
    if is_call(expr, "digamma") and _grows(expr.operands[0], end):
        return sp.log(expr.operands[0])
    if isinstance(expr, sp.exp) and contains(expr, sp.log):
        return tidy(expr, facts)
    if is_call(expr, "beta"):
        expr = in_gammas(expr)
    if not expr.is_Mul:
        return expr
    pairs, stems = [], []
    for base, exponent in powers(expr, facts).items():
        if is_call(base, "gamma") and n in free(base):
            offset, stem = expand(base.operands[0]).as_independent(n, as_Add=True)
            stems.append((gamma(stem), exponent))
            pairs.append((stem, offset * exponent))
        else:
            pairs.append((base, exponent))
    left = {base: e for base, e in add_terms(stems).items() if expand(e) is not ZERO}
    return product(add_terms([*pairs, *left.items()])) if stems else expr


def leading_denominators(expr: Expr, n: Symbol, facts: Facts) -> Iterator[Expr]:
    """Of each denominator that has n, the leading coefficient. Where that is 0, the limit is another."""
    for base in denominators(ungroup(expr), n):
        with suppress(Unknown):
            yield from (b for b in powers(End(n, INFINITY, 1, facts).leading(base)[0], facts) if free(b))


def has_a_root_of(n: Symbol, expr: Expr) -> bool:
    return any(part.is_Pow and part.base == n and not part.exp.is_Integer for part in parts(expr))
