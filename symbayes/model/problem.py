"""The problem as the user posed it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from sympy import Expr, Symbol

from ..notation.functions import substitute
from ..notation.nodes import ONE, Compare, IsInteger, OverSample, SampleSum, Weight, contains, free, parts
from ..refusal import Refusal
from .data import Data
from .laws import Law
from .losses import Loss

FIGURES = ("posterior", "window", "loss", "path")


def figure_named(name: str, key: str | None = None) -> str:
    if name not in FIGURES:
        raise Refusal("bad-input", f"there is no figure called {name}. The figures are {', '.join(FIGURES)}.", key)
    return name


@dataclass(frozen=True)
class Problem:
    prior: Law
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
    wants_estimator: bool = True
    title: str | None = None
    digits: int = 50
    guard_digits: int = 6  # computed beyond those
    seconds: float = 60  # for the numerical work of deriving, and as long again for checking
    order: tuple[Symbol, ...] = ()  # every symbol that the user wrote, in order of appearance
    prefers_decimals: bool = False
    is_own_proof: bool = False  # only the setting of a proof that the user writes
    others: frozenset[Symbol] = frozenset()  # the constants of such a proof
    figures: tuple[str, ...] = ()

    @property
    def parameter(self) -> Symbol:
        return self.prior.variable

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
        used = self.prior.symbols | self.loss.symbols | free(self.estimand) | self.others
        used = used.union(self.likelihood.symbols if self.likelihood else (), *map(free, self.assumptions))
        return tuple(
            s for s in self.order if s in used and s not in (self.parameter, self.observation, self.size, *self.names)
        )

    @property
    def conditions(self) -> tuple[Expr, ...]:
        """All that is assumed of the constants and the data."""
        sampling = self.likelihood.constraints if self.likelihood else ()
        size = (IsInteger(self.size), Compare(self.size, ">=", ONE)) if self.size.is_Symbol else ()
        stated = (*self.prior.constraints, *sampling, *self.loss.constraints, *size)
        return (*(c for c in stated if free(c) and self.parameter not in free(c)), *self.assumptions)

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
            self,
            prior=self.prior.substituted(self.values),
            likelihood=self.likelihood and self.likelihood.substituted(self.values),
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
