"""`check` reads the gallery's own LaTeX and Markdown, and finds the line that an edit has broken."""

import random
import re
import runpy
from pathlib import Path

import pytest
from documents import review

import symbayes as sb

BUILD = runpy.run_path(str(Path(__file__).parent.parent / "derivations" / "build.py"))
SIGN = re.compile(r"(?:^&(?:\\quad )?|^\\rho'+\(\S+\) &)= (?!0\b)")


def broken(line):
    return SIGN.sub(lambda sign: sign[0] + r"\frac{1}{1000} + ", line, count=1)


def refuted_lines(checked):
    return [link["line"] for link in checked.links if link["verdict"] == "refuted"]


@pytest.mark.parametrize("source", BUILD["SOURCES"], ids=lambda source: source.stem)
def test_the_gallery_reads_back(source, tmp_path):
    checked = sb.check(source.with_suffix(".tex"), seconds=60)
    assert checked.verdict == "verified"
    assert checked.to_dict()["totals"]["verified"] >= 2

    # One pass over the Markdown shows that it holds up to a broken line, and that this line is found.
    derivation = sb.derive(source, check=False) if source.suffix == ".toml" else BUILD["derived"](source)
    lines = derivation.markdown().split("\n")
    chosen = random.Random(source.stem).choices(options, k=1) if (options := _editable(lines)) else []
    for k in chosen:
        lines = [*lines[:k], broken(lines[k]), *lines[k + 1 : lines.index("$$", k) + 3]]
    edited = review(tmp_path, "\n".join(lines), "own.md", seconds=60)
    assert refuted_lines(edited)[:1] == [k + 1 for k in chosen]
    assert all(link["verdict"] != "unchecked" for link in edited.links if not chosen or link["line"] <= chosen[0])


def _editable(lines):
    return [k for k, line in enumerate(lines) if SIGN.search(line)]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (r"\hat{\theta} = \frac{\alpha + S}{\beta + n}", r"\hat{\theta} = \frac{\alpha + S - 1}{\beta + n}"),
        (r"\frac{4}{25} = 0.16", r"\frac{4}{25} = 0.18"),
        (r"\hat{\theta} &= \operatorname{E}[\theta \mid x]", r"\hat{\theta} &= \operatorname{E}[\theta^2 \mid x]"),
    ],
)
def test_an_edited_result_is_refuted(right, wrong, tmp_path):
    before, found, after = (BUILD["FOLDER"] / "dna.tex").read_text(encoding="utf-8").partition(right)
    assert found
    assert refuted_lines(review(tmp_path, before + wrong + after, seconds=60))[0] == before.count("\n") + 1


@pytest.mark.parametrize(
    ("prior", "likelihood", "find"),
    [
        ("t ~ Exponential(rate=1)", "x ~ Density(exp(t - x), t, oo)", "estimator"),
        ("p ~ Beta(a, b)", "x ~ Bernoulli(p)", "predictive"),
        ("mu ~ Normal(0, sd=s)", "x ~ Normal(mu, 1)", "predictive, hpd(0.95)"),
    ],
)
def test_other_output_reads_back(prior, likelihood, find, tmp_path):
    text = sb.derive(prior=prior, likelihood=likelihood, find=find, check=False).markdown()
    assert review(tmp_path, text, "own.md").verdict == "verified"
