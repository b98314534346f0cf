"""Which law a density, an expectation or a probability refers to."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ...model.laws import FAMILIES, Law
from ...notation.general import AnyDensity, Entry, Mean, Peak, Product, Solution, is_sample, put, sample_named, spelt
from ...notation.nodes import HALF, ONE, ZERO, Cases, Compare, IsInteger, Series, Times, between, contains, free, parts
from ...notation.printer import GREEK
from .context import Definition, Distribution
from .events import where
from .items import Unknown
from .laws import conventions, has_rivals
from .syntax import Applied, Expected, Named, NamedAt, Statistic, role

if TYPE_CHECKING:
    from .meaning import Bound, Meaning

DENSITY_LETTERS = ("p", "f", "pi", "xi", "P", "Pr")
_CAPITALS = frozenset("TUVWXYZ")
_RANGES = ((-sp.oo, sp.oo), (ZERO, sp.oo), (ZERO, ONE))


def stem_of(expr: Expr) -> str:
    """x for X, xᵢ and X = x."""
    return (role(expr.lhs if isinstance(expr, Compare) else expr) or "").removesuffix("[]")


def total(law: Law, function: Expr, upper: Expr | None = None) -> Expr:
    return (law if upper is None else replace(law, upper=upper)).accumulated(function)


def density_at(law: Law, point: Expr) -> Expr:
    density = put(law.density, {law.variable: point})
    return density if law.arbitrary else where(between(law.lower, point, law.upper, "<="), density)


class Randomness:
    def __init__(self, meaning: Meaning) -> None:
        self.meaning, self.context, self.choices = meaning, meaning.context, meaning.choices
        self.used: list[Distribution] = []
        self.is_on_unit = False  # the link integrates from 0 to 1
        self._stand_ins: dict[object, Law] = {}

    # Laws

    def distributions(self, variable: Symbol) -> list[Distribution]:
        """The laws stated for X, or else for x; the latest first."""
        stem = variable.name.removesuffix("[]")
        aliases = (variable, Symbol(stem.swapcase() + variable.name[len(stem) :]))[: 1 + (len(stem) == 1)]
        return next((self.context.laws[each][::-1] for each in aliases if each in self.context.laws), [])

    def _named(self, node: Expr, variable: Symbol, words: str, bound: Bound, is_confirmed: bool = False) -> Law:
        labels = node.args[2].args
        family, ways = conventions(node.args[0].name, node.args[1].args, [label.name for label in labels], words)
        if not ways:
            raise Unknown(f"the arguments of {family} are not in a known form; state the law in a directive")
        if has_rivals(family) and not all(label.name for label in labels):
            self.choices.doubts.append(f"books differ on the arguments of {family}; state the law in a directive")
        excuse = f"{family} takes other arguments than its usual ones; state the law in a directive"
        way = ways[0 if is_confirmed else self.choices.pick(("convention", family), len(ways), excuse)]
        plain = {name: Symbol(f"{name}'") if free(value) else value for name, value in way.items()}
        law = FAMILIES[family].law(Symbol("x'"), plain)
        actual = {plain[name]: self.meaning(value, bound) for name, value in way.items() if free(value)}
        self.meaning.conditions += [self.meaning(c, bound) for c in FAMILIES[family].law(Symbol("x'"), way).constraints]
        density, lower, upper = (put(each, actual | {law.variable: variable}) for each in (law.density, law.lower, law.upper))
        return replace(law, variable=variable, density=density, lower=lower, upper=upper, arguments=tuple(way.items()))

    def law(self, stated: Distribution, bound: Bound, is_weight: bool = False) -> Law:
        variable = stated.variable
        if isinstance(stated.law, Law):
            law, inside = stated.law, bound | {variable}
            density = put(law.density, {law.variable: variable})
            lower, upper = self.meaning(law.lower, bound), self.meaning(law.upper, bound)
            atoms = tuple(self.meaning(atom, bound) for atom in law.atoms)
            law = replace(law, density=self.meaning(density, inside), lower=lower, upper=upper, atoms=atoms)
            if not (law.is_normalised or self.meaning.is_proportional or is_weight):
                law = replace(law, density=Times(law.density, 1 / total(law, law.density)))
            self.meaning.conditions += [self.meaning(condition, bound) for condition in law.constraints]
        else:
            law = self._named(stated.law, variable, stated.words, bound, stated.is_confirmed)
        self.used.append(stated)
        shown = ", ".join(f"{name}={spelt(value)}" for name, value in law.arguments)
        named = f"{spelt(variable)} ~ {law.family}({shown})" if law.family else f"the law of {spelt(variable)}"
        self.meaning.using[f"{named} from line {stated.place.line}"] = None
        is_stale = self.context.described.get(variable.name, -1) > stated.section or variable.name in self.context.reopened
        if is_stale and not isinstance(stated.law, Law):
            self.choices.doubts.append(f"{spelt(variable)} may no longer have the law of line {stated.place.line}")
        return law

    def _parents(self, stated: Distribution) -> set[str]:
        symbols = stated.law.symbols if isinstance(stated.law, Law) else free(stated.law)
        return {stem_of(symbol) for symbol in symbols} | stated.given

    def is_random(self, stem: str) -> bool:
        return bool(self.distributions(Symbol(stem)) or self.distributions(sample_named(stem)))

    def law_given(self, variable: Symbol, given: frozenset[str], bound: Bound) -> Law | None:
        known = self.distributions(variable)
        fitting = [each for each in known if given <= self._parents(each) and (given or not each.given)]
        fitting = sorted(fitting, key=lambda each: each.given != given and bool(each.given))
        if fitting or (known and not given):
            options = [*fitting, *(each for each in known if each not in fitting and not given)][:3]
            return self.law(options[self.choices.pick(("law", variable), len(options), f"{spelt(variable)} has its earlier law")], bound)
        for definition in (d for name in DENSITY_LETTERS for d in self._densities(name, variable, given)):
            if (law := self._defined(definition, variable, bound)) is not None:
                return law
        if not known or is_sample(variable):
            return None
        prior = next((each for each in known if not each.given), known[0])
        data = [d for stem in sorted(given) for d in (self.distributions(sample_named(stem)) or self.distributions(Symbol(stem)))[:1]]
        if any(stem_of(variable) in self._parents(each) for each in data) and "posterior" not in prior.words[-40:]:
            return self._posterior(prior, data, bound)
        if "posterior" not in known[0].words:
            self.choices.doubts.append(f"no law is stated for {variable} given {', '.join(sorted(given))}")
        return self.law(known[0], bound)

    def _densities(self, name: str, variable: Symbol, given: frozenset[str]) -> list[Definition]:
        spelt_as = (name, f"{name}_{variable.name}", f"{name}_{variable.name.upper()}")
        return [
            definition
            for each in dict.fromkeys(spelt_as)
            for definition in reversed(self.context.functions.get(each, {}).values())
            if not definition.head.args[1]
            and len(slots := definition.head.args[2].args) == 1
            and (role(slots[0]) == role(variable) or "_" in each)
            and slots[0].is_Symbol
            and {stem_of(slot) for slot in definition.head.args[3].args} == given
        ]

    def _defined(self, definition: Definition, variable: Symbol, bound: Bound) -> Law | None:
        """The law whose density the document has written out."""
        letter, *others = definition.head.slots
        slots = [variable, *(self.meaning(slot, bound) for slot in others)]
        was, self.meaning.is_proportional = self.meaning.is_proportional, False
        try:
            density = self.meaning.called(definition, slots, bound | {variable})
        finally:
            self.meaning.is_proportional = was
        if density is None:
            return None
        ends = self.range_of(letter, bound)
        if ends is None and not isinstance(density, Cases):
            self.choices.doubts.append(f"the range of {letter} is not stated; add `assume {letter} > ...`")
            ends = _RANGES[self.choices.pick(("range", letter), len(_RANGES))]
        return Law(variable, density, *(ends or _RANGES[0]), self._is_whole(letter))

    def _is_whole(self, variable: Symbol) -> bool:
        return any(each.expr == IsInteger(variable) for each in self.context.conditions.get(variable, []))

    def normalised(self, kernel: Expr, definition: Definition, bound: Bound) -> Expr:
        """A density that is given only up to a constant."""
        head = definition.head
        is_density = isinstance(head, Applied) and head.args[2].args == definition.variables and len(definition.variables) == 1
        if not is_density or head.name.partition("_")[0] not in (*DENSITY_LETTERS, "g", "h", "q"):
            raise Unknown(f"line {definition.place.line} gives a name only up to a constant factor")
        (variable,) = definition.variables
        if (ends := self.range_of(variable, bound)) is None:
            self.choices.doubts.append(f"the range of {variable} is not stated; add `assume {variable} > ...`")
            ends = _RANGES[self.choices.pick(("range", variable), len(_RANGES))]
        return kernel / total(Law(variable, kernel, *ends, self._is_whole(variable)), kernel)

    def _of_data(self, stated: Distribution, point: Expr, bound: Bound) -> Expr:
        """The density of one observation, or of the whole sample where the point names that."""
        law = self.law(stated, bound)
        if not (is_sample(law.variable) and point.is_Symbol and stem_of(point) == stem_of(law.variable)):
            return density_at(law, point)
        sample, index = sample_named(point.name if point.name.islower() else point.name.lower()), Symbol("i")
        sizes = self.context.sizes.get(sample) or self.context.sizes.get(law.variable) or [Symbol("n")]
        return Product(density_at(law, Entry(sample, index)), index, ONE, self.meaning(sizes[0], bound))

    def _posterior(self, prior: Distribution, data: list[Distribution], bound: Bound) -> Law:
        inside = bound | {prior.variable}
        law = self.law(prior, inside, is_weight=True)
        points = (self.meaning(Symbol(stem_of(each.variable)), inside) for each in data)
        weight = Times(law.density, *(self._of_data(each, point, inside) for each, point in zip(data, points, strict=True)))
        return replace(law, density=weight if self.meaning.is_proportional else weight / total(law, weight), arbitrary=None)

    def range_of(self, variable: Symbol, bound: Bound) -> tuple[Expr, Expr] | None:
        if known := self.distributions(variable):
            law = self.law(known[0], bound)
            return law.lower, law.upper
        ends: dict[str, Expr] = {}
        for condition in (each.expr for each in self.context.conditions.get(variable, []) if isinstance(each.expr, Compare)):
            if variable in (condition.lhs, condition.rhs) and condition.op[0] in "<>":
                other = condition.rhs if condition.lhs == variable else condition.lhs
                ends["lower" if (condition.op[0] == ">") == (condition.lhs == variable) else "upper"] = other
        if not ends:
            return None
        return self.meaning(ends.get("lower", -sp.oo), bound), self.meaning(ends.get("upper", sp.oo), bound)

    def _any_law(self, variable: Symbol, key: object) -> Law:
        """What holds for several unlike densities is taken to hold for any."""
        name = spelt(variable)
        self.meaning.stand_in(f"no law is stated for {name}; add `{name} ~ ...`, or `{name} ~ any density f`")
        if key not in self._stand_ins:
            ends = self.range_of(variable, frozenset()) or _RANGES[2 if self.is_on_unit else self.choices.pick("any range")]
            self._stand_ins[key] = Law(Symbol("x'"), AnyDensity(len(self._stand_ins), Symbol("x'"), *ends, ""), *ends)
        law = self._stand_ins[key]
        return replace(law, variable=variable, density=put(law.density, {law.variable: variable}))

    def any_density(self, node: Applied, variable: Symbol) -> Expr | None:
        letter, _, script = node.name.partition("_")
        if letter not in (*DENSITY_LETTERS, "q", "F") or len(node.args[2].args) != 1 or "inverse" in script:
            return None
        named = Symbol(script) if script else node.slots[0] if node.slots[0].is_Symbol else Symbol("X")
        if letter in ("p", "P", "pi") and not script and not node.args[3].args and node.slots[0].is_Symbol:
            key: object = (stem_of(named), frozenset())
        else:
            stem = script.lower() or next((k[0] for k in self._stand_ins if isinstance(k, tuple)), stem_of(named))
            key = "q" if letter == "q" else (stem, frozenset(map(stem_of, node.args[3].args)))
        if any(slot.is_Symbol and slot.name in GREEK for slot in node.args[3].args):
            return None  # a likelihood, whose dependence on the parameter matters
        law = self._any_law(named, key)
        return total(law, law.density, variable) if letter == "F" else put(law.density, {named: variable})

    # Nodes

    def by_law(self, node: Applied, point: Expr | None, bound: Bound) -> Expr | None:
        """p(θ | x), f_X(x), F(t) or M_X(t), from the laws alone. With `point`, at that in place of its argument."""
        letter, _, script = node.name.partition("_")
        arguments, given = node.args[2].args, frozenset(map(stem_of, node.args[3].args))
        if len(arguments) > 1 and letter in DENSITY_LETTERS and not script and point is None:
            return self._joint(node, bound)
        if len(arguments) != 1 or "" in given:
            return None
        argument, at = arguments[0], self.meaning(arguments[0], bound) if point is None else point
        lettered = [d for each in self.context.laws.values() for d in each if d.letter and not script]
        lettered = [d for d in lettered if letter in (d.letter, "F") and given == d.given]
        own = argument.args[0] if isinstance(argument, Entry) else argument if argument.is_Symbol else None
        if own is not None and not self.distributions(own) and self.distributions(sample_named(own.name)) and not is_sample(own):
            own = sample_named(own.name)
        if lettered and not (own is not None and self.distributions(own) and stem_of(own) != stem_of(lettered[-1].variable)):
            law: Law | None = self.law(lettered[-1], bound)
        elif letter in (*DENSITY_LETTERS, "F", "M"):
            variable = Symbol(script) if script else own if own is not None and self.distributions(own) else self._only(given)
            if variable is None or (not script and letter == "M") or (variable != own and not script and not given and letter != "F"):
                return None
            known = self.distributions(variable)
            if known and is_sample(variable) and letter in DENSITY_LETTERS and given <= self._parents(known[0]):
                return self._of_data(known[0], at, bound) if given or not any(map(self.is_random, self._parents(known[0]))) else None
            if known and not given and not script and any(map(self.is_random, self._parents(known[0]))):
                return None  # a marginal density
            law = self.law_given(variable, given, bound)
            if not script and letter in ("F", "f") and not given and not (known and isinstance(known[0].law, Law)):
                self.choices.doubts.append(f"{letter} was taken to belong to the law of {spelt(variable)}")
        else:
            return None
        if law is None:
            return None
        if letter == "M":
            return self._mean(sp.exp(Symbol("t'") * law.variable), law).xreplace({Symbol("t'"): at})
        if letter == "F":
            return put(self._mean(where([Compare(law.variable, "<=", Symbol("t'"))]), law), {Symbol("t'"): at})
        return density_at(law, at)

    def _only(self, given: frozenset[str]) -> Symbol | None:
        """The one variable that a density with these conditions can be of."""
        laws = self.context.laws
        found = [v for v in laws if stem_of(v) not in given and (not given or not self._parents(laws[v][-1]) & given or laws[v][-1].given == given)]
        return found[0] if len(found) == 1 else None

    def _joint(self, node: Applied, bound: Bound) -> Expr | None:
        """Each variable given those of the others that its law depends on."""
        factors, arguments = [], node.args[2].args
        for argument in arguments:
            known = argument.is_Symbol and (self.distributions(sample_named(argument.name)) or self.distributions(argument))
            if not known or node.args[3].args or not (stated := next((d for d in known if not d.given or is_sample(d.variable)), None)):
                return None
            factors.append(self._of_data(stated, self.meaning(argument, bound), bound))
        self.choices.doubts += ["the variables were taken to be independent"] * (len(arguments) > 2)
        return sp.Mul(*factors)

    def of_event(self, node: Applied, bound: Bound) -> Expr:
        """p(X = 0) and Pr(x)."""
        first = node.args[2].args[0] if node.args[2].args else None
        is_lettered = any(d.letter == node.name for each in self.context.laws.values() for d in each)
        if isinstance(first, Compare) and not (is_lettered and first.op == "="):
            return self.resolved(Expected(where(node.args[2].args), node.args[3], Tuple()), bound)
        slots = Tuple(*(slot.rhs if isinstance(slot, Compare) else slot for slot in node.args[2].args))
        return self.meaning(Applied(node.name if is_lettered else "P", node.args[1], slots, node.args[3]), bound)

    def resolved(self, node: Expr, bound: Bound) -> Expr:
        if isinstance(node, NamedAt):
            words = " ".join(d.words for each in self.context.laws.values() for d in each if isinstance(d.law, Named) and d.law.args[0] == node.args[0].args[0])
            return density_at(self._named(node.args[0], Symbol("x'"), words, bound), self.meaning(node.args[1], bound))
        if isinstance(node, Statistic):
            variable = node.args[1]
            law = self.law_given(variable, frozenset(map(stem_of, node.args[2].args)), bound) if variable.is_Symbol else None
            if law is None or law.is_discrete:
                raise Unknown(f"the {node.args[0].name} needs a variable with a stated density")
            if node.args[0].name == "mode":
                return Peak(law.density, variable, law.lower, law.upper)
            point = Symbol("t'")
            return Solution(Tuple(self._mean(where([Compare(variable, "<=", point)]), law) - HALF), point, 1)
        return self._expected(node, bound)

    def _mean(self, body: Expr, law: Law) -> Expr:
        if isinstance(body, Cases) and body.args[1:] == (ONE, ZERO) and body.args[0].op == "=" and body.args[0].lhs == law.variable:
            if not law.is_discrete:
                self.choices.doubts.append(f"P({spelt(law.variable)} = …) was read as the density")
            return density_at(law, body.args[0].rhs)
        if law.atoms and not is_sample(law.variable):
            return total(law, Times(body, law.density))
        if law.atoms:
            raise Unknown("a mean over a sample from a table is not supported")
        return Mean(Tuple(body, law.density), law.variable, law.lower, law.upper, int(law.is_discrete))

    def _expected(self, node: Expr, bound: Bound) -> Expr:
        raw, conditions, scripts = node.args[0], list(node.args[1].args), node.args[2].args
        events = [c for c in conditions if isinstance(c, Compare) and c.op != "="]
        if events:
            rest = Tuple(*(c for c in conditions if c not in events))
            top, bottom = (Expected(where(events, each), rest, node.args[2]) for each in (raw, ONE))
            return self._expected(top, bound) / self._expected(bottom, bound)
        under = next((each for each in scripts if isinstance(each, Applied)), None)
        was_proportional, self.meaning.is_proportional = self.meaning.is_proportional, False
        conditions += under.args[3].args if under is not None else ()
        given = frozenset(map(stem_of, conditions))
        inside = bound | {v for v in self.context.laws if (d := self.context.definitions.get(v)) is None or d.is_value}
        body = self.meaning(raw, inside)
        symbols = [s for s in sorted(free(body), key=str) if stem_of(s) not in given]
        is_one_member = sum(isinstance(p, Entry) for p in parts(body)) == 1 and not contains(body, (Series, Product))
        laws = self._laws_in(symbols, given, under, scripts, inside, bound, is_one_member)
        self.meaning.is_proportional = was_proportional
        for law in laws:
            body = self._mean(body, law)
        fixed = {c.lhs: self.meaning(c.rhs, bound) for c in conditions if isinstance(c, Compare) and c.lhs.is_Symbol}
        return put(body, {s: self.meaning(s, bound) for s in free(body) & (inside - bound)} | fixed)

    def _laws_in(self, symbols: list[Symbol], given: frozenset[str], under: Applied | None, scripts: tuple[Expr, ...], inside: Bound, bound: Bound, is_one_member: bool) -> list[Law]:
        """The laws of what is random among these symbols, the innermost first."""
        laws = self.context.laws
        if under is not None and (lettered := [d for each in laws.values() for d in each if d.letter == under.name]):
            law = self.law(lettered[-1], bound)
            variable = next((s for s in symbols if stem_of(s) == stem_of(law.variable)), law.variable)
            return [replace(law, variable=variable, density=put(law.density, {law.variable: variable}))]
        random = [s for s in symbols if s in laws] or [s for s in symbols if self.distributions(s) and s not in bound]
        unknown = [s for s in symbols if s not in random and (s.name.partition("_")[0].removesuffix("[]") in _CAPITALS)]
        unknown = [s for s in unknown if s not in self.context.ranged and not ("_hat" in s.name and random)]
        if not random and not unknown:
            named = [s for s in symbols if s in scripts or (under is not None and s in under.args[2].args)]
            unknown = named or [s for s in symbols if any(self._densities(name, s, given) for name in DENSITY_LETTERS)]
            unknown = unknown or [s for s in symbols if s.name == "theta"]
        if not random and not unknown and (not laws or any(s not in self.context.ranged for s in symbols)):
            raise Unknown("it is not clear what is random in the expectation; add a law, such as `X ~ any density f`")
        if any("_hat" in s.name or s.name == "delta" for s in symbols) and not given:
            if not any(isinstance(laws[s][-1].law, Law) for s in random if s in laws):
                self.choices.doubts.append("an estimator in the expectation was taken to be constant")
        variables = [*random, *unknown]
        parents = {stem for s in random for stem in self._parents(self.distributions(s)[0]) if not given}
        if len(variables) > 1 or not variables:
            held = [s for s in variables if stem_of(s) in parents]
            is_averaged = held and not any(s in scripts for s in held) and self.choices.pick("averaged")
            variables = [s for s in variables if s not in held] + held * bool(is_averaged)
            if len(variables) - len(held) * bool(is_averaged) > 1 and self.context.independence not in ("paragraph", "section" if not unknown else None):
                raise Unknown("the text does not say that the variables are independent")
        elif scripts and all(s.is_Symbol and s != variables[0] and self.distributions(s) and stem_of(s) not in parents for s in scripts):
            return []
        found = []
        for variable in variables:
            law = self.law_given(variable, given, inside)
            if law is None and is_sample(variable) and not (self.context.independence or is_one_member):
                raise Unknown(f"no law is stated for the {spelt(variable)}[i]; add `{spelt(variable)}[i] ~ ...`")
            law = law or self._any_law(variable, (stem_of(variable), given))
            found.append(replace(law, variable=variable, density=put(law.density, {law.variable: variable})))
        outer = [s for s in laws if stem_of(s) in parents and s not in variables and s not in scripts]
        if outer and not scripts and not any(s in symbols for s in outer) and self.choices.pick("averaged"):
            found += filter(None, (self.law_given(s, frozenset(), inside) for s in outer))
        return found
