"""A loss that only jumps: ρ′ compares the density at the points where it does."""

from sympy import Expr

from ..algebra.solve import collected, solve
from ..algebra.terms import expand_log
from ..algebra.tidy import tidy
from ..notation.derivative import derivative
from ..notation.functions import substitute
from ..notation.nodes import ONE, Compare, Density, Group, Root, Times
from ..proof.writer import text
from .minimum import sign_step
from .task import Task
from .work import Case


class Window:
    """ρ′(d) = a·p(start) − b·p(end), for positive a and b."""

    def __init__(self, task: Task, start: Expr, end: Expr, a: Expr, b: Expr) -> None:
        self.task, self.start, self.end = task, start, end
        self.weights = (ONE, ONE) if a == b else (a, b)
        self.equation = Compare(self.weights[0] * Density(start), "=", self.weights[1] * Density(end))

    def _log_ratio(self) -> Expr:
        """log(a·p(start)) − log(b·p(end)), which has the sign of ρ′."""
        kernel = self.task.posterior.kernel
        at_start, at_end = (substitute(kernel.logarithm, {kernel.variable: x}) for x in (self.start, self.end))
        return at_start - at_end + expand_log(self.weights[0] / self.weights[1], self.task.facts)

    def solved(self, *conditions: Expr) -> Expr:
        """Write the solution of the first-order condition, and return it as a formula or a `Root`."""
        task, estimate, law = self.task, self.task.estimate, self.task.posterior.law
        facts, span = task.facts.given(*conditions), task.span()
        chain = task.chain(self.equation, *conditions)
        kernel = law.weight.as_independent(law.variable, as_Add=False)[1]
        sides = [substitute(kernel, {law.variable: Group(x)}) for x in (self.start, self.end)]
        sides = [side if weight == 1 else Times(weight, side) for weight, side in zip(self.weights, sides, strict=True)]
        chain.iff(Compare(sides[0], "=", sides[1]), span, "cancel", text("cancel the constant"))
        logarithmic = collected(self._log_ratio(), estimate, facts)
        chain.iff(logarithmic, span, "logarithms", text("take logarithms"))
        solution = solve(self._log_ratio(), estimate, facts)
        if solution is None or solution.conditions:
            task.writer.show(chain)
            return Root(logarithmic, *span)
        task.writer.show(
            chain.iff(Compare(estimate, "=", solution.root), span, "solve", text("solve for {}", estimate))
        )
        return solution.root

    def by_log_ratio(self) -> list[Case]:
        """Where the logarithm of the ratio of the two sides rises, and its zero can be written down."""
        task, ratio, estimate = self.task, self._log_ratio(), self.task.estimate
        solution = solve(ratio, estimate, task.facts)
        if solution is None or solution.conditions or task.region:
            return []
        is_in_range = all(task.work.facts.decide(substitute(c, {estimate: solution.root})) for c in task.where)
        if not (is_in_range and task.facts.is_positive(tidy(derivative(ratio, estimate), task.facts))):
            return []
        task.writer.heading("Solution")
        task.writer.say("For this density,")
        root = self.solved()
        task.writer.heading("It is the global minimum")
        task.writer.say("{}, so it changes sign once, from negative to positive.", sign_step(task, estimate - root))
        return [Case(root)]
