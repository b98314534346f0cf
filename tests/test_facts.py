"""The sign prover may answer "don't know", but never wrongly."""

import random

import pytest
import sympy as sp

from symbayes.algebra.facts import Facts
from symbayes.algebra.tidy import tidy
from symbayes.notation.nodes import Compare

a, b, c, q = sp.symbols("a b c q")
CONDITIONS = [
    Compare(a, ">", 1),
    Compare(b, ">", 0),
    Compare(c, "!=", 0),
    Compare(b + c, ">", 0),
    Compare(q, ">", 0),
    Compare(q, "<", 1),
]


@pytest.mark.parametrize(
    ("expr", "signs"),
    [
        (a + b + c - q, {1}),
        (sp.log(1 - q), {-1}),
        ((1 - sp.exp(-c / a)) / c, {1}),
        (2 ** (1 / b) - 1, {1}),
        (sp.log(1 + c / b) / c, {1}),
        ((a - b) ** 2, {0, 1}),
        (a - b, {-1, 0, 1}),
    ],
)
def test_signs(expr, signs):
    assert Facts(CONDITIONS).sign(expr) == signs


def random_expression(rng, depth):
    if not depth:
        return rng.choice([a, b, c, q, 1 - q, b + c, a - 1, sp.S.One, sp.S.Half, sp.Integer(2)])
    u, v = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    return rng.choice([u + v, u - v, u * v, u / v, sp.exp(u), sp.log(u), sp.sqrt(u), q**u, u**2])


def test_signs_and_tidying_agree_with_numbers():
    rng, facts, decided = random.Random(11), Facts(CONDITIONS), 0
    for _ in range(400):
        expr = random_expression(rng, 3)
        if expr.has(sp.I, sp.zoo, sp.nan):
            continue
        signs, tidied = facts.sign(expr), tidy(expr, facts)
        for _ in range(3):
            rate = rng.uniform(0.1, 3)
            point = {a: rng.uniform(1, 3), b: rate, c: rng.uniform(-rate, 2), q: rng.random()}
            point = {symbol: sp.Float(number, 30) for symbol, number in point.items()}
            if not all(part.xreplace(point).evalf().is_real for part in sp.preorder_traversal(expr)):
                continue
            number = expr.xreplace(point).evalf(30)
            assert abs(number) < 1e-20 or sp.sign(number) in signs, expr
            assert abs(tidied.xreplace(point).evalf(30) - number) <= 1e-12 * (1 + abs(number)), expr
            decided += len(signs) == 1
    assert decided > 300
