"""Derivations as parts of programs: arrays, other values, SciPy's laws and pickles."""

import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
import sympy as sp
import sympy.stats
from scipy import integrate, optimize, special, stats

import symbayes as sb

POISSON = {"prior": "theta ~ Gamma(alpha, beta)", "likelihood": "x ~ Poisson(theta)"}


def quick(**keys):
    return sb.derive(**keys, check=False)


def test_the_function_takes_statistics_or_samples():
    f = quick(**POISSON, values={"alpha": 2}).function()
    samples = np.random.default_rng(0).poisson(3, (50, 7))
    np.testing.assert_allclose(f(samples, beta=5), (2 + samples.sum(axis=1)) / 12)
    np.testing.assert_allclose(f(S=[0, 4], n=[[1], [3]], beta=1), [[1, 3], [0.5, 1.5]])
    assert f([1, 2], beta=1) == pytest.approx(5 / 3)


def test_a_ratio_of_gamma_functions_keeps_its_digits():
    f = quick(**POISSON, loss="general_entropy(1/2)").function()
    assert f(S=3, n=4, alpha=2, beta=1) == pytest.approx((special.gamma(5) / special.gamma(4.5)) ** 2 / 5)
    assert f(S=1e12, n=1e12, alpha=2, beta=1) == pytest.approx((1e12 + 1.25) / (1e12 + 1), rel=1e-14)


def test_the_function_is_nan_where_the_estimator_does_not_exist():
    values = quick(**POISSON, loss="entropy").function()(S=[0, 3], n=2, alpha=0.5, beta=1)
    assert math.isnan(values[0])
    assert values[1] == pytest.approx(2.5 / 3)


def test_the_function_of_a_quantile():
    values = quick(**POISSON, loss="quantile(q)").function()(S=[1, 9], n=3, alpha=2, beta=1, q=0.3)
    np.testing.assert_allclose(values, stats.gamma([3, 11], scale=1 / 4).ppf(0.3))


def test_the_function_without_a_closed_form():
    f = quick(prior="mu ~ Normal(0, 1)", likelihood="x ~ Cauchy(mu, 1)").function()

    def moment(k, xs):
        return integrate.quad(lambda m: m**k * stats.norm.pdf(m) * stats.cauchy.pdf(xs, m).prod(), -12, 12)[0]

    samples = np.array([[0.5, 2.0], [-1.0, 0.25]])
    np.testing.assert_allclose(f(samples), [moment(1, xs) / moment(0, xs) for xs in samples], rtol=1e-7)


def test_the_function_of_an_equation():
    f = quick(prior="p ~ Beta(a, b)", likelihood="x ~ Bernoulli(p)", loss="L(t, d) = abs(t - d)*t").function()
    assert f(S=3, n=10, a=2, b=2) == pytest.approx(stats.beta(6, 9).median())


@pytest.mark.parametrize(("given", "words"), [({"S": 1}, "give"), ({"S": 1, "n": 2, "gamma": 1}, "has no gamma")])
def test_the_function_names_what_is_wrong(given, words):
    with pytest.raises(sb.Refusal, match=words):
        quick(**POISSON, values={"alpha": 1, "beta": 1}).function()(**given)


def test_at_puts_numbers_in():
    general = sb.derive(**POISSON, find=["estimator", "risk"])
    particular = general.at(data=[1, 0, 4], alpha=2, beta=5, theta=1.5)
    assert (particular.estimator, particular.verdict) == (sp.Rational(7, 8), "verified")
    assert particular.risk == sp.Rational(139, 256)  # (nθ + (α − βθ)²)/(β + n)²
    assert particular.at(alpha=3).estimator == 1
    assert general.estimator.free_symbols


def test_at_refuses_numbers_that_break_a_condition():
    with pytest.raises(sb.Refusal) as refusal:
        sb.derive(**POISSON, loss="entropy").at(data=[0], alpha=0.5, beta=1)
    assert refusal.value.reason == "infinite-loss"


@pytest.mark.parametrize(
    "law",
    [
        stats.norm(1, 2),
        stats.lognorm(0.5, scale=3),
        stats.gamma(3, scale=0.25),
        stats.chi2(5),
        stats.invgamma(4, scale=2),
        stats.beta(2, 3.5),
        stats.expon(scale=4),
        stats.weibull_min(1.5, scale=2),
        stats.rayleigh(scale=3),
        stats.laplace(1, 2),
        stats.t(5, 1, 2),
        stats.uniform(1, 3),
        stats.pareto(3, scale=2),
        stats.lomax(3, scale=2),
        stats.halfnorm(scale=2),
        stats.truncnorm(-1, 2, 1, 3),
        stats.poisson(2.5),
        stats.bernoulli(0.3),
        stats.binom(7, 0.3),
        stats.betabinom(7, 2, 3),
        stats.geom(0.3),
        stats.nbinom(3, 0.4),
    ],
    ids=lambda law: law.dist.name,
)
def test_a_law_of_scipy_goes_there_and_back(law):
    derivation = quick(prior=law)
    assert float(derivation.estimator) == pytest.approx(law.mean())
    points = law.ppf([0.2, 0.7])
    np.testing.assert_allclose(derivation.posterior.scipy().cdf(points), law.cdf(points), rtol=1e-6)


