"""Problems with round numbers in place of their symbols, for examples and counterexamples."""

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp
from sympy import Expr

from ..model.data import Data
from ..model.problem import Problem
from ..notation.functions import ungroup
from .points import Sampler


def examples(problem: Problem, conditions: tuple[Expr, ...]) -> Iterator[Problem]:
    """What has a value keeps it. An arbitrary density becomes one of its witnesses."""
    for point in Sampler(problem, {}, conditions, None, 20).simple().points((), True):
        drawn = {s: sp.Rational(value) for s, value in point.values.items() if s not in problem.sizes}
        values = {s: value for s, value in {**problem.values, **drawn}.items() if s != problem.loss.vanishing}
        data, prior = problem.data, problem.prior
        if data is None and point.rows:
            data = Data({x: sp.Integer(sum(each.counts.values())) for x, each in point.rows.items()}, point.rows)
        if prior.arbitrary:
            prior = replace(prior, density=ungroup(point.setting.weight), arbitrary=None)
        yield replace(problem, prior=prior, values=values, data=data)
