"""Textbook layout of an expression. Subclasses say how each piece is spelt."""

from __future__ import annotations

import decimal
import re
from dataclasses import dataclass
from itertools import accumulate
from typing import ClassVar

import sympy as sp
from mpmath.libmp import to_str
from sympy import Expr, Symbol

from .nodes import (
    ONE,
    ZERO,
    Accumulation,
    Call,
    Cases,
    Cdf,
    Density,
    DensitySlope,
    Derivative,
    Expectation,
    Group,
    Limit,
    Node,
    OverSample,
    Plus,
    Risk,
    Times,
    Weight,
    contains,
    free,
    is_call,
    parts,
)

SUM, PRODUCT, POWER, ATOM = range(4)
SHOWN_DIGITS = 10
GREEK = dict(
    zip(
        re.findall(
            r"\w+",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau upsilon phi chi "
            "psi omega Gamma Delta Theta Lambda Xi Sigma Phi Psi Omega eps lam",
        ),
        "αβγδεζηθικλμνξρστυφχψωΓΔΘΛΞΣΦΨΩελ",
        strict=True,
    )
)
_OPERATORS = (Accumulation, OverSample, Derivative, Limit)  # they reach as far right as they can
_GAMMA_LIKE = ("gamma", "beta", "factorial", "abs")


@dataclass(frozen=True)
class Letters:
    """The roles of a problem's symbols, which decide the order of terms and how p, E and ρ are written."""

    parameter: Symbol | None = None
    estimate: Symbol | None = None
    estimand: Expr | None = None
    observation: Symbol | None = None
    size: Expr = ONE
    more_sizes: tuple[tuple[Symbol, Expr], ...] = ()  # of further samples, by their observations
    given: Symbol | None = None  # what the posterior is conditional on
    order: tuple[Symbol, ...] = ()
    nuisance: tuple[Symbol, ...] = ()  # the parameters that are integrated out
    bound: tuple[Symbol, ...] = ()  # other variables of integration
    density: str = "p"
    sampling: str | None = None  # the letter for the density of an observation, if that is another
    cdf: str = "F"
    risk: str = "rho"
    index: str = "i"
    information: str = "I"
    prefers_decimals: bool = False  # the user wrote numbers with a point

    @property
    def sizes(self) -> dict[Symbol, Expr]:
        return {self.observation: self.size, **dict(self.more_sizes)} if self.observation is not None else {}


def split_name(name: str) -> tuple[str, str, bool]:
    """A symbol's stem, its subscript, and whether it wears a hat."""
    has_hat = name.endswith("_hat")
    stem, _, subscript = name.removesuffix("_hat").removesuffix("^2").partition("_")
    if not subscript and (numbered := re.fullmatch(r"(\D+)(\d+)", stem)):
        stem, subscript = numbered.groups()
    return (stem, subscript, has_hat) if stem else (name, "", False)


def is_negative(expr: Expr) -> bool:
    """Whether the expression is written with a leading minus sign."""
    if isinstance(expr, Times):
        return is_negative(expr.args[0])
    coefficient = expr.args[0] if expr.is_Mul else expr
    return bool(coefficient.p < 0 if coefficient.is_Rational else coefficient.is_Number and coefficient < 0)


def has_slash(text: str) -> bool:
    """Whether a fraction is written with a slash outside all brackets."""
    depths = accumulate((c in "([{") - (c in ")]}") for c in text)
    return any(c == "/" and not depth for c, depth in zip(text, depths, strict=True))


def without_sign(expr: Expr) -> Expr:
    if not isinstance(expr, Times):
        return -expr
    first = without_sign(expr.args[0])
    return Times(*expr.args[1:]) if first is ONE and len(expr.args) > 1 else Times(first, *expr.args[1:])


