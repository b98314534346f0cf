"""Mathematics for people to read. What LaTeX and terminal text have in common is here."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from typing import ClassVar

import sympy as sp
from sympy import Expr, Symbol

from ..notation.nodes import (
    HALF,
    ONE,
    ZERO,
    Cases,
    Cdf,
    Compare,
    Density,
    Expectation,
    Integral,
    Interval,
    case_rows,
    free,
    is_call,
)
from ..notation.printer import ATOM, POWER, PRODUCT, Printer

_LETTERED = {"gamma": "Gamma", "beta": "B", "digamma": "psi", "normal_cdf": "Phi", "zeta": "zeta"}
_LETTERED |= {"lowergamma": "gamma", "uppergamma": "Gamma"}
_RENAMED = {
    "asin": "arcsin",
    "acos": "arccos",
    "atan": "arctan",
    "asinh": "arsinh",
    "acosh": "arcosh",
    "atanh": "artanh",
}


class DisplayPrinter(Printer):
    signs: ClassVar[dict[str, str]]

    # What subclasses spell

    def word(self, text: str) -> str:
        """Ordinary words inside a formula."""
        return text

    def upright(self, name: str) -> str:
        return name

    def subscript(self, base: str, script: str) -> str:
        raise NotImplementedError

    def superscript(self, base: str, script: str) -> str:
        raise NotImplementedError

    def fenced(self, opener: str, text: str, closer: str) -> str:
        return f"{opener}{text}{closer}"

    def script(self, expr: Expr) -> str:
        """An expression that stands in a subscript or superscript."""
        return self(expr)

    def compact(self, expr: Expr) -> str:
        """An expression that should stay one line high if it can."""
        return self(expr)

    def large(self, sign: str, below: str, above: str) -> str:
        return self.superscript(self.subscript(self.signs[sign], below), above)

    # Nodes

    def letter(self, name: str) -> str:
        return self.number(sp.pi) if name == "pi" else self.symbol(Symbol(name))

    def applied(self, name: str, *operands: Expr) -> str:
        return name + self.brackets(self.listed(operands))

    def _given_data(self, text: str) -> str:
        given = self.letters.given
        return text if given is None else f"{text} {self.signs['mid']} {self._data}"

    @property
    def _data(self) -> str:
        return ", ".join(map(self.letter_alone, list(self.letters.sizes) or [self.letters.given]))

    def letter_alone(self, symbol: Symbol) -> str:
        raise NotImplementedError

    def symbol(self, symbol: Symbol) -> str:
        text = self.letter_alone(symbol)
        text = self.superscript(text, "2") if "^" in symbol.name else text
        return self._indexed(text) if self.letters.sizes.get(symbol, 1) != 1 else text

    def _indexed(self, text: str) -> str:
        return self.subscript(text if "_" not in text else f"({text})", self.letters.index)

    def covariate(self, name: Expr, observation: Symbol) -> str:
        return self._indexed(self.letter_alone(Symbol(name.name)))

    def survival(self, point: Expr, *parameters: Expr) -> str:
        given = f"{self(point)} {self.signs['mid']} {self.listed(parameters)}"
        return self.letter(f"{self.letters.cdf}_bar") + self.brackets(given)

    def log(self, argument: Expr) -> str:
        return self.operator("log", argument)

    def operator(self, name: str, argument: Expr) -> str:
        if (argument.is_Atom and self.precedence(argument) == ATOM) or isinstance(argument, Density | Expectation):
            return f"{self.upright(name)} {self(argument)}"
        return self.applied(self.upright(name), argument)

    def call(self, name: Expr, *operands: Expr) -> str:
        key, first, last = name.name, operands[0], operands[-1]
        if key in _LETTERED:
            return self.applied(self.letter(_LETTERED[key]), *operands)
        if key in ("abs", "floor", "ceiling"):
            opener, closer = self.signs[key].split()
            return self.fenced(opener, self(first), closer)
        if key == "factorial":
            return self.at_least(ATOM, first) + "!"
        if key in ("normal_quantile", "erfinv"):
            function = self.letter("Phi") if key == "normal_quantile" else self.upright("erf")
            return self.applied(self.superscript(function, self.script(-ONE)), first)
        if key == "polygamma":
            order = self.primes(int(first)) if first in (1, 2) else None
            psi = self.letter("psi")
            return self.applied(psi + order if order else self.superscript(psi, f"({self.script(first)})"), last)
        if key == "besselk":
            return self.applied(self.subscript("K", self.script(first)), last)
        if key == "betainc":
            lower, upper = (self.applied(self.subscript("B", self.script(end)), *operands[:2]) for end in operands[2:])
            return upper if operands[2] is ZERO else self.brackets(f"{upper} {self.minus} {lower}")
        if key in ("hyp1f1", "hyp2f1"):
            return self.signs[key] + self.brackets(f"{self.listed(operands[:-2])}; {self(operands[-2])}; {self(last)}")
        return (
            self.operator(_RENAMED.get(key, key), first)
            if len(operands) == 1
            else self.applied(self.upright(key), *operands)
        )

    def _over_sample(self, sign: str, term: Expr, observation: Symbol) -> str:
        operator = self.large(
            sign, f"{self.letters.index}=1", self.script(self.letters.sizes.get(observation, self.letters.size))
        )
        return f"{operator} {self.at_least(PRODUCT, term)}"

    def sample_sum(self, term: Expr, observation: Symbol) -> str:
        return self._over_sample("sum", term, observation)

    def sample_product(self, term: Expr, observation: Symbol) -> str:
        return self._over_sample("product", term, observation)

    def sample_max(self, term: Expr, observation: Symbol) -> str:
        return f"{self.subscript(self.upright('max'), self.letters.index)} {self.at_least(PRODUCT, term)}"

    def sample_min(self, term: Expr, observation: Symbol) -> str:
        return f"{self.subscript(self.upright('min'), self.letters.index)} {self.at_least(PRODUCT, term)}"

    def _bound(self, body: Expr, variable: Symbol) -> tuple[str, str]:
        """What stands under an integral sign, and its variable. A random variable Y takes the values y."""
        printer, letters, small = self, self.letters, Symbol(variable.name.lower())
        is_taken = small in (*letters.order, letters.given) or small.name == letters.density
        if variable == letters.parameter and len(small.name) == 1 and not is_taken and letters.estimand is not None:
            printer = copy(self)
            printer.letters = replace(letters, parameter=small, estimand=letters.estimand.xreplace({variable: small}))
            printer._ranks = {**self._ranks, small: self._ranks.get(variable, 0)}
            body, variable = body.xreplace({variable: small}), small
        return printer.at_least(PRODUCT, body), printer(variable)

    def integral(self, integrand: Expr, variable: Symbol, lower: Expr, upper: Expr) -> str:
        body, letter = self._bound(integrand, variable)
        operator = self.large("integral", self.script(lower), self.script(upper))
        return f"{operator} {body}{self.signs['differential']}{letter}"

    def series(self, term: Expr, variable: Symbol, lower: Expr, upper: Expr) -> str:
        body, letter = self._bound(term, variable)
        return f"{self.large('sum', f'{letter}={self.script(lower)}', self.script(upper))} {body}"

    def expectation(self, inner: Expr, variable: Symbol) -> str:
        if is_call(inner, "abs") and self.letters.given is None:
            return self.upright("E") + self(inner)
        return self.upright("E") + self.fenced("[", self._given_data(self.compact(inner)), "]")

    def _given(self, text: str, variable: Symbol, given: tuple[Symbol, ...]) -> str:
        """A mean over a parameter is also given the data; one over the data is not."""
        data = [self._data] if self.letters.given is not None and variable in self.letters.nuisance else []
        return f"{text} {self.signs['mid']} {', '.join([*map(self, given), *data])}"

    def mean_given(self, inner: Expr, variable: Symbol, *given: Symbol) -> str:
        return self.upright("E") + self.fenced("[", self._given(self.compact(inner), variable, given), "]")

    def chance_given(self, indicator: Expr, variable: Symbol, *given: Symbol) -> str:
        return "P" + self.brackets(self._given(self.event(indicator), variable, given))

    def variance_given(self, square: Expr, variable: Symbol, *given: Symbol) -> str:
        return self.upright("Var") + self.brackets(self._given(self(square.base.args[0]), variable, given))

    def the_estimator(self, inner: Expr) -> str:
        return self(self.letters.estimate)

    def information(self, point: Expr, *parameters: Expr) -> str:
        return self.applied(self.letter(self.letters.information), point)

    def joint_density(self, *variables: Symbol) -> str:
        return self.letter(self.letters.density) + self.brackets(self._given_data(self.listed(variables)))

    def one_of(self, inner: Expr, *values: Expr) -> str:
        return f"{self(inner)} {self.relations['in']} {self.fenced('{', self.listed(values), '}')}"

    def derivative(self, inner: Expr, variable: Symbol, order: Expr) -> str:
        is_partial = bool({self.letters.parameter, self.letters.observation} & free(inner) - {variable})
        operand = self(inner) if isinstance(inner, Integral) else self.at_least(POWER, inner)
        return f"{self.d_by_d(self(variable), is_partial)} " * int(order) + operand

    def primes(self, count: int) -> str:
        return "'" * count

    def d_by_d(self, variable: str, is_partial: bool) -> str:
        return f"∂/∂{variable}" if is_partial else f"d/d{variable}"

    def limit(self, inner: Expr, variable: Symbol, end: Expr) -> str:
        operator = self.subscript(self.upright("lim"), f"{self(variable)}{self.signs['to']}{self.script(end)}")
        return f"{operator} {self.at_least(PRODUCT, inner)}"

    def density(self, point: Expr) -> str:
        return self.letter(self.letters.density) + self.brackets(self._given_data(self.compact(point)))

    def predictive(self, point: Expr) -> str:
        return self.letter(self.letters.sampling or self.letters.density) + self.brackets(self._given_data(self(point)))

    def density_slope(self, point: Expr) -> str:
        return self.letter(self.letters.density) + self.primes(1) + self.brackets(self._given_data(self.compact(point)))

    def probability(self, indicator: Expr, variable: Symbol) -> str:
        return "P" + self.brackets(self._given_data(self.event(indicator)))

    def variance(self, square: Expr, variable: Symbol) -> str:
        return self.upright("Var") + self.brackets(self._given_data(self(square.base.args[0])))

    def mode(self) -> str:
        body, letter = self._bound(Density(self.letters.parameter), self.letters.parameter)
        return f"{self.subscript(self.upright('argmax'), letter)} {body}"

    def hypothesis(self, trait: Expr) -> str:
        return self.letter(self.letters.density) + self.word(f" is {trait.name}")

    def cdf(self, point: Expr) -> str:
        return self.letter(self.letters.cdf) + self.brackets(self._given_data(self.compact(point)))

    def prior_density(self, point: Expr, *given: Expr) -> str:
        return (
            self._conditional(self.letters.density, point, given)
            if given
            else self.applied(self.letter(self.letters.density), point)
        )

    def sampling_density(self, observation: Expr, *parameters: Expr) -> str:
        return self._conditional(self.letters.sampling or self.letters.density, observation, parameters)

    def _conditional(self, letter: str, point: Expr, given: tuple[Expr, ...]) -> str:
        return self.letter(letter) + self.brackets(f"{self(point)} {self.signs['mid']} {self.listed(given)}")

    def risk(self, point: Expr, order: Expr) -> str:
        return self.applied(self.letter(self.letters.risk) + self.primes(int(order)), point)

    def the_loss(self, inner: Expr) -> str:
        return self.applied("L", self.letters.estimand, self.letters.estimate)

    def compare(self, lhs: Expr, op: Expr, rhs: Expr) -> str:
        if op.name == "!=" and is_call(lhs, "floor") and lhs.operands[0] == rhs:
            return self(rhs) + self.word(" is not an integer")
        return super().compare(lhs, op, rhs)

    def root(self, equation: Expr, variable: Symbol, lower: Expr, upper: Expr) -> str:
        if equation == Compare(Cdf(variable), "=", HALF):
            return self.upright("median") + self.brackets(self._given_data(self(self.letters.parameter)))
        if equation.op != "=":
            return self.upright("min") + self.fenced("{", f"{self(variable)} : {self(equation)}", "}")
        return self.word("the solution of ") + self(equation)

    def ties(self, *items: Expr) -> str:
        if not any(isinstance(item, Interval) for item in items):
            return self.fenced("{", self.listed(items), "}")
        sets = (self(item) if isinstance(item, Interval) else self.fenced("{", self(item), "}") for item in items)
        return f" {self.signs['union']} ".join(sets)

    def interval(self, lower: Expr, upper: Expr, brackets: Expr) -> str:
        return self.fenced(brackets.name[0], self.listed((lower, upper)), brackets.name[1])

    def is_integer(self, inner: Expr) -> str:
        return self(inner) + self.word(" is an integer")

    def converges(self, inner: Expr) -> str:
        return self(inner) + self.word(" is finite")

    def cases(self, condition: Expr, then: Expr, otherwise: Expr) -> str:
        if (then, otherwise) == (ONE, ZERO):
            return self.signs["indicator"] + self.fenced("{", self(condition), "}")
        rows = case_rows(Cases(condition, then, otherwise))
        return self.by_cases(
            [(self(v), self.word("if ") + self(when) if when else self.word("otherwise")) for v, when in rows]
        )

    def no_value(self) -> str:
        return self.word("undefined")

    def by_cases(self, rows: list[tuple[str, str]]) -> str:
        raise NotImplementedError
