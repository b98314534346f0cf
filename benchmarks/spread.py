"""The slowest problems of one parameter against the median, with every step checked.

The problems are the acceptance cases, if they lie beside the checkout, and otherwise the gallery.
"""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

from timing import best_time, ms, table

import symbayes

ROOT = Path(__file__).resolve().parent.parent
CASES = ROOT.parent / "shared" / "acceptance"


def problems():
    files = [file for name in ("estimators", "traps") if (file := CASES / f"{name}.jsonl").exists()]
    cases = [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    for case in cases:
        if isinstance(case["problem"]["prior"], str):
            yield case["id"], partial(symbayes.derive, **case["problem"], **case.get("point", {}))
    for file in () if cases else sorted((ROOT / "derivations").glob("*.toml")):
        yield file.stem, partial(symbayes.derive, file)


def main():
    times = {}
    for name, work in problems():
        with suppress(symbayes.Refusal):
            times[name] = best_time(work, repeats=1)[0]
    middle, slowest = median(times.values()), sorted(times, key=times.get, reverse=True)[:8]
    rows = ([f"`{name}`", ms(times[name]), f"{times[name] / middle:.0f}×"] for name in slowest)
    table("Problem | Time | Against the median", [[f"The median of {len(times)}", ms(middle), ""], *rows])
