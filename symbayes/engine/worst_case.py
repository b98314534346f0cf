"""The minimax rule: the estimate whose largest loss over the support is least."""

from sympy import Expr

from ..algebra.facts import NEGATIVE, POSITIVE
from ..algebra.monotone import trend_of
from ..algebra.solve import solve
from ..algebra.tails import at_end
from ..algebra.tidy import settled, tidy, together
from ..model.losses import TRUTH
from ..notation.derivative import derivative
from ..notation.functions import ungroup
from ..notation.nodes import ZERO, Compare, Derivative, Limit, Root, between, contains, free, is_infinite, is_piecewise
from ..proof.record import Step
from ..proof.statements import Relation
from ..proof.writer import ChainBuilder, listing, text
from ..refusal import Refusal
from .task import Task
from .work import Case, Outcome


def _values_of_the_estimand(task: Task) -> tuple[Expr, Expr]:
    work, law, estimand = task.work, task.posterior.law, task.work.problem.estimand
    trend = trend_of(estimand, work.theta, work.facts)
    if trend not in (POSITIVE, NEGATIVE) or work.unreduced or (law.arbitrary and not law.arbitrary.has_range):
        raise Refusal("unsolved", "the minimax rule needs an estimand that is monotone over a known support.", "rule")
    if is_piecewise(law.weight, work.theta) and not (law.atoms or work.facts.is_positive(law.weight)):
        raise Refusal("unsolved", "the minimax rule needs a density that is positive on its whole range.", "rule")
    first, last = (
        at_end(estimand, work.theta, end, side, work.facts) for side, end in ((-1, law.lower), (1, law.upper))
    )
    return (first, last) if trend == POSITIVE else (last, first)


def least_maximal_loss(task: Task) -> Outcome:
    work, writer, estimate = task.work, task.writer, task.estimate
    low, high = _values_of_the_estimand(task)
    loss, inside = ungroup(work.problem.loss(TRUTH, estimate)), between(low, estimate, high)
    sides = []
    for side, end, op in ((-1, low, "<"), (1, high, ">")):
        facts = task.facts.given(*inside, *between(low, TRUTH, high), Compare(TRUTH, op, estimate))
        piece = settled(loss, facts)
        slopes = (tidy(together(side * sign * derivative(piece, v)), facts) for v, sign in ((TRUTH, 1), (estimate, -1)))
        if is_piecewise(piece) or not all(map(facts.is_positive, slopes)):
            raise Refusal("unsolved", "the minimax rule needs a loss that grows with the error on both sides.", "rule")
        sides.append(at_end(piece, TRUTH, end, side, facts))
    if any(map(is_infinite, sides)):
        raise Refusal("infinite-loss", "every estimate has an infinite maximal loss over this support.", "rule")
    if any(estimate not in free(side) or contains(side, Limit) for side in sides):
        raise Refusal(
            "unsolved", "the loss levels off towards an end of the support, so many estimates may tie.", "rule"
        )
    writer.heading("The maximal loss")
    rises, falls = (
        Step(Relation(Derivative(side, estimate, 1), op, ZERO), "sign", conditions=inside)
        for side, op in zip(sides, "><", strict=True)
    )
    writer.say("The loss grows with the error, so it is largest at an end of the support. For {},", listing(inside))
    writer.say("{} and {}. So the larger of the two is least where they are equal:", rises, falls)
    equation, facts = Compare(sides[0], "=", sides[1]), task.facts.given(*inside)
    solution = solve(sides[0] - sides[1], estimate, facts)
    if solution is None or solution.conditions:
        writer.say("{}.", equation)
        return Outcome((Case(Root(equation, estimate, low, high)),), equation)
    chain = ChainBuilder(equation).iff(
        Compare(estimate, "=", solution.root), (estimate, low, high), "solve", text("solve for {}", estimate)
    )
    writer.show(chain)
    return Outcome((Case(solution.root),), equation)
