"""What a document has said so far: definitions, distributions, conditions and equations."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import count

from sympy import Expr, Symbol, sqrt

from ...model.laws import Law
from ...notation.general import is_sample, sample_named
from ...notation.nodes import Compare, free
from ...proof.document import Place
from .syntax import Applied, role, stem_of

_KEPT = 6  # of the conditions on one symbol, the laws of one variable, and the equations being solved


@dataclass(frozen=True, eq=False)
class Definition:
    head: Expr  # a symbol, a member of a sample, a function at its parameters, or any other name
    forms: tuple[tuple[Expr, bool], ...]  # each side of its chain, and whether that is only proportional to it
    place: Place
    section: int
    is_value: bool = False  # a special case or a solution, which later lines may or may not be about
    origin: str = "text"  # or comment, or context
    variables: tuple[Symbol, ...] = ()  # of the proportionality
    before: Definition | None = None  # what it restates, or what it replaces
    is_restated: bool = False
    span: str = ""  # where a value ends, as for a condition

    @property
    def lasting(self) -> Definition | None:
        """The definition that the special values have been standing in for."""
        each: Definition | None = self
        while each is not None and each.is_value:
            each = each.before
        return each


@dataclass(eq=False)
class Distribution:
    variable: Symbol  # or a sample, for each of its members
    given: frozenset[str]
    law: Law | Expr  # from a directive, or as the text names it
    place: Place
    section: int
    words: str = ""  # the sentence around it
    letter: str = ""  # of its density
    is_confirmed: bool = False  # a verified link has shown what its arguments mean
    turns: int = 0  # of its context, when it was stated

    @property
    def parents(self) -> frozenset[str]:
        """What it depends on."""
        return self.given.union(map(stem_of, self.law.symbols if isinstance(self.law, Law) else free(self.law)))

    @property
    def family(self) -> str:
        return (self.law.family or "") if isinstance(self.law, Law) else str(self.law.args[0].name)


@dataclass(frozen=True)
class Condition:
    expr: Expr
    rank: tuple[int, bool, int]  # the higher stands where two contradict: by section, a law's own, and the later
    span: str = ""  # where it ends: with its formula, its paragraph, or the next `suppose`


@dataclass
class Context:
    definitions: dict[Hashable, Definition] = field(default_factory=dict)
    functions: dict[str, dict[Hashable, Definition]] = field(default_factory=dict)
    laws: dict[Symbol, list[Distribution]] = field(default_factory=dict)
    lettered: list[Distribution] = field(default_factory=list)  # the laws whose density has a letter of its own
    conditions: dict[Symbol, list[Condition]] = field(default_factory=dict)
    equations: list[tuple[Compare, Place]] = field(default_factory=list)
    sizes: dict[Symbol, list[Expr]] = field(default_factory=dict)  # of each sample
    ranged: dict[Symbol, int] = field(default_factory=dict)  # by the section that last said so
    seen: set[Symbol] = field(default_factory=set)
    parameters: set[Expr] = field(default_factory=set)  # of the defined functions
    described: dict[str, int] = field(default_factory=dict)  # names that stood alone among words, by section
    reopened: set[str] = field(default_factory=set)  # names that words such as "let X be" gave a new meaning
    hedged: set[Symbol] = field(default_factory=set)  # under a condition that has ended, or could not be read
    ended: set[Definition] = field(default_factory=set)  # the values of a case that is over
    squares: set[str] = field(default_factory=set)  # the letters whose square is a variable in its own right
    arrays: set[str] = field(default_factory=set)
    variables: tuple[Symbol, ...] = ()  # of ∝, from a directive
    last_variables: tuple[Symbol, ...] = ()
    last_integrated: Symbol | None = None
    last_averaged: Expr | None = None  # the subscript of the last ⟨·⟩
    independence: str = ""  # how lately the text has called variables independent: in this paragraph, or section
    section: int = 0
    turns: int = 0  # how often words such as "under the alternative" have turned to another case
    has_turned: bool = False  # in this section
    _supports: dict[Symbol, list[Expr]] = field(default_factory=dict)
    _passing: list[tuple[Symbol, Condition]] = field(default_factory=list)
    _passing_values: dict[str, list[Definition]] = field(default_factory=dict)
    _counter: count[int] = field(default_factory=count)

    def letter(self, name: str) -> Expr:
        """Where σ² has a law, or is integrated over, σ is the root of that variable."""
        return sqrt(Symbol(f"{name}^2")) if name.removesuffix("_hat") in self.squares else Symbol(name)

    def is_scalar(self, symbol: Symbol) -> bool:
        return symbol in self.seen or symbol in self.ranged or symbol in self.definitions or symbol in self.laws

    def is_function(self, name: str) -> bool:
        return name in self.functions or any(each.letter == name for each in self.lettered)

    def distributions(self, variable: Symbol) -> list[Distribution]:
        """The laws stated for X, or else for x; the latest first."""
        stem = variable.name.removesuffix("[]")
        aliases = (variable, Symbol(stem.swapcase() + variable.name[len(stem) :]))[: 1 + (len(stem) == 1)]
        return next((self.laws[each][::-1] for each in aliases if each in self.laws), [])

    def of_stem(self, stem: str) -> list[Distribution]:
        return self.distributions(sample_named(stem)) or self.distributions(Symbol(stem))

    def definition_of(self, head: Expr) -> Definition | None:
        if isinstance(head, Applied):
            return self.functions.get(head.name, {}).get(signature(head))
        return self.definitions.get(_key(head))

    def define(self, definition: Definition) -> None:
        head = definition.head
        if isinstance(head, Applied):
            known = self.functions.setdefault(head.name, {})
            self.parameters.update(head.slots)
            known.pop(signature(head), None)
            known[signature(head)] = definition
            if len(known) > 4 * _KEPT:
                del known[next(iter(known))]
        else:
            self.definitions[_key(head)] = definition
        self.reopened.discard(getattr(head, "name", ""))
        if definition.is_value:
            self._passing_values.setdefault(definition.span or "section", []).append(definition)

    def distribute(self, distribution: Distribution) -> None:
        known, distribution.turns = self.laws.pop(distribution.variable, []), self.turns
        others = [each for each in known if (each.law, each.given) != (distribution.law, distribution.given)]
        for same in (each for each in known if each not in others):
            distribution.is_confirmed |= same.is_confirmed
            distribution.words = f"{same.words[-400:]} {distribution.words}"
            distribution.letter = distribution.letter or same.letter
        is_directed = isinstance(distribution.law, Law)  # which leaves no doubt that an earlier law has ended
        kept = [each for each in others if not (is_directed and each.given == distribution.given)]
        self.laws[distribution.variable] = [*kept[-_KEPT:], distribution]
        self.lettered = [*self.lettered[-_KEPT:], *[distribution] * bool(distribution.letter)]
        for letter in "fpFM" if others else ():  # f_X was the density of its last law
            self.functions.pop(f"{letter}_{distribution.variable.name}", None)
        self.reopened.discard(distribution.variable.name)
        if is_sample(distribution.variable):
            self.sizes.setdefault(distribution.variable, [])

    def assume(self, expr: Expr, span: str = "", about: Iterable[Symbol] = (), is_of_law: bool = False) -> None:
        """`about`: the symbols that it restricts through the names in it."""
        condition = Condition(expr, (self.section, is_of_law, next(self._counter)), span)
        for symbol in {*free(expr), *about}:
            others = [
                c
                for c in self.conditions.get(symbol, [])
                if c.expr != expr or (span and not c.span) or c.rank > condition.rank
            ]
            self.conditions[symbol] = [*others[-_KEPT:], condition]
            self._passing += [(symbol, condition)] * bool(span)
        if not span:
            self.ranged |= dict.fromkeys(free(expr), self.section)

    def restrict(self, symbol: Symbol, support: list[Expr]) -> None:
        """The values of a random variable lie in the support of its latest law, and no longer in an earlier one's."""
        for old in self._supports.get(symbol, []):
            for each in free(old):
                self.conditions[each] = [c for c in self.conditions.get(each, []) if c.expr != old]
        for condition in support:
            self.assume(condition)
        self._supports[symbol], self.ranged[symbol] = support, self.section

    def end(self, span: str) -> None:
        for symbol, condition in self._passing:
            if condition.span == span:
                self.conditions[symbol] = [each for each in self.conditions[symbol] if each is not condition]
                self.hedged |= {symbol} if span == "paragraph" else set()
        if span == "paragraph" and self.independence:
            self.independence = "section"
        self._passing = [pair for pair in self._passing if pair[1].span != span]
        for definition in self._passing_values.pop(span, []):
            if span == "paragraph":
                self.ended.add(definition)
                self._passing_values.setdefault("section", []).append(definition)
            else:
                self.forget_value(definition)

    def outdate_values(self) -> None:
        """The special values so far can from now on only excuse a link."""
        self.ended.update(
            each for each in self._passing_values.get("section", [])[-4 * _KEPT :] if each.origin == "text"
        )

    def note_equation(self, equation: Compare, place: Place) -> None:
        self.equations = [*(pair for pair in self.equations[-_KEPT:] if pair[0] != equation), (equation, place)]

    def note_size(self, sample: Symbol, size: Expr) -> None:
        sizes = self.sizes.setdefault(sample, [])
        if size not in sizes and len(sizes) < _KEPT:
            sizes.append(size)

    def forget_value(self, definition: Definition) -> None:
        if self.definitions.get(key := _key(definition.head)) is definition and definition.origin == "text":
            del self.definitions[key]
            if lasting := definition.lasting:
                self.definitions[key] = lasting

    def new_section(self) -> None:
        """Special cases and equations end here. Definitions and laws stay."""
        self.end("paragraph")
        self.end("section")
        self.section, self.independence, self.has_turned = self.section + 1, "", False
        self.equations, self.hedged, self.last_variables = [], set(), ()


def signature(call: Applied) -> Hashable:
    """p(θ | x) and p(x | θ) are two functions."""
    return (call.args[1], *(tuple(role(slot) or slot for slot in slots.args) for slots in call.args[2:]))


def _key(head: Expr) -> Hashable:
    """xᵢ and xⱼ are one definition."""
    is_general = head.args and is_sample(head.args[0]) and all(index.is_Symbol for index in head.args[1:])
    return head.args[0] if is_general else head
