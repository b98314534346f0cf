"""Changes of variable that may bring an integral into the table."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import sympy as sp
from sympy import Dummy, Expr, Symbol

from ..notation.build import exp, log, plus, times
from ..notation.derivative import log_derivative
from ..notation.functions import power, rebuild, substitute
from ..notation.nodes import INFINITY, ONE, ZERO, free, is_infinite, parts
from .facts import Facts
from .terms import carrier, coefficients, expand, expand_log, powers, product
from .tidy import tidy, together


@dataclass(frozen=True)
class Change:
    """θ = `old`, a monotone function of the new variable between the bounds."""

    variable: Symbol
    old: Expr
    jacobian: Expr
    lower: Expr
    upper: Expr


def changes(integrand: Expr, theta: Symbol, lower: Expr, upper: Expr, facts: Facts) -> Iterator[Change]:
    u, inner = Dummy("u"), [part for part in parts(integrand) if theta in free(part)]
    if is_infinite(lower) and is_infinite(upper):
        rates = [part.args[0] / theta for part in inner if isinstance(part, sp.exp) and _is_in_a_sum(part, inner)]
        for rate in (rate for rate in rates[:1] if theta not in free(rate) and len(facts.sign(rate)) == 1):
            yield Change(u, log(u) / rate, max(facts.sign(rate)) / (rate * u), ZERO, INFINITY)
    elif (lower, upper) not in ((ZERO, ONE), (ZERO, INFINITY)):
        end, step = (upper, -ONE) if is_infinite(lower) else (lower, ONE if is_infinite(upper) else upper - lower)
        is_bounded = not (is_infinite(lower) or is_infinite(upper))
        yield Change(u, end + step * u, step if is_bounded else ONE, ZERO, ONE if is_bounded else INFINITY)
        if facts.is_positive(lower) and not is_bounded:
            yield Change(u, lower * exp(u), lower * exp(u), ZERO, INFINITY)
            yield Change(u, lower / u, lower / u**2, ZERO, ONE)
    else:
        for part in (part for part in inner if _is_in_a_sum(part, inner)):
            if part.is_Pow and part.base == theta and theta not in free(part.exp) and facts.is_positive(part.exp):
                yield Change(u, u ** (1 / part.exp), u ** (1 / part.exp - 1) / part.exp, lower, upper)
            elif isinstance(part, sp.exp) and upper is INFINITY and facts.is_positive(rate := -part.args[0] / theta):
                yield from [Change(u, -log(u) / rate, 1 / (rate * u), ZERO, ONE)] * (theta not in free(rate))
        if upper is ONE and log(theta) in inner:
            yield Change(u, exp(-u), exp(-u), ZERO, INFINITY)


def _is_in_a_sum(part: Expr, others: list[Expr]) -> bool:
    """Whether it is a factor of a term of a power's base, as θᵃ is in (1 − θᵃ)ᵇ."""
    bases = (other.base for other in others if other.is_Pow and other.base.is_Add)
    return any(part in sp.Mul.make_args(term) for base in bases for term in base.args)


def in_new_variable(expr: Expr, theta: Symbol, change: Change, facts: Facts) -> Expr:
    """With each sum multiplied out and factored, so that a + (b − a)u − a shows as a multiple of u."""

    def simplified(part: Expr) -> Expr:
        if change.variable not in free(part) or not part.args:
            return part
        part = rebuild(part, [simplified(arg) for arg in part.args])
        if isinstance(part, sp.log):
            return expand_log(part.args[0], facts)
        if part.is_Pow:
            return product(powers(part, facts))
        if part.is_Add and (line := coefficients(part, change.variable, facts, 1)):
            constant, slope = map(expand, line)
            if expand(constant + slope) is ZERO:
                return constant * (1 - change.variable)
            return constant + slope * change.variable
        return part

    return simplified(substitute(expr, {theta: change.old}))


def antiderivative(function: Expr, variable: Symbol, facts: Facts) -> Expr | None:
    """Of a constant times g′·gᵏ or g′·e^g, as the densities of most lifetime laws are."""
    factors = {base: e for base, e in powers(function, facts).items() if variable in free(base) | free(e)}
    guesses = [power(base, e + 1) for base, e in factors.items() if base.is_Add and variable not in free(e)]
    terms = sp.Add.make_args(expand(factors.get(sp.E, ZERO)))
    guesses += [exp(plus(*chosen)) for k in (0, 1) for chosen in combinations(terms, len(terms) - k)]
    raised = {base: e for base, e in factors.items() if not e.is_Number and base is not sp.E}
    if len(raised) > 1:  # a power of a product, which has been taken apart
        guesses.append(product({base: e + 1 for base, e in raised.items()}))
    guesses += [product({**factors, base: e + 1}) for base, e in raised.items() if base.is_Add]
    for guess in (guess for guess in guesses if variable in free(guess)):
        slope = guess * log_derivative(guess, variable)
        ratio = tidy(product(powers(function / times(*carrier(slope, facts)), facts)), facts)
        if variable not in free(ratio) or variable not in free(ratio := together(ratio)):
            return ratio * guess
    return None
