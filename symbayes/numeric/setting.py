"""What the nodes of one problem mean: its definitions, its posterior, and the laws of its other variables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ..notation.functions import accumulated
from ..notation.nodes import Accumulation, Times, parts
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
