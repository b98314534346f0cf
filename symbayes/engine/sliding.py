"""A window of fixed width, against a density with at most one turning point."""

from sympy import Expr, log

from ..algebra.shape import Shape, score, shapes, summits
from ..algebra.tails import End, vanishes
from ..algebra.terms import expand
from ..algebra.tidy import as_condition
from ..notation.functions import substitute
from ..notation.nodes import (
    ZERO,
    Compare,
    Density,
    DensitySlope,
    Derivative,
    Group,
    Interval,
    Limit,
    Risk,
    Root,
    free,
    is_infinite,
    is_piecewise,
)
from ..proof.record import Heading, Step, Text
from ..proof.statements import Relation
from ..proof.writer import ChainBuilder, listing, text
from .minimum import sign_step
from .task import Task
from .theorem import UNIMODAL, show_limit
from .window import Window
from .work import Case, Outcome

_GLOBAL, _OTHER = "It is the global minimum", "Other cases"


def _if_then(conditions: tuple[Expr, ...]) -> Text:
    return text("If {}, the", listing(conditions)) if conditions else ("The",)


def covering_window(task: Task) -> Outcome | None:
    """A window at least as wide as the support can hold all of it."""
    problem, law, half_width = task.work.problem, task.posterior.law, task.work.problem.loss.half_width
    if (
        half_width is None
        or law.is_discrete
        or law.atoms
        or problem.estimand != law.variable
        or is_infinite(law.lower)
        or is_infinite(law.upper)
    ):
        return None
    first, last = law.upper - half_width, law.lower + half_width
    if not task.work.facts.decide(Compare(first, "<=", last)):
        return None
    task.writer.heading("Expected loss")
    step = Step(Relation(Risk(last, 0), "=", ZERO), "expected-loss")
    task.writer.say(
        "The window is as wide as the support, so {}. Any position that leaves part of the support out is worse.", step
    )
    return Outcome((Case(first if first == last else Interval(first, last, "[]")),), None)


