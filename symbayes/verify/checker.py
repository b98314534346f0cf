"""A verdict for every step of a proof. Only this module can call a step verified."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import islice, pairwise

from sympy import Expr

from ..model.problem import Problem
from ..notation.functions import ungroup
from ..notation.nodes import Compare, Expectation, OfTruth, Predictive, Risk, free
from ..numeric.clock import OutOfTime, check_time, time_limit
from ..numeric.errors import NumericError
from ..numeric.reals import decimal
from ..progress import with_progress
from ..proof.record import Chain, Proof, Prose, Step, Verdict, steps_in
from ..proof.statements import (
    Attains,
    Averaged,
    Credible,
    Distributed,
    Equivalent,
    Given,
    IsMinimax,
    Marginal,
    Minimises,
    Predicted,
    Proportional,
    Relation,
    Sampled,
    Tends,
    Turns,
)
from .credible import check_credible, check_predicted
from .hunt import needs_hunting, suspects
from .marginals import check_averaged, check_marginal
from .meanings import Fails, NoEvidence, Trial, check_distributed, check_equivalent, check_kernel, check_relation
from .minimum import check_attains, check_minimum, check_turns
from .points import Point, Sampler
from .sampling import check_least_maximum, check_sampled

POINTS = 3
_POINTS_FOR_A_THEOREM, _POINTS_FOR_A_BOUND = 4, 10
_MOST_POINTS = 16
_EXTRA_DIGITS = 6


def check(proof: Proof, known: Mapping[Step, Verdict] | None = None) -> dict[Step, Verdict]:
    """`known` are the verdicts that an earlier check has reached."""
    verdicts: dict[Step, Verdict] = {}
    late = Verdict("unchecked")
    try:
        with time_limit(proof.problem.seconds):
            _judge_all(proof, verdicts, known or {})
    except OutOfTime as error:
        late = Verdict("unchecked", note=str(error))
    return {step: verdicts.get(step, late) for step in proof.steps}


def _judge_all(proof: Proof, verdicts: dict[Step, Verdict], known: Mapping[Step, Verdict]) -> None:
    checker = Checker(proof)
    for block in with_progress((*proof.body, *proof.result), "paragraphs checked"):
        steps = list(steps_in(block))
        for step in reversed(steps):  # an equation solved on the last line tells the lines above where to look
            verdicts[step] = known.get(step) or checker.judge(step)
        for before, step in pairwise(steps) if isinstance(block, Chain) else ():
            if getattr(step.statement, "lhs", None) != getattr(before.statement, "rhs", None):
                verdicts[step] = Verdict("refuted", note="it does not start where the step before it ends")


class Checker:
    def __init__(self, proof: Proof) -> None:
        self.problem = problem = proof.problem
        self._proof = proof
        self._variants: dict[int, Checker] = {}
        self._verdicts: dict[Step, Verdict] = {}
        statements = [step.statement for step in proof.steps if step.within is None]
        self._solved = {s.rhs for s in statements if isinstance(s, Equivalent)}
        self._defining: set[Given] = set()
        definitions: dict[Expr, Expr] = {}
        for statement in (s for s in statements if isinstance(s, Given)):
            name, exponent = statement.lhs.as_base_exp()
            is_new = (
                (name.is_Symbol or isinstance(name, OfTruth | Predictive))
                and name not in (problem.estimate, *definitions)
                and name not in free(statement.rhs)
            )
            if is_new and (name not in problem.order or name in problem.names):
                definitions[name] = statement.rhs ** (1 / exponent)
                self._defining.add(statement)
        laws = (
            step.statement.law
            for step in proof.steps
            if isinstance(step.statement, Distributed) and not (step.at_data or step.within)
        )
        self._needed = proof.conditions
        self.digits = problem.digits + _EXTRA_DIGITS
        self.sampler = Sampler(
            problem, definitions, proof.conditions, next(laws, None), self.digits, statements, proof.free_letters
        )
        self._losses = [problem.loss_formula, *(s.loss for s in statements if isinstance(s, Averaged))]

    def judge(self, step: Step) -> Verdict:
        if step not in self._verdicts:
            self._verdicts[step] = self._judge(step)
        return self._verdicts[step]

    def _variant(self, problem: Problem) -> Checker:
        """With the same names and statistics, but the posterior that this other problem has."""
        if id(problem) not in self._variants:
            kept = (step for step in self._proof.steps if isinstance(step.statement, Given | Sampled))
            conditions = tuple(c for c in self._needed if problem.prior is self.problem.prior or isinstance(c, Compare))
            other = replace(self._proof, problem=problem, body=(Prose(tuple(kept)),), result=(), conditions=conditions)
            self._variants[id(problem)] = Checker(other)
        return self._variants[id(problem)]

    def _cited(self, step: Step) -> Verdict:
        """A theorem counts only if its hypotheses do."""
        if not step.hypotheses:
            return Verdict("given") if self.problem.is_own_proof else Verdict("unchecked", note="nothing supports it")
        if any(self.judge(hypothesis).outcome in ("refuted", "unchecked") for hypothesis in step.hypotheses):
            return Verdict("unchecked", note=f"a hypothesis of {step.rule} is not verified")
        return Verdict("cited", note=step.rule)

    def _judge(self, step: Step) -> Verdict:
        check_time()
        statement = step.statement
        if step.within is not None:
            return self._variant(step.within).judge(replace(step, within=None))
        if step.hypotheses or isinstance(statement, Tends | IsMinimax):
            return self._cited(step)
        if isinstance(statement, Given):
            if statement in self._defining or self._defines_the_risk(statement):
                return Verdict("given")
            if statement.lhs == self.problem.estimate:
                is_solved = Compare(statement.lhs, "=", statement.rhs) in self._solved
                return Verdict("given") if is_solved else Verdict("refuted", note="no step arrived at this equation")
        wanted, passed = self._points_for(step), 0
        for point in islice(self.sampler.points(self.on_the_point(step), step.at_data), _MOST_POINTS):
            verdict = self.judge_at(step, point, max(1, POINTS // wanted))
            if verdict is not None and verdict.outcome != "verified":
                return verdict
            if verdict is not None and (refutation := self._hunted(step, point)):
                return refutation
            passed += verdict is not None
            if passed == wanted:
                break
        if not passed:
            return Verdict("unchecked", note="no point was found that meets its conditions and tests it")
        return Verdict("verified", self.problem.digits, passed)

    def on_the_point(self, step: Step) -> tuple[Expr, ...]:
        """The step's conditions, but for those on the parameter and the estimate, which vary at each point."""
        loose = {self.problem.parameter, self.problem.estimate}
        return tuple(condition for condition in step.conditions if not free(condition) & loose)

    def _hunted(self, step: Step, point: Point) -> Verdict | None:
        """In a user's own proof, a refutation at values chosen to be awkward. Trouble there proves nothing."""
        statement = step.statement
        if not (
            self.problem.is_own_proof
            and isinstance(statement, Relation)
            and needs_hunting(statement, self.problem.prior.is_discrete)
        ):
            return None
        conditions = (*self.problem.conditions, *step.conditions)
        for suspect in suspects(statement, point, conditions, self.digits):
            verdict = (
                self.judge_at(step, suspect, 1) if suspect.meets((*conditions, *self._needed), self.digits) else None
            )
            if verdict is not None and verdict.outcome == "refuted" and "left" in verdict.counterexample:
                return verdict
        return None

    def _points_for(self, step: Step) -> int:
        """An identity that fails, fails almost everywhere. An inequality among constants can fail in a corner."""
        statement = step.statement
        if self.sampler.is_fixed(step.at_data):
            return 1
        if isinstance(statement, Relation) and statement.op[0] in "<>" and self.problem.is_own_proof:
            return _POINTS_FOR_A_BOUND
        return _POINTS_FOR_A_THEOREM if self.problem.prior.arbitrary else POINTS

    def _defines_the_risk(self, statement: Given) -> bool:
        problem, rhs = self.problem, ungroup(statement.rhs)
        loss, theta = ungroup(self._losses[-1]), problem.parameter
        return bool(statement.lhs == Risk(problem.estimate, 0) and rhs == Expectation(loss, theta))

    def judge_at(self, step: Step, point: Point, draws: int = 1) -> Verdict | None:
        """Anything but agreement is tried again at twice the precision, and only that result counts."""
        verdict = None
        for digits in (self.digits, 2 * self.digits):
            scope = point.scope(digits)
            trial = Trial(scope, self.problem.digits, step.conditions, point.roots.setdefault(digits, []), draws)
            with scope.working():
                try:
                    self._test(step, trial)
                except NoEvidence:
                    return None
                except Fails as failure:
                    values = {name: decimal(value, self.problem.digits + 2) for name, value in failure.values.items()}
                    verdict = Verdict("refuted", note=failure.note, counterexample=point.describe() | values)
                except NumericError as error:
                    verdict = Verdict("unchecked", note=str(error), counterexample=point.describe())
                else:
                    return Verdict("verified")
        return verdict

    def _test(self, step: Step, trial: Trial) -> None:
        statement = step.statement
        assert not isinstance(statement, Tends | IsMinimax)
        if isinstance(statement, Minimises | Attains) and self.problem.rule == "minimax":
            check_least_maximum(statement, trial)
        elif isinstance(statement, Sampled):
            check_sampled(statement, trial, self.problem)
        elif isinstance(statement, Predicted):
            check_predicted(statement.law, trial)
        elif isinstance(statement, Credible):
            check_credible(statement, trial)
        elif isinstance(statement, Minimises):
            check_minimum(statement, trial, self.problem.loss.vanishing is not None)
        elif isinstance(statement, Attains):
            check_attains(statement, trial, self.problem.loss.vanishing is not None)
        elif isinstance(statement, Proportional):
            check_kernel(statement.law, trial)
        elif isinstance(statement, Turns):
            check_turns(statement, trial, self.problem.loss.vanishing is not None)
        elif isinstance(statement, Distributed):
            check_distributed(statement.law, trial)
        elif isinstance(statement, Marginal):
            check_marginal(statement, trial, self.problem)
        elif isinstance(statement, Averaged):
            check_averaged(statement, self._losses[self._losses.index(statement.loss, 1) - 1], trial)
        elif isinstance(statement, Equivalent):
            check_equivalent(statement, trial)
        else:
            check_relation(Relation(statement.lhs, statement.op, statement.rhs), trial)
