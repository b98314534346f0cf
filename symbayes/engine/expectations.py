"""Posterior expectations: closed forms where the table has them, and always the conditions for being finite."""

import sympy as sp
from sympy import Expr

from ..algebra.integrate import integrate
from ..algebra.kernel import Kernel
from ..algebra.tails import convergence
from ..algebra.terms import coefficients, powers, product, separate, size
from ..algebra.tidy import tidy
from ..notation.functions import ungroup
from ..notation.language import written
from ..notation.nodes import ONE, Converges, Expectation, Times, free, is_infinite
from ..proof.record import Heading
from ..proof.writer import ChainBuilder, listing, text
from .posterior import Posterior
from .task import Task
from .work import Work

_LONGEST_SHOWN = 30


def finite_when(
    work: Work, posterior: Posterior, function: Expr, sides: tuple[int, ...] = (-1, 1)
) -> list[Expr] | None:
    """Conditions for the function to be integrable at these ends of the support; None if they cannot be told."""
    conditions: list[Expr] = []
    for term in separate(ungroup(function), work.theta, work.facts):
        if term is not ONE and not _is_bounded(work, posterior, term):
            kernel = posterior.kernel * Kernel.of(term, work.theta, work.facts)
            if (needs := convergence(kernel, posterior.range, work.facts, work.problem.size, sides)) is None:
                return None
            conditions += work.positive(needs)
    return conditions


def _is_bounded(work: Work, posterior: Posterior, term: Expr) -> bool:
    """A polynomial or an exponential on a bounded range."""
    law, theta = posterior.law, work.theta
    inner = term.args[0] if isinstance(term, sp.exp) else term
    return (
        not (is_infinite(law.lower) or is_infinite(law.upper)) and coefficients(inner, theta, work.facts, 8) is not None
    )


def infinite(function: Expr) -> str:
    return f"no estimate has a finite expected loss, because E[{written(function)}] is not finite"


def evaluate_expectation(task: Task, node: Expectation) -> Expr:
    """Write the derivation of one expectation and return its value, which is the node itself without a closed form."""
    work, posterior, function = task.work, task.posterior, node.args[0]
    found = integrate(function, posterior.kernel, posterior.range, task.facts)
    conditions = work.positive(found.needs) if found else finite_when(work, posterior, function)
    conditions = [Converges(node)] if conditions is None else conditions
    fresh = work.require([c for c in conditions if work.estimate not in free(c)], "infinite-loss", infinite(function))
    if found and not all(task.facts.decide(c) for c in conditions if work.estimate in free(c)):
        found = None  # the closed form holds for only some of the estimates
    if work.problem.is_general and not found:
        return node
    constant, kernel = _as_written(work, posterior.law.density)
    chain = ChainBuilder(node, task.where if work.estimate in free(node) else ())
    integral = posterior.accumulated(_merged(work, function, kernel))
    chain.then("=", integral if constant is ONE else Times(constant, integral), "expectation", "definition")
    value = node
    if found:
        value = tidy(posterior.constant * found.value, task.facts)
        is_short = size(found.value) < _LONGEST_SHOWN and constant == posterior.constant and constant is not ONE
        if is_short and value != constant * found.value:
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


def _as_written(work: Work, density: Expr) -> tuple[Expr, Expr]:
    factors = sp.Mul.make_args(ungroup(density))
    moving = [factor for factor in factors if work.theta in free(factor)]
    return sp.Mul(*(factor for factor in factors if factor not in moving)), sp.Mul(*moving)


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
        return product(powers(function * kernel, facts))
    return Times(function, kernel)
