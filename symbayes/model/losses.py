"""Losses. A named loss is only a formula with a name: to add one, add a row to `NAMED_LOSSES`."""

from collections.abc import Callable
from dataclasses import dataclass

from sympy import Dummy, Expr, Symbol

from ..notation.build import exp, log
from ..notation.functions import call, substitute
from ..notation.nodes import ONE, ZERO, Cases, Compare, Group, Plus, between, free

TRUTH, GUESS = Dummy("t", dummy_index=1), Dummy("d", dummy_index=2)  # the same in every process, for pickles


@dataclass(frozen=True)
class Loss:
    formula: Expr  # in TRUTH and GUESS
    name: str | None = None  # as it reads before the word "loss"
    constraints: tuple[Expr, ...] = ()
    half_width: Expr | None = None  # of a zero-one window
    vanishing: Symbol | None = None  # the estimate is the limit of the minimisers as this falls to 0

    def __call__(self, truth: Expr, guess: Expr) -> Expr:
        return substitute(self.formula, {TRUTH: truth, GUESS: guess})

    @property
    def symbols(self) -> frozenset[Symbol]:
        return free(self.formula) - {TRUTH, GUESS}


@dataclass(frozen=True)
class NamedLoss:
    title: str
    formula: Callable[..., Expr]  # of the true value, the estimate and the parameter, if any
    parameter: str | None = None
    allowed: Callable[[Expr], tuple[Expr, ...]] = lambda value: ()

    is_window: bool = False

    def loss(self, *arguments: Expr) -> Loss:
        constraints = tuple(condition for argument in arguments for condition in self.allowed(argument))
        return Loss(
            self.formula(TRUTH, GUESS, *arguments), self.title, constraints, arguments[0] if self.is_window else None
        )


def _nonzero(value: Expr) -> tuple[Expr, ...]:
    return (Compare(value, "!=", ZERO),)


NAMED_LOSSES = {
    "squared": NamedLoss("squared", lambda t, d: (t - d) ** 2),
    "absolute": NamedLoss("absolute", lambda t, d: call("abs", t - d)),
    "quantile": NamedLoss(
        "quantile",
        lambda t, d, q: Cases(Compare(t, ">=", d), q * Group(t - d), (1 - q) * Group(d - t)),
        "q",
        lambda q: between(ZERO, q, ONE),
    ),
    "zero_one": NamedLoss(
        "zero-one",
        lambda t, d, eps: Cases(Compare(call("abs", t - d), "<", eps), ZERO, ONE),
        "eps",
        lambda eps: (Compare(eps, ">", ZERO),),
        is_window=True,
    ),
    "entropy": NamedLoss("entropy", lambda t, d: d / t - log(d / t) - 1),
    "general_entropy": NamedLoss(
        "general entropy", lambda t, d, c: Plus(Group(d / t) ** c, -c * log(d / t), -ONE), "c", _nonzero
    ),
    "linex": NamedLoss("LINEX", lambda t, d, c: Plus(exp(c * Group(d - t)), -c * Group(d - t), -ONE), "c", _nonzero),
    "precautionary": NamedLoss("precautionary", lambda t, d: (t - d) ** 2 / d),
    "squared_log": NamedLoss("squared log", lambda t, d: (log(t) - log(d)) ** 2),
}


def exact_zero_one(is_discrete: bool, half_width: Symbol) -> Loss:
    """`zero_one` with no argument: a hit for a discrete parameter, a shrinking window for a continuous one."""
    if is_discrete:
        return Loss(Cases(Compare(TRUTH, "=", GUESS), ZERO, ONE), "zero-one")
    window = NAMED_LOSSES["zero_one"].loss(half_width)
    return Loss(window.formula, window.name, window.constraints, half_width, vanishing=half_width)
