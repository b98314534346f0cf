"""Real arithmetic at any precision: MPFR through gmpy2, with special functions from a private context of mpmath."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from functools import reduce
from operator import add
from typing import Any

import gmpy2
from gmpy2 import get_context, get_exp, is_regular, mpfr
from mpmath.ctx_mp import MPContext
from mpmath.libmp import dps_to_prec, finf, fnan, fninf, from_man_exp, fzero, prec_to_dps, to_str

from .wide import NARROW_BITS, Wide, raised, scaled, split

Real = Any  # an mpfr or a Wide
LARGEST_EXPONENT_BITS = 2000  # of exp's argument: beyond it, even the result's exponent would fill the memory
_IRREGULAR = {fzero: mpfr(0), finf: mpfr("inf"), fninf: mpfr("-inf"), fnan: mpfr("nan")}
_local = threading.local()

ZERO, ONE, INF = mpfr(0), mpfr(1), mpfr("inf")


class precision:
    """Within it, this thread computes with so many bits. The caller's own gmpy2 context comes back afterwards."""

    def __init__(self, bits: int) -> None:
        self._own = gmpy2.context(precision=bits, trap_divzero=True, trap_overflow=True, trap_underflow=True)

    def __enter__(self) -> None:
        self._outer = get_context()
        gmpy2.set_context(self._own)

    def __exit__(self, *error: object) -> None:
        gmpy2.set_context(self._outer)


def bits() -> int:
    return get_context().precision


def digits() -> int:
    return prec_to_dps(bits())


def with_digits(count: int) -> precision:
    return precision(dps_to_prec(count))


def more_digits(count: int) -> precision:
    return with_digits(digits() + count)


def more_bits(count: int) -> precision:
    return precision(bits() + count)


def of(value: Any) -> Real:
    """From an integer, a float, a fraction, a decimal string or another `Real`."""
    return +value if type(value) is Wide else mpfr(value)


def ten_to(exponent: float) -> Real:
    return mpfr(10) ** exponent


def decimal(value: Real, count: int) -> str:
    """The value rounded to this many significant digits, without trailing zeros."""
    return str(to_str(raw(value), count, min_fixed=-6, max_fixed=max(count, 7))).replace(".0e", "e").removesuffix(".0")


def raw(value: Real) -> tuple[int, ...]:
    """As mpmath and SymPy store a number."""
    mantissa, exponent = (value.mantissa, value.exponent) if type(value) is Wide else (mpfr(value, 1), 0)
    if not is_regular(mantissa):
        return fnan if mantissa != mantissa else fzero if not mantissa else finf if mantissa > 0 else fninf
    whole, shift = mantissa.as_mantissa_exp()
    return from_man_exp(whole, exponent + int(shift))


def from_raw(stored: tuple[int, ...]) -> Real:
    is_negative, whole, exponent, _ = stored
    return scaled(mpfr(-whole if is_negative else whole), int(exponent)) if whole else _IRREGULAR[stored]


def is_infinite(value: Real) -> bool:
    return type(value) is not Wide and gmpy2.is_infinite(value)


def is_finite(value: Real) -> bool:
    return type(value) is Wide or gmpy2.is_finite(value)


def is_nan(value: Real) -> bool:
    return value != value


def is_whole(value: Real) -> bool:
    return value.exponent > 0 if type(value) is Wide else gmpy2.is_integer(value)


def sign(value: Real) -> int:
    return 0 if not value else -1 if value < 0 else 1


def mag(value: Real) -> Any:
    """The least m with |value| < 2ᵐ; −∞ for 0."""
    if type(value) is not mpfr:
        return split(value)[1] if value else -float("inf")
    return get_exp(value) if is_regular(value) else float("inf" if value else "-inf")


def nearest(value: Real) -> Real:
    return gmpy2.rint(value) if type(value) is not Wide else value if value.exponent > 0 else ZERO


def floor(value: Real) -> Real:
    return gmpy2.floor(value) if type(value) is not Wide else value if value.exponent > 0 else mpfr(-(value < 0))


def fsum(terms: Iterable[Real]) -> Real:
    """Rounded once, unless a term is wide."""
    terms = terms if type(terms) is list else list(terms)
    try:
        return gmpy2.fsum(terms)
    except TypeError:
        wide = [term for term in terms if type(term) is Wide]
        return reduce(add, wide, gmpy2.fsum([term for term in terms if type(term) is not Wide]))


def fprod(factors: Iterable[Real]) -> Real:
    product = ONE
    for count, factor in enumerate(factors, 1):
        product = product * factor if count % 32 else scaled(*split(product)) * factor
    return product


def whole_power(base: Real, times: int) -> Real:
    if type(base) is mpfr and (not is_regular(base) or (abs(get_exp(base)) + 1) * abs(times) < NARROW_BITS):
        return base**times
    return raised(base, times)


def exp(x: Real) -> Real:
    if type(x) is not Wide and -1e6 < x < 1e6:
        return gmpy2.exp(x)
    if (size := mag(x)) > LARGEST_EXPONENT_BITS:
        return x if is_nan(x) else ZERO if x < 0 else INF
    if size < 0:
        return ONE
    with more_bits(size + 10):
        twos = gmpy2.floor(x / gmpy2.const_log2())
        rest = x - twos * gmpy2.const_log2()
    return scaled(gmpy2.exp(rest), int(twos))


def expm1(x: Real) -> Real:
    if type(x) is not Wide and -1e6 < x < 1e6:
        return gmpy2.expm1(x)
    return x if mag(x) < 0 else exp(x) - 1


def ln(x: Real) -> Real:
    """Of a number that is not negative."""
    if type(x) is Wide:
        return gmpy2.log(x.mantissa) + x.exponent * gmpy2.const_log2()
    return gmpy2.log(x) if x else -INF


def log1p(x: Real) -> Real:
    return x if mag(x) < -bits() else gmpy2.log1p(x) if type(x) is not Wide and x > -1 else ln(1 + x)


def sqrt(x: Real) -> Real:
    if type(x) is Wide:
        return scaled(gmpy2.sqrt(x.mantissa * (1 + x.exponent % 2)), x.exponent // 2)
    return gmpy2.sqrt(x)


def mpmath() -> MPContext:
    """This thread's own context, at the precision in use. `mpmath.mp` belongs to the user's code."""
    if not hasattr(_local, "context"):
        _local.context = MPContext()
    _local.context.prec = bits()
    return _local.context
