"""The quick constructors, and factoring, against SymPy's own."""

import random

import pytest
import sympy as sp

from symbayes.algebra.rational import factored
from symbayes.notation import build
from symbayes.notation.nodes import Call

x, y, z = sp.symbols("x y z")
LEAVES = [x, y, z, x, y, Call("gamma", x), sp.pi, sp.Symbol("p", positive=True), sp.sqrt(2), sp.Float(0.5)]
LEAVES += map(sp.Rational, ("0", "1", "-1", "-1", "2", "1/2", "-3/2"))
PAIRS = [
    (build.plus, sp.Add, 3),
    (build.times, sp.Mul, 2),
    (build.times, sp.Mul, 3),
    (build.raised, sp.Pow, 2),
    (build.exp, sp.exp, 1),
    (build.log, sp.log, 1),
]


@pytest.mark.parametrize("seed", range(8))
def test_the_results_are_sympys(seed):
    rng = random.Random(seed)
    for _ in range(12):
        pool = list(LEAVES)
        for _ in range(60):
            ours, theirs, count = rng.choice(PAIRS)
            operands = rng.choices(pool, k=count)
            expected = theirs(*operands)
            assert ours(*operands) == expected, (ours, operands)
            pool += [expected] * (sp.count_ops(expected) < 9 and bool(expected.free_symbols))


def test_factoring():
    assert factored(1 / (x - y) - 2 * y / (x**2 - y**2)) == 1 / (x + y)
    assert factored(sp.exp(x) * y**2 / 3 - sp.exp(x) * z**2 / 3) == sp.exp(x) * (y - z) * (y + z) / 3
    assert factored(x / (x + y) + y / (x + y) - 1) == 0
