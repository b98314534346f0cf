"""Time symbayes beside plain SymPy on the seven losses of the DNA example: python benchmarks/against_sympy.py

Both solve the problem in symbols. Plain SymPy is handed the posterior kernel, and returns a bare answer from
`integrate`, `solve` and `simplify`. Every run starts from an empty SymPy cache, after both have been warmed up on
another problem. Times are CPU times, the best of a few runs.
"""

import argparse
import multiprocessing
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import sympy as sp
from sympy.core.cache import clear_cache

import symbayes

EXAMPLE = Path(__file__).parent.parent / "derivations" / "dna.toml"
t, d, alpha, beta, n, S, c, eps = sp.symbols("t d alpha beta n S c eps", positive=True)
WINDOW = [(1, 0, d - eps), (1, d + eps, sp.oo)]

# Each loss as plain SymPy needs it: (integrand, lower, upper) pieces.
LOSSES = {
    "squared": [((t - d) ** 2, 0, sp.oo)],
    "entropy": [(d / t - sp.log(d / t) - 1, 0, sp.oo)],
    "absolute": [(d - t, 0, d), (t - d, d, sp.oo)],
    "zero_one(eps)": WINDOW,
    "zero_one": WINDOW,
    "linex(c)": [(sp.exp(c * (d - t)) - c * (d - t) - 1, 0, sp.oo)],
    "L(t, d) = (t - d)^2/(t*d)": [((t - d) ** 2 / (t * d), 0, sp.oo)],
}


def plain_sympy(pieces: list[tuple[Any, Any, Any]]) -> bool:
    """Whether it finds a solution."""
    kernel = t ** (alpha + S - 1) * sp.exp(-(beta + n) * t)
    total = sp.integrate(kernel, (t, 0, sp.oo))
    risk = sum(sp.integrate(loss * kernel, (t, lower, upper), conds="none") for loss, lower, upper in pieces) / total
    try:
        return bool([sp.simplify(root) for root in sp.solve(sp.diff(risk, d), d)])
    except NotImplementedError:
        return False


def ours(loss: str, check: bool) -> bool:
    derivation = symbayes.derive(EXAMPLE, loss=loss, check=check)
    return derivation.estimator is not None and (not check or derivation.verdict == "verified")


def warm_up() -> None:
    sp.simplify(sp.solve(sp.diff(sp.integrate((t - d) ** 2 * sp.exp(-beta * t), (t, 0, sp.oo)), d), d)[0])
    symbayes.derive(prior="theta ~ Beta(a, b)", likelihood="x ~ Bernoulli(theta)")


def best_time(work: Callable[[], bool], repeats: int) -> tuple[float, bool]:
    times = []
    for _ in range(repeats):
        clear_cache()
        start = time.process_time()
        has_answer = work()
        times.append(time.process_time() - start)
        if times[-1] > 3:
            break
    return min(times), has_answer


def limited(work: Callable[[], bool], repeats: int, seconds: float) -> tuple[float, bool]:
    """Plain SymPy may not finish, so it runs in a process that can be ended. It is then charged the limit."""
    with multiprocessing.Pool(1, initializer=warm_up) as pool:
        pool.apply(int)  # the warm-up does not count towards the limit
        try:
            return pool.apply_async(best_time, (work, repeats)).get(seconds)
        except multiprocessing.TimeoutError:
            return seconds, False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=20, help="plain SymPy's time limit for each problem")
    options = parser.parse_args()
    warm_up()
    print("| Loss | Plain SymPy | Unchecked | Ratio | Checked | Ratio |\n|---|--:|--:|--:|--:|--:|")
    ratios = []
    for loss, pieces in LOSSES.items():
        peer, is_solved = limited(partial(plain_sympy, pieces), options.repeats, options.seconds)
        (quick, _), (checked, is_verified) = (
            best_time(partial(ours, loss, check), options.repeats) for check in (False, True)
        )
        if not is_verified:
            raise SystemExit(f"{loss} was not verified")
        ratios.append((peer / quick, peer / checked, is_solved))
        cells = [f"{peer * 1000:.0f} ms" + ("" if is_solved else ", no answer")]
        cells += [f"{ours_time * 1000:.0f} ms | {peer / ours_time:.1f}×" for ours_time in (quick, checked)]
        print(f"| `{loss}` | {' | '.join(cells)} |", flush=True)
    for label, rows in (("all", ratios), ("those that SymPy answers", [row for row in ratios if row[2]])):
        unchecked_mean, checked_mean = (geometric_mean(row[k] for row in rows) for k in (0, 1))
        print(f"| Geometric mean, {label} | | | {unchecked_mean:.1f}× | | {checked_mean:.1f}× |")


if __name__ == "__main__":
    main()
