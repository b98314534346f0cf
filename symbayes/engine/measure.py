"""A law in the form that the algebra works with: a kernel, and for a mixture its parts."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sympy import Expr

from ..algebra.facts import Facts
from ..algebra.identities import Evaluated
from ..algebra.integrate import Range, added, integrate
from ..algebra.kernel import Kernel
from ..algebra.tidy import tidy
from ..model.laws import Law
from ..notation.nodes import ONE


@dataclass(frozen=True)
class Measure:
    law: Law
    kernel: Kernel
    constant: Expr  # density = constant × kernel
    parts: tuple[tuple[Expr, Measure], ...] = ()

    @staticmethod
    def of(law: Law, facts: Facts) -> Measure:
        parts = tuple((weight, Measure.of(part, facts)) for weight, part in law.components)
        if law.atoms:
            return Measure(law, Kernel(law.variable, {}), ONE, parts)
        kernel = Kernel.of(law.density, law.variable, facts)
        return Measure(law, Kernel(law.variable, kernel.terms), kernel.constant, parts)

    @property
    def range(self) -> Range:
        return Range(self.law.lower, self.law.upper, self.law.is_discrete)

    def mean(self, function: Expr, facts: Facts) -> Evaluated | None:
        """In closed form, if the table of identities has it."""
        if self.parts:
            return added([(weight, part.tidy_mean(function, facts)) for weight, part in self.parts])
        inside = facts.given(*self.law.support)
        return added([(self.constant, integrate(function, self.kernel, self.range, inside))])

    def tidy_mean(self, function: Expr, facts: Facts) -> Evaluated | None:
        found = self.mean(function, facts)
        return found and replace(found, value=tidy(found.value, facts))
