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


GAMMA, NORMAL = "t ~ Gamma(2, 1)", {"prior": "t ~ Normal(0, 1)", "likelihood": "x ~ Normal(t, 1)"}


def mean_under(kernel, lower, upper):
    top, bottom = (integrate.quad(lambda t, k=k: t**k * kernel(t), lower, upper)[0] for k in (1, 0))
    return top / bottom


@pytest.mark.parametrize(
    ("density", "upper", "survival"),
    [
        ("t/x^2*exp(-1/x)*(1 - exp(-1/x))^(t - 1)", "oo", lambda x, t: (1 - np.exp(-1 / x)) ** t),
        ("t/(1 + exp(-x))*(2*exp(-x)/(1 + exp(-x)))^t", "oo", lambda x, t: (2 / (1 + np.exp(x))) ** t),
        ("2*t*(1 - x)*(x*(2 - x))^(t - 1)", "1", lambda x, t: 1 - (x * (2 - x)) ** t),
    ],
)
def test_a_life_test_of_an_exponentiated_law(density, upper, survival):
    keys = {"likelihood": f"x ~ Density({density}, 0, {upper})", "data": [0.2, 0.5], "sampling": "type2(4)"}
    derivation, xs = sb.derive(prior=GAMMA, **keys), np.array([0.2, 0.5])

    def kernel(t):
        slopes = survival(xs + 1e-20j, t).imag * 1e20
        return t * np.exp(-t) * slopes.prod() * survival(0.5, t) ** 2

    assert (float(derivation.estimator), derivation.verdict) == (pytest.approx(mean_under(kernel, 0, 90)), "verified")


def test_both_parameters_of_a_gompertz_law():
    xs, likelihood = np.array([0.5, 1.2, 2.3]), "x ~ Density(l*exp(k*x)*exp(-l/k*(exp(k*x) - 1)), 0, oo)"
    derivation = sb.derive(prior=["k ~ Gamma(2, 1)", "l ~ Gamma(2, 1)"], likelihood=likelihood, data=xs, estimand="k")
    truth = mean_under(lambda k: k * np.exp(k * (xs.sum() - 1)) / (1 + np.expm1(k * xs).sum() / k) ** 5, 0, 20)
    assert (float(derivation.estimator), derivation.verdict) == (pytest.approx(truth), "verified")


def test_a_function_with_a_pole_is_not_monotone():
    table = "t ~ Table({-1: 0.3, 1: 0.3, 2: 0.25, 4: 0.15})"
    assert sb.derive(prior=table, loss="absolute", find="invariance(1/t)").invariance is False
    median = sb.derive(prior="t ~ Uniform(-1, 3)", loss="absolute", estimand="1/t")
    assert (median.estimator, median.verdict) == (sp.Rational(1, 2), "verified")
    found, law = sb.derive(prior="t ~ Normal(1, 1)", estimand="1/t", find="interval(0.9)").interval, stats.norm(1)
    tails = [abs(law.cdf(1 / float(end)) - law.cdf(0)) for end in (found.start, found.end)]
    assert tails == pytest.approx([0.05, 0.05])


@pytest.mark.parametrize(
    ("prior", "loss", "value"),
    [("Density(exp(2*cos(t - 3)), -pi, pi)", "1 - cos(t - d)", 3), ("Uniform(0, 1)", "sin(t - d)^2", 0.5)],
)
def test_a_periodic_loss_is_minimised_over_one_period(prior, loss, value):
    derivation = sb.derive(prior=f"t ~ {prior}", loss=f"L(t, d) = {loss}")
    assert (float(derivation.estimator), derivation.verdict) == (value, "verified")


def test_a_risk_whose_diverging_term_drops_out():
    keys = {"prior": "t ~ Gamma(a, 1)", "likelihood": "x ~ Poisson(t)", "loss": "L(t, d) = (t - d)^2/t"}
    assert float(sb.derive(**keys, values="a=1", n=3, find="bayes_risk").bayes_risk) == pytest.approx(1 / 4)
    assert float(sb.derive(**keys, values="a=1", data=[0, 0], find="posterior_risk").posterior_risk) == 1 / 3


def test_a_pole_that_is_hardly_ever_met_makes_the_risk_infinite():
    assert sb.derive(**NORMAL, estimator="1/mean(x)", estimand="1/t", n=100, values="t=5").risk == sp.oo


