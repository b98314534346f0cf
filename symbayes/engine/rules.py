"""Named rules for a chain: each takes a line and what is known, and gives the next line.

A rule only proposes. Whether its line follows is for the checker to say.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import sympy as sp
from sympy import Expr, Symbol

from ..algebra.facts import NEGATIVE, NONNEGATIVE, POSITIVE, Facts
from ..algebra.integrate import Range, integrate
from ..algebra.kernel import Kernel
from ..algebra.monotone import trend_of
from ..algebra.solve import solve
from ..algebra.tails import at_end
from ..algebra.terms import expand, expand_log, separate, size
from ..algebra.tidy import settled, tidy
from ..model.laws import Law
from ..notation.build import plus
from ..notation.derivative import derivative
from ..notation.functions import rebuild, substitute, ungroup
from ..notation.language import written
from ..notation.nodes import (
    ONE,
    ZERO,
    Cases,
    Compare,
    Density,
    Derivative,
    Expectation,
    Integral,
    Interval,
    Plus,
    Probability,
    Series,
    Times,
    between,
    free,
    is_piecewise,
)
from ..proof.record import Text
from ..proof.writer import Link, listing, text
from ..refusal import Refusal


def _terms(expr: Expr) -> list[Expr]:
    return [part for term in expr.args for part in _terms(term)] if isinstance(expr, Plus) or expr.is_Add else [expr]


def in_order(terms: list[Expr]) -> Expr:
    terms = [part for term in terms for part in (term.args if isinstance(term, Plus) else [term]) if part is not ZERO]
    return Plus(*terms) if len(terms) > 1 else terms[0] if terms else ZERO


def _each(line: Expr, kinds: type | tuple[type, ...], change: Callable[[Expr], Expr | None], missing: str) -> Expr:
    """The line with `change` applied to each outermost node of this kind. It must apply somewhere."""

    def visit(expr: Expr) -> Expr:
        if isinstance(expr, kinds) and not isinstance(expr, Probability) and (changed := change(expr)) is not None:
            return changed
        args = [visit(arg) for arg in expr.args]
        if all(new is old for new, old in zip(args, expr.args, strict=True)):
            return expr
        return in_order(args) if isinstance(expr, Plus) else rebuild(expr, args)

    result = visit(line)
    if result == line:
        raise Refusal("bad-input", f"{missing} in {written(line)}.")
    return result


def _against_density(integral: Integral) -> tuple[Expr, Expr]:
    """The integrand as function × density, where the density is 1 if it has none."""
    integrand, density = ungroup(integral.args[0]), Density(integral.args[1])
    return (integrand / density, density) if density in sp.Mul.make_args(integrand) else (integrand, ONE)


def _integral(function: Expr, density: Expr, variable: Symbol, lower: Expr, upper: Expr) -> Expr:
    factors = [factor for factor in (function, density) if factor is not ONE] or [ONE]
    return (
        ZERO
        if function is ZERO
        else Integral(Times(*factors) if len(factors) > 1 else factors[0], variable, lower, upper)
    )


def probability_between(law: Law, lower: Expr, upper: Expr) -> Expr:
    y, event = law.variable, ONE
    if upper != law.upper:
        event = Cases(Compare(y, "<=" if lower == law.lower else "<", upper), event, ZERO)
    if lower != law.lower:
        event = Cases(Compare(y, ">=", lower) if event is ONE else Compare(lower, "<", y), event, ZERO)
    return ONE if event is ONE else Probability(event, y)


def _pulled_out(law: Law, function: Expr, density: Expr, variable: Symbol, lower: Expr, upper: Expr) -> Expr:
    """A constant against the density is that constant times a probability."""
    if density is ONE or variable in free(function):
        return _integral(function, density, variable, lower, upper)
    mass = probability_between(law, lower, upper)
    return mass if function is ONE else ZERO if function is ZERO else Times(function, mass)


def linearity(line: Expr, facts: Facts) -> Link:
    """Expectations, integrals and sums term by term, with constants taken outside."""

    def opened(node: Expr) -> Expr:
        variable = node.args[1]
        function, density = (ungroup(node.args[0]), ONE) if type(node) is Expectation else _against_density(node)
        terms = separate(function, variable, facts).items()
        if type(node) is Expectation:
            return plus(*(c * (ONE if f is ONE else Expectation(f, variable)) for f, c in terms))
        return plus(*(c * node.func(f * density, *node.args[1:]) for f, c in terms))

    return Link(
        "=",
        _each(line, (Expectation, Integral, Series), opened, "there is nothing to take apart"),
        "linearity",
        ("linearity",),
    )


def as_integral(line: Expr, law: Law, variable: Symbol) -> Link:
    """A combination of expectations as one integral, or one sum, against the density."""
    inside, outside = [], []
    for term in _terms(line):
        factors = sp.Mul.make_args(ungroup(term))
        means = [factor for factor in factors if isinstance(factor, Expectation)]
        if len(means) == 1:
            inside.append(substitute(ungroup(term), {means[0]: substitute(means[0].args[0], {law.variable: variable})}))
        else:
            outside.append(term)
    if not inside:
        raise Refusal("bad-input", f"there is no expectation to write out in {written(line)}.")
    whole = (Series if law.is_discrete else Integral)(
        Times(in_order(inside), Density(variable)), variable, law.lower, law.upper
    )
    return Link("=", in_order([whole, *outside]), "expectation", ("linearity" if len(inside) > 1 else "definition",))


def split(line: Expr, facts: Facts, law: Law, points: list[Expr]) -> Link:
    """Each integral cut at these points, given in rising order, with the branches that then hold."""

    def cut(node: Integral) -> Expr:
        variable, (function, density) = node.args[1], _against_density(node)
        inner = [x for x in points if all(facts.decide(c) is not False for c in between(node.args[2], x, node.args[3]))]
        pieces = []
        for lower, upper in pairwise((node.args[2], *inner, node.args[3])):
            resolved = settled(function, facts.given(*between(lower, variable, upper)))
            pieces.append(
                _pulled_out(law, min((expand(resolved), resolved), key=size), density, variable, lower, upper)
            )
        return in_order(pieces)

    return Link(
        "=", _each(line, Integral, cut, "there is no integral to split"), "split", text("split at {}", listing(points))
    )


def bound(line: Expr, facts: Facts, law: Law, limit: Expr) -> Link:
    """Each integrand (apart from the density) replaced by its value at one end of its range, where it is monotone."""
    ops: set[str] = set()
    reasons: list[Text] = []

    def bounded(node: Integral) -> Expr | None:
        (_, variable, lower, upper), (function, density) = node.args, _against_density(node)
        trend = trend_of(function, variable, facts.given(*between(lower, variable, upper)))
        if limit not in (lower, upper) or variable not in free(function) or trend >= {-1, 1}:
            return None
        is_lower = limit == lower
        outside = facts.sign(derivative(substitute(line, {node: (marker := sp.Dummy())}), marker))
        if outside >= {-1, 1}:
            return None
        ops.add(">=" if (is_lower == (trend <= NONNEGATIVE)) == (outside <= NONNEGATIVE) else "<=")
        reasons.append(
            text("{} on {}", Compare(variable, ">=" if is_lower else "<=", limit), Interval(lower, upper, "[]"))
        )
        return _pulled_out(law, expand(substitute(function, {variable: limit})), density, variable, lower, upper)

    result = _each(line, Integral, bounded, f"no monotone integrand has the limit {written(limit)}")
    if len(ops) > 1:
        raise Refusal(
            "bad-input",
            "these bounds point in opposite directions; `drop` one integral first, or state the line yourself.",
        )
    return Link(ops.pop(), result, "bound", reasons[0])


def drop(line: Expr, facts: Facts, lower: Expr, upper: Expr) -> Link:
    """The line without its integrals over this range."""
    rest = _each(
        line,
        Integral,
        lambda node: ZERO if node.args[2:] == (lower, upper) else None,
        "there is no integral over that range",
    )
    signs = facts.sign(expand(ungroup(line) - ungroup(rest)))
    if signs >= {-1, 1}:
        raise Refusal("bad-input", "the sign of that integral is not known; state the next line yourself.")
    return Link(
        ">=" if signs <= NONNEGATIVE else "<=",
        rest,
        "drop",
        (f"drop a term that is not {'negative' if signs <= NONNEGATIVE else 'positive'}",),
    )


def leibniz(line: Expr, facts: Facts) -> Link:
    """The derivative of an integral or expectation: under the integral sign, plus a term for each moving limit."""

    def differentiated(node: Derivative) -> Expr | None:
        inner, by, order = node.args
        if order != 1 or not isinstance(inner, Integral | Expectation) or is_piecewise(inner.args[0], by):
            return None
        if isinstance(inner, Expectation):
            return Expectation(derivative(inner.args[0], by), inner.args[1])
        (_, variable, lower, upper), (function, density) = inner.args, _against_density(inner)
        terms = [_integral(derivative(function, by), density, variable, lower, upper)]
        for side, end in ((1, upper), (-1, lower)):
            if by in free(end):
                terms.append(tidy(side * substitute(function * density, {variable: end}) * derivative(end, by), facts))
        return in_order(terms)

    missing = "there is no derivative of a smooth integral (split at kinks first)"
    return Link("=", _each(line, Derivative, differentiated, missing), "leibniz", ("Leibniz's rule",))


def change_variable(line: Expr, facts: Facts, new: Symbol, meaning: Expr) -> Link:
    """Integrate over `new`, which is a monotone function `meaning` of the old variable."""

    def changed(node: Integral) -> Expr | None:
        integrand, old, lower, upper = node.args
        inside = facts.given(*between(lower, old, upper))
        trend = trend_of(meaning, old, inside)
        if trend not in (POSITIVE, NEGATIVE):
            return None
        ends = [at_end(meaning, old, end, side, inside) for side, end in ((-1, lower), (1, upper))][
            :: next(iter(trend))
        ]
        there = inside.given(*between(ends[0], new, ends[1]))
        inverse = solve(meaning - new, old, there)
        if inverse is None:
            return None
        jacobian = next(iter(trend)) * derivative(inverse.root, new)
        return Integral(tidy(substitute(ungroup(integrand), {old: inverse.root}) * jacobian, there), new, *ends)

    missing = f"there is no integral over whose range {written(meaning)} is monotone and can be inverted"
    return Link(
        "=", _each(line, Integral, changed, missing), "substitute", text("substitute {}", Compare(new, "=", meaning))
    )


def by_parts(line: Expr, facts: Facts, u: Expr, v: Expr) -> Link:
    """∫u dv = [uv] − ∫v du, for each integral whose integrand is u·v′."""

    def parted(node: Integral) -> Expr | None:
        integrand, variable, lower, upper = node.args
        inside = facts.given(*between(lower, variable, upper))
        if expand(tidy(ungroup(integrand) - u * derivative(v, variable), inside)) is not ZERO:
            return None
        ends = [side * at_end(u * v, variable, end, side, inside) for side, end in ((1, upper), (-1, lower))]
        constant, rest = tidy(-v * derivative(u, variable), inside).as_independent(variable, as_Add=False)
        return in_order([*ends, constant * Integral(rest, variable, lower, upper)])

    missing = "no integrand is u times the derivative of v"
    return Link("=", _each(line, Integral, parted, missing), "parts", ("integrate by parts",))


def evaluate(line: Expr, facts: Facts) -> Link:
    """Integrals in closed form, from the table of identities, where the facts show that they converge."""
    names = []

    def closed(node: Integral) -> Expr | None:
        integrand, variable, lower, upper = node.args
        inside = facts.given(*between(lower, variable, upper))
        found = integrate(integrand, Kernel(variable, {}), Range(lower, upper), inside)
        if found is None or not all(map(facts.is_positive, found.needs)):
            return None
        names.append(found.name)
        return tidy(found.value, facts)

    missing = "no integral is both in the table and known to converge (add the conditions with `assume`)"
    result = _each(line, Integral, closed, missing)
    return Link("=", result, "identity", (names[0],))


def simplify(line: Expr, facts: Facts) -> Link:
    return Link("=", tidy(ungroup(line), facts), "simplify", ("simplify",))


def take_logarithms(line: Expr, facts: Facts) -> Link:
    """Of both sides of an equation; in any other line, the logarithms that are there are multiplied out."""
    if isinstance(line, Compare):
        sides = (expand_log(ungroup(side), facts) for side in (line.lhs, line.rhs))
        return Link("iff", Compare(next(sides), "=", next(sides)), "logarithms", ("take logarithms",))
    opened = _each(
        line, sp.log, lambda node: expand_log(ungroup(node.args[0]), facts), "there is no logarithm to expand"
    )
    return Link("=", opened, "logarithms", ("expand the logarithm",))
