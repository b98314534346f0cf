"""Estimators in symbols, beside plain SymPy and Maxima, which are handed the posterior kernel."""

import re
import shutil
import subprocess
from functools import partial
from statistics import geometric_mean

import sympy as sp
from timing import best_time, limited, ms, table

import symbayes

SECONDS = 20
t, d, a, b, n, S, c = sp.symbols("t d a b n S c", positive=True)
POINT = {"a": 4.7, "b": 1.3, "n": 6, "S": 4, "c": 0.4}
# Prior, likelihood, posterior kernel and its upper end.
MODELS = {
    "gamma–Poisson": ("Gamma(a, b)", "Poisson(t)", t ** (a + S - 1) * sp.exp(-(b + n) * t), sp.oo),
    "gamma–exponential": ("Gamma(a, b)", "Exponential(rate=t)", t ** (a + n - 1) * sp.exp(-(b + S) * t), sp.oo),
    "inverse gamma": ("InverseGamma(a, b)", "Exponential(mean=t)", t ** (-a - n - 1) * sp.exp(-(b + S) / t), sp.oo),
    "beta–geometric": ("Beta(a, b)", "Geometric(t, start=0)", t ** (a + n - 1) * (1 - t) ** (b + S - 1), 1),
}
LOSSES = {
    "squared": (t - d) ** 2,
    "entropy": d / t - sp.log(d / t) - 1,
    "precautionary": (t - d) ** 2 / d,
    "linex(c)": sp.exp(c * (d - t)) - c * (d - t) - 1,
    "L(t, d) = (t - d)^2/t^2": (t - d) ** 2 / t**2,
    "L(t, d) = (t - d)^2/(t*d)": (t - d) ** 2 / (t * d),
    "squared_log": (sp.log(t) - sp.log(d)) ** 2,
}
PROBLEMS = [
    *((model, loss) for model in ("gamma–Poisson", "gamma–exponential") for loss in list(LOSSES)[:4]),
    *(("inverse gamma", loss) for loss in (*list(LOSSES)[:3], *list(LOSSES)[4:6])),
    ("gamma–Poisson", "squared_log"),
    ("beta–geometric", "squared"),
    ("beta–geometric", "entropy"),
]
# Maxima's questions get "positive" and "no" in turn, and it quits if they do not end. Expanding lets it solve more.
MAXIMA = """:lisp (progn (defvar *asked* 0) (defun ask-prop (&rest question) '$no))
:lisp (defun retrieve (&rest question) (when (> (incf *asked*) 999) ($quit)) (if (oddp *asked*) '$pos '$no))
logexpand: all$ intanalysis: false$ display2d: false$ linel: 9999$ assume(a > 4, b > 0, n > 0, S > 0, c > 0, d > 0)$
solve(diff(integrate((u - d)^2*u*exp(-b*u), u, 0, inf), d), d)$ start: elapsed_run_time()$
for i thru 20 do roots: solve(diff(integrate(expand(({loss})*({kernel})), t, 0, {upper}), d), d)$
print("RESULT", (elapsed_run_time() - start)/20, float(subst([{point}], map(rhs, roots))))$"""


def at_the_point(formula):
    return formula.subs({symbol: POINT[symbol.name] for symbol in formula.free_symbols if symbol.name in POINT})


def plain_sympy(model, loss):
    *_, kernel, upper = MODELS[model]
    total, risk = (sp.integrate(f, (t, 0, upper), conds="none") for f in (kernel, LOSSES[loss] * kernel))
    try:
        return [sp.simplify(root) for root in sp.solve(sp.diff(risk / total, d), d)]
    except NotImplementedError:
        return []


def maxima(model, loss):
    *_, kernel, upper = MODELS[model]
    point = ", ".join(f"{name} = {value}" for name, value in POINT.items())
    program = MAXIMA.format(loss=LOSSES[loss], kernel=kernel, upper=str(upper).replace("oo", "inf"), point=point)
    try:
        command = ["maxima", "--very-quiet"]
        printed = subprocess.run(command, input=program, capture_output=True, text=True, timeout=SECONDS).stdout
    except subprocess.TimeoutExpired:
        printed = ""
    found = re.search(r"^RESULT ([\d.eE-]+) \[([\d.eE, -]+)\]", printed, re.MULTILINE)
    return (float(found[1]), list(map(float, found[2].split(",")))) if found else (SECONDS, [])


def ours(model, loss, check):
    prior, likelihood, *_ = MODELS[model]
    keys = {
        "prior": f"t ~ {prior}",
        "likelihood": f"x ~ {likelihood}",
        "loss": loss,
        "assume": "c > 0" * ("(c)" in loss),
    }
    derivation = symbayes.derive(**{key: value for key, value in keys.items() if value}, check=check)
    return derivation.estimator if not check or derivation.verdict == "verified" else None


def warm_up():
    sp.simplify(sp.solve(sp.diff(sp.integrate((t - d) ** 2 * sp.exp(-b * t), (t, 0, sp.oo)), d), d)[0])
    symbayes.derive(prior="theta ~ Beta(a, b)", likelihood="x ~ Bernoulli(theta)")


def main():
    warm_up()
    rows, times = [], []
    for model, loss in PROBLEMS:
        (quick, _), (checked, formula) = (best_time(partial(ours, model, loss, check)) for check in (False, True))
        truth = float(at_the_point(formula))
        slow, roots = limited(partial(plain_sympy, model, loss), warm_up, SECONDS)
        peers = [(slow, [at_the_point(root).evalf() for root in roots or ()])]
        peers += [maxima(model, loss) if shutil.which("maxima") else (0, [])]
        right = [
            time if any(abs(x / truth - 1) < 1e-9 for x in xs if sp.S(x).is_Number) else None for time, xs in peers
        ]
        times.append((*right, quick, checked))
        rows.append([model, f"`{loss}`", *(ms(each) if each else "no answer" for each in times[-1])])
    table("Model | Loss | Plain SymPy | Maxima | Unchecked | Checked", rows)
    summary = []
    for k, peer in enumerate(("Plain SymPy", "Maxima")):
        solved = [row for row in times if row[k]]
        ratios = [f"{geometric_mean(row[k] / row[j] for row in solved):.2g}×" if solved else "" for j in (2, 3)]
        summary.append([peer, f"{len(solved)} of {len(times)}", *ratios])
    table("Peer | Right | Its time over ours, unchecked | Checked", summary)
