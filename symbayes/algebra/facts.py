"""What is known about the symbols, and the signs that follow from it. "Don't know" is the set of all three signs."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp
from gmpy2 import mpq
from sympy import Expr

from ..notation.build import over, plus, times
from ..notation.functions import substitute, ungroup
from ..notation.nodes import (
    HALF,
    ONE,
    ZERO,
    Accumulation,
    Call,
    Cases,
    Cdf,
    Compare,
    Density,
    Expectation,
    Group,
    IsInteger,
    Node,
    OneOf,
    OverSample,
    Plus,
    SampleProduct,
    Times,
    Weight,
    between,
    contains,
    free,
    is_call,
    is_infinite,
)
from .linear import Inequality, possible_signs
from .terms import common_factor, expand, powers

SignSet = frozenset[int]
ANY, POSITIVE, NEGATIVE = frozenset({-1, 0, 1}), frozenset({1}), frozenset({-1})
NONNEGATIVE, NONZERO = frozenset({0, 1}), frozenset({-1, 1})

_ODD_AND_RISING = ("sinh", "tanh", "coth", "asinh", "atanh", "atan", "asin", "erf", "erfinv")
_ALWAYS_POSITIVE = ("cosh", "erfc", "normal_cdf", "besselk", "uppergamma")
_POSITIVE_AT_POSITIVE = ("gamma", "beta", "lowergamma", "zeta")


@sp.cacheit
def _linear_form(expr: Expr) -> tuple[tuple[Expr, mpq], ...]:
    """The expression as a combination of monomials, each of which then counts as a variable of its own."""
    pairs = (term.as_coeff_Mul(rational=True) for term in sp.Add.make_args(expand(expr)))
    return tuple((monomial, mpq(c.p, c.q)) for c, monomial in pairs if c)


class Facts:
    def __init__(self, conditions: Iterable[Expr] = (), parent: Facts | None = None) -> None:
        self._parent = parent
        self._inequalities: list[Inequality] = list(parent._inequalities) if parent else []
        self._nonzero: list[Expr] = list(parent._nonzero) if parent else []
        self._integers: set[Expr] = set(parent._integers) if parent else set()
        self._values: dict[Expr, Expr] = dict(parent._values) if parent else {}
        self._known: dict[Expr, SignSet] = {}
        self._pending: set[Expr] = set()
        self._extensions: dict[tuple[Expr, ...], Facts] = {}
        conditions = list(conditions)
        self._integers.update(c.args[0] for c in conditions if isinstance(c, IsInteger))
        for condition in conditions:
            if isinstance(condition, Compare) and not (is_infinite(condition.lhs) or is_infinite(condition.rhs)):
                self._record(condition)

    def _record(self, condition: Compare) -> None:
        slack = ungroup(condition.slack)
        if condition.op == "!=":
            self._nonzero.append(slack)
            return
        if condition.op == "=" and condition.lhs.is_Symbol and condition.rhs.is_Number:
            self._values[condition.lhs] = condition.rhs
        if condition.signs == POSITIVE:
            self._known[slack] = POSITIVE
        form, is_strict = dict(_linear_form(slack)), 0 not in condition.signs
        if is_strict and self.is_integer(slack):  # a positive integer is at least 1
            form[ONE], is_strict = form.get(ONE, mpq(0)) - 1, False
        self._inequalities.append((form, is_strict))
        if condition.op == "=":
            self._inequalities.append(({key: -value for key, value in form.items()}, False))

    def given(self, *conditions: Expr) -> Facts:
        if conditions and conditions not in self._extensions:
            self._extensions[conditions] = Facts(conditions, self)
        return self._extensions[conditions] if conditions else self

    def is_positive(self, expr: Expr) -> bool:
        return self.sign(expr) == POSITIVE

    def is_negative(self, expr: Expr) -> bool:
        return self.sign(expr) == NEGATIVE

    def is_nonzero(self, expr: Expr) -> bool:
        return 0 not in self.sign(expr)

    def is_integer(self, expr: Expr) -> bool:
        if expr.is_Add or expr.is_Mul:
            return all(map(self.is_integer, expr.args))
        if is_call(expr, "max", "min"):
            return all(map(self.is_integer, expr.operands))
        return bool(expr.is_Integer) or expr in self._integers or is_call(expr, "floor", "ceiling")

    def decide(self, condition: Expr) -> bool | None:
        """True or False where the facts settle the condition."""
        if isinstance(condition, IsInteger):
            return True if self.is_integer(condition.args[0]) else False if condition.args[0].is_Rational else None
        if isinstance(condition, OneOf):
            matches = {self.decide(Compare(condition.args[0], "=", value)) for value in condition.args[1:]}
            return True if True in matches else None if None in matches else False
        if not isinstance(condition, Compare):
            return None
        signs = self.sign(condition.slack)
        return True if signs <= condition.signs else None if signs & condition.signs else False

    def open_conditions(self, conditions: Iterable[Expr]) -> tuple[Expr, ...] | None:
        """The conditions that do not already follow, from the facts or from each other; None if they cannot hold."""
        kept: list[Expr] = []
        for condition in conditions:
            decision = self.given(*kept).decide(condition)
            if decision is False:
                return None
            if decision is None and condition not in kept:
                kept = [old for old in kept if not self.given(condition).decide(old)] + [condition]
        return tuple(kept)

    def sign(self, expr: Expr) -> SignSet:
        if expr.is_Number:
            return frozenset({1 if expr.is_extended_positive else -1 if expr else 0})
        facts: Facts | None = self
        while facts is not None:
            known = facts._known.get(expr)
            if known is not None and (facts is self or len(known) == 1):
                return known
            facts = facts._parent
        if expr in self._pending:
            return ANY
        self._pending.add(expr)
        try:
            signs = self._find_sign(expr)
        finally:
            self._pending.discard(expr)
        if len(signs) == 1 or not self._pending:  # a weak answer found inside another search may not be final
            self._known[expr] = signs
        return signs

    def _find_sign(self, expr: Expr) -> SignSet:
        if not free(expr) and not contains(expr, Node):
            value = expr.evalf(30, maxn=200)
            return self.sign(value) if value.is_Number and value._prec > 1 and value is not sp.nan else ANY
        signs = self._from_structure(expr)
        if len(signs) > 1 and not free(expr).isdisjoint(self._values):
            signs &= self.sign(substitute(expr, self._values))
        if len(signs) > 1 and self._nonzero and (expr in self._nonzero or times(-ONE, expr) in self._nonzero):
            signs -= {0}
        if len(signs) > 1 and len(self._pending) < 7:
            signs &= self._from_inequalities(expr)
        if len(signs) > 1 and expr.is_Add and len(self._pending) < 6:
            signs &= self._from_factoring(expr)
        if len(signs) > 1 and len(self._pending) == 1 and (expr.is_Add or expr.is_Mul):
            signs &= self._from_cases(expr)
        return signs or ANY

    def _from_structure(self, expr: Expr) -> SignSet:
        if isinstance(expr, Group | Times | Plus):
            return self.sign(ungroup(expr))
        if expr.is_Add:
            union = frozenset().union(*map(self.sign, expr.args))
            if union >= NONZERO:
                return ANY
            return union - {0} if any(0 not in self.sign(term) for term in expr.args) else union
        if expr.is_Mul:
            signs = POSITIVE
            for factor in expr.args:
                signs = frozenset(a * b for a in signs for b in self.sign(factor))
            return signs
        if expr.is_Pow:
            return self._power_sign(expr.base, expr.exp)
        if isinstance(expr, sp.exp | Weight):
            return POSITIVE
        if isinstance(expr, sp.log):
            return self.sign(expr.args[0] - 1)
        if isinstance(expr, Call):
            return self._call_sign(expr)
        if isinstance(expr, Cases):
            condition, then, otherwise = expr.args
            return self.given(condition).sign(then) | self.given(condition.negated()).sign(otherwise)
        if isinstance(expr, Density | Cdf):
            return NONNEGATIVE
        if isinstance(expr, OverSample | Expectation | Accumulation):
            inside = between(expr.args[2], expr.args[1], expr.args[3]) if isinstance(expr, Accumulation) else ()
            signs = self.given(*inside).sign(expr.args[0])
            return signs if signs <= NONNEGATIVE or (1 not in signs and not isinstance(expr, SampleProduct)) else ANY
        return ANY

    def _power_sign(self, base: Expr, exponent: Expr) -> SignSet:
        signs = self.sign(base)
        if exponent.is_Number and exponent < 0:
            signs -= {0}
        if 0 in signs and not exponent.is_Number:
            signs |= POSITIVE  # 0⁰ = 1
        if exponent.is_Integer:
            return signs if exponent % 2 else frozenset(map(abs, signs))
        return signs - {-1} if exponent.is_Number or -1 not in signs else ANY

    def _call_sign(self, expr: Call) -> SignSet:
        name, operands = expr.name, expr.operands
        if name in _ODD_AND_RISING:
            return self.sign(operands[0])
        if name == "abs":
            return frozenset(map(abs, self.sign(operands[0])))
        if name in ("max", "min"):
            choose = max if name == "max" else min
            return frozenset(choose(a, b) for a in self.sign(operands[0]) for b in self.sign(operands[1]))
        if name == "normal_quantile":
            return self.sign(operands[0] - HALF)
        if name == "polygamma" and operands[0].is_Integer and operands[0] > 0 and self.is_positive(operands[1]):
            return POSITIVE if operands[0] % 2 else NEGATIVE
        if name in ("factorial", "binomial"):
            operands = tuple(a + 1 for a in (*operands, operands[0] - operands[-1]))
        elif name == "betainc":
            operands = (operands[3] - operands[2],)
        elif name in ("hyp1f1", "hyp2f1") and all(map(self.is_positive, operands)):
            return POSITIVE
        elif name in ("hyp1f1", "hyp2f1"):  # Euler's integral has a positive integrand
            operands = (operands[-3], operands[-2] - operands[-3])
        elif name not in _POSITIVE_AT_POSITIVE:
            return POSITIVE if name in _ALWAYS_POSITIVE else ANY
        return POSITIVE if all(map(self.is_positive, operands)) else ANY

    def _from_inequalities(self, expr: Expr) -> SignSet:
        """Linear reasoning over the facts that share a monomial with the expression, directly or through others."""
        form = dict(_linear_form(expr))
        monomials, chosen, waiting = set(form) - {ONE}, [], list(self._inequalities)
        queue = [key for key in form if key is not ONE]
        while queue:
            monomial = queue.pop()
            found = [fact for fact in waiting if monomial in fact[0]]
            waiting = [fact for fact in waiting if monomial not in fact[0]]
            if monomial != expr or isinstance(monomial, Call):
                found += self._bounds(monomial)
            chosen += found
            fresh = [key for key in dict.fromkeys(k for fact, _ in found for k in fact) if key not in monomials]
            monomials.update(fresh)
            queue += [key for key in fresh if key is not ONE]
        return possible_signs(form, chosen, ONE)

    def _bounds(self, monomial: Expr) -> list[Inequality]:
        """What a monomial's own form says about it."""
        if monomial.is_Symbol:
            return []
        # A full search for each monomial of each fact would try them in every order.
        signs = self.sign(monomial) if len(self._pending) < 3 else self._from_structure(monomial)
        bounds = [({monomial: mpq(side)}, 0 not in signs) for side in (-1, 1) if -side not in signs]
        if is_call(monomial, "max", "min"):
            side = 1 if monomial.name == "max" else -1
            bounds += [(dict(_linear_form(side * (monomial - operand))), False) for operand in monomial.operands]
        if is_call(monomial, "floor", "ceiling"):
            gap = (monomial - monomial.operands[0]) * (1 if monomial.name == "ceiling" else -1)
            bounds += [(dict(_linear_form(gap)), False), (dict(_linear_form(1 - gap)), True)]
        if is_call(monomial, "normal_cdf"):
            bounds.append(({ONE: mpq(1), monomial: mpq(-1)}, True))
        return bounds

    def _from_factoring(self, expr: Expr) -> SignSet:
        factor, core = common_factor(expr, self, lambda base: True)
        if not factor.is_Number and core != expr:
            return frozenset(a * b for a in self.sign(factor) for b in self.sign(core))
        if len(expr.args) != 2:
            return ANY
        above, below = sorted(expr.args, key=self.is_negative)
        if not (self.is_positive(above) and self.is_negative(below)):
            return ANY
        # a − b has the sign of log(a/b)
        signs = set()
        for base, exponent in powers(over(above, times(-ONE, below)), self).items():
            if is_call(base, "coth"):
                of_log = POSITIVE
            else:
                of_log = POSITIVE if base is sp.E else self.sign(plus(base, -ONE)) if self.is_positive(base) else ANY
            signs.add(frozenset(a * b for a in of_log for b in self.sign(exponent)))
        union = frozenset().union(*signs)
        return ANY if union >= NONZERO else union - {0} if any(0 not in s for s in signs) else union

    def _from_cases(self, expr: Expr) -> SignSet:
        """Try both signs of a symbol that is only known not to be 0."""
        for symbol in self._nonzero:
            if symbol in free(expr) and self.sign(symbol) == NONZERO:
                return frozenset().union(*(self.given(Compare(symbol, op, ZERO)).sign(expr) for op in "<>"))
        return ANY
