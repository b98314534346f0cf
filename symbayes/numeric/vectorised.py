"""A formula on NumPy arrays, in double precision. Nothing here takes part in checking."""

import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp
from scipy import special
from sympy import Expr

from ..notation.functions import in_gammas, substitute, ungroup
from ..notation.nodes import (
    Call,
    Cases,
    Compare,
    Covariate,
    IsInteger,
    OverSample,
    SampleMax,
    SampleMin,
    SampleProduct,
    SampleSum,
    free,
    is_call,
    parts,
)

Arrays = Mapping[Expr, Any]
Formula = Callable[[Arrays], Any]

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("abs", "floor", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: getattr(special, name) for name in ("digamma", "polygamma", "erf", "erfc", "erfinv", "zeta")},
    **{"max": np.maximum, "min": np.minimum, "ceiling": np.ceil},
    **{"normal_cdf": special.ndtr, "normal_quantile": special.ndtri},
    "cot": lambda z: 1 / np.tan(z),
    "coth": lambda z: 1 / np.tanh(z),
}
_SATURATING = ("normal_cdf", "erf", "erfc", "tanh")
_COMPARISONS = {"=": np.equal, "!=": np.not_equal, "<": np.less, "<=": np.less_equal}
_COMPARISONS |= {">": np.greater, ">=": np.greater_equal}
_REDUCTIONS: dict[type, Callable[..., Any]] = {
    SampleSum: np.sum,
    SampleProduct: np.prod,
    SampleMax: np.max,
    SampleMin: np.min,
}


class NotVectorised(Exception):
    """The formula holds an integral, an equation, or a function that has no safe form in double precision."""


def vectorised(expr: Expr) -> Formula:
    """The observations of a sample lie along the last axis."""
    expr = ungroup(expr)
    long_hand = {part: in_gammas(part) for part in parts(expr) if is_call(part, "beta", "factorial", "binomial")}
    return _compiled(substitute(expr, long_hand))


def _compiled(expr: Expr) -> Formula:
    if expr.is_Symbol or isinstance(expr, Covariate):
        return lambda arrays: arrays[expr]
    if expr.is_Number or expr.is_NumberSymbol:
        number = np.float64(float(expr))
        return lambda arrays: number
    if isinstance(expr, OverSample):
        return _over_sample(expr)
    if isinstance(expr, Compare):
        return _applied(_COMPARISONS[expr.op], expr.lhs, expr.rhs)
    if expr.is_Add and any(is_call(part, *_SATURATING) for part in parts(expr)):
        return _applied(_sum_or_nan, *expr.args)
    if expr.is_Add:
        return _applied(lambda *terms: reduce(operator.add, terms), *expr.args)
    if expr.is_Mul or expr.is_Pow or isinstance(expr, sp.exp) or is_call(expr, "gamma"):
        return _product(sp.Mul.make_args(expr))
    if isinstance(expr, sp.log):
        return _logarithm(expr.args[0])
    if isinstance(expr, Cases):
        return _applied(np.where, *expr.args)
    if isinstance(expr, IsInteger):
        return _applied(lambda value: value == np.floor(value), *expr.args)
    if isinstance(expr, Call) and expr.name in _FUNCTIONS:
        return _applied(_FUNCTIONS[expr.name], *expr.operands)
    raise NotVectorised


def _applied(function: Callable[..., Any], *operands: Expr) -> Formula:
    inner = list(map(_compiled, operands))
    return lambda arrays: function(*(each(arrays) for each in inner))


def _sum_or_nan(*terms: Any) -> Any:
    """NaN where six digits cancel, so that the caller takes it again with more."""
    total = reduce(operator.add, terms)
    return np.where(np.abs(total) < 1e-6 * reduce(np.maximum, map(np.abs, terms)), np.nan, total)


def _over_sample(expr: OverSample) -> Formula:
    (term, x), combine = expr.args, _REDUCTIONS[type(expr)]
    inner, constants = _compiled(term), free(term) - {x}

    def reduced(arrays: Arrays) -> Any:
        beside = {**arrays, **{symbol: np.asarray(arrays[symbol])[..., None] for symbol in constants}}
        return combine(np.broadcast_arrays(inner(beside), arrays[x])[0], axis=-1)

    return reduced


def _logarithm(argument: Expr) -> Formula:
    if argument.is_Add and argument.as_coeff_Add()[0] == 1:
        return _applied(np.log1p, argument - 1)
    return _applied(special.loggamma, *argument.operands) if is_call(argument, "gamma") else _applied(np.log, argument)


def _product(factors: tuple[Expr, ...]) -> Formula:
    """Gamma functions, exponentials and powers with a varying exponent are multiplied as logarithms."""
    pairs = [factor.as_base_exp() for factor in factors]
    gammas = [(base.operands[0], e) for base, e in pairs if is_call(base, "gamma")]
    large = [(base, e) for base, e in pairs if not is_call(base, "gamma") and (base is sp.E or not e.is_Number)]
    plain = [(base, e) for base, e in pairs if not is_call(base, "gamma") and (base, e) not in large]
    above = [_raised(base, e) for base, e in plain if e > 0]
    below = [_raised(base, -e) for base, e in plain if e < 0]
    if gammas or large:
        logarithms = [*_log_gammas(gammas), *(_log_power(base, e) for base, e in large)]
        above.append(lambda arrays: np.exp(reduce(operator.add, (each(arrays) for each in logarithms))))

    def product(arrays: Arrays) -> Any:
        value = reduce(operator.mul, (each(arrays) for each in above)) if above else 1.0
        return value / reduce(operator.mul, (each(arrays) for each in below)) if below else value

    return product


def _raised(base: Expr, exponent: Expr) -> Formula:
    return _compiled(base) if exponent == 1 else _applied(lambda value: value ** float(exponent), base)


def _log_power(base: Expr, exponent: Expr) -> Formula:
    if base is sp.E:
        return _compiled(exponent)
    if base.is_Add and base.as_coeff_Add()[0] == 1:
        return _applied(special.xlog1py, exponent, base - 1)
    return _applied(special.xlogy, exponent, base)


def _log_gammas(gammas: list[tuple[Expr, Expr]]) -> list[Formula]:
    """Γ(a + s)/Γ(a) is taken as one ratio: the difference of two log-gammas would lose digits at large a."""
    logarithms = []
    while gammas:
        a, e = gammas.pop()
        partners = [(b, f) for b, f in gammas if f == -e and free(a) & free(b)]
        if not partners:
            logarithms.append(_applied(lambda z, e: e * special.loggamma(z), a, e))
            continue
        b, _ = partner = min(partners, key=lambda each: len(free(sp.expand(a - each[0]))))
        gammas.remove(partner)
        logarithms.append(_applied(lambda b, step, e: e * _log_rising(b, step), b, sp.expand(a - b), e))
    return logarithms


def _log_rising(a: Any, step: Any) -> Any:
    value = np.log(special.poch(a, step))
    is_finite = np.isfinite(value)
    return value if is_finite.all() else np.where(is_finite, value, special.loggamma(a + step) - special.loggamma(a))
