"""Which steps of a proof an earlier check has verified already."""

from collections.abc import Mapping

from ..proof.record import Proof, Step, Verdict


def verified_before(proof: Proof, earlier: Proof, verdicts: Mapping[Step, Verdict]) -> dict[Step, Verdict]:
    """A step in symbols stands if it says the same, of the same model and names, under no fewer conditions."""
    new, old = proof.problem, earlier.problem
    is_same = (new.laws, new.sizes, new.scheme, new.digits) == (old.laws, old.sizes, old.scheme, old.digits)
    is_same &= earlier.estimate is None or (new.loss, new.estimand, new.rule) == (old.loss, old.estimand, old.rule)
    is_same &= all(proof.definitions.get(symbol, meaning) == meaning for symbol, meaning in earlier.definitions.items())
    is_same &= {*old.conditions, *earlier.conditions} <= {*new.conditions, *proof.conditions}
    if not is_same or (
        earlier.results
        and (new.find, new.estimand, new.scored, new.risk_loss) != (old.find, old.estimand, old.scored, old.risk_loss)
    ):
        return {}

    def key(step: Step) -> object:
        return None if step.at_data or step.within or step.hypotheses else (step.statement, step.conditions)

    known = {key(step): verdict for step, verdict in verdicts.items() if key(step) and verdict.outcome == "verified"}
    return {step: known[key(step)] for step in proof.steps if key(step) in known}
