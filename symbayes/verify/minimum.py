"""The closing check, built from the problem alone: the reported estimate minimises the expected loss."""

from sympy import Expr

from ..notation.nodes import Interval, Root, Ties
from ..numeric import reals
from ..numeric.errors import Divergent, NotConverged, Undefined
from ..numeric.landscape import Landscape, Place
from ..numeric.quadrature import Span
from ..numeric.reals import Real
from ..numeric.search import FEW_LEVELS, residual
from ..proof.statements import Attains, Minimises, Turns
from .meanings import REACHES, Fails, Trial, changes_sign


def check_minimum(statement: Minimises, trial: Trial, of_density: bool) -> None:
    """The expected loss must rise on both sides within the digits asked for, and a scan must find nothing as low."""
    scope = trial.scope
    landscape = Landscape(scope, scope.value(statement.lower), scope.value(statement.upper), of_density)
    items = statement.value.args if isinstance(statement.value, Ties) else (statement.value,)
    try:
        claimed = [_place(item, trial) for item in items]
    except (Undefined, Divergent) as error:
        raise Fails(f"the estimate has no value: {error}") from None
    for place, item in zip(claimed, items, strict=True):
        end = place.at if place.until is None else place.until
        if not landscape.lower <= place.at <= end <= landscape.upper:
            raise Fails("the estimate is outside its range", estimate=place.at)
        for side, x in ((-1, place.at), (1, end)):
            is_open = isinstance(item, Interval) and item.brackets[side > 0] in "()"
            if landscape.lower < x < landscape.upper:
                _check_rises(landscape, trial, x, side, None if place.until is None else place.inside, is_open)
    found = landscape.places(FEW_LEVELS, REACHES, [place.at for place in claimed if place.until is None])
    inside = [place for place in found if any(_is_within(place, other, trial) for other in claimed)]
    rivals = [landscape.located(p, is_rough=True) for p in found if p not in inside and p.kind != "maximum"]
    tied = claimed + [place for place in inside if _is_interior(place, claimed, trial)]
    lowest = landscape.lowest(tied + rivals)
    if any(place in rivals and place.bracket for place in lowest):  # a near tie: place those rivals exactly
        lowest = landscape.lowest([landscape.located(place) for place in lowest] + [p for p in tied if p not in lowest])
    for place in lowest:
        if not any(_is_within(place, other, trial) for other in claimed):
            raise Fails("another estimate is at least as good", estimate=claimed[0].at, rival=place.inside)
    for place in tied:
        if place not in lowest:
            raise Fails("the estimates are not equally good", estimate=place.inside, rival=lowest[0].inside)


