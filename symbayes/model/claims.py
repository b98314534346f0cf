"""What a book says that a result is."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sympy import Expr, Tuple

from .laws import Law


@dataclass(frozen=True)
class Claim:
    result: str  # as it is written in `find`
    value: Expr | Law  # a `Decimal` where it is a bare number with a point
    last_places: Mapping[Expr, Expr] = field(default_factory=dict)  # of each decimal in a law

    @property
    def formula(self) -> Expr:
        value = self.value
        return Tuple(value.density, value.lower, value.upper) if isinstance(value, Law) else value
