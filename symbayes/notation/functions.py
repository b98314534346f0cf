"""The special functions of the language, and constructors that never compute a huge exact value.

To add a function: give it a row in `FUNCTIONS`, and a value in `numeric/special.py` unless mpmath has it by name.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from operator import is_
from typing import Any

import sympy as sp
from sympy import Expr

from .build import exp, log, plus, raised, times
from .nodes import (
    ONE,
    ZERO,
    Call,
    Cases,
    Compare,
    Group,
    Integral,
    Plus,
    Series,
    Times,
    bound_variable,
    branch_of,
    free,
    is_infinite,
    switch_of,
)

_BUILDERS: dict[type, Callable[..., Expr]] = {sp.Add: plus, sp.Mul: times, sp.exp: exp, sp.log: log}
_EXACT_BITS = 40  # numbers longer than this stay as powers
_EXACT_ARGUMENT = 12  # and gamma functions beyond this stay as calls


@dataclass(frozen=True)
class Function:
    arity: int
    to_sympy: Callable[..., Expr]
    slope: Callable[..., Expr] | None = None  # the derivative in the last argument


def call(name: str, *operands: Any) -> Expr:
    """The function at these operands, evaluated where that gives a short exact number."""
    node = Call(name, *operands)
    if not all(a.is_Number for a in node.operands):
        return node
    if (switch := switch_of(node)) is not None:
        return branch_of(node, int(sp.sign(switch)))
    if name in ("floor", "ceiling") and is_infinite(node.operands[0]):
        return node.operands[0]
    small = all(a.is_Rational and abs(a) <= _EXACT_ARGUMENT and a.q <= 2 for a in node.operands)
    if name in ("floor", "ceiling") or (small and name not in ("betainc", "hyp1f1", "hyp2f1")):
        a, b = node.operands[0], node.operands[-1]
        value = (
            sp.gamma(a) * sp.gamma(b) / sp.gamma(a + b) if name == "beta" else FUNCTIONS[name].to_sympy(*node.operands)
        )
        if value.is_finite and not value.atoms(sp.Function) and not value.has(sp.EulerGamma, sp.I):
            return value
    return node


def gamma(argument: Expr) -> Expr:
    return call("gamma", argument)


def power(base: Expr, exponent: Expr) -> Expr:
    """base^exponent, left as a power where the exact number would be long."""
    if exponent.is_Rational and abs(exponent.p) * exponent.q != 1 and not base.is_Symbol:
        coefficient, rest = base.as_coeff_Mul()
        bits = max(abs(coefficient.p), coefficient.q).bit_length() if coefficient.is_Rational else 0
        is_long = bits * abs(exponent) > _EXACT_BITS and (abs(exponent) > 4 or exponent.q > 2)
        if (bits > 1 and (is_long or exponent.q > 4)) or (rest is not ONE and rest.is_number and abs(exponent) > 64):
            return sp.Pow(Group(base), exponent)
    return raised(base, exponent)


def rebuild(expr: Expr, args: list[Expr]) -> Expr:
    """A node like `expr`, with other arguments."""
    if expr.is_Pow:
        return power(*args)
    if isinstance(expr, Call):
        return call(expr.name, *args[1:])
    if isinstance(expr, Cases) and args[0].slack.is_Number:
        return branch_of(Cases(*args), int(sp.sign(args[0].slack)))
    return _BUILDERS.get(type(expr), expr.func)(*args)


def substitute(expr: Expr, replacements: Mapping[Expr, Expr]) -> Expr:
    """Replace whole subexpressions, leaving bound variables alone."""
    done = dict(replacements)

    def replaced(part: Expr) -> Expr:
        if (known := done.get(part)) is not None:
            return known
        if not (old := part.args):
            return part
        if (variable := bound_variable(part)) is None:
            new = list(map(replaced, old))
        else:
            inner = {key: value for key, value in replacements.items() if variable not in free(key)}
            new = [*(substitute(arg, inner) for arg in old[:2]), *map(replaced, old[2:])]
        done[part] = known = part if all(map(is_, new, old)) else rebuild(part, new)
        return known

    return replaced(expr) if replacements else expr


@sp.cacheit
def ungroup(expr: Expr) -> Expr:
    """The same value without the nodes that only hold a layout."""
    args = [ungroup(arg) for arg in expr.args]
    if isinstance(expr, Group | Times):
        return times(*args)
    if isinstance(expr, Plus):
        return plus(*args)
    return expr if all(new is old for new, old in zip(args, expr.args, strict=True)) else rebuild(expr, args)


def _normal_density(z: Expr) -> Expr:
    return exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi)


def _guarded(function: Callable[..., Expr]) -> Callable[..., Expr]:
    """SymPy's function, unevaluated at large numbers, where it would compute a factorial."""
    return lambda *args: function(*args, evaluate=not any(a.is_Number and abs(a) > 200 for a in args))


def _hyper(upper: int) -> Callable[..., Expr]:
    return lambda *args: sp.hyper(args[:upper], args[upper:-1], args[-1])


