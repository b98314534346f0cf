"""The integral or sum of a function against a kernel, read from the table of identities."""

from dataclasses import dataclass, replace

import sympy as sp
from sympy import Dummy, Expr, Tuple

from ..notation.build import log, plus
from ..notation.derivative import derivative
from ..notation.functions import gamma, substitute, ungroup
from ..notation.nodes import (
    ONE,
    ZERO,
    Accumulation,
    Compare,
    Derivative,
    Node,
    OverSample,
    Weight,
    between,
    contains,
    free,
    is_infinite,
    is_mixture,
    is_piecewise,
    parts,
)
from .facts import Facts
from .identities import INTEGRALS, Evaluated, student
from .kernel import Kernel
from .piecewise import split
from .series import SERIES
from .substitution import changes, in_new_variable
from .terms import Terms, add_terms, expand, powers, product, separate

_SHORT_SUM = 12


@dataclass(frozen=True)
class Range:
    lower: Expr
    upper: Expr
    is_discrete: bool = False


def integrate(function: Expr, kernel: Kernel, where: Range, facts: Facts) -> Evaluated | None:
    """∫ function × kernel, without the kernel's constant."""
    theta, function = kernel.variable, ungroup(function)
    if where.is_discrete and (count := where.upper - where.lower).is_Integer and count <= _SHORT_SUM:
        terms = [substitute(function * kernel.expr, {theta: where.lower + k}) for k in range(count + 1)]
        return _if_finite(Evaluated(plus(*terms), "write out the sum"))
    if any(is_piecewise(part, theta) for part in (function, *kernel.terms)):
        return None if where.is_discrete else _piece_by_piece(function, kernel, where, facts)
    for base, exponent in kernel.powers.items():
        if exponent == 1 and is_mixture(base, theta):  # integrate component by component
            rest = Kernel(theta, {statistic: c for statistic, c in kernel.terms.items() if statistic != log(base)})
            components = [Kernel.of(component, theta, facts) for component in base.args if facts.is_positive(component)]
            if len(components) == len(base.args):
                return added([(each.constant, integrate(function, each * rest, where, facts)) for each in components])
    if not where.is_discrete and function.is_Mul and (whole := _term(function, kernel, where, facts, False)):
        return whole
    results = [(c, _term(term, kernel, where, facts, True)) for term, c in separate(function, theta, facts).items()]
    if (found := added(results)) or where.is_discrete:
        return found
    return _multiplied_out(function, kernel, where, facts) or _by_substitution(function, kernel, where, facts)


def _multiplied_out(function: Expr, kernel: Kernel, where: Range, facts: Facts) -> Evaluated | None:
    """With the kernel's low powers of sums opened, term by term."""
    low = {b: e for b, e in kernel.powers.items() if b.is_Add and e.is_Integer and 0 < e <= 3 and not contains(b, Node)}
    rest = Kernel(
        kernel.variable, {s: c for s, c in kernel.terms.items() if not (isinstance(s, sp.log) and s.args[0] in low)}
    )
    return integrate(expand(function * product(low)), rest, where, facts) if low else None


def _by_substitution(function: Expr, kernel: Kernel, where: Range, facts: Facts) -> Evaluated | None:
    theta = kernel.variable
    if isinstance(theta, Dummy) or contains(Tuple(function, *kernel.terms), (OverSample, Accumulation, Weight)):
        return None
    for change in changes(Tuple(function, kernel.expr), theta, where.lower, where.upper, facts):
        inside = facts.given(*between(change.lower, change.variable, change.upper))
        new = Kernel.of(in_new_variable(kernel.expr, theta, change, inside) * change.jacobian, change.variable, inside)
        found = integrate(
            in_new_variable(function, theta, change, inside), new, Range(change.lower, change.upper), inside
        )
        if found and inside.is_positive(new.constant):
            return Evaluated(new.constant * found.value, f"change the variable; {found.name}", found.needs)
    return None


def added(results: list[tuple[Expr, Evaluated | None]]) -> Evaluated | None:
    found = [(c, result) for c, result in results if result]
    if len(found) < len(results):
        return None
    needs = tuple(dict.fromkeys(need for _, result in found for need in result.needs))
    name = max((result.name for _, result in found), key=len, default="integrate")
    return Evaluated(plus(*(c * result.value for c, result in found)), name, needs)


def _piece_by_piece(function: Expr, kernel: Kernel, where: Range, facts: Facts) -> Evaluated | None:
    theta = kernel.variable
    pieces = split(sp.Tuple(function, kernel.expr), theta, where.lower, where.upper, facts)
    if pieces is None or pieces.conditions:
        return None
    results = []
    for piece in pieces.pieces:
        if ZERO not in piece.expr:
            inside = facts.given(*between(piece.lower, theta, piece.upper))
            part = Kernel.of(piece.expr[1], theta, inside)
            results.append((part.constant, integrate(piece.expr[0], part, Range(piece.lower, piece.upper), inside)))
    return added(results)


