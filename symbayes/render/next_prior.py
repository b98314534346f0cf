"""A posterior in the problem language, to serve as the prior of another problem."""

import sympy as sp
from sympy import Expr, Tuple

from ..model.laws import Law
from ..model.problem import fresh_symbol
from ..notation.functions import rebuild, substitute
from ..notation.language import written
from ..notation.nodes import Accumulation, OverSample, SampleProduct, SampleSum, contains, free
from ..proof.record import Proof
from ..refusal import Refusal


def prior_text(proof: Proof, law: Law) -> str:
    """The sample's size and statistics, where they have no value, become constants: n_0, S_0."""
    problem = proof.problem
    old = (*proof.statistics, *problem.sizes, *free(Tuple(*problem.sizes.values())))
    renamed = {s: fresh_symbol([f"{s.name.replace('_', '')}_0"], problem.order) for s in old}

    def text(expr: Expr) -> str:
        known = in_numbers(proof, expr)
        if contains(known, (OverSample, Accumulation)) or law.arbitrary:
            raise Refusal("unsolved", "this posterior can be a prior only once it has its observations.", "prior")
        exact = {number: sp.Rational(str(number)) for number in known.atoms(sp.Float)}
        return written(substitute(known, renamed | exact))

    def whole(part: Law) -> str:
        if part.components:
            weights = _adding_up_to_one([in_numbers(proof, weight) for weight, _ in part.components])
            pairs = zip(weights, part.components, strict=True)
            return " + ".join(f"({text(weight)})*{whole(each)}" for weight, (_, each) in pairs)
        if part.atoms:
            return f"PointMass({text(part.lower)})"
        if part.family:
            return f"{part.family}({', '.join(f'{name}={text(value)}' for name, value in part.arguments)})"
        density = part.weight if part is law else part.density
        return f"{'Mass' if part.is_discrete else 'Density'}({text(density)}, {text(part.lower)}, {text(part.upper)})"

    return f"{law.variable} ~ {whole(law)}"


def _adding_up_to_one(weights: list[Expr]) -> list[Expr]:
    """Rounded weights miss 1, so the largest takes up the difference."""
    if not (any(each.is_Float for each in weights) and all(each.is_Number for each in weights)):
        return weights
    exact = [sp.Rational(str(each)) for each in weights]
    exact[exact.index(max(exact))] += 1 - sum(exact)
    return exact


def in_numbers(proof: Proof, expr: Expr) -> Expr:
    """With every value that the problem has put in, and sums over the observations written out."""
    return substitute(_row_by_row(proof, substitute(proof.spelt_out(expr), proof.numbers)), proof.numbers)


def _row_by_row(proof: Proof, expr: Expr) -> Expr:
    if not contains(expr, OverSample):
        return expr
    if isinstance(expr, SampleSum | SampleProduct) and (records := proof.problem.records.get(expr.args[1])):
        terms = ((records.put_in(expr.args[0], row), count) for row, count in records.counts.items())
        if isinstance(expr, SampleSum):
            return sp.Add(*(count * term for term, count in terms))
        return sp.Mul(*(term**count for term, count in terms))
    return rebuild(expr, [_row_by_row(proof, arg) for arg in expr.args])
