"""From prior × likelihood to the posterior, by kernel algebra."""

from dataclasses import dataclass

from sympy import Expr, log, nan, oo, zoo

from ..algebra.integrate import Range, normaliser
from ..algebra.kernel import Kernel
from ..algebra.tails import convergence
from ..algebra.terms import size
from ..algebra.tidy import as_condition, tidy
from ..model.laws import FAMILIES, Family, Law
from ..notation.functions import substitute
from ..notation.language import written
from ..notation.nodes import (
    Compare,
    Converges,
    Density,
    Integral,
    IsInteger,
    PriorDensity,
    SampleProduct,
    SamplingDensity,
    Series,
    Times,
    between,
    free,
    is_call,
    is_infinite,
)
from ..notation.printer import split_name
from ..proof.record import Prose, Step
from ..proof.statements import Distributed
from ..proof.writer import ChainBuilder, listing, text
from ..refusal import Refusal
from .recognise import recognise
from .sample import Sample
from .work import Work

_LETTERS = {"shape": "alpha", "rate": "beta", "scale": "beta", "mean": "mu", "var": "sigma", "minimum": "m"}
_LETTERS |= {
    "sd": "sigma",
    "mu": "mu",
    "location": "mu",
    "df": "nu",
    "lower": "a",
    "upper": "b",
    "trials": "m",
    "successes": "r",
}
_SMALL = 6
_IMPROPER = "the posterior does not have a finite integral"


@dataclass(frozen=True)
class Posterior:
    law: Law
    kernel: Kernel
    constant: Expr  # density = constant × kernel

    @property
    def range(self) -> Range:
        return Range(self.law.lower, self.law.upper, self.law.is_discrete)

    def accumulated(self, function: Expr) -> Expr:
        """The integral or sum of a function over the support."""
        law = self.law
        return (Series if law.is_discrete else Integral)(function, law.variable, law.lower, law.upper)


def derive_posterior(work: Work) -> Posterior:
    prior, likelihood, theta = work.problem.prior, work.problem.likelihood, work.theta
    if likelihood is None:
        return _known_law(work, prior)
    work.writer.heading("Posterior")
    _require_valid_parameter(work, likelihood)
    sample = Sample(work, likelihood)
    from_prior, from_data = Kernel.of(prior.density, theta, work.facts), sample.kernel()
    lower, upper = sample.support(prior.lower, prior.upper)
    is_cut = (lower, upper) != (prior.lower, prior.upper)
    if is_cut and not (is_infinite(lower) or is_infinite(upper)):
        room = Compare(lower, "<=" if prior.is_discrete else "<", upper)
        work.require([room], "impossible-data", f"no value of {theta} that the prior allows could give these data")
    inside = Law(theta, prior.density, lower, upper, prior.is_discrete).support
    work.know(*inside)
    if sample.definitions:
        work.writer.say("Write {}.", listing(sample.definitions))
    bounds = tuple(condition for condition in inside if isinstance(condition, Compare))
    if is_cut:
        work.writer.say("The prior and the data allow only {}, and there", listing(bounds))
    elif len(bounds) == 1:
        work.writer.say("As a function of {},", *bounds)
    else:
        work.writer.say("As a function of {},", theta)

    def over_sample(factor: Expr) -> Expr:
        return factor if work.problem.size == 1 else SampleProduct(factor, likelihood.variable)

    kernel = Kernel(theta, from_prior.terms) * from_data
    chain = ChainBuilder(Density(theta), inside)
    chain.then(
        "propto",
        Times(PriorDensity(theta), over_sample(SamplingDensity(likelihood.variable, theta))),
        "bayes",
        "Bayes' theorem",
    )
    chain.then("=", Times(prior.density, over_sample(likelihood.density)), "model", "the model")
    factors = [part.expr for part in (from_prior, from_data) if part.terms]
    kernels = Times(*factors) if len(factors) > 1 else kernel.expr
    chain.then("propto", kernels, "drop-constants", "drop factors free of {}", theta)
    if len(kernel.terms) < len(from_prior.terms) + len(from_data.terms):
        chain.then("=", kernel.expr, "collect", "collect powers")
    work.writer.show(chain)
    if match := recognise(kernel, lower, upper, prior, work.facts):
        return _named(work, *match)
    return _unnamed(work, kernel, lower, upper)


def _require_valid_parameter(work: Work, likelihood: Law) -> None:
    """The prior must keep the likelihood's parameters valid. At an end of its range, equality is harmless."""
    prior, theta = work.problem.prior, work.theta
    for condition in likelihood.constraints:
        if theta not in free(condition) or work.facts.decide(condition):
            continue
        message = f"the prior allows values of {theta} for which {likelihood.family or 'the likelihood'} is not valid"
        if isinstance(condition, Compare) and theta not in free(rest := as_condition(condition.slack, ">", work.facts)):
            work.require([rest], "invalid-parameter", message)
            continue
        if not isinstance(condition, Compare):
            raise Refusal("invalid-parameter", f"{message}: it needs {written(condition)}.", "prior")
        if prior.is_discrete and work.facts.sign(condition.slack) <= {0, 1}:
            continue
        slacks = [substitute(condition.slack, {theta: end}) for end in (prior.lower, prior.upper)]
        slacks = [slack for slack in slacks if not (is_infinite(slack) and slack > 0)]
        if (
            any(slack.has(oo, -oo, zoo, nan) for slack in slacks)
            or work.facts.open_conditions(Compare(s, ">=", 0) for s in slacks) is None
        ):
            raise Refusal("invalid-parameter", f"{message}: it needs {written(condition)}.", "prior")
        work.require([as_condition(slack, ">=", work.facts) for slack in slacks], "invalid-parameter", message)
        work.know(condition)