FUNCTIONS: dict[str, Function] = {
    "abs": Function(1, sp.Abs),
    "max": Function(2, sp.Max),
    "min": Function(2, sp.Min),
    "floor": Function(1, sp.floor, lambda z: ZERO),
    "ceiling": Function(1, sp.ceiling, lambda z: ZERO),
    "sin": Function(1, sp.sin, lambda z: call("cos", z)),
    "cos": Function(1, sp.cos, lambda z: -call("sin", z)),
    "tan": Function(1, sp.tan, lambda z: call("cos", z) ** -2),
    "cot": Function(1, sp.cot, lambda z: -(call("sin", z) ** -2)),
    "asin": Function(1, sp.asin, lambda z: 1 / sp.sqrt(1 - z**2)),
    "acos": Function(1, sp.acos, lambda z: -1 / sp.sqrt(1 - z**2)),
    "atan": Function(1, sp.atan, lambda z: 1 / (1 + z**2)),
    "sinh": Function(1, sp.sinh, lambda z: call("cosh", z)),
    "cosh": Function(1, sp.cosh, lambda z: call("sinh", z)),
    "tanh": Function(1, sp.tanh, lambda z: call("cosh", z) ** -2),
    "coth": Function(1, sp.coth, lambda z: -(call("sinh", z) ** -2)),
    "asinh": Function(1, sp.asinh, lambda z: 1 / sp.sqrt(1 + z**2)),
    "acosh": Function(1, sp.acosh, lambda z: 1 / sp.sqrt(z**2 - 1)),
    "atanh": Function(1, sp.atanh, lambda z: 1 / (1 - z**2)),
    "gamma": Function(1, _guarded(sp.gamma), lambda z: gamma(z) * call("digamma", z)),
    "factorial": Function(1, _guarded(sp.factorial), lambda z: call("factorial", z) * call("digamma", z + 1)),
    "beta": Function(2, _guarded(sp.beta)),
    "binomial": Function(2, _guarded(sp.binomial)),
    "digamma": Function(1, lambda z: _guarded(sp.polygamma)(ZERO, z), lambda z: call("polygamma", 1, z)),
    "polygamma": Function(2, _guarded(sp.polygamma), lambda k, z: call("polygamma", k + 1, z)),
    "erf": Function(1, sp.erf, lambda z: 2 * exp(-(z**2)) / sp.sqrt(sp.pi)),
    "erfc": Function(1, sp.erfc, lambda z: -2 * exp(-(z**2)) / sp.sqrt(sp.pi)),
    "erfinv": Function(1, sp.erfinv, lambda z: sp.sqrt(sp.pi) * exp(call("erfinv", z) ** 2) / 2),
    "normal_cdf": Function(1, lambda z: sp.erfc(-z / sp.sqrt(2)) / 2, _normal_density),
    "normal_quantile": Function(
        1, lambda q: sp.sqrt(2) * sp.erfinv(2 * q - 1), lambda q: 1 / _normal_density(call("normal_quantile", q))
    ),
    "lowergamma": Function(2, _guarded(sp.lowergamma), lambda a, z: z ** (a - 1) * exp(-z)),
    "uppergamma": Function(2, _guarded(sp.uppergamma), lambda a, z: -(z ** (a - 1)) * exp(-z)),
    "betainc": Function(4, sp.betainc, lambda a, b, lower, z: z ** (a - 1) * (1 - z) ** (b - 1)),
    "besselk": Function(2, sp.besselk, lambda v, z: -(call("besselk", v - 1, z) + call("besselk", v + 1, z)) / 2),
    "zeta": Function(2, _guarded(sp.zeta), lambda s, a: -s * call("zeta", s + 1, a)),
    "hyp1f1": Function(3, _hyper(1), lambda a, b, z: a / b * call("hyp1f1", a + 1, b + 1, z)),
    "hyp2f1": Function(4, _hyper(2), lambda a, b, c, z: a * b / c * call("hyp2f1", a + 1, b + 1, c + 1, z)),
}


def in_gammas(expr: Call) -> Expr:
    """A factorial, binomial coefficient or beta function, written with the gamma function."""
    a, b = expr.operands[0], expr.operands[-1]
    if expr.name == "factorial":
        return gamma(a + 1)
    if expr.name == "beta":
        return gamma(a) * gamma(b) / gamma(a + b)
    return gamma(a + 1) / (gamma(b + 1) * gamma(a - b + 1))


def indicator(condition: Compare) -> Expr:
    return Cases(condition, ONE, ZERO)


def within(conditions: Iterable[Compare], value: Expr) -> Expr:
    """The value where all the conditions hold, and 0 elsewhere."""
    return reduce(lambda inner, condition: Cases(condition, inner, ZERO), conditions, value)


def accumulated(
    function: Expr, variable: Expr, lower: Expr, upper: Expr, is_discrete: bool, atoms: tuple[Expr, ...] = ()
) -> Expr:
    """The sum over the integers or the integral; with atoms, the function's values there, and any integral beside."""
    if not atoms:
        return (Series if is_discrete else Integral)(function, variable, lower, upper)
    terms = [substitute(function, {variable: Group(atom)}) for atom in atoms]
    return Plus(*terms, *[Integral(function, variable, lower, upper)] * (not is_discrete))
