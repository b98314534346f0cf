"""A loss with kinks or jumps on a discrete distribution: the expected loss has a kink or jump for every atom."""

from sympy import Expr

from ..algebra.solve import solve
from ..algebra.terms import carrier, expand
from ..algebra.tidy import as_condition, tidy
from ..notation.derivative import derivative
from ..notation.functions import call, substitute, ungroup
from ..notation.nodes import Cases, Cdf, Compare, Density, IsInteger, Risk, Ties, between, free, is_infinite
from ..proof.record import Step
from ..proof.statements import Relation
from ..proof.writer import ChainBuilder
from .leibniz import Pieces
from .task import Task
from .work import Case, Outcome


def discrete_estimator(task: Task, pieces: Pieces | None) -> Outcome:
    work, estimate = task.work, task.estimate
    loss = ungroup(work.problem.loss_formula)
    if (
        isinstance(loss, Cases)
        and loss.args[0].op == "="
        and {loss.args[0].lhs, loss.args[0].rhs} == {work.theta, estimate}
    ):
        return _mode(task, *loss.args[1:])
    if pieces is None:
        return Outcome((), None)
    slope = pieces.differentiated(task.facts)
    if slope.at_joints or any(work.theta in free(piece.expr) for piece in slope.pieces):
        task.writer.say("It has a kink or a jump wherever one of the loss meets a possible value of {}.", work.theta)
        return Outcome((), None)
    task.writer.say("Between the points where a kink of the loss meets a possible value of {},", work.theta)
    value = slope.in_terms_of_the_cdf(task.facts)
    task.writer.show(task.chain(Risk(estimate, 1)).then("=", value, "differentiate", "term by term"), ",")
    task.writer.say(
        "where {} is the distribution function. A minimum is where this passes from negative to positive.",
        Cdf(work.theta),
    )
    return Outcome((), None)


def _mode(task: Task, hit: Expr, miss: Expr) -> Outcome:
    """Only an exact hit changes the loss, so the best estimate is the most probable value."""
    work, law, theta, writer = task.work, task.posterior.law, task.work.theta, task.writer
    if free(hit - miss) & {theta, task.estimate} or not work.facts.is_positive(miss - hit):
        return Outcome((), None)
    at_atom = Relation(Risk(theta, 0), "=", miss + (hit - miss) * Density(theta))
    writer.say(
        "At a possible value {}, and elsewhere it is {}, so the best estimate is a mode.",
        Step(at_atom, "expected-loss", conditions=law.support),
        miss,
    )
    inside = (IsInteger(theta), *between(law.lower, theta, law.upper - 1, "<="))
    facts, kernel = work.facts.given(*inside), task.posterior.kernel.expr
    ratio = tidy(substitute(kernel, {theta: theta + 1}) / kernel, facts)
    excess = expand(carrier(ratio - 1, facts)[1])
    solution = solve(excess, theta, facts) if facts.is_negative(derivative(excess, theta)) else None
    if solution is None and not facts.is_negative(excess):
        return Outcome((), None)
    writer.say("Successive masses have the ratio")
    writer.show(ChainBuilder(Density(theta + 1) / Density(theta), inside).then("=", ratio, "ratio"), ",")
    if solution is None:
        writer.say("which is below 1, so the first value is the most probable.")
        return Outcome((Case(law.lower),), None)
    last_rise = solution.root
    writer.say(
        "which exceeds 1 exactly when {}. The masses rise up to there and then fall.", Compare(theta, "<", last_rise)
    )
    gap = call("ceiling", last_rise)
    is_whole, has_rise = Compare(gap, "=", last_rise), as_condition(last_rise - law.lower + 1, ">", work.facts)
    options = (
        (gap, (has_rise, is_whole.negated())),
        (Ties(last_rise, last_rise + 1), (has_rise, IsInteger(last_rise))),
        (law.lower, (has_rise.negated(),)),
    )
    if not is_infinite(law.upper) and not work.facts.is_positive(law.upper - last_rise):
        return Outcome((), None)
    cases = [
        Case(value, open_)
        for value, conditions in options
        if (open_ := work.facts.open_conditions(conditions)) is not None
    ]
    return Outcome(tuple(cases), None)
