"""The frozen record of a derivation. What is printed and what is checked are the same objects."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from sympy import Basic, Expr, Symbol

from ..model.claims import Claim
from ..model.laws import Law
from ..model.problem import Problem
from ..notation.functions import substitute
from ..notation.nodes import Compare, free
from ..notation.printer import Letters
from ..numeric.setting import Conditional, Setting, SumOfDraws
from .statements import Statement

Text = tuple[Any, ...]  # plain strings, expressions, laws and steps, in reading order


@dataclass(frozen=True, eq=False)
class Step:
    statement: Statement
    rule: str
    reason: Text = ()
    conditions: tuple[Expr, ...] = ()  # beyond the problem's own
    at_data: bool = False  # asserted for the problem's own data and values only
    within: Problem | None = None  # the problem that it is about, if that is a variant or an example
    hypotheses: tuple[Step, ...] = ()  # of the theorem that `rule` names


@dataclass(frozen=True)
class Heading:
    title: str


@dataclass(frozen=True)
class Prose:
    text: Text


@dataclass(frozen=True)
class Observations:
    """In a text: x₁, …, xₙ."""

    variable: Symbol


@dataclass(frozen=True)
class LossFormula:
    """The displayed loss, which is part of the problem and asserts nothing."""

    formula: Expr
    punctuation: str = "."


@dataclass(frozen=True)
class Chain:
    """Displayed steps, each starting where the one before it ended."""

    steps: tuple[Step, ...]
    punctuation: str = "."


@dataclass(frozen=True)
class Conclusion:
    """The displayed estimator: one `Minimises` step for each case, and perhaps its value as a decimal.

    The conditions of a lone case stand in the sentence before it.
    """

    cases: tuple[Step, ...]
    decimal: Step | None = None


@dataclass(frozen=True)
class Candidate:
    estimate: Expr
    kind: str
    expected_loss: Expr  # for a vanishing window, where it is 1 in the limit, the density instead
    is_best: bool
    steps: tuple[Step, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class CandidateTable:
    """What a numerical search compared."""

    candidates: tuple[Candidate, ...]
    height: str  # what the last column holds


Block = Heading | Prose | LossFormula | Chain | Conclusion | CandidateTable


@dataclass(frozen=True)
class Estimate:
    """The estimator in each case, in general and with the problem's numbers. No cases: only `equation` is known."""

    general: tuple[tuple[Expr, tuple[Expr, ...]], ...]
    particular: tuple[tuple[Expr, tuple[Expr, ...]], ...]
    equation: Expr | None
    range: tuple[Expr, Expr]  # of the estimates that were compared
    numbers: Expr | None = None  # the minimisers as Floats, when everything has a value
    candidates: tuple[Candidate, ...] = ()


Outcome = Literal["verified", "refuted", "unchecked", "given", "cited"]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    digits: int | None = None
    points: int = 0
    note: str = ""  # why it is unchecked, or how it fails
    counterexample: Mapping[str, str] = field(default_factory=dict)


def overall(verdicts: list[Verdict]) -> Outcome:
    outcomes = {verdict.outcome for verdict in verdicts}
    if "refuted" in outcomes:
        return "refuted"
    return "unchecked" if "unchecked" in outcomes or "verified" not in outcomes else "verified"


@dataclass(frozen=True)
class Judgement:
    claim: Claim
    verdict: Verdict
    slip: Text = ()  # what small mistake would explain a refuted claim


@dataclass(frozen=True)
class Result:
    """A result other than the posterior and the estimator."""

    meaning: Expr  # what it is by definition
    general: Expr
    particular: Expr  # with the problem's numbers put in
    conditions: tuple[Expr, ...] = ()
    number: Expr | None = None
    law: Law | None = None  # where the result is a distribution
    is_set: bool = False
    finite_if: tuple[Expr, ...] = ()  # those of the conditions without which it is infinite


@dataclass(frozen=True)
class Proof:
    problem: Problem
    letters: Letters
    title: Text
    body: tuple[Block, ...]
    result: tuple[Block, ...]
    definitions: Mapping[Symbol, Expr]
    statistics: Mapping[Symbol, Expr]
    conditions: tuple[Expr, ...]  # what the result needs beyond the problem's assumptions
    posterior: Law  # with the problem's numbers put in
    estimate: Estimate | None
    numbers: Mapping[Expr, Expr]  # the values of the symbols and statistics that have one
    setting: Setting | None = None  # for computing with the posterior, where everything has a value

    averaged: Mapping[Symbol, Conditional | SumOfDraws] = field(default_factory=dict)  # what means are taken over
    general_posterior: Law | None = None  # before the numbers were put in
    results: Mapping[str, Result] = field(default_factory=dict)
    free_letters: tuple[Symbol, ...] = ()  # that steps use for any number
    curves: Mapping[str, tuple[Expr, Mapping[Symbol, Expr]]] = field(default_factory=dict)  # with their numbers
    attained: tuple[Expr, ...] = ()  # strict conditions at whose boundary the estimator's formula still holds
    functions: Mapping[Expr, Expr] = field(default_factory=dict)  # named results, such as the bias
    statement: tuple[Block, ...] = ()  # of the problem; the body opens with it
    judgements: tuple[Judgement, ...] = ()

    def verdict(self, verdicts: Mapping[Step, Verdict] | None) -> Outcome:
        """Of the steps and the claims together."""
        return "unchecked" if verdicts is None else overall([*verdicts.values(), *(j.verdict for j in self.judgements)])

    def spelt_out(self, expr: Expr) -> Expr:
        return spelt_out(expr, self.definitions, self.statistics)

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for block in (*self.body, *self.result) for step in steps_in(block))


def spelt_out(expr: Expr, definitions: Mapping[Symbol, Expr], kept: Container[Symbol]) -> Expr:
    """The expression with the names that the derivation introduced replaced by their meanings."""
    needed = set(free(expr))
    meanings: dict[Expr, Expr] = {}
    for symbol, value in reversed(list(definitions.items())):  # each uses only those before it
        needed |= free(value) if symbol in needed and symbol not in kept else set()
    for symbol, value in definitions.items():
        if symbol in needed and symbol not in kept:
            meanings[symbol] = substitute(value, {name: meanings[name] for name in free(value) if name in meanings})
    expr = substitute(expr, meanings)
    if (
        isinstance(expr, Compare)
        and expr.lhs.is_Add
        and (offset := expr.lhs.as_coeff_Add()[0])
        and expr.op != "!="
        and (expr.rhs.is_Number or expr.rhs.as_coeff_Add()[0])
    ):
        return Compare(expr.lhs - offset, expr.op, expr.rhs - offset)  # S + 1 > 1 as S > 0
    return expr


def steps_in(block: Block) -> Iterator[Step]:
    if isinstance(block, Chain):
        yield from block.steps
    elif isinstance(block, Conclusion):
        yield from (*block.cases, *filter(None, [block.decimal]))
    elif isinstance(block, CandidateTable):
        yield from (step for candidate in block.candidates for step in candidate.steps)
    elif isinstance(block, Prose):
        yield from (part for part in block.text if isinstance(part, Step))


def expressions_in(blocks: Iterable[Block]) -> Iterator[Expr]:
    for block in blocks:
        items = getattr(block, "text", ())
        yield from (item for item in items if isinstance(item, Basic))
        yield from (item.density for item in items if isinstance(item, Law))
        for step in steps_in(block):
            values = (getattr(step.statement, field.name) for field in fields(step.statement))
            law = getattr(step.statement, "law", None)
            yield from (law.density,) if law else ()
            yield from (value for value in (*values, *step.conditions) if isinstance(value, Basic))
