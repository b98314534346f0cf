"""Why a stationary point is the global minimum: ρ′ changes sign once, from negative to positive."""

from dataclasses import dataclass

import sympy as sp
from sympy import Dummy, Expr

from ..algebra.terms import carrier, common_factor
from ..algebra.tidy import tidy
from ..notation.build import plus
from ..notation.derivative import derivative
from ..notation.nodes import ONE, ZERO, Derivative, Risk, Times, free
from ..proof.record import Step
from ..proof.statements import Relation
from ..refusal import Refusal
from .leibniz import Pieces
from .task import Task


@dataclass(frozen=True)
class Rising:
    """ρ′/factor has the positive derivative `slope`. With the factor 1, ρ is convex."""

    factor: Expr
    slope: Expr
    core: Expr = None  # ρ′/factor in closed form, where the factor is not worth printing


def rising_pointwise(task: Task, slope: Pieces) -> Rising | None:
    """∂L/∂d, over a positive function of d alone, rises in d for every θ. Then so does its expectation."""
    facts = task.facts
    joined = plus(*(Dummy() * term for piece in slope.pieces for term in sp.Add.make_args(piece.expr)))
    own, _ = common_factor(joined, facts, lambda base: free(base) == {task.estimate} and facts.is_positive(base))
    for factor in dict.fromkeys((ONE, own.as_coeff_Mul()[1])):
        second = (slope if factor is ONE else slope.divided(factor)).differentiated(facts)
        if second.is_positive(facts):
            return Rising(factor, second.tidied(facts).expr)
    return None


def rising_in_closed_form(task: Task, closed: Expr) -> Rising | None:
    for factor, core in dict.fromkeys(((ONE, closed), carrier(closed, task.facts))):
        second = tidy(derivative(core, task.estimate), task.facts)
        if task.facts.is_positive(second):
            return Rising(factor, second, None if factor is ONE else core)
    return None


def show_rising(task: Task, rising: Rising, is_pointwise: bool) -> None:
    estimate, writer = task.estimate, task.writer
    writer.heading("It is the global minimum")
    start = Risk(estimate, 2)
    if rising.core is not None:
        start = Derivative(rising.core, estimate, 1)
        writer.say("Dropping a positive factor, {}, and", sign_step(task, rising.core))
    elif rising.factor is not ONE:
        scaled = Times(1 / rising.factor, Risk(estimate, 1))
        start = Derivative(scaled, estimate, 1)
        writer.say("{} has the sign of {}, and", Risk(estimate, 1), scaled)
    else:
        writer.say("Differentiating once more,")
    chain = task.chain(start).then(
        "=",
        rising.slope,
        "leibniz" if is_pointwise else "differentiate",
        "Leibniz's rule" if is_pointwise else "differentiate",
    )
    writer.show(chain.then(">", ZERO, "sign"), ",")
    if task.region and is_pointwise:
        writer.say("and outside this range the same expression is at least 0.")
        writer.say("So {} changes sign once, from negative to positive.", Risk(estimate, 1))
    elif rising.factor is ONE:
        writer.say("so {} is strictly convex, and its stationary point is its only minimum.", Risk(estimate, 0))
    else:
        writer.say("so {} changes sign once, from negative to positive.", Risk(estimate, 1))


def refuse_if_monotone(task: Task, slope: Expr) -> None:
    signs = task.facts.sign(slope)
    if len(signs) == 1 and 0 not in signs:
        direction = "falls as the estimate grows" if -1 in signs else "falls as the estimate shrinks"
        raise Refusal("no-minimiser", f"the expected loss always {direction}, so no estimate is best.", "loss")


def sign_step(task: Task, like: Expr, *conditions: Expr) -> Step:
    return Step(Relation(Risk(task.estimate, 1), "sign", like), "sign", conditions=(*task.where, *conditions))
