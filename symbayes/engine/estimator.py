"""One route for every loss: split the expected loss at the loss's kinks and jumps, and differentiate it."""

from sympy import Expr

from ..algebra.monotone import has_a_pole
from ..algebra.piecewise import Piece, Split, split
from ..algebra.terms import separate
from ..notation.functions import ungroup
from ..notation.nodes import (
    INFINITY,
    Cdf,
    Compare,
    Converges,
    Density,
    Expectation,
    NoValue,
    Risk,
    TheLoss,
    Times,
    contains,
    free,
    parts,
    switch_of,
)
from ..proof.record import Step
from ..proof.statements import Given, Relation
from ..proof.writer import listing, text
from ..refusal import Refusal
from .discrete import discrete_estimator
from .expectations import finite_when, infinite
from .kinked import kinked_estimator
from .leibniz import Pieces
from .sliding import SlidingWindow, covering_window
from .smooth import smooth_estimator
from .task import Task
from .theorem import show_second_order, show_three_terms
from .window import Window
from .work import Outcome


def derive_estimator(task: Task) -> Outcome:
    work, law, theta, estimate = task.work, task.posterior.law, task.work.theta, task.estimate
    problem = work.problem
    if problem.loss.vanishing is not None and problem.estimand != theta:
        raise Refusal("unsolved", "zero_one without a width needs the parameter itself as the estimand.", "estimand")
    loss = ungroup(problem.loss_formula)
    moving = [p for p in parts(loss) if (switch := switch_of(p)) is not None and estimate in free(switch)]
    if not moving:
        task.writer.heading("First-order condition")
        _introduce(task, Given(Risk(estimate, 0), Expectation(problem.loss_formula, theta)))
        return smooth_estimator(task)
    if covering := covering_window(task):
        return covering
    found = _split(task, loss) if all(theta in free(switch_of(part)) for part in moving) else None
    has_atoms = law.is_discrete or bool(law.atoms)
    if found is None or has_atoms or len(found.pieces) == 1:
        task.writer.heading("Expected loss")
        whole = task.posterior.law.accumulated(Times(TheLoss(problem.loss_formula), Density(theta)))
        is_finite = task.facts.open_conditions(finite_when(work, task.posterior, loss) or ()) == ()
        is_finite &= not has_a_pole(loss, theta, task.facts)
        _introduce(
            task,
            Relation(Risk(estimate, 0), "=", whole)
            if is_finite and not law.atoms
            else Given(Risk(estimate, 0), Expectation(problem.loss_formula, theta)),
        )
        on_atoms = Pieces(work, found.pieces) if found else None
        return discrete_estimator(task, on_atoms) if has_atoms else Outcome((), task.stationary)
    task.writer.heading("First-order condition")
    if any(contains(piece.expr, NoValue) for piece in found.pieces):
        raise Refusal("bad-input", "these cases leave a gap. End them with (value, otherwise).", "loss")
    task.restrict(found.conditions)
    pieces = Pieces(work, found.pieces)
    slope = pieces.differentiated(task.facts)
    if any(isinstance(weight, NoValue) for _, weight in slope.at_joints):
        raise Refusal("unsolved", "a loss that is infinite where it changes branch is not supported.", "loss")
    _split_and_differentiate(task, pieces, slope)
    if not slope.at_joints:
        return kinked_estimator(task, slope)
    if slope.is_only_at_joints:
        return _jumps_only(task, slope)
    return Outcome((), Compare(slope.simplest(task.facts), "=", 0))


def _split(task: Task, loss: Expr) -> Split | None:
    """A positive estimand may have joints, such as θ = 1/d, that exist only for a positive estimate."""
    law, facts = task.posterior.law, task.facts
    ends = (-INFINITY, INFINITY) if law.is_discrete or law.atoms else (law.lower, law.upper)
    found = split(loss, law.variable, *ends, facts)
    if found is None and not law.is_discrete and -1 not in facts.sign(task.work.problem.estimand):
        is_positive = Compare(task.estimate, ">", 0)
        if found := split(loss, law.variable, *ends, facts.given(is_positive)):
            return Split(found.pieces, (is_positive, *found.conditions))
    return found


def _jumps_only(task: Task, slope: Pieces) -> Outcome:
    window = None
    if len(slope.at_joints) == 2:
        (start, gain), (end, loss) = slope.at_joints
        window = (
            Window(task, start, end, gain, -loss)
            if task.facts.is_positive(gain) and task.facts.is_negative(loss)
            else None
        )
    equation = window.equation if window else Compare(slope.expr, "=", 0)
    if window:
        task.writer.say("So the first-order condition is {}.", equation)
    if task.posterior.law.arbitrary:
        show_second_order(task, slope.expr)
    if window is None:
        return Outcome((), equation)
    is_sliding = window.weights == (1, 1) and task.estimate not in free(start - task.estimate) | free(
        end - task.estimate
    )
    return Outcome(tuple(SlidingWindow(window).cases() if is_sliding else window.by_log_ratio()), equation)


