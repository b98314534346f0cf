"""The range of the estimate: the connected part of the loss's domain that meets the estimand's values."""

from dataclasses import replace

import sympy as sp
from sympy import Expr

from ..algebra.facts import NONNEGATIVE
from ..algebra.terms import coefficients, powers
from ..algebra.tidy import as_condition, tidy
from ..model.laws import Law
from ..model.losses import GUESS, TRUTH
from ..model.problem import Problem
from ..notation.functions import substitute, ungroup
from ..notation.language import written
from ..notation.nodes import INFINITY, ONE, ZERO, Cases, Interval, Weight, free, is_call, is_infinite, parts
from ..refusal import Refusal
from .work import Work

_REACH = sp.Rational(501, 1000)  # of a period to each side, so that a minimiser on the seam lies inside


def within_the_loss_domain(problem: Problem) -> Problem:
    """An arbitrary distribution with no stated range is taken to be positive if the loss needs that."""
    prior = problem.prior
    if not prior.arbitrary or prior.arbitrary.has_range or "symmetric" in prior.arbitrary.traits:
        return problem
    restricted = _restricted(ungroup(problem.loss_formula), Work(problem))
    needs_positive = prior.variable in restricted or problem.estimate in restricted
    return (
        replace(problem, prior=replace(prior, lower=ONE if prior.is_discrete else ZERO)) if needs_positive else problem
    )


def estimate_range(work: Work, law: Law) -> tuple[Expr, Expr]:
    """Every factor under a logarithm, a root or a fraction bar must keep one sign."""
    ends = {-1: -INFINITY, 1: INFINITY}
    for base in _restricted(ungroup(work.problem.loss.formula), work):
        variables = free(base) & {TRUTH, GUESS}
        if len(variables) != 1 or isinstance(base, Weight):
            continue
        at_truth = substitute(base, dict.fromkeys(variables, work.problem.estimand))
        if GUESS in variables and work.facts.sign(base) <= NONNEGATIVE:
            continue
        side = _sign_on_support(work, law, at_truth, may_vanish=GUESS in variables)
        if GUESS in variables:
            line = coefficients(base, GUESS, work.facts, 1)
            if line is None or len(slope := work.facts.sign(line[1])) > 1:
                raise Refusal("unsolved", "cannot tell for which estimates this loss is defined.", "loss")
            end, edge = -side * next(iter(slope)), -line[0] / line[1]
            if is_infinite(ends[end]) or work.facts.is_positive(end * (ends[end] - edge)):
                ends[end] = edge
    period = _period(ungroup(work.problem.loss.formula), work)
    if period is None or not all(map(is_infinite, ends.values())):
        return ends[-1], ends[1]
    middle = (law.lower + law.upper) / 2
    is_central = work.problem.estimand == law.variable and not (is_infinite(law.lower) or is_infinite(law.upper))
    lower, upper = (tidy((middle if is_central else ZERO) + side * _REACH * period, work.facts) for side in (-1, 1))
    work.writer.say(
        "The loss has the period {} in the estimate, so each minimiser repeats at that distance. We look in {}.",
        period,
        Interval(lower, upper, "()"),
    )
    return lower, upper


def _period(loss: Expr, work: Work) -> Expr | None:
    """If the estimate occurs only in sines and cosines of whole multiples of one angle."""
    waves = [part for part in parts(loss) if is_call(part, "sin", "cos", "tan") and GUESS in free(part)]
    if not waves or GUESS in free(substitute(loss, dict.fromkeys(waves, sp.Dummy()))):
        return None
    lines = [coefficients(wave.operands[0], GUESS, work.facts, 1) for wave in waves]
    rates = [line[1] for line in lines if line and TRUTH not in free(line[1])]
    if len(rates) < len(waves) or not all((rate / rates[0]).is_Rational for rate in rates):
        return None
    rate = rates[0] * sp.gcd_list([each / rates[0] for each in rates])
    if len(set(rates)) == 1 and substitute(loss, {w: w if w.name == "tan" else -w for w in waves}) == loss:
        rate *= 2  # as for sin²
    return 2 * sp.pi / (rate * max(signs)) if len(signs := work.facts.sign(rate)) == 1 else None


def _restricted(formula: Expr, work: Work) -> list[Expr]:
    guarded = {
        part for node in parts(formula) if isinstance(node, Cases) for arg in node.args[1:] for part in parts(arg)
    }
    bases: list[Expr] = []
    for part in parts(formula):
        is_restricting = isinstance(part, sp.log) or (part.is_Pow and not (part.exp.is_Integer and part.exp > 0))
        if is_restricting and not (part in guarded and TRUTH in free(part)):
            bases += [base for factor in sp.Mul.make_args(part.args[0]) for base in powers(factor, work.facts)]
    return [base for base in dict.fromkeys(bases) if getattr(base, "name", "") != "abs"]


def _sign_on_support(work: Work, law: Law, value: Expr, may_vanish: bool) -> int:
    signs = work.facts.sign(value)
    if law.atoms and free(value) & work.problem.parameters == {law.variable}:  # only the atoms that the data left
        ranges = (work.facts.given(*part.support).sign(value) for _, part in law.components if not part.atoms)
        signs = frozenset().union(*ranges, *(work.facts.sign(substitute(value, {law.variable: a})) for a in law.atoms))
    if len(signs - {0}) == 1 and (0 not in signs or may_vanish or not (law.is_discrete or law.atoms)):
        return max(signs, key=abs)
    message = f"the loss needs {written(value)} > 0, but the distribution of {law.variable} allows other values"
    if free(value) & work.problem.parameters != {law.variable}:
        raise Refusal(
            "infinite-loss" if value.is_Symbol else "unsolved",
            f"the loss needs {written(value)} > 0, but the priors allow other values.",
            "loss",
        )
    at_ends = [substitute(value, {law.variable: end}) for end in (law.lower, law.upper)]
    at_ends = [end for end in at_ends if end is not INFINITY]
    is_linear = coefficients(value, law.variable, work.facts, 1) is not None
    conditions = [
        as_condition(end, ">=" if law.arbitrary and not law.is_discrete else ">", work.facts)
        for end in at_ends
        if not end.has(-INFINITY, INFINITY)
    ]
    if not is_linear or len(conditions) < len(at_ends) or work.facts.open_conditions(conditions) is None:
        raise Refusal("infinite-loss" if is_linear else "unsolved", f"{message}.", "loss")
    work.require(conditions, "infinite-loss", message)
    work.know(as_condition(value, ">", work.facts))
    return 1