def _known_law(work: Work, law: Law) -> Posterior:
    if not law.is_normalised:
        work.writer.heading("Distribution")
        return _unnamed(
            work, Kernel(work.theta, Kernel.of(law.density, work.theta, work.facts).terms), law.lower, law.upper
        )
    # Powers and gamma functions of awkward numbers do not cancel as those of letters do.
    letters: dict[Expr, Expr] = {}
    steps = []
    for spelling, value in law.arguments:
        is_awkward = value.is_number and not (value.is_Integer and abs(value) <= _SMALL)
        if is_awkward and value not in letters:
            letters[value], step = work.define(
                ("v" if spelling == "var" else _LETTERS.get(spelling, spelling[0]), "s", "c"), value
            )
            steps.append(step)
    if steps:
        work.optional_names = Prose(text("Write {}.", listing(steps)))
        work.writer.blocks.append(work.optional_names)
        work.know(*(IsInteger(symbol) for value, symbol in letters.items() if value.is_Integer))
        law = FAMILIES[law.family or ""].law(
            law.variable, {name: letters.get(value, value) for name, value in law.arguments}
        )
    return _of_law(work, law)


def _of_law(work: Work, law: Law) -> Posterior:
    kernel = Kernel.of(law.density, work.theta, work.facts)
    return Posterior(law, Kernel(work.theta, kernel.terms), kernel.constant)


def _subscripted(work: Work, *stems: str) -> list[str]:
    return [f"{stem}_{1 if work.problem.size == 1 else 'n'}" for stem in stems]


def _named(work: Work, family: Family, arguments: dict[str, Expr]) -> Posterior:
    prior = work.problem.prior
    own = dict(prior.arguments) if prior.family == family.name else {}
    named, described = {}, []
    for spelling, value in arguments.items():
        stem = own.get(spelling)
        if is_variance := spelling == "sd":
            spelling, value = "var", tidy(value**2, work.facts)
        shown: Expr | Step = value
        if not value.is_Atom:
            stems = [stem.name] if stem is not None and stem.is_Symbol and not split_name(stem.name)[1] else []
            symbol, shown = work.define(
                _subscripted(work, *stems, _LETTERS.get(spelling, spelling[0]), "c"), value, is_variance
            )
            value = symbol**2 if is_variance else symbol
        described.append((spelling, shown))
        named[spelling] = value
    law = family.law(work.theta, named)
    needs = work.require(law.constraints, "improper-posterior", _IMPROPER)
    work.know(*law.constraints, *law.support)
    words = {"var": "variance", "mu": "log-mean"}
    phrases = [(f"{words.get(name, name)} ", shown) if len(name) > 1 else (shown,) for name, shown in described]
    kind = "mass function" if law.is_discrete else "density"
    work.writer.say(
        "This is the kernel of {} {} {} with {}.",
        "an" if family.name[0] in "EI" else "a",
        family.name,
        kind,
        listing(phrases),
    )
    proviso = (" provided that ", *listing(needs), ",") if needs else ()
    work.writer.say("So{} {}.", proviso, Step(Distributed(law), "kernel"))
    return _of_law(work, law)


def _unnamed(work: Work, kernel: Kernel, lower: Expr, upper: Expr) -> Posterior:
    theta, is_discrete, steps = work.theta, work.problem.prior.is_discrete, []

    def short(value: Expr, *stems: str) -> Expr:
        if size(value) < 3 or not (free(value) & set(work.statistics) or is_call(value, "max", "min")):
            return value
        symbol, step = work.define(_subscripted(work, *stems), value)
        steps.append(step)
        return symbol

    terms = {}
    for statistic, c in kernel.terms.items():
        if isinstance(statistic, log):
            terms[statistic] = short(c + 1, "a", "b", "c") - 1 if c.is_Add and c.as_coeff_Add()[0] == -1 else c
        else:
            terms[statistic] = -short(-c, "b", "c") if work.facts.is_negative(c) else short(c, "c", "b")
    kernel, lower, upper = Kernel(theta, terms), short(lower, "m", "l"), short(upper, "u", "w")
    work.know(*between(lower, theta, upper, "<=" if is_discrete else "<"))
    if steps:
        work.writer.say("Write {}.", listing(steps))
    total = (Series if is_discrete else Integral)(kernel.expr, theta, lower, upper)
    found = normaliser(kernel, Range(lower, upper, is_discrete), work.facts)
    needs = (
        found.needs if found else convergence(kernel, Range(lower, upper, is_discrete), work.facts, work.problem.size)
    )
    if needs is None and work.problem.prior.is_normalised:
        needs = ()  # a proper prior has a proper posterior for almost all data
    conditions = work.require(
        [Converges(total)] if needs is None else work.positive(needs), "improper-posterior", _IMPROPER
    )
    symbol, _ = work.define(("Z", "C", "K"), total)
    work.know(Compare(symbol, ">", 0))
    law = Law(theta, Times(1 / symbol, kernel.expr), lower, upper, is_discrete)
    work.writer.say("Normalising gives {}, where", Step(Distributed(law), "normalise"))
    chain = ChainBuilder(symbol).given(total, "definition")
    if found:
        work.definitions[symbol] = tidy(found.value, work.facts)
        chain.then("=", work.definitions[symbol], "identity", found.name)
    work.writer.show(chain)
    if conditions:
        work.writer.say("This requires that {}.", listing(conditions))
    return Posterior(law, kernel, 1 / (work.definitions[symbol] if found else symbol))
