"""A prior that is a mixture, or a table: each component is updated on its own, and reweighted."""

from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, Symbol

from ..algebra.integrate import Range, normaliser
from ..algebra.kernel import Kernel, scaled
from ..algebra.solve import solved_range
from ..algebra.terms import powers
from ..algebra.tidy import as_condition, settled, tidy
from ..model.compound import mixture
from ..model.laws import Family, Law
from ..notation.build import plus, times
from ..notation.functions import indicator, power, substitute, ungroup
from ..notation.language import written
from ..notation.nodes import ONE, ZERO, Cases, Compare, Group, SampleSum, Times, between, is_piecewise
from ..proof.record import Step
from ..proof.statements import Distributed
from ..proof.writer import ChainBuilder, listing, text
from .measure import Measure
from .normalise import IMPROPER, named_law
from .recognise import recognise
from .sample import Sample
from .work import Work


@dataclass(frozen=True)
class _Updated:
    law: Law  # the prior's component, on the range that the data allow
    kernel: Kernel  # with the component's weight in its constant
    match: tuple[Family, dict[str, Expr]] | None


def updated_components(
    work: Work, sample: Sample | None, from_data: Kernel, lower: Expr, upper: Expr
) -> list[_Updated] | None:
    """None where the posterior is simpler as one formula: all components are densities, and one has no name."""
    theta, found = work.theta, []
    for weight, law in work.problem.prior.components:
        if law.atoms:
            bounds = (substitute(bound, {theta: law.lower}) for bound in between(lower, theta, upper, "<="))
            still_open = work.facts.open_conditions(bounds)
            height = _at_atom(work, sample, from_data, law.lower)
            if still_open is not None and _is_singular(work, law.lower):
                _rule_out(work, law.lower, height)
                continue
            mass = ZERO if still_open is None else Times(*[weight] * (weight != 1), height, *map(indicator, still_open))
            found.append(_Updated(law, Kernel(theta, {}, mass), None))
            continue
        ends = solved_range([c.slack for c in between(lower, theta, upper)], theta, law.lower, law.upper, work.facts)
        assert ends is not None
        cut = replace(law, lower=ends[0], upper=ends[1])
        own = Kernel.of(law.density, theta, work.facts.given(*cut.support))
        kernel = Kernel(theta, (own * from_data).terms, weight * own.constant)
        found.append(_Updated(cut, kernel, recognise(kernel, *ends, law, work.facts)))
    return found if work.problem.prior.has_point_masses or all(each.match for each in found) else None


def _is_singular(work: Work, atom: Expr) -> bool:
    problem = work.problem
    has_no_value = substitute(ungroup(problem.loss_formula), {work.theta: atom}).has(sp.zoo, sp.nan)
    return problem.wants_estimator and has_no_value


def _rule_out(work: Work, atom: Expr, height: Expr) -> None:
    """Where the loss is infinite, the data must leave no mass: the likelihood has a factor 0ᵉ there."""
    exponents = [e for base, e in powers(height, work.facts).items() if base is ZERO]
    message = f"the loss is infinite at {work.theta} = {written(atom)}, which must not keep a positive probability"
    needs = work.require(work.positive(exponents[:1] or [ZERO]), "infinite-loss", message)
    opening = text("Suppose that {}, so that", listing(needs)) if needs else ("Here",)
    work.writer.say(
        "{}", text("{} the data rule out {}, where the loss is infinite.", opening, Compare(work.theta, "=", atom))
    )


def _at_atom(work: Work, sample: Sample | None, from_data: Kernel, atom: Expr) -> Expr:
    """Sums over the sample that held the parameter are now statistics."""
    at, factors = {work.theta: atom}, []
    for statistic, c in from_data.terms.items():
        if isinstance(statistic, SampleSum) and is_piecewise(statistic):  # a factor may be 0
            factors.append(substitute(Kernel(work.theta, {statistic: c}).expr, at))
        elif isinstance(statistic, SampleSum) and sample:
            factors.append(sp.exp(c * sample.sum_of(substitute(statistic.args[0], at))))
        elif isinstance(statistic, sp.log):
            base = substitute(statistic.args[0], at)
            factors.append(power(Group(base) if base.is_Rational and base.q > 1 else base, c))
        else:
            factors.append(sp.exp(scaled(c, substitute(statistic, at))))
    return tidy(times(*factors), work.facts)


