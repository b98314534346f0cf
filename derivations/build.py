"""Rebuild the gallery: python derivations/build.py

Each source gets its LaTeX and figures beside it, and README.md lists them. With TeX installed, all of them are also
set as one document, gallery.pdf. The figure in the project's README is renewed too.
"""

import runpy
import shutil
import subprocess
import tempfile
from pathlib import Path

import symbayes as sb

FOLDER = Path(__file__).parent
SOURCES = sorted(path for path in FOLDER.iterdir() if path.suffix in (".toml", ".py") and path.name != "build.py")
_INTRODUCTION = """# Gallery

Each source has its generated LaTeX beside it. `python derivations/build.py` rebuilds them, this index and, with TeX
installed, `gallery.pdf`, which holds them all.

| Derivation | Source | LaTeX | Verdict |
|---|---|---|---|
"""
_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amsmath,amssymb,amsthm,graphicx}
\begin{document}
"""


def derived(source: Path) -> sb.Derivation:
    return sb.derive(source) if source.suffix == ".toml" else runpy.run_path(str(source))["derivation"]


def index_row(source: Path, derivation: sb.Derivation) -> str:
    files = " | ".join(f"[{name}]({name})" for name in (source.name, f"{source.stem}.tex"))
    return f"| {derivation.to_dict()['title']} | {files} | {derivation.verdict} |\n"


def combine() -> None:
    documents = (source.with_suffix(".tex").read_text(encoding="utf-8") for source in SOURCES)
    bodies = (text.partition(r"\begin{document}")[2].partition(r"\end{document}")[0] for text in documents)
    with tempfile.TemporaryDirectory() as scratch:
        whole = Path(scratch) / "gallery.tex"
        whole.write_text(_PREAMBLE + "\\clearpage\n".join(bodies) + "\\end{document}\n", encoding="utf-8")
        command = ["pdflatex", "-interaction=batchmode", "-halt-on-error", f"-output-directory={scratch}", str(whole)]
        subprocess.run(command, cwd=FOLDER, check=True, stdout=subprocess.DEVNULL)
        shutil.copy(whole.with_suffix(".pdf"), FOLDER)


def main() -> None:
    rows = []
    for source in SOURCES:
        derivation = derived(source)
        derivation.save(source.with_suffix(".tex"))
        rows.append(index_row(source, derivation))
        print(f"{source.name}: {derivation.verdict}", flush=True)
    (FOLDER / "README.md").write_text(_INTRODUCTION + "".join(rows), encoding="utf-8")
    derived(FOLDER / "zero-one-bimodal.toml").save_plot(FOLDER.parent / "docs" / "window.png", "window")
    if shutil.which("pdflatex"):
        combine()
    else:
        print("No TeX was found, so gallery.pdf was not made.")


if __name__ == "__main__":
    main()
