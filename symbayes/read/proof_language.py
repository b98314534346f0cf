"""The formulas of a user's own proof: the problem language, with E, P, integrals, sums and derivatives."""

from __future__ import annotations

import sympy as sp
from sympy import Expr, Symbol

from ..model.laws import Law
from ..notation.nodes import (
    HALF,
    ONE,
    ZERO,
    Cdf,
    Compare,
    Density,
    Derivative,
    Expectation,
    Integral,
    Mode,
    Plus,
    Probability,
    Root,
    Series,
    Variance,
    contains,
    free,
)
from .formula import Parser, Vocabulary
from .tokens import Source, Token


class ProofParser(Parser):
    """`law` is the distribution that E, P, the density's letter and F refer to."""

    def __init__(self, source: Source, vocabulary: Vocabulary, law: Law | None, density: str) -> None:
        super().__init__(source, vocabulary)
        self._law, self._density = law, density

    def summed(self, terms: list[Expr]) -> Expr:
        """Sums of expectations and integrals keep the order in which they were written."""
        is_large = any(contains(term, (Expectation, Integral, Series, Derivative)) for term in terms)
        return Plus(*terms) if is_large and len(terms) > 1 else sp.Add(*terms)

    def named(self, token: Token) -> Expr:
        name, opener = token.text, self.next.text
        if name in ("integral", "sum", "diff") and opener == "(":
            return self._operator(token)
        is_random = name in ("E", "P", "F", "Var", "median", "mode", self._density) and opener in ("(", "[")
        if name == "e":
            return sp.E
        is_applied = opener == "(" and (self.peek(1).kind, self.peek(2).text) == ("name", ")")
        if is_applied and not is_random and len(name) == 1 and not self.vocabulary.knows(name):
            raise self.error(f"{name} is not a known function. For a product, write {name}*(...).", token)
        if not (is_random or (name, opener) == ("E", "|")) or (
            self._law is None and len(name) == 1 and name not in "EP"
        ):
            return super().named(token)
        if self._law is None:
            raise self.error(f"{name} needs a distribution: give the proof one, such as Y ~ any density f.", token)
        variable = self._law.variable
        if opener == "|":
            return Expectation(self._about(variable, self.raised(), token), variable)
        self.advance()
        bars, self._open_bars = self._open_bars, int(self._is_conditional())
        inner = self.where(ONE, ZERO)(self.conditions()) if name == "P" else self.formula()
        self._open_bars = bars
        if self.next.text == "|":
            raise self.error("conditioning is not supported; divide by a probability instead.", reason="unsolved")
        inner = self._about(variable, inner, token) if name in ("E", "P", "Var") else inner
        self.expect(")" if opener == "(" else "]")
        if name in ("median", "mode"):
            if inner != variable:
                raise self.error(f"write {name}({variable}).", self.since(token))
            return Mode() if name == "mode" else self._median(self._law)
        if name == "Var":
            return Variance(Plus(inner, -Expectation(inner, variable)) ** 2, variable)
        return (
            (Expectation if name == "E" else Probability)(inner, variable)
            if name in "EP"
            else (Cdf if name == "F" else Density)(inner)
        )

    def _is_conditional(self) -> bool:
        """Whether an odd number of bars stands before the closing bracket."""
        depth = bars = ahead = 0
        while depth >= 0 and (token := self.peek(ahead)).kind != "end":
            depth += (token.text in ("(", "[")) - (token.text in (")", "]"))
            bars, ahead = bars + (token.text == "|" and depth == 0), ahead + 1
        return bars % 2 == 1

    def _about(self, variable: Symbol, inner: Expr, token: Token) -> Expr:
        """Any other letter is a constant, which must not be mistaken for a second random variable."""
        others = [s for s in free(inner) if s != variable and s.name in ("X", "Y", "Z")]
        if others or variable not in free(inner):
            raise self.error(f"the only random variable in this proof is {variable}.", self.since(token))
        return inner

    def _median(self, law: Law) -> Expr:
        point = next(
            Symbol(name) for name in ("t", "u", "v", "t_0") if not self.vocabulary.knows(name) or name == "t_0"
        )
        return Root(Compare(Cdf(point), ">=" if law.is_discrete else "=", HALF), point, law.lower, law.upper)

    def _operator(self, token: Token) -> Expr:
        self.advance()
        operands = self.listed(self.formula, ")")
        usage = "diff(formula, variable)" if token.text == "diff" else f"{token.text}(formula, variable, lower, upper)"
        if len(operands) != usage.count(",") + 1 or not operands[1].is_Symbol:
            raise self.error(f"write {usage}.", self.since(token))
        if token.text == "diff":
            return Derivative(*operands, 1)
        return (Integral if token.text == "integral" else Series)(*operands)
