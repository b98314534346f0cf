"""Where no argument in symbols applies: find every candidate numerically, and compare their expected losses."""

from dataclasses import dataclass

import sympy as sp
from sympy import Expr

from ..notation.nodes import Interval, Ties
from ..numeric.context import Divergent, Real
from ..numeric.landscape import Landscape, Place
from ..proof.record import Candidate
from ..refusal import Refusal
from .numbers import Numbers

_LEVELS = (0.0005, 0.01, 0.05, 0.12, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.88, 0.95, 0.99, 0.9995)
_REACHES = (1.5, 3, 10, 100, 1e4, 1e9)
_KINDS = {"minimum": "local minimum", "maximum": "local maximum", "kink": "kink or end", "flat": "flat stretch"}
_MOST_SHOWN = 8


@dataclass(frozen=True)
class Found:
    value: Expr
    candidates: tuple[Candidate, ...]
    height: str


def search(numbers: Numbers, lower: Expr, upper: Expr) -> Found:
    scope = numbers.default_scope
    with scope.working():
        landscape = Landscape(scope, scope.value(lower), scope.value(upper), numbers.problem.loss.vanishing is not None)
        places = [landscape.located(place) for place in landscape.places(_LEVELS, _REACHES)]
        if not places:
            raise Divergent("the expected loss has no finite slope anywhere")
        best = landscape.lowest(places)
        if all(place.kind == "end" for place in best):
            raise Refusal(
                "no-minimiser", "the expected loss keeps falling towards an end of the estimate's range.", "loss"
            )
        items = _joined(numbers, landscape, [place for place in best if place.kind != "end"])
        heights = {place: landscape.height(place.inside, is_rough=True) for place in places if place.kind != "end"}
        shown = sorted(sorted(heights, key=lambda place: heights[place])[:_MOST_SHOWN], key=lambda place: place.inside)
        side = -1 if landscape.of_density else 1
        candidates = tuple(
            Candidate(
                _as_expr(numbers, place.at, place.until, "()"),
                _kind(place, side),
                numbers.as_float(side * heights[place]),
            )
            for place in shown
        )
        height = "density" if landscape.of_density else "expected loss" if landscape.is_finite else "excess loss"
        return Found(items[0] if len(items) == 1 else Ties(*items), candidates, height)


def _kind(place: Place, side: int) -> str:
    if side < 0 and place.bracket:
        return "peak" if place.kind == "minimum" else "valley"
    return _KINDS[place.kind]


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
        _number(numbers, start) if end is None else Interval(_number(numbers, start), _number(numbers, end), brackets)
    )


def _number(numbers: Numbers, value: Real) -> Expr:
    """A short decimal where the value is one to every digit computed, such as an atom or an end; else a Float."""
    mp = numbers.default_scope.mp
    if mp.isinf(value):
        return sp.oo if value > 0 else -sp.oo
    short = mp.nstr(value, 12)
    is_short = abs(mp.mpf(short) - value) <= abs(value) * mp.eps * 64 and abs(mp.mag(value or 1)) < 100
    return sp.Rational(short) if is_short else numbers.as_float(value)
