"""A document's expression for one size of each sample and one witness, as sums, products and integrals of numbers."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import product

import sympy as sp
from sympy import Expr, Symbol

from ..model.laws import Law
from ..notation.functions import rebuild
from ..notation.general import AnyDensity, Entry, Mean, Product, is_sample, put
from ..notation.nodes import (
    ONE,
    ZERO,
    Accumulation,
    Cases,
    Integral,
    Series,
    Times,
    between,
    contains,
    free,
    is_call,
    is_infinite,
    parts,
)
from ..numeric.clock import check_time
from ..numeric.errors import NotConverged
from .witnesses import witnesses

_MOST_TERMS = 400
_DEEPEST = 3
_POINT = Symbol("t'")


def counts(expr: Expr) -> frozenset[Symbol]:
    """The symbols that must have a value before the members of a sample can be listed."""
    found: set[Symbol] = set()
    for part in parts(expr):
        if isinstance(part, Entry):
            found.update(*map(free, part.args[1:]))
        elif isinstance(part, Series | Product) and contains(part.args[0], Entry):
            found.update(*map(free, part.args[2:]))
    return frozenset(found & free(expr))


def whole_numbers(expr: Expr) -> Iterator[Expr]:
    """The expressions that stand where only a count can: in a factorial, or as the end of a sum."""
    for part in parts(expr):
        if is_call(part, "factorial", "binomial"):
            yield part.operands[-1]
            if part.name == "binomial":
                yield part.operands[0] - part.operands[1]
        elif isinstance(part, Series | Product) and not any(map(is_infinite, part.args[2:])):
            yield from (part.args[3] - part.args[2], part.args[3])
        elif part.is_Pow and part.base.is_Number and part.base < 0:
            yield part.exp


def member(sample: Symbol, indices: tuple[Expr, ...]) -> Symbol:
    return Symbol(f"{sample.name[:-2]}[{','.join(map(str, indices))}]")


def members(sample: Symbol, symbols: frozenset[Symbol]) -> list[Symbol]:
    return sorted((s for s in symbols if s.name.startswith(sample.name[:-1]) and s != sample), key=str)


def witness_of(node: AnyDensity, index: int) -> tuple[str, Expr]:
    number, _, lower, upper, traits = node.args
    words = frozenset(traits.name.split())
    choices = witnesses(Law(_POINT, ONE, lower, upper, "mass" in words), words - {"mass"})
    witness, weight = choices[(index + int(number)) % len(choices)]
    return witness.name, weight


@lru_cache(maxsize=20_000)
def concrete(expr: Expr, witness: int, is_averaged: bool = False) -> Expr:
    """`is_averaged`: the expression stands inside a mean over another variable."""
    if not contains(expr, (Entry, Mean, AnyDensity)):
        return expr
    check_time()
    if isinstance(expr, Entry):
        if not all(index.is_Integer for index in expr.args[1:]):
            raise NotConverged("a sum over a sample needs a definite number of terms")
        return member(expr.args[0], expr.args[1:])
    if isinstance(expr, Series | Product) and any(expr.args[1] in free(e) for e in _entries(expr.args[0])):
        term, index, first, last = expr.args
        if not (first.is_Integer and last.is_Integer and last - first < _MOST_TERMS):
            raise NotConverged(f"a sum over a sample can have at most {_MOST_TERMS} terms")
        terms = (concrete(put(term, {index: sp.Integer(k)}), witness, is_averaged) for k in range(first, last + 1))
        return (sp.Mul if isinstance(expr, Product) else sp.Add)(*terms)
    if isinstance(expr, Mean):
        return _mean(expr, witness, is_averaged)
    if isinstance(expr, AnyDensity):
        point, lower, upper = (concrete(arg, witness) for arg in expr.args[1:4])
        weight = witness_of(expr, witness)[1]
        total = (Series if "mass" in expr.args[4].name else Integral)(weight, _POINT, lower, upper)
        density = put(weight, {_POINT: point}) / total
        for condition in between(lower, point, upper, "<="):
            density = Cases(condition, density, ZERO)
        return density
    return rebuild(expr, [concrete(arg, witness, is_averaged) for arg in expr.args])


def _entries(expr: Expr) -> Iterator[Expr]:
    return (part for part in parts(expr) if isinstance(part, Entry))


def _mean(node: Mean, witness: int, is_averaged: bool) -> Expr:
    """Independent variables are averaged one at a time, term by term, which keeps the integrals from nesting."""
    (body, density), (variable, lower, upper, is_discrete) = node.args[0].args, node.args[1:]
    body, density = concrete(body, witness, True), concrete(density, witness)
    lower, upper = concrete(lower, witness), concrete(upper, witness)
    drawn = members(variable, free(body)) if is_sample(variable) else [variable]

    def averaged(function: Expr, each: Symbol) -> Expr:
        if each not in free(function):
            return function
        if _depth(function, each) >= _DEEPEST:
            raise NotConverged(f"it needs sums or integrals over more than {_DEEPEST} variables at once")
        kind: type[Accumulation] = Series if is_discrete else Integral
        return kind(Times(put(function, {each: variable}), density), variable, lower, upper)

    for each in drawn:
        terms = _separated(body, each) if is_averaged or len(drawn) > 1 else {body: ONE}
        body = sp.Add(*(coefficient * averaged(function, each) for function, coefficient in terms.items()))
    return body


def _depth(expr: Expr, variable: Symbol) -> int:
    """Of the sums and integrals that must be taken anew for each value of the variable."""
    if variable not in free(expr):
        return 0
    return isinstance(expr, Accumulation) + max((_depth(arg, variable) for arg in expr.args), default=0)


def _separated(expr: Expr, variable: Symbol) -> dict[Expr, Expr]:
    """Σ coefficient × function, with the variable in the functions only."""
    check_time()
    if variable not in free(expr):
        return {ONE: expr}
    if isinstance(expr, sp.exp):
        exponent = _separated(expr.args[0], variable)
        constant = exponent.pop(ONE, ZERO)
        return {sp.exp(sp.Add(*(c * f for f, c in exponent.items()))): sp.exp(constant)}
    is_power = expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= 8
    if not (expr.is_Add or expr.is_Mul or is_power):
        return {expr: ONE}
    pieces = [_separated(arg, variable).items() for arg in ([expr.base] * int(expr.exp) if is_power else expr.args)]
    terms: dict[Expr, Expr] = {}
    for choice in ([pair] for piece in pieces for pair in piece) if expr.is_Add else product(*pieces):
        check_time()
        function = sp.Mul(*(f for f, _ in choice))
        terms[function] = terms.get(function, ZERO) + sp.Mul(*(c for _, c in choice))
    return terms


def for_each_member(condition: Expr, symbols: frozenset[Symbol]) -> list[Expr]:
    """A condition on xᵢ, for each member of the sample that is among the symbols."""
    general = [
        e for e in _entries(condition) if len(e.args) == 2 and e.args[1].is_Symbol and e.args[1] in free(condition)
    ]
    if not general:
        return [condition]
    sample, index = general[0].args
    numbers = (each.name[len(sample.name) - 1 : -1] for each in members(sample, symbols))
    return [put(condition, {index: sp.Integer(number)}) for number in numbers if number.isdigit()]
