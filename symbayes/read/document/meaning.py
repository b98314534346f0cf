"""An expression with every name replaced by what the document has said that it means."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ...notation.functions import call, rebuild
from ...notation.general import At, Entry, Peak, is_sample, put, sample_named, size, spelt
from ...notation.nodes import (
    ONE,
    Accumulation,
    Compare,
    Derivative,
    Integral,
    Series,
    Weight,
    bound_variable,
    free,
)
from . import densities, expectations
from .context import Context, Definition, signature
from .grammar import real
from .items import Unknown, Unreadable
from .randomness import POINT, Randomness, density_at
from .syntax import Applied, Choices, Expected, NamedAt, Statistic, Unstated, role

_LARGEST = 6000  # nodes, once every name is written out
STANDARD: dict[tuple[str, int], Callable[..., Expr]] = {
    **{("Gamma", 1): lambda z: call("gamma", z), ("Gamma", 2): lambda a, z: call("uppergamma", a, z)},
    **{("B", 2): lambda a, b: call("beta", a, b), ("Beta", 2): lambda a, b: call("beta", a, b)},
    **{("gamma", 2): lambda a, z: call("lowergamma", a, z), ("psi", 1): lambda z: call("digamma", z)},
    **{("psi_1", 1): lambda z: call("polygamma", 1, z), ("Phi", 1): lambda z: call("normal_cdf", z)},
    **{("Phi_inverse", 1): lambda q: call("normal_quantile", q), ("zeta", 1): lambda s: call("zeta", s, ONE)},
    **{("phi", 1): lambda z: sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi), ("zeta", 2): lambda s, a: call("zeta", s, a)},
}
Bound = frozenset[Symbol]


class Meaning:
    def __init__(self, context: Context, choices: Choices, is_proportional: bool = False) -> None:
        self.context, self.choices, self.is_proportional = context, choices, is_proportional
        self.using: dict[str, None] = {}
        self.conditions: list[Expr] = []  # that the laws in use bring with them
        self.stand_ins = 0  # arbitrary functions and densities, put in for names without a meaning
        self.has_left_out_values = False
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
        if not isinstance(expr, Applied | Entry) and (definition := self.context.definitions.get(expr)):
            if (value := self._form(definition, bound)) is not None:
                return value
        if isinstance(expr, Entry):
            return self._entry(Entry(expr.args[0], *(self(index, bound) for index in expr.args[1:])), bound)
        if isinstance(expr, Applied):
            return self._applied(expr, bound)
        if isinstance(expr, Expected | Statistic):
            return (expectations.expected if isinstance(expr, Expected) else expectations.statistic)(self, expr, bound)
        if isinstance(expr, NamedAt):
            law, laws = expr.args[0], (each for stated in self.context.laws.values() for each in stated)
            words = " ".join(each.words for each in laws if each.family == law.args[0].name)
            return density_at(self.random.named(law, POINT, words, bound), self(expr.args[1], bound))
        if isinstance(expr, Derivative):
            return self._derivative(expr, bound)
        if (variable := bound_variable(expr)) is None:
            args = [self(arg, bound) for arg in expr.args]
            return expr if all(a is b for a, b in zip(args, expr.args, strict=True)) else rebuild(expr, args)
        body = self(expr.args[0], bound | {variable})
        if isinstance(expr, Accumulation | Peak):
            return self._over_range(expr, body, bound)
        return expr.func(body, variable, *(self(arg, bound) for arg in expr.args[2:]))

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

    def _form(self, definition: Definition, bound: Bound) -> Expr | None:
        """One side of the chain that defines a name: its last, its first, or those of an earlier statement of it."""
        if definition in self._open or len(self._open) > 25:
            return None
        if definition.is_value and not self._applies(definition):
            return self._form(definition.lasting, bound) if definition.lasting else None
        options: list[tuple[Definition, tuple[Expr, bool]]] = []
        each: Definition | None = definition
        while each is not None and len(options) < 4:
            options += [(each, form) for form in dict.fromkeys((each.forms[-1], each.forms[0]))]
            each = each.before if each.is_restated or (each.before and each.before.origin == "context") else None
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
        if is_stale and definition.origin == "text":
            self.choices.doubts.append(f"{name} may no longer mean what line {definition.place.line} says")
        return value

    def _symbol(self, symbol: Symbol, bound: Bound) -> Expr:
        context = self.context
        definition = context.definitions.get(symbol)
        if definition and not (definition.is_value and symbol in self.kept):
            if (value := self._form(definition, bound)) is not None:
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
            return self._entry(
                Entry(sample, sp.Integer(scripts[0]) if scripts[0].isdigit() else self(Symbol(scripts[0]), bound)),
                bound,
            )
        return symbol

    def _entry(self, entry: Entry, bound: Bound) -> Expr:
        definition = self.context.definitions.get(entry.args[0])
        if definition is None or len(definition.head.args) != len(entry.args) or entry.args[0] in bound:
            return entry
        indices = definition.head.args[1:]
        value = self._form(definition, bound | set(indices))
        return entry if value is None else put(value, dict(zip(indices, entry.args[1:], strict=True)))

    def called(self, definition: Definition, slots: Sequence[Expr], bound: Bound, order: int = 0) -> Expr | None:
        """A defined function at these arguments, which have their meaning already."""
        pairs = list(zip(definition.head.slots, slots, strict=True))
        if (body := self._form(definition, bound | {p for p, _ in pairs if p.is_Symbol})) is None:
            return None
        values: dict[Expr, Expr] = {}
        for k, (parameter, argument) in enumerate(pairs):
            if isinstance(parameter, Entry):
                body = body.xreplace({parameter: (parameter := Symbol(f"slot'{k}"))})
            if parameter.is_Symbol:
                values[parameter] = argument
            elif parameter.is_Pow and parameter.base.is_Symbol and parameter != argument:
                values[parameter.base] = argument ** (1 / parameter.exp)
            elif self(parameter, bound) != argument:
                raise Unknown(f"{definition.head.name} is defined only at {spelt(parameter)}")
        if order and not values:
            raise Unknown(f"{definition.head.name} has no variable to be differentiated in")
        return put(Derivative(body, next(iter(values)), order) if order else body, values)

    def _applied(self, node: Applied, bound: Bound) -> Expr:
        name, order, context = node.name, int(node.args[1]), self.context
        known = context.functions.get(name, {})
        if name == "Pr" or any(isinstance(slot, Compare) for slot in node.args[2].args):
            return expectations.of_event(self, node, bound)
        slots = [self(slot.rhs if isinstance(slot, Compare) else slot, bound) for slot in node.slots]
        for primes in range(order, -1, -1):
            definition = known.get(signature(Applied(name, primes, *node.args[2:])))
            if definition and (value := self.called(definition, slots, bound, order - primes)) is not None:
                return value
        variable = Symbol("u'")
        if slots and (value := densities.by_law(self, node, variable if order else slots[0], bound)) is not None:
            return put(Derivative(value, variable, order), {variable: slots[0]}) if order else value
        for definition in reversed(known.values()):
            if self._may_be(definition.head, node):
                if (value := self.called(definition, slots, bound, order - int(definition.head.args[1]))) is not None:
                    return value
        if (standard := STANDARD.get((name, len(slots)))) and not node.args[3].args:
            if name in ("phi", "gamma", "zeta") or name in context.reopened:
                self.choices.doubts.append(
                    f"{name} was read as the standard function; if it is not, define it with `let`"
                )
            if order:
                return put(Derivative(standard(*slots[:-1], variable), variable, order), {variable: slots[-1]})
            return standard(*slots)
        return self._arbitrary(node, slots, variable)

    def _may_be(self, head: Applied, node: Applied) -> bool:
        """f(a) is f(x) at a. But p(θ) is another function than p(x)."""
        if head.args[1] > node.args[1] or [len(a.args) for a in head.args[2:]] != [len(a.args) for a in node.args[2:]]:
            return False
        renamed = [(a, b) for a, b in zip(head.slots, node.slots, strict=True) if role(b) not in (None, role(a))]
        if {role(b) for _, b in renamed} & {role(a) for a in head.slots} and head.args[3].args:
            return False
        if any(
            isinstance(a, Entry) != isinstance(b, Entry) and sample_named(role(a) or "") in self.context.sizes
            for a, b in renamed
        ):
            return False
        is_overloaded = any(self.context.of_stem(b.name) for _, b in renamed if b.is_Symbol)
        if head.name in ("p", "P", "pi"):
            if is_overloaded or any(isinstance(b, Entry) for _, b in renamed):
                return False
            is_overloaded = True
        if renamed and is_overloaded and not any("_hat" in (role(b) or "") for _, b in renamed):
            self.choices.doubts.append(f"{head.name}(…) may name a different function for each variable")
        return True

    def _arbitrary(self, node: Applied, slots: list[Expr], variable: Symbol) -> Expr:
        """What holds for a lopsided function with no special property is taken to hold for any."""
        usage = f"`let {node.name}({', '.join(role(slot) or 'x' for slot in node.slots)}) = ...`"
        if (density := densities.any_density(self, node, variable)) is None:
            if len(slots) != 1 or not node.name[0].isalpha() or "inverse" in node.name:
                raise Unknown(f"{node.name}(…) has no definition; add {usage}")
            self.stand_in(f"{node.name}(…) has no definition; add {usage}")
            density = Weight(node.name, variable)
        return put(Derivative(density, variable, node.args[1]) if node.args[1] else density, {variable: slots[0]})

    def _derivative(self, node: Derivative, bound: Bound) -> Expr:
        inner, variable, order = node.args
        base = variable.base if variable.is_Pow else variable
        if (
            inner.is_Symbol
            and inner not in self.context.definitions
            and (known := self.context.functions.get(inner.name))
        ):
            inner = next(reversed(known.values())).head
        body = self(inner, bound | {base})
        if isinstance(inner, Applied) and base not in free(body) and len(inner.slots) == 1:
            if {base.name, f"{base.name}_hat"} & {(name := getattr(inner.slots[0], "name", "")), f"{name}_hat"}:
                hatted = max(base, inner.slots[0], key=lambda symbol: len(symbol.name))  # dℓ(p)/dp̂ or dℓ(p̂)/dp
                return self(Applied(inner.args[0], inner.args[1] + order, Tuple(hatted), Tuple()), bound)
        if inner.is_Symbol and base not in free(body):
            self.stand_in(f"{inner} is not given as a function of {base}; add `let {inner} = ...`")
            self.choices.excuses += [f"{inner} does not depend on {base}"] * (inner not in self.context.ranged)
        if variable.is_Pow:
            square = Symbol(f"{base.name}^2")
            return At(Derivative(put(body, {base: sp.sqrt(square)}), square, order), square, self(variable, bound), 0)
        point = self(variable, bound)
        derivative = Derivative(body, variable, order)
        return derivative if point == variable else At(derivative, variable, point, 0)
