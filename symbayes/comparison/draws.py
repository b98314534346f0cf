"""Seeded samples from a problem's likelihood, under its sampling scheme."""

from typing import Any

import numpy as np
from scipy.stats.sampling import NumericalInversePolynomial, UNURANError

from ..model.laws import Law
from ..model.problem import Problem
from ..model.scipy_laws import frozen
from ..numeric.vectorised import Arrays, vectorised
from ..refusal import Refusal


def columns_of(problem: Problem, size: int) -> dict[Any, Any]:
    """The values that vary by observation stay those of the data."""
    columns = {}
    for covariate in problem.covariates:
        records = problem.records.get(covariate.args[1])
        rows = list(records.rows) if records else []
        if not records or len(rows) != size:
            raise Refusal("unsolved", f"a simulation needs data with {size} values of {covariate.args[0].name}.")
        rows = sorted(rows) if problem.scheme and problem.scheme.is_ordered else rows
        columns[covariate] = np.array([float(row[records.columns.index(covariate)]) for row in rows])
    return columns


def draw(problem: Problem, law: Law, arrays: Arrays, shape: tuple[int, int], generator: np.random.Generator) -> Any:
    """One sample in each row. In a life test, the cumulative hazard rises by exponential steps."""
    scheme, distribution = problem.scheme, frozen(law, arrays)
    if scheme is None:
        survival = generator.random(shape)
    elif scheme.failed != 1:
        raise Refusal("unsolved", "a simulation would need the law of the censoring times.")
    else:
        leaving = np.broadcast_to(vectorised(1 + scheme.surviving)(arrays), shape[1])
        at_risk = np.cumsum(leaving[::-1])[::-1] + vectorised(scheme.last)(arrays)
        survival = np.exp(-np.cumsum(generator.exponential(size=shape) / at_risk, axis=1))
    if distribution.dist.name != "typed" or law.is_discrete:
        return distribution.isf(survival) if scheme or law.family is None else distribution.rvs(shape, generator)
    lower, upper = distribution.support()
    grid = np.concatenate([start + side * np.geomspace(1e-6, 1e6, 400) for start, side in _starts(lower, upper)])
    grid = grid[(grid > lower) & (grid < upper)]
    centre = grid[np.argmax(distribution.pdf(grid) * np.abs(np.gradient(grid)).clip(max=np.abs(grid) + 1e-6))]
    try:
        return NumericalInversePolynomial(distribution, center=centre, domain=(lower, upper)).ppf(1 - survival)
    except UNURANError:
        raise Refusal("unsolved", "samples could not be drawn from this density.") from None


def _starts(lower: float, upper: float) -> list[tuple[float, int]]:
    ends = [(end, side) for end, side in ((lower, 1), (upper, -1)) if np.isfinite(end)]
    return ends or [(0, 1), (0, -1)]
