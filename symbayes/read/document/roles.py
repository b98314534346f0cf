"""What a link is if it does not hold: a slip, an equation being solved, an assumption, or a new definition."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sympy import Expr

from ...notation.general import AnyDensity, Tends
from ...notation.nodes import Accumulation, Derivative, contains, free
from ...proof.record import Verdict
from . import premises, prose
from .context import Definition
from .readings import Made
from .syntax import Applied, Expected, NamedAt, Statistic

if TYPE_CHECKING:
    from .chains import Chain

DEFINITION = Verdict("given", note="a definition")
EQUATION = Verdict("given", note="an equation being solved")
INPUT = Verdict("given", note="an assumption")
MAYBE_AN_EQUATION = Verdict("unchecked", note="it is no identity, but may be an equation to be solved")
_MAYBE_A_CONDITION = Verdict("unchecked", note="it does not always hold, but may be a condition")
_OPERATORS = (Accumulation, Derivative, Tends, Expected, Statistic, Applied, NamedAt)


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
    is_solution: bool = False  # only words such as "so" part it from an equation


def is_plain(*sides: Expr | None) -> bool:
    """Whether they are mere algebra, which is more often solved than asserted."""
    return not any(side is not None and contains(side, _OPERATORS) for side in sides)


def of_claim(chain: Chain, k: int, first: Made) -> tuple[Verdict | None, Verdict | None]:
    """What the link is if it does not hold, and what if some value makes it hold. None: a slip."""
    situation, relation = chain.situation, chain.relations[k]
    is_equality, is_single = relation.text.strip(":") == "=", len(chain.relations) == 1
    has_symbols, plain = bool(free(first.sides)), is_plain(chain.raw[0], chain.raw[k + 1])
    has_constant = any(side is not None and side.is_Number for side in chain.raw[k : k + 2])
    if relation.text in ("propto", "approx") or not (has_symbols or contains(first.sides, AnyDensity)):
        return None, None
    if "!" in relation.style or "set" in relation.style:
        return EQUATION, None
    if chain.is_consequence and k == 0 and is_equality:
        return None, None
    is_whole = is_single or (has_symbols and (has_constant or (k == 0 and plain)))
    if is_whole and (chain.is_solving or situation.is_premise):
        return EQUATION if is_equality else INPUT, None
    if not is_single:
        return None, MAYBE_AN_EQUATION if has_constant and is_equality else None
    is_concluded = bool(prose.CONCLUDING.search(situation.words[-60:]) or prose.ANNOUNCING.search(situation.words))
    is_assumed = not is_concluded and bool(prose.ASSUMING.search(situation.words[-40 * situation.is_display :]))
    if not situation.is_display:
        if is_equality and prose.SOLVING.search(situation.around[-200:]):
            return EQUATION, None
        if is_assumed or (is_equality and has_constant and not (is_concluded and has_symbols)):
            return INPUT, None
        if is_equality and has_constant:
            return None, INPUT
        if plain or not (is_equality and is_concluded):
            return _MAYBE_A_CONDITION, None
    if not is_equality:
        return INPUT if is_assumed and plain else None, None
    if plain:
        return EQUATION if chain.context.equations else INPUT if is_assumed else MAYBE_AN_EQUATION, None
    return INPUT if prose.INTRODUCING.search(situation.words) else None, MAYBE_AN_EQUATION if has_constant else None


def of_name(chain: Chain, name: Expr, known: Definition | None, first: Made) -> Verdict | None:
    """A name that has a meaning may be getting a new one, or a special value. None: it can only be restated."""
    situation, words = chain.situation, chain.situation.words
    is_solution = situation.is_solution and name.is_Symbol and premises.is_about_the_latest(first.sides, chain.context)
    if (chain.is_consequence or is_solution) and not situation.is_incomplete:
        return None
    is_special = prose.PASSING.search(words) or prose.DEFINING.search(words[-12:])
    is_in_passing = not situation.is_display and name.is_Symbol and first.sides.args[1].is_Number
    if known is not None and known.origin == "comment" and not (is_special or is_in_passing):
        return None
    if not (isinstance(name, Applied) or (name.is_Symbol and "(" in name.name)) or first.stand_ins:
        return EQUATION if chain.is_solving else DEFINITION
    has_same_symbols = len(set(map(free, first.sides.args))) == 1 or bool(first.reading.assertion.variables)
    is_alike = situation.is_display and not first.reading.doubt and has_same_symbols
    if known is None:
        return None if is_alike and _is_of_its_law(name, first, words) else DEFINITION
    is_fresh = known.origin == "context" or known.section != chain.context.section or prose.DEFINING.search(words[-30:])
    if is_fresh or situation.conditions or not situation.is_display:
        return DEFINITION
    is_settled = known.is_restated and (len(getattr(name, "slots", ())) != 1 or name.name.startswith("M_"))
    if is_alike and (is_settled or prose.CONTINUING.search(words)) and not prose.RESTARTING.search(words):
        return None
    if prose.CONTINUING.search(words) or prose.CONCLUDING.search(words):
        return Verdict("unchecked", note=f"it differs from line {known.place.line}, and was taken for a new definition")
    return DEFINITION


def _is_of_its_law(name: Expr, first: Made, words: str) -> bool:
    """Whether f_X(x) = … must be about the law of X, and not another that the text has turned to."""
    if not first.laws or prose.RESTARTING.search(words[-25:]) or "standard" in words:
        return False
    family = first.laws[0].family.lower()[:4]
    return bool(family and family in words.lower()) or name.name[0] == "M" or len(name.slots) > 1