class Printer:
    """Term order, fractions and brackets. A node of class `Foo` is written by the method `foo`."""

    minus: ClassVar[str] = "-"
    conjunction: ClassVar[str] = ", "
    relations: ClassVar[dict[str, str]] = {}

    def __init__(self, letters: Letters | None = None) -> None:
        self.letters = letters or Letters()
        self._ranks = {symbol: rank for rank, symbol in enumerate(self.letters.order)}

    def __call__(self, expr: Expr) -> str:
        if expr.is_Symbol:
            return self.symbol(expr)
        if expr.is_Add and (outside := self._common_coefficient(expr)) is not ONE:
            return self._product(sp.Mul(outside, Group(expr / outside), evaluate=False))
        if expr.is_Add or isinstance(expr, Plus):
            return " ".join(self.signed_terms(expr))
        if expr.is_Mul or (expr.is_Pow and self._goes_below(expr)) or (expr.is_Number and is_negative(expr)):
            return self._product(expr)
        if expr.is_Number or expr.is_NumberSymbol:
            return self.number(expr)
        if expr.is_Pow:
            return self._power(expr)
        method = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(expr).__name__).lower()
        return str(getattr(self, method)(*expr.args))

    # What subclasses spell

    def symbol(self, symbol: Symbol) -> str:
        raise NotImplementedError

    def number(self, number: Expr) -> str:
        raise NotImplementedError

    def brackets(self, text: str) -> str:
        return f"({text})"

    def join(self, factors: list[str]) -> str:
        raise NotImplementedError

    def raised(self, base: Expr, exponent: Expr) -> str:
        raise NotImplementedError

    def square_root(self, radicand: Expr) -> str:
        raise NotImplementedError

    def fraction(self, above: list[Expr], below: list[Expr]) -> str:
        bottom = self.factors(below)
        is_compound = len(below) > 1 or PRODUCT <= self.precedence(below[0]) < POWER
        return f"{self.factors(above) if above else 1}/{self.brackets(bottom) if is_compound else bottom}"

    def trails_fraction(self, factor: Expr, below: list[Expr]) -> bool:
        """Whether a factor stands after the fraction instead of on top of it."""
        if isinstance(factor, (*_OPERATORS, Expectation, Density, DensitySlope, Cdf, Risk, sp.log)):
            return not any(isinstance(other, type(factor)) for other in below)
        if isinstance(factor, Call):
            return factor.name not in _GAMMA_LIKE and not any(is_call(other, factor.name) for other in below)
        moving = {self.letters.parameter, *self.letters.sizes}
        if isinstance(factor, sp.exp):
            return not any(is_call(other, "factorial") for other in below)
        is_kernel = factor.is_Pow and not factor.exp.is_Number and free(factor.base) & moving
        return bool(is_kernel) and not any(free(other) & moving for other in below)

    # Layout

    def as_decimal(self, number: Expr) -> str | None:
        """A Float to a readable length, or a fraction that the user would have written with a point."""
        if number.is_Float:
            return to_str(number._mpf_, SHOWN_DIGITS, min_fixed=-6, max_fixed=SHOWN_DIGITS).removesuffix(".0")
        if self.letters.prefers_decimals and number.is_Rational and number.q % 5 == 0 and 10**24 % number.q == 0:
            return format(decimal.Context(prec=999).divide(number.p, number.q), "f")
        return None

    def precedence(self, expr: Expr) -> int:
        if type(expr) is Group or (isinstance(expr, Times) and len(expr.args) == 1):
            return self.precedence(expr.args[0])
        if expr.is_Add or isinstance(expr, Plus) or is_negative(expr):
            return SUM
        if expr.is_Mul or isinstance(expr, (Times, *_OPERATORS)) or (expr.is_Rational and not expr.is_Integer):
            return ATOM if self.as_decimal(expr) else PRODUCT
        if expr.is_Symbol:
            return POWER if "^" in expr.name else ATOM
        if expr.is_Pow:
            return PRODUCT if self._goes_below(expr) else POWER
        return POWER if isinstance(expr, sp.exp | sp.log) or is_call(expr, "factorial") else ATOM

    def at_least(self, level: int, expr: Expr) -> str:
        text = self(expr)
        return text if self.precedence(expr) >= level else self.brackets(text)

    def factors(self, factors: list[Expr]) -> str:
        return self.join(self.factor_texts(factors))

    def factor_texts(self, factors: list[Expr]) -> list[str]:
        texts = [
            self.brackets(self(factor))
            if isinstance(factor, OverSample | Derivative) and index + 1 < len(factors)
            else self.at_least(PRODUCT, factor)
            for index, factor in enumerate(factors)
        ]

        return [self.before_factor(text) if has_slash(text) else text for text in texts[:-1]] + texts[-1:]

    def signed_terms(self, expr: Expr) -> list[str]:
        """The terms of a sum in reading order, each after the first with its sign."""
        texts: list[str] = []
        for term in expr.args if isinstance(expr, Plus) else self._ordered_terms(expr):
            if not texts:
                texts.append(self(term))
            elif is_negative(term):
                texts.append(f"{self.minus} {self.at_least(PRODUCT, without_sign(term))}")
            else:
                texts.append(f"+ {self.at_least(PRODUCT, term)}")
        return texts

    def _common_coefficient(self, expr: Expr) -> Expr:
        """What to take out of a sum, as in (a + b)/2 and −(β + n)."""
        coefficients = [term.as_coeff_Mul()[0] for term in expr.args]
        if not all(c.is_Rational for c in coefficients) or any(
            part.is_Pow for term in expr.args for part in parts(term)
        ):
            return ONE
        if all(c.p < 0 and c.q == 1 for c in coefficients) and all(map(free, expr.args)):
            return -ONE
        denominator = coefficients[0].q
        is_shared = all(c.q == denominator and not self.as_decimal(abs(c)) for c in coefficients)
        return (
            sp.Rational(-1 if all(c.p < 0 for c in coefficients) else 1, denominator)
            if is_shared and denominator > 1
            else ONE
        )

    def _ordered_terms(self, expr: Expr) -> list[Expr]:
        terms = sorted(expr.args, key=lambda term: (is_negative(term), not free(term), self._rank(term)))
        if len(terms) == 2 and terms[1] is ONE and _is_quotient_or_power(terms[0]):
            return terms[::-1]  # 1 + c/β, but α + 1
        if len(terms) == 2 or is_negative(terms[0]):
            return terms
        variables = {self.letters.parameter, self.letters.estimate}
        if ONE in terms and any(is_negative(term) and free(term) & variables for term in terms):
            return sorted(terms, key=lambda term: (term is not ONE, not free(term) & variables))  # 1 − θ̂ + ε
        return sorted(terms, key=lambda term: bool(term.is_Number and term is not terms[0]))

    def _rank(self, expr: Expr) -> tuple[list[int], str]:
        ranks = sorted(self._ranks.get(symbol, len(self._ranks)) for symbol in free(expr))
        late = [2 * len(self._ranks) + 1] if isinstance(expr, OverSample) else []
        offset = abs(expr.as_coeff_Add()[0]) if expr.is_Add else ZERO
        return late + ranks, f"{int(offset.is_finite and offset):9}{_structure(expr)}"

    def _factor_order(self, factor: Expr) -> tuple[int, tuple[list[int], str]]:
        base = factor.base if factor.is_Pow else factor
        letters = self.letters
        variables = free(factor) & {letters.parameter, letters.estimate, *letters.sizes, *letters.bound}
        if factor.is_number:
            kind = 0 if factor.is_Number else 1
        elif isinstance(base, (*_OPERATORS, Expectation, Density, DensitySlope, Cdf, Risk)):
            kind = 9
        elif isinstance(base, sp.exp | sp.log) or (isinstance(base, Call) and base.name not in _GAMMA_LIKE):
            kind = 3 if is_call(base, "binomial") else 7 + isinstance(base, sp.log | Call)
        elif contains(base, (Expectation, Accumulation, Cdf)):
            kind = 8
        elif isinstance(base, Weight):
            kind = 4
        elif variables:
            kind = 5 + (not base.is_Symbol)
        else:
            kind = 2 + factor.is_Pow if base.is_Symbol else 4
        return kind, ([-1], "") if factor == self.letters.size else self._rank(base)

    def _goes_below(self, factor: Expr) -> bool:
        """Negative powers form the denominator, except the powers of a kernel, such as θ^(−n)."""
        exponent = factor.exp
        if exponent.is_Number:
            return is_negative(exponent) and (exponent.q <= 2 or self.letters.parameter not in free(factor))
        if self.letters.parameter in free(factor) or free(factor.base) & set(self.letters.sizes):
            return False
        return all(is_negative(term) for term in sp.Add.make_args(exponent) if not term.is_Number)

    def _product(self, expr: Expr) -> str:
        coefficient, rest = expr.as_coeff_Mul()
        factors = list(sp.Mul.make_args(rest)) if rest is not ONE else []
        for index, (base, exponent) in enumerate(factor.as_base_exp() for factor in factors):
            if base.is_Add and abs(exponent) == 1 and (outside := self._common_coefficient(base)) is not ONE:
                coefficient, factors[index] = coefficient * outside**exponent, (base / outside) ** exponent
        sign = self.minus * is_negative(coefficient)
        coefficient = -coefficient if sign else coefficient
        is_fraction = coefficient.is_Rational and not self.as_decimal(coefficient)
        top, bottom = map(sp.Integer, (coefficient.p, coefficient.q)) if is_fraction else (coefficient, ONE)
        above, below = [top] * (top != 1), [bottom] * (bottom != 1)
        for factor in sorted(factors, key=self._factor_order):
            if factor.is_Pow and self._goes_below(factor):
                below.append(factor.base if factor.exp == -1 else sp.Pow(factor.base, -factor.exp, evaluate=False))
            else:
                above.append(factor)
        above, below = _under_one_root(above, below)
        if not below:
            return sign + (self.factors(above) if above else "1")
        trailing = [factor for factor in above if self.trails_fraction(factor, below)]
        head = self.fraction([factor for factor in above if factor not in trailing], below)
        return sign + (self.join([self.before_factor(head), *self.factor_texts(trailing)]) if trailing else head)

    def before_factor(self, fraction: str) -> str:
        return self.brackets(fraction)

    def _power(self, expr: Expr) -> str:
        return self.square_root(expr.base) if expr.exp == sp.S.Half else self.raised(expr.base, expr.exp)

    def group(self, inner: Expr) -> str:
        return self(inner)

    def event(self, indicator: Expr) -> str:
        """The conditions under which nested cases are 1."""
        conditions = []
        while isinstance(indicator, Cases):
            conditions.append(indicator.args[0])
            indicator = indicator.args[1]
        if len(conditions) == 2 and conditions[0].rhs == conditions[1].lhs:
            first, second = conditions
            return f"{self(first)} {self.relations.get(second.op, second.op)} {self(second.rhs)}"
        return self.conjunction.join(map(self, conditions))

    def weight(self, name: Expr, point: Expr) -> str:
        return self.symbol(Symbol(name.name)) + self.brackets(self(point))

    def the_loss(self, inner: Expr) -> str:
        return self(inner)

    def the_estimator(self, inner: Expr) -> str:
        return self.at_least(ATOM, inner)

    def of_truth(self, name: Expr, point: Expr) -> str:
        return self.weight(name, point)

    def between(self, above: Expr, below: Expr) -> str:
        op = above.op.replace(">", "<")
        return f"{self(above.rhs)} {self.relations.get(op, op)} {self(below)}"

    def times(self, *factors: Expr) -> str:
        if is_negative(factors[0]):
            return self.minus + self.at_least(PRODUCT, without_sign(Times(*factors)))
        return self.factors([factor for factor in factors if factor is not ONE] or [ONE])

    def decimal(self, text: Expr) -> str:
        return str(text.name)

    def compare(self, lhs: Expr, op: Expr, rhs: Expr) -> str:
        return f"{self(lhs)} {self.relations.get(op.name, op.name)} {self(rhs)}"

    def listed(self, items: tuple[Expr, ...]) -> str:
        return ", ".join(map(self, items))

    def interval(self, lower: Expr, upper: Expr, brackets: Expr) -> str:
        return f"{brackets.name[0]}{self.listed((lower, upper))}{brackets.name[1]}"


