"""The line in which a document reports its own check."""

from collections.abc import Mapping

from ..proof.record import Proof, Step, Verdict

Verdicts = Mapping[Step, Verdict]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def check_summary(proof: Proof, verdicts: Verdicts | None) -> str:
    if verdicts is None:
        return "Checking was turned off, so no step is verified."
    verified = [verdict for verdict in verdicts.values() if verdict.outcome == "verified"]
    faults = [(n, v) for n, v in enumerate(verdicts.values(), 1) if v.outcome in ("refuted", "unchecked")]
    given = len(verdicts) - len(verified) - len(faults)
    sentences = ["Nothing was verified."]
    if verified:
        least, most = min(v.points for v in verified), max(v.points for v in verified)
        points = _count(most, "point") if least == most else f"{least} to {most} points"
        share = (
            f"{len(verified)} of {len(verified) + len(faults)} steps"
            if faults
            else f"All {len(verified)} steps"
            if len(verified) > 1
            else "The one step"
        )
        verb = "were" if len(verified) > 1 or faults else "was"
        sentences = [f"{share} {verb} verified numerically to {proof.problem.digits} digits, at {points} each."]
    if given:
        others = (
            f"other {given} are definitions or equations" if given > 1 else "other one is a definition or an equation"
        )
        sentences.append(f"The {others} being solved.")
    for number, verdict in faults:
        at = ", ".join(f"{name} = {value}" for name, value in verdict.counterexample.items())
        rule = proof.steps[number - 1].rule
        sentences.append(
            f"Step {number} ({rule}) is {verdict.outcome}: {verdict.note}" + (f" (at {at})." if at else ".")
        )
    return " ".join(sentences)
