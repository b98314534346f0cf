"""The named families as `scipy.stats` has them, whose parameters are shapes, a location and a scale."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from scipy import stats
from sympy import Expr

from ..numeric.vectorised import NotVectorised, vectorised
from .laws import FAMILIES, Law

# Each takes our parameters in their first spellings.
_FROZEN: dict[str, Callable[..., Any]] = {
    "Normal": stats.norm,
    "LogNormal": lambda mu, sd: stats.lognorm(sd, scale=np.exp(mu)),
    "Gamma": lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    "InverseGamma": lambda shape, scale: stats.invgamma(shape, scale=scale),
    "Beta": stats.beta,
    "Exponential": lambda rate: stats.expon(scale=1 / rate),
    "Weibull": lambda shape, scale: stats.weibull_min(shape, scale=scale),
    "Rayleigh": lambda scale: stats.rayleigh(scale=scale),
    "Laplace": stats.laplace,
    "Cauchy": stats.cauchy,
    "StudentT": stats.t,
    "Uniform": lambda lower, upper: stats.uniform(lower, upper - lower),
    "Pareto": lambda shape, minimum: stats.pareto(shape, scale=minimum),
    "Lomax": lambda shape, scale: stats.lomax(shape, scale=scale),
    "Poisson": stats.poisson,
    "Bernoulli": stats.bernoulli,
    "Binomial": lambda trials, p: stats.binom(np.int64(trials), p),
    "BetaBinomial": lambda trials, a, b: stats.betabinom(np.int64(trials), a, b),
    "Geometric": lambda p, start: stats.geom(p, loc=start - 1),
    "NegativeBinomial": stats.nbinom,
}


def frozen(law: Law, arrays: Mapping[Expr, Any]) -> Any:
    """A frozen distribution with these values for the law's symbols. Raises `NotVectorised` if there is none."""

    def value(expr: Expr) -> Any:
        return vectorised(expr)(arrays)

    if law.family in _FROZEN and not (family := FAMILIES[law.family]).is_added:
        spelt = zip(family.parameters, law.arguments, strict=True)
        return _FROZEN[family.name](*(value(parameter.as_first(*argument)) for parameter, argument in spelt))
    formula, ends = vectorised(law.density), {"a": value(law.lower), "b": value(law.upper)}
    if any(np.ndim(arrays[symbol]) for symbol in law.symbols & set(arrays)) or (law.atoms and not law.is_discrete):
        raise NotVectorised

    def density(self: Any, points: Any) -> Any:
        with np.errstate(all="ignore"):
            return np.nan_to_num(formula({**arrays, law.variable: points})) + 0 * points

    if law.atoms:
        atoms = np.array([value(atom) for atom in law.atoms])
        return stats.rv_discrete(values=(atoms, density(None, atoms))).freeze()
    base, method = (stats.rv_discrete, "_pmf") if law.is_discrete else (stats.rv_continuous, "_pdf")
    return type("typed", (base,), {method: density})(name="typed", **ends).freeze()
