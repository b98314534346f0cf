"""What a link may take for granted: the conditions on its symbols, and the equations that the text has imposed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from sympy import Expr, Symbol, Tuple

from ...notation.general import AnyDensity, put
from ...notation.nodes import Compare, Weight, contains, free
from ...proof.document import Place
from .context import Condition, Context
from .items import Unreadable
from .meaning import Meaning
from .syntax import Choices

_ARBITRARY = (AnyDensity, Weight)


def conditions_on(symbols: frozenset[Symbol], meaning: Meaning, is_bound: bool) -> list[Expr]:
    """Those on these symbols, and on the symbols of those; the most binding first."""
    aside = meaning.aside()
    found: dict[Condition, Expr] = {}
    own, done = symbols, frozenset[Symbol]()
    for _ in range(2):
        for condition in (c for s in sorted(symbols - done, key=str) for c in meaning.context.conditions.get(s, [])):
            stand_ins = aside.stand_ins
            try:
                value = aside(condition.expr)
            except Unreadable:
                value = None
            if value is not None and (aside.stand_ins == stand_ins or meaning.stand_ins):
                found[condition] = value
            elif is_bound and free(condition.expr) <= own:
                meaning.choices.doubts.append("it may rest on a condition that could not be read")
        done, symbols = symbols, symbols.union(*map(free, found.values()))
    stated = [found[condition] for condition in sorted(found, key=lambda each: each.rank, reverse=True)]
    return list(dict.fromkeys(filter(free, (*meaning.conditions, *stated))))


def equation_for(raw: Expr, meaning: Meaning, is_step: bool, is_consequence: bool) -> tuple[Compare | None, int]:
    """The equation, if any, that this reading of the link is taken under, and which of its solutions."""
    context, choices = meaning.context, meaning.choices
    bearing = list(_bearing_on(raw, meaning, is_step, is_consequence))[:2] if context.equations else []
    if len(bearing) == 2 and bearing[0][2] != bearing[1][2]:
        choices.doubts.append(f"it may rest on the equations of lines {bearing[1][1].line} and {bearing[0][1].line}")
    options = [(*each, root) for root in (0, -1) for each in bearing]
    if not (picked := choices.pick("equation", 1 + len(options))):
        return None, 0
    equation, place, symbols, root = options[picked - 1]
    solved = (s for s in symbols if s in context.definitions and not context.definitions[s].forms[0][0].is_number)
    meaning.kept = frozenset(solved) | (symbols & {raw.args[0]})
    meaning.using[f"the equation of line {place.line}"] = None
    return meaning(equation), root


def _bearing_on(
    raw: Expr, meaning: Meaning, is_step: bool, is_consequence: bool
) -> Iterator[tuple[Compare, Place, frozenset[Symbol]]]:
    """The latest first. An equation with a symbol that the link lacks restricts nothing, unless it is being solved."""
    picks = {key: option for key, option in meaning.choices.picked.items() if key != "values"}
    plain = Meaning(meaning.context, Choices(picks), meaning.is_proportional)
    plain.random.coupling = meaning.random.coupling
    try:
        link = plain(raw)
    except Unreadable:  # without the special values
        return
    own = set(map(_unhatted, free(link)))
    for equation, place in meaning.context.equations[::-1][: 1 if is_consequence else None]:
        try:
            symbols = free(resolved := plain(equation))
            is_hidden = not symbols and contains(resolved, _ARBITRARY) and contains(link, _ARBITRARY)
        except Unreadable:
            symbols, is_hidden = frozenset(), bool(free(equation) & free(raw))
        meaning.choices.doubts += [f"it may rest on the equation of line {place.line}"] * is_hidden
        stems = set(map(_unhatted, symbols))
        if stems and (stems <= own or (is_step and stems & own)):
            yield equation, place, symbols


def _unhatted(symbol: Symbol) -> Symbol:
    return Symbol(re.sub(r"_.*hat$|_star$", "", symbol.name))


def in_the_unknown_of(equation: Compare, left: Expr, right: Expr) -> Compare:
    """An equation in p is often solved for p̂."""
    own = free(Tuple(left, right))
    return put(equation, {_unhatted(s): s for s in own - free(equation) if _unhatted(s) not in own})


def is_about_the_latest(link: Expr, context: Context) -> bool:
    """Whether the link has the symbols of the latest equation, so that nothing else is needed to solve for it."""
    with suppress(Unreadable, IndexError):
        equation = Meaning(context, Choices({}))(context.equations[-1][0])
        return set(map(_unhatted, free(equation))) == set(map(_unhatted, free(link)))
    return False
