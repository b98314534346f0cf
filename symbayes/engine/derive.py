"""The whole derivation, from a problem to a proof."""

from ..model.problem import Problem
from ..numeric.context import Divergent, NumericError
from ..proof.record import Proof, Step
from ..proof.statements import Distributed
from ..proof.writer import Writer, listing
from ..refusal import Refusal
from .admissible import check_conditions, check_inputs
from .domain import estimate_range
from .estimator import derive_estimator
from .numbers import Numbers
from .opening import letters_for, state_problem, title_for
from .posterior import derive_posterior
from .result import conclude, conditions_of, with_numbers
from .task import Task
from .work import Work


def derive(problem: Problem) -> Proof:
    try:
        return _derive_with_fallback(problem)
    except Divergent as error:
        raise Refusal("infinite-loss", f"the expected loss is not finite: {error}.") from None
    except NumericError as error:
        raise Refusal("unsolved", f"the estimate could not be computed to {problem.digits} digits: {error}.") from None


def _derive_with_fallback(problem: Problem) -> Proof:
    """A condition found in symbols may only be sufficient, so values that break it get a derivation of their own."""
    try:
        return _derive(problem)
    except Refusal as refusal:
        if not problem.values or refusal.reason not in ("infinite-loss", "improper-posterior", "unsolved"):
            raise
        try:
            return _derive(problem.with_values_put_in())
        except Refusal:
            raise refusal from None


def _derive(problem: Problem) -> Proof:
    check_inputs(problem)
    work, result = Work(problem), Writer()
    state_problem(work)
    posterior = derive_posterior(work)
    numbers = Numbers(work, posterior.law)
    check_conditions(numbers)
    estimate = None
    if problem.wants_estimator:
        task = Task(work, posterior, *estimate_range(work, posterior))
        outcome = derive_estimator(task)
        check_conditions(numbers)
        estimate = conclude(task, outcome, numbers, result)
    else:
        proviso = ("Provided that ", *listing(conditions_of(numbers)), ", ") if work.requirements else ("In all, ",)
        result.say("{}{}.", proviso, Step(Distributed(posterior.law), "posterior"))
        if not numbers.is_empty and isinstance((opening := with_numbers(numbers))[-1], Step):
            result.say("{}.", opening)
    conditions = tuple(requirement.condition for requirement in work.requirements)
    return Proof(
        problem=problem,
        letters=letters_for(work),
        title=title_for(work),
        body=tuple(work.writer.blocks),
        result=tuple(result.blocks),
        definitions=work.definitions,
        statistics=work.statistics,
        conditions=conditions,
        posterior=numbers.posterior(),
        estimate=estimate,
        numbers=numbers.replacements,
    )
