"""Ways to make a true step false. Each generator yields only changes that alter what the statement means."""

from dataclasses import replace

import sympy as sp

from symbayes.model.laws import FAMILIES
from symbayes.notation.functions import substitute
from symbayes.notation.nodes import Accumulation, Compare, Decimal, Group, Interval, Root, Ties, Times, free, parts
from symbayes.proof.statements import Distributed, Equivalent, Minimises, Relation

HAIR = 1 + sp.Rational(1, 10**30)


def scaled(expr):
    if expr != 0:
        yield "sign", Times(-1, expr)
        yield "factor", Times(2, expr)
    yield "1e-30", Times(HAIR, expr) if expr != 0 else HAIR - 1


def inner_changes(expr, must_involve=None):
    """An exponent off by one, a sign inside an exponential, and a limit that cuts off part of the range."""
    for part in parts(expr):
        if must_involve is not None and must_involve not in free(part):
            continue
        if part.is_Pow and part.base != 1:
            yield (
                "exponent",
                substitute(expr, {part: Times(part, part.base)}) if part != expr else Times(part, part.base),
            )
        elif isinstance(part, sp.exp):
            yield "sign", expr.xreplace({part: sp.exp(-part.args[0])})
        elif isinstance(part, Accumulation) and part.args[2] == 0:
            yield "limit", expr.xreplace({part: part.func(*part.args[:2], sp.Rational(1, 10), part.args[3])})


def changed_values(expr):
    yield from scaled(expr)
    yield from ((kind, changed) for kind, changed in inner_changes(expr) if changed != expr)


def changed_equations(equation):
    yield from ((kind, Compare(equation.lhs, "=", rhs)) for kind, rhs in scaled(equation.rhs))


def corrupted(statement, parameter):
    """(kind, statement) pairs."""
    if isinstance(statement, Relation):
        yield from _relations(statement, parameter)
    elif isinstance(statement, Equivalent):
        yield from ((kind, replace(statement, rhs=rhs)) for kind, rhs in changed_equations(statement.rhs))
    elif isinstance(statement, Minimises):
        yield from ((kind, replace(statement, value=value)) for kind, value in _estimates(statement.value))
    elif isinstance(statement, Distributed) and statement.law.family:
        law = statement.law
        for name, value in law.arguments:
            for kind, changed in (("1e-30", Group(value * HAIR)), ("factor", Group(value * 2))):
                yield kind, Distributed(FAMILIES[law.family].law(law.variable, {**dict(law.arguments), name: changed}))


def _relations(statement, parameter):
    if isinstance(statement.rhs, Decimal):
        text = statement.rhs.text
        changes = [("digit", Decimal(text[:-1] + str((int(text[-1]) + 2) % 10)))]
    elif statement.op == "=":
        changes = changed_values(statement.rhs)
    elif statement.op == "propto":
        changes = [("sign", Times(-1, statement.rhs)), ("1e-30", Times(statement.rhs, sp.exp((HAIR - 1) * parameter)))]
        changes += [(k, changed) for k, changed in inner_changes(statement.rhs, parameter) if changed != statement.rhs]
    elif statement.op == "sign":
        changes = [("sign", Times(-1, statement.rhs))]
    else:
        yield "sign", replace(statement, op=statement.op.translate(str.maketrans("<>", "><")))
        return
    yield from ((kind, replace(statement, rhs=rhs)) for kind, rhs in changes)


def _estimates(value):
    if isinstance(value, Root):
        for kind, equation in changed_equations(value.args[0]):
            if kind == "1e-30":  # a larger change leaves the equation without a solution
                yield kind, Root(equation, *value.args[1:])
    elif isinstance(value, Ties):
        yield "root", value.args[0]
    elif isinstance(value, Interval):
        yield "limit", Interval(value.args[0], Times(HAIR, value.args[1]), value.brackets)
        yield "root", value.args[0]
    else:
        yield from changed_values(value)
