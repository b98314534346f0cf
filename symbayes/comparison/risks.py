"""An estimator's bias and risk at given true values and sample sizes: exact, or else simulated."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from sympy import Expr, Symbol

from ..api import Derivation
from ..engine.decision.study import by_definition
from ..model.problem import Problem, printed_form
from ..notation.language import written
from ..notation.nodes import Compare, free
from ..numeric.clock import OutOfTime, check_time, time_limit
from ..numeric.errors import Divergent, NumericError
from ..numeric.scope import Scope
from ..numeric.setting import Setting
from ..numeric.vectorised import NotVectorised, vectorised
from ..proof.record import Proof
from ..read.tokens import canonical_name
from ..refusal import Refusal
from .draws import columns_of, draw

_DIGITS, _DRAWN_DIGITS = 15, 6  # in a table, and on a curve
_REPLICATES, _SLOW_REPLICATES = 20_000, 200  # with a formula on arrays, and without
_BLOCK = 10**6  # observations in memory at once
_LEAST_TAIL_INDEX = 2  # below it the losses have no variance


@dataclass(frozen=True)
class Score:
    """A simulated one has standard errors. One with no value has only a note."""

    bias: float = math.nan
    risk: float = math.nan
    bias_error: float | None = None
    risk_error: float | None = None
    note: str = ""


def point_of(problem: Problem, truth: Mapping[str, Expr], size: int) -> dict[Symbol, Expr]:
    """Every number that a score depends on."""
    parameters = {printed_form(law.variable.name): law.variable for law in problem.priors}
    named = {printed_form(canonical_name(name) if name else problem.parameter.name): v for name, v in truth.items()}
    if set(named) != set(parameters):
        example = ", ".join(f"{name}=1" for name in parameters)
        raise Refusal("bad-input", f'each true value names every parameter, as in "{example}".', "truths")
    sizes = {n: sp.Integer(size) for n in problem.sizes.values() if n.is_Symbol}
    return {**problem.values, **sizes, **{parameters[name]: value for name, value in named.items()}}


def _require_valid(problem: Problem, point: dict[Symbol, Expr]) -> None:
    if missing := [s.name for s in problem.constants if s not in point and s != problem.loss.vanishing]:
        raise Refusal("bad-input", f"this needs a value for {' and '.join(missing)}.")
    scope = Scope(Setting(point, problem.parameter), {}, None, _DIGITS)
    conditions = (*problem.conditions, *(c for law in problem.likelihoods for c in law.constraints))
    with scope.working():
        for condition in conditions:
            if free(condition) <= set(point) and not scope.holds(condition):
                raise Refusal("invalid-parameter", f"this needs {written(condition)}.")


def exact_score(proof: Proof, point: dict[Symbol, Expr], has_bias: bool = True) -> Score:
    _require_valid(proof.problem, point)
    scope = Scope(
        Setting({**proof.functions, **point}, proof.problem.parameter, statistics=proof.averaged),
        {},
        None,
        _DIGITS if has_bias else _DRAWN_DIGITS,
    )

    def value(name: str) -> float:
        result = proof.results[name]
        for condition in (c for c in result.conditions if not scope.holds(c)):
            if condition not in result.finite_if:
                raise Refusal("infinite-loss", f"the estimator needs {written(condition)}.")
            return float(by_definition(scope, result.meaning))
        try:
            return float(scope.value(result.general)) or 0.0  # never −0
        except Divergent:
            return math.inf

    with scope.working():
        for condition in map(proof.spelt_out, proof.conditions):
            if free(condition) <= set(point) and isinstance(condition, Compare) and not scope.holds(condition):
                raise Refusal("infinite-loss", f"the estimator needs {written(condition)}.")
        bias, risk = value("bias") if has_bias else math.nan, value("risk")
    return Score(math.nan if math.isinf(bias) else bias, risk)


def simulated_score(
    derivation: Derivation, scoring: Problem, point: dict[Symbol, Expr], size: int, replicates: int | None, seed: int
) -> Score:
    """Every estimator meets the same samples, since the generator depends on the seed and the size alone."""
    _require_valid(scoring, point)
    function, columns = derivation.function(), columns_of(scoring, size)
    arrays = {symbol: np.float64(float(value)) for symbol, value in point.items()} | columns
    replicates = replicates or (_REPLICATES if function.is_vectorised else _SLOW_REPLICATES)
    generators = np.random.default_rng([seed, size]).spawn(len(scoring.likelihoods))
    rows, blocks = max(1, _BLOCK // size), []
    for start in range(0, replicates, rows):
        check_time()
        samples = {c.args[0].name: column for c, column in columns.items()}
        for law, generator in zip(scoring.likelihoods, generators, strict=True):
            n = scoring.sizes[law.variable]
            sample = draw(
                scoring, law, arrays, (min(rows, replicates - start), size if n.is_Symbol else int(n)), generator
            )
            samples[law.variable.name] = sample[:, 0] if n == 1 else sample
        blocks.append(np.broadcast_to(function(**samples), len(sample)))
    estimates = np.concatenate(blocks)
    if failed := int(np.isnan(estimates).sum()):
        return Score(note=f"the estimator does not exist at {failed} of {replicates} samples.")
    assert scoring.risk_loss is not None
    with np.errstate(all="ignore"):
        losses = vectorised(scoring.risk_loss(scoring.estimand, scoring.estimate))(
            {**arrays, scoring.estimate: estimates}
        )
    if np.isinf(losses).any():
        return Score(risk=math.inf)
    if np.isnan(losses).any():
        return Score(note="the loss has no value at some of the estimates.")
    errors, root = estimates - vectorised(scoring.estimand)(arrays), math.sqrt(replicates)
    note = "the losses have a heavy tail: the risk may be infinite, and its error is unreliable." * _is_heavy(losses)
    return Score(errors.mean(), losses.mean(), errors.std(ddof=1) / root, losses.std(ddof=1) / root, note)


def _is_heavy(losses: Any) -> bool:
    """By Hill's estimate of the tail index, from the √N largest losses."""
    largest = np.sort(losses)[-math.isqrt(len(losses)) - 1 :]
    return bool(largest[0] > 0 and np.log(largest[1:] / largest[0]).mean() * _LEAST_TAIL_INDEX > 1)


def guarded(compute: Callable[[], Score], seconds: float) -> Score:
    """A cell that cannot be filled gives its reason."""
    try:
        with time_limit(seconds):
            return compute()
    except Refusal as refusal:
        return Score(note=refusal.message)
    except (NumericError, OutOfTime) as error:
        return Score(note=f"{error}.")
    except NotVectorised:
        return Score(note="this likelihood or loss cannot be simulated.")
