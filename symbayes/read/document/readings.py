"""Every way to read one link, as assertions for the checker, each with the reasons to doubt it."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ...notation.functions import call
from ...notation.general import AnyDensity, Mean, is_sample, put, spelt
from ...notation.nodes import Compare, Decimal, Integral, Series, Weight, contains, free, parts
from ...notation.printer import GREEK
from ...proof.document import Assertion, Place, Reading
from ...proof.statements import Relation
from .context import Context, Distribution
from .grammar import Parser, State
from .items import Item, Unreadable, flat, spelling
from .meaning import Meaning
from .signs import GREEK_NAMES
from .syntax import Applied, Choices, Unstated

_MOST_READINGS = 24
_DECIMAL = re.compile(r"(-?\d*\.\d+)(?:\*10\^(-?\d{1,3}))?(?:dots)?")
_CONSTANTS = ("const", "constant", "C", "c")
Picks = dict[Hashable, int]


def parsed(items: Sequence[Item], context: Context, choices: Choices, scalars: frozenset[str], is_head: bool = False) -> tuple[Expr, State]:
    state = State(context, choices, scalars, is_head)
    value = Parser(items, state).whole()
    if any(part in (sp.nan, sp.zoo, sp.I) for part in parts(value)):
        raise Unreadable("it has no real value (a division by zero, or the like)")
    return value, state


@dataclass
class Made:
    """A reading, with what went into it."""

    reading: Reading
    picks: Picks
    stand_ins: int
    laws: list[Distribution]
    is_general: bool  # it rests on no special value and no equation


@dataclass
class Readings:
    context: Context
    left: Sequence[Item]
    op: str
    right: Sequence[Item]
    scalars: frozenset[str]
    is_first: bool  # of its chain
    pinned: Picks = field(default_factory=dict)  # how the left side was read when the link before was verified
    variables: list[tuple[Symbol, ...]] = field(default_factory=list)  # what ∝ may be in
    earlier: frozenset[Symbol] = frozenset()  # the symbols of the sides before
    is_step: bool = False  # in solving an equation
    is_consequence: bool = False  # of the latest equation, by ⇒ or ⇔
    is_logarithmic: bool = False
    doubt: str = ""
    made: list[Made] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._rest = self._all()

    def first(self) -> Made:
        """Raises `Unreadable` if there is no reading at all."""
        if not self.made:
            next(self._rest)
        return self.made[0]

    def __iter__(self) -> Iterator[Reading]:
        yield from [made.reading for made in self.made]
        yield from self._rest

    def _all(self) -> Iterator[Reading]:
        """Those that depart least from the likeliest come first."""
        queue: deque[Picks] = deque([{}])
        trouble, tried = None, {frozenset()}  # type: ignore[var-annotated]
        for _ in range(_MOST_READINGS):
            if not queue:
                break
            picks = queue.popleft()
            choices = Choices(self.pinned | picks)
            choices.doubts += filter(None, (self.doubt, str(trouble or "") * (not self.made)))
            try:
                self.made.append(self._made(choices))
                yield self.made[-1].reading
            except Unreadable as error:
                trouble = trouble or error
            open_choices = sorted(choices.met.keys() - choices.picked.keys(), key=lambda key: (key not in ("values", "equation"), list(choices.met).index(key)))
            for key in open_choices:
                for option in range(1, choices.met[key]):
                    if (other := frozenset((picks | {key: option}).items())) not in tried:
                        tried.add(other)
                        (queue.appendleft if key == "values" and not picks else queue.append)(dict(other))
        if not self.made:
            raise trouble or Unreadable("it cannot be read")

    def _made(self, choices: Choices) -> Made:
        context, op = self.context, self.op
        raw_left, state = parsed(self.left, context, choices, self.scalars, self.is_first)
        context.last_integrated = state.integrated[-1] if state.integrated else context.last_integrated
        raw_right = parsed(self.right, context, choices, self.scalars)[0]
        constant = next((s for s in sp.Add.make_args(raw_right) if getattr(s, "name", "") in _CONSTANTS and s not in free(raw_left) and (len(s.name) > 1 or s not in context.seen)), None)
        is_shifted = op == "=" and bool(self.variables) and not raw_right.is_Symbol and (constant is not None or Symbol("const") in free(raw_left))
        meaning = Meaning(context, choices, op == "propto")
        meaning.antiderivative = _antiderivative(raw_left, raw_right) or _antiderivative(raw_right, raw_left)
        meaning.random.is_on_unit = any(isinstance(p, Integral) and p.args[2:] == (0, 1) for p in parts(Tuple(raw_left, raw_right)))
        variables = self._variables(choices) if op == "propto" or is_shifted else ()
        equation, root = self._equation(raw_left, raw_right, meaning)
        left, right = meaning(raw_left, frozenset(variables)), meaning(raw_right, frozenset(variables))
        is_special = choices.picked.get("values") or choices.picked.get("ended values")
        if is_special and left == right == 0 and 0 not in (raw_left, raw_right):
            raise Unreadable("the special values leave nothing to test")
        if equation is not None:
            left, right, equation = _with_one_unknown(left, right, equation)
        self._doubt_symbols(left, right, equation, meaning)
        if is_shifted or (op == "propto" and self.is_logarithmic and choices.pick("additive")):
            left, op, right = sp.exp(left), "propto", sp.exp(right)
        if op == "propto" and not all(set(variables) & free(side) for side in (left, right)):
            if not set(variables) & free(Tuple(left, right)):
                raise Unreadable("it is not clear what ∝ is in; add `variable theta`")
            choices.excuses += ["∝ is in another variable"] * bool(choices.picked.get("variable"))
        conditions = self._conditions(Tuple(left, right, *filter(None, [equation])), Tuple(raw_left, raw_right), meaning)
        if (variable := meaning.antiderivative) is not None:
            start = {variable: Symbol(f"{variable.name}_from")}
            left, right = (side - put(side, start) for side in (left, right))
            conditions += [put(c, start) for c in conditions if variable in free(c)]
        statement = self._rounded(Relation(left, op, right), choices)
        ranged = frozenset(s for s in free(Tuple(left, right, *conditions)) if s in context.ranged or any(s in free(c) for c in conditions))
        assertion = Assertion(statement, tuple(dict.fromkeys(conditions)), variables, ranged, equation, root)
        is_fullest = not meaning.has_left_out_values and (equation is not None or "equation" not in choices.met)
        reading = Reading(assertion, tuple(meaning.using), next(iter(choices.doubts), ""), next(iter(choices.excuses), ""), is_fullest)
        picks = {key: choices.picked.get(key, 0) for key in choices.met}
        return Made(reading, picks, meaning.stand_ins, meaning.random.used, equation is None and not picks.get("values"))

    def _variables(self, choices: Choices) -> tuple[Symbol, ...]:
        if not self.variables:
            raise Unreadable("it is not clear what ∝ is in; add `variable theta`")
        excuse = "" if self.variables[-1][0].name in GREEK else "∝ is in another variable; add `variable ...`"
        return self.variables[choices.pick("variable", len(self.variables), excuse)]

    def _equation(self, raw_left: Expr, raw_right: Expr, meaning: Meaning) -> tuple[Compare | None, int]:
        """An equation that the text has imposed, and that this link may be true only under."""
        context, choices = self.context, meaning.choices
        if not context.equations:
            return None, 0
        plain = Meaning(context, Choices({k: v for k, v in choices.picked.items() if k != "values"}), self.op == "propto")
        whole = Tuple(plain(raw_left), plain(raw_right))
        own = {_unhatted(s) for s in free(whole)}
        bearing = []
        for equation, place in context.equations[::-1][: 1 if self.is_consequence else None]:
            try:
                symbols = free(resolved := plain(equation))
            except Unreadable:
                choices.doubts += [f"it may rest on the equation of line {place.line}"] * bool(free(equation) & free(Tuple(raw_left, raw_right)))
                continue
            if contains(resolved, (AnyDensity, Weight)) and contains(whole, (AnyDensity, Weight)) and not symbols:
                choices.doubts.append(f"it may rest on the equation of line {place.line}")
            stems = {_unhatted(s) for s in symbols}
            if symbols and (stems <= own or (self.is_step and stems & own)):
                bearing.append((equation, place, symbols))
        options: list[tuple[Compare, Place, frozenset[Symbol], int]] = [(*each, root) for root in (0, -1) for each in bearing[:2]]
        picked = choices.pick("equation", 1 + len(options))
        if len(bearing) > 1 and bearing[0][2] != bearing[1][2]:
            choices.doubts.append(f"it may rest on the equations of lines {bearing[1][1].line} and {bearing[0][1].line}")
        if not picked:
            return None, 0
        equation, place, symbols, root = options[picked - 1]
        meaning.kept = frozenset(s for s in symbols if s == raw_left or any(not form.is_number for form, _ in getattr(context.definitions.get(s), "forms", ())))
        meaning.using[f"the equation of line {place.line}"] = None
        return meaning(equation), root

    def _doubt_symbols(self, left: Expr, right: Expr, equation: Compare | None, meaning: Meaning) -> None:
        """A symbol on one side only may have been explained in words, or given its value in a table."""
        context, doubts = self.context, meaning.choices.doubts
        lefts, rights = free(left), free(right)
        known = self.earlier | (frozenset() if equation is None else free(equation))

        def is_explained_in_words(symbol: Symbol) -> bool:
            name = symbol.name.removesuffix("[]")
            stem = name.partition("_")[0]
            is_decorated = re.search("_(hat|bar|tilde|star|prime|n$|[a-zA-Z]{3})", name) is not None
            is_unheard_of = self.is_first and not context.is_scalar(symbol) and not is_sample(symbol) and symbol in lefts
            return name in context.described or is_decorated or is_unheard_of or (len(stem) > 1 and stem not in GREEK_NAMES)

        for symbol in sorted(lefts ^ rights, key=str):
            is_ranged = context.ranged.get(symbol) == context.section
            is_new = symbol in rights and symbol not in known
            if (self.is_step and symbol in known) or (self.op == "propto" and symbol in lefts and "_" not in symbol.name):
                continue
            if (is_new and (not is_ranged or is_explained_in_words(symbol))) or (symbol in lefts and not is_ranged and is_explained_in_words(symbol)):
                doubts.append(f"{spelt(symbol)} is on one side only, and has no definition; add `let {spelt(symbol)} = ...`")
        numbers = [set(re.findall(r"[\d.]+", "".join(i.text if i.kind == "number" else " " for i in flat(side)))) for side in (self.left, self.right)]
        if lefts - rights and numbers[1] - numbers[0] - {"0", "1", "2"} and not (self.is_step and equation is not None):
            gone = spelt(min(lefts - rights, key=str))
            doubts.append(f"a number may have been put in for {gone}; add `let {gone} = ...`")
        for side in (left, right):
            if any(isinstance(part, Series) and part.args[1] in free(side) and part.args[1].name in "ijk" for part in parts(side)):
                doubts.append("an index stands outside its sum; put brackets around the terms")

    def _conditions(self, resolved: Expr, raw: Expr, meaning: Meaning) -> list[Expr]:
        """The latest first."""
        context, found = self.context, {}
        symbols, done = set(free(resolved) | free(raw)), set()
        using, doubts, stand_ins = dict(meaning.using), list(meaning.choices.doubts), meaning.stand_ins
        met, used = dict(meaning.choices.met), list(meaning.random.used)
        for _ in range(2):
            for condition in (c for s in sorted(symbols - done, key=str) for c in context.conditions.get(s, []) if c not in found):
                before = meaning.stand_ins
                try:
                    value = meaning(condition.expr)
                except Unreadable:
                    value = None
                if value is not None and (meaning.stand_ins == before or stand_ins):
                    found[condition] = value
                elif self.op[0] in "<>" and free(condition.expr) <= free(raw):
                    doubts.append("it may rest on a condition that could not be read")
            done, symbols = symbols, symbols.union(*map(free, found.values()))
        meaning.using, meaning.choices.doubts, meaning.stand_ins = using, doubts, stand_ins
        meaning.choices.met, meaning.random.used = met, used
        stated = [found[condition] for condition in sorted(found, key=lambda each: each.rank, reverse=True)]
        return [c for c in (*meaning.conditions, *stated) if free(c) and not contains(c, Unstated)]

    def _rounded(self, statement: Relation, choices: Choices) -> Relation:
        """A bare decimal claims its printed digits. Other decimals may have been rounded on the way."""
        left, op, right = statement.lhs, statement.op, statement.rhs
        if op not in ("=", "approx") or not any(item.is_a("number", ".") for item in flat([*self.left, *self.right])):
            return statement
        bare = _DECIMAL.fullmatch(spelling(self.right))
        slack = call("abs", right) / 50
        if bare:
            text = bare[1] + (f"e{bare[2]}" if bare[2] else "")
            last_place = sp.Integer(10) ** (int(bare[2] or 0) - len(bare[1].partition(".")[2]))
            is_rough = len(bare[1].strip("-0.").replace(".", "")) < 5 and (op == "approx" or "." in spelling(self.left))
            slack = last_place + (slack if is_rough else 0)
            if op == "approx" and (free(left) or contains(left, Mean) and is_rough):
                choices.doubts.append("≈ may stand for an approximation, and not for rounding")
        options = [statement] * (op == "=") + ([Relation(left, "approx", Decimal(text))] if bare else [])
        picked = choices.pick("rounding", len(options) + 1)
        if picked < len(options):
            return options[picked]
        choices.excuses.append("some decimals were rounded on the way, or cut short")
        return Relation(call("abs", left - right), "<=", slack)


def is_decimal(items: Sequence[Item]) -> bool:
    return _DECIMAL.fullmatch(spelling(items)) is not None


def _unhatted(symbol: Symbol) -> str:
    return re.sub(r"_.*hat$|_star$", "", symbol.name) if not is_sample(symbol) else str(symbol.name)


def _with_one_unknown(left: Expr, right: Expr, equation: Compare) -> tuple[Expr, Expr, Compare]:
    """An equation in p is often solved for p̂."""
    new = free(Tuple(left, right)) - free(equation)
    names = {Symbol(_unhatted(s)): s for s in new if Symbol(_unhatted(s)) not in free(Tuple(left, right))}
    return left, right, put(equation, names)


def _antiderivative(side: Expr, other: Expr) -> Symbol | None:
    """∫ f dx is an antiderivative where x is free on the other side."""
    for term in sp.Add.make_args(side):
        factors = sp.Mul.make_args(term)
        for factor in (f for f in factors if isinstance(f, Integral) and f.args[2] == Unstated("none")):
            if factor.args[1] in free(other) and factor.args[1] not in free(term):
                return factor.args[1]
    return None


def variables_of(head: Expr | None, context: Context, sides: Sequence[Expr]) -> list[tuple[Symbol, ...]]:
    """What ∝ may be in. A density is a function of what stands before the bar, and a likelihood of what follows it."""
    present = frozenset().union(*map(free, sides))
    call_ = next((part for part in reversed(parts(head)) if isinstance(part, Applied)), None) if head is not None else None
    if context.variables and (set(context.variables) & present):
        return [context.variables]
    if call_ is None:
        known = [context.last_variables, (Symbol("theta"),)]
        return next(([each] for each in known if each and set(each) & present), [])
    before, after = (tuple(s for slot in slots.args for s in sorted(free(slot), key=str) if not is_sample(s)) for slots in call_.args[2:])
    greek = [tuple(s for s in each if s.name.partition("_")[0] in GREEK) for each in (before, after)]
    if greek[0]:
        return [greek[0]]
    if greek[1] and not (set(before) & present and len(after) > 1):
        return [*([before] if set(before) & present else []), greek[1]][::-1]
    options = [before, *([after] if after else [(s,) for s in before[::-1] if len(before) > 1])]
    return [each for each in options if each]


def has_symbols(made: Made) -> bool:
    statement = made.reading.assertion.statement
    return bool(free(Tuple(statement.lhs, statement.rhs)))
