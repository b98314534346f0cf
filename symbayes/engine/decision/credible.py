"""Credible sets of the estimand: with equal tails, and of highest density."""

from sympy import Expr

from ...algebra.facts import NEGATIVE, POSITIVE
from ...algebra.integrate import Range, integrate
from ...algebra.monotone import trend_of
from ...algebra.shape import centre, shapes
from ...algebra.solve import solve
from ...algebra.tidy import tidy
from ...notation.functions import indicator, substitute
from ...notation.nodes import (
    INFINITY,
    ONE,
    Cdf,
    Compare,
    Density,
    Interval,
    NoValue,
    Probability,
    Root,
    Ties,
    between,
    free,
    is_call,
    is_infinite,
    is_piecewise,
    parts,
)
from ...numeric.highest import highest_set
from ...proof.record import Result, Step
from ...proof.statements import Credible, Given, Relation
from ...proof.writer import listing, text
from ...refusal import Refusal
from ..result import evaluated
from ..search import as_number
from .study import Study


def _require_one_parameter(study: Study) -> None:
    problem = study.problem
    if free(problem.estimand) & problem.parameters != {study.theta} or problem.prior.arbitrary:
        raise Refusal("unsolved", "a credible set needs the estimand's own posterior, which was not derived.", "find")


def _quantile(study: Study, level: Expr, names: tuple[str, ...]) -> tuple[Expr, Step]:
    """Of the parameter: a formula if the distribution function can be inverted, else a name for the root."""
    work, posterior, law = study.work, study.posterior, study.posterior.law
    point = work.fresh("t", "u", "v")
    facts = work.facts.given(*between(law.lower, point, law.upper))
    has_atoms = law.is_discrete or bool(law.atoms)
    if has_atoms and not law.is_discrete:
        raise Refusal("unsolved", "a point mass beside a density leaves no interval of exactly this level.", "find")
    found = (
        None
        if has_atoms or is_piecewise(law.weight)
        else integrate(ONE, posterior.kernel, Range(law.lower, point), facts)
    )
    is_closed = found is not None and not any(
        is_call(p, "lowergamma", "uppergamma", "betainc") for p in parts(found.value)
    )
    solution = (
        solve(tidy(posterior.constant * found.value, facts) - level, point, facts) if found and is_closed else None
    )
    if solution is not None and not solution.conditions:
        return solution.root, Step(Relation(Cdf(solution.root), "=", level), "quantile")
    root = Root(Compare(Cdf(point), ">=" if has_atoms else "=", level), point, law.lower, law.upper)
    return work.define(names, root)


def _quantiles(study: Study, *wanted: tuple[Expr, tuple[str, ...]]) -> list[Expr]:
    values, steps = zip(*(_quantile(study, level, names) for level, names in wanted), strict=True)
    verb = "write" if isinstance(steps[0].statement, Given) else "we have"
    study.writer.say("With the distribution function {}, {} {}.", Cdf(study.theta), verb, listing(steps))
    return list(values)


def _names(study: Study) -> list[tuple[str, ...]]:
    """Both ends have the same letter."""
    stems, taken = (study.theta.name.replace("_", ""), "q", "c"), {s.name for s in study.work.taken}
    stem = next((each for each in stems if not {f"{each}_L", f"{each}_U"} & taken), stems[0])
    return [(f"{stem}_{mark}",) for mark in "LU"]


def _state(study: Study, ends: list[Expr], level: Expr, kind: str, conditions: tuple[Expr, ...] = ()) -> Result:
    numbers, interval = study.numbers, Interval(ends[0], ends[1], "[]")
    numbers.refresh()
    is_densest = kind == "highest-density"
    study.writer.say(
        "So the {} set is {}.", kind, Step(Credible(interval, level, is_densest), kind, conditions=conditions)
    )
    general = study.work.spelt_out(interval)
    if not numbers.is_complete:
        return Result(interval, general, general, conditions, is_set=True)
    number = evaluated(numbers, interval)
    if number != interval and not all(end.is_Rational or is_infinite(end) for end in ends):
        study.writer.say("Here it is {}.", Step(Credible(number, level, is_densest), "evaluate", at_data=True))
    exact = Interval(*map(numbers.put_in, ends), "[]")
    is_exact = all(end.is_Rational or is_infinite(end) for end in exact.args[:2])
    return Result(interval, general, exact if is_exact else number, conditions, number, is_set=True)


