"""Concrete densities that stand in for an arbitrary one: skewed each way, bimodal, heavy-tailed, and so on.

Each is positive and smooth on the whole range, as the theorems assume. None need be normalised.
"""

from collections.abc import Callable
from dataclasses import dataclass

from sympy import Expr, Rational, exp, log

from ..model.laws import Law
from ..notation.nodes import Group, is_infinite

UNIMODAL, SYMMETRIC = frozenset({"unimodal"}), frozenset({"unimodal", "symmetric"})


@dataclass(frozen=True)
class Witness:
    name: str
    shape: Callable[[Expr], Expr]
    traits: frozenset[str] = frozenset()


def _bell(z: Expr, centre: str, variance: str) -> Expr:
    return exp(-((z - Rational(centre)) ** 2) / (2 * Rational(variance)))


def _power(z: Expr, exponent: str) -> Expr:
    return z ** Rational(exponent)


_ON_THE_LINE = (
    Witness("skewed right", lambda z: _bell(z, "-0.3", "0.5") + _bell(z, "0.9", "2.6") / 2, UNIMODAL),
    Witness("bimodal", lambda z: 3 * _bell(z, "-1.7", "0.4") + 2 * _bell(z, "2.3", "1.3")),
    Witness("heavy-tailed", lambda z: _power(3 + (z - Rational("0.7")) ** 2, "-2.35"), SYMMETRIC),
    Witness("skewed left", lambda z: _bell(z, "1.1", "0.3") + _bell(z, "0.1", "1.7") / 2, UNIMODAL),
    Witness("normal", lambda z: _bell(z, "1.3", "0.7"), SYMMETRIC),
    Witness("flat-topped", lambda z: exp(-((z + Rational("0.4")) ** 4) - (z + Rational("0.4")) ** 2), SYMMETRIC),
    Witness("narrow", lambda z: _bell(z, "-7.3", "0.0004")),
    Witness("wide", lambda z: _bell(z, "55", "900")),
    Witness("nearly two-point", lambda z: _bell(z, "-1", "0.002") + _bell(z, "1", "0.002")),
    Witness("nearly two-point, lopsided", lambda z: 3 * _bell(z, "0.1", "0.002") + 2 * _bell(z, "3", "0.002")),
)
_ON_A_HALF_LINE = (
    Witness("skewed right", lambda z: _power(z, "2.3") * exp(-z * Rational("1.7")), UNIMODAL),
    Witness("bimodal", lambda z: z**3 * (900 * exp(-5 * z) + _bell(z, "4.3", "0.6") / 30)),
    Witness("heavy-tailed", lambda z: _power(z, "-4.7") * exp(-3 / z), UNIMODAL),
    Witness("skewed left", lambda z: _power(z, "5.3") * exp(-((z / 2) ** 6)), UNIMODAL),
    Witness("falling", lambda z: exp(-z - z**2 / 3)),
    Witness("log-normal", lambda z: _bell(log(z), "0.4", "0.3"), UNIMODAL),
    Witness("narrow", lambda z: _bell(z, "0.3", "0.0001") * z**9),
    Witness("wide", lambda z: _power(z, "1.7") * exp(-z / 40)),
    Witness("nearly two-point", lambda z: z**9 * _bell(z, "1", "0.002") + (z / 3) ** 9 * _bell(z, "3", "0.002")),
    Witness(
        "nearly two-point, lopsided",
        lambda z: 3 * (10 * z) ** 9 * _bell(z, "0.1", "0.0001") + (z / 4) ** 9 * _bell(z, "4", "0.0004"),
    ),
)
_ON_AN_INTERVAL = (
    Witness("skewed right", lambda z: _power(z, "2.3") * _power(1 - z, "5.7"), UNIMODAL),
    Witness("bimodal", lambda z: z**2 * (1 - z) ** 2 * (3 * _bell(z, "0.2", "0.006") + 2 * _bell(z, "0.73", "0.01"))),
    Witness("skewed left, positive at both ends", lambda z: _bell(z, "0.63", "0.05"), UNIMODAL),
    Witness("falling", lambda z: exp(-3 * z)),
    Witness("symmetric", lambda z: _power(z, "2.7") * _power(1 - z, "2.7"), SYMMETRIC),
    Witness("symmetric, positive at both ends", lambda z: _bell(z, "0.5", "0.04"), SYMMETRIC),
    Witness("symmetric and peaked", lambda z: 1 / (Rational("0.02") + (z - Rational("0.5")) ** 2), SYMMETRIC),
    Witness("narrow", lambda z: _bell(z, "0.9", "0.0001")),
    Witness("nearly two-point", lambda z: _bell(z, "0.04", "0.0001") + _bell(z, "0.96", "0.0001")),
    Witness("nearly two-point, lopsided", lambda z: 3 * _bell(z, "0.04", "0.0001") + 2 * _bell(z, "0.96", "0.0001")),
)
_ON_THE_INTEGERS = (
    Witness("skewed", lambda z: exp(-((z - Rational("1.3")) ** 2) / 40 - exp(1 - z / 2)), UNIMODAL),
    Witness("bimodal", lambda z: 2 * _bell(z, "0.8", "0.7") + 3 * _bell(z, "6.3", "1.4")),
    Witness("nearly symmetric", lambda z: _bell(z, "3.2", "2.3"), UNIMODAL),
    Witness("widely spread", lambda z: _bell(z, "-2.6", "30"), UNIMODAL),
)


def witnesses(law: Law, traits: frozenset[str]) -> list[tuple[Witness, Expr]]:
    """The witnesses with these traits, each with its weight on the law's range."""
    theta, has_lower, has_upper = law.variable, not is_infinite(law.lower), not is_infinite(law.upper)
    offset = theta - law.lower if has_lower else law.upper - theta if has_upper else theta
    choices: tuple[Witness, ...] = _ON_A_HALF_LINE if has_lower or has_upper else _ON_THE_LINE
    if law.is_discrete:
        choices = _ON_THE_INTEGERS
    elif has_lower and has_upper:
        choices, offset = _ON_AN_INTERVAL, Group(offset / (law.upper - law.lower))
    return [(witness, witness.shape(offset)) for witness in choices if traits <= witness.traits]
