"""Several files checked by one command, in parallel if asked."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .parallel import mapped
from .proof.record import Outcome, Verdict, overall
from .referee import Review, check
from .refusal import Refusal
from .render.findings import findings, report, totals


@dataclass(frozen=True)
class Result:
    file: Path
    text: str = ""
    links: list[dict[str, Any]] | None = None  # of a document
    derivation: dict[str, Any] | None = None  # of a problem file
    refusal: Refusal | None = None


@dataclass
class Batch:
    context: Path | None
    seconds: float
    is_verbose: bool
    columns: int
    has_colour: bool
    results: list[Result] = field(default_factory=list)

    def run(self, files: Sequence[Path], jobs: int) -> Iterator[Result]:
        """The results in the order of the files, each as soon as it is known."""
        for result in mapped(replace(self, results=[])._one, list(dict.fromkeys(files)), jobs, "files"):
            self.results.append(result)
            yield result

    def _one(self, file: Path) -> Result:
        try:
            checked = check(file, self.context, self.seconds)
        except Refusal as refusal:
            return Result(file, refusal=refusal)
        if isinstance(checked, Review):
            return Result(file, findings(checked.links, self.is_verbose, self.has_colour), checked.links)
        return Result(file, checked.text(self.columns, self.has_colour), derivation=checked.to_dict())

    @property
    def _links(self) -> list[dict[str, Any]]:
        return [link for result in self.results for link in result.links or ()]

    @property
    def verdict(self) -> Outcome:
        problems = [result.derivation for result in self.results if result.derivation]
        return overall([Verdict(each["verdict"]) for each in (*self._links, *problems)])

    def totals(self) -> str:
        return totals(self._links) if any(result.links is not None for result in self.results) else ""

    def json(self) -> str:
        """One problem file gives its derivation, as `derive` does."""
        problems = [{"file": str(each.file), **each.derivation} for each in self.results if each.derivation]
        refusals = [
            {"file": str(each.file), "refusal": each.refusal.reason, "message": str(each.refusal)}
            for each in self.results
            if each.refusal
        ]
        whole = report(self._links) | {"verdict": self.verdict}
        whole |= {name: found for name, found in (("problems", problems), ("refusals", refusals)) if found}
        is_alone = len(self.results) == 1 and self.results[0].links is None
        return json.dumps([*problems, *refusals][0] if is_alone else whole, indent=2, ensure_ascii=False) + "\n"
