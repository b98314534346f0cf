import json
import subprocess
import sys

import pytest

from symbayes.cli import main

OPTIONS = ["--prior", "θ ~ Gamma(2, 5)", "--likelihood", "x ~ Poisson(θ)", "--data", "n=20, sum(x)=2"]


def test_the_default_output_is_plain_text_with_verdicts(dna, capsys):
    assert main(["derive", str(dna)]) == 0
    output = capsys.readouterr().out
    assert "✓ θ̂ = 4/25 = 0.16" in output
    assert "Verdict: verified" in output
    assert "\x1b" not in output


def test_json_follows_the_interface(capsys):
    assert main(["derive", *OPTIONS, "--loss", "entropy", "--format", "json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["statistics"] == {"S": "sum(x)"}
    assert report["results"]["posterior"]["parameters"] == {"shape": "4", "rate": "25"}
    estimator = report["results"]["estimator"]
    assert (estimator["formula"], estimator["general"], estimator["values"]) == ("3/25", "(S + 1)/(n + 5)", ["0.12"])
    assert {(step["verdict"], step["digits"]) for step in report["steps"]} == {("verified", 50), ("given", None)}


def test_options_replace_and_extend_the_keys_of_the_file(dna, capsys):
    main(["derive", str(dna), "--loss", "linex(c)", "--values", "c=25", "--no-check"])
    assert "≈ 0.1109035489" in capsys.readouterr().out  # (4/25) log 2


def test_data_may_start_with_a_minus_sign(capsys):
    assert (
        main(["derive", "--prior", "m ~ N(0, 1)", "--likelihood", "x ~ N(m, 1)", "--data", "-1,-2", "--no-check"]) == 0
    )
    assert "= −1" in capsys.readouterr().out


def test_a_fault_in_a_file_is_located(dna, tmp_path, capsys):
    problem = tmp_path / "problem.toml"
    problem.write_text(dna.read_text().replace("Poisson", "Poison"))
    assert main(["derive", str(problem)]) == 2
    lines = capsys.readouterr().err.splitlines()
    assert (
        lines[0] == f"symbayes: {problem}:3: likelihood: there is no distribution called Poison. Did you mean Poisson?"
    )
    assert lines[1:] == ["    x ~ Poison(theta)", "        ^^^^^^"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"squared"', "squared", "in quotes"),
        ('"sum(x)"', "sum(x)", "needs quotes"),
        ('"squared"', "“squared”", "straight quotes"),
    ],
)
def test_toml_faults_are_explained(dna, tmp_path, capsys, old, new, cause):
    (tmp_path / "problem.toml").write_text(dna.read_text().replace(old, new), encoding="utf-8")
    assert main(["derive", str(tmp_path / "problem.toml")]) == 2
    assert cause in capsys.readouterr().err


def test_a_data_file_is_found_beside_the_problem_file(tmp_path, capsys):
    text = '\ufeffprior = "theta ~ Gamma(2, 5)"\r\nlikelihood = "x ~ Poisson(theta)"\r\n'
    text += 'data = "counts.csv"\r\ncolumns = { x = "errors" }\r\n'
    (tmp_path / "problem.toml").write_bytes(text.encode())
    (tmp_path / "counts.csv").write_text("day,errors\n1,3\n2,2\n")
    assert main(["derive", str(tmp_path / "problem.toml"), "--no-check"]) == 0
    assert "θ̂ = 1\n" in capsys.readouterr().out


def test_a_failed_run_leaves_the_output_alone(tmp_path):
    output = tmp_path / "out.tex"
    output.write_text("earlier")
    assert main(["derive", *OPTIONS, "--loss", "linex(-30)", "-o", str(output)]) == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_several_outputs_at_once(dna, tmp_path):
    names = ("a.tex", "a.md", "a.json")
    assert main(["derive", str(dna), "--fragment", *(f"--output={tmp_path / name}" for name in names)]) == 0
    latex, markdown, report = ((tmp_path / name).read_text(encoding="utf-8") for name in names)
    assert r"\frac{4}{25}" in latex and r"\documentclass" not in latex
    assert markdown.startswith("## Transcription errors")
    assert json.loads(report)["verdict"] == "verified"


def test_without_tex_the_latex_is_written_and_nothing_is_overwritten(dna, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    (tmp_path / "out.tex").write_text("edited by the user")
    assert main(["derive", str(dna), "--no-check", "-o", str(tmp_path / "out.pdf")]) == 2
    assert "no TeX was found" in capsys.readouterr().err
    assert (tmp_path / "out.tex").read_text() == "edited by the user"
    assert r"\documentclass" in (tmp_path / "out-new.tex").read_text()


def test_help_does_not_import_sympy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "symbayes", "derive", "--help"], capture_output=True, text=True
    )
    assert (run.returncode, "sympy" in run.stderr, "--prior" in run.stdout) == (0, False, True)
