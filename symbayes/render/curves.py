"""The values behind the figures of a risk, and of the chance of a miss."""

import math
from collections.abc import Mapping

import sympy as sp
from sympy import Expr, Symbol

from ..notation.nodes import free
from ..numeric.errors import NumericError
from ..numeric.scope import Scope
from ..numeric.setting import Setting
from ..proof.record import Proof
from ..refusal import Refusal

Curve = tuple[list[float], list[float]]
_POINTS = 60
_SIZES = (5, 10, 20, 35, 50, 75, 100, 150, 200, 300, 450, 700, 1000)


def _needs(proof: Proof, name: str) -> tuple[Expr, Mapping[Symbol, Expr]]:
    if name not in proof.curves:
        result = "risk" if name == "risk" else "limit, for an estimator with a formula in one statistic"
        raise Refusal("bad-input", f"this figure needs `find` to have {result}.", "figures")
    return proof.curves[name]


def _height(proof: Proof, expr: Expr, values: Mapping[Symbol, Expr]) -> float:
    """Not a number, which leaves a gap, where there is no finite value."""
    scope = Scope(Setting(dict(values), proof.problem.parameter, statistics=proof.averaged), {}, None, 8)
    with scope.working():
        try:
            return float(scope.value(expr))
        except NumericError:
            return math.nan


def true_values(proof: Proof) -> list[float]:
    """Across a bounded range; else where the prior has its mass, if it is proper."""
    prior, values = proof.problem.prior, _needs(proof, "risk")[1]
    scope = Scope(
        Setting(
            dict(values),
            prior.variable,
            prior.density,
            (prior.lower, prior.upper),
            prior.is_discrete,
            atoms=prior.atoms,
        ),
        {},
        None,
        8,
    )
    with scope.working():
        lower, upper = (float(scope.value(end)) for end in (prior.lower, prior.upper))
        if math.isinf(upper - lower):
            try:
                low, high = map(float, scope.posterior.quantiles((0.005, 0.995)))
            except NumericError:
                low, high = min(upper - 5, -2.5), max(lower + 5, 2.5)
            lower, upper = (low if math.isinf(lower) else lower), (high if math.isinf(upper) else upper)
    points = [lower + (upper - lower) * (k + 0.5) / _POINTS for k in range(_POINTS)]
    return sorted({float(round(x)) for x in points}) if prior.is_discrete and not prior.atoms else points


def risk_curve(proof: Proof, points: list[float] | None = None) -> Curve:
    risk, values = _needs(proof, "risk")
    problem = proof.problem
    if missing := sorted(
        s.name for s in {*problem.constants, *free(problem.size)} - set(values) if s != problem.loss.vanishing
    ):
        raise Refusal("bad-input", f"a figure of the risk needs a value for {' and '.join(missing)}.", "figures")
    points = points or true_values(proof)
    return points, [_height(proof, risk, {**values, problem.parameter: sp.Rational(x)}) for x in points]


def miss_curve(proof: Proof) -> Curve:
    chance, values = _needs(proof, "consistency")
    return list(map(float, _SIZES)), [
        _height(proof, chance, {**values, proof.problem.size: sp.Integer(n)}) for n in _SIZES
    ]
