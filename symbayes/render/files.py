"""Writing output files. A file appears whole or not at all."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..refusal import Refusal

_ENGINES = ("pdflatex", "lualatex", "xelatex")
_TEX_SECONDS = 120


def write_whole(path: Path, content: bytes) -> None:
    target = Path(os.path.realpath(path))
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".symbayes-") as folder:
            draft = Path(folder) / "draft"
            draft.write_bytes(content)
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise Refusal("bad-input", f"cannot write {path}: {(error.strerror or 'error').lower()}.") from None


def write_pdf(path: Path, latex: str, figures: Mapping[str, bytes]) -> None:
    """Compile with the user's TeX. Where that cannot be done, the LaTeX is saved instead and the refusal says where."""
    engine = next(filter(None, map(shutil.which, _ENGINES)), None)
    failure = "no TeX was found (install TeX Live, MiKTeX or MacTeX to make PDFs)"
    if engine is not None:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in {**figures, "derivation.tex": latex.encode()}.items():
                (Path(folder) / name).write_bytes(content)
            failure = _compile(engine, folder)
            if not failure:
                return write_whole(path, (Path(folder) / "derivation.pdf").read_bytes())
    source = path.with_suffix(".tex")
    while source.exists() and source.read_bytes() != latex.encode():  # the user may have edited it
        source = source.with_stem(source.stem + "-new")
    for name, content in {**figures, source.name: latex.encode()}.items():
        write_whole(path.with_name(name), content)
    raise Refusal("unsolved", f"cannot make {path}: {failure}. The LaTeX is in {source}.")


def _compile(engine: str, folder: str) -> str:
    """What went wrong, or nothing."""
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "derivation.tex"]
    try:
        run = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TEX_SECONDS)
    except subprocess.TimeoutExpired:
        return f"{Path(engine).name} did not finish in {_TEX_SECONDS} seconds"
    errors = (line[2:] for line in run.stdout.decode(errors="replace").splitlines() if line.startswith("! "))
    return f"{Path(engine).name} stopped with: {next(errors, 'an error').rstrip('.')}" if run.returncode else ""
