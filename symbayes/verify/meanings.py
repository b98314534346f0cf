"""What each kind of statement means, as a test at one point.

A test returns normally if the statement holds there, raises `Fails` if it does not, and raises `NoEvidence` if the
point says nothing about it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, pairwise

from sympy import Expr, Symbol

from ..model.compound import mixture
from ..model.laws import FAMILIES, Law
from ..notation.derivative import derivative
from ..notation.nodes import (
    INFINITY,
    Accumulation,
    Cdf,
    Compare,
    Density,
    Expectation,
    NoValue,
    Plus,
    Times,
    covariates_in,
    free,
    is_nested,
    last_place,
)
from ..notation.printer import SHOWN_DIGITS
from ..numeric import reals
from ..numeric.errors import Divergent, NumericError, Undefined
from ..numeric.quadrature import Span
from ..numeric.reals import Real, decimal, sign
from ..numeric.scope import Scope
from ..numeric.search import (
    FEW_LEVELS,
    averaged_up_to,
    likely_given,
    likely_values,
    precise_root,
    residual,
    rough_root,
    sampled,
    scan_points,
    sign_changes,
)
from ..numeric.setting import Conditional
from ..proof.statements import Equivalent, Relation

REACHES = (6,)
_EVERY_SCALE = sorted(side * 1.0731 * 10 ** (k / 12) for side in (-1, 1) for k in range(-48, 49))


class Fails(Exception):
    def __init__(self, note: str, **values: Real) -> None:
        super().__init__(note)
        self.note, self.values = note, values


class NoEvidence(Exception):
    pass


@dataclass(frozen=True)
class Trial:
    """One point at one precision."""

    scope: Scope
    digits: int  # that must agree
    conditions: tuple[Expr, ...]  # on the parameter and the estimate
    roots: list[Real]
    draws: int = 1

    @property
    def tolerance(self) -> Real:
        return reals.ten_to(-self.digits)

    def agree(self, first: Real, second: Real, digits: int | None = None) -> bool:
        tolerance = self.tolerance if digits is None else reals.ten_to(-digits)
        if reals.is_infinite(first) or reals.is_infinite(second):
            return bool(first == second)
        return bool(abs(first - second) <= tolerance * max(abs(first), abs(second)))

    def nudge(self, x: Real) -> Real:
        """The distance within which a number must be right."""
        return self.tolerance * (abs(x) or self.scope.posterior.spread)

    def remembered(self, x: Real) -> Real:
        """The same number from an earlier step if there is one, so that what was computed there is reused."""
        known = next((root for root in self.roots if abs(root - x) <= self.nudge(x) / 10**4), None)
        if known is None:
            self.roots.append(x)
        return x if known is None else known

    def allowed(self, variable: Symbol, x: Real) -> bool:
        there = self.scope.bind(variable, x)
        try:
            return all(there.holds(condition) for condition in self.conditions if variable in free(condition))
        except Undefined:
            return False

    def scan(self, variable: Symbol) -> list[Real]:
        """Values of the parameter or the estimate that meet the conditions, the likely ones first."""
        scope, posterior = self.scope, self.scope.posterior
        likely = likely_values(scope, variable, FEW_LEVELS)
        if variable == scope.setting.parameter and scope.setting.atoms:
            options = [*posterior.atoms[:1], *likely, *posterior.atoms]
        elif variable == scope.setting.parameter and posterior.is_discrete:
            options = [*likely, *(x + step for x in likely for step in (1, -1, 2))]
        else:
            # A step off the nodes and the atoms.
            options = (
                [x + min(posterior.spread, abs(x) or 1) * 0.0137 for x in likely]
                if posterior.is_discrete
                else list(likely)
            )
            options = options[1:2] + options[2:] + options[:1]
            options += scan_points(Span(-reals.INF, reals.INF), options, REACHES)
            options += self._near_bounds(variable, options[0])
        return [x for x in dict.fromkeys(options) if self.allowed(variable, x)]

    def _near_bounds(self, variable: Symbol, start: Real) -> list[Real]:
        """Points beside and between the places where the conditions turn, taking each to be linear."""
        turns = []
        for condition in (c for c in self.conditions if isinstance(c, Compare) and variable in free(c)):
            try:
                here, there = (self.scope.bind(variable, start + step).value(condition.slack) for step in (0, 1))
            except Undefined:
                continue
            turns += [start - here / (there - here)] if there != here else []
        turns.sort()
        beside = [
            x + side * share * (abs(x) or abs(start) or 1) for x in turns for share in (0.31, 0.003) for side in (-1, 1)
        ]
        return [a + (b - a) * share for a, b in pairwise(turns) for share in (0.37, 0.83, 0.06)] + beside


def _is_infinite(error: NumericError) -> bool:
    return isinstance(error, Divergent) or "division by zero" in str(error)


def _sides(statement: Relation, scope: Scope, place: dict[str, Real]) -> tuple[Real, Real]:
    """Both values. If only one side has a value, the statement fails."""
    values, errors = [], []
    for side in (statement.lhs, statement.rhs):
        try:
            values.append(scope.value(side))
        except (Undefined, Divergent) as error:
            if statement.rhs is INFINITY and _is_infinite(error):
                values.append(reals.INF)
                continue
            if is_nested(side, Accumulation, (Accumulation, Expectation, Cdf)):
                raise
            errors.append(error)
    if len(errors) == 1:
        raise Fails(f"one side is {decimal(values[0], SHOWN_DIGITS)} and the other has no value: {errors[0]}", **place)
    if errors:
        raise errors[0]
    return values[0], values[1]


def check_relation(statement: Relation, trial: Trial) -> None:
    scope, op = trial.scope, statement.op
    setting = scope.setting
    both = Plus(statement.lhs, statement.rhs)
    inner = averaged_up_to(both, scope)
    needs_parameter = bool(inner) or op == "propto"
    loose = [
        v
        for v in (setting.parameter, setting.estimate)
        if v in free(both) or (needs_parameter and v == setting.parameter)
    ]
    places: list[tuple[Scope, dict[str, Real]]] = [(scope, {})]
    for variable in loose:
        values = trial.scan(variable)
        if any(not setting.averaged[v].is_normalised for v in inner) and variable == setting.parameter:
            values = [x for x in values if scope.posterior.density_at(x)]
        if not values:
            raise NoEvidence
        count = 3 if op == "propto" else trial.draws if op in ("=", "approx") else 6
        if len(loose) == 2 and op == "=":  # an estimate on each side of the parameter, and never on it
            count, values = 2, values[1::-1] if variable == loose[1] else values
        pairs = enumerate(zip(values[:count], places * count, strict=False))
        # An inequality is taken to all digits once, and then to a few along the range.
        is_scan = op not in ("=", "approx", "propto") and len(loose) == 1
        places = [
            ((s.rough if k and is_scan else s).bind(variable, x), {**at, variable.name: x}) for k, (x, (s, at)) in pairs
        ]
    for variable in inner:
        if covariates_in(setting.averaged[variable].weight) and setting.averaged[variable].is_normalised:
            places = [(next(there.observations(variable))[0], at) for there, at in places]
            continue
        levels = zip(places, cycle((0.31, 0.87, 0.08)))
        chosen = [(there, at, likely_given(there, variable, (level,))[0]) for (there, at), level in levels]
        places = [(there.bind(variable, x), {**at, variable.name: x}) for there, at, x in chosen]
    values = [(*_sides(statement, there, at), at) for there, at in places]
    if op == "propto":
        return check_proportional(values, trial)
    for (left, right, at), (there, _) in zip(values, places, strict=True):
        if not _related(left, statement, right, trial) and not (
            op in ("=", "<=", ">=") and _is_rounding(left - right, statement, there)
        ):
            raise Fails(
                "the sides differ" if op in ("=", "approx") else "it does not hold", **at, left=left, right=right
            )


def _related(left: Real, statement: Relation, right: Real, trial: Trial) -> bool:
    op = statement.op
    if op == "=":
        return trial.agree(left, right)
    if op == "approx":
        return bool(abs(left - right) <= trial.scope.value(last_place(statement.rhs.text)) * 0.5000001)
    if op == "sign":
        return sign(left) == sign(right)
    gap = 0 if trial.agree(left, right) else sign(left - right)
    return Compare(statement.lhs, op, statement.rhs).holds_at(gap)


def _is_rounding(gap: Real, statement: Relation, scope: Scope) -> bool:
    """Whether sides that cancel to nothing differ only by the error of their terms."""

    def bulk(expr: Expr) -> Real:
        if expr.is_Add or isinstance(expr, Plus):
            return reals.fsum(map(bulk, expr.args))
        return reals.fprod(map(bulk, expr.args)) if expr.is_Mul or isinstance(expr, Times) else abs(scope.value(expr))

    return bool(abs(gap) <= (bulk(statement.lhs) + bulk(statement.rhs)) * scope.tolerance * 100 < reals.INF)


def check_proportional(values: Sequence[tuple[Real, Real, dict[str, Real]]], trial: Trial) -> None:
    for left, right, at in values:
        if sign(left) * sign(right) <= 0 and (left or right):
            raise Fails("the ratio of the sides is not positive", **at, left=left, right=right)
    ratios = [(left / right, at) for left, right, at in values if right]
    if len(ratios) < 2:
        raise NoEvidence
    for ratio, at in ratios[1:]:
        if not trial.agree(ratio, ratios[0][0]):
            raise Fails("the ratio of the sides is not constant", **at, ratio=ratio, other_ratio=ratios[0][0])


def check_distributed(law: Law, trial: Trial) -> None:
    """The law is rebuilt from the arguments that are printed. Decimals among them claim only their own precision."""
    scope = trial.scope
    if law.family:
        law = FAMILIES[law.family].law(law.variable, dict(law.arguments))
        if not all(map(scope.holds, law.constraints)):
            raise Fails("the parameters are not valid")
    if law.components:
        law = mixture((weight, part.substituted({})) for weight, part in law.components)
    for atom in map(scope.value, (*scope.setting.atoms, *law.atoms)):
        check_equal(Relation(Density(law.variable), "=", law.density), trial, law.variable, atom)
    _check_support(law, trial)
    check_relation(Relation(Density(law.variable), "=", law.density), Trial(scope, trial.digits, law.support, [], 3))


def _check_support(law: Law, trial: Trial) -> None:
    posterior = trial.scope.posterior
    stated = Conditional(law.density, (law.lower, law.upper), law.is_discrete, law.atoms).in_numbers(
        trial.scope, law.variable
    )
    if law.is_discrete != posterior.is_discrete:
        raise Fails("one law is discrete and the other is not")
    for claimed, actual in ((stated.lower, posterior.lower), (stated.upper, posterior.upper)):
        if not trial.agree(claimed, actual):
            raise Fails("the supports differ", stated=claimed, actual=actual)


def check_kernel(law: Law, trial: Trial) -> None:
    if not isinstance(law.lower, NoValue):
        _check_support(law, trial)
    check_relation(Relation(Density(law.variable), "propto", law.density), trial)


def check_equal(statement: Relation, trial: Trial, variable: Symbol, x: Real) -> None:
    left, right = _sides(statement, trial.scope.bind(variable, x), {variable.name: x})
    if not trial.agree(left, right):
        raise Fails("the sides differ", **{variable.name: x}, left=left, right=right)


def check_equivalent(statement: Equivalent, trial: Trial) -> None:
    """The right equation's solutions are found. The left one must change sign across each, and nowhere else."""
    scope, variable = trial.scope, statement.variable
    span = Span(scope.value(statement.lower), scope.value(statement.upper))
    if span.lower >= span.upper:
        raise NoEvidence
    likely = likely_values(scope, variable, FEW_LEVELS)
    left, right = residual(statement.lhs), residual(statement.rhs)
    is_plain = _is_plain(variable, scope)
    likely = [reals.of(x) for x in _EVERY_SCALE] if is_plain else likely
    for reaches in (REACHES, (*REACHES, 1e3, 1e12)):
        points = scan_points(span, likely, reaches)
        roots = _solutions(statement.rhs, variable, span, points, trial)
        if roots:
            break
    samples = sampled(left, scope, variable, points)
    for root in roots:
        across = _across(left, variable, root, span, trial)
        is_touching = is_plain and not scope.bind(variable, root).value(left)
        if sign(across[0][1]) * sign(across[1][1]) >= 0 and not is_touching:
            raise Fails("this solves the right equation but not the left", **{variable.name: root})
        samples = [
            sample for sample in samples if abs(sample[0] - root) > trial.nudge(root) / trial.tolerance * 1e-9
        ] + across
    for bracket in sign_changes(sorted(samples)):
        if not any(bracket[0][0] <= root <= bracket[1][0] for root in roots):
            extra = precise_root(left, scope, variable, bracket, rough_root(left, scope, variable, bracket))
            if len(roots) < 2 or not sign_changes(sampled(right, scope, variable, [end for end, _ in bracket])):
                raise Fails("this solves the left equation but not the right", **{variable.name: extra})
    for x in _touching_roots(left, scope, variable, points) if is_plain else ():
        if not any(abs(x - root) <= trial.nudge(root) / trial.tolerance * 1e-9 for root in roots):
            raise Fails("this solves the left equation but not the right", **{variable.name: x})
    if not roots:
        raise NoEvidence


