"""Letters and words: symbols, members of samples, and whether a bracket after one makes a call."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ...notation.general import Entry, sample_named
from ...notation.nodes import ONE, Series
from . import calls, words
from .items import BRACKETS, Item, Unreadable, flat, spelling, split, with_bars_paired
from .syntax import DENSITY_LETTERS

if TYPE_CHECKING:
    from .grammar import Parser

_INDICES = frozenset("ijk")
_LIKELY_FUNCTIONS = frozenset(
    ("f", "g", "h", "F", "G", "H", "L", "M", "R", "I", "ell", "phi", "psi", "Phi", "xi", "rho")
)


def is_transpose(script: Sequence[Item], parser: Parser) -> bool:
    if len(script) != 1 or not (script[0].is_a("sign", "top") or script[0].is_a("letter", "T")):
        return False
    is_scalar = parser.state.context.is_scalar(Symbol("T")) or "T" in parser.state.scalars
    return script[0].kind == "sign" or bool(script[0].style) or not is_scalar


def _decorated(parser: Parser) -> tuple[Item, list[str], Sequence[Item] | None]:
    """A letter or word with its accents, and any subscript that stands under the accents."""
    item = parser.advance()
    if item.is_a("group", "{"):
        inner = parser.sub(item.items)
    elif item.kind == "accent":
        inner = parser.sub(parser.argument())
    elif item.kind in ("letter", "word"):
        return item, [], None
    else:
        raise Unreadable(f"{item.text!r} stands where a letter should")
    letter, accents, below = _decorated(inner)
    scripts = inner.scripts()
    if inner.peek().kind != "end" or scripts.above:
        raise Unreadable("an accent over a whole formula has no fixed meaning")
    return letter, accents + [item.text] * (item.kind == "accent"), below or scripts.below


def _name(stem: str, below: Sequence[Item] | None, marks: Sequence[str]) -> str:
    script = re.sub(r"[^\w+-]", "", spelling(below or ()).replace("_", ""))
    script = f"order{script}" if below and below[0].is_a("group", "(") else script  # x₍ₙ₎ is not xₙ
    return "_".join(filter(None, (stem, script, *marks)))


def plain_variable(parser: Parser) -> Symbol:
    letter, accents, below = _decorated(parser)
    scripts = parser.scripts()
    if (name := _name(letter.text, below or scripts.below, accents)) in parser.state.context.squares:
        if spelling(scripts.above or ()) != "2":
            raise Unreadable(f"both {name} and its square are used as variables")
        return Symbol(f"{name}^2")
    if scripts.above and spelling(scripts.above) not in ("*", "star"):
        raise Unreadable("a variable is raised to a power where a plain one is needed")
    marks = [*accents, *["star"] * bool(scripts.above), *["prime"] * scripts.primes]
    return Symbol(_name(letter.text, below or scripts.below, marks))


def named(parser: Parser) -> Expr:
    if parser.peek().kind == "word" and (value := words.known_word(parser)) is not None:
        return value
    state, start = parser.state, parser.index
    letter, marks, inner_script = _decorated(parser)
    if letter.is_a("letter", "d") and letter.style == "upright" and parser.peek().kind in ("letter", "accent"):
        return Symbol(f"d({plain_variable(parser).name})")
    below, above, primes = parser.scripts()
    below = below or inner_script
    if above and spelling(above) in ("*", "star"):
        marks, above = [*marks, "star"], parser.scripts().above
    stem = letter.text + "cal" * (letter.style == "script")
    group = parser.peek()
    if group.is_a(*BRACKETS) or group.is_a("group", "abs") or letter.text in calls.MOMENTS:
        value = calls.special_call(parser, letter, below, above) if not (marks or primes) else None
        if value is not None:
            return value
    name = _name(stem, below, marks)
    if group.is_a("group", "(", "[") and _is_call(parser, name, letter, primes, above, start):
        return calls.applied(parser, name, primes, above)
    if above and is_transpose(above, parser):
        return _inner_product(parser, letter)
    is_array = (letter.style == "bold" and "bar" not in marks) or (letter.text in state.context.arrays and not below)
    if is_array and not state.allows_arrays:
        raise Unreadable("vectors and matrices are not read")
    name = _name(stem, below, [*marks, *["prime"] * primes])
    indices = _indices(parser, below, sample_named(stem))
    if indices:
        sample = sample_named(_name(stem, None, marks))
        state.context.sizes.setdefault(sample, [])
        return parser.raised(Entry(sample, *indices), above)
    is_constant = name in ("e", "pi") and not (
        Symbol(name) in state.context.ranged or Symbol(name) in state.context.definitions
    )
    if is_constant and not (state.is_head and len(parser.items) == 1) and name not in state.indices:
        return parser.raised(sp.E if name == "e" else sp.pi, above)
    return parser.raised(
        sp.E if name == "e" and above and spelling(above) != "2" else state.context.letter(name), above
    )


def _indices(parser: Parser, below: Sequence[Item] | None, sample: Symbol) -> list[Expr]:
    letters = {item.text for item in flat(below or ()) if item.kind == "letter"}
    if not below or any(item.kind not in ("letter", "number", "operator", "stop") or item.style for item in below):
        return []
    running = _INDICES.union(parser.state.indices)
    if any(item.kind == "operator" for item in below):  # xₙ₊₁
        running |= set(map(str, parser.state.context.sizes.get(sample, [])))
    is_word = len(below) > 1 and all(item.kind == "letter" for item in below)
    if not (letters <= running if is_word else letters & running):
        return []
    pieces = [[item] for item in below] if is_word else split(below, "stop", ",")
    return [parser.read(piece) for piece in pieces]


def _inner_product(parser: Parser, letter: Item) -> Expr:
    """xᵀy for two samples. Any other transpose shows that the letter is no number."""
    context, index = parser.state.context, Symbol("i")
    samples = [sample_named(letter.text), sample_named(parser.peek().text)]
    if all(sample in context.sizes for sample in samples) and not parser.peek(1).is_a("sign", "_", "^"):
        parser.advance()
        size = (context.sizes[samples[0]] or [Symbol("n")])[0]
        return Series(Entry(samples[0], index) * Entry(samples[1], index), index, ONE, size)
    context.arrays.add(letter.text)
    raise Unreadable("vectors and matrices are not read")


def _is_call(parser: Parser, name: str, letter: Item, primes: int, above: Sequence[Item] | None, start: int) -> bool:
    """Whether a(b) is a function's value, and no product."""
    state, group = parser.state, parser.peek()
    inside = with_bars_paired(group.items)
    if any(item.kind in ("stop", "relation") or item.is_a("sign", "|") for item in inside) or not inside:
        return True
    is_simple = not any(item.kind in ("operator", "command") for item in inside)
    is_lone = is_simple and sum(item.kind == "letter" for item in inside[:2]) <= 1 and inside[0].kind != "number"
    is_function = state.context.is_function(name) or letter.kind == "word" or name in ("Gamma", "Phi") or bool(primes)
    is_scalar = state.context.is_scalar(Symbol(name)) or name in state.scalars or name in state.indices
    if (
        state.is_head
        and is_lone
        and start == 0
        and parser.index + 1 == len(parser.items)
        and state.depth == 1
        and not above
    ):
        return True
    if (letter.style == "upright" and not above) or (is_function and not is_scalar):
        return True
    is_of_a_law = is_lone and not above and bool(state.context.of_stem(inside[0].text.lower()))
    if name in ("pi", "e"):
        may_be_a_density = name == "pi" and is_lone and not above and not parser.peek(1).is_a("sign", "^")
        return may_be_a_density and (
            is_function or not is_scalar or (is_of_a_law and not state.choices.pick(id(group)))
        )
    if is_function or (name in DENSITY_LETTERS and is_of_a_law):
        return bool(state.choices.pick(id(group))) != (is_simple and not above)
    if is_scalar or group.text == "[" or above:
        if is_lone and not above and group.text == "(" and not parser.peek(1).is_a("sign", "^"):
            state.choices.doubts.append(
                f"{name}(…) was read as a product; if {name} is a function, define it with `let`"
            )
        return False
    is_likely = is_simple or letter.text in _LIKELY_FUNCTIONS
    return bool(state.choices.pick(id(group))) != is_likely
