"""The posterior Gamma(4, 25), under each loss. The expected values are derived by hand."""

import mpmath
import pytest
import sympy as sp

import symbayes as sb

alpha, beta, n, S, c, eps, theta_hat = sp.symbols("alpha beta n S c eps theta_hat")
A, B = alpha + S, beta + n
MODEL = {"prior": "theta ~ Gamma(alpha, beta)", "likelihood": "x ~ Poisson(theta)"}
TABLE = {
    "squared": (sp.Rational(4, 25), A / B),
    "entropy": (sp.Rational(3, 25), (A - 1) / B),
    "zero_one(eps)": (
        eps * sp.coth(25 * eps / 3),
        sp.Piecewise((eps * sp.coth(B * eps / (A - 1)), A > 1), (eps, True)),
    ),
    "zero_one": (sp.Rational(3, 25), sp.Piecewise(((A - 1) / B, A > 1), (0, True))),
    "linex(c)": (4 / c * sp.log(1 + c / 25), A / c * sp.log(1 + c / B)),
    "L(t, d) = (t - d)^2/(t*d)": (sp.sqrt(12) / 25, sp.sqrt(A * (A - 1)) / B),
}


@pytest.mark.parametrize("loss", TABLE)
def test_estimate_is_exact_and_verified(dna, loss):
    derivation = sb.derive(dna, loss=loss)
    assert derivation.estimator == TABLE[loss][0]
    assert derivation.verdict == "verified"
    assert repr(derivation.posterior) == "Gamma(shape=4, rate=25)"


@pytest.mark.parametrize("loss", TABLE)
def test_general_formula(loss):
    estimator = sb.derive(**MODEL, loss=loss, check=False).estimator
    for shape in (sp.Rational(27, 10), *[sp.Rational(3, 10)] * loss.startswith("zero_one")):
        point = {alpha: shape, beta: sp.Rational(13, 10), n: 6, S: 0, c: -sp.Rational(3, 5), eps: sp.Rational(1, 7)}
        assert abs((estimator - TABLE[loss][1]).subs(point).evalf(40)) < 1e-35


def test_median_to_fifty_digits(dna):
    derivation = sb.derive(dna, loss="absolute")
    (value,) = derivation.to_dict()["results"]["estimator"]["values"]
    assert value.startswith("0.14688242995403584415789384294825")
    with mpmath.workdps(70):
        assert abs(mpmath.gammainc(4, 0, 25 * mpmath.mpf(value), regularized=True) - 0.5) < 1e-49
    assert derivation.verdict == "verified"
    assert isinstance(derivation.estimator, sp.Float)


def test_median_in_symbols_is_its_defining_equation():
    equation = sb.derive(**MODEL, loss="absolute", check=False).estimator
    assert equation.rhs == sp.S.Half
    at_median = equation.lhs.subs({alpha: 2, beta: 5, n: 20, S: 2, theta_hat: sp.Float("0.146882429954036")})
    assert float(at_median) == pytest.approx(0.5)


@pytest.mark.parametrize(("loss", "condition"), [("entropy", "alpha + sum(x) > 1"), ("linex(c)", "c > -(beta + n)")])
def test_the_engine_finds_the_conditions(loss, condition):
    assert sb.derive(**MODEL, loss=loss, check=False).to_dict()["conditions"] == [condition]


def test_window_condition_equates_the_density_at_both_ends(dna):
    equation = sb.derive(dna, loss="zero_one(eps)", check=False).equation
    density = 25**4 / sp.Integer(6) * theta_hat**3 * sp.exp(-25 * theta_hat)
    assert equation.lhs == density.subs(theta_hat, theta_hat - eps)
    assert equation.rhs == density.subs(theta_hat, theta_hat + eps)


def test_a_huge_sample_needs_only_its_summaries(dna):
    derivation = sb.derive(dna, data={"n": 10**9, "sum(x)": 3141592653}, loss="linex(2)")
    with mpmath.workdps(60):
        expected = mpmath.mpf(3141592655) / 2 * mpmath.log1p(mpmath.mpf(2) / (10**9 + 5))
        assert abs(mpmath.mpf(derivation.to_dict()["results"]["estimator"]["values"][0]) - expected) < 1e-48
    assert derivation.verdict == "verified"
