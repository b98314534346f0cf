"""Builders for a proof's text and chains."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sympy import Expr, Symbol

from ..notation.language import written
from ..notation.nodes import Between, Compare, TheEstimator, contains, parts
from .record import Block, Chain, Heading, Prose, Step, Text
from .statements import Equivalent, Given, Relation


def text(template: str, *fillers: Any) -> Text:
    """The template with each {} filled by an expression, a law, a step, a string or another text."""
    head, *tails = template.split("{}")
    pieces = [head]
    for filler, tail in zip(fillers, tails, strict=True):
        pieces += [*filler, tail] if isinstance(filler, tuple) else [filler, tail]
    return tuple(piece for piece in pieces if not isinstance(piece, str) or piece)


def with_ranges(items: Iterable[Any]) -> list[Any]:
    """q > 0 followed by q < 1 as 0 < q < 1."""
    merged: list[Any] = []
    for item in items:
        last = merged[-1] if merged else None
        is_pair = isinstance(item, Compare) and isinstance(last, Compare) and item.lhs == last.lhs
        if is_pair and last is not None and {last.op[0], item.op[0]} == {"<", ">"}:
            merged[-1] = Between(*((last, item) if last.op[0] == ">" else (item, last)))
        else:
            merged.append(item)
    return merged


def listing(items: Iterable[Any], conjunction: str = "and") -> Text:
    """a, b and c."""
    items = with_ranges(items)
    separators = [", "] * (len(items) - 2) + [f" {conjunction} "] * (len(items) > 1)
    return text("{}" + "{}".join([*separators, ""]), *items) if items else ()


def _differs(first: Expr, second: Expr) -> bool:
    """Expressions with the same leaves may differ in layout only, and are compared as they print."""
    leaves = ({part for part in parts(expr) if not part.args} for expr in (first, second))
    return next(leaves) != next(leaves) or (
        first != second
        and (written(first) != written(second) or contains(first, TheEstimator) != contains(second, TheEstimator))
    )


@dataclass(frozen=True)
class Link:
    """The next line of a chain: its relation to the last, and the rule that gave it."""

    op: str
    value: Expr
    rule: str
    reason: Text


class ChainBuilder:
    """Collects links that start from one expression. A link that would print the line before it again is dropped."""

    def __init__(
        self,
        start: Expr,
        conditions: Iterable[Expr] = (),
        span: tuple[Symbol, Expr, Expr] | None = None,
        at_data: bool = False,
    ) -> None:
        self.last = start
        self.steps: list[Step] = []
        self._conditions = tuple(conditions)
        self._at_data = at_data
        self._span = span  # for a chain of equations: the unknown and its range

    def provided(self, *conditions: Expr) -> ChainBuilder:
        """The links from here on need these too."""
        self._conditions = tuple(dict.fromkeys((*self._conditions, *conditions)))
        return self

    def add(self, link: Link) -> ChainBuilder:
        if link.op == "iff" and self._span:
            return self.iff(link.value, self._span, link.rule, link.reason)
        return self._link(Relation(self.last, link.op, link.value), link.rule, link.reason)

    def then(self, op: str, value: Expr, rule: str, reason: str = "", *fillers: Any) -> ChainBuilder:
        return self.add(Link(op, value, rule, text(reason, *fillers)))

    def given(self, value: Expr, rule: str, reason: str = "", *fillers: Any) -> ChainBuilder:
        return self._link(Given(self.last, value), rule, text(reason, *fillers))

    def iff(self, equation: Compare, span: tuple[Symbol, Expr, Expr], rule: str, reason: Text) -> ChainBuilder:
        return self._link(Equivalent(self.last, equation, *span), rule, reason)

    def _link(self, statement: Relation | Equivalent | Given, rule: str, reason: Text) -> ChainBuilder:
        if rule == "stated" or statement.op in "<>" or _differs(statement.rhs, self.last):
            self.steps.append(Step(statement, rule, reason, self._conditions, self._at_data))
            self.last = statement.rhs
        return self


class Writer:
    """Collects the blocks of a document."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []

    def heading(self, title: str) -> None:
        self.blocks.append(Heading(title))

    def say(self, template: str, *fillers: Any) -> None:
        sentence = text(template, *fillers)
        if self.blocks and isinstance(previous := self.blocks[-1], Prose):
            self.blocks[-1] = Prose((*previous.text, " ", *sentence))
        else:
            self.blocks.append(Prose(sentence))

    def show(self, chain: ChainBuilder, punctuation: str = ".") -> None:
        if chain.steps:
            self.blocks.append(Chain(tuple(chain.steps), punctuation))
