"""A derivation's estimator as a function on NumPy arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property, reduce
from typing import Any

import numpy as np
from sympy import Dummy, Expr, Tuple, exp

from .model.laws import Law
from .model.problem import printed_form
from .model.scipy_laws import frozen
from .notation.functions import substitute
from .notation.language import written
from .notation.nodes import (
    Call,
    Cdf,
    Compare,
    Converges,
    Expectation,
    IsInteger,
    Mode,
    OverSample,
    Root,
    contains,
    covariates_in,
    free,
    least,
    parts,
)
from .numeric.errors import NumericError
from .numeric.scope import Scope
from .numeric.setting import Setting
from .numeric.vectorised import Arrays, Formula, NotVectorised, vectorised
from .proof.record import Proof
from .read.tokens import canonical_name
from .refusal import Refusal

Case = tuple[Expr, tuple[Expr, ...]]  # a value and its conditions


def with_ties(cases: Sequence[Case]) -> Sequence[Case]:
    """Where each of several numbers wins under strict conditions, the least also takes their common boundary."""
    if len(cases) < 2 or not all(value.is_Rational for value, _ in cases):
        return cases
    return [*cases] + [
        (value, tuple(c.weakened() if isinstance(c, Compare) and c.op in ("<", ">") else c for c in when))
        for value, when in sorted(cases, key=lambda case: case[0])
    ]


def _may_overflow(expr: Expr) -> bool:
    return any(isinstance(part, exp | Call) or (part.is_Pow and not part.exp.is_Number) for part in parts(expr))


@dataclass(frozen=True)
class ArrayFunction:
    """Call it with the statistics (`S=..., n=...`) or with samples along the last axis (`x=...`), and any constants.

    Where a condition of the formula fails, the value is NaN. Of tied estimates, it is the least.
    """

    proof: Proof
    cases: tuple[Case, ...]
    one_at_a_time: Callable[[dict[str, Any], dict[str, Any]], float]  # of data and values, for want of a formula

    def __reduce__(self) -> tuple[Any, ...]:
        return ArrayFunction, (self.proof, self.cases, self.one_at_a_time)  # what was compiled does not pickle

    @cached_property
    def _compiled(self) -> list[tuple[Formula, list[Formula]]] | None:
        try:
            return [(self._formula(v), [self._formula(c) for c in when]) for v, when in self._spelt] or None
        except NotVectorised:
            return None

    @cached_property
    def is_vectorised(self) -> bool:
        """If not, each value takes a numerical integration or search of its own."""
        try:
            return bool([self._fast(expr) for value, when in self._spelt for expr in (value, *when)])
        except NotVectorised:
            return False

    @cached_property
    def _spelt(self) -> list[tuple[Expr, list[Expr]]]:
        spelt = self.proof.spelt_out
        return [(spelt(least(value)), list(map(spelt, when))) for value, when in self.cases]

    def _formula(self, expr: Expr) -> Formula:
        try:
            return self._fast(expr)
        except NotVectorised:
            return self._elementwise(expr)

    def _elementwise(self, expr: Expr, is_plain: bool = False) -> Formula:
        """By the checker's arithmetic, once for each distinct value of the statistics.

        `is_plain`: it needs no posterior.
        """
        proof, problem = self.proof, self.proof.problem
        symbols, setting = sorted(free(expr), key=str), Setting({})
        if not is_plain:
            assert proof.general_posterior is not None
            law = self._spelt_law(proof.general_posterior)
            everything = Tuple(expr, law.density, law.lower, law.upper)
            if contains(everything, OverSample) or problem.hierarchy or problem.is_general:
                raise NotVectorised
            symbols = sorted(free(Tuple(everything, problem.estimand)) - {law.variable}, key=str)
            known = {"estimand": problem.estimand, "atoms": law.atoms}
            setting = Setting({}, law.variable, law.weight, (law.lower, law.upper), law.is_discrete, **known)

        @cache
        def value(*numbers: float) -> float:
            values = dict(zip(symbols, map(Fraction, numbers), strict=True)) if np.isfinite(numbers).all() else {}
            scope = Scope(setting, values, None, 17)
            with scope.working():
                try:
                    return float(scope.holds(expr) if is_condition else scope.value(expr))
                except NumericError:
                    return 0.0 if is_condition else np.nan

        is_condition = isinstance(expr, Compare | IsInteger | Converges)
        return lambda arrays: np.vectorize(value, otypes=[float])(*(arrays[symbol] for symbol in symbols))

    def _fast(self, expr: Expr) -> Formula:
        """The quantiles of a named posterior come from SciPy."""
        roots = [part for part in parts(expr) if isinstance(part, Root)]
        law = self.proof.general_posterior
        if not roots:
            return vectorised(expr)
        if law is None or not law.family or any(root.args[0].lhs != Cdf(root.args[1]) for root in roots):
            raise NotVectorised
        names, law = {root: Dummy() for root in roots}, self._spelt_law(law)
        outer, levels = vectorised(substitute(expr, names)), [vectorised(root.args[0].rhs) for root in names]

        def formula(arrays: Arrays) -> Any:
            quantiles = (frozen(law, arrays).ppf(level(arrays)) for level in levels)
            return outer({**arrays, **dict(zip(names.values(), quantiles, strict=True))})

        return formula

    def _spelt_law(self, law: Law) -> Law:
        return law.substituted({symbol: self.proof.spelt_out(symbol) for symbol in law.symbols})

    def _named(self, given: Mapping[str, Any]) -> dict[Expr, Any]:
        problem = self.proof.problem
        symbols = (*problem.constants, *free(Tuple(*problem.sizes.values())), *self.proof.statistics, *problem.sizes)
        known = {printed_form(s.name): s for s in symbols} | {
            printed_form(c.args[0].name): c for c in problem.covariates
        }
        arrays: dict[Expr, Any] = {s: np.float64(float(value)) for s, value in problem.values.items()}
        for name, value in given.items():
            if (key := printed_form(canonical_name(name))) not in known:
                raise Refusal("bad-input", f"the estimator has no {name}. It takes {', '.join(known)}.")
            arrays[known[key]] = np.asarray(value, dtype=float)
        for x, size in problem.sizes.items():
            if x in arrays and size != 1:
                arrays[x] = np.atleast_1d(arrays[x])
                arrays[size] = np.float64(arrays[x].shape[-1])
        return arrays

    def __call__(self, *samples: Any, **given: Any) -> Any:
        problem = self.proof.problem
        arrays = self._named({x.name: each for x, each in zip(problem.sizes, samples, strict=False)} | given)
        if self._compiled is None:
            return self._row_by_row(arrays)
        with np.errstate(all="ignore"):
            for symbol, meaning in self.proof.statistics.items():
                if symbol not in arrays and free(Tuple(meaning, *covariates_in(meaning))) <= set(arrays):
                    arrays[symbol] = self._evaluated(vectorised(meaning), arrays)
            result: Any = np.nan
            ranges = (test(arrays) for symbols, test in self._ranges if symbols <= set(arrays))
            valid = [each for each in ranges if not np.all(each)]
            for (formula, conditions), (expr, _) in zip(self._compiled[::-1], self._spelt[::-1], strict=True):
                holds = [self._evaluated(condition, arrays) for condition in conditions] + valid
                value = self._evaluated(formula, arrays)
                if _may_overflow(expr) and not np.isfinite(np.sum(value)):
                    value = self._past_overflow(expr, value, reduce(np.logical_and, holds, np.True_), arrays)
                result = np.where(reduce(np.logical_and, holds), value, result) if holds else value
        return result[()] if isinstance(result, np.ndarray) else result

    @cached_property
    def _ranges(self) -> list[tuple[frozenset[Expr], Formula]]:
        """What the model needs of its constants."""
        plain = (c for c in self.proof.problem.conditions if isinstance(c, Compare) and not contains(c, OverSample))
        return [(free(c), vectorised(c)) for c in plain if not covariates_in(c)]

    def _past_overflow(self, expr: Expr, value: Any, holds: Any, arrays: Arrays) -> Any:
        """Where a part of the formula has left the range of a double, the whole may still be within it."""
        if contains(expr, (OverSample, Root, Expectation, Cdf, Mode)):
            return value
        symbols = list(free(expr))
        value, holds, *columns = np.broadcast_arrays(value, holds, *(arrays[symbol] for symbol in symbols))
        value, lost = np.array(value, dtype=float), holds & ~np.isfinite(value)
        if lost.any():
            there = {symbol: column[lost] for symbol, column in zip(symbols, columns, strict=True)}
            value[lost] = self._elementwise(expr, is_plain=True)(there)
        return value

    @staticmethod
    def _evaluated(formula: Formula, arrays: Arrays) -> Any:
        try:
            return formula(arrays)
        except KeyError as missing:
            raise Refusal("bad-input", f"give {written(missing.args[0])}, or the observations.") from None

    def _row_by_row(self, arrays: dict[Expr, Any]) -> Any:
        problem = self.proof.problem
        columns = {x.name: arrays.get(x) for x in problem.sizes}
        columns |= {c.args[0].name: arrays.get(c) for c in problem.covariates}
        if any(column is None for column in columns.values()):
            raise Refusal("bad-input", f"with no closed form, the function needs {' and '.join(columns)} themselves.")
        if problem.size == 1:
            columns = {name: np.asarray(column)[..., None] for name, column in columns.items()}
        values = {s.name: arrays[s] for s in problem.constants if s in arrays}

        def estimate(*each: Any) -> float:
            rows = dict(zip(columns, (column.tolist() for column in each[: len(columns)]), strict=True))
            return self.one_at_a_time(rows, dict(zip(values, map(float, each[len(columns) :]), strict=True)))

        signature = ",".join([*(f"(n{k})" for k in range(len(columns))), *["()"] * len(values)]) + "->()"
        return np.vectorize(estimate, signature=signature)(*columns.values(), *values.values())[()]
