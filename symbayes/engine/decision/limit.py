"""What the estimator tends to as the sample grows, and whether that is the estimand."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy import Expr, Symbol

from ...algebra.facts import NEGATIVE, POSITIVE
from ...algebra.kernel import Kernel
from ...algebra.monotone import trend_of
from ...algebra.piecewise import split
from ...algebra.shape import score
from ...algebra.solve import solve
from ...algebra.terms import canonical, expand, expand_log, separate
from ...algebra.tidy import as_condition, settled, tidy, together
from ...model.losses import TRUTH
from ...notation.derivative import derivative
from ...notation.functions import call, indicator, substitute, ungroup
from ...notation.language import written
from ...notation.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Cases,
    ChanceGiven,
    Compare,
    Derivative,
    Group,
    Interval,
    Limit,
    Mode,
    SampleMax,
    SampleMin,
    SampleSum,
    TheEstimator,
    Ties,
    between,
    contains,
    free,
    is_call,
    is_infinite,
    is_piecewise,
    parts,
    switch_of,
)
from ...proof.record import Result, Step
from ...proof.statements import Tends
from ...proof.writer import ChainBuilder, listing, text
from ...refusal import Refusal
from ..result import NOT_A_FORMULA
from ..slutsky import converging, slutsky
from .chances import show_chances
from .growth import as_n_grows, has_a_root_of, leading_denominators
from .sampling import value_range
from .scored import scored_estimator
from .study import Study


@dataclass(frozen=True)
class Limiting:
    value: Expr  # in the true parameter
    conclusion: Step
    # Where the estimator is in the end a function of sample means: that function, and for each of its letters the
    # term that is averaged, its mean, and the range of the letter.
    function: Expr = None
    means: Mapping[Symbol, tuple[Expr, Expr]] = field(default_factory=dict)
    ranges: tuple[Expr, ...] = ()
    in_means: Expr = None  # the estimator in n and those letters
    has_extreme: bool = False


def limiting(study: Study) -> Limiting:
    if "limit" not in study.known:
        if not study.problem.size.is_Symbol:
            raise Refusal("bad-input", "a limit needs a sample size that can grow. Leave out `n`.", "find")
        is_bayes = study.problem.scored is None
        has_formula = not is_bayes or (
            study.cases
            and not any(contains(study.work.spelt_out(c.value), (*NOT_A_FORMULA, Interval, Ties)) for c in study.cases)
        )
        estimator = scored_estimator(study) if has_formula else None
        study.writer.heading("Large samples")
        found = None if estimator is None else _by_sample_means(study, estimator)
        study.known["limit"] = found or by_concentration(study)
    return study.known["limit"]


def limit(study: Study) -> Result:
    found, estimand, writer = limiting(study), study.problem.estimand, study.writer
    value, facts = found.value, study.facts
    if together(expand(value - estimand)) is ZERO:
        writer.say("So the estimator is consistent.")
    elif regions := _where_it_is(value, estimand, study):
        writer.say("So the estimator is consistent if {}, and otherwise it is inconsistent.", listing(regions))
    else:
        is_monotone = trend_of(value - estimand, study.theta, facts, True) in (POSITIVE, NEGATIVE)
        solution = solve(value - estimand, study.theta, facts) if is_monotone else None
        inside = between(study.truths[0], solution.root, study.truths[1]) if solution else ()
        if solution and not solution.conditions and all(map(facts.decide, inside)):
            writer.say("So the estimator is inconsistent, except at {}.", Compare(study.theta, "=", solution.root))
        elif facts.is_nonzero(together(value - estimand)):
            writer.say("So the estimator is inconsistent.")
        else:
            writer.say("So the estimator is consistent where this equals {}, and inconsistent elsewhere.", estimand)
    show_chances(study, value)
    return study.result(value, value)


def _where_it_is(value: Expr, estimand: Expr, study: Study) -> tuple[Expr, ...]:
    """The true values at which a piecewise limit is the estimand, if they form one range."""
    pieces = split(value, study.theta, *study.truths, study.facts) if is_piecewise(value, study.theta) else None
    right = [p for p in pieces.pieces if together(expand(p.expr - estimand)) is ZERO] if pieces else []
    if len(right) != 1:
        return ()
    return study.facts.open_conditions(between(right[0].lower, study.theta, right[0].upper, "<=")) or ()


def _by_sample_means(study: Study, estimator: Expr) -> Limiting | None:
    work, n, writer, law = study.work, study.problem.size, study.writer, study.likelihood
    if contains(estimator, NOT_A_FORMULA):
        return None
    letters, means, ends = {}, {}, {}
    ranges: list[Expr] = []
    for statistic in study.statistics_in(estimator):
        meaning = work.statistics[statistic]
        if isinstance(meaning, SampleMax | SampleMin):
            ends[statistic] = law.upper if isinstance(meaning, SampleMax) else law.lower
            continue
        mean = (
            mean_of_a_term(study, meaning.args[0])
            if isinstance(meaning, SampleSum) and not study.statistics_in(meaning)
            else None
        )
        if mean is None:
            return None
        letter = study.letter("u", "v", "w")
        letters[statistic], means[letter] = n * letter, (meaning.args[0], mean)
        lower, upper = value_range(study, meaning.args[0])
        ranges += between(lower, letter, upper) if study.theta not in free(lower) | free(upper) else ()
    facts, in_means = study.facts.given(*ranges), substitute(estimator, letters | ends)
    if ends and as_n_grows(substitute(estimator, letters), n, facts.given(*study.work.sure_of_the_statistics)) is None:
        return None  # n·min x does not follow min x to its limit
    if has_a_root_of(n, in_means):
        in_means = tidy(in_means, facts)
    function = as_n_grows(in_means, n, facts) if not any(map(is_infinite, ends.values())) else None
    if function is None or any(isinstance(p, Cases) or is_call(p, "floor", "ceiling") for p in parts(function)):
        return None
    at_means = {letter: mean for letter, (_, mean) in means.items()}
    value = tidy(substitute(function, at_means), study.facts)
    if value.has(sp.zoo, sp.nan):
        return None
    _keep_away_from(study, (substitute(c, at_means) for c in leading_denominators(in_means, n, facts)))
    laws = {s: _large_numbers(study, s, *means[letter / n]) for s, letter in letters.items()}
    laws |= {s: _extreme(study, s, end) for s, end in ends.items()}
    conclusion = None if ends else _by_slutsky(study, estimator, laws)
    if conclusion is None:
        tends = study.step(Limit(in_means, n, INFINITY), "=", function, "limit", *ranges)
        places = [Compare(s, "=", place) for s, place in (letters | ends).items()]
        writer.say(
            "{} estimator has the limit {}, which is continuous.",
            text("At {}, the", listing(places)) if places else "The",
            tends,
        )
        conclusion = Step(
            Tends(TheEstimator(estimator), value),
            "the continuous mapping theorem",
            conditions=study.where,
            hypotheses=(tends, *laws.values()),
        )
        writer.say("By the continuous mapping theorem, {}.", conclusion)
    return Limiting(value, conclusion, function, means, tuple(ranges), in_means, bool(set(ends) & free(estimator)))


def _keep_away_from(study: Study, exceptions: Iterable[Expr]) -> None:
    """The argument fails at the true values where one of these is 0."""
    if needs := [Compare(e, "!=", ZERO) for e in dict.fromkeys(exceptions) if not study.facts.is_nonzero(e)]:
        study.needs += tuple(needs)
        study.writer.say("Suppose that {}.", listing(needs))


def away_from_breaks(study: Study, value: Expr, kinks_too: bool) -> None:
    """A limit passes through a function where that is continuous, and a normal law where it is smooth."""
    moving = [part for part in parts(value) if study.theta in free(part)]
    switches = (switch_of(part) for part in moving if kinks_too or isinstance(part, Cases))
    stairs = (part - part.operands[0] for part in moving if is_call(part, "floor", "ceiling"))
    _keep_away_from(study, (each for each in (*switches, *stairs) if each is not None and study.theta in free(each)))


def mean_of_a_term(study: Study, term: Expr) -> Expr | None:
    """In closed form. For the statistic of an exponential family, it is what gives the score the mean 0."""
    facts = study.facts
    if slope := score_in(study, term):
        return tidy(together(-slope[0] / slope[1]), facts)
    if (found := study.one_observation(term)) is None:
        return None
    if (needs := facts.open_conditions(as_condition(need, ">", facts) for need in found.needs)) is None:
        raise Refusal("unsolved", f"{written(term)} has no finite mean, so its average does not settle.", "find")
    study.needs += needs
    return found.value


def score_in(study: Study, term: Expr) -> tuple[Expr, Expr] | None:
    """(a, b), if the model is regular and its score is a + b·term."""
    law, theta = study.likelihood, study.theta
    slope = separate(score(Kernel.of(law.density, theta, study.facts)), law.variable, study.facts)
    is_regular = theta not in free(law.lower) | free(law.upper) and not law.has_point_masses
    return (slope.get(ONE, ZERO), slope[term]) if is_regular and set(slope) - {ONE} == {term} else None


def _large_numbers(study: Study, statistic: Symbol, term: Expr, mean: Expr) -> Step:
    has_mean = study.step(study.over(term, study.likelihood.variable), "=", mean, "identity")
    step = Step(
        Tends(Group(statistic / study.problem.size), mean),
        "the law of large numbers",
        conditions=study.where,
        hypotheses=(has_mean,),
    )
    proviso = text("For {}, ", listing(study.needs)) if study.needs else ()
    study.writer.say(
        "{}{} {}, so by the law of large numbers {}.",
        proviso,
        "one observation has" if proviso else "One observation has",
        has_mean,
        step,
    )
    return step


def _extreme(study: Study, statistic: Symbol, end: Expr) -> Step:
    law, is_maximum = study.likelihood, isinstance(study.work.statistics[statistic], SampleMax)
    gap = ZERO if law.is_discrete else study.letter("epsilon", "delta", "h")
    near = Compare(law.variable, ">=", end - gap) if is_maximum else Compare(law.variable, "<=", end + gap)
    small = () if law.is_discrete else (Compare(gap, ">", ZERO),)
    is_reached = study.step(ChanceGiven(indicator(near), law.variable, study.theta), ">", ZERO, "sign", *small)
    step = Step(Tends(statistic, end), "the convergence of extremes", conditions=study.where, hypotheses=(is_reached,))
    study.writer.say(
        "{} {}, so the chance that no observation falls there tends to 0, and {}.",
        text("For every {},", *small) if small else "Here",
        is_reached,
        step,
    )
    return step


def _by_slutsky(study: Study, estimator: Expr, laws: Mapping[Symbol, Step]) -> Step | None:
    """For a ratio of two sums that each grow like n: divide both by n, and take their limits term by term."""
    n, facts, writer = study.problem.size, study.facts, study.writer
    sides = [expand(side / n) for side in sp.fraction(estimator)]
    plans = []
    for side in sides:
        fixed, moving = side.as_independent(*laws, as_Add=True)
        scale, statistic = (moving * n).as_independent(*laws, as_Add=False)
        settles = as_n_grows(fixed, n, facts)
        if settles is None or (moving is not ZERO and (statistic not in laws or n in free(scale))):
            return None
        plans.append((fixed, settles, scale, laws.get(statistic)))
    if not any(law for *_, law in plans):
        return None
    if not facts.is_nonzero(plans[1][1] + (plans[1][2] * converging(plans[1][3]).limit if plans[1][3] else 0)):
        return None
    limits, sums = [], []
    for fixed, settles, scale, law in plans:
        numbers = study.step(Limit(fixed, n, INFINITY), "=", settles, "limit")
        if law is not None and scale != 1:
            law = Step(
                Tends(scale * converging(law).sequence, scale * converging(law).limit),
                "Slutsky's theorem for a product",
                conditions=study.where,
                hypotheses=(law,),
            )
        is_needed = law is None or fixed is not ZERO
        limits += [numbers] * is_needed
        sums.append(numbers if law is None else slutsky(numbers, "+", law, study.where)[0] if is_needed else law)
    top, bottom = (converging(step).sequence for step in sums)
    if bottom != 1 or top != estimator:
        writer.say("Dividing above and below by {},", n)
        writer.show(
            ChainBuilder(TheEstimator(estimator)).then(
                "=", Group(top) / Group(bottom) if bottom != 1 else top, "rewrite"
            )
        )
    quotient, nonzero = slutsky(sums[0], "/", sums[1], study.where)
    conclusion = replace(quotient, statement=Tends(TheEstimator(estimator), tidy(converging(quotient).limit, facts)))
    fresh = [step for step in sums if isinstance(step.statement, Tends) and step not in laws.values()]
    writer.say("Here {}.", listing(limits))
    if fresh:
        writer.say("Slutsky's theorem gives {}.", listing(fresh))
    writer.say("Since {}, Slutsky's theorem for a quotient gives {}.", nonzero, conclusion)
    return conclusion


def by_concentration(study: Study) -> Limiting:
    """The posterior gathers at the value in the prior's support that is closest to the truth."""
    problem, theta, law, writer = study.problem, study.theta, study.likelihood, study.writer
    prior, facts, is_bayes = problem.prior, study.facts, problem.scored is None
    is_regular = theta not in free(law.lower) | free(law.upper) and not (prior.is_discrete or prior.has_point_masses)
    has_no_gap = (
        facts.given(*prior.support).is_positive(prior.weight)
        and problem.size not in prior.symbols | problem.loss.symbols
    )
    if not (is_regular and (has_no_gap if is_bayes else isinstance(problem.scored, Mode))):
        raise Refusal("unsolved", "the limit of this estimator could not be derived.", "find")
    other = study.letter("t", "u", "v")
    allowed = (*between(study.truths[0], other, study.truths[1]), Compare(other, "!=", theta))
    own = Kernel.of(law.density, theta, facts).logarithm
    ratio = tidy(own - substitute(own, {theta: other}), facts.given(*allowed))
    if not _is_identified(study):
        raise Refusal("unsolved", f"cannot show that different values of {theta} give different distributions.", "find")
    apart = study.step(study.over(ratio, law.variable), ">", ZERO, "sign", *allowed)
    writer.say("Any other value {} has a lower mean log-likelihood: {}.", other, apart)
    centre, hypotheses = theta, [apart]
    if is_bayes and (prior.lower, prior.upper) != study.truths:
        centre = _nearest_allowed(study, other, allowed, hypotheses)
    target = substitute(problem.estimand, {theta: centre})
    value = tidy(_best_for(study, target, hypotheses) if is_bayes else target, facts)
    away_from_breaks(study, target, kinks_too=False)
    theorem = "the concentration of the posterior" if is_bayes else "Wald's consistency theorem"
    conclusion = Step(Tends(problem.estimate, value), theorem, conditions=study.where, hypotheses=tuple(hypotheses))
    writer.say("So the {} concentrates at {}, and {}.", "posterior" if is_bayes else "likelihood", centre, conclusion)
    return Limiting(value, conclusion)


