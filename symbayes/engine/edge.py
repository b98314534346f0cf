"""A pole of the loss at an end of the support can leave that end as the only estimate with a finite expected loss."""

from sympy import Expr, nan, zoo

from ..algebra.piecewise import split
from ..algebra.tidy import tidy
from ..notation.functions import substitute, ungroup
from ..notation.nodes import Compare, Expectation, Risk, between, is_infinite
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


def only_finite_estimate(task: Task, numbers: Numbers, failing: tuple[Expr, ...]) -> Outcome | None:
    """`failing` are the conditions under which the expected loss is infinite at every other estimate."""
    work, law = task.work, task.posterior.law
    for side, end in () if law.atoms else ((-1, law.lower), (1, law.upper)):
        edge = substitute(work.problem.estimand, {work.theta: end})
        if (
            is_infinite(end)
            or edge.has(nan, zoo)
            or not all(map(work.facts.decide, between(task.lower, edge, task.upper)))
        ):
            continue
        if not _diverges_elsewhere(task, side, edge, failing):
            continue
        loss = ungroup(work.problem.loss(work.problem.estimand, edge))
        pieces = split(loss, work.theta, law.lower, law.upper, work.facts)
        loss = tidy(pieces.pieces[0].expr if pieces and len(pieces.pieces) == 1 else loss, work.facts)
        needs = None if loss.has(nan, zoo) else finite_when(work, task.posterior, loss)
        still_open = None if needs is None else work.facts.open_conditions([*failing, *needs])
        if still_open is None or not all(map(numbers.holds, still_open)):
            continue
        finite = Step(
            Relation(Risk(edge, 0), "=", Expectation(loss, work.theta)), "expected-loss", conditions=still_open
        )
        task.writer.heading("Expected loss")
        opening = text("If {}, the", listing(still_open)) if still_open else ("The",)
        task.writer.say("{} loss is not integrable near {} unless the estimate is {}.", opening, end, edge)
        task.writer.say("There the expected loss is finite: {}.", finite)
        return Outcome((Case(edge, still_open),), None)
    return None
