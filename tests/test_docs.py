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
            line[2:].replace("derivations/", f"{ROOT.as_posix()}/derivations/")
            for line in code.splitlines()
            if line.startswith("$ ")
        ]
        assert {main(shlex.split(command)[1:]) for command in commands} == {0}
    else:
        names = {"sb": sb}
        exec(code, names)
        assert {value.verdict for value in names.values() if isinstance(value, sb.Derivation)} == {"verified"}
