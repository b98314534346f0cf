"""The three tables of a comparison."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr, Symbol, Tuple

from ..api import Derivation
from ..notation.language import LanguagePrinter
from ..notation.nodes import Accumulation, Cdf, Compare, Interval, Mode, Root, Ties, contains, free
from ..notation.printer import Letters
from ..proof.record import Proof, spelt_out
from ..read.tokens import canonical_name
from ..refusal import Refusal
from ..render.latex_math import LatexPrinter, Style
from ..render.latex_width import width
from ..render.tables import Entry, Table
from ..render.unicode_math import UnicodePrinter
from .design import Design
from .risks import Score
from .run import Cell

_NOTHING = "—"
_WIDEST_FORMULA = 24  # ems
_NAMES = (Entry("Prior"), Entry("Loss"))


def label_of(cell: Cell) -> tuple[str, str]:
    return (cell.prior, cell.loss) if cell.loss else ("MLE", "")


def _labels(cell: Cell) -> tuple[Entry, ...]:
    return tuple(map(Entry, label_of(cell)))


def _record(cell: Cell, **fields: object) -> dict[str, object]:
    return dict(zip(("prior", "loss"), label_of(cell), strict=True)) | fields


def _doubt(derivation: Derivation | Refusal) -> str:
    if isinstance(derivation, Refusal):
        return derivation.message.split("\n")[0]
    return f"its derivation is {derivation.verdict}." * (derivation.is_checked and derivation.verdict != "verified")


def _math(proof: Proof, expr: Expr) -> Entry:
    return Entry(UnicodePrinter(proof.letters)(expr), LatexPrinter(proof.letters, Style(is_inline=True))(expr))


def _own_cases(proof: Proof) -> tuple[tuple[Expr, tuple[Expr, ...]], ...]:
    return (
        proof.estimate.general if proof.estimate else ((proof.results["mle"].general, proof.results["mle"].conditions),)
    )


def formulas(cells: Sequence[Cell]) -> Table:
    rows, records = [], []
    meanings: dict[Expr, Expr] = {}  # the statistics, which keep one meaning in the whole table
    remarks = []
    for cell in cells:
        entry, text, conditions = Entry(_NOTHING), "", ""
        if isinstance(cell.derivation, Derivation):
            proof = cell.derivation.proof
            cases, language = _own_cases(proof), LanguagePrinter(proof.letters)
            value = proof.spelt_out(cases[0][0]) if len(cases) == 1 else None
            entry = Entry("by cases" if len(cases) > 1 else "no closed form")
            if value is not None and not contains(value, (Root, Mode, Accumulation, Cdf, Interval, Ties)):
                needs = [proof.spelt_out(c) for c in (*(proof.conditions if cell.loss else ()), *cases[0][1])]
                whole = [spelt_out(each, proof.statistics, ()) for each in (value, *needs)]
                text, conditions = language(whole[0]), " and ".join(map(language, whole[1:]))
                used = {
                    s: spelt_out(s, proof.statistics, ()) for s in proof.statistics if s in free(Tuple(value, *needs))
                }
                if any(meanings.get(symbol, meaning) != meaning for symbol, meaning in used.items()):
                    (value, *needs), used = whole, {}
                remarks += [_math(proof, Compare(s, "=", meaning)) for s, meaning in used.items() if s not in meanings]
                meanings |= used
                entry, provisos = _math(proof, value), [_math(proof, c) for c in needs]
                if provisos:
                    entry = Entry(
                        f"{entry.text} if {' and '.join(each.text for each in provisos)}",
                        r"\text{ and }".join(each.math or "" for each in provisos).join(
                            (rf"{entry.math} \quad\text{{if }}", "")
                        ),
                    )
                entry = (
                    entry
                    if width(entry.math or "") <= _WIDEST_FORMULA
                    else replace(entry, math=r"\text{see its derivation}")
                )
        rows.append((*_labels(cell), replace(entry, note=_doubt(cell.derivation))))
        records.append(_record(cell, formula=text, conditions=conditions, note=_doubt(cell.derivation)))
    return Table((*_NAMES, Entry("Estimator")), tuple(rows), tuple(records), tuple(remarks))


def _number(value: float, error: float | None = None, digits: int = 5) -> Entry:
    if not math.isfinite(value):
        return Entry(_NOTHING) if math.isnan(value) else Entry("∞", r"\infty")
    texts = [f"{value:.{digits}g}"] if error is None else [f"{value:.3g}", f"{error:.2g}"]
    latex = [re.sub(r"e\+?(-?)0*(\d+)", r"\\cdot10^{\1\2}", text) for text in texts]
    return Entry(" ± ".join(texts), r" \pm ".join(latex))


def estimates(cells: Sequence[Cell]) -> Table:
    rows, records = [], []
    for cell in cells:
        value, note = math.nan, _doubt(cell.derivation)
        if isinstance(cell.derivation, Derivation):
            proof = cell.derivation.proof
            numbers = proof.estimate.numbers if proof.estimate else proof.results["mle"].number
            if numbers is None:
                note = "this needs data, and a value for every symbol."
            elif isinstance(numbers, Interval | Ties):
                note = f"these estimates tie: {_math(proof, numbers).text}."
            else:
                value = float(numbers)
        rows.append((*_labels(cell), replace(_number(value, digits=7), note=note)))
        records.append(_record(cell, estimate=value, note=note))
    return Table((*_NAMES, Entry("Estimate")), tuple(rows), tuple(records))


def risks(cells: Sequence[Cell], design: Design, sizes: Sequence[int], parameter: str) -> Table:
    points = [
        (size, {name or parameter: float(v) for name, v in truth.items()}) for size in sizes for truth in design.truths
    ]
    rows, records = [], []
    for k, (size, truth) in enumerate(points):
        for cell in cells:
            score = cell.scores[k] if cell.scores else Score(note=_doubt(cell.derivation))
            place = [Entry(str(size)), *(_number(value) for value in truth.values())]
            risk = replace(_number(score.risk, score.risk_error), note=score.note)
            shown = place if cell is cells[0] else [Entry("")] * len(place)
            rows.append((*shown, *_labels(cell), _number(score.bias, score.bias_error), risk))
            method = "" if math.isnan(score.risk) else "exact" if cell.risks else "simulated"
            records.append(
                _record(cell, n=size, **{f"true_{name}": v for name, v in truth.items()}, method=method, **vars(score))
            )
    letters = [Symbol(canonical_name(name)) for name in points[0][1]]
    header = (
        Entry("n", "n"),
        *(Entry(UnicodePrinter()(s), LatexPrinter(Letters())(s)) for s in letters),
        *_NAMES,
        Entry("Bias"),
        Entry("Risk"),
    )
    is_simulated = any(record["method"] == "simulated" for record in records)
    remark = f"A value with ± is simulated (seed {design.seed}), and has its standard error; the others are exact."
    return Table(header, tuple(rows), tuple(records), (Entry(remark),) * is_simulated)
