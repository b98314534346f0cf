"""The judgement of each claim, as text for a document and as plain data."""

from dataclasses import replace
from typing import Any

from sympy import Expr, Symbol
from sympy.logic.boolalg import BooleanAtom

from ..model.claims import Claim
from ..model.laws import Law
from ..notation.language import LanguagePrinter
from ..notation.nodes import Accumulation, Compare, Expectation, Interval, MeanGiven, Mode, Root, Ties, contains, free
from ..proof.record import Block, Heading, Judgement, Proof, Prose, Text, Verdict, spelt_out
from ..proof.writer import listing, text
from .unicode_math import UnicodePrinter


def _example(verdict: Verdict) -> Text:
    values = {name: value.replace("-", "−") for name, value in verdict.counterexample.items()}
    claimed, true = values.pop("claimed", None), values.pop("true", None)
    places = [text("{} = {}", Symbol(name), f"({value})" if ", " in value else value) for name, value in values.items()]
    if not (places or claimed):
        return (f"{verdict.note.capitalize()}.",)
    opening = text("At {}", listing(places)) if places else ("For these numbers",)
    if claimed is None or true is None:
        return text("{}, {}.", opening, verdict.note)
    return text("{}, it gives {} where the true value is {}.", opening, claimed, true)


def _right_answer(proof: Proof, claim: Claim) -> Text:
    if claim.result == "posterior":
        law = proof.general_posterior or proof.posterior
        if not law.family:
            return ()
        arguments = {name: spelt_out(proof.spelt_out(value), proof.statistics, ()) for name, value in law.arguments}
        return text(" The posterior is {}.", replace(law, arguments=tuple(arguments.items())))
    right = right_formula(proof, claim)
    return () if right is None else text(" The right formula is {}.", right)


def right_formula(proof: Proof, claim: Claim) -> Expr | None:
    """In the user's own symbols, where there is one formula."""
    if claim.result in proof.results:
        cases = [proof.results[claim.result].general]
    else:
        cases = [value for value, _ in proof.estimate.general] if proof.estimate and claim.result == "estimator" else []
    if (
        len(cases) != 1
        or cases[0].is_Boolean
        or contains(cases[0], (Root, Accumulation, Expectation, MeanGiven, Mode, Ties, Interval))
    ):
        return None
    return spelt_out(proof.spelt_out(cases[0]), proof.statistics, proof.problem.names)


def _proviso(proof: Proof, claim: Claim) -> list[Expr]:
    """What the points were held to, beyond the problem's assumptions and whatever has a number."""
    own = proof.results[claim.result].finite_if if claim.result in proof.results else ()
    needs = proof.conditions if claim.result == "estimator" else own
    spelt = (proof.spelt_out(each) for each in needs if isinstance(each, Compare))
    return [each for each in spelt if not free(each) <= set(proof.numbers)]


def claim_blocks(proof: Proof) -> list[Block]:
    blocks: list[Block] = [Heading("Claims")] if proof.judgements else []
    for each in proof.judgements:
        claim, verdict = each.claim, each.verdict
        value = claim.value.density if isinstance(claim.value, Law) and not claim.value.is_normalised else claim.value
        value = str(value).lower() if isinstance(value, BooleanAtom) else value
        kind = (
            "kernel of the posterior"
            if isinstance(claim.value, Law) and value is not claim.value
            else claim.result.replace("_", " ")
        )
        sentence = text("The claimed {}, {}, is {}", kind, value, verdict.outcome)
        if verdict.outcome == "refuted":
            slip = text(" The slip: {}.", each.slip) if each.slip else ()
            sentence = text("{}. {}{}{}", sentence, _example(verdict), slip, _right_answer(proof, claim))
        else:
            points = "one point" if verdict.points == 1 else f"{verdict.points} points"
            how = f": {verdict.note}" if verdict.note else f" to {verdict.digits} digits at {points}"
            needs = _proviso(proof, claim) if verdict.outcome == "verified" and not verdict.note else []
            sentence = text("{}{}{}.", sentence, how, text(", provided that {}", listing(needs)) if needs else ())
        blocks.append(Prose(sentence))
    return blocks


def claim_entry(proof: Proof, judgement: Judgement) -> dict[str, Any]:
    verdict, words = judgement.verdict, UnicodePrinter(proof.letters)
    entry: dict[str, Any] = {"verdict": verdict.outcome, "digits": verdict.digits, "points": verdict.points}
    entry |= {"note": verdict.note} if verdict.note else {}
    if verdict.outcome == "refuted":
        right = right_formula(proof, judgement.claim)
        slip = "".join(item if isinstance(item, str) else words.piece(item) for item in judgement.slip)
        entry |= {"counterexample": dict(verdict.counterexample), "slip": slip or None}
        entry["right"] = (
            None if right is None else LanguagePrinter(replace(proof.letters, prefers_decimals=False))(right)
        )
    return entry
