"""`check` reads the gallery's own LaTeX and Markdown, and finds the line that an edit has broken."""

import random
import re
import runpy
from pathlib import Path

import pytest
from documents import review

import symbayes as sb

BUILD = runpy.run_path(str(Path(__file__).parent.parent / "derivations" / "build.py"))
SIGN = re.compile(r"(?:&|\\quad |^\\hat\{\S+\} )= (?!0\b)")


def verdicts(checked):
    return [link["verdict"] for link in checked.links]


@pytest.mark.parametrize("source", BUILD["SOURCES"], ids=lambda source: source.stem)
def test_the_gallery_reads_back(source, tmp_path):
    derivation = sb.derive(source, check=False) if source.suffix == ".toml" else BUILD["derived"](source)
    checked = review(tmp_path, derivation.latex(), seconds=120)
    assert checked.verdict == "verified"
    assert verdicts(checked).count("verified") >= 2

    # The Markdown has the same links, so one pass can show both that they hold and that a broken one does not.
    lines = derivation.markdown().split("\n")
    options = [k for k, line in enumerate(lines) if SIGN.search(line) and r"\iff" not in line and "cases" not in line]
    if not options:
        assert verdicts(review(tmp_path, "\n".join(lines), "own.md", seconds=120)) == verdicts(checked)
        return
    k = random.Random(source.stem).choice(options)
    lines[k] = SIGN.sub(lambda sign: sign[0] + r"\frac{1}{1000} + ", lines[k], count=1)
    edited = review(tmp_path, "\n".join(lines), "own.md", seconds=120)
    assert min(link["line"] for link in edited.links if link["verdict"] == "refuted") == k + 1
    assert all(link["verdict"] in ("verified", "given") for link in edited.links if link["line"] <= k)
