"""How time and memory grow with the size of the job. Every step is checked."""

import random
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

from links import SECTION
from timing import best_time, ms, table

import symbayes


def rows(folder, count):
    rng, path = random.Random(count), folder / "lifetimes.csv"
    path.write_text("x\n" + "".join(f"{rng.expovariate(1) + 1e-6:.7f}\n" for _ in range(count)))
    return partial(symbayes.derive, prior="t ~ Gamma(2, 1)", likelihood="x ~ Exponential(rate=t)", data=str(path))


def sections(folder, count):
    path = folder / "paper.tex"
    path.write_text("".join(SECTION.replace("@", f"{k}/100") for k in range(count)))
    return partial(symbayes.check, path)


def components(folder, count):
    prior = "t ~ " + " + ".join(f"(1/{count})*Gamma({2 + k}, 2)" for k in range(count))
    return partial(symbayes.derive, prior=prior, likelihood="x ~ Poisson(t)", data=[3, 1, 4])


def summaries(folder, count):
    data = {"n": count, "sum(x)": 3 * count + 1}
    return partial(symbayes.derive, prior="t ~ Gamma(2, 5)", likelihood="x ~ Poisson(t)", loss="entropy", data=data)


JOBS = {
    "Rows of a CSV file": (rows, 10**4, 10**5),
    "Sections of a document": (sections, 5, 50),
    "Components of a mixture": (components, 3, 30),
    "n, given summaries": (summaries, 20, 10**9),
}


def cost(work):
    seconds, result = best_time(work)
    if result.verdict != "verified":
        raise SystemExit(f"{work} is {result.verdict}")
    tracemalloc.start()
    best_time(work, repeats=1)
    memory = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, memory


def main():
    def row(name, job, *counts):
        with tempfile.TemporaryDirectory() as folder:
            (short, small), (long, large) = (cost(job(Path(folder), count)) for count in counts)
        return name, *(f"{count:,}" for count in counts), ms(short), f"{long / short:.1f}×", f"{large / small:.1f}×"

    table("Job | From | To | First time | Time | Memory", (row(name, *job) for name, job in JOBS.items()))
