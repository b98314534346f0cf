"""The blocks of a proof with LaTeX mathematics: what the LaTeX and the Markdown documents share."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sympy import Expr

from ..proof.record import Block, CandidateTable, Chain, Conclusion, Heading, LossFormula, Proof, Prose, Step, Text
from ..proof.statements import Equivalent, Minimises
from ..proof.writer import with_ranges
from .latex_math import LatexPrinter, Style
from .latex_width import broken, text_width, width

_CONTINUED = r"\qquad "


class Typesetter:
    def __init__(self, proof: Proof, room: float) -> None:
        self.proof, self.room = proof, room
        self.math, self.inline = LatexPrinter(proof.letters), LatexPrinter(proof.letters, Style(is_inline=True))
        self.flat = LatexPrinter(proof.letters, Style(is_flat=True))

    # What subclasses spell

    def escaped(self, text: str) -> str:
        raise NotImplementedError

    def heading(self, title: str) -> str:
        raise NotImplementedError

    def display(self, lines: list[str]) -> str:
        """One formula, or several aligned lines."""
        raise NotImplementedError

    def table(self, rows: list[list[str]]) -> str:
        raise NotImplementedError

    def reason_apart(self, reason: str) -> str | None:
        """A reason that takes no column of its own, if the format can do that."""
        return None

    # Blocks

    def blocks(self, blocks: tuple[Block, ...]) -> Iterator[str]:
        for block in blocks:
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
            if not may_display or (width(latex) < self.room * 0.6 and r"\begin" not in latex):
                pieces.append(f"${latex}$")
                continue
            after = texts[index + 1] if index + 1 < len(texts) and isinstance(texts[index + 1], str) else ""
            mark = after[:1] if after[:1] in (".", ",", ":") else ""
            if after:
                texts[index + 1] = after[len(mark) :]
            pieces.append("\n" + self._formula(self.math.piece(item), self.flat.piece(item), mark) + "\n")
        return re.sub(r" *\n *", "\n", "".join(pieces)).strip(" \n")

    def _lines(self, natural: str, flat: str, room: float) -> list[str]:
        lines = [natural] if width(natural) <= room else broken(natural, room - 3)
        return lines if all(width(line) <= room for line in lines) else broken(flat, room - 3)

    def _formula(self, natural: str, flat: str, mark: str) -> str:
        lines = self._lines(natural, flat, self.room - 1)
        lines[-1] = _punctuated(lines[-1], mark)
        return self.display(
            lines if len(lines) == 1 else ["&" + _CONTINUED * bool(k) + line for k, line in enumerate(lines)]
        )

    def _reason(self, step: Step | None) -> str:
        return self.prose(step.reason, may_display=False) if step else ""

    def _chain(self, chain: Chain) -> str:
        rows = self.math.chain_rows(chain.steps)
        is_equations = isinstance(chain.steps[0].statement, Equivalent)
        if len(rows) == 1 and not rows[0][3].reason:  # type: ignore[union-attr]
            return self._formula(
                self.math.statement(chain.steps[0]), self.flat.statement(chain.steps[0]), chain.punctuation
            )
        lefts = [r"\iff\quad " * (is_equations and k > 0) + row[0] for k, row in enumerate(rows)]
        reasons = [self._reason(row[3]) for row in rows]
        widest = max(width(f"{op} {self.math(rhs)}") for _, op, rhs, _ in rows)
        lines: list[list[str]] = []  # formula, reason
        if max(map(width, lefts)) + widest <= self.room - 1:
            lines = [
                [f"{left} &{op} {self.math(rhs)}", reason]
                for left, (_, op, rhs, _), reason in zip(lefts, rows, reasons, strict=True)
            ]
        else:
            lines = [] if is_equations else [["&" + lefts[0], ""]]
            for left, (_, op, rhs, step), reason in zip(lefts, rows, reasons, strict=True):
                start = f"{left} {op} " if is_equations else rf"\quad{op} "
                flat_start = (
                    start if not is_equations or step is None else rf"\iff\quad {self.flat(step.statement.rhs.lhs)} = "
                )  # type: ignore[union-attr]
                parts = self._lines(start + self.math(rhs), flat_start + self.flat(rhs), self.room - 1)
                lines += [
                    ["&" + _CONTINUED * bool(k) + part, reason * (k == len(parts) - 1)] for k, part in enumerate(parts)
                ]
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
        first = conclusion.cases[0]
        if len(conclusion.cases) == 1 and not first.conditions:
            natural, flat = (
                printer.statement(first) + _decimal(printer, conclusion) for printer in (self.math, self.flat)
            )
            return self._formula(natural, flat, ".")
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
        if len(rows) > 1 and width(whole) <= self.room - 1:
            return self.display([whole])
        lines = []
        for step, condition, mark in zip(conclusion.cases, conditions, marks, strict=True):
            parts = self._lines(self.math.statement(step), self.flat.statement(step), self.room - 1)
            if width(parts[-1]) + width(condition) + 2 <= self.room:
                parts[-1] += rf" \quad {condition}{mark}"
            else:
                parts += (
                    re.split(r"(?=\\text\{ and)", condition + mark)
                    if width(condition) > self.room - 3
                    else [condition + mark]
                )
            lines += ["&" + _CONTINUED * bool(k) + part for k, part in enumerate(parts)]
        return self.display(lines if len(lines) > 1 else [lines[0][1:]])

    def _candidates(self, table: CandidateTable) -> str:
        header = [f"${self.inline(self.proof.problem.estimate)}$", "kind", table.height]
        rows = [[f"${self.inline(c.estimate)}$", c.kind, f"${self.inline(c.expected_loss)}$"] for c in table.candidates]
        return self.table([header, *rows])


def _decimal(printer: LatexPrinter, conclusion: Conclusion) -> str:
    step = conclusion.decimal
    return f" {printer.relation(step.statement)} {printer(step.statement.rhs)}" if step else ""  # type: ignore[union-attr]


def _punctuated(latex: str, mark: str) -> str:
    return (
        latex.removesuffix(r" \end{cases}") + mark + r" \end{cases}" if latex.endswith(r"\end{cases}") else latex + mark
    )
