"""Censored, unequal and paired samples, predictions and credible sets, against SciPy."""

import numpy as np
import pytest
from scipy import integrate, optimize, stats

import symbayes as sb

TIMES = np.array([0.4, 0.9, 1.7, 2.2])
WEIBULL = {"prior": "theta ~ Gamma(3, 2)", "likelihood": "x ~ Density(2*theta*x*exp(-theta*x^2), 0, oo)"}


def verified(**keys):
    derivation = sb.derive(**keys)
    assert derivation.verdict == "verified"
    return derivation


def posterior_mean(likelihood, prior=stats.gamma(3, scale=0.5)):  # noqa: B008
    def moment(k):
        return integrate.quad(lambda t: t**k * prior.pdf(t) * likelihood(t), 0, 30, epsabs=0)[0]

    return moment(1) / moment(0)


@pytest.mark.parametrize(
    ("keys", "failed", "surviving"),
    [
        ({"sampling": "right_censored(d)", "data": {"x": TIMES, "d": [1, 0, 1, 1]}}, [1, 0, 1, 1], [0, 1, 0, 0]),
        ({"sampling": "type2(7)", "data": TIMES}, 1, [0, 0, 0, 3]),
        ({"sampling": "progressive(R)", "data": {"x": TIMES, "R": [2, 0, 1, 3]}}, 1, [2, 0, 1, 3]),
        ({"sampling": "upper_records", "data": TIMES}, 1, [-1, -1, -1, 0]),
    ],
    ids=["right", "type2", "progressive", "records"],
)
def test_sampling_schemes(keys, failed, surviving):
    def likelihood(theta):
        law = stats.weibull_min(2, scale=theta**-0.5)
        return np.exp(np.sum(law.logpdf(TIMES) * failed + law.logsf(TIMES) * surviving))

    assert float(verified(**WEIBULL, **keys).estimator) == pytest.approx(posterior_mean(likelihood))


@pytest.mark.parametrize(
    "keys",
    [
        {"sampling": "upper_records", "data": [1, 3, 2]},
        {"sampling": "type2(2)", "data": [1, 2, 3]},
        {"sampling": "right_censored(d)", "data": {"x": [1, 2], "d": [1, 2]}},
        {"sampling": "progressive(R)", "data": {"x": [1, 2], "R": [1, -1]}},
    ],
)
def test_data_that_the_scheme_cannot_give(keys):
    with pytest.raises(sb.Refusal) as refusal:
        sb.derive(**WEIBULL, **keys)
    assert refusal.value.reason in ("impossible-data", "invalid-parameter")


def test_exposures():
    counts = np.array([1, 0, 4, 3])
    derivation = verified(
        prior="theta ~ Gamma(3, 2)", likelihood="x[i] ~ Poisson(theta*t[i])", data={"x": counts, "t": TIMES}
    )
    assert float(derivation.estimator) == pytest.approx(
        posterior_mean(lambda r: stats.poisson.pmf(counts, r * TIMES).prod())
    )


def test_stress_and_strength():
    derivation = verified(
        prior=["a ~ Gamma(2, 1)", "b ~ Gamma(3, 1)"],
        likelihood=["x ~ Exponential(rate=a)", "y ~ Exponential(rate=b)"],
        estimand="b/(a + b)",
        data={"x": [1, 2], "y": [0.5, 0.25, 0.25]},
    )
    expected = stats.betaprime(4, 6).expect(lambda ratio: 1 / (1 + ratio / 2))  # a/b is this ratio times 2/4
    assert float(derivation.estimator) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("prior", "likelihood", "find", "family", "expected"),
    [
        ("t ~ Gamma(2, 5)", "x ~ Poisson(t)", "predictive", "NegativeBinomial", stats.nbinom(4, 8 / 9).pmf),
        ("t ~ Gamma(2, 5)", "x ~ Exponential(rate=t)", "predictive", "Lomax", stats.lomax(5, scale=7).pdf),
        (
            "t ~ Beta(2, 5)",
            "x ~ Bernoulli(t)",
            "predictive(y ~ Binomial(6, t))",
            "BetaBinomial",
            stats.betabinom(6, 4, 6).pmf,
        ),
        (
            "t ~ InverseGamma(2, 5)",
            "x ~ Normal(0, var=t)",
            "predictive",
            "StudentT",
            stats.t(7, 0, (6 / 3.5) ** 0.5).pdf,
        ),
    ],
)
def test_named_predictions(prior, likelihood, find, family, expected):
    law = verified(prior=prior, likelihood=likelihood, data=[1, 0, 1], find=find).predictive
    assert (law.family, float(law.density(2))) == (family, pytest.approx(expected(2)))


def credible(prior, find):
    return [
        float(end) for pair in verified(prior=prior, find=find).to_dict()["results"][find]["intervals"] for end in pair
    ]


def test_equal_tails():
    assert credible("t ~ Gamma(4, 25)", "interval(0.9)") == pytest.approx(stats.gamma(4, scale=0.04).interval(0.9))


def test_the_highest_density_interval_is_the_shortest():
    law = stats.beta(3, 8)
    tail = optimize.brentq(lambda p: law.pdf(law.ppf(p)) - law.pdf(law.ppf(p + 0.9)), 1e-9, 0.1 - 1e-9)
    assert credible("t ~ Beta(3, 8)", "hpd(0.9)") == pytest.approx(law.ppf([tail, tail + 0.9]))


def test_the_highest_density_at_a_boundary_and_in_pieces():
    assert credible("t ~ Exponential(rate=2)", "hpd(0.9)") == pytest.approx([0, np.log(10) / 2])
    z = stats.norm.ppf(0.95)
    pieces = credible("t ~ 0.5*Normal(-9, 1) + 0.5*Normal(9, 1)", "hpd(0.9)")
    assert pieces == pytest.approx([-9 - z, -9 + z, 9 - z, 9 + z])


def test_the_credibility_form_appears_only_where_there_is_one():
    model = {"prior": "theta ~ Gamma(a, b)", "likelihood": "x ~ Poisson(theta)"}
    assert "credibility" in verified(**model).text()
    assert "credibility" not in verified(**model, loss="precautionary").text()
