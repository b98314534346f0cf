"""What a step can assert."""

from dataclasses import dataclass

from sympy import Expr, Symbol

from ..model.laws import Law
from ..notation.derivative import derivative
from ..notation.functions import substitute
from ..notation.nodes import ZERO, Compare, is_infinite


@dataclass(frozen=True)
class Relation:
    """lhs op rhs wherever the step's conditions hold.

    Beyond = < <= > >=, op may be `approx` (rhs is a decimal, right to its printed digits), `propto` (the ratio is
    positive and free of the parameter) or `sign` (both sides have the same sign).
    """

    lhs: Expr
    op: str
    rhs: Expr


@dataclass(frozen=True)
class Equivalent:
    """Two equations have the same solutions for `variable` between the bounds."""

    lhs: Compare
    rhs: Compare
    variable: Symbol
    lower: Expr
    upper: Expr
    op = "iff"


@dataclass(frozen=True)
class Given:
    """lhs = rhs by fiat: the definition of a new name, or an equation that an earlier step arrived at."""

    lhs: Expr
    rhs: Expr
    op = "="


@dataclass(frozen=True)
class Distributed:
    """The posterior is this law: the supports are the same, and so are the densities."""

    law: Law


@dataclass(frozen=True)
class Proportional:
    """The posterior is a multiple of this law's formula, and has its support where that is stated."""

    law: Law


@dataclass(frozen=True)
class Marginal:
    """With one more parameter integrated out, the posterior of these is proportional to `weight` on `support`."""

    variables: tuple[Symbol, ...]
    weight: Expr
    support: tuple[Compare, ...]
    ends: tuple[Expr, Expr]  # of the range that was integrated over


@dataclass(frozen=True)
class Averaged:
    """The mean over `variable` of the loss, as averaged so far, is `loss` plus terms free of the estimate."""

    loss: Expr
    variable: Symbol
    given: tuple[Symbol, ...]


@dataclass(frozen=True)
class Minimises:
    """`value` (a point, a `Root`, an `Interval` or `Ties`) is the set of best estimates between the bounds."""

    value: Expr
    lower: Expr
    upper: Expr


@dataclass(frozen=True)
class Attains:
    """No estimate between the bounds is better than `value`. Others may be as good."""

    value: Expr
    lower: Expr
    upper: Expr


@dataclass(frozen=True)
class Turns:
    """The expected loss has a local minimum, or a local maximum, at this estimate."""

    value: Expr
    is_minimum: bool


@dataclass(frozen=True)
class Sampled:
    """Given the parameter, `shown` has this law. It is the statistic, perhaps shifted or with its sign turned."""

    statistic: Symbol
    shown: Expr
    law: Law

    @property
    def of_the_statistic(self) -> Law:
        law, side = self.law.substituted({}), derivative(self.shown, self.statistic)
        shift = substitute(self.shown, {self.statistic: ZERO})
        lower, upper = [side * (end if is_infinite(end) else end - shift) for end in (law.lower, law.upper)][
            :: int(side)
        ]
        return Law(self.statistic, substitute(law.density, {law.variable: self.shown}), lower, upper, law.is_discrete)


@dataclass(frozen=True)
class Predicted:
    """Given the data, a new observation has this law."""

    law: Law


@dataclass(frozen=True)
class Credible:
    """The estimand lies in `value` with this probability. The tails are equal, or else the density is highest there."""

    value: Expr
    level: Expr
    is_densest: bool


@dataclass(frozen=True)
class Tends:
    """As n grows: in probability, or with a law, in distribution to `limit`, a function of that law's variable.

    No evaluation can show this. It is supposed, or it follows from the step's hypotheses by a named theorem.
    """

    sequence: Expr
    limit: Expr
    law: Law | None = None


@dataclass(frozen=True)
class IsMinimax:
    """No estimator has a smaller maximal risk. This too follows by a named theorem."""

    estimator: Expr


Statement = (
    Relation
    | Equivalent
    | Given
    | Distributed
    | Proportional
    | Attains
    | Marginal
    | Averaged
    | Minimises
    | Turns
    | Sampled
    | Predicted
    | Credible
    | Tends
    | IsMinimax
)
