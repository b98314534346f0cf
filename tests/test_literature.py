"""Problems in the manner of textbooks and reliability papers, against direct quadrature in SciPy."""

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

import symbayes as sb

TIMES = [0.62, 1.48, 0.35, 2.21, 0.94, 1.17]
SHARES = [0.31, 0.58, 0.22, 0.74, 0.45]
COUNTS = [2, 5, 1, 3, 4]
INF = np.inf


def gamma(shape, rate):
    return stats.gamma(shape, scale=1 / rate).pdf


def squared(g=lambda t: t):
    return lambda mean: mean(g)


def linex(c, g=lambda t: t):
    return lambda mean: -np.log(mean(lambda t: np.exp(-c * g(t)))) / c


def entropy(c, g=lambda t: t):
    return lambda mean: mean(lambda t: g(t) ** -c) ** (-1 / c)


def quantile(q, lower, upper):
    return lambda mean: optimize.brentq(lambda d: mean(lambda t: 1, upper=d) - q, lower, upper, xtol=1e-13)


# name: (prior, likelihood, other keys, data, prior density, sampling density, range, the estimate from a mean)
PROBLEMS = {
    "kumaraswamy": (
        "Gamma(2, 1.5)", "Density(2*theta*x*(1 - x^2)^(theta - 1), 0, 1)", {"loss": "precautionary"}, SHARES,
        gamma(2, 1.5), lambda x, t: t * (1 - x**2) ** t, (0, INF), lambda mean: mean(lambda t: t**2) ** 0.5,
    ),
    "generalised exponential": (
        "Jeffreys", "Density(theta*exp(-x)*(1 - exp(-x))^(theta - 1), 0, oo)", {"loss": "linex(-0.5)"}, TIMES,
        lambda t: 1 / t, lambda x, t: t * (1 - np.exp(-x)) ** t, (0, 200), linex(-0.5),
    ),
    "generalised exponential rate": (
        "Gamma(2, 1)", "Density(2.5*theta*exp(-theta*x)*(1 - exp(-theta*x))^1.5, 0, oo)", {}, TIMES,
        gamma(2, 1), lambda x, t: t * np.exp(-t * x) * (1 - np.exp(-t * x)) ** 1.5, (0, INF), squared(),
    ),
    "lindley": (
        "Gamma(3, 2)", "Density(theta^2/(1 + theta)*(1 + x)*exp(-theta*x), 0, oo)", {"loss": "general_entropy(2)"},
        TIMES,
        gamma(3, 2), lambda x, t: t**2 / (1 + t) * np.exp(-t * x), (0, INF), entropy(2),
    ),
    "lindley reliability": (
        "Jeffreys", "Density(theta^2/(1 + theta)*(1 + x)*exp(-theta*x), 0, oo)",
        {"estimand": "(1 + theta/(1 + theta))*exp(-theta)"}, TIMES,
        lambda t: np.sqrt(2 / t**2 - 1 / (1 + t) ** 2), lambda x, t: t**2 / (1 + t) * np.exp(-t * x), (0, INF),
        squared(lambda t: (1 + t / (1 + t)) * np.exp(-t)),
    ),
    "log-logistic": (
        "Truncated(Normal(2, sd=1), 0, oo)", "Density(theta*x^(theta - 1)/(1 + x^theta)^2, 0, oo)",
        {"loss": "absolute"},
        TIMES, stats.norm(2, 1).pdf, lambda x, t: stats.fisk.pdf(x, t), (0, 30), quantile(0.5, 0.5, 6),
    ),
    "half-normal hazard scale": (
        "InverseGamma(3, 2)", "Truncated(Normal(0, var=theta), 0, oo)", {"estimand": "sqrt(theta)"}, TIMES,
        stats.invgamma(3, scale=2).pdf, lambda x, t: stats.halfnorm.pdf(x, scale=t**0.5), (0, INF), squared(np.sqrt),
    ),
    "inverse gaussian": (
        "Gamma(2, 1)", "Density(sqrt(theta/(2*pi*x^3))*exp(-theta*(x - 1)^2/(2*x)), 0, oo)", {"loss": "squared_log"},
        TIMES, gamma(2, 1), lambda x, t: t**0.5 * np.exp(-t * (x - 1) ** 2 / (2 * x)), (0, INF),
        lambda mean: np.exp(mean(np.log)),
    ),
    "nakagami": (
        "Jeffreys", "Density(8*x^3/theta^2*exp(-2*x^2/theta), 0, oo)", {"loss": "L(t, d) = (d/t - 1)^2"}, TIMES,
        lambda t: 1 / t, lambda x, t: t**-2 * np.exp(-2 * x**2 / t), (0, INF),
        lambda mean: mean(lambda t: 1 / t) / mean(lambda t: t**-2),
    ),
    "chen": (
        "Gamma(1.5, 2)", "Density(theta*0.5*x^(-0.5)*exp(theta*(1 - exp(sqrt(x))) + sqrt(x)), 0, oo)",
        {"estimand": "exp(theta*(1 - exp(1)))", "loss": "entropy"}, TIMES,
        gamma(1.5, 2), lambda x, t: t * np.exp(t * (1 - np.exp(x**0.5))), (0, 50),
        entropy(1, lambda t: np.exp(t * (1 - np.e))),
    ),
    "logarithmic series": (
        "Beta(2, 2)", "Mass(-theta^x/(x*log(1 - theta)), 1, oo)", {}, COUNTS,
        stats.beta(2, 2).pdf, lambda x, t: stats.logser.pmf(x, t), (0, 1), squared(),
    ),
    "zero-truncated binomial": (
        "Jeffreys", "Truncated(Binomial(6, theta), 1, 6)",
        {"prior": "theta ~ Beta(1/2, 1/2)", "loss": "quantile(0.9)"}, COUNTS,
        stats.beta(0.5, 0.5).pdf, lambda x, t: stats.binom.pmf(x, 6, t) / (1 - (1 - t) ** 6), (1e-9, 1),
        quantile(0.9, 0.1, 0.99),
    ),
    "negative binomial odds": (
        "Jeffreys", "NegativeBinomial(3, theta)", {"estimand": "(1 - theta)/theta"}, COUNTS,
        lambda t: 1 / (t * (1 - t) ** 0.5), lambda x, t: stats.nbinom.pmf(x, 3, t), (0, 1),
        squared(lambda t: (1 - t) / t),
    ),
    "four-parameter beta": (
        "Density((theta - 1)^2*(4 - theta)^1.5, 1, 4)", "Uniform(-1, theta)", {"loss": "entropy"}, SHARES,
        lambda t: (t - 1) ** 2 * (4 - t) ** 1.5, lambda x, t: 1 / (1 + t), (1, 4), entropy(1),
    ),
    "contaminated prior": (
        "0.9*Gamma(20, 10) + 0.1*Gamma(1, 0.2)", "Poisson(theta)", {"loss": "linex(1)"}, COUNTS,
        lambda t: 0.9 * gamma(20, 10)(t) + 0.1 * gamma(1, 0.2)(t), stats.poisson.pmf, (0, 60), linex(1),
    ),
    "mixing weight": (
        "Beta(1, 1)", "theta*Exponential(1) + (1 - theta)*Exponential(3)", {}, TIMES,
        lambda t: 1, lambda x, t: t * np.exp(-x) + (1 - t) * 3 * np.exp(-3 * x), (0, 1), squared(),
    ),
    "pareto minimum": (
        "Density(theta^2, 0, 1)", "Pareto(2, theta)", {"loss": "absolute"}, TIMES,
        lambda t: t**2, lambda x, t: t**2, (0, 0.35), quantile(0.5, 0.01, 0.35),
    ),
    "triangular window": (
        "Exponential(1)", "Uniform(theta - 2, theta + 2)", {}, TIMES,
        stats.expon.pdf, lambda x, t: 1, (0.21, 2.35), squared(),
    ),
    "generalised inverse gaussian prior": (
        "Density(theta^0.5*exp(-theta - 2/theta), 0, oo)", "Poisson(theta)", {"loss": "L(t, d) = (t - d)^2/t"}, COUNTS,
        lambda t: t**0.5 * np.exp(-t - 2 / t), stats.poisson.pmf, (0, 80), entropy(1),
    ),
    "exceedance": (
        "Normal(1, sd=2)", "LogNormal(theta, sd=0.8)", {"estimand": "1 - normal_cdf((log(2) - theta)/0.8)"}, TIMES,
        stats.norm(1, 2).pdf, lambda x, t: stats.norm.pdf(np.log(x), t, 0.8), (-9, 9),
        squared(lambda t: special.ndtr((t - np.log(2)) / 0.8)),
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", PROBLEMS)
def test_the_estimate_is_that_of_direct_quadrature(name):
    prior, likelihood, keys, data, prior_density, density, (lower, top), estimate = PROBLEMS[name]

    def total(f, upper):
        def weighted(t):
            return f(t) * prior_density(t) * np.prod([density(x, t) for x in data])

        return integrate.quad(weighted, lower, upper, epsabs=0, epsrel=1e-11, limit=300)[0]

    problem = {"prior": f"theta ~ {prior}", "likelihood": f"x ~ {likelihood}", "data": data} | keys
    derivation = sb.derive(**problem, digits=20)
    assert derivation.verdict == "verified"
    assert float(derivation.estimator) == pytest.approx(
        estimate(lambda f, upper=top: total(f, upper) / total(lambda t: 1, top)), rel=1e-8
    )
