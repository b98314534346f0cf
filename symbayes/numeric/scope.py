"""Values for symbols, and through them a value for every expression."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any

import sympy as sp
from gmpy2 import InexactResultError
from sympy import Expr, Symbol

from ..notation.derivative import derivative
from ..notation.functions import accumulated, indicator, substitute
from ..notation.nodes import (
    HIGHEST_AT_ONE,
    Accumulation,
    Cdf,
    Compare,
    Converges,
    Decimal,
    Density,
    DensitySlope,
    Derivative,
    Expectation,
    Group,
    Hypothesis,
    IsInteger,
    Limit,
    MeanGiven,
    Mode,
    OfTruth,
    OneOf,
    OverSample,
    Plus,
    Risk,
    Root,
    SampleMax,
    SampleProduct,
    SampleSum,
    SamplingDensity,
    Survival,
    Times,
    Weight,
    branch_of,
    contains,
    free,
    is_call,
    parts,
    switch_of,
)
from . import reals, special
from .cancellation import excess_over_one, with_upper_tails, without_cancellation
from .compiled import as_upper_tail
from .errors import Divergent, NotConverged, NumericError, Undefined
from .integrals import accumulate, accumulation_derivative, difference_quotient
from .lattice import LatticePosterior
from .posterior import Posterior
from .reals import Real, sign
from .records import Row, Samples
from .search import only_root
from .setting import Conditional, Setting
from .valley import across_valleys

ROUGH_DIGITS = 11
GUARD_DIGITS = 10  # carried beyond the digits that quadrature aims for
_POINT = sp.Dummy("point")
_ACCUMULATING = (Accumulation, Expectation, MeanGiven, Cdf, Risk)


class Scope:
    """Evaluates expressions, and remembers each value in the outermost scope that determines it.

    Use it within `working()`. Integrals aim for `digits`; arithmetic carries guard digits beyond them.
    """

    def __init__(
        self,
        setting: Setting,
        values: Mapping[Symbol, Fraction],
        rows: Samples | None,
        digits: int,
    ) -> None:
        self.setting, self._exact, self._rows = setting, values, rows
        self.digits = self.precise_digits = digits
        self.working_digits = digits + GUARD_DIGITS
        self.tolerance = reals.ten_to(-digits)
        self.bound: frozenset[Symbol] = frozenset()
        self._parent: Scope | None = None
        self._variable: Symbol | None = None
        self._memo: dict[Expr, Real] = {}
        self._children: dict[Any, Scope] = {}
        self.known_cuts: dict[Any, list[Real]] = {}
        self._components: dict[tuple[Conditional, int], Posterior] = {}
        self._posterior: Posterior | None = None
        if setting.weight is not None:
            law = Conditional(setting.weight, setting.support, setting.is_discrete, setting.atoms)
            self._posterior = law.in_numbers(self, setting.parameter)

    def working(self) -> Any:
        return reals.with_digits(self.working_digits)

    def _child(self, variable: Symbol | None) -> Scope:
        child = object.__new__(type(self))
        child.__dict__.update(self.__dict__, known_cuts={})
        child._parent, child._variable, child._memo, child._children = self, variable, {}, {}
        return child

    def afresh(self, digits: int) -> Scope:
        """The same exact values, at another precision and with nothing computed yet."""
        return Scope(self.setting, self._exact, self._rows, digits)

    def component(self, law: Conditional) -> Posterior:
        """One component of a mixture, at the precision that this scope aims for."""
        if (law, self.digits) not in self._components:
            self._components[law, self.digits] = law.in_numbers(self, self.setting.parameter)
        return self._components[law, self.digits]

    def with_setting(self, setting: Setting) -> Scope:
        """The same posterior, with all that has been computed of it, under another loss."""
        other = self._child(None)
        other._parent, other.setting = None, setting
        return other

    def bind(self, variable: Symbol, value: Real, remember: bool = True) -> Scope:
        """This scope with one more value. A scope used at extra precision must not be remembered."""
        if remember and (known := self._children.get((variable, value))):
            return known
        child = self._child(variable)
        child.bound, child._memo[variable] = self.bound | {variable}, value
        if remember and variable != self.setting.parameter and reals.digits() == self.working_digits:
            self._children[variable, value] = child
        return child

    @property
    def rough(self) -> Scope:
        """The same values, with integrals over what is bound from here on taken to a few digits only."""
        if self.digits == ROUGH_DIGITS:
            return self
        if "rough" not in self._children:
            child = self._children["rough"] = self._child(None)
            child.digits, child.tolerance = ROUGH_DIGITS, reals.ten_to(-ROUGH_DIGITS)
        return self._children["rough"]

    @property
    def precise(self) -> Scope:
        """The nearest scope around this one that takes integrals to all digits."""
        return self._parent.precise if self._parent and self.digits < self.precise_digits else self

    @property
    def posterior(self) -> Posterior:
        if self._posterior is None:
            raise Undefined("there is no posterior here")
        return self._posterior

    @property
    def lattice_posterior(self) -> LatticePosterior | None:
        return self._posterior if isinstance(self._posterior, LatticePosterior) else None

    def has_value(self, symbol: Symbol) -> bool:
        return symbol in self.bound or symbol in self._exact or symbol in self.setting.definitions

    def has_posterior(self, variable: Symbol, integrand: Expr) -> bool:
        """Whether an integral in this variable runs over the parameter's values."""
        is_own = variable == self.setting.parameter and integrand not in self.setting.integrands_of_the_weight
        return self._posterior is not None and (is_own or Density(variable) in parts(integrand))

    def observations(self, observation: Symbol) -> Iterator[tuple[Scope, int]]:
        """A scope for each distinct observation, with the number of times that it occurs."""
        if (records := (self._rows or {}).get(observation)) is None:
            raise Undefined("the summaries do not give the observations themselves")
        for row, count in records.counts.items():
            yield self.at_row(records.columns, row, len(records.counts) < 300), count

    def at_row(self, columns: tuple[Expr, ...], row: Row, remember: bool = False) -> Scope:
        values = list(map(reals.of, row))
        if len(row) == 1:
            return self.bind(columns[0], values[0], remember)
        if (child := self._children.get((columns, row))) is None:
            child = self.bind(columns[0], values[0], remember=False)
            child._memo.update(zip(columns, values, strict=True))
            if remember and reals.digits() == self.working_digits:
                self._children[columns, row] = child
        return child

    def add(self, terms: list[Real]) -> Real:
        """The sum, or exactly 0 where only rounding error is left of it."""
        total = terms[0] + terms[1] if len(terms) == 2 else reals.fsum(terms)
        return reals.ZERO if reals.mag(total) < max(map(reals.mag, terms)) - reals.bits() + 10 < math.inf else total

    def floor(self, value: Real) -> Real:
        """A value within rounding error of a whole number is that number."""
        if reals.is_infinite(value):
            return value
        nearest = reals.nearest(value)
        return reals.floor(value) if self.add([value, -nearest]) else nearest

    def violated(self, conditions: Iterable[Expr]) -> Expr | None:
        """The first condition that fails, or has no value."""
        with self.working():
            for condition in conditions:
                try:
                    if not self.holds(condition):
                        return condition
                except NumericError:
                    return condition
        return None

    def holds(self, condition: Expr) -> bool:
        if isinstance(condition, Compare):
            left, right = self.value(condition.lhs), self.value(condition.rhs)
            is_level = contains(condition, _ACCUMULATING) and abs(left - right) < abs(right) * self.tolerance * 100
            return condition.holds_at(0 if is_level else sign(self.add([left, -right])))
        if isinstance(condition, IsInteger):
            value = self.value(condition.args[0])
            return not self.add([value, -reals.nearest(value)])
        if isinstance(condition, OneOf):
            return any(self.holds(Compare(condition.args[0], "=", value)) for value in condition.args[1:])
        if isinstance(condition, Hypothesis):
            trait = condition.args[0].name
            return self.posterior.has_one_mode if trait == HIGHEST_AT_ONE else trait in self.setting.traits
        if not isinstance(condition, Converges):
            raise Undefined("this is not a condition")
        try:
            self.value(condition.args[0])
        except Divergent:
            return False
        return True

    def value(self, expr: Expr) -> Real:
        known = self._memo.get(expr)
        if known is not None:
            return known
        if self._parent is not None and self._variable not in free(expr):
            return self._parent.value(expr)
        try:
            value = self._evaluate(expr)
        except ZeroDivisionError:
            raise Undefined("a division by zero") from None
        except InexactResultError:
            raise NotConverged("a number is out of range") from None
        if reals.is_nan(value):
            raise Undefined("an indeterminate form")
        self._memo[expr] = value
        return value

    def _evaluate(self, expr: Expr) -> Real:
        if self._parent is None and expr in self._exact:
            return reals.of(self._exact[expr])
        if expr in self.setting.definitions:
            return self.value(self.setting.definitions[expr])
        if expr.is_Rational:
            return reals.of(expr.p) / expr.q if expr.q > 1 else reals.of(expr.p)
        if expr.is_Float:
            return reals.from_raw(expr._mpf_)
        if expr in _CONSTANTS:
            return reals.from_raw(expr._as_mpf_val(reals.bits()))
        if self.setting.components and (mean := across_valleys(expr, self)) is not None:
            return mean
        if expr.is_Add and (stable := without_cancellation(expr)) is not None:
            return self.value(stable)
        if (
            isinstance(expr, sp.log)
            and (excess := excess_over_one(expr.args[0])) is not None
            and reals.mag(self.value(excess)) < -8
        ):
            return reals.log1p(self.value(excess))
        if expr.is_Add and (tail := as_upper_tail(expr, self.setting.parameter)) is not None:
            return self.value(tail)
        if expr.is_Add and (terms := with_upper_tails(expr, lambda z: self.value(z) > 0)) is not None:
            return self.add([self.add([self.value(term) for term in group]) for group in terms if group])
        if expr.is_Add or isinstance(expr, Plus | Group):
            values = [self.value(arg) for arg in expr.args]
            total = self.add(values)  # a bias of 0 is a mean less its value, to within the error of that mean
            is_noise = contains(expr, MeanGiven) and abs(total) < max(map(abs, values)) * self.tolerance
            return reals.ZERO if is_noise else total
        if expr.is_Mul or isinstance(expr, Times):
            if isinstance(last := expr.args[-1], Density) and self.setting.atoms and not self.value(last):
                return reals.ZERO  # an atom that the data rule out, where the other factors need have no value
            return reals.fprod(map(self.value, expr.args))
        if (switch := switch_of(expr)) is not None:
            return self.value(branch_of(expr, sign(self.value(switch))))
        if is_call(expr, "floor", "ceiling"):
            side = 1 if expr.name == "floor" else -1
            return side * self.floor(side * self.value(expr.operands[0]))
        if operation := special.operation(expr):
            return operation[0](*map(self.value, operation[1]))
        for kind, evaluate in _NODES:
            if isinstance(expr, kind):
                return evaluate(self, expr)
        raise Undefined(f"{expr.name} has no value" if expr.is_Symbol else "not a real number")

    def _over_sample(self, expr: OverSample) -> Real:
        values = ((row.value(expr.args[0]), count) for row, count in self.observations(expr.args[1]))
        if isinstance(expr, SampleSum):
            return reals.fsum(value * count for value, count in values)
        if isinstance(expr, SampleProduct):
            return reals.fprod(reals.whole_power(value, count) for value, count in values)
        return (max if isinstance(expr, SampleMax) else min)(value for value, _ in values)

    def _spelt_out(self, expr: Expr) -> Expr:
        """An expectation or a value of the distribution function, as the integral or series that it is."""
        if isinstance(expr, MeanGiven):
            if not all(given.is_Symbol for given in expr.args[2:]):  # its law would still be in the symbol
                raise Undefined("a conditional mean has lost its variable")
            densities = {
                part: self.setting.definitions[part] for part in parts(expr) if isinstance(part, SamplingDensity)
            }
            law = self.setting.statistics.get(expr.args[1]) or self.setting.averaged[expr.args[1]]
            return law.mean(substitute(expr.args[0], densities), expr.args[1])
        setting = self.setting
        if not isinstance(expr, Expectation | Cdf):
            return expr
        theta, (lower, upper) = setting.parameter, setting.support
        if isinstance(expr, Cdf) and not setting.atoms:
            return accumulated(Density(theta), theta, lower, expr.args[0], setting.is_discrete)
        if isinstance(expr, Cdf):
            theta, function = _POINT, indicator(Compare(_POINT, "<=", expr.args[0]))
        else:
            function = expr.args[0]
        return accumulated(Times(function, Density(theta)), theta, lower, upper, setting.is_discrete, setting.atoms)

    def _risk(self, expr: Risk) -> Real:
        estimate, expected = self.setting.estimate, Expectation(self.setting.loss, self.setting.parameter)
        there = self if expr.args[0] == estimate else self.bind(estimate, self.value(expr.args[0]))
        return there.value(Derivative(expected, estimate, expr.args[1]) if expr.args[1] else expected)

    def _derivative(self, expr: Derivative) -> Real:
        inner, variable, order = self._spelt_out(expr.args[0]), expr.args[1], int(expr.args[2])
        if isinstance(inner, Accumulation):
            return accumulation_derivative(inner, self, variable, order)
        if not any(isinstance(part, _ACCUMULATING) and variable in free(part) for part in parts(inner)):
            self.value(inner)  # so that constant integrals are not taken at the extra precision
            return difference_quotient(inner, self, variable, order)
        for _ in range(order):
            inner = derivative(inner, variable)
        if inner == expr:
            raise Undefined("this cannot be differentiated")
        return self.value(inner)

    def _density_slope(self, expr: DensitySlope) -> Real:
        there = self.bind(_POINT, self.value(expr.args[0]), remember=False)
        return there.value(Derivative(Density(_POINT), _POINT, 1))

    def _of_truth(self, expr: OfTruth) -> Real:
        theta = self.setting.parameter
        return self.bind(theta, self.value(expr.args[1])).value(self.setting.definitions[OfTruth(expr.args[0], theta)])

    def _survival(self, expr: Survival) -> Real:
        name = next(key for key in self.setting.definitions if isinstance(key, Survival))
        return self.bind(name.args[0], self.value(expr.args[0])).value(name)

    def _weight(self, expr: Weight) -> Real:
        """An arbitrary weight is tried as one lopsided positive function, a different one for each name."""
        x = self.value(expr.args[1]) - sum(map(ord, expr.args[0].name)) % 7 / reals.of(3)
        return 3 + 2 * x / reals.sqrt(9 + x * x)

    def _limit(self, expr: Limit) -> Real:
        inner, variable, end = expr.args[0], expr.args[1], self.value(expr.args[2])
        with reals.more_digits(9 * self.precise_digits + 100):
            steps = (reals.ten_to(-(k * (self.precise_digits + 10))) for k in (2, 4))
            near, nearer = (
                self.bind(variable, sign(end) / step if reals.is_infinite(end) else end + step, remember=False).value(
                    inner
                )
                for step in steps
            )
        if abs(nearer) <= abs(near) * self.tolerance:
            return reals.ZERO
        if abs(near - nearer) > abs(nearer) * self.tolerance:
            raise NotConverged("the limit has not settled")
        return +nearer


_CONSTANTS = {sp.pi, sp.E, sp.EulerGamma, sp.oo, -sp.oo}
_NODES: tuple[tuple[Any, Callable[[Scope, Any], Real]], ...] = (
    (Accumulation, lambda scope, node: accumulate(node, scope)),
    (Expectation | Cdf | MeanGiven, lambda scope, node: scope.value(scope._spelt_out(node))),
    (Density, lambda scope, node: scope.posterior.density_at(scope.value(node.args[0]))),
    (DensitySlope, Scope._density_slope),
    (Mode, lambda scope, node: scope.posterior.mode),
    (Weight, Scope._weight),
    (OfTruth, Scope._of_truth),
    (Survival, Scope._survival),
    (OverSample, Scope._over_sample),
    (Risk, Scope._risk),
    (Derivative, Scope._derivative),
    (Root, only_root),
    (Limit, Scope._limit),
    (Decimal, lambda scope, node: reals.of(node.text)),
)
