"""A verdict for each link of a document."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from sympy import Expr, Symbol, Tuple

from ..notation.general import AnyDensity, Mean, Peak, Solution, put
from ..notation.nodes import Accumulation, Cases, Integral, contains, free, parts, switch_of
from ..numeric import reals
from ..numeric.clock import OutOfTime, time_limit
from ..numeric.errors import NumericError, Undefined
from ..numeric.general import GeneralScope, Unbounded
from ..numeric.reals import Real, decimal, sign
from ..proof.document import Assertion, Question, Reading
from ..proof.record import Verdict
from ..proof.statements import Relation
from .draws import Draw, Drawer, is_positive_by_custom, twin
from .hunt import suspects
from .meanings import Fails, NoEvidence, Trial, check_proportional, check_relation

DIGITS = 30
_EXTRA_DIGITS, _SHOWN_DIGITS = 6, 12
_FEW_DIGITS = 10  # for an integral of an integral, which takes the square of the work
_POINTS, _POINTS_FOR_A_THEOREM, _POINTS_FOR_A_BOUND = 3, 4, 10
_MOST_DRAWS, _MOST_KNOWN = 20, 50_000


@dataclass
class _Evidence:
    """What the points said about one assertion."""

    held: list[Draw] = field(default_factory=list)
    failed: list[tuple[Draw, Verdict]] = field(default_factory=list)
    unbounded: list[Verdict] = field(default_factory=list)  # one side is a number, and the other surely diverges
    trouble: str = ""
    is_complete: bool = False


class Judge:
    """`seconds` bounds the work on one link."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._known: dict[Any, Any] = {}

    def __call__(self, question: Question) -> tuple[Verdict, Reading | None]:
        if len(self._known) > _MOST_KNOWN:
            self._known.clear()
        tried: list[tuple[Reading, _Evidence]] = []
        try:
            with time_limit(self._seconds):
                return self._judged(question, tried)
        except OutOfTime:
            note = f"it took longer than {self._seconds:g} seconds (raise the limit with --seconds)"
            verdict = question.if_false if question.is_imposed else None
            return verdict or Verdict("unchecked", note=note), tried[0][0] if tried else None

    def _judged(self, question: Question, tried: list[tuple[Reading, _Evidence]]) -> tuple[Verdict, Reading | None]:
        excused = None
        for reading in question.readings:
            if any(reading.assertion == other.assertion for other, _ in tried):
                continue
            tried.append((reading, evidence := _Evidence()))
            self._gather(reading.assertion, evidence, stops_at_failure=True)
            if evidence.held and not evidence.failed:
                if not reading.excuse:
                    return self._verified(reading.assertion, evidence), reading
                excused = excused or reading
        if question.if_false and (question.is_imposed or tried[0][0].doubt or any(e.failed for _, e in tried)):
            return question.if_false, tried[0][0]
        if excused:
            return Verdict("unchecked", note=f"it holds only if {excused.excuse}"), excused
        reading, evidence = next((pair for pair in tried if pair[0].is_fullest), tried[0])
        failures = tried[0][1].failed[:1] if reading.assertion.equation is not None else []
        if question.if_solvable and any(self._is_solvable(draw) for draw, _ in failures):  # it may be a new equation
            return question.if_solvable, tried[0][0]
        if not evidence.is_complete:
            self._gather(reading.assertion, evidence := _Evidence(), stops_at_failure=False)
        if any(e.held for other, e in tried if other is not reading) and not evidence.held:
            return Verdict("unchecked", note="it fails as read, but another reading holds for some values"), reading
        return self._against(question, reading, evidence), reading

    def _verified(self, assertion: Assertion, evidence: _Evidence) -> Verdict:
        if assertion.statement.op == "approx":
            return Verdict("verified", points=len(evidence.held), note="to its printed digits")
        taken = [s.name for s in evidence.held[0].values if s not in assertion.ranged and is_positive_by_custom(s)]
        note = f"taking {', '.join(taken)} to be positive" if (taken := [n for n in taken if "'" not in n]) else ""
        return Verdict("verified", _digits_for(evidence.held[0].statement)[0], len(evidence.held), note)

    def _against(self, question: Question, reading: Reading, evidence: _Evidence) -> Verdict:
        """The verdict on a link that no reading verifies."""
        if not evidence.failed and (evidence.trouble or not evidence.unbounded):
            return Verdict("unchecked", note=reading.doubt or evidence.trouble or "no point meets its conditions")
        refutation = min(evidence.failed, key=_plainness)[1] if evidence.failed else evidence.unbounded[0]
        if question.if_false or reading.doubt:
            return question.if_false or Verdict("unchecked", note=reading.doubt)
        if question.if_solvable and any(map(self._is_solvable, (draw for draw, _ in evidence.failed[:2]))):
            return question.if_solvable
        if evidence.held and (hint := _missing_range(question, reading.assertion, evidence)):
            note = (
                f"it holds for some values and not for others; if their range is restricted, add `assume {hint} > ...`"
            )
            return replace(refutation, outcome="unchecked", note=note)
        return refutation

    def _gather(self, assertion: Assertion, evidence: _Evidence, stops_at_failure: bool) -> None:
        statement, trivial = assertion.statement, []
        both = Tuple(statement.lhs, statement.rhs)
        drawer = Drawer(assertion, self._known)
        is_bound = statement.op[0] in "<>" or any(map(_is_kink, _outside_integrals(both)))
        is_bound |= not contains(both, (Accumulation, Mean)) and any(map(_is_root_of_a_square, parts(both)))
        wanted = _POINTS_FOR_A_THEOREM if drawer.densities else _POINTS
        may_vanish = 0 in both and contains(both, (Cases, AnyDensity, Mean))  # outside a support, say
        is_searched = contains(both, Peak)  # each point takes a search of its own
        is_bound &= not is_searched
        if is_bound or may_vanish or not (stops_at_failure or contains(both, (Accumulation, Mean))):
            wanted = _POINTS_FOR_A_BOUND
        is_fixed = not (free(both) or drawer.densities)
        try:
            for count, draw in enumerate(drawer.draws(1 if is_fixed else _MOST_DRAWS)):
                if count == _MOST_DRAWS // 2 and not (evidence.held or evidence.failed):
                    break
                hunted = self._hunted(draw) if is_bound and len(evidence.held) < 2 and not evidence.failed else ()
                for each in (draw, *hunted):
                    if self._is_trivial_after_trial(each, assertion, evidence, each is not draw):
                        trivial.append(each)
                if evidence.failed and stops_at_failure:
                    return
                if len(evidence.held) + len(evidence.failed) - len(trivial) * (0 not in both) >= wanted:
                    break
        except NumericError as error:
            evidence.trouble = str(error)
        if evidence.failed:
            evidence.held = [draw for draw in evidence.held if not any(draw is each for each in trivial)]
        evidence.is_complete = True

    def _hunted(self, draw: Draw) -> Iterator[Draw]:
        if draw.statement.op != "propto" and not draw.solved:
            is_slow = contains(Tuple(draw.statement.lhs, draw.statement.rhs), Integral)
            yield from islice(suspects(draw.statement, draw, draw.conditions, DIGITS + _EXTRA_DIGITS, is_slow), 3)

    def _is_trivial_after_trial(self, draw: Draw, assertion: Assertion, evidence: _Evidence, is_hunted: bool) -> bool:
        """Record what one point says. A failure counts only if twice the precision gives the same values."""
        seen: list[Real] = []
        claimed, extra = _digits_for(draw.statement)
        for digits in (claimed + extra, 2 * (claimed + extra)):
            scope = draw.scope(digits)
            with scope.working():
                trial = Trial(scope, claimed, (), [])
                try:
                    left, right = _values(draw, scope, evidence)
                    _test(draw.statement, assertion.variables, trial)
                except NoEvidence:
                    return False
                except NumericError as error:
                    evidence.trouble = str(error)
                    return False
                except Fails as failure:
                    if is_hunted and trial.agree(left, right):  # < where ≤ is meant, at one special value
                        return False
                    if seen and all(trial.agree(a, b, _FEW_DIGITS) for a, b in zip(seen, (left, right), strict=True)):
                        values = {
                            name: decimal(value, min(claimed, _SHOWN_DIGITS)) for name, value in failure.values.items()
                        }
                        verdict = Verdict("refuted", note=failure.note, counterexample=draw.describe() | values)
                        evidence.failed.append((draw, verdict))
                    seen = [left, right]
                else:
                    evidence.held += [draw] * (not is_hunted)
                    return not (left or right or is_hunted)
        return False

    def _is_solvable(self, draw: Draw) -> bool:
        scope, gap = draw.scope(14), draw.statement.lhs - draw.statement.rhs
        for symbol in sorted(free(gap), key=str):
            limits = [c for c in draw.conditions if symbol in free(c) and hasattr(c, "slack")]
            try:
                with scope.working():
                    scope.value(Solution(Tuple(gap, *limits), symbol, 0))
            except NumericError:
                continue
            return True
        return False


