"""An expression with every name replaced by what the document has said that it means."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import sympy as sp
from sympy import Expr, Symbol

from ...notation.functions import rebuild
from ...notation.general import Entry, Peak, Tends, is_sample, put, sample_named, size
from ...notation.nodes import (
    ONE,
    Accumulation,
    Derivative,
    Integral,
    Series,
    bound_variable,
    contains,
    free,
)
from . import expectations, functions
from .context import Context, Definition
from .grammar import real
from .items import Unknown, Unreadable
from .laws import density_at
from .randomness import POINT, Randomness
from .syntax import Applied, Choices, Expected, NamedAt, Statistic, Unstated

_LARGEST = 6000  # nodes, once every name is written out
_DEEPEST = 25
Bound = frozenset[Symbol]


class Meaning:
    def __init__(self, context: Context, choices: Choices, is_proportional: bool = False) -> None:
        self.context, self.choices, self.is_proportional = context, choices, is_proportional
        self.using: dict[str, None] = {}
        self.conditions: list[Expr] = []  # that the laws in use bring with them
        self.stand_ins = 0  # arbitrary functions and densities, put in for names without a meaning
        self.has_left_out_values = self.has_any_function = False
        self.antiderivative: Symbol | None = None  # an integral with no limits in this variable is one
        self.kept: Bound = frozenset()  # symbols whose special values do not apply
        self.random = Randomness(self)
        self._work = 0
        self._open: list[Definition] = []
        self._known: dict[tuple[Expr, Bound], Expr] = {}

    def __call__(self, expr: Expr, bound: Bound = frozenset()) -> Expr:
        if not expr.args and not expr.is_Symbol:
            return expr
        if (expr, bound) not in self._known or self._open:
            self._known[expr, bound] = value = real(self._resolved(expr, bound))
            self._work += 1
            if size(value) > _LARGEST or self._work > 5 * _LARGEST:
                raise Unreadable("it is too large once its names are written out")
        return self._known[expr, bound]

    @property
    def has_values(self) -> bool:
        return bool(self.choices.picked.get("values") or self.choices.picked.get("ended values"))

    def aside(self) -> Meaning:
        """The same reading, for what should leave no trace in this one's record."""
        other = Meaning(self.context, Choices(self.choices.picked))
        other.kept, other.random.stand_ins = self.kept, self.random.stand_ins
        return other

    @contextmanager
    def exactly(self) -> Iterator[None]:
        """Within ∝ too, a density that is averaged over must be normalised."""
        before, self.is_proportional = self.is_proportional, False
        try:
            yield
        finally:
            self.is_proportional = before

    def stand_in(self, doubt: str) -> None:
        self.stand_ins += 1
        self.choices.doubts.insert(0, doubt)

    def _resolved(self, expr: Expr, bound: Bound) -> Expr:
        if expr.is_Symbol:
            return expr if expr in bound or is_sample(expr) else self._symbol(expr, bound)
        if (value := self.form(self.context.definitions.get(expr), bound)) is not None:
            return value
        if isinstance(expr, Entry):
            return self._entry(Entry(expr.args[0], *(self(index, bound) for index in expr.args[1:])), bound)
        if isinstance(expr, Applied):
            return functions.applied(self, expr, bound)
        if isinstance(expr, Expected | Statistic):
            return (expectations.expected if isinstance(expr, Expected) else expectations.statistic)(self, expr, bound)
        if isinstance(expr, NamedAt):
            law, laws = expr.args[0], (each for stated in self.context.laws.values() for each in stated)
            words = " ".join(each.words for each in laws if each.family == law.args[0].name)
            return density_at(self.random.named(law, POINT, words, bound), self(expr.args[1], bound))
        if isinstance(expr, Derivative):
            return functions.differentiated(self, expr, bound)
        if (variable := bound_variable(expr)) is None:
            args = [self(arg, bound) for arg in expr.args]
            return expr if all(a is b for a, b in zip(args, expr.args, strict=True)) else rebuild(expr, args)
        if isinstance(expr, Tends) and (held := self._held(expr, bound)):
            return put(self(expr, bound | held), {name: self(name, bound) for name in held})
        body = self(expr.args[0], bound | {variable})
        if isinstance(expr, Accumulation | Peak):
            return self._over_range(expr, body, bound)
        return expr.func(body, variable, *(self(arg, bound) for arg in expr.args[2:]))

    def _held(self, limit: Expr, bound: Bound) -> Bound:
        """With λ = np, a limit in n may be taken with λ fixed."""
        variable = limit.args[1]
        names = (s for s in free(limit) - bound if s in self.context.definitions)
        moving = frozenset(s for s in names if variable in free(self(s, bound | {variable})))
        return moving if moving and self.choices.pick(("held", variable)) else frozenset()

    def _over_range(self, expr: Expr, body: Expr, bound: Bound) -> Expr:
        variable, lower, upper = expr.args[1:]
        is_line = lower == Unstated("line") or (lower, upper) == (-sp.oo, sp.oo)
        if not (isinstance(lower, Unstated) or is_line):
            return expr.func(body, variable, self(lower, bound), self(upper, bound))
        if lower == Unstated("none") and variable == self.antiderivative and isinstance(expr, Integral):
            return Integral(body, variable, Symbol(f"{variable.name}_from"), variable)
        ends = self.random.range_of(variable, bound)
        if is_line and (ends in (None, (-sp.oo, sp.oo)) or not self.choices.pick(("support", variable))):
            ends = (-sp.oo, sp.oo)
        elif is_line:
            self.using[f"{variable} runs over its support"] = None
        return expr.func(body, variable, *(ends or self.random.likely_range(variable, bound, isinstance(expr, Series))))

    # Definitions

    def form(self, definition: Definition | None, bound: Bound) -> Expr | None:
        """One side of the chain that defines a name: its last, its first, or those of an earlier statement of it."""
        if definition is None or definition in self._open:
            return None
        if len(self._open) > _DEEPEST:
            raise Unreadable(f"its definitions are nested more than {_DEEPEST} deep")
        if definition.is_value and not self._applies(definition):
            return self.form(definition.lasting, bound)
        options: list[tuple[Definition, tuple[Expr, bool]]] = []
        each: Definition | None = definition
        while each is not None and len(options) < 4:
            options += [(each, form) for form in dict.fromkeys((each.forms[-1], each.forms[0]))]
            earlier = each.before
            is_rival = earlier and each.is_value and earlier.is_value and earlier.place == each.place  # H₀ and H₁
            each = earlier if each.is_restated or is_rival or (earlier and earlier.origin == "context") else None
        self._open.append(definition)
        try:
            picked = self.choices.pick(definition, len(options))
            options = options[picked:] + [(definition, form) for form in definition.forms] + options[:picked]
            return self._first_known(list(dict.fromkeys(options)), bound)
        finally:
            self._open.pop()

    def _applies(self, value: Definition) -> bool:
        """A special value is left out at first. One from a case that has ended can only excuse a link."""
        if value in self.context.ended:
            return bool(self.choices.pick("ended values", excuse=f"the value of line {value.place.line} still applies"))
        self.has_left_out_values |= not self.choices.pick("values")
        return not self.has_left_out_values

    def _first_known(self, options: list[tuple[Definition, tuple[Expr, bool]]], bound: Bound) -> Expr:
        for k, (definition, (form, is_kernel)) in enumerate(options):
            before = self.stand_ins, list(self.choices.doubts)
            try:
                value = self(form, bound)
                if is_kernel and not self.is_proportional:
                    value = self.random.normalised(value, definition, bound)
                if self.stand_ins == before[0] or k == len(options) - 1:
                    break
            except Unknown:
                if k == len(options) - 1:
                    raise
            self.stand_ins, self.choices.doubts[:] = before
        name = getattr(definition.head, "name", "") or "a definition"
        self.using[f"{name} from line {definition.place.line}"] = None
        is_stale = self.context.described.get(name, -1) > definition.section or name in self.context.reopened
        is_stale |= contains(definition.head, Expected) and any(
            symbol.name in self.context.reopened for symbol in free(definition.head)
        )
        if is_stale and definition.origin == "text":
            self.choices.doubts.append(f"{name} may no longer mean what line {definition.place.line} says")
        return value

    def _symbol(self, symbol: Symbol, bound: Bound) -> Expr:
        context = self.context
        definition = context.definitions.get(symbol)
        is_kept = definition is not None and definition.is_value and symbol in self.kept
        if not is_kept and (value := self.form(definition, bound)) is not None:
            return value
        stem, *scripts = symbol.name.split("_")
        if (sample := sample_named(stem)) not in context.sizes or not scripts or symbol in context.laws:
            return symbol
        sizes = context.sizes[sample] or [Symbol("n")]
        if scripts[-1] == "bar" and scripts[:-1] in ([], [str(sizes[0])]):
            self.using[f"{symbol} is the mean of the {stem}[i]"] = None
            count = self(sizes[self.choices.pick(("size", sample), len(sizes))], bound)
            return Series(self(Entry(sample, Symbol("i")), bound | {Symbol("i")}), Symbol("i"), ONE, count) / count
        if len(scripts) == 1 and (scripts[0].isdigit() or Symbol(scripts[0]) in sizes):
            return self(Entry(sample, sp.Integer(scripts[0]) if scripts[0].isdigit() else Symbol(scripts[0])), bound)
        return symbol

    def _entry(self, entry: Entry, bound: Bound) -> Expr:
        definition = self.context.definitions.get(entry.args[0])
        if definition is None or len(definition.head.args) != len(entry.args) or entry.args[0] in bound:
            return entry
        indices = definition.head.args[1:]
        value = self.form(definition, bound | set(indices))
        return entry if value is None else put(value, dict(zip(indices, entry.args[1:], strict=True)))
