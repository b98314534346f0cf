"""Arithmetic beyond MPFR's exponents, against mpmath, which has no such limit."""

import operator
import random

import gmpy2
import mpmath
import pytest

import symbayes as sb
from symbayes.numeric import reals


def pairs(count):
    """The same number for us and for mpmath; most are near the change of representation, or far beyond it."""
    rng = random.Random(0)
    for _ in range(count):
        exponent = rng.choice([0, 2**21, -(2**21), 2**40, -(2**40)]) + rng.randint(-90, 90)
        theirs = mpmath.ldexp(mpmath.mpf(rng.randint(-(10**40), 10**40)) / 10**40, exponent)
        yield reals.from_raw(theirs._mpf_), theirs


def agrees(ours, theirs):
    return abs(mpmath.mp.make_mpf(reals.raw(ours)) - theirs) <= abs(theirs) * 1e-45


@pytest.fixture(autouse=True)
def digits():
    with reals.with_digits(60), mpmath.workdps(60):
        yield


def test_arithmetic_and_order():
    numbers = [*pairs(60), (reals.of(3), mpmath.mpf(3))]
    for a, x in numbers:
        for b, y in numbers:
            assert all(agrees(f(a, b), f(x, y)) for f in (operator.add, operator.sub, operator.mul, operator.truediv))
            assert all(f(a, b) == f(x, y) for f in (operator.lt, operator.ge, operator.eq))
        assert (-reals.INF < a < reals.INF, a * 0, a + 0, a + reals.INF) == (True, 0, a, reals.INF)


def test_functions():
    for a, x in pairs(60):
        assert agrees(reals.sqrt(abs(a)), mpmath.sqrt(abs(x)))
        assert agrees(reals.exp(reals.ln(abs(a))), abs(x))
        assert all(agrees(reals.whole_power(a, k), x**k) for k in (-3, 1000, -(10**7) - 1))
        assert agrees(reals.fprod([a] * 2000), x**2000)
        assert agrees(reals.fsum([a, reals.ONE, a]), 2 * x + 1)


def test_the_users_gmpy2_context_is_left_alone():
    with gmpy2.context(precision=11) as own:
        assert float(sb.derive(prior="t ~ Exponential(rate=1)", loss="absolute").estimator) == 0.6931471805599453
        assert gmpy2.get_context() is own
