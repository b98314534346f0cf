"""Each result that `find` can name, beyond the posterior and the estimator."""

from ...model.problem import kind_of
from ...notation.nodes import covariates_in
from ...proof.record import Result
from ...refusal import Refusal
from .credible import hpd, interval
from .invariance import invariance
from .limit import limit
from .minimax import minimax
from .normality import asymptotic_variance
from .predictive import predictive
from .risk import bayes_risk, bias, posterior_risk, risk
from .scored import mle
from .study import Study

_OF_THE_SAMPLE = {
    "bias": bias,
    "risk": risk,
    "bayes_risk": bayes_risk,
    "minimax": minimax,
    "limit": limit,
    "asymptotic_variance": asymptotic_variance,
}


_WITH_AN_ARGUMENT = {"invariance": invariance, "interval": interval, "hpd": hpd}


def further_results(study: Study) -> dict[str, Result]:
    problem, results = study.problem, {}
    for name in dict.fromkeys(problem.find):
        if name in _OF_THE_SAMPLE:
            is_plain = not problem.covariates and not problem.scheme
            is_life_test = problem.scheme and problem.scheme.failed == 1 and name in ("bias", "risk", "bayes_risk")
            is_life_test = is_life_test and not covariates_in(study.likelihood.density)
            if problem.hierarchy or problem.more or problem.is_general or not (is_plain or is_life_test):
                message = (
                    f"{name} is derived for one parameter, a particular loss, and observations that are all alike."
                )
                raise Refusal("unsolved", message, "find")
            results[name] = _OF_THE_SAMPLE[name](study)
        elif name in ("posterior_risk", "mle"):
            results[name] = mle(study) if name == "mle" else posterior_risk(study)
        elif kind_of(name) == "predictive":
            results[name] = predictive(study, problem.predicted.get(name))
        elif name in problem.arguments:
            results[name] = _WITH_AN_ARGUMENT[kind_of(name)](study, problem.arguments[name])
    return results
