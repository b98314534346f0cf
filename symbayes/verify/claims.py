"""A verdict for each claim. A wrong one gets a small counterexample, and the name of its slip where there is one."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import sympy as sp
from sympy import Dummy, Expr, Tuple

from ..model.claims import Claim
from ..model.laws import FAMILIES, Law
from ..model.problem import Problem
from ..notation.functions import accumulated, substitute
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
    bound_variable,
    contains,
    free,
    last_place,
    parts,
    switch_of,
)
from ..notation.printer import SHOWN_DIGITS
from ..numeric import reals
from ..numeric.clock import OutOfTime, time_limit
from ..numeric.errors import NumericError, Undefined
from ..numeric.landscape import Landscape
from ..numeric.reals import Real, decimal
from ..numeric.scope import Scope
from ..proof.record import Judgement, Outcome, Proof, Step, Text, Verdict, overall, spelt_out
from ..proof.statements import Attains, Distributed, Proportional, Relation, Statement
from ..proof.writer import listing, text
from ..refusal import Refusal
from .checker import Checker
from .meanings import Trial
from .points import Point, around_the_numbers
from .slips import law_repairs, repairs

_SIMPLE_POINTS, _FAR_POINTS = 12, 2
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
    is_about_samples = contains(formula, OverSample) or not free(formula).isdisjoint(problem.sizes)
    numbers = problem.numbers if is_about_samples else problem.values
    values = {s: value for s, value in numbers.items() if s not in free(formula) and s not in problem.sizes}
    return replace(problem, values=values, data=None if is_about_samples else problem.data)


class _Referee:
    def __init__(self, proof: Proof, claim: Claim, verdicts: Mapping[Step, Verdict]) -> None:
        self.proof, self.claim = proof, claim
        self.problem = _as_claimed(proof.problem, claim)
        self.checker = Checker(replace(proof, problem=self.problem))
        self.digits = self.checker.digits
        is_fixed = self.problem.truth is not None and self.problem.parameter not in free(claim.formula)
        self._truth = {self.problem.parameter: self.problem.truth} if is_fixed else {}
        self.is_sound = overall(list(verdicts.values())) == "verified"

    def judgement(self) -> Judgement:
        claim = self.claim
        result = self.proof.results.get(claim.result)
        if result is not None and (
            isinstance(result.general, NoValue) or (result.meaning == result.general and not self.is_sound)
        ):
            return Judgement(claim, Verdict("unchecked", note="no such result was established to compare it with"))
        if result is not None and result.general.is_Boolean:
            shown = "the proof above" if result.general else "the counterexample above"
            outcome: Outcome = "verified" if claim.value == result.general else "refuted"
            return Judgement(claim, Verdict(outcome, note=f"see {shown}"))
        if isinstance(claim.value, Decimal):
            return self._to_printed_digits(claim.value.text)
        cases, turning = self._steps(), self._true_switches()
        own = [
            s for s in map(switch_of, parts(claim.formula)) if s is not None and self.problem.parameter not in free(s)
        ]
        branches = [_has_sign(switch, op) for switch in dict.fromkeys((*turning[:4], *own[:4])) for op in "<>"]
        steps = [*cases, *(replace(cases[0], conditions=(*cases[0].conditions, branch)) for branch in branches)]
        verdicts = [self.checker.judge(step) for step in steps]
        refuted = [(step, v) for step, v in zip(steps, verdicts, strict=True) if v.outcome == "refuted"]
        refuted = refuted or list(islice(self._far_refutations(steps[0]), 1))
        if not refuted:
            # A case that no point falls into holds no counterexample.
            met = [v for v in verdicts if v.outcome == "verified" or v.counterexample] or verdicts
            worst = next((v for v in met if v.outcome != "verified"), None)
            return Judgement(claim, worst or Verdict("verified", self.problem.digits, sum(v.points for v in met)))
        if claim.last_places and self.is_sound and self._has_rounded_arguments():
            return Judgement(claim, Verdict("verified", None, 1, "its parameters are right to their printed digits"))
        held = [step for step, v in zip(steps, verdicts, strict=True) if v.outcome == "verified"]
        if len(set(turning)) == len(cases) == 1 and refuted[-1][0] in steps:
            holding = [step.conditions[-1:] for step in steps[1:3] if step in held]
        else:
            holding = [step.conditions for step in cases if step in held and refuted[0][0] in cases]
        return self._refutation(*refuted[0], holding)

    def _true_switches(self) -> list[Expr]:
        """Where the right answer changes its formula."""
        proof, claim = self.proof, self.claim
        if isinstance(claim.value, Law):
            law = proof.general_posterior or proof.posterior
            truth = Tuple(law.lower, law.upper)
        elif claim.result in proof.results:
            truth = substitute(proof.results[claim.result].general, self._truth)
        else:
            truth = Tuple(*(value for value, _ in (proof.estimate.general if proof.estimate else ())))
        bound = set(map(bound_variable, parts(truth)))
        return [s for s in map(switch_of, parts(proof.spelt_out(truth))) if s is not None and not free(s) & bound]

    def _far_refutations(self, step: Step) -> Iterator[tuple[Step, Verdict]]:
        """At points on the scale of the problem's own numbers, such as the ends of a prior. Trouble proves nothing."""
        problem, sampler = self.problem, self.checker.sampler
        written = Tuple(
            self.claim.formula,
            *problem.values.values(),
            *(part for law in problem.laws for part in (law.lower, law.upper, law.density)),
            problem.loss_formula,
        )
        for proposal in () if sampler.is_fixed(True) else around_the_numbers(written):
            far = sampler.proposing(proposal)
            for point in islice(far.points(self.checker.on_the_point(step), True), _FAR_POINTS):
                verdict = self.checker.judge_at(step, point)
                if verdict is not None and verdict.outcome == "refuted":
                    self.checker.sampler = far  # the example and the slip are looked for there
                    yield step, verdict

    def _steps(self) -> list[Step]:
        """One for each case of the result, so that each is tried."""
        value, proof = self.claim.value, self.proof
        if isinstance(value, Law):
            return [Step(_distributed(value), "claim", at_data=True)]
        if self.claim.result != "estimator":
            result = proof.results[self.claim.result]
            meaning, *conditions = (substitute(e, self._truth) for e in (result.meaning, *result.conditions))
            return [Step(Relation(meaning, "=", value), "claim", (), tuple(conditions), True)]
        assert proof.estimate is not None
        cases = [conditions for _, conditions in proof.estimate.general]
        cases = cases + [()] * all(cases)
        return [Step(Attains(value, *proof.estimate.range), "claim", (), conditions, True) for conditions in cases]

    # The truth

    def _true_values(self, scope: Scope) -> list[tuple[Real, Real]]:
        """The least and the greatest of each stretch of right answers."""
        proof = self.proof
        if self.claim.result != "estimator":
            return [(value := scope.value(substitute(proof.results[self.claim.result].meaning, self._truth)), value)]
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

    def _at_a_true_value(self, scope: Scope, step: Step) -> Scope:
        """For a function of the parameter, at a round value that meets its conditions."""
        theta, result = self.problem.parameter, self.proof.results.get(self.claim.result)
        if result is None or self._truth or theta not in free(Tuple(result.meaning, self.claim.formula)):
            return scope
        trial = Trial(scope, self.digits, (*result.conditions, *step.conditions), [])
        values = [
            *(x for x in map(reals.of, (2, 0.25, 3, 7, -2, 0.75, 20)) if trial.allowed(theta, x)),
            *trial.scan(theta),
        ]
        if not values:
            raise Undefined("no true value meets the conditions")
        return scope.bind(theta, values[0])

    def _measured(self, point: Point, step: Step) -> Measured:
        scope = point.scope(self.digits)
        with scope.working():
            if not isinstance(self.claim.value, Law):
                scope = self._at_a_true_value(scope, step)
                return scope, self._true_values(scope)[0][0]
            (x,) = scope.posterior.quantiles((0.6,))
            shorter = (reals.of(decimal(x, digits)) for digits in (1, 2, 3, 20))
            x = next(
                (
                    y
                    for y in shorter
                    if scope.posterior.lower < y < scope.posterior.upper and scope.posterior.density_at(y)
                ),
                x,
            )
            return scope.bind(self.problem.parameter, x), scope.posterior.density_at(x)

    # Decimals

    def _to_printed_digits(self, printed: str) -> Judgement:
        point = next(self.checker.sampler.points((), True), None)
        result = self.proof.results.get(self.claim.result)
        if point is None or not (self.checker.sampler.is_fixed(True) if result is None else result.number is not None):
            raise Refusal("bad-input", f"{printed} is a number, but the problem leaves data or symbols open.", "claims")
        scope, place = point.scope(self.digits), last_place(printed)
        with scope.working():
            claimed, unit = scope.value(sp.Rational(printed)), scope.value(place)
            truths = self._true_values(scope)
            nearest = min((min(max(claimed, a), b) for a, b in truths), key=lambda x: abs(x - claimed))
            shown = decimal(nearest, max(SHOWN_DIGITS, len(printed) + 3))
            subject = "one of the tied values" if len(truths) > 1 or truths[0][0] != truths[0][1] else "the true value"
            if abs(nearest - claimed) <= unit / 2 * (1 + scope.tolerance * 1e6):
                digits = len(printed.partition("e")[0].lstrip("-0.").replace(".", "")) or 1
                return Judgement(
                    self.claim,
                    Verdict(
                        "verified",
                        digits,
                        1,
                        f"it is right to its printed digits; {subject} is {shown}",
                    ),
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
        assert isinstance(self.claim.value, Law)
        if not self.checker.sampler.is_fixed(True):
            return False
        scope = next(self.checker.sampler.points((), True)).scope(self.digits)
        with scope.working():
            return self._is_rounding_of(self.claim.value, self.proof.posterior, scope)

    def _is_rounding_of(self, law: Law, own: Law, scope: Scope) -> bool:
        def is_near(value: Expr, truth: Expr, meaning: Callable[[Expr], Expr] = lambda value: value) -> bool:
            margin = (
                self.claim.last_places.get(abs(value), (abs(value) or 1) / sp.Integer(10) ** self.problem.digits) / 2
            )
            low, high = sorted(scope.value(meaning(value + side * margin)) for side in (-1, 1))
            return bool(low <= scope.value(truth) <= high)

        if law.components:
            true_parts = [(w, part) for w, part in own.components if scope.value(w)]
            return len(law.components) == len(true_parts) and all(
                any(is_near(weight, w) and self._is_rounding_of(part, other, scope) for weight, part in law.components)
                for w, other in true_parts
            )
        if law.family is None or law.family != own.family:
            return bool(law.atoms) and law.atoms == own.atoms
        triples = zip(FAMILIES[law.family].parameters, law.arguments, own.arguments, strict=True)
        return all(
            is_near(v, p.as_first(own_name, truth), partial(p.as_first, name))
            for p, (name, v), (own_name, truth) in triples
        )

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
        return scope.value(value.density / total) if is_inside else reals.ZERO

    def _small_example(self, step: Step) -> dict[str, str]:
        sampler = self.checker.sampler
        points = sampler.simple().points(self.checker.on_the_point(step), True)
        for point in (
            *islice(points, _SIMPLE_POINTS),
            *islice(sampler.points(self.checker.on_the_point(step), True), 3),
        ):
            if (verdict := self.checker.judge_at(step, point)) is None or verdict.outcome != "refuted":
                continue
            scope, truth = self._measured(point, step)
            with scope.working():
                place = {s.name: decimal(scope.value(s), 20) for s in scope.bound - point.scope(self.digits).bound}
                try:
                    claimed = self._claimed_at(scope)
                except NumericError:
                    return point.describe() | {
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
                    return point.describe() | place | values
        return {}

    def _slip(self, step: Step) -> Text:
        problem, value, sampler = self.problem, self.claim.value, self.checker.sampler
        measured = [
            self._measured(point, step) for point in islice(sampler.points(self.checker.on_the_point(step), True), 3)
        ]
        with measured[0][0].working():
            if not isinstance(value, Law) and value.is_Rational and sampler.is_fixed(True):
                scope, truth = measured[0]
                if value.is_Integer and reals.nearest(truth) == int(value):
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


def _has_sign(switch: Expr, op: str) -> Compare:
    """With the terms that have a minus sign on the other side, and a lone number on the right."""
    terms = sp.Add.make_args(switch)
    taken = sp.Add(*(-term for term in terms if term.could_extract_minus_sign()))
    left = switch + taken
    return Compare(taken, ">" if op == "<" else "<", left) if left.is_Number else Compare(left, op, taken)
