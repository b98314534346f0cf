"""Differentiation of our nodes, away from the points where a piecewise expression changes branch."""

import sympy as sp
from sympy import Expr, Symbol

from .build import log, plus, times
from .functions import FUNCTIONS, in_gammas, power
from .nodes import (
    ONE,
    ZERO,
    Call,
    Cases,
    Cdf,
    Compare,
    Density,
    DensitySlope,
    Derivative,
    Group,
    NoValue,
    Plus,
    Risk,
    SampleSum,
    Times,
    branch_of,
    free,
    is_call,
    switch_of,
)


@sp.cacheit
def derivative(expr: Expr, variable: Symbol) -> Expr:
    """d(expr)/d(variable). What has no rule here, such as an integral, becomes a `Derivative` node."""
    if variable not in free(expr):
        return ZERO
    if expr == variable:
        return ONE
    args = expr.args
    if expr.is_Add or isinstance(expr, Plus | Group):
        return plus(*(derivative(arg, variable) for arg in args))
    if expr.is_Mul or isinstance(expr, Times):
        moving = (i for i, arg in enumerate(args) if variable in free(arg))
        return plus(*(times(*args[:i], derivative(args[i], variable), *args[i + 1 :]) for i in moving))
    if isinstance(expr, sp.exp):
        return times(expr, derivative(args[0], variable))
    if isinstance(expr, sp.log):
        return log_derivative(args[0], variable)
    if expr.is_Pow:
        if variable in free(expr.exp):
            return expr * log_derivative(expr, variable)
        return times(expr.exp, power(expr.base, expr.exp - 1), derivative(expr.base, variable))
    if (switch := switch_of(expr)) is not None:
        condition = args[0] if isinstance(expr, Cases) else Compare(switch, ">", ZERO)
        branches = args[1:] if isinstance(expr, Cases) else (branch_of(expr, 1), branch_of(expr, -1))
        first, second = (derivative(branch, variable) for branch in branches)
        second = branches[1] if isinstance(branches[1], NoValue) else second
        return first if first == second else Cases(condition, first, second)
    if is_call(expr, "beta", "binomial"):
        return derivative(in_gammas(expr), variable)
    if isinstance(expr, Call):
        *fixed, last = expr.operands
        slope = FUNCTIONS[expr.name].slope
        if slope and not any(variable in free(operand) for operand in fixed):
            return slope(*expr.operands) * derivative(last, variable)
    if isinstance(expr, SampleSum):
        return SampleSum(derivative(args[0], variable), args[1])
    if isinstance(expr, Density | Cdf):
        return (DensitySlope if isinstance(expr, Density) else Density)(args[0]) * derivative(args[0], variable)
    if isinstance(expr, Risk) and args[0] == variable:
        return Risk(variable, args[1] + 1)
    if isinstance(expr, Derivative) and args[1] == variable:
        return Derivative(args[0], variable, args[2] + 1)
    return Derivative(expr, variable, 1)


def log_derivative(expr: Expr, variable: Symbol) -> Expr:
    """d log|expr| / d(variable), factor by factor."""
    if variable not in free(expr):
        return ZERO
    if expr.is_Mul:
        return plus(*(log_derivative(factor, variable) for factor in expr.args))
    if isinstance(expr, sp.exp):
        return derivative(expr.args[0], variable)
    if expr.is_Pow:
        from_exponent = derivative(expr.exp, variable) * log(expr.base) if variable in free(expr.exp) else ZERO
        return expr.exp * log_derivative(expr.base, variable) + from_exponent
    return derivative(expr, variable) / expr
