"""Marginal posteriors and averaged losses, against textbook formulas and grids."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from corruptions import HAIR
from scipy import stats

import symbayes as sb
from symbayes.engine.derive import derive
from symbayes.notation.nodes import Compare, Times
from symbayes.proof.statements import Averaged, Marginal
from symbayes.read.problem import read_problem
from symbayes.verify.checker import Checker

X = np.array([1.23, 0.71, 2.94, 0.38, 1.67])
REFERENCE = {
    "prior": ["mu ~ Density(1, -oo, oo)", "sigma ~ Density(1/sigma, 0, oo)"],
    "likelihood": "x ~ Normal(mu, sd=sigma)",
}
WEIBULL = {
    "prior": ["k ~ Gamma(2, 1)", "lam ~ Gamma(3, 2)"],
    "likelihood": "x ~ Density(k*lam*x^(k - 1)*exp(-lam*x^k), 0, oo)",
}


def verified(**keys):
    derivation = sb.derive(digits=20, **keys)
    assert derivation.verdict == "verified"
    return derivation


def test_the_reference_prior_gives_students_interval():
    derivation = verified(**REFERENCE, estimand="mu", loss="quantile(0.975)", data=X)
    assert derivation.posterior.family == "StudentT"
    assert float(derivation.estimator) == pytest.approx(stats.t.ppf(0.975, 4, X.mean(), stats.sem(X)), rel=1e-10)


def test_normal_inverse_gamma_from_summaries_in_either_order():
    priors = ["mu | sigma^2 ~ Normal(1, var=sigma^2/2)", "sigma^2 ~ IG(3, 2)"]
    keys = {
        "likelihood": "x | mu, sigma^2 ~ N(mu, sigma^2)",
        "data": "n=5, sum(x)=7, sum(x^2)=14",
        "estimand": "sigma^2",
    }
    scale = 2 + (14 + 2 - sp.Rational(81, 7)) / 2
    assert verified(prior=priors, **keys).posterior.parameters == {"shape": sp.Rational(11, 2), "scale": scale}
    assert sb.derive(prior=priors[::-1], **keys, check=False).estimator == scale / sp.Rational(9, 2)


@pytest.mark.parametrize(
    ("estimand", "function"),
    [("k", lambda k, lam: k), ("lam", lambda k, lam: lam), ("exp(-lam*2^k)", lambda k, lam: np.exp(-lam * 2**k))],
)
def test_weibull_with_both_parameters_unknown(estimand, function):
    k, lam = np.meshgrid(np.linspace(0, 8, 900)[1:], np.linspace(0, 6, 900)[1:])
    weight = stats.gamma.pdf(k, 2) * stats.gamma.pdf(lam, 3, scale=0.5)
    weight *= np.prod([k * lam * x ** (k - 1) * np.exp(-lam * x**k) for x in X], axis=0)
    expected = (function(k, lam) * weight).sum() / weight.sum()
    assert float(verified(**WEIBULL, estimand=estimand, data=X).estimator) == pytest.approx(expected, rel=1e-7)


def test_both_ends_of_a_uniform_law():
    priors = ["a ~ Density(1, -oo, oo)", "b ~ Density(1/(b - a), a, oo)"]
    derivation = verified(prior=priors, likelihood="x ~ Uniform(a, b)", estimand="b", data=X)
    assert float(derivation.estimator) == pytest.approx(2.94 + (2.94 - 0.38) / 3)


def test_a_table_above_a_gamma_prior():
    keys = {"prior": ["k ~ Table({1: 0.5, 3: 0.5})", "theta ~ Gamma(k, 1)"], "likelihood": "x ~ Poisson(theta)"}
    odds = stats.nbinom.pmf(7, 3, 1 / 4) / stats.nbinom.pmf(7, 1, 1 / 4)
    assert float(verified(**keys, estimand="k", data=[1, 4, 2]).estimator) == pytest.approx((1 + 3 * odds) / (1 + odds))
    mean = (8 + 10 * odds) / 4 / (1 + odds)
    assert float(verified(**keys, estimand="theta", data=[1, 4, 2]).estimator) == pytest.approx(mean)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"estimand": "mu", "data": [1.5]}, "improper-posterior"),
        ({"estimand": "sigma", "data": [2, 2, 2]}, "improper-posterior"),
        ({"estimand": "mu", "data": [1, 2]}, "infinite-loss"),
        ({"estimand": "mu*sigma", "data": [-1, 0, 1]}, "infinite-loss"),  # its mean given σ is 0
        ({"estimand": "mu", "data": "n=5, sum(x)=7, sum(x^2)=1"}, "impossible-data"),
        ({}, "bad-input"),
    ],
)
def test_refusals(keys, reason):
    with pytest.raises(sb.Refusal) as caught:
        sb.derive(**REFERENCE, **keys)
    assert caught.value.reason == reason


def test_a_wrong_marginal_or_average_is_refuted():
    keys = {"prior": ["s ~ Density(1/s, 0, oo)", "mu ~ Density(1, -oo, oo)"], "estimand": "mu + s"}
    proof = derive(read_problem(keys | {"likelihood": "x ~ Density(exp((mu - x)/s)/s, mu, oo)"}, Path()))
    checker, theta, estimate = Checker(proof), proof.problem.parameter, proof.problem.estimate
    marginal, averaged = (
        next(s for s in proof.steps if isinstance(s.statement, kind)) for kind in (Marginal, Averaged)
    )
    assert [checker.judge(step).outcome for step in (marginal, averaged)] == ["verified", "verified"]
    stated = marginal.statement
    for wrong in (
        replace(stated, weight=Times(stated.weight, sp.exp((HAIR - 1) * theta))),
        replace(stated, support=(*stated.support, Compare(theta**2, ">", sp.Rational(1, 100)))),
    ):
        assert checker.judge(replace(marginal, statement=wrong)).outcome == "refuted"
    wrong = replace(
        averaged, statement=replace(averaged.statement, loss=averaged.statement.loss + (HAIR - 1) * estimate)
    )
    body = tuple(
        replace(block, text=tuple(wrong if item is averaged else item for item in block.text))
        if hasattr(block, "text")
        else block
        for block in proof.body
    )
    assert Checker(replace(proof, body=body)).judge(wrong).outcome == "refuted"
