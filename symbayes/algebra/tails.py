"""Behaviour at an end of a range, and from it whether an integral converges there."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import sympy as sp
from sympy import Dummy, Expr, Symbol

from ..notation.build import exp, log, plus, times
from ..notation.functions import call, power, substitute, ungroup
from ..notation.nodes import (
    ONE,
    ZERO,
    Call,
    Limit,
    SampleSum,
    branch_of,
    contains,
    free,
    is_call,
    is_infinite,
    switch_of,
)
from .facts import Facts
from .integrate import Range
from .kernel import Kernel
from .terms import expand

Order = tuple[Expr, Expr, Expr]  # (e, p, q): s^p·(log s)^q; e = ±1 for what grows or dies faster than any power
BOUNDED: Order = (ZERO, ZERO, ZERO)
_LOGARITHMIC: Order = (ZERO, ZERO, ONE)
_S = Dummy("s")


class Unknown(Exception):
    """The leading term cannot be told."""


@dataclass(frozen=True)
class End:
    """The variable's approach to one end, written in s → ∞."""

    variable: Symbol
    at: Expr
    side: int  # −1 for the lower end
    facts: Facts
    sizes: Mapping[Symbol, Expr] = field(default_factory=dict)  # of the samples that are summed over

    def leading(self, expr: Expr) -> tuple[Expr, Order]:
        """(c, order) with expr ~ c × that order."""
        path = self.side * _S if is_infinite(self.at) else self.at - self.side / _S
        return self._leading(substitute(ungroup(expr), {self.variable: path}))

    def compare(self, first: Order, second: Order) -> int:
        for a, b in zip(first, second, strict=True):
            if (sign := self._sign(expand(a - b))) != 0:
                return sign
        return 0

    def _sign(self, expr: Expr) -> int:
        signs = self.facts.sign(expr)
        if len(signs) > 1:
            raise Unknown
        return next(iter(signs))

    def top(self, terms: list[tuple[Expr, Order]]) -> tuple[Expr, Order]:
        order = terms[0][1]
        for _, other in terms[1:]:
            order = other if self.compare(other, order) > 0 else order
        tied = [c for c, other in terms if self.compare(other, order) == 0]
        if order[0] and len({self._sign(c) for c in tied}) > 1:
            raise Unknown
        return plus(*tied), order

    def _leading(self, expr: Expr) -> tuple[Expr, Order]:
        if _S not in free(expr):
            return expr, BOUNDED
        if expr == _S:
            return ONE, (ZERO, ONE, ZERO)
        if expr.is_Add:
            coefficient, order = self.top([self._leading(term) for term in expr.args])
            if expand(coefficient) is not ZERO:
                return coefficient, order
            if expand(expr) == expr:
                raise Unknown
            return self._leading(expand(expr))
        if expr.is_Mul:
            factors = [self._leading(factor) for factor in expr.args]
            speeds = {order[0] for _, order in factors} - {ZERO}
            if len(speeds) > 1:
                raise Unknown
            p, q = (plus(*(order[i] for _, order in factors)) for i in (1, 2))
            c, order = times(*(c for c, _ in factors)), (speeds.pop(), ZERO, ZERO) if speeds else (ZERO, p, q)
            if c is ZERO and self.compare(order, BOUNDED) > 0:  # 0·∞
                raise Unknown
            return c, order
        if expr.is_Pow and _S not in free(expr.exp):
            c, (e, p, q) = self._leading(expr.base)
            return power(c, expr.exp), (e * self._sign(expr.exp) if e else e, p * expr.exp, q * expr.exp)
        if expr.is_Pow or isinstance(expr, sp.exp):
            return self._exponential(expr.exp * log(expr.base))
        if isinstance(expr, sp.log):
            return self._logarithm(expr.args[0])
        if (switch := switch_of(expr)) is not None:
            return self._leading(branch_of(expr, self._sign(self._leading(switch)[0])))
        if isinstance(expr, SampleSum):
            c, order = self._leading(expr.args[0])
            if any(expr.args[1] in free(part) for part in order) or expr.args[1] not in self.sizes:
                raise Unknown
            return SampleSum(c, expr.args[1]) if expr.args[1] in free(c) else self.sizes[expr.args[1]] * c, order
        if isinstance(expr, Call) and len(expr.operands) == 1:
            return self._function(expr.name, *self._leading(expr.operands[0]))
        raise Unknown

    def _exponential(self, exponent: Expr) -> tuple[Expr, Order]:
        c, order = self._leading(exponent)
        if (growth := self.compare(order, BOUNDED)) <= 0:
            return exp(c) if growth == 0 else ONE, BOUNDED
        if self.compare(order, _LOGARITHMIC) <= 0:
            raise Unknown
        return ONE, (sp.Integer(self._sign(c)), ZERO, ZERO)

    def _logarithm(self, argument: Expr) -> tuple[Expr, Order]:
        if isinstance(argument, sp.exp):
            return self._leading(argument.args[0])
        if is_call(argument, "gamma"):
            c, (e, p, q) = self._leading(argument.operands[0])
            if self.compare((e, p, q), BOUNDED) > 0 and not e:
                return c * p, (e, p, q + 1)  # Stirling
        c, (e, p, q) = self._leading(argument)
        if e and argument.is_Add:
            return self._logarithm(next(term for term in argument.args if self._leading(term)[1][0] == e))
        if e and argument.is_Mul:
            return self.top([self._logarithm(factor) for factor in argument.args if _S in free(factor)])
        if e or (q and not p):
            raise Unknown
        if p:
            return p, _LOGARITHMIC
        if c == 1 and argument.is_Add and ONE in argument.args:
            return self._leading(argument - 1)
        if c == 1:
            top, bottom = sp.fraction(argument)
            with suppress(Unknown):
                return self._leading(expand(top - bottom) / bottom)
        return log(c), BOUNDED

    def _function(self, name: str, c: Expr, order: Order) -> tuple[Expr, Order]:
        growth = self.compare(order, BOUNDED)
        if growth == 0:
            return call(name, c), BOUNDED
        if growth < 0 and name in ("gamma", "digamma"):
            return (1 if name == "gamma" else -1) / c, (-order[0], -order[1], -order[2])
        if growth > 0 and name == "digamma" and order[1] and not order[0]:
            return order[1], _LOGARITHMIC
        raise Unknown

    def log_size(self, kernel: Kernel) -> tuple[Expr, Order]:
        """The leading term of the kernel's logarithm, counting anything bounded as 0·log s."""
        terms = [(ZERO, _LOGARITHMIC)]
        for statistic, weight in kernel.terms.items():
            is_slow = isinstance(statistic, sp.log) and isinstance(statistic.args[0], sp.log)
            if is_slow and self.facts.is_positive(weight) and self.leading(statistic.args[0])[1] == _LOGARITHMIC:
                continue  # a factor log s never tips the balance
            c, order = self.leading(statistic)
            if self.compare(order, BOUNDED) > 0:
                terms.append((weight * c, order))
        return self.top(terms)


