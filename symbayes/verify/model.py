"""What a problem's nodes mean, from the problem and from the statements that are checked against it.

The posterior is prior × likelihood over raw observations. With several parameters, each stated marginal is checked
against the integral of the one before it, and then stands in for that integral; so does each stated mean of the loss.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import sympy as sp
from sympy import Expr, Symbol

from ..model.problem import Problem
from ..notation.functions import within
from ..notation.nodes import Derivative, Information, JointDensity, SampleSum, Times
from ..numeric.setting import Conditional, Setting, SumOfDraws
from ..proof.statements import Averaged, Marginal, Relation, Sampled, Statement


def _joint(problem: Problem) -> Expr:
    factors = [law.bounded_by(problem.parameters) for law in problem.priors]
    factors += [problem.over_sample(law, law.bounded_by(problem.parameters)) for law in problem.likelihoods]
    return Times(*factors) if len(factors) > 1 else factors[0]


def _densities(problem: Problem) -> dict[Expr, Expr]:
    meanings = {problem.density_of(law): law.density for law in problem.laws}
    meanings[JointDensity(*(law.variable for law in problem.priors))] = _joint(problem)
    if problem.scheme and problem.scheme.survival is not None:
        meanings[problem.survival_of(problem.observation)] = problem.scheme.survival
    for theta in (law.variable for law in problem.priors if problem.likelihood):
        law = problem.samples_about(theta)[0]
        score, (x, *given) = Derivative(sp.log(law.density), theta, 1), problem.density_of(law).args
        meanings[Information(theta, *given)] = law.conditional.mean(score**2, x)
    return meanings


def setting_of(problem: Problem, definitions: Mapping[Expr, Expr], statements: Sequence[Statement] = ()) -> Setting:
    weight, loss, waiting = _joint(problem), problem.loss_formula, list(problem.priors)
    averaged = {law.variable: law.conditional for law in problem.likelihoods}
    for statement in statements:
        if isinstance(statement, Marginal):
            (law,) = (law for law in waiting if law.variable not in statement.variables)
            waiting.remove(law)
            inner = Conditional(weight, problem.outer_ends(law), law.is_discrete, law.atoms)
            averaged, weight = {law.variable: inner, **averaged}, within(statement.support, statement.weight)
        elif isinstance(statement, Averaged):
            loss = statement.loss
    prior = problem.prior
    statistics: dict[Symbol, Conditional | SumOfDraws] = {}
    for name, meaning in definitions.items():
        if isinstance(meaning, SampleSum) and meaning.args[1] == problem.observation:
            statistics[name] = SumOfDraws(
                meaning.args[0], meaning.args[1], problem.size, problem.likelihoods[0].conditional
            )
    statistics |= {s.statistic: s.of_the_statistic.conditional for s in statements if isinstance(s, Sampled)}
    return Setting(
        {**definitions, **_densities(problem)},
        problem.parameter,
        weight,
        problem.outer_ends(prior),
        prior.is_discrete,
        loss,
        problem.estimate,
        problem.estimand,
        atoms=prior.atoms,
        averaged=averaged,
        statistics=statistics,
        components=prior.exact_components if len(problem.laws) == 1 else (),
    )


def stated_conditionals(setting: Setting, statements: Sequence[Statement]) -> dict[Symbol, Conditional]:
    """The innermost parameter's law, with the stated joint posterior in place of the product over raw observations."""
    links = [s for s in statements if isinstance(s, Relation)]
    end = next((s.lhs for s in links if isinstance(s.lhs, JointDensity)), None)
    for link in links:
        end = link.rhs if link.lhs == end and link.op in ("=", "propto") else end
    first = next((s for s in statements if isinstance(s, Marginal)), None)
    if first is None or end is None:
        return {}
    variable = next(v for v in setting.averaged if v not in first.variables)
    return {variable: replace(setting.averaged[variable], weight=end, support=first.ends)}
