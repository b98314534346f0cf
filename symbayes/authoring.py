"""Users' own proofs, built with the engine's chain builder and judged by the same checker."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sympy import Dummy, Expr, Symbol

from .algebra.facts import Facts
from .api import Derivation
from .engine import rules
from .engine.opening import letters_for, state_law
from .engine.slutsky import converging, slutsky
from .engine.work import Work
from .model.laws import FAMILIES
from .model.losses import NAMED_LOSSES
from .model.problem import Problem, fresh_symbol
from .notation.functions import substitute
from .notation.language import written
from .notation.nodes import (
    INFINITY,
    ONE,
    ZERO,
    Accumulation,
    Compare,
    Converges,
    Expectation,
    IsInteger,
    Series,
    Variance,
    free,
    parts,
)
from .proof import record
from .proof.record import Step
from .proof.statements import Given, Tends
from .proof.writer import ChainBuilder, Link, listing, text
from .read.formula import Vocabulary
from .read.laws import parse_law, starts_with_a_law
from .read.problem import new_symbol, read_digits
from .read.proof_language import ProofParser
from .read.values import read_table, source_of
from .refusal import Refusal
from .verify.checker import check

_RELATIONS = {"=": "=", "<": "<", "<=": "<=", ">": ">", ">=": ">=", "≤": "<=", "≥": ">=", "<=>": "iff", "⇔": "iff"}
_FORMULA = re.compile(r"\$(?!\s)([^$]+)(?<!\s)\$(?!\d)")  # not the dollars of "$5 or $6"
Texts = str | Iterable[str]


@dataclass(frozen=True)
class Line:
    """What a user's own rule is given: the last line of a chain."""

    expr: Expr
    parse: Callable[[str], Expr]

    def replace(self, old: str, new: str) -> Expr:
        """The line with one subexpression in place of another."""
        if self.parse(old) not in parts(self.expr):
            raise Refusal("bad-input", f"the line does not contain {old}.")
        return substitute(self.expr, {self.parse(old): self.parse(new)})


