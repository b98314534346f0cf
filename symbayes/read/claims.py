"""The `claims` of a problem."""

import re
from typing import Any

import sympy as sp
from sympy import Symbol

from ..model.claims import Claim
from ..model.laws import Law
from ..notation.nodes import Decimal, NoValue, free, last_place
from ..refusal import Refusal
from .formula import Vocabulary, parse_formula, suggestion
from .laws import parse_law, starts_with_a_law
from .tokens import Source
from .values import read_table, source_of

_DECIMAL = re.compile(r"(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,3})?", re.IGNORECASE)
_LABEL = re.compile(r"^\s*[^\W\d][\w\u0302^]*\s*(?:\|[^~]*)?[~=≈]\s*")  # θ̂ = …, θ | x ~ …


def read_claims(value: Any, vocabulary: Vocabulary, parameter: Law, known: frozenset[Symbol]) -> tuple[Claim, ...]:
    """`known` are the symbols that a claim may use."""
    claims = []
    for result, entry in read_table("claims", value).items():
        text = (
            source_of("claims", str(entry) if isinstance(entry, bool) else entry, "a formula")
            .text.replace("−", "-")
            .strip()
        )
        if result == "posterior" and (label := _LABEL.match(text)) and "~" in label.group():
            _check_variable(re.split(r"[|~]", label.group())[0], vocabulary, parameter)
        text = _LABEL.sub("", text)
        claim = _law(text, vocabulary, parameter) if result == "posterior" else _formula(result, text, vocabulary)
        for symbol in (
            free(claim.formula)
            - known
            - (
                {parameter.variable}
                if result in ("posterior", "bias", "risk", "limit", "asymptotic_variance")
                else set()
            )
        ):
            raise Refusal("bad-input", _explained(symbol, known, vocabulary), "claims")
        claims.append(claim)
    return tuple(claims)


def _check_variable(name: str, vocabulary: Vocabulary, parameter: Law) -> None:
    if parse_formula(Source("claims", name), vocabulary) != parameter.variable:
        advice = f"For another parameter, make it the estimand; for a square, write its prior as {name.strip()} ~ ..."
        raise Refusal("bad-input", f"the posterior here is that of {parameter.variable}. {advice}", "claims")


def _explained(symbol: Symbol, known: frozenset[Symbol], vocabulary: Vocabulary) -> str:
    x = symbol if symbol in vocabulary.sizes else next(iter(vocabulary.sizes), None)
    if symbol == x:
        return f"{x} stands for every observation. Write sum({x}), mean({x}) or the like."
    example = "mean" if "bar" in symbol.name else "sum"
    advice = f' Say what it means, as in let = {{ {symbol} = "{example}({x})" }}.' if x else ""
    return f"{symbol} is not known in this result.{suggestion(symbol.name, [s.name for s in known]) or advice}"


def _formula(result: str, text: str, vocabulary: Vocabulary) -> Claim:
    if result.startswith("invariance"):
        if text.lower() not in ("true", "false"):
            raise Refusal("bad-input", f"a claim about {result} is true or false.", "claims")
        return Claim(result, sp.true if text.lower() == "true" else sp.false)
    formula = parse_formula(Source("claims", text), vocabulary)
    is_bare = _DECIMAL.fullmatch(text.lstrip("+-"))
    return Claim(result, Decimal(text.lower().removeprefix("+")) if is_bare else formula)


def _law(text: str, vocabulary: Vocabulary, parameter: Law) -> Claim:
    """A distribution, or a formula that the density is proportional to."""
    if not starts_with_a_law(Source("claims", text), vocabulary):
        formula = parse_formula(Source("claims", text), vocabulary)
        return Claim("posterior", Law(parameter.variable, formula, NoValue(), NoValue(), parameter.is_discrete))
    law = parse_law(Source("claims", f"{parameter.variable} ~ {text}"), vocabulary, is_likelihood=False).law
    if law.arbitrary or law.is_jeffreys:
        raise Refusal("bad-input", "a claimed posterior is a particular distribution.", "claims")
    decimals = {sp.Rational(each): last_place(each) for each in _DECIMAL.findall(text)}
    return Claim("posterior", law, decimals)
