"""The minimax estimator, as a Bayes estimator with constant risk or as a limit of Bayes estimators."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import sympy as sp
from sympy import Dummy, Expr, Symbol, Tuple

from ...algebra.facts import Facts
from ...algebra.tails import at_end
from ...algebra.terms import expand, separate
from ...algebra.tidy import tidy, together
from ...notation.derivative import derivative
from ...notation.functions import substitute, ungroup
from ...notation.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Accumulation,
    Compare,
    Limit,
    MeanGiven,
    Node,
    NoValue,
    between,
    contains,
    free,
)
from ...proof.record import Result, Step
from ...proof.statements import IsMinimax, Relation
from ...proof.writer import ChainBuilder, listing, text
from ...refusal import Refusal
from ..result import evaluated
from .risk import mean_of, prior_mean, risk, scoring_loss
from .sampling import statistic_of
from .scored import scored_estimator
from .study import Study

_MOST_HYPERPARAMETERS = 3


def minimax(study: Study) -> Result:
    problem, writer = study.problem, study.writer
    if problem.scored is not None or problem.risk_loss:
        raise Refusal("bad-input", "minimax is about the Bayes estimator under its own loss.", "find")
    estimator, general = scored_estimator(study), risk(study).general
    elsewhere = study.likelihood.symbols | problem.loss.symbols | free(problem.estimand)
    movable = [
        s
        for s in problem.constants
        if s in problem.prior.symbols - elsewhere - free(Tuple(problem.prior.lower, problem.prior.upper))
    ]
    writer.heading("Minimax")
    if not (contains(general, MeanGiven) or general is INFINITY or problem.about_the_truth):
        for level in _levelling(study, general, movable[:_MOST_HYPERPARAMETERS]):
            vague = dict.fromkeys((s for s in movable if s not in level), ZERO)  # the rest may have to vanish too
            for choice in (level, *[level | vague] * bool(vague)):
                if (result := _conclude(study, estimator, general, choice)) is not None:
                    return result
    writer.say("No prior of this family was found that makes the risk constant, so nothing is claimed.")
    return Result(NoValue(), NoValue(), NoValue())


def _at(expr: Expr, choice: Mapping[Symbol, Expr], facts: Facts) -> Expr | None:
    """With these hyperparameters, of which some may be infinite. None if it has no finite limit there."""
    for symbol, value in choice.items():
        expr = at_end(expr, symbol, value, 1, facts) if value is INFINITY else substitute(expr, {symbol: value})
    return None if expr.has(sp.zoo, sp.nan, INFINITY, -INFINITY) or contains(expr, Limit) else expr


def _levelling(study: Study, risk_: Expr, movable: list[Symbol]) -> Iterator[dict[Symbol, Expr]]:
    """Hyperparameters at which the risk is level: finite ones first, then with some gone to infinity."""
    facts, n = study.facts, study.problem.size
    for count in range(len(movable) + 1):
        for infinite in combinations(movable, count):
            far = dict.fromkeys(infinite, INFINITY)
            if (there := _at(ungroup(risk_), far, facts)) is None:
                continue
            slope = sp.numer(together(derivative(there, study.theta)))
            equations = [c for c in map(expand, separate(slope, study.theta, facts).values()) if c is not ZERO]
            unknowns = [s for s in movable if s not in infinite and any(s in free(e) for e in equations)]
            if not equations:
                yield far
            elif (
                unknowns
                and not any(contains(e, Node) for e in equations)
                and all(e.is_polynomial(*unknowns) for e in equations)
            ):
                signed = {
                    s: Dummy(positive=True)
                    for e in equations
                    for s in free(e) - set(unknowns)
                    if s == n or facts.is_positive(s)
                }
                back = {dummy: s for s, dummy in signed.items()}
                for solution in sp.solve([e.xreplace(signed) for e in equations], unknowns, dict=True, simplify=False):
                    yield {s: tidy(together(value.xreplace(back)), facts) for s, value in solution.items()} | far


def _conclude(study: Study, estimator: Expr, general: Expr, choice: dict[Symbol, Expr]) -> Result | None:
    problem, writer, theta = study.problem, study.writer, study.theta
    about = [
        c
        for c in (*problem.conditions, *study.where, *risk(study).conditions)
        if free(c) & set(choice) and isinstance(c, Compare)
    ]
    facts = Facts(
        c
        for c in (*problem.conditions, *study.where, *problem.prior.support)
        if c not in about and not study.is_random(c)
    )
    if INFINITY not in choice.values() and any(
        facts.is_negative(substitute(c.slack, choice)) for c in about if c.op in "<>"
    ):
        return None  # no prior is even near
    best = _at(estimator, choice, facts)
    if best is None or any(value.has(sp.I) for value in choice.values()) or not problem.prior.is_normalised:
        return None
    best, statistic = tidy(best, facts), statistic_of(study, estimator)
    loss = scoring_loss(study, best)
    level = mean_of(study, loss, statistic)
    constant = tidy(together(level.value), facts)
    if theta in free(constant) or contains(constant, MeanGiven) or constant is INFINITY:
        return None
    is_inside = INFINITY not in choice.values() and all(facts.decide(substitute(c, choice)) for c in about)
    bound = None if is_inside else _along_a_path(study, general, choice, about, facts, constant)
    if not is_inside and bound is None:
        return None
    flat = study.step(study.over(loss, statistic), "=", constant, "identity", *level.needs)
    if bound is None:
        valid = [Step(Relation(substitute(c.slack, choice), ">", ZERO), "sign") for c in about if c.op in "<>"]
        settings = listing(Compare(s, "=", v) for s, v in choice.items())
        writer.say("The risk is free of {}{}.", theta, text(" when {}", settings) if choice else ())
        if valid := list({step.statement: step for step in valid if free(step.statement.lhs)}.values()):  # type: ignore[union-attr]
            writer.say("That is a proper prior, as {}.", listing(valid))
        writer.say("Its Bayes estimator is {}, whose risk is constant: {}.", best, flat)
        theorem, hypotheses = "the equaliser theorem", (flat, *valid)
        writer.say("A Bayes estimator with constant risk is minimax. So")
    else:
        path, h, chain, small = bound
        writer.say(
            "No proper prior of the family makes the risk constant. Take {} for {}.",
            listing(Compare(s, "=", v) for s, v in path.items()),
            listing(small),
        )
        tends = Step(Relation(Limit(substitute(estimator, path), h, ZERO), "=", best), "limit")
        writer.say(
            "The Bayes estimators have the limit {}, whose risk is constant: {}. Their Bayes risks are", tends, flat
        )
        writer.show(chain, ",")
        reaches = Step(Relation(Limit(chain.last, h, ZERO), "=", constant), "limit")
        theorem, hypotheses = "the theorem on limits of Bayes risks", (flat, reaches, *chain.steps)
        writer.say("and {}. No estimator has a maximal risk below a Bayes risk. So", reaches)
    writer.say("{}.", Step(IsMinimax(best), theorem, hypotheses=hypotheses))
    if (problem.prior.lower, problem.prior.upper) != study.truths:
        writer.say("This is over the values of {} that the prior allows.", theta)
    particular = study.numbers.put_in(best)
    number = evaluated(study.numbers, best) if study.numbers.has_value(best) else None
    return Result(best, best, particular, level.needs, number)


def _along_a_path(
    study: Study, general: Expr, choice: dict[Symbol, Expr], about: list[Expr], facts: Facts, constant: Expr
) -> tuple[dict[Symbol, Expr], Symbol, ChainBuilder, tuple[Expr, ...]] | None:
    """Proper priors that tend to this choice as h → 0, if their Bayes risks tend to the constant risk."""
    h = study.letter("h", "delta", "eta")
    small = between(ZERO, h, ONE)
    facts = facts.given(*small)
    finite = {s: v for s, v in choice.items() if v is not INFINITY}
    at_edge = {s for c in about for s in free(c) if s in finite and not facts.decide(substitute(c, finite))}
    path = {s: 1 / h if value is INFINITY else value + h * int(s in at_edge) for s, value in choice.items()}
    if not all(facts.decide(substitute(c, path)) for c in about):
        return None
    whole, mean = prior_mean(study, study.problem.prior.substituted(path), substitute(general, path), facts)
    if (
        mean.needs
        or contains(mean.value, Accumulation)
        or together(at_end(mean.value, h, ZERO, -1, facts) - constant) is not ZERO
    ):
        return None
    return path, h, ChainBuilder(whole, small).then("=", mean.value, "identity", "{}", mean.reason), small
