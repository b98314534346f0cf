"""Estimates with no closed form, to 50 digits, beside `mpmath.quad` with `findroot`."""

from functools import partial
from statistics import geometric_mean

import mpmath
from mpmath import exp, inf, log, mpf, quad
from timing import best_time, limited, ms, table

import symbayes

SECONDS = 60
DATA = [mpf(3) / 4, mpf(3) / 2, mpf(9) / 4, 4]
# Prior, likelihood, data, and for the peer the posterior kernel and its range.
MODELS = {
    "gamma": ("Gamma(2, 5)", "Poisson(t)", [1, 0, 1], lambda t: t**3 * exp(-8 * t), (0, inf)),
    "log-normal–Poisson": (
        "LogNormal(0, sd=1)",
        "Poisson(t)",
        [3, 1, 2],
        lambda t: t**5 * exp(-3 * t - log(t) ** 2 / 2),
        (0, inf),
    ),
    "normal–Cauchy": (
        "Normal(0, sd=2)",
        "Cauchy(t, 1)",
        list(map(float, DATA)),
        lambda t: exp(-(t**2) / 8) / mpmath.fprod(1 + (x - t) ** 2 for x in DATA),
        (-inf, inf),
    ),
    "Weibull shape": (
        "Gamma(2, 1)",
        "Weibull(t, 2)",
        list(map(float, DATA)),
        lambda t: t**5 * exp(-t + sum(t * log(mpf(x) / 2) - (mpf(x) / 2) ** t for x in DATA)) if t < 99 else 0,
        (0, inf),
    ),
}
# The slope of the loss below and above the estimate.
LOSSES = {
    "absolute": (lambda t, d: 1, lambda t, d: -1),
    "L(t, d) = (t - d)^4": (lambda t, d: (d - t) ** 3,),
    "L(t, d) = log(1 + (t - d)^2)": (lambda t, d: (d - t) / (1 + (t - d) ** 2),),
}


def plain_mpmath(model, loss):
    *_, kernel, (lower, upper) = MODELS[model]

    def slope(d):
        ends = [lower, d, upper] if len(LOSSES[loss]) > 1 else [lower, upper]
        return sum(quad(lambda t, f=f: f(t, d) * kernel(t), ends[k : k + 2]) for k, f in enumerate(LOSSES[loss]))

    with mpmath.workdps(55):
        mean = quad(lambda t: t * kernel(t), [lower, upper]) / quad(kernel, [lower, upper])
        try:
            return str(mpmath.findroot(slope, (mean, mean * 0.98), solver="secant"))
        except ValueError:
            return None


def ours(model, loss, check):
    prior, likelihood, data, *_ = MODELS[model]
    derivation = symbayes.derive(
        prior=f"t ~ {prior}", likelihood=f"x ~ {likelihood}", data=data, loss=loss, check=check
    )
    return str(derivation.estimator.evalf(50)) if not check or derivation.verdict == "verified" else None


def warm_up():
    """This fills mpmath's tables of nodes."""
    with mpmath.workdps(55):
        quad(lambda t: exp(-(t**2)) * abs(t - 1), [-inf, inf])
        quad(lambda t: exp(-t) * abs(t - 1), [0, inf])
    symbayes.derive(prior="theta ~ Beta(3, 4)", loss="absolute")


def main():
    warm_up()
    rows, ratios = [], []
    for model in MODELS:
        for loss in LOSSES:
            (quick, _), (checked, truth) = (best_time(partial(ours, model, loss, check)) for check in (False, True))
            peer, value = limited(partial(plain_mpmath, model, loss), warm_up, SECONDS)
            with mpmath.workdps(55):
                is_right = value is not None and abs(mpmath.mpmathify(value) / mpf(truth) - 1) < 1e-48
            ratios += [(peer / quick, peer / checked)] * is_right
            rows.append([model, f"`{loss}`", ms(peer) + ", wrong" * (not is_right), ms(quick), ms(checked)])
    table("Model | Loss | mpmath | Unchecked | Checked", rows)
    means = (f"{geometric_mean(each):.2g}×" for each in zip(*ratios, strict=True))
    table(
        "Peer | Right | Its time over ours, unchecked | Checked", [["mpmath", f"{len(ratios)} of {len(rows)}", *means]]
    )
