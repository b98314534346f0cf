"""The comments that let `symbayes check` read a generated document, also after someone has edited it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from sympy import Expr

from ..model.laws import Law
from ..notation.language import written
from ..notation.nodes import (
    Accumulation,
    Call,
    Cases,
    Compare,
    Group,
    Hypothesis,
    IsInteger,
    Node,
    Plus,
    SampleProduct,
    SampleSum,
    Times,
    Weight,
    contains,
    free,
    is_infinite,
    parts,
)
from ..proof.record import Block, Conclusion, Proof, Step, steps_in
from ..proof.statements import Distributed, Minimises

_IN_THE_LANGUAGE = (Call, Cases, Compare, Group, IsInteger, Plus, Times, SampleSum, SampleProduct, Weight)


def _can_be_written(expr: Expr) -> bool:
    has_plain_names = not any("^2_" in symbol.name for symbol in free(expr))
    return has_plain_names and all(isinstance(part, _IN_THE_LANGUAGE) for part in parts(expr) if isinstance(part, Node))


def _law(law: Law, traits: frozenset[str] = frozenset()) -> str | None:
    ends = f"{written(law.lower)}, {written(law.upper)}"
    if law.arbitrary:
        words = [
            *sorted((law.arbitrary.traits | traits) & {"symmetric", "unimodal"}),
            "mass" if law.is_discrete else "density",
        ]
        is_line = is_infinite(law.lower) and is_infinite(law.upper)
        return f"any {' '.join(words)} {law.arbitrary.letter}" + f" on ({ends})" * (not is_line)
    if law.family:
        return f"{law.family}({', '.join(f'{name}={written(value)}' for name, value in law.arguments)})"
    if law.whole and (whole := _law(law.whole)):
        return f"Truncated({whole}, {ends})"
    if law.components:
        return " + ".join(f"({written(weight)})*{_law(each)}" for weight, each in law.components)
    if law.atoms:
        return f"PointMass({written(law.lower)})"
    is_plain = _can_be_written(law.density) and not contains(law.density, Accumulation)
    return f"{'Mass' if law.is_discrete else 'Density'}({written(law.density)}, {ends})" if is_plain else None


class Directives:
    """The problem's laws and assumptions first, and then before each block whatever its steps suppose."""

    def __init__(self, proof: Proof) -> None:
        self._proof, self._problem = proof, proof.problem
        self._supposed, self._best_so_far, self._traits = "", "", frozenset[str]()

    def _conditions(self, conditions: Iterable[Expr]) -> str:
        return ", ".join(dict.fromkeys(written(c) for c in conditions if free(c) and _can_be_written(c)))

    def _laws(self) -> Iterator[str]:
        problem = self._problem
        for law in problem.laws:
            name = written(law.variable)
            if law is problem.likelihood:
                name += "[i]" * (problem.size != 1)
            elif problem.likelihood is None and problem.given is not None:
                name += f" | {written(problem.given)}"
            if spelt := _law(law, self._traits):
                is_unconditional = len(problem.laws) == 1 and problem.given is None and not law.arbitrary
                yield f"{name} ~ {spelt}" + f" with density {self._proof.letters.density}" * is_unconditional

    def opening(self) -> Iterator[str]:
        problem = self._problem
        yield from self._laws()
        if conditions := self._conditions((*problem.loss.constraints, *problem.assumptions, *self._proof.conditions)):
            yield f"assume {conditions}"
        posterior, statistics = self._proof.general_posterior, set(self._proof.statistics)
        ends = map(self._proof.spelt_out, posterior.support) if posterior else ()
        if bounds := self._conditions(c for c in ends if free(c) & (statistics | set(problem.sizes))):
            yield f"assume {bounds}"  # the data bound the parameter
        if problem.likelihood and len(problem.parameters) == 1 and "^" not in problem.parameter.name:
            yield f"variable {written(problem.parameter)}"
        for weight in (part for part in parts(problem.loss_formula) if isinstance(part, Weight)):
            yield f"let {weight.args[0].name}(t) = any positive function"
        if self._has_a_risk():
            given = "" if self._proof.letters.given is None else f" | {written(self._proof.letters.given)}"
            yield f"let {self._risk()} = E[({written(problem.loss_formula)}){given}]"

    def _has_a_risk(self) -> bool:
        problem = self._problem
        is_plain = _can_be_written(problem.loss_formula)
        is_single = len(problem.parameters) == 1 and "^" not in problem.parameter.name
        return problem.wants_estimator and not problem.is_own_proof and is_plain and is_single

    def _risk(self) -> str:
        return f"{self._proof.letters.risk}({written(self._problem.estimate)})"

    def before(self, block: Block) -> Iterator[str]:
        steps = list(steps_in(block))
        is_by_cases = isinstance(block, Conclusion) and len(block.cases) > 1
        conditions = [] if is_by_cases else [condition for step in steps for condition in step.conditions]
        traits = frozenset(c.args[0].name for c in conditions if isinstance(c, Hypothesis))
        if steps and traits != self._traits:
            self._traits = traits
            yield from self._laws()
        if steps and (supposed := self._conditions(conditions)) != self._supposed:
            self._supposed = supposed
            yield f"suppose {supposed}".strip()
        if (best := next(filter(None, map(self._best, steps)), self._best_so_far)) != self._best_so_far:
            self._best_so_far = best
            yield best

    def _best(self, step: Step) -> str | None:
        """What the estimate is by definition, so that its formula is tested and not taken on trust."""
        problem, statement, estimate = self._problem, step.statement, written(self._problem.estimate)
        laws = (each.statement.law for each in self._proof.steps if isinstance(each.statement, Distributed))
        needs_the_data = step.at_data and problem.data is not None and not any(law.family for law in laws)
        if (
            not isinstance(statement, Minimises)
            or step.within
            or not self._has_a_risk()
            or needs_the_data
            or problem.prior.is_discrete
        ):
            return None
        given = "" if self._proof.letters.given is None else f" | {written(self._proof.letters.given)}"
        if problem.loss.vanishing is not None:
            return (
                f"let {estimate} = mode({written(problem.parameter)}{given})"
                if problem.estimand == problem.parameter
                else None
            )
        if not all(map(_can_be_written, (statement.lower, statement.upper))):
            return None
        ends = f"{written(statement.lower)}, {written(statement.upper)}"
        return f"let {estimate} = argmin({self._risk()}, {estimate}, {ends})"