def rule(reason: str, relation: str = "=") -> Callable[[Callable[..., Any]], Callable[..., Link]]:
    """Make a rule for `Chain.apply` of a function from a `Line` to the next line, as text or as an expression."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Link]:
        def applied(line: Line, *arguments: Any) -> Link:
            result = function(line, *arguments)
            value = line.parse(result) if isinstance(result, str) else result
            return Link(_relation(relation), value, function.__name__, (reason,))

        return applied

    return decorate


def _relation(sign: str) -> str:
    if sign not in _RELATIONS:
        raise Refusal("bad-input", f"{sign!r} is not a relation. Use one of = < <= > >=, or <=> between equations.")
    return _RELATIONS[sign]


class Proof:
    """A document of text and chains about one random variable, or about none.

    In text and reasons, a formula between dollar signs is typeset. Nothing else in them is interpreted.
    """

    def __init__(
        self,
        title: str,
        law: str | None = None,
        assume: Texts = (),
        let: Mapping[str, str] | None = None,
        digits: int = 50,
        seconds: float = 120,
    ) -> None:
        self._vocabulary, self._law = Vocabulary(), None
        given = None
        if law is not None:
            declared = parse_law(source_of("law", law), self._vocabulary, is_likelihood=False)
            self._law, given = declared.law, declared.given
        prior = self._law or FAMILIES["Uniform"].law(Dummy("u"), {"lower": ZERO, "upper": ONE})
        self._density = prior.arbitrary.letter if prior.arbitrary else "f"
        self._names: dict[Symbol, Expr] = {}
        for name, meaning in read_table("let", let or {}).items():
            value = self._parse(meaning)
            self._names[new_symbol("let", name, self._vocabulary)] = value
        self._problem = Problem(
            prior=prior,
            likelihood=None,
            loss=NAMED_LOSSES["squared"].loss(),  # a proof has no loss and no estimate; these are never used
            estimand=prior.variable,
            estimate=Dummy("d"),
            given=given,
            assumptions=self._conditions(assume),
            find=(),
            is_own_proof=True,
            title=title,
            digits=read_digits(digits),
            seconds=seconds,
        )
        self._work = Work(self._problem)
        self._supposed: tuple[Expr, ...] = ()  # what the limiting laws need
        self._items: list[record.Block | Chain] = []

    def _parser(self, formula: str) -> ProofParser:
        return ProofParser(source_of("formula", formula), self._vocabulary, self._law, self._density)

    def _parse(self, formula: str) -> Expr:
        """A formula, or a single comparison."""
        parser = self._parser(formula)
        value = parser.formula()
        if op := parser.accept("=", "<", "<=", ">", ">=", "!="):
            value = Compare(value, op.text, parser.formula())
        parser.finish()
        return value

    def _conditions(self, texts: Texts) -> tuple[Expr, ...]:
        found: list[Expr] = []
        for each in [texts] if isinstance(texts, str) else texts:
            parser = self._parser(each)
            while not found or parser.next.kind != "end":
                found += parser.conditions()
                parser.accept(",")
        return tuple(found)

    def _text(self, words: str) -> record.Text:
        pieces = _FORMULA.split(words)
        return tuple(self._parse(piece) if index % 2 else piece for index, piece in enumerate(pieces) if piece)

    def heading(self, title: str) -> None:
        self._items.append(record.Heading(title))

    def say(self, words: str) -> None:
        """Add a sentence. It is not checked."""
        self._items.append(record.Prose(self._text(words)))

    def chain(self, start: str, assume: Texts = (), solve_for: str | None = None) -> Chain:
        """Start a chain from an expression, or from an equation in the variable `solve_for`."""
        first = self._parse(start)
        if isinstance(first, Compare) != (solve_for is not None) or (solve_for is not None and first.op != "="):
            raise Refusal("bad-input", "start from an expression, or from an equation together with solve_for.")
        chain = Chain(self, first, self._conditions(assume), self._parse(solve_for) if solve_for else None)
        self._items.append(chain)
        return chain

    def suppose(self, sequence: str, limit: str) -> Step:
        """A sequence of random variables that tends to a constant in probability, or to a named law in distribution."""
        source = source_of("limit", limit)
        if starts_with_a_law(source, self._vocabulary):
            name = fresh_symbol(("Z", "W", "V"), self._vocabulary.symbols.values())
            law = parse_law(source_of("limit", f"{name} ~ {limit}"), self._vocabulary, is_likelihood=False).law
            self._supposed += law.constraints
            step = Step(Tends(self._parse(sequence), law.variable, law), "supposition")
        else:
            step = Step(Tends(self._parse(sequence), self._parse(limit)), "supposition")
        self._items.append(record.Prose(text("Suppose that {}.", step)))
        return step

    def slutsky(self, first: Step, op: str, second: Step) -> Step:
        """Combine two limits by +, -, * or /. At least one is a constant, and a denominator's is not 0."""
        step, nonzero = slutsky(first, op, second)
        limit = converging(second).limit
        if nonzero and not self._work.facts.given(*self._supposed).is_nonzero(limit):
            raise Refusal("bad-input", f"Slutsky's theorem needs {written(limit)} != 0. Add that to `assume`.")
        result = converging(step)
        where = (
            text(", where {} is {}", result.law.variable, result.law)
            if result.law and result.limit != result.law.variable
            else ()
        )
        opening = text("Since {}, ", nonzero) if nonzero else ("Then ",)
        self._items.append(record.Prose(text("{}{} gives {}{}.", opening, step.rule, step, where)))
        return step

    def check(self) -> Derivation:
        """Judge every step. The result prints, saves and reports as a derivation does."""
        blocks = [item.block if isinstance(item, Chain) else item for item in self._items]
        blocks = [block for block in blocks if not isinstance(block, record.Chain) or block.steps]
        steps: list[Any] = [
            step for block in blocks for step in record.steps_in(block) if not isinstance(step.statement, Tends)
        ]
        used = [*self._names.values(), *(e for s in steps for e in (s.statement.lhs, s.statement.rhs, *s.conditions))]
        work = Work(self._with_constants_of(used))
        moments = self._moments(used, work.problem)
        self._write_opening(work, bool(moments))
        for block in blocks:
            if isinstance(block, record.Prose):
                work.writer.say("{}", block.text)
            else:
                work.writer.blocks.append(block)
        bound = tuple(part.args[1] for expr in used for part in parts(expr) if isinstance(part, Accumulation))
        letters = letters_for(work)
        proof = record.Proof(
            problem=work.problem,
            letters=replace(
                letters, density=self._density, bound=bound, order=tuple(dict.fromkeys(bound + letters.order))
            ),
            title=self._text(work.problem.title or ""),
            body=tuple(work.writer.blocks),
            result=(),
            definitions=self._names,
            statistics={},
            conditions=moments,
            posterior=work.problem.prior,
            estimate=None,
            numbers={},
        )
        return Derivation(proof, check(proof))

    def _with_constants_of(self, exprs: list[Expr]) -> Problem:
        """The setting, once all its symbols are known. One that is a limit of a sum is an integer."""
        problem = self._problem
        symbols = frozenset().union(*map(free, exprs)) - set(self._names)
        limits = (end for expr in exprs for part in parts(expr) if isinstance(part, Series) for end in part.args[2:])
        counts = (IsInteger(end) for end in dict.fromkeys(limits) if end in symbols)
        return replace(
            problem,
            assumptions=(
                *problem.assumptions,
                *(c for c in self._supposed if free(c) and free(c) <= symbols),
                *(count for count in counts if count not in problem.conditions),
            ),
            order=tuple(self._vocabulary.symbols.values()),
            others=symbols,
            names=self._names,
            prefers_decimals=self._vocabulary.has_decimals,
        )

    def _write_opening(self, work: Work, assumes_moments: bool) -> None:
        if self._law is not None:
            state_law(work)
        if self._names:
            work.writer.say(
                "Write {}.", listing(record.Step(Given(*pair), "definition") for pair in self._names.items())
            )
        if work.problem.assumptions:
            work.writer.say("Assume that {}.", listing(work.problem.assumptions))
        if assumes_moments:
            work.writer.say("Every expectation below is assumed to be finite.")

    def _moments(self, exprs: list[Expr], problem: Problem) -> tuple[Expr, ...]:
        """A theorem about any density is about those for which its expectations exist."""
        means = [
            part
            for expr in exprs
            for part in parts(expr)
            if type(part) in (Expectation, Variance) and free(part) <= problem.others | set(self._names)
        ]
        return tuple(map(Converges, dict.fromkeys(means))) if problem.prior.arbitrary else ()


