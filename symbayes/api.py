"""`derive`, and the `Derivation` that it returns."""

from __future__ import annotations

import json
import math
import re
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from .engine.derive import Unfinished
from .engine.derive import derive as derive_proof
from .engine.search import own_candidates
from .model.problem import figure_named, kind_of, printed_form
from .notation.nodes import NoValue, least
from .numeric.clock import OutOfTime, time_limit
from .proof.record import Candidate, Estimate, Outcome, Proof, Result
from .read.files import ProblemFile
from .read.foreign import priors_as_text
from .read.problem import read_problem, read_seconds
from .read.tokens import canonical_name
from .read.values import read_table
from .refusal import Refusal
from .render.captions import default_figure
from .render.claims import claim_blocks
from .render.files import write_pdf, write_whole
from .render.latex import latex_document
from .render.markdown import markdown_document
from .render.plain_sympy import Distribution, Exporter
from .render.report import report
from .render.summary import Verdicts
from .render.terminal import terminal_text
from .verify.checker import check as check_proof
from .verify.claims import judge_claims
from .verify.examples import examples
from .verify.inputs import with_valid_laws
from .verify.reuse import verified_before

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .arrays import ArrayFunction

Made = TypeVar("Made")
FORMATS = {".txt": "text", ".tex": "latex", ".md": "markdown", ".json": "json", ".pdf": "pdf"}
FORMATS |= {".png": "image", ".svg": "image"}


def derive(file: str | PathLike[str] | None = None, /, **keys: Any) -> Derivation:
    """Derive the posterior and the Bayes estimator of a problem, and check every step.

    The problem is given by keyword arguments (`prior`, `likelihood`, `loss`, `data`, `values`, ...), by the path of a
    problem file, or by both: keywords then replace the file's keys, and add to its `values` and `let`.
    Raises `Refusal` where there is no answer.
    """
    return with_file(derived, file, keys)


def with_file(
    job: Callable[[dict[str, Any], Path], Made], file: str | PathLike[str] | None, keys: dict[str, Any]
) -> Made:
    """The job on the file's keys, as these keys amend them. A refusal names the line at fault."""
    if file is None:
        return job(keys, Path())
    stored = ProblemFile.load(Path(file))
    keys = {key: value for key, value in keys.items() if value is not None}
    try:
        return job(_amended(stored.keys, keys), Path() if "data" in keys else stored.path.parent)
    except Refusal as refusal:
        raise refusal if refusal.key in keys else stored.located(refusal) from None