def _is_identified(study: Study) -> bool:
    """Some coefficient of a statistic is monotone in θ, or θ is a location or a scale."""
    law, theta, facts = study.likelihood, study.theta, study.facts
    terms = separate(expand_log(ungroup(law.density), facts), law.variable, facts)
    if any(
        f is not ONE and theta not in free(f) and len(facts.sign(derivative(c, theta))) == 1 and theta in free(c)
        for f, c in terms.items()
    ):
        return True
    values = [value for _, value in law.arguments if theta in free(value)]
    if law.family:
        return any(facts.sign(derivative(value, theta)) in (POSITIVE, NEGATIVE) for value in values)
    shifted, scaled_ = (
        canonical(ungroup(substitute(law.density, {law.variable: x})))
        for x in (law.variable + theta, law.variable * theta)
    )
    return theta not in free(shifted) or theta not in free(tidy(theta * scaled_, facts))


def _nearest_allowed(study: Study, other: Symbol, allowed: tuple[Expr, ...], hypotheses: list[Step]) -> Expr:
    """Where the mean score always points towards the truth, the best value in a range is the nearest."""
    law, theta, prior = study.likelihood, study.theta, study.problem.prior
    facts = study.facts.given(*allowed)
    slope = substitute(score(Kernel.of(law.density, theta, facts)), {theta: other})
    found = study.one_observation(slope, facts)
    sides = ((facts.given(Compare(other, op, theta)), side) for op, side in (("<", 1), (">", -1)))
    if found is None or not all(each.is_positive(side * together(found.value)) for each, side in sides):
        raise Refusal("unsolved", "cannot tell which value that the prior allows is closest to the truth.", "find")
    hypotheses.append(study.step(study.over(slope, law.variable), "sign", theta - other, "sign", *allowed))
    study.writer.say(
        "Moreover {}, so of the values that the prior allows, the nearest to {} fits best.", hypotheses[-1], theta
    )
    centre = theta
    for end, own, extreme in ((prior.lower, study.truths[0], "max"), (prior.upper, study.truths[1], "min")):
        centre = centre if end == own else call(extreme, centre, end)
    return settled(centre, study.facts)


