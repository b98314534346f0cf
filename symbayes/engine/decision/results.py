"""Each result that `find` can name, beyond the posterior and the estimator."""

from ...proof.record import Result
from ...refusal import Refusal
from .invariance import invariance
from .limit import limit
from .minimax import minimax
from .normality import asymptotic_variance
from .risk import bayes_risk, bias, posterior_risk, risk
from .study import Study

_OF_THE_SAMPLE = {
    "bias": bias,
    "risk": risk,
    "bayes_risk": bayes_risk,
    "minimax": minimax,
    "limit": limit,
    "asymptotic_variance": asymptotic_variance,
}


def further_results(study: Study) -> dict[str, Result]:
    problem, results = study.problem, {}
    for name in dict.fromkeys(problem.find):
        if name in _OF_THE_SAMPLE:
            if problem.hierarchy or problem.is_general:
                raise Refusal("unsolved", f"{name} is derived for one parameter and a particular loss.", "find")
            results[name] = _OF_THE_SAMPLE[name](study)
        elif name == "posterior_risk":
            results[name] = posterior_risk(study)
        elif name.startswith("invariance"):
            results[name] = invariance(study, problem.arguments[name])
    return results
