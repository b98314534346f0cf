"""Seeded random models and losses, against direct minimisation with SciPy's densities and quadrature."""

import random

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import symbayes as sb

# Each model has a positive parameter: (prior, its law, likelihood, its law given θ).
MODELS = [
    ("Gamma(3.5, 2)", stats.gamma(3.5, scale=0.5), "Poisson(theta)", lambda t: stats.poisson(t)),
    ("Gamma(3.5, 2)", stats.gamma(3.5, scale=0.5), "Gamma(2.5, theta)", lambda t: stats.gamma(2.5, scale=1 / t)),
    ("InverseGamma(4, 3)", stats.invgamma(4, scale=3), "Normal(1, var=theta)", lambda t: stats.norm(1, np.sqrt(t))),
    ("Beta(3, 2.5)", stats.beta(3, 2.5), "Binomial(6, theta)", lambda t: stats.binom(6, t)),
    ("Beta(3, 2.5)", stats.beta(3, 2.5), "NegativeBinomial(2, theta)", lambda t: stats.nbinom(2, t)),
    ("LogNormal(0, sd=0.5)", stats.lognorm(0.5), "Weibull(2, theta)", lambda t: stats.weibull_min(2, scale=t)),
    ("Weibull(3, 2)", stats.weibull_min(3, scale=2), "Cauchy(theta, 1)", lambda t: stats.cauchy(t, 1)),
    ("Gamma(4, 2)", stats.gamma(4, scale=0.5), "Laplace(theta, 1)", lambda t: stats.laplace(t, 1)),
    ("Rayleigh(1.5)", stats.rayleigh(scale=1.5), "Beta(theta, 2)", lambda t: stats.beta(t, 2)),
    ("Pareto(3, 1)", stats.pareto(3), "Uniform(0, theta)", lambda t: stats.uniform(0, t)),
]
LOSSES = {
    "squared": lambda t, d: (t - d) ** 2,
    "absolute": lambda t, d: abs(t - d),
    "quantile(0.8)": lambda t, d: np.where(t >= d, 0.8 * (t - d), 0.2 * (d - t)),
    "zero_one(0.1)": lambda t, d: 1.0 * (abs(t - d) >= 0.1),
    "entropy": lambda t, d: d / t - np.log(d / t) - 1,
    "general_entropy(-0.7)": lambda t, d: (d / t) ** -0.7 + 0.7 * np.log(d / t) - 1,
    "linex(1.5)": lambda t, d: np.exp(1.5 * (d - t)) - 1.5 * (d - t) - 1,
    "precautionary": lambda t, d: (t - d) ** 2 / d,
    "squared_log": lambda t, d: np.log(t / d) ** 2,
    "L(t, d) = (1 - d/t)^2": lambda t, d: (1 - d / t) ** 2,
    "L(t, d) = abs(t - d)/t": lambda t, d: abs(t - d) / t,
    "L(t, d) = log(1 + (t - d)^2)": lambda t, d: np.log(1 + (t - d) ** 2),
    "L(t, d) = max(2*(t - d), (d - t)^2 - (t - d))": lambda t, d: np.maximum(2 * (t - d), (d - t) ** 2 - (t - d)),
}


def brute_force(prior, sampling, data, loss):
    theta = np.geomspace(prior.ppf(1e-9), min(prior.isf(1e-12), 300), 200_001)
    law = sampling(theta)
    density = law.pmf if hasattr(law, "pmf") else law.pdf
    weight = prior.pdf(theta) * np.prod([density(x) for x in data], axis=0)
    weight /= integrate.trapezoid(weight, theta)

    def risk(d):
        return integrate.trapezoid(loss(theta, d) * weight, theta)

    likely = theta[weight > weight.max() / 1000]
    grid = np.linspace(likely[0], likely[-1], 40)
    start = min(grid, key=risk)
    bounds = (max(start - grid[1] + grid[0], 1e-6), start + grid[1] - grid[0])
    return optimize.minimize_scalar(risk, bounds=bounds, options={"xatol": 1e-8}).x, risk


@pytest.mark.parametrize("seed", range(26))
def test_the_estimate_minimises_the_expected_loss(seed):
    prior, prior_law, likelihood, sampling = random.Random(seed).choice(MODELS)
    loss = list(LOSSES)[seed % len(LOSSES)]
    data = [round(float(x), 2) for x in sampling(prior_law.median()).rvs(4, random_state=seed)]
    derivation = sb.derive(prior=f"theta ~ {prior}", likelihood=f"x ~ {likelihood}", loss=loss, data=data, digits=20)
    expected, risk = brute_force(prior_law, sampling, data, LOSSES[loss])
    assert float(derivation.estimator) == pytest.approx(expected, rel=1e-2 if "zero_one" in loss else 3e-4)
    assert risk(float(derivation.estimator)) <= risk(expected) + 3e-4
    assert derivation.verdict == "verified"
