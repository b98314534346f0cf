"""Every way to read one link, as assertions for the checker, each with the reasons to doubt it."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ...notation.general import is_sample, put
from ...notation.nodes import Integral, free, parts
from ...notation.printer import GREEK
from ...proof.document import Assertion, Reading
from ...proof.statements import Relation
from . import doubts, expectations, premises, prose
from .context import Context, Distribution
from .grammar import parsed
from .items import Item, Unknown, Unreadable
from .meaning import Meaning
from .rounding import rounded
from .syntax import Applied, Choices, Unstated, letter_of

_MOST_READINGS = 24
_CONSTANTS = frozenset(map(Symbol, ("const", "constant", "C")))
_NO_VARIABLE = "it is not clear what ∝ is in; add `variable theta`"
Picks = dict[Hashable, int]
Variables = tuple[Symbol, ...]


@dataclass
class Made:
    """A reading, with what went into it."""

    reading: Reading
    picks: Picks
    stand_ins: int
    laws: list[Distribution]

    @property
    def sides(self) -> Expr:
        return Tuple(self.reading.assertion.statement.lhs, self.reading.assertion.statement.rhs)

    @property
    def is_solved(self) -> bool:
        return self.reading.assertion.equation is not None


@dataclass
class Readings:
    context: Context
    left: Sequence[Item]
    op: str
    right: Sequence[Item]
    scalars: frozenset[str]
    words: str  # around it
    is_first: bool  # of its chain
    pinned: Picks  # how the left side was read when the link before was verified
    variables: list[Variables]  # what ∝ may be in
    earlier: frozenset[Symbol]  # the symbols of the sides before
    is_step: bool  # in solving an equation
    is_consequence: bool  # of the latest equation, by ⇒ or ⇔
    is_logarithmic: bool
    drops_terms: bool  # the words say so of an equality
    doubt: str
    made: list[Made] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._rest = self._all()

    def first(self) -> Made:
        """Raises `Unreadable` if there is no reading at all."""
        if not self.made and next(self._rest, None) is None:
            raise Unreadable("it has no reading")
        return self.made[0]

    def __iter__(self) -> Iterator[Reading]:
        yield from [made.reading for made in self.made]
        yield from self._rest

    def _all(self) -> Iterator[Reading]:
        """Those that depart least from the likeliest come first, and before all the one with the special values."""
        queue: deque[Picks] = deque([{}])
        tried: set[frozenset[tuple[Hashable, int]]] = set()
        trouble: Unreadable | None = None
        for _ in range(_MOST_READINGS):
            if not queue:
                break
            choices = Choices(self.pinned | (picks := queue.popleft()))
            choices.doubts += filter(
                None, (self.doubt, "" if self.made or set(picks) == {"values"} else str(trouble or ""))
            )
            try:
                self.made.append(self._made(choices))
                yield self.made[-1].reading
            except Unreadable as error:
                trouble = trouble or error
            for key in sorted((key for key in choices.met if key not in choices.picked), key=lambda k: k != "equation"):
                for other in (picks | {key: option} for option in range(1, choices.met[key])):
                    if frozenset(other.items()) not in tried:
                        tried.add(frozenset(other.items()))
                        (queue.appendleft if key == "values" and not picks else queue.append)(other)
        if trouble and not self.made:
            raise trouble

    def _made(self, choices: Choices) -> Made:
        context = self.context
        raw_left = parsed(self.left, context, choices, self.scalars, self.is_first)
        raw = Tuple(raw_left, parsed(self.right, context, choices, self.scalars, notes_integrals=False))
        meaning = Meaning(context, choices, self.op == "propto")
        meaning.antiderivative = _antiderivative(*raw.args) or _antiderivative(*raw.args[::-1])
        meaning.random.is_on_unit = any(isinstance(p, Integral) and p.args[2:] == (0, 1) for p in parts(raw))
        meaning.random.is_marginal = bool(prose.MARGINAL.search(self.words[-80:]))
        meaning.random.coupling = expectations.coupling(context, raw)
        is_shifted = self._adds_a_constant(raw) or bool(self.drops_terms and self.variables and choices.pick("shifted"))
        variables = self._variables(choices) if self.op == "propto" or is_shifted else ()
        equation, root = premises.equation_for(raw, meaning, self.is_step, self.is_consequence)
        left, right = meaning(raw, frozenset(variables)).args
        if left == right == 0 and 0 not in raw.args and meaning.has_values:
            raise Unreadable("the special values leave nothing to test")
        equation = equation and premises.in_the_unknown_of(equation, left, right)
        link = Relation(left, self.op, right)
        choices.excuses += ["its undefined function is positive and rising"] * (
            meaning.has_any_function and self.op[0] in "<>"
        )
        is_up_to_a_constant = is_shifted or meaning.antiderivative is not None
        if is_up_to_a_constant:
            left, right = (
                side - sp.Add(*_CONSTANTS.intersection(side.args if side.is_Add else ())) for side in (left, right)
            )
        known = context.functions.get(raw_left.name, {}).values() if isinstance(raw_left, Applied) else ()
        is_directed = any(each.origin == "comment" for each in known)  # so that none of its symbols is in doubt
        kept = Tuple(left, right) if is_directed else right
        self._doubt(Relation(left, "propto" if is_shifted else self.op, kept), equation, choices)
        if is_shifted or (self.op == "propto" and self.is_logarithmic and choices.pick("additive")):
            link = Relation(sp.exp(left), "propto", sp.exp(right))
        if link.op == "propto" and not set(variables) & free(Tuple(left, right)):
            raise Unknown(_NO_VARIABLE)
        choices.doubts += doubts.of_laws(raw, meaning.random.used, context)
        choices.doubts += doubts.of_names(raw, Tuple(left, right), meaning.random.held, context)
        symbols = free(Tuple(left, right, raw, *filter(None, [equation])))
        conditions = premises.conditions_on(symbols, meaning, self.op[0] in "<>")
        if (variable := meaning.antiderivative) is not None:  # both sides change by as much between two points
            start = {variable: Symbol(f"{variable.name}_from")}
            link = Relation(left - put(left, start), link.op, right - put(right, start))
            conditions += [put(condition, start) for condition in conditions if variable in free(condition)]
        link = rounded(link, self.left, self.right, choices)
        ranged = frozenset(s for s in symbols if s in context.ranged).union(*map(free, conditions))
        reading = Reading(
            Assertion(link, tuple(conditions), variables, ranged, equation, root),
            tuple(meaning.using),
            next(iter(choices.doubts), ""),
            next(iter(choices.excuses), ""),
            not meaning.has_left_out_values and (equation is not None or "equation" not in choices.met),
        )
        picks = {key: choices.picked.get(key, 0) for key in choices.met}
        return Made(reading, picks, meaning.stand_ins, meaning.random.used)

    def _adds_a_constant(self, raw: Expr) -> bool:
        """log p = … + const says that p ∝ exp(…)."""
        left, right = (
            {term.name for term in side.args if term.is_Symbol} if side.is_Add else set() for side in raw.args
        )
        is_new = {name for name in right - {s.name for s in free(raw.args[0])} if Symbol(name) not in self.context.seen}
        has_constant = (left | right) & {"const", "constant"} or is_new & {"C", "c"}
        return self.op == "=" and bool(self.variables and has_constant)

    def _variables(self, choices: Choices) -> Variables:
        if not self.variables:
            raise Unknown(_NO_VARIABLE)
        return self.variables[choices.pick("variable", len(self.variables), "∝ is in another variable")]

    def _doubt(self, link: Relation, equation: Expr | None, choices: Choices) -> None:
        if equation is not None and self.is_step:  # solving moves symbols across, and cancels them
            link = Relation(equation, "=", Tuple(link.lhs, link.rhs, equation))
        else:
            choices.doubts += doubts.of_numbers(link, self.left, self.right)
        earlier = self.earlier | (frozenset() if equation is None else free(equation))
        choices.doubts += doubts.of_one_sided(link, self.context, earlier, self.is_first)
        choices.doubts += doubts.of_shape(link, self.words)


def _antiderivative(side: Expr, other: Expr) -> Symbol | None:
    """∫ f dx is an antiderivative where x is free on the other side."""
    for term in sp.Add.make_args(side):
        for factor in sp.Mul.make_args(term):
            is_indefinite = isinstance(factor, Integral) and factor.args[2] == Unstated("none")
            if is_indefinite and factor.args[1] in free(other) - free(term):
                return factor.args[1]
    return None


def variables_of(sides: Sequence[Expr | None], context: Context) -> list[Variables]:
    """What ∝ may be in: a parameter where the first side has one, and else what stands before its bar."""
    present = frozenset().union(*(free(side) for side in sides if side is not None))
    if set(context.variables) & present:
        return [context.variables]
    head = next((part for part in reversed(parts(sides[0] or Tuple())) if isinstance(part, Applied)), None)
    if head is None:
        return [each for each in (context.last_variables, (Symbol("theta"),)) if set(each) & present][:1]
    before, after = (
        tuple(s for slot in slots.args for s in sorted(free(slot), key=str) if not is_sample(s))
        for slots in head.args[2:]
    )
    first, second = (tuple(s for s in each if letter_of(s.name) in GREEK) for each in (before, after))
    if first:
        return [first]
    singles = [(s,) for s in before[::-1] if len(before) > 1 and not after]
    return [each for each in ((second, before) if second else (before, after, *singles)) if each]
