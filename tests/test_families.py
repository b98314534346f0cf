"""Each family's density and conventions, against SciPy."""

import math

import numpy as np
import pytest
from scipy import stats

import symbayes as sb
from symbayes.model.laws import FAMILIES

LAWS = {
    "Normal(0.3, sd=1.7)": stats.norm(0.3, 1.7),
    "Normal(0.3, var=2.5)": stats.norm(0.3, math.sqrt(2.5)),
    "Normal(0.3, precision=2.5)": stats.norm(0.3, 1 / math.sqrt(2.5)),
    "Normal(0.3, 1.7^2)": stats.norm(0.3, 1.7),
    "LogNormal(0.3, sd=0.7)": stats.lognorm(0.7, scale=math.exp(0.3)),
    "LogNormal(mu=0.3, var=0.7)": stats.lognorm(math.sqrt(0.7), scale=math.exp(0.3)),
    "Gamma(2.3, 1.7)": stats.gamma(2.3, scale=1 / 1.7),
    "Gamma(2.3, scale=1.7)": stats.gamma(2.3, scale=1.7),
    "InverseGamma(3.3, 1.7)": stats.invgamma(3.3, scale=1.7),
    "Beta(2.3, 3.7)": stats.beta(2.3, 3.7),
    "Exponential(1.7)": stats.expon(scale=1 / 1.7),
    "Exponential(mean=1.7)": stats.expon(scale=1.7),
    "Weibull(2.3, 1.7)": stats.weibull_min(2.3, scale=1.7),
    "Rayleigh(1.7)": stats.rayleigh(scale=1.7),
    "Laplace(0.3, 1.7)": stats.laplace(0.3, 1.7),
    "Cauchy(0.3, 1.7)": stats.cauchy(0.3, 1.7),
    "StudentT(4.3, 0.3, 1.7)": stats.t(4.3, 0.3, 1.7),
    "Uniform(-0.3, 1.7)": stats.uniform(-0.3, 2),
    "Pareto(3.3, 1.7)": stats.pareto(3.3, scale=1.7),
    "Lomax(3.3, 1.7)": stats.lomax(3.3, scale=1.7),
    "BetaBinomial(17, 2.3, 3.7)": stats.betabinom(17, 2.3, 3.7),
    "Poisson(3.7)": stats.poisson(3.7),
    "Bernoulli(0.37)": stats.bernoulli(0.37),
    "Binomial(17, 0.37)": stats.binom(17, 0.37),
    "Geometric(0.37, start=1)": stats.geom(0.37),
    "Geometric(0.37, start=0)": stats.geom(0.37, loc=-1),
    "NegativeBinomial(2.5, 0.37)": stats.nbinom(2.5, 0.37),
}


def test_every_family_is_listed_here():
    assert {law.partition("(")[0] for law in LAWS} == set(FAMILIES)


@pytest.mark.parametrize("law", LAWS)
def test_density(law):
    frozen = LAWS[law]
    posterior = sb.derive(prior=f"theta ~ {law}", find="posterior", check=False).posterior
    density = frozen.pmf if posterior.is_discrete else frozen.pdf
    for x in (*frozen.ppf([0.02, 0.3, 0.7, 0.98]), -7.0, 30.5):
        assert float(posterior.density(float(x))) == pytest.approx(density(x), rel=1e-9, abs=1e-300)
    assert [float(posterior.lower), float(posterior.upper)] == pytest.approx(frozen.support())


@pytest.mark.parametrize("law", LAWS)
def test_quantile_and_mean(law):
    frozen, prior = LAWS[law], f"theta ~ {law}"
    quantile = sb.derive(prior=prior, loss="quantile(0.71)", check=False).estimator
    assert float(quantile) == pytest.approx(frozen.ppf(0.71), rel=1e-9)
    if np.isfinite(frozen.mean()):
        mean = sb.derive(prior=prior)
        assert float(mean.estimator) == pytest.approx(frozen.mean(), rel=1e-12)
        assert mean.verdict == "verified"
    else:
        with pytest.raises(sb.Refusal, match="not finite"):
            sb.derive(prior=prior)
