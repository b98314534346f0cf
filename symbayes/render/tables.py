"""A table of text, numbers and formulas, as LaTeX, Markdown, CSV, plain text or a pandas frame."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ..refusal import Refusal
from . import latex, markdown
from .files import write_whole

_ROWS_ON_A_PAGE = 39


@dataclass(frozen=True)
class Entry:
    text: str
    math: str | None = None  # LaTeX, where the entry is mathematics
    note: str = ""


@dataclass(frozen=True)
class Table:
    """`rows` are for people, and `records` for programs: one for each estimator and point."""

    header: tuple[Entry, ...]
    rows: tuple[tuple[Entry, ...], ...]
    records: tuple[dict[str, Any], ...]
    remarks: tuple[Entry, ...] = ()

    def _marked(self) -> tuple[list[list[tuple[Entry, int]]], list[str]]:
        rows = (self.header, *self.rows)
        notes = list(dict.fromkeys(entry.note for row in rows for entry in row if entry.note))
        return [[(entry, notes.index(entry.note) + 1 if entry.note else 0) for entry in row] for row in rows], notes

    def _set(self, escape: Callable[[str], str], mark: str) -> tuple[list[list[str]], list[str]]:
        def one(entry: Entry, number: int = 0) -> str:
            return (escape(entry.text) if entry.math is None else f"${entry.math}$") + (mark % number if number else "")

        rows, notes = self._marked()
        below = [*map(one, self.remarks), *(f"{mark % k} {escape(note)}".strip() for k, note in enumerate(notes, 1))]
        return [[one(*pair) for pair in row] for row in rows], below

    def latex(self) -> str:
        """A long table is cut into parts that fit a page. It needs the packages amsmath and graphicx."""
        (header, *body), below = self._set(latex.escape, "$^{%d}$")
        lines = [r"\begingroup\small\renewcommand{\arraystretch}{1.3}"]
        for start in range(0, len(body), _ROWS_ON_A_PAGE):
            lines += [
                rf"\sbox0{{\begin{{tabular}}{{{'l' * len(header)}}}",
                rf"\hline {' & '.join(header)} \\ \hline",
                *("{}" + " & ".join(row) + r" \\" for row in body[start : start + _ROWS_ON_A_PAGE]),
                r"\hline\end{tabular}}",
                r"\noindent\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi\par\medskip",
            ]
        return "\n".join([*lines, *(rf"\noindent {line}\par" for line in below), r"\endgroup"]) + "\n"

    def markdown(self) -> str:
        (header, *body), below = self._set(markdown.escape, " (%d)")
        rows = (header, [":--"] * len(header), *body)
        lines = ("| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\vert ", cell) for cell in row) + " |" for row in rows)
        return "\n\n".join(["\n".join(lines), *below]) + "\n"

    def text(self) -> str:
        marked, notes = self._marked()
        rows = [[entry.text + f" [{number}]" * bool(number) for entry, number in row] for row in marked]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        below = [*(each.text for each in self.remarks), *(f"[{k}] {note}" for k, note in enumerate(notes, 1))]
        return "\n".join([lines[0], "─" * max(map(len, lines)), *lines[1:], *below]) + "\n"

    def csv(self) -> str:
        """Text that a spreadsheet would run as a formula gets an apostrophe in front."""

        def safe(value: Any) -> Any:
            if isinstance(value, float):
                return "" if math.isnan(value) else value
            return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value

        buffer = io.StringIO()
        writer = csv.DictWriter(buffer, list(self.records[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows({key: safe(value) for key, value in record.items()} for record in self.records)
        return buffer.getvalue()

    def pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(list(self.records))

    def save(self, path: str | PathLike[str]) -> None:
        writers = {".tex": self.latex, ".md": self.markdown, ".csv": self.csv, ".txt": self.text}
        if (suffix := Path(path).suffix.lower()) not in writers:
            raise Refusal(
                "bad-input", f"cannot tell the format of {path}. End its name in one of {', '.join(writers)}."
            )
        write_whole(Path(path), writers[suffix]().encode())

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__

    def _repr_markdown_(self) -> str:
        return self.markdown()