def reweighted(work: Work, updated: list[_Updated]) -> Measure:
    writer, is_table = work.writer, all(each.law.atoms for each in updated)
    stem = next(s for s in "ZCKW" if not any(known.name.startswith(s) for known in work.taken))
    writer.say(
        "Multiplying by the prior probabilities gives the weights"
        if is_table
        else "Each component of the prior is multiplied by this, and its new weight is the total of the product."
    )
    parts = [
        _weighed(work, each, f"{stem}_{index}", index, each is updated[-1] or not is_table)
        for index, each in enumerate(updated, 1)
    ]
    total, definition = work.define((stem,), plus(*(weight for weight, _ in parts)))
    if is_table and _is_cut_on_one_side(work, updated):
        work.know(Compare(total, ">", ZERO))
    work.require(
        [Compare(total, ">", ZERO)],
        "impossible-data",
        no_value_fits(work),
    )
    law = mixture((weight / total, part) for weight, part in parts)
    writer.say("So with {}, the posterior is {}.", definition, Step(Distributed(law), "normalise"))
    work.know(
        *(Compare(work.theta, op, end) for op, end in ((">", ZERO), ("<", ONE)) if _is_beyond(work, law, op, end))
    )
    return Measure.of(replace(law, constraints=()), work.facts)


def _is_beyond(work: Work, law: Law, op: str, end: Expr) -> bool:
    return all(
        work.facts.given(*part.support).decide(Compare(part.lower if part.atoms else work.theta, op, end))
        for _, part in law.components
    )


def _is_cut_on_one_side(work: Work, updated: list[_Updated]) -> bool:
    """Then some value is possible exactly if the outermost one is, and that is what the data must allow."""
    masses = [each.kernel.constant for each in updated if each.kernel.constant is not ZERO]
    cuts = [[factor.args[0] for factor in mass.args if isinstance(factor, Cases)] for mass in masses]
    if not all(len(cut) == 1 for cut in cuts) or not all(
        work.facts.given(*c).is_positive(settled(m, work.facts.given(*c))) for c, m in zip(cuts, masses, strict=True)
    ):
        return False
    weakest = next((c for (c,) in cuts if all(work.facts.given(*other).decide(c) for other in cuts)), None)
    if weakest is not None:
        work.require([as_condition(weakest.slack, ">=", work.facts)], "impossible-data", no_value_fits(work))
    return weakest is not None


def no_value_fits(work: Work) -> str:
    return f"no value of {work.theta} that the prior allows could give these data"


def _weighed(work: Work, each: _Updated, name: str, index: int, is_last: bool) -> tuple[Symbol, Law]:
    """The component's new weight, up to the common factor, and its new law."""
    law, kernel, writer = each.law, each.kernel, work.writer
    if law.atoms:
        if not (work.problem.prior.atoms and work.problem.prior.is_discrete):
            writer.say("The point mass at {} gives", law.lower)
        weight, _ = work.define((name,), kernel.constant)
        writer.show(ChainBuilder(weight).given(kernel.constant, "definition"), "." if is_last else ",")
        return weight, law
    if each.match:
        updated, description = named_law(work, *each.match, law, str(index))
        work.require(updated.constraints, "improper-posterior", IMPROPER)
        kernel = replace(Kernel.of(updated.density, work.theta, work.facts), constant=kernel.constant)
        writer.say("{} becomes {}, and", law, description)
    else:
        writer.say("{} gives", law)
    integral = law.accumulated(kernel.expr)
    found = normaliser(kernel, Range(law.lower, law.upper, law.is_discrete), work.facts)
    total = tidy(found.value, work.facts) if found and all(map(work.facts.is_positive, found.needs)) else integral
    weight, _ = work.define((name,), kernel.constant * total)
    work.know(Compare(weight, ">", ZERO))
    chain = ChainBuilder(weight).given(Times(kernel.constant, integral), "definition")
    if found and total != integral:
        chain.then("=", kernel.constant * total, "identity", found.name)
    writer.show(chain)
    unnamed = Law(work.theta, Times(1 / total, kernel.expr), law.lower, law.upper, law.is_discrete)
    return weight, updated if each.match else unnamed
