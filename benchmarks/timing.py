"""How every figure is taken: CPU time from an empty SymPy cache, the best of a few runs."""

import multiprocessing
import time
from collections.abc import Callable, Iterable
from typing import Any


def best_time(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    from sympy.core.cache import clear_cache  # late, as `command` would inherit SymPy's memory

    times = []
    while len(times) < repeats and sum(times) < 3:
        clear_cache()
        start = time.process_time()
        answer = work()
        times.append(time.process_time() - start)
    return min(times), answer


def limited(work: Callable[[], Any], warm_up: Callable[[], Any], seconds: float) -> tuple[float, Any]:
    """A peer may not finish, so it runs in a process that can be ended. It then has no answer."""
    with multiprocessing.Pool(1) as pool:
        pool.apply(warm_up)
        try:
            return pool.apply_async(best_time, (work,)).get(seconds)
        except multiprocessing.TimeoutError:
            return seconds, None


def ms(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms"


def table(header: str, rows: Iterable[Iterable[Any]]) -> None:
    print(f"\n| {header} |\n|---|" + "--:|" * header.count("|"))
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