class Chain:
    """Each method adds one line and returns the chain."""

    def __init__(self, proof: Proof, start: Expr, conditions: tuple[Expr, ...], unknown: Symbol | None) -> None:
        self._proof, self._law = proof, proof._problem.prior
        self._facts: Facts = proof._work.facts.given(*conditions)
        ends = {"<": INFINITY, ">": -INFINITY}
        for condition in (*proof._problem.assumptions, *conditions):
            if isinstance(condition, Compare) and unknown in (condition.lhs, condition.rhs) and condition.op[0] in ends:
                is_left = condition.lhs == unknown
                ends["<>"[(condition.op[0] == "<") != is_left]] = condition.rhs if is_left else condition.lhs
        self._builder = ChainBuilder(
            start, conditions, span=None if unknown is None else (unknown, ends[">"], ends["<"])
        )

    @property
    def block(self) -> record.Chain:
        return record.Chain(tuple(self._builder.steps))

    def _add(self, link: Link) -> Chain:
        if (link.op == "iff") != isinstance(self._builder.last, Compare) or (link.op == "iff") != isinstance(
            link.value, Compare
        ):
            raise Refusal("bad-input", "equations are joined by <=>, and expressions by = < <= > >=.")
        self._builder.add(link)
        return self

    def then(self, relation: str, line: str, reason: str = "") -> Chain:
        """State the next line yourself."""
        return self._add(Link(_relation(relation), self._proof._parse(line), "stated", self._proof._text(reason)))

    def apply(self, own_rule: Callable[..., Link], *arguments: Any) -> Chain:
        """Apply a rule made with `symbayes.rule`."""
        link = own_rule(Line(self._builder.last, self._proof._parse), *arguments)
        return self._add(replace(link, reason=self._proof._text(link.reason[0])))

    def linearity(self) -> Chain:
        """Take expectations, integrals and sums apart, term by term."""
        return self._add(rules.linearity(self._builder.last, self._facts))

    def as_integral(self, variable: str | None = None) -> Chain:
        """Write the expectations as one integral against the density, by default over y for a variable Y."""
        names = (self._law.variable.name.lower(), "t", "u")
        taken = (self._law.variable, *free(self._builder.last))
        name = variable or fresh_symbol(names, taken).name
        return self._add(rules.as_integral(self._builder.last, self._law, self._proof._vocabulary.symbol(name)))

    def split(self, *points: str) -> Chain:
        """Split the integrals at these points, given in rising order."""
        return self._add(
            rules.split(self._builder.last, self._facts, self._law, [self._proof._parse(x) for x in points])
        )

    def bound(self, at: str) -> Chain:
        """Bound a monotone integrand by its value at this limit of its integral."""
        return self._add(rules.bound(self._builder.last, self._facts, self._law, self._proof._parse(at)))

    def drop(self, lower: str, upper: str) -> Chain:
        """Leave out the integral over this range, whose sign must be known."""
        return self._add(rules.drop(self._builder.last, self._facts, *map(self._proof._parse, (lower, upper))))

    def leibniz(self) -> Chain:
        """Carry out diff(...) of an integral or an expectation."""
        return self._add(rules.leibniz(self._builder.last, self._facts))

    def substitute(self, change: str) -> Chain:
        """Change the variable of integration, as in substitute("u = b*x")."""
        equation = self._proof._parse(change)
        if not (isinstance(equation, Compare) and equation.op == "=" and equation.lhs.is_Symbol):
            raise Refusal("bad-input", 'write the new variable on the left, as in "u = b*x".')
        return self._add(rules.change_variable(self._builder.last, self._facts, equation.lhs, equation.rhs))

    def by_parts(self, u: str, v: str) -> Chain:
        """Integrate u·v′ by parts."""
        return self._add(rules.by_parts(self._builder.last, self._facts, self._proof._parse(u), self._proof._parse(v)))

    def evaluate(self) -> Chain:
        """Put in the integrals that have a closed form."""
        return self._add(rules.evaluate(self._builder.last, self._facts))

    def take_logarithms(self) -> Chain:
        return self._add(rules.take_logarithms(self._builder.last, self._facts))

    def simplify(self) -> Chain:
        return self._add(rules.simplify(self._builder.last, self._facts))
