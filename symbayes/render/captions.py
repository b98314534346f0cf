"""What each figure shows, for the documents that include it."""

from ..proof.record import Proof, Text
from ..proof.writer import text


def default_figure(proof: Proof) -> str:
    problem = proof.problem
    if proof.curves and (proof.setting is None or problem.truth is not None):
        return next(iter(proof.curves))
    has_window = problem.loss.half_width is not None and not (problem.prior.is_discrete or problem.prior.atoms)
    return "window" if has_window and problem.estimand == problem.parameter else "posterior"


def caption(proof: Proof, name: str) -> Text:
    problem = proof.problem
    if name == "window":
        return text(
            "A horizontal chord as wide as the window joins two points of equal density, and its midpoint {} "
            "solves the first-order condition. The best window holds the shaded mass.",
            problem.estimate,
        )
    if name == "path":
        return (
            "The solutions of the first-order condition. "
            "As the window shrinks they tend to turning points of the density.",
        )
    if name == "risk":
        return text("The risk against the true value of {}.", problem.parameter)
    if name == "consistency":
        return text("The chance of a miss against the sample size {}.", problem.size)
    if name == "loss":
        return text("The expected loss against the estimate {}, with the candidates marked.", problem.estimate)
    shown = "prior and the posterior" if problem.likelihood else "distribution"
    is_marked = problem.wants_estimator and problem.estimand == problem.parameter
    return text("The {} of {}{}.", shown, problem.parameter, ", with the estimate marked" * is_marked)
