"""Formulas as a book would print them, by a few targeted rewrites in place of `simplify`."""

from collections import defaultdict
from collections.abc import Iterator

import sympy as sp
from sympy import Expr

from ..notation.build import log, plus, times
from ..notation.functions import gamma, in_gammas, power, rebuild, substitute
from ..notation.nodes import ONE, ZERO, Call, Compare, branch_of, free, is_call, parts, switch_of
from ..notation.printer import is_negative
from .facts import Facts
from .rational import content, factored
from .terms import Terms, add_terms, carrier, coefficients, common_factor, expand, powers, product, size

_LONGEST_RISING_FACTORIAL = 6
_LARGEST_TO_FACTOR = 120


def tidy(expr: Expr, facts: Facts) -> Expr:
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, sp.exp | sp.log | Call)):
        return expr
    expr = rebuild(expr, [tidy(arg, facts) for arg in expr.args])
    if isinstance(expr, sp.log):
        return _logarithm(expr.args[0], facts)
    if expr.is_Add:
        return _sum(expr, facts)
    if not (expr.is_Mul or expr.is_Pow or isinstance(expr, sp.exp)):
        return settled(expr, facts)
    merged = _product(expr, facts)
    if not merged.is_Mul:
        return merged
    options = [merged, expand(merged)]
    if options[1].is_Add and sum(is_call(part, "gamma", "beta") for part in parts(merged)) > 1:
        options.append(plus(*(_product(term, facts) for term in options[1].args)))
    if _may_cancel(merged):
        options.append(_product(factored(merged), facts))
    return min(options, key=size)


def settled(expr: Expr, facts: Facts) -> Expr:
    """Each |u|, max, min or case whose branch the facts decide, replaced by that branch."""
    for part in parts(expr):
        if (switch := switch_of(part)) is not None:
            branches = {branch_of(part, sign) for sign in facts.sign(switch)}
            if len(branches) == 1:
                return settled(substitute(expr, {part: branches.pop()}), facts)
    return expr


def _may_cancel(expr: Expr) -> bool:
    """Whether factoring a product is worth its cost: it has a sum that holds a fraction, or sums above and below."""
    sums = [(base, e) for base, e in (f.as_base_exp() for f in expr.args) if base.is_Add and e.is_Integer]
    if not sums or size(expr) > _LARGEST_TO_FACTOR:
        return False
    for base, exponent in sums:
        others = frozenset().union(*(free(f) for f in expr.args if f.as_base_exp() != (base, exponent)))
        below = (part.base for part in parts(base) if part.is_Pow and is_negative(part.exp))
        if any(free(denominator) & others for denominator in below):
            return True
    is_linear = all(term.as_coeff_Mul()[1].is_Atom for base, _ in sums for term in base.args)
    return any(e > 0 > f and (free(a) == free(b) if is_linear else free(a) & free(b)) for a, e in sums for b, f in sums)


def _sum(expr: Expr, facts: Facts) -> Expr:
    if all(term.as_coeff_Mul()[1].is_Atom for term in expr.args):
        return expr
    expanded = expand(expr)
    if expanded != expr:
        expanded = plus(*(_product(term, facts) for term in sp.Add.make_args(expanded)))
    options = [expr, expanded]
    if expanded.is_Add:
        factor, core = common_factor(expanded, facts, lambda base: True)
        if not factor.is_Number:
            options.append(tidy(factor * expand(core), facts) if size(expand(core)) < size(expanded) else expr)
            if core.is_Add and core != expand(core) and size(core) < _LARGEST_TO_FACTOR:
                options.append(factor * factored(core))
    return min(options, key=size)


def together(expr: Expr) -> Expr:
    """A sum of fractions as one, if that is not too much work."""
    unknowns = (p for p in parts(expr) if isinstance(p, Call | sp.Function) or (p.is_Pow and not p.exp.is_Integer))
    return factored(expr) if size(expr) + 60 * len(list(unknowns)) < 5 * _LARGEST_TO_FACTOR else expr


def shortest(expr: Expr, facts: Facts) -> Expr:
    """Tidied harder: multiplied out, with gamma functions and powers cancelled in each term, and factored again."""
    if size(expr) > 2 * _LARGEST_TO_FACTOR:
        return expr
    terms = (_product(term, facts) for term in sp.Add.make_args(expand(_with_gammas_aligned(expr))))
    opened = plus(*terms)
    return min((tidy(together(opened), facts), expr, opened), key=lambda option: size(option) - 2 * (not option.is_Add))


