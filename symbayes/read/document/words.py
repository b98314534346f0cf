"""The functions that are written as words, and how far their arguments reach."""

from __future__ import annotations

from functools import reduce
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr

from ...notation.functions import call
from . import operators
from .items import BRACKETS, Item, Unreadable, spelling, split
from .signs import FUNCTION_WORDS

if TYPE_CHECKING:
    from .grammar import Parser


def known_word(parser: Parser) -> Expr | None:
    word = parser.peek()
    name = word.text + parser.peek(1).text * (word.text == "arg")
    if name in ("max", "min", "argmax", "argmin"):
        parser.index += 1 + (word.text == "arg")
        if below := parser.scripts().below:
            return operators.optimum(parser, name, below)
        if not parser.peek().is_a(*BRACKETS) or len(operands := split(parser.advance().items, "stop", ",")) < 2:
            raise Unreadable(f"it is not clear what the {name} is taken over")
        return reduce(lambda a, b: call(name[-3:], a, b), map(parser.read, operands))
    if name not in FUNCTION_WORDS:
        return None
    parser.advance()
    below, above, _ = parser.scripts()
    function = FUNCTION_WORDS[name]
    if function == "erf" and spelling(above or ()) == "-1":
        function, above = "erfinv", None
    if (above and spelling(above) == "-1") or (below and function != "log"):
        raise Unreadable(f"{name} with this script has no fixed meaning")
    operand = _operand(parser, word, function)
    if function == "logit":
        return parser.raised(sp.log(operand / (1 - operand)), above)
    value = getattr(sp, function)(operand) if function in ("exp", "log") else call(function, operand)
    if function == "log" and name != "ln" and not below and operand.is_Number:
        value /= (1, sp.log(2), sp.log(10))[
            parser.state.choices.pick("base", 3, "the logarithm is not the natural one")
        ]
    return parser.raised(value / sp.log(parser.read(below)) if below else value, above)


def _operand(parser: Parser, word: Item, function: str) -> Expr:
    """log 2πσ² takes all three factors and log x · y only one. The other reading stays open."""
    choices = parser.state.choices
    if parser.peek().is_a(*BRACKETS):
        operand = parser.read(parser.advance().items)
        is_inside = parser.peek().is_a("sign", "!") or (parser.peek().is_a("sign", "^") and function == "log")
        if is_inside and choices.pick(id(word)) != (
            parser.peek().text == "!" or spelling(parser.items[parser.index :][:2]) != "^2"
        ):
            return parser.with_postfixes(operand)
        return operand
    is_plain = parser.peek().kind in ("number", "letter", "accent")
    operand = parser.factor() if not parser.accept("operator", "-") else -parser.factor()
    if parser.peek().is_a("operator", "/") and choices.pick(id(word)):
        parser.advance()
        return operand / parser.factor()
    if parser.peek().kind not in ("letter", "accent", "group") or parser.peek().is_a("letter", "d"):
        return operand
    is_run = (
        is_plain
        and not parser.peek().is_spaced
        and parser.peek().kind != "group"
        and not parser.peek(1).is_a("group", "(")
    )
    if choices.pick(id(word)) != is_run:
        operand *= parser.factor()
        while parser.peek().kind in ("letter", "accent") and not parser.peek().is_spaced:
            operand *= parser.factor()
    return operand


def hypergeometric(parser: Parser) -> Expr:
    """₁F₁(a; b; z) and ₂F₁(a, b; c; z)."""
    upper = spelling(parser.scripts().below or ())
    parser.advance()
    name = f"hyp{upper}f{spelling(parser.scripts().below or ())}"
    operands = [parser.read(piece) for piece in split(parser.advance().items, "stop")]
    if (name, len(operands)) not in (("hyp1f1", 3), ("hyp2f1", 4)):
        raise Unreadable("of the hypergeometric functions, only 1F1 and 2F1 are known")
    return call(name, *operands)
