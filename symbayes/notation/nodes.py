"""Inert expression nodes.

SymPy supplies sums, products, powers, `exp` and `log`. Everything else is a node of ours, because SymPy's own
versions rewrite themselves, compute huge exact values, or take milliseconds to build.
"""

from __future__ import annotations

from typing import Any

import sympy as sp
from sympy import Expr, Symbol
from sympy.core.symbol import Str

ZERO, ONE, HALF, INFINITY = sp.S.Zero, sp.S.One, sp.S.Half, sp.S.Infinity


class Node(Expr):
    """An expression that stays exactly as it was built."""

    is_commutative = True
    is_number = False

    def __new__(cls, *args: Any) -> Any:
        return Expr.__new__(cls, *(_as_argument(arg) for arg in args))

    def _eval_evalf(self, prec: int) -> None:
        return None


def _as_argument(value: Any) -> Any:
    if isinstance(value, str):
        return Str(value)
    return sp.Integer(value) if isinstance(value, int) else value


class Group(Node):
    """Group(e): e, kept from merging with what surrounds it."""


class TheLoss(Group):
    """TheLoss(e): the problem's loss e, which is written as L(θ, θ̂)."""


class TheEstimator(Group):
    """TheEstimator(e): the formula e of the estimator, which is written as θ̂."""


class Times(Node):
    """Times(a, b, ...): a product in the order written."""


class Plus(Node):
    """Plus(a, b, ...): a sum in the order written."""


class Decimal(Node):
    """Decimal(text): a printed decimal, which claims only the digits it shows."""

    @property
    def text(self) -> str:
        return str(self.args[0].name)


class Call(Node):
    """Call(name, a, ...): a special function; `functions.py` lists them."""

    @property
    def name(self) -> str:
        return str(self.args[0].name)

    @property
    def operands(self) -> tuple[Expr, ...]:
        return tuple(self.args[1:])


class Compare(Node):
    """Compare(lhs, op, rhs), with op one of = != < <= > >=."""

    @property
    def lhs(self) -> Expr:
        return self.args[0]

    @property
    def op(self) -> str:
        return str(self.args[1].name)

    @property
    def rhs(self) -> Expr:
        return self.args[2]

    @property
    def slack(self) -> Expr:
        """The difference of the sides that is positive where an inequality holds strictly."""
        return self.rhs - self.lhs if self.op in ("<", "<=") else self.lhs - self.rhs

    @property
    def signs(self) -> frozenset[int]:
        """The signs of `slack` for which the comparison holds."""
        return _SLACK_SIGNS[self.op]

    def holds_at(self, sign: int) -> bool:
        """Whether it holds where lhs − rhs has this sign."""
        return (-sign if self.op in ("<", "<=") else sign) in self.signs

    def weakened(self) -> Compare:
        """< as ≤, and > as ≥."""
        return Compare(self.lhs, self.op + "=", self.rhs)

    def negated(self) -> Compare:
        return Compare(self.lhs, _NEGATIONS[self.op], self.rhs)


_NEGATIONS = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
_SLACK_SIGNS = {
    "=": frozenset({0}),
    "!=": frozenset({-1, 1}),
    "<": frozenset({1}),
    ">": frozenset({1}),
    "<=": frozenset({0, 1}),
    ">=": frozenset({0, 1}),
}


class Between(Node):
    """Between(above, below): two comparisons of one expression, written as 0 < q < 1."""


class IsInteger(Node):
    """IsInteger(e): the condition that e is a whole number."""


class OneOf(Node):
    """OneOf(e, a, b, ...): the condition that e is one of these values."""


class Converges(Node):
    """Converges(e): the condition that the integral, series or expectation e converges absolutely."""


class Cases(Node):
    """Cases(comparison, a, b): a where the comparison holds, else b."""


class NoValue(Node):
    """NoValue(): what a list of cases is where none of them holds."""


class Covariate(Node):
    """Covariate(name, x): a known value that goes with each observation x, such as an exposure."""


class OverSample(Node):
    """OverSample(f, x): f at each observation x, reduced to one number."""


