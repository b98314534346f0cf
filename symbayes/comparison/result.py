"""`compare`, and the `Comparison` that it returns."""

from __future__ import annotations

from concurrent.futures import Executor
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..api import Derivation, with_file
from ..proof.record import Outcome, Verdict, overall
from ..refusal import Refusal
from ..render.booklet import Booklet, Section
from ..render.excerpts import continuing
from ..render.files import write_whole
from ..render.markdown import escape
from ..render.tables import Table
from . import tables
from .design import Design, read_design
from .run import Cell, run, scoring_problem, sizes_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def compare(file: str | PathLike[str] | None = None, /, *, jobs: int | Executor = 1, **keys: Any) -> Comparison:
    """Derive the estimator for every prior under every loss, beside the MLE, and score them all.

    `prior` and `loss` are lists, or mappings from labels. `truths` and `sizes` ask for the bias and the risk under
    `risk_loss`. `jobs` is a number of processes, or any `concurrent.futures` executor.
    """

    def job(keys: dict[str, Any], folder: Path) -> Comparison:
        design = read_design(keys, folder)
        return Comparison(design, *run(design, jobs))

    return with_file(job, file, keys)


class Comparison:
    def __init__(self, design: Design, posteriors: dict[str, Derivation | Refusal], cells: list[Cell]) -> None:
        self._design, self._cells, self.posteriors = design, cells, posteriors
        self.derivations = {(cell.prior, cell.loss): cell.derivation for cell in cells if cell.loss}
        self.mle = next((cell.derivation for cell in cells if not cell.loss), None)
        self._problem = scoring_problem(design, cells[0].prior, cells[0].loss)

    @cached_property
    def formulas(self) -> Table:
        return tables.formulas(self._cells)

    @cached_property
    def estimates(self) -> Table:
        return tables.estimates(self._cells)

    @cached_property
    def risks(self) -> Table:
        if not self._design.truths:
            raise Refusal("bad-input", "risks need true values, as in truths = [0.5, 1, 2].", "truths")
        return tables.risks(self._cells, self._design, self._sizes, self._problem.parameter.name)

    @property
    def _sizes(self) -> tuple[int, ...]:
        return sizes_of(self._design, self._problem)

    @property
    def _finished(self) -> list[Derivation]:
        found = (each for cell in self._cells for each in (cell.derivation, cell.risks))
        return [each for each in found if isinstance(each, Derivation)]

    @property
    def verdict(self) -> Outcome:
        """Of the derivations that were not refused."""
        return overall([Verdict(each.verdict) for each in self._finished])

    @property
    def is_checked(self) -> bool:
        return self._design.common.get("check") is not False

    @property
    def _curves(self) -> dict[str, tuple[list[float], list[float]]]:
        cells = (cell for cell in self._cells if len(cell.curve) > 1)
        return {
            ", ".join(filter(None, tables.label_of(c))): ([x for x, _ in c.curve], [y for _, y in c.curve])
            for c in cells
        }

    def plot(self) -> Figure:
        """Every risk against the parameter, at the first sample size."""
        from ..render.figures import draw_risks

        if not self._curves:
            raise Refusal("bad-input", "a figure needs two or more true values of one parameter.", "truths")
        return draw_risks(self._finished[0].proof, self._curves)

    def _image(self, kind: str) -> bytes:
        from ..render.figures import encoded

        return encoded(self.plot(), kind)

    @property
    def _tables(self) -> dict[str, Table]:
        found = {"Estimators": self.formulas} | ({"Estimates": self.estimates} if self._problem.data else {})
        loss = self._design.common.get("risk_loss", "squared")
        return found | ({f"Bias and risk (loss: {loss})": self.risks} if self._design.truths else {})

    def _booklet(self) -> Booklet:
        """The tables; then each posterior once, with its estimators."""
        sections = [Section((title,), table=table) for title, table in self._tables.items()]
        if self._curves:
            sections.append(Section((f"Risk at n = {self._sizes[0]}",), image=self._image))
        shown = set()
        for cell in self._cells:
            if isinstance(found := cell.derivation, Derivation):
                title = f"Prior: {cell.prior}. Loss: {cell.loss}" if cell.loss else "Maximum likelihood"
                posterior, proof = self.posteriors[cell.prior], found.proof
                if (cell.prior in shown or not cell.loss) and isinstance(posterior, Derivation):
                    proof = continuing(proof, posterior.proof)
                shown.add(cell.prior)
                sections.append(Section((title,), proof, found.verdicts))
        return Booklet(self._design.common.get("title") or "A comparison of Bayes estimators", sections)

    def text(self) -> str:
        parts = [f"{title}\n\n{table}" for title, table in self._tables.items()]
        return "\n".join([*parts, f"Verdict of the {len(self._finished)} derivations: {self.verdict}.\n"])

    def save(self, path: str | PathLike[str], fragment: bool = False) -> None:
        """Write the whole study as .tex, .pdf or .md, its tables as .txt, its last table as .csv, or its figure."""
        path = Path(path)
        kind = path.suffix.lower().removeprefix(".")
        if kind in ("png", "svg"):
            write_whole(path, self._image(kind))
        elif kind in ("txt", "csv"):
            write_whole(path, (self.text() if kind == "txt" else [*self._tables.values()][-1].csv()).encode())
        else:
            self._booklet().save(path, fragment)

    def __str__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return "\n".join(f"### {escape(title)}\n\n{table.markdown()}" for title, table in self._tables.items())
