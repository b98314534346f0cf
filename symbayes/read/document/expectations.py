"""Expectations, probabilities, medians and modes: what in them is random, and under which law."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sympy import Expr, Symbol, Tuple

from ...model.laws import Law
from ...notation.general import Entry, Mean, Peak, Product, Solution, is_sample, put, spelt
from ...notation.nodes import HALF, ONE, ZERO, Cases, Compare, IsInteger, Series, Times, between, contains, free, parts
from .context import Context
from .events import where
from .items import Unknown
from .laws import density_at, renamed
from .syntax import Applied, Expected, Statistic, stem_of

if TYPE_CHECKING:
    from .meaning import Bound, Meaning

_CAPITALS = frozenset("TUVWXYZ")
_END = Symbol("t'")


def mean(body: Expr, law: Law) -> Expr:
    if not law.atoms:
        return Mean(Tuple(body, law.density), law.variable, law.lower, law.upper, int(law.is_discrete))
    if is_sample(law.variable):
        raise Unknown("a mean over a sample from a table is not supported")
    return law.accumulated(Times(body, law.density))


def below(law: Law, point: Expr) -> Expr:
    return put(mean(where([Compare(law.variable, "<=", _END)]), law), {_END: point})


def statistic(meaning: Meaning, node: Statistic, bound: Bound) -> Expr:
    name, variable, given = node.args[0].name, node.args[1], frozenset(map(stem_of, node.args[2].args))
    law = meaning.random.law_given(variable, given, bound) if variable.is_Symbol else None
    if law is None or law.is_discrete or law.atoms:
        raise Unknown(f"the {name} needs a variable with a stated density")
    if name == "mode":
        return Peak(law.density, law.variable, law.lower, law.upper)
    return Solution(Tuple(below(law, _END) - HALF), _END, 1)


def of_event(meaning: Meaning, node: Applied, bound: Bound) -> Expr:
    """p(X = 0) and Pr(x)."""
    arguments = node.args[2].args
    is_lettered = any(each.letter == node.name for each in meaning.context.lettered)
    if any(isinstance(each, Compare) and not (is_lettered and each.op == "=") for each in arguments):
        return expected(meaning, Expected(where(arguments), node.args[3], Tuple()), bound)
    values = Tuple(*(each.rhs if isinstance(each, Compare) else each for each in arguments))
    return meaning(Applied(node.name if is_lettered else "P", node.args[1], values, node.args[3]), bound)


def _lawless(context: Context, symbols: frozenset[Symbol]) -> list[Symbol]:
    """Capitals, which are random by custom, that have no law and no range."""
    capitals = (s for s in symbols if s.name.partition("_")[0].removesuffix("[]") in _CAPITALS)
    return sorted((s for s in capitals if not context.distributions(s) and s not in context.ranged), key=str)


def coupling(context: Context, link: Expr) -> dict[Expr, Expr]:
    """What is claimed of any X and Y is tested with Y + X²/4 for Y, unless they were called independent."""
    inside = frozenset().union(*(free(part.args[0]) for part in parts(link) if isinstance(part, Expected)))
    variables = [s for s in _lawless(context, inside) if not is_sample(s) and s not in context.definitions]
    if context.independence == "paragraph" or any("_hat" in s.name for s in variables):
        return {}
    return {each: each + variables[0] ** 2 / 4 for each in variables[1:]}


def expected(meaning: Meaning, node: Expected, bound: Bound) -> Expr:
    raw, conditions, scripts = node.args[0], list(node.args[1].args), node.args[2].args
    if events := [c for c in conditions if isinstance(c, Compare) and c.op != "="]:
        rest = Tuple(*(c for c in conditions if c not in events))
        top, bottom = (Expected(where(events, each), rest, node.args[2]) for each in (raw, ONE))
        return expected(meaning, top, bound) / expected(meaning, bottom, bound)
    context, under = meaning.context, next((each for each in scripts if isinstance(each, Applied)), None)
    conditions += () if under is None else under.args[3].args
    inside = bound | {v for v in context.laws if v not in context.definitions or context.definitions[v].is_value}
    with meaning.exactly():
        body = put(meaning(raw, inside), meaning.random.coupling)
        average = _Average(meaning, body, frozenset(map(stem_of, conditions)), scripts, under)
        for law in average.laws(inside, bound):
            body = _averaged(meaning, body, law)
    fixed = {c.lhs: meaning(c.rhs, bound) for c in conditions if isinstance(c, Compare) and c.lhs.is_Symbol}
    return put(body, {s: meaning(s, bound) for s in free(body) & (inside - bound)} | fixed)


def _on_the_lattice(meaning: Meaning, body: Expr, law: Law) -> list[Expr]:
    """The k of P(X > k) may be meant as one of the values of a discrete X."""
    events = (part for part in parts(body) if isinstance(part, Compare) and law.variable in (part.lhs, part.rhs))
    ends = {s for event in events for s in (event.lhs, event.rhs) if s.is_Symbol and s != law.variable}
    if not (ends and law.is_discrete and not law.atoms and meaning.choices.pick("lattice")):
        return []
    return [c for end in sorted(ends, key=str) for c in (IsInteger(end), *between(law.lower, end, law.upper, "<="))]


def _averaged(meaning: Meaning, body: Expr, law: Law) -> Expr:
    meaning.conditions += _on_the_lattice(meaning, body, law)
    event = body.args[0] if isinstance(body, Cases) and body.args[1:] == (ONE, ZERO) else None
    if event is None or event.op != "=" or event.lhs != law.variable:
        return mean(body, law)
    if not law.is_discrete:
        meaning.choices.doubts.append(f"P({spelt(law.variable)} = …) was read as the density")
    return density_at(law, event.rhs)


@dataclass
class _Average:
    meaning: Meaning
    body: Expr
    given: frozenset[str]
    scripts: tuple[Expr, ...]  # of E
    under: Applied | None  # the subscript, where it is a density or θ | x

    def laws(self, inside: Bound, bound: Bound) -> list[Law]:
        """Those of what is random in the body, the innermost first."""
        context, random = self.meaning.context, self.meaning.random
        symbols = [s for s in sorted(free(self.body), key=str) if stem_of(s) not in self.given]
        if lettered := [d for d in context.lettered if self.under is not None and d.letter == self.under.name]:
            law = random.law(lettered[-1], bound)
            return [renamed(law, next((s for s in symbols if stem_of(s) == stem_of(law.variable)), law.variable))]
        stated = [s for s in symbols if s in context.laws]
        stated = stated or [s for s in symbols if context.distributions(s) and s not in bound]
        others = self._others(symbols, stated)
        parents = {stem for s in stated for stem in context.distributions(s)[0].parents if not self.given}
        variables = self._averaged_over([*stated, *others], parents, bool(others))
        found = [self._law(variable, inside) for variable in variables]
        outer = [s for s in context.laws if stem_of(s) in parents and s not in symbols]
        if outer and not self.scripts and (random.is_marginal or self.meaning.choices.pick("averaged")):
            found += filter(None, (random.law_given(s, frozenset(), inside) for s in outer))
        elif outer and not self.scripts:
            random.held.update(outer)
        return found

    def _others(self, symbols: list[Symbol], stated: list[Symbol]) -> list[Symbol]:
        """The variables that have no stated law, but look random."""
        context = self.meaning.context
        others = [s for s in _lawless(context, frozenset(symbols)) if not ("_hat" in s.name and stated)]
        if not (stated or others):
            named = (*self.scripts, *(() if self.under is None else self.under.args[2].args))
            others = [s for s in symbols if s in named or self.meaning.random.densities(s, self.given)]
            others = others or [s for s in symbols if s.name == "theta"]
        constants = [
            s for s in symbols if (s in context.ranged and not self.given) or ("_hat" in s.name and self.given)
        ]
        if not (stated or others) and (not context.laws or constants != symbols):
            raise Unknown("it is not clear what is random in the expectation; add a law, such as `X ~ any density f`")
        if symbols and not (stated or others):
            self.meaning.choices.doubts.append("nothing in an expectation was taken to be random")
        is_directed = any(isinstance(context.distributions(s)[0].law, Law) for s in stated)
        if any("_hat" in s.name or s.name == "delta" for s in symbols) and not (self.given or is_directed):
            self.meaning.choices.doubts.append("an estimator in the expectation was taken to be constant")
        return others

    def _averaged_over(self, variables: list[Symbol], parents: set[str], has_lawless: bool) -> list[Symbol]:
        """In E[(X − θ)²], a parameter of the law of X is first taken to be fixed, and then to be random too."""
        context = self.meaning.context
        held = [s for s in variables if stem_of(s) in parents]
        inner = [s for s in variables if s not in held]
        is_independent = context.independence == "paragraph" or (context.independence and not has_lawless)
        if len(inner) > 1 and not (is_independent or set(inner[1:]) <= set(self.meaning.random.coupling)):
            raise Unknown("the text does not say that the variables are independent")
        is_joint = bool(held) and not set(held) & set(self.scripts) and self.meaning.choices.pick("averaged")
        return inner + held * is_joint

    def _law(self, variable: Symbol, inside: Bound) -> Law:
        if (law := self.meaning.random.law_given(variable, self.given, inside)) is not None:
            return renamed(law, variable)
        members = sum(isinstance(part, Entry) for part in parts(self.body))
        is_one_member = members == 1 and not contains(self.body, (Series, Product))
        if is_sample(variable) and not (self.meaning.context.independence or is_one_member):
            raise Unknown(f"no law is stated for the {spelt(variable)}[i]; add `{spelt(variable)}[i] ~ ...`")
        return self.meaning.random.any_law(variable, stem_of(variable), self.given)
