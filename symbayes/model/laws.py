"""Distributions: the named families, and the law of one variable.

To add a family, add one `Family` to `FAMILIES`. The engine needs only its density and support.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import sympy as sp
from sympy import Expr, Symbol, pi, sqrt

from ..notation.build import exp, log, raised, times
from ..notation.functions import accumulated, call, gamma, power, substitute, within
from ..notation.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Compare,
    Covariate,
    IsInteger,
    OneOf,
    Times,
    between,
    covariates_in,
    free,
    is_infinite,
)
from ..numeric.setting import Conditional

Range = Callable[[Expr], tuple[Expr, ...]]


def _real(value: Expr) -> tuple[Expr, ...]:
    return ()


def positive(value: Expr) -> tuple[Expr, ...]:
    """In a product such as σ²/n or tθ, each letter is meant to be positive."""
    coefficient, rest = value.as_coeff_Mul()
    letters = [factor.as_base_exp()[0] for factor in sp.Mul.make_args(rest)]
    is_plain = coefficient > 0 and all(letter.is_Symbol or isinstance(letter, Covariate) for letter in letters)
    return tuple(Compare(each, ">", ZERO) for each in (letters if is_plain else [value]))


def _probability(value: Expr) -> tuple[Expr, ...]:
    return between(ZERO, value, ONE)


def _zero_or_one(value: Expr) -> tuple[Expr, ...]:
    return IsInteger(value), *between(ZERO, value, ONE, "<=")


@dataclass(frozen=True)
class Parameter:
    """One parameter and its spellings. Each other spelling maps its value to the first spelling's."""

    name: str
    allowed: Range = positive
    spellings: Mapping[str, Callable[[Expr], Expr]] = field(default_factory=dict)
    must_be_named: bool = False  # books disagree on what an unnamed value means

    def as_first(self, spelling: str, value: Expr) -> Expr:
        return value if spelling == self.name else self.spellings[spelling](value)


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    parameters: tuple[Parameter, ...]
    density: Callable[..., Expr]  # of the variable and the parameters
    support: Callable[..., tuple[Expr, Expr]]
    is_discrete: bool = False
    is_added: bool = False  # by a user, so that it is checked to be normalised
    from_moments: Callable[[Expr, Expr], dict[str, Expr]] | None = None  # the arguments, of a mean and a variance

    def law(self, variable: Symbol, arguments: Mapping[str, Expr]) -> Law:
        """The law with these arguments, each under one of its parameter's spellings."""
        shown, values = [], []
        constraints: list[Expr] = []
        for parameter in self.parameters:
            spelling = next(name for name in (parameter.name, *parameter.spellings) if name in arguments)
            value = arguments[spelling]
            shown.append((spelling, value))
            values.append(parameter.as_first(spelling, value))
            constraints += parameter.allowed(value)
        lower, upper = self.support(*values)
        if not (self.is_discrete or is_infinite(lower) or is_infinite(upper)):
            constraints.append(Compare(upper, ">", lower))
        density = self.density(variable, *values)
        return Law(variable, density, lower, upper, self.is_discrete, self.name, tuple(shown), tuple(constraints))


@dataclass(frozen=True)
class Arbitrary:
    """Any density or mass function that is positive on the range (and, for a density, continuous)."""

    letter: str
    traits: frozenset[str] = frozenset()  # unimodal, symmetric
    has_range: bool = True


