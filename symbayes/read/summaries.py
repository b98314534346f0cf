"""Data as a table of summaries, such as n = 20, sum(x) = 2."""

import re
from collections.abc import Mapping
from typing import Any

import sympy as sp
from sympy import Dummy, Expr, Symbol

from ..notation.nodes import OverSample, SampleProduct, SampleSum, parts
from .formula import Vocabulary, parse_formula
from .tokens import Source
from .values import read_number


def read_summaries(table: Mapping[str, Any], vocabulary: Vocabulary, sizes: Mapping[Symbol, Expr]) -> dict[Expr, Expr]:
    summaries: dict[Expr, Expr] = {}
    x = next(iter(sizes))
    stand_ins = {observation: Dummy() for observation in sizes}  # so that sum(x) stays a sum even for n = 1
    known = {size: sizes[observation] for observation, size in vocabulary.sizes.items() if size.is_Symbol}
    scope = Vocabulary(dict(vocabulary.symbols), {**vocabulary.meanings, **known}, stand_ins)
    for name, entry in table.items():
        source = Source("data", name)
        if re.match(r"\s*(sd|std|var)\s*\(", name):
            advice = f"Give sum({x}^2) or sum(({x} - mean({x}))^2)."
            raise source.refusal(f"books divide this by n or by n - 1. {advice}", 0, len(name))
        formula = parse_formula(source, scope).xreplace({stand_ins[each]: sizes[each] for each in sizes})
        scale, statistic = formula.as_coeff_Mul()
        if not isinstance(statistic, OverSample):
            examples = f"n, sum({x}), mean({x}), sum({x}^2), max({x})"
            raise source.refusal(f"this is not a summary. Use {examples} and the like.", 0, len(name))
        value = read_number("data", entry, vocabulary) / scale
        if isinstance(statistic, SampleProduct) and value.is_positive:
            statistic, value = SampleSum(sp.log(statistic.args[0]), statistic.args[1]), sp.log(value)
        if summaries.setdefault(statistic, value) != value:
            raise source.refusal("this contradicts an earlier summary.", 0, len(name), "impossible-data")
    for statistic, value in list(summaries.items()):  # Σ(x − x̄)² gives Σx²
        (term, observation), size = statistic.args, sizes[statistic.args[1]]
        inner = next((part for part in parts(term) if isinstance(part, SampleSum) and part in summaries), None)
        if inner is not None and sp.expand(term - (inner.args[0] - inner / size) ** 2) == 0:
            summaries[SampleSum(inner.args[0] ** 2, observation)] = value + summaries[inner] ** 2 / size
    return summaries
