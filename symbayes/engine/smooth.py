"""A loss that is smooth in the estimate: ρ′ is a combination of posterior expectations."""

import sympy as sp
from sympy import Expr

from ..algebra.facts import NONNEGATIVE
from ..algebra.piecewise import Piece
from ..algebra.solve import collected, solve
from ..algebra.terms import carrier, common_factor, expand, separate, size
from ..algebra.tidy import tidy
from ..model.losses import TRUTH
from ..notation.derivative import derivative
from ..notation.functions import substitute, ungroup
from ..notation.nodes import (
    ONE,
    ZERO,
    Compare,
    Expectation,
    Risk,
    Root,
    free,
    is_infinite,
    is_piecewise,
    parts,
)
from ..proof.writer import ChainBuilder, listing, text
from ..refusal import Refusal
from .expectations import evaluate_expectation, finite_when
from .leibniz import Pieces
from .minimum import refuse_if_monotone, rising_in_closed_form, rising_pointwise, show_rising
from .task import Task
from .work import Case, Outcome


def smooth_estimator(task: Task) -> Outcome:
    work, writer, estimate, law = task.work, task.writer, task.estimate, task.posterior.law
    estimand = {TRUTH: work.problem.estimand}
    by_truth = derivative(ungroup(work.problem.loss(TRUTH, estimate)), estimate)
    pointwise = Pieces(work, (Piece(law.lower, law.upper, substitute(by_truth, estimand)),))
    slope = _by_linearity(task, by_truth)
    nodes = [part for part in parts(slope) if isinstance(part, Expectation)]
    if work.problem.is_general and any(estimate in free(node) for node in nodes):  # taking it apart gains nothing
        slope, nodes = pointwise.expr, [pointwise.expr]
    _keep_to_finite_losses(task, nodes)
    writer.say(
        "The range of integration does not depend on {}, so" if not law.is_discrete else "Term by term in {},", estimate
    )
    chain = task.chain(Risk(estimate, 1)).then(
        "=", pointwise.expr, "leibniz", "differentiate" if law.is_discrete else "Leibniz's rule"
    )
    writer.show(chain.then("=", slope, "linearity", "linearity"))

    work.know(*(Compare(node, ">", ZERO) for node in nodes if _is_almost_surely_positive(task, node.args[0])))
    rule = None if any(estimate in free(node) for node in nodes) else solve(slope, estimate, task.facts)
    has_a_root = rule and not rule.conditions and _lies_in_range(task, rule.root)
    if not has_a_root:
        refuse_if_monotone(task, slope)
    equation = collected(carrier(slope, task.facts)[1], estimate, task.facts)
    if rule and not rule.conditions:
        writer.say("Setting this to zero,")
        chain = task.chain(task.stationary)
        if equation.lhs != estimate and equation.rhs is not ZERO:
            chain.iff(equation, task.span(), "collect", text("collect terms"))
        writer.show(chain.iff(Compare(estimate, "=", rule.root), task.span(), "solve", text("solve for {}", estimate)))

    if nodes and not work.problem.is_general:
        writer.heading(("Posterior expectation" if work.problem.given else "Expectation") + "s" * (len(nodes) > 1))
    values = {node: evaluate_expectation(task, node) for node in sorted(nodes, key=size)}
    if task.region:  # where the expected loss is finite could not be solved for the estimate
        return Outcome((), equation)
    closed = substitute(slope, values)
    if not has_a_root:
        refuse_if_monotone(task, closed)
    _remark_on_infinite_risk(task)

    rising = rising_pointwise(task, pointwise)
    if rising is None and rising_pointwise(task, pointwise.divided(-ONE)):
        raise Refusal(
            "no-minimiser", "the expected loss has no minimum: wherever it is level, it is at a maximum.", "loss"
        )
    argument = rising or rising_in_closed_form(task, closed)
    if rule and not rule.conditions:
        root = tidy(substitute(rule.root, values), task.facts)
        if rule.root not in nodes and root != rule.root:
            writer.say("Hence")
            writer.show(
                ChainBuilder(estimate)
                .given(rule.root, "solution", "from above")
                .then("=", root, "substitute", "substitute")
            )
        equation = Compare(equation.lhs, "=", tidy(substitute(equation.rhs, values), task.facts))
    else:
        root, equation = _solve_in_closed_form(task, closed, equation, argument is not None)
    if root is None and rising and (middle := task.centre_of_symmetry()) is not None:
        root = middle
    if root is None and rising and expand(substitute(by_truth, {TRUTH: estimate})) is ZERO:
        root = Root(equation, *task.span())  # the loss is least at the truth, so ρ′ takes both signs
    if (
        argument is None
        or root is None
        or not any(_lies_in_range(task, form) for form in (root, rule.root if rule else root))
    ):
        return Outcome((), equation)
    show_rising(task, argument, argument is rising)
    return Outcome((Case(root),), equation)


