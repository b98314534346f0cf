"""One pass over a document, which keeps its context and hands each chain to the checker."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sympy import Expr, Symbol

from ...model.laws import FAMILIES, Law
from ...notation.general import Entry, is_sample, sample_named
from ...notation.nodes import ZERO, Compare, contains, free, parts
from ...proof.document import Link, Place
from ...proof.record import Verdict
from ...refusal import Refusal
from . import directives, events, names, prose
from .chains import Ask, Chain, Situation, scalars_in
from .clauses import Clause, clauses_of
from .context import Context, Distribution
from .grammar import Parser, State, with_bars_paired
from .items import Item, Unreadable, flat, items_of, spelling, split
from .laws import conventions
from .layout import Directive, Formula, Heading, Passage, passages
from .randomness import DENSITY_LETTERS, stem_of
from .stream import tokens_of
from .syntax import Applied, Choices, Expected, NamedAt

_LOOKAHEAD = 12  # formulas that a "where …" may run over
_BOUNDS = ("<", "<=", ">", ">=", "!=", "in")
_ASIDES = ("if", "for", "stop", "and", "where", "remark")


class Reader:
    def __init__(self, ask: Ask, extra: Sequence[Directive] = ()) -> None:
        """`extra` holds the lines of a context file. One that starts with `42:` applies from that line on."""
        self.context, self._ask, self._prose = Context(), ask, prose.Prose()
        self._extra = sorted(((int(m[1] or 0), replace(each, text=m[2])) for each in extra if (m := re.fullmatch(r"(?:(\d{1,9}):)?\s*(.*)", each.text))), key=lambda pair: pair[0])
        self._lone: Expr | None = None  # the last formula, if it was only a variable or a sample
        self._skips = False
        self._explained = 0

    def links(self, path: Path, is_latex: bool) -> Iterator[Link]:
        found = list(passages(path, is_latex))
        for k, passage in enumerate(found):
            line = passage.place.line if isinstance(passage, Formula) and passage.place.file == str(path) else 0
            while self._extra and self._extra[0][0] <= line:
                self._obey(self._extra.pop(0)[1], "context")
            if isinstance(passage, Heading):
                self.context.new_section()
            elif isinstance(passage, Formula):
                yield from self._formula(passage, found[k + 1 : k + 1 + _LOOKAHEAD], k)
            elif isinstance(passage, Directive):
                try:
                    self._obey(passage, "comment")
                except Refusal as refusal:
                    yield Link(passage.place, "", Verdict("unchecked", note=refusal.message.partition(": ")[2]))
            else:
                yield Link(passage.place, "", Verdict("unchecked", note=passage.note))

    def _obey(self, directive: Directive, origin: str) -> None:
        text, place = directive.text, directive.place
        try:
            if text == "skip":
                self._skips = True
            elif "$" in text or "\\" in text:
                keyword, formula = re.fullmatch(r"(assume|let|)\s*(.*)", text.replace("$", "")).groups()  # type: ignore[union-attr]
                tokens = [token._replace(place=place) for token in tokens_of(formula, place.file, True)]
                list(self._clauses(items_of(tokens), False, keyword, "", is_ahead=True))
            elif distribution := directives.obey(text, place, self.context, origin):
                self._declare(distribution)
        except Refusal as refusal:
            message = f"{place.file}:{place.line}: the directive cannot be read: {refusal.message}"
            raise Refusal(refusal.reason, message) from None

    def _formula(self, formula: Formula, following: Sequence[Passage], position: int) -> Iterator[Link]:
        later = [each for each in following if isinstance(each, Formula)]
        after, words = later[0].before if later else "", self._prose
        if words.read(formula.before, after):
            self.context.end("paragraph")
        if prose.DEPENDENCE.search(nearby := f"{formula.before[-600:]} {words.rest}"):
            self.context.independence = ""
        elif prose.INDEPENDENCE.search(nearby):
            self.context.independence = "paragraph"
        items = items_of(formula.tokens)
        if self._skips and any(item.kind == "relation" for item in items):
            self._skips = False
        elif any(item.kind == "relation" for item in flat(items)):
            if position >= self._explained and prose.EXPLAINING.match(after):
                self._explained = position + self._read_ahead(later)
            yield from self._clauses(items, formula.is_display, words.sentence, f"{words.paragraph} {words.rest}")
            self._lone = None
        elif items:
            self._mention(items, formula, after)
        words.pass_formula(any(item.is_a("stop", ".") for item in items[-2:]))

    def _read_ahead(self, later: Sequence[Formula]) -> int:
        """Take in the "where …" that follows a formula, to the end of its sentence."""
        words = ""
        for count, formula in enumerate(later):
            if prose.ends_sentence(formula.before) and (count or not formula.before.lstrip()[:4] == "Here"):
                return count
            words += f" {formula.before} ¤"
            items = items_of(formula.tokens)
            if any(item.kind == "arrow" for item in items):
                return count
            list(self._clauses(items, formula.is_display, words, words, is_ahead=True))
            if any(item.is_a("stop", ".") for item in items[-2:]):
                return count + 1
        return len(later)

    def _parser(self, items: Sequence[Item], allows_arrays: bool = False) -> Parser:
        return Parser(items, State(self.context, Choices({}), allows_arrays=allows_arrays))

    def _mention(self, items: list[Item], formula: Formula, after: str) -> None:
        """A formula with no relation: a name that the words describe, or the law of the name before it."""
        context, lone, self._lone = self.context, self._lone, None
        items = [item for item in items if not item.is_a("stop", ".")]
        if lone is not None and prose.DISTRIBUTING.fullmatch(formula.before):
            with suppress(Unreadable):
                return self._distribute([lone], frozenset(), items, formula.place, "")
        with suppress(Unreadable):
            values = self._listed(split(items, "stop", ","))
            self._lone = values[0] if len(values) == 1 else None
            for value in values:
                named = value.args[0] if isinstance(value, Entry) or (value.is_Pow and value.base.is_Symbol) else value
                if named.is_Symbol or isinstance(named, Applied):
                    context.described[named.name.removesuffix("[]")] = context.section
                    if prose.INTRODUCING.search(formula.before):
                        context.reopened.add(named.name)
                if isinstance(value, Symbol | Entry) and (prose.POSITIVE_BEFORE.search(formula.before[-40:]) or prose.POSITIVE_AFTER.match(after)):
                    context.assume(Compare(value, ">", ZERO), "paragraph" * bool(prose.PASSING.search(self._prose.sentence)))

    def _listed(self, pieces: Sequence[Sequence[Item]]) -> list[Expr]:
        """a, b, c; or X₁, …, Xₙ as the one general member Xᵢ."""
        written = [self._parser(piece, True).whole() for piece in pieces if spelling(piece) != "dots"]
        if len(written) == len(pieces) or not written or not written[0].is_Symbol or "_" not in written[0].name:
            return written
        sample = sample_named(written[0].name.partition("_")[0])
        self.context.sizes.setdefault(sample, [])
        if spelling(pieces[-1]) != "dots" and (size := getattr(written[-1], "name", "").partition("_")[2]).isalpha():
            self.context.note_size(sample, Symbol(size))
        return [Entry(sample, Symbol("i"))]

    # Clauses

    def _clauses(self, items: list[Item], is_display: bool, words: str, around: str, is_ahead: bool = False) -> Iterator[Link]:
        context, scalars = self.context, scalars_in(items)
        groups = self._grouped(clauses_of(items))
        span = "paragraph" * bool(prose.PASSING.search(words) and not re.search(r"\blet\b", words[-30:], re.I))
        is_by_cases = sum(bool(asides) for _, _, asides in groups) > 1
        laws, follows_equation = dict(context.laws), False
        for clause, _, _ in groups:
            if clause.lead == "where" and not is_ahead:
                Chain(clause, Situation("where", "", False, scalars), context, self._ask).anticipate()
        for k, (clause, listed, asides) in enumerate(groups):
            after = groups[k + 1][0] if k + 1 < len(groups) else None
            is_premise = after is not None and after.lead in ("implies", "iff")
            conditions: list[Expr] = []
            for aside, others in asides:
                is_local = aside.lead == "if" or is_by_cases or not self._is_bound(aside)
                conditions += self._aside(aside, others, "formula" if is_local else span, scalars)
            if any(relation.text == "sim" for relation in clause.relations):
                self._law(clause, listed, words)
            elif self._is_condition(clause, is_display, words):
                self._aside(clause, listed, "paragraph" if is_premise else span, scalars)
            elif not self._is_sample_list(clause):
                is_incomplete = after is not None and after.lead == "or" or clause.lead == "or" or clause.is_cut_short
                situation = Situation(f"{words} {clause.words}", f"{around} {clause.words} {clause.remarks}", is_display, scalars, tuple(conditions), is_premise, follows_equation and clause.lead in ("row", "implies", "iff", "or", "and"), is_incomplete, "formula" if any(a.lead == "if" for a, _ in asides) else span)
                chain = Chain(clause, situation, context, self._ask)
                if is_ahead:
                    chain.anticipate()
                for link in () if is_ahead else chain.links():
                    is_aside = not is_display and len(clause.relations) == 1 and link.verdict.outcome == "unchecked"
                    yield from [link] * (not is_aside or bool(prose.CONCLUDING.search(words[-60:])) or link.reading is not None and not link.reading.doubt)
                follows_equation = chain.is_equation
                self._law_of_density(chain, words)
            context.end("formula")
        if any(clause.lead in ("implies", "iff") for clause, _, _ in groups):
            context.laws |= laws

    def _grouped(self, clauses: list[Clause]) -> list[tuple[Clause, list[Clause], list[tuple[Clause, list[Clause]]]]]:
        """Each main clause with the bare names listed before it, and with the conditions that stand beside it."""
        groups: list[tuple[Clause, list[Clause], list[tuple[Clause, list[Clause]]]]] = []
        listed: list[Clause] = []
        for k, clause in enumerate(clauses):
            if not clause.relations:
                if listed or len(clause.items) > 3 or not groups or clause.lead != "stop" or not groups[-1][0].relations[0].text == "=" or any(c.relations for c in clauses[k + 1 : k + 4]) and not self._is_range(clauses, k):
                    listed.append(clause)
                if groups and clause.lead in ("remark", "or", "and") and k and clauses[k - 1] is groups[-1][0]:
                    groups[-1][0].is_cut_short = True
                continue
            if self._is_range(clauses, k + 1):
                run = [clause.sides[-1], *(c.sides[0] for c in _while_bare(clauses[k + 1 : k + 8]))]
                with suppress(Unreadable):
                    value = self._parser(clause.sides[0]).whole()
                    for condition in events.listed(self._parser(()), value, run) if str(value) not in "ij" else ():
                        self.context.assume(condition)
                continue
            lead = listed[0].lead if listed and clause.lead == "stop" else clause.lead
            is_beside = bool(groups) and lead in _ASIDES and (lead in ("if", "for") or (lead == "and" and groups[-1][2] and groups[-1][2][-1][0].lead == "if") or self._is_bound(clause))
            if is_beside and not any(relation.text == "sim" for relation in clause.relations):
                clause.lead = groups[-1][2][-1][0].lead if lead in ("and", "stop") and groups[-1][2] else lead
                groups[-1][2].append((clause, listed))
            else:
                groups.append((clause, listed, []))
            listed = []
        return groups

    def _is_range(self, clauses: Sequence[Clause], k: int) -> bool:
        """Whether the clause before this one goes on as in i = 1, …, n."""
        run = [c for c in _while_bare(clauses[k : k + 4]) if c.lead == "stop"]
        return bool(run) and k > 0 and [r.text for r in clauses[k - 1].relations] == ["="] and len(clauses[k - 1].sides[0]) <= 3 and all(item.kind == "number" for item in clauses[k - 1].sides[1]) and any(spelling(c.items) == "dots" or c.sides[0][0].kind == "number" for c in run)

    def _is_bound(self, clause: Clause) -> bool:
        """A range for a letter, such as 0 < θ < 1 or |t| < λ."""
        if not all(relation.text in _BOUNDS for relation in clause.relations):
            return False
        if any(relation.text in ("in", "!=") for relation in clause.relations):
            return True
        with suppress(Unreadable):
            sides = [self._parser(side).whole() for side in clause.sides]
            is_short = all(len(flat(side)) < 16 for side in clause.sides) and not any(contains(side, (Expected, Applied)) for side in sides)
            return is_short and any(isinstance(side, Symbol | Entry) or (len(clause.relations) == 1 and with_bars_paired(items)[0].is_a("group", "abs") and clause.lead != "") for side, items in zip(sides, clause.sides, strict=True)) and not any(item.kind in ("word", "command") and item.text != "frac" for item in flat(clause.items))
        return False

    def _is_condition(self, clause: Clause, is_display: bool, words: str) -> bool:
        if self._is_bound(clause):
            return True
        if is_display or not all(relation.text in _BOUNDS for relation in clause.relations) or prose.ANNOUNCING.search(words):
            return False
        with suppress(Unreadable):
            is_plain = not any(contains(self._parser(side).whole(), (Expected, Applied)) for side in clause.sides)
            return (is_plain or bool(prose.ASSUMING.search(words[-60:]))) and not prose.CONCLUDING.search(words[-12:])
        return False

    def _aside(self, clause: Clause, listed: Sequence[Clause], span: str, scalars: frozenset[str]) -> list[Expr]:
        context = self.context
        if [relation.text for relation in clause.relations] == ["="]:
            Chain(clause, Situation("if", "", False, scalars, span=span or "formula"), context, self._ask).anticipate()
            with suppress(Unreadable):
                return events.conditions(self._parser(()), [i for i in clause.items if i.kind not in ("column", "gap")])
            return []
        found: list[Expr] = []
        try:
            heads = self._listed([each.sides[0] for each in (*listed, clause)]) if listed and clause.lead != "label" else []
        except Unreadable:
            heads = []
        try:
            first = self._parser(clause.sides[0]).whole()
            found = events.conditions(self._parser(()), [i for i in clause.items if i.kind not in ("column", "gap", "row")])
            found += [c.xreplace({first: head}) for head in heads if isinstance(head, Symbol | Entry) and first.is_Symbol for c in found if first in free(c)]
        except Unreadable as error:
            letters = [item.text for item in flat(clause.items) if item.kind == "letter"]
            context.hedged.update(map(Symbol, letters))
            context.arrays.update(letters[:1] * ("matrices" in str(error)))
        for condition in found:
            if not {str(s) for s in free(condition)} & {"i", "j"} or contains(condition, Entry):
                directives.assume(condition, context, span)
        return found

    def _is_sample_list(self, clause: Clause) -> bool:
        """y = {y₁, …, yₙ}."""
        last = clause.sides[-1]
        if len(clause.sides) != 2 or not last or last[0].kind != "group" or not any(i.is_a("stop", ",") for i in last[0].items) or last[0].text == "cases":
            return False
        with suppress(Unreadable):
            self._listed(split(last[0].items, "stop", ","))
        return True

    # Laws

    def _law(self, clause: Clause, listed: Sequence[Clause], words: str) -> None:
        label = spelling(listed[-1].items) if listed and clause.lead == "label" else ""
        left = clause.sides[0][0].items if len(clause.sides[0]) == 1 and clause.sides[0][0].is_a("group", "(") else clause.sides[0]
        own, *given = split(left, "sign", "|")
        if any(re.search(r"i\W*i\W*d|ind", item.style + item.text) for item in clause.items):
            self.context.independence = "paragraph"
        with suppress(Unreadable):
            variables = self._listed([*(each.sides[0] for each in listed if not label and each.lead != "remark"), own])
            conditions = frozenset(stem_of(each) for items in given for each in self._listed([split(piece, "relation")[0] for piece in split(items, "stop")]))
            law = [item for item in clause.sides[1] if not re.fullmatch(r"i\.?i\.?d\.?", item.text.strip())]
            self._distribute(variables, conditions, law, clause.relations[0].place, label.lower() * (len(label) == 1), is_stated=True)

    def _distribute(self, variables: Sequence[Expr], given: frozenset[str], items: Sequence[Item], place: Place, letter: str, is_stated: bool = False) -> None:
        context = self.context
        variables = [each.args[0] if isinstance(each, Entry) else each for each in variables if isinstance(each, Symbol | Entry)]
        try:
            if not items:
                raise Unreadable("no distribution follows")
            law = names.distribution(self._parser(items))
        except Unreadable:
            context.reopened.update(variable.name for variable in variables if is_stated)
            raise
        for variable in variables:
            if any(isinstance(part, Entry) for part in parts(law)):
                context.laws.pop(variable, None)  # the members differ in law
                context.independence = ""
            else:
                words = f"{self._prose.paragraph[-200:]} {self._prose.rest}".lower()
                self._declare(Distribution(variable, given, law, place, context.section, words, letter))

    def _law_of_density(self, chain: Chain, words: str) -> None:
        """p(θ) = Gam(θ; a, b) says as much as θ ~ Gam(a, b)."""
        definition = chain.defined
        if definition is None or not isinstance(head := definition.head, Applied) or head.name not in DENSITY_LETTERS:
            return
        form = definition.forms[0][0]
        if isinstance(form, NamedAt) and head.args[2].args == (form.args[1],) and form.args[1].is_Symbol:
            given = frozenset(map(stem_of, head.args[3].args))
            self._declare(Distribution(form.args[1], given, form.args[0], definition.place, self.context.section, words.lower()))

    def _declare(self, distribution: Distribution) -> None:
        """A law also gives the range of its parameters, and of the values of its variable."""
        context, variable, law = self.context, distribution.variable, distribution.law
        context.distribute(distribution)
        if not isinstance(law, Law):
            family, ways = conventions(law.args[0].name, law.args[1].args, [each.name for each in law.args[2].args], distribution.words)
            if not ways:
                return
            law = FAMILIES[family].law(Symbol("x'"), ways[0])
        stem = variable.name.removesuffix("[]")
        for name in dict.fromkeys((stem, stem.lower() if len(stem) == 1 else stem)):
            value = Entry(sample_named(name), Symbol("i")) if is_sample(variable) else Symbol(name)
            for condition in law.support if value not in law.symbols else ():
                context.assume(condition.xreplace({law.variable: value}))
            context.ranged[sample_named(name) if is_sample(variable) else value] = context.section
        for condition in filter(free, law.constraints):
            context.assume(condition, is_of_law=True)
        context.ranged |= dict.fromkeys(law.symbols, context.section)


def _while_bare(clauses: Sequence[Clause]) -> Sequence[Clause]:
    return clauses[: next((k for k, clause in enumerate(clauses) if clause.relations), len(clauses))]