def _with_gammas_aligned(expr: Expr) -> Expr:
    """Throughout a sum, Γ(z + k) as a multiple of the Γ(z) with the least argument."""
    shifts = {p: expand(p.operands[0]).as_coeff_Add(rational=True) for p in parts(expr) if is_call(p, "gamma")}
    aligned = {}
    for part, (offset, stem) in shifts.items():
        near = (k for k, other in shifts.values() if other == stem and 0 <= offset - k <= _LONGEST_RISING_FACTORIAL)
        least = min(k for k in near if (offset - k).is_Integer)
        aligned[part] = times(gamma(stem + least), *(stem + least + j for j in range(offset - least)))
    return substitute(expr, aligned)


def regrouped(expr: Expr, facts: Facts) -> Expr:
    """k + ab² + cd² − (ab + cd)²/(a + c) as k + ac(b − d)²/(a + c): squares completed to clear the fractions."""
    for rest, square in _squares(expr, facts) if _has_sum_below(expr) else ():
        if not _has_sum_below(rest):
            return rest + square
    for rest, square in _squares(expr, facts) if _has_sum_below(expr) else ():
        for last, second in _squares(rest, facts):
            if not _has_sum_below(last):
                return last + second + square
    return expr


def _squares(expr: Expr, facts: Facts) -> Iterator[tuple[Expr, Expr]]:
    """For each symbol in which this is quadratic: what is left, and the completed square."""
    for symbol in sorted(free(expr), key=lambda s: (not s.name.endswith("_bar"), s.name)):
        quadratic = coefficients(expr, symbol, facts, 2)
        if quadratic and (a := together(quadratic[2])) is not ZERO:
            centre = together(-quadratic[1] / (2 * a))
            yield expand(together(quadratic[0] - a * centre**2)), times(*sp.Mul.make_args(a), (symbol - centre) ** 2)


def _has_sum_below(term: Expr) -> bool:
    return any(part.is_Pow and part.base.is_Add and is_negative(part.exp) for part in parts(term))


def _product(expr: Expr, facts: Facts) -> Expr:
    coefficient, rest = expr.as_coeff_Mul()
    factors = with_gammas_cancelled(powers(rest, facts), facts)
    if sp.E in factors:
        factors = add_terms([*((b, e) for b, e in factors.items() if b is not sp.E), *_from_exponent(factors[sp.E])])
    factors = {base: e if e.is_Atom else min((e, expand(e)), key=size) for base, e in factors.items()}
    for base in [base for base in factors if base.is_Add and factors[base].is_Integer]:
        is_paired = -base in factors and not facts.is_positive(base)  # (a − b)/(b − a)
        is_upside_down = (
            base in factors and factors[base] < 0 and _reads_better_negated(base) and facts.is_negative(base)
        )
        if base in factors and (is_paired or is_upside_down or all(map(is_negative, base.args))):
            exponent = factors.pop(base)
            coefficient, factors[-base] = coefficient * (-1) ** exponent, factors.get(-base, ZERO) + exponent
    for base in [base for base in factors if base.is_Add and abs(factors[base]) == 1]:
        shared = content([term.as_coeff_Mul(rational=True)[0] for term in base.args])
        merged = coefficient * shared ** factors[base]
        is_shared = all(term.as_coeff_Mul(rational=True)[0].q > 1 for term in base.args) and factors[base] < 0
        if (
            shared != 1
            and coefficient.is_Rational
            and (is_shared or abs(merged.p) * merged.q < abs(coefficient.p) * coefficient.q)
        ):
            coefficient, factors = (
                merged,
                add_terms([*((b, e) for b, e in factors.items() if b != base), (base / shared, factors[base])]),
            )
    factors = _as_quotients(factors, facts)
    if coefficient < 0:  # −(a − b) = b − a
        flip = next((b for b, e in factors.items() if b.is_Add and abs(e) == 1 and _reads_better_negated(b)), None)
        if flip is not None:
            coefficient, factors = -coefficient, {-b if b == flip else b: e for b, e in factors.items()}
    return times(coefficient, *sp.Mul.make_args(product(factors)))


def _reads_better_negated(base: Expr) -> bool:
    return any(map(is_negative, base.args))


def _from_exponent(exponent: Expr) -> list[tuple[Expr, Expr]]:
    """exp(k·log u + rest) as uᵏ·exp(rest)."""
    pairs, plain = [], []
    for term in sp.Add.make_args(expand(exponent)):
        logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)]
        if len(logs) == 1 and not sp.fraction(term)[1].is_Add:
            pairs.append((logs[0].args[0], term / logs[0]))
        else:
            plain.append(term)
    rest = plus(*plain)
    return [*pairs, (sp.E, rest if pairs else min((exponent, rest), key=size))]


