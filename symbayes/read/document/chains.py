"""The links of one chain. Each is a definition, an equation being solved, or a claim for the checker."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ...notation.general import AnyDensity, Entry, Tends, spelt
from ...notation.nodes import ZERO, Accumulation, Compare, Derivative, NoValue, contains, free, parts
from ...proof.document import Link, Question, Reading
from ...proof.record import Verdict
from . import prose
from .clauses import Clause
from .context import Context, Definition
from .events import COMPARISONS, where
from .items import Item, Unknown, Unreadable, flat
from .meaning import Meaning
from .randomness import DENSITY_LETTERS
from .readings import Made, Picks, Readings, has_symbols, is_decimal, parsed, variables_of
from .syntax import Applied, Choices, Expected, NamedAt, Statistic

Ask = Callable[[Question], tuple[Verdict, Reading | None]]
_OPERATORS = (Accumulation, Derivative, Tends, Expected, Statistic, Applied, NamedAt)
_TESTED = ("=", ":=", "=:", "propto", "<", "<=", ">", ">=")
DEFINITION, EQUATION = Verdict("given", note="a definition"), Verdict("given", note="an equation being solved")
INPUT = Verdict("given", note="an assumption")
_MAYBE_AN_EQUATION = Verdict("unchecked", note="it is no identity, but may be an equation to be solved")


@dataclass(frozen=True)
class Situation:
    """Where a clause stands."""

    words: str  # the sentence before it
    around: str  # its paragraph, the rest of its sentence, and its remarks
    is_display: bool
    scalars: frozenset[str]
    conditions: tuple[Expr, ...] = ()  # that stand beside it
    is_premise: bool = False  # ⇒ or ⇔ follows
    follows_equation: bool = False  # in the same formula
    is_incomplete: bool = False  # words or alternatives go on from it
    span: str = ""  # of the values that it sets


class Chain:
    def __init__(self, clause: Clause, situation: Situation, context: Context, ask: Ask) -> None:
        self.clause, self.situation, self.context, self._ask = clause, situation, context, ask
        self.sides, self.relations = clause.sides, clause.relations
        self.is_equation = False
        self.defined: Definition | None = None
        self._picks: list[Picks] = [{} for _ in self.sides]
        self._is_consequence = clause.lead in ("implies", "iff") and bool(context.equations) and (situation.follows_equation or not situation.words.strip() or bool(prose.SOLVING.search(situation.around)))
        self._is_solving = situation.follows_equation or self._is_consequence or bool(prose.SOLVING.search(situation.words))
        self._raw = [self._parsed(k) for k in range(len(self.sides))]
        self._variables = variables_of(self._raw[0], context, [side for side in self._raw[1:] if side is not None] + [self._raw[0] or ZERO])

    def _parsed(self, k: int) -> Expr | None:
        try:
            side, state = parsed(self.sides[k], self.context, Choices(self._picks[k]), self.situation.scalars, k == 0)
        except Unreadable:
            return None
        self.context.last_integrated = state.integrated[-1] if state.integrated else self.context.last_integrated
        return side

    def links(self) -> Iterator[Link]:
        earlier: frozenset[Symbol] = frozenset()
        naming: tuple[Verdict, Made | None] | None = None
        for k, relation in enumerate(self.relations):
            if relation.text not in _TESTED and not (relation.text == "approx" and is_decimal(self.sides[k + 1])):
                continue
            start, readings = time.perf_counter(), self._readings(k, earlier)
            is_naming = k == 0 and relation.text in ("=", ":=", "propto") and self._target() is not None
            verdict, reading = self._named(readings) if is_naming else self._claimed(k, readings)
            made = next((each for each in readings.made if each.reading is reading), None)
            if made and verdict.outcome == "verified":
                self._learn_from(k, made)
            if is_naming and not self.is_equation and (verdict.outcome != "unchecked" or self._raw[0].func in (Symbol, Applied)):
                naming = (verdict, made)
            for each in readings.made[:1]:
                earlier |= free(Tuple(each.reading.assertion.statement.lhs, each.reading.assertion.statement.rhs))
            yield Link(relation.place, relation.text, verdict, reading, time.perf_counter() - start)
        if naming:
            self._define(*naming)
        if any(relation.text == "propto" for relation in self.relations) and self._variables:
            self.context.last_variables = self._variables[0]
        self.context.seen.update(*(free(side) for side in self._raw if side is not None))

    def anticipate(self) -> None:
        """Take in a new name or an equation that explains an earlier formula. Its links are judged in their turn."""
        if self.relations[0].text not in ("=", ":=", "propto"):
            return
        if (target := self._target()) is not None:
            if self._is_new(target[0]) or (self.situation.span == "formula" and target[0].is_Symbol):
                self._define(DEFINITION, None)
        elif len(self.relations) == 1 and self.relations[0].text == "=":
            with suppress(Unreadable):
                readings = self._readings(0, frozenset())
                if has_symbols(readings.first()) and self._asked(readings, INPUT)[0] == INPUT:
                    self._as_equation(0, INPUT)

    def _is_new(self, name: Expr) -> bool:
        return self.context.definition_of(name) is None and (isinstance(name, Symbol | Entry) or not self._has_meaning(name))

    def _learn_from(self, k: int, made: Made) -> None:
        own = {id(item) for item in flat(self.sides[k + 1])}
        self._picks[k + 1] = {key: option for key, option in made.picks.items() if key in own}
        if any(self._picks[k + 1].values()):
            self._raw[k + 1] = self._parsed(k + 1)
        if made.picks.get("variable"):
            self._variables = [made.reading.assertion.variables]
        if sum(contains(side, (Expected, Applied, Statistic)) for side in self._raw[k : k + 2] if side is not None) == 1:
            for law in made.laws:
                law.is_confirmed = True

    def _readings(self, k: int, earlier: frozenset[Symbol]) -> Readings:
        op = self.relations[k].text.strip(":")
        head, around = self._raw[0], self.situation.around
        name = getattr(head, "name", "")
        doubt = ""
        if self.situation.is_incomplete and k == len(self.relations) - 1:
            doubt = "the formula goes on in words"
        elif prose.FALSEHOOD.search(around) or (op[0] in "<>" and prose.ASYMPTOTIC.search(around)):
            doubt = "it does not hold as it stands, but the words around it may qualify it"
        elif (note := self.relations[k].style) and not any(mark in note for mark in ("ref", "(", "def")) and len(note) < 12:
            doubt = "the mark on the relation may change its meaning"
        is_logarithmic = isinstance(head, sp.log) or name.lower().startswith(("ell", "l_", "ll", "log")) or name == "l"
        if op == "propto" and is_logarithmic:
            doubt = doubt or "∝ between logarithms may drop both a term and a factor"
        is_step = self._is_solving or (len(self.relations) == 1 and not contains(head or ZERO, _OPERATORS))
        sides = self.sides[k], op, self.sides[k + 1]
        return Readings(self.context, *sides, self.situation.scalars, k == 0, self._picks[k], self._variables, earlier, is_step and op == "=" and k == 0, self._is_consequence and k == 0, is_logarithmic, doubt)

    # Claims and equations

    def _claimed(self, k: int, readings: Readings) -> tuple[Verdict, Reading | None]:
        left, right, op = self._raw[k], self._raw[k + 1], readings.op
        if op == "=" and any(equation.args[::2] == (left, right) for equation, _ in self.context.equations):
            return self._as_equation(k, EQUATION), None
        if op == "=" and left is not None and right is not None and self._names_the_left(k, left, right):
            return DEFINITION, None
        try:
            first = readings.first()
        except Unreadable as error:
            if k == 0 and isinstance(error, Unknown) and (self._is_solving or self.situation.is_premise) and len(self.relations) == 1:
                return self._as_equation(k, EQUATION), None
            return Verdict("unchecked", note=str(error) if isinstance(error, Unknown) else f"it is unreadable: {error}"), None
        if_false, if_solvable = self._alternatives(k, op, first)
        verdict, reading = self._asked(readings, if_false, if_solvable)
        made = next((each for each in readings.made if each.reading is reading), first)
        if verdict.outcome == "verified" and made.reading.assertion.equation is not None and readings.is_step:
            self.is_equation = True
            self.context.equations = self.context.equations[:-1] if self._is_consequence else self.context.equations
            self._as_equation(k, verdict)
        elif verdict in (EQUATION, INPUT, _MAYBE_AN_EQUATION) or (self._is_consequence and verdict.outcome != "verified" and k == 0):
            self._as_equation(k, verdict)
        return verdict, reading

    def _asked(self, readings: Readings, if_false: Verdict | None, if_solvable: Verdict | None = None) -> tuple[Verdict, Reading | None]:
        statement = readings.first().reading.assertion.statement
        is_hedged = bool(prose.RESTRICTING.search(self.situation.around) or self.context.hedged & free(Tuple(statement.lhs, statement.rhs)))
        is_lone_bound = len(self.relations) == 1 and not any(contains(side or ZERO, _OPERATORS) for side in self._raw)
        return self._ask(Question(readings, if_false, if_solvable, is_hedged or is_lone_bound))

    def _as_equation(self, k: int, verdict: Verdict) -> Verdict:
        left, right, op = self._raw[k], self._raw[k + 1], self.relations[k].text
        if left is not None and right is not None and op in COMPARISONS:
            self.is_equation |= op == "="
            if op == "=":
                self.context.note_equation(Compare(left, "=", right), self.relations[k].place)
            else:
                self.context.assume(Compare(left, op, right), "paragraph")
        return verdict

    def _alternatives(self, k: int, op: str, first: Made) -> tuple[Verdict | None, Verdict | None]:
        """What the link is if it does not hold, and what if some value makes it hold. None: a slip."""
        situation, statement = self.situation, first.reading.assertion.statement
        is_single, note = len(self.relations) == 1, self.relations[k].style
        is_open = has_symbols(first) or contains(Tuple(statement.lhs, statement.rhs), AnyDensity)
        is_plain = not contains(self._raw[0] or ZERO, _OPERATORS) and not contains(self._raw[k + 1] or ZERO, _OPERATORS)
        has_constant = any(side is not None and side.is_Number for side in self._raw[k : k + 2])
        is_assumed = bool(prose.ASSUMING.search(situation.words[-40:] if situation.is_display else situation.words))
        is_concluded = bool(prose.CONCLUDING.search(situation.words[-60:]))
        if op == "propto" or not is_open or op == "approx":
            return None, None
        if "!" in note or "set" in note:
            return EQUATION, None
        if self._is_consequence and k == 0 and op == "=":
            return None, None
        is_whole_equation = is_single or has_constant or (k == 0 and is_plain)
        if (self._is_solving or situation.is_premise) and is_whole_equation and (has_symbols(first) or is_single):
            return (EQUATION if op == "=" else INPUT), None
        if not situation.is_display and is_single:
            if prose.SOLVING.search(situation.around[-200:]) and op == "=":
                return EQUATION, None
            if is_assumed and not is_concluded and not prose.ANNOUNCING.search(situation.words):
                return INPUT, None
            if op == "=" and has_constant:
                return (None, INPUT) if is_concluded and has_symbols(first) else (INPUT, None)
            if op != "=" or is_plain or not is_concluded:
                return Verdict("unchecked", note="it does not always hold, but may be a condition"), None
        if op != "=":
            return (INPUT if is_single and is_assumed and not is_concluded and is_plain else None), None
        if is_single and is_plain:
            return (EQUATION if self.context.equations else INPUT if is_assumed else _MAYBE_AN_EQUATION), None
        if is_single and prose.INTRODUCING.search(situation.words):
            return INPUT, None
        return None, _MAYBE_AN_EQUATION if has_constant else None

    def _names_the_left(self, k: int, left: Expr, right: Expr) -> bool:
        """… = S, or E[X] = μ where X has no law: the name on the right is being defined."""
        name, value = (right.base, sp.sqrt(left)) if right.is_Pow and right.exp == 2 else (right, left)
        is_symbol = name.is_Symbol and name not in free(left) and name not in self.context.definitions
        is_symbol = is_symbol and Meaning(self.context, Choices({}))(name) == name
        is_marked = self.relations[k].text == "=:"
        if isinstance(name, Applied) and all(slot.is_Symbol for slot in name.slots):
            is_new = not self._has_meaning(name) and (self._has_meaning(left) or not self.context.is_function(name.name))
        else:
            is_fresh = is_symbol and not self.context.is_scalar(name) and k == len(self.relations) - 1
            is_new = is_symbol and (is_marked or (isinstance(left, Expected | sp.Add) and contains(left, Expected) and k == 0 and not self._has_meaning(left)) or (is_fresh and self._is_absent(name, left)))
        if is_new:
            self.context.define(Definition(name, ((value, False),), self.relations[k].place, self.context.section))
        return bool(is_new)

    def _is_absent(self, symbol: Symbol, expr: Expr) -> bool:
        with suppress(Unreadable):
            return symbol not in free(Meaning(self.context, Choices({}))(expr))
        return True

    def _has_meaning(self, expr: Expr) -> bool:
        meaning = Meaning(self.context, Choices({"values": 1}), self.relations[0].text == "propto")
        try:
            meaning(expr)
        except Unreadable:
            return False
        return not meaning.stand_ins

    # Definitions

    def _target(self) -> tuple[Expr, Callable[[Expr], Expr]] | None:
        """The name that the first side gives, and how its value follows from the side's."""
        head, inverse = self._raw[0], (lambda value: value)
        if head is None:
            return None
        differentials = [s for s in sp.Mul.make_args(head) if s.is_Symbol and len(s.name) > 1 and s.name[0] == "d" and s.name != "delta"]
        if isinstance(head, sp.log) and isinstance(head.args[0], Applied) and not self._has_meaning(head):
            head, inverse = head.args[0], sp.exp
        elif head.is_Pow and head.exp == 2 and head.base.is_Symbol:
            head, inverse = head.base, sp.sqrt
        elif head.is_Mul and differentials:
            head, inverse = head / differentials[0], lambda value: value / differentials[0]
        if isinstance(head, Symbol | Entry):
            is_circular = self._raw[1] is not None and head in parts(self._raw[1]) and (head in free(self._raw[1]) or isinstance(head, Entry))
            return None if is_circular else (head, inverse)
        if isinstance(head, Applied) and any(isinstance(part, Applied) and signature_shape(part) == signature_shape(head) and not all(isinstance(slot, Symbol | Entry) for slot in part.slots) for part in parts(self._raw[1] or ZERO)):
            return None  # f(x) = f(−x)
        if isinstance(head, Applied) and all(role.is_Symbol or isinstance(role, Entry) or (role.is_Pow and role.base.is_Symbol) for role in head.slots):
            return head, inverse
        is_opaque = isinstance(head, Applied | Expected | Statistic | Derivative) or (head.is_Add and all(contains(t, Expected) for t in head.args) and len(flat(self.sides[0])) < 12 and self.sides[0][0].kind == "word" and len(self.sides[0]) <= 4 and self.sides[0][0].text != "E")
        is_opaque &= not (isinstance(head, Derivative) and self.context.is_function(getattr(head.args[0], "name", "")))
        if is_opaque and not self._has_meaning(head) and not (self._raw[1] is not None and self._raw[1].is_Symbol):
            return head, inverse
        return None

    def _named(self, readings: Readings) -> tuple[Verdict, Reading | None]:
        """The first link of a chain that starts with a name."""
        name, context = self._target()[0], self.context  # type: ignore[index]
        known, right = context.definition_of(name), self._raw[1]
        if right is None:
            broken = [item.text for item in flat(self.sides[1]) if item.kind == "unreadable" and "not known" not in item.text]
            if broken or known or (not name.is_Symbol and self._has_meaning(name)):
                return self._claimed(0, readings)
        is_letter = isinstance(name, Symbol | Entry)
        if right is None or self.relations[0].text == ":=" or self.situation.conditions and known and known.place in {i.place for i in self.clause.items[:1]}:
            return DEFINITION, None
        if (known and known.forms[0][0] == right and known.origin == "text") or (is_letter and not known and not self._is_unknown(name, right) and self._is_absent(name, right)):
            return DEFINITION, None
        if is_letter and right.is_Number and not self._is_solving and not (known and known.origin == "comment") and len(self.relations) == 1:
            return DEFINITION, None
        try:
            first = readings.first()
        except Unreadable as error:
            return (Verdict("unchecked", note=str(error)) if known and known.origin == "comment" else DEFINITION), None
        is_new = not is_letter and not self._has_meaning(name)
        if is_new and isinstance(name, Applied):
            return (self._as_equation(0, EQUATION) if self._is_solving and right.is_Number else DEFINITION), None
        if not is_letter and not is_new and right.is_Number and not (known and known.origin == "comment") and not self.situation.conditions and (known or first.laws or not self.situation.is_display):
            return self._claimed(0, readings)
        if is_new and not self._has_meaning(right) and not prose.DEFINING.search(self.situation.words):
            return self._claimed(0, readings)
        if not is_letter and (self._is_solving or self.situation.is_premise) and (right.is_Number or not isinstance(name, Applied) or getattr(right, "name", None) == name.name):
            return self._claimed(0, readings)
        return self._asked(readings, self._if_it_differs(name, known, first, is_new))

    def _is_unknown(self, letter: Expr, value: Expr) -> bool:
        """Whether this may be the solution of an equation that the text has imposed."""
        return bool(self.context.equations) and (self._is_solving or (self.situation.is_display and not value.is_Number))

    def _if_it_differs(self, name: Expr, known: Definition | None, first: Made, is_new: bool) -> Verdict | None:
        """A name that has a meaning already may be getting a new one, or a special value."""
        words, is_display = self.situation.words, self.situation.is_display
        if self._is_consequence and not self.situation.is_incomplete:
            return None
        if known and known.origin == "comment" and (is_display or not name.is_Symbol) and not prose.PASSING.search(words):
            return None
        if is_new or not isinstance(name, Applied) and not (name.is_Symbol and "(" in name.name):
            return EQUATION if self._is_solving else DEFINITION
        statement = first.reading.assertion.statement
        is_alike = free(statement.lhs) == free(statement.rhs) and is_display and not first.reading.doubt
        if known is None and first.laws:
            family = first.laws[0].family.lower()[:4]
            is_its_own = bool(family) and family in words.lower() or name.name[0] == "M" or len(name.slots) > 1
            return None if is_alike and is_its_own and not prose.RESTARTING.search(words[-25:]) and "standard" not in words else DEFINITION
        if known is None or prose.DEFINING.search(words[-30:]) or not is_display or known.origin == "context" or known.section != self.context.section or self.situation.conditions:
            return DEFINITION
        if is_alike and prose.CONTINUING.search(words) and not prose.RESTARTING.search(words):
            return None
        if not (prose.CONTINUING.search(words) or prose.CONCLUDING.search(words)):
            return DEFINITION
        return Verdict("unchecked", note=f"it differs from line {known.place.line}, and was taken for a new definition")

    def _define(self, verdict: Verdict, made: Made | None) -> None:
        (name, inverse), context, situation = self._target(), self.context, self.situation  # type: ignore[misc]
        known, is_letter = context.definition_of(name), isinstance(name, Symbol | Entry)
        forms, is_kernel = [], False
        for relation, side in zip(self.relations, self._raw[1:], strict=True):
            if relation.text not in ("=", ":=", "=:", "propto"):
                break
            is_kernel |= relation.text == "propto"
            if side is not None and name not in (free(side) if name.is_Symbol else parts(side)):
                forms.append((self._where_it_applies(name, inverse(side), known), is_kernel))
        if not forms:
            context.reopened.add(getattr(name, "name", ""))
            context.described[spelt(name) if name.is_Symbol else ""] = context.section
            return
        is_restated = verdict.outcome == "verified" and known is not None and made is not None and made.reading.assertion.equation is None
        if known and ([form for form, _ in forms] == [form for form, _ in known.forms] or (known.origin == "comment" and verdict.outcome != "given")):
            return
        if verdict.outcome == "verified" and not is_letter and not (made and made.is_general and (known or made.laws or name.args[1])):
            return
        if name.is_Symbol and not known and not self._is_absent(name, forms[0][0]):
            return
        is_variable = name in context.ranged or any(name in d.head.slots for f in context.functions.values() for d in f.values())
        is_said = prose.DEFINING.search(situation.words) or self.relations[0].text == ":="
        is_special = not free(forms[0][0]) and not contains(forms[0][0], _OPERATORS) or self._is_solving or situation.span or is_variable
        is_value = is_letter and bool(is_special or (known and not is_said) or (name in context.seen and not is_said))
        if is_restated and known:
            is_value = known.is_value
        variables = self._variables[0] if self._variables else ()
        self.defined = Definition(name, tuple(forms), self.relations[0].place, context.section, is_value, "text", variables, known, is_restated, situation.span)
        context.define(self.defined)
        if verdict.outcome == "verified" and made and made.reading.assertion.equation is not None:
            self.is_equation = True

    def _where_it_applies(self, name: Expr, value: Expr, known: Definition | None) -> Expr:
        """f(x) = …, x > 0. Elsewhere a density is 0, and another function is what an earlier case has said."""
        own = [c for c in self.situation.conditions if isinstance(name, Applied) and free(c) & set(name.slots) and isinstance(c, Compare)]
        if not own:
            return value
        is_density = name.name.partition("_")[0] in DENSITY_LETTERS
        is_next_case = known is not None and self.clause.lead in ("row", "stop", "and")
        return where(own, value, known.forms[-1][0] if known and is_next_case else ZERO if is_density else NoValue())


def signature_shape(call: Applied) -> tuple[object, ...]:
    """The name and what follows the bar. A function that is so on both sides is not being defined."""
    return call.args[0], call.args[1], call.args[3], len(call.args[2].args)


def scalars_in(items: list[Item]) -> frozenset[str]:
    """The letters that stand somewhere in a formula with no bracket after them."""
    found: set[str] = set()
    for k, item in enumerate(items):
        after = items[k + 1] if k + 1 < len(items) else None
        is_bare = after is None or not (after.is_a("group", "(", "[") or after.is_a("sign", "_", "'", "^", "|"))
        is_script = k > 0 and items[k - 1].is_a("sign", "^", "_") or k > 0 and (items[k - 1].is_a("sign", "partial") or items[k - 1].is_a("letter", "d") or items[k - 1].kind == "accent")
        found |= {item.text} if item.kind == "letter" and is_bare and not is_script else scalars_in(list(item.items)) if not (k and items[k - 1].kind == "accent") else set()
    return frozenset(found)