def _digits_for(statement: Relation) -> tuple[int, int]:
    """Those that must agree, and those computed beyond them."""
    outer = (part for part in parts(Tuple(statement.lhs, statement.rhs)) if isinstance(part, Integral))
    is_nested = any(
        isinstance(inner, Integral) and each.args[1] in free(inner) for each in outer for inner in parts(each.args[0])
    )
    return (_FEW_DIGITS, 3) if is_nested else (DIGITS, _EXTRA_DIGITS)


def _is_kink(expr: Expr) -> bool:
    """A choice between two formulas. A density that is 0 outside its support is none."""
    return switch_of(expr) is not None and not (isinstance(expr, Cases) and expr.args[2] == 0 != expr.args[1] != 1)


def _is_root_of_a_square(expr: Expr) -> bool:
    """√(a²b) has a kink at a = 0."""
    is_root = expr.is_Pow and expr.exp.is_Rational and not expr.exp.is_Integer
    return bool(is_root) and any(each.is_Pow and each.exp.is_even for each in expr.base.as_ordered_factors())


def _outside_integrals(expr: Expr) -> Iterator[Expr]:
    """A kink under an integral is smoothed away."""
    smoothed = {inner for part in parts(expr) if isinstance(part, Integral | Mean) for inner in parts(part.args[0])}
    return (part for part in parts(expr) if part not in smoothed)


