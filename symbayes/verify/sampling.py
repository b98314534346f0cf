"""Statements about a statistic's law, and about the least maximal loss."""

from contextlib import suppress

import sympy as sp
from sympy import Dummy

from ..model.problem import Problem
from ..notation.functions import indicator
from ..notation.nodes import Compare, MeanGiven, SampleMax, SampleSum, is_infinite
from ..numeric import reals
from ..numeric.errors import Undefined
from ..numeric.quadrature import Span
from ..numeric.reals import Real
from ..numeric.search import likely_given
from ..proof.statements import Attains, Minimises, Sampled
from .meanings import Fails, NoEvidence, Trial

_GRID = (-30, -9, -5, -3, -2, -1.4, -0.9, -0.4, 0.1, 0.6, 1.1, 1.6, 2.2, 3.1, 5, 9, 30)


def check_sampled(statement: Sampled, trial: Trial, problem: Problem) -> None:
    """A sum has the n-th power of one term's generating function; an extreme, of one observation's cdf."""
    theta, statistic, x, n = problem.parameter, statement.statistic, problem.observation, problem.size
    meaning, truths = trial.scope.setting.definitions[statistic], trial.scan(theta)
    if not truths:
        raise NoEvidence
    scope, point = trial.scope.bind(theta, truths[0]), Dummy("s")
    law, (low, middle, high) = statement.of_the_statistic, likely_given(scope, x, (0.15, 0.55, 0.9))
    if isinstance(meaning, SampleSum):
        values = [scope.bind(x, each).value(meaning.args[0]) for each in (low, middle, high)]
        unit = (1 if is_infinite(law.lower) else -1) / (max(values) - min(values) or reals.ONE)
        places = [unit * share for share in (0.11, 0.47, 1.3)]
        whole, single = sp.exp(point * statistic), sp.exp(point * meaning.args[0])
    else:
        op, places = "<=" if isinstance(meaning, SampleMax) else ">=", [low, middle, high]
        whole, single = (indicator(Compare(variable, op, point)) for variable in (statistic, x))
    for place in places:
        there = scope.bind(point, place)
        left, right = there.value(MeanGiven(whole, statistic, theta)), there.value(MeanGiven(single, x, theta) ** n)
        if not trial.agree(left, right):
            raise Fails("this is not the law of the statistic", **{theta.name: truths[0]}, left=left, right=right)


def check_least_maximum(statement: Minimises | Attains, trial: Trial) -> None:
    """The largest loss, over the ends of the support and a grid between, must be larger at every rival."""
    scope, posterior, setting = trial.scope, trial.scope.posterior, trial.scope.setting
    span = Span(posterior.lower, posterior.upper)
    far = reals.ln(10) * 3 * scope.working_digits
    ends = [end if reals.is_finite(end) else side * reals.exp(far) for side, end in ((-1, span.lower), (1, span.upper))]
    inner = posterior.atoms[:: 1 + len(posterior.atoms) // 40] if posterior.is_discrete else map(span.at, _GRID)
    truths = [x for x in inner if posterior.log_weight_at(x) > -reals.INF]

    def worst(estimate: Real) -> Real:
        there, losses = scope.bind(setting.estimate, estimate), []
        for x, beside in (*zip(ends, (span.at(-far), span.at(far)), strict=True), *zip(truths, truths, strict=True)):
            try:
                losses.append(there.bind(setting.parameter, x).value(setting.loss))
            except Undefined:
                losses.append(there.bind(setting.parameter, beside).value(setting.loss))
        return max(losses)

    try:
        best = scope.value(statement.value)
        least = worst(best)
    except Undefined as error:
        raise Fails(f"the estimate has no value: {error}") from None
    rivals = [best + side * trial.nudge(best) for side in (-1, 1)]
    rivals += [scope.bind(setting.parameter, x).value(setting.estimand) for x in truths]
    for rival in (x for x in rivals if abs(x - best) >= trial.nudge(best) / 2):
        with suppress(Undefined):
            if worst(rival) <= least:
                raise Fails("another estimate has a maximal loss that is no larger", estimate=best, rival=rival)
