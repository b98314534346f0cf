"""The problem as the user posed it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from sympy import Expr, Symbol, Tuple

from ..notation.functions import substitute
from ..notation.nodes import (
    INFINITY,
    ONE,
    Compare,
    IsInteger,
    OverSample,
    PriorDensity,
    SampleSum,
    SamplingDensity,
    Weight,
    contains,
    free,
    parts,
)
from ..refusal import Refusal
from .claims import Claim
from .data import Data
from .laws import Law
from .losses import Loss

FIGURES = ("posterior", "window", "loss", "path", "risk", "consistency")
OF_THE_SAMPLE = ("bias", "risk", "bayes_risk", "minimax", "limit", "asymptotic_variance")


def figure_named(name: str, key: str | None = None) -> str:
    if name not in FIGURES:
        raise Refusal("bad-input", f"there is no figure called {name}. The figures are {', '.join(FIGURES)}.", key)
    return name


@dataclass(frozen=True)
class Problem:
    prior: Law  # of several parameters, that of the one that is integrated last
    likelihood: Law | None
    loss: Loss
    estimand: Expr
    estimate: Symbol
    size: Expr = ONE  # the symbol n, or the sample size where the problem fixes it
    given: Symbol | None = None  # the data's letter, also where the posterior is stated directly
    data: Data | None = None
    values: Mapping[Symbol, Expr] = field(default_factory=dict)
    assumptions: tuple[Expr, ...] = ()
    names: Mapping[Symbol, Expr] = field(default_factory=dict)  # `let`
    find: tuple[str, ...] = ("posterior", "estimator")  # as the user wrote them
    arguments: Mapping[str, Expr] = field(default_factory=dict)  # of those results that take one
    rule: str = "expected"
    scored: Expr | None = None  # another estimator to study; `Mode()` is the MLE
    risk_loss: Loss | None = None
    truth: Expr | None = None  # the parameter's value, for results about the sampling distribution
    about_the_truth: tuple[Expr, ...] = ()
    title: str | None = None
    digits: int = 50
    guard_digits: int = 6  # computed beyond those
    seconds: float = 60  # for the numerical work of deriving, and as long again for checking
    order: tuple[Symbol, ...] = ()  # every symbol that the user wrote, in order of appearance
    prefers_decimals: bool = False
    is_own_proof: bool = False  # only the setting of a proof that the user writes
    others: frozenset[Symbol] = frozenset()  # the constants of such a proof
    figures: tuple[str, ...] = ()
    claims: tuple[Claim, ...] = ()
    hierarchy: tuple[Law, ...] = ()  # the priors, if there are several: each after those that it depends on

    @property
    def parameter(self) -> Symbol:
        return self.prior.variable

    @property
    def wants_estimator(self) -> bool:
        unneeded = {"posterior", *(OF_THE_SAMPLE if self.scored is not None else ())}
        return bool(set(self.find) - unneeded)

    @property
    def priors(self) -> tuple[Law, ...]:
        return self.hierarchy or (self.prior,)

    @property
    def parameters(self) -> frozenset[Symbol]:
        return frozenset(law.variable for law in self.priors)

    @property
    def laws(self) -> tuple[Law, ...]:
        return (*self.priors, self.likelihood) if self.likelihood else self.priors

    def with_laws(self, change: Callable[[Law], Law]) -> "Problem":
        laws = {law.variable: change(law) for law in self.laws}
        hierarchy = tuple(laws[law.variable] for law in self.hierarchy)
        return replace(self, prior=laws[self.parameter], likelihood=laws.get(self.observation), hierarchy=hierarchy)

    def density_of(self, law: Law) -> Expr:
        """p(x | θ) or p(θ), as a name."""
        given = (each.variable for each in self.priors if each.variable in law.symbols)
        return (SamplingDensity if law.variable == self.observation else PriorDensity)(law.variable, *given)

    def outer_ends(self, law: Law) -> tuple[Expr, Expr]:
        """A parameter's range, left open at any end that depends on another parameter."""
        lower, upper = (bool(free(end) & self.parameters) for end in (law.lower, law.upper))
        return -INFINITY if lower else law.lower, INFINITY if upper else law.upper

    @property
    def observation(self) -> Symbol | None:
        return self.likelihood.variable if self.likelihood else None

    @property
    def loss_formula(self) -> Expr:
        """The loss in the parameter and the estimate."""
        return self.loss(self.estimand, self.estimate)

    @property
    def is_general(self) -> bool:
        """Whether the problem is about every density, or every weight, so that no number can come of it."""
        return self.prior.arbitrary is not None or contains(self.loss.formula, Weight)

    @property
    def constants(self) -> tuple[Symbol, ...]:
        """The symbols that stand for known numbers: hyperparameters and the like."""
        used = self.loss.symbols | free(self.estimand) | self.others | (self.risk_loss or self.loss).symbols
        used |= free(Tuple(*self.arguments.values(), *[self.scored] * (self.scored is not None)))
        used = used.union(*(law.symbols for law in self.laws), *map(free, self.assumptions))
        return tuple(
            s for s in self.order if s in used and s not in (*self.parameters, self.observation, self.size, *self.names)
        )

    @property
    def conditions(self) -> tuple[Expr, ...]:
        """All that is assumed of the constants and the data."""
        size = (IsInteger(self.size), Compare(self.size, ">=", ONE)) if self.size.is_Symbol else ()
        stated = (
            *(c for law in self.laws for c in law.constraints),
            *self.loss.constraints,
            *(self.risk_loss.constraints if self.risk_loss else ()),
            *size,
        )
        return (*(c for c in stated if free(c) and not self.parameters & free(c)), *self.assumptions)

    @property
    def numbers(self) -> dict[Symbol, Expr]:
        """The symbols that have a value, the sample size included."""
        numbers = dict(self.values)
        if self.data and self.size.is_Symbol:
            numbers[self.size] = self.data.size
        if self.data and self.size == 1 and self.observation:
            single = self.data.exact(SampleSum(self.observation, self.observation))
            numbers |= {} if single is None else {self.observation: single}
        return numbers

    def unrestricted(self, symbols: frozenset[Symbol]) -> list[Symbol]:
        """The constants among these that no condition mentions."""
        return [s for s in self.constants if s in symbols and not any(s in free(c) for c in self.conditions)]

    def with_values_put_in(self) -> "Problem":
        def put_in(exprs: Iterable[Expr]) -> tuple[Expr, ...]:
            return tuple(substitute(expr, self.values) for expr in exprs)

        return replace(
            self.with_laws(lambda law: law.substituted(self.values)),
            loss=replace(
                self.loss,
                formula=put_in([self.loss.formula])[0],
                constraints=put_in(self.loss.constraints),
                half_width=self.loss.half_width and substitute(self.loss.half_width, self.values),
            ),
            estimand=substitute(self.estimand, self.values),
            assumptions=put_in(self.assumptions),
            names=dict(zip(self.names, put_in(self.names.values()), strict=True)),
            values={symbol: value for symbol, value in self.values.items() if symbol == self.size},
        )

    def summarised(self, exprs: Iterable[Expr]) -> dict[Expr, Expr]:
        """The statistics within these expressions that the data give exactly."""
        statistics = {part for expr in exprs for part in parts(expr) if isinstance(part, OverSample)}
        found = ((statistic, self.data.exact(statistic)) for statistic in statistics) if self.data else ()
        return {statistic: value for statistic, value in found if value is not None}


def fresh_symbol(candidates: Iterable[str], taken: Iterable[Symbol]) -> Symbol:
    """The first of these names that is free; failing that, the last one with a number."""
    names, candidates = {printed_form(symbol.name) for symbol in taken}, list(candidates)
    stem = candidates[-1].partition("_")[0]
    numbered = (f"{stem}_{index}" for index in range(1, len(names) + 2))
    return Symbol(next(name for name in (*candidates, *numbered) if printed_form(name) not in names))


def printed_form(name: str) -> str:
    """One spelling for the names that print alike."""
    return {"eps": "epsilon", "lam": "lambda"}.get(name, name).replace("_", "")
