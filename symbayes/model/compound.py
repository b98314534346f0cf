"""Laws that are made from other laws: point masses, mixtures, tables and truncations."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce
from itertools import combinations

import sympy as sp
from sympy import Expr, Symbol

from ..notation.functions import call, indicator
from ..notation.nodes import ONE, ZERO, Cases, Compare, Times, is_infinite
from .laws import Law, positive


def point_mass(variable: Symbol, value: Expr) -> Law:
    return Law(variable, indicator(Compare(variable, "=", value)), value, value, is_discrete=True, atoms=(value,))


def _outermost(extreme: str, ends: Iterable[Expr]) -> Expr:
    distinct = sorted(dict.fromkeys(ends), key=lambda end: not end.is_Number)
    return next(filter(is_infinite, distinct), None) or reduce(partial(call, extreme), distinct)


def _innermost(extreme: str, *ends: Expr) -> Expr:
    return _outermost(extreme, [end for end in ends if not is_infinite(end)] or ends)


def _flattened(components: Iterable[tuple[Expr, Law]]) -> list[tuple[Expr, Law]]:
    """Mixtures of mixtures opened, and the weights of equal components added."""
    weights: dict[Law, Expr] = {}
    for outer, law in components:
        for inner, part in law.components or ((ONE, law),):
            weights[part] = weights.get(part, ZERO) + outer * inner
    return [(weight, part) for part, weight in weights.items()]


def mixture(components: Iterable[tuple[Expr, Law]]) -> Law:
    """Among whole numbers a point mass adds to the other masses. Elsewhere it is an atom, and replaces the density."""
    components = _flattened(components)
    laws, variable = [law for _, law in components], components[0][1].variable
    lower, upper = _outermost("min", (law.lower for law in laws)), _outermost("max", (law.upper for law in laws))
    points = [(weight, law.lower) for weight, law in components if law.atoms]
    is_discrete = all(law.is_discrete for law in laws)
    terms, constraints = [], []
    for weight, law in components:
        density = law.density
        for bound in () if law.atoms else law.support:
            if isinstance(bound, Compare) and bound.rhs != (lower if ">" in bound.op else upper):
                density = Cases(bound, density, ZERO)
        terms += [weight * density] * (is_discrete or not law.atoms)
        constraints += [*positive(weight), *law.constraints]
    density = sp.Add(*terms)
    for weight, value in () if is_discrete else points:
        density = Cases(Compare(variable, "=", value), weight, density)
    atoms = tuple(value for _, value in points)
    constraints += [Compare(a, "!=", b) for a, b in combinations(atoms, 2) if not (a.is_number and b.is_number)]
    return Law(
        variable,
        density,
        lower,
        upper,
        is_discrete,
        constraints=tuple(dict.fromkeys(constraints)),
        components=tuple(components),
        atoms=() if is_discrete and len(points) < len(laws) else atoms,
    )


def truncated(law: Law, lower: Expr, upper: Expr) -> Law:
    """The law given that it lies between the bounds. Its mass there stays an integral or a sum."""
    whole = law.whole or law
    lower, upper = _innermost("max", lower, law.lower), _innermost("min", upper, law.upper)
    ordered = () if is_infinite(lower) or is_infinite(upper) else (Compare(upper, ">", lower),)
    cut = Law(law.variable, whole.density, lower, upper, law.is_discrete, constraints=(*law.constraints, *ordered))
    if not whole.is_normalised:
        return cut
    return replace(cut, density=Times(1 / cut.accumulated(whole.density), whole.density), whole=whole)
