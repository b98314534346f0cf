"""The table of series, each with the conditions under which it converges."""

from sympy import Expr

from ..notation.build import exp
from ..notation.functions import call, gamma, power, substitute
from ..notation.nodes import ONE, ZERO, is_call, is_infinite
from .facts import Facts
from .identities import Evaluated, Identity
from .kernel import Kernel
from .terms import coefficients, expand, size
from .tidy import tidy


def _ratio(kernel: Kernel, lower: Expr, facts: Facts) -> tuple[Expr, list[Expr], list[Expr]] | None:
    """(z, a, b), where the term j places after the first is zʲ·Π(aᵢ)ⱼ/(j!·Π(bᵢ)ⱼ) times the first."""
    k, above = kernel.variable, [ONE]
    below: list[Expr] = []
    z = exp(kernel.terms.get(k, ZERO))
    for base, exponent in kernel.powers.items():
        is_gamma = is_call(base, "gamma")
        line = coefficients(base.operands[0] if is_gamma else base, k, facts, 1)
        if not line or abs(line[1]) != 1 or not exponent.is_Integer or abs(exponent) > 4:
            return None
        gains, losses = (above, below) if exponent * (line[1] if is_gamma else 1) > 0 else (below, above)
        if is_gamma:  # Γ(k + c) gains the factor k + c, and Γ(c − k) loses the factor −(k + 1 − c)
            gains += [expand(lower + (line[0] if line[1] == 1 else 1 - line[0]))] * abs(int(exponent))
            z *= line[1] ** exponent
        elif facts.is_nonzero(shift := expand(lower + line[0] * line[1])):  # k + c is Γ(k + c + 1)/Γ(k + c)
            gains += [shift + 1] * abs(int(exponent))
            losses += [shift] * abs(int(exponent))
        else:
            return None
    for shift in list(above):
        if shift in below:
            above.remove(shift)
            below.remove(shift)
    return tidy(z, facts), above, below


def hypergeometric(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Evaluated | None:
    """A series in which the ratio of successive terms is a rational function."""
    if (
        set(kernel.exponentials) - {kernel.variable}
        or is_infinite(lower)
        or not (ratio := _ratio(kernel, lower, facts))
    ):
        return None
    (z, above, below), first, count = ratio, substitute(kernel.expr, {kernel.variable: lower}), expand(upper - lower)
    shape, is_endless = (len(above), len(below)), is_infinite(upper)
    if not is_endless and -count not in above:
        is_geometric = (above, below) == ([ONE], []) and facts.is_nonzero(1 - z)
        return Evaluated(first * (1 - z ** (count + 1)) / (1 - z), "the geometric sum") if is_geometric else None
    if shape == (0, 0):
        return Evaluated(first * exp(z), "the exponential series")
    if shape == (1, 0):
        name = "the geometric series" if above == [ONE] else "the binomial series"
        return Evaluated(first * power(1 - z, -above[0]), name, (1 - z,) * is_endless)
    if shape == (2, 1) and z == 1 and not is_endless:
        a, b = above[above[0] == -count], expand(1 - count - below[0])
        value = gamma(expand(a + b + count)) * gamma(b) / (gamma(expand(a + b)) * gamma(expand(b + count)))
        is_regular = facts.is_positive(a) and facts.is_positive(b)
        return Evaluated(first * value, "Vandermonde's identity") if is_regular else None
    if not (is_endless and all(map(facts.is_positive, below))):
        return None
    if shape == (2, 1) and z == 1:
        (a, b), (c,) = above, below
        value = gamma(c) * gamma(expand(c - a - b)) / (gamma(expand(c - a)) * gamma(expand(c - b)))
        return Evaluated(first * value, "Gauss's sum", (expand(c - a - b),))
    if shape in ((1, 1), (2, 1)) and facts.is_positive(z):
        function = call(f"hyp{len(above)}f1", *sorted(above, key=size), *below, z)
        return Evaluated(first * function, "the hypergeometric series", (1 - z,) * (len(above) == 2))
    return None


def zeta(kernel: Kernel, lower: Expr, upper: Expr, facts: Facts) -> Evaluated | None:
    """Σ(k + c)^(−s) from k = m on is Hurwitz's ζ(s, m + c)."""
    if kernel.exponentials or len(kernel.powers) != 1 or is_infinite(lower) or not is_infinite(upper):
        return None
    ((base, exponent),) = kernel.powers.items()
    line = coefficients(base, kernel.variable, facts, 1)
    if not line or line[1] != 1 or not facts.is_positive(start := lower + line[0]):
        return None
    return Evaluated(call("zeta", expand(-exponent), start), "the zeta series", (expand(-exponent - 1),))


SERIES: tuple[Identity, ...] = (zeta, hypergeometric)
