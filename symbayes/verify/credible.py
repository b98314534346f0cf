"""Statements about a credible set, and about a new observation."""

from sympy import Dummy

from ..model.laws import Law
from ..notation.functions import indicator
from ..notation.nodes import Compare, Predictive, Probability, Ties
from ..numeric import reals
from ..numeric.highest import Run, mass_of
from ..numeric.reals import Real
from ..proof.statements import Credible, Relation
from .meanings import Fails, Trial, check_equal

_LEVELS = (0.001, 0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98, 0.999)


def check_credible(statement: Credible, trial: Trial) -> None:
    scope = trial.scope
    pieces = statement.value.args if isinstance(statement.value, Ties) else (statement.value,)
    runs = [(scope.value(piece.args[0]), scope.value(piece.args[1])) for piece in pieces]
    level = scope.value(statement.level)
    if statement.is_densest:
        _check_densest(runs, level, trial)
        return
    end, theta, tail = Dummy("t"), scope.setting.parameter, (1 - level) / 2
    for x, op in zip(runs[0], "<>", strict=True):
        beyond, up_to = (
            scope.bind(end, x).value(Probability(indicator(Compare(scope.setting.estimand, each, end)), theta))
            for each in ((op, f"{op}=") if scope.posterior.has_atoms else (op, op))
        )
        if not (trial.agree(beyond, tail) or trial.agree(up_to, tail) or beyond < tail < up_to):
            raise Fails("a tail does not have its share", end=x, left=beyond, right=tail)


def _check_densest(runs: list[Run], level: Real, trial: Trial) -> None:
    """It has the mass, the density is the same at all its free ends, and nothing outside is higher than that."""
    scope, posterior = trial.scope, trial.scope.posterior
    mass = mass_of(runs, scope)
    points = posterior.atoms if posterior.is_discrete else [*posterior.quantiles(_LEVELS), *posterior.features]
    inside, outside = (
        [posterior.density_at(x) for x in points if any(a <= x <= b for a, b in runs) == is_in]
        for is_in in (True, False)
    )
    if posterior.is_discrete:
        lightest = reals.fsum(height for height in inside if trial.agree(height, min(inside)))
        has_the_mass, edges = trial.agree(mass, level) or mass - lightest < level < mass, []
    else:
        ends = (
            x for run in runs for x in run if reals.is_finite(x) and all(scope.add([x, -b]) for b in posterior.breaks)
        )
        has_the_mass, edges = trial.agree(mass, level), [posterior.density_at(x) for x in ends]
    if not has_the_mass:
        raise Fails("the set does not have this mass", left=mass, right=level)
    if not all(trial.agree(height, edges[0], trial.digits - 3) for height in edges):
        raise Fails("the density differs between its ends", left=min(edges), right=max(edges))
    if max([*outside, *edges], default=0) > min([*inside, *edges]) * (1 + trial.tolerance * 10**4):
        raise Fails(
            "the density is higher somewhere outside it", left=max([*outside, *edges]), right=min([*inside, *edges])
        )


def check_predicted(law: Law, trial: Trial) -> None:
    """A named law has the total mass 1, so where it agrees with the predictive, it leaves none elsewhere."""
    law, scope = law.substituted({}), trial.scope
    if not all(map(scope.holds, law.constraints)):
        raise Fails("the parameters are not valid")
    for y in law.conditional.in_numbers(scope.rough, law.variable).quantiles((0.1, 0.55, 0.95)):
        check_equal(Relation(Predictive(law.variable), "=", law.density), trial, law.variable, y)
