"""A loss that only jumps: ρ′ compares the density at the points where it does."""

import sympy as sp
from sympy import Expr

from ..algebra.shape import Shape, centre, score, shapes
from ..algebra.solve import collected, solve
from ..algebra.tails import End, vanishes
from ..algebra.terms import expand, expand_log
from ..algebra.tidy import as_condition, tidy
from ..notation.derivative import derivative
from ..notation.functions import substitute
from ..notation.nodes import (
    ZERO,
    Compare,
    Density,
    Derivative,
    Group,
    Interval,
    LimitAtZero,
    Risk,
    Root,
    Times,
    free,
    is_infinite,
    is_piecewise,
)
from ..proof.record import Heading, Step
from ..proof.statements import Relation
from ..proof.writer import ChainBuilder, listing, text
from .leibniz import Pieces
from .minimum import sign_step
from .task import Task
from .work import Case, Outcome

_OTHER = "Other cases"


def window_estimator(task: Task, slope: Pieces) -> Outcome:
    if len(slope.at_joints) != 2:
        return Outcome((), Compare(slope.expr, "=", ZERO))
    (start, gain), (end, loss) = slope.at_joints
    window = Window(task, start, end, gain, -loss)
    if not (task.facts.is_positive(gain) and task.facts.is_negative(loss)):
        return Outcome((), window.equation)
    is_sliding = gain == -loss and task.estimate not in free(start - task.estimate) | free(end - task.estimate)
    return Outcome(tuple(window.by_shape() if is_sliding else window.by_log_ratio()), window.equation)


