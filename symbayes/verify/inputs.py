"""Whether a distribution typed as a formula is one: not negative, and for a likelihood, of total mass 1."""

from dataclasses import replace
from itertools import islice

from ..model.laws import FAMILIES, Law
from ..model.problem import Problem
from ..notation.nodes import ZERO, Compare, Integral, OverSample, Series, contains
from ..numeric.context import Divergent, NumericError, OutOfTime, Real, decimal
from ..numeric.quadrature import Span
from ..numeric.scope import Scope
from ..refusal import Refusal
from .points import Sampler

_DIGITS = 16
_SCAN = (-9, -4, -2, -1, -0.3, 0.4, 1.1, 2.1, 4.2, 9)


def with_valid_laws(problem: Problem) -> Problem:
    """The problem, with a law's own constants assumed positive if it is a distribution only then."""
    for key, law in (("prior", problem.prior), ("likelihood", problem.likelihood)):
        is_trusted = law is None or (law.is_normalised and not (law.family and FAMILIES[law.family].is_added))
        if law is None or is_trusted or not (fault := _fault(problem, law)):
            continue
        unsigned = problem.unrestricted(law.symbols)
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


def _fault(problem: Problem, law: Law) -> str:
    plain = replace(
        problem, data=None, assumptions=tuple(c for c in problem.assumptions if not contains(c, OverSample))
    )
    for index, point in enumerate(islice(Sampler(plain, {}, (), None, _DIGITS).points((), False), 4)):
        scope = point.scope(_DIGITS)
        with scope.working():
            shown = {s.name: f"{float(v):.6g}" for s, v in point.values.items() if s in law.symbols}
            if law is problem.likelihood:
                value = _points_in(scope, problem.prior)[4 + index]
                scope, shown[problem.parameter.name] = scope.bind(problem.parameter, value), decimal(value, 6)
            if fault := _fault_at(scope, law, law is problem.likelihood or law.is_normalised):
                at = ", ".join(f"{name} = {value}" for name, value in shown.items())
                return f"{fault}{f' when {at}' if at else ''}."
    return ""


def _points_in(scope: Scope, law: Law) -> list[Real]:
    span = Span(scope.mp, scope.value(law.lower), scope.value(law.upper))
    points = [span.at(u) if span.lower < span.upper else span.lower for u in _SCAN]
    return [scope.mp.nint(x) for x in points] if law.is_discrete else points


def _fault_at(scope: Scope, law: Law, must_be_normalised: bool) -> str:
    try:
        for x in _points_in(scope, law):
            if scope.bind(law.variable, x).value(law.density) < 0:
                return f"this is negative at {law.variable} = {decimal(x, 6)}"
        if not must_be_normalised:
            return ""
        total = scope.value((Series if law.is_discrete else Integral)(law.density, law.variable, law.lower, law.upper))
    except Divergent:
        return "this has an infinite total instead of 1"
    except (NumericError, OutOfTime):  # the check of the derivation will meet the same trouble, and report it
        return ""
    return (
        ""
        if abs(total - 1) < 1e-10
        else f"this {'sums' if law.is_discrete else 'integrates'} to {decimal(total, 6)}, not 1"
    )
