"""The whole derivation, from a problem to a proof."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from sympy import Expr

from ..model.problem import Problem
from ..notation.nodes import ZERO, Compare
from ..numeric.clock import OutOfTime
from ..numeric.errors import Divergent, NumericError, TooFlat
from ..proof.record import Estimate, Proof, Step
from ..proof.statements import Distributed
from ..proof.writer import Writer, listing
from ..refusal import Refusal
from .admissible import check_conditions, check_inputs
from .averaging import show_averages
from .coordinates import with_the_estimand_as_a_parameter
from .decision.results import further_results
from .decision.study import Study
from .domain import estimate_range, within_the_loss_domain
from .edge import extend_to_the_edges, only_finite_estimate
from .estimator import derive_estimator
from .explicit import make_explicit, with_jeffreys_ranges
from .glossary import explain_symbols, without_unused_names
from .numbers import Numbers
from .opening import letters_for, state_problem, title_for
from .posterior import derive_posterior
from .result import conclude, conditions_of, ends_in_law, with_numbers
from .task import Task
from .work import Case, Outcome, Work
from .worst_case import least_maximal_loss

Examples = Callable[[Problem, tuple[Expr, ...]], Iterator[Problem]]


def _no_examples(problem: Problem, conditions: tuple[Expr, ...]) -> Iterator[Problem]:
    return iter(())


class _Unsettled(Exception):
    """The argument in symbols stopped short, and an assumption about the loss's constants may carry it through."""


class Unfinished(Exception):
    """The time ran out. `proof` holds the steps so far."""

    def __init__(self, message: str, proof: Proof) -> None:
        super().__init__(message)
        self.proof = proof


def derive(problem: Problem, examples: Examples = _no_examples) -> Proof:
    try:
        try:
            return _derive_with_fallback(problem, examples)
        except TooFlat:
            return _derive_with_fallback(replace(problem, guard_digits=problem.digits + 12), examples)
    except Divergent as error:
        raise Refusal("infinite-loss", f"the expected loss is not finite: {error}.") from None
    except NumericError as error:
        raise Refusal("unsolved", f"the estimate could not be computed to {problem.digits} digits: {error}.") from None


def _derive_with_fallback(problem: Problem, examples: Examples) -> Proof:
    """A condition found in symbols may only be sufficient, so values that break it get a derivation of their own."""
    try:
        return _derive_assuming_least(problem, examples)
    except Refusal as refusal:
        if not problem.values or refusal.reason not in ("infinite-loss", "improper-posterior", "unsolved"):
            raise
        try:
            return _derive(problem.with_values_put_in(), examples)
        except Refusal:
            raise refusal from None


def _derive_assuming_least(problem: Problem, examples: Examples) -> Proof:
    """The constants of a typed loss are taken to be nonzero, or else positive, where that settles the problem."""
    unsigned = problem.unrestricted(problem.loss.symbols)
    signed = [Compare(s, "<" if problem.values.get(s, 1) < 0 else ">", ZERO) for s in unsigned]
    if unsigned and all(problem.values.get(s) != 0 for s in unsigned):
        for extra in ([], [Compare(s, "!=", ZERO) for s in unsigned], signed):
            try:
                return _derive(replace(problem, assumptions=(*problem.assumptions, *extra)), examples, must_settle=True)
            except _Unsettled:
                continue
        problem = replace(problem, assumptions=(*problem.assumptions, *signed))
    return _derive(problem, examples)


def _derive(problem: Problem, examples: Examples, must_settle: bool = False) -> Proof:
    check_inputs(problem)
    work = Work(within_the_loss_domain(with_jeffreys_ranges(problem)))
    work.title = title_for(work)
    try:
        state_problem(work)
        statement = tuple(work.writer.blocks)
        work = with_the_estimand_as_a_parameter(work)
        return replace(_write(work, examples, must_settle), statement=statement)
    except OutOfTime as error:
        body, letters = tuple(work.writer.blocks), letters_for(work)
        so_far = Proof(work.posed, letters, work.title, body, (), work.definitions, {}, (), problem.prior, None, {})
        raise Unfinished(f"{error}; fewer `digits` take less time", so_far) from None


def _write(work: Work, examples: Examples, must_settle: bool) -> Proof:
    problem, result = work.problem, Writer()
    make_explicit(work)
    posterior, averages = derive_posterior(work)
    numbers = Numbers(work, posterior.law)
    check_conditions(numbers)
    estimate, task = None, None
    cases: tuple[Case, ...] = ()
    if problem.wants_estimator:
        task = Task(work, posterior, *estimate_range(work, posterior.law))
        if averages:
            show_averages(task, averages)
        estimate, cases = _estimate(task, numbers, result, must_settle)
    else:
        proviso = ("Provided that ", *listing(conditions_of(numbers)), ", ") if work.requirements else ("In all, ",)
        result.say("{}{}.", proviso, Step(Distributed(posterior.law), "posterior"))
        if not numbers.is_empty and ends_in_law(opening := with_numbers(numbers)):
            result.say("{}.", opening)
    body, work.writer = work.writer.blocks, result
    study = Study(work, numbers, posterior, task, cases, examples, derive)
    if estimate and estimate.numbers is not None:
        study.known["searched"] = estimate.numbers
    results = further_results(study)
    explain_symbols(body, result)
    return Proof(
        problem=work.posed,
        letters=letters_for(work),
        title=work.title,
        body=without_unused_names(body, result.blocks, work.optional_names),
        result=tuple(result.blocks),
        definitions=work.definitions,
        statistics=work.statistics,
        conditions=conditions_of(numbers),
        posterior=numbers.posterior,
        estimate=estimate,
        numbers=numbers.replacements,
        setting=numbers.setting if numbers.is_complete else None,
        averaged={**work.averaged, **work.sampled},
        general_posterior=posterior.law,
        results=results,
        free_letters=tuple(work.letters),
        curves=work.curves,
        functions=work.functions,
        attained=tuple(work.attained),
    )


def _estimate(task: Task, numbers: Numbers, result: Writer, must_settle: bool) -> tuple[Estimate, tuple[Case, ...]]:
    work = task.work
    blocks, facts, requirements = list(work.writer.blocks), work.facts, list(work.requirements)
    outcome: Outcome | None
    try:
        outcome = least_maximal_loss(task) if work.problem.rule == "minimax" else derive_estimator(task)
        numbers.refresh()
        check_conditions(numbers)
    except Refusal as refusal:
        added = (r.condition for r in work.requirements[len(requirements) :])
        failing = tuple(c.negated() for c in added if isinstance(c, Compare) and numbers.holds(c) is False)
        work.writer.blocks, work.facts, work.requirements = blocks, facts, requirements
        task.restrict(())
        outcome = (
            only_finite_estimate(task, numbers, failing)
            if refusal.reason == "infinite-loss" and refusal.key != "rule"
            else None
        )
        if outcome is None:
            raise
    if must_settle and not outcome.cases:
        raise _Unsettled
    if len(outcome.cases) == 1 and work.problem.rule != "minimax" and not work.problem.is_general:
        required = [r.condition for r in work.requirements[len(requirements) :]]
        extend_to_the_edges(task, outcome.cases[0].value, required, facts)
    return conclude(task, outcome, numbers, result), outcome.cases