def _is_plain(variable: Symbol, scope: Scope) -> bool:
    """Neither the estimate nor the parameter, so the posterior does not say where its roots are."""
    return variable not in (scope.setting.estimate, scope.setting.parameter)


def _touching_roots(expr: Expr, scope: Scope, variable: Symbol, points: list[Real]) -> list[Real]:
    """Roots at which the sign need not change: the turning points where the value is 0."""
    slope, found = derivative(expr, variable), []
    for bracket in sign_changes(sampled(slope, scope, variable, points)):
        try:
            x = precise_root(slope, scope, variable, bracket, rough_root(slope, scope, variable, bracket))
            beside = abs(scope.bind(variable, bracket[0][0]).value(expr))
            found += [x] * (abs(scope.bind(variable, x).value(expr)) < beside * scope.tolerance * 1000)
        except NumericError:  # a pole, not a turning point
            continue
    return found


def _across(expr: Expr, variable: Symbol, root: Real, span: Span, trial: Trial) -> list[tuple[Real, Real]]:
    step = min(trial.nudge(root), (root - span.lower) / 2, (span.upper - root) / 2)
    try:
        return [(x, trial.scope.bind(variable, x).value(expr)) for x in (root - step, root + step)]
    except (Undefined, Divergent) as error:
        raise Fails(f"an equation has no value at a solution of the other: {error}", **{variable.name: root}) from None