def _term(term: Expr, kernel: Kernel, where: Range, facts: Facts, may_differentiate: bool) -> Evaluated | None:
    """First with every positive factor taken into the kernel, then with whole powers left as multipliers."""
    theta, factors = kernel.variable, powers(term, facts)
    whole = {base: e for base, e in factors.items() if e.is_Integer and e > 0 and theta in free(base)}
    unsigned = {
        b: e for b, e in whole.items() if where.is_discrete or isinstance(b, sp.log) or not facts.is_positive(b)
    }
    if where.is_discrete and set(whole) == {theta} and (found := _falling(factors, kernel, where, facts)):
        return found
    for multipliers in (unsigned, whole)[: 1 + (whole != unsigned)]:
        rest = {base: e for base, e in factors.items() if base not in multipliers}
        is_positive = all(base is sp.E or theta not in free(base) or facts.is_positive(base) for base in rest)
        if not is_positive or (multipliers and not may_differentiate):
            continue
        extra = Kernel.of(product(rest), theta, facts)
        if found := _with_multipliers(Kernel(theta, kernel.terms) * extra, multipliers, where, facts):
            return Evaluated(extra.constant * found.value, found.name, found.needs)
    return None


def _falling(factors: Terms, kernel: Kernel, where: Range, facts: Facts) -> Evaluated | None:
    """A whole power of the variable in a sum: in the kernel, or else in falling factorials of k − lower."""
    theta, degree = kernel.variable, int(factors[kernel.variable])
    rest = product({base: e for base, e in factors.items() if base != theta})
    if not facts.is_positive(rest) or is_infinite(where.lower) or degree > _SHORT_SUM:
        return None
    extra = Kernel.of(rest, theta, facts)
    kernel = Kernel(theta, kernel.terms) * extra
    if facts.is_positive(theta) and set(kernel.terms) <= {log(theta)}:
        return added(
            [
                (
                    extra.constant,
                    _with_multipliers(kernel * Kernel(theta, {log(theta): sp.Integer(degree)}), {}, where, facts),
                )
            ]
        )
    place, terms = theta - where.lower, []
    for j in range(degree + 1):  # Newton's formula: kᵐ = Σ Δʲ(lowerᵐ)·C(k − lower, j)
        difference = plus(*((-1) ** (j - i) * sp.binomial(j, i) * (where.lower + i) ** degree for i in range(j + 1)))
        shift = add_terms([(log(gamma(place + 1)), ONE), (log(gamma(place + 1 - j)), -ONE)])
        found = _with_multipliers(kernel * Kernel(theta, shift), {}, replace(where, lower=where.lower + j), facts)
        terms.append((extra.constant * expand(difference) / sp.factorial(j), found))
    found = added(terms)
    return found and _if_finite(found)


def _with_multipliers(kernel: Kernel, multipliers: Terms, where: Range, facts: Facts) -> Evaluated | None:
    """A factor Tᵐ is the m-th derivative in the coefficient of the statistic T."""
    theta = kernel.variable
    if set(multipliers) == {theta} and not where.is_discrete:
        degree = int(multipliers[theta])
        if not kernel.terms and not (is_infinite(where.lower) or is_infinite(where.upper)):
            return Evaluated(
                (where.upper ** (degree + 1) - where.lower ** (degree + 1)) / (degree + 1), "integrate the power"
            )
        if found := student(kernel, where.lower, where.upper, facts, degree):
            return found
    nudges = {statistic: Dummy("s") for statistic in multipliers}
    terms = add_terms(
        [
            *((statistic, c if c.is_Atom or _has_square(c) else expand(c)) for statistic, c in kernel.terms.items()),
            *nudges.items(),
        ]
    )
    nudged = Kernel(theta, terms)
    # The nudge is as small as need be, so it changes no strict sign.
    small = facts.given(*(Compare(nudge, "=", ZERO) for nudge in nudges.values()))
    identities = SERIES if where.is_discrete else INTEGRALS
    found = next(filter(None, (identity(nudged, where.lower, where.upper, small) for identity in identities)), None)
    if found is None or not multipliers:
        return found
    value, at_zero = found.value, dict.fromkeys(nudges.values(), ZERO)
    for statistic, order in multipliers.items():
        for _ in range(order):
            value = derivative(value, nudges[statistic])
    if contains(value, Derivative):
        return None
    needs = tuple(substitute(need, at_zero) for need in found.needs)
    return _if_finite(
        Evaluated(
            substitute(value, at_zero),
            f"differentiate {found.name}".replace("integrate the", "the integral of the"),
            needs,
        )
    )


def _has_square(expr: Expr) -> bool:
    """Opened, it would no longer show its sign."""
    return any(part.is_Pow and part.base.is_Add and part.exp == 2 for part in parts(expr))


def _if_finite(found: Evaluated) -> Evaluated | None:
    return None if any(part in (sp.nan, sp.zoo, sp.oo, -sp.oo) for part in parts(found.value)) else found


def normaliser(kernel: Kernel, where: Range, facts: Facts) -> Evaluated | None:
    return integrate(ONE, kernel, where, facts)
