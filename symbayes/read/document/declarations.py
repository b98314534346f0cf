"""Formulas that claim nothing: names in the text, ranges, conditions and laws."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from sympy import Expr, Symbol

from ...model.laws import FAMILIES, Law
from ...notation.general import Entry, is_sample, sample_named
from ...notation.nodes import ZERO, Compare, contains, free
from . import calls, events, prose
from .clauses import Clause
from .context import Context, Definition, Distribution
from .grammar import Parser, State
from .items import Item, Unreadable, flat, joined_rows, spelling, split, with_bars_paired
from .laws import conventions
from .meaning import Meaning
from .randomness import POINT
from .syntax import DENSITY_LETTERS, Applied, Choices, Expected, NamedAt, stem_of

BOUNDS = ("<", "<=", ">", ">=", "!=", "in")
_LONGEST_BOUND = 16  # items
_INDEPENDENTLY = re.compile(r"i\W*i\W*d\W*|ind\w*\.?")


class Declarations:
    def __init__(self, context: Context, words: prose.Prose) -> None:
        self._context, self._prose = context, words
        self.lone: Expr | None = None  # the last formula, if it was only a variable or a sample

    def _parser(self, items: Sequence[Item] = (), allows_arrays: bool = False) -> Parser:
        return Parser(items, State(self._context, Choices({}), allows_arrays=allows_arrays))

    def _listed(self, pieces: Sequence[Sequence[Item]]) -> list[Expr]:
        """a, b, c; or X₁, …, Xₙ as the one general member Xᵢ."""
        written = [self._parser(piece, True).whole() for piece in pieces if spelling(piece) != "dots"]
        if len(written) == len(pieces) or not written or not written[0].is_Symbol or "_" not in written[0].name:
            return written
        sample = sample_named(written[0].name.partition("_")[0])
        self._context.sizes.setdefault(sample, [])
        if spelling(pieces[-1]) != "dots" and (size := getattr(written[-1], "name", "").partition("_")[2]).isalpha():
            self._context.note_size(sample, Symbol(size))
        return [Entry(sample, Symbol("i"))]

    def mention(self, items: list[Item], before: str, after: str) -> None:
        """A formula with no relation: a name that the words describe, or the law of the name before it."""
        context, lone, self.lone = self._context, self.lone, None
        items = [item for item in items if not item.is_a("stop", ".")]
        with suppress(Unreadable):
            laws = context.laws.get(lone.args[0] if isinstance(lone, Entry) else lone, [])
            is_directed = any(isinstance(each.law, Law) for each in laws)
            if lone is not None and not is_directed and prose.DISTRIBUTING.fullmatch(before):
                return self._distribute([lone], frozenset(), items, "")
        try:
            values = self._listed(split(items, "stop", ","))
        except Unreadable:
            return None
        self.lone = values[0] if len(values) == 1 else None
        is_positive = prose.POSITIVE_BEFORE.search(before[-40:]) or prose.POSITIVE_AFTER.match(after)
        is_redescribed = prose.REDESCRIBING.match(after) and not before.rstrip().endswith(" of")
        for value in values:
            named = value.args[0] if isinstance(value, Entry) or value.is_Pow else value
            if isinstance(named, Symbol | Applied):
                context.described[named.name.removesuffix("[]")] = context.section
                context.reopened.update([named.name] * bool(prose.INTRODUCING.search(before[-40:])))
            if value.is_Symbol and value in context.laws and is_redescribed:
                context.reopened.add(value.name)
            if value.is_Symbol and prose.SIGNED_AFTER.match(after):
                context.ranged[value] = context.section
            if is_positive and isinstance(value, Symbol | Entry):
                context.assume(Compare(value, ">", ZERO), self._prose.span)

    def is_sample_list(self, clause: Clause) -> bool:
        """y = {y₁, …, yₙ}."""
        sides = clause.sides
        if len(sides) != 2 or not sides[1] or not sides[1][0].is_a("group", "(", "[", "set"):
            return False
        if len(members := split(sides[1][0].items, "stop", ",")) > 1:
            with suppress(Unreadable):
                self._listed(members)
        return len(members) > 1

    # Conditions

    def is_bound(self, clause: Clause) -> bool:
        """A range for a letter, such as 0 < θ < 1, or |t| < λ beside a formula."""
        ops, sides = {relation.text for relation in clause.relations}, clause.sides
        if not ops <= set(BOUNDS) or ops & {"in", "!="}:
            return ops <= set(BOUNDS)
        has_functions = any(item.kind in ("word", "command") and item.text != "frac" for item in flat(clause.items))
        if has_functions or any(len(flat(side)) >= _LONGEST_BOUND for side in sides) or not self.is_algebra(clause):
            return False
        is_size = len(sides) == 2 and bool(clause.lead) and with_bars_paired(sides[0])[0].is_a("group", "abs")
        return is_size or any(isinstance(self._parser(side).whole(), Symbol | Entry) for side in sides)

    def is_algebra(self, clause: Clause) -> bool:
        with suppress(Unreadable):
            return not any(contains(self._parser(side).whole(), (Expected, Applied)) for side in clause.sides)
        return False

    def conditions(self, clause: Clause) -> list[Expr]:
        return events.conditions(self._parser(), joined_rows(clause.items))

    def assume(self, clause: Clause, listed: Sequence[Clause], span: str) -> list[Expr]:
        """`listed`: the bare names before it, as in a, b > 0."""
        try:
            first, found = self._parser(clause.sides[0]).whole(), self.conditions(clause)
        except Unreadable as error:
            letters = [item.text for item in flat(clause.items) if item.kind == "letter"]
            self._context.hedged.update(map(Symbol, letters))
            self._context.arrays.update(letters[:1] * ("matrices" in str(error)))
            return []
        with suppress(Unreadable):
            if listed and clause.lead != "label" and first.is_Symbol:
                names = [
                    n for n in self._listed([c.sides[0] for c in (*listed, clause)]) if isinstance(n, Symbol | Entry)
                ]
                found += [condition.xreplace({first: name}) for name in names for condition in found]
        for condition in dict.fromkeys(found):
            if not {Symbol("i"), Symbol("j")} & free(condition) or contains(condition, Entry):
                assume(condition, self._context, span)
        return found

    def run(self, clause: Clause, rest: Sequence[Clause]) -> None:
        """x = 0, 1, …, n."""
        with suppress(Unreadable):
            value, members = self._parser(clause.sides[0]).whole(), [clause.sides[1], *(c.sides[0] for c in rest)]
            for condition in events.listed(self._parser(), value, members) if str(value) not in "ij" else ():
                self._context.assume(condition)

    # Laws

    def law(self, clause: Clause, listed: Sequence[Clause]) -> None:
        """X ~ D, θ | x ~ D, X₁, …, Xₙ ~ D, or P: X ~ D, which names the density p."""
        label = spelling(listed[-1].items).lower() if listed and clause.lead == "label" else ""
        left, right = clause.sides[:2]
        own, *given = split(left[0].items if len(left) == 1 and left[0].is_a("group", "(") else left, "sign", "|")
        if any(_INDEPENDENTLY.search(item.style + item.text) for item in clause.items if item.text != "indicator"):
            self._context.independence = "paragraph"
        with suppress(Unreadable):
            variables = self._listed([*(each.sides[0] for each in listed if not label and each.lead != "remark"), own])
            known = [split(piece, "relation")[0] for items in given for piece in split(items, "stop")]
            right = [item for item in right if not _INDEPENDENTLY.fullmatch(item.text.strip())]
            self._context.reopened.update(each.name for each in variables if each.is_Symbol)
            self._distribute(variables, frozenset(map(stem_of, self._listed(known))), right, label * (len(label) == 1))

    def _distribute(self, variables: Sequence[Expr], given: frozenset[str], items: Sequence[Item], letter: str) -> None:
        context, law = self._context, calls.distribution(self._parser(items))
        words = f"{self._prose.paragraph[-200:]} {self._prose.rest}".lower()
        for each in (each for each in variables if isinstance(each, Symbol | Entry)):
            variable = each if each.is_Symbol else each.args[0]
            if contains(law, Entry):  # the members differ in law
                context.laws.pop(variable, None)
                context.independence = ""
            else:
                self.declare(Distribution(variable, given, law, items[0].place, context.section, words, letter))

    def law_of_density(self, definition: Definition, words: str) -> None:
        """p(θ) = Gam(θ; a, b) says as much as θ ~ Gam(a, b)."""
        head, form = definition.head, definition.forms[0][0]
        if isinstance(head, Applied) and head.name in DENSITY_LETTERS and isinstance(form, NamedAt):
            (law, variable), given = form.args, frozenset(map(stem_of, head.args[3].args))
            if head.args[2].args == (variable,) and variable.is_Symbol:
                self.declare(Distribution(variable, given, law, definition.place, self._context.section, words.lower()))

    def declare(self, distribution: Distribution) -> None:
        """A law also gives the range of its parameters, and of the values of its variable."""
        context, variable, law = self._context, distribution.variable, distribution.law
        context.distribute(distribution)
        if not isinstance(law, Law):
            labels = [each.name for each in law.args[2].args]
            family, ways = conventions(distribution.family, law.args[1].args, labels, distribution.words)
            if not ways:
                return
            law = FAMILIES[family].law(POINT, ways[0])
        stem = variable.name.removesuffix("[]")
        for name in dict.fromkeys((stem, stem.lower() if len(stem) == 1 else stem)):
            value = Entry(sample_named(name), Symbol("i")) if is_sample(variable) else Symbol(name)
            support = [c.xreplace({law.variable: value}) for c in law.support if value not in law.symbols]
            context.restrict(sample_named(name) if is_sample(variable) else value, support)
        for condition in filter(free, law.constraints):
            context.assume(condition, is_of_law=True)
        context.ranged |= dict.fromkeys(law.symbols, context.section)


def assume(condition: Expr, context: Context, span: str) -> None:
    """A condition on a defined name restricts the symbols of its definition."""
    about: frozenset[Symbol] = frozenset()
    with suppress(Unreadable):
        about = free(Meaning(context, Choices({}))(condition))
    context.assume(condition, span, about)
