"""Theorems about every distribution, and distributions with several modes."""

from dataclasses import replace
from pathlib import Path

import pytest
import sympy as sp
from scipy import optimize, stats

import symbayes as sb
from symbayes.engine.derive import derive
from symbayes.notation.nodes import Expectation, Mode
from symbayes.proof.statements import Minimises
from symbayes.read.problem import read_problem
from symbayes.verify.checker import Checker

theta, d, c, q, eps, A, B = sp.symbols("theta theta_hat c q eps A B")
p, w = sp.Function("p"), sp.Function("w")


def mean(function, lower=-sp.oo, upper=sp.oo):
    return sp.Integral(function * p(theta), (theta, lower, upper))


@pytest.mark.parametrize(
    ("law", "loss", "estimator"),
    [
        ("any density p", "linex(c)", -sp.log(mean(sp.exp(-c * theta))) / c),
        ("any density p", "entropy", 1 / mean(1 / theta, 0)),
        ("any density p on (A, B)", "L(t, d) = w(t)*(t - d)^2", mean(w(theta) * theta, A, B) / mean(w(theta), A, B)),
        (
            "any density p on (0, oo)",
            "L(t, d) = (t - d)^2/(t*d)",
            sp.sqrt(mean(theta, 0)) / sp.sqrt(mean(1 / theta, 0)),
        ),
        ("any density p on (A, B)", "quantile(q)", sp.Eq(mean(1, A, d), q)),
        ("any unimodal density p", "zero_one(eps)", sp.Eq(p(d - eps), p(d + eps))),
        ("any density p", "L(t, d) = 3*indicator(t < d - 1) + indicator(t > d + 2)", sp.Eq(3 * p(d - 1), p(d + 2))),
        (
            "any density p on (0, oo)",
            "L(t, d) = indicator(t < d/2) + indicator(t > 3*d)",
            sp.Eq(p(d / 2) / 2, 3 * p(3 * d)),
        ),
    ],
)
def test_general_rule(law, loss, estimator):
    derivation = sb.derive(prior=f"theta ~ {law}", loss=loss)
    assert derivation.estimator == estimator
    assert derivation.verdict == "verified"


def test_a_window_as_wide_as_the_support():
    derivation = sb.derive(prior="theta ~ any density p on (0, 1)", loss="zero_one(0.75)")
    assert (derivation.estimator, derivation.verdict) == (sp.Interval(sp.Rational(1, 4), sp.Rational(3, 4)), "verified")


def test_a_maximum_is_not_offered_as_best():
    with pytest.raises(sb.Refusal, match="no minimum"):
        sb.derive(prior="theta ~ any density p", loss="L(t, d) = -(t - d)^2")


def test_a_capped_square_is_split_at_both_its_kinks():
    derivation = sb.derive(prior="theta ~ any density p", loss="L(t, d) = min((t - d)^2, 1)", digits=20)
    at = {d: sp.Rational(1, 2)}
    slope = derivation.equation.lhs.replace(p, lambda x: sp.exp(-(x**2))).subs(at)
    assert float(slope) == pytest.approx(
        float(sp.Integral(2 * (d - theta) * sp.exp(-(theta**2)), (theta, d - 1, d + 1)).subs(at))
    )
    assert derivation.verdict == "verified"


def test_the_zero_one_proof_states_its_hypotheses():
    derivation = sb.derive(prior="theta | y ~ any density p on (A, B)", loss="zero_one", check=False)
    text = " ".join(derivation.text().split())
    for expected in (
        "A + ε < θ̂ < B − ε",
        "p(θ̂ − ε | y) = p(θ̂ + ε | y)",
        "p′(θ̂ − ε | y) − p′(θ̂ + ε | y)",
        "that p is unimodal",
    ):
        assert expected in text


@pytest.mark.parametrize(
    ("law", "outcome"), [("any symmetric unimodal density p", "verified"), ("any unimodal density p", "refuted")]
)
def test_witnesses_tell_the_mean_from_the_mode(law, outcome):
    proof = derive(read_problem({"prior": f"theta ~ {law}"}, Path()))
    (closing,) = (step for step in proof.steps if isinstance(step.statement, Minimises))
    assert closing.statement.value == Expectation(theta, theta)
    verdict = Checker(proof).judge(replace(closing, statement=replace(closing.statement, value=Mode())))
    assert verdict.outcome == outcome
    assert outcome == "verified" or "skewed" in verdict.counterexample["density"]


MIXTURE = "theta ~ 0.38*Normal(1, 1) + 0.62*Normal(4, 1)"


def test_turning_points():
    derivation = sb.derive(prior=MIXTURE, loss="zero_one")
    assert [float(each.estimate) for each in derivation.candidates] == pytest.approx(
        [1.06457916435783, 2.20309403075171, 3.97836100090277], abs=1e-13
    )
    assert [each.kind for each in derivation.candidates] == ["peak", "valley", "peak"]
    assert (derivation.estimator, derivation.verdict) == (derivation.candidates[2].estimate, "verified")


def test_candidates_and_their_expected_losses():
    derivation = sb.derive(prior=MIXTURE, loss="zero_one(1/2)")
    found = [(float(each.estimate), float(each.expected_loss)) for each in derivation.candidates]
    expected = [(1.09805887, 0.85028216), (2.15058711, 0.87176246), (3.96869791, 0.76021632)]
    assert found == [pytest.approx(pair, abs=1e-8) for pair in expected]
    assert [each.kind for each in derivation.candidates] == ["local minimum", "local maximum", "local minimum"]


@pytest.mark.parametrize(("half_width", "count"), [("1.0456", 3), ("1.0457", 1)])
def test_two_solutions_merge_and_vanish(half_width, count):
    assert len(sb.derive(prior=MIXTURE, loss=f"zero_one({half_width})", check=False).candidates) == count


def test_a_valley_a_hair_from_zero_gets_its_digits():
    prior = "theta ~ 0.50000000000000000001*Normal(-2, 1) + 0.49999999999999999999*Normal(2, 1)"
    derivation = sb.derive(prior=prior, loss="zero_one")
    assert (derivation.estimator < 0, derivation.verdict) == (True, "verified")
    assert float(derivation.candidates[1].estimate) == pytest.approx(4e-20 / 3, rel=1e-12, abs=0)


def test_a_mixture_prior_against_scipy():
    derivation = sb.derive(
        prior="p ~ 0.3*Beta(2, 9) + 0.7*Beta(8, 3)", likelihood="x ~ Bernoulli(p)", data=[1, 0, 0], loss="absolute"
    )
    parts = [
        (weight * stats.betabinom(3, a, b).pmf(1), stats.beta(a + 1, b + 2))
        for weight, a, b in ((0.3, 2, 9), (0.7, 8, 3))
    ]
    median = optimize.brentq(lambda x: sum(weight * (law.cdf(x) - 0.5) for weight, law in parts), 0, 1)
    assert (float(derivation.estimator), derivation.verdict) == (pytest.approx(median), "verified")


def test_a_minimiser_found_by_argument_is_the_one_candidate(dna):
    (candidate,) = sb.derive(dna, check=False).candidates
    assert (float(candidate.estimate), float(candidate.expected_loss)) == pytest.approx((4 / 25, 4 / 625))
