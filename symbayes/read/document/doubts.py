"""Signs that a link may rest on something that was said only in words."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from sympy import Expr, Symbol, Tuple

from ...model.laws import Law
from ...notation.general import AnyDensity, Peak, is_sample, spelt
from ...notation.nodes import Series, contains, free, parts
from ...proof.statements import Relation
from . import prose
from .context import Context, Distribution
from .items import Item, flat
from .signs import GREEK_NAMES
from .syntax import Applied, Expected, letter_of

_DECORATED = re.compile("_(hat|bar|tilde|star|prime|n$|[a-zA-Z]{3})")
_CUSTOMARY = ("Z", "C", "K", "mu", "sigma", "rho")  # normalising constants and moments, which often go unexplained


def _symbols(side: Expr) -> frozenset[Symbol]:
    """Without the lower end of an antiderivative."""
    return frozenset(symbol for symbol in free(side) if not symbol.name.endswith("_from"))


def of_one_sided(link: Relation, context: Context, earlier: frozenset[Symbol], is_first: bool) -> Iterator[str]:
    """A symbol on one side only may have been explained in words. `earlier`: those that are accounted for."""
    lefts, rights = _symbols(link.lhs), _symbols(link.rhs)
    for symbol in sorted(lefts ^ rights, key=str):
        name = spelt(symbol)
        stem, is_ranged = letter_of(name), context.ranged.get(symbol) == context.section
        is_explained = name in context.described or _DECORATED.search(name) or (stem[1:] and stem not in GREEK_NAMES)
        if symbol in rights:
            is_doubtful = symbol not in earlier and (is_explained or not is_ranged)
        else:
            is_unheard_of = name in _CUSTOMARY or (is_first and not (context.is_scalar(symbol) or is_sample(symbol)))
            is_dropped_factor = link.op == "propto" and "_" not in name
            is_doubtful = not (is_ranged or is_dropped_factor) and (is_explained or is_unheard_of)
        if is_doubtful:
            yield f"{name} is on one side only, and has no definition; add `let {name} = ...`"


def of_numbers(link: Relation, left: Sequence[Item], right: Sequence[Item]) -> Iterator[str]:
    """A symbol has gone, and a number has come: its value may stand in a table."""

    def numbers(side: Sequence[Item]) -> set[str]:
        return set("".join(item.text if item.kind == "number" else " " for item in flat(side)).split())

    gone = {s for s in _symbols(link.lhs) - _symbols(link.rhs) if "_hat" not in s.name}
    if gone and not contains(link.lhs, Peak) and numbers(right) - numbers(left) - {"0", "1", "2"}:
        name = spelt(min(gone, key=str))
        yield f"a number may have been put in for {name}; add `let {name} = ...`"


def of_shape(link: Relation, words: str) -> Iterator[str]:
    both: Expr = Tuple(link.lhs, link.rhs)
    for side in both.args:
        if any(isinstance(p, Series) and p.args[1] in free(side) and p.args[1].name in "ijk" for p in parts(side)):
            yield "an index stands outside its sum; put brackets around the terms"
    if _symbols(link.lhs) - _symbols(link.rhs) and not contains(both, Peak) and prose.CHOOSING.search(words[-200:]):
        yield "a value may have been chosen for a symbol in words; add it with `let`"
    has_members = any(is_sample(s) or s.name[-1].isdigit() for s in free(both))
    is_about_data = has_members and prose.PROPERTY_OF_DATA.search(words)
    has_bare_law = any(isinstance(part, AnyDensity) and not part.args[4].name for part in parts(both))
    if is_about_data or (has_bare_law and prose.PROPERTY_OF_LAW.search(words)):
        yield "it may rest on a property that is stated in words; add it with `assume`"


def of_laws(written: Expr, used: Sequence[Distribution], context: Context) -> Iterator[str]:
    """Words may have turned to another law, which the notation does not show by a condition."""
    calls = (part for part in parts(written) if isinstance(part, Applied | Expected))
    if context.has_turned and not any(call.args[3 if isinstance(call, Applied) else 1].args for call in calls):
        for law in (each for each in used if each.turns < context.turns and not isinstance(each.law, Law)):
            yield f"{spelt(law.variable)} may no longer have the law of line {law.place.line}; state its law again"


def of_names(written: Expr, meant: Expr, held: set[Symbol], context: Context) -> Iterator[str]:
    """`held`: the parameters with a law that a mean has left fixed."""
    for symbol in sorted(held - free(written), key=str):
        yield f"the mean may be over {symbol} too"
    for symbol in sorted(free(meant) - free(written), key=str):
        if Symbol(f"{symbol.name}_hat") in free(written) and written.args[0].has(Applied, Expected):
            yield f"its estimate may have been put in for {symbol}"
    if isinstance(left := written.args[0], Applied) and not free(left) and context.definition_of(left):
        yield f"{left.name}(…) may be getting a new value"
