"""A piecewise expression as smooth pieces, in order along one variable."""

from dataclasses import dataclass

from sympy import Expr, Symbol, sqrt

from ..notation.functions import substitute, ungroup
from ..notation.nodes import (
    ZERO,
    Compare,
    OverSample,
    between,
    branch_of,
    free,
    is_infinite,
    is_piecewise,
    parts,
    switch_of,
)
from .facts import NEGATIVE, POSITIVE, Facts
from .monotone import trend_of
from .solve import solve
from .terms import canonical, carrier, coefficients, expand, innermost
from .tidy import settled, tidy


@dataclass(frozen=True)
class Piece:
    lower: Expr
    upper: Expr
    expr: Expr


@dataclass(frozen=True)
class Split:
    pieces: tuple[Piece, ...]
    conditions: tuple[Expr, ...]  # that the joints lie within the range


class _Unordered(Exception):
    """A joint cannot be found, or placed among the others."""


def split(expr: Expr, variable: Symbol, lower: Expr, upper: Expr, facts: Facts) -> Split | None:
    """None where the order of the joints is not settled by the facts."""
    conditions: list[Expr] = []

    def is_before(first: Expr, second: Expr) -> bool:
        if is_infinite(first) or is_infinite(second):
            return True
        condition = Compare(second, ">", first) if first == lower else Compare(first, "<", second)
        decision = facts.given(*conditions).decide(condition)
        if decision is None and (first == lower or second == upper):
            conditions.append(condition)
        elif decision is None:
            raise _Unordered
        elif not decision and facts.decide(condition) is None:
            raise _Unordered  # the joints cannot all be inside at once
        return decision is not False

    def crossings(switch: Expr, inside: Facts) -> tuple[list[Expr], int]:
        """Where a monotone or quadratic switch changes sign, and its sign before that."""
        slope = trend_of(switch, variable, inside)
        if slope in (POSITIVE, NEGATIVE) and (solution := solve(switch, variable, inside)):
            conditions.extend(solution.conditions)
            return [solution.root], -next(iter(slope))
        c, b, a = coefficients(switch, variable, inside, 2) or (ZERO, ZERO, ZERO)
        if inside.sign(a) not in (POSITIVE, NEGATIVE) or not facts.is_positive(
            square := expand((b**2 - 4 * a * c) / (4 * a**2))
        ):
            raise _Unordered
        return [expand(-b / (2 * a)) + side * tidy(sqrt(square), facts) for side in (-1, 1)], next(iter(inside.sign(a)))

    def resolve(piece: Piece) -> list[Piece]:
        node = innermost(piece.expr, lambda part: variable in free(part) and switch_of(part) is not None)
        if node is None:
            return [Piece(piece.lower, piece.upper, settled(piece.expr, facts))]
        inside = facts.given(*conditions, *between(piece.lower, variable, piece.upper))
        switch = carrier(ungroup(switch_of(node)), inside)[1]
        signs = inside.sign(switch)
        joints, sign = ([], next(iter(signs))) if len(signs) == 1 else crossings(switch, inside)
        ranges, start = [], piece.lower
        for joint in joints:
            if is_before(piece.lower, joint):
                if not is_before(joint, piece.upper):
                    break
                ranges.append((start, joint, sign))
                start = joint
            sign = -sign
        ranges.append((start, piece.upper, sign))
        smaller = (Piece(a, b, substitute(piece.expr, {node: branch_of(node, sign)})) for a, b, sign in ranges)
        return [part for each in smaller for part in resolve(each)]

    if any(isinstance(part, OverSample) and variable in free(part) and is_piecewise(part) for part in parts(expr)):
        return None  # there is a joint for each observation
    try:
        found = resolve(Piece(lower, upper, expr))
    except _Unordered:
        return None
    pieces = found[:1]
    for piece in found[1:]:
        if canonical(piece.expr) == canonical(pieces[-1].expr):
            pieces[-1] = Piece(pieces[-1].lower, piece.upper, piece.expr)
        else:
            pieces.append(piece)
    return Split(tuple(pieces), facts.open_conditions(conditions) or ())
