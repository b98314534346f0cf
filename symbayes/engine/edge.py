"""A pole of the loss at an end of the support can leave that end as the only estimate with a finite expected loss."""

from collections.abc import Iterator

from sympy import Expr, nan, zoo

from ..algebra.facts import Facts
from ..algebra.piecewise import split
from ..algebra.solve import solve
from ..algebra.tidy import tidy
from ..notation.functions import substitute, ungroup
from ..notation.nodes import Compare, Expectation, Risk, between, free, is_infinite
from ..proof.record import Step
from ..proof.statements import Relation
from ..proof.writer import listing, text
from .expectations import finite_when
from .numbers import Numbers
from .task import Task
from .work import Case, Outcome


def _diverges_elsewhere(task: Task, side: int, edge: Expr, failing: tuple[Expr, ...]) -> bool:
    """Whether the loss of an estimate other than `edge` fails to be integrable at this end of the support."""
    work, law = task.work, task.posterior.law
    facts = work.facts.given(*failing, Compare(task.estimate, "!=", edge))
    pieces = split(ungroup(work.problem.loss_formula), work.theta, law.lower, law.upper, facts)
    if pieces is None:
        return False
    needs = finite_when(work, task.posterior, pieces.pieces[0 if side < 0 else -1].expr, (side,))
    return needs is not None and facts.open_conditions(needs) is None


def _finite_edges(task: Task, failing: tuple[Expr, ...]) -> Iterator[tuple[Expr, Expr, Expr, tuple[Expr, ...]]]:
    """(end of the support, estimate there, its loss, conditions), where only that estimate has a finite one."""
    work, law = task.work, task.posterior.law
    for side, end in () if law.atoms else ((-1, law.lower), (1, law.upper)):
        edge = substitute(work.problem.estimand, {work.theta: end})
        if is_infinite(end) or edge.has(nan, zoo):
            continue
        if not all(map(work.facts.decide, between(task.lower, edge, task.upper))):
            continue
        if not _diverges_elsewhere(task, side, edge, failing):
            continue
        loss = ungroup(work.problem.loss(work.problem.estimand, edge))
        pieces = split(loss, work.theta, law.lower, law.upper, work.facts)
        loss = tidy(pieces.pieces[0].expr if pieces and len(pieces.pieces) == 1 else loss, work.facts)
        needs = None if loss.has(nan, zoo) else finite_when(work, task.posterior, loss)
        if needs is not None and (still_open := work.facts.open_conditions([*failing, *needs])) is not None:
            yield end, edge, loss, still_open


def only_finite_estimate(task: Task, numbers: Numbers, failing: tuple[Expr, ...]) -> Outcome | None:
    """`failing` are the conditions under which the expected loss is infinite at every other estimate."""
    for end, edge, loss, conditions in _finite_edges(task, failing):
        if all(map(numbers.holds, conditions)):
            mean = Relation(Risk(edge, 0), "=", Expectation(loss, task.work.theta))
            task.writer.heading("Expected loss")
            opening = text("If {}, the", listing(conditions)) if conditions else ("The",)
            task.writer.say("{} loss is not integrable near {} unless the estimate is {}.", opening, end, edge)
            task.writer.say(
                "There the expected loss is finite: {}.", Step(mean, "expected-loss", conditions=conditions)
            )
            return Outcome((Case(edge, conditions),), None)
    return None


def extend_to_the_edges(task: Task, formula: Expr, required: list[Expr], before: Facts) -> None:
    """Where a requirement just fails, the formula may give the one estimate that is left, as x/n does at x = 0.

    `before`: what was known without the requirements.
    """
    work, after = task.work, task.work.facts
    for condition in (c for c in required if isinstance(c, Compare) and c.op in ("<", ">")):
        level = Compare(condition.lhs, "=", condition.rhs)
        work.facts = before.given(level, *(other for other in required if other != condition))
        edges = [(end, edge) for end, edge, _, rest in _finite_edges(task, (level,)) if set(rest) <= {level}]
        work.facts, slack = after, work.spelt_out(condition.slack)
        for end, edge in (pair for pair in edges if pair[1] == _where_zero(slack, work.spelt_out(formula), before)):
            work.attained.append(work.spelt_out(condition))
            words = "If {}, the loss is not integrable near {} unless the estimate is {}, which the formula gives too."
            task.writer.say(words, work.spelt_out(level), end, edge)


def _where_zero(slack: Expr, formula: Expr, facts: Facts) -> Expr | None:
    """The value of the formula where the slack is 0."""
    letter = min(free(slack), key=str)
    solution = solve(slack, letter, facts)
    return None if solution is None else tidy(substitute(formula, {letter: solution.root}), Facts())
