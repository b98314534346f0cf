"""The shape of a density: where it rises and falls, and whether it is symmetric."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import sympy as sp
from sympy import Dummy, Expr, Symbol

from ..notation.derivative import derivative
from ..notation.functions import substitute
from ..notation.nodes import ONE, ZERO, Root, between, free, is_infinite, parts
from .facts import NEGATIVE, POSITIVE, Facts
from .kernel import Kernel
from .piecewise import split
from .solve import collected, solve
from .tails import End, Unknown
from .terms import canonical, carrier, coefficients, expand, separate
from .tidy import as_condition, tidy

Kind = Literal["unimodal", "falling", "rising", "flat"]


@dataclass(frozen=True)
class Shape:
    kind: Kind
    conditions: tuple[Expr, ...] = ()
    mode: Expr = None  # of a unimodal density: a formula or a `Root`


def score(kernel: Kernel) -> Expr:
    """The derivative of the logarithm of the density."""
    return derivative(kernel.logarithm, kernel.variable)


def shapes(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts, sizes: Mapping[Symbol, Expr]) -> list[Shape]:
    """The simple shapes that the density takes, each with its conditions. They need not cover every case.

    Where the score has the sign of a monotone function, the signs at the two ends settle the shape.
    """
    theta = kernel.variable
    if not kernel.terms:
        return [Shape("flat")]
    pieces = split(kernel.logarithm, theta, lower, upper, facts)
    if pieces is None or pieces.conditions or len(pieces.pieces) > 1:
        return _peak_at_kink(kernel, lower, upper, facts)
    slope = derivative(pieces.pieces[0].expr, theta)
    core = next((option for option in (carrier(slope, facts)[1], slope) if _is_monotone(option, kernel, facts)), None)
    if core is None:
        return []
    try:
        left, right = (_sign_at(core, End(theta, at, side, facts, sizes)) for side, at in ((-1, lower), (1, upper)))
    except Unknown:
        return []
    options: dict[Kind, list[tuple[Expr, str]]] = {
        "unimodal": [(left, ">"), (-right, ">")],
        "falling": [(-left, ">="), (-right, ">="), (-left - right, ">")],
        "rising": [(left, ">="), (right, ">="), (left + right, ">")],
    }
    found = []
    for kind, needs in options.items():
        conditions = facts.open_conditions(as_condition(need, op, facts) for need, op in needs)
        if conditions is not None:
            mode = _mode(core, kernel, lower, upper, facts.given(*conditions)) if kind == "unimodal" else None
            found.append(Shape(kind, conditions, mode))
    return found


def _sign_at(core: Expr, end: End) -> Expr:
    """An expression with the sign of the core's limit."""
    coefficient, order = end.leading(core)
    if end.compare(order, (ZERO, ZERO, ZERO)) != 0 and not end.facts.is_nonzero(coefficient):
        raise Unknown
    signs = end.facts.sign(coefficient)
    return sp.Integer(*signs) if len(signs) == 1 else coefficient


def _is_monotone(core: Expr, kernel: Kernel, facts: Facts) -> bool:
    functions = [f for f in separate(core, kernel.variable, facts) if f is not ONE]
    tested = functions[0] if len(functions) == 1 else core
    return not functions or facts.sign(derivative(tested, kernel.variable)) in (POSITIVE, NEGATIVE)


def _mode(core: Expr, kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Expr:
    solution = solve(-core, kernel.variable, facts)
    if solution is None:
        return Root(collected(-core, kernel.variable, facts), kernel.variable, lower, upper)
    return solution.root


def _peak_at_kink(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> list[Shape]:
    theta = kernel.variable
    pieces = split(kernel.logarithm, theta, lower, upper, facts)
    if pieces is None or pieces.conditions or len(pieces.pieces) != 2:
        return []
    signs = [facts.given(*between(p.lower, theta, p.upper)).sign(derivative(p.expr, theta)) for p in pieces.pieces]
    joint = pieces.pieces[0].upper
    jump = substitute(pieces.pieces[0].expr - pieces.pieces[1].expr, {theta: joint})
    return [Shape("unimodal", (), joint)] if signs == [POSITIVE, NEGATIVE] and expand(jump) is ZERO else []


def summits(
    kernel: Kernel, lower: Expr, upper: Expr, facts: Facts, sizes: Mapping[Symbol, Expr]
) -> list[tuple[Expr, Expr]]:
    """Where each piece of a piecewise kernel is highest, and its height there; nothing unless all are known."""
    theta, found = kernel.variable, []
    pieces = split(kernel.expr, theta, lower, upper, facts)
    for piece in pieces.pieces if pieces and not pieces.conditions and len(pieces.pieces) > 1 else ():
        if piece.expr is ZERO:
            continue
        inside = facts.given(*between(piece.lower, theta, piece.upper))
        kinds = shapes(Kernel.of(piece.expr, theta, inside), piece.lower, piece.upper, inside, sizes)
        if len(kinds) != 1 or kinds[0].conditions or kinds[0].kind == "flat" or isinstance(kinds[0].mode, Root):
            return []
        place = {"falling": piece.lower, "rising": piece.upper}.get(kinds[0].kind, kinds[0].mode)
        found.append((place, tidy(substitute(piece.expr, {theta: place}), facts)))
    return [] if any(height.has(sp.zoo, sp.nan, sp.oo) for _, height in found) else found


def centre(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Expr | None:
    """The point about which the density is symmetric, if one can be found."""
    theta, offset = kernel.variable, Dummy("u")
    if is_infinite(lower) != is_infinite(upper):
        return None
    guesses = [] if is_infinite(lower) else [(lower + upper) / 2]
    for part in (*parts(kernel.logarithm), kernel.logarithm) if is_infinite(lower) else ():
        if free(part) >= {theta} and (quadratic := coefficients(part, theta, facts, 2)):
            constant, linear, square = quadratic
            guesses.append(-linear / (2 * square) if square is not ZERO else -constant / linear)
    for guess in dict.fromkeys(tidy(guess, facts) for guess in guesses):
        right, left = (canonical(substitute(kernel.logarithm, {theta: guess + s * offset})) for s in (1, -1))
        if right == left:
            return guess
    return None


def is_even_in_the_error(loss: Expr, truth: Expr, guess: Expr) -> bool:
    """Whether the loss depends on |truth − guess| alone."""
    offset = Dummy("u")
    over, under = (canonical(substitute(loss, {truth: guess + side * offset})) for side in (1, -1))
    return bool(over == under) and guess not in free(over)
