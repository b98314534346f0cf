"""Risk, minimax rules, invariance and large samples, against textbook formulas and SciPy."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import symbayes as sb

a, b, c, m, n, s, tau, theta, eps, S, x = sp.symbols("a b c m n s tau theta eps S x")
POINT = {a: 3.3, b: 2.7, c: 0.6, m: 0.8, n: 7, s: 1.15, tau: 1.9, theta: 0.37, eps: 0.2, S: 4, x: 3}
POISSON = {"prior": "theta ~ Gamma(a, b)", "likelihood": "x ~ Poisson(theta)"}
COIN = {"prior": "theta ~ Beta(a, b)", "likelihood": "x ~ Bernoulli(theta)"}
LIFE = {"prior": "theta ~ Gamma(a, b)", "likelihood": "x ~ Exponential(theta)"}
NORMAL = {"prior": "theta ~ Normal(m, sd=tau)", "likelihood": "x ~ Normal(theta, sd=s)"}
UNIFORM = {"prior": "theta ~ Pareto(a, m)", "likelihood": "x ~ Uniform(0, theta)"}
BURR = {"prior": "theta ~ Gamma(a, b)", "likelihood": "x ~ Density(theta*c*x^(c - 1)*(1 + x^c)^(-theta - 1), 0, oo)"}
WEIGHTED = "L(t, d) = (t - d)^2/(t*(1 - t))"


def verified(**keys):
    derivation = sb.derive(digits=20, **keys)
    assert derivation.verdict == "verified"
    return derivation


@pytest.mark.parametrize(
    ("problem", "result", "expected"),
    [
        (POISSON, "risk", (n * theta + (a - b * theta) ** 2) / (b + n) ** 2),
        (POISSON, "posterior_risk", (a + S) / (b + n) ** 2),
        (LIFE | {"estimator": "mle"}, "bias", theta / (n - 1)),
        (UNIFORM | {"estimator": "mle"}, "risk", 2 * theta**2 / ((n + 1) * (n + 2))),
        (UNIFORM | {"estimator": "2*mean(x)"}, "risk", theta**2 / (3 * n)),
        (NORMAL, "bayes_risk", 1 / (1 / tau**2 + n / s**2)),
        (NORMAL | {"estimator": "mean(x)", "risk_loss": "absolute"}, "risk", s * sp.sqrt(2 / (sp.pi * n))),
        (
            {"prior": "theta ~ IG(a, b)", "likelihood": "x ~ Exp(mean=theta)"},
            "bayes_risk",
            b**2 / ((a - 1) * (a - 2) * (a + n - 1)),
        ),
        (COIN, "minimax", (S + sp.sqrt(n) / 2) / (n + sp.sqrt(n))),
        (COIN | {"likelihood": "x ~ Binomial(n, theta)", "loss": WEIGHTED}, "minimax", x / n),
        (NORMAL, "minimax", S / n),
        (BURR | {"loss": "precautionary"}, "limit", theta),
        (LIFE | {"loss": "zero_one(eps)"}, "limit", eps * sp.coth(eps / theta)),
        (UNIFORM, "limit", sp.Max(m, theta)),
        (POISSON | {"loss": "squared_log", "estimand": "theta^2"}, "asymptotic_variance", 4 * theta**3),
        (COIN | {"loss": "absolute"}, "asymptotic_variance", theta * (1 - theta)),
        (UNIFORM | {"estimator": "2*mean(x)"}, "asymptotic_variance", theta**2 / 3),
        (
            {"prior": "theta ~ Uniform(a - 3, b)", "rule": "minimax", "loss": "quantile(c)"},
            "estimator",
            c * b + (1 - c) * (a - 3),
        ),
    ],
)
def test_formula(problem, result, expected):
    found = getattr(verified(**problem, find=result), result)
    assert float(found.subs(POINT)) == pytest.approx(float(expected.subs(POINT)), rel=1e-12)


def test_a_risk_with_no_closed_form_is_an_integral_and_a_number():
    assert verified(**LIFE, find="risk").risk.has(sp.Integral)
    number = verified(**LIFE, find="risk", values="a=2, b=1, theta=1.5, n=10").risk
    assert float(number) == pytest.approx(stats.gamma(10, scale=1 / 1.5).expect(lambda t: (12 / (1 + t) - 1.5) ** 2))


def test_the_risk_of_an_estimator_that_is_known_only_by_an_equation():
    derivation = sb.derive(
        **POISSON, loss="absolute", find="risk", values="a=2, b=1, theta=1.5, n=3", digits=12, check=False
    )
    totals = np.arange(60)
    expected = stats.poisson.pmf(totals, 4.5) @ abs(stats.gamma.median(2 + totals, scale=1 / 4) - 1.5)
    assert float(derivation.risk) == pytest.approx(expected, rel=1e-9)


def test_infinite_risks():
    zero = verified(**POISSON, estimator="mle", risk_loss="entropy")
    assert (zero.risk, "S = 0 has positive probability" in zero.text(300)) == (sp.oo, True)
    assert verified(**LIFE, estimator="mle", values="n=2, theta=1").risk == sp.oo


def test_what_does_not_exist_is_not_claimed():
    assert verified(**POISSON, find="minimax").minimax is None
    assert verified(**UNIFORM, estimator="mle", find="asymptotic_variance").asymptotic_variance is None


def test_consistency_cites_its_theorems_and_shows_the_chance_of_a_miss():
    derivation = verified(**POISSON, find="limit", values="a=2, b=5, theta=3")
    cited = {step.rule for step in derivation.steps if step.verdict == "cited"}
    assert cited == {"the law of large numbers", "Slutsky's theorem for a sum", "Slutsky's theorem for a quotient"}
    totals = np.arange(700)
    chance = stats.poisson.pmf(totals, 300) @ (abs(10 * (2 + totals) - 30 * 105) > 3 * 105)
    assert f"{chance:.4g}" in derivation.text()
    assert derivation.plot("consistency").axes[0].lines[0].get_ydata()[6] == pytest.approx(chance, rel=1e-6)


def test_a_prior_that_excludes_the_truth():
    derivation = verified(
        prior="theta ~ Uniform(0, 0.4)", likelihood="x ~ Bernoulli(theta)", find="limit", values="theta=0.7"
    )
    assert (derivation.limit, "inconsistent" in derivation.text()) == (sp.Rational(2, 5), True)


@pytest.mark.parametrize(
    ("problem", "change", "holds"),
    [
        (COIN | {"loss": "absolute"}, "log(theta/(1 - theta))", True),
        (POISSON | {"loss": "quantile(0.3)"}, "sqrt(theta)", True),
        (POISSON | {"loss": "quantile(0.3)"}, "1/theta", False),
        (POISSON | {"loss": "squared_log"}, "theta^3", True),
        (NORMAL, "2*theta + 1", True),
        (NORMAL, "exp(theta)", False),
        (LIFE | {"loss": "zero_one"}, "1/theta", False),
        ({"prior": "theta | y ~ any density p"}, "theta^3", False),
    ],
)
def test_invariance(problem, change, holds):
    assert verified(**problem, find=f"invariance({change})").invariance is holds


def test_every_result_can_be_claimed():
    right = {"risk": "(n*theta + (a - b*theta)^2)/(b + n)^2", "bayes_risk": "a/(b*(b + n))", "limit": "theta"}
    right |= {"posterior_risk": "(a + sum(x))/(b + n)^2", "invariance(theta^2)": False}
    wrong = {"bias": "(a + b*theta)/(b + n)", "asymptotic_variance": "theta^2", "invariance(1/theta)": True}
    claims = sb.derive(**POISSON, claims=right | wrong, digits=20).claims
    assert {name: entry["verdict"] for name, entry in claims.items()} == {
        **dict.fromkeys(right, "verified"),
        **dict.fromkeys(wrong, "refuted"),
    }
    assert "sign" in claims["bias"]["slip"]


def test_the_risk_is_plotted_against_the_parameter():
    line = sb.derive(**COIN, find="risk", values="a=1, b=1, n=4", check=False).plot("risk").axes[0].lines[0]
    assert line.get_ydata() == pytest.approx(np.full(len(line.get_xdata()), 1 / 36))


def test_slutskys_theorem_in_a_users_proof():
    proof = sb.Proof("The t statistic", assume="sigma > 0")
    error, spread = proof.suppose("X_n", "Normal(0, sigma^2)"), proof.suppose("S_n", "sigma")
    proof.slutsky(error, "/", spread)
    assert [step.verdict for step in proof.check().steps] == ["given", "given", "verified", "cited"]
    for first, op, second in ((error, "+", error), (spread, "/", error), (error, "/", proof.suppose("Y_n", "c"))):
        with pytest.raises(sb.Refusal, match="Slutsky"):
            proof.slutsky(first, op, second)