def _is_nested(expr: Expr) -> bool:
    """Whether an integral has to be taken anew at each node of another."""
    outer = (part for part in parts(expr) if isinstance(part, Mean | Integral))
    return any(
        isinstance(inner, Mean | Integral) and each.args[1] in free(inner)
        for each in outer
        for inner in parts(each.args[0])
    )


def _values(draw: Draw, scope: GeneralScope, evidence: _Evidence) -> tuple[Real, Real]:
    """A point at which a side has no value lies outside the range that the author had in mind."""
    values, diverging, sides = {}, None, {"left": draw.statement.lhs, "right": draw.statement.rhs}
    for solution in draw.solved.values():
        scope.value(solution)  # a point at which the equation cannot be solved says nothing
    for name, side in sides.items():
        try:
            values[name] = scope.value(side)
        except Unbounded as error:
            if _is_nested(side):
                raise  # the inner one's rounding error can look like a tail
            diverging = (name, error)
    if diverging and not values:
        raise diverging[1]
    if diverging and reals.is_finite(*values.values()):
        shown = {name: decimal(value, _SHOWN_DIGITS) for name, value in values.items()}
        note = f"on the {diverging[0]}, {diverging[1]}"
        evidence.unbounded.append(Verdict("refuted", note=note, counterexample=draw.describe() | shown))
    if diverging:
        raise NoEvidence
    if any(map(reals.is_infinite, values.values())) and not any(side.is_Number for side in sides.values()):
        raise Undefined("a side is infinite")
    return values["left"], values["right"]


def _test(statement: Relation, variables: tuple[Symbol, ...], trial: Trial) -> None:
    if statement.op != "propto":
        return check_relation(statement, trial)
    moved = {variable: twin(variable) for variable in variables}
    left, right = statement.lhs, statement.rhs
    values = [trial.scope.value(side) for side in (left, right, put(left, moved), put(right, moved))]
    if not all(values) or all(trial.scope.value(a) == trial.scope.value(b) for a, b in moved.items()):
        raise NoEvidence
    side = sign(values[0] * values[1])
    check_proportional([(values[0], side * values[1], {}), (values[2], side * values[3], {})], trial)
    if side < 0:
        raise Undefined("the sides are proportional, but by a negative factor")


def _plainness(failure: tuple[Draw, Verdict]) -> int:
    return sum(value < 0 for value in failure[0].values.values())


def _missing_range(question: Question, assertion: Assertion, evidence: _Evidence) -> str:
    """For a link that fails only in places, a symbol whose range its author may have restricted in words.

    Unless the words hedge, none is needed where it fails both with all such symbols below 1 and with all above.
    """
    statement, failures = evidence.failed[0][0].statement, [draw.values for draw, _ in evidence.failed]
    both = Tuple(statement.lhs, statement.rhs)
    kinks = list(filter(_is_kink, _outside_integrals(both))) if statement.op == "=" else []
    symbols = sorted(free(Tuple(*map(switch_of, kinks)) if kinks else both), key=str)
    is_explicit = bool(kinks) and all(isinstance(kink, Cases) or _is_in_a_condition(kink, kinks) for kink in kinks)
    stated = {symbol.name.removesuffix("[]") for symbol in assertion.ranged}
    loose = [s for s in symbols if s.name.partition("[")[0] not in stated and not is_explicit]
    is_widespread = all(
        any(all(low < values.get(s, low + 0.5) < high for s in loose) for values in failures)
        for low, high in ((0, 1), (1, math.inf))
    )
    if not symbols or (is_widespread and not question.is_hedged):
        return ""
    return str((loose or symbols)[0].name.partition("[")[0])


def _is_in_a_condition(kink: Expr, kinks: list[Expr]) -> bool:
    return any(isinstance(other, Cases) and kink in parts(other.args[0]) for other in kinks)
