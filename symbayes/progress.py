"""A progress bar for long work. It appears after a second, and only on a terminal."""

import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def with_progress(items: Iterable[Item], unit: str) -> Iterable[Item]:
    if not (sys.stderr and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, unit=f" {unit}", delay=1, leave=False)
