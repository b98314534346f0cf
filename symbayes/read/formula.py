"""The grammar of formulas and conditions. Users' text is parsed here and is never evaluated as code."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from fractions import Fraction
from functools import reduce
from itertools import accumulate, pairwise
from typing import Any

import sympy as sp
from sympy import Expr, Symbol

from ..model.losses import TRUTH
from ..model.problem import printed_form
from ..notation.functions import FUNCTIONS, call, indicator, power, rebuild
from ..notation.nodes import (
    ONE,
    ZERO,
    Compare,
    Covariate,
    IsInteger,
    NoValue,
    SampleMax,
    SampleMin,
    SampleProduct,
    SampleSum,
    Weight,
    free,
    parts,
)
from ..notation.printer import GREEK, split_name
from ..refusal import Reason, Refusal
from .tokens import Source, Token

MAX_NESTING = 40
MAX_NUMBER_BITS = 4000

_RELATIONS = ("<", "<=", ">", ">=", "=", "!=")
_CONSTANTS = {"pi": sp.pi, "oo": sp.oo, "inf": sp.oo, "Inf": sp.oo, "infinity": sp.oo}
_ELEMENTARY = {"exp": sp.exp, "log": sp.log, "sqrt": sp.sqrt}
_SYNONYMS = {
    **{"ln": "log", "Abs": "abs", "Max": "max", "Min": "min", "ceil": "ceiling", "choose": "binomial"},
    **{"arctan": "atan", "arcsin": "asin", "arccos": "acos", "Phi": "normal_cdf", "Gamma": "gamma"},
    **{"Piecewise": "piecewise", "product": "prod"},
}
_OVER_SAMPLE = {"sum": SampleSum, "mean": SampleSum, "prod": SampleProduct, "max": SampleMax, "min": SampleMin}
_FUNCTION_NAMES = (*_ELEMENTARY, *FUNCTIONS, *_OVER_SAMPLE, "indicator", "piecewise", "hyper")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """' Did you mean …?', or nothing."""
    spellings = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), spellings, n=1, cutoff=0.6)
    return f" Did you mean {spellings[close[0]]}?" if close else ""


@dataclass
class Vocabulary:
    """The names that one problem has used so far."""

    symbols: dict[str, Symbol] = field(default_factory=dict)
    meanings: dict[Symbol, Expr] = field(default_factory=dict)  # names that stand for something else
    sizes: dict[Symbol, Expr] = field(default_factory=dict)  # of each sample, by the name of its observations
    reading: Symbol | None = None  # the observations whose likelihood is being read
    has_decimals: bool = False
    has_euler: bool = False

    def symbol(self, name: str) -> Symbol:
        """eps and epsilon are one symbol, and so are a1 and a_1: they print alike."""
        return self.symbols.setdefault(printed_form(name), Symbol(name))

    def covariate(self, name: str, observation: Symbol) -> Expr:
        symbol = self.symbol(name)
        return self.meanings.setdefault(symbol, Covariate(symbol.name, observation))

    def knows(self, name: str) -> bool:
        return printed_form(name) in self.symbols


class Parser:
    def __init__(self, source: Source, vocabulary: Vocabulary, local: dict[str, Expr] | None = None) -> None:
        self.source, self.vocabulary, self.local = source, vocabulary, local or {}
        self._tokens, self._index, self._depth, self._open_bars = source.tokens(), 0, 0, 0

    # Tokens

    @property
    def next(self) -> Token:
        return self.peek(0)

    def peek(self, ahead: int) -> Token:
        return self._tokens[min(self._index + ahead, len(self._tokens) - 1)]

    def advance(self) -> Token:
        self._index += 1
        return self.peek(-1)

    def accept(self, *texts: str) -> Token | None:
        return self.advance() if self.next.text in texts else None

    def expect(self, text: str, purpose: str = "") -> None:
        if not self.accept(text):
            raise self.unexpected(f"'{text}'{purpose}")

    def name(self, what: str) -> Token:
        if self.next.kind != "name":
            raise self.unexpected(what)
        return self.advance()

    def finish(self) -> None:
        if self.next.kind != "end":
            raise self.error("this bracket was never opened." if self.next.text == ")" else "this was not expected.")

    def error(self, message: str, token: Token | None = None, reason: Reason = "bad-input") -> Refusal:
        token = token or self.next
        return self.source.refusal(message, token.start, token.end, reason)

    def since(self, first: Token) -> Token:
        """A token that covers everything read from `first` on."""
        return Token("span", "", first.start, self.peek(-1).end)

    def is_square(self, place: Token) -> bool:
        """Whether the text at this place is written as one thing squared."""
        texts = [token.text for token in self._tokens if place.start <= token.start < place.end]
        depths = list(accumulate((text == "(") - (text == ")") for text in texts[:-2]))
        return texts[-2:] == ["^", "2"] and all(depths[:-1])

    def unexpected(self, wanted: str) -> Refusal:
        return self.error(
            f"expected {wanted}, but " + (f"found '{self.next.text}'." if self.next.text else "the text ends.")
        )

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise self.error(f"the formula is nested more than {MAX_NESTING} deep.", reason="too-large")
        yield
        self._depth -= 1

    def listed(self, item: Callable[[], Any], closer: str) -> list[Any]:
        """Items separated by commas, up to and including the closing bracket."""
        items = []
        while not self.accept(closer):
            items.append(item())
            if self.next.text != closer and not self.accept(","):
                raise self.unexpected(f"',' or '{closer}'")
        return items

    # Conditions

    def conditions(self) -> list[Expr]:
        """A comparison such as 0 < q < 1, or integer(N); several may be joined by `and`."""
        found: list[Expr]
        if self.next.text == "integer" and self.peek(1).text == "(":
            self._index += 2
            found = [IsInteger(item) for item in self.listed(self.formula, ")")]
        else:
            sides, ops = [self.formula()], []
            while op := self.accept(*_RELATIONS):
                ops.append(op.text)
                sides.append(self.formula())
            if not ops:
                raise self.unexpected("a comparison such as > or <=")
            found = [Compare(a, op, b) for (a, b), op in zip(pairwise(sides), ops, strict=True)]
        return found + self.conditions() if self.accept("and") else found

    def where(self, then: Expr, otherwise: Expr) -> Callable[[list[Expr]], Expr]:
        def nested(conditions: list[Expr]) -> Expr:
            if not all(isinstance(condition, Compare) for condition in conditions):
                raise self.error("only comparisons can choose between values.", self.peek(-1))
            return reduce(lambda inner, c: rebuild(indicator(c), [c, inner, otherwise]), reversed(conditions), then)

        return nested

    # Formulas

    def formula(self) -> Expr:
        first = self.next
        terms = [self._term()]
        while op := self.accept("+", "-"):
            terms.append(self._term() if op.text == "+" else -self._term())
        value = self.summed(terms)
        if any(part in (sp.nan, sp.zoo, sp.I) or _is_complex_power(part) for part in parts(value)):
            raise self.error("this has no real value (a division by zero, or the like).", self.since(first))
        return value

    def summed(self, terms: list[Expr]) -> Expr:
        return sp.Add(*terms)

    def _term(self) -> Expr:
        factors, has_divided = [self._signed()], False
        while True:
            if op := self.accept("*", "/"):
                factors.append(self._signed() if op.text == "*" else 1 / self._signed())
                has_divided = op.text == "/"
            elif self._starts_factor():
                if has_divided:
                    raise self.error("a/b c could mean a/(b*c) or (a/b)*c. Add brackets or a *.")
                if self.next.kind == "number":
                    raise self.error("an operator or a comma is missing before this number.")
                factors.append(self.raised())
            else:
                return sp.Mul(*factors)

    def _starts_factor(self) -> bool:
        token = self.next
        is_word = token.kind == "name" and token.text not in ("and", "if", "else", "on")
        return (
            is_word
            or token.kind == "number"
            or token.text in ("(", "√", "Σ")
            or (token.text == "|" and not self._open_bars)
        )

    def _signed(self) -> Expr:
        with self.nested():
            op = self.accept("+", "-")
            return self.raised() if op is None else self._signed() if op.text == "+" else -self._signed()

    def raised(self) -> Expr:
        first = self.next
        if first.text == "e" and self.peek(1).text == "^" and "e" not in self.local:
            self._index += 2
            self.vocabulary.has_euler = True
            return sp.exp(self._signed())
        base = self._atom()
        if self.accept("!"):
            base = call("factorial", base)
        if not self.accept("^"):
            return base
        exponent = self._signed()
        if not exponent.is_Rational:
            return power(base, exponent)
        coefficient = base.as_coeff_Mul()[0] if free(base) or base.is_Rational else sp.Integer(3)
        bits = max(abs(coefficient.p), coefficient.q).bit_length() - 1 if coefficient.is_Rational else 0
        if bits * abs(exponent) > MAX_NUMBER_BITS or abs(exponent) > 10**12:
            raise self.error("this number is too large to work with.", self.since(first), "too-large")
        return base**exponent if exponent.is_Integer else power(base, exponent)

    def _atom(self) -> Expr:
        token = self.next
        if token.kind == "number":
            return self._number(self.advance())
        if token.kind == "name":
            return self.named(self.advance())
        if self.accept("√"):
            return sp.sqrt(self._signed())
        if self.accept("Σ"):
            return self._over_sample(token, "sum", self._signed())
        if not self.accept("(", "|"):
            raise self.unexpected("a number, a name or '('")
        self._depth += 1
        bars, self._open_bars = self._open_bars, int(token.text == "|")
        inner = self.formula()
        self._open_bars, self._depth = bars, self._depth - 1
        if not self.accept(closer := ")" if token.text == "(" else "|"):
            raise (
                self.error(f"this is never closed: add '{closer}'.", token)
                if self.next.kind == "end"
                else self.unexpected(f"'{closer}'")
            )
        return inner if token.text == "(" else call("abs", inner)

    def _number(self, token: Token) -> Expr:
        exponent = re.search(r"[eE](.*)", token.text)
        if len(token.text) > 500 or (exponent and abs(int(exponent.group(1))) > 1000):
            raise self.error("this number is too large to work with.", token, "too-large")
        value = Fraction(token.text)
        self.vocabulary.has_decimals |= value.denominator > 1
        return sp.Rational(value.numerator, value.denominator)

    def named(self, token: Token) -> Expr:
        name = token.text
        function = _SYNONYMS.get(name, name)
        if name in self.local:
            return self.local[name]
        if self.next.text == "(" and function in _FUNCTION_NAMES:
            self.advance()
            return self._function(token, function)
        if name in _CONSTANTS and not self.vocabulary.knows(name):
            return _CONSTANTS[name]
        stem = split_name(name)[0]
        is_letter = len(stem) == 1 or stem in GREEK
        if function in _FUNCTION_NAMES and not is_letter and not self.vocabulary.knows(name) and self._starts_factor():
            raise self.error(f"{name} needs brackets around its argument: {name}(...).", token)
        if is_letter and not self.vocabulary.knows(name) and self._is_applied_to_the_truth():
            self._index += 3
            return Weight(name, TRUTH)
        if self.next.text == "(" and not is_letter and not self.vocabulary.knows(name):
            hint = suggestion(name, _FUNCTION_NAMES) or f" For a product, write {name}*(...)."
            raise self.error(f"there is no function called {name}.{hint}", token)
        return self._variable(token)

    def _variable(self, token: Token) -> Expr:
        vocabulary, stem = self.vocabulary, token.text.removesuffix("_i")
        for observation in (x for x in vocabulary.sizes if x.name == stem):
            self.skip_index()
            return observation
        is_indexed = self.next.text == "[" or (stem != token.text and vocabulary.reading is not None)
        if is_indexed and vocabulary.reading is not None and not vocabulary.knows(stem):
            vocabulary.covariate(stem, vocabulary.reading)
        if vocabulary.knows(stem) and isinstance(
            meaning := vocabulary.meanings.get(vocabulary.symbol(stem)), Covariate
        ):
            if vocabulary.reading not in (None, meaning.args[1]):
                raise self.error(f"{stem} goes with the observations {meaning.args[1]}. Use another name here.", token)
            self.skip_index()
            return meaning
        if self.next.text == "[":
            raise self.error(
                f"{stem} is one number. Only the likelihood can have values that vary by observation.", token
            )
        symbol = vocabulary.symbol(token.text)
        return vocabulary.meanings.get(symbol, symbol)

    def _is_applied_to_the_truth(self) -> bool:
        """Whether (t) follows, as in a loss's weight w(t)."""
        return self.next.text == "(" and self.local.get(self.peek(1).text) == TRUTH and self.peek(2).text == ")"

    def skip_index(self) -> None:
        if self.accept("["):
            self.expect("i")
            self.expect("]")

    def _function(self, token: Token, name: str) -> Expr:
        bars, self._open_bars = self._open_bars, 0
        try:
            if name == "indicator":
                conditions = self.conditions()
                self.expect(")")
                return self.where(ONE, ZERO)(conditions)
            if name == "piecewise":
                return self._piecewise()
            if name == "hyper":
                return self._hypergeometric(token)
            return self._applied(token, name, self.listed(self.formula, ")"))
        finally:
            self._open_bars = bars

    def _applied(self, token: Token, name: str, operands: list[Expr]) -> Expr:
        if name in _OVER_SAMPLE and len(operands) == 1:
            return self._over_sample(token, name, operands[0])
        if name in ("max", "min") and operands:
            return reduce(lambda a, b: call(name, a, b), operands)
        if name == "zeta" and len(operands) == 1:
            operands.append(ONE)
        arity = FUNCTIONS[name].arity if name in FUNCTIONS else 1
        if len(operands) != arity:
            raise self.error(f"{name} takes {arity} argument{'s' * (arity > 1)}, not {len(operands)}.", token)
        return _ELEMENTARY[name](*operands) if name in _ELEMENTARY else call(name, *operands)

    def _over_sample(self, token: Token, name: str, term: Expr) -> Expr:
        sizes = self.vocabulary.sizes
        if len(used := [x for x in sizes if x in free(term)]) != 1:
            names = " or of ".join(x.name for x in sizes)
            about = f"of the observations {names}" if sizes else "of observations, and there is no likelihood"
            raise self.error(f"{name}(...) needs a formula {about}.", self.since(token))
        observation, size = used[0], sizes[used[0]]
        if size == 1:
            return term
        return _OVER_SAMPLE[name](term, observation) / (size if name == "mean" else 1)

    def _piecewise(self) -> Expr:
        """piecewise((value, condition), ..., (value, otherwise)), from just after the first bracket."""
        self.expect("(", ", as in piecewise((0, t < d), (1, otherwise))")
        value = self.formula()
        self.expect(",", ", as in piecewise((0, t < d), (1, otherwise))")
        if self.accept("otherwise", "else", "True", "true"):
            self.expect(")")
            self.expect(")")
            return value
        conditions = self.conditions()
        self.expect(")")
        if self.accept(")"):
            return self.where(value, NoValue())(conditions)
        self.expect(",")
        return self.where(value, self._piecewise())(conditions)

    def _hypergeometric(self, token: Token) -> Expr:
        lists = []
        for _ in range(2):
            self.expect("[")
            lists.append(self.listed(self.formula, "]"))
            self.expect(",")
        argument = self.formula()
        self.expect(")")
        name = f"hyp{len(lists[0])}f{len(lists[1])}"
        if name not in FUNCTIONS:
            raise self.error("of the hypergeometric functions, only 1F1 and 2F1 are supported.", token, "unsolved")
        return call(name, *lists[0], *lists[1], argument)


def _is_complex_power(expr: Expr) -> bool:
    return bool(expr.is_Pow and expr.base.is_Number and expr.base < 0 and expr.exp.is_Rational)


def parse_formula(source: Source, vocabulary: Vocabulary) -> Expr:
    parser = Parser(source, vocabulary)
    value = parser.formula()
    parser.finish()
    return value


def parse_conditions(source: Source, vocabulary: Vocabulary) -> list[Expr]:
    parser = Parser(source, vocabulary)
    found = parser.conditions()
    while parser.accept(","):
        found += parser.conditions()
    parser.finish()
    return found
