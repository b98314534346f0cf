"""A proof as plain data, which `--format json` prints. Formulas are in the problem language."""

from dataclasses import replace
from typing import Any

import sympy as sp
from mpmath.libmp import to_str
from sympy import Expr

from ..model.laws import Law
from ..notation.functions import substitute
from ..notation.language import LanguagePrinter
from ..notation.nodes import Accumulation, Cdf, Expectation, Interval, NoValue, Root, Ties, contains
from ..numeric.setting import with_explicit_means
from ..proof.record import Estimate, Proof, Result, Step, Verdict, spelt_out
from .claims import claim_entry
from .latex_math import LatexPrinter
from .summary import Verdicts
from .unicode_math import UnicodePrinter

FORMAT_VERSION = 1


def digits_of(numbers: Expr, digits: int) -> tuple[list[str], list[list[str]]]:
    """The minimisers as decimal text: the single points, and the intervals."""

    def text(value: Expr) -> str:
        if not value.is_Float:
            return str(value)
        return str(to_str(value._mpf_, digits, min_fixed=-7, max_fixed=digits)).replace(".0e", "e").removesuffix(".0")

    items = numbers.args if isinstance(numbers, Ties) else (numbers,)
    intervals = [[text(end) for end in item.args[:2]] for item in items if isinstance(item, Interval)]
    return [text(item) for item in items if not isinstance(item, Interval)], intervals


class _Report:
    def __init__(self, proof: Proof) -> None:
        self.proof = proof
        self._language = LanguagePrinter(replace(proof.letters, prefers_decimals=False))
        self._latex, self._unicode = LatexPrinter(proof.letters), UnicodePrinter(proof.letters)

    def written(self, expr: Expr) -> str:
        floats = {part: sp.Float(part, self.proof.problem.digits) for part in expr.atoms(sp.Float)}
        return self._language(substitute(expr, floats))

    def distribution(self, law: Law) -> dict[str, Any]:
        def spelt(expr: Expr) -> Expr:
            return self.explicit(self.proof.spelt_out(expr))

        return {
            "variable": law.variable.name,
            "family": law.family,
            "parameters": {name: self.written(spelt(value)) for name, value in law.arguments},
            "density": self.written(spelt(law.density)),
            "support": [self.written(spelt(end)) for end in (law.lower, law.upper)],
        }

    def formula(self, cases: tuple[tuple[Expr, tuple[Expr, ...]], ...]) -> str | None:
        """None unless every case has a closed form."""
        unevaluated = () if self.proof.problem.is_general else (Expectation,)
        cases = tuple((self.proof.spelt_out(value), conditions) for value, conditions in cases)
        if not cases or any(
            contains(v, (Root, Accumulation, Cdf, Interval, Ties, *unevaluated)) or v.is_Float for v, _ in cases
        ):
            return None
        if len(cases) == 1:
            return self.written(cases[0][0])
        rows = (
            f"({self.written(value)}, {' and '.join(map(self.written, conditions))})" for value, conditions in cases
        )
        return f"piecewise({', '.join(rows)})"

    def estimator(self, estimate: Estimate) -> dict[str, Any]:
        values, intervals = (
            ([], []) if estimate.numbers is None else digits_of(estimate.numbers, self.proof.problem.digits)
        )
        return {
            "formula": self.formula(estimate.particular),
            "general": self.formula(estimate.general),
            "cases": [
                {
                    "value": self.written(self.proof.spelt_out(v)),
                    "conditions": [self.written(self.proof.spelt_out(c)) for c in when],
                }
                for v, when in estimate.general
            ],
            "equation": None if estimate.equation is None else self.written(self.proof.spelt_out(estimate.equation)),
            "values": values,
            "intervals": intervals,
        }

    def further(self, result: Result) -> dict[str, Any]:
        if result.general.is_Boolean:
            return {"holds": bool(result.general)}
        if result.law:
            return self.distribution(result.law)
        if result.is_set:
            return self.credible(result)
        formulas = [
            None if isinstance(v, NoValue) else self.formula(((self.explicit(v), ()),))
            for v in (result.particular, result.general)
        ]
        return {
            "formula": formulas[0],
            "general": formulas[1],
            "expression": None
            if isinstance(result.general, NoValue)
            else self.written(self.explicit(self.proof.spelt_out(result.general))),
            "conditions": [self.written(self.proof.spelt_out(condition)) for condition in result.conditions],
            "values": [] if result.number is None else digits_of(result.number, self.proof.problem.digits)[0],
        }

    def credible(self, result: Result) -> dict[str, Any]:
        ends = result.general.args[:2] if isinstance(result.general, Interval) else ()
        formulas = [self.formula(((end, ()),)) for end in ends]
        return {
            "general": formulas if formulas and all(formulas) else None,
            "conditions": [self.written(self.proof.spelt_out(condition)) for condition in result.conditions],
            "intervals": [] if result.number is None else digits_of(result.number, self.proof.problem.digits)[1],
        }

    def explicit(self, expr: Expr) -> Expr:
        return with_explicit_means(expr, self.proof.averaged)

    def step(self, step: Step, verdict: Verdict | None) -> dict[str, Any]:
        entry = {
            "latex": self._latex.statement(step),
            "rule": step.rule,
            "reason": "".join(item if isinstance(item, str) else self._unicode.piece(item) for item in step.reason),
            "conditions": [self.written(condition) for condition in step.conditions],
            "verdict": verdict.outcome if verdict else "unchecked",
            "digits": verdict and verdict.digits,
            "points": verdict.points if verdict else 0,
        }
        if verdict is None or verdict.note:
            entry["note"] = verdict.note if verdict else "checking was turned off"
        return entry | ({"counterexample": dict(verdict.counterexample)} if verdict and verdict.counterexample else {})


def report(proof: Proof, verdicts: Verdicts | None) -> dict[str, Any]:
    writer, problem, estimate = _Report(proof), proof.problem, proof.estimate
    statistics = {s.name: writer.written(spelt_out(s, proof.statistics, ())) for s in proof.statistics}
    statistics |= {x.name: f"sum({x})" for x, size in problem.sizes.items() if size == 1}
    conditions = [*proof.conditions, *(estimate.general[0][1] if estimate and len(estimate.general) == 1 else ())]
    return {
        "format": FORMAT_VERSION,
        "title": problem.title,
        "statistics": statistics,
        "names": {s.name: writer.written(v) for s, v in proof.definitions.items() if s not in proof.statistics},
        "conditions": [writer.written(spelt_out(proof.spelt_out(c), proof.statistics, ())) for c in conditions],
        "results": ({"posterior": writer.distribution(proof.posterior)} if proof.result else {})
        | ({"estimator": writer.estimator(estimate)} if estimate else {})
        | {name: writer.further(result) for name, result in proof.results.items()},
        "claims": {each.claim.result: claim_entry(proof, each) for each in proof.judgements},
        "steps": [writer.step(step, verdicts and verdicts[step]) for step in proof.steps],  # type: ignore[arg-type]
        "verdict": proof.verdict(verdicts),
    }
