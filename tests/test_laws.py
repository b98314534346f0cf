"""Tables, point masses, truncation, the Jeffreys prior and long series, against hand-derived values and SciPy."""

import mpmath
import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import symbayes as sb

R = sp.Rational
a, b, n, k, S, t0 = sp.symbols("a b n k S t0")


def verified(**keys):
    derivation = sb.derive(digits=20, **keys)
    assert derivation.verdict == "verified"
    return derivation


def test_a_two_headed_coin():
    coin = {"prior": "theta ~ Table({0.5: 0.9, 1: 0.1})", "likelihood": "x ~ Bernoulli(theta)"}
    heads = verified(**coin, data=[1, 1, 1])
    assert (heads.posterior.density(1), heads.posterior.density(0.7), heads.estimator) == (R(8, 17), 0, R(25, 34))
    assert verified(**coin, data=[1, 0, 1], loss="zero_one").estimator == R(1, 2)


def test_values_that_the_data_rule_out():
    dice = {"prior": "N ~ Table({4: 1/3, 6: 1/3, 8: 1/3})", "likelihood": "x ~ Mass(1/N, 1, N)"}
    assert verified(**dice, data=[6, 1]).estimator == R(6 * 64 + 8 * 36, 100)
    with pytest.raises(sb.Refusal, match=r"max\(x\) <= 8") as caught:
        sb.derive(**dice, data=[9])
    assert caught.value.reason == "impossible-data"


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        ("absolute", sp.Interval(1, R(5, 2))),
        ("quantile(0.6)", R(5, 2)),
        ("zero_one", 1),
        ("L(t, d) = sqrt(abs(t - d))", 1),
        ("entropy", 1 / (R(1, 2) + R(2, 25) + R(3, 40))),
    ],
)
def test_estimates_from_a_table(loss, expected):
    assert verified(prior="theta ~ Table({1: 0.5, 2.5: 0.2, 4: 0.3})", loss=loss).estimator == expected


def test_a_table_as_the_likelihood_is_summarised_by_counts():
    genotypes = "x ~ Table({0: (1 - theta)^2, 1: 2*theta*(1 - theta), 2: theta^2})"
    derivation = verified(prior="theta ~ Beta(2, 3)", likelihood=genotypes, data=[0, 1, 1, 2, 0])
    assert derivation.posterior.parameters == {"a": 6, "b": 9}


@pytest.mark.parametrize("x", [1.1, 3.4])
def test_spike_and_slab(x):
    keys = {
        "prior": "theta ~ 0.8*PointMass(0) + 0.2*Normal(0, sd=2)",
        "likelihood": "x ~ Normal(theta, 1)",
        "data": [x],
    }
    spike, slab = 0.8 * stats.norm.pdf(x), 0.2 * stats.norm.pdf(x, scale=5**0.5)
    share, rest = slab / (spike + slab), stats.norm(0.8 * x, 0.8**0.5)
    assert float(verified(**keys).estimator) == pytest.approx(share * rest.mean(), rel=1e-12)
    median = rest.isf(0.5 / share) if share * rest.sf(0) > 0.5 else 0
    assert float(verified(**keys, loss="absolute").estimator) == pytest.approx(median, rel=1e-10)


def test_a_mixture_of_conjugate_priors_stays_a_mixture():
    prior = "theta ~ 0.5*Beta(20, 20) + 0.5*Beta(30, 10)"
    derivation = verified(prior=prior, likelihood="x ~ Bernoulli(theta)", data="n=30, sum(x)=20")
    weights = np.array([special.beta(40, 30) / special.beta(20, 20), special.beta(50, 20) / special.beta(30, 10)])
    assert float(derivation.estimator) == pytest.approx(weights @ [4 / 7, 5 / 7] / weights.sum(), rel=1e-12)
    assert f"{weights[0] / weights.sum():.10f} Beta(40, 30)" in derivation.text(300)


def test_truncation():
    cut = verified(prior="theta ~ Truncated(Normal(1, sd=2), 0, 3)")
    assert float(cut.estimator) == pytest.approx(stats.truncnorm.mean(-0.5, 1, 1, 2), rel=1e-12)
    late = verified(
        prior="theta ~ Gamma(a, b)", likelihood="x ~ Truncated(Exponential(theta), t0, oo)", assume="t0 > 0"
    )
    assert sp.simplify(late.estimator - (a + n) / (b + S - n * t0)) == 0


