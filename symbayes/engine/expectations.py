"""Posterior expectations: closed forms where the table has them, and always the conditions for being finite."""

import sympy as sp
from sympy import Expr, Tuple

from ..algebra.facts import NONNEGATIVE, Facts
from ..algebra.integrate import integrate
from ..algebra.kernel import Kernel
from ..algebra.tails import convergence
from ..algebra.terms import coefficients, common_factor, powers, product, separate, size
from ..algebra.tidy import tidy
from ..model.laws import Law
from ..notation.build import times
from ..notation.functions import substitute, ungroup
from ..notation.language import written
from ..notation.nodes import (
    ONE,
    ZERO,
    Call,
    Compare,
    Converges,
    Expectation,
    Plus,
    Times,
    between,
    contains,
    free,
    is_infinite,
    is_piecewise,
)
from ..proof.record import Heading
from ..proof.writer import ChainBuilder, listing, text
from .measure import Measure
from .task import Task
from .work import Work

_LONGEST_SHOWN = 30


def finite_when(work: Work, posterior: Measure, function: Expr, sides: tuple[int, ...] = (-1, 1)) -> list[Expr] | None:
    """Conditions for the function to be integrable at these ends of the support; None if they cannot be told."""
    conditions: list[Expr] = []
    if posterior.law.has_point_masses:
        each = [finite_when(work, part, function, sides) for _, part in posterior.parts if not part.law.atoms]
        return None if None in each else [condition for found in each for condition in found or ()]
    for term in separate(ungroup(function), work.theta, work.facts):
        if len(sides) == 2 and has_inner_pole(term, posterior.law, work.facts):
            return [Compare(ZERO, ">", ZERO)]
        if term is not ONE and not _is_bounded(work, posterior, term):
            kernel = posterior.kernel * Kernel.of(term, work.theta, work.facts)
            if (needs := convergence(kernel, posterior.range, work.facts, work.problem.sizes, sides)) is None:
                return None
            conditions += work.positive(needs)
    return conditions


def has_inner_pole(term: Expr, law: Law, facts: Facts) -> bool:
    """A factor such as 1/(θ − 1), which is not integrable where a smooth density lives."""
    factors = powers(term, facts)
    if law.is_discrete or is_piecewise(Tuple(term, law.weight)) or contains(term, (Call, sp.log)):
        return False
    for base, exponent in factors.items():
        if (
            exponent.is_Number
            and exponent <= -1
            and (line := coefficients(base, law.variable, facts, 1))
            and line[1].is_Number
            and line[1]
        ):
            root, rest = -line[0] / line[1], Tuple(*(b for b in factors if b != base), law.weight)
            is_inside = all(map(facts.decide, between(law.lower, root, law.upper)))
            if (
                root.is_Number
                and is_inside
                and not any(part is ZERO for part in substitute(rest, {law.variable: root}))
            ):
                return True
    return False


def _is_bounded(work: Work, posterior: Measure, term: Expr) -> bool:
    """A polynomial or an exponential on a bounded range, or a product of factors that are each below a constant."""
    law, theta, facts = posterior.law, work.theta, work.facts

    def is_small(base: Expr, exponent: Expr) -> bool:
        if base is sp.E:
            return facts.sign(exponent) <= {-1, 0}
        constant, rest = base.as_independent(theta, as_Add=True)
        return facts.is_negative(exponent) and facts.is_positive(constant) and facts.sign(rest) <= NONNEGATIVE

    if all(is_small(*factor) for factor in powers(term, facts).items()):
        return True
    inner = term.args[0] if isinstance(term, sp.exp) else term
    return (
        not (is_infinite(law.lower) or is_infinite(law.upper)) and coefficients(inner, theta, work.facts, 8) is not None
    )


def infinite(function: Expr) -> str:
    return f"no estimate has a finite expected loss, because E[{written(function)}] is not finite"


def evaluate_expectation(task: Task, node: Expectation) -> Expr:
    """Write the derivation of one expectation and return its value, which is the node itself without a closed form."""
    work, posterior, function = task.work, task.posterior, node.args[0]
    is_mixed = bool(posterior.parts)
    found = (
        posterior.mean(function, task.facts)
        if is_mixed
        else integrate(function, posterior.kernel, posterior.range, task.facts)
    )
    conditions = work.positive(found.needs) if found else finite_when(work, posterior, function)
    conditions = [Converges(node)] if conditions is None else conditions
    fresh = work.require([c for c in conditions if work.estimate not in free(c)], "infinite-loss", infinite(function))
    if found and not all(task.facts.decide(c) for c in conditions if work.estimate in free(c)):
        found = None  # the closed form holds for only some of the estimates
    if work.problem.is_general and not found:
        return node
    chain = ChainBuilder(node, task.where if work.estimate in free(node) else ())
    written_out = [
        (weight, *_written_out(work, function, part.law)) for weight, part in posterior.parts or [(ONE, posterior)]
    ]
    constant, terms = (
        written_out[0][1],
        [Times(w * c, integral) if w * c != 1 else integral for w, c, integral in written_out],
    )
    chain.then("=", Plus(*terms) if len(terms) > 1 else terms[0], "expectation", "definition")
    value = node
    if found and is_mixed:
        value = times(*common_factor(found.value, task.facts, lambda base: base.is_Symbol))
        chain.then(
            "=", value, "identity", "simplify" if posterior.law.atoms and posterior.law.is_discrete else found.name
        )
    elif found:
        value = tidy(times(posterior.constant, found.value), task.facts)
        is_short = size(found.value) < _LONGEST_SHOWN and constant == posterior.constant and constant is not ONE
        if is_short and value != times(constant, found.value):
            chain.then("=", Times(constant, found.value), "identity", found.name).then(
                "=", value, "simplify", "simplify"
            )
        else:
            chain.then("=", value, "identity", found.name)
    if fresh:
        is_assumed = isinstance(fresh[0], Converges)
        lead = ("Assume that",) if is_assumed else text("{} is finite when", node)
        work.writer.say("{} {}{}", lead, listing(fresh), ". Then" if is_assumed else ", and then")
    elif isinstance(work.writer.blocks[-1], Heading):
        work.writer.say(
            "Against the {}{},",
            "posterior " * (work.problem.given is not None),
            "mass function" if posterior.law.is_discrete else "density",
        )
    work.writer.show(chain)
    return value


def _written_out(work: Work, function: Expr, law: Law) -> tuple[Expr, Expr]:
    """The mean as a constant and an integral."""
    if law.atoms:
        return ONE, substitute(function, {work.theta: law.lower})
    factors = sp.Mul.make_args(ungroup(law.density))
    moving = [factor for factor in factors if work.theta in free(factor)]
    constant = times(*(factor for factor in factors if factor not in moving))
    return constant, law.accumulated(_merged(work, function, times(*moving)))


def _merged(work: Work, function: Expr, kernel: Expr) -> Expr:
    """function × kernel, as one kernel where the function only changes its coefficients."""
    theta, facts = work.theta, work.facts
    if kernel is ONE:
        return function
    if facts.is_positive(function) and not function.is_Add:
        first, second = (Kernel.of(part, theta, facts) for part in (function, kernel))
        if set(first.terms) <= set(second.terms) and first.constant == second.constant == 1:
            return (first * second).expr
    if set(powers(function, facts)) <= set(powers(kernel, facts)) - {sp.E}:
        return product(powers(times(function, kernel), facts))
    return Times(function, kernel)
