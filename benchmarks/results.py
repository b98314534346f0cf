"""Each further result against the estimator's own derivation, and `d.function()` against NumPy."""

from functools import partial

import numpy as np
from scipy.special import gammaln
from timing import best_time, ms, table

import symbayes

MODELS = {
    "Poisson": {"prior": "t ~ Gamma(a, b)", "likelihood": "x ~ Poisson(t)"},
    "Bernoulli": {"prior": "t ~ Beta(a, b)", "likelihood": "x ~ Bernoulli(t)"},
    "Normal": {"prior": "t ~ Normal(m, sd=s)", "likelihood": "x ~ Normal(t, 1)"},
}
RESULTS = ("posterior_risk", "bias", "risk", "bayes_risk", "minimax", "invariance(t^3)", "limit")
RESULTS += ("asymptotic_variance", "predictive", "interval(0.9)", "hpd(0.9)")
BY_HAND = {
    "squared": lambda total: (2 + total) / 25,
    "general_entropy(1/2)": lambda total: np.exp(2 * (gammaln(2 + total) - gammaln(1.5 + total))) / 25,
}


def seconds(find):
    works = (
        partial(symbayes.derive, **model, find=find, check=check)
        for check in (False, True)
        for model in MODELS.values()
    )
    return [best_time(work)[0] for work in works]


def main():
    base = seconds("estimator")
    rows = ([f"`{find}`", *(f"{a / b:.1f}×" for a, b in zip(seconds(find), base, strict=True))] for find in RESULTS)
    table(" | ".join(["Result", *MODELS, *(f"{name}, checked" for name in MODELS)]), rows)

    totals, rows = np.random.default_rng(0).poisson(40, 10**6).astype(float), []
    for loss, by_hand in BY_HAND.items():
        f = symbayes.derive(**MODELS["Poisson"], loss=loss, values="a=2, b=5, n=20").function()
        (own, _), (peer, _) = best_time(partial(f, S=totals), 9), best_time(partial(by_hand, totals), 9)
        rows.append([f"`{loss}`", ms(peer), f"{own / peer:.2g}×"])
    table("A million replicates | By hand | `d.function()` against that", rows)
