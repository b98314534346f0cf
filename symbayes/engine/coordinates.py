"""The same problem with a function φ of the parameters in the place of one of them."""

from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ..algebra.facts import NEGATIVE, POSITIVE, Facts
from ..algebra.monotone import trend_of
from ..algebra.solve import solve
from ..algebra.tails import at_end
from ..algebra.tidy import tidy, together
from ..model.laws import Law
from ..model.problem import OF_THE_SAMPLE, Problem
from ..notation.derivative import derivative
from ..notation.functions import call, substitute
from ..notation.nodes import Derivative, Group, Information, Limit, between, contains, free, is_piecewise
from ..proof.record import Step
from ..proof.statements import Relation
from ..refusal import Refusal
from .explicit import make_explicit
from .marginal import planned
from .sample import Sample
from .work import Work


@dataclass(frozen=True)
class Coordinates:
    problem: Problem  # whose parameter and estimand is φ
    old: Symbol
    inverse: Expr  # the old parameter, in φ and any others
    jacobian: Expr


def in_coordinates(problem: Problem, g: Expr, phi: Symbol) -> Coordinates | None:
    """None unless g is monotone in a parameter that has a density, and can be solved for it."""
    facts = Facts((*problem.conditions, *(c for law in problem.priors for c in law.support)))
    for prior in reversed(problem.priors):
        theta, others = prior.variable, [law for law in problem.priors if law is not prior]
        trend = trend_of(g, theta, facts, True)
        is_needed = any(theta in law.symbols or law.is_jeffreys for law in others) or (prior.is_jeffreys and others)
        if trend not in (POSITIVE, NEGATIVE) or prior.is_discrete or prior.has_point_masses or is_needed:
            continue
        ends = [at_end(g, theta, end, side, facts) for side, end in ((-1, prior.lower), (1, prior.upper))][
            :: max(trend)
        ]
        inside = facts.given(*between(ends[0], phi, ends[1]))
        solution = solve(sp.numer(together(g - phi)), theta, inside) or solve(g - phi, theta, inside)
        if solution is None or contains(Tuple(*ends), Limit):
            continue
        inverse = tidy(together(solution.root), inside)
        jacobian = tidy(together(max(trend) * derivative(inverse, phi)), inside)
        density = (
            substitute((prior.whole or prior).density if not others else prior.density, {theta: inverse}) * jacobian
        )
        law = Law(phi, density, ends[0], ends[1], constraints=prior.constraints)
        if prior.is_jeffreys and contains(prior.density, Information):  # Jeffreys' rule is the same in all coordinates
            law = replace(law, density=sp.sqrt(Information(phi)), is_jeffreys=True)

        def moved(each: Law, theta: Symbol = theta, inverse: Expr = inverse) -> Law:
            fixed = tuple(c for c in each.constraints if theta not in free(c))
            return replace(replace(each, family=None, arguments=()).substituted({theta: inverse}), constraints=fixed)

        changed = problem.with_laws(lambda each: each if each.variable in problem.parameters else moved(each))
        scheme = changed.scheme
        if scheme and scheme.survival is not None:
            scheme = replace(scheme, survival=substitute(scheme.survival, {theta: inverse}))
        hierarchy, order = (*others, law) if others else (), (*problem.order, phi)
        changed = replace(changed, prior=law, estimand=phi, hierarchy=hierarchy, order=order, scheme=scheme)
        return Coordinates(changed, theta, inverse, jacobian)
    return None


def with_the_estimand_as_a_parameter(work: Work) -> Work:
    """Where the estimand's own density is needed, or is the only way to a closed form."""
    problem, g, kinds = work.problem, work.problem.estimand, work.problem.kinds
    needs_density = "hpd" in kinds or (problem.wants_estimator and problem.loss.vanishing is not None)
    is_joint = len(free(g) & problem.parameters) > 1
    if (
        g in problem.parameters
        or problem.is_general
        or kinds & {*OF_THE_SAMPLE, "invariance"}
        or problem.loss.symbols & problem.parameters
    ):
        return work
    if not (needs_density or is_joint) or (
        problem.claims and any(claim.result == "posterior" for claim in problem.claims)
    ):
        return work
    change = in_coordinates(problem, g, work.fresh("phi", "eta", "psi"))
    if change is None:
        return work
    if not needs_density:
        is_smooth = "interval" not in kinds and not is_piecewise(problem.loss.formula)
        if (is_smooth and _is_all_closed(problem)) or not _is_all_closed(change.problem):
            return work
    phi, changed = change.problem.parameter, Work(change.problem)
    changed.writer, changed.title, changed.stated_estimand = work.writer, work.title, g
    inside = change.problem.prior.support if not free(Tuple(*change.problem.prior.support)) & problem.parameters else ()
    undone = Relation(substitute(g, {change.old: Group(change.inverse)}), "=", phi)
    slope = Relation(call("abs", Derivative(change.inverse, phi, 1)), "=", change.jacobian)
    work.writer.heading("A change of variable")
    work.writer.say(
        "Write {} for the estimand, and replace {} by {}. Then {}, and the Jacobian is {}.",
        phi,
        change.old,
        change.inverse,
        Step(undone, "substitute", conditions=inside),
        Step(slope, "jacobian", conditions=inside),
    )
    return changed


def _is_all_closed(problem: Problem) -> bool:
    """Whether every parameter but one is integrated out, and the loss averaged, in closed form."""
    trial = Work(problem)
    try:
        make_explicit(trial)
        return not any(planned(trial, [Sample(trial, law) for law in trial.problem.likelihoods]).cost[:2])
    except Refusal:
        return False
