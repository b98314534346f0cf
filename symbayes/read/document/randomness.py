"""Which law a variable has: a stated one, one written out as a density, a posterior, or any at all."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ...model.laws import FAMILIES, Law
from ...notation.general import AnyDensity, Entry, Product, is_sample, sample_named, spelt
from ...notation.nodes import ONE, ZERO, Cases, Compare, IsInteger, Times, free
from . import functions, prose
from .context import Definition, Distribution
from .items import Unknown
from .laws import conventions, density_at, has_rivals, renamed
from .syntax import DENSITY_LETTERS, Applied, role, stem_of

if TYPE_CHECKING:
    from .meaning import Bound, Meaning

Range = tuple[Expr, Expr]
POINT = Symbol("x'")
_RANGES: tuple[Range, ...] = ((-sp.oo, sp.oo), (ZERO, sp.oo), (ZERO, ONE))


class Randomness:
    def __init__(self, meaning: Meaning) -> None:
        self.meaning, self.context, self.choices = meaning, meaning.context, meaning.choices
        self.used: list[Distribution] = []
        self._is_averaging = False
        self.is_on_unit = False  # the link integrates from 0 to 1
        self.is_marginal = False  # the words say that a mean is over the parameter too
        self.held: set[Symbol] = set()  # parameters that have a law, and that a mean has left fixed
        self.coupling: dict[Expr, Expr] = {}  # makes variables that have no law depend on each other
        self.stand_ins: dict[tuple[str, frozenset[str]], Law] = {}  # by the variable, and what it is conditional on

    def named(self, node: Expr, variable: Symbol, words: str, bound: Bound, is_confirmed: bool = False) -> Law:
        labels = [label.name for label in node.args[2].args]
        family, ways = conventions(node.args[0].name, node.args[1].args, labels, words)
        advice = "state the law in a directive"
        if not ways:
            raise Unknown(f"the arguments of {family} are not in a known form; {advice}")
        if has_rivals(family) and not all(labels):
            self.choices.doubts.append(f"books differ on the arguments of {family}; {advice}")
        excuse = f"{family} takes other arguments than its usual ones; {advice}"
        way = ways[0 if is_confirmed else self.choices.pick(("convention", family), len(ways), excuse)]
        law = FAMILIES[family].law(POINT, way)
        self.meaning.conditions += [self.meaning(condition, bound) for condition in law.constraints]
        return renamed(self._with_meanings(law, bound), variable)

    def _with_meanings(self, law: Law, bound: Bound) -> Law:
        density = self.meaning(law.density, bound | {law.variable})
        lower, upper, *atoms = (self.meaning(each, bound) for each in (law.lower, law.upper, *law.atoms))
        return replace(law, density=density, lower=lower, upper=upper, atoms=tuple(atoms))

    def law(self, stated: Distribution, bound: Bound, is_weight: bool = False) -> Law:
        """`is_weight`: it stands as a prior, and may be improper."""
        context, name = self.context, stated.variable.name
        if isinstance(stated.law, Law):
            law = self._with_meanings(stated.law, bound)
            if not (law.is_normalised or self.meaning.is_proportional or is_weight):
                law = replace(law, density=Times(law.density, 1 / law.accumulated(law.density)))
        else:
            law = self.named(stated.law, stated.variable, stated.words, bound, stated.is_confirmed)
            if prose.ALTERING.search(stated.words):
                self.choices.doubts.append(f"the words near line {stated.place.line} may alter the law of {name}")
            if context.described.get(name, -1) > stated.section or name in context.reopened:
                self.choices.doubts.append(f"{name} may no longer have the law of line {stated.place.line}")
        self.used.append(stated)
        shown = ", ".join(f"{spelling}={spelt(self.meaning(value, bound))}" for spelling, value in law.arguments)
        title = f"{spelt(law.variable)} ~ {law.family}({shown})" if law.family else f"the law of {spelt(law.variable)}"
        self.meaning.using[f"{title} from line {stated.place.line}"] = None
        return law

    def law_given(self, variable: Symbol, given: frozenset[str], bound: Bound, is_weight: bool = False) -> Law | None:
        known = self.context.distributions(variable)
        fitting = [each for each in known if given <= each.parents and (given or not each.given)]
        fitting.sort(key=lambda each: each.given != given and bool(each.given))
        if options := list(dict.fromkeys(fitting if given else fitting + known))[:3]:
            excuse = f"{spelt(variable)} has another of its laws"
            return self.law(options[self.choices.pick(("law", variable), len(options), excuse)], bound, is_weight)
        for definition in self.densities(variable, given):
            if (law := self._written_out(definition, variable, bound)) is not None:
                return law
        if not known or is_sample(variable):
            return None
        prior = next((each for each in known if not each.given), known[0])
        data = [each for stem in sorted(given) for each in self.context.of_stem(stem)[:1]]
        if any(stem_of(variable) in each.parents for each in data) and "posterior" not in prior.words[-40:]:
            others = prior.parents.union(*(each.parents for each in data)) - given - {stem_of(variable)}
            has_nuisance = any(map(self.context.of_stem, others))  # which would have to be integrated out
            return None if has_nuisance else self._posterior(prior, data, bound)
        if "posterior" not in known[0].words:
            self.choices.doubts.append(f"no law is stated for {variable} given {', '.join(sorted(given))}")
        return self.law(known[0], bound)

    def densities(self, variable: Symbol, given: frozenset[str]) -> list[Definition]:
        """The functions, such as f(x) or f_X(x), that the document has defined as this variable's density."""
        scripts = dict.fromkeys(("", f"_{variable.name}", f"_{variable.name.upper()}"))
        return [
            definition
            for letter in DENSITY_LETTERS
            for script in scripts
            for definition in reversed(self.context.functions.get(letter + script, {}).values())
            if not definition.head.args[1]
            and len(slots := definition.head.args[2].args) == 1
            and slots[0].is_Symbol
            and (script or role(slots[0]) == role(variable))
            and set(map(stem_of, definition.head.args[3].args)) == given
        ]

    def _written_out(self, definition: Definition, variable: Symbol, bound: Bound) -> Law | None:
        letter, *others = definition.head.slots
        slots = [variable, *(self.meaning(slot, bound) for slot in others)]
        with self.meaning.exactly():
            self._is_averaging = True
            density = functions.called(self.meaning, definition, slots, bound | {variable})
            self._is_averaging = False
        if density is None:
            return None
        ends = (self.range_of(letter, bound) or _RANGES[0]) if isinstance(density, Cases) else None
        law = Law(variable, density, *(ends or self.likely_range(letter, bound)), self._is_whole(letter))
        if self.choices.pick(("mass", definition)):  # a slip in its constant is not the fault of later lines
            return replace(law, density=density / law.accumulated(density))
        return law

    def _is_whole(self, variable: Symbol) -> bool:
        return any(each.expr == IsInteger(variable) for each in self.context.conditions.get(variable, []))

    def normalised(self, kernel: Expr, definition: Definition, bound: Bound) -> Expr:
        """A density that is given only up to a constant."""
        head, variables = definition.head, definition.variables
        is_of_one = isinstance(head, Applied) and head.args[2].args == variables and len(variables) == 1
        if not is_of_one or head.name.partition("_")[0] not in (*DENSITY_LETTERS, "g", "h", "q"):
            raise Unknown(f"line {definition.place.line} gives a name only up to a constant factor")
        if not (head.args[3].args or self._is_averaging or self.choices.pick(("mass", definition))):
            self.choices.doubts.append(f"line {definition.place.line} gives a prior only up to a constant factor")
            return kernel  # it may be improper
        law = Law(variables[0], kernel, *self.likely_range(variables[0], bound), self._is_whole(variables[0]))
        return kernel / law.accumulated(kernel)

    def of_data(self, stated: Distribution, point: Expr, bound: Bound) -> Expr:
        """The density of one observation, or of the whole sample where the point names that."""
        law = self.law(stated, bound)
        if not (is_sample(law.variable) and point.is_Symbol and stem_of(point) == stem_of(law.variable)):
            return density_at(law, point)
        sample, index = sample_named(stem_of(point)), Symbol("i")
        sizes = self.context.sizes.get(sample) or self.context.sizes.get(law.variable) or [Symbol("n")]
        return Product(density_at(law, Entry(sample, index)), index, ONE, self.meaning(sizes[0], bound))

    def _posterior(self, prior: Distribution, data: list[Distribution], bound: Bound) -> Law:
        inside = bound | {prior.variable}
        law = self.law(prior, inside, is_weight=True)
        factors = (self.of_data(each, self.meaning(Symbol(stem_of(each.variable)), inside), inside) for each in data)
        weight = Times(law.density, *factors)
        density = weight if self.meaning.is_proportional else weight / law.accumulated(weight)
        return replace(law, density=density, arbitrary=None)

    def range_of(self, variable: Symbol, bound: Bound) -> Range | None:
        ends: dict[bool, Expr] = {}
        for condition in (each.expr for each in self.context.conditions.get(variable, [])):
            if (
                isinstance(condition, Compare)
                and variable in (condition.lhs, condition.rhs)
                and condition.op[0] in "<>"
            ):
                is_left = condition.lhs == variable
                ends[(condition.op[0] == "<") == is_left] = condition.rhs if is_left else condition.lhs
        known = self.context.distributions(variable)
        law = self.law(known[0], bound) if known else None
        whole = (law.lower, law.upper) if law else (-sp.oo, sp.oo)
        is_narrowed = any(free(end) and end not in whole for end in ends.values())  # as by the data, in θ < min x
        if law and not (is_narrowed and self.choices.pick(("narrowed", variable))):
            return whole
        lower, upper = (self.meaning(ends[side], bound) if side in ends else whole[side] for side in (False, True))
        return (lower, upper) if ends else None

    def likely_range(self, variable: Symbol, bound: Bound, is_whole: bool = False) -> Range:
        if ends := self.range_of(variable, bound):
            return ends
        self.choices.doubts.append(f"the range of {variable} is not stated; add `assume {variable} > ...`")
        return _RANGES[is_whole + self.choices.pick(("range", variable), len(_RANGES) - is_whole)]

    def any_law(self, variable: Symbol, stem: str, given: frozenset[str]) -> Law:
        """What holds for several unlike densities is taken to hold for any."""
        name = spelt(variable)
        self.meaning.stand_in(f"no law is stated for {name}; add `{name} ~ ...`, or `{name} ~ any density f`")
        if (stem, given) not in self.stand_ins:
            ends = self.range_of(variable, frozenset())
            ends = ends or _RANGES[2 if self.is_on_unit else self.choices.pick("any range")]
            self.stand_ins[stem, given] = Law(POINT, AnyDensity(len(self.stand_ins), POINT, *ends, ""), *ends)
        return renamed(self.stand_ins[stem, given], variable)
