"""A continuous loss with kinks: ρ′ is a combination of the distribution function and partial moments."""

import sympy as sp
from sympy import Expr

from ..algebra.facts import Facts
from ..algebra.integrate import Range, integrate
from ..algebra.piecewise import split
from ..algebra.solve import collected, solve
from ..algebra.terms import carrier, powers, product, size
from ..algebra.tidy import as_condition, tidy, together
from ..notation.functions import substitute
from ..notation.nodes import (
    ONE,
    ZERO,
    Cdf,
    Compare,
    Expectation,
    Integral,
    Root,
    between,
    free,
    is_infinite,
    is_piecewise,
    parts,
)
from ..proof.writer import ChainBuilder, listing, text
from .expectations import evaluate_expectation
from .leibniz import Pieces
from .minimum import rising_pointwise, show_rising
from .task import Task
from .work import Case, Outcome

_LONGEST_ROOT = 32  # a longer formula says less than the equation does


def kinked_estimator(task: Task, slope: Pieces) -> Outcome:
    facts, estimate, writer = task.facts, task.estimate, task.writer
    core = carrier(slope.in_terms_of_the_cdf(facts), facts)[1]
    arranged = _with_the_integral_alone(core, facts)
    equation = arranged or Compare(slope.simplest(facts), "=", ZERO)
    rising = rising_pointwise(task, slope)
    if rising is None or not _takes_both_signs(task, slope) or _could_be_flat(task, slope):
        return Outcome((), equation)
    if arranged:
        writer.say("Hence")
        writer.show(task.chain(task.stationary).iff(equation, task.span(), "collect", text("rearrange")))
    middle = task.centre_of_symmetry()
    cases = (
        (Case(middle),)
        if middle is not None
        else _in_closed_form(task, equation if arranged else Compare(core, "=", ZERO))
    )
    cases = cases or _side_by_side(task, slope)
    if not cases:
        cases = (Case(Root(equation, estimate, task.lower, task.upper)),)
    show_rising(task, rising, True)
    return Outcome(cases, equation)


def _could_be_flat(task: Task, slope: Pieces) -> bool:
    """An interval ties if the density has a gap, or a bounded support fits where the loss is constant."""
    law = task.posterior.law
    if is_piecewise(law.weight, law.variable) and not task.work.facts.is_positive(law.weight):
        return True
    is_bounded = not (is_infinite(law.lower) or is_infinite(law.upper))
    return is_bounded and any(task.estimate not in free(piece.expr) for piece in slope.pieces[1:-1])


def _with_the_integral_alone(core: Expr, facts: Facts) -> Compare | None:
    nodes = [part for part in parts(core) if isinstance(part, Cdf | Integral)]
    if len(nodes) != 1:
        return None
    unknown = sp.Dummy()
    equation = collected(substitute(core, {nodes[0]: unknown}), unknown, facts)
    return substitute(equation, {unknown: nodes[0]})


def _takes_both_signs(task: Task, slope: Pieces) -> bool:
    """The loss rises with the estimate where θ is low, and falls where θ is high (or the reverse)."""
    theta = task.work.theta
    outer = (
        task.facts.given(*between(p.lower, theta, p.upper)).sign(p.expr) for p in (slope.pieces[0], slope.pieces[-1])
    )
    return set(outer) == {frozenset({-1}), frozenset({1})}


