"""Results as plain SymPy, with none of our nodes left in them."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import sympy as sp
from mpmath.libmp import NoConvergence
from sympy import Expr

from ..model.laws import Law
from ..notation import nodes
from ..notation.functions import FUNCTIONS, indicator, substitute
from ..proof.record import Proof
from ..refusal import Refusal
from .next_prior import in_numbers, prior_text

_RELATIONS = {"=": sp.Eq, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}
_TAILS = (sp.betainc, sp.lowergamma, sp.uppergamma, sp.erf, sp.erfc)
_REDUCTIONS = {nodes.SampleSum: sp.Sum, nodes.SampleProduct: sp.Product}


@dataclass(frozen=True)
class Distribution:
    """A posterior or a predictive distribution. `family` is None where it has no name."""

    family: str | None
    parameters: dict[str, Expr]
    variable: sp.Symbol
    formula: Expr  # the density on the support
    lower: Expr
    upper: Expr
    is_discrete: bool
    atoms: tuple[Expr, ...] = ()  # of a table, or beside a density: there `density` gives the mass

    source: tuple[Proof, Law] | None = field(default=None, repr=False, compare=False)

    def as_prior(self) -> str:
        """In the problem language. `prior=d.posterior` does the same."""
        assert self.source is not None
        return prior_text(*self.source)

    def scipy(self) -> Any:
        """As a frozen distribution of `scipy.stats`. Every symbol needs a value."""
        from ..model.scipy_laws import frozen
        from ..numeric.vectorised import NotVectorised

        assert self.source is not None
        proof, law = self.source
        unknown = (*law.symbols, *(part for part in nodes.parts(law.density) if isinstance(part, nodes.OverSample)))
        law = law.substituted({part: in_numbers(proof, part) for part in unknown})
        if law.symbols:
            raise Refusal("bad-input", f"this needs a value for {' and '.join(sorted(map(str, law.symbols)))}.")
        try:
            return frozen(law, {})
        except NotVectorised:
            raise Refusal("unsolved", "this distribution has no form in double precision.") from None

    def density(self, at: Any) -> Expr:
        """The density, or for a discrete parameter the mass. A number outside the support gives 0."""
        point = sp.Rational(str(at)) if isinstance(at, int | float | str) else at
        is_outside = any(gap.is_negative for gap in (point - self.lower, self.upper - point))
        if is_outside or (self.is_discrete and not self.atoms and point.is_integer is False):
            return sp.S.Zero
        return self.formula.subs(self.variable, point)

    def __repr__(self) -> str:
        if self.atoms and self.is_discrete:
            return f"Table({ {atom: self.density(atom) for atom in self.atoms} })"
        if self.family is None:
            return f"{'Mass' if self.is_discrete else 'Density'}({self.formula}, {self.lower}, {self.upper})"
        return f"{self.family}({', '.join(f'{name}={value}' for name, value in self.parameters.items())})"


class Exporter:
    def __init__(self, proof: Proof) -> None:
        self.proof, self.law = proof, proof.posterior

    def distribution(self, law: Law) -> Distribution:
        parameters = {name: self(value) for name, value in law.arguments}
        ends = (self(law.lower), self(law.upper))
        return Distribution(
            law.family,
            parameters,
            law.variable,
            self(law.density),
            *ends,
            law.is_discrete,
            tuple(map(self, law.atoms)),
            (self.proof, law),
        )

    def evaluable(self, formula: Any, number: Expr | None) -> Any:
        """The number in place of a formula that SymPy would evaluate wrongly, as it does a difference of far tails."""
        if number is None or not number.is_Float or not formula.has(*_TAILS):
            return formula
        with suppress(ArithmeticError, ValueError, TypeError, NoConvergence):
            if math.isclose(float(formula), float(number)):
                return formula
        return self(number)

    def cases(self, cases: tuple[tuple[Expr, tuple[Expr, ...]], ...]) -> Any:
        if len(cases) == 1:
            return self(cases[0][0])
        pairs = [(self(value), sp.And(*map(self, conditions))) for value, conditions in cases]
        return sp.Piecewise(*pairs, evaluate=False)

    def __call__(self, expr: Expr) -> Any:
        return self._plain(substitute(self.proof.spelt_out(expr), self.proof.numbers))

    def _over_support(self, function: Expr, upper: Expr | None = None) -> Expr:
        law = self.law
        if law.atoms:
            weighted = nodes.Times(
                function if upper is None else indicator(nodes.Compare(law.variable, "<=", upper)), law.density
            )
            return self(law.accumulated(weighted))
        limits = (law.variable, self(law.lower), self(law.upper) if upper is None else upper)
        return (sp.Sum if law.is_discrete else sp.Integral)(function * self(law.density), limits)

    def _plain(self, expr: Expr) -> Any:
        if expr.is_Float:
            return sp.Float(expr, self.proof.problem.digits)
        if isinstance(expr, nodes.Mode):
            return sp.Symbol(f"mode_{self.law.variable}")
        if not expr.args:
            return sp.nan if isinstance(expr, nodes.NoValue) else expr
        if isinstance(expr, nodes.OverSample):
            return self._over_sample(expr)
        args = [self._operand(arg) for arg in expr.args]
        match expr:
            case nodes.Group() | nodes.Times():
                return sp.Mul(*args)
            case nodes.Plus():
                return sp.Add(*args)
            case nodes.Call():
                return FUNCTIONS[expr.name].to_sympy(*args[1:])
            case nodes.Compare():
                return _RELATIONS[expr.op](args[0], args[2], evaluate=False)
            case nodes.IsInteger():
                return sp.Eq(sp.floor(args[0]), args[0], evaluate=False)
            case nodes.Converges():
                return sp.Lt(sp.Abs(args[0], evaluate=False), sp.oo, evaluate=False)
            case nodes.Cases():
                return sp.Piecewise((args[1], args[0]), (args[2], True), evaluate=False)
            case nodes.Accumulation():
                return (sp.Sum if isinstance(expr, nodes.Series) else sp.Integral)(args[0], tuple(args[1:]))
            case nodes.Expectation():
                return self._over_support(args[0])
            case nodes.MeanGiven():
                return self(self.proof.averaged[expr.args[1]].mean(*expr.args[:2]))
            case nodes.Cdf():
                return self._over_support(sp.S.One, args[0])
            case nodes.Weight():
                return sp.Function(args[0].name)(args[1])
            case nodes.Hypothesis():
                return sp.Symbol(args[0].name)
            case nodes.DensitySlope():
                return (
                    self._plain(nodes.Density(self.law.variable))
                    .diff(self.law.variable)
                    .subs(self.law.variable, args[0])
                )
            case nodes.Density() if self.law.arbitrary:
                return sp.Function(self.law.arbitrary.letter)(args[0])
            case nodes.Density():
                return self(self.law.density).subs(self.law.variable, args[0])
            case nodes.Risk():
                expected = self._over_support(self(self.proof.problem.loss_formula))
                return sp.Derivative(expected, (args[0], args[1])) if args[1] else expected
            case nodes.Derivative():
                return sp.Derivative(args[0], (args[1], args[2]))
            case nodes.Root() if expr.args[0].op != "=":
                return sp.Function("quantile")(args[0].rhs)
            case nodes.Root():
                return args[0]
            case nodes.Interval():
                return sp.Interval(args[0], args[1], expr.brackets[0] == "(", expr.brackets[1] == ")")
            case nodes.Ties():
                return sp.Union(*(item if isinstance(item, sp.Set) else sp.FiniteSet(item) for item in args))
        if expr.is_Pow and isinstance(expr.base, nodes.Group) and args[1].is_Number:
            return sp.Pow(*args, evaluate=False)  # its exact value would be very long
        return expr.func(*args)

    def _operand(self, expr: Expr) -> Any:
        """Within a formula, a number that an equation defines is quantile(level) or root(residual, unknown)."""
        plain = self._plain(expr)
        if not isinstance(expr, nodes.Root) or not isinstance(plain, sp.Eq):
            return plain
        if expr.args[0].lhs == nodes.Cdf(expr.args[1]):
            return sp.Function("quantile")(plain.rhs)
        return sp.Function("root")(plain.lhs - plain.rhs, expr.args[1])

    def _over_sample(self, expr: nodes.OverSample) -> Expr:
        term, x = expr.args
        records = self.proof.problem.records.get(x)
        combine = {
            nodes.SampleSum: sp.Add,
            nodes.SampleProduct: sp.Mul,
            nodes.SampleMax: sp.Max,
            nodes.SampleMin: sp.Min,
        }
        if records:
            return combine[type(expr)](*(self._plain(records.put_in(term, row)) for row in records.rows))
        index = sp.Symbol(self.proof.letters.index)
        term = self._plain(
            substitute(term, {c: sp.Symbol(f"{c.args[0].name}[{index}]") for c in nodes.covariates_in(term)})
        )
        if type(expr) not in _REDUCTIONS:
            return sp.Function("max" if isinstance(expr, nodes.SampleMax) else "min")(term)
        columns = {
            s: sp.IndexedBase(s.name.partition("[")[0])[index] for s in term.free_symbols if s == x or "[" in s.name
        }
        return _REDUCTIONS[type(expr)](term.subs(columns), (index, 1, self.proof.problem.sizes[x]))
