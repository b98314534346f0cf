"""The ways in which an evaluation can fail."""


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
