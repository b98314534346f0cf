"""The table of integrals, each with the conditions under which it converges.

An identity takes a kernel and a range, and returns None unless the kernel has its form. To add one, write such a
function and list it in `INTEGRALS`. Moments and logarithms come from these by differentiation, in `integrate.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Dummy, Expr

from ..notation.build import exp, log, over, plus, times
from ..notation.functions import call, gamma, power
from ..notation.nodes import HALF, INFINITY, ONE, ZERO, free, is_infinite
from .facts import NONNEGATIVE, Facts
from .kernel import Kernel
from .terms import add_terms, carrier, coefficients, expand, separate, size
from .tidy import regrouped, tidy


@dataclass(frozen=True)
class Evaluated:
    value: Expr
    name: str
    needs: tuple[Expr, ...] = ()  # each must be positive for convergence


Identity = Callable[[Kernel, Expr, Expr, Facts], Evaluated | None]


def _lines(kernel: Kernel, facts: Facts) -> list[tuple[Expr, Expr, Expr]] | None:
    """(a, b, exponent) for each power (a + bθ)^exponent, if every base is of that form."""
    lines = [(coefficients(base, kernel.variable, facts, 1), e) for base, e in kernel.powers.items()]
    return [(line[0], line[1], e) for line, e in lines if line] if all(line for line, _ in lines) else None


def _power(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Evaluated | None:
    """∫(a + bθ)^(s−1) dθ = (a + bθ)^s/(bs)."""
    lines = _lines(kernel, facts)
    if kernel.exponentials or lines is None or len(lines) > 1:
        return None
    if not lines:
        is_bounded = not (is_infinite(lower) or is_infinite(upper))
        return Evaluated(upper - lower, "integrate") if is_bounded else Evaluated(ZERO, "integrate", (ZERO,))
    a, b, s = lines[0][0], lines[0][1], expand(lines[0][2] + 1)
    value, needs = ZERO, []
    for side, end in ((-1, lower), (1, upper)):
        base = INFINITY if is_infinite(end) else expand(a + b * end)
        if base in (ZERO, INFINITY):
            needs.append(s if base is ZERO else -s)
        else:
            needs += [base] * (facts.sign(base) == NONNEGATIVE and not facts.is_positive(s))
            value += side * (log(base) if s is ZERO else power(base, s) / s) / b
    is_regular = s in needs or -s in needs or s is ZERO or facts.is_nonzero(s)
    return Evaluated(value, "integrate the power", tuple(needs)) if is_regular and facts.is_nonzero(b) else None


def _exponential(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Evaluated | None:
    """∫e^(cθ) dθ = e^(cθ)/c."""
    if set(kernel.terms) != {kernel.variable}:
        return None
    c, ends = _as_product(kernel.terms[kernel.variable], facts), ((-1, lower), (1, upper))
    needs = tuple(-side * c for side, end in ends if is_infinite(end))
    value = plus(*(side * exp(c * end) for side, end in ends if not is_infinite(end))) / c
    return Evaluated(value, "integrate the exponential", needs) if needs or facts.is_nonzero(c) else None


def _gamma(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Evaluated | None:
    """∫θ^(a−1)·exp(−bθ^p) dθ = Γ(a/p)/(|p|·b^(a/p)), by u = bθ^p; incomplete on part of (0, ∞)."""
    theta = kernel.variable
    if set(kernel.powers) - {theta} or len(kernel.exponentials) != 1 or not facts.sign(lower) <= NONNEGATIVE:
        return None
    ((statistic, c),) = kernel.exponentials.items()
    base, p = statistic.as_base_exp()
    if base != theta or theta in free(p) or len(signs := facts.sign(p)) > 1:
        return None
    (side,), b, shape = signs, -c, expand((kernel.powers.get(theta, ZERO) + 1) / p)
    ends = [
        (ZERO, INFINITY)[(end is ZERO) == (side < 0)] if end in (ZERO, INFINITY) else b * power(end, p)
        for end in (lower, upper)
    ]
    start, stop = ends[::side]
    if stop is not INFINITY and not facts.is_positive(b):
        return None
    if shape == 1:
        value = exp(-start) - exp(-stop)
    elif start is ZERO:
        value = gamma(shape) if stop is INFINITY else call("lowergamma", shape, stop)
    else:
        value = call("uppergamma", shape, start) - (ZERO if stop is INFINITY else call("uppergamma", shape, stop))
    name = "the gamma integral" if (start, stop) == (ZERO, INFINITY) else "the incomplete gamma integral"
    return Evaluated(over(times(value, power(b, -shape)), side * p), name, (b, shape) if start is ZERO else (b,))


def _as_product(expr: Expr, facts: Facts) -> Expr:
    factor, core = carrier(expr, facts)
    return times(*sp.Mul.make_args(factor), core) if free(factor) and size(core) < size(expr) else expr


def _gaussian(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Evaluated | None:
    """∫exp(−aθ² + bθ) dθ = √(π/a)·exp(b²/4a), by completing the square."""
    theta = kernel.variable
    if set(kernel.terms) - {theta} != {theta**2}:
        return None
    a, b = (_as_product(c, facts) for c in (-kernel.terms[theta**2], kernel.terms.get(theta, ZERO)))
    if not (is_infinite(lower) or is_infinite(upper) or facts.is_positive(a)):
        return None

    def below(end: Expr, side: int = 1) -> Expr:
        return call("normal_cdf", side * sp.sqrt(2 * a) * (end - b / (2 * a)))

    if is_infinite(upper):
        share = ONE if is_infinite(lower) else below(lower, -1)
    else:
        share = below(upper) - (ZERO if is_infinite(lower) else below(lower))
    return Evaluated(sp.sqrt(sp.pi) / sp.sqrt(a) * exp(b**2 / (4 * a)) * share, "the Gaussian integral", (a,))


def _beta(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Evaluated | None:
    """∫₀¹θ^(a−1)(1−θ)^(b−1) dθ = B(a, b); times e^(cθ) it is ₁F₁, and times (1 − zθ)^(−k) it is ₂F₁."""
    theta, others = kernel.variable, dict(kernel.powers)
    a, b = (expand(others.pop(base, ZERO) + 1) for base in (theta, 1 - theta))
    if (lower, upper) != (ZERO, ONE):
        is_inside = facts.sign(lower) | facts.sign(1 - upper) <= NONNEGATIVE
        is_regular = all(facts.is_positive(x) or is_end for x, is_end in ((a, lower is ZERO), (b, upper is ONE)))
        if others or kernel.exponentials or not (is_inside and is_regular):
            return None
        needs = (a,) * (lower is ZERO) + (b,) * (upper is ONE)
        return Evaluated(call("betainc", a, b, lower, upper), "the incomplete beta integral", needs)
    if not others and set(kernel.exponentials) <= {theta}:
        confluent = call("hyp1f1", a, a + b, kernel.terms[theta]) if kernel.exponentials else ONE
        name = "Kummer's integral" if kernel.exponentials else "the beta integral"
        return Evaluated(call("beta", a, b) * confluent, name, (a, b))
    if len(others) > 1 or kernel.exponentials or not (line := coefficients(next(iter(others)), theta, facts, 1)):
        return None
    if not (facts.is_positive(line[0]) and facts.is_positive(line[0] + line[1])):
        return None
    (k,) = others.values()
    if expand(a + b + k) is ZERO:  # a Möbius map of θ makes it the beta integral
        value = call("beta", a, b) * power(line[0], -b) * power(expand(line[0] + line[1]), -a)
        return Evaluated(value, "a beta integral, after a change of variable", (a, b))
    value = power(line[0], k) * call("beta", a, b) * call("hyp2f1", -k, a, a + b, -line[1] / line[0])
    return Evaluated(value, "Euler's integral", (a, b))


def _beta_prime(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Evaluated | None:
    """∫₀^∞ θ^(a−1)(u + vθ^p)^(−s) dθ = u^(−s)·(u/v)^(a/p)·B(a/p, s − a/p)/p."""
    theta, others = kernel.variable, dict(kernel.powers)
    a = others.pop(theta, ZERO) + 1
    if (lower, upper) != (ZERO, INFINITY) or kernel.exponentials or len(others) != 1:
        return None
    ((base, exponent),) = others.items()
    terms = separate(base, theta, facts)
    u = terms.pop(ONE, ZERO)
    if len(terms) != 1:
        return None
    ((statistic, v),) = terms.items()
    stem, p = statistic.as_base_exp()
    if stem != theta or not all(map(facts.is_positive, (u, v, p))):
        return None
    first, second = expand(a / p), expand(-exponent - a / p)
    value = power(u, exponent) * power(u / v, first) * call("beta", first, second) / p
    return Evaluated(value, "the beta integral of the second kind", (first, second))


def _bessel(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Evaluated | None:
    """∫₀^∞ θ^(a−1)·exp(−bθ − c/θ) dθ = 2(c/b)^(a/2)·K_a(2√(bc))."""
    theta = kernel.variable
    if (lower, upper) != (ZERO, INFINITY) or set(kernel.terms) - {log(theta)} != {theta, 1 / theta}:
        return None
    a, b, c = kernel.powers.get(theta, ZERO) + 1, -kernel.terms[theta], -kernel.terms[1 / theta]
    order = -a if facts.is_negative(a) else a
    return Evaluated(2 * power(c / b, a / 2) * call("besselk", order, 2 * sp.sqrt(b * c)), "Bessel's integral", (b, c))


def student(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts, degree: int = 0) -> Evaluated | None:
    """∫θ^degree·(A((θ − m)² + w²))^(−s) dθ: about m the odd terms vanish, and the even ones are beta integrals."""
    if kernel.exponentials or len(kernel.powers) != 1:
        return None
    ((base, exponent),) = kernel.powers.items()
    if not (quadratic := coefficients(base, kernel.variable, facts, 2)) or not facts.is_positive(a := quadratic[2]):
        return None
    centre = tidy(-quadratic[1] / (2 * a), facts)
    square, s = tidy(expand(quadratic[0] / a - centre**2), facts), -exponent
    square = square if facts.is_positive(square) else regrouped(square, facts)
    if not facts.is_positive(square):
        return None
    width = tidy(sp.sqrt(square), facts)
    if is_infinite(lower) and is_infinite(upper):
        terms = (
            sp.binomial(degree, k) * centre ** (degree - k) * width**k * call("beta", (k + ONE) / 2, s - (k + ONE) / 2)
            for k in range(0, degree + 1, 2)
        )
        value = power(a, -s) * power(width, 1 - 2 * s) * plus(*terms)
        return Evaluated(value, "symmetry and the beta integral", (2 * s - degree - 1,))
    if s != 1 or degree:
        return None
    angles = [
        sp.sign(end) * sp.pi * HALF if is_infinite(end) else call("atan", (end - centre) / width)
        for end in (lower, upper)
    ]
    return Evaluated((angles[1] - angles[0]) / (a * width), "the arctangent integral")


def _substituted(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Evaluated | None:
    """u = log θ for a function of log θ, and u = e^θ for a function of e^θ."""
    theta, u, terms = kernel.variable, Dummy("u"), kernel.terms
    if log(theta) ** 2 in terms and set(terms) <= {log(theta), log(theta) ** 2}:
        changed = Kernel(u, add_terms([(u**2, terms[log(theta) ** 2]), (u, terms.get(log(theta), ZERO) + 1)]))
        ends = (-INFINITY if lower is ZERO else log(lower), log(upper))
        found = _gaussian(changed, ends[0], ends[1], facts)
        return found and replace(found, name="the Gaussian integral in the logarithm")
    growing = [statistic for statistic in terms if statistic != theta]
    if len(growing) == 1 and isinstance(growing[0], sp.exp) and theta not in free(p := growing[0].args[0] / theta):
        changed = Kernel(u, add_terms([(u**p, terms[growing[0]]), (log(u), terms.get(theta, ZERO) - 1)]))
        found = _gamma(changed, exp(lower), exp(upper), facts)
        return found and replace(found, name=f"{found.name} in the exponential")
    return None


INTEGRALS: tuple[Identity, ...] = (
    _power,
    _exponential,
    _gamma,
    _gaussian,
    _beta,
    _beta_prime,
    _bessel,
    student,
    _substituted,
)
