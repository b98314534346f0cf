"""One pass over a document, which keeps its context and hands each chain to the checker."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sympy import Expr

from ...proof.document import Link
from ...proof.record import Verdict
from ...refusal import Refusal
from . import directives, prose
from .chains import Ask, Chain
from .clauses import Clause, clauses_of
from .context import Context
from .declarations import BOUNDS, Declarations
from .items import Item, Unreadable, flat
from .layout import Directive, Formula, Heading, Passage, passages
from .lexer import items_of
from .roles import Situation
from .statements import Statement, scalars_in, statements_of
from .stream import tokens_of

_LOOKAHEAD = 12  # passages that a "where …" may run over
_ARROWS = ("implies", "iff")
_FAR = "…"
_SQUARED = re.compile(
    r"(sigma|tau)\^2(?:(?:\||\\mid)[^=()]{1,40})?(?:\\sim(?!eq)|~)|(?<!\\frac)d\\(sigma|tau)\^2(?:$|[.,=&\\])"
)
_FROM_LINE = re.compile(r"(\d{1,9}):\s*")


class Reader:
    def __init__(self, ask: Ask, extra: Sequence[Directive] = ()) -> None:
        """`extra` holds the lines of a context file. One that starts with `42:` applies from that line on."""
        self._ask, self._prose = ask, prose.Prose()
        self._enter(Context())
        self._outer: list[Context] = []  # set aside by `begin`
        self._extra: list[tuple[int, Directive]] = []
        for directive in extra:
            start = _FROM_LINE.match(directive.text)
            self._extra.append(
                (int(start[1]), replace(directive, text=directive.text[start.end() :])) if start else (0, directive)
            )
        self._extra.sort(key=lambda pair: pair[0])
        self._skips = False
        self._since_equation = _FAR  # the words
        self._explained = 0  # the passage up to which a "where …" has been read ahead

    def _enter(self, context: Context) -> None:
        self._context, self._declarations = context, Declarations(context, self._prose)

    def links(self, path: Path, is_latex: bool) -> Iterator[Link]:
        found = list(passages(path, is_latex))
        squares = _squared_letters([*(directive for _, directive in self._extra), *found])
        self._context.squares = squares.pop(0)
        for k, passage in enumerate(found):
            line = passage.place.line if isinstance(passage, Formula) and passage.place.file == str(path) else 0
            while self._extra and self._extra[0][0] <= line:
                self._obey_context(self._extra.pop(0)[1])
            if isinstance(passage, Heading):
                self._context.new_section()
            elif isinstance(passage, Formula):
                yield from self._formula(passage, found[k + 1 : k + 1 + _LOOKAHEAD], k)
            elif isinstance(passage, Directive) and passage.text == "begin":
                self._outer.append(self._context)
                self._enter(Context(squares=squares.pop(0)))
            elif isinstance(passage, Directive) and passage.text == "end" and self._outer:
                self._enter(self._outer.pop())
            elif isinstance(passage, Directive):
                try:
                    self._obey(passage, "comment")
                except Refusal as refusal:
                    note = f"the directive cannot be read: {refusal.message}"
                    yield Link(passage.place, "", Verdict("unchecked", note=note))
            else:
                yield Link(passage.place, "", Verdict("unchecked", note=passage.note))

    def _obey_context(self, directive: Directive) -> None:
        try:
            self._obey(directive, "context")
        except Refusal as refusal:
            raise Refusal(refusal.reason, f"{directive.place.file}:{directive.place.line}: {refusal.message}") from None

    def _obey(self, directive: Directive, origin: str) -> None:
        text, place = directive.text, directive.place
        if text == "skip":
            self._skips = True
        elif "$" in text or "\\" in text:  # in LaTeX, it counts as if the document had said it
            formula = re.sub(r"^(assume|let)\b", "", text.replace("$", ""))
            items = items_of([token._replace(place=place) for token in tokens_of(formula, place.file, True)])
            if trouble := next((item.text for item in flat(items) if item.kind == "unreadable"), None):
                raise Refusal("bad-input", f"{trouble}.")
            self._anticipate(items, "let")
        elif distribution := directives.obey(text, place, self._context, origin):
            self._declarations.declare(distribution)

    def _formula(self, formula: Formula, following: Sequence[Passage], position: int) -> Iterator[Link]:
        later = [each for each in following if isinstance(each, Formula)]
        after, words, context = later[0].before if later else "", self._prose, self._context
        items = items_of(formula.tokens)
        if words.read(
            formula.before, " ¤ ".join(each.before[:200] for each in later[:4]) * (not _ends_sentence(items))
        ):
            context.end("paragraph")
        if prose.DEPENDENCE.search(nearby := f"{formula.before[-600:]} {words.rest}"):
            context.independence = ""
        elif prose.INDEPENDENCE.search(nearby):
            context.independence = "paragraph"
        if prose.TURNING.search(formula.before[-600:]):
            context.turns, context.has_turned = context.turns + 1, True
            context.outdate_values()
        self._since_equation = (self._since_equation + formula.before)[:100]
        if not any(item.kind == "relation" for item in flat(items)):
            self._since_equation += "¤"
            self._declarations.mention(items, formula.before, after)
        elif self._skips:
            self._skips = False
        else:
            if position >= self._explained and prose.EXPLAINING.match(after):
                self._explained = position + self._read_ahead(later)
            situation = Situation(
                words.sentence, f"{words.paragraph} {words.rest}", formula.is_display, scalars_in(items)
            )
            is_solution = bool(prose.LEADING_ON.fullmatch(self._since_equation))
            self._since_equation = _FAR
            for chain in self._chains(items, replace(situation, span=words.span, is_solution=is_solution)):
                yield from (link for link in chain.links() if _is_reported(link, chain))
                self._since_equation = "" if chain.is_equation and not chain.defined else _FAR
            yield from _swallowed(items)
            self._declarations.lone = None
        words.pass_formula(_ends_sentence(items))

    def _read_ahead(self, later: Sequence[Formula]) -> int:
        """Take in the "where …" that follows a formula, to the end of its sentence. Returns its count of formulas."""
        words = ""
        for count, formula in enumerate(later):
            items = items_of(formula.tokens)
            is_over = prose.ends_sentence(formula.before) and (count or not formula.before.lstrip().startswith("Here"))
            if is_over or any(item.kind == "arrow" for item in items):
                return count
            words = f"{words[-200:]} {formula.before[-200:]} ¤"
            self._anticipate(items, words)
            if _ends_sentence(items):
                return count + 1
        return len(later)

    def _anticipate(self, items: list[Item], words: str) -> None:
        for chain in self._chains(items, Situation(words, words, False, scalars_in(items), span=prose.span_of(words))):
            chain.anticipate()

    def _chains(self, items: list[Item], whole: Situation) -> Iterator[Chain]:
        """Each chain of a formula, while the conditions beside it are in force. Laws and ranges are taken in."""
        context, declarations = self._context, self._declarations
        statements = statements_of(clauses_of(items), declarations)
        is_by_cases = sum(bool(each.asides) for each in statements) > 1
        laws, follows_equation = dict(context.laws), False
        for explanation in (each.clause for each in statements if each.clause.lead == "where" and not each.is_law):
            Chain(explanation, Situation("where", "", False, whole.scalars), context, self._ask).anticipate()
        for statement, after in zip(statements, [*(each.clause.lead for each in statements[1:]), ""], strict=False):
            clause = statement.clause
            conditions = [c for aside in statement.asides for c in self._aside(aside, is_by_cases, whole)]
            if statement.is_law:
                declarations.law(clause, statement.listed)
            elif self._is_condition(clause, whole):
                declarations.assume(clause, statement.listed, "paragraph" if after in _ARROWS else whole.span)
            elif not declarations.is_sample_list(clause):
                situation = replace(
                    whole,
                    words=f"{whole.words} {clause.words}",
                    around=f"{whole.around} {clause.words} {clause.remarks[-600:]}",
                    conditions=tuple(conditions),
                    is_premise=after in _ARROWS,
                    follows_equation=follows_equation and clause.lead in ("row", "or", "and", *_ARROWS),
                    is_incomplete="or" in (after, clause.lead) or clause.is_cut_short,
                    span="formula" if statement.is_conditional else whole.span,
                )
                yield (chain := Chain(clause, situation, context, self._ask))
                follows_equation = chain.is_equation
                if chain.defined:
                    declarations.law_of_density(chain.defined, whole.words)
            context.end("formula")
        if any(each.clause.lead in _ARROWS for each in statements):
            context.laws |= laws  # a law before ⇒ is only supposed

    def _is_condition(self, clause: Clause, whole: Situation) -> bool:
        if self._declarations.is_bound(clause):
            return True
        if whole.is_display or any(relation.text not in BOUNDS for relation in clause.relations):
            return False
        is_asserted = prose.ANNOUNCING.search(whole.words) or prose.CONCLUDING.search(whole.words[-12:])
        return not is_asserted and bool(
            self._declarations.is_algebra(clause) or prose.ASSUMING.search(whole.words[-60:])
        )

    def _aside(self, aside: Statement, is_by_cases: bool, whole: Situation) -> list[Expr]:
        clause = aside.clause
        if [relation.text for relation in clause.relations] != ["="]:
            is_local = clause.lead == "if" or is_by_cases or not self._declarations.is_bound(clause)
            return self._declarations.assume(clause, aside.listed, "formula" if is_local else whole.span)
        Chain(clause, Situation("if", "", False, whole.scalars, span="formula"), self._context, self._ask).anticipate()
        with suppress(Unreadable):
            return self._declarations.conditions(clause)
        return []


def _squared_letters(found: Sequence[Passage]) -> list[set[str]]:
    """Of the document, and then of each part that `begin` opens."""
    every: list[set[str]] = [set()]
    within = every[:]
    for each in found:
        text = "".join(t.text for t in each.tokens) if isinstance(each, Formula) else getattr(each, "text", "")
        if isinstance(each, Directive) and text == "begin":
            every.append(set())
            within.append(every[-1])
        elif isinstance(each, Directive) and text == "end":
            within = within[:-1] or within
        within[-1].update(match[1] or match[2] for match in _SQUARED.finditer(re.sub(r"[\s{}]", "", text)))
    return every


def _ends_sentence(items: list[Item]) -> bool:
    written = [item for item in items[-12:] if item.kind not in ("text", "column", "gap", "row")]
    return bool(written) and written[-1].is_a("stop", ".")


def _is_reported(link: Link, chain: Chain) -> bool:
    """A lone relation in running text that cannot be tested is part of the prose, unless the words assert it."""
    if chain.situation.is_display or len(chain.relations) > 1 or link.verdict.outcome != "unchecked":
        return True
    return bool(prose.CONCLUDING.search(chain.situation.words[-60:]) or (link.reading and not link.reading.doubt))


def _swallowed(items: list[Item]) -> Iterator[Link]:
    """A bracket that is never closed may hide the only relations of a formula."""
    if not any(item.kind == "relation" for item in items):
        for item in (each for each in items if each.kind == "unreadable" and each.items):
            yield Link(item.place, "", Verdict("unchecked", note=f"it is unreadable: {item.text}"))