@pytest.mark.parametrize(
    ("likelihood", "family", "parameters"),
    [
        ("Poisson(theta)", "Gamma", (S + R(1, 2), n)),
        ("Geometric(theta, start=1)", "Beta", (n, S - n + R(1, 2))),
        ("Exponential(mean=theta)", "InverseGamma", (n, S)),
        ("Density(theta*(1 + x)^(-theta - 1), 0, oo)", "Gamma", (n, S)),
    ],
)
def test_the_jeffreys_prior(likelihood, family, parameters):
    posterior = verified(prior="theta ~ Jeffreys", likelihood=f"x ~ {likelihood}", find="posterior").posterior
    assert (posterior.family, tuple(posterior.parameters.values())) == (family, parameters)


def test_the_jeffreys_prior_lives_wherever_a_typed_likelihood_is_valid():
    derivation = verified(
        prior="theta ~ Jeffreys", likelihood="x ~ Density((theta + 1)*x^theta, 0, 1)", find="posterior"
    )
    assert derivation.posterior.lower == -1


def test_power_tails_on_the_integers():
    tanks = {"prior": "N ~ Mass(1/N, 1, oo)", "likelihood": "x ~ Mass(1/N, 1, N)"}
    mean = sb.derive(**tanks, data=[17, 42, 8], check=False).estimator
    assert float(mean) == pytest.approx(special.zeta(3, 42) / special.zeta(4, 42), rel=1e-12)
    median = next(m for m in range(100, 400) if special.zeta(2, m + 1) <= special.zeta(2, 100) / 2)
    assert sb.derive(**tanks, data=[100], loss="absolute", check=False).estimator == median
    assert float(verified(prior="N ~ Mass(1/(N^3 + 1), 1, oo)").estimator) == pytest.approx(
        float(
            mpmath.nsum(lambda j: j / (j**3 + 1), [1, mpmath.inf])
            / mpmath.nsum(lambda j: 1 / (j**3 + 1), [1, mpmath.inf])
        )
    )


def test_a_sum_by_vandermondes_identity():
    urn = "N ~ Mass(gamma(N + a)*gamma(k - N + b)/(N!*(k - N)!), 0, k)"
    assert sp.simplify(verified(prior=urn, assume="a > 0, b > 0, k > 0").estimator - k * a / (a + b)) == 0


@pytest.mark.parametrize(("second", "median"), [("Normal(100, sd=2)", 100 / 3), ("Normal(3000, sd=5)", 500)])
def test_a_median_in_a_deep_valley_balances_the_tails(second, median):
    derivation = verified(prior=f"theta ~ 0.5*Normal(0, 1) + 0.5*{second}", loss="absolute")
    assert float(derivation.estimator) == pytest.approx(median, rel=1e-14)


def test_a_weight_that_is_off_by_a_hair_moves_that_median():
    prior = "theta ~ (1/2 + 10^-100)*Normal(0, 1) + (1/2 - 10^-100)*Normal(100, sd=2)"
    assert float(verified(prior=prior, loss="absolute").estimator) == pytest.approx(stats.norm.isf(2e-100), rel=1e-12)


@pytest.mark.parametrize(
    ("keys", "reason", "cause"),
    [
        ({"prior": "theta ~ Table({1: 0.5, 2: 0.4})"}, "invalid-parameter", "add up to 9/10"),
        ({"prior": "theta ~ Table({1: 0.5, 1: 0.5})"}, "bad-input", "once"),
        ({"prior": "theta ~ Truncated(Gamma(2, 1), -2, -1)"}, "invalid-parameter", "no mass"),
        ({"prior": "theta ~ Jeffreys"}, "bad-input", "likelihood"),
        ({"prior": "theta ~ Table({-1: 0.5, 2: 0.5})", "likelihood": "x ~ Poisson(theta)"}, "invalid-parameter", "-1"),
        ({"prior": "theta ~ 0.5*PointMass(0) + 0.5*Gamma(2, 1)", "loss": "entropy"}, "infinite-loss", "theta > 0"),
        ({"prior": "N ~ Mass(1/N, 1, oo)"}, "improper-posterior", "finite"),
    ],
)
def test_refusals(keys, reason, cause):
    with pytest.raises(sb.Refusal, match=cause) as caught:
        sb.derive(**keys)
    assert caught.value.reason == reason
