"""The same job on many items: here, in several processes, or on any executor."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from typing import TypeVar

from .progress import with_progress
from .refusal import Refusal

Item = TypeVar("Item")
Value = TypeVar("Value")


def mapped(job: Callable[[Item], Value], items: Sequence[Item], jobs: int | Executor, unit: str) -> Iterator[Value]:
    """The results in order, each as soon as it is known. `jobs` = 0 means one for each processor."""
    if isinstance(jobs, int) and jobs < 0:
        raise Refusal("bad-input", "the number of jobs cannot be negative.")
    workers = min(jobs or os.cpu_count() or 1, len(items)) if isinstance(jobs, int) else 0
    own = ProcessPoolExecutor(workers) if workers > 1 else None
    executor = own if isinstance(jobs, int) else jobs
    try:
        results = executor.map(job, items) if executor else map(job, items)
        for _, result in zip(with_progress(items, unit) if len(items) > 1 else items, results, strict=True):
            yield result
    finally:
        if own:
            own.shutdown(cancel_futures=True)
