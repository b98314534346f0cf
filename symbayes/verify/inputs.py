"""Whether a distribution typed as a formula is one: not negative, and for a likelihood, of total mass 1."""

from dataclasses import replace
from functools import partial
from itertools import islice, pairwise, takewhile

import sympy as sp
from sympy import Expr, Symbol

from ..model.laws import FAMILIES, Law
from ..model.problem import Problem
from ..notation.functions import substitute
from ..notation.nodes import (
    HALF,
    INFINITY,
    ONE,
    ZERO,
    Compare,
    OverSample,
    contains,
    covariates_in,
    free,
    is_infinite,
    parts,
)
from ..numeric import reals
from ..numeric.errors import Divergent, NumericError
from ..numeric.quadrature import Span
from ..numeric.reals import Real, decimal
from ..numeric.scope import Scope
from ..refusal import Refusal
from .points import Sampler

_DIGITS = 16
_ROUND = tuple(map(sp.S, (-INFINITY, -2, -1, -HALF, 0, HALF, 1, 2, INFINITY)))
_SCAN = (-9, -4, -2, -1, -0.3, 0.4, 1.1, 2.1, 4.2, 9)


def with_valid_laws(problem: Problem) -> Problem:
    """The problem, with a law's own constants assumed positive if it is a distribution only then."""
    for law in (part for whole in (*problem.laws, *problem.predicted.values()) for part in _typed(whole)):
        key = (
            "likelihood" if law.variable in problem.sizes else "prior" if law.variable in problem.parameters else "find"
        )
        if key == "likelihood":
            problem = problem.with_laws(partial(_with_jeffreys_range, problem, law))
        if not (fault := _fault(problem, law)):
            continue
        unsigned = problem.unrestricted(law.symbols)
        unsigned += [
            c for c in covariates_in(law.density) if not any(c in parts(each) for each in problem.row_conditions)
        ]
        options = [[symbol] for symbol in unsigned] + [unsigned] * (len(unsigned) > 1)
        for symbols in options:
            assumed = replace(problem, assumptions=(*problem.assumptions, *(Compare(s, ">", ZERO) for s in symbols)))
            if not _fault(assumed, law):
                problem = assumed
                break
        else:
            raise Refusal(
                "invalid-parameter", f"{fault} Correct the formula, or restrict its symbols with `assume`.", key
            )
    return problem


def _typed(law: Law) -> list[Law]:
    """The parts of a law whose formula a user wrote."""
    if law.components or law.whole:
        return [typed for _, part in law.components or [(ONE, law.whole or law)] for typed in _typed(part)]
    is_trusted = law.is_jeffreys or (law.is_normalised and not (law.family and FAMILIES[law.family].is_added))
    return [] if is_trusted else [law]


def _with_jeffreys_range(problem: Problem, likelihood: Law, prior: Law) -> Law:
    """For a typed likelihood, the range on which it is a distribution, if that lies between round numbers."""
    if not (prior.is_jeffreys and is_infinite(prior.lower) and is_infinite(prior.upper)) or likelihood.family:
        return prior
    unsigned = problem.unrestricted(likelihood.symbols)
    positive = replace(problem, assumptions=(*problem.assumptions, *(Compare(s, ">", ZERO) for s in unsigned)))

    def is_valid(lower: Expr, upper: Expr) -> bool:
        def placed(law: Law) -> Law:
            is_open = law.is_jeffreys and is_infinite(law.lower)
            ends = (lower, upper) if law is prior else (ZERO, INFINITY) if is_open else (law.lower, law.upper)
            return replace(law, lower=ends[0], upper=ends[1])

        return not _fault(positive.with_laws(placed), likelihood, is_strict=True)

    def holds_at(x: Expr) -> bool:
        return not is_infinite(x) and is_valid(x, x)

    margin = sp.Rational(1, 200)
    runs: list[list[Expr]] = []
    for lower, upper in pairwise(_ROUND):
        if holds_at(upper - 3 if is_infinite(lower) else lower + 3 if is_infinite(upper) else (lower + upper) / 2):
            if runs and runs[-1][1] == lower and holds_at(lower):
                runs[-1][1] = upper
            else:
                runs.append([lower, upper])
    for lower, upper in runs[-1:]:
        is_mirrored = len(runs) == 2 and runs[0] == [-upper, -lower]  # it depends on θ² alone
        is_sharp = all(
            is_infinite(end) or (holds_at(end + step) and not holds_at(end - step))
            for end, step in ((lower, margin), (upper, -margin))
        )
        if is_mirrored or (len(runs) == 1 and is_sharp):
            return replace(prior, lower=lower, upper=upper)
    message = (
        f"cannot tell for which {prior.variable} the likelihood is valid. Say so, as in Truncated(Jeffreys, 0, oo)."
    )
    raise Refusal("unsolved", message, "prior")


def _fault(problem: Problem, law: Law, is_strict: bool = False) -> str:
    """If strict, a formula that has no value is at fault too."""
    fixed = {c: Symbol(c.args[0].name) for c in problem.covariates}  # one row's values are constants
    law = law.substituted(fixed) if fixed and law.variable in problem.sizes else law
    assumptions = tuple(substitute(c, fixed) for c in problem.row_conditions) + tuple(
        c for c in problem.conditions if not contains(c, OverSample) and free(c).isdisjoint(problem.sizes)
    )
    plain = replace(
        problem,
        data=None,
        assumptions=assumptions,
        likelihood=None,
        more=(),
        scheme=None,
        others=frozenset().union(*(each.symbols for each in problem.likelihoods), fixed.values()),
    )
    is_whole = any(law is each for each in problem.priors)
    for index, point in enumerate(
        islice(Sampler(plain, {}, (), None, _DIGITS).points((), False), 1 if is_strict else 4)
    ):
        scope = point.scope(_DIGITS)
        with scope.working():
            shown = {s.name: f"{float(v):.6g}" for s, v in point.values.items() if s in law.symbols}
            for prior in takewhile(lambda prior: prior.variable != law.variable, problem.priors):
                value = _points_in(scope, prior)[4 + index]
                scope, shown[prior.variable.name] = scope.bind(prior.variable, value), decimal(value, 6)
            is_conditional = is_whole and bool(law.symbols & problem.parameters)
            try:
                fault = _fault_at(scope, law, not is_whole or law.is_normalised or is_conditional)
            except Divergent:  # of a prior, that is a factor of an improper joint prior
                fault = "" if is_conditional else "this has an infinite total instead of 1"
            except NumericError:  # the check of the derivation will meet the same trouble, and report it
                fault = "this has no value" * is_strict
            if fault:
                at = ", ".join(f"{name} = {value}" for name, value in shown.items())
                return f"{fault}{f' when {at}' if at else ''}."
    return ""


def _points_in(scope: Scope, law: Law) -> list[Real]:
    if law.atoms:
        return [scope.value(law.atoms[k % len(law.atoms)]) for k in range(len(_SCAN))]
    span = Span(scope.value(law.lower), scope.value(law.upper))
    points = [span.at(u) if span.lower < span.upper else span.lower for u in _SCAN]
    return [reals.nearest(x) for x in points] if law.is_discrete else points


def _fault_at(scope: Scope, law: Law, must_be_normalised: bool) -> str:
    for x in _points_in(scope, law):
        if scope.bind(law.variable, x).value(law.density) < 0:
            return f"this is negative at {law.variable} = {decimal(x, 6)}"
    if not must_be_normalised or abs((total := scope.value(law.accumulated(law.density))) - 1) < 1e-10:
        return ""
    return f"this {'sums' if law.is_discrete else 'integrates'} to {decimal(total, 6)}, not 1"
