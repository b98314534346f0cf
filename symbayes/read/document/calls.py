"""What stands in brackets after a name: arguments, conditions, expectations and named densities."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol, Tuple
from sympy.core.symbol import Str

from ...notation.general import sample_named
from . import events
from .items import BRACKETS, Item, Unreadable, flat, spelling, split, with_bars_paired
from .laws import family_named
from .signs import FUNCTION_WORDS
from .syntax import Applied, Expected, Named, NamedAt, Statistic

if TYPE_CHECKING:
    from .grammar import Parser

MOMENTS = {"Var": "Var", "var": "Var", "Cov": "Cov", "cov": "Cov", "sd": "sd", "SD": "sd", "E": "E"}
_STATISTICS = {"median": "median", "Med": "median", "med": "median", "Median": "median", "mode": "mode", "Mode": "mode"}


def _slots(parser: Parser, items: Sequence[Item]) -> list[Expr]:
    """The arguments of a function. Here a vector may stand, or X = x, or x₁, …, xₙ for the whole sample."""
    pieces, state = split(items, "stop", ",", ";"), parser.state
    if any(spelling(piece) == "dots" for piece in pieces):
        cut = next(k for k, piece in enumerate(pieces) if spelling(piece) == "dots")
        stem = pieces[cut - 1][:1]
        pieces = [each for each in pieces if each[:1] and each[0].text not in (spelling(stem), "dots")]
        state.context.sizes.setdefault(sample_named(spelling(stem)), [])
        return [
            Symbol(spelling(stem)),
            *_slots(parser, [i for p in pieces for i in (*p, Item("stop", ",", p[0].place))][:-1]),
        ]
    found: list[Expr] = []
    for piece in pieces if items else ():
        allowed, state.allows_arrays = state.allows_arrays, len(split(piece, "relation")[0]) <= 3
        try:
            found += events.conditions(parser, piece) if events.has_relation(piece) else [parser.read(piece)]
        finally:
            state.allows_arrays = allowed
    return found


def _halves(group: Item) -> tuple[Sequence[Item], Sequence[Item]]:
    """What stands before and after the bar or semicolon that means "given"."""
    inside = with_bars_paired(group.items)
    bars = [
        k
        for k, item in enumerate(inside)
        if item.is_a("sign", "|") and not (inside[k + 1 :] and inside[k + 1].text == "_")
    ]
    cut = next(iter(bars), next((k for k, item in enumerate(inside) if item.is_a("stop", ";")), len(inside)))
    return inside[:cut], inside[cut + 1 :]


def applied(parser: Parser, name: str, primes: int, above: Sequence[Item] | None) -> Expr:
    group = parser.advance()
    if above and spelling(above) == "-1":
        name, above = f"{name}_inverse", None
    elif above and above[0].is_a("group", "(") and spelling(above).isdigit():
        primes, above = int(spelling(above)[:2]), None
    before, after = _halves(group)
    if any(item.is_a("sign", "||") for item in group.items) or (
        after[:1] and after[0].is_a("sign", "|")
    ):  # KL[P || Q] is a name, and no more
        return Symbol(f"{name}({spelling(group.items)})")
    try:
        value = Applied(name, primes, Tuple(*_slots(parser, before)), Tuple(*_slots(parser, after)))
    except Unreadable:
        if name not in ("P", "Pr") or any(item.kind == "unreadable" for item in flat(group.items)):
            raise
        return Symbol(f"{name}({spelling(group.items)})")  # of an event in words or signs
    return parser.raised(value, above)


def distribution(parser: Parser) -> Expr:
    """Gamma(a, b), N(0, 1), Inverse-Gamma(a, b) or χ²ₖ, to the end of the side."""
    if not parser.items:
        raise Unreadable("no distribution follows")
    *written, group = parser.items
    if parser.items[0].is_a("letter", "chi", "t") and not (group.is_a("group", "(") and len(parser.items) in (2, 4)):
        letter, scripts = parser.advance(), parser.scripts()
        written, group = [letter], Item("group", "(", letter.place, tuple(scripts.below or ()))
    name = "".join(item.text for item in flat(written) if item.kind in ("letter", "word", "text"))
    if not group.is_a("group", "(", "[") or (family := family_named(name)) is None:
        raise Unreadable("the distribution is not a known one")
    return _member(parser, family, group.items)


def _member(parser: Parser, family: str, items: Sequence[Item]) -> Expr:
    values, labels = [], []
    for piece in split([item for item in items if item.kind != "gap"], "stop", ",", ";"):
        is_labelled = len(piece) > 1 and piece[0].kind in ("text", "word") and piece[0].text not in FUNCTION_WORDS
        labels.append(Str(piece[0].text.strip(" =:").lower() if is_labelled else ""))
        values.append(parser.read(split(piece[is_labelled:], "relation", "=")[-1]))
    return Named(family, Tuple(*values), Tuple(*labels))


def special_call(
    parser: Parser, letter: Item, below: Sequence[Item] | None, above: Sequence[Item] | None
) -> Expr | None:
    """E[·], Var(·), P(event) and Gam(x; a, b)."""
    name, group, context = letter.text, parser.peek(), parser.state.context
    is_operator = letter.kind == "word" or bool(letter.style) or not context.is_scalar(Symbol(name))
    before, after = _halves(group) if group.is_a(*BRACKETS) else ((), ())
    script = Tuple(*_subscript(parser, below)) if name in (*MOMENTS, "P", "Pr") else None
    if name in ("P", "Pr", "Prob") and events.has_relation(before):
        parser.advance()
        event = events.where(events.conditions(parser, before))
        return parser.raised(Expected(event, Tuple(*_slots(parser, after)), script or Tuple()), above)
    if name in MOMENTS and is_operator and not context.is_function(name) and parser.starts_factor():
        return parser.raised(_moment(parser, MOMENTS[name], script), above)
    is_family = (
        letter.kind == "word" or (letter.text in ("N", "U") and letter.style == "script") or name in ("N", "Gamma")
    )
    if after and is_family and not below and (family := family_named(name)) and not context.is_function(name):
        parser.advance()
        return parser.raised(NamedAt(_member(parser, family, after), parser.read(before)), above)
    if name in _STATISTICS and before:
        parser.advance()
        return Statistic(_STATISTICS[name], parser.read(before), Tuple(*_slots(parser, after)))
    return None


def _subscript(parser: Parser, below: Sequence[Item] | None) -> list[Expr]:
    """Of E: a variable, a density, or `θ | x` as the one expression given(θ | x)."""
    if not below:
        return []
    before, after = _halves(Item("group", "(", below[0].place, tuple(split(below, "relation", "sim")[-1])))
    slots = _slots(parser, before)
    return [Applied("given", 0, Tuple(*slots), Tuple(*_slots(parser, after)))] if after else slots


def _moment(parser: Parser, kind: str, script: Expr) -> Expr:
    if parser.peek().is_a(*BRACKETS):
        group = parser.advance()
        before, after = _halves(group)
        operands, given = [parser.read(piece) for piece in split(before, "stop", ",")], Tuple(*_slots(parser, after))
        is_inside = kind == "E" and group.text == "(" and operands[0].is_Add and not after  # E(X − μ)²
        if is_inside and parser.peek().is_a("sign", "^") and not parser.state.choices.pick(id(group)):
            operands = [parser.with_postfixes(operands[0])]
    else:
        operands, given = [parser.factor()], Tuple()
        while parser.peek().is_a("letter", *"UVWXYZ"):
            operands[0] *= parser.factor()
    if len(operands) != 1 + (kind == "Cov"):
        raise Unreadable(f"{kind} does not take {len(operands)} arguments")
    first, last = operands[0], operands[-1]
    if kind == "E":
        return Expected(first, given, script)
    spread = Expected(first * last, given, script) - Expected(first, given, script) * Expected(last, given, script)
    return sp.sqrt(spread) if kind == "sd" else spread


def averaged(parser: Parser, group: Item) -> Expr:
    """⟨f⟩, under the density that the last such bracket named."""
    below, above, _ = parser.scripts()
    context = parser.state.context
    if below:
        context.last_averaged = Tuple(*_subscript(parser, below))
    is_own = context.last_averaged is not None and (bool(below) or not parser.state.choices.pick("last density"))
    script = context.last_averaged if is_own else Tuple()
    return parser.raised(Expected(parser.read(group.items), Tuple(), script), above)
