"""Conditions: comparisons, ranges, membership of a set, indicators and definitions by cases."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ...notation.nodes import ONE, ZERO, Cases, Compare, IsInteger, NoValue, between
from .items import Item, Unreadable, flat, spelling, split
from .syntax import Unstated

if TYPE_CHECKING:
    from .grammar import Parser

COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")


def conditions(parser: Parser, items: Sequence[Item]) -> list[Expr]:
    """All that `0 < x < 1, y > 0` or `a, b > 0` asks."""
    if any(item.kind == "text" and not re.fullmatch(r"\W*(if|for|when|and)?\W*", item.text) for item in items):
        raise Unreadable("a condition is given in words")
    pieces = [piece for each in split(items, "text") for piece in split(each, "stop") if piece]
    found: list[Expr] = []
    waiting: list[Sequence[Item]] = []
    for piece in pieces:
        sides, relations = split(piece, "relation"), [item.text for item in piece if item.kind == "relation"]
        waiting.append(sides[0])
        for first in waiting if relations else ():
            for (left, right), op in zip(pairwise([first, *sides[1:]]), relations, strict=True):
                if op not in (*COMPARISONS, "in"):
                    raise Unreadable("a condition is not a comparison")
                value = parser.read(left)
                found += within(parser, value, right) if op == "in" else [Compare(value, op, parser.read(right))]
        waiting = [] if relations else waiting
    if waiting or not pieces:
        raise Unreadable("a condition is not a comparison")
    return found


def within(parser: Parser, value: Expr, region: Sequence[Item]) -> list[Expr]:
    first, script = region[0] if region else None, spelling(region[1:])
    if first is not None and first.kind == "set":
        if not re.fullmatch(r"[_^]?(\+|>0|>=0|0|\*|_0\^\+|\+_0)?", script):
            raise Unreadable("vectors and matrices are not read")
        has_zero = script.endswith("0") and ">0" not in script
        is_bounded = first.text == "N" or script not in ("", "^*")
        bound = [Compare(value, ">=" if has_zero else ">", ZERO)] * is_bounded
        return [IsInteger(value)] * (first.text != "R") + (bound or [Compare(value, "<", sp.oo)])
    if first is not None and len(region) == 1 and first.is_a("group", "set"):
        return listed(parser, value, split(first.items, "stop", ","))
    lower, upper = ends_of(parser, region)
    closers = region[0].text, region[0].style or region[0].text
    above, below = (
        between(*ends, "<=" if closer == "[" else "<")
        for ends, closer in zip(((lower, value, sp.oo), (-sp.oo, value, upper)), closers, strict=True)
    )
    return [*above, *below] or [Compare(value, "<", sp.oo)]


def listed(parser: Parser, value: Expr, members: Sequence[Sequence[Item]]) -> list[Expr]:
    """0, 1, …, n, or 1, 2, …, or 0, 1: whole numbers in a run."""
    written = [parser.read(each) for each in members if spelling(each) != "dots"]
    is_run = all(
        b - a == 1 or (k == len(written) - 2 and len(written) < len(members))
        for k, (a, b) in enumerate(pairwise(written))
    )
    if not (written and is_run and spelling(members[0]) != "dots"):
        raise Unreadable("the set is not a run of whole numbers")
    last = sp.oo if spelling(members[-1]) == "dots" else written[-1]
    whole = [IsInteger(each) for each in (value, written[0], last) if not each.is_Number]
    return [*whole, *between(written[0], value, last, "<=")]


def ends_of(parser: Parser, region: Sequence[Item]) -> tuple[Expr, Expr]:
    if len(region) == 1 and region[0].is_a("group", "(", "[") and len(ends := split(region[0].items, "stop")) == 2:
        return parser.read(ends[0]), parser.read(ends[1])
    if spelling(region) in ("R^+", "R_+", "R_>0"):
        return ZERO, sp.oo
    raise Unreadable("the set is not an interval")


def end_of(parser: Parser, items: Sequence[Item]) -> tuple[Symbol | None, Expr]:
    """a, or x = a."""
    *before, value = split(items, "relation", "=", "to")
    variable = parser.read(before[0]) if before else None
    if variable is not None and not variable.is_Symbol:
        raise Unreadable("a limit is given for something that is no variable")
    return variable, parser.read(value)


def range_of(parser: Parser, below: Sequence[Item] | None, above: Sequence[Item] | None) -> tuple[Expr, Expr]:
    if below and above:
        return end_of(parser, below)[1], end_of(parser, above)[1]
    if above:
        raise Unreadable("the lower limit is missing")
    if not below:
        return Unstated("none"), Unstated("none")
    region = split(below, "relation", "in")[-1]
    if len(region) == 1 and region[0].kind in ("letter", "set"):
        kind = "line" if region[0].is_a("set", "R") else "space"
        return Unstated(kind), Unstated(kind)
    return ends_of(parser, region)


def where(found: Sequence[Expr], then: Expr = ONE, otherwise: Expr = ZERO) -> Expr:
    comparisons = [condition for condition in found if isinstance(condition, Compare)]
    return reduce(lambda inner, condition: Cases(condition, inner, otherwise), reversed(comparisons), then)


def has_relation(items: Sequence[Item]) -> bool:
    return any(item.kind == "relation" for item in items)


def indicator_at(parser: Parser) -> Expr | None:
    """1{x > 0}, I_{x > 0} or 1_{(a, b)}(x)."""
    item, start = parser.peek(), parser.index
    if not (item.is_a("word", "indicator") or item.is_a("letter", "I", "chi") or item.is_a("number", "1")):
        return None
    parser.advance()
    below = parser.scripts().below
    while below and len(below) == 1 and below[0].kind == "group" and has_relation(below[0].items):
        below = below[0].items
    if below and has_relation(below):
        return where(conditions(parser, below))
    if parser.peek().is_a("group", "(", "[", "set") and not below and has_relation(parser.peek().items):
        return where(conditions(parser, parser.advance().items))
    if below and below[0].kind in ("group", "set") and parser.peek().is_a("group", "("):
        return where(within(parser, parser.read(parser.advance().items), below))
    if item.kind == "word":
        raise Unreadable("the indicator is not of a comparison")
    parser.index = start
    return None


def by_cases(parser: Parser, items: Sequence[Item]) -> Expr:
    value: Expr = NoValue()
    for row in reversed([row for row in split(items, "row") if row]):
        row = [item for item in row if item.kind != "gap"]
        cut = next((k for k, item in enumerate(row) if k and item.kind in ("column", "stop", "text")), len(row))
        then = parser.read([item for item in row[:cut] if item.kind != "column"])
        rest = [item for item in row[cut:] if item.kind != "column"]
        words = "".join(item.text for item in flat(rest) if item.kind != "stop").lower()
        is_last = not has_relation(rest) and re.search("otherwise|else|o/?w", words.replace(".", ""))
        value = then if is_last else where(conditions(parser, rest), then, value)
    return value
