"""What the nodes of one problem mean: its definitions, its posterior, and the laws of its other variables."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ..notation.derivative import derivative
from ..notation.functions import accumulated, substitute
from ..notation.nodes import ONE, ZERO, Accumulation, MeanGiven, Plus, Times, free, parts
from .errors import Undefined
from .lattice import LatticePosterior
from .posterior import Posterior

if TYPE_CHECKING:
    from .scope import Scope


@dataclass(frozen=True)
class Conditional:
    """The law of another variable, given the parameter and the variables before it."""

    weight: Expr
    support: tuple[Expr, Expr]
    is_discrete: bool = False
    atoms: tuple[Expr, ...] = ()
    is_normalised: bool = False

    def mean(self, function: Expr, variable: Symbol) -> Expr:
        top = replace(self, weight=Times(function, self.weight)).total(variable)
        return top if self.is_normalised else top / self.total(variable)

    def total(self, variable: Symbol) -> Expr:
        return accumulated(self.weight, variable, *self.support, self.is_discrete, self.atoms)

    def in_numbers(self, scope: Scope, variable: Symbol) -> Posterior:
        kind = LatticePosterior if self.is_discrete and not self.atoms else Posterior
        return kind(scope, self.weight, variable, self.support, self.is_discrete, self.atoms)


MOST_MOMENTS = 4


def moments_of_a_sum(singles: Sequence[Expr], size: Expr) -> list[Expr]:
    """E[Tᵏ] from k = 0 on, given E[uᵏ] from k = 1 on, for a sum T of independent u: their cumulants add."""
    own, cumulants, moments = [ONE, *singles], [ZERO], [ONE]
    for k in range(1, len(own)):
        cumulants.append(own[k] - sp.Add(*(math.comb(k - 1, j - 1) * cumulants[j] * own[k - j] for j in range(1, k))))
        moments.append(
            sp.Add(*(math.comb(k - 1, j - 1) * size * cumulants[j] * moments[k - j] for j in range(1, k + 1)))
        )
    return moments


@dataclass(frozen=True)
class SumOfDraws:
    """A sum of independent terms whose law is not known. Only polynomials in it have a mean."""

    term: Expr
    observation: Symbol
    size: Expr
    law: Conditional

    def mean(self, function: Expr, variable: Symbol) -> Expr:
        inner = {p: self.mean(p.args[0], variable) for p in parts(function) if isinstance(p, MeanGiven)}
        slopes = [substitute(function, inner)]
        while variable in free(slopes[-1]):
            if len(slopes) > MOST_MOMENTS:
                raise Undefined("only a polynomial has a mean without the law of the sum")
            slopes.append(derivative(slopes[-1], variable))
        singles = [self.law.mean(self.term**k, self.observation) for k in range(1, len(slopes))]
        terms = zip(slopes, moments_of_a_sum(singles, self.size), strict=True)
        return Plus(*(Times(substitute(f, {variable: ZERO}) / math.factorial(k), m) for k, (f, m) in enumerate(terms)))


def with_explicit_means(expr: Expr, laws: Mapping[Symbol, Conditional | SumOfDraws]) -> Expr:
    """Each mean over a statistic as the sum or integral that it is."""
    means = (part for part in parts(expr) if isinstance(part, MeanGiven))
    return substitute(expr, {mean: laws[mean.args[1]].mean(*mean.args[:2]) for mean in means})


@dataclass(frozen=True)
class Setting:
    """What the nodes of one problem mean."""

    definitions: Mapping[Expr, Expr]  # of symbols, and of whole nodes such as a summary's Σx
    parameter: Symbol = None
    weight: Expr | None = None  # proportional to the posterior
    support: tuple[Expr, Expr] = (-sp.oo, sp.oo)
    is_discrete: bool = False
    loss: Expr | None = None
    estimate: Symbol = None
    estimand: Expr | None = None
    digits: int | None = None  # that a computed root must be right to
    traits: frozenset[str] = frozenset()  # of a witness for an arbitrary density
    atoms: tuple[Expr, ...] = ()  # values of the parameter at which the weight is a mass
    averaged: Mapping[Symbol, Conditional] = field(default_factory=dict)  # the outermost first
    statistics: Mapping[Symbol, Conditional | SumOfDraws] = field(default_factory=dict)  # given the parameter
    components: tuple[tuple[Expr, Conditional], ...] = ()  # of a mixture of densities whose weights are exact

    @cached_property
    def integrands_of_the_weight(self) -> frozenset[Expr]:
        """Integrals over these are needed to know the posterior, so they cannot use its nodes."""
        reached: set[Expr] = set()
        waiting = [self.weight] * (self.weight is not None)
        while waiting:
            fresh = set(parts(waiting.pop())) - reached
            reached |= fresh
            waiting += [self.definitions[part] for part in fresh if part in self.definitions]
        return frozenset(part.args[0] for part in reached if isinstance(part, Accumulation))
