"""Whether estimating g(θ) gives g of the estimate of θ."""

from dataclasses import replace
from itertools import islice
from typing import Any

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ...algebra.facts import NEGATIVE, POSITIVE
from ...algebra.monotone import trend_of
from ...algebra.tails import at_end
from ...algebra.terms import expand, separate, total
from ...algebra.tidy import settled, tidy, together
from ...model.laws import Law
from ...model.problem import Problem
from ...notation.derivative import derivative
from ...notation.functions import substitute, ungroup
from ...notation.language import written
from ...notation.nodes import (
    ZERO,
    Cases,
    Compare,
    Converges,
    Decimal,
    Derivative,
    Group,
    Interval,
    OverSample,
    Ties,
    Times,
    between,
    contains,
    free,
    is_piecewise,
)
from ...numeric.errors import NumericError
from ...numeric.reals import decimal
from ...proof.record import Proof, Result, Step, spelt_out
from ...proof.statements import Distributed, Minimises, Relation
from ...proof.writer import ChainBuilder, listing, text
from ...refusal import Refusal
from ..coordinates import in_coordinates
from ..result import NOT_A_FORMULA
from ..work import Work
from .study import Study

_EXAMPLES_TRIED = 4


def invariance(study: Study, g: Expr) -> Result:
    problem, writer, theta = study.problem, study.writer, study.theta
    if (
        problem.estimand != theta
        or problem.hierarchy
        or problem.more
        or problem.covariates
        or problem.scheme
        or problem.rule == "minimax"
    ):
        raise Refusal(
            "bad-input", "invariance compares the Bayes estimates of one parameter and of a function of it.", "find"
        )
    writer.heading("A change of coordinates")
    phi = study.work.fresh("phi", "eta", "psi")
    changed = _in_new_coordinates(study, g, phi)
    writer.say("Let {}.", Compare(phi, "=", g))
    if changed is not None and not problem.prior.arbitrary:
        _show_posterior(study, changed, g)
    if problem.loss.vanishing is None or changed is None:
        changed = replace(problem, estimand=g, estimate=study.work.fresh(f"{phi.name}_hat"), find=("estimator",))
    holds = _by_the_loss(study, g, changed) or _by_the_formulas(study, g, changed)
    if not holds:
        _show_counterexample(study, g, changed)
    truth = sp.true if holds else sp.false
    return Result(truth, truth, truth)


def _in_new_coordinates(study: Study, g: Expr, phi: Symbol) -> Problem | None:
    if (change := in_coordinates(study.problem, g, phi)) is None:
        return None
    study.known["jacobian"], estimate = (change.inverse, change.jacobian), study.work.fresh(f"{phi.name}_hat")
    return replace(change.problem, estimate=estimate, arguments={}, predicted={}, find=("estimator",))


def _in_our_names(study: Study, proof: Proof, expr: Expr) -> Expr:
    ours = {meaning: symbol for symbol, meaning in study.work.statistics.items()}
    return substitute(spelt_out(proof.spelt_out(expr), proof.statistics, ()), ours)


def _show_posterior(study: Study, changed: Problem, g: Expr) -> None:
    law, (inverse, jacobian), phi = study.posterior.law, study.known["jacobian"], changed.parameter
    facts = study.work.facts
    ends = [at_end(g, study.theta, end, side, facts) for side, end in ((-1, law.lower), (1, law.upper))]
    ends = ends[:: max(facts.sign(derivative(g, study.theta)))]
    facts = facts.given(*between(ends[0], phi, ends[1]))
    density = tidy(ungroup(substitute(law.density, {study.theta: inverse})) * jacobian, facts)
    step = Step(Distributed(Law(phi, density, *ends)), "jacobian", within=changed)
    study.writer.say("Then {}, with the Jacobian {}, so {}.", Compare(study.theta, "=", inverse), jacobian, step)


def _by_the_loss(study: Study, g: Expr, changed: Problem) -> bool:
    """In the new coordinates the slope of the loss may only gain a positive factor that is free of θ."""
    problem, theta, estimate, writer = study.problem, study.theta, study.problem.estimate, study.writer
    law, facts = study.posterior.law, study.work.facts
    inside = between(law.lower, estimate, law.upper)
    facts, moved = facts.given(*inside), substitute(g, {theta: estimate})
    trend = trend_of(g, theta, facts)
    if trend not in (POSITIVE, NEGATIVE):
        return False
    conclusion = text("So the estimate of {} is {}: it follows the change of coordinates.", g, moved)
    if problem.loss.vanishing is not None or (
        isinstance(ungroup(problem.loss.formula), Cases) and ungroup(problem.loss.formula).args[0].op == "="
    ):
        if problem.loss.vanishing is not None and theta in free(derivative(g, theta)):
            return False
        slope = Step(
            Relation(Derivative(g, theta, 1), ">" if 1 in trend else "<", ZERO),
            "sign",
            conditions=law.support[law.is_discrete :],
        )
        cause = "the Jacobian is constant" if problem.loss.vanishing is not None else "each value keeps its probability"
        writer.say("Here {} and {}, so the highest point stays the highest. {}", slope, cause, conclusion)
        return True
    old, new = ungroup(problem.loss_formula), ungroup(problem.loss(g, moved))
    ratios = set()
    for op in "<>":
        order = Compare(moved, op if 1 in trend else op.translate(str.maketrans("<>", "><")), g)
        there = facts.given(Compare(estimate, op, theta), order)
        before, after = (settled(loss, there) for loss in (old, new))
        if is_piecewise(before) or is_piecewise(after):
            return False
        top, bottom = (
            tidy(together(total(separate(derivative(loss, estimate), theta, there))), there) for loss in (after, before)
        )
        ratios.add(tidy(together(top / bottom), there))
    (ratio, *others), has_jump = (
        ratios,
        together(
            substitute(
                settled(old, facts.given(Compare(estimate, "<", theta)))
                - settled(old, facts.given(Compare(estimate, ">", theta))),
                {estimate: theta},
            )
        )
        is not ZERO,
    )
    is_unique = len(study.cases) == 1 and not isinstance(study.cases[0].value, Interval | Ties)
    if (
        others
        or has_jump
        or theta in free(ratio)
        or not facts.is_positive(ratio)
        or (estimate in free(ratio) and not is_unique)
    ):
        return False
    writer.say("For every {} and every estimate {} in its range,", theta, estimate)
    chain = ChainBuilder(Derivative(problem.loss(g, moved), estimate, 1), (*law.support, *inside))
    writer.show(chain.then("=", Times(ratio, Derivative(problem.loss_formula, estimate, 1)), "differentiate"))
    writer.say(
        "The factor is positive and free of {}, so the slopes of both expected losses have the same sign.", theta
    )
    writer.say("{}", conclusion)
    return True


