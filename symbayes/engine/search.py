"""Where no argument in symbols applies: find every candidate numerically, and compare their expected losses."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from ..notation.nodes import Decimal, Density, Interval, Risk, Ties
from ..notation.printer import SHOWN_DIGITS
from ..numeric import reals
from ..numeric.errors import Divergent
from ..numeric.landscape import Landscape, Place
from ..numeric.reals import Real, decimal
from ..numeric.scope import Scope
from ..proof.record import Candidate, Proof, Step
from ..proof.statements import Relation, Turns
from ..refusal import Refusal
from .numbers import Numbers

_KINDS = {"minimum": "local minimum", "maximum": "local maximum", "kink": "kink or jump", "flat": "flat stretch"}
_MOST_SHOWN = 8


@dataclass(frozen=True)
class Found:
    value: Expr
    candidates: tuple[Candidate, ...]
    height: str


def search(numbers: Numbers, lower: Expr, upper: Expr) -> Found:
    scope = numbers.scope
    with scope.working():
        landscape = Landscape(scope, scope.value(lower), scope.value(upper), numbers.problem.loss.vanishing is not None)
        places = [landscape.located(place) for place in landscape.everywhere()]
        if not places:
            raise Divergent("the expected loss has no finite slope anywhere")
        best = landscape.lowest(places)
        if all(place.kind == "end" for place in best):
            raise Refusal(
                "no-minimiser", "the expected loss keeps falling towards a value that no estimate attains.", "loss"
            )
        items = _joined(numbers, landscape, [place for place in best if place.kind != "end"])
        heights = {place: landscape.height(place.inside, is_rough=True) for place in places if place.kind != "end"}
        shown = sorted(sorted(heights, key=lambda place: heights[place])[:_MOST_SHOWN], key=lambda place: place.inside)
        candidates = tuple(_candidate(numbers, landscape, place, place in best) for place in shown)
        height = "density" if landscape.of_density else "expected loss" if landscape.is_finite else "excess loss"
        return Found(items[0] if len(items) == 1 else Ties(*items), candidates, height)


def _candidate(numbers: Numbers, landscape: Landscape, place: Place, is_best: bool) -> Candidate:
    """One row of the table, with the steps that assert what it shows."""
    height, at = landscape.height(place.inside) * (-1 if landscape.of_density else 1), as_number(numbers, place.inside)
    kind, steps = _KINDS[place.kind], []
    if landscape.of_density and place.at in (numbers.scope.posterior.lower, numbers.scope.posterior.upper):
        kind = "end of the support" if place.until is None else kind
    if place.bracket:
        steps.append(Step(Turns(at, place.kind == "minimum"), "turning-point", at_data=True))
        kind = ("peak" if place.kind == "minimum" else "valley") if landscape.of_density else kind
    if landscape.is_finite and (place.bracket or not landscape.of_density):
        value = Relation(
            Density(at) if landscape.of_density else Risk(at, 0), "approx", Decimal(decimal(height, SHOWN_DIGITS))
        )
        steps.append(Step(value, "evaluate", at_data=True))
    is_pole = landscape.of_density and height * numbers.scope.posterior.spread > 1e6
    shown = sp.oo if is_pole and not place.bracket else numbers.as_float(height)
    return Candidate(_as_expr(numbers, place.at, place.until, "()"), kind, shown, is_best, tuple(steps))


def own_candidates(proof: Proof) -> tuple[Candidate, ...]:
    """The minimisers that were found by argument, with their expected loss."""
    problem, value = proof.problem, proof.estimate.numbers if proof.estimate else None
    if proof.setting is None or value is None:
        return ()
    items = value.args if isinstance(value, Ties) else (value,)
    inside = sp.Add(*items[0].args[:2]) / 2 if isinstance(items[0], Interval) else items[0]
    scope = Scope(proof.setting, {}, problem.records, problem.digits + problem.guard_digits)
    with scope.working():
        try:
            height = scope.value(Risk(inside, 0) if problem.loss.vanishing is None else Density(inside))
        except Divergent:
            height = reals.INF
        shown = sp.Float(reals.mpmath().make_mpf(reals.raw(height)), scope.digits)
    return tuple(
        Candidate(item, _KINDS["flat" if isinstance(item, Interval) else "minimum"], shown, True) for item in items
    )


def _joined(numbers: Numbers, landscape: Landscape, best: list[Place]) -> list[Expr]:
    """Tied flat stretches and the kinks beside them, as intervals."""
    runs: list[list[Real]] = []  # start, end, and whether each is included
    for place in best:
        is_point, end = place.until is None, place.at if place.until is None else place.until
        if runs and runs[-1][1] == place.at and (is_point or runs[-1][3]):
            runs[-1][1], runs[-1][3] = end, is_point
        else:
            runs.append([place.at, end, is_point, is_point])
    return [
        _as_expr(numbers, start, None if start == end else end, "(["[has_start] + ")]"[has_end])
        for start, end, has_start, has_end in runs
    ]


def _as_expr(numbers: Numbers, start: Real, end: Real | None, brackets: str) -> Expr:
    return (
        as_number(numbers, start)
        if end is None
        else Interval(as_number(numbers, start), as_number(numbers, end), brackets)
    )


def as_number(numbers: Numbers, value: Real) -> Expr:
    """A short decimal where the value is one to every digit computed, such as an atom or an end; else a Float."""
    if reals.is_infinite(value):
        return sp.oo if value > 0 else -sp.oo
    short = reals.decimal(value, 12)
    is_short = abs(reals.of(short) - value) <= abs(value) * 128 / 2 ** reals.bits() and abs(reals.mag(value or 1)) < 100
    return sp.Rational(short) if is_short else numbers.as_float(value)
