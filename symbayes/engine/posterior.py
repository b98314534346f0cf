"""From prior × likelihood to the posterior, by kernel algebra."""

from dataclasses import replace
from functools import reduce

from sympy import Expr, nan, oo, zoo

from ..algebra.facts import Facts
from ..algebra.kernel import Kernel
from ..algebra.tidy import as_condition
from ..model.laws import Law
from ..notation.functions import call, substitute
from ..notation.language import written
from ..notation.nodes import (
    INFINITY,
    ZERO,
    Compare,
    Density,
    IsInteger,
    PriorDensity,
    Times,
    between,
    covariates_in,
    free,
    is_infinite,
)
from ..proof.writer import ChainBuilder, listing
from ..refusal import Refusal
from .averaging import Average
from .components import no_value_fits, reweighted, updated_components
from .joint import range_of
from .marginal import marginal_weight
from .measure import Measure
from .normalise import known_law, normalised
from .sample import Sample
from .work import Work


def derive_posterior(work: Work) -> tuple[Measure, list[Average]]:
    """The posterior of the parameter; of several, that of the last, and how the loss is averaged over the others."""
    problem = work.problem
    samples = [Sample(work, law) for law in problem.likelihoods]
    if problem.hierarchy:
        kernel, lower, upper, averages = marginal_weight(work, samples)
        kernel, prior = Kernel(work.theta, kernel.terms), work.problem.prior
        _require_room(work, lower, upper)
        updated = updated_components(work, None, kernel, lower, upper) if prior.has_point_masses else None
        return reweighted(work, updated) if updated else normalised(work, kernel, lower, upper), averages
    return _by_bayes_theorem(work, samples) if samples else known_law(work, problem.prior), []


def _require_room(work: Work, lower: Expr, upper: Expr) -> tuple[Expr, ...]:
    """Returns the conditions for the parameter to lie in the range."""
    prior, theta = work.problem.prior, work.theta
    if prior.atoms:
        return *prior.support, *between(lower, theta, upper, "<=")
    if (lower, upper) != (prior.lower, prior.upper) and not (is_infinite(lower) or is_infinite(upper)):
        room = Compare(lower, "<=" if prior.is_discrete else "<", upper)
        work.require([room], "impossible-data", no_value_fits(work))
    inside = replace(prior, lower=lower, upper=upper).support
    work.know(*inside)
    return inside


def _by_bayes_theorem(work: Work, samples: list[Sample]) -> Measure:
    problem, theta, writer = work.problem, work.theta, work.writer
    prior, sample = problem.prior, samples[0] if len(samples) == 1 else None
    writer.heading("Posterior")
    for likelihood in problem.likelihoods:
        _require_valid_parameter(work, likelihood)
    _know_the_atoms(work)
    from_data = reduce(Kernel.__mul__, (each.kernel() for each in samples))
    slacks = [slack for each in samples for slack in each.slacks()]
    allowed = replace(prior, lower=-INFINITY, upper=INFINITY) if prior.atoms else prior
    lower, upper = range_of(work, allowed, slacks)
    if prior.is_discrete and not prior.atoms:
        lower, upper = (
            end if is_infinite(end) or work.facts.is_integer(end) else call(rounded, end)
            for end, rounded in ((lower, "ceiling"), (upper, "floor"))
        )
    work.introduce_names()
    updated = updated_components(work, sample, from_data, lower, upper) if prior.components else None
    inside = _require_room(work, lower, upper)
    work.introduce_names()
    bounds = tuple(condition for condition in inside if isinstance(condition, Compare))
    if prior.atoms and slacks:
        writer.say("The data allow only {}, and there", listing(as_condition(s, ">=", Facts()) for s in slacks))
    elif (lower, upper) != (allowed.lower, allowed.upper):
        writer.say("The prior and the data allow only {}, and there", listing(bounds))
    else:
        writer.say("As a function of {},", bounds[0] if len(bounds) == 1 and not prior.atoms else theta)
    names, formulas = [each.in_names for each in samples], [each.in_formulas for each in samples]
    if updated:
        chain = ChainBuilder(_times(*names), inside).then("=", _times(*formulas), "model", "the model")
        if len(updated) > 1 or not updated[0].law.atoms:
            chain.then("propto", from_data.expr, "drop-constants", "drop factors free of {}", theta)
        writer.show(chain)
        return reweighted(work, updated)
    from_prior = Kernel.of(prior.density, theta, work.facts)
    kernel = Kernel(theta, from_prior.terms) * from_data
    chain = ChainBuilder(Density(theta), inside)
    chain.then("propto", Times(PriorDensity(theta), *names), "bayes", "Bayes' theorem")
    chain.then("=", Times(prior.density, *formulas), "model", "the model")
    factors = [part.expr for part in (from_prior, from_data) if part.terms]
    kernels = Times(*factors) if len(factors) > 1 else kernel.expr
    chain.then("propto", kernels, "drop-constants", "drop factors free of {}", theta)
    if len(kernel.terms) < len(from_prior.terms) + len(from_data.terms):
        chain.then("=", kernel.expr, "collect", "collect powers")
    writer.show(chain)
    return normalised(work, kernel, lower, upper)