def interval(study: Study, level: Expr) -> Result:
    _require_one_parameter(study)
    work, estimand, theta = study.work, study.problem.estimand, study.theta
    trend, tails = trend_of(estimand, theta, work.facts, True), ((1 - level) / 2, (1 + level) / 2)
    study.writer.heading("Credible interval")
    study.writer.say("Each tail is to hold {}{}.", "at most " * study.posterior.law.is_discrete, tails[0])
    if trend in (POSITIVE, NEGATIVE) and (trend == POSITIVE or not study.posterior.law.is_discrete):
        ends = _quantiles(study, *zip(tails, _names(study), strict=True))
        if estimand != theta:
            study.writer.say(
                "The estimand {} with {}, so it carries these ends to its own.",
                "rises" if 1 in trend else "falls",
                theta,
            )
        return _state(
            study,
            [tidy(substitute(estimand, {theta: end}), work.facts) for end in ends][:: max(trend)],
            level,
            "equal-tailed",
        )
    if study.posterior.law.is_discrete or study.posterior.law.atoms:
        raise Refusal("unsolved", "for a discrete parameter, the estimand must rise with it.", "find")
    point, ends = work.fresh("t", "u", "v"), []
    for tail, mark in zip(tails, "LU", strict=True):
        below = Probability(indicator(Compare(estimand, "<=", point)), theta)
        name, step = work.define((f"q_{mark}",), Root(Compare(below, "=", tail), point, -INFINITY, INFINITY))
        study.writer.say("Write {}.", step)
        ends.append(name)
    return _state(study, ends, level, "equal-tailed")


def hpd(study: Study, level: Expr) -> Result:
    _require_one_parameter(study)
    work, posterior, law, numbers, writer = (
        study.work,
        study.posterior,
        study.posterior.law,
        study.numbers,
        study.writer,
    )
    if study.problem.estimand != study.theta or (law.atoms and not law.is_discrete):
        raise Refusal("unsolved", "a set of highest density needs a density for the estimand itself.", "find")
    writer.heading("Highest-density set")
    found = [] if law.is_discrete else shapes(posterior.kernel, law.lower, law.upper, work.facts, work.problem.sizes)
    shape = next((s for s in found if all(numbers.holds(c) for c in s.conditions)), None)
    names = _names(study)
    if shape and shape.kind == "flat":
        raise Refusal(
            "no-minimiser", "the density is constant, so every set of this mass is as short as any other.", "find"
        )
    opening = text("As {}, the", listing(shape.conditions)) if shape and shape.conditions else ("The",)
    if shape and shape.kind != "unimodal":
        is_falling = shape.kind == "falling"
        writer.say(
            "{} density {} throughout, so the set reaches that end.", opening, "falls" if is_falling else "rises"
        )
        (inner,) = _quantiles(study, (level if is_falling else 1 - level, names[is_falling]))
        return _state(
            study, [law.lower, inner] if is_falling else [inner, law.upper], level, "highest-density", shape.conditions
        )
    if shape and centre(posterior.kernel, law.lower, law.upper, work.facts) is not None:
        writer.say("{} density is symmetric about its only mode, so the tails are equal.", opening)
        ends = _quantiles(study, ((1 - level) / 2, names[0]), ((1 + level) / 2, names[1]))
        return _state(study, ends, level, "highest-density", shape.conditions)
    threshold = work.fresh("k", "c")
    writer.say(
        "It is where {}, for the highest {} at which that set has a mass of at least {}.",
        Compare(Density(study.theta), ">=", threshold),
        threshold,
        level,
    )
    if not numbers.is_complete:
        writer.say("This has no closed form; with data and values, it is found numerically.")
        return Result(NoValue(), NoValue(), NoValue(), is_set=True)
    with numbers.scope.working():
        runs = highest_set(numbers.scope, numbers.scope.value(level))
        pieces = [Interval(as_number(numbers, a), as_number(numbers, b), "[]") for a, b in runs]
    number = pieces[0] if len(pieces) == 1 else Ties(*pieces)
    writer.say("A search for {} gives {}.", threshold, Step(Credible(number, level, True), "search", at_data=True))
    return Result(number, NoValue(), number, (), evaluated(numbers, number), is_set=True)
