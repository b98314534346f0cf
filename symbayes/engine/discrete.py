"""A loss with kinks or jumps on a discrete distribution: the expected loss has a kink or jump for every atom."""

from sympy import Dummy, Expr

from ..algebra.integrate import Range, integrate
from ..algebra.solve import collected, solve
from ..algebra.terms import carrier, expand
from ..algebra.tidy import as_condition, tidy
from ..notation.derivative import derivative
from ..notation.functions import call, substitute, ungroup
from ..notation.nodes import (
    HIGHEST_AT_ONE,
    ONE,
    ZERO,
    Call,
    Cases,
    Cdf,
    Compare,
    Density,
    Hypothesis,
    IsInteger,
    Mode,
    OneOf,
    Risk,
    Root,
    Ties,
    between,
    free,
    is_infinite,
)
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
    if pieces is None or not task.posterior.law.is_discrete:
        return Outcome((), None)
    slope, writer = pieces.differentiated(task.facts), task.writer
    is_step = slope.is_only_at_joints
    shown = pieces if is_step else slope
    if (slope.at_joints and not is_step) or any(work.theta in free(piece.expr) for piece in shown.pieces):
        writer.say("It has a kink or a jump wherever one of the loss meets a possible value of {}.", work.theta)
        return Outcome((), None)
    writer.say("Except where a {} of the loss meets a possible value of {},", "jump" if is_step else "kink", work.theta)
    value = shown.in_terms_of_the_cdf(task.facts)
    writer.show(task.chain(Risk(estimate, int(not is_step))).then("=", value, "split", "term by term"), ",")
    writer.say("where {} is the distribution function.", Cdf(work.theta))
    level = Dummy()
    equation = collected(substitute(value, {Cdf(estimate): level}), level, task.facts)
    is_quantile = not is_step and equation.lhs == level and estimate not in free(equation.rhs)
    if not (is_quantile and task.facts.is_positive(derivative(substitute(value, {Cdf(estimate): level}), level))):
        return Outcome((), None)
    return _quantile(task, equation.rhs)


def _quantile(task: Task, level: Expr) -> Outcome:
    """ρ′ is a rising step function, with the sign of F − level."""
    work, law, writer, estimate = task.work, task.posterior.law, task.writer, task.estimate
    equation = Compare(Cdf(estimate), "=", level)
    if not all(map(work.facts.decide, between(ZERO, level, ONE))):
        return Outcome((), equation)
    writer.heading("It is the global minimum")
    writer.say("This never falls, so the minimum is where it stops being negative.")
    k = work.fresh("k", "j", "l")
    first = Root(Compare(Cdf(k), ">=", level), k, law.lower, law.upper)
    inside = (IsInteger(work.theta), *law.support)
    found = (
        integrate(ONE, task.posterior.kernel, Range(law.lower, work.theta, True), work.facts)
        if is_infinite(law.upper) and not law.has_point_masses
        else None
    )
    cdf = found and tidy(task.posterior.constant * found.value, work.facts)
    solution = None if cdf is None else solve(cdf - level, work.theta, work.facts)
    if cdf is not None and solution is not None and not solution.conditions:
        closed = Step(Relation(Cdf(work.theta), "=", cdf), "identity", conditions=inside)
        writer.say("At a possible value {}, which reaches {} at {}.", closed, level, solution.root)
        writer.say("If that is a whole number, everything from there to the next one ties.")
        return Outcome((Case(call("ceiling", solution.root), (_is_not_whole(solution.root),)),), equation)
    name, step = work.define(("m", "Q", "k_0"), first)
    writer.say(
        "That is at {}. If {}, everything from there to the next possible value ties.",
        step,
        Compare(Cdf(name), "=", level),
    )
    return Outcome((Case(name, (Compare(Cdf(name), ">", level),)),), equation)


def _is_not_whole(value: Expr) -> Compare:
    return Compare(Call("floor", value), "!=", value)


def _heaviest(task: Task) -> tuple[Case, ...]:
    points = [(weight, part.lower) for weight, part in task.posterior.law.components if part.atoms]
    if len(points) > 2:
        name, step = task.work.define(("m", "M", f"{task.work.theta.name}_0"), Mode())
        task.writer.say("Write {}.", step)
        return (Case(name, (Hypothesis(HIGHEST_AT_ONE),)),)
    facts, cases = task.work.facts, []
    for weight, value in points:
        wins = facts.open_conditions(as_condition(weight - other, ">", facts) for other, at in points if at != value)
        cases += [] if wins is None else [Case(value, wins)]
    return tuple(cases)


def _mode(task: Task, hit: Expr, miss: Expr) -> Outcome:
    """Only an exact hit changes the loss, so the best estimate is the most probable value."""
    work, law, theta, writer = task.work, task.posterior.law, task.work.theta, task.writer
    if free(hit - miss) & {theta, task.estimate} or not work.facts.is_positive(miss - hit):
        return Outcome((), None)
    at_atom = Relation(Risk(theta, 0), "=", miss + (hit - miss) * Density(theta))
    writer.say(
        "At a possible value {}, and elsewhere it is {}, so the best estimate is a mode.",
        Step(at_atom, "expected-loss", conditions=(OneOf(theta, *law.atoms),) if law.atoms else law.support),
        miss,
    )
    if law.arbitrary:
        return Outcome((Case(Mode()),), None)
    if law.atoms:
        return Outcome(_heaviest(task), None)
    inside = (IsInteger(theta), *between(law.lower, theta, law.upper - 1, "<="))
    facts, kernel = work.facts.given(*inside), task.posterior.kernel.expr
    ratio = tidy(substitute(kernel, {theta: theta + 1}) / kernel, facts)
    excess = expand(carrier(ratio - 1, facts)[1])
    solution = solve(excess, theta, facts) if facts.is_negative(derivative(excess, theta)) else None
    if solution is None and theta in free(excess) and not facts.is_negative(excess):
        return Outcome((), None)
    writer.say("Successive masses have the ratio")
    writer.show(ChainBuilder(Density(theta + 1) / Density(theta), inside).then("=", ratio, "ratio"), ",")
    options: list[tuple[Expr, tuple[Expr, ...]]]
    if solution is None:
        writer.say("so they fall throughout where this is below 1, and rise throughout where it is above 1.")
        options = [(law.lower, (as_condition(-excess, ">", facts),))]
        options += [] if is_infinite(law.upper) else [(law.upper, (as_condition(excess, ">", facts),))]
        if facts.is_negative(excess):
            options = [(law.lower, ())]
    else:
        peak = tidy(solution.root + 1, work.facts)
        writer.say(
            "which exceeds 1 exactly when {}. The masses rise up to there and then fall.", Compare(theta + 1, "<", peak)
        )
        rises = as_condition(peak - law.lower, ">", work.facts)
        falls = () if is_infinite(law.upper) else (as_condition(law.upper + 1 - peak, ">", work.facts),)
        options = [
            (call("floor", peak), (rises, *falls, _is_not_whole(peak))),
            (Ties(peak - 1, peak), (rises, *falls, IsInteger(peak))),
            (law.lower, (rises.negated(),)),
        ]
    cases = (
        Case(value, kept)
        for value, conditions in options
        if (kept := work.facts.open_conditions(conditions)) is not None
    )
    return Outcome(tuple(cases), None)