def _amended(keys: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    tables = (key for key in ("values", "let", "claims", "notation") if keys.get(key) and key in changes)
    return keys | changes | {key: read_table(key, keys[key]) | read_table(key, changes[key]) for key in tables}


def derived(keys: dict[str, Any], folder: Path, earlier: Derivation | None = None) -> Derivation:
    """What was verified of an earlier derivation is not checked again."""
    if keys.get("prior") is not None:
        keys = keys | {"prior": priors_as_text(keys["prior"], keys)}
    try:
        with time_limit(read_seconds(keys)):
            proof = derive_proof(with_valid_laws(read_problem(keys, folder)), examples)
    except (Unfinished, OutOfTime) as error:
        refusal = Refusal("unsolved", f"{error}.")
        refusal.steps_so_far = terminal_text(error.proof, None) if isinstance(error, Unfinished) else ""
        raise refusal from None
    known = verified_before(proof, earlier.proof, earlier.verdicts) if earlier and earlier.verdicts else {}
    verdicts = None if keys.get("check") is False else check_proof(proof, known)
    proof = replace(proof, judgements=judge_claims(proof, verdicts))
    return Derivation(replace(proof, result=(*proof.result, *claim_blocks(proof))), verdicts, keys, folder)


def _one_estimate(keys: dict[str, Any], folder: Path, data: dict[str, Any], values: dict[str, Any]) -> float:
    changes = {"data": data, "columns": None, "values": values, "check": False, "digits": 15, "claims": {}}
    try:
        proof = derived(_amended(keys | {"claims": None}, changes), folder).proof
    except Refusal:
        return math.nan
    number = proof.estimate.numbers if proof.estimate else proof.results["mle"].number
    return math.nan if number is None else float(least(number))


@dataclass(frozen=True)
class CheckedStep:
    """One step of a derivation, as the JSON report has it."""

    latex: str
    rule: str
    reason: str
    conditions: list[str]
    verdict: Outcome
    digits: int | None
    points: int
    note: str = ""
    counterexample: dict[str, str] | None = None


class Derivation:
    """A finished derivation with its verdicts. Results are plain SymPy, in the user's own symbols."""

    def __init__(
        self, proof: Proof, verdicts: Verdicts | None, keys: dict[str, Any] | None = None, folder: Path = Path()
    ) -> None:
        self._keys, self._folder = keys or {}, folder
        self.proof, self.verdicts, self._export = proof, verdicts, Exporter(proof)

    @property
    def _estimate(self) -> Estimate:
        if self.proof.estimate is None:
            raise Refusal("bad-input", "the estimator was not asked for.", "find")
        return self.proof.estimate

    @cached_property
    def posterior(self) -> Distribution:
        return self._export.distribution(self.proof.posterior)

    @cached_property
    def estimator(self) -> Any:
        """A formula, a `Piecewise` of cases, a `Float`, a set of ties, or the equation that defines the estimator."""
        if not self._estimate.particular:
            return self.equation
        return self._export.evaluable(self._export.cases(self._estimate.particular), self._estimate.numbers)

    @cached_property
    def equation(self) -> Any:
        """The first-order condition; None where the expected loss has no useful derivative."""
        return None if self._estimate.equation is None else self._export(self._estimate.equation)

    @cached_property
    def conditions(self) -> list[Any]:
        """What the estimator needs of the symbols that have no value, beyond what the problem assumes."""
        cases = self.proof.estimate.particular if self.proof.estimate else ()
        conditions = map(self._export, (*self.proof.conditions, *(cases[0][1] if len(cases) == 1 else ())))
        return [condition for condition in conditions if condition.free_symbols]

    @cached_property
    def statistics(self) -> dict[Any, Any]:
        """The meaning of each named statistic, in the problem language."""
        return {symbol: self.to_dict()["statistics"][symbol.name] for symbol in self.proof.statistics}

    @cached_property
    def candidates(self) -> list[Candidate]:
        """What a search compared; where an argument made a search needless, the minimiser alone. Needs numbers."""
        found = self._estimate.candidates or own_candidates(self.proof)
        return [Candidate(self._export(c.estimate), c.kind, self._export(c.expected_loss), c.is_best) for c in found]

    @cached_property
    def steps(self) -> list[CheckedStep]:
        return [CheckedStep(**entry) for entry in self.to_dict()["steps"]]

    def _result(self, name: str) -> Any:
        """Where several of one kind were asked for, a table of them."""
        found = {key: self._plain(r) for key, r in self.proof.results.items() if kind_of(key) == name}
        if not found:
            raise Refusal("bad-input", f"{name} was not asked for.", "find")
        return found if len(found) > 1 else next(iter(found.values()))

    def _plain(self, result: Result) -> Any:
        if result.law:
            return self._export.distribution(result.law)
        value = result.particular
        return None if isinstance(value, NoValue) else bool(value) if value.is_Boolean else self._export(value)

    mle = property(lambda self: self._result("mle"), doc="The maximum-likelihood estimator.")
    predictive = property(lambda self: self._result("predictive"), doc="The distribution of a new observation.")
    interval = property(lambda self: self._result("interval"), doc="The credible interval with equal tails.")
    hpd = property(lambda self: self._result("hpd"), doc="The credible set of highest density.")
    posterior_risk = property(lambda self: self._result("posterior_risk"), doc="The expected loss at the estimator.")
    bias = property(lambda self: self._result("bias"), doc="As a function of the true parameter.")
    risk = property(lambda self: self._result("risk"), doc="As a function of the true parameter.")
    bayes_risk = property(lambda self: self._result("bayes_risk"), doc="The risk averaged over the prior.")
    minimax = property(lambda self: self._result("minimax"), doc="The minimax estimator; None if none was found.")
    limit = property(lambda self: self._result("limit"), doc="What the estimator converges to in probability.")
    asymptotic_variance = property(lambda self: self._result("asymptotic_variance"), doc="None if the rate is not √n.")
    invariance = property(lambda self: self._result("invariance"), doc="Whether the estimate follows the change.")

    def at(self, data: Any = None, **values: Any) -> Derivation:
        """The same derivation with these data and values. Only the steps that use them are checked anew."""
        names = {printed_form(canonical_name(name)) for name in values}
        old = read_table("values", self._keys.get("values") or {})
        values = {k: v for k, v in old.items() if printed_form(canonical_name(k)) not in names} | values
        changes = {"values": values} | ({} if data is None else {"data": data})
        return derived(self._keys | changes, self._folder if data is None else Path(), self)

    def function(self) -> ArrayFunction:
        """The estimator on NumPy arrays, in double precision: `f(S=..., n=...)`, or `f(x)` with samples in rows."""
        from .arrays import ArrayFunction, with_ties

        proof, one = self.proof, partial(_one_estimate, self._keys, self._folder)
        if proof.estimate is None and "mle" in proof.results:
            return ArrayFunction(proof, ((proof.results["mle"].general, ()),), one)
        needs = [c.weakened() if proof.spelt_out(c) in proof.attained else c for c in proof.conditions]
        return ArrayFunction(proof, tuple((v, (*needs, *when)) for v, when in with_ties(self._estimate.general)), one)

    @cached_property
    def claims(self) -> dict[str, dict[str, Any]]:
        """The judgement of each claim, as the JSON report has it."""
        return dict(self.to_dict()["claims"])

    @property
    def verdict(self) -> Outcome:
        return self.proof.verdict(self.verdicts)

    @property
    def is_checked(self) -> bool:
        return self.verdicts is not None

    def text(self, columns: int = 100, colour: bool = False) -> str:
        return terminal_text(self.proof, self.verdicts, columns, colour)

    def latex(self, fragment: bool = False) -> str:
        """The document without its figures; `save` writes those too."""
        return latex_document(self.proof, self.verdicts, fragment, {})

    def markdown(self) -> str:
        return markdown_document(self.proof, self.verdicts, {})

    def plot(self, name: str | None = None) -> Figure:
        """A matplotlib figure: posterior, window, loss or path. By default the problem's first, or the most apt."""
        from .render.figures import draw

        name = name or next(iter(self.proof.problem.figures), None) or default_figure(self.proof)
        return draw(self.proof, figure_named(name))

    def _image(self, name: str | None, kind: str) -> bytes:
        from .render.figures import encoded

        return encoded(self.plot(name), kind)

    def save_plot(self, path: str | PathLike[str], name: str | None = None) -> None:
        """Write one figure as a .png, .svg or .pdf file."""
        kind = Path(path).suffix.lower().removeprefix(".")
        if kind not in ("png", "svg", "pdf"):
            raise Refusal("bad-input", f"cannot tell the format of {path}. End its name in .png, .svg or .pdf.")
        write_whole(Path(path), self._image(name, kind))

    def to_dict(self) -> dict[str, Any]:
        return report(self.proof, self.verdicts)

    def formatted(self, name: str, fragment: bool = False) -> str:
        """The derivation as text, latex, markdown or json."""
        if name == "json":
            return json.dumps(self.to_dict(), indent=2, ensure_ascii=False) + "\n"
        return self.latex(fragment) if name == "latex" else self.markdown() if name == "markdown" else self.text()

    def save(self, path: str | PathLike[str], fragment: bool = False, format: str | None = None) -> None:
        """Write a .tex, .pdf, .md, .json or .txt file, or a figure as .png or .svg.

        `fragment` leaves the preamble out of LaTeX. The problem's figures are written beside a .tex or .md file.
        """
        path = Path(path)
        name = format or format_of(path)
        if name == "image":
            return self.save_plot(path)
        stem, kind = re.sub(r"[^A-Za-z0-9-]", "-", path.stem), "png" if name == "markdown" else "pdf"
        wanted = self.proof.problem.figures if name in ("latex", "pdf", "markdown") else ()
        files = {figure: f"{stem}-{figure}.{kind}" for figure in wanted}
        images = {file: self._image(figure, kind) for figure, file in files.items()}
        if name == "markdown":
            document = markdown_document(self.proof, self.verdicts, files)
        elif name in ("latex", "pdf"):
            document = latex_document(self.proof, self.verdicts, fragment and name == "latex", files)
        else:
            document = self.formatted(name)
        if name == "pdf":
            return write_pdf(path, document, images)
        for file, content in {**images, path.name: document.encode()}.items():
            write_whole(path.with_name(file), content)

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        result = self.proof.problem.title or self.posterior if self.proof.estimate is None else self.estimator
        return f"<Derivation: {result}, {self.verdict}>"

    def _repr_markdown_(self) -> str:
        images = {name: b64encode(self._image(name, "png")).decode() for name in self.proof.problem.figures}
        return markdown_document(
            self.proof, self.verdicts, {k: f"data:image/png;base64,{v}" for k, v in images.items()}
        )


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise Refusal("bad-input", f"cannot tell the format of {path}. End its name in one of {', '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]
