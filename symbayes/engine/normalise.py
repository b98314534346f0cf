"""From a kernel to a distribution: a named family where there is one, else a normalising constant."""

import sympy as sp
from sympy import Expr, log

from ..algebra.facts import NONNEGATIVE
from ..algebra.integrate import Range, normaliser
from ..algebra.kernel import Kernel
from ..algebra.tails import convergence
from ..algebra.terms import size
from ..algebra.tidy import regrouped, tidy
from ..model.laws import FAMILIES, Family, Law
from ..notation.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Compare,
    Converges,
    Integral,
    IsInteger,
    Series,
    Times,
    between,
    free,
    is_call,
    is_infinite,
)
from ..notation.printer import split_name
from ..proof.record import Prose, Step, Text
from ..proof.statements import Distributed
from ..proof.writer import ChainBuilder, listing, text
from .measure import Measure
from .opening import article
from .recognise import recognise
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
IMPROPER = "the posterior does not have a finite integral"


def known_law(work: Work, law: Law) -> Measure:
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
    return Measure.of(law, work.facts)


def normalised(work: Work, kernel: Kernel, lower: Expr, upper: Expr) -> Measure:
    prior = work.problem.prior
    match = recognise(kernel, lower, upper, prior, work.facts)
    if match is None:
        return _unnamed(work, _in_a_familys_letters(work, kernel, lower, upper), lower, upper)
    known = len(work.requirements)
    law, description = named_law(work, *match, prior)
    work.require(law.constraints, "improper-posterior", IMPROPER)
    needs = [requirement.condition for requirement in work.requirements[known:]]
    work.know(*law.constraints, *law.support)
    work.writer.say("This is the kernel of {}.", description)
    proviso = (" provided that ", *listing(needs), ",") if needs else ()
    work.writer.say("So{} {}.", proviso, Step(Distributed(law), "kernel"))
    return Measure.of(law, work.facts)


def _in_a_familys_letters(work: Work, kernel: Kernel, lower: Expr, upper: Expr) -> Kernel:
    """A named family's kernel on part of its range is that family, truncated."""
    for ends in ((ZERO, ONE), (ZERO, INFINITY), (-INFINITY, INFINITY)) if kernel.terms else ():
        is_inside = all(
            is_infinite(end) or work.facts.sign(gap) <= NONNEGATIVE
            for end, gap in zip(ends, (lower, 1 - upper), strict=True)
        )
        match = is_inside and work.problem.likelihood and recognise(kernel, *ends, work.problem.prior, work.facts)
        if match and all(map(work.facts.decide, match[0].law(work.theta, match[1]).constraints)):
            law, description = named_law(work, *match, work.problem.prior)
            work.know(*law.constraints)
            work.writer.say("This is the kernel of {}, truncated.", description)
            return Measure.of(law, work.facts).kernel
    return kernel


def _subscripted(work: Work, *stems: str) -> list[str]:
    return [f"{stem}_{1 if work.problem.size == 1 else 'n'}" for stem in stems]


def named_law(work: Work, family: Family, arguments: dict[str, Expr], prior: Law, index: str = "") -> tuple[Law, Text]:
    """The law with a new name for each argument, and a phrase that introduces them. `index` marks a component."""
    own = dict(prior.arguments) if prior.family == family.name else {}
    named, phrases = {}, []
    for spelling, value in arguments.items():
        stem = own.get(spelling)
        is_squared = spelling == "sd" or (spelling == "scale" and family.name == "StudentT")
        value = regrouped(tidy(value**2, work.facts), work.facts) if is_squared else value
        word = {"sd": "variance", "mu": "log-mean", "df": "degrees of freedom"}.get(
            spelling, "squared " * is_squared + spelling
        )
        if is_squared or spelling == "df":
            work.require(work.positive([value]), "improper-posterior", IMPROPER)
        shown: Expr | Step = value
        if not value.is_Atom:
            stems = [stem.name] if stem is not None and stem.is_Symbol and not split_name(stem.name)[1] else []
            stems += ["s" if is_squared and spelling != "sd" else _LETTERS.get(spelling, spelling[0]), "c"]
            names = [f"{each}_{index}{mark}" for mark in ("", "n") for each in stems[:-1]] if index else []
            symbol, shown = work.define([*names, *_subscripted(work, *stems)], value, is_squared)
            value = symbol**2 if is_squared else symbol
        phrases.append((f"{word} ", shown) if len(word) > 1 else (shown,))
        named["var" if spelling == "sd" else spelling] = sp.sqrt(value) if is_squared and spelling != "sd" else value
    law = family.law(work.theta, {name: tidy(value, work.facts) for name, value in named.items()})
    kind = "mass function" if law.is_discrete else "density"
    return law, text("{} {} {} with {}", article(family.name), family.name.replace("tT", "t t"), kind, listing(phrases))


def _unnamed(work: Work, kernel: Kernel, lower: Expr, upper: Expr) -> Measure:
    theta, is_discrete, steps = work.theta, work.problem.prior.is_discrete, []

    def short(value: Expr, *stems: str) -> Expr:
        if (
            size(value) < 3
            or value.as_coeff_Mul()[1].is_Symbol
            or not (free(value) & set(work.statistics) or is_call(value, "max", "min"))
        ):
            return value
        symbol, step = work.define(_subscripted(work, *stems), value)
        steps.append(step)
        return symbol

    terms = {}
    for statistic, c in kernel.terms.items():
        if isinstance(statistic, log):
            terms[statistic] = short(c + 1, "a", "b", "c") - 1 if c.is_Add and c.as_coeff_Add()[0] == -1 else c
        else:
            terms[statistic] = -short(-c, "b", "c") if work.facts.sign(c) <= {-1, 0} else short(c, "c", "b")
    kernel, lower, upper = Kernel(theta, terms), short(lower, "m", "l"), short(upper, "u", "w")
    work.know(*between(lower, theta, upper, "<=" if is_discrete else "<"))
    if steps:
        work.writer.say("Write {}.", listing(steps))
    total = (Series if is_discrete else Integral)(kernel.expr, theta, lower, upper)
    found = normaliser(kernel, Range(lower, upper, is_discrete), work.facts)
    needs = (
        found.needs if found else convergence(kernel, Range(lower, upper, is_discrete), work.facts, work.problem.sizes)
    )
    if needs is None and all(law.is_normalised for law in work.problem.priors):
        needs = ()  # a proper prior has a proper posterior for almost all data
    conditions = work.require(
        [Converges(total)] if needs is None else work.positive(needs), "improper-posterior", IMPROPER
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
    return Measure(law, kernel, 1 / (work.definitions[symbol] if found else symbol))
