"""Several derivations, tables and figures as one document."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from ..proof.record import Proof, Text
from ..refusal import Refusal
from . import latex, markdown
from .files import write_pdf, write_whole
from .summary import Verdicts
from .tables import Table
from .terminal import terminal_text

_FORMATS = {".tex": "latex", ".pdf": "pdf", ".md": "markdown", ".txt": "text"}


@dataclass(frozen=True)
class Section:
    """It holds a proof, a table, or an image, which is a function of the file type."""

    title: Text
    proof: Proof | None = None
    verdicts: Verdicts | None = None
    table: Table | None = None
    image: Callable[[str], bytes] | None = None
    reports_its_check: bool = True


@dataclass(frozen=True)
class Booklet:
    title: str
    sections: Sequence[Section]

    def latex(self, fragment: bool = False, image: str = "") -> str:
        parts = [rf"\begin{{center}}\LARGE {latex.escape(self.title)}\end{{center}}"] * (not fragment)
        for each in self.sections:
            if each.proof:
                proof = replace(each.proof, title=each.title)
                parts.append(
                    latex.enclosed(latex.latex_body(proof, each.verdicts, fragment, {}, each.reports_its_check))
                )
            else:
                content = (
                    each.table.latex() if each.table else rf"\noindent\includegraphics[width=\linewidth]{{{image}}}"
                )
                parts.append(f"\\section*{{{latex.escape(each.title[0])}}}\n{content}")
        body = "\n".join(parts)
        return body if fragment else latex.standalone(body, any(each.proof is None for each in self.sections))

    def markdown(self, image: str = "") -> str:
        parts = [f"# {markdown.escape(self.title)}\n"]
        for each in self.sections:
            if each.proof:
                proof = replace(each.proof, title=each.title)
                parts.append(
                    markdown.enclosed(markdown.markdown_document(proof, each.verdicts, {}, each.reports_its_check))
                )
            else:
                content = each.table.markdown() if each.table else f"![figure]({image})\n"
                parts.append(f"## {markdown.escape(each.title[0])}\n\n{content}")
        return "\n".join(parts)

    def text(self, columns: int = 100, colour: bool = False) -> str:
        proofs = ((replace(each.proof, title=each.title), each) for each in self.sections if each.proof)
        return "\n".join(terminal_text(p, each.verdicts, columns, colour, each.reports_its_check) for p, each in proofs)

    def save(self, path: str | PathLike[str], fragment: bool = False, format: str | None = None) -> None:
        path = Path(path)
        if (name := format or _FORMATS.get(path.suffix.lower())) not in _FORMATS.values():
            raise Refusal("bad-input", f"cannot write this as {path}. End its name in one of {', '.join(_FORMATS)}.")
        kind = "png" if name == "markdown" else "pdf"
        file = f"{re.sub(r'[^A-Za-z0-9-]', '-', path.stem)}-risk.{kind}"
        draw = next((each.image for each in self.sections if each.image), None)
        images = {file: draw(kind)} if draw else {}
        image = file * bool(images)
        if name == "pdf":
            return write_pdf(path, self.latex(False, image), images)
        document = (
            self.latex(fragment, image)
            if name == "latex"
            else self.markdown(image)
            if name == "markdown"
            else self.text()
        )
        for each_file, content in {**images, path.name: document.encode()}.items():
            write_whole(path.with_name(each_file), content)

    def __str__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()
