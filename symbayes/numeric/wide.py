"""Numbers too large or too small for MPFR, whose exponents end at 2³⁰: exp(−10¹²), or a likelihood of 10⁹ terms."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from gmpy2 import div_2exp, frexp, is_regular, mpfr, mul_2exp

NARROW_BITS = 2**21  # so that hundreds of ordinary numbers can be multiplied without overflow


def scaled(mantissa: Any, exponent: int) -> Any:
    """mantissa·2^exponent, as an ordinary number if it can be one."""
    if not is_regular(mantissa):
        return mantissa
    shift, mantissa = frexp(mantissa)
    if abs(exponent := exponent + shift) > NARROW_BITS:
        return Wide(mantissa, exponent)
    return mul_2exp(mantissa, exponent) if exponent >= 0 else div_2exp(mantissa, -exponent)


def split(value: Any) -> tuple[Any, int]:
    if type(value) is Wide:
        return value.mantissa, value.exponent
    value = mpfr(value)
    return frexp(value)[::-1] if is_regular(value) else (value, 0)


def _product(left: Any, right: Any) -> Any:
    (a, i), (b, j) = split(left), split(right)
    return scaled(a * b, i + j)


def _quotient(left: Any, right: Any) -> Any:
    (a, i), (b, j) = split(left), split(right)
    return scaled(a / b, i - j)


def _sum(left: Any, right: Any) -> Any:
    if not (left and right):
        return left or right
    (a, i), (b, j) = split(left), split(right)
    top = max(i, j)
    return scaled(div_2exp(a, min(top - i, NARROW_BITS)) + div_2exp(b, min(top - j, NARROW_BITS)), top)


def _comparison(holds: Callable[[Any, int], bool]) -> Callable[[Any, Any], bool]:
    return lambda left, right: holds(split(_sum(left, -right))[0], 0)


class Wide:
    """mantissa·2^exponent. It mixes with ordinary numbers in arithmetic and comparisons."""

    __slots__ = ("exponent", "mantissa")

    def __init__(self, mantissa: Any, exponent: int) -> None:
        self.mantissa, self.exponent = mantissa, exponent

    __mul__ = __rmul__ = _product
    __add__ = __radd__ = _sum
    __truediv__ = _quotient
    __lt__, __le__, __gt__, __ge__ = map(_comparison, (operator.lt, operator.le, operator.gt, operator.ge))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Wide | mpfr) and split(self) == split(other)

    def __hash__(self) -> int:
        return hash(split(self))

    def __rtruediv__(self, other: Any) -> Any:
        return _quotient(other, self)

    def __sub__(self, other: Any) -> Any:
        return _sum(self, -other)

    def __rsub__(self, other: Any) -> Any:
        return _sum(other, -self)

    def __neg__(self) -> Wide:
        return Wide(-self.mantissa, self.exponent)

    def __pos__(self) -> Any:
        return scaled(+self.mantissa, self.exponent)

    def __abs__(self) -> Wide:
        return Wide(abs(self.mantissa), self.exponent)

    def __pow__(self, times: int) -> Any:
        return raised(self, times)

    def __float__(self) -> float:
        return float(self.mantissa) * (float("inf") if self.exponent > 0 else 0.0)

    def __repr__(self) -> str:
        return f"Wide({self.mantissa}, {self.exponent})"


def raised(base: Any, times: int) -> Any:
    """A whole power, of any size."""
    mantissa, exponent = split(base)
    if abs(times) > NARROW_BITS:
        return raised(raised(base, NARROW_BITS), times // NARROW_BITS) * raised(base, times % NARROW_BITS)
    return scaled(mantissa**times, exponent * times)
