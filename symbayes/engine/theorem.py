"""What an arbitrary density needs spelt out, where a particular one could simply be computed with."""

from sympy import Expr, Symbol

from ..algebra.piecewise import Piece
from ..algebra.tidy import tidy
from ..notation.derivative import derivative
from ..notation.functions import call, substitute
from ..notation.nodes import (
    ZERO,
    Cdf,
    Compare,
    Density,
    Derivative,
    Expectation,
    Hypothesis,
    Mode,
    Plus,
    Risk,
    Root,
    Times,
    free,
    is_infinite,
)
from ..proof.record import Step, Text
from ..proof.statements import Relation
from ..proof.writer import ChainBuilder, listing, text
from .leibniz import Pieces, piece_integral
from .task import Task

UNIMODAL = Hypothesis("unimodal")


def show_three_terms(task: Task, pieces: Pieces) -> None:
    """Leibniz's rule on each integral: the integrand's derivative, and one term for each finite limit."""
    task.writer.say("By Leibniz's rule, each integral changes through its integrand and through each of its limits:")
    shown = [piece for piece in pieces.pieces if piece.expr is not ZERO]
    for piece in shown:
        task.writer.show(_three_terms(task, piece), "." if piece is shown[-1] else ",")
    task.writer.say("Adding these,")


def _three_terms(task: Task, piece: Piece) -> ChainBuilder:
    theta, estimate = task.work.theta, task.estimate
    integrand = Density(theta) if piece.expr == 1 else Times(piece.expr, Density(theta))
    whole = piece_integral(Piece(piece.lower, piece.upper, piece.expr), theta, keep_inside=True)
    slope = Piece(piece.lower, piece.upper, derivative(piece.expr, estimate))
    written, values = [whole.func(Derivative(integrand, estimate, 1), *whole.args[1:])], []
    values.append(ZERO if slope.expr is ZERO else piece_integral(slope, theta))
    still = [("the integrand",)] * (slope.expr is ZERO)
    for side, end in ((1, piece.upper), (-1, piece.lower)):
        if not is_infinite(end):
            height = tidy(substitute(piece.expr, {theta: end}), task.facts)
            written.append(Times(side * height * Density(end), Derivative(end, estimate, 1)))
            values.append(side * height * derivative(end, estimate) * Density(end))
            still += [(end,) if free(end) else ("the upper limit" if side > 0 else "the lower limit",)] * (
                estimate not in free(end)
            )
    chain = task.chain(Derivative(whole, estimate, 1)).then("=", Plus(*written), "leibniz", "Leibniz's rule")
    reason = (
        text("{} {} free of {}", listing(still), "are" if len(still) > 1 else "is", estimate)
        if still
        else ("differentiate",)
    )
    kept = [value for value in values if value is not ZERO]
    if still:
        chain.then("=", Plus(*values), "vanish", "{}", reason)
        return chain.then("=", Plus(*kept) if len(kept) > 1 else kept[0] if kept else ZERO, "vanish")
    return chain.then("=", Plus(*values), "differentiate", "{}", reason)


def show_second_order(task: Task, slope: Expr) -> None:
    second = derivative(slope, task.estimate)
    task.writer.heading("Second-order condition")
    task.writer.say("Where the density is differentiable,")
    task.writer.show(task.chain(Risk(task.estimate, 2)).then("=", second, "differentiate", "the chain rule"))
    task.writer.say("A solution is a local minimum where this is positive, and a local maximum where it is negative.")


def show_limit(task: Task, equation: Compare, half_width: Symbol, conditions: tuple[Expr, ...]) -> None:
    """The best window holds the mode, so its centre is squeezed towards it."""
    work = task.work
    name, definition = work.define((f"{work.theta.name}_{half_width.name}", "c"), Root(equation, *task.span()))
    squeeze = Step(Relation(call("abs", name - task.mode), "<", half_width), "squeeze", conditions=conditions)
    task.writer.heading("The limit")
    task.writer.say("Write {}. Its window holds the mode, so {}.", definition, squeeze)
    if any(isinstance(condition, Compare) for condition in conditions):
        task.writer.say("A narrow enough window meets the conditions at the ends.")
    task.writer.say("As {} tends to 0, the estimate therefore tends to the mode.", half_width)


def usual_name(task: Task, value: Expr) -> Text:
    """What statisticians call this summary of a distribution, if it has a name."""
    work = task.work
    value, prefix = work.spelt_out(value), "posterior " * (work.problem.given is not None)
    if isinstance(value, Mode):
        return (f"the {prefix}mode",)
    if value == Expectation(work.theta, work.theta):
        return (f"the {prefix}mean",)
    if (
        isinstance(value, Root)
        and value.args[0].lhs == Cdf(value.args[1])
        and value.args[1] not in free(level := value.args[0].rhs)
    ):
        return (f"the {prefix}median",) if 2 * level == 1 else text("the {}quantile at level {}", prefix, level)
    return ()