def _keep_to_finite_losses(task: Task, nodes: list[Expectation]) -> None:
    """Narrow the range of the estimate to where the expectations that involve it are finite."""
    moving = [node.args[0] for node in nodes if task.estimate in free(node)]
    needs = [
        c
        for function in moving
        for c in finite_when(task.work, task.posterior, function) or ()
        if task.estimate in free(c)
    ]
    if needs := list(task.facts.open_conditions(needs) or ()):
        task.restrict(needs)
        task.writer.say("It is finite for {}.", listing(task.region))
        if all(condition.lhs == task.estimate for condition in task.region):
            (_, task.lower, task.upper), task.region = task.span(), ()


def _by_linearity(task: Task, by_truth: Expr) -> Expr:
    """E[∂L/∂d], with every factor that is free of the estimand taken outside."""
    estimand, theta = task.work.problem.estimand, task.work.theta
    facts = task.facts.given(Compare(TRUTH, "=", estimand))
    if task.facts.is_positive(estimand):
        facts = facts.given(Compare(TRUTH, ">", ZERO))
    terms = []
    for function, c in separate(by_truth, TRUTH, facts).items():
        inner = ONE if function is ONE else substitute(function, {TRUTH: estimand})
        terms.append(c if inner is ONE else c * Expectation(inner, theta))
    return sp.Add(*terms)


def _is_almost_surely_positive(task: Task, function: Expr) -> bool:
    """Somewhere positive and nowhere negative. A formula without branches vanishes only at isolated points."""
    law, facts = task.posterior.law, task.facts
    if facts.sign(function) != NONNEGATIVE or is_piecewise(function):
        return False
    if law.atoms and law.is_discrete:
        return False
    has_room = is_infinite(law.upper) or facts.is_positive(law.upper - law.lower)
    return not law.is_discrete or (
        has_room and facts.given(Compare(law.variable, ">", law.lower)).is_positive(function)
    )


def _solve_in_closed_form(task: Task, closed: Expr, equation: Compare, is_rising: bool) -> tuple[Expr | None, Compare]:
    estimate, facts = task.estimate, task.facts
    core = common_factor(tidy(closed, facts), facts, facts.is_positive)[1]
    equation, general = collected(core, estimate, facts), equation
    solution = solve(closed, estimate, facts) or solve(core, estimate, facts) if is_rising else None
    if solution and (direct := collected(closed, estimate, facts)) and size(direct) < size(equation):
        equation = direct
    how = text("rearrange" if equation == general else "substitute")
    task.writer.say("Hence")
    chain = task.chain(task.stationary).iff(equation, task.span(), "substitute", how)
    if solution and not solution.conditions:
        chain.iff(Compare(estimate, "=", solution.root), task.span(), "solve", text("solve for {}", estimate))
    task.writer.show(chain)
    return solution.root if solution and not solution.conditions else None, equation


def _lies_in_range(task: Task, root: Expr) -> bool:
    if isinstance(root, Root):
        return True
    conditions = [substitute(condition, {task.estimate: root}) for condition in task.where]
    return all(
        task.work.facts.decide(c) or task.work.facts.sign(tidy(c.slack, task.work.facts)) <= c.signs for c in conditions
    )


def _remark_on_infinite_risk(task: Task) -> None:
    """Terms of the loss that are free of the estimate do not move the minimum, even where their mean is infinite."""
    work = task.work
    conditions = finite_when(work, task.posterior, work.problem.loss_formula)
    still_open = () if conditions is None else task.facts.open_conditions(conditions)
    if conditions is None and work.problem.is_general:
        task.writer.say(
            "(Should the expected loss be infinite, read {} as its excess over that of a fixed estimate.)",
            Risk(task.estimate, 0),
        )
    if still_open != ():
        opening = text("Unless {}, the", listing(still_open)) if still_open else ("The",)
        task.writer.say(
            "{} expected loss itself is infinite; {} then stands for its excess over that of a fixed estimate, "
            "which has the same derivative.",
            opening,
            Risk(task.estimate, 0),
        )
