"""Every prior under every loss."""

import csv
import io
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special, stats
from tex import compiled_log, needs_tex

import symbayes as sb
from symbayes.cli import main

STUDY = {
    "prior": {"gamma": "theta ~ Gamma(a, b)", "50% flat_ish & co": "theta ~ Density(1, 0, oo)"},
    "likelihood": "x ~ Exponential(rate=theta)",
    "loss": ["squared", "entropy"],
    "values": {"a": 3, "b": 2},
    "data": [0.5, 1, 2.5],
    "truths": [0.5, 2],
    "sizes": [2, 10],
}


@pytest.fixture(scope="module")
def study():
    return sb.compare(**STUDY)


def record(table, **fields):
    (found,) = (each for each in table.records if fields.items() <= each.items())
    return found


def test_formulas_and_estimates(study):
    assert study.verdict == "verified"
    assert [each["estimate"] for each in study.estimates.records] == pytest.approx([1, 5 / 6, 1, 3 / 4, 3 / 4])
    assert record(study.formulas, prior="MLE")["formula"] == "n/sum(x)"


def test_exact_risks(study):
    mle = record(study.risks, prior="MLE", n=10, true_theta=2)
    assert (mle["method"], mle["bias"], mle["risk"]) == ("exact", pytest.approx(2 / 9), pytest.approx(4 * 12 / 72))
    risk = stats.gamma(10, scale=2).expect(lambda s: (13 / (2 + s) - 0.5) ** 2)
    assert record(study.risks, prior="gamma", loss="squared", n=10, true_theta=0.5)["risk"] == pytest.approx(risk)


def test_an_infinite_risk_shows(study):
    assert record(study.risks, prior="MLE", n=2, true_theta=2)["risk"] == math.inf
    assert "∞" in study.risks.text()


def test_the_forms_of_a_table(study):
    rows = list(csv.DictReader(io.StringIO(study.risks.csv())))
    assert [float(row["risk"]) for row in rows] == list(study.risks.pandas()["risk"])
    assert len(study.risks.markdown().splitlines()) == len(rows) + 2
    assert r"50\% flat\_ish \& co" in study.formulas.latex()
    assert len(study.plot().axes[0].lines) == 5


@needs_tex
def test_the_study_compiles(study, tmp_path):
    study.save(tmp_path / "study.tex")
    assert "Overfull" not in compiled_log(tmp_path, (tmp_path / "study.tex").read_text(encoding="utf-8"))


def test_a_refused_cell_gives_its_reason():
    model = {"prior": ["theta ~ Gamma(1/2, 1)", "theta ~ Density(1/theta, 0, oo)"], "likelihood": "x ~ Poisson(theta)"}
    first, second, third, *_ = sb.compare(**model, loss=["squared", "entropy"], data=[0, 0]).estimates.records
    assert first["estimate"] == pytest.approx(1 / 6)
    assert "not finite" in second["note"]
    assert "finite integral" in third["note"]


TWO_STATISTICS = {
    "prior": [["mu ~ Density(1, -oo, oo)", "v ~ Density(1/v, 0, oo)"]],
    "likelihood": "x ~ Normal(mu, var=v)",
    "estimand": "v",
    "truths": [{"mu": 1, "v": 2}],
    "sizes": [12],
    "check": False,
}


def test_a_simulated_risk_is_within_its_error():
    score = sb.compare(**TWO_STATISTICS).risks.records[0]  # the sum of squares over n − 3
    assert score["method"] == "simulated"
    assert abs(score["bias"] - 4 / 9) < 4 * score["bias_error"] < 0.1
    assert abs(score["risk"] - 4 * (2 * 11 + 4) / 81) < 4 * score["risk_error"] < 0.2


def test_the_seed_decides_the_simulation_whatever_the_executor():
    keys = TWO_STATISTICS | {"loss": ["squared", "entropy"], "replicates": 200, "mle": False}
    with ThreadPoolExecutor(2) as threads:
        tables = [sb.compare(**keys, jobs=jobs).risks.csv() for jobs in (1, 2, threads)]
    assert len(set(tables)) == 1
    assert sb.compare(**keys, seed=1).risks.csv() != tables[0]


@pytest.mark.parametrize(
    ("sampling", "keys"),
    [("type2(N)", {"values": {"N": 9}}), ("progressive(R)", {"data": {"x": [1, 2, 3, 4, 5], "R": [2, 0, 1, 0, 1]}})],
)
def test_the_risk_in_a_life_test(sampling, keys):
    model = {"prior": ["theta ~ Density(1/theta, 0, oo)"], "likelihood": "x ~ Exponential(mean=theta)"}
    study = sb.compare(**model, **keys, sampling=sampling, loss=["squared_log"], truths=[3], sizes=[5], mle=False)
    scale = np.exp(-special.digamma(5))  # times the total time on test, which is Gamma(5, scale=3)
    assert study.risks.records[0]["risk"] == pytest.approx(45 * scale**2 + (15 * scale - 3) ** 2)


def test_the_command_reads_lists_from_a_file(tmp_path, capsys):
    (tmp_path / "study.toml").write_text(
        'prior = ["p ~ Beta(1, 1)", "p ~ Jeffreys"]\nlikelihood = "x ~ Bernoulli(p)"\ndata = [1, 0, 0]\n'
    )
    arguments = ["compare", str(tmp_path / "study.toml"), "--no-check"]
    assert main([*arguments, "--truths", "0.5", "-o", str(tmp_path / "risks.csv")]) == 0
    risks = [float(row["risk"]) for row in csv.DictReader((tmp_path / "risks.csv").open())]
    assert risks == pytest.approx([0.75 / 25, 0.75 / 16, 0.25 / 3])
    assert main(arguments) == 0
    assert "0.375" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"loss": ["squard"]}, "squared"),
        ({"truths": None}, "true values"),
        ({"sizes": [0]}, "at least 1"),
        ({"prior": []}, "empty"),
        ({"replicates": 10**9}, "at most"),
        ({"size": [3]}, "sizes"),
    ],
)
def test_faults_of_the_input_stop_the_run(change, words):
    with pytest.raises(sb.Refusal, match=words):
        sb.compare(**STUDY | change)
