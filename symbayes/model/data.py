"""Observed data: the observations themselves, or summaries of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

import sympy as sp
from sympy import Expr

from ..notation.functions import substitute
from ..notation.nodes import OverSample, SampleMax, SampleMin, SampleSum, free, parts

Rows = Mapping[Fraction, int]  # each distinct observation, and how often it occurs
_MOST_ADDED_EXACTLY = 60


@dataclass(frozen=True)
class Data:
    size: Expr
    rows: Rows | None = None
    summaries: Mapping[Expr, Expr] = field(default_factory=dict)
    places: Mapping[Fraction, str] = field(default_factory=dict)  # where each observation first stands, for messages

    def exact(self, statistic: OverSample) -> Expr | None:
        """The statistic as an exact expression, if the data give one. Constants in it stay symbolic."""
        if statistic in self.summaries:
            return self.summaries[statistic]
        term, observation = statistic.args
        if self.rows and self.size == 1:
            return substitute(term, {observation: sp.Rational(next(iter(self.rows)))})
        if isinstance(statistic, SampleMax | SampleMin) and self.rows and term == observation:
            return sp.Rational((max if isinstance(statistic, SampleMax) else min)(self.rows))
        if not isinstance(statistic, SampleSum):
            return None
        total = sp.S.Zero
        for coefficient, needed in self._expansion(statistic):
            if (value := self._sum(needed)) is None:
                return None
            total += coefficient * value
        return total

    def missing(self, statistic: OverSample) -> list[Expr]:
        """The summaries that would have to be added to give this statistic."""
        if self.rows or self.exact(statistic) is not None:
            return []
        if not isinstance(statistic, SampleSum):
            return [statistic]
        return [needed for _, needed in self._expansion(statistic) if self._sum(needed) is None]

    @staticmethod
    def _expansion(statistic: SampleSum) -> list[tuple[Expr, SampleSum]]:
        term, observation = statistic.args
        expanded = sp.expand(term, power_base=False, power_exp=False, log=False)
        pairs = (part.as_independent(observation, as_Add=False) for part in sp.Add.make_args(expanded))
        return [(coefficient, SampleSum(rest, observation)) for coefficient, rest in pairs]

    def _sum(self, statistic: SampleSum) -> Expr | None:
        term, observation = statistic.args
        if observation not in free(term):
            return term * self.size
        base, exponent = term.as_base_exp()
        if self.rows and base == observation and exponent.is_Integer and 0 < exponent <= 8:
            return sp.Rational(sum(count * row ** int(exponent) for row, count in self.rows.items()))
        if self.rows and len(self.rows) <= _MOST_ADDED_EXACTLY and _is_rational(term, observation):
            total = sp.Add(
                *(count * substitute(term, {observation: sp.Rational(row)}) for row, count in self.rows.items())
            )
            return total if total.is_Rational and total.q < 10**12 else None
        return self.summaries.get(statistic)


def _is_rational(term: Expr, observation: Expr) -> bool:
    """Whether the term takes rational values at rational observations, as 1/x and an indicator do."""
    is_irrational = any((part.is_Pow and not part.exp.is_Integer) or part.is_Function for part in parts(term))
    return free(term) == {observation} and not is_irrational
