"""The likelihood of the whole sample: its sufficient statistics, and the parameter values that the data allow."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, Symbol

from ..algebra.facts import ANY, NEGATIVE, POSITIVE
from ..algebra.kernel import Kernel
from ..algebra.solve import solve
from ..algebra.terms import add_terms
from ..model.laws import Law
from ..notation.derivative import derivative
from ..notation.functions import call, substitute
from ..notation.language import written
from ..notation.nodes import (
    ONE,
    ZERO,
    Compare,
    IsInteger,
    SampleMax,
    SampleMin,
    SampleSum,
    free,
    is_call,
    is_infinite,
    parts,
    switch_of,
)
from ..proof.record import Step
from ..refusal import Refusal
from .work import Work


class Sample:
    def __init__(self, work: Work, law: Law) -> None:
        self.work, self.law, self.x, self.size = work, law, law.variable, work.problem.size
        self.definitions: list[Step] = []

    def kernel(self) -> Kernel:
        """The product of the kernels of all observations: the sum of their coefficients."""
        theta = self.work.theta
        single = Kernel.of(self.law.density, theta, self.work.facts)
        if self.size == 1:
            return Kernel(theta, single.terms)
        pairs = []
        for statistic, coefficient in single.terms.items():
            if self.x in free(statistic):  # the observation cannot be separated from the parameter
                fixed, varying = coefficient.as_independent(self.x, as_Add=False)
                pairs.append((SampleSum(varying * statistic, self.x), fixed))
            else:
                pairs.append((statistic, self._summed(coefficient)))
        return Kernel(theta, add_terms(pairs))

    def _summed(self, term: Expr) -> Expr:
        pieces = self._linear_pieces(term, ONE)
        total = sp.Add(*(c * (self.size if f is ONE else self._statistic(SampleSum(f, self.x))) for c, f in pieces))
        self._note_sign(total, term)
        return total

    def _linear_pieces(self, term: Expr, scale: Expr) -> Iterator[tuple[Expr, Expr]]:
        """(constant, function of x) pairs, without opening powers: Σ(x − m)² stays whole."""
        fixed, varying = term.as_independent(self.x, as_Add=False)
        if varying.is_Add:
            for part in varying.args:
                yield from self._linear_pieces(part, scale * fixed)
        else:
            yield scale * fixed, varying

    def _note_sign(self, total: Expr, term: Expr) -> None:
        """A sum has the sign that all its terms share."""
        signs = self.work.facts.sign(term)
        # A smooth function of a continuous observation is almost surely not 0.
        may_vanish = self.law.is_discrete or any(
            switch_of(p) is not None and not is_call(p, "abs") for p in parts(term)
        )
        if self.x in free(term) and not signs >= ANY - {0}:
            side, op = (1 if 1 in signs else -1), ">=" if 0 in signs and may_vanish else ">"
            self.work.know(Compare(side * total, op, ZERO))
            self.work.data_facts.append(Compare(side * total, ">=", ZERO))

    def _statistic(self, value: Expr) -> Symbol:
        work = self.work
        for symbol, known in work.statistics.items():
            if known == value:
                return symbol
        names = {SampleSum: ("S", "T", "U", "V"), SampleMax: ("M", "W"), SampleMin: ("m", "W")}[type(value)]
        symbol, step = work.define(names, value)
        work.statistics[symbol] = value
        self.definitions.append(step)
        extremes = {type(known): name for name, known in work.statistics.items() if not isinstance(known, SampleSum)}
        if len(extremes) == 2:
            work.know(Compare(extremes[SampleMax], ">=", extremes[SampleMin]))
        count, term = self.size if isinstance(value, SampleSum) else ONE, value.args[0]
        if term != self.x:
            self._note_sign(symbol, term)
            return symbol
        for side, end in ((1, self.law.lower), (-1, self.law.upper)):
            if not is_infinite(end) and work.theta not in free(end):
                self._note_sign(side * (symbol - count * end), side * (self.x - end))
        if self.law.is_discrete:
            work.know(IsInteger(symbol))
            work.data_facts.append(IsInteger(symbol))
        return symbol

    def support(self, lower: Expr, upper: Expr) -> tuple[Expr, Expr]:
        """The prior's range, cut down to where every observation lies within the likelihood's bounds."""
        work, ends = self.work, {1: lower, -1: upper}
        for slack in (bound for bound in self._slacks() if work.theta in free(bound)):
            direction, solution = work.facts.sign(derivative(slack, work.theta)), solve(slack, work.theta, work.facts)
            trend = work.facts.sign(derivative(solution.root, self.x)) if solution else ANY
            if solution is None or {direction, trend} - {POSITIVE, NEGATIVE}:
                raise Refusal(
                    "unsolved", f"cannot solve the bound {written(slack)} > 0 for {work.theta}.", "likelihood"
                )
            (side,) = direction
            extreme = (SampleMax if direction == trend else SampleMin)(self.x, self.x)
            bound = solution.root if self.size == 1 else substitute(solution.root, {self.x: self._statistic(extreme)})
            gap = POSITIVE if is_infinite(ends[side]) else work.facts.sign(side * (bound - ends[side]))
            if 1 in gap:
                ends[side] = bound if -1 not in gap else call("max" if side > 0 else "min", ends[side], bound)
        return ends[1], ends[-1]

    def _slacks(self) -> Iterator[Expr]:
        """Expressions that are positive exactly where an observation is possible."""
        for side, end, joint in ((1, self.law.lower, "max"), (-1, self.law.upper, "min")):
            ends = end.operands if getattr(end, "name", None) == joint and end.args else (end,)
            yield from (side * (self.x - each) for each in ends if not is_infinite(each))
