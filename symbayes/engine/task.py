"""What the strategies for an estimator share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from sympy import Expr, Symbol

from ..algebra.facts import NEGATIVE, POSITIVE, Facts
from ..algebra.shape import centre, is_even_in_the_error
from ..algebra.solve import solve
from ..model.losses import GUESS, TRUTH
from ..notation.derivative import derivative
from ..notation.functions import substitute, ungroup
from ..notation.nodes import ZERO, Compare, Density, Mode, Risk, between, is_infinite
from ..proof.record import Step
from ..proof.statements import Relation
from ..proof.writer import ChainBuilder, Writer
from .measure import Measure
from .work import Work


@dataclass
class Task:
    """Minimise the expected loss over estimates between `lower` and `upper`."""

    work: Work
    posterior: Measure
    lower: Expr
    upper: Expr
    region: tuple[Expr, ...] = ()  # where the formulas for ρ′ hold, if not everywhere
    _as_derived: tuple[Expr, ...] = ()

    @property
    def estimate(self) -> Symbol:
        return self.work.estimate

    @property
    def writer(self) -> Writer:
        return self.work.writer

    @property
    def where(self) -> tuple[Expr, ...]:
        _, lower, upper = self.span()
        has_room = () if is_infinite(lower) or is_infinite(upper) or not self.region else (Compare(upper, ">", lower),)
        return *between(self.lower, self.estimate, self.upper), *self.region, *has_room

    @property
    def facts(self) -> Facts:
        """Known of the estimates in the region."""
        return self.work.facts.given(*self.where, *self._as_derived)

    @property
    def stationary(self) -> Compare:
        return Compare(Risk(self.estimate, 1), "=", ZERO)

    @cached_property
    def mode(self) -> Symbol:
        """A name for the mode of an arbitrary distribution, introduced where it is first needed."""
        law = self.posterior.law
        name, step = self.work.define(("m", "M", f"{law.variable.name}_0"), Mode())
        self.work.know(*between(law.lower, name, law.upper))
        self.writer.say("Write {} for the mode.", step)
        return name

    def centre(self, facts: Facts) -> Expr | None:
        """The point about which the posterior is symmetric, if there is known to be one."""
        law = self.posterior.law
        if law.arbitrary:
            return self.mode if "symmetric" in law.arbitrary.traits else None
        return centre(self.posterior.kernel, law.lower, law.upper, facts)

    def centre_of_symmetry(self) -> Expr | None:
        """A stationary point, with its proof, where both the loss and the posterior are symmetric."""
        work, theta = self.work, self.work.theta
        if work.problem.estimand != theta or not is_even_in_the_error(ungroup(work.problem.loss.formula), TRUTH, GUESS):
            return None
        middle = None if self.posterior.law.is_discrete or self.posterior.law.atoms else self.centre(work.facts)
        if middle is None or not all(work.facts.decide(substitute(c, {self.estimate: middle})) for c in self.region):
            return None
        mirrored = Step(
            Relation(Density(theta), "=", Density(2 * middle - theta)),
            "symmetry",
            conditions=self.posterior.law.support,
        )
        stationary = Step(Relation(Risk(middle, 1), "=", ZERO), "symmetry")
        self.writer.say(
            "The loss depends only on the size of the error, and {}. So {} by symmetry.", mirrored, stationary
        )
        return middle

    def chain(self, start: Expr, *conditions: Expr) -> ChainBuilder:
        return ChainBuilder(start, (*self.where, *conditions))

    def restrict(self, region: Iterable[Expr]) -> None:
        """Set the region, with θ̂ > ε in place of θ̂ − ε > 0 wherever that can be done."""
        facts, conditions = self.work.facts.given(*between(self.lower, self.estimate, self.upper)), []
        self._as_derived = tuple(region)
        for condition in self._as_derived:
            signs = facts.sign(derivative(condition.slack, self.estimate))
            solution = solve(condition.slack, self.estimate, facts) if signs in (POSITIVE, NEGATIVE) else None
            is_solved = solution is not None and not solution.conditions
            conditions.append(
                Compare(self.estimate, ">" if 1 in signs else "<", solution.root)
                if solution and is_solved
                else condition
            )
        self.region = tuple(conditions)

    def span(self) -> tuple[Symbol, Expr, Expr]:
        """The estimate, and the tightest bounds that the region puts on it."""
        ends = {1: self.lower, -1: self.upper}
        for condition in (c for c in self.region if c.lhs == self.estimate):
            side = 1 if condition.op == ">" else -1
            if is_infinite(ends[side]) or not self.work.facts.is_positive(side * (ends[side] - condition.rhs)):
                ends[side] = condition.rhs
        return self.estimate, ends[1], ends[-1]
