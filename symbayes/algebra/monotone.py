"""Whether a function rises or falls. The sign of its slope says so only if no pole or jump breaks it."""

from sympy import Expr, Symbol

from ..notation.derivative import derivative
from ..notation.nodes import Cases, denominators, free, is_call, parts
from .facts import ANY, NONZERO, Facts, SignSet
from .tidy import together


def has_a_pole(expr: Expr, variable: Symbol, facts: Facts) -> bool:
    """Whether some denominator may change sign."""
    return any(facts.sign(base) >= NONZERO for base in denominators(expr, variable))


def trend_of(expr: Expr, variable: Symbol, facts: Facts, over_one_bar: bool = False) -> SignSet:
    """The signs of f(b) − f(a) for a < b. 1/t falls on each side of 0, and not across it."""
    steps = (part for part in parts(expr) if isinstance(part, Cases) or is_call(part, "floor", "ceiling"))
    if any(variable in free(step.args[0] if isinstance(step, Cases) else step) for step in steps):
        return ANY
    if has_a_pole(expr, variable, facts):
        return ANY
    slope = derivative(expr, variable)
    return facts.sign(together(slope) if over_one_bar else slope)