def _by_the_formulas(study: Study, g: Expr, changed: Problem) -> bool:
    """Derives the estimate of g(θ), and says whether it is g of the other."""
    work = study.work
    try:
        proof = study.derive(replace(changed, data=None, values={}))
    except Refusal:
        return False
    cases = proof.estimate.general if proof.estimate else ()
    usable = [
        (value, when) for value, when in cases if not contains(proof.spelt_out(value), (*NOT_A_FORMULA, Interval, Ties))
    ]
    if (
        not usable
        or not study.cases
        or contains(work.spelt_out(study.cases[0].value), (*NOT_A_FORMULA, Interval, Ties))
    ):
        return False
    value = _in_our_names(study, proof, usable[0][0])
    needs = work.facts.open_conditions(_in_our_names(study, proof, c) for c in (*proof.conditions, *usable[0][1]))
    if needs is None or contains(Tuple(value, *needs), (OverSample, Converges)):
        return False
    moved = tidy(substitute(g, {study.theta: work.spelt_out(study.cases[0].value)}), work.facts)
    step = Step(Minimises(value, *proof.estimate.range), "minimum", conditions=needs, within=changed)  # type: ignore[union-attr]
    is_same = len(cases) == len(study.cases) == 1 and together(tidy(expand(value - moved), work.facts)) is ZERO
    opening = text("If {}, the", listing(needs)) if needs else ("The",)
    study.writer.say(
        "{} same rule gives {}, {} changing the estimate of {} gives {}.",
        opening,
        step,
        "and" if is_same else "while",
        study.theta,
        moved,
    )
    if is_same:
        study.writer.say("These are the same, so the estimate follows the change of coordinates.")
    study.known["needs"] = needs
    return is_same


def _show_counterexample(study: Study, g: Expr, changed: Problem) -> None:
    problem, theta, work = study.problem, study.theta, study.work
    conditions = (*(r.condition for r in work.requirements), *study.known.get("needs", ()))
    spelt = tuple(work.spelt_out(c, True) for c in conditions if isinstance(c, Compare))
    for example in islice(study.examples(problem, spelt), _EXAMPLES_TRIED):
        prior = example.prior if example.prior is not problem.prior else None
        old = replace(example, find=("estimator",))
        new = (
            replace(old, estimand=g, estimate=changed.estimate)
            if prior
            else replace(changed, values=example.values, data=example.data)
        )
        if prior and changed.parameter != theta:
            new = _in_new_coordinates(replace(study, work=Work(old)), g, changed.parameter) or new
        try:
            first, second = (study.derive(each).estimate for each in (old, new))
        except Refusal:
            continue
        assert first and second
        if any(e.numbers is None or isinstance(e.numbers, Interval | Ties) for e in (first, second)):
            continue
        exact = [e.particular[0][0] if len(written(e.particular[0][0])) < 20 else e.numbers for e in (first, second)]
        scope = study.scope(example.values)
        with scope.working():
            try:
                moved, own = scope.value(substitute(g, {theta: first.numbers})), scope.value(second.numbers)
            except NumericError:
                continue
            if abs(moved - own) <= 1e-8 * max(abs(moved), abs(own)):
                continue
            differs = Relation(substitute(g, {theta: Group(exact[0])}), "approx", Decimal(decimal(moved, 7)))
        steps = [
            Step(Minimises(value, *e.range), "minimum", at_data=True, within=each)
            for value, e, each in zip(exact, (first, second), (old, new), strict=True)
        ]
        shown: list[Any] = [
            Compare(s, "=", v) for s, v in example.values.items() if s not in (problem.loss.vanishing, problem.size)
        ]
        for records in example.records.values():
            rows = [sp.Rational(row[0]) for row in records.rows]
            shown.append(
                text("the observation{} {}", "s" * (len(rows) > 1), listing(rows))
                if len(rows) <= 12
                else "the given data"
            )
        shown += [text("a density proportional to {}", prior.density)] if prior else []
        study.writer.say(
            "{} {}, so that {}, but {}.",
            text("For example, with {},", listing(shown)) if shown else "Here",
            steps[0],
            Step(differs, "evaluate", at_data=True, within=old),
            steps[1],
        )
        study.writer.say("So the estimate does not follow the change of coordinates.")
        return
    raise Refusal(
        "unsolved", f"neither a proof nor a counterexample was found for invariance under {written(g)}.", "find"
    )