class SlidingWindow:
    def __init__(self, window: Window) -> None:
        self.window, self.task = window, window.task
        self.work, self.writer, self.estimate = self.task.work, self.task.writer, self.task.estimate
        self.law, self.kernel = self.task.posterior.law, self.task.posterior.kernel
        self.width = expand(window.end - window.start)
        # The estimates at which the window lies against each end of the support.
        self.first = expand(self.law.lower - window.start + self.estimate)
        self.last = expand(self.law.upper - window.end + self.estimate)

    def cases(self) -> list[Case]:
        work, law, found = self.work, self.law, self._shapes()
        is_bounded = not (is_infinite(law.lower) or is_infinite(law.upper))
        room = [as_condition(law.upper - law.lower - self.width, ">", work.facts)] if is_bounded else []
        fits = work.facts.open_conditions(room)
        if work.problem.loss.vanishing is not None:
            return [self._in_the_limit(shape, fits or ()) for shape in found] or self._highest_piece()
        cases = [] if fits is None else [self._placed(shape, fits) for shape in found]
        if fits != () and not law.arbitrary:
            wide = work.facts.open_conditions([room[0].negated()]) or ()
            self.writer.say(
                "{} window can cover the whole support, and every position that does so is best.", _if_then(wide)
            )
            cases.append(Case(Interval(self.last, self.first, "[]"), wide))
        return cases

    def _shapes(self) -> list[Shape]:
        work, law, theta = self.work, self.law, self.work.theta
        if law.arbitrary:
            self.writer.heading("A unimodal density")
            is_assumed = "unimodal" not in law.arbitrary.traits
            self.writer.say(
                "{} rises strictly to one mode and then falls strictly.",
                "Now suppose that the density" if is_assumed else "The density",
            )
            return [Shape("unimodal", (UNIMODAL,) * is_assumed, self.task.mode)]
        found = shapes(self.kernel, law.lower, law.upper, work.facts, work.problem.sizes)
        if found:
            self.writer.heading("The limit" if work.problem.loss.vanishing is not None else "Solution")
        if found and self.kernel.terms and not is_piecewise(self.kernel.logarithm, theta):
            slope = Relation(Derivative(log(Density(theta)), theta, 1), "=", score(self.kernel))
            self.writer.say("The shape of the density follows from {}.", Step(slope, "score", conditions=law.support))
        return found

    def _describe(self, shape: Shape) -> None:
        theta, opening = self.work.theta, _if_then(shape.conditions)
        if self.law.arbitrary:
            return
        if shape.kind != "unimodal":
            course = {"falling": "falls", "rising": "rises", "flat": "is constant"}[shape.kind]
            self.writer.say("{} density {} throughout.", opening, course)
        elif isinstance(shape.mode, Root):
            self.writer.say("{} density rises to a single mode, where {}, and then falls.", opening, shape.mode.args[0])
        else:
            rise = Relation(DensitySlope(theta), "sign", Group(shape.mode) - theta)
            step = Step(rise, "shape", conditions=(*self.law.support, *shape.conditions))
            self.writer.say("{} density rises to a single mode and then falls: {}.", opening, step)

    def _in_the_limit(self, shape: Shape, fits: tuple[Expr, ...]) -> Case:
        law, half_width = self.law, self.work.problem.loss.vanishing
        if law.arbitrary:
            self._around_the_mode(shape, (*shape.conditions, *fits))
            return Case(shape.mode, shape.conditions)
        self._describe(shape)
        if shape.kind == "flat":
            self.writer.say("Every window inside the support is then best, and in the limit so is every point.")
            return Case(Interval(law.lower, law.upper, "[]"))
        if shape.kind == "unimodal":
            self.writer.say("A window that misses the mode gains by moving towards it.")
            self.writer.say(
                "So the best estimate is within {} of the mode, and tends to it as {} shrinks.", half_width, half_width
            )
            mode = shape.mode
            if isinstance(mode, Root):
                mode = Root(substitute(mode.args[0], {law.variable: self.estimate}), self.estimate, *mode.args[2:])
            return Case(mode, shape.conditions)
        edge, best = (law.lower, self.first) if shape.kind == "falling" else (law.upper, self.last)
        self.writer.say(
            "The best window then lies against the end of the support, and its centre {} tends to {}.", best, edge
        )
        return Case(edge, shape.conditions)

    def _highest_piece(self) -> list[Case]:
        """In the limit, for a density in pieces that each have a simple shape: compare their highest points."""
        work, theta, writer = self.work, self.work.theta, self.writer
        tops = summits(self.kernel, self.law.lower, self.law.upper, work.facts, work.problem.sizes)
        for place, height in tops:
            gaps = [as_condition(expand(height - other), ">", work.facts) for at, other in tops if at != place]
            if all(map(work.facts.decide, gaps)):
                writer.heading("The limit")
                writer.say("A narrow window is best where the density is highest, and the density comes in pieces.")
                heights = listing(text("{} at {}", height, at) for at, height in tops)
                writer.say("As a function of {} their kernels reach {}.", theta, heights)
                others = (Step(Relation(height, ">", other), "compare") for at, other in tops if at != place)
                writer.say(
                    "Since {}, the best estimate tends to {}.", listing(others) or ("these are one point",), place
                )
                return [Case(place)]
        return []

    def _placed(self, shape: Shape, fits: tuple[Expr, ...]) -> Case:
        writer, conditions = self.writer, (*shape.conditions, *fits)
        if shape.kind == "unimodal":
            return self._around_the_mode(shape, conditions)
        if Heading(_GLOBAL) in writer.blocks and Heading(_OTHER) not in writer.blocks:
            writer.heading(_OTHER)
        self._describe(shape)
        if shape.kind == "flat":
            writer.say("So every window that lies inside the support is best.")
            return Case(Interval(self.first, self.last, "[]"), conditions)
        op, best = (">", self.first) if shape.kind == "falling" else ("<", self.last)
        step = Step(Relation(Risk(self.estimate, 1), op, ZERO), "sign", conditions=(*self.task.where, *conditions))
        writer.say("Then {} while the window is inside the support, and beyond that it only loses mass.", step)
        writer.say("So the minimum is at {}.", best)
        return Case(best, conditions)

    def _clear_of_the_ends(self, conditions: tuple[Expr, ...]) -> tuple[Expr, ...]:
        """For the window to gain by leaving each end. A density that vanishes there needs nothing."""
        facts, ends = self.work.facts.given(*conditions), ((-1, self.law.lower), (1, self.law.upper))
        held = (
            (side, at)
            for side, at in ends
            if not is_infinite(at) and not vanishes(self.kernel, End(self.work.theta, at, side, facts))
        )
        return tuple(Compare(Density(at), "<", Density(at - side * self.width)) for side, at in held)

    def _around_the_mode(self, shape: Shape, conditions: tuple[Expr, ...]) -> Case:
        task, law, writer, window, theta = self.task, self.law, self.writer, self.window, self.work.theta
        self._describe(shape)
        middle = task.centre(self.work.facts.given(*conditions))
        if middle is not None:
            mirrored = Step(
                Relation(Density(theta), "=", Density(2 * middle - theta)),
                "symmetry",
                conditions=(*law.support, *conditions),
            )
            root = expand(middle - (window.start + window.end) / 2 + self.estimate)
            writer.say("By symmetry {}, so the first-order condition holds at {}, whatever the width.", mirrored, root)
        else:
            if clear := self._clear_of_the_ends(conditions):
                writer.say("The best window does not touch an end of the support if {}.", listing(clear))
            conditions = (*conditions, *clear)
            if not law.arbitrary:
                writer.say("Then")
            root = Root(window.equation, *task.span()) if law.arbitrary else window.solved(*conditions)
        if not law.arbitrary:
            writer.heading(_GLOBAL)
        writer.say("A window that misses the mode gains by moving towards it.")
        writer.say(
            "While it holds the mode, {} rises and {} falls as {} grows.",
            Density(window.start),
            Density(window.end),
            self.estimate,
        )
        if isinstance(root, Root):
            writer.say("So {} changes sign once, from negative to positive.", Risk(self.estimate, 1))
        else:
            writer.say("So {}.", sign_step(task, self.estimate - Group(root), *conditions))
        if middle is None and (half_width := self.width / 2).is_Symbol:
            self._show_limit(root, shape, half_width, conditions)
        return Case(root, conditions)

    def _show_limit(self, root: Expr, shape: Shape, half_width: Expr, conditions: tuple[Expr, ...]) -> None:
        if self.law.arbitrary:
            show_limit(self.task, self.window.equation, half_width, conditions)
        elif half_width in free(root) and not isinstance(root, Root) and not isinstance(shape.mode, Root):
            self.writer.say("As the window shrinks, the solution tends to the mode:")
            self.writer.show(ChainBuilder(Limit(root, half_width, 0), conditions).then("=", shape.mode, "limit"))