def convergence(
    kernel: Kernel, where: Range, facts: Facts, sizes: Mapping[Symbol, Expr], sides: tuple[int, ...] = (-1, 1)
) -> tuple[Expr, ...] | None:
    """Expressions that must be positive for the kernel to be integrable at the ends; None if that cannot be told."""
    needs = []
    for side in sides:
        at = where.lower if side < 0 else where.upper
        if where.is_discrete and not is_infinite(at):
            continue
        try:
            c, order = End(kernel.variable, at, side, facts, sizes).log_size(kernel)
        except Unknown:
            return None
        if order == _LOGARITHMIC:  # s^c, against ds or ds/s²
            needs.append(expand((-1 if is_infinite(at) else 1) - c))
        elif expand(c) is ZERO:
            return None
        else:
            needs.append(-c)
    return tuple(needs)


def vanishes(kernel: Kernel, end: End) -> bool:
    try:
        return end.facts.is_negative(end.log_size(kernel)[0])
    except Unknown:
        return False


def at_end(expr: Expr, variable: Symbol, end: Expr, side: int, facts: Facts) -> Expr:
    """The value at a limit of integration, or the limit there."""
    try:
        approach = End(variable, end, side, facts)
        c, order = approach.leading(expr)
        growth = approach.compare(order, BOUNDED)
    except Unknown:
        return (
            _by_continuity(expr, variable, end, side, facts) if is_infinite(end) else substitute(expr, {variable: end})
        )
    if growth > 0 and len(signs := facts.sign(c)) == 1:
        return next(iter(signs)) * sp.oo
    return c if growth == 0 else ZERO if growth < 0 else Limit(expr, variable, end)


def _by_continuity(expr: Expr, variable: Symbol, end: Expr, side: int, facts: Facts) -> Expr:
    """A sum, a product or a positive power of terms that have finite limits."""
    is_power = expr.is_Pow and variable not in free(expr.exp) and facts.is_positive(expr.exp)
    if expr.is_Add or expr.is_Mul or is_power:
        limits = [at_end(arg, variable, end, side, facts) for arg in expr.args]
        if not any(contains(each, Limit) or each.has(sp.oo, -sp.oo, sp.zoo, sp.nan) for each in limits):
            return ZERO if is_power and limits[0] is ZERO else expr.func(*limits)
    return Limit(expr, variable, end)
