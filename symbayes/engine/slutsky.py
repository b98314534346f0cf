"""Slutsky's theorem, for the engine and for users' own proofs."""

import operator

from sympy import Expr

from ..notation.language import written
from ..notation.nodes import ZERO, Limit, free
from ..proof.record import Step
from ..proof.statements import Relation, Tends
from ..refusal import Refusal

_FORMS = {"+": "sum", "-": "sum", "*": "product", "/": "quotient"}


def converging(step: Step) -> Tends:
    """What a step says about a limit. A sequence of numbers that converges does so in probability too."""
    statement = step.statement
    if isinstance(statement, Relation) and isinstance(statement.lhs, Limit):
        return Tends(statement.lhs.args[0], statement.rhs)
    assert isinstance(statement, Tends)
    return statement


def slutsky(first: Step, op: str, second: Step, conditions: tuple[Expr, ...] = ()) -> tuple[Step, Step | None]:
    """If Xₙ → X and Yₙ → c for a constant c, then Xₙ ∘ Yₙ → X ∘ c. Also the step that c ≠ 0, for a quotient."""
    x, y = converging(first), converging(second)
    if op not in _FORMS:
        raise Refusal("bad-input", f"Slutsky's theorem is about +, -, * and /, not {op!r}.")
    if y.law and (x.law or op == "/"):
        raise Refusal("bad-input", f"Slutsky's theorem needs {written(y.sequence)} to tend to a constant.")
    nonzero = Step(Relation(y.limit, "!=", ZERO), "sign", conditions=conditions) if op == "/" else None
    if y.limit is ZERO and op == "/":
        raise Refusal("bad-input", "Slutsky's theorem needs a denominator whose limit is not 0.")
    combine = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}[op]
    limit = combine(x.limit, y.limit)
    law = x.law or y.law
    statement = Tends(combine(x.sequence, y.sequence), limit, law if law and law.variable in free(limit) else None)
    hypotheses = (first, second, *filter(None, [nonzero]))
    return Step(
        statement, f"Slutsky's theorem for a {_FORMS[op]}", conditions=conditions, hypotheses=hypotheses
    ), nonzero