class SampleSum(OverSample):
    """Σᵢ f(xᵢ)."""


class SampleProduct(OverSample):
    """Πᵢ f(xᵢ)."""


class SampleMax(OverSample):
    """maxᵢ f(xᵢ)."""


class SampleMin(OverSample):
    """minᵢ f(xᵢ)."""


class Accumulation(Node):
    """Accumulation(f, variable, lower, upper)."""


class Integral(Accumulation):
    """∫ f d(variable) from lower to upper."""


class Series(Accumulation):
    """Σ f over the integers from lower to upper."""


class Expectation(Node):
    """Expectation(f, θ): the mean of f under the posterior of θ."""


class Probability(Expectation):
    """The expectation of an indicator, written as P(event)."""


class Variance(Expectation):
    """The expectation of (u − E[u])², written as Var(u)."""


class MeanGiven(Node):
    """MeanGiven(f, variable, a, b, ...): the mean of f over a parameter or an observation, given a, b, ..."""


class ChanceGiven(MeanGiven):
    """The mean of an indicator, written as P(event | a, b, ...)."""


class VarianceGiven(MeanGiven):
    """The mean of (u − E[u])², written as Var(u | a, b, ...)."""


class OfTruth(Node):
    """OfTruth(name, θ): a function of the true parameter, such as the risk, that a step defines."""


class Predictive(Node):
    """Predictive(y): the density or mass of a new observation, which a step defines."""


class JointDensity(Node):
    """JointDensity(a, b, ...): the posterior density of these parameters, up to a constant factor."""


class Information(Node):
    """Information(θ, a, ...): the Fisher information about θ of one observation, which has the parameters a, ..."""


class Derivative(Node):
    """Derivative(f, variable, order)."""


class Limit(Node):
    """Limit(f, variable, end): the limit as the variable falls to a finite end, or tends to an infinite one."""


class Density(Node):
    """Density(t): the posterior density or mass at t, which is 0 outside the support."""


class DensitySlope(Node):
    """DensitySlope(t): the derivative of the posterior density at t."""


class Mode(Node):
    """Mode(): where the posterior density or mass is highest."""


class Hypothesis(Node):
    """Hypothesis(trait): the condition that a density is unimodal, symmetric, or highest at one value only."""


HIGHEST_AT_ONE = "highest at one value only"


class Weight(Node):
    """Weight(name, t): an arbitrary positive function."""


class Cdf(Node):
    """Cdf(t): the posterior probability of a value up to and including t."""


class PriorDensity(Node):
    """PriorDensity(θ, a, ...): the prior of θ, given the parameters a, ..."""


class SamplingDensity(Node):
    """SamplingDensity(x, θ, ...): the density or mass of one observation."""


class Survival(Node):
    """Survival(x, θ, ...): the chance that one observation exceeds x."""


class Risk(Node):
    """Risk(d, order): the expected loss ρ(d) of the estimate d, or its derivative of that order."""


class Root(Node):
    """Root(equation, variable, lower, upper): the only solution between the bounds.

    For an inequality in a discrete variable, it is the least whole number that satisfies it.
    """


class Interval(Node):
    """Interval(lower, upper, brackets): brackets is one of [] [) (] ()."""

    @property
    def brackets(self) -> str:
        return str(self.args[2].name)


class Ties(Node):
    """Ties(a, b, ...): points or intervals, in rising order, that are equally good."""


_BINDERS = (OverSample, Accumulation, Expectation, MeanGiven, Root, Limit)


@sp.cacheit
def free(expr: Expr) -> frozenset[Symbol]:
    """The symbols that the value of `expr` depends on, bound variables apart."""
    if expr.is_Symbol:
        return frozenset({expr})
    if isinstance(expr, _BINDERS):
        return (free(expr.args[0]) - {expr.args[1]}).union(*map(free, expr.args[2:]))
    return frozenset().union(*map(free, expr.args))


@sp.cacheit
def parts(expr: Expr) -> tuple[Expr, ...]:
    """Every distinct subexpression, innermost first."""
    return (*dict.fromkeys(part for arg in expr.args for part in parts(arg)), expr)


