"""Letters and words: symbols, members of samples, functions, expectations and named densities."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ...notation.functions import call
from ...notation.general import Entry, sample_named
from ...notation.nodes import ONE, Series
from . import events, grammar, operators
from .context import Context
from .items import Item, Unreadable, flat, spelling, split
from .laws import family_named
from .signs import FUNCTION_WORDS
from .syntax import Applied, Expected, Named, NamedAt, Statistic

if TYPE_CHECKING:
    from .grammar import Parser

_INDICES = frozenset("ijk")
_LIKELY_FUNCTIONS = frozenset(("f", "g", "h", "F", "G", "H", "L", "M", "R", "I", "ell", "phi", "psi", "Phi", "xi", "rho"))
_CALL = ("group", "(", "[", "set")
_MOMENTS = {"Var": "Var", "var": "Var", "Cov": "Cov", "cov": "Cov", "sd": "sd", "SD": "sd", "E": "E"}
_STATISTICS = {"median": "median", "Med": "median", "med": "median", "Median": "median", "mode": "mode", "Mode": "mode"}


def sample_symbols(context: Context) -> set[Symbol]:
    return {Symbol(f"{sample.name[:-2]}_bar") for sample in context.sizes}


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
    return "_".join(filter(None, (stem, script, *marks)))


def plain_variable(parser: Parser) -> Symbol:
    letter, accents, below = _decorated(parser)
    scripts = parser.scripts()
    if scripts.above and spelling(scripts.above) not in ("*", "star"):
        raise Unreadable("a variable is raised to a power where a plain one is needed")
    marks = [*accents, *["star"] * bool(scripts.above), *["prime"] * scripts.primes]
    return Symbol(_name(letter.text, below or scripts.below, marks))


def named(parser: Parser) -> Expr:
    if parser.peek().kind == "word" and (value := _known_word(parser)) is not None:
        return value
    state, start = parser.state, parser.index
    letter, marks, inner_script = _decorated(parser)
    if letter.is_a("letter", "d") and letter.style == "upright" and parser.peek().kind in ("letter", "accent"):
        return Symbol(f"d{plain_variable(parser).name}")
    below, above, primes = parser.scripts()
    below = below or inner_script
    if above and spelling(above) in ("*", "star"):
        marks, above = [*marks, "star"], parser.scripts().above
    stem = letter.text + "cal" * (letter.style == "script")
    group = parser.peek()
    if group.is_a(*_CALL) or group.is_a("group", "abs") or letter.text in _MOMENTS:
        value = _special_call(parser, letter, below, above) if not (marks or primes) else None
        if value is not None:
            return value
    name = _name(stem, below, marks)
    if group.is_a("group", "(", "[") and _is_call(parser, name, letter, primes, above, start):
        return _applied(parser, name, primes, above)
    if above and is_transpose(above, parser):
        return _inner_product(parser, letter)
    if (letter.style == "bold" and "bar" not in marks) or letter.text in state.context.arrays and not below:
        if not state.allows_arrays:
            raise Unreadable("vectors and matrices are not read")
    name = _name(stem, below, [*marks, *["prime"] * primes])
    indices = _indices(parser, below)
    if indices:
        sample = sample_named(_name(stem, None, marks))
        state.context.sizes.setdefault(sample, [])
        return parser.raised(Entry(sample, *indices), above)
    is_constant = name in ("e", "pi") and not (Symbol(name) in state.context.ranged or Symbol(name) in state.context.definitions)
    if is_constant and not (state.is_head and len(parser.items) == 1) and name not in state.indices:
        return parser.raised(sp.E if name == "e" else sp.pi, above)
    return parser.raised(sp.E if name == "e" and above and spelling(above) != "2" else Symbol(name), above)


def _indices(parser: Parser, below: Sequence[Item] | None) -> list[Expr]:
    letters = {item.text for item in flat(below or ()) if item.kind == "letter"}
    if not below or any(item.kind not in ("letter", "number", "operator", "stop") or item.style for item in below):
        return []
    running = _INDICES.union(parser.state.indices)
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
    inside = grammar.with_bars_paired(group.items)
    if any(item.kind in ("stop", "relation") or item.is_a("sign", "|") for item in inside) or not inside:
        return True
    is_simple = not any(item.kind in ("operator", "command") for item in inside)
    is_lone = is_simple and sum(item.kind == "letter" for item in inside[:2]) <= 1 and inside[0].kind != "number"
    is_function = state.context.is_function(name) or letter.kind == "word" or name in ("Gamma", "Phi") or bool(primes)
    is_scalar = state.context.is_scalar(Symbol(name)) or name in state.scalars or name in state.indices
    if state.is_head and is_lone and start == 0 and parser.index + 1 == len(parser.items) and state.depth == 1 and not above:
        return True
    if (letter.style == "upright" and not above) or (is_function and not is_scalar):
        return True
    if name == "pi" or name == "e":
        return name == "pi" and is_lone and not above and not parser.peek(1).is_a("sign", "^") and (is_function or not is_scalar)
    if is_function:
        return bool(state.choices.pick(id(group))) != (is_simple and not above)
    if is_scalar or group.text == "[" or above:
        if is_lone and not above and group.text == "(" and not parser.peek(1).is_a("sign", "^"):
            state.choices.doubts.append(f"{name}(…) was read as a product; if {name} is a function, define it with `let`")
        return False
    is_likely = is_simple or letter.text in _LIKELY_FUNCTIONS
    return bool(state.choices.pick(id(group))) != is_likely


def _slots(parser: Parser, items: Sequence[Item]) -> list[Expr]:
    """The arguments of a function. Here a vector may stand, or X = x, or x₁, …, xₙ for the whole sample."""
    pieces, state = split(items, "stop", ",", ";"), parser.state
    if any(spelling(piece) == "dots" for piece in pieces):
        cut = next(k for k, piece in enumerate(pieces) if spelling(piece) == "dots")
        stem = pieces[cut - 1][:1]
        pieces = [each for each in pieces if each[:1] and each[0].text not in (spelling(stem), "dots")]
        state.context.sizes.setdefault(sample_named(spelling(stem)), [])
        return [Symbol(spelling(stem)), *_slots(parser, [i for p in pieces for i in (*p, Item("stop", ",", p[0].place))][:-1])]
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
    inside = grammar.with_bars_paired(group.items)
    bars = [k for k, item in enumerate(inside) if item.is_a("sign", "|") and not (inside[k + 1 :] and inside[k + 1].text == "_")]
    cut = next(iter(bars), next((k for k, item in enumerate(inside) if item.is_a("stop", ";")), len(inside)))
    return inside[:cut], inside[cut + 1 :]


def _applied(parser: Parser, name: str, primes: int, above: Sequence[Item] | None) -> Expr:
    group = parser.advance()
    if above and spelling(above) == "-1":
        name, above = f"{name}_inverse", None
    elif above and above[0].is_a("group", "(") and spelling(above).isdigit():
        primes, above = int(spelling(above)[:2]), None
    before, after = _halves(group)
    if after[:1] and after[0].is_a("sign", "|"):  # KL[P || Q] is a name, and no more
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
        labels.append(sp.core.symbol.Str(piece[0].text.strip(" =:").lower() if is_labelled else ""))
        values.append(parser.read(split(piece[is_labelled:], "relation", "=")[-1]))
    return Named(family, Tuple(*values), Tuple(*labels))


def _special_call(parser: Parser, letter: Item, below: Sequence[Item] | None, above: Sequence[Item] | None) -> Expr | None:
    """E[·], Var(·), P(event) and Gam(x; a, b)."""
    name, group, context = letter.text, parser.peek(), parser.state.context
    is_operator = letter.kind == "word" or bool(letter.style) or not context.is_scalar(Symbol(name))
    before, after = _halves(group) if group.is_a(*_CALL) else ((), ())
    script = Tuple(*_subscript(parser, below)) if name in (*_MOMENTS, "P", "Pr") else None
    if name in ("P", "Pr", "Prob") and events.has_relation(before):
        parser.advance()
        event = events.where(events.conditions(parser, before))
        return parser.raised(Expected(event, Tuple(*_slots(parser, after)), script or Tuple()), above)
    if name in _MOMENTS and is_operator and not context.is_function(name) and parser.starts_factor():
        return parser.raised(_moment(parser, _MOMENTS[name], script), above)
    is_family = letter.kind == "word" or (letter.text in ("N", "U") and letter.style == "script") or name in ("N", "Gamma")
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
    if parser.peek().is_a(*_CALL):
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


def _known_word(parser: Parser) -> Expr | None:
    word = parser.peek()
    name = word.text + parser.peek(1).text * (word.text == "arg")
    if name in ("max", "min", "argmax", "argmin"):
        parser.index += 1 + (word.text == "arg")
        if below := parser.scripts().below:
            return operators.optimum(parser, name, below)
        if not parser.peek().is_a(*_CALL) or len(operands := split(parser.advance().items, "stop", ",")) < 2:
            raise Unreadable(f"it is not clear what the {name} is taken over")
        return reduce(lambda a, b: call(name[-3:], a, b), map(parser.read, operands))
    if name not in FUNCTION_WORDS:
        return None
    parser.advance()
    below, above, _ = parser.scripts()
    function = FUNCTION_WORDS[name]
    if (above and spelling(above) == "-1") or (below and function != "log"):
        raise Unreadable(f"{name} with this script has no fixed meaning")
    operand = _operand(parser, word, function)
    if function == "logit":
        return parser.raised(sp.log(operand / (1 - operand)), above)
    value = getattr(sp, function)(operand) if function in ("exp", "log") else call(function, operand)
    if function == "log" and name != "ln" and not below and operand.is_Number:
        value /= (1, sp.log(2), sp.log(10))[parser.state.choices.pick("base", 3, "the logarithm is not the natural one")]
    return parser.raised(value / sp.log(parser.read(below)) if below else value, above)


def _operand(parser: Parser, word: Item, function: str) -> Expr:
    """log 2πσ² takes all three factors and log x · y only one. The other reading stays open."""
    choices = parser.state.choices
    if parser.peek().is_a(*_CALL):
        operand = parser.read(parser.advance().items)
        is_inside = parser.peek().is_a("sign", "!") or (parser.peek().is_a("sign", "^") and function == "log")
        if is_inside and choices.pick(id(word)) != (parser.peek().text == "!" or spelling(parser.items[parser.index :][:2]) != "^2"):
            return parser.with_postfixes(operand)
        return operand
    is_plain = parser.peek().kind in ("number", "letter", "accent")
    operand = parser.factor() if not parser.accept("operator", "-") else -parser.factor()
    if parser.peek().is_a("operator", "/") and choices.pick(id(word)):
        parser.advance()
        return operand / parser.factor()
    if parser.peek().kind not in ("letter", "accent", "group") or parser.peek().is_a("letter", "d"):
        return operand
    is_run = is_plain and not parser.peek().is_spaced and parser.peek().kind != "group" and not parser.peek(1).is_a("group", "(")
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
