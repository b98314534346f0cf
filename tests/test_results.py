"""Results derived by hand, and problems that have none."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy as sp

import symbayes as sb

a, b, c, k, m, n, q, s, p, x, S, M, sigma, lam = sp.symbols("a b c k m n q s p x S M sigma lam")
POINT = dict(
    zip(
        (a, b, c, k, m, n, q, s, p, x, S, M, sigma, lam),
        map(sp.Rational, ["3.3", "4.7", ".6", "1.9", ".83", "7", ".31", ".65", ".37", "3", "4", "2.9", "1.15", "3.7"]),
        strict=True,
    )
)
PRECISION = 1 / s**2 + n / sigma**2
FORMULAS = [
    ("Beta(a, b)", "Bernoulli(theta)", "squared", (a + S) / (a + b + n)),
    ("Beta(a, b)", "Binomial(n, theta)", "entropy", (a + x - 1) / (a + b + n - 1)),
    ("Beta(a, b)", "Geometric(theta, start=0)", "squared_log", sp.exp(sp.digamma(a + n) - sp.digamma(a + b + n + S))),
    ("Normal(m, sd=s)", "Normal(theta, sigma^2)", "linex(c)", (m / s**2 + S / sigma**2 - c / 2) / PRECISION),
    ("InverseGamma(a, b)", "Exponential(mean=theta)", "zero_one", (b + S) / (a + n + 1)),
    ("Gamma(a, scale=b)", "Gamma(k, theta)", "precautionary", sp.sqrt((a + n * k) * (a + n * k + 1)) / (1 / b + S)),
    ("Pareto(a, m)", "Uniform(0, theta)", "quantile(q)", M * (1 - q) ** (-1 / (a + n))),
    ("Density(1/theta, 0, oo)", "Poisson(theta)", "L(t, d) = (t - d)^2/t", (S - 1) / n),
    ("Poisson(lam)", None, "linex(c)", lam * (1 - sp.exp(-c)) / c),
    ("Geometric(p, start=1)", None, "absolute", sp.Integer(2)),
    ("LogNormal(m, sd=s)", None, "L(t, d) = abs(t - d)/t", sp.exp(m - s**2)),
    ("Weibull(k, s)", None, "general_entropy(c)", s * sp.gamma(1 - c / k) ** (-1 / c)),
    ("Uniform(a, b)", None, "L(t, d) = piecewise((3*(t - d), t > d), (d - t, t <= d))", (a + 3 * b) / 4),
    (
        "Gamma(a, b)",
        "Exponential(theta)",
        "L(t, d) = exp(c*(d - t)) - c*(d - t) - 1",
        (a + n) / c * sp.log(1 + c / (b + S)),
    ),
    ("InverseGamma(a, b)", None, "L(t, d) = exp(c*(d/t - 1)) - c*(d/t - 1) - 1", b / c * (1 - sp.exp(-c / (a + 1)))),
    ("Normal(m, sd=s)", None, "L(t, d) = k*(t - d)^4", m),
    ("Gamma(a, b)", "Poisson(k*theta)", "squared", (a + S) / (b + n * k)),
    ("Gamma(a, b)", "Density(theta*k*x^(k - 1)*exp(-theta*x^k), 0, oo)", "squared", (a + n) / (b + S)),
    ("Gamma(a, b)", None, "L(t, d) = indicator(abs(log(t/d)) >= 1)", a / (b * sp.sinh(1))),
]


@pytest.mark.parametrize(("prior", "likelihood", "loss", "expected"), FORMULAS)
def test_formula(prior, likelihood, loss, expected):
    derivation = sb.derive(prior=f"theta ~ {prior}", likelihood=likelihood and f"x ~ {likelihood}", loss=loss)
    assert abs((derivation.estimator - expected).subs(POINT).evalf(40)) < 1e-35
    assert derivation.verdict == "verified"


R = sp.Rational
SETS = [
    ("Binomial(5, 0.5)", "absolute", sp.Interval(2, 3)),
    ("Poisson(7)", "zero_one", sp.FiniteSet(6, 7)),
    ("Poisson(3.5)", "zero_one(0.5)", sp.Interval.open(R(5, 2), R(7, 2))),
    ("Poisson(200.5)", "zero_one(0.2)", sp.Interval.open(R(999, 5), R(1001, 5))),
    ("Beta(0.5, 0.5)", "zero_one(0.1)", sp.FiniteSet(R(1, 10), R(9, 10))),
    ("Beta(2, 3)", "zero_one(0.75)", sp.Interval(R(1, 4), R(3, 4))),
    ("Beta(0.6, 0.3)", "zero_one", 1),
    ("Normal(0.3, 1)", "L(t, d) = (t - d)^2 + indicator(d > 0)", 0),
    ("Normal(1, 1)", "L(t, d) = indicator(t*d <= 0)", sp.Interval.open(0, sp.oo)),
    ("Normal(0, 1)", "L(t, d) = sqrt(abs(t - d))", 0),
    ("Gamma(2, 1)", "L(t, d) = (1 - d/t)^2", 0),
    ("0.5*Uniform(0, 1) + 0.5*Uniform(2, 3)", "absolute", sp.Interval(1, 2)),
    ("Poisson(100)", "absolute", 100),
    ("Cauchy(3, 2)", "absolute", 3),
    ("InverseGamma(1.5, 2)", "squared", 4),
    ("Pareto(1.0003, 0.1)", "squared", R(10003, 30)),
    ("Gamma(1.001, 2)", "entropy", R(1, 2000)),
    ("Beta(0.001, 0.002)", "squared", R(1, 3)),
]


@pytest.mark.parametrize(("law", "loss", "expected"), SETS)
def test_ties_ends_and_heavy_tails(law, loss, expected):
    derivation = sb.derive(prior=f"theta ~ {law}", loss=loss)
    assert derivation.estimator == expected
    assert derivation.verdict == "verified"


def test_values_that_break_a_sufficient_condition_still_get_their_answer():
    derivation = sb.derive(prior="theta ~ Uniform(a, b)", loss="precautionary", values="a=0, b=3")
    assert (derivation.estimator, derivation.verdict) == (sp.sqrt(3), "verified")


def test_a_narrow_component_far_from_the_rest_is_not_missed():
    spike = "k^(10^6)*theta^(10^6 - 1)*exp(-k*theta)/gamma(10^6)"
    derivation = sb.derive(prior=f"theta ~ Density(exp(-theta) + {spike}, 0, oo)", values="k=1000")
    assert (float(derivation.estimator), derivation.verdict) == (pytest.approx(500.5), "verified")


def test_no_successes_under_the_standardised_loss():
    keys = {"prior": "p ~ Beta(1, 1)", "likelihood": "k ~ Binomial(10, p)", "loss": "L(p, d) = (p - d)^2/(p*(1 - p))"}
    derivations = [sb.derive(**keys, data=[k]) for k in (0, 3, 10)]
    assert [(d.estimator, d.verdict) for d in derivations] == [(R(k, 10), "verified") for k in (0, 3, 10)]


def test_a_variance_can_be_called_sigma_squared():
    derivation = sb.derive(prior="σ² ~ InverseGamma(3, 2)", likelihood="x ~ Normal(0, σ²)", data=[1, -1])
    assert (derivation.estimator, derivation.verdict) == (1, "verified")
    assert r"\hat{\sigma}^2" in derivation.latex()


def test_the_median_under_a_vague_prior():
    keys = {"prior": "theta ~ Gamma(0.001, 0.001)", "likelihood": "x ~ Poisson(theta)", "data": [0, 0, 0], "digits": 20}
    derivation = sb.derive(**keys, loss="absolute")
    near_zero = (sp.gamma(R(1001, 1000)) / 2) ** 1000 / R(3001, 1000)  # F(d) = (Bd)^A/Γ(A + 1) to 300 digits
    assert (abs(derivation.estimator / near_zero.evalf(30) - 1) < 1e-18, derivation.verdict) == (True, "verified")


def test_an_infinite_variance_is_pointed_out():
    assert "infinite" in sb.derive(prior="theta ~ InverseGamma(1.5, 2)", check=False).text()


POISSON = {"likelihood": "x ~ Poisson(theta)"}
REFUSALS = [
    ("infinite-loss", {"prior": "theta ~ Gamma(1, 1)", **POISSON, "data": [0, 0], "loss": "entropy"}),
    ("infinite-loss", {"prior": "theta ~ Gamma(2, 1)", **POISSON, "data": [1, 1], "loss": "linex(-5)"}),
    ("infinite-loss", {"prior": "theta ~ LogNormal(0, sd=0.2)", "loss": "linex(-0.01)"}),
    ("infinite-loss", {"prior": "theta ~ Normal(0, 1)", "loss": "entropy"}),
    ("improper-posterior", {"prior": "theta ~ Density(1/theta, 0, oo)", **POISSON, "data": [0]}),
    ("no-minimiser", {"prior": "theta ~ Gamma(2, 1)", "loss": "L(t, d) = t*exp(-d)"}),
    ("impossible-data", {"prior": "theta ~ Uniform(0, 1)", "likelihood": "x ~ Uniform(0, theta)", "data": [2]}),
    ("impossible-data", {"prior": "p ~ Beta(1, 1)", "likelihood": "x ~ Bernoulli(p)", "data": "n=3, sum(x)=4"}),
    ("no-minimiser", {"prior": "theta ~ Normal(0.3, 1)", "loss": "L(t, d) = (t - d)^2 + indicator(d >= 0)"}),
    ("invalid-parameter", {"prior": "theta ~ Gamma(2, 1)", "likelihood": "x ~ Density(exp(-theta*x), 0, oo)"}),
    ("invalid-parameter", {"prior": "theta ~ Density(theta - 1/4, 0, 1)"}),
    ("invalid-parameter", {"prior": "theta ~ 0.5*Normal(0, 1) + 0.6*Normal(3, 1)"}),
    ("unsolved", {"prior": "theta ~ Gamma(3, 1)", "loss": "absolute", "seconds": 0}),
    ("invalid-parameter", {"prior": "theta ~ Normal(0, 1)", **POISSON}),
]


@pytest.mark.parametrize(("reason", "keys"), REFUSALS)
def test_refusal(reason, keys):
    with pytest.raises(sb.Refusal) as caught:
        sb.derive(**keys)
    assert caught.value.reason == reason
    assert pickle.loads(pickle.dumps(caught.value)).reason == reason


def test_the_users_letters_are_kept_and_never_reused():
    derivation = sb.derive(prior="lambda ~ Gamma(S, alpha_n)", likelihood="k ~ Poisson(lambda)", let={"K": "sum(k)"})
    assert derivation.estimator == (S + sp.Symbol("K")) / (sp.Symbol("alpha_n") + n)
    assert derivation.equation.lhs == sp.Symbol("lambda_hat")
    assert derivation.verdict == "verified"


def test_threads_do_not_share_a_precision(dna):
    with ThreadPoolExecutor(2) as pool:
        derivations = list(pool.map(lambda digits: sb.derive(dna, loss="squared_log", digits=digits), (15, 80)))
    assert [derivation.verdict for derivation in derivations] == ["verified"] * 2
    assert derivations[1].estimator == sp.exp(sp.Rational(11, 6) - sp.EulerGamma) / 25