def _best_for(study: Study, target: Expr, hypotheses: list[Step]) -> Expr:
    """The only minimiser of the loss when the estimand is known."""
    problem, task = study.problem, study.task
    assert task is not None
    if problem.loss.vanishing is not None or problem.rule == "minimax":
        if problem.rule == "minimax":
            raise Refusal("unsolved", "the limit of this estimator could not be derived.", "find")
        return target
    estimate, loss = problem.estimate, ungroup(problem.loss(TRUTH, problem.estimate))
    bounds = between(task.lower, estimate, task.upper)
    signs = (Compare(TRUTH, ">", ZERO),) * study.facts.is_positive(problem.estimand)
    facts = study.facts.given(*bounds, *signs, *(substitute(bound, {estimate: TRUTH}) for bound in bounds))
    solution = None if is_piecewise(loss) else solve(derivative(loss, estimate), estimate, facts)
    best = solution.root if solution and not solution.conditions else TRUTH
    for op, side in (("<", -1), (">", 1)):
        there = facts.given(Compare(estimate, op, best))
        slope = derivative(settled(loss, there), estimate)
        is_convex = solution and facts.is_positive(tidy(derivative(slope, estimate), facts))
        if not (is_convex or there.is_positive(side * tidy(together(slope), there))):
            raise Refusal("unsolved", "the loss has no single best estimate even when the truth is known.", "find")
    at = {TRUTH: problem.estimand}
    turning = Derivative(problem.loss_formula, estimate, 1)
    hypotheses.append(study.step(turning, "sign", estimate - Group(substitute(best, at)), "sign", *bounds))
    study.writer.say("The loss has one minimum, as {}.", hypotheses[-1])
    return substitute(best, {TRUTH: target})
