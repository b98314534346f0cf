"""Values of single operations, as real numbers or not at all."""

from collections.abc import Callable
from functools import partial
from typing import Any

import sympy as sp
from mpmath.libmp import NoConvergence, mpf_exp, mpf_log, round_nearest
from sympy import Expr

from ..notation.nodes import Call
from .context import NotConverged, Real, Undefined

_LARGEST_EXPONENT_BITS = 2000
_MAX_TERMS = 10**6


def exp(mp: Any, x: Real) -> Real:
    _, mantissa, exponent, bits = x._mpf_
    if mantissa and exponent + bits > _LARGEST_EXPONENT_BITS:  # even the result's exponent would fill the memory
        return mp.zero if x < 0 else mp.inf
    return mp.make_mpf(mpf_exp(x._mpf_, mp.prec, round_nearest))


def log(mp: Any, x: Real) -> Real:
    if x._mpf_[0]:
        raise Undefined("the logarithm of a negative number")
    return mp.make_mpf(mpf_log(x._mpf_, mp.prec, round_nearest))


def log1p(mp: Any, x: Real) -> Real:
    return x if mp.mag(x) < -mp.prec else mp.make_mpf(mpf_log(mp.fadd(1, x, exact=True)._mpf_, mp.prec, round_nearest))


def power(mp: Any, base: Real, exponent: Real) -> Real:
    if not base:
        if exponent < 0:
            raise Undefined("a division by zero")
        return mp.zero if exponent else mp.one
    if mp.isint(exponent) and (base < 0 or abs(exponent) < 2**20):
        return base ** int(exponent)
    if base < 0:
        raise Undefined("a fractional power of a negative number")
    return mp.sqrt(base) if exponent == 0.5 else exp(mp, exponent * mp.ln(base))


def _normal_quantile(mp: Any, level: Real) -> Real:
    with mp.extraprec(max(0, -mp.mag(level))):  # 2q − 1 would round a tiny level away
        return mp.sqrt(2) * mp.erfinv(2 * level - 1)


def _lower_gamma(mp: Any, a: Real, z: Real) -> Real:
    if _is_far_in_the_tail(mp, a, z):
        return mp.gamma(a) - (mp.gammainc(a, z) if a <= 0 else 0)
    return power(mp, z, a) * mp.exp(-z) / a * mp.hyp1f1(1, a + 1, z, maxterms=_MAX_TERMS)  # positive terms


def _is_far_in_the_tail(mp: Any, a: Real, z: Real) -> bool:
    """Then the asymptotic series has all the digits."""
    return bool(z > a and (z - a) - a * mp.ln(z / a) > mp.prec) if a > 0 else True


def _upper_gamma(mp: Any, a: Real, z: Real) -> Real:
    if z <= 0 or a < 0.01 or _is_far_in_the_tail(mp, a, z):
        return mp.gammainc(a, z)
    with mp.extraprec(30 + int(1.5 * ((z - a) - a * mp.ln(z / a)) if z > a else 0)):  # the bits that cancel
        return mp.gamma(a) - power(mp, z, a) * mp.exp(-z) / a * mp.hyp1f1(1, a + 1, z, maxterms=_MAX_TERMS)


def _incomplete_beta(mp: Any, a: Real, b: Real, lower: Real, upper: Real) -> Real:
    def from_zero(a: Real, b: Real, z: Real) -> Real:
        if z > (a + 1) / (a + b + 2) and b > 0:
            return mp.beta(a, b) - (from_zero(b, a, 1 - z) if z < 1 else 0)
        return power(mp, z, a) * power(mp, 1 - z, b) / a * mp.hyp2f1(a + b, 1, a + 1, z, maxterms=_MAX_TERMS)

    if a <= 0:
        return mp.betainc(a, b, lower, upper)
    return from_zero(a, b, upper) - (from_zero(a, b, lower) if lower else 0)


_OWN: dict[str, Callable[..., Real]] = {
    "expm1": lambda mp, z: exp(mp, z) - 1 if mp.mag(z) > -8 else mp.expm1(z),
    "ceiling": lambda mp, z: mp.ceil(z),
    "normal_cdf": lambda mp, z: mp.ncdf(z),
    "normal_quantile": _normal_quantile,
    "polygamma": lambda mp, order, z: mp.psi(int(order), z),
    "lowergamma": _lower_gamma,
    "uppergamma": _upper_gamma,
    "betainc": _incomplete_beta,
}


def _far_out(mp: Any, name: str, *operands: Real) -> Real:
    """At an argument so large that even the result's exponent could fill the memory."""
    *fixed, z = operands
    if name in ("lowergamma", "uppergamma", "besselk") and mp.mag(z) > 2 * mp.mag(fixed[0]) and z > 0:
        return mp.gamma(fixed[0]) if name == "lowergamma" else mp.zero
    if name in ("asinh", "acosh", "atan", "digamma", "polygamma") and z > 0:
        return _OWN[name](mp, *operands) if name in _OWN else getattr(mp, name)(z)
    if name in ("gamma", "factorial", "beta", "binomial") and all(mp.mag(x) < 10**5 for x in operands):
        return getattr(mp, name)(*operands)
    limits = {"erf": (-1, 1), "tanh": (-1, 1), "erfc": (2, 0), "normal_cdf": (0, 1), "expm1": (-1, mp.inf)}
    limits |= {"cosh": (mp.inf, mp.inf), "sinh": (mp.ninf, mp.inf), "atan": (-mp.pi / 2, mp.pi / 2)}
    if name in limits or (name in ("gamma", "factorial") and z > 0):
        return mp.mpf(limits.get(name, (0, mp.inf))[z > 0])
    raise Undefined(f"{name} has no value so far out")


def _special(mp: Any, name: str, *operands: Real) -> Real:
    if any(mp.isfinite(x) and mp.mag(x) > _LARGEST_EXPONENT_BITS for x in operands):
        return _far_out(mp, name, *operands)
    try:
        value = _OWN[name](mp, *operands) if name in _OWN else getattr(mp, name)(*operands)
    except NoConvergence as error:
        raise NotConverged(f"{name} did not converge") from error
    except (ValueError, ZeroDivisionError, OverflowError) as error:
        raise Undefined(f"{name} has no value there") from error
    if not isinstance(value, mp.mpf):
        raise Undefined(f"{name} is not real there")
    return value


def operation(mp: Any, expr: Expr) -> tuple[Callable[..., Real], tuple[Expr, ...]] | None:
    """For a power or a function, how to get its value, and from the values of what."""
    if expr.is_Pow:
        return partial(power, mp), expr.args
    if isinstance(expr, sp.exp | sp.log):
        return partial(exp if isinstance(expr, sp.exp) else log, mp), expr.args
    if isinstance(expr, Call):
        return partial(_special, mp, expr.name), expr.operands
    return None
