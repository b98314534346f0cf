"""The private mpmath context, and the ways in which an evaluation can fail."""

import threading
from typing import Any

from mpmath.ctx_mp import MPContext

Real = Any  # an mpf of the private context
GUARD_DIGITS = 10  # carried beyond the digits that quadrature aims for

_local = threading.local()


def context() -> MPContext:
    """This thread's context. `mpmath.mp` is shared with the user's code, so it is never touched."""
    if not hasattr(_local, "context"):
        _local.context = MPContext()
    return _local.context


class NumericError(ArithmeticError):
    """An expression has no value that can be trusted."""


class Undefined(NumericError):
    """Not a real number: a division by zero, the logarithm of a negative number, a symbol with no value."""


class Divergent(NumericError):
    """An integral or series whose tail does not fall away."""


class NotConverged(NumericError):
    """An algorithm ran out of steps."""


class TooFlat(NotConverged):
    """A root is lost in the rounding error of its function. More digits may find it."""


def sign(value: Real) -> int:
    return 0 if not value else -1 if value._mpf_[0] else 1


def decimal(value: Real, digits: int) -> str:
    """The value rounded to this many significant digits, without trailing zeros."""
    return (
        str(context().nstr(value, digits, min_fixed=-6, max_fixed=max(digits, 7)))
        .replace(".0e", "e")
        .removesuffix(".0")
    )
