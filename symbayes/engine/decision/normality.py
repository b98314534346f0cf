"""The variance of the normal limit of √n (estimator − limit)."""

import sympy as sp
from sympy import Dummy, Expr

from ...algebra.shape import is_even_in_the_error
from ...algebra.terms import expand
from ...algebra.tidy import as_condition, settled, tidy, together
from ...model.laws import FAMILIES
from ...model.losses import GUESS, TRUTH
from ...notation.derivative import derivative
from ...notation.functions import substitute, ungroup
from ...notation.language import written
from ...notation.nodes import (
    INFINITY,
    ZERO,
    Compare,
    Derivative,
    Limit,
    NoValue,
    Plus,
    Times,
    VarianceGiven,
    between,
    is_piecewise,
)
from ...proof.record import Result, Step
from ...proof.statements import Tends
from ...proof.writer import listing, text
from ...refusal import Refusal
from ..information import information_chain
from .growth import as_n_grows, has_a_root_of
from .limit import Limiting, away_from_breaks, limiting, score_in
from .study import Study

_NONE = Result(NoValue(), NoValue(), NoValue())


def asymptotic_variance(study: Study) -> Result:
    found, writer, n = limiting(study), study.writer, study.problem.size
    writer.heading("Asymptotic normality")
    if found.has_extreme and found.means:
        raise Refusal("unsolved", "the law of an estimator that has both a mean and an extreme is not derived.", "find")
    if found.has_extreme:
        writer.say(
            "An extreme of the sample does not settle at the rate {} with a normal law, so there is no such variance.",
            sp.sqrt(n),
        )
        return _NONE
    shift = ZERO if found.function is None else _shift(study, found)
    argument = _by_delta_method(study, found, shift) if found.function is not None else _by_information(study, found)
    variance, hypotheses, theorem, conditions = argument
    if variance is ZERO:
        writer.say("The first-order term vanishes, so the rate is not {}, and there is no such variance.", sp.sqrt(n))
        return _NONE
    z = Dummy("Z")
    error = Times(sp.sqrt(n), Plus(study.problem.estimate, -found.value))
    normal = FAMILIES["Normal"].law(
        z, {"mean": tidy(substitute(shift, _at_the_means(found)), study.facts), "var": variance}
    )
    writer.say(
        "So by {}, {}.",
        theorem,
        Step(Tends(error, z, normal), theorem, conditions=(*study.where, *conditions), hypotheses=tuple(hypotheses)),
    )
    study.needs += conditions
    return study.result(variance, variance)


Argument = tuple[Expr, list[Step], str, tuple[Expr, ...]]


def _at_the_means(found: Limiting) -> dict[Expr, Expr]:
    return {letter: mean for letter, (_, mean) in found.means.items()}


def _shift(study: Study, found: Limiting) -> Expr:
    """√n times the terms that fall as 1/√n, as a posterior quantile has."""
    n, facts = study.problem.size, study.facts.given(*found.ranges)
    limits = (as_n_grows(sp.sqrt(n) * term, n, facts) for term in sp.Add.make_args(found.in_means))
    return sp.Add(*(limit for limit in limits if limit is not None))


def _by_delta_method(study: Study, found: Limiting, shift: Expr) -> Argument:
    """The estimator is h(means) + shift/√n to within less than that, and h is in the end linear."""
    writer, n, x, facts = study.writer, study.problem.size, study.likelihood.variable, study.facts
    function, at = found.function, _at_the_means(found)
    if is_piecewise(function) or has_a_root_of(n, found.in_means):
        raise Refusal("unsolved", "this estimator is not a smooth function of sample means to within 1/n.", "find")
    slopes = {letter: tidy(substitute(derivative(function, letter), at), facts) for letter in at}
    linear = sp.Add(*(slopes[letter] * term for letter, (term, _) in found.means.items()))
    if linear is ZERO:
        return ZERO, [], "", ()
    is_single = len(at) == 1
    term = next(iter(found.means.values()))[0] if is_single else linear
    spread = _variance(
        study, term, substitute(next(iter(at)), at) if is_single else sp.Add(*(slopes[u] * m for u, m in at.items()))
    )
    centred = Plus(term, -study.over(term, x))
    has_variance = study.step(VarianceGiven(centred**2, x, study.theta), "=", spread, "identity")
    writer.say("One observation has {}, so the central limit theorem applies to the average.", has_variance)
    hypotheses = [found.conclusion, has_variance]
    if found.in_means != function and tidy(found.in_means, facts) != function:
        hypotheses.append(
            study.step(
                Limit(Times(sp.sqrt(n), Plus(found.in_means, -function)), n, INFINITY),
                "=",
                shift,
                "limit",
                *found.ranges,
            )
        )
        writer.say(
            "Where the average is {}, the estimator is {} {} that scale: {}.",
            listing(at),
            function,
            "to within less than" if shift is ZERO else "but for a shift on",
            hypotheses[-1],
        )
    if not is_single:
        return spread, hypotheses, "the central limit theorem, Slutsky's theorem and the delta method", ()
    ((letter, slope),) = slopes.items()
    if function != letter:
        hypotheses.append(
            study.step(
                Derivative(function, letter, 1), "=", derivative(function, letter), "differentiate", *found.ranges
            )
        )
        writer.say("Also {}, which is {} at {}.", hypotheses[-1], slope, Compare(letter, "=", at[letter]))
    theorem = (
        "the central limit theorem, Slutsky's theorem and the delta method"
        if function != letter
        else "the central limit theorem and Slutsky's theorem"
    )
    return tidy(together(slope**2 * spread), facts), hypotheses, theorem, ()


def _variance(study: Study, term: Expr, mean: Expr) -> Expr:
    """In an exponential family, the slope of the statistic's mean over that of its coefficient."""
    facts = study.facts
    if slope := score_in(study, term):
        return tidy(together(derivative(mean, study.theta) / slope[1]), facts)
    found = study.one_observation(term**2)
    needs = facts.open_conditions(as_condition(need, ">", facts) for need in found.needs) if found else None
    if found is None or needs is None:
        cause = "is infinite, so the limit is not normal" if found else "has no closed form"
        raise Refusal("unsolved", f"the variance of {written(term)} {cause}.", "find")
    study.needs += needs
    return tidy(together(expand(found.value - mean**2)), facts)


def _by_information(study: Study, found: Limiting) -> Argument:
    """Inside the prior's support the posterior is in the end normal, with the variance 1/(n·I(θ))."""
    problem, theta, prior = study.problem, study.theta, study.problem.prior
    inside = (
        study.facts.open_conditions(between(prior.lower, theta, prior.upper)) or () if problem.scored is None else ()
    )
    away_from_breaks(study, problem.estimand, kinks_too=True)
    facts = study.facts.given(*inside)
    loss = ungroup(problem.loss(TRUTH, GUESS))
    is_lopsided = is_piecewise(loss) and not is_even_in_the_error(loss, TRUTH, GUESS)
    if is_lopsided and problem.scored is None:
        raise Refusal("unsolved", "under a lopsided loss with a kink, the normal limit is not centred at 0.", "find")
    study.writer.say(
        "{} Fisher information of one observation is",
        text("Suppose that {}. The", listing(inside)) if inside else "The",
    )
    chain = information_chain(study.work, study.likelihood, theta, (*study.where, *inside), facts)
    study.writer.show(chain)
    slope = derivative(settled(found.value, facts), theta)
    theorem = "the Bernstein–von Mises theorem" if problem.scored is None else "the asymptotic normality of the MLE"
    return tidy(slope**2 / chain.last, facts), [found.conclusion, *chain.steps], theorem, inside