def _is_quotient_or_power(term: Expr) -> bool:
    return any(
        factor.is_Pow or isinstance(factor, sp.exp) or (factor.is_Rational and factor.q > 2)
        for factor in sp.Mul.make_args(term)
    )


def _under_one_root(above: list[Expr], below: list[Expr]) -> tuple[list[Expr], list[Expr]]:
    """√a √b as √(ab), √a/√b as √(a/b), and SymPy's √2/(2√π) as 1/√(2π)."""
    top, bottom = ([f for f in side if f.is_Pow and f.exp is sp.S.Half] for side in (above, below))
    if len(top + bottom) < 2:
        return above, below
    upper, lower = [root.base for root in top], [root.base for root in bottom]
    above, below = [f for f in above if f not in top], [f for f in below if f not in bottom]
    if upper and upper[0].is_Integer and below and below[0].is_Integer and below[0] % upper[0] == 0:
        below = [below[0] / upper[0]] * (below[0] != upper[0]) + below[1:]
        lower.insert(0, upper.pop(0))
    radicands = [*upper, *(sp.Pow(base, -1, evaluate=base.is_Number) for base in lower)] if upper else lower
    has_sum = any(base.is_Add for base in radicands)
    radicand = sp.Mul(
        *(
            Group(base) if has_sum and base.is_Add and len(radicands) == 2 and radicands[0].is_Number else base
            for base in radicands
        )
    )
    root, side = sp.Pow(Group(radicand), sp.S.Half, evaluate=False), above if upper else below
    position = len(side) if upper else sum(factor.is_Number for factor in side)
    side.insert(min([position, *(k for k, f in enumerate(side) if isinstance(f, sp.exp | sp.log | Node))]), root)
    return above, below


@sp.cacheit
def _structure(expr: Expr) -> str:
    """A cheap key that makes the order of equally ranked terms the same on every run."""
    if not expr.args:
        return str(getattr(expr, "name", None) or (expr.p if expr.is_Rational else type(expr).__name__))
    return f"~{type(expr).__name__}({','.join(map(_structure, expr.args))})"
