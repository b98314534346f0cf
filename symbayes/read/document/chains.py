"""The links of one chain. Each is a definition, an equation being solved, or a claim for the checker."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import sympy as sp
from sympy import Expr, Symbol

from ...notation.nodes import Compare, contains, free
from ...proof.document import Link, Question, Reading
from ...proof.record import Verdict
from . import prose, roles
from .clauses import Clause
from .context import Context, Definition
from .events import COMPARISONS
from .grammar import parsed
from .items import Unknown, Unreadable, flat
from .naming import DEFINING_RELATIONS, Naming, names_the_left
from .readings import Made, Picks, Readings, variables_of
from .roles import DEFINITION, EQUATION, INPUT, MAYBE_AN_EQUATION, Situation
from .rounding import is_decimal
from .syntax import Applied, Choices, Expected, Statistic

Ask = Callable[[Question], tuple[Verdict, Reading | None]]
_TESTED = (*DEFINING_RELATIONS, "<", "<=", ">", ">=")


class Chain:
    def __init__(self, clause: Clause, situation: Situation, context: Context, ask: Ask) -> None:
        self.clause, self.situation, self.context, self._ask = clause, situation, context, ask
        self.sides, self.relations = clause.sides, clause.relations
        self.is_equation = False
        self.defined: Definition | None = None
        goes_on = situation.follows_equation or not situation.words.strip() or prose.SOLVING.search(situation.around)
        self.is_consequence = bool(clause.lead in ("implies", "iff") and context.equations and goes_on)
        self.is_solving = bool(
            situation.follows_equation or self.is_consequence or prose.SOLVING.search(situation.words)
        )
        self._drops_terms = bool(prose.DROPPING.search(situation.around[-300:]))
        self._picks: list[Picks] = [{} for _ in self.sides]
        self._integrated = context.last_integrated
        self.raw = [self._parsed(k) for k in range(len(self.sides))]
        self.variables = variables_of(self.raw, context)

    def _parsed(self, k: int) -> Expr | None:
        with suppress(Unreadable):
            return parsed(self.sides[k], self.context, Choices(self._picks[k]), self.situation.scalars, k == 0)
        return None

    def links(self) -> Iterator[Link]:
        context, naming = self.context, Naming.of(self)
        earlier: frozenset[Symbol] = frozenset()
        opening: tuple[Verdict, Made | None] | None = None
        context.last_integrated = self._integrated
        for k, relation in enumerate(self.relations):
            if relation.text not in _TESTED and not (relation.text == "approx" and is_decimal(self.sides[k + 1])):
                continue
            start, readings = time.perf_counter(), self._readings(k, earlier)
            verdict, reading = naming.judged(readings) if naming and k == 0 else self.claimed(k, readings)
            made = next((each for each in readings.made if each.reading is reading), None)
            if made and verdict.outcome == "verified":
                self._learn_from(k, made)
            if k == 0 and not self.is_equation:
                opening = verdict, made
            earlier = earlier.union(*(free(each.sides) for each in readings.made[:1]))
            yield Link(relation.place, relation.text, verdict, reading, time.perf_counter() - start)
        if naming and opening and (opening[0].outcome != "unchecked" or isinstance(naming.name, Symbol | Applied)):
            self.defined = naming.define(*opening)
            self.is_equation |= bool(opening[1] and opening[1].is_solved and opening[0].outcome == "verified")
        if self.variables and any(relation.text == "propto" for relation in self.relations):
            context.last_variables = self.variables[0]
        self._parsed(len(self.sides) - 1)  # for the variable of its last integral
        context.seen.update(*(free(side) for side in self.raw if side is not None))

    def anticipate(self) -> None:
        """Take in a new name or an equation that explains an earlier formula. Its links are judged in their turn."""
        if naming := Naming.of(self):
            if naming.is_new or (self.situation.span == "formula" and naming.is_letter):
                self.defined = naming.define(DEFINITION, None)
        elif [relation.text for relation in self.relations] == ["="]:
            with suppress(Unreadable):
                readings = self._readings(0, frozenset())
                if free(readings.first().sides) and self.asked(readings, INPUT)[0] == INPUT:
                    self.impose(0, INPUT)

    def _learn_from(self, k: int, made: Made) -> None:
        """A verified link settles how its right side is read, and what the arguments of its laws mean."""
        own = {id(item) for item in flat(self.sides[k + 1])}
        self._picks[k + 1] = {key: option for key, option in made.picks.items() if key in own}
        if any(self._picks[k + 1].values()):
            self.raw[k + 1] = self._parsed(k + 1)
        uses = [contains(side, (Expected, Applied, Statistic)) for side in self.raw[k : k + 2] if side is not None]
        for law in made.laws if sum(uses) == 1 else ():
            law.is_confirmed = True

    def _readings(self, k: int, earlier: frozenset[Symbol]) -> Readings:
        op, head = self.relations[k].text.strip(":"), self.raw[0]
        name = getattr(head, "name", "").lower()
        is_logarithmic = isinstance(head, sp.log) or name == "l" or name.startswith(("ell", "l_", "ll", "log"))
        is_step = k == 0 and op == "=" and (self.is_solving or (len(self.relations) == 1 and roles.is_plain(head)))
        return Readings(
            self.context,
            self.sides[k],
            op,
            self.sides[k + 1],
            self.situation.scalars,
            self.situation.around,
            is_first=k == 0,
            pinned=self._picks[k],
            variables=self.variables,
            earlier=earlier,
            is_step=is_step,
            is_consequence=self.is_consequence and k == 0,
            is_logarithmic=is_logarithmic,
            drops_terms=op == "=" and self._drops_terms,
            doubt=self._doubt(k, is_logarithmic),
        )

    def _doubt(self, k: int, is_logarithmic: bool) -> str:
        relation, around = self.relations[k], self.situation.around
        if self.situation.is_incomplete and k == len(self.relations) - 1:
            return "the formula goes on in words"
        if prose.FALSEHOOD.search(around) or (relation.text[0] in "<>" and prose.ASYMPTOTIC.search(around)):
            return "it does not hold as it stands, but the words around it may qualify it"
        if relation.text == "=" and not is_logarithmic and self._drops_terms:
            return "the words say that a constant has been dropped"
        if 0 < len(relation.style) < 12 and not any(mark in relation.style for mark in ("ref", "(", "def")):
            return "the mark on the relation may change its meaning"
        return "∝ between logarithms may drop a term and a factor" * (relation.text == "propto" and is_logarithmic)

    def claimed(self, k: int, readings: Readings) -> tuple[Verdict, Reading | None]:
        context = self.context
        if readings.op == "=" and any(list(each.args[::2]) == self.raw[k : k + 2] for each, _ in context.equations):
            return self.impose(k, EQUATION), None
        if readings.op == "=" and names_the_left(self, k):
            return DEFINITION, None
        try:
            first = readings.first()
        except Unknown as error:
            is_solved = len(self.relations) == 1 and (self.is_solving or self.situation.is_premise)
            return self.impose(k, EQUATION) if is_solved else Verdict("unchecked", note=str(error)), None
        except Unreadable as error:
            return Verdict("unchecked", note=f"it is unreadable: {error}"), None
        verdict, reading = self.asked(readings, *roles.of_claim(self, k, first))
        is_next_step = readings.is_step and reading is not None and reading.assertion.equation is not None
        if verdict.outcome == "verified" and is_next_step and self.is_consequence:
            context.equations.pop()
        is_imposed = verdict in (EQUATION, INPUT, MAYBE_AN_EQUATION)
        if is_imposed or (is_next_step if verdict.outcome == "verified" else readings.is_consequence):
            self.impose(k, verdict)
        return verdict, reading

    def asked(
        self, readings: Readings, if_false: Verdict | None, if_solvable: Verdict | None = None
    ) -> tuple[Verdict, Reading | None]:
        is_hedged = prose.RESTRICTING.search(self.situation.around) or self.context.hedged & free(
            readings.first().sides
        )
        is_lone_bound = len(self.relations) == 1 and roles.is_plain(*self.raw)
        is_imposed = if_false in (EQUATION, INPUT) or (
            if_false == DEFINITION and isinstance(self.raw[0], Symbol) and "(" not in self.raw[0].name
        )
        return self._ask(Question(readings, if_false, if_solvable, bool(is_hedged or is_lone_bound), is_imposed))

    def impose(self, k: int, verdict: Verdict) -> Verdict:
        """Later links may rest on this one."""
        (left, right), relation = self.raw[k : k + 2], self.relations[k]
        if left is not None and right is not None and relation.text == "=":
            self.is_equation = True
            self.context.note_equation(Compare(left, "=", right), relation.place)
        elif left is not None and right is not None and relation.text in COMPARISONS:
            self.context.assume(Compare(left, relation.text, right), "paragraph")
        return verdict
