"""Several problems as one numbered document, or as a file each."""

import shutil
from pathlib import Path

import pytest
from tex import compiled_log, needs_tex

import symbayes as sb
from symbayes.cli import main

FILES = sorted((Path(__file__).parent.parent / "examples" / "sheet").glob("*.toml"))


@pytest.fixture(scope="module")
def derivations():
    return [sb.derive(file) for file in FILES]


def test_questions_give_nothing_away(derivations):
    questions, answers = (sb.sheet(derivations, show).text() for show in ("questions", "answers"))
    assert all(title in questions for title in ("1. Claims", "2. A life test", "3. The risk"))
    assert ("11/7" in questions, "11/7" in answers) == (False, True)


def test_the_notation_is_the_users(derivations):
    latex = sb.sheet(derivations).latex()
    assert r"\pi(\theta" in latex
    assert r"\delta" in latex
    assert r"\hat{\theta}" not in latex


@needs_tex
@pytest.mark.parametrize("show", ["questions", "answers", "full"])
def test_a_sheet_compiles(derivations, show, tmp_path):
    log = compiled_log(tmp_path, sb.sheet(derivations, show).latex())
    assert "Overfull" not in log
    assert "multiply defined" not in log


def test_the_solutions_can_be_checked_again(derivations, tmp_path):
    sb.sheet(derivations).save(tmp_path / "sheet.tex")
    verdicts = [link["verdict"] for link in sb.check(tmp_path / "sheet.tex").to_dict()["links"]]
    assert "refuted" not in verdicts
    assert verdicts.count("verified") > 20


def test_a_refused_problem_leaves_the_others_files(tmp_path, capsys):
    good, bad = Path(shutil.copy(FILES[0], tmp_path)), tmp_path / "bad.toml"
    bad.write_text('prior = "theta ~ Gamma(-1, 1)"')
    assert main(["derive", str(bad), str(good), "--each", ".md", "-j", "2", "--no-check"]) == 2
    assert (good.with_suffix(".md").exists(), bad.with_suffix(".md").exists()) == (True, False)
    assert "bad.toml" in capsys.readouterr().err
