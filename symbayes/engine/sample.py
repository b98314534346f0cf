"""The likelihood of the whole sample: its sufficient statistics, and the parameter values that the data allow."""

from collections.abc import Iterator

import sympy as sp
from sympy import Expr, Symbol

from ..algebra.facts import ANY
from ..algebra.kernel import Kernel
from ..algebra.terms import add_terms, carrier, expand, expand_log, powers, product, separate
from ..model.laws import Law
from ..notation.build import plus, times
from ..notation.functions import indicator, substitute, ungroup
from ..notation.nodes import (
    ONE,
    ZERO,
    Cases,
    Compare,
    Covariate,
    IsInteger,
    OverSample,
    SampleMax,
    SampleMin,
    SampleProduct,
    SampleSum,
    contains,
    covariates_in,
    free,
    is_call,
    is_infinite,
    parts,
    switch_of,
)
from ..refusal import Refusal
from .work import Work

_NAMES = {SampleSum: ("S", "T", "U", "V"), SampleMax: ("M", "W"), SampleMin: ("m", "W")}


class Sample:
    def __init__(self, work: Work, law: Law) -> None:
        self.work, self.law, self.x, self.size = work, law, law.variable, work.problem.sizes[law.variable]

    @property
    def in_names(self) -> Expr:
        """The likelihood, as a product of p(x | θ)."""
        return self._product(self.work.problem.density_of(self.law), True)

    @property
    def in_formulas(self) -> Expr:
        return self._product(self.law.density, False)

    def _product(self, density: Expr, is_named: bool) -> Expr:
        return density if self.size == 1 else self.work.problem.over_sample(self.law, density, is_named, self._largest)

    @property
    def _largest(self) -> Expr | None:
        scheme = self.work.problem.scheme
        return self._statistic(SampleMax(self.x, self.x)) if scheme and scheme.last is not ZERO else None

    def _tail(self) -> Expr:
        """The factor for the units that outlast the last observation."""
        scheme, largest = self.work.problem.scheme, self._largest
        if scheme is None or largest is None:
            return ONE
        factors = powers(ungroup(self.law.at(scheme.survival, largest)), self.work.facts)
        return product({base: exponent * scheme.last for base, exponent in factors.items()})

    def _factors(self) -> list[tuple[Expr, Expr]]:
        """The density as Π formulaᵉ. An exponent may say whether the observation is censored, or at a point mass."""
        if scheme := self.work.problem.scheme:
            return [(self.law.density, scheme.failed), (scheme.survival, scheme.surviving)]
        points = [(weight, part.lower) for weight, part in self.law.components if part.atoms]
        if any(free(value) & self.work.problem.parameters for _, value in points):
            if not (self.law.is_discrete and all(law.is_discrete for law in self.work.problem.priors)):
                message = "a point mass that moves with the parameter needs a discrete likelihood and a discrete prior."
                raise Refusal("unsolved", message, "likelihood")
            points = []
        rest = plus(*(weight * part.density for weight, part in self.law.components if not part.atoms))
        factors = [
            (
                weight + (substitute(rest, {self.x: value}) if self.law.is_discrete else 0),
                indicator(Compare(self.x, "=", value)),
            )
            for weight, value in points
        ]
        elsewhere = 1 - plus(*(hit for _, hit in factors))
        return [*factors, *[(rest, elsewhere)] * (rest is not ZERO)] if points else [(self.law.density, ONE)]

    def kernel(self) -> Kernel:
        """The product of the kernels of all observations: the sum of their coefficients."""
        theta, pairs = self.work.theta, []
        for formula, exponent in self._factors():
            for statistic, c in Kernel.of(formula, theta, self.work.facts).terms.items():
                pairs.append((statistic, self._times(exponent, c)))
        terms = add_terms(self._over_sample(statistic, c) for statistic, c in add_terms(pairs).items())
        return Kernel(theta, terms) * Kernel(theta, Kernel.of(self._tail(), theta, self.work.facts).terms)

    def _merged(self, term: Expr) -> Expr:
        """d·u + (1 − d)·u as u, and u + R·u as (1 + R)·u."""
        if not self.work.problem.scheme:
            return term
        groups = separate(expand(term), self.x, self.work.facts).items()
        weights: dict[Expr, list[Expr]] = {}
        for function, c in groups:
            marks = [factor for factor in sp.Mul.make_args(function) if isinstance(factor, Covariate)]
            weights.setdefault(function / times(*marks), []).append(c * times(*marks))
        return plus(*(times(*sp.factor_terms(sp.Add(*cs)).as_ordered_factors(), f) for f, cs in weights.items()))

    def _times(self, exponent: Expr, coefficient: Expr) -> Expr:
        """With 1{x = v}·f(x) as 1{x = v}·f(v)."""
        if not contains(exponent, Cases):
            return exponent * coefficient
        terms = (term.as_coeff_Mul() for term in sp.Add.make_args(exponent))
        at = ((c, hit, {} if hit is ONE else {self.x: hit.args[0].rhs}) for c, hit in terms)
        return plus(*(c * hit * substitute(coefficient, place) for c, hit, place in at))

    def _over_sample(self, statistic: Expr, coefficient: Expr) -> tuple[Expr, Expr]:
        if self.size == 1:
            return statistic, coefficient
        if self.x not in free(statistic):
            return statistic, self.summed(coefficient)
        fixed, varying = self._merged(coefficient).as_independent(
            self.x, as_Add=False
        )  # x cannot be separated from the parameter
        return SampleSum(varying * statistic, self.x), fixed

    def joint(self) -> Expr:
        """The product over the sample as a function of several parameters, with its squares left unopened."""
        parameters, factors = self.work.problem.parameters, []
        for formula, share in self._factors():
            for base, exponent in powers(ungroup(formula), self.work.facts).items():
                if not free(base) & parameters:
                    exponent = exponent.as_independent(*parameters, as_Add=True)[1]
                exponent = self._times(share, exponent)
                is_plain = self.size == 1 or self.x not in free(base)
                factors.append((base, exponent) if is_plain else (sp.E, exponent * sp.log(base)))
        each = add_terms(factors)
        return product(each if self.size == 1 else {b: self.summed(e) for b, e in each.items()}) * self._tail()

    def summed(self, term: Expr) -> Expr:
        term = self._merged(term)
        pieces = list(self._linear_pieces(term, ONE))
        for c, function in list(pieces):  # Σ(e^(kx) − 1) keeps its sign and its digits, which Σe^(kx) − n loses
            is_inseparable = self.x in free(function) and free(function) & self.work.problem.parameters
            if is_inseparable and (-c, ONE) in pieces and len(self.work.facts.sign(function - 1)) == 1:
                pieces[pieces.index((c, function))] = c, function - 1
                pieces.remove((-c, ONE))
        total = plus(*(c * self.sum_of(function) for c, function in pieces))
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
        return plus(*(c * self.sum_of(each) for each, c in terms.items()))

    def named(self, statistic: OverSample) -> Expr:
        """In named statistics, by linearity."""
        if isinstance(statistic, SampleSum):
            term = statistic.args[0]
            return self.summed(expand(term) if free(term) & set(self.work.statistics) else term)
        if isinstance(statistic, SampleProduct):
            return sp.exp(self.summed(expand_log(statistic.args[0], self.work.facts)))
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
        may_vanish |= bool(self.law.atoms or covariates_in(term) or free(term) & set(self.work.statistics))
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
        if work.problem.more:
            names = tuple(name if "_" in name else f"{name}_{self.x.name}" for name in names or _NAMES[type(value)])
        symbol, step = work.define(names or _NAMES[type(value)], value)
        work.statistics[symbol] = value
        work.unintroduced.append(step)
        own = {name: known for name, known in work.statistics.items() if self.x in known.args}
        extremes = {type(known): name for name, known in own.items() if isinstance(known, SampleMax | SampleMin)}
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
        if isinstance(term, Covariate) and work.facts.is_integer(term):
            work.know(IsInteger(symbol))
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
