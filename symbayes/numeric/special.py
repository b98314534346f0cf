"""Values of single operations, as real numbers or not at all."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gmpy2
import sympy as sp
from mpmath.libmp import NoConvergence
from sympy import Expr

from ..notation.nodes import Call, is_call
from . import reals
from .errors import NotConverged, Undefined
from .reals import LARGEST_EXPONENT_BITS, Real

_MAX_TERMS = 10**6
_BOUNDED = ("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "coth", "erf")  # MPFR has them for moderate arguments


def log(x: Real) -> Real:
    if x < 0:
        raise Undefined("the logarithm of a negative number")
    return reals.ln(x)


def power(base: Real, exponent: Real) -> Real:
    if not base:
        if exponent < 0:
            raise Undefined("a division by zero")
        return reals.ZERO if exponent else reals.ONE
    if reals.is_whole(exponent) and abs(exponent) < (2**200 if base < 0 else 2**20):
        return reals.whole_power(base, int(exponent))
    if base < 0:
        raise Undefined("a fractional power of a negative number")
    return reals.sqrt(base) if exponent == 0.5 else reals.exp(exponent * reals.ln(base))


# From here to `_special`, the numbers are mpmath's.


def _power(mp: Any, base: Real, exponent: Real) -> Real:
    if base < 0:
        raise Undefined("a fractional power of a negative number")
    return mp.exp(exponent * mp.ln(base)) if base else base**exponent


def _normal_quantile(mp: Any, level: Real) -> Real:
    with mp.extraprec(max(0, -mp.mag(level))):  # 2q − 1 would round a tiny level away
        return mp.sqrt(2) * mp.erfinv(2 * level - 1)


def _lower_gamma(mp: Any, a: Real, z: Real) -> Real:
    if _is_far_in_the_tail(mp, a, z):
        return mp.gamma(a) - (mp.gammainc(a, z) if a <= 0 else 0)
    return _power(mp, z, a) * mp.exp(-z) / a * mp.hyp1f1(1, a + 1, z, maxterms=_MAX_TERMS)  # positive terms


def _is_far_in_the_tail(mp: Any, a: Real, z: Real) -> bool:
    """Then the asymptotic series has all the digits."""
    return bool(z > a and (z - a) - a * mp.ln(z / a) > mp.prec) if a > 0 else True


def _upper_gamma(mp: Any, a: Real, z: Real) -> Real:
    if z <= 0 or a < 0.01 or _is_far_in_the_tail(mp, a, z):
        return mp.gammainc(a, z)
    with mp.extraprec(30 + int(1.5 * ((z - a) - a * mp.ln(z / a)) if z > a else 0)):  # the bits that cancel
        return mp.gamma(a) - _power(mp, z, a) * mp.exp(-z) / a * mp.hyp1f1(1, a + 1, z, maxterms=_MAX_TERMS)


def _incomplete_beta(mp: Any, a: Real, b: Real, lower: Real, upper: Real) -> Real:
    def from_zero(a: Real, b: Real, z: Real) -> Real:
        if z > (a + 1) / (a + b + 2) and b > 0:
            return mp.beta(a, b) - (from_zero(b, a, 1 - z) if z < 1 else 0)
        return _power(mp, z, a) * _power(mp, 1 - z, b) / a * mp.hyp2f1(a + b, 1, a + 1, z, maxterms=_MAX_TERMS)

    if a <= 0:
        return mp.betainc(a, b, lower, upper)
    if b > 0 and lower > a / (a + b):  # both ends are in the upper tail
        return from_zero(b, a, 1 - lower) - (from_zero(b, a, 1 - upper) if upper < 1 else 0)
    return from_zero(a, b, upper) - (from_zero(a, b, lower) if lower else 0)


_OWN: dict[str, Callable[..., Real]] = {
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
    if name == "rgamma":
        return 1 / _far_out(mp, "gamma", z)
    limits = {"erf": (-1, 1), "tanh": (-1, 1), "erfc": (2, 0), "normal_cdf": (0, 1)}
    limits |= {"cosh": (mp.inf, mp.inf), "sinh": (mp.ninf, mp.inf), "atan": (-mp.pi / 2, mp.pi / 2)}
    if name in limits or (name in ("gamma", "factorial") and z > 0):
        return mp.mpf(limits.get(name, (0, mp.inf))[z > 0])
    raise Undefined(f"{name} has no value so far out")


def _special(name: str, *given: Real) -> Real:
    if name in _BOUNDED and given[0] and abs(reals.mag(given[0])) < 12:
        return getattr(gmpy2, name)(*given)
    mp = reals.mpmath()
    operands = [mp.make_mpf(reals.raw(x)) for x in given]
    try:
        if any(mp.isfinite(x) and mp.mag(x) > LARGEST_EXPONENT_BITS for x in operands):
            value = _far_out(mp, name, *operands)
        else:
            value = _OWN[name](mp, *operands) if name in _OWN else getattr(mp, name)(*operands)
    except NoConvergence as error:
        raise NotConverged(f"{name} did not converge") from error
    except (ValueError, ZeroDivisionError, OverflowError) as error:
        raise Undefined(f"{name} has no value there") from error
    if not isinstance(value, mp.mpf):
        raise Undefined(f"{name} is not real there")
    return reals.from_raw(value._mpf_)


def operation(expr: Expr) -> tuple[Callable[..., Real], tuple[Expr, ...]] | None:
    """For a power or a function, how to get its value, and from the values of what."""
    if expr.is_Pow and expr.exp == -1 and is_call(expr.base, "gamma"):  # which is 0 at the poles
        return partial(_special, "rgamma"), expr.base.operands
    if expr.is_Pow:
        return power, expr.args
    if isinstance(expr, sp.exp | sp.log):
        return reals.exp if isinstance(expr, sp.exp) else log, expr.args
    if isinstance(expr, Call):
        return reals.expm1 if expr.name == "expm1" else partial(_special, expr.name), expr.operands
    return None
