"""The two statements that reduce several parameters to one, each tested by an integral over one parameter."""

from dataclasses import replace
from itertools import pairwise

from sympy import Dummy, Expr, Symbol

from ..model.problem import Problem
from ..notation.functions import substitute, within
from ..notation.nodes import MeanGiven, Plus, Times
from ..numeric import reals
from ..numeric.pieces import cuts
from ..numeric.quadrature import Span
from ..numeric.reals import Real
from ..numeric.scope import Scope
from ..proof.statements import Averaged, Marginal, Relation
from .meanings import Fails, NoEvidence, Trial, check_proportional, check_relation

_OFFSETS = (0.37, -0.81, 1.13, -0.23, 0.67, -1.39, 1.71, 0.11, -2.3, 2.9)
_WANTED = 3


def _somewhere(problem: Problem, variable: Symbol, scope: Scope, span: Span, turn: int) -> Real:
    law = next(law for law in problem.priors if law.variable == variable)
    if law.atoms and (law.is_discrete or turn % 2):
        return scope.value(law.atoms[turn % len(law.atoms)])
    x = span.at(_OFFSETS[turn % len(_OFFSETS)] + law.is_discrete * turn / 3)
    return reals.nearest(x) if law.is_discrete else x


def _whole_range(problem: Problem, variable: Symbol, scope: Scope) -> Span:
    law = next(law for law in problem.priors if law.variable == variable)
    return Span(*map(scope.value, problem.outer_ends(law)))


def check_marginal(statement: Marginal, trial: Trial, problem: Problem) -> None:
    """On every piece of the stated weight the ratio to the integral is the same, and they vanish together."""
    *others, last = statement.variables
    removed = next(v for v in trial.scope.setting.averaged if v not in statement.variables)
    integral, stated = trial.scope.setting.averaged[removed].total(removed), within(statement.support, statement.weight)
    is_continuous = not any(law.is_discrete or law.atoms for law in problem.priors if law.variable == last)
    values: list[tuple[Real, Real, dict[str, Real]]] = []
    for turn in range(len(_OFFSETS)):
        scope, at = trial.scope, {}
        for k, variable in enumerate(others, 1):
            at[variable.name] = _somewhere(
                problem, variable, scope, _whole_range(problem, variable, scope), turn + 3 * k
            )
            scope = scope.bind(variable, at[variable.name])
        whole = _whole_range(problem, last, scope)
        ends = cuts(stated, scope, last, whole.lower, whole.upper)
        for start, end in pairwise(ends):
            x = _somewhere(problem, last, scope, Span(start, end), turn)
            there = scope.bind(last, x)
            values.append((there.value(stated), there.value(integral), {**at, last.name: x}))
        for x in (end + side * (abs(end) or 1) * 1e-25 for end in ends[1:-1] for side in (-1, 1)):
            there = scope.rough.bind(last, x)
            if is_continuous and not turn and bool(there.value(stated)) != bool(there.value(integral)):
                raise Fails("the supports differ", **at, **{last.name: x})
        if len({tuple(at.values()) for left, _, at in values if left}) >= _WANTED:
            break
    check_proportional(values, trial)


def check_averaged(statement: Averaged, before: Expr, trial: Trial) -> None:
    """Differences between two estimates are compared, so that terms free of the estimate drop out."""
    estimate, other = trial.scope.setting.estimate, Dummy("d0")
    choices = trial.scan(estimate)
    if len(choices) < 2:
        raise NoEvidence
    old, new = (Plus(loss, Times(-1, substitute(loss, {estimate: other}))) for loss in (before, statement.loss))
    relation = Relation(MeanGiven(old, statement.variable, *statement.given), "=", new)
    check_relation(relation, replace(trial, scope=trial.scope.bind(other, choices[-1 if len(choices) < 4 else 2])))
