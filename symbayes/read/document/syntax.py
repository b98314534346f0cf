"""What a formula says before its names have a meaning, and the choices that reading it takes."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from sympy import Expr, Symbol

from ...notation.general import Entry
from ...notation.nodes import Compare, Node

DENSITY_LETTERS = ("p", "f", "pi", "xi", "P", "Pr")


class Applied(Node):
    """Applied(name, primes, (a, ...), (b, ...)): f′(a, ... | b, ...)."""

    @property
    def name(self) -> str:
        return str(self.args[0].name)

    @property
    def slots(self) -> tuple[Expr, ...]:
        return (*self.args[2].args, *self.args[3].args)


class Expected(Node):
    """Expected(f, (given, ...), (subscript, ...)): a mean over whatever is random in f."""


class Statistic(Node):
    """Statistic(name, X, (given, ...)): the median or the mode."""


class Named(Node):
    """Named(family, (value, ...), (name of the argument, ...)): a distribution."""


class NamedAt(Node):
    """NamedAt(distribution, x): its density at x."""


class Unstated(Node):
    """Unstated(kind): an end of a range that is not written out: none, space (such as Θ) or line (ℝ)."""


def role(expr: Expr) -> str | None:
    """Which variable an argument stands for. X and x are one, and xᵢ is another than the whole sample x."""
    if isinstance(expr, Entry):
        return str(expr.args[0].name.lower())
    return str(expr.name.lower()) if isinstance(expr, Symbol) else None


def letter_of(name: str) -> str:
    """σ for σ₀ and for σ²."""
    return name.partition("_")[0].removesuffix("^2")


def stem_of(expr: Expr) -> str:
    """x for X, xᵢ and X = x."""
    return (role(expr.lhs if isinstance(expr, Compare) else expr) or "").removesuffix("[]")


@dataclass
class Choices:
    """One reading of what is ambiguous. Option 0 is the likeliest."""

    picked: Mapping[Hashable, int]
    met: dict[Hashable, int] = field(default_factory=dict)  # with the number of options
    excuses: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def pick(self, key: Hashable, count: int = 2, excuse: str = "") -> int:
        """With an excuse, the other options can save a link from refutation, but cannot verify it."""
        if count < 2:
            return 0
        self.met[key] = count
        option = min(self.picked.get(key, 0), count - 1)
        self.excuses += [excuse] * bool(option and excuse)
        return option
