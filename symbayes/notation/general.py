"""Nodes for mathematics that belongs to no one problem: several laws, several samples, any function."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp
from sympy import Expr, Symbol

from .functions import rebuild
from .language import LanguagePrinter
from .nodes import Accumulation, Derivative, Expectation, Limit, Node, Root, bound_variable, free, parts
from .printer import ATOM, POWER


class Entry(Node):
    """Entry(sample, i, ...): one member of a sample. The sample is a symbol such as x[]."""


class Product(Accumulation):
    """Π f over the integers from lower to upper."""


class Tends(Limit):
    """Tends(f, variable, end, side): the limit from below (−1), from above (1) or from both sides (0)."""


class At(Tends):
    """At(f, variable, point, side): f at the point, or its limit from that side where it has no value there."""


class Mean(Expectation):
    """Mean((f, density), variable, lower, upper, is_discrete). Over a sample, each member has that density."""


class AnyDensity(Node):
    """AnyDensity(number, t, lower, upper, traits): one of a document's arbitrary densities, at t."""


class Solution(Root):
    """Solution((f, condition, ...), variable, k): a zero of f that meets the conditions.

    It is the lowest for k = 0, and the highest for k = −1. With k = 1, f is known to rise.
    """


class Peak(Root):
    """Peak(f, variable, lower, upper): where f is highest."""


def sample_named(stem: str) -> Symbol:
    return Symbol(f"{stem}[]")


def is_sample(symbol: Expr) -> bool:
    return bool(symbol.is_Symbol and symbol.name.endswith("[]"))


@sp.cacheit
def size(expr: Expr) -> int:
    """The number of nodes, written out in full."""
    return 1 + sum(map(size, expr.args))


def put(expr: Expr, values: Mapping[Expr, Expr]) -> Expr:
    """Substitute for free symbols. No bound variable captures a value, and a derivative is taken first."""
    values = {old: new for old, new in values.items() if old != new and old in free(expr)}
    if not values:
        return expr
    if expr.is_Symbol:
        return values[expr]
    if isinstance(expr, Derivative):
        variable = expr.args[1]
        if variable in values or any(variable in free(new) for new in values.values()):
            other = _unused(variable, expr, *values.values())
            inner = put(Derivative(put(expr.args[0], {variable: other}), other, expr.args[2]), values)
            return At(inner, other, values.get(variable, variable), 0)
    if (variable := bound_variable(expr)) is None:
        return rebuild(expr, [put(arg, values) for arg in expr.args])
    body, inside = expr.args[0], {old: new for old, new in values.items() if old != variable}
    if any(variable in free(new) for old, new in inside.items() if old in free(body)):
        other = _unused(variable, expr, *values.values())
        body, variable = body.xreplace({variable: other}), other
    return expr.func(put(body, inside), variable, *(put(arg, values) for arg in expr.args[2:]))


def _unused(like: Symbol, *exprs: Expr) -> Symbol:
    taken = {part for expr in exprs for part in parts(expr)}
    while like in taken:
        like = Symbol(like.name.replace("[]", "'[]") if is_sample(like) else like.name + "'")
    return like


class _Printer(LanguagePrinter):
    def symbol(self, symbol: Symbol) -> str:
        return str(symbol.name.removesuffix("[]"))

    def precedence(self, expr: Expr) -> int:
        return ATOM if isinstance(expr, Accumulation | Derivative | Limit) else super().precedence(expr)

    def entry(self, sample: Symbol, *indices: Expr) -> str:
        return f"{self(sample)}[{self.listed(indices)}]"

    def product(self, *args: Expr) -> str:
        return self._applied("product", *args)

    def tends(self, *args: Expr) -> str:
        return self._applied("limit", *args[:3])

    def at(self, inner: Expr, variable: Symbol, point: Expr, side: Expr) -> str:
        return f"({self.at_least(POWER, inner)} at {self(variable)} = {self(point)})"

    def mean(self, pair: Expr, variable: Symbol, *rest: Expr) -> str:
        return f"E_{self(variable)}[{self(pair.args[0])}]"

    def any_density(self, number: Expr, point: Expr, *rest: Expr) -> str:
        return self._applied(f"density{number or ''}", point)

    def solution(self, terms: Expr, variable: Symbol, which: Expr) -> str:
        return f"root({self(terms.args[0])}, {self(variable)})"

    def peak(self, *args: Expr) -> str:
        return self._applied("argmax", *args[:2])


def spelt(expr: Expr) -> str:
    """The expression in plain text, with nothing left to interpret."""
    return _Printer()(expr)
