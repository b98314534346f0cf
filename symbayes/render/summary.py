"""The line in which a document reports its own check."""

from collections.abc import Mapping

from ..proof.record import Proof, Step, Text, Verdict
from ..proof.writer import listing, text

Verdicts = Mapping[Step, Verdict]


def _count(number: int, noun: str) -> str:
    return f"one {noun}" if number == 1 else f"{number} {noun}s"


def _rounded(value: str) -> str:
    return (
        value
        if len(value) < 40 or not value[-1].isdigit() or " " in value
        else f"{value[:36]}...{''.join(value.partition('e')[1:])}"
    )


def check_summary(proof: Proof, verdicts: Verdicts | None) -> Text:
    """Definitions, and equations being solved, assert nothing and are not counted."""
    if verdicts is None:
        return ("Checking was turned off, so no step is verified.",)
    points = [verdict.points for verdict in verdicts.values() if verdict.outcome == "verified"]
    faults = {step: verdict for step, verdict in verdicts.items() if verdict.outcome in ("refuted", "unchecked")}
    summary: Text = ("Nothing was verified.",)
    if points:
        where = _count(points[0], "point") if len(set(points)) == 1 else f"{min(points)} to {max(points)} points"
        steps = (
            f"{len(points)} of {len(points) + len(faults)} steps"
            if faults
            else "both steps"
            if len(points) == 2
            else f"all {len(points)} steps"
        )
        steps, each = (
            "the one step" if len(points) == 1 and not faults else steps,
            " each" * (min(len(points), max(points)) > 1),
        )
        summary = (f"A numerical check verified {steps} to {proof.problem.digits} digits, at {where}{each}.",)
    if theorems := list(dict.fromkeys(verdict.note for verdict in verdicts.values() if verdict.outcome == "cited")):
        summary = text(
            "{} It takes on trust {}.", summary, listing(theorems) if len(theorems) < 2 else "; ".join(theorems)
        )
    for fault in (j for j in proof.judgements if j.verdict.outcome != "verified"):
        summary = text("{} The claimed {} is {}.", summary, fault.claim.result.replace("_", " "), fault.verdict.outcome)
    for step, verdict in faults.items():
        at = ", ".join(f"{name} = {_rounded(value)}" for name, value in verdict.counterexample.items())
        summary = text(
            "{} The step {} is {}: {}.", summary, step, verdict.outcome, verdict.note + f" (at {at})" * bool(at)
        )
    return summary
