"""The small change that would make a wrong formula right, found by trying the slips that people make."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, islice

import sympy as sp
from sympy import Expr, Symbol

from ..model.laws import FAMILIES, Law
from ..notation.functions import rebuild, substitute
from ..notation.nodes import HALF, ONE, OverSample, SampleSum, free, parts
from ..proof.record import Text
from ..proof.writer import text

Repair = tuple[Expr, Text]
_MOST_TRIED = 600
_WORDS = {"var": "variance", "sd": "standard deviation"}


def _occurrences(expr: Expr) -> Iterator[tuple[Expr, Callable[[Expr], Expr]]]:
    """Each subexpression, with the function that puts another in its place. The largest come first."""
    yield expr, lambda new: new
    for index, arg in enumerate(() if isinstance(expr, OverSample) else expr.args):
        for part, put in _occurrences(arg) if isinstance(arg, Expr) else ():
            yield part, partial(_put_back, expr, index, put)


def _put_back(whole: Expr, index: int, put: Callable[[Expr], Expr], new: Expr) -> Expr:
    return rebuild(whole, [*whole.args[:index], put(new), *whole.args[index + 1 :]])


def _misreadings(formula: Expr, size: Expr) -> Iterator[Repair]:
    symbols = sorted(free(formula) - {size}, key=str)
    for s in symbols:
        yield (
            substitute(formula, {s: 1 / s}),
            text("a rate is read as a scale, or the reverse: {} should be {}", s, 1 / s),
        )
        for square in (s**2, sp.sqrt(s)):
            yield (
                substitute(formula, {s: square}),
                text("a standard deviation is confused with a variance: {} should be {}", s, square),
            )
        yield substitute(formula, {s: -s}), text("the sign of {} is reversed", s)
    for first, second in combinations(symbols, 2):
        yield substitute(formula, {first: second, second: first}), text("{} and {} are swapped", first, second)
    for total in (part for part in parts(formula) if isinstance(part, SampleSum)):
        for other in (total / size, total * size):
            yield substitute(formula, {total: other}), text("the sum {} is confused with the mean", total)


def repairs(formula: Expr, size: Expr, constants: Sequence[Symbol]) -> Iterator[Repair]:
    def every() -> Iterator[Repair]:
        yield -formula, ("the sign is wrong",)
        yield 1 / formula, ("it is upside down",)
        for factor in (sp.Integer(2), *constants, *[size] * size.is_Symbol):
            yield formula * factor, text("a factor {} is missing", factor)
            yield formula / factor, text("there is a factor {} too many", factor)
        yield from _misreadings(formula, size)
        places = list(_occurrences(formula))
        for step, words in ((ONE, "one"), (2 * ONE, "two"), (HALF, "a half")):
            for part, put in (place for place in places if place[0].is_Add or not place[0].args):
                for new in (part + step, part - step) if free(part) or part.is_Add else ():
                    yield put(new), text("it is off by {}: {} should be {}", words, part, new)
        for part, put in places[1:]:
            for term in part.args if part.is_Add else ():
                yield put(part - 2 * term), text("a sign is wrong: {} should be {}", part, part - 2 * term)
            for factor in (
                (2 * ONE, HALF, *[size] * size.is_Symbol, *[1 / size] * size.is_Symbol) if not part.is_Number else ()
            ):
                yield put(part * factor), text("a factor {} is missing: {} should be {}", factor, part, part * factor)
        for term in formula.args if formula.is_Add else ():
            yield formula - 2 * term, text("the sign of {} is wrong", term)

    return islice(every(), _MOST_TRIED)


def law_repairs(law: Law, size: Expr, constants: Sequence[Symbol]) -> Iterator[Repair]:
    """Of a named family: the densities that its arguments would give if they were read or written otherwise."""
    if law.family is None:
        return
    family, arguments = FAMILIES[law.family], dict(law.arguments)
    for parameter, (spelling, value) in zip(family.parameters, law.arguments, strict=True):
        others = {name: each for name, each in arguments.items() if name != spelling}
        for other in {parameter.name, *parameter.spellings} - {spelling}:
            yield (
                family.law(law.variable, {**others, other: value}).density,
                text("{} is the {}, not the {}", value, *(_WORDS.get(name, name) for name in (other, spelling))),
            )
    if len(arguments) == 2:
        yield (
            family.law(law.variable, dict(zip(arguments, reversed(arguments.values()), strict=True))).density,
            ("the two parameters are swapped",),
        )
    for spelling, value in arguments.items():
        for repaired, slip in repairs(value, size, constants):
            if not repaired.has(sp.zoo, sp.nan):
                yield (
                    family.law(law.variable, {**arguments, spelling: repaired}).density,
                    text("in the {}, {}", spelling, slip),
                )
