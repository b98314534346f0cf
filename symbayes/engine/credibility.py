"""An estimator that is linear in the data, as a weighted mean of what the data say and what the prior says."""

import sympy as sp
from sympy import Expr

from ..algebra.facts import NONNEGATIVE
from ..algebra.terms import coefficients
from ..algebra.tidy import tidy, together
from ..notation.functions import substitute
from ..notation.nodes import ZERO, Group, Node, Plus, SampleSum, TheEstimator, Times, contains, free
from ..proof.record import Step
from ..proof.statements import Relation
from ..proof.writer import Writer
from .work import Case, Work


def _weights(work: Work, value: Expr) -> tuple[Expr, Expr, Expr] | None:
    """Z, the sample's own estimate and the estimate before any data: value = Z·own + (1 − Z)·before."""
    problem, facts = work.problem, work.facts
    sums = [s for s, meaning in work.statistics.items() if isinstance(meaning, SampleSum) and s in free(value)]
    empty = dict.fromkeys((*sums, problem.size), ZERO)
    for statistic in sums:
        line = coefficients(value, statistic, facts, 1)
        before = together(substitute(line[0], empty)) if line else ZERO
        if not line or before is ZERO or before.has(sp.zoo, sp.nan):
            continue
        weight = tidy(together(1 - line[0] / before), facts)
        if facts.sign(weight) <= NONNEGATIVE and weight is not ZERO and facts.is_positive(together(1 - weight)):
            own = tidy(together(line[1] * statistic / weight), facts)
            if not free(own) & problem.prior.symbols and facts.is_positive(sp.denom(own)):
                return weight, own, tidy(before, facts)
    return None


def show_credibility(work: Work, case: Case, writer: Writer) -> None:
    problem, value = work.problem, case.value
    if not problem.size.is_Symbol or problem.more or problem.hierarchy or contains(value, (Node, sp.log)):
        return
    if (found := _weights(work, value)) is None:
        return
    weight, own, before = found
    z, definition = work.define(("Z", "w"), weight)
    mixed = Plus(
        Times(z, Group(own) if own.is_Add else own), Times(Group(1 - z), Group(before) if before.is_Add else before)
    )
    step = Step(Relation(TheEstimator(value), "=", mixed), "credibility", conditions=case.conditions)
    writer.say("In credibility form, with the weight {} on the data, {}.", definition, step)
