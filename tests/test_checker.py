"""The checker must be able to fail."""

import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import mpmath
import pytest
import sympy as sp
from corruptions import HAIR, corrupted

import symbayes as sb
from symbayes.engine.derive import derive
from symbayes.notation.nodes import Compare, Integral, Ties
from symbayes.proof.record import Chain, Prose, Step, overall
from symbayes.proof.statements import Given, Minimises, Relation
from symbayes.read.problem import read_problem
from symbayes.verify.checker import Checker, check

DNA = {
    "prior": "theta ~ Gamma(alpha, beta)",
    "likelihood": "x ~ Poisson(theta)",
    "values": "alpha=2, beta=5",
    "data": "n=20, sum(x)=2",
}
PROBLEMS = [
    *({**DNA, "loss": loss} for loss in ("entropy", "linex(c)", "zero_one(eps)", "absolute")),
    {"prior": "p ~ Beta(a, b)", "likelihood": "y ~ Bernoulli(p)", "loss": "precautionary"},
    {"prior": "mu ~ Normal(m, sd=s)", "likelihood": "x ~ Normal(mu, sd=sigma)", "loss": "linex(c)"},
    {"prior": "theta ~ Pareto(a, m)", "likelihood": "x ~ Uniform(0, theta)", "loss": "squared_log"},
    {"prior": "k ~ Poisson(4)", "loss": "zero_one"},
    {"prior": "theta ~ Binomial(5, 0.5)", "loss": "absolute"},
]
PER_KIND = 9


def proof_of(**keys):
    return derive(read_problem(keys, Path()))


def test_corruptions_are_refuted_and_correct_steps_are_not():
    rng, tried, survivors = random.Random(20), Counter(), []
    for keys in PROBLEMS:
        proof = proof_of(**keys)
        checker = Checker(proof)
        assert {checker.judge(step).outcome for step in proof.steps} <= {"verified", "given"}
        wrong = [
            (kind, replace(step, statement=statement))
            for step in proof.steps
            for kind, statement in corrupted(step.statement, proof.problem.parameter)
        ]
        rng.shuffle(wrong)
        before = tried.copy()
        for kind, step in wrong:
            if tried[kind] - before[kind] == PER_KIND:
                continue
            tried[kind] += 1
            if (verdict := checker.judge(step)).outcome != "refuted":
                survivors.append((keys["loss"], kind, step.statement, verdict))
    assert set(tried) >= {"sign", "factor", "exponent", "limit", "1e-30", "root"}
    assert len(survivors) <= tried.total() / 100, survivors
    assert not [survivor for survivor in survivors if survivor[3].outcome == "verified"]
    print(f"{tried.total() - len(survivors)} of {tried.total()} refuted")


def test_a_broken_chain_is_refuted():
    proof = proof_of(**DNA)
    for index, block in enumerate(proof.body):
        if isinstance(block, Chain) and len(block.steps) > 2:
            gapped = Chain((block.steps[0], *block.steps[2:]))
            verdicts = check(replace(proof, body=(*proof.body[:index], gapped, *proof.body[index + 1 :])))
            assert [step for step, verdict in verdicts.items() if verdict.outcome == "refuted"] == [block.steps[2]]


def test_a_wrong_definition_refutes_the_steps_that_use_it():
    proof = proof_of(**DNA)

    def spoilt(part):
        is_rate = isinstance(part, Step) and isinstance(part.statement, Given) and str(part.statement.lhs) == "beta_n"
        return replace(part, statement=Given(part.statement.lhs, part.statement.rhs * HAIR)) if is_rate else part

    body = tuple(Prose(tuple(map(spoilt, block.text))) if isinstance(block, Prose) else block for block in proof.body)
    assert overall(list(check(replace(proof, body=body)).values())) == "refuted"


def test_a_condition_left_out_of_the_result_is_caught():
    proof = proof_of(prior="theta ~ Gamma(a, b)", loss="entropy")
    assert overall(list(check(replace(proof, conditions=())).values())) == "refuted"


def test_calling_a_claim_a_definition_does_not_excuse_it():
    proof = proof_of(**DNA)
    alpha, beta = sp.symbols("alpha beta")
    for statement in (Given(alpha, beta), Given(proof.problem.estimate, alpha)):
        forged = replace(proof, body=(*proof.body, Prose((step := Step(statement, "definition"),))))
        assert Checker(forged).judge(step).outcome == "refuted"


BIMODAL = "theta ~ Density(0.38*exp(-(theta - 1)^2/2) + 0.62*exp(-(theta - 4)^2/2), -oo, oo)"


def test_every_other_root_of_the_first_order_condition_is_refuted():
    proof = proof_of(prior=BIMODAL, loss="zero_one(0.5)")
    checker, (closing,) = Checker(proof), [step for step in proof.steps if isinstance(step.statement, Minimises)]
    roots = [candidate.estimate for candidate in proof.estimate.candidates]
    assert [float(root) for root in roots] == pytest.approx([1.09805887, 2.15058711, 3.96869791])
    outcomes = [checker.judge(replace(closing, statement=replace(closing.statement, value=x))).outcome for x in roots]
    assert outcomes == ["refuted", "refuted", "verified"]
    with_false_tie = replace(closing.statement, value=Ties(roots[0], roots[2]))
    assert checker.judge(replace(closing, statement=with_false_tie)).outcome == "refuted"


def test_a_refutation_has_a_counterexample():
    a, b = sp.symbols("a b")
    verdict = Checker(proof_of(prior="theta ~ Gamma(a, b)")).judge(
        Step(Relation((a + b) ** 2, "=", a**2 + b**2), "test")
    )
    at = {name: float(value) for name, value in verdict.counterexample.items()}
    assert (at["left"], at["right"]) == pytest.approx(((at["a"] + at["b"]) ** 2, at["a"] ** 2 + at["b"] ** 2))


def test_what_cannot_be_evaluated_is_unchecked():
    a, t = sp.symbols("a theta")
    checker, divergent = Checker(proof_of(prior="theta ~ Gamma(a, b)")), Integral(1 / t, t, 0, 1)
    assert checker.judge(Step(Relation(a, "=", a), "test", conditions=(Compare(a, "<", 0),))).outcome == "unchecked"
    assert checker.judge(Step(Relation(divergent, "=", 2 * divergent), "test")).outcome == "unchecked"


def test_without_a_check_nothing_is_called_verified():
    derivation = sb.derive(**DNA, check=False)
    assert derivation.verdict == "unchecked"
    assert {step.verdict for step in derivation.steps} == {"unchecked"}
    assert "✓" not in derivation.text()


def test_the_users_precision_is_left_alone():
    with mpmath.workdps(7):
        assert sb.derive(**DNA).verdict == "verified"
        assert mpmath.mp.dps == 7
