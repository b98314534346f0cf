"""The links of someone else's document: what the reader asks of the checker, and what comes of it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sympy import Expr, Symbol

from ..notation.nodes import Compare
from .record import Verdict
from .statements import Relation


class Place(NamedTuple):
    file: str
    line: int
    text: str  # the source line


@dataclass(frozen=True)
class Assertion:
    """A statement with every name replaced by its meaning."""

    statement: Relation
    conditions: tuple[Expr, ...] = ()  # where they contradict each other, the earlier ones stand
    variables: tuple[Symbol, ...] = ()  # what ∝ is in
    ranged: frozenset[Symbol] = frozenset()  # the symbols whose range the document states
    equation: Compare | None = None  # it is asserted only at the solutions of this
    root: int = 0  # the lowest solution, or −1 for the highest


@dataclass(frozen=True)
class Reading:
    """One way to understand a link."""

    assertion: Assertion
    using: tuple[str, ...] = ()  # the context that went into it
    doubt: str = ""  # why its failing would not show the author wrong
    excuse: str = ""  # why its holding would not show the author right
    is_fullest: bool = True  # it leaves out nothing that the document has said


@dataclass(frozen=True)
class Question:
    """A link is verified if a likely reading holds, and refuted only if every reading fails."""

    readings: Iterable[Reading]  # the likeliest first, made only when they are needed
    if_false: Verdict | None = None  # where a link that does not hold is no slip, but an equation or a definition
    if_solvable: Verdict | None = None  # the same, if some value of a symbol makes the sides equal
    is_hedged: bool = False  # the words around it may restrict its symbols
    is_imposed: bool = False  # it is `if_false` also where it cannot be evaluated


@dataclass(frozen=True)
class Link:
    place: Place
    relation: str
    verdict: Verdict
    reading: Reading | None = None
    seconds: float = 0
