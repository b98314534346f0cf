"""The loss averaged over one parameter given the others, by the law of total expectation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, Symbol

from ..algebra.facts import NEGATIVE, POSITIVE, Facts
from ..algebra.identities import Evaluated
from ..algebra.integrate import integrate
from ..algebra.piecewise import split
from ..algebra.terms import expand, separate
from ..algebra.tidy import tidy
from ..model.losses import GUESS, TRUTH, Loss
from ..notation.derivative import derivative
from ..notation.functions import call, substitute, ungroup
from ..notation.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Compare,
    Converges,
    Expectation,
    MeanGiven,
    between,
    free,
    is_piecewise,
)
from ..proof.record import Step
from ..proof.statements import Averaged
from ..proof.writer import ChainBuilder, listing, text
from ..refusal import Refusal
from .expectations import finite_when, has_inner_pole, infinite
from .joint import Elimination, closed
from .task import Task
from .work import Work


@dataclass(frozen=True)
class Average:
    """E[loss | the other parameters] = `loss`, apart from terms free of the estimate."""

    variable: Symbol
    given: tuple[Symbol, ...]
    means: Mapping[Expr, Evaluated | None]  # of each function of the variable
    loss: Expr
    conditions: tuple[Expr, ...]  # on the estimate
    spreads: tuple[Expr, ...]  # each bounds the mean size of a function that takes both signs


def _between_the_values(work: Work) -> tuple[Expr, ...]:
    """Under a loss that grows with the error on both sides, the best estimate lies within the estimand's range."""
    problem, facts, estimate = work.problem, work.facts, work.estimate
    loss = ungroup(problem.loss(TRUTH, estimate))
    positive = (Compare(estimate, ">", ZERO),) * facts.is_positive(problem.estimand)
    bounds = (*positive, *[Compare(estimate, "<", ONE)] * facts.is_positive(1 - problem.estimand))
    facts = facts.given(*bounds, *(substitute(bound, {estimate: TRUTH}) for bound in bounds))
    found = split(loss, TRUTH, -INFINITY, INFINITY, facts) if is_piecewise(loss, estimate) else None
    if found is None or [piece.upper for piece in found.pieces[:-1]] != [estimate]:
        return ()
    sides = (facts.given(*between(p.lower, TRUTH, p.upper)).sign(derivative(p.expr, estimate)) for p in found.pieces)
    return bounds if list(sides) == [POSITIVE, NEGATIVE] else ()


def average(work: Work, loss: Expr, step: Elimination, where: tuple[Expr, ...]) -> Average:
    variable, estimate, inner = step.inner.law.variable, work.estimate, step.inner
    given = tuple(law.variable for law in step.after.laws)
    conditions = _between_the_values(work)
    facts = work.facts.given(*where, *conditions)
    is_smooth = not is_piecewise(loss, estimate)
    means: dict[Expr, Evaluated | None] = {}
    terms, scales = [], {}  # the second: what each function is multiplied by, in the other parameters
    for function, c in (separate(ungroup(loss), variable, facts) if is_smooth else {ungroup(loss): ONE}).items():
        if estimate not in free(function):
            c = expand(c).as_independent(estimate, as_Add=True)[1]
        if c is not ZERO and function is not ONE:
            if has_inner_pole(function, inner.law, facts):
                raise Refusal("infinite-loss", f"{infinite(function)}.")
            means[function] = mean_given(work, function, step, facts)
            scales[function] = {term.as_independent(*given, as_Add=False)[1] for term in sp.Add.make_args(expand(c))}
            function = found.value if (found := means[function]) else MeanGiven(function, variable, *given)
        terms.append(c * function)
    signed = (f for f, mean in means.items() if is_smooth and facts.sign(f) >= {-1, 1})
    squares = ((f, mean_given(work, f**2, step, facts)) for f in signed)
    spreads = (
        (scale if facts.is_positive(scale) else call("abs", scale))
        * (
            sp.sqrt(square.value)
            if square and all(map(facts.is_positive, square.needs))
            else MeanGiven(call("abs", f), variable, *given)
        )
        for f, square in squares
        for scale in sorted(scales[f], key=str)
    )
    return Average(variable, given, means, sp.Add(*terms), conditions, tuple(spreads))


def mean_given(work: Work, function: Expr, step: Elimination, facts: Facts) -> Evaluated | None:
    """Over the parameter that this step integrates out, in closed form."""
    inner, total = step.inner, step.total
    if total is None:
        return None
    if inner.law.atoms:
        found: Evaluated | None = Evaluated(ungroup(inner.law.accumulated(function * inner.kernel.expr)), total.name)
    else:
        found = closed(work, integrate(function, inner.kernel, inner.range, facts), facts)
    return found and replace(found, value=tidy(found.value / total.value, facts))


def averages(work: Work, steps: list[Elimination], where: tuple[Expr, ...]) -> list[Average]:
    found: list[Average] = []
    for step in steps:
        loss = found[-1].loss if found else work.problem.loss_formula
        found += [average(work, loss, step, where)] if step.inner.law.variable in free(loss) else []
    return found


def _require_absolute_convergence(task: Task, last: Average) -> None:
    """Positive and negative values can cancel in the inner mean although the whole expectation does not exist."""
    work = task.work
    for spread in last.spreads:
        conditions = finite_when(work, task.posterior, spread)
        conditions = [Converges(Expectation(spread, work.theta))] if conditions is None else conditions
        if needs := work.require(conditions, "infinite-loss", infinite(call("abs", work.problem.estimand))):
            task.writer.say("The order of the means does not matter if {}.", listing(needs))


def show_averages(task: Task, found: list[Average]) -> None:
    """Write them, and leave the task as one about the last parameter alone."""
    work, writer, theta, estimate = task.work, task.writer, task.work.theta, task.estimate
    writer.heading("Averaging the loss")
    writer.say("The expected loss can be taken in stages, with {} last.", theta)
    if conditions := task.facts.open_conditions(found[0].conditions):
        task.restrict(conditions)
        (_, task.lower, task.upper), task.region = task.span(), ()
        writer.say(
            "An estimate beyond the values of {} only adds to the loss, so let {}.",
            work.problem.estimand,
            listing(conditions),
        )
    for each in found:
        known = {f: mean for f, mean in each.means.items() if mean and not is_piecewise(f, estimate)}
        needs = [
            condition
            for function, mean in each.means.items()
            for condition in work.require(
                work.positive(mean.needs if mean else ()), "infinite-loss", infinite(function)
            )
        ]
        writer.say("Given {}{},", listing(each.given), text(", and provided that {}", listing(needs)) if needs else ())
        for function, mean in known.items():
            chain = ChainBuilder(
                MeanGiven(function, each.variable, *each.given), task.where * (estimate in free(function))
            )
            writer.show(chain.then("=", mean.value, "identity", mean.name), ",")
        step = Step(Averaged(each.loss, each.variable, each.given), "total-expectation", conditions=task.where)
        writer.say("{}{}.", "so " * bool(known), step)
    _require_absolute_convergence(task, found[-1])
    writer.say("The constant is free of {}, and is left out below.", estimate)
    loss = Loss(substitute(found[-1].loss, {theta: TRUTH, estimate: GUESS}), work.problem.loss.name)
    work.unreduced, work.problem = work.problem, replace(work.problem, loss=loss, estimand=theta)
