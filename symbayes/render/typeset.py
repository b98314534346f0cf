"""The blocks of a proof with LaTeX mathematics: what the LaTeX and the Markdown documents share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sympy import Expr

from ..model.laws import Law
from ..proof.record import Block, CandidateTable, Chain, Conclusion, Heading, LossFormula, Proof, Prose, Text
from ..proof.statements import Minimises
from ..proof.writer import with_ranges
from .directives import Directives
from .latex_math import LatexPrinter, Style
from .latex_width import broken, text_width, width
from .statements import Row

_WORDS = re.compile(r"\\text\{( [a-z ]+)\}")
_TOO_TALL_FOR_TEXT = re.compile(r"\\begin|\\frac(?!\{\\mathrm\{d\})")


class Typesetter:
    def __init__(self, proof: Proof, room: float) -> None:
        self.proof, self.room = proof, room
        self.math, self.inline = LatexPrinter(proof.letters), LatexPrinter(proof.letters, Style(is_inline=True))
        self.flat = LatexPrinter(proof.letters, Style(is_flat=True))
        self.directives = Directives(proof)

    # What subclasses spell

    def escaped(self, text: str) -> str:
        raise NotImplementedError

    def heading(self, title: str) -> str:
        raise NotImplementedError

    def display(self, lines: list[str]) -> str:
        """One formula, or several aligned lines."""
        raise NotImplementedError

    def comments(self, directives: Iterable[str]) -> str:
        raise NotImplementedError

    def table(self, rows: list[list[str]]) -> str:
        raise NotImplementedError

    def reason_apart(self, reason: str) -> str | None:
        """A reason that takes no column of its own, if the format can do that."""
        return None

    # Blocks

    def blocks(self, blocks: tuple[Block, ...]) -> Iterator[str]:
        for block in blocks:
            if comments := self.comments(self.directives.before(block)):
                yield comments
            if isinstance(block, Heading):
                yield self.heading(block.title)
            elif isinstance(block, Prose):
                yield self.prose(block.text)
            elif isinstance(block, LossFormula):
                yield self._formula(self.math.loss(block.formula), self.flat.loss(block.formula), block.punctuation)
            elif isinstance(block, Chain):
                yield self._chain(block)
            elif isinstance(block, Conclusion):
                yield self._conclusion(block)
            else:
                yield self._candidates(block)

    def prose(self, text: Text, may_display: bool = True) -> str:
        """A formula too long for running text is displayed, with the punctuation that follows it."""
        pieces, texts = [], list(text)
        for index, item in enumerate(texts):
            if isinstance(item, str):
                pieces.append(self.escaped(item))
                continue
            latex = self.inline.piece(item)
            if not may_display or (width(latex) < self.room * 0.6 and not _TOO_TALL_FOR_TEXT.search(latex)):
                # Words between formulas become text, so that a line can break among them.
                runs = _WORDS.split(latex) if not isinstance(item, Law) else [latex]
                pieces += [run if k % 2 else f"${run.strip()}$" * bool(run.strip()) for k, run in enumerate(runs)]
                continue
            after = texts[index + 1] if index + 1 < len(texts) and isinstance(texts[index + 1], str) else ""
            mark = after[:1] if after[:1] in (".", ",", ":") else ""
            if after:
                texts[index + 1] = after[len(mark) :]
            pieces.append("\n" + self._formula(self.math.piece(item), self.flat.piece(item), mark) + "\n")
        return re.sub(r" *\n *", "\n", "".join(pieces)).strip(" \n")

    def _lines(self, natural: str, flat: str, room: float) -> list[str]:
        lines = [natural] if width(natural) <= room else broken(natural, room - 3, in_brackets=False)
        return lines if all(width(line) <= room for line in lines) else broken(flat, room - 3, in_brackets=True)

    def _formula(self, natural: str, flat: str, mark: str) -> str:
        lines = self._lines(natural, flat, self.room - 1)
        lines[-1] = _punctuated(lines[-1], mark)
        return self.display(lines if len(lines) == 1 else _hanging(lines))

    def _chain(self, chain: Chain) -> str:
        rows, flat_rows = self.math.chain_rows(chain.steps), self.flat.chain_rows(chain.steps)
        if len(rows) == 1 and not rows[0].reason:
            return self._formula(_joined(rows[0]), _joined(flat_rows[0]), chain.punctuation)
        if (
            len(rows) == 2
            and rows[1].is_equivalent
            and width(both := rf"{_joined(rows[0])} \quad{_joined(rows[1])}") < self.room - 10
        ):
            rows = [
                replace(rows[1], left=both.rpartition(f" {rows[1].relation} {rows[1].right}")[0], is_equivalent=False)
            ]
        reasons = [self.prose(row.reason, may_display=False) for row in rows]
        if max(width(_left(row)) for row in rows) + max(width("=" + row.right) for row in rows) <= self.room - 1:
            lines = [
                [f"{_left(row)} &{row.relation} {row.right}".lstrip(), why]
                for row, why in zip(rows, reasons, strict=True)
            ]
        else:  # flush left, with long lines broken
            lines = []
            if not rows[-1].is_equivalent:
                lines = [["&" + rows[0].left, ""]]
                rows, flat_rows = ([replace(row, left=r"\quad") for row in each] for each in (rows, flat_rows))
            for row, flat, why in zip(rows, flat_rows, reasons, strict=True):
                parts = _hanging(self._lines(_joined(row), _joined(flat), self.room - 1))
                lines += [[part, why * (part is parts[-1])] for part in parts]
        lines[-1][0] = _punctuated(lines[-1][0], chain.punctuation)
        halves = [formula.partition("&") for formula, _ in lines]
        used = max(width(left) for left, _, _ in halves) + max(width(right) for _, _, right in halves)
        has_column = used + max(text_width(re.sub(r"\$.*?\$", "xx", reason)) for reason in reasons) + 2 <= self.room
        return self.display([formula + self._beside(reason, has_column) for formula, reason in lines])

    def _beside(self, reason: str, has_column: bool) -> str:
        if not reason:
            return ""
        return (None if has_column else self.reason_apart(reason)) or rf" && \text{{{reason}}}"

    def _conclusion(self, conclusion: Conclusion) -> str:
        if len(conclusion.cases) == 1:
            return self._formula(self.math.conclusion(conclusion)[0], self.flat.conclusion(conclusion)[0], ".")
        values: list[Expr] = [
            step.statement.value for step in conclusion.cases if isinstance(step.statement, Minimises)
        ]
        conditions = [
            self.math.word("if ") + self.math.word(" and ").join(map(self.inline, with_ranges(step.conditions)))
            for step in conclusion.cases
        ]
        shown = [
            (self.math.word("any point of ") if self.math.estimate(v)[0] == r"\in" else "") + self.math(v)
            for v in values
        ]
        marks = [","] * (len(values) - 1) + ["."]
        rows = [(value, condition + mark) for value, condition, mark in zip(shown, conditions, marks, strict=True)]
        whole = f"{self.math(self.proof.problem.estimate)} = {self.math.by_cases(rows)}"
        if width(whole) <= self.room - 1:
            return self.display([whole])
        lines = []
        forms = zip(self.math.conclusion(conclusion), self.flat.conclusion(conclusion), strict=True)
        for (natural, flat), condition, mark in zip(forms, conditions, marks, strict=True):
            parts = self._lines(natural, flat, self.room - 1)
            if width(parts[-1]) + width(condition) + 2 <= self.room:
                parts[-1] += rf" \quad {condition}{mark}"
            else:
                parts += (
                    re.split(r"(?=\\text\{ and)", condition + mark)
                    if width(condition) > self.room - 3
                    else [condition + mark]
                )
            lines += _hanging(parts)
        return self.display(lines)

    def _candidates(self, table: CandidateTable) -> str:
        header = [f"${self.inline(self.proof.problem.estimate)}$", "kind", table.height]
        rows = [[f"${self.inline(c.estimate)}$", c.kind, f"${self.inline(c.expected_loss)}$"] for c in table.candidates]
        return self.table([header, *rows])


def _left(row: Row) -> str:
    return r"\iff\quad " * row.is_equivalent + row.left


def _joined(row: Row) -> str:
    return f"{_left(row)} {row.relation} {row.right}"


def _hanging(lines: list[str]) -> list[str]:
    """The lines of one broken formula, flush left and then indented."""
    return ["&" + r"\qquad " * bool(k) + line for k, line in enumerate(lines)]


def _punctuated(latex: str, mark: str) -> str:
    return (
        latex.removesuffix(r" \end{cases}") + mark + r" \end{cases}" if latex.endswith(r"\end{cases}") else latex + mark
    )
