"""What the strategies for an estimator share."""

from dataclasses import dataclass

from sympy import Expr, Symbol

from ..algebra.facts import Facts
from ..algebra.solve import solve
from ..notation.derivative import derivative
from ..notation.nodes import ZERO, Compare, Risk, between, free, is_infinite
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

    def span(self, *conditions: Expr) -> tuple[Symbol, Expr, Expr]:
        """The estimate, and the tightest bounds that the region and these conditions put on it."""
        facts, ends = (
            self.work.facts.given(*between(self.lower, self.estimate, self.upper)),
            {1: self.lower, -1: self.upper},
        )
        for condition in (c for c in (*self.region, *conditions) if self.estimate in free(c)):
            signs, solution = (
                facts.sign(derivative(condition.slack, self.estimate)),
                solve(condition.slack, self.estimate, facts),
            )
            if solution and signs in ({1}, {-1}):
                (side,) = signs
                if is_infinite(ends[side]) or not facts.is_positive(side * (ends[side] - solution.root)):
                    ends[side] = solution.root
        return self.estimate, ends[1], ends[-1]
