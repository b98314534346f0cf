"""Several parameters: their joint posterior, and an order in which to integrate out all but one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, Symbol

from ..algebra.facts import NONNEGATIVE, Facts
from ..algebra.identities import Evaluated
from ..algebra.integrate import normaliser
from ..algebra.kernel import Kernel, scaled
from ..algebra.solve import solved_range
from ..algebra.terms import carrier, powers, product, separate
from ..algebra.tidy import regrouped
from ..model.laws import Law
from ..notation.build import plus, times
from ..notation.functions import power, ungroup, within
from ..notation.language import written
from ..notation.nodes import ONE, ZERO, Compare, free, is_infinite
from ..refusal import Refusal
from .measure import Measure
from .work import Work


@dataclass(frozen=True)
class Joint:
    """A posterior, up to a constant factor."""

    laws: tuple[Law, ...]  # the priors of its variables
    weight: Expr
    slacks: tuple[Expr, ...]  # positive on the support, within the priors' outer ends


@dataclass(frozen=True)
class Elimination:
    """The integral over one parameter."""

    inner: Measure  # the parameter's weight, given the others; its constant is the factor that is free of it
    total: Evaluated | None  # of the kernel, in closed form
    after: Joint

    @property
    def integral(self) -> Expr:
        return self.inner.law.accumulated(self.inner.kernel.expr)


def range_of(work: Work, law: Law, slacks: Iterable[Expr]) -> tuple[Expr, Expr]:
    own = [slack for slack in slacks if law.variable in free(slack)]
    ends = solved_range(own, law.variable, *work.problem.outer_ends(law), work.facts)
    if ends is None:
        bounds = " and ".join(f"{written(slack)} > 0" for slack in own)
        raise Refusal("unsolved", f"cannot solve the bounds {bounds} for {law.variable}.", "likelihood")
    return ends


def eliminate(work: Work, joint: Joint, law: Law) -> Elimination:
    variable, facts = law.variable, work.facts
    others = tuple(other for other in joint.laws if other is not law)
    remaining = {other.variable for other in others}
    slacks = [slack for slack in joint.slacks if variable not in free(slack)]
    if law.atoms:
        bounds = [Compare(slack, ">=", ZERO) for slack in joint.slacks if variable in free(slack)]
        kernel = Kernel(variable, {sp.log(within(bounds, joint.weight), evaluate=False): ONE})
        inner = Measure(law, kernel, ONE)
        value = ungroup(law.accumulated(kernel.expr))
        total = Evaluated(value, "write out the sum") if law.is_discrete else None
    else:
        lower, upper = range_of(work, law, joint.slacks)
        kernel = Kernel.of(joint.weight, variable, facts)
        ranged = Law(variable, kernel.expr, lower, upper, law.is_discrete)
        inner = Measure(ranged, Kernel(variable, kernel.terms), kernel.constant)
        if not (is_infinite(lower) or is_infinite(upper)) and free(upper - lower) & remaining:
            slacks += [upper - lower] * (not Facts(work.outer_conditions).is_positive(upper - lower))
        total = closed(work, normaliser(inner.kernel, inner.range, facts))
    value = inner.law.accumulated(inner.kernel.expr) if total is None else total.value
    factors = powers(inner.constant * value, facts)
    factors = powers(times(*(power(_cleared(base, work), e) for base, e in factors.items())), facts)
    kept = {base: e for base, e in factors.items() if (free(base) | free(e)) & remaining}
    if sp.E in kept:
        kept[sp.E] = regrouped_in(kept[sp.E], [other.variable for other in others], facts, keeps_constant=False)
    return Elimination(inner, total, Joint(others, product(kept), tuple(slacks)))


def _cleared(base: Expr, work: Work) -> Expr:
    """a + b·φ/(1 − φ) over its common denominator."""
    terms = base.args if base.is_Add else ()
    is_split = any((below := sp.denom(term)).is_Add or below == work.problem.estimand for term in terms)
    return times(*carrier(base, work.facts)) if is_split else base


def regrouped_in(exponent: Expr, variables: list[Symbol], facts: Facts, keeps_constant: bool = True) -> Expr:
    """Collected in the last variable, with squares completed in the coefficients."""
    if not variables:
        return regrouped(exponent, facts) if keeps_constant else ZERO
    terms = separate(exponent, variables[0], facts)
    rest = regrouped_in(terms.pop(ONE, ZERO), variables[1:], facts, keeps_constant)
    return rest + plus(*(scaled(regrouped(c, facts), function) for function, c in terms.items()))


def closed(work: Work, found: Evaluated | None, facts: Facts | None = None) -> Evaluated | None:
    """A closed form is of use only if it holds at every value of the other parameters, and of the estimate."""
    if found is None:
        return None
    facts = facts or work.facts
    moving, needs = work.problem.parameters | {work.estimate}, []
    for need in (need for need in found.needs if not facts.is_positive(need)):
        core = carrier(need, facts)[1]
        fixed, varying = core.as_independent(*moving, as_Add=True)
        if facts.sign(need) <= {-1, 0} or varying is ZERO:
            needs.append(core)
        elif facts.sign(varying) <= NONNEGATIVE and 1 in facts.sign(fixed):
            needs.append(fixed)
        else:
            return None
    return replace(found, needs=tuple(needs))


def eliminations(work: Work, joint: Joint, last: Law) -> list[Elimination]:
    """Those that the loss does not involve go first, and closed forms before the rest."""
    steps, estimand = [], free(work.problem.loss_formula)
    while len(joint.laws) > 1:
        waiting = sorted(
            (law for law in reversed(joint.laws) if law is not last), key=lambda law: law.variable in estimand
        )
        options = (eliminate(work, joint, law) for law in waiting)
        first = next(options)
        steps.append(first if first.total else next((option for option in options if option.total), first))
        joint = steps[-1].after
    return steps
