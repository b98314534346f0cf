"""The examples in the manual run, and are verified."""

import re
import shlex
from pathlib import Path

import pytest

import symbayes as sb
from symbayes.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = [
    pytest.param(language, code, id=f"{page.stem}-{index}")
    for page in PAGES
    for index, (language, code) in enumerate(
        re.findall(r"```(python|toml|console)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    )
]


@pytest.mark.usefixtures("registries")
@pytest.mark.parametrize(("language", "code"), BLOCKS)
def test_example(language, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if language == "toml":
        Path("problem.toml").write_text(code, encoding="utf-8")
        assert sb.derive("problem.toml").verdict == "verified"
    elif language == "console":
        commands = [
            re.sub("(?=derivations/|examples/)", f"{ROOT.as_posix()}/", line[2:])
            for line in code.splitlines()
            if line.startswith("$ ")
        ]
        assert {main(shlex.split(command)[1:]) for command in commands} == {0}
    else:
        names = {"sb": sb}
        exec(code, names)
        assert {value.verdict for value in names.values() if isinstance(value, sb.Derivation | sb.Comparison)} == {
            "verified"
        }


def test_the_readme_quotes_real_output():
    quoted = re.search(r"```text\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.DOTALL)[1]
    assert quoted in sb.derive(ROOT / "derivations" / "dna.toml").text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {heading.lower().replace(" ", "-") for heading in headings}