def contains(expr: Expr, kinds: type | tuple[type, ...]) -> bool:
    return any(isinstance(part, kinds) for part in parts(expr))


def bound_variable(expr: Expr) -> Symbol | None:
    return expr.args[1] if isinstance(expr, _BINDERS) else None


def covariates_in(expr: Expr) -> tuple[Expr, ...]:
    return tuple(part for part in parts(expr) if isinstance(part, Covariate))


def is_call(expr: Expr, *names: str) -> bool:
    return isinstance(expr, Call) and expr.name in names


@sp.cacheit
def switch_of(expr: Expr) -> Expr | None:
    """For a node with two branches, the expression whose sign chooses between them."""
    if isinstance(expr, Cases):
        return expr.args[0].slack
    if is_call(expr, "abs"):
        return expr.operands[0]
    if is_call(expr, "max", "min"):
        return expr.operands[0] - expr.operands[1]
    return None


@sp.cacheit
def branch_of(expr: Expr, sign: int) -> Expr:
    """The branch that holds where `switch_of(expr)` has this sign."""
    if isinstance(expr, Cases):
        return expr.args[1] if sign in expr.args[0].signs else expr.args[2]
    if expr.name == "abs":
        return expr.operands[0] if sign >= 0 else -expr.operands[0]
    return expr.operands[0 if (sign >= 0) == (expr.name == "max") else 1]


def is_piecewise(expr: Expr, variable: Symbol | None = None) -> bool:
    """Whether the expression has branches; with a variable, branches that the variable chooses between."""
    switches = filter(lambda switch: switch is not None, map(switch_of, parts(expr)))
    return any(variable is None or variable in free(switch) for switch in switches)


def is_mixture(expr: Expr, variable: Symbol) -> bool:
    """Whether the expression is a sum of curved functions of the variable, as a mixture of densities is."""
    return bool(expr.is_Add) and any((p.is_Pow or isinstance(p, sp.exp)) and variable in free(p) for p in parts(expr))


def case_rows(expr: Expr) -> list[tuple[Expr, Expr | None]]:
    """Nested cases as (value, condition) rows, where no condition means "otherwise"."""
    if not isinstance(expr, Cases):
        return [] if isinstance(expr, NoValue) else [(expr, None)]
    return [(expr.args[1], expr.args[0]), *case_rows(expr.args[2])]


def last_place(printed: str) -> Expr:
    """The value of a 1 in a decimal's last digit."""
    mantissa, _, exponent = printed.lower().partition("e")
    return sp.Integer(10) ** (int(exponent or 0) - len(mantissa.partition(".")[2]))


def is_infinite(expr: Expr) -> bool:
    return expr is INFINITY or expr is sp.S.NegativeInfinity


def between(lower: Expr, middle: Expr, upper: Expr, op: str = "<") -> tuple[Compare, ...]:
    """lower < middle < upper, without the sides that are infinite."""
    above = () if is_infinite(lower) else (Compare(middle, op.replace("<", ">"), lower),)
    return above if is_infinite(upper) else (*above, Compare(middle, op, upper))


def least(estimates: Expr) -> Expr:
    """Of a point, an interval or tied estimates."""
    return least(estimates.args[0]) if isinstance(estimates, Interval | Ties) else estimates


def is_nested(expr: Expr, outer: Any, inner: Any) -> bool:
    """Whether a node of the kinds `outer` runs over one of the kinds `inner`, whose error can then look like a tail."""
    return any(isinstance(part, outer) and contains(part.args[0], inner) for part in parts(expr))


@sp.cacheit
def denominators(expr: Expr, variable: Symbol) -> tuple[Expr, ...]:
    """Where one of these is 0, the expression may have a pole in the variable."""
    found = []
    for part in (part for part in parts(expr) if variable in free(part)):
        if part.is_Pow and part.exp.is_Integer and part.exp < 0:
            found.append(part.base)
        elif is_call(part, "tan", "cot", "coth"):
            found.append(Call({"tan": "cos", "cot": "sin", "coth": "sinh"}[part.name], *part.operands))
    return tuple(found)
