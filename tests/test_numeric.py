"""Quadrature where `mpmath.quad` goes silently wrong, against closed forms."""

import mpmath
import pytest
import sympy as sp

from symbayes.notation.functions import call
from symbayes.notation.nodes import Derivative, Integral
from symbayes.numeric.errors import Divergent
from symbayes.numeric.reals import raw
from symbayes.numeric.scope import Scope
from symbayes.numeric.setting import Setting

t, d = sp.symbols("t d")
R, oo = sp.Rational, sp.oo


def value(expr):
    scope = Scope(Setting({d: R(3, 4)}), {}, None, 56)
    with scope.working():
        return mpmath.mp.make_mpf(raw(scope.value(expr)))


@pytest.mark.parametrize(
    ("expr", "exact"),
    [
        (Integral(t**59 * (1 - t) ** 139, t, 0, 1), sp.gamma(60) * sp.gamma(140) / sp.gamma(200)),
        (Integral(sp.sqrt(1 - t) * sp.log(1 - t), t, 0, 1), R(-4, 9)),
        (Integral((1 - t) ** R(-999, 1000), t, 0, 1), sp.Integer(1000)),
        (Integral(t ** R(-1001, 1000), t, 1, oo), sp.Integer(1000)),
        (
            Integral(sp.exp(-(t**2)) + sp.exp(-(10**12) * (t - 1000) ** 2), t, -oo, oo),
            sp.sqrt(sp.pi) * (1 + R(1, 10**6)),
        ),
        (Integral(1 / (1 + (t - 5) ** 2), t, -oo, oo), sp.pi),
        (Integral(sp.exp(-call("abs", t - 2)), t, -oo, oo), sp.Integer(2)),
        (
            Derivative(Integral(sp.exp(-d * t), t, d, d**2 + 1), d, 1),
            sp.diff((sp.exp(-(d**2)) - sp.exp(-d * (d**2 + 1))) / d, d),
        ),
        (Derivative(Integral(call("abs", t - d) * t, t, 0, 1), d, 2), 2 * d),
    ],
)
def test_fifty_digits(expr, exact):
    with mpmath.workdps(70):
        assert abs(value(expr) / mpmath.mpf(exact.subs(d, R(3, 4)).evalf(70)) - 1) < 1e-52


@pytest.mark.parametrize("integrand", [1 / t, sp.exp(-t) / t, 1 / (1 + t), sp.exp(t / 100 - 12 * sp.log(t) ** 2)])
def test_divergence_is_noticed(integrand):
    with pytest.raises(Divergent):
        value(Integral(integrand, t, 0, oo))
