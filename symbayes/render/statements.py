"""Laws, statements and chains, in the words and signs that LaTeX and terminal text share."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy import Expr

from ..model.laws import FAMILIES, Law
from ..notation.functions import substitute
from ..notation.nodes import (
    Interval,
    MeanGiven,
    Root,
    TheLoss,
    Ties,
)
from ..notation.printer import PRODUCT
from ..proof.record import Conclusion, Observations, Step, Text
from ..proof.statements import (
    Attains,
    Averaged,
    Credible,
    Distributed,
    Equivalent,
    Given,
    IsMinimax,
    Marginal,
    Minimises,
    Predicted,
    Proportional,
    Relation,
    Sampled,
    Tends,
    Turns,
)
from .display import DisplayPrinter

_NEEDS_NAMES = ("InverseGamma", "Weibull", "Pareto", "NegativeBinomial", "StudentT", "Lomax")
_WORDS = {"p": "probability"}


@dataclass(frozen=True)
class Row:
    left: str
    relation: str
    right: str
    steps: tuple[Step, ...]
    is_equivalent: bool = False  # to the row above

    @property
    def reason(self) -> Text:
        return self.steps[0].reason if self.steps else ()


class StatementPrinter(DisplayPrinter):
    def law(self, law: Law) -> str:
        """Arguments are named wherever a family has more than one convention."""
        if law.components:
            return " + ".join(
                self.join([self.at_least(PRODUCT, weight), self.law(each)]) if weight != 1 else self.law(each)
                for weight, each in law.components
            )
        if law.atoms:
            return self.applied(self.upright("PointMass"), law.lower)
        if not law.family:
            return self.upright("Mass" if law.is_discrete else "Density") + self.brackets(
                self.listed((law.density, law.lower, law.upper))
            )
        parameters = FAMILIES[law.family or ""].parameters
        is_named = any(p.spellings or p.must_be_named for p in parameters) or law.family in _NEEDS_NAMES
        items = [
            (self.word(f"{_WORDS.get(name, name)} ") if is_named else "") + self(value) for name, value in law.arguments
        ]
        return self.upright(law.family or "") + self.brackets(self.signs["separator"].join(items))

    def estimate(self, value: Expr) -> tuple[str, str]:
        """The relation in which the estimate stands to a value, and the value."""
        op = "in" if isinstance(value, Interval | Ties) else "approx" if value.has(sp.Float) else "="
        return self.relations.get(op, op), self(value)

    def piece(self, item: Any) -> str:
        """Any mathematical part of a text."""
        if isinstance(item, Observations):
            x, size = self.letter_alone(item.variable), self.letters.sizes[item.variable]
            between = [] if size == 2 else [self.signs["dots"]]
            return ", ".join([self.subscript(x, "1"), *between, self.subscript(x, self.script(size))])
        if isinstance(item, Law):
            return self.law(item)
        return self.statement(item) if isinstance(item, Step) else self(item)

    def statement(self, step: Step) -> str:
        statement = step.statement
        assert not isinstance(statement, Proportional | Attains)  # claims are worded apart
        if isinstance(statement, Tends):
            if statement.law is None:
                return f"{self(statement.sequence)} {self.relations['in probability']} {self(statement.limit)}"
            is_bare = statement.limit == statement.law.variable
            limit = self.law(statement.law) if is_bare else self(statement.limit)
            return f"{self(statement.sequence)} {self.relations['in distribution']} {limit}"
        if isinstance(statement, Credible):
            return self(statement.value)
        if isinstance(statement, Predicted):
            law = statement.law
            name = f"{self._given_data(self(law.variable))} {self.relations['sim']} "
            return name + self.law(law)
        if isinstance(statement, IsMinimax):
            return self(statement.estimator) + self.word(" is minimax")
        if isinstance(statement, Sampled):
            law, theta = statement.law, self.letters.parameter
            if not law.family:
                return f"{self.sampling_density(statement.statistic, theta)} = {self(law.density)}"
            return f"{self(statement.shown)} {self.signs['mid']} {self(theta)} {self.relations['sim']} {self.law(law)}"
        if isinstance(statement, Minimises):
            if isinstance(statement.value, Root):
                return self(statement.value.args[0])
            return " ".join(
                (self(step.within.estimate if step.within else self.letters.estimate), *self.estimate(statement.value))
            )
        if isinstance(statement, Given) and isinstance(root := statement.rhs, Root) and root.args[0].op == "=":
            equation = substitute(root.args[0], {root.args[1]: statement.lhs})
            return self(statement.lhs) + self.word(" for the solution of ") + self(equation)
        if isinstance(statement, Turns):
            kind = "minimum" if statement.is_minimum else "maximum"
            return self.letter(self.letters.risk) + self.word(f" has a local {kind} at ") + self(statement.value)
        if isinstance(statement, Marginal):
            return f"{self.joint_density(*statement.variables)} {self.relations['propto']} {self(statement.weight)}"
        if isinstance(statement, Averaged):
            mean = MeanGiven(TheLoss(statement.loss), statement.variable, *statement.given)
            return f"{self(mean)} = {self(statement.loss)} + {self.word('const')}"
        if isinstance(statement, Distributed):
            law = statement.law
            if law.atoms and law.is_discrete:
                masses = [f"{self.density(each.lower)} = {self(p)}" for p, each in law.components]
                return self.word(" and " if len(masses) == 2 else ", ").join(masses)
            if not (law.family or law.components):
                return f"{self.density(law.variable)} = {self(law.density)}"
            if step.at_data:
                return self.law(law)
            return f"{self._given_data(self(law.variable))} {self.relations['sim']} {self.law(law)}"
        return re.sub(" +", " ", f"{self(statement.lhs)} {self.relation(statement)} {self(statement.rhs)}")

    def relation(self, statement: Any) -> str:
        return (
            self.word(" has the sign of ") if statement.op == "sign" else self.relations.get(statement.op, statement.op)
        )

    def chain_rows(self, steps: tuple[Step, ...]) -> list[Row]:
        """One row for each line of a chain. A link with no reason, such as "> 0", stays on the line before it."""
        links: list[Any] = [step.statement for step in steps]
        if isinstance(links[0], Equivalent):
            rows = [
                Row(self(link.rhs.lhs), "=", self(link.rhs.rhs), (step,), True)
                for link, step in zip(links, steps, strict=True)
            ]
            return [Row(self(links[0].lhs.lhs), "=", self(links[0].lhs.rhs), ()), *rows]
        rows = []
        for link, step in zip(links, steps, strict=True):
            if rows and not step.reason:
                last = rows.pop()
                rows.append(
                    replace(
                        last, right=f"{last.right} {self.relation(link)} {self(link.rhs)}", steps=(*last.steps, step)
                    )
                )
            else:
                rows.append(Row("" if rows else self(link.lhs), self.relation(link), self(link.rhs), (step,)))
        return rows

    def conclusion(self, conclusion: Conclusion) -> list[str]:
        """Each case as a statement, a lone case followed by its decimal value."""
        texts = [self.statement(step) for step in conclusion.cases]
        for k, step in enumerate(conclusion.cases if len(texts) > 1 else ()):
            if isinstance(getattr(step.statement, "value", None), Root):
                texts[k] = self(self.letters.estimate) + self.word(" solves ") + texts[k]
        if conclusion.decimal and isinstance(link := conclusion.decimal.statement, Relation):
            texts[0] += f" {self.relation(link)} {self(link.rhs)}"
        return texts

    def loss(self, formula: Expr) -> str:
        return f"{self.the_loss(formula)} = {self(formula)}"
