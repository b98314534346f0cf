"""The likelihood of the whole sample: its sufficient statistics, and the parameter values that the data allow."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, Symbol

from ..algebra.facts import ANY
from ..algebra.kernel import Kernel
from ..algebra.terms import add_terms, carrier, expand, expand_log, powers, product, separate
from ..model.laws import Law
from ..notation.functions import indicator, substitute, ungroup
from ..notation.nodes import (
    ONE,
    ZERO,
    Cases,
    Compare,
    IsInteger,
    OverSample,
    SampleMax,
    SampleMin,
    SampleProduct,
    SampleSum,
    free,
    is_call,
    is_infinite,
    parts,
    switch_of,
)
from ..proof.record import Step
from ..proof.writer import listing
from ..refusal import Refusal
from .work import Work

_NAMES = {SampleSum: ("S", "T", "U", "V"), SampleMax: ("M", "W"), SampleMin: ("m", "W")}


class Sample:
    def __init__(self, work: Work, law: Law) -> None:
        self.work, self.law, self.x, self.size = work, law, law.variable, work.problem.size
        self.definitions: list[Step] = []

    def introduce_names(self) -> None:
        if self.definitions:
            self.work.writer.say("Write {}.", listing(self.definitions))
            self.definitions.clear()

    def product(self, factor: Expr) -> Expr:
        return factor if self.size == 1 else SampleProduct(factor, self.x)

    def _factors(self) -> list[tuple[Expr, Expr]]:
        """The density as Π formulaᵉ. Each exponent e is 1, or says whether the observation is at a point mass."""
        points = [(weight, part.lower) for weight, part in self.law.components if part.atoms]
        if any(free(value) & self.work.problem.parameters for _, value in points):
            if not (self.law.is_discrete and all(law.is_discrete for law in self.work.problem.priors)):
                message = "a point mass that moves with the parameter needs a discrete likelihood and a discrete prior."
                raise Refusal("unsolved", message, "likelihood")
            points = []
        rest = sp.Add(*(weight * part.density for weight, part in self.law.components if not part.atoms))
        factors = [
            (
                weight + (substitute(rest, {self.x: value}) if self.law.is_discrete else 0),
                indicator(Compare(self.x, "=", value)),
            )
            for weight, value in points
        ]
        elsewhere = 1 - sp.Add(*(hit for _, hit in factors))
        return [*factors, *[(rest, elsewhere)] * (rest is not ZERO)] if points else [(self.law.density, ONE)]

    def kernel(self) -> Kernel:
        """The product of the kernels of all observations: the sum of their coefficients."""
        theta, pairs = self.work.theta, []
        for formula, exponent in self._factors():
            for statistic, c in Kernel.of(formula, theta, self.work.facts).terms.items():
                pairs.append(self._over_sample(statistic, self._times(exponent, c)))
        return Kernel(theta, add_terms(pairs))

    def _times(self, exponent: Expr, coefficient: Expr) -> Expr:
        """With 1{x = v}·f(x) as 1{x = v}·f(v)."""
        terms = (term.as_coeff_Mul() for term in sp.Add.make_args(exponent))
        at = ((c, hit, {} if hit is ONE else {self.x: hit.args[0].rhs}) for c, hit in terms)
        return sp.Add(*(c * hit * substitute(coefficient, place) for c, hit, place in at))

    def _over_sample(self, statistic: Expr, coefficient: Expr) -> tuple[Expr, Expr]:
        if self.size == 1:
            return statistic, coefficient
        if self.x not in free(statistic):
            return statistic, self._summed(coefficient)
        fixed, varying = coefficient.as_independent(self.x, as_Add=False)  # x cannot be separated from the parameter
        return SampleSum(varying * statistic, self.x), fixed

    def joint(self) -> Expr:
        """The product over the sample as a function of several parameters, with its squares left unopened."""
        parameters, factors = self.work.problem.parameters, []
        for formula, share in self._factors():
            for base, exponent in powers(ungroup(formula), self.work.facts).items():
                if not free(base) & parameters:
                    exponent = exponent.as_independent(*parameters, as_Add=True)[1]
                exponent = self._times(share, exponent)
                if self.size == 1 or self.x not in free(base):
                    factors.append((base, exponent if self.size == 1 else self._summed(exponent)))
                else:
                    factors.append((sp.E, self._summed(exponent * sp.log(base))))
        return product(add_terms(factors))

    def _summed(self, term: Expr) -> Expr:
        total = sp.Add(*(c * self.sum_of(function) for c, function in self._linear_pieces(term, ONE)))
        self._note_sign(total, term)
        return total

    def sum_of(self, function: Expr) -> Expr:
        parameters = self.work.problem.parameters
        if self.x not in free(function):
            return function * self.size
        if not free(function) & parameters:
            return self._statistic(SampleSum(function, self.x))
        terms = separate(function, self.x, self.work.facts)
        if any(free(each) & parameters for each in terms):
            return SampleSum(function, self.x)
        for u in terms:
            if u is not ONE and set(terms) <= {ONE, u, u**2} and u**2 in terms and u in parts(function):
                # Σ q(uᵢ) = n·q(ū) + q″/2·Σ(uᵢ − ū)², for a quadratic q
                stem = self.x.name if u == self.x and "_" not in self.x.name else "u"
                mean = self._statistic(SampleSum(u, self.x) / self.size, (f"{stem}_bar", "m"))
                squares = self._statistic(SampleSum((u - mean) ** 2, self.x), ("Q", "V"))
                return self.size * substitute(function, {u: mean}) + terms[u**2] * squares
        return sp.Add(*(c * self.sum_of(each) for each, c in terms.items()))

    def named(self, statistic: OverSample) -> Expr:
        """In named statistics, by linearity."""
        if isinstance(statistic, SampleSum):
            term = statistic.args[0]
            return self._summed(expand(term) if free(term) & set(self.work.statistics) else term)
        if isinstance(statistic, SampleProduct):
            return sp.exp(self._summed(expand_log(statistic.args[0], self.work.facts)))
        return self._statistic(statistic)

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
        may_vanish |= bool(self.law.atoms or free(term) & set(self.work.statistics))
        if self.x in free(term) and not signs >= ANY - {0}:
            side, op = (1 if 1 in signs else -1), ">=" if 0 in signs and may_vanish else ">"
            total = carrier(total, self.work.facts)[1] if free(total) & self.work.problem.parameters else total
            self.work.know(Compare(side * total, op, ZERO))
            self.work.sure_of_the_statistics.append(Compare(side * total, op, ZERO))
            self.work.data_facts.append(Compare(side * total, ">=", ZERO))

    def _statistic(self, value: Expr, names: tuple[str, ...] = ()) -> Symbol:
        work = self.work
        for symbol, known in work.statistics.items():
            if known == value:
                return symbol
        is_count = isinstance(value, SampleSum) and isinstance(hit := value.args[0], Cases) and hit.args[1:] == (1, 0)
        if is_count and (place := hit.args[0].rhs).is_Integer and place >= 0:
            names = (f"N_{place}", f"S_{place}")
        symbol, step = work.define(names or _NAMES[type(value)], value)
        work.statistics[symbol] = value
        self.definitions.append(step)
        extremes = {
            type(known): name for name, known in work.statistics.items() if isinstance(known, SampleMax | SampleMin)
        }
        if len(extremes) == 2:
            work.know(Compare(extremes[SampleMax], ">=", extremes[SampleMin]))
        if total := next((s for s, known in work.statistics.items() if known == SampleSum(self.x, self.x)), None):
            work.know(
                *(Compare(self.size * s, ">=" if kind is SampleMax else "<=", total) for kind, s in extremes.items())
            )
        if not isinstance(value, OverSample):
            return symbol
        count, term = self.size if isinstance(value, SampleSum) else ONE, value.args[0]
        if is_count:
            work.know(IsInteger(symbol), Compare(symbol, "<=", count))
        if term != self.x:
            self._note_sign(symbol, term)
            return symbol
        for side, end in ((1, self.law.lower), (-1, self.law.upper)):
            if not is_infinite(end) and work.theta not in free(end):
                self._note_sign(side * (symbol - count * end), side * (self.x - end))
        if self.law.is_discrete and not self.law.atoms:
            work.know(IsInteger(symbol))
            work.data_facts.append(IsInteger(symbol))
        return symbol

    def slacks(self) -> list[Expr]:
        """Expressions in the parameters that are positive exactly where every observation is possible."""
        found: list[Expr] = []
        if self.law.atoms and self.law.is_discrete:
            return found
        for side, end, joint, extreme in (
            (1, self.law.lower, "max", SampleMin),
            (-1, self.law.upper, "min", SampleMax),
        ):
            for each in end.operands if is_call(end, joint) else (end,):
                if free(each) & self.work.problem.parameters:
                    x = self.x if self.size == 1 else self._statistic(extreme(self.x, self.x))
                    found.append(side * (x - each))
        return found