def with_gammas_cancelled(factors: Terms, facts: Facts) -> Terms:
    """Γ(a + 2)/Γ(a) as a(a + 1), through beta functions too where that is shorter."""
    functions = [base for base in factors if is_call(base, "gamma", "beta", "factorial")]
    if len(functions) < 2 and not any(f.name == "beta" and any(a.is_Integer for a in f.operands) for f in functions):
        return factors
    opened = add_terms(
        (part, e * exponent)
        for base, exponent in factors.items()
        for part, e in (powers(in_gammas(base), facts) if is_call(base, "beta", "factorial") else {base: ONE}).items()
    )
    families: dict[Expr, list[tuple[Expr, Expr]]] = defaultdict(list)
    pairs = []
    for base, exponent in opened.items():
        if is_call(base, "gamma") and exponent.is_Integer:
            offset, rest = expand(base.operands[0]).as_coeff_Add(rational=True)
            families[rest + offset % 1].append((offset // 1, exponent))
        else:
            pairs.append((base, exponent))
    for stem, members in families.items():
        least, greatest = min(k for k, _ in members), max(k for k, _ in members)
        for k, exponent in members:
            start = least if greatest - least <= _LONGEST_RISING_FACTORIAL else k
            pairs += [(gamma(stem + start), exponent), *((stem + j, exponent) for j in range(start, k))]
    cancelled = add_terms(pairs)
    return min((cancelled, factors), key=lambda option: sum(isinstance(base, Call) for base in option))


def _as_quotients(factors: Terms, facts: Facts) -> Terms:
    """aᵏ/bᵏ as (a/b)ᵏ, for an exponent that is not a whole or half number."""
    result = dict(factors)
    for base, exponent in factors.items():
        if base not in result or base is sp.E or (exponent.is_Rational and exponent.q <= 2) or is_negative(exponent):
            continue
        alike = [b for b, e in result.items() if b is not sp.E and e in (exponent, -exponent) and facts.is_positive(b)]
        if base in alike and len(alike) > 1:
            merged = times(*(b if result.pop(b) == exponent else 1 / b for b in alike))
            result[tidy(merged, facts) if _may_cancel(merged) else merged] = exponent
    return result


def _logarithm(argument: Expr, facts: Facts) -> Expr:
    """Exponents come out in front, and a ratio near 1 is written as 1 + u."""
    terms, plain = [], []
    for factor in sp.Mul.make_args(argument):
        if isinstance(factor, sp.exp):
            terms.append(factor.args[0])
        elif factor.is_Pow and not factor.exp.is_Number and facts.is_positive(factor.base):
            terms.append(factor.exp * _logarithm(factor.base, facts))
        else:
            plain.append(factor)
    rest = times(*plain)
    top, bottom = (
        (power(rest.base, -rest.exp), ONE)[::-1] if rest.is_Pow and is_negative(rest.exp) else sp.fraction(rest)
    )
    for side, (above, below) in ((1, (top, bottom)), (-1, (bottom, top))):
        if below is ONE and side < 0:
            return plus(*terms, -log(above))
        if above.is_Add and below is not ONE and size(above - below) < size(above):
            return plus(*terms, side * log(1 + (above - below) / below))
    return plus(*terms, log(rest))


def as_condition(expr: Expr, op: str, facts: Facts) -> Compare:
    """`expr op 0` (op is > or >= or = or !=), as people write it: α > 1, c > −β."""
    core = expand(carrier(expr, facts)[1])
    if core.is_Add and 3 < len(core.args) < 9 and any(term.as_coeff_Mul()[1].is_Mul for term in core.args):
        core = expand(carrier(factored(core), facts)[1])
    if isinstance(core, sp.log) or isinstance(-core, sp.log):
        return as_condition(core.args[0] - 1 if isinstance(core, sp.log) else 1 - (-core).args[0], op, facts)
    scales = [term.as_coeff_Mul()[0] for term in sp.Add.make_args(core) if free(term)]
    if scales and all(scale.is_Rational for scale in scales):
        core /= content(scales)
    terms = sp.Add.make_args(core)
    left = plus(*(term for term in terms if not is_negative(term)))
    right = -plus(*(term for term in terms if is_negative(term)))
    if right is ZERO and len(terms) > 1:
        unsigned = [term for term in terms if not facts.is_positive(term)]
        if len(unsigned) == 1:
            left, right = unsigned[0], unsigned[0] - core
    if not free(left):
        left, right, op = right, left, op.replace(">", "<")
    scale, rest = left.as_coeff_Mul()
    return Compare(rest, op, right / scale) if right.is_Number and scale > 0 else Compare(left, op, right)
