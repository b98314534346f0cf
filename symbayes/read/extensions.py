"""Families and losses that users add from their own scripts."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sympy import Expr, Symbol

from ..model.laws import FAMILIES, Family, Parameter, Range
from ..model.losses import GUESS, NAMED_LOSSES, TRUTH, NamedLoss
from ..notation.functions import substitute
from ..notation.nodes import free
from ..refusal import Refusal
from .formula import Parser, Vocabulary, parse_conditions
from .laws import parse_law
from .losses import parse_loss
from .values import source_of

_BUILT_IN = frozenset((*FAMILIES, *NAMED_LOSSES)) - {"Lomax", "BetaBinomial"}  # users may have their own forms of these


def _signature(key: str, signature: str, vocabulary: Vocabulary) -> tuple[str, list[Symbol]]:
    parser = Parser(source_of(key, signature), vocabulary)
    token = parser.name("a name")
    names = parser.listed(lambda: parser.name("a parameter's name"), ")") if parser.accept("(") else []
    parser.finish()
    if token.text.lower() in map(str.lower, _BUILT_IN):
        raise parser.error("this name is built in; choose another.", token)
    return token.text, [vocabulary.symbol(name.text) for name in names]


def _ranges(assume: Any, parameters: list[Symbol], used: Iterable[Symbol], vocabulary: Vocabulary) -> list[Range]:
    for symbol in set(used) - set(parameters):
        raise Refusal("bad-input", f"{symbol} is not among the parameters in the name's brackets.")
    texts = [assume] if isinstance(assume, str) else list(assume)
    conditions = [c for each in texts for c in parse_conditions(source_of("assume", each), vocabulary)]
    if any(len(free(c)) != 1 or not free(c) <= set(parameters) for c in conditions):
        raise Refusal("bad-input", "each condition must be about exactly one parameter.", "assume")

    def range_of(symbol: Symbol) -> Range:
        return lambda value: tuple(substitute(c, {symbol: value}) for c in conditions if symbol in free(c))

    return list(map(range_of, parameters))


def add_family(signature: str, law: str, assume: str | Iterable[str] = ()) -> None:
    """Name a family: add_family("Lomax(a, s)", "x ~ Density(a/s*(1 + x/s)^(-a - 1), 0, oo)", "a > 0, s > 0").

    The density must be normalised. It can then be a prior or a likelihood, and is recognised as a posterior.
    """
    vocabulary = Vocabulary()
    name, symbols = _signature("family", signature, vocabulary)
    stated = parse_law(source_of("family", law), vocabulary, is_likelihood=False).law
    ranges = _ranges(assume, symbols, stated.symbols, vocabulary)

    def density(variable: Symbol, *values: Expr) -> Expr:
        return substitute(stated.density, {stated.variable: variable, **dict(zip(symbols, values, strict=True))})

    def support(*values: Expr) -> tuple[Expr, Expr]:
        replacements = dict(zip(symbols, values, strict=True))
        return substitute(stated.lower, replacements), substitute(stated.upper, replacements)

    parameters = tuple(Parameter(symbol.name, allowed) for symbol, allowed in zip(symbols, ranges, strict=True))
    FAMILIES[name] = Family(name, parameters, density, support, stated.is_discrete, is_added=True)


def add_loss(signature: str, formula: str, assume: str | Iterable[str] = ()) -> None:
    """Name a loss with at most one parameter: add_loss("cubic", "L(t, d) = abs(t - d)^3")."""
    vocabulary = Vocabulary()
    name, symbols = _signature("loss", signature, vocabulary)
    if len(symbols) > 1:
        raise Refusal("bad-input", "a named loss takes at most one parameter; type the formula itself instead.", "loss")
    stated = parse_loss(source_of("loss", formula), vocabulary)
    ranges = _ranges(assume, symbols, stated.symbols, vocabulary)

    def loss(truth: Expr, guess: Expr, *values: Expr) -> Expr:
        return substitute(stated.formula, {TRUTH: truth, GUESS: guess, **dict(zip(symbols, values, strict=True))})

    named = NamedLoss(name.replace("_", " "), loss)
    NAMED_LOSSES[name.lower()] = replace(named, parameter=symbols[0].name, allowed=ranges[0]) if symbols else named
