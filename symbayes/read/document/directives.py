"""The comments `symbayes: ...`, which are written in the problem language."""

from __future__ import annotations

import re
from dataclasses import replace

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ...model.laws import Law
from ...notation.functions import FUNCTIONS
from ...notation.general import AnyDensity, Entry, Peak, Product, is_sample, sample_named
from ...notation.nodes import ONE, ZERO, Compare, Density, SampleProduct, SampleSum, Series, Weight, parts
from ...notation.printer import split_name
from ...proof.document import Place
from ...refusal import Refusal
from ..formula import Parser, Vocabulary
from ..laws import parse_law
from ..proof_language import ProofParser
from ..tokens import Source, Token
from .context import Context, Definition, Distribution
from .declarations import assume
from .syntax import Applied, Expected, Statistic

USAGE = "assume a < m, suppose a < m, let m = median(Y), Y ~ any density f, variable theta, skip, or begin and then end"
_LETTERS = {"eps": "epsilon", "lam": "lambda"}


def symbol_named(name: str, context: Context) -> Expr:
    """The symbol that a document writes for this name of the problem language."""
    stem, script, has_hat = split_name(re.sub(r"(?<=[a-z])(bar|hat)$", r"_\1", name))
    symbol = context.letter(
        "_".join(filter(None, (_LETTERS.get(stem, stem), _LETTERS.get(script, script), "hat" * has_hat)))
    )
    value = Entry(sample_named(stem), Symbol("i")) if script == "i" else symbol
    return value**2 if name.endswith("^2") else value


class _Parser(ProofParser):
    """Adds E[·|x], P(·), median(·), argmin(f, d, lower, upper) and the document's own functions."""

    def __init__(self, text: str, context: Context) -> None:
        super().__init__(Source("", text), Vocabulary(), None, "")
        self._context, self.is_head = context, False

    def summed(self, terms: list[Expr]) -> Expr:
        return sp.Add(*terms)

    def _bracketed(self, is_event: bool = False) -> tuple[list[Expr], Expr]:
        closer = ")" if self.advance().text == "(" else "]"
        bars, self._open_bars = self._open_bars, int(self._is_conditional())
        before = self.conditions() if is_event else [self.formula()]
        while self.accept(","):
            before += self.conditions() if is_event else [self.formula()]
        self._open_bars = bars
        given = self.listed(self.formula, closer) if self.accept("|") else []
        if not given:
            self.expect(closer)
        return before, Tuple(*given)

    def named(self, token: Token) -> Expr:
        name, opener = token.text, self.next.text
        if opener == "[" and (self.peek(1).text, self.peek(2).text) == ("i", "]") and name != "E":
            self.skip_index()
            return Symbol(f"{name}_i")
        if (name, opener) == ("E", "|"):
            return Expected(self.raised(), Tuple(), Tuple())
        if name in ("sum", "prod", "mean") and opener == "(" and (value := self._over_a_sample(name)) is not None:
            return value
        is_own = (
            self._context.is_function(getattr(symbol_named(name, self._context), "name", "")) and name not in FUNCTIONS
        )
        if opener not in ("(", "[") or not (
            name in ("E", "P", "Var", "median", "mode", "argmin", "argmax") or is_own or self.is_head
        ):
            return super().named(token) if name in ("integral", "sum", "diff", "e") else Parser.named(self, token)
        is_head, self.is_head = self.is_head, False
        before, given = self._bracketed(name == "P" and not is_head)
        if name in ("argmin", "argmax") and len(before) == 4 and before[1].is_Symbol:
            return Peak(before[0] if name == "argmax" else -before[0], *before[1:])
        if name == "P" and not is_head:
            return Expected(self.where(ONE, ZERO)(before), given, Tuple())
        if name in ("E", "Var"):
            mean = Expected(before[0], given, Tuple())
            return mean if name == "E" else Expected(before[0] ** 2, given, Tuple()) - mean**2
        if name in ("median", "mode"):
            return Statistic(name, before[0], given)
        return Applied(str(symbol_named(name, self._context)), 0, Tuple(*before), given)

    def _over_a_sample(self, name: str) -> Expr | None:
        """sum(x) or mean(x^2), for any letter that the document has as a sample."""
        start = self._index
        (term, *others), _ = self._bracketed()
        if others:
            self._index = start
            return None
        symbols = sorted(term.free_symbols, key=str)
        members = [
            s for s in symbols if s.name.endswith("_i") or sample_named(s.name) in self._context.sizes
        ] or symbols[:1]
        if not members:
            raise self.error(f"{name}(...) needs a formula of a sample.")
        term = term.xreplace({s: Symbol(s.name.removesuffix("_i") + "_i") for s in members})
        size = (self._context.sizes.get(sample_named(members[0].name.removesuffix("_i"))) or [Symbol("n")])[0]
        return (Product if name == "prod" else Series)(term, Symbol("i"), ONE, size) / (size if name == "mean" else 1)