@dataclass(frozen=True)
class Law:
    """The distribution of one variable. Without a family, the density need not be normalised."""

    variable: Symbol
    density: Expr
    lower: Expr
    upper: Expr
    is_discrete: bool = False
    family: str | None = None
    arguments: tuple[tuple[str, Expr], ...] = ()
    constraints: tuple[Expr, ...] = ()
    components: tuple[tuple[Expr, Law], ...] = ()  # of a mixture, with their weights
    arbitrary: Arbitrary | None = None
    atoms: tuple[Expr, ...] = ()  # of a table, or beside a density: there `density` is the mass
    whole: Law | None = None  # what this is a truncation of
    is_jeffreys: bool = False  # its density is yet to be derived, or has been

    @property
    def is_normalised(self) -> bool:
        return bool(self.family or self.components or self.arbitrary or self.atoms or self.whole)

    @property
    def weight(self) -> Expr:
        """The density, without a normalising constant that stands apart in front of it."""
        return self.density.args[-1] if isinstance(self.density, Times) else self.density

    @property
    def support(self) -> tuple[Expr, ...]:
        """The conditions for the variable to lie in the support (for a density, in its interior)."""
        if self.atoms:
            listed = (OneOf(self.variable, *self.atoms),) * self.is_discrete
            return *listed, *between(self.lower, self.variable, self.upper, "<=")
        if self.is_discrete:
            return IsInteger(self.variable), *between(self.lower, self.variable, self.upper, "<=")
        return between(self.lower, self.variable, self.upper)

    def substituted(self, replacements: Mapping[Expr, Expr]) -> Law:
        if self.family:
            arguments = {name: substitute(value, replacements) for name, value in self.arguments}
            return FAMILIES[self.family].law(self.variable, arguments)

        def each(exprs: Iterable[Expr]) -> tuple[Expr, ...]:
            return tuple(substitute(expr, replacements) for expr in exprs)

        density, lower, upper = each((self.density, self.lower, self.upper))
        return replace(
            self,
            density=density,
            lower=lower,
            upper=upper,
            constraints=each(self.constraints),
            components=tuple(
                (substitute(w, replacements), law.substituted(replacements)) for w, law in self.components
            ),
            atoms=each(self.atoms),
            whole=self.whole and self.whole.substituted(replacements),
        )

    def at(self, expr: Expr, value: Expr) -> Expr:
        """With another value for the variable. What varies with the observation stays that of the observation."""
        return substitute(expr, {**{c: c for c in covariates_in(expr)}, self.variable: value})

    def accumulated(self, function: Expr) -> Expr:
        """The integral or sum of a function over the support."""
        return accumulated(function, self.variable, self.lower, self.upper, self.is_discrete, self.atoms)

    @property
    def has_point_masses(self) -> bool:
        return bool(self.atoms) or any(law.atoms for _, law in self.components)

    @property
    def conditional(self) -> Conditional:
        """As the law of a variable that is averaged over."""
        return Conditional(self.density, (self.lower, self.upper), self.is_discrete, self.atoms, is_normalised=True)

    @property
    def exact_components(self) -> tuple[tuple[Expr, Conditional], ...]:
        """Of a mixture of densities, each with its weight."""
        is_spread = not (self.is_discrete or self.atoms)
        return tuple((w, Conditional(law.density, (law.lower, law.upper))) for w, law in self.components if is_spread)

    def bounded_by(self, symbols: frozenset[Symbol]) -> Expr:
        """The density, as a formula that is 0 beyond any bound that depends on one of these symbols."""
        bounds = between(self.lower, self.variable, self.upper, "<=")
        return within((c for c in bounds if free(c.rhs) & symbols and not self.atoms), self.density)

    @property
    def symbols(self) -> frozenset[Symbol]:
        return (free(self.density) | free(self.lower) | free(self.upper)) - {self.variable}


def _root(square: Expr) -> Expr:
    return square.base if square.is_Pow and square.exp == 2 and square.base.is_Symbol else sqrt(square)


def _normal(z: Expr, mean: Expr, sd: Expr) -> Expr:
    return exp(times(-sp.S.Half, (z - mean) ** 2, sd**-2)) / (sqrt(2 * pi) * sd)


def _student(x: Expr, df: Expr, location: Expr, scale: Expr) -> Expr:
    constant = gamma((df + 1) / 2) / (gamma(df / 2) * sqrt(df * pi) * scale)
    return constant * power(1 + (x - location) ** 2 / (df * scale**2), -(df + 1) / 2)


def _line(*parameters: Expr) -> tuple[Expr, Expr]:
    return -INFINITY, INFINITY


def _half_line(*parameters: Expr) -> tuple[Expr, Expr]:
    return ZERO, INFINITY


def _unit(*parameters: Expr) -> tuple[Expr, Expr]:
    return ZERO, ONE


def _reciprocal(value: Expr) -> Expr:
    return 1 / value


_SPREAD = Parameter("sd", positive, {"var": _root, "precision": lambda value: 1 / _root(value)}, must_be_named=True)
_SHAPE, _SCALE, _LOCATION = Parameter("shape"), Parameter("scale"), Parameter("location", _real)
_P, _TRIALS = Parameter("p", _probability), Parameter("trials", lambda m: (IsInteger(m), *positive(m)))

