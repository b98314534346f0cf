"""Sums, products, powers and brackets. Names are in `names.py`, and the large operators in `operators.py`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import sympy as sp
from sympy import Expr, Symbol

from ...notation.functions import call, power
from ...notation.general import Product
from ...notation.nodes import ZERO, Series, parts
from . import calls, events, names, operators, sums, words
from .context import Context
from .items import Item, Unreadable, spelling, split, with_bars_paired
from .syntax import Choices

_MOST_DIGITS, _LARGEST_EXPONENT, _MOST_NESTED = 60, 10_000, 30
_UNREAL = frozenset((sp.nan, sp.zoo, sp.I))
_END = Item("end", "", None)  # type: ignore[arg-type]
_STARTS = ("number", "letter", "word", "group", "command", "accent", "unreadable", "set")


@dataclass
class State:
    """What the parsers of one side share."""

    context: Context
    choices: Choices
    scalars: frozenset[str] = frozenset()  # the letters that stand nearby with no bracket after them
    is_head: bool = False  # the side opens a chain
    indices: list[str] = field(default_factory=list)
    allows_arrays: bool = False
    depth: int = 0
    integrated: list[Symbol] = field(default_factory=list)


class Factor(NamedTuple):
    value: Expr
    first: Item
    is_dotted: bool = False  # a · stands before it
    is_bracketed: bool = False


class Scripts(NamedTuple):
    below: Sequence[Item] | None
    above: Sequence[Item] | None
    primes: int


class Parser:
    def __init__(self, items: Sequence[Item], state: State) -> None:
        self.items, self.state, self.index = with_bars_paired(items), state, 0

    def peek(self, ahead: int = 0) -> Item:
        return self.items[self.index + ahead] if self.index + ahead < len(self.items) else _END

    def advance(self) -> Item:
        item = self.peek()
        if item.kind in ("unreadable", "end"):
            raise Unreadable(item.text or "the formula stops short")
        self.index += 1
        return item

    def accept(self, kind: str, *texts: str) -> Item | None:
        return self.advance() if self.peek().is_a(kind, *texts) else None

    def sub(self, items: Sequence[Item]) -> Parser:
        return Parser(items, self.state)

    def read(self, items: Sequence[Item]) -> Expr:
        return self.sub(items).whole()

    @contextmanager
    def binding(self, index: str) -> Iterator[None]:
        self.state.indices.append(index)
        try:
            yield
        finally:
            self.state.indices.pop()

    def whole(self) -> Expr:
        for item in self.items:
            if item.kind == "unreadable":
                raise Unreadable(item.text)
        for word in ("over", "choose"):
            if len(halves := split(self.items, "sign", word)) == 2:
                top, bottom = map(self.read, halves)
                return real(top / bottom) if word == "over" else call("binomial", top, bottom)
        value = self.sum()
        if self.peek() is not _END:
            raise Unreadable(f"{self.peek().text!r} was not expected")
        return value

    def sum(self) -> Expr:
        terms: list[Expr] = []
        while not terms or self.peek().is_a("operator", "+", "-"):
            sign = self._sign()
            if terms and self.accept("sign", "dots"):
                self._sign()
                terms[-1] = sums.filled_in(self, Series, terms[-1], sign * self.term())
            else:
                terms.append(sign * self.term())
        return real(sp.Add(*terms))

    def _sign(self) -> int:
        sign = 1
        while operator := self.accept("operator", "+", "-"):
            sign *= 1 if operator.text == "+" else -1
        return sign

    def starts_factor(self) -> bool:
        return self.peek().kind in _STARTS or self.peek().is_a("sign", "infinity", "partial")

    def term(self) -> Expr:
        return sp.Mul(*(factor.value for factor in self.factors()))

    def factors(self) -> list[Factor]:
        found: list[Factor] = []
        while not found or self.starts_factor() or self.peek().is_a("operator", "*", "/") or self._is_postfix():
            operator = self.accept("operator", "*", "/") if found else None
            first = self.peek()
            if found and first.is_a("sign", "|"):
                product = sp.Mul(*(factor.value for factor in found))
                found = [found[0]._replace(value=operators.evaluated_at_bar(self, product))]
            elif found and self.accept("sign", "dots"):
                self.accept("operator", "*")
                found[-1] = found[-1]._replace(value=sums.filled_in(self, Product, found[-1].value, self.factor()))
            elif operator and operator.text == "/":
                found.append(Factor(1 / self._denominator(operator), first))
            else:
                start, value = self.index, (self._sign() if operator else 1) * self.factor()
                is_bracketed = self.index == start + 1 and first.is_a("group", "(", "[", "set")
                found.append(Factor(value, first, operator is not None, is_bracketed))
        return found

    def _is_postfix(self) -> bool:
        is_bar = self.peek().is_a("sign", "|") and self.peek(1).is_a("sign", "_", "^")
        return is_bar or self.peek().is_a("sign", "dots")

    def _denominator(self, slash: Item) -> Expr:
        """a/bc is taken for a/(bc) unless a space parts them, and may be (a/b)c."""
        value = self._sign() * self.factor()
        is_close = not self.peek().is_spaced and self.peek().kind in ("letter", "accent", "number", "group")
        if self.starts_factor() and self.state.choices.pick(id(slash)) != is_close:
            value *= self.factor()
            while self.starts_factor() and not self.peek().is_spaced and self.peek().kind != "word":
                value *= self.factor()
        return value

    @contextmanager
    def _nested(self) -> Iterator[None]:
        if self.state.depth == _MOST_NESTED:
            raise Unreadable(f"it is nested more than {_MOST_NESTED} deep")
        self.state.depth += 1
        try:
            yield
        finally:
            self.state.depth -= 1

    def factor(self) -> Expr:
        with self._nested():
            return real(self.with_postfixes(self._atom()))

    def with_postfixes(self, value: Expr) -> Expr:
        while self.peek().is_a("sign", "!", "^", "_", "'", "%"):
            if self.accept("sign", "%"):
                value /= 100
            elif self.accept("sign", "!"):
                if self.peek().is_a("sign", "!"):
                    raise Unreadable("double factorials are not known")
                value = call("factorial", value)
            else:
                below, above, primes = self.scripts()
                if spelling(above or ()) == "+":
                    value, above = call("max", value, ZERO), None
                elif spelling(below or ()) == "+":
                    value = call("max", value, ZERO)
                elif below is not None or primes:
                    raise Unreadable("a subscript or a prime after a bracket has no fixed meaning")
                value = self.raised(value, above)
        return value

    def raised(self, base: Expr, script: Sequence[Item] | None) -> Expr:
        if script is None:
            return base
        if len(script) == 2 and script[0].is_a("accent", "bar", "under"):  # rising and falling factorials
            step, k = 1 if script[0].text == "bar" else -1, Symbol("k'")
            if script[0].text == "under" or spelling(script[1:]) in ("n", "k", "m", "r", "j", "0", "1", "2"):
                return Product(base + step * k, k, 0, self.read(script[1:]) - 1)
        if names.is_transpose(script, self):
            raise Unreadable("vectors and matrices are not read")
        if len(script) == 1 and script[0].is_a("group", "(") and len(script[0].items) == 1:
            self.state.choices.doubts.append("a superscript in brackets may be no power")
        exponent = self.read(script)
        if exponent.is_Number and exponent.is_finite and abs(exponent) > _LARGEST_EXPONENT * (1 + 99 * base.is_Symbol):
            raise Unreadable("an exponent is too large")
        return sp.exp(exponent) if base is sp.E else power(base, exponent)

    def argument(self) -> Sequence[Item]:
        """What TeX takes as one argument."""
        start, item = self.index, self.advance()
        if item.is_a("group", "{"):
            return item.items
        for _ in range(2 if item.is_a("command", "frac") else item.kind == "accent" or item.is_a("command", "sqrt")):
            with self._nested():
                self.argument()
        return self.items[start : self.index]

    def scripts(self) -> Scripts:
        found: dict[str, Sequence[Item]] = {}
        primes = 0
        while (sign := self.peek()).is_a("sign", "_", "^", "'") and sign.text not in found:
            self.advance()
            script = [sign] if sign.text == "'" else self.argument()
            if script and all(item.is_a("sign", "'") for item in script):
                primes += len(script)
            else:
                found[sign.text] = script
        return Scripts(found.get("_"), found.get("^"), primes)

    def _atom(self) -> Expr:
        item = self.peek()
        if item.is_a("sign", "_") and self.peek(2).is_a("letter", "F"):
            return words.hypergeometric(self)
        if (value := events.indicator_at(self)) is not None or (
            value := operators.slashed_derivative(self)
        ) is not None:
            return value
        if item.kind == "number":
            return self._number()
        if item.kind in ("letter", "accent", "word"):
            return names.named(self)
        self.advance()
        if item.kind == "command":
            return operators.command(self, item)
        if item.kind == "group":
            return self._group(item)
        if item.is_a("sign", "infinity"):
            return sp.oo
        raise Unreadable(f"{item.text!r} was not expected")

    def _number(self) -> Expr:
        text = self.advance().text
        while self.peek().kind == "number" and len(text) <= _MOST_DIGITS:
            text += self.advance().text
        if len(text) > _MOST_DIGITS or text.count(".") > 1 or text == ".":
            raise Unreadable(f"{text:.20} is not a number of at most {_MOST_DIGITS} digits")
        if self.peek().is_a("command", "frac") and spelling([self.peek(1), self.peek(2)]).isdigit():
            self.state.choices.doubts.append("a number before a fraction may be a mixed number")
        value = Fraction(text)
        return sp.Rational(value.numerator, value.denominator)

    def _group(self, group: Item) -> Expr:
        if group.text == "cases":
            return events.by_cases(self, group.items)
        if group.text == "angle":
            return calls.averaged(self, group)
        if group.style or any(item.is_a("stop", ",") for item in group.items):
            raise Unreadable("lists, intervals and sets are not numbers")
        if group.text == "{" and group.items and group.items[0].is_a("operator", "+", "-") and self.index > 1:
            self.state.choices.doubts.append("braces hide a sign")
        inner = self.read(group.items)
        if group.text in ("abs", "floor", "ceiling"):
            inner = call(group.text, inner)
        return operators.evaluated_if_limited(self, inner) if group.text in "([" else inner


def parsed(
    items: Sequence[Item],
    context: Context,
    choices: Choices,
    scalars: frozenset[str],
    is_head: bool = False,
    notes_integrals: bool = True,
) -> Expr:
    """One side. The variable of its last integral is noted, for a bracket [F]ₐᵇ that may follow."""
    state = State(context, choices, scalars, is_head)
    value = Parser(items, state).whole()
    if state.integrated and notes_integrals:
        context.last_integrated = state.integrated[-1]
    return value


def real(value: Expr) -> Expr:
    if not _UNREAL.isdisjoint(parts(value)):
        raise Unreadable("it has no real value (a division by zero, or the like)")
    return value
