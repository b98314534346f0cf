"""Chains that start or end with a name, and the definitions that they leave."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ...notation.general import Entry
from ...notation.nodes import ZERO, Compare, Derivative, NoValue, contains, free, parts
from ...proof.document import Reading
from ...proof.record import Verdict
from . import prose, roles
from .context import Context, Definition
from .events import where
from .items import Unreadable, flat
from .meaning import Meaning
from .readings import Made, Readings
from .roles import DEFINITION, EQUATION
from .syntax import DENSITY_LETTERS, Applied, Choices, Expected, Statistic

if TYPE_CHECKING:
    from .chains import Chain

DEFINING_RELATIONS = ("=", ":=", "=:", "propto")


def has_meaning(expr: Expr, context: Context, is_proportional: bool = False) -> bool:
    meaning = Meaning(context, Choices({"values": 1}), is_proportional)
    try:
        meaning(expr)
    except Unreadable:
        return False
    return not meaning.stand_ins


def _is_absent(symbol: Expr, expr: Expr, context: Context) -> bool:
    with suppress(Unreadable):
        return symbol not in free(Meaning(context, Choices({}))(expr))
    return True


def _is_at_letters(call: Expr) -> bool:
    return all(isinstance(slot.base if slot.is_Pow else slot, Symbol | Entry) for slot in call.slots)


@dataclass
class Naming:
    """The name that a chain's first side gives, and how its value follows from that side's."""

    chain: Chain
    name: Expr
    inverse: Callable[[Expr], Expr]

    @staticmethod
    def of(chain: Chain) -> Naming | None:
        head, right, context = chain.raw[0], chain.raw[1] or ZERO, chain.context
        if head is None or chain.relations[0].text not in ("=", ":=", "propto"):
            return None
        differential = next((s for s in sp.Mul.make_args(head) if s.is_Symbol and s.name.startswith("d(")), 1)
        inverse: Callable[[Expr], Expr] = lambda value: value / differential  # noqa: E731
        if isinstance(head, sp.log) and isinstance(head.args[0], Applied) and not has_meaning(head, context):
            head, inverse = head.args[0], sp.exp
        elif head.is_Pow and head.exp == 2 and head.base.is_Symbol:
            head, inverse = head.base, sp.sqrt
        elif head.is_Pow and head.exp == sp.S.Half and getattr(head.base, "name", "").endswith("^2"):
            head, inverse = head.base, lambda value: value**2
        elif head.is_Mul:
            head /= differential
        if isinstance(head, Symbol | Entry):
            is_name = head not in (free(right) if head.is_Symbol else parts(right))
        elif isinstance(head, Applied) and _is_at_letters(head):  # but f(x) = f(−x) defines nothing
            calls = (part for part in parts(right) if isinstance(part, Applied) and not _is_at_letters(part))
            is_name = not any((*call.args[:2], call.args[3]) == (*head.args[:2], head.args[3]) for call in calls)
        else:
            is_name = _is_one_quantity(chain, head) and not right.is_Symbol and not has_meaning(head, context)
        return Naming(chain, head, inverse) if is_name else None

    @property
    def is_letter(self) -> bool:
        return isinstance(self.name, Symbol | Entry)

    @property
    def is_new(self) -> bool:
        context, is_proportional = self.chain.context, self.chain.relations[0].text == "propto"
        if self.is_letter:
            return context.definition_of(self.name) is None
        is_defined = isinstance(self.name, Applied) and self.name.args[1] and self.name.name in context.functions
        return not is_defined and not has_meaning(self.name, context, is_proportional)

    def judged(self, readings: Readings) -> tuple[Verdict, Reading | None]:
        """The first link: a definition, unless the name has a meaning to be held against."""
        chain, name, right = self.chain, self.name, self.chain.raw[1]
        context, situation, known = chain.context, chain.situation, chain.context.definition_of(self.name)
        is_new, is_directed = self.is_new, known is not None and known.origin == "comment"
        if right is None:
            is_broken = any(i.kind == "unreadable" and "not known" not in i.text for i in flat(chain.sides[1]))
            return (DEFINITION, None) if is_new and not is_broken else chain.claimed(0, readings)
        if chain.relations[0].text == ":=" or (known and not is_directed and known.forms[0][0] == right):
            return DEFINITION, None
        if self.is_letter:
            may_be_solved = context.equations and (chain.is_solving or (situation.is_display and not right.is_Number))
            is_value = right.is_Number and len(chain.relations) == 1 and not is_directed
            if not may_be_solved and (is_value or (is_new and _is_absent(name, right, context))):
                return DEFINITION, None
        elif is_new and right == 0 and isinstance(name, Derivative):
            return chain.impose(0, EQUATION), None
        elif is_new and isinstance(name, Applied):
            return (chain.impose(0, EQUATION) if chain.is_solving and right.is_Number else DEFINITION), None
        try:
            first = readings.first()
        except Unreadable as error:
            return Verdict("unchecked", note=str(error)) if is_directed else DEFINITION, None
        if not self.is_letter and self._is_claim(right, known, first, is_new):
            return chain.claimed(0, readings)
        return chain.asked(readings, roles.of_name(chain, name, known, first))

    def _is_claim(self, right: Expr, known: Definition | None, first: Made, is_new: bool) -> bool:
        """f(x) = 0 for a known f, or a statement about every law, gives no name a meaning."""
        chain, situation = self.chain, self.chain.situation
        is_solvable = (
            right.is_Number or not isinstance(self.name, Applied) or getattr(right, "name", "") == self.name.name
        )
        if is_solvable and (chain.is_solving or situation.is_premise):
            return True
        if self._is_evaluated():
            return True
        if is_new:
            return not has_meaning(right, chain.context) and not prose.DEFINING.search(situation.words)
        return right.is_Number and not situation.conditions and bool(known or first.laws or not situation.is_display)

    def _is_evaluated(self) -> bool:
        """f′(x) of a defined f, or f(m) at one of the constants of its definition."""
        context, name = self.chain.context, self.name
        if not isinstance(name, Applied) or not (known := context.functions.get(name.name)):
            return False
        base = next((each for each in reversed(known.values()) if each.head.args[1] == 0), None)
        if base is None or name.args[3] != base.head.args[3]:
            return False
        constants = free(base.forms[0][0]) - set(base.head.slots)
        others = set(name.slots) - set(base.head.slots)
        is_special = any(s in constants or s in context.definitions or "_hat" in getattr(s, "name", "") for s in others)
        return bool(name.args[1]) or (
            is_special and base.section == context.section and name.name not in DENSITY_LETTERS
        )

    def define(self, verdict: Verdict, made: Made | None) -> Definition | None:
        chain, name, context = self.chain, self.name, self.chain.context
        known, is_verified = context.definition_of(name), verdict.outcome == "verified" and made is not None
        if not (forms := self._forms(known)):
            context.reopened.add(getattr(name, "name", ""))
            context.described[getattr(name, "name", "")] = context.section
            return None
        is_directed = known is not None and known.origin == "comment"
        if known and (forms == known.forms or (is_directed and verdict.outcome in ("refuted", "unchecked"))):
            return None
        if made and is_verified and not self.is_letter:
            is_general = not (made.is_solved or made.picks.get("values"))
            if not (is_general and (known or made.laws or name.args[1])):
                return None
        if name.is_Symbol and not known and not _is_absent(name, forms[0][0], context):
            return None
        is_restated = bool(made and (known or made.laws) and is_verified and not made.is_solved)
        is_value = known.is_value if known and is_restated else self.is_letter and self._is_value(forms[0][0], known)
        variables, place = chain.variables[0] if chain.variables else (), chain.relations[0].place
        span = chain.situation.span
        definition = Definition(
            name, forms, place, context.section, is_value, "text", variables, known, is_restated, span
        )
        context.define(replace(definition, origin="comment") if is_directed and is_restated else definition)
        if known and isinstance(name, Applied) and not (is_restated or is_directed):
            context.outdate_values()  # it is a new example, or one more piece of the function
            context.reopened.update([name.name] * bool(prose.IN_A_RANGE.search(chain.situation.words)))
        if known and not known.is_value and is_value and not is_restated and contains(known.forms[0][0], Entry):
            context.note_equation(Compare(known.forms[0][0], "=", forms[0][0]), place)  # S = 3 restricts the sample
        return definition

    def _forms(self, known: Definition | None) -> tuple[tuple[Expr, bool], ...]:
        forms, is_kernel = [], False
        for relation, side in zip(self.chain.relations, self.chain.raw[1:], strict=True):
            if relation.text not in DEFINING_RELATIONS:
                break
            is_kernel |= relation.text == "propto"
            if side is not None and self.name not in (free(side) if self.name.is_Symbol else parts(side)):
                forms.append((self._where_it_applies(self.inverse(side), known), is_kernel))
        is_slope = isinstance(self.name, Derivative) or (isinstance(self.name, Applied) and self.name.args[1])
        return tuple(forms[:-1] if is_slope and len(forms) > 1 and forms[-1][0] == 0 else forms)  # ℓ′ = … = 0 is solved

    def _where_it_applies(self, value: Expr, known: Definition | None) -> Expr:
        """f(x) = …, x > 0. Elsewhere a density is 0, and another function is what an earlier case has said."""
        slots = set(getattr(self.name, "slots", ()))
        if not (own := [c for c in self.chain.situation.conditions if isinstance(c, Compare) and free(c) & slots]):
            return value
        if known and self.chain.clause.lead in ("row", "stop", "and"):
            return where(own, value, known.forms[-1][0])
        return where(own, value, ZERO if self.name.name.partition("_")[0] in DENSITY_LETTERS else NoValue())

    def _is_value(self, form: Expr, known: Definition | None) -> bool:
        """Whether a letter is given a special value, and not a meaning."""
        chain, context = self.chain, self.chain.context
        is_number = not free(form) and roles.is_plain(form)
        is_variable = self.name in context.ranged or self.name in context.parameters
        is_said = prose.DEFINING.search(chain.situation.words) or chain.relations[0].text == ":="
        is_in_use = known is not None or self.name in context.seen
        return bool(is_number or is_variable or chain.is_solving or chain.situation.span or (is_in_use and not is_said))


def _is_one_quantity(chain: Chain, head: Expr) -> bool:
    """f(0), E[X], Var(X) or dℓ/dθ, which the text may give a value without saying what f, X or ℓ is."""
    if isinstance(head, Derivative):
        return not chain.context.is_function(getattr(head.args[0], "name", ""))
    written = chain.sides[0]
    is_moment = contains(head, Expected) and len(written) == 2 and written[0].kind == "word"
    return isinstance(head, Applied | Expected | Statistic) or is_moment


def names_the_left(chain: Chain, k: int) -> bool:
    """… = S, or E[X] = μ where X has no law: the name on the right is being defined."""
    (left, right), context = chain.raw[k : k + 2], chain.context
    if left is None or right is None:
        return False
    name, value = (right.base, sp.sqrt(left)) if right.is_Pow and right.exp == 2 else (right, left)
    if isinstance(name, Applied) and _is_at_letters(name) and name not in parts(left):
        is_new = not has_meaning(name, context) and (has_meaning(left, context) or not context.is_function(name.name))
    elif name.is_Symbol and name not in free(left) and not _is_absent(name, name, context):
        is_fresh = not context.is_scalar(name) and k == len(chain.relations) - 1 and _is_absent(name, left, context)
        is_moment = k == 0 and _is_one_quantity(chain, left) and not has_meaning(left, context)
        is_new = is_fresh or is_moment or chain.relations[k].text == "=:"
    else:
        is_new = False
    if is_new:
        context.define(Definition(name, ((value, False),), chain.relations[k].place, context.section))
    return is_new
