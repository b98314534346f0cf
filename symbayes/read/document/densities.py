"""p(θ | x), f_X(x), F(t) and M_X(t), where the document gives laws and no formulas for them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ...model.laws import Law
from ...notation.general import Entry, is_sample, put, sample_named, spelt
from ...notation.printer import GREEK
from .context import Context
from .expectations import below, mean
from .laws import density_at
from .syntax import DENSITY_LETTERS, Applied, stem_of

if TYPE_CHECKING:
    from .meaning import Bound, Meaning


def by_law(meaning: Meaning, node: Applied, point: Expr, bound: Bound) -> Expr | None:
    """The function that the node names, at a point that has its meaning already."""
    context, (letter, _, script) = meaning.context, node.name.partition("_")
    arguments, given = node.args[2].args, frozenset(map(stem_of, node.args[3].args))
    if len(arguments) > 1 and letter in DENSITY_LETTERS and not (script or given or node.args[1]):
        return _joint(meaning, arguments, bound)
    if len(arguments) != 1 or "" in given:
        return None
    own = _random_variable(context, arguments[0])
    lettered = [d for d in context.lettered if not script and letter in (d.letter, "F") and given == d.given]
    if lettered and (own is None or stem_of(own) == stem_of(lettered[-1].variable)):
        return _value(letter, meaning.random.law(lettered[-1], bound), point)
    is_new_datum = given and letter != "F" and _is_named_as_data(arguments[0]) and arguments[0] not in bound
    is_guessed = (given or letter == "F") and not isinstance(arguments[0], Entry) and not is_new_datum
    variable = Symbol(script) if script else own or (_only(context, given) if is_guessed else None)
    if variable is None or letter not in (*DENSITY_LETTERS, "F", "M" * bool(script)):
        return None
    known = context.distributions(variable)
    if known and not (given or script) and any(map(context.of_stem, known[0].parents)):
        return None  # a marginal density
    if known and is_sample(variable) and letter in DENSITY_LETTERS and given <= known[0].parents:
        return meaning.random.of_data(known[0], point, bound)
    if (law := meaning.random.law_given(variable, given, bound, letter in DENSITY_LETTERS)) is None:
        return None
    if letter in ("F", "f") and not (script or given or (known and isinstance(known[0].law, Law))):
        meaning.choices.doubts.append(f"{letter} was taken to belong to the law of {spelt(variable)}")
    return _value(letter, law, point)


def _is_named_as_data(argument: Expr) -> bool:
    """f(y | x) is a prediction, and not the parameter's density at y."""
    return bool(argument.is_Symbol and stem_of(argument) in ("w", "x", "y", "z"))


def _value(letter: str, law: Law, point: Expr) -> Expr:
    if letter == "M":
        return put(mean(sp.exp(Symbol("t'") * law.variable), law), {Symbol("t'"): point})
    return below(law, point) if letter == "F" else density_at(law, point)


def _random_variable(context: Context, argument: Expr) -> Symbol | None:
    """The variable or sample that this argument is a value of, if that has a law."""
    if isinstance(argument, Entry):
        options = [argument.args[0]]
    else:
        options = [argument, sample_named(argument.name)] if argument.is_Symbol else []
    return next(filter(context.distributions, options), None)


def _only(context: Context, given: frozenset[str]) -> Symbol | None:
    """The one variable that a density with these conditions can be of."""
    found = [
        variable
        for variable, (*_, last) in context.laws.items()
        if stem_of(variable) not in given and (last.given == given or not last.parents & given)
    ]
    return found[0] if len(found) == 1 else None


def _joint(meaning: Meaning, arguments: tuple[Expr, ...], bound: Bound) -> Expr | None:
    """Each variable given those of the others that its law depends on."""
    stems = set(map(stem_of, arguments))
    laws = [
        next((d for d in meaning.context.of_stem(stem_of(each)) if not d.given or is_sample(d.variable)), None)
        for each in arguments
    ]
    stated = [each for each in laws if each is not None]
    if len(stated) < len(laws) or not all(each.is_Symbol for each in arguments):
        return None
    if sum(not each.parents & stems for each in stated) > 1:
        meaning.choices.doubts.append("the variables were taken to be independent")
    points = (meaning(argument, bound) for argument in arguments)
    return sp.Mul(*(meaning.random.of_data(each, point, bound) for each, point in zip(stated, points, strict=True)))


def any_density(meaning: Meaning, node: Applied, point: Symbol) -> Expr | None:
    """A stand-in for a density that has neither a law nor a formula."""
    (letter, _, script), first, given = node.name.partition("_"), node.args[2].args[:1], node.args[3].args
    if letter not in (*DENSITY_LETTERS, "q", "F") or len(node.args[2].args) != 1 or "inverse" in script:
        return None
    if any(slot.is_Symbol and slot.name in GREEK for slot in given):
        return None  # a likelihood, whose dependence on the parameter matters
    variable = Symbol(script) if script else first[0] if first[0].is_Symbol else Symbol("X")
    is_named_by_argument = script or (letter in ("p", "P", "pi") and first[0].is_Symbol and not given)
    stem = stem_of(variable) if is_named_by_argument else next(iter(meaning.random.stand_ins), [stem_of(variable)])[0]
    law = meaning.random.any_law(variable, "another" if letter == "q" else stem, frozenset(map(stem_of, given)))
    return below(law, point) if letter == "F" else put(law.density, {variable: point})