def _in_closed_form(task: Task, equation: Compare) -> tuple[Case, ...]:
    """Solve with the integrals evaluated, once for each range on which the density has one formula."""
    work, law, estimate = task.work, task.posterior.law, task.estimate
    if law.arbitrary or any(isinstance(part, Integral) and part.args[2] != law.lower for part in parts(equation)):
        return ()
    smooth = split(task.posterior.kernel.expr, work.theta, law.lower, law.upper, work.facts)
    if smooth is None or smooth.conditions:
        return ()
    nodes = [part for part in parts(equation) if isinstance(part, Cdf | Integral)]
    solved = []
    for piece in smooth.pieces:
        where = between(piece.lower, estimate, piece.upper) if len(smooth.pieces) > 1 else ()
        facts = task.facts.given(*where)
        values = {node: _partial(task, node, facts) for node in nodes}
        whole = {node: _partial(task, node, facts) for node in parts(equation) if isinstance(node, Expectation)}
        if None in (*values.values(), *whole.values()):
            return ()
        solution = solve(substitute(equation.slack, values | whole), estimate, facts)
        if solution is None or size(solution.root) > _LONGEST_ROOT:
            return ()
        # A distribution function passes each level once, so with one formula the root is where that formula holds.
        inside = [substitute(c, {estimate: solution.root}) for c in (where if where else ())]
        conditions = work.facts.open_conditions(
            as_condition(tidy(c.slack, work.facts), ">=", work.facts) for c in inside
        )
        is_quantile = isinstance(equation.lhs, Cdf) and estimate not in free(equation.rhs)
        if not is_quantile and not all(
            work.facts.decide(substitute(c, {estimate: solution.root})) for c in task.region
        ):
            return ()
        if conditions is not None:
            solved.append((where, values, solution.root, conditions))
    for node in (part for part in parts(equation) if isinstance(part, Expectation)):
        task.writer.say("Here")
        evaluate_expectation(task, node)
    for where, values, root, conditions in solved:
        task.writer.say("For {}," if where else "In closed form,", *[listing(where)] * bool(where))
        for node, value in values.items():
            task.writer.show(task.chain(node, *where).then("=", value, "identity", "integrate the density"), ",")
        task.writer.say("so{}", text(" if {}", listing(conditions)) if conditions else ())
        chain = ChainBuilder(equation, conditions)
        task.writer.show(chain.iff(Compare(estimate, "=", root), task.span(), "solve", text("solve for {}", estimate)))
    return tuple(Case(root, conditions) for _, _, root, conditions in solved)


def _side_by_side(task: Task, slope: Pieces) -> tuple[Case, ...]:
    """With one kink, the integrals below and above it may each be a power, which the sum of their terms would hide."""
    posterior, facts, estimate = task.posterior, task.facts, task.estimate
    if posterior.law.arbitrary or len(slope.pieces) != 2 or len(posterior.kernel.terms) > 1:
        return ()
    sides = []
    for piece in slope.pieces:
        found = integrate(piece.expr, posterior.kernel, Range(piece.lower, piece.upper), facts)
        if found is None or found.needs:
            return ()
        factors = powers(together(found.value), facts)
        flipped = {b: e for b, e in factors.items() if e.is_Integer and b.is_Add and facts.is_negative(b)}
        kept = {b: e for b, e in factors.items() if b not in flipped}
        sides.append(sp.Mul(product(kept), *(sp.Mul((-1) ** e, (-b) ** e) for b, e in flipped.items())))
    solution = solve(sides[0] + sides[1], estimate, facts)
    if solution is None or solution.conditions or size(solution.root) > 2 * _LONGEST_ROOT:
        return ()
    task.writer.say("In closed form,")
    chain = task.chain(task.stationary)
    chain.iff(Compare(sides[0], "=", -sides[1]), task.span(), "identity", text("integrate on each side"))
    task.writer.show(chain.iff(Compare(estimate, "=", solution.root), task.span(), "solve", text("take roots")))
    return (Case(solution.root),)


def _partial(task: Task, node: Expr, facts: Facts) -> Expr | None:
    """A value of the distribution function, a partial moment or a whole moment, in closed form."""
    posterior = task.posterior
    if isinstance(node, Expectation):
        function, upper = node.args[0], posterior.law.upper
    else:
        function, upper = (ONE, node.args[0]) if isinstance(node, Cdf) else (node.args[0].args[0], node.args[3])
    found = integrate(function, posterior.kernel, Range(posterior.law.lower, upper), facts)
    if found is None or not all(map(facts.is_positive, found.needs)):
        return None
    is_invertible = not any(
        getattr(part, "name", "") in ("lowergamma", "uppergamma", "betainc") for part in parts(found.value)
    )
    return tidy(posterior.constant * found.value, facts) if is_invertible else None