@pytest.mark.parametrize(
    "keys",
    [
        {**NORMAL, "estimand": "indicator(t > 0)", "values": "t=0", "find": "limit"},
        {**NORMAL, "estimand": "abs(t)", "values": "t=0", "find": "asymptotic_variance"},
        {**NORMAL, "estimator": "n*mean(x)^2/(1 + n*mean(x)^2)", "values": "t=0", "find": "limit"},
        {"prior": GAMMA, "likelihood": "x ~ Exponential(mean=t)", "estimator": "n*min(x)", "find": "limit"},
        {"prior": GAMMA, **UNIFORM, "estimator": "mean(x) + max(x)/2", "find": "asymptotic_variance"},
    ],
)
def test_no_limit_is_claimed_where_the_argument_fails(keys):
    with pytest.raises(sb.Refusal, match=r"needs t != 0|not be derived|not derived"):
        sb.derive(**keys)


def test_a_posterior_quantile_is_asymptotically_shifted():
    derivation = sb.derive(**NORMAL, loss="quantile(0.9)", find="asymptotic_variance")
    assert derivation.verdict == "verified"
    assert "Normal(mean Φ⁻¹(0.9), var 1)" in derivation.text(columns=999)


def test_data_far_outside_a_bounded_prior():
    keys = {"prior": "t ~ Uniform(0, 1)", "likelihood": "x ~ Normal(t, 1)"}
    truths = [stats.truncnorm(-10 * m, 10 * (1 - m), m, 0.1).mean() for m in (-0.8, -2, 3)]
    np.testing.assert_allclose(sb.derive(**keys, check=False).function()(S=[-80, -200, 300], n=100), truths)
    assert float(sb.derive(**keys, data="n=100, sum(x)=-200").estimator) == pytest.approx(truths[1])
    coin = sb.derive(prior="t ~ Uniform(0.5, 1)", likelihood="x ~ Bernoulli(t)", data="n=1000, sum(x)=1")
    assert float(coin.estimator) == pytest.approx(mean_under(lambda t: t * (2 - 2 * t) ** 999, 0.5, 0.55))


def test_a_comparison_does_not_score_what_does_not_exist():
    keys = {"likelihood": "x ~ Exponential(rate=t)", "prior": "t ~ Jeffreys", "loss": "entropy", "mle": False}
    first, second = sb.compare(**keys, truths=[2], sizes=[1, 3]).risks.records
    assert (first["note"], second["risk"]) == ("the estimator needs n > 1.", pytest.approx(4))


def test_a_mixture_in_decimals_is_the_next_prior():
    keys = {"prior": "t ~ 0.5*PointMass(0) + 0.5*Normal(0, 1)", "likelihood": "x ~ Normal(t, 1)", "check": False}
    twice = sb.derive(**keys | {"prior": sb.derive(**keys, data=[2, 3]).posterior}, data=[4])
    assert float(twice.estimator) == pytest.approx(float(sb.derive(**keys, data=[2, 3, 4]).estimator))


def test_a_bias_of_zero_is_zero():
    keys = {"prior": GAMMA, "likelihood": "x ~ Poisson(t)", "estimator": "mean(x)"}
    assert sb.derive(**keys, claims={"bias": "0"}).verdict == "verified"
    assert sb.derive(**keys, claims={"bias": "t/10^40"}).verdict == "refuted"


@pytest.mark.parametrize(
    ("likelihood", "law"), [("StudentT(t, 0, 1)", stats.t), ("Lomax(t, t)", lambda t: stats.lomax(t, scale=t))]
)
def test_a_likelihood_that_levels_off(likelihood, law):
    xs = [0.8, 1.3, 0.4]
    derivation = sb.derive(prior="t ~ Lomax(3, 1)", likelihood=f"x ~ {likelihood}", data=xs)
    truth = mean_under(lambda t: (1 + t) ** -4 * law(t).pdf(xs).prod(), 0, np.inf)
    assert (float(derivation.estimator), derivation.verdict) == (pytest.approx(truth), "verified")


def test_no_single_exception_is_named_where_there_are_two():
    assert "except at" not in sb.derive(**NORMAL, estimator="mean(x)^2", find="limit", check=False).text()


def test_the_function_takes_the_least_of_tied_atoms():
    keys = {"prior": "p ~ Table({1/4: 0.5, 3/4: 0.5})", "likelihood": "x ~ Bernoulli(p)", "loss": "zero_one", "n": 2}
    assert sb.derive(**keys, check=False).function()(S=[0, 1, 2]).tolist() == [0.25, 0.25, 0.75]


def test_a_tail_that_falls_too_slowly_refutes_nothing():
    assert "refuted" not in {step.verdict for step in sb.derive(prior="t ~ Density(1/(t*log(t))^2, 2, oo)").steps}
