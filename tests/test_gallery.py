"""The committed gallery is what the sources give today. `python derivations/build.py` renews it."""

import runpy
import shutil
from pathlib import Path

import pytest
from tex import compiled_log, needs_tex

FOLDER = Path(__file__).parent.parent / "derivations"
BUILD = runpy.run_path(str(FOLDER / "build.py"))
each_source = pytest.mark.parametrize("source", BUILD["SOURCES"], ids=lambda source: source.stem)


@each_source
def test_is_verified_and_current(source, tmp_path):
    derivation = BUILD["derived"](source)
    assert derivation.verdict == "verified"
    derivation.save(fresh := tmp_path / f"{source.stem}.tex")
    assert fresh.read_text(encoding="utf-8") == source.with_suffix(".tex").read_text(encoding="utf-8")
    assert all((FOLDER / made.name).exists() for made in tmp_path.iterdir())
    assert BUILD["index_row"](source, derivation) in (FOLDER / "README.md").read_text(encoding="utf-8")


@needs_tex
@each_source
def test_compiles(source, tmp_path):
    for figure in FOLDER.glob(f"{source.stem}-*.pdf"):
        shutil.copy(figure, tmp_path)
    assert "Overfull" not in compiled_log(tmp_path, source.with_suffix(".tex").read_text(encoding="utf-8"))
