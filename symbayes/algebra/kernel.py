"""The normal form of a density in its variable: exp(Σ coefficient × statistic).

The statistic log(u) stands for a power of u. So θ^(α−1)·e^(−βθ) is {log θ: α − 1, θ: −β}, a product of kernels
is a sum of coefficients, and multiplying by a statistic is differentiating in its coefficient.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy import Expr, Symbol

from ..notation.build import exp, log, plus, times
from ..notation.functions import in_gammas, power, substitute, ungroup
from ..notation.nodes import ONE, ZERO, SampleProduct, SampleSum, contains, free, is_call, parts
from .facts import Facts
from .terms import Terms, add_terms, expand, powers, product, separate, total
from .tidy import with_gammas_cancelled


@dataclass(frozen=True)
class Kernel:
    variable: Symbol
    terms: Terms
    constant: Expr = ONE

    @staticmethod
    def of(expr: Expr, variable: Symbol, facts: Facts) -> Kernel:
        """The kernel of an expression that is positive wherever the facts hold."""
        expr = ungroup(expr)
        opened = [p for p in parts(expr) if is_call(p, "factorial", "binomial", "beta") and variable in free(p)]
        factors = powers(substitute(expr, {part: in_gammas(part) for part in opened}), facts)
        factors = with_gammas_cancelled(factors, facts) if any(is_call(p, "beta") for p in opened) else factors
        constant = {base: e for base, e in factors.items() if variable not in free(base) | free(e)}
        pairs: list[tuple[Expr, Expr]] = []
        for base, exponent in factors.items():
            if base in constant:
                continue
            if exponent.is_Integer and not base.is_Symbol and facts.is_negative(base):
                base, constant[-ONE] = -base, constant.get(-ONE, ZERO) + exponent
            if variable in free(base) and variable not in free(exponent):
                pairs.append((log(base), exponent))
            else:
                pairs += separate(exponent if base is sp.E else times(exponent, log(base)), variable, facts).items()
        terms = add_terms(pairs)
        return Kernel(variable, terms, times(product(constant), exp(terms.pop(ONE, ZERO))))

    def __mul__(self, other: Kernel) -> Kernel:
        terms = add_terms([*self.terms.items(), *other.terms.items()])
        return Kernel(self.variable, terms, times(self.constant, other.constant))

    @property
    def powers(self) -> Terms:
        """base → exponent."""
        return {statistic.args[0]: c for statistic, c in self.terms.items() if isinstance(statistic, sp.log)}

    @property
    def exponentials(self) -> Terms:
        return {statistic: c for statistic, c in self.terms.items() if not isinstance(statistic, sp.log)}

    @cached_property
    def expr(self) -> Expr:
        """The kernel written out, without its constant."""
        factors, exponent = [power(base, c) for base, c in self.powers.items()], []
        for statistic, c in self.exponentials.items():
            if isinstance(statistic, SampleSum):
                term, observation = statistic.args
                logs = [factor for factor in sp.Mul.make_args(term) if isinstance(factor, sp.log)]
                if len(logs) == 1:
                    factors.append(SampleProduct(power(logs[0].args[0], c * term / logs[0]), observation))
                    continue
            if (
                statistic == self.variable
                and contains(c, sp.log)
                and not contains(ratio := exp(expand(c)), sp.exp)
                and sp.E not in parts(ratio)
            ):
                factors.append(power(ratio, statistic))
            else:
                exponent.append(scaled(c, statistic))
        return times(*factors, exp(plus(*exponent)))

    @cached_property
    def logarithm(self) -> Expr:
        return total(self.terms)


def scaled(coefficient: Expr, statistic: Expr) -> Expr:
    """coefficient × statistic, as −(β + n)θ where every term of the coefficient is negative."""
    if coefficient.is_Add and all(term.as_coeff_Mul()[0] < 0 for term in coefficient.args):
        return times(-ONE, -coefficient, statistic)
    return times(coefficient, statistic)
