"""From the joint posterior of several parameters to the marginal of one."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, Symbol

from ..algebra.facts import Facts
from ..algebra.identities import Evaluated
from ..algebra.kernel import Kernel
from ..algebra.tails import convergence
from ..algebra.terms import powers, product, size
from ..algebra.tidy import as_condition
from ..model.laws import Law
from ..notation.build import times
from ..notation.functions import ungroup
from ..notation.language import written
from ..notation.nodes import ONE, ZERO, Compare, JointDensity, Times, between, free
from ..numeric.setting import Conditional
from ..proof.record import Step
from ..proof.statements import Marginal
from ..proof.writer import ChainBuilder, listing, text
from ..refusal import Refusal
from .averaging import Average, averages
from .domain import estimate_range
from .joint import Elimination, Joint, closed, eliminations, range_of
from .normalise import IMPROPER
from .sample import Sample
from .work import Work

_MOST_LEFT_TO_QUADRATURE = 1


@dataclass(frozen=True)
class Plan:
    last: Law
    steps: list[Elimination]
    averages: list[Average]
    joint: Joint

    @property
    def cost(self) -> tuple[int, int, int]:
        """Integrals with no closed form, means with none, and stages of averaging."""
        open_means = sum(mean is None for each in self.averages for mean in each.means.values())
        return sum(step.total is None for step in self.steps), open_means, len(self.averages)


def planned(work: Work, samples: list[Sample]) -> Plan:
    """Which parameter to keep, and how to integrate out the others."""
    problem = work.problem
    slacks = [
        bound.slack
        for law in problem.priors
        for bound in between(law.lower, law.variable, law.upper)
        if free(bound.rhs) & problem.parameters
    ]
    slacks += [slack for sample in samples for slack in sample.slacks()]
    work.know(*(Compare(slack, ">", ZERO) for slack in slacks))
    for law in problem.laws:
        for condition in (c for c in law.constraints if free(c) & problem.parameters and not _is_met(work, c)):
            message = f"the priors allow values for which the law of {law.variable} is not valid"
            raise Refusal("invalid-parameter", f"{message}: it needs {written(condition)}.", "prior")
    return _best_plan(work, times(*(sample.joint() for sample in samples)), tuple(slacks))


def marginal_weight(work: Work, samples: list[Sample]) -> tuple[Kernel, Expr, Expr, list[Average]]:
    """The kept parameter's posterior kernel, its range, and the stages of averaging the loss.

    A prior with point masses is not in that kernel.
    """
    plan = planned(work, samples)
    work.problem, work.eliminations, work.joint = replace(work.problem, prior=plan.last), plan.steps, plan.joint
    held = [plan.last.density] * plan.last.has_point_masses
    _show_joint(work, samples, Times(*held, plan.joint.weight), plan.joint.slacks)
    work.writer.heading("Marginal posterior" if work.problem.given else "Marginal distribution")
    for step in plan.steps:
        _show(work, step, held)
    last = plan.steps[-1].after
    return Kernel.of(last.weight, work.theta, work.facts), *range_of(work, plan.last, last.slacks), plan.averages


def _is_met(work: Work, condition: Expr) -> bool:
    if isinstance(condition, Compare):
        return work.facts.sign(condition.slack) <= {0, 1} and work.facts.sign(condition.slack) != {0}
    return bool(work.facts.decide(condition))


def _joint(work: Work, last: Law, from_data: Expr, slacks: tuple[Expr, ...]) -> Joint:
    priors = [law for law in work.problem.priors if not (law is last and law.has_point_masses)]
    factors = powers(sp.Mul(from_data, *(ungroup(law.density) for law in priors)), work.facts)
    kept = {base: e for base, e in factors.items() if (free(base) | free(e)) & work.problem.parameters}
    if sp.E in kept:
        kept[sp.E] = kept[sp.E].as_independent(*work.problem.parameters, as_Add=True)[1]
    return Joint(work.problem.priors, product(kept), slacks)


def _best_plan(work: Work, from_data: Expr, slacks: tuple[Expr, ...]) -> Plan:
    problem, plans = work.problem, []
    is_claimed = any(claim.result == "posterior" for claim in problem.claims)
    is_direct = problem.loss.vanishing is not None or not problem.wants_estimator or is_claimed
    is_direct |= bool(problem.kinds & {"interval", "hpd", "posterior_risk"}) and problem.estimand == problem.parameter
    where = between(*_estimate_range(work))
    for last in sorted(problem.priors, key=lambda law: law is not problem.prior):
        if (is_direct and last is not problem.prior) or (last.has_point_masses and last.symbols & problem.parameters):
            continue
        steps = eliminations(work, joint := _joint(work, last, from_data, slacks), last)
        plans.append(Plan(last, steps, averages(work, steps, where) if problem.wants_estimator else [], joint))
        if not any(plans[-1].cost):
            break
    best = min(
        plans,
        key=lambda plan: (any(plan.cost[:2]), plan.cost[2], plan.cost, sum(size(a.loss) for a in plan.averages)),
        default=None,
    )
    if best is None or best.cost[0] > _MOST_LEFT_TO_QUADRATURE:
        message = "at most two parameters can be left to numerical integration, and here more have no closed form."
        raise Refusal("unsolved", message, "prior")
    return best


def _estimate_range(work: Work) -> tuple[Expr, Symbol, Expr]:
    lower, upper = estimate_range(work, work.problem.prior)
    return lower, work.estimate, upper


def _bounds(work: Work, slacks: Iterable[Expr]) -> tuple[Compare, ...]:
    op = ">=" if any(law.is_discrete for law in work.problem.priors) else ">"
    return tuple(dict.fromkeys(as_condition(slack, op, Facts(work.outer_conditions)) for slack in slacks))


def _show_joint(work: Work, samples: list[Sample], weight: Expr, slacks: tuple[Expr, ...]) -> None:
    problem, writer = work.problem, work.writer
    variables = [law.variable for law in problem.priors]
    writer.heading("Joint posterior" if samples else "Joint distribution")
    work.introduce_names()
    where = text("For {}, and as", listing(_bounds(work, slacks))) if slacks else ("As",)
    writer.say("{} a function of {},", where, listing(variables))
    names, formulas = [problem.density_of(law) for law in problem.priors], [law.density for law in problem.priors]
    names += [sample.in_names for sample in samples]
    formulas += [sample.in_formulas for sample in samples]
    chain = ChainBuilder(JointDensity(*variables))
    chain.then("propto", Times(*names), "bayes", "Bayes' theorem" if samples else "the product rule")
    chain.then("=", Times(*formulas), "model", "the model")
    writer.show(chain.then("propto", weight, "drop-constants", "drop constant factors"))


def _show(work: Work, step: Elimination, held: list[Expr]) -> None:
    inner, after, writer = step.inner, step.after, work.writer
    law, remaining = inner.law, tuple(law.variable for law in after.laws)
    verb = "sum" if law.is_discrete else "integrate"
    if step.total:
        needs = work.require(work.positive(step.total.needs), "improper-posterior", IMPROPER)
        writer.say("To {} out {}, note that{}", verb, law.variable, text(", if {},", listing(needs)) if needs else ())
        writer.show(ChainBuilder(step.integral).then("=", step.total.value, "identity", step.total.name))
    else:
        tails = None if law.atoms else convergence(inner.kernel, inner.range, work.facts, work.problem.sizes)
        if found := closed(work, None if tails is None else Evaluated(ONE, "", tails)):
            work.require(work.positive(found.needs), "improper-posterior", IMPROPER)
        writer.say("The {} over {} has no closed form here.", "sum" if law.is_discrete else "integral", law.variable)
    bounds = _bounds(work, after.slacks)
    statement = Marginal(
        remaining, Times(*held, after.weight) if held else after.weight, bounds, (law.lower, law.upper)
    )
    writer.say("So{} {}.", text(" for {},", listing(bounds)) if bounds else (), Step(statement, "marginalise"))
    conditional = Conditional(inner.kernel.expr, (law.lower, law.upper), law.is_discrete, law.atoms)
    work.averaged = {law.variable: conditional, **work.averaged}