def _renamed(expr: Expr, context: Context) -> Expr:
    expr = expr.xreplace({part: symbol_named(part.name, context) for part in parts(expr) if part.is_Symbol})
    for part in filter(is_sample, parts(expr)):
        context.sizes.setdefault(part, [])
    if any(isinstance(part, SampleSum | SampleProduct) for part in parts(expr)):
        raise Refusal("bad-input", "a law in a directive cannot hold a sum over a sample.")
    return expr


def obey(text: str, place: Place, context: Context, origin: str) -> Distribution | None:
    """Put a directive into the context. A law is returned, for the caller to declare."""
    keyword, _, rest = text.partition(" ")
    if keyword in ("assume", "suppose"):
        parser = _Parser(rest, context)
        found: list[Expr] = []
        while rest.strip() and (not found or parser.accept(",")):
            found += parser.conditions()
        parser.finish()
        context.end("suppose" if keyword == "suppose" else "")
        for condition in found:
            assume(_renamed(condition, context), context, keyword * (keyword == "suppose"))
    elif keyword == "variable" and re.fullmatch(r"\w+(\s*,\s*\w+)*", rest.strip()):
        names = [token.text for token in Source("", rest).tokens() if token.kind == "name"]
        context.variables = tuple(symbol_named(name, context) for name in names)
    elif keyword == "let":
        _define(rest, place, context, origin)
    elif "~" in text:
        return _distribution(text, place, context)
    else:
        raise Refusal("bad-input", f"a directive is one of: {USAGE}.")
    return None


def _define(text: str, place: Place, context: Context, origin: str) -> None:
    parser = _Parser(text, context)
    parser.is_head = True
    head = _renamed(parser.raised(), context)
    parser.is_head = False
    parser.expect("=", ", as in let m = median(Y)")
    if isinstance(head, Applied) and len(head.slots) == 1 and re.search(r"=\s*any positive function$", text):
        value = Weight(head.name, head.slots[0])
    else:
        value = _renamed(parser.formula(), context)
        parser.finish()
    if head.is_Pow and head.exp == 2:
        head, value = head.base, sp.sqrt(value)
    if not isinstance(head, Symbol | Entry | Applied):
        raise Refusal("bad-input", "let needs a name or a function on its left, as in let L(y, a) = abs(y - a).")
    context.define(Definition(head, ((value, False),), place, context.section, head in context.seen, origin))


def _distribution(text: str, place: Place, context: Context) -> Distribution:
    text, _, letter = text.partition(" with density ")
    is_member = re.match(r"\s*\w+(_i\b|\[i\])", text) is not None
    declared = parse_law(Source("", re.sub(r"^(\s*\w+?)(_i\b|\[i\])", r"\1", text)), Vocabulary(), False)
    law: Law = declared.law
    if law.is_jeffreys:
        raise Refusal("bad-input", "write the Jeffreys prior out, as Density(formula, lower, upper).")
    if not (named := symbol_named(law.variable.name, context)).is_Symbol:
        raise Refusal("bad-input", "a law in a directive must be that of a plain letter.")
    variable = sample_named(named.name) if is_member else named

    def renamed(expr: Expr) -> Expr:
        return _renamed(expr, context).xreplace({named: variable})

    density, lower, upper = map(renamed, (law.density, law.lower, law.upper))
    if law.arbitrary:
        others = {each.variable for each in context.lettered if getattr(each.law, "arbitrary", None)} - {variable}
        traits = " ".join(sorted(law.arbitrary.traits | ({"mass"} if law.is_discrete else set())))
        density = density.xreplace({Density(variable): AnyDensity(len(others), variable, lower, upper, traits)})
    constraints = tuple(renamed(c) for c in law.constraints if not isinstance(c, Compare) or c.free_symbols)
    arguments = tuple((name, renamed(value)) for name, value in law.arguments)
    law = replace(
        law,
        atoms=tuple(map(renamed, law.atoms)),
        variable=variable,
        density=density,
        lower=lower,
        upper=upper,
        constraints=constraints,
        arguments=arguments,
    )
    given = frozenset([str(symbol_named(declared.given.name, context)).lower()] if declared.given else [])
    letter = law.arbitrary.letter if law.arbitrary else letter.strip()
    letter = letter and getattr(symbol_named(letter, context), "name", "")
    return Distribution(variable, given, law, place, context.section, letter=letter)
