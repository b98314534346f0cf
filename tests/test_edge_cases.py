"""Results at the places where a formula stops being right. The values are derived by hand or by SciPy."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

import symbayes as sb

n, t = sp.symbols("n t")
UNIFORM = {"likelihood": "x ~ Uniform(0, t)"}


@pytest.mark.parametrize(
    ("keys", "claims"),
    [
        ({"prior": "t ~ Pareto(3, 100)", **UNIFORM}, {"estimator": "100*(n + 3)/(n + 2)"}),
        ({"prior": "t ~ Pareto(3, 10^6)", **UNIFORM}, {"posterior": "Pareto(n + 3, 10^6)"}),
        ({"prior": "t ~ Pareto(3, 0.01)", **UNIFORM}, {"estimator": "max(x)*(n + 3)/(n + 2)"}),
        ({"prior": "t ~ Pareto(a, m)", **UNIFORM}, {"limit": "t"}),
        ({"prior": "t ~ Uniform(-50, 50)", "likelihood": "x ~ Normal(t, 1)"}, {"estimator": "mean(x)"}),
        ({"prior": "t ~ Density(1, -900, oo)", "likelihood": "x ~ Normal(t, 1)"}, {"estimator": "mean(x)"}),
        ({"prior": "t ~ Uniform(0, 8)", "likelihood": "x ~ Poisson(t)", "loss": "zero_one"}, {"estimator": "mean(x)"}),
    ],
)
def test_a_claim_that_fails_only_far_away_is_refuted(keys, claims):
    derivation = sb.derive(**keys, claims=claims)
    assert [each["verdict"] for each in derivation.claims.values()] == ["refuted"]
    assert {step.verdict for step in derivation.steps} <= {"verified", "given", "cited"}


def test_the_condition_of_such_a_claim_is_named():
    keys = {"prior": "t ~ Pareto(3, 100)", **UNIFORM}
    wrong = sb.derive(**keys, claims={"estimator": "100*(n + 3)/(n + 2)"})
    assert wrong.claims["estimator"]["slip"] == "it holds only if maxᵢ xᵢ < 100"
    assert sb.derive(**keys, claims={"estimator": "max(100, max(x))*(n + 3)/(n + 2)"}).verdict == "verified"


def test_the_bayes_risk_over_a_table():
    keys = {"prior": "t ~ Table({-1: 0.5, 1: 0.5})", "likelihood": "x ~ Normal(t, 1)", "n": 1}
    derivation = sb.derive(**keys, find="bayes_risk")
    truth = integrate.quad(lambda x: (1 - np.tanh(x)) ** 2 * stats.norm.pdf(x, 1), -12, 14)[0]
    assert (float(derivation.bayes_risk), derivation.verdict) == (pytest.approx(truth), "verified")
    assert "0.44959950" in derivation.text()


def test_a_bounded_bayes_risk_is_not_called_infinite():
    keys = {"prior": "t ~ 0.5*PointMass(0) + 0.5*Normal(0, 1)", "likelihood": "x ~ Normal(t, 1)", "n": 1}
    assert sb.derive(**keys, find="bayes_risk", digits=12).bayes_risk != sp.oo


def test_a_power_whose_base_tends_to_one():
    keys = {"prior": "t ~ Gamma(2, 1)", "likelihood": "x ~ Exponential(rate=t)", "estimand": "exp(-2*t)"}
    derivation = sb.derive(**keys, find="limit, asymptotic_variance")
    assert (derivation.limit, derivation.asymptotic_variance) == (sp.exp(-2 * t), 4 * t**2 * sp.exp(-4 * t))
    assert derivation.verdict == "verified"


def test_a_switch_that_only_tends_to_zero_makes_no_cut():
    proof = sb.Proof("A chance", "Y ~ Gamma(10, 1)")
    proof.chain("P(abs(((Y + 1)/(Y + 3))^12 - 1) > 1/2)").then("=", "P(Y < 2/(2^(1/12) - 1) - 1)", "solve")
    assert proof.check().verdict == "verified"


def test_a_formula_that_holds_where_its_condition_just_fails():
    keys = {"prior": "t ~ Uniform(0, 1)", "likelihood": "x ~ Binomial(n, t)", "loss": "L(t, d) = (t - d)^2/(t*(1 - t))"}
    derivation = sb.derive(**keys, find="estimator, risk, minimax")
    assert (derivation.risk, str(derivation.minimax), derivation.verdict) == (1 / n, "x/n", "verified")
    assert derivation.function()(x=[0, 3, 10], n=10).tolist() == [0, 0.3, 1]


def test_the_function_past_the_range_of_a_double():
    f = sb.derive(prior="t ~ Table({-1: 0.5, 1: 0.5})", likelihood="x ~ Normal(t, 1)", check=False).function()
    np.testing.assert_allclose(f(S=2, n=[1, 2000]), np.tanh(2))
    f = sb.derive(prior="t ~ Density(1, 0, oo)", likelihood="x ~ Normal(t, 1)", check=False).function()
    assert f(S=-40, n=1) == pytest.approx(stats.truncnorm(40, np.inf, -40).mean())


def test_the_function_of_an_invalid_constant():
    f = sb.derive(prior="t ~ Gamma(2, b)", likelihood="x ~ Poisson(t)", check=False).function()
    np.testing.assert_equal(f(S=4, n=3, b=[-1, 1]), [np.nan, 1.5])


@pytest.mark.parametrize(
    ("prior", "likelihood", "keys", "result", "value"),
    [
        ("t ~ Jeffreys", "x ~ Rayleigh(t)", {"estimator": "mle"}, "asymptotic_variance", "t**2/4"),
        ("t ~ InverseGamma(a, b)", "x ~ Exp(mean=t)", {"loss": "L(t, d) = (d/t - 1)^2"}, "minimax", "S/(n + 1)"),
        ("t ~ Normal(0, 1)", "y[i] ~ Normal(t*u[i], 1)", {"data": {"y": [1, 3], "u": [1, 2]}}, "mle", "7/5"),
        ("t ~ Table({-1: 0.5, 1: 0.5})", "x ~ Normal(t, 1)", {}, "mle", "S/n"),
        (
            ["t ~ Jeffreys", "u ~ Jeffreys"],
            ["x ~ Exp(rate=t)", "y ~ Exp(rate=u)"],
            {"estimand": "t/u", "data": {"x": [1, 2, 3], "y": [1, 1]}},
            "estimator",
            "1",
        ),
    ],
)
def test_further_results(prior, likelihood, keys, result, value):
    derivation = sb.derive(prior=prior, likelihood=likelihood, **keys, find=result)
    assert (str(getattr(derivation, result)), derivation.verdict) == (value, "verified")


def test_the_densest_set_of_the_log_odds():
    found = sb.derive(prior="p ~ Beta(3, 5)", estimand="log(p/(1 - p))", find="hpd(0.9)").hpd
    p, law = 1 / (1 + np.exp(-np.array([float(found.start), float(found.end)]))), stats.beta(3, 5)
    low, high = law.pdf(p) * p * (1 - p)
    assert (np.diff(law.cdf(p))[0], low) == pytest.approx((0.9, high))