def _times(*factors: Expr) -> Expr:
    return Times(*factors) if len(factors) > 1 else factors[0]


def _know_the_atoms(work: Work) -> None:
    """What holds at every value of a table holds of the parameter."""
    prior, theta, facts = work.problem.prior, work.theta, work.facts
    for claim in (
        IsInteger(theta),
        *(Compare(theta, op, end) for op, end in ((">", 0), (">=", 0), ("<", 1), ("<=", 1))),
    ):
        if prior.atoms and prior.is_discrete and all(facts.decide(substitute(claim, {theta: a})) for a in prior.atoms):
            work.know(claim)


def _require_valid_parameter(work: Work, likelihood: Law) -> None:
    """The prior must keep the likelihood's parameters valid. At an end of its range, equality is harmless."""
    prior, theta = work.problem.prior, work.theta
    for condition in likelihood.constraints:
        if theta not in free(condition) or work.facts.decide(condition):
            continue
        if covariates_in(condition):
            message = f"cannot show that {written(condition)} for every {theta} that the prior allows."
            raise Refusal("invalid-parameter", f"{message} Narrow the prior, or add to `assume`.", "prior")
        message = f"the prior allows values of {theta} for which {likelihood.family or 'the likelihood'} is not valid"
        if prior.atoms and prior.is_discrete:
            for atom in prior.atoms:
                met = substitute(condition, {theta: atom})
                is_edge = isinstance(met, Compare) and met.slack is ZERO
                work.require([met] * (not is_edge), "invalid-parameter", f"{message} ({theta} = {written(atom)})")
            continue
        if isinstance(condition, Compare) and theta not in free(rest := as_condition(condition.slack, ">", work.facts)):
            work.require([rest], "invalid-parameter", message)
            continue
        if not isinstance(condition, Compare):
            raise Refusal("invalid-parameter", f"{message}: it needs {written(condition)}.", "prior")
        if (prior.is_discrete or prior.atoms) and work.facts.sign(condition.slack) <= {0, 1}:
            continue
        slacks = [substitute(condition.slack, {theta: end}) for end in (prior.lower, prior.upper)]
        slacks = [slack for slack in slacks if not (is_infinite(slack) and slack > 0)]
        if (
            any(slack.has(oo, -oo, zoo, nan) for slack in slacks)
            or work.facts.open_conditions(Compare(s, ">=", 0) for s in slacks) is None
        ):
            raise Refusal("invalid-parameter", f"{message}: it needs {written(condition)}.", "prior")
        work.require([as_condition(slack, ">=", work.facts) for slack in slacks], "invalid-parameter", message)
        work.know(Compare(condition.slack, ">=", 0) if prior.atoms else condition)
