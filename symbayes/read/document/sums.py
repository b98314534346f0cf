"""Sums and products over an index, and dots that stand for them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ...notation.general import At, Entry, Product, is_sample, sample_named
from ...notation.nodes import ONE, Accumulation, Series, free, parts
from . import events, names
from .items import Item, Unreadable, flat, split

if TYPE_CHECKING:
    from .grammar import Factor, Parser


def over_index(parser: Parser, site: Item) -> Expr:
    below, above, _ = parser.scripts()
    relations = [item.text for item in below or () if item.kind == "relation"]
    pieces = split(below or (), "relation")
    if any(item.kind in ("stop", "row") for item in below or ()) or relations not in (
        [],
        ["="],
        [">="],
        ["in"],
        ["<="] * 2,
    ):
        raise Unreadable("the range of the sum or product is not a plain one")
    written = pieces[len(pieces) == 3]
    guessed = next((i.text for i in flat(parser.items[parser.index :][:40]) if i.is_a("letter", *"ijk")), "i")
    index = names.plain_variable(parser.sub(written)) if written else Symbol(guessed)
    with parser.binding(index.name):
        factors = parser.factors()
    count = len(factors) if site.text == "sum" else _reach(parser, factors, index, above, site)
    term, outside = (sp.Mul(*(f.value for f in each)) for each in (factors[:count], factors[count:]))
    samples = {e.args[0] for e in parts(term) if isinstance(e, Entry) and index in e.args[1:]}
    if relations == ["in"] and pieces[1][0].is_a("group", "set") and not any(i.text == "dots" for i in flat(pieces[1])):
        values = [parser.read(each) for each in split(pieces[1][0].items, "stop", ",")]
        return (sp.Add if site.text == "sum" else sp.Mul)(*(At(term, index, value, 0) for value in values)) * outside
    if relations in (["="], [">="], ["<="] * 2):
        last = pieces[2] if len(pieces) == 3 else above
        if not last and relations == ["="]:
            raise Unreadable("the sum or product has no upper limit")
        ends = parser.read(pieces[len(pieces) == 2]), parser.read(last) if last else sp.oo
    elif samples and relations != ["in"]:
        known = [size for sample in samples for size in parser.state.context.sizes.get(sample, [])]
        ends = ONE, parser.read(above) if above else known[0] if known else Symbol("n")
    elif written and not above:
        ends = events.range_of(parser, pieces[1] if relations else None, None)
    else:
        raise Unreadable("the sum or product does not say what it runs over")
    for sample in samples:
        _note(parser, sample, *ends)
    return (Series if site.text == "sum" else Product)(term, index, *ends) * outside


def _note(parser: Parser, sample: Symbol, first: Expr, last: Expr) -> None:
    parser.state.context.sizes.setdefault(sample, [])
    if first in (1, 2) and (last.is_Symbol or last.is_Integer):
        parser.state.context.note_size(sample, last)


def _reach(parser: Parser, factors: list[Factor], index: Symbol, above: Sequence[Item] | None, site: Item) -> int:
    """How many factors a product takes in. Past the last that has the index, authors differ."""
    least = max((k + 1 for k, factor in enumerate(factors) if index in free(factor.value)), default=1)
    whole = free(parser.read(above)) if above else frozenset()

    def is_outside(factor: Factor) -> bool:
        return factor.is_dotted or bool(free(factor.value) & whole) or any(map(is_sample, free(factor.value)))

    operator = next((k for k in range(least, len(factors)) if factors[k].first.is_a("command", "prod")), len(factors))
    apart = next((k for k in range(least, operator) if is_outside(factors[k])), operator)
    is_bracketed = least == 1 and factors[0].is_bracketed
    options = list(dict.fromkeys([least if is_bracketed else apart, apart, least, *range(least, operator + 1)]))[:4]
    is_marked = is_bracketed or apart < operator
    return options[parser.state.choices.pick(id(site), len(options), "" if is_marked else "the product ends earlier")]


def filled_in(parser: Parser, kind: type[Accumulation], first: Expr, last: Expr) -> Expr:
    """x₁ + … + xₙ."""
    index = Symbol("i")

    def pattern(term: Expr, script: str) -> Expr:
        members = (s for s in free(term) if s.name.partition("_")[2] == script)
        return term.xreplace({s: Entry(sample_named(s.name.partition("_")[0]), index) for s in members})

    def scripts(term: Expr) -> list[str]:
        return sorted({s.name.partition("_")[2] for s in free(term) if s.name.count("_") == 1})

    for start in filter(str.isdigit, scripts(first)):
        for stop in scripts(last):
            if (stop.isdigit() or stop.isalpha()) and (term := pattern(first, start)) == pattern(last, stop):
                ends = sp.Integer(start), sp.Integer(stop) if stop.isdigit() else Symbol(stop)
                for sample in filter(is_sample, free(term)):
                    _note(parser, sample, *ends)
                return kind(term, index, *ends)
    raise Unreadable("the dots do not stand for a plain run of subscripts")