@pytest.mark.parametrize(
    "variable",
    [
        sympy.stats.Gamma("theta", 3, 2),
        sympy.stats.Normal("theta", 1, 2),
        sympy.stats.Weibull("theta", 2, 3),
        sympy.stats.Exponential("theta", 4),
        sympy.stats.Pareto("theta", 2, 3),
        sympy.stats.Maxwell("theta", 2),
        sympy.stats.Die("theta", 4),
    ],
    ids=lambda variable: type(variable.pspace.distribution).__name__,
)
def test_a_law_of_sympy_is_a_prior(variable):
    assert float(quick(prior=variable).estimator) == pytest.approx(float(sympy.stats.E(variable)))


def test_a_support_that_sympy_has_wrong():
    assert quick(prior=sympy.stats.Kumaraswamy("theta", 2, 3)).estimator == sp.Rational(16, 35)
    with pytest.raises(sb.Refusal, match="does not fit its support"):
        quick(prior=sympy.stats.Frechet("theta", 3, 1, 2))


def test_a_shifted_law_of_scipy_is_not_misread():
    with pytest.raises(sb.Refusal, match="shifted"):
        quick(prior=stats.gamma(3, 2))


def test_a_law_of_scipy_belongs_to_the_unknown_of_the_likelihood():
    derivation = quick(prior=stats.gamma(2, scale=0.2), likelihood="x ~ Poisson(rate)", data=[1, 1])
    assert derivation.estimator == sp.Rational(4, 7)


@pytest.mark.parametrize(
    "prior", ["theta ~ Gamma(2, 5)", "theta ~ 0.3*Gamma(2, 5) + 0.7*Gamma(9, 2)", "theta ~ LogNormal(0, sd=1)"]
)
def test_updating_twice_is_updating_once(prior):
    model = {"likelihood": "x ~ Poisson(theta)"}
    first = quick(prior=prior, **model, data=[1, 3])
    second = sb.derive(prior=first.posterior, **model, data=[0, 4, 2])
    assert second.verdict == "verified"
    assert float(second.estimator) == pytest.approx(float(quick(prior=prior, **model, data=[1, 3, 0, 4, 2]).estimator))


def test_a_posterior_in_symbols_is_a_prior():
    second = quick(prior=quick(**POISSON).posterior, likelihood="x ~ Poisson(theta)")
    assert str(second.estimator) == "(S + S_0 + alpha)/(beta + n + n_0)"


def test_an_unnamed_posterior_in_scipy():
    posterior = quick(prior="theta ~ LogNormal(0, sd=1)", likelihood="x ~ Poisson(theta)", data=[2, 3]).posterior

    def mass(upper):
        return integrate.quad(lambda t: stats.lognorm.pdf(t, 1) * t**5 * np.exp(-2 * t), 0, upper)[0]

    assert posterior.scipy().median() == pytest.approx(optimize.brentq(lambda t: mass(t) - mass(60) / 2, 0.1, 9))


def test_a_derivation_pickles_into_another_process():
    derivation = sb.derive(**POISSON, loss="absolute", values={"alpha": 2, "beta": 5}, data=[1, 2])
    program = "import pickle, sys; d = pickle.load(sys.stdin.buffer); print(ascii((d.latex(), d.at(beta=1).verdict)))"
    run = subprocess.run([sys.executable, "-c", program], input=pickle.dumps(derivation), capture_output=True)
    assert run.stdout.decode().strip() == ascii((derivation.latex(), "verified")), run.stderr.decode()


def test_used_objects_and_refusals_pickle():
    derivation = quick(**POISSON, values={"alpha": 2, "beta": 5})
    f = derivation.function()
    assert f(S=3, n=5) == pickle.loads(pickle.dumps(f))(S=3, n=5) == 0.5
    assert str(derivation.posterior) == str(pickle.loads(pickle.dumps(derivation)).posterior)
    refusal = pickle.loads(pickle.dumps(sb.Refusal("unsolved", "why.", "prior")))
    assert (refusal.reason, refusal.key) == ("unsolved", "prior")