FAMILIES = {
    family.name: family
    for family in (
        Family(
            "Normal",
            (Parameter("mean", _real), _SPREAD),
            _normal,
            _line,
            from_moments=lambda m, v: {"mean": m, "var": v},
        ),
        Family("LogNormal", (Parameter("mu", _real), _SPREAD), lambda x, m, s: _normal(log(x), m, s) / x, _half_line),
        Family(
            "Gamma",
            (_SHAPE, Parameter("rate", positive, {"scale": _reciprocal})),
            lambda x, a, b: times(power(b, a), 1 / gamma(a), power(x, a - 1), exp(-b * x)),
            _half_line,
            from_moments=lambda m, v: {"shape": m**2 / v, "rate": m / v},
        ),
        Family(
            "InverseGamma",
            (_SHAPE, _SCALE),
            lambda x, a, b: times(power(b, a), 1 / gamma(a), power(x, -a - 1), exp(-b / x)),
            _half_line,
        ),
        Family(
            "Beta",
            (Parameter("a"), Parameter("b")),
            lambda x, a, b: times(power(x, a - 1), power(1 - x, b - 1), 1 / call("beta", a, b)),
            _unit,
        ),
        Family(
            "Exponential",
            (Parameter("rate", positive, {"mean": _reciprocal}),),
            lambda x, rate: times(rate, exp(-rate * x)),
            _half_line,
        ),
        Family(
            "Weibull",
            (_SHAPE, _SCALE),
            lambda x, k, s: k * x ** (k - 1) * power(s, -k) * exp(-power(x / s, k)),
            _half_line,
        ),
        Family("Rayleigh", (_SCALE,), lambda x, s: x / s**2 * exp(-(x**2) / (2 * s**2)), _half_line),
        Family("Laplace", (_LOCATION, _SCALE), lambda x, m, s: exp(-call("abs", x - m) / s) / (2 * s), _line),
        Family("Cauchy", (_LOCATION, _SCALE), lambda x, m, s: s / (s**2 + (x - m) ** 2) / pi, _line),
        Family("StudentT", (Parameter("df"), _LOCATION, _SCALE), _student, _line),
        Family(
            "Uniform",
            (Parameter("lower", _real), Parameter("upper", _real)),
            lambda x, a, b: 1 / (b - a),
            lambda a, b: (a, b),
        ),
        Family(
            "Pareto",
            (_SHAPE, Parameter("minimum")),
            lambda x, a, m: a * power(m, a) * x ** (-a - 1),
            lambda a, m: (m, INFINITY),
        ),
        Family("Lomax", (_SHAPE, _SCALE), lambda x, a, s: a * power(s, a) * power(s + x, -a - 1), _half_line),
        Family(
            "Poisson",
            (Parameter("rate"),),
            lambda x, rate: times(raised(rate, x), exp(-rate), 1 / call("factorial", x)),
            _half_line,
            is_discrete=True,
            from_moments=lambda m, v: {"rate": m},
        ),
        Family("Bernoulli", (_P,), lambda x, p: times(raised(p, x), raised(1 - p, 1 - x)), _unit, is_discrete=True),
        Family(
            "Binomial",
            (_TRIALS, _P),
            lambda x, m, p: call("binomial", m, x) * p**x * (1 - p) ** (m - x),
            lambda m, p: (ZERO, m),
            is_discrete=True,
            from_moments=lambda m, v: {"trials": m**2 / (m - v), "p": 1 - v / m},
        ),
        Family(
            "BetaBinomial",
            (_TRIALS, Parameter("a"), Parameter("b")),
            lambda x, m, a, b: call("binomial", m, x) * call("beta", x + a, m - x + b) / call("beta", a, b),
            lambda m, a, b: (ZERO, m),
            is_discrete=True,
        ),
        Family(
            "Geometric",
            (_P, Parameter("start", _zero_or_one, must_be_named=True)),
            lambda x, p, start: p * (1 - p) ** (x - start),
            lambda p, start: (start, INFINITY),
            is_discrete=True,
        ),
        Family(
            "NegativeBinomial",
            (Parameter("successes"), _P),
            lambda x, r, p: call("binomial", x + r - 1, x) * power(p, r) * (1 - p) ** x,
            _half_line,
            is_discrete=True,
            from_moments=lambda m, v: {"successes": m**2 / (v - m), "p": m / v},
        ),
    )
}
