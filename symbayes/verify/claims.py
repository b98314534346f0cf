"""A verdict for each claim. A wrong one gets a small counterexample, and the name of its slip where there is one."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import sympy as sp
from sympy import Dummy, Expr

from ..model.claims import Claim
from ..model.laws import FAMILIES, Law
from ..model.problem import Problem
from ..notation.functions import accumulated
from ..notation.nodes import (
    HALF,
    INFINITY,
    ONE,
    Cdf,
    Compare,
    Decimal,
    Expectation,
    Interval,
    Mode,
    NoValue,
    OverSample,
    Root,
    Ties,
    contains,
    free,
    last_place,
)
from ..notation.printer import SHOWN_DIGITS
from ..numeric.clock import OutOfTime, time_limit
from ..numeric.context import NumericError, Real, decimal
from ..numeric.landscape import Landscape
from ..numeric.scope import Scope
from ..proof.record import Judgement, Proof, Step, Text, Verdict, overall, spelt_out
from ..proof.statements import Attains, Distributed, Proportional, Relation, Statement
from ..proof.writer import listing, text
from ..refusal import Refusal
from .checker import Checker
from .points import Point
from .slips import law_repairs, repairs

_SIMPLE_POINTS = 12
Measured = tuple[Scope, Real]  # a place, and the true value there


def judge_claims(proof: Proof, verdicts: Mapping[Step, Verdict] | None) -> tuple[Judgement, ...]:
    if verdicts is None:
        return tuple(
            Judgement(claim, Verdict("unchecked", note="checking was turned off")) for claim in proof.problem.claims
        )
    judgements = []
    for claim in proof.problem.claims:
        try:
            with time_limit(proof.problem.seconds):
                judgements.append(_Referee(proof, claim, verdicts).judgement())
        except (OutOfTime, NumericError) as error:
            judgements.append(Judgement(claim, Verdict("unchecked", note=str(error))))
    return tuple(judgements)


def _as_claimed(problem: Problem, claim: Claim) -> Problem:
    """What the claim has a symbol for is free. What it has not, and the problem gives a number for, keeps it."""
    formula = claim.formula
    is_about_samples = contains(formula, OverSample) or problem.observation in free(formula)
    numbers = problem.numbers if is_about_samples else problem.values
    values = {s: value for s, value in numbers.items() if s not in free(formula) and s != problem.observation}
    return replace(problem, values=values, data=None if is_about_samples else problem.data)


class _Referee:
    def __init__(self, proof: Proof, claim: Claim, verdicts: Mapping[Step, Verdict]) -> None:
        self.proof, self.claim = proof, claim
        self.problem = _as_claimed(proof.problem, claim)
        self.checker = Checker(replace(proof, problem=self.problem))
        self.digits = self.checker.digits
        self.is_sound = overall(list(verdicts.values())) == "verified"

    def judgement(self) -> Judgement:
        claim = self.claim
        if isinstance(claim.value, Decimal):
            return self._to_printed_digits(claim.value.text)
        steps = self._steps()
        verdicts = [self.checker.judge(step) for step in steps]
        refuted = [(step, v) for step, v in zip(steps, verdicts, strict=True) if v.outcome == "refuted"]
        if not refuted:
            # A case that no point falls into holds no counterexample.
            met = [v for v in verdicts if v.outcome == "verified" or v.counterexample] or verdicts
            worst = next((v for v in met if v.outcome != "verified"), None)
            return Judgement(claim, worst or Verdict("verified", self.problem.digits, sum(v.points for v in met)))
        if claim.last_places and self.is_sound and self._has_rounded_arguments():
            return Judgement(claim, Verdict("verified", None, 1, "its parameters are right to their printed digits"))
        holding = [step.conditions for step, v in zip(steps, verdicts, strict=True) if v.outcome == "verified"]
        return self._refutation(*refuted[0], holding)

    def _steps(self) -> list[Step]:
        """One for each case of the result, so that each is tried."""
        value, proof = self.claim.value, self.proof
        if isinstance(value, Law):
            return [Step(_distributed(value), "claim", at_data=True)]
        if self.claim.result != "estimator":
            result = proof.results[self.claim.result]
            return [Step(Relation(result.meaning, "=", value), "claim", (), result.conditions, True)]
        assert proof.estimate is not None
        cases = [conditions for _, conditions in proof.estimate.general]
        cases = cases + [()] * all(cases)
        return [Step(Attains(value, *proof.estimate.range), "claim", (), conditions, True) for conditions in cases]

    # The truth

    def _true_values(self, scope: Scope) -> list[tuple[Real, Real]]:
        """The least and the greatest of each stretch of right answers."""
        proof = self.proof
        if self.claim.result != "estimator":
            return [(value := scope.value(proof.results[self.claim.result].meaning), value)]
        assert proof.estimate is not None
        for value, conditions in proof.estimate.general if self.is_sound else ():
            if all(map(scope.holds, conditions)):
                items = value.args if isinstance(value, Ties) else (value,)
                ends = (item.args[:2] if isinstance(item, Interval) else (item, item) for item in items)
                return [(scope.value(start), scope.value(end)) for start, end in ends]
        lower, upper = map(scope.value, proof.estimate.range)
        landscape = Landscape(scope, lower, upper, self.problem.loss.vanishing is not None)
        best = landscape.lowest([landscape.located(place) for place in landscape.everywhere()])
        return [(place.at, place.at if place.until is None else place.until) for place in best]

    def _measured(self, point: Point) -> Measured:
        scope = point.scope(self.digits)
        with scope.working():
            if not isinstance(self.claim.value, Law):
                return scope, self._true_values(scope)[0][0]
            (x,) = scope.posterior.quantiles((0.6,))
            shorter = (scope.mp.mpf(decimal(x, digits)) for digits in (1, 2, 3, 20))
            x = next(
                x for x in shorter if scope.posterior.lower < x < scope.posterior.upper or scope.posterior.is_discrete
            )
            return scope.bind(self.problem.parameter, x), scope.posterior.density_at(x)

    # Decimals

    def _to_printed_digits(self, printed: str) -> Judgement:
        point = next(self.checker.sampler.points((), True), None)
        if point is None or not self.checker.sampler.is_fixed(True):
            raise Refusal("bad-input", f"{printed} is a number, but the problem leaves data or symbols open.", "claims")
        scope, place = point.scope(self.digits), last_place(printed)
        with scope.working():
            claimed, unit = scope.value(sp.Rational(printed)), scope.value(place)
            nearest = min(
                (min(max(claimed, a), b) for a, b in self._true_values(scope)), key=lambda x: abs(x - claimed)
            )
            shown = decimal(nearest, max(SHOWN_DIGITS, len(printed) + 3))
            if abs(nearest - claimed) <= unit / 2 * (1 + scope.tolerance * 1e6):
                digits = len(printed.partition("e")[0].lstrip("-0.").replace(".", "")) or 1
                return Judgement(
                    self.claim,
                    Verdict("verified", digits, 1, f"it is right to its printed digits; the true value is {shown}"),
                )
            is_cut = 0 < (abs(nearest) - abs(claimed)) / unit < 1
            slip = (
                ("the digits are cut off, not rounded",)
                if is_cut
                else self._other_summary([(scope, claimed)], unit / 2)
            )
        note = "it is not right to its printed digits"
        return Judgement(
            self.claim, Verdict("refuted", note=note, counterexample={"claimed": printed, "true": shown}), slip
        )

    def _has_rounded_arguments(self) -> bool:
        law, own = self.claim.value, self.proof.posterior
        assert isinstance(law, Law)
        if law.family != own.family or not self.checker.sampler.is_fixed(True) or law.family is None:
            return False
        scope = next(self.checker.sampler.points((), True)).scope(self.digits)
        with scope.working():
            for parameter, (name, value), (own_name, truth) in zip(
                FAMILIES[law.family].parameters, law.arguments, own.arguments, strict=True
            ):
                margin = self.claim.last_places.get(value, abs(value) * sp.Rational(1, 10**self.problem.digits)) / 2
                ends = sorted(scope.value(parameter.as_first(name, value + side * margin)) for side in (-1, 1))
                if not ends[0] <= scope.value(parameter.as_first(own_name, truth)) <= ends[1]:
                    return False
        return True

    # What went wrong

    def _refutation(self, step: Step, verdict: Verdict, holding: list[tuple[Expr, ...]]) -> Judgement:
        """The refutation stands whether or not a smaller example or a slip is found."""
        example: dict[str, str] = dict(verdict.counterexample)
        slip: Text = ()
        with suppress(NumericError, OutOfTime):
            example = self._small_example(step) or example
        with suppress(NumericError, OutOfTime):
            conditions = next(filter(None, holding), ())
            spelt = (
                spelt_out(self.proof.spelt_out(condition), self.proof.statistics, self.problem.names)
                for condition in conditions
            )
            slip = text("it holds only if {}", listing(spelt)) if conditions else self._slip(step)
        example.pop(str(self.problem.loss.vanishing), None)
        return Judgement(self.claim, replace(verdict, counterexample=example), slip)

    def _claimed_at(self, scope: Scope) -> Real:
        value = self.claim.value
        if not isinstance(value, Law):
            return scope.value(value)
        is_inside = all(scope.holds(c) for c in value.support) if value.is_normalised else True
        ends = scope.setting.support if isinstance(value.lower, NoValue) else (value.lower, value.upper)
        total = ONE if value.is_normalised else accumulated(value.density, value.variable, *ends, value.is_discrete)
        return scope.value(value.density / total) if is_inside else scope.mp.zero

    def _small_example(self, step: Step) -> dict[str, str]:
        sampler = self.checker.sampler
        points = sampler.simple().points(step.conditions, True)
        for point in (*islice(points, _SIMPLE_POINTS), *islice(sampler.points(step.conditions, True), 3)):
            if (verdict := self.checker.judge_at(step, point)) is None or verdict.outcome != "refuted":
                continue
            scope, truth = self._measured(point)
            with scope.working():
                place = {s.name: decimal(scope.value(s), 20) for s in scope.bound - point.scope(self.digits).bound}
                try:
                    claimed = self._claimed_at(scope)
                except NumericError:
                    return point.describe(self.problem.observation) | {
                        "claimed": "no value",
                        "true": decimal(truth, SHOWN_DIGITS),
                    }
                digits = next(
                    (
                        k
                        for k in range(SHOWN_DIGITS, self.digits, 4)
                        if decimal(claimed, k - 1) != decimal(truth, k - 1)
                    ),
                    0,
                )
                if digits:
                    values = {"claimed": decimal(claimed, digits), "true": decimal(truth, digits)}
                    return point.describe(self.problem.observation) | place | values
        return {}

    def _slip(self, step: Step) -> Text:
        problem, value, sampler = self.problem, self.claim.value, self.checker.sampler
        measured = [self._measured(point) for point in islice(sampler.points(step.conditions, True), 3)]
        with measured[0][0].working():
            if not isinstance(value, Law) and value.is_Rational and sampler.is_fixed(True):
                scope, truth = measured[0]
                if value.is_Integer and scope.mp.nint(truth) == int(value):
                    return text("it is a rounding of {}", Decimal(decimal(truth, len(str(abs(value))) + 3)))
                return self._other_summary([(scope, scope.value(value))])
            arguments = (problem.size, problem.constants)
            for repaired, slip in (
                law_repairs(value, *arguments) if isinstance(value, Law) else repairs(value, *arguments)
            ):
                if all(self._agrees(repaired, scope, truth) for scope, truth in measured):
                    return slip
            return () if isinstance(value, Law) else self._other_summary([(s, s.value(value)) for s, _ in measured])

    def _agrees(self, formula: Expr, scope: Scope, value: Real, margin: Real = 0) -> bool:
        try:
            return bool(abs(scope.value(formula) - value) <= margin + abs(value) * scope.tolerance * 10**6)
        except NumericError:
            return False

    def _other_summary(self, claimed: list[Measured], margin: Real = 0) -> Text:
        """The answer under another loss."""
        problem, theta = self.problem, self.problem.parameter
        if self.claim.result != "estimator" or problem.estimand != theta or problem.prior.arbitrary:
            return ()
        point = Dummy("t")
        median = Root(Compare(Cdf(point), ">=" if problem.prior.is_discrete else "=", HALF), point, -INFINITY, INFINITY)
        for name, summary in (("mean", Expectation(theta, theta)), ("mode", Mode()), ("median", median)):
            if all(self._agrees(summary, scope, value, margin) for scope, value in claimed):
                return (f"it is the {name} of the posterior, which this loss does not give",)
        return ()


def _distributed(law: Law) -> Statement:
    """A formula, or a law that is typed as one, claims only to be proportional to the posterior."""
    return Distributed(law) if law.is_normalised else Proportional(law)
