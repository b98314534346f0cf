"""One route for every loss: split the expected loss at the loss's kinks and jumps, and differentiate it."""

from sympy import Expr

from ..algebra.piecewise import Piece, split
from ..notation.functions import ungroup
from ..notation.nodes import (
    INFINITY,
    Cdf,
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
from ..proof.statements import Given
from ..proof.writer import listing, text
from ..refusal import Refusal
from .discrete import discrete_estimator
from .expectations import finite_when, infinite
from .kinked import kinked_estimator
from .leibniz import Pieces
from .smooth import smooth_estimator
from .task import Task
from .window import window_estimator
from .work import Outcome


def derive_estimator(task: Task) -> Outcome:
    work, law, theta, estimate = task.work, task.posterior.law, task.work.theta, task.estimate
    problem = work.problem
    if problem.loss.vanishing is not None and problem.estimand != theta:
        raise Refusal("unsolved", "zero_one without a width needs the parameter itself as the estimand.", "estimand")
    loss = ungroup(problem.loss_formula)
    task.writer.heading("First-order condition")
    moving = [p for p in parts(loss) if (switch := switch_of(p)) is not None and estimate in free(switch)]
    if not moving:
        _introduce(task)
        return smooth_estimator(task)
    ends = (-INFINITY, INFINITY) if law.is_discrete else (law.lower, law.upper)
    found = split(loss, theta, *ends, task.facts) if all(theta in free(switch_of(part)) for part in moving) else None
    if found is None or law.is_discrete or len(found.pieces) == 1:
        _introduce(task)
        return (
            discrete_estimator(task, Pieces(work, found.pieces) if found else None)
            if law.is_discrete
            else Outcome((), task.stationary)
        )
    if any(contains(piece.expr, NoValue) for piece in found.pieces):
        raise Refusal("bad-input", "these cases leave a gap. End them with (value, otherwise).", "loss")
    task.region = found.conditions
    task.region = task.solved_for_the_estimate()
    pieces = Pieces(work, found.pieces)
    slope = pieces.differentiated(task.facts)
    _split_and_differentiate(task, pieces, slope)
    if not slope.at_joints:
        return kinked_estimator(task, slope)
    return window_estimator(task, slope) if slope.is_only_at_joints else Outcome((), task.stationary)


def _introduce(task: Task) -> None:
    problem = task.work.problem
    definition = Step(
        Given(Risk(task.estimate, 0), Expectation(problem.loss_formula, task.work.theta)), "expected-loss"
    )
    opening = text("For {}, the", listing(task.where)) if task.where else ("The",)
    task.writer.say("{} {}expected loss is {}.", opening, "posterior " * (problem.given is not None), definition)


def _outer_conditions(task: Task, pieces: tuple[Piece, ...]) -> list[Expr] | None:
    """For the first and the last piece to be integrable at the ends of the support."""
    first, last = (
        finite_when(task.work, task.posterior, p.expr, (side,)) for p, side in ((pieces[0], -1), (pieces[-1], 1))
    )
    return None if first is None or last is None else first + last


def _split_and_differentiate(task: Task, pieces: Pieces, slope: Pieces) -> None:
    work, writer, estimate = task.work, task.writer, task.estimate
    needed = work.require(
        [c for c in _outer_conditions(task, slope.pieces) or () if estimate not in free(c)],
        "infinite-loss",
        infinite(next((p.expr for p in slope.pieces if work.theta in free(p.expr)), work.theta)),
    )
    if needed:
        writer.say("The integrals below converge when {}.", listing(needed))
    whole = task.posterior.accumulated(Times(TheLoss(work.problem.loss_formula), Density(work.theta)))
    finite = _outer_conditions(task, pieces.pieces)
    finite_ = task.facts.open_conditions([Converges(whole)] if finite is None else finite)
    joints, what = [piece.upper for piece in pieces.pieces[:-1]], "jump" if slope.at_joints else "kink"
    opening = text("For {}, the", listing(task.region)) if task.region else ("The",)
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
        if finite_ and finite is not None:
            writer.say(
                "(Unless {} this is infinite, and {} stands for its excess over that of a fixed estimate.)",
                listing(finite_),
                Risk(estimate, 0),
            )
        writer.say(
            "The limits move with {}, and {}" if slope.at_joints else "The limits move with {}, but {}",
            estimate,
            "each contributes the jump of the loss there:"
            if slope.at_joints
            else "the loss is continuous there, so their terms cancel:",
        )
    chain = task.chain(Risk(estimate, 1)).then("=", slope.expr, "leibniz", "Leibniz's rule")
    has_cdf = contains(simplest := slope.simplest(task.facts), Cdf)
    writer.show(chain.then("=", simplest, "linearity", "linearity"), "," if has_cdf else ".")
    if has_cdf:
        writer.say(
            "where {} is the {}distribution function.", Cdf(work.theta), "posterior " * (work.problem.given is not None)
        )