def check_attains(statement: Attains, trial: Trial, of_density: bool) -> None:
    """The expected loss must not fall on either side within the digits, and a scan must find nothing lower."""
    scope = trial.scope
    landscape = Landscape(scope, scope.value(statement.lower), scope.value(statement.upper), of_density)
    try:
        claimed = Place("minimum", scope.value(statement.value))
    except (Undefined, Divergent) as error:
        raise Fails(f"the estimate has no value: {error}") from None
    x = claimed.at
    if not landscape.lower <= x <= landscape.upper or reals.is_infinite(x):
        raise Fails("the estimate is outside its range", estimate=x)
    for side in (side for side in (-1, 1) if landscape.lower < x + side * trial.nudge(x) < landscape.upper):
        beyond = x + side * trial.nudge(x)
        try:
            slope = side * landscape.slope(beyond)
        except Divergent:
            try:
                scope.bind(landscape.estimate, x).value(landscape.height_expr)
            except Divergent:
                raise Fails("its expected loss is infinite", estimate=x) from None
            continue
        if slope <= 0:
            here, there = landscape.height(x), landscape.height(beyond)
            has_jumped = not trial.agree(here, there, trial.digits // 2)
            if (there < here) if has_jumped else slope < 0:
                raise Fails("a nearby estimate is better", estimate=x)
            is_flat = (
                scope.posterior.has_atoms
                or of_density
                or not here
                or (scope.digits > trial.digits * 1.5 and _is_level(landscape, x, side))
            )
            if not (has_jumped or is_flat):
                raise NotConverged("the expected loss is too flat to locate its minimum")
    found = landscape.places(FEW_LEVELS, REACHES, [x])
    rivals = [landscape.located(p, True) for p in found if p.kind != "maximum" and not _is_within(p, claimed, trial)]
    lowest = landscape.lowest([claimed, *rivals])
    if any(place.bracket for place in lowest) and claimed in lowest:  # a near tie: place those rivals exactly
        lowest = landscape.lowest([landscape.located(place) for place in lowest])
    if claimed not in lowest:
        raise Fails("another estimate is better", estimate=x, rival=lowest[0].inside)


def check_turns(statement: Turns, trial: Trial, of_density: bool) -> None:
    landscape, x = (
        Landscape(trial.scope, -reals.INF, reals.INF, of_density),
        trial.scope.value(statement.value),
    )
    for side in (-1, 1):
        slope = landscape.slope(x + side * trial.nudge(x))
        if side * slope * (1 if statement.is_minimum else -1) <= 0:
            raise Fails("the slope does not change sign that way here", estimate=x, slope=slope)


def _place(item: Expr, trial: Trial) -> Place:
    scope = trial.scope
    if isinstance(item, Interval):
        start, end = map(scope.value, item.args[:2])
        return Place("flat", start, end) if start != end else Place("kink", start)
    if isinstance(item, Root) and item.args[0].op == "=":
        span = Span(*map(scope.value, item.args[2:]))
        for root in trial.roots:
            if span.lower < root < span.upper and changes_sign(residual(item.args[0]), item.args[1], root, span, trial):
                return Place("minimum", root)
    return Place("minimum", trial.remembered(scope.value(item)))


def _check_rises(landscape: Landscape, trial: Trial, x: Real, side: int, inside: Real | None, is_open: bool) -> None:
    """Just beyond x the expected loss must slope upwards, or have jumped up."""
    beyond = x + side * trial.nudge(x)
    try:
        slope = side * landscape.slope(beyond)
    except Divergent:  # infinite beside x: then it must be finite at x
        trial.scope.bind(landscape.estimate, x).value(landscape.height_expr)
        return
    if inside is not None:
        level = landscape.height(inside)
        if not trial.agree(landscape.height(x - side * trial.nudge(x)), level) or landscape.slope(
            x - side * trial.nudge(x)
        ):
            raise Fails("the expected loss is not constant on the interval", estimate=x)
        if trial.agree(landscape.height(x), level) == is_open:
            raise Fails("this end of the interval is wrongly included or left out", estimate=x)
    if slope > 0:
        return
    here, there = landscape.height(x if inside is None else inside), landscape.height(beyond)
    if there > here and not trial.agree(here, there, trial.digits // 2):
        return
    if (
        slope < 0
        or not trial.agree(here, there, trial.digits // 2)
        or landscape.scope.posterior.has_atoms
        or landscape.of_density
    ):
        raise Fails("a nearby estimate is at least as good", estimate=x, slope=side * slope)
    if not here or (trial.scope.digits > trial.digits * 1.5 and _is_level(landscape, x, side)):
        raise Fails("a nearby estimate is equally good", estimate=x)
    raise NotConverged("the expected loss is too flat to locate its minimum")


def _is_level(landscape: Landscape, x: Real, side: int) -> bool:
    posterior = landscape.scope.posterior
    return posterior.density_at(x) == posterior.density_at(x + side * posterior.spread / 1000)


def _is_within(place: Place, claimed: Place, trial: Trial) -> bool:
    start, end = claimed.at - trial.nudge(claimed.at), claimed.at if claimed.until is None else claimed.until
    end += trial.nudge(end)
    if place.bracket and place.at == place.bracket[0][0]:  # not located yet
        return bool(place.bracket[0][0] <= end and start <= place.bracket[1][0])
    return bool(start <= place.at and (place.at if place.until is None else place.until) <= end)


def _is_interior(place: Place, claimed: list[Place], trial: Trial) -> bool:
    """Strictly inside a claimed interval, where the expected loss must be the same."""
    x = place.inside
    return any(c.until is not None and c.at + trial.nudge(x) < x < c.until - trial.nudge(x) for c in claimed)
