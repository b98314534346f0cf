"""Several problems at once: as one numbered sheet, or each to its own file."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from .api import Derivation, derive, format_of
from .parallel import mapped
from .proof.writer import text
from .refusal import Refusal
from .render.booklet import Booklet, Section
from .render.excerpts import answers, question, solution

_TITLES = {"questions": "Problems", "answers": "Answers", "full": "Solutions"}
File = str | PathLike[str]


def _derived(keys: dict[str, Any], problem: Derivation | File) -> Derivation:
    return problem if isinstance(problem, Derivation) else derive(problem, **keys)


def derive_all(problems: Iterable[Derivation | File], jobs: int | Executor = 1, **keys: Any) -> list[Derivation]:
    return list(mapped(partial(_derived, keys), list(problems), jobs, "problems"))


def _written(keys: dict[str, Any], fragment: bool, job: tuple[Path, Path]) -> Derivation | Refusal:
    try:
        derivation = derive(job[0], **keys)
        derivation.save(job[1], fragment)
    except Refusal as refusal:
        return refusal
    return derivation


def write_each(
    files: list[Path], suffix: str, fragment: bool, jobs: int, keys: dict[str, Any]
) -> Iterator[tuple[Path, Derivation | Refusal]]:
    """Each file is written as soon as it is ready, so an interrupted run keeps those that it finished."""
    suffix = "." + suffix.removeprefix(".")
    format_of(Path("each" + suffix))
    pairs = [(file, file.parent / (file.stem + suffix)) for file in files]
    if {target for _, target in pairs} & set(files):
        raise Refusal("bad-input", "the output would overwrite the problem file.")
    return zip(
        (target for _, target in pairs), mapped(partial(_written, keys, fragment), pairs, jobs, "problems"), strict=True
    )


def sheet(
    problems: Iterable[Derivation | File],
    show: str = "full",
    title: str | None = None,
    jobs: int | Executor = 1,
    **keys: Any,
) -> Booklet:
    """Problem files or derivations as `questions`, `answers` or `full` solutions. Further keys amend every file."""
    if show not in _TITLES:
        raise Refusal("bad-input", f"the choices are {', '.join(_TITLES)}.", "show")
    sections = []
    for number, derivation in enumerate(derive_all(problems, jobs, **keys), 1):
        proof, asked = derivation.proof, question(derivation.proof)
        if show == "full":
            shown = replace(proof, body=(*asked, *solution(proof)))
        else:
            shown = replace(proof, body=asked if show == "questions" else answers(proof), result=(), estimate=None)
        is_doubtful = derivation.is_checked and derivation.verdict != "verified"
        reports = show == "full" or (show == "answers" and is_doubtful)
        sections.append(
            Section(text(f"{number}. {{}}", proof.title), shown, derivation.verdicts, reports_its_check=reports)
        )
    return Booklet(title or _TITLES[show], sections)
