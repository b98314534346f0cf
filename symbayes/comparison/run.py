"""The derivations and scores of a comparison. Each job is a plain function of data that pickle."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import sympy as sp

from ..api import Derivation, derived
from ..model.problem import Problem
from ..parallel import mapped
from ..read.problem import read_problem
from ..refusal import Refusal
from ..verify.inputs import with_valid_laws
from .design import Design
from .risks import Score, exact_score, guarded, point_of, simulated_score

_CURVE_POINTS = 25
Outcome = Derivation | Refusal


@dataclass(frozen=True)
class Cell:
    prior: str
    loss: str | None  # None for the maximum-likelihood estimator, which only borrows the prior's range
    derivation: Outcome
    risks: Derivation | None = None  # where they are exact
    scores: tuple[Score, ...] = ()  # by sample size, then by true value
    curve: tuple[tuple[float, float], ...] = ()  # the risk at the first size


def _attempt(design: Design, keys: dict[str, Any], earlier: Outcome | None = None) -> Outcome:
    try:
        return derived(keys, design.folder, earlier if isinstance(earlier, Derivation) else None)
    except Refusal as refusal:
        return refusal


def _posterior(design: Design, prior: str) -> Outcome:
    return _attempt(design, design.keys(prior, None) | {"find": "posterior"})


def scoring_problem(design: Design, prior: str, loss: str | None) -> Problem:
    keys = design.keys(prior, loss, is_scored=True) | {"find": "estimator"}
    return with_valid_laws(read_problem(keys, design.folder))


def sizes_of(design: Design, problem: Problem) -> tuple[int, ...]:
    """Those asked for, or else the problem's own."""
    own = problem.numbers.get(problem.size, problem.size)
    if design.sizes and not problem.size.is_Symbol:
        raise Refusal("bad-input", "this problem fixes its sample size.", "sizes")
    if design.truths and not (design.sizes or own.is_Integer):
        raise Refusal("bad-input", "risks need sample sizes too, as in sizes = [10, 50].", "truths")
    return design.sizes or ((int(own),) if design.truths else ())


def _cell(design: Design, job: tuple[str, str | None, Outcome]) -> Cell:
    prior, loss, posterior = job
    found = _attempt(design, design.keys(prior, loss) | {"find": "estimator" if loss else "mle"}, posterior)
    if not design.truths or isinstance(found, Refusal):
        return Cell(prior, loss, found)
    scoring, keys = scoring_problem(design, prior, loss), design.keys(prior, loss, is_scored=True)
    sizes = sizes_of(design, scoring)
    keys["values"] = {name: value for name, value in keys["values"].items() if name != str(scoring.size)}
    keys |= {"data": None, "columns": None, "find": ["bias", "risk"], "estimator": None if loss else "mle"}
    risks = _attempt(design, keys | {"n": None if scoring.size.is_Symbol else keys.get("n")}, found)
    exact = risks if isinstance(risks, Derivation) and (risks.verdict == "verified" or not risks.is_checked) else None

    def score(truth: dict[str, Any], size: int, has_bias: bool = True) -> Score:
        point = point_of(scoring, truth, size)
        if exact:
            return guarded(partial(exact_score, exact.proof, point, has_bias), scoring.seconds)
        if isinstance(risks, Refusal) and risks.reason == "infinite-loss":
            return Score(note=risks.message)
        return guarded(
            partial(simulated_score, found, scoring, point, size, design.replicates, design.seed), scoring.seconds
        )

    cell = Cell(prior, loss, found, exact, tuple(score(truth, size) for size in sizes for truth in design.truths))
    if any(len(truth) > 1 for truth in design.truths):
        return cell
    heights = {float(*truth.values()): each.risk for truth, each in zip(design.truths, cell.scores, strict=False)}
    if exact and not scoring.prior.is_discrete:
        between = (float(f"{x:.6g}") for x in np.linspace(min(heights), max(heights), _CURVE_POINTS))
        heights |= {x: score({"": sp.Rational(str(x))}, sizes[0], False).risk for x in set(between) - set(heights)}
    return replace(cell, curve=tuple(sorted(heights.items())))


def run(design: Design, jobs: int | Executor) -> tuple[dict[str, Outcome], list[Cell]]:
    """Faults of the input stop the run at once; any other refusal stays in its cell."""
    for prior in design.priors:
        for loss in design.losses:
            problem = scoring_problem(design, prior, loss)
            for truth in design.truths:
                point_of(problem, truth, sizes_of(design, problem)[0])
    priors = list(design.priors)
    posteriors = dict(zip(priors, mapped(partial(_posterior, design), priors, jobs, "posteriors"), strict=True))
    work: list[tuple[str, str | None, Outcome]] = [(p, loss, posteriors[p]) for p in priors for loss in design.losses]
    proper = [prior for prior in priors if isinstance(posteriors[prior], Derivation)]
    work += [(prior, None, posteriors[prior]) for prior in (proper or priors)[: design.has_mle]]
    return posteriors, list(mapped(partial(_cell, design), work, jobs, "estimators"))