def _solutions(equation: Compare, variable: Symbol, span: Span, points: list[Real], trial: Trial) -> list[Real]:
    scope, expr = trial.scope, residual(equation)
    if equation.lhs == variable and variable not in free(equation.rhs):
        try:
            root = trial.remembered(scope.value(equation.rhs))
        except (Undefined, Divergent) as error:
            raise Fails(f"the solution has no value: {error}") from None
        if not scope.add([root, -span.lower]) or not scope.add([span.upper, -root]):
            raise NoEvidence  # too close to an end to tell apart from it
        return [root] if span.lower < root < span.upper else []
    roots = []
    for bracket in sign_changes(sampled(expr, scope, variable, points)):
        known = (root for root in trial.roots if bracket[0][0] < root < bracket[1][0])
        root = next((x for x in known if changes_sign(expr, variable, x, span, trial)), None)
        if root is None:
            root = trial.remembered(
                precise_root(expr, scope, variable, bracket, rough_root(expr, scope, variable, bracket))
            )
        roots.append(root)
    is_plain = _is_plain(variable, scope)
    return roots + (_touching_roots(expr, scope, variable, points) if is_plain else [])


def changes_sign(expr: Expr, variable: Symbol, x: Real, span: Span, trial: Trial) -> bool:
    try:
        (_, before), (_, after) = _across(expr, variable, x, span, trial)
    except (Fails, NumericError):
        return False
    return sign(before) * sign(after) < 0
