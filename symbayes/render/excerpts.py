"""Parts of a proof that can stand alone: the question, the answers, and what follows a posterior shown before."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

import sympy as sp
from sympy import Tuple

from ..model.problem import kind_of
from ..notation.nodes import Compare, Mode, NoValue, free
from ..proof.record import Block, Heading, Proof, Prose, Result, Text, expressions_in, spelt_out, steps_in
from ..proof.statements import Distributed, Given
from ..proof.writer import Writer, listing, text

_MOST_ROWS_LISTED = 30
_ASKED = {
    "posterior": "the posterior distribution",
    "estimator": "the Bayes estimator",
    "posterior_risk": "the posterior expected loss",
    "mle": "the maximum-likelihood estimator",
    "predictive": "the predictive distribution",
    "interval": "the equal-tailed credible interval",
    "hpd": "the highest-density credible set",
    "bias": "the bias",
    "risk": "the risk",
    "bayes_risk": "the Bayes risk",
    "minimax": "a minimax estimator",
    "limit": "the limit in probability",
    "asymptotic_variance": "the asymptotic variance",
    "invariance": "whether the estimate is invariant",
}


def _until_a_heading(blocks: Sequence[Block]) -> tuple[Block, ...]:
    return tuple(takewhile(lambda block: not isinstance(block, Heading), blocks))


def _asked(proof: Proof, name: str) -> Text:
    problem, kind = proof.problem, kind_of(name)
    words = _ASKED[kind] if problem.given or kind != "estimator" else "the best estimate"
    words = "the minimax estimate" if kind == "estimator" and problem.rule == "minimax" else words
    if law := problem.predicted.get(name):
        return text("{} of {}, which is {} given {}", words, law.variable, law, problem.parameter)
    if name in problem.arguments:
        return text("{} {} {}", words, "under" if kind == "invariance" else "of level", problem.arguments[name])
    return (words,)


def _numbers(proof: Proof) -> Text:
    """The values, and the observations; of a long sample, its statistics."""
    problem = proof.problem
    given: list[object] = [Compare(symbol, "=", value) for symbol, value in problem.numbers.items()]
    given += [Compare(problem.parameter, "=", problem.truth)] if problem.truth is not None else []
    is_short = all(sum(records.counts.values()) <= _MOST_ROWS_LISTED for records in problem.records.values())
    statistics = [
        (spelt_out(s, proof.statistics, ()), value)
        for s in proof.statistics
        if (value := proof.numbers.get(s)) is not None
    ]
    if statistics and not (problem.records and is_short):
        given += [Compare(meaning, "=", value) for meaning, value in statistics]
    opening = text(" Take {}.", listing(given)) if given else ()
    for x, records in problem.records.items() if is_short or not statistics else ():
        for k, column in enumerate(records.columns if problem.sizes[x] != 1 else records.columns[1:]):
            values = listing(sp.Rational(row[k + (problem.sizes[x] == 1)]) for row in sorted(records.rows))
            opening = text("{} The values of {} are {}.", opening, column, values)
    return opening


def question(proof: Proof) -> tuple[Block, ...]:
    problem, writer = proof.problem, Writer()
    names = [name for name in problem.find if problem.likelihood or name != "posterior"] or ["posterior"]
    writer.blocks = list(proof.statement)
    writer.say("Find {}.{}", listing(_asked(proof, name) for name in names), _numbers(proof))
    if isinstance(problem.scored, Mode):
        writer.say("The estimator to score is that of maximum likelihood.")
    elif problem.scored is not None:
        writer.say("The estimator to score is {}.", problem.scored)
    if problem.risk_loss:
        writer.say("Measure the risk by {}.", problem.risk_loss(problem.estimand, problem.estimate))
    return tuple(writer.blocks)


def solution(proof: Proof) -> tuple[Block, ...]:
    """The body after the statement, whose last paragraph it may have continued."""
    last, *rest = proof.body[len(proof.statement) - 1 :]
    stated = proof.statement[-1]
    more = last.text[len(stated.text) + 1 :] if isinstance(last, Prose) and isinstance(stated, Prose) else ()
    return *[Prose(more)] * bool(more), *rest


def _with_definitions(proof: Proof, blocks: Sequence[Block]) -> tuple[Block, ...]:
    """Preceded by the definition of each name that they use."""
    own = {step for block in blocks for step in steps_in(block)}
    used, steps = set(free(Tuple(*expressions_in(blocks)))), []
    for step in reversed(proof.steps):
        if isinstance(given := step.statement, Given) and given.lhs.as_base_exp()[0] in used & set(proof.definitions):
            used |= free(given.rhs)
            steps += [step] * (step not in own)
    opening = [Prose(text("Write {}.", listing(reversed(steps))))] if steps else []
    return *opening, *blocks


def _posterior(proof: Proof) -> list[Block]:
    steps = (s for block in proof.body for s in steps_in(block) if isinstance(s.statement, Distributed))
    step = next((step for step in steps if not (step.at_data or step.within)), None)
    return [Prose(text("The posterior is {}.", step))] if step and proof.problem.likelihood and proof.estimate else []


def _answer(proof: Proof, name: str, result: Result) -> Prose:
    words = _asked(proof, kind_of(name)) if name in proof.problem.predicted else _asked(proof, name)
    subject = (words[0][0].upper() + words[0][1:], *words[1:])
    value = result.particular if result.number is not None else result.general
    if value.is_Boolean:
        return Prose(text("The estimate is {}invariant under {}.", "not " * (not value), proof.problem.arguments[name]))
    if isinstance(value, NoValue):
        return Prose(text("{} is not found.", subject))
    usual = {c for law in proof.problem.likelihoods for c in law.constraints} | set(proof.problem.conditions)
    needs = [c for c in result.conditions if result.number is None and c not in usual]
    shown = (result.law if result.law.family else result.law.density) if result.law else value
    return Prose(text("{} is {}{}.", subject, shown, text(" if {}", listing(needs)) if needs else ()))


def answers(proof: Proof) -> tuple[Block, ...]:
    further = [_answer(proof, name, result) for name, result in proof.results.items()]
    blocks = [*_posterior(proof), *_until_a_heading(proof.result), *further]
    renamed = proof.letters.estimand != proof.problem.estimand
    meaning = [Prose(text("Write {} for {}.", proof.problem.estimand, proof.letters.estimand))] * renamed
    return *meaning, *_with_definitions(proof, blocks)


def _sections(blocks: Sequence[Block]) -> list[list[Block]]:
    sections: list[list[Block]] = [[]]
    for block in blocks:
        sections += [[]] * isinstance(block, Heading)
        sections[-1].append(block)
    return sections


def _says(section: list[Block]) -> list[object]:
    return [step.statement for block in section for step in steps_in(block)]


def continuing(proof: Proof, posterior: Proof) -> Proof:
    """Without the sections that only derive this posterior once more."""
    if proof.estimate is None:
        own = _sections(proof.result)[1:]
        return replace(proof, body=_with_definitions(proof, [block for each in own for block in each[1:]]), result=())
    opening, *sections = _sections(proof.body)
    known = [_says(section) for section in _sections(posterior.body)]
    rest = [block for section in sections if _says(section) not in known for block in section]
    if all(_says(section) not in known for section in sections):
        return proof
    recalled = _with_definitions(proof, [*_posterior(proof), *rest, *proof.result])
    return replace(proof, body=(*opening, *recalled[: len(recalled) - len(proof.result)]))
