"""Leibniz's rule for an expectation whose integrand is smooth between joints that move with the estimate."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import sympy as sp
from sympy import Expr

from ..algebra.facts import Facts
from ..algebra.piecewise import Piece
from ..algebra.terms import add_terms, coefficients, expand, separate, size
from ..algebra.tidy import tidy
from ..notation.build import plus, times
from ..notation.derivative import derivative
from ..notation.functions import substitute
from ..notation.nodes import (
    ONE,
    ZERO,
    Cdf,
    Density,
    Expectation,
    Integral,
    NoValue,
    Plus,
    Times,
    between,
    free,
    parts,
)
from .work import Work


@dataclass(frozen=True)
class Pieces:
    """Σ ∫ piece × density + Σ weight × density at a joint."""

    work: Work
    pieces: tuple[Piece, ...]
    at_joints: tuple[tuple[Expr, Expr], ...] = ()

    def differentiated(self, facts: Facts) -> Pieces:
        """Each integrand is differentiated, and each joint adds the jump there times its own speed."""
        theta, estimate, jumps = self.work.theta, self.work.estimate, []
        for left, right in pairwise(self.pieces):
            jump = substitute(left.expr - right.expr, {theta: left.upper}) * derivative(left.upper, estimate)
            weight = NoValue() if jump.has(sp.zoo, sp.nan, sp.oo, -sp.oo) else tidy(expand(jump), facts)
            if weight is not ZERO:
                jumps.append((left.upper, weight))
        return Pieces(self.work, self._mapped(lambda expr: derivative(expr, estimate)), tuple(jumps))

    def tidied(self, facts: Facts) -> Pieces:
        shorter = self._mapped(lambda expr: min((expr, tidy(expand(expr), facts)), key=size))
        return Pieces(self.work, shorter, self.at_joints)

    def divided(self, factor: Expr) -> Pieces:
        return Pieces(self.work, self._mapped(lambda expr: expand(expr / factor)))

    def _mapped(self, change: Callable[[Expr], Expr]) -> tuple[Piece, ...]:
        return tuple(Piece(piece.lower, piece.upper, change(piece.expr)) for piece in self.pieces)

    def signs(self, facts: Facts) -> frozenset[int]:
        """Every sign that an integrand or a weight can take."""
        theta = self.work.theta
        inside = (facts.given(*between(p.lower, theta, p.upper)).sign(p.expr) for p in self.pieces)
        return frozenset().union(*inside, *(facts.sign(weight) for _, weight in self.at_joints))

    def is_positive(self, facts: Facts) -> bool:
        """Where every joint lies inside the support."""
        theta = self.work.theta
        strict = (self._is_mostly_nonzero(p.expr, facts.given(*between(p.lower, theta, p.upper))) for p in self.pieces)
        return -1 not in self.signs(facts) and (any(strict) or any(facts.is_positive(w) for _, w in self.at_joints))

    def _is_mostly_nonzero(self, expr: Expr, facts: Facts) -> bool:
        """A monotone factor has at most one zero, which a density does not feel."""
        bases = (factor.as_base_exp()[0] for factor in sp.Mul.make_args(expr))
        may_cross = not (self.work.problem.prior.is_discrete or self.work.problem.prior.atoms)
        return all(
            facts.is_nonzero(b) or (may_cross and facts.is_nonzero(derivative(b, self.work.theta))) for b in bases
        )

    @property
    def is_only_at_joints(self) -> bool:
        return all(piece.expr is ZERO for piece in self.pieces)

    @property
    def expr(self) -> Expr:
        theta = self.work.theta
        if len(self.pieces) == 1:
            inner = self.pieces[0].expr
            return Expectation(inner, theta) if theta in free(inner) else inner
        terms = [piece_integral(piece, theta) for piece in self.pieces if piece.expr is not ZERO]
        terms += [weight * Density(joint) for joint, weight in self.at_joints]
        return Plus(*terms) if len(terms) > 1 else terms[0] if terms else ZERO

    def simplest(self, facts: Facts) -> Expr:
        """In the distribution function, unless that leaves several integrals and is no shorter."""
        if self.is_only_at_joints:
            return self.expr
        linear = self.in_terms_of_the_cdf(facts)
        count = sum(isinstance(part, Cdf | Integral) for part in parts(linear))
        return linear if count <= 2 or size(linear) < size(self.expr) else self.expr

    def in_terms_of_the_cdf(self, facts: Facts) -> Expr:
        """By linearity, in the distribution function and in integrals from the lower end of the support."""
        theta, lower, pairs = self.work.theta, self.pieces[0].lower, []
        first, *others = (set(separate(piece.expr, theta, facts)) for piece in self.pieces)
        for function in (function for functions in others for function in functions):
            is_polynomial = coefficients(function, theta, facts, 8) is not None
            if self.work.estimate in free(function) or not (is_polynomial or function in first):
                return self.expr  # it may have no integral below its own piece
        for index, piece in enumerate(self.pieces):
            for function, c in separate(piece.expr, theta, facts).items():
                whole = ONE if function is ONE else Expectation(function, theta)

                def up_to(end: Expr, function: Expr = function) -> Expr:
                    return Cdf(end) if function is ONE else Integral(Times(function, Density(theta)), theta, lower, end)

                pairs.append((whole if index == len(self.pieces) - 1 else up_to(piece.upper), c))
                pairs += [(up_to(piece.lower), -c)] if index else []
        pairs += [(Density(joint), weight) for joint, weight in self.at_joints]
        return plus(*(times(*sp.Mul.make_args(tidy(c, facts)), node) for node, c in add_terms(pairs).items()))


def piece_integral(piece: Piece, theta: Expr, keep_inside: bool = False) -> Expr:
    if theta in free(piece.expr) or (keep_inside and piece.expr is not ONE):
        return Integral(Times(piece.expr, Density(theta)), theta, piece.lower, piece.upper)
    mass = Integral(Density(theta), theta, piece.lower, piece.upper)
    return mass if piece.expr is ONE else Times(piece.expr, mass)
