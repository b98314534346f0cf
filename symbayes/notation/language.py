"""Expressions written in the problem language, which the parser reads back."""

import sympy as sp
from sympy import Expr, Symbol

from .nodes import ONE, ZERO, Cases, OverSample, case_rows
from .printer import ATOM, Printer

OTHERWISE = "otherwise"


class LanguagePrinter(Printer):
    conjunction = " and "

    def symbol(self, symbol: Symbol) -> str:
        return str(symbol.name)

    def number(self, number: Expr) -> str:
        return (
            "exp(1)" if number is sp.E else str(number) if number.is_Float else self.as_decimal(number) or str(number)
        )

    def precedence(self, expr: Expr) -> int:
        return ATOM if isinstance(expr, OverSample | sp.exp | sp.log) else super().precedence(expr)

    def trails_fraction(self, factor: Expr, below: list[Expr]) -> bool:
        return False

    def join(self, factors: list[str]) -> str:
        return "*".join(factors)

    def raised(self, base: Expr, exponent: Expr) -> str:
        return f"{self.at_least(ATOM, base)}^{self.at_least(ATOM, exponent)}"

    def square_root(self, radicand: Expr) -> str:
        return f"sqrt({self(radicand)})"

    def _applied(self, name: str, *operands: Expr) -> str:
        return f"{name}({self.listed(operands)})"

    def exp(self, argument: Expr) -> str:
        return self._applied("exp", argument)

    def log(self, argument: Expr) -> str:
        return self._applied("log", argument)

    def call(self, name: Expr, *operands: Expr) -> str:
        if name.name in ("hyp1f1", "hyp2f1"):
            return f"hyper([{self.listed(operands[:-2])}], [{self(operands[-2])}], {self(operands[-1])})"
        return self._applied(name.name, *operands)

    def cases(self, condition: Expr, then: Expr, otherwise: Expr) -> str:
        if (then, otherwise) == (ONE, ZERO):
            return self._applied("indicator", condition)
        rows = case_rows(Cases(condition, then, otherwise))
        return (
            f"piecewise({', '.join(f'({self(value)}, {self(when) if when else OTHERWISE})' for value, when in rows)})"
        )

    def no_value(self) -> str:
        return "undefined"

    def is_integer(self, inner: Expr) -> str:
        return self._applied("integer", inner)

    def one_of(self, inner: Expr, *values: Expr) -> str:
        return self._applied("one_of", inner, *values)

    def mean_given(self, *args: Expr) -> str:
        return self._applied("mean_given", *args)

    chance_given = variance_given = mean_given

    def covariate(self, name: Expr, observation: Symbol) -> str:
        return f"{name.name}[i]"

    def survival(self, *args: Expr) -> str:
        return self._applied("survival", *args)

    def predictive(self, point: Expr) -> str:
        return self._applied("predictive", point)

    def joint_density(self, *args: Expr) -> str:
        return self._applied("joint_density", *args)

    def information(self, point: Expr, *parameters: Expr) -> str:
        return self._applied("information", point)

    def converges(self, inner: Expr) -> str:
        return self._applied("finite", inner)

    def sample_sum(self, term: Expr, observation: Symbol) -> str:
        return self._applied("sum", term)

    def sample_product(self, term: Expr, observation: Symbol) -> str:
        return self._applied("prod", term)

    def sample_max(self, term: Expr, observation: Symbol) -> str:
        return self._applied("max", term)

    def sample_min(self, term: Expr, observation: Symbol) -> str:
        return self._applied("min", term)

    def integral(self, *args: Expr) -> str:
        return self._applied("integral", *args)

    def series(self, *args: Expr) -> str:
        return self._applied("series", *args)

    def derivative(self, *args: Expr) -> str:
        return self._applied("derivative", *args)

    def expectation(self, inner: Expr, variable: Symbol) -> str:
        return self._applied("expectation", inner)

    def density(self, point: Expr) -> str:
        return self._applied("density", point)

    def density_slope(self, point: Expr) -> str:
        return self._applied("density_slope", point)

    def probability(self, indicator: Expr, variable: Symbol) -> str:
        return f"probability({self.event(indicator)})"

    def variance(self, square: Expr, variable: Symbol) -> str:
        return self.expectation(square, variable)

    def mode(self) -> str:
        return "mode()"

    def hypothesis(self, trait: Expr) -> str:
        return f"{trait.name.replace(' ', '_')}()"

    def cdf(self, point: Expr) -> str:
        return self._applied("cdf", point)

    def prior_density(self, *args: Expr) -> str:
        return self._applied("prior", *args)

    def sampling_density(self, *args: Expr) -> str:
        return self._applied("likelihood", *args)

    def risk(self, *args: Expr) -> str:
        return self._applied("risk", *args)

    def limit(self, *args: Expr) -> str:
        return self._applied("limit", *args)

    def root(self, *args: Expr) -> str:
        return self._applied("root", *args)

    def ties(self, *items: Expr) -> str:
        return f"{{{self.listed(items)}}}"


def written(expr: Expr) -> str:
    """The expression in the problem language, for messages."""
    return LanguagePrinter()(expr)
