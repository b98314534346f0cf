"""A proof as text for a terminal, with a verdict beside each step."""

import re
import unicodedata
from collections.abc import Iterator

from ..proof.record import (
    Block,
    CandidateTable,
    Chain,
    Conclusion,
    Heading,
    LossFormula,
    Proof,
    Prose,
    Step,
    Text,
)
from ..proof.writer import with_ranges
from .report import digits_of
from .summary import Verdicts, check_summary
from .unicode_math import UnicodePrinter

_MARKS = {
    "refuted": ("✗", "1;31"),
    "unchecked": ("?", "33"),
    "verified": ("✓", "32"),
    "given": ("·", "2"),
    "cited": ("§", "2"),
}
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TIE = "\ue000"  # a space inside a formula, where a line must not break


def _width(text: str) -> int:
    return sum(not unicodedata.combining(character) for character in _COLOUR.sub("", text))


def _padded(text: str, width: int, to_right: bool = False) -> str:
    gap = " " * (width - _width(text))
    return gap + text if to_right else text + gap


class _Terminal:
    def __init__(self, proof: Proof, verdicts: Verdicts | None, columns: int, has_colour: bool) -> None:
        self.proof, self.verdicts, self.columns, self.has_colour = proof, verdicts, columns, has_colour
        self.math = UnicodePrinter(proof.letters)

    def styled(self, text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.has_colour and text else text

    def mark(self, *steps: Step) -> str:
        """The worst verdict among the steps on a line."""
        if not (steps and self.verdicts):
            return " "
        outcomes = {self.verdicts[step].outcome for step in steps}
        return self.styled(*next(mark for outcome, mark in _MARKS.items() if outcome in outcomes))

    def words(self, text: Text) -> str:
        pieces = []
        for item in text:
            if isinstance(item, str):
                pieces.append("".join(c if c.isprintable() else " " for c in item))
            else:
                formula = self.math.piece(item)
                formula += (
                    f" {self.mark(item)}"
                    if isinstance(item, Step) and self.verdicts and self.verdicts[item].outcome != "given"
                    else ""
                )
                pieces.append(formula.replace(" ", _TIE) if _width(formula) < self.columns else formula)
        return "".join(pieces)

    def wrapped(self, text: str) -> list[str]:
        lines = [""]
        for word in text.split():
            if lines[-1] and _width(lines[-1]) + 1 + _width(word) > self.columns:
                lines.append("")
            lines[-1] += " " * bool(lines[-1]) + word
        return lines

    def blocks(self, blocks: tuple[Block, ...]) -> Iterator[str]:
        for block in blocks:
            if isinstance(block, Heading):
                yield from ("", self.styled(self.words((block.title,)), "1"))
            elif isinstance(block, Prose):
                yield from self.wrapped(self.words(block.text))
            elif isinstance(block, LossFormula):
                yield "    " + self.math.loss(block.formula)
            elif isinstance(block, Chain):
                yield from self._chain(block)
            elif isinstance(block, Conclusion):
                yield from self._conclusion(block)
            else:
                yield from self._candidates(block)

    def _chain(self, chain: Chain) -> Iterator[str]:
        rows = self.math.chain_rows(chain.steps)
        if rows[-1].is_equivalent:
            lefts = [("⇔ " if row.is_equivalent else "  ") + row.left for row in rows]
        else:
            lefts = [_padded(row.left, _width(rows[0].left)) for row in rows]
        formulas = [f"{left} {row.relation} {row.right}" for left, row in zip(lefts, rows, strict=True)]
        reasons = [self.words(row.reason) for row in rows]
        column = max([w for w in map(_width, formulas) if w + max(map(_width, reasons)) + 7 <= self.columns], default=0)
        for formula, reason, row in zip(formulas, reasons, rows, strict=True):
            line, note = f"  {self.mark(*row.steps)} {_padded(formula, column)}", self.styled(reason, "2")
            if reason and _width(line) + _width(reason) + 3 > self.columns:
                yield from (line.rstrip(), _padded(note, self.columns, to_right=True))
            else:
                yield f"{line}   {note}".rstrip()

    def _conclusion(self, conclusion: Conclusion) -> Iterator[str]:
        formulas = self.math.conclusion(conclusion)
        for step, formula in zip(conclusion.cases, formulas, strict=True):
            where = "   if " + " and ".join(map(self.math, with_ranges(step.conditions))) if len(formulas) > 1 else ""
            mark = self.mark(step, *filter(None, [conclusion.decimal]))
            yield f"  {mark} {self.styled(_padded(formula, max(map(_width, formulas))), '1')}{where}"

    def _candidates(self, table: CandidateTable) -> Iterator[str]:
        rows = [(self.math(self.proof.problem.estimate), "kind", table.height)]
        rows += [(self.math(c.estimate), c.kind, self.math(c.expected_loss)) for c in table.candidates]
        widths = [max(_width(row[k]) for row in rows) for k in range(3)]
        for row, steps in zip(rows, [(), *(c.steps for c in table.candidates)], strict=True):
            yield f"  {self.mark(*steps)} " + "   ".join(map(_padded, row, widths)).rstrip()

    def all_digits(self) -> list[str]:
        """The estimate to all the digits asked for, where the result above had to round it."""
        estimate = self.proof.estimate
        values = (
            digits_of(estimate.numbers, self.proof.problem.digits)[0]
            if estimate and estimate.numbers is not None
            else []
        )
        name = self.math(self.proof.problem.estimate)
        return [f"    {name} ≈ {value}" for value in values if len(value.lstrip("-0.")) > 11]


def terminal_text(
    proof: Proof, verdicts: Verdicts | None, columns: int = 100, has_colour: bool = False, reports: bool = True
) -> str:
    terminal = _Terminal(proof, verdicts, columns, has_colour)
    title = terminal.words(proof.title)
    digits = terminal.all_digits()
    lines = [
        terminal.styled(title, "1"),
        "═" * min(_width(title), columns),
        *terminal.blocks(proof.body),
        *["", terminal.styled("Result", "1;4") if has_colour else "Result\n──────"] * bool(proof.result),
        *terminal.blocks(proof.result),
        *([f"To {proof.problem.digits} digits:", *digits] if digits else []),
        *(
            ("", *terminal.wrapped(_verdict_line(terminal) + terminal.words(check_summary(proof, verdicts))))
            if reports
            else ()
        ),
    ]
    return "\n".join(lines).replace(_TIE, " ") + "\n"


def _verdict_line(terminal: _Terminal) -> str:
    if terminal.verdicts is None:
        return ""
    outcome = terminal.proof.verdict(terminal.verdicts)
    return f"Verdict: {terminal.styled(outcome, _MARKS[outcome][1])}. "