def _introduce(task: Task, statement: Given | Relation) -> None:
    problem = task.work.problem
    conditions = (*task.where, Converges(statement.rhs)) if isinstance(statement, Relation) else ()
    definition = Step(statement, "expected-loss", conditions=conditions)
    opening = text("For {}, the", listing(task.where)) if task.where else ("The",)
    task.writer.say("{} {}expected loss is {}.", opening, "posterior " * (problem.given is not None), definition)


def _outer_conditions(task: Task, pieces: tuple[Piece, ...]) -> list[Expr] | None:
    """For the first and the last piece to be integrable at the ends of the support."""
    first, last = (
        finite_when(task.work, task.posterior, p.expr, (side,)) for p, side in ((pieces[0], -1), (pieces[-1], 1))
    )
    return None if first is None or last is None else first + last


def _assumed(task: Task, slope: Pieces) -> list[Expr]:
    """Where the tails say nothing, the moments in the outer pieces are assumed to be finite."""
    theta = task.work.theta
    terms = (term for piece in (slope.pieces[0], slope.pieces[-1]) for term in separate(piece.expr, theta, task.facts))
    return [Converges(Expectation(term, theta)) for term in terms if term != 1]


def _split_and_differentiate(task: Task, pieces: Pieces, slope: Pieces) -> None:
    work, writer, estimate = task.work, task.writer, task.estimate
    outer = _outer_conditions(task, slope.pieces)
    needed = work.require(
        [c for c in (_assumed(task, slope) if outer is None else outer) if estimate not in free(c)],
        "infinite-loss",
        infinite(
            next(
                (
                    f
                    for p in slope.pieces
                    for f in separate(p.expr, work.theta, task.facts)
                    if f != 1 and estimate not in free(f)
                ),
                work.problem.loss_formula,
            )
        ),
    )
    if needed:
        writer.say("The integrals below converge when {}.", listing(needed))
    whole = task.posterior.law.accumulated(Times(TheLoss(work.problem.loss_formula), Density(work.theta)))
    finite = _outer_conditions(task, pieces.pieces)
    finite_ = task.facts.open_conditions([Converges(whole)] if finite is None else finite)
    joints, what = [piece.upper for piece in pieces.pieces[:-1]], "jump" if slope.at_joints else "kink"
    opening = text("For {}, the", listing(task.region)) if task.region else ("The",)
    is_theorem = task.posterior.law.arbitrary is not None and bool(slope.at_joints)
    if is_theorem and task.region:
        writer.say("Suppose that the {}s of the loss lie inside the support.", what)
    if finite_ is None:
        writer.say(
            "The expected loss is infinite, so {} stands for its excess over that of a fixed estimate.",
            Risk(estimate, 0),
        )
        writer.say("{} loss has a {} at {}, and splitting there gives", opening, what, listing(joints))
    else:
        writer.say("{} {}expected loss is", opening, "posterior " * (work.problem.given is not None))
        chain = task.chain(Risk(estimate, 0), *finite_).then("=", whole, "expected-loss", "definition")
        writer.show(chain.then("=", pieces.expr, "split", f"split at the {what}{'s' * (len(joints) > 1)} of the loss"))
        if finite is None and task.posterior.law.arbitrary:
            writer.say(
                "(Should this be infinite, read {} as its excess over that of a fixed estimate.)", Risk(estimate, 0)
            )
        elif finite_ and finite is not None:
            writer.say(
                "(Unless {} this is infinite, and {} stands for its excess over that of a fixed estimate.)",
                listing(finite_),
                Risk(estimate, 0),
            )
        if is_theorem:
            show_three_terms(task, pieces)
        elif slope.at_joints:
            writer.say("The limits move with {}, and each contributes the jump of the loss there:", estimate)
        else:
            writer.say("The limits move with {}, but the loss is continuous there, so their terms cancel:", estimate)
    chain = task.chain(Risk(estimate, 1)).then("=", slope.expr, "leibniz", "Leibniz's rule")
    has_cdf = contains(simplest := slope.simplest(task.facts), Cdf)
    writer.show(chain.then("=", simplest, "linearity", "linearity"), "," if has_cdf else ".")
    if has_cdf:
        writer.say(
            "where {} is the {}distribution function.", Cdf(work.theta), "posterior " * (work.problem.given is not None)
        )
