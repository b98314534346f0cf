"""What the strategies for an estimator share."""

from dataclasses import dataclass

from sympy import Expr, Symbol

from ..algebra.facts import NEGATIVE, POSITIVE, Facts
from ..algebra.solve import solve
from ..notation.derivative import derivative
from ..notation.nodes import ZERO, Compare, Risk, between, is_infinite
from ..proof.writer import ChainBuilder, Writer
from .posterior import Posterior
from .work import Work


@dataclass
class Task:
    """Minimise the expected loss over estimates between `lower` and `upper`."""

    work: Work
    posterior: Posterior
    lower: Expr
    upper: Expr
    region: tuple[Expr, ...] = ()  # where the formulas for ρ′ hold, if not everywhere

    @property
    def estimate(self) -> Symbol:
        return self.work.estimate

    @property
    def writer(self) -> Writer:
        return self.work.writer

    @property
    def where(self) -> tuple[Expr, ...]:
        return *between(self.lower, self.estimate, self.upper), *self.region

    @property
    def facts(self) -> Facts:
        """Known of the estimates in the region."""
        return self.work.facts.given(*self.where)

    @property
    def stationary(self) -> Compare:
        return Compare(Risk(self.estimate, 1), "=", ZERO)

    def chain(self, start: Expr, *conditions: Expr) -> ChainBuilder:
        return ChainBuilder(start, (*self.where, *conditions))

    def solved_for_the_estimate(self) -> tuple[Expr, ...]:
        """The region, with θ̂ > ε in place of θ̂ − ε > 0 wherever that can be done."""
        facts, conditions = self.work.facts.given(*between(self.lower, self.estimate, self.upper)), []
        for condition in self.region:
            signs = facts.sign(derivative(condition.slack, self.estimate))
            solution = solve(condition.slack, self.estimate, facts) if signs in (POSITIVE, NEGATIVE) else None
            is_solved = solution is not None and not solution.conditions
            conditions.append(
                Compare(self.estimate, ">" if 1 in signs else "<", solution.root)
                if solution and is_solved
                else condition
            )
        return tuple(conditions)

    def span(self) -> tuple[Symbol, Expr, Expr]:
        """The estimate, and the tightest bounds that the region puts on it."""
        ends = {1: self.lower, -1: self.upper}
        for condition in (c for c in self.region if c.lhs == self.estimate):
            side = 1 if condition.op == ">" else -1
            if is_infinite(ends[side]) or not self.work.facts.is_positive(side * (ends[side] - condition.rhs)):
                ends[side] = condition.rhs
        return self.estimate, ends[1], ends[-1]
