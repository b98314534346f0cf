"""`check`, and the `Review` that it returns."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from .api import Derivation, derive
from .progress import with_progress
from .proof.document import Link, Place
from .proof.record import Outcome
from .read.document.layout import Directive
from .read.document.reader import Reader
from .read.files import read_text
from .refusal import Refusal
from .render.findings import entry, findings, report, totals
from .verify.links import Judge

SECONDS = 10.0
_LATEX, _MARKDOWN = (".tex", ".ltx", ".rnw"), (".md", ".markdown", ".qmd", ".rmd", ".txt")


def check(
    file: str | PathLike[str], /, context: str | PathLike[str] | None = None, seconds: float = SECONDS
) -> Review | Derivation:
    """Test each link of a LaTeX or Markdown document, or the claims of a problem file.

    `context` is a file of directives, one on each line. `seconds` bounds the work on one link.
    """
    if Path(file).suffix.lower() == ".toml":
        return derive(file)
    return Review([entry(link) for link in with_progress(links_of(Path(file), context, seconds), "links")])


def links_of(path: Path, context: str | PathLike[str] | None = None, seconds: float = SECONDS) -> Iterable[Link]:
    if path.suffix.lower() not in (*_LATEX, *_MARKDOWN):
        kinds = ".tex, .md, .qmd, .Rmd, .txt or .toml"
        raise Refusal("bad-input", f"cannot tell what kind of file {path} is. Its name must end in {kinds}.")
    if not seconds > 0:
        raise Refusal("bad-input", "the time limit must be a positive number.", "seconds")
    lines = [] if context is None else read_text(Path(context)).split("\n")
    texts = (" ".join(line.split()).removeprefix("%").strip().removeprefix("symbayes:").strip() for line in lines)
    extra = [Directive(text, Place(str(context), k, text)) for k, text in enumerate(texts, 1) if text[:1] not in "#"]
    return Reader(Judge(seconds), extra).links(path, path.suffix.lower() in _LATEX)


class Review:
    """The verdicts on the links of a document."""

    def __init__(self, links: list[dict[str, Any]]) -> None:
        self.links = links

    @property
    def verdict(self) -> Outcome:
        return self.to_dict()["verdict"]

    def to_dict(self) -> dict[str, Any]:
        return report(self.links)

    def text(self, verbose: bool = False, colour: bool = False) -> str:
        return findings(self.links, verbose, colour) + totals(self.links)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<Review: {len(self.links)} links, {self.verdict}>"