class Window:
    """ρ′(d) = a·p(start) − b·p(end), for positive a and b."""

    def __init__(self, task: Task, start: Expr, end: Expr, a: Expr, b: Expr) -> None:
        self.task, self.work, self.writer, self.estimate = task, task.work, task.writer, task.estimate
        self.law, self.kernel = task.posterior.law, task.posterior.kernel
        self.start, self.end = start, end
        self.weights = (sp.S.One, sp.S.One) if a == b else (a, b)
        self.equation = Compare(self.weights[0] * Density(start), "=", self.weights[1] * Density(end))

    def _log_ratio(self) -> Expr:
        """log(a·p(start)) − log(b·p(end)), which has the sign of ρ′."""
        at_start, at_end = (substitute(self.kernel.logarithm, {self.work.theta: x}) for x in (self.start, self.end))
        return at_start - at_end + expand_log(self.weights[0] / self.weights[1], self.task.facts)

    def _solved(self, *conditions: Expr) -> Expr:
        """Write the solution of the first-order condition, and return it as a formula or a `Root`."""
        task, estimate = self.task, self.estimate
        facts, span = task.facts.given(*conditions), task.span()
        chain = task.chain(self.equation, *conditions)
        _, kernel = (
            self.law.density.as_independent(self.work.theta, as_Add=False) if self.law.family else (1, self.kernel.expr)
        )
        sides = [substitute(kernel, {self.work.theta: Group(x)}) for x in (self.start, self.end)]
        sides = [side if weight == 1 else Times(weight, side) for weight, side in zip(self.weights, sides, strict=True)]
        chain.iff(Compare(sides[0], "=", sides[1]), span, "cancel", text("cancel the constant"))
        logarithmic = collected(self._log_ratio(), estimate, facts)
        chain.iff(logarithmic, span, "logarithms", text("take logarithms"))
        solution = solve(self._log_ratio(), estimate, facts)
        if solution is None or solution.conditions:
            self.writer.show(chain)
            return Root(logarithmic, *span)
        self.writer.show(
            chain.iff(Compare(estimate, "=", solution.root), span, "solve", text("solve for {}", estimate))
        )
        return solution.root

    def by_log_ratio(self) -> list[Case]:
        task, ratio = self.task, self._log_ratio()
        solution = solve(ratio, self.estimate, task.facts)
        slope = tidy(derivative(ratio, self.estimate), task.facts)
        on_estimate = [c for c in task.region if self.estimate in free(c)]
        if solution is None or solution.conditions or not task.facts.is_positive(slope):
            return []
        if on_estimate or not all(
            self.work.facts.decide(substitute(c, {self.estimate: solution.root})) for c in task.where
        ):
            return []
        self.writer.say("So the first-order condition is")
        root = self._solved()
        self.writer.heading("It is the global minimum")
        self.writer.say(
            "{}, so it changes sign once, from negative to positive.", sign_step(task, self.estimate - root)
        )
        return [Case(root)]

    def by_shape(self) -> list[Case]:
        """A window of fixed width, against a density with at most one turning point."""
        work, law, theta = self.work, self.law, self.work.theta
        found = shapes(self.kernel, law.lower, law.upper, work.facts, work.problem.size)
        self.writer.say("So the first-order condition is {}.", self.equation)
        if found:
            self.writer.heading("The limit" if work.problem.loss.vanishing is not None else "Solution")
        if found and self.kernel.terms and not is_piecewise(self.kernel.logarithm, theta):
            slope = Relation(Derivative(sp.log(Density(theta)), theta, 1), "=", score(self.kernel))
            self.writer.say("The shape of the density follows from {}.", Step(slope, "score", conditions=law.support))
        if work.problem.loss.vanishing is not None:
            return [self._in_the_limit(shape) for shape in found]
        is_bounded = not (is_infinite(law.lower) or is_infinite(law.upper))
        room = [as_condition(law.upper - law.lower - self.end + self.start, ">", work.facts)] if is_bounded else []
        fits = work.facts.open_conditions(room)
        cases = [] if fits is None else [case for shape in found if (case := self._placed(shape, fits))]
        if fits != ():
            wide = work.facts.open_conditions([room[0].negated()]) or ()
            self.writer.say(
                "{} window can cover the whole support, and every position that does so is best.",
                text("If {}, the", listing(wide)) if wide else ("The",),
            )
            cases.append(Case(Interval(self._ending_at(law.upper), self._starting_at(law.lower), "[]"), wide))
        return cases

    def _starting_at(self, point: Expr) -> Expr:
        return expand(point - self.start + self.estimate)

    def _ending_at(self, point: Expr) -> Expr:
        return expand(point - self.end + self.estimate)

    def _describe(self, shape: Shape) -> None:
        theta, writer = self.work.theta, self.writer
        opening = text("If {}, the", listing(shape.conditions)) if shape.conditions else ("The",)
        if shape.kind != "unimodal":
            course = {"falling": "falls", "rising": "rises", "flat": "is constant"}[shape.kind]
            writer.say("{} density {} throughout.", opening, course)
        elif isinstance(shape.mode, Root):
            writer.say("{} density rises to a single mode, where {}, and then falls.", opening, shape.mode.args[0])
        else:
            rise = Relation(Derivative(Density(theta), theta, 1), "sign", Group(shape.mode) - theta)
            step = Step(rise, "shape", conditions=(*self.law.support, *shape.conditions))
            writer.say("{} density rises to a single mode and then falls: {}.", opening, step)

    def _in_the_limit(self, shape: Shape) -> Case:
        law, width = self.law, self.work.problem.loss.vanishing
        self._describe(shape)
        if shape.kind == "flat":
            self.writer.say("Every window inside the support is then best, and in the limit so is every point.")
            return Case(Interval(law.lower, law.upper, "[]"))
        if shape.kind == "unimodal":
            self.writer.say(
                "A window that misses the mode gains by moving towards it, so the minimiser is within {} of the mode, "
                "and tends to it as {} shrinks.",
                width,
                width,
            )
            mode = shape.mode
            if isinstance(mode, Root):
                mode = Root(substitute(mode.args[0], {self.work.theta: self.estimate}), self.estimate, *mode.args[2:])
            return Case(mode, shape.conditions)
        edge, best = (
            (law.lower, self._starting_at(law.lower))
            if shape.kind == "falling"
            else (law.upper, self._ending_at(law.upper))
        )
        self.writer.say(
            "The best window then lies against the end of the support, and its centre {} tends to {}.",
            best,
            edge,
        )
        return Case(edge, shape.conditions)

    def _placed(self, shape: Shape, fits: tuple[Expr, ...]) -> Case | None:
        task, law, writer = self.task, self.law, self.writer
        conditions = (*shape.conditions, *fits)
        first, last = self._starting_at(law.lower), self._ending_at(law.upper)
        if shape.kind == "unimodal":
            return self._around_the_mode(shape, conditions)
        if Heading("It is the global minimum") in writer.blocks and Heading(_OTHER) not in writer.blocks:
            writer.heading(_OTHER)
        self._describe(shape)
        if shape.kind == "flat":
            writer.say("So every window that lies inside the support is best.")
            return Case(Interval(first, last, "[]"), conditions)
        op, best = (">", first) if shape.kind == "falling" else ("<", last)
        step = Step(Relation(Risk(self.estimate, 1), op, ZERO), "sign", conditions=(*task.where, *conditions))
        writer.say(
            "Then {} while the window is inside the support, and outside it the window only loses mass, "
            "so the minimum is at {}.",
            step,
            best,
        )
        return Case(best, conditions)

    def _around_the_mode(self, shape: Shape, conditions: tuple[Expr, ...]) -> Case | None:
        task, work, law, writer, estimate = self.task, self.work, self.law, self.writer, self.estimate
        facts = work.facts.given(*conditions)
        middle = centre(self.kernel, law.lower, law.upper, facts)
        ends = [
            End(work.theta, at, side, facts) for side, at in ((-1, law.lower), (1, law.upper)) if not is_infinite(at)
        ]
        if middle is None and not all(vanishes(self.kernel, end) for end in ends):
            return None  # the best window could be held against an end
        self._describe(shape)
        if middle is not None:
            mirrored = Step(
                Relation(Density(work.theta), "=", Density(2 * middle - work.theta)),
                "symmetry",
                conditions=(*law.support, *conditions),
            )
            root = expand(middle - (self.start + self.end) / 2 + estimate)
            writer.say("Also {}, so the first-order condition {} holds at {}.", mirrored, self.equation, root)
        else:
            writer.say("Then")
            root = self._solved(*conditions)
        writer.heading("It is the global minimum")
        writer.say(
            "A window that misses the mode gains by moving towards it. "
            "While it holds the mode, {} rises and {} falls as {} grows.",
            Density(self.start),
            Density(self.end),
            estimate,
        )
        if isinstance(root, Root):
            writer.say("So {} changes sign once, from negative to positive.", Risk(estimate, 1))
        else:
            writer.say("So {}.", sign_step(task, estimate - Group(root), *conditions))
        half = expand(self.end - estimate)
        if (
            middle is None
            and half.is_Symbol
            and half in free(root)
            and not isinstance(root, Root)
            and not isinstance(shape.mode, Root)
        ):
            writer.say("As the window shrinks, the solution tends to the mode:")
            writer.show(ChainBuilder(LimitAtZero(root, half), conditions).then("=", shape.mode, "limit"))
        return Case(root, conditions)
