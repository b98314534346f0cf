"""Observed data: the observations themselves, or summaries of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp
from sympy import Expr, Symbol

from ..notation.nodes import OverSample, SampleMax, SampleMin, SampleSum, free, parts
from ..numeric.records import Row, Samples

_MOST_ADDED_EXACTLY = 60


@dataclass(frozen=True)
class Data:
    sizes: Mapping[Symbol, Expr]  # of each sample, by the name of its observations
    records: Samples = field(default_factory=dict)
    summaries: Mapping[Expr, Expr] = field(default_factory=dict)
    places: Mapping[tuple[Symbol, Row], str] = field(default_factory=dict)  # where a row first stands, for messages

    @property
    def distinct_rows(self) -> int | None:
        """None unless every sample is given in full."""
        return sum(len(r.counts) for r in self.records.values()) if len(self.records) == len(self.sizes) else None

    def exact(self, statistic: OverSample) -> Expr | None:
        """The statistic as an exact expression, if the data give one. Constants in it stay symbolic."""
        if statistic in self.summaries:
            return self.summaries[statistic]
        term, observation = statistic.args
        records = self.records.get(observation)
        if records and self.sizes[observation] == 1:
            return records.put_in(term, next(iter(records.counts)))
        if isinstance(statistic, SampleMax | SampleMin) and records and term == observation:
            return sp.Rational((max if isinstance(statistic, SampleMax) else min)(row[0] for row in records.counts))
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
        if statistic.args[1] in self.records or self.exact(statistic) is not None:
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
            return term * self.sizes[observation]
        if (records := self.records.get(observation)) is None:
            return self.summaries.get(statistic)
        factors = [factor.as_base_exp() for factor in sp.Mul.make_args(term)]
        if all(base in records.columns and e.is_Integer and 0 < e <= 8 for base, e in factors):
            exponents = [(records.columns.index(base), int(e)) for base, e in factors]
            rows = records.counts.items()
            return sp.Rational(sum(count * math.prod(row[k] ** e for k, e in exponents) for row, count in rows))
        if len(records.counts) <= _MOST_ADDED_EXACTLY and _is_rational(term, observation):
            total = sp.Add(*(count * records.put_in(term, row) for row, count in records.counts.items()))
            return total if total.is_Rational and total.q < 10**12 else None
        return None


def _is_rational(term: Expr, observation: Expr) -> bool:
    """Whether the term takes rational values at rational observations, as 1/x and an indicator do."""
    is_irrational = any((part.is_Pow and not part.exp.is_Integer) or part.is_Function for part in parts(term))
    return free(term) == {observation} and not is_irrational
