"""The time limit. Numerical loops look at the clock; anything else is interrupted soon after the limit has passed."""

import ctypes
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_GRACE = 0.5
_local = threading.local()


class OutOfTime(Exception):
    """The time limit has passed. Unlike a `NumericError`, this is never worked around."""

    def __init__(self, *ignored: object) -> None:
        seconds = getattr(_local, "deadline", (0, 0))[1]
        super().__init__(f"the time limit of {seconds:g} seconds passed (raise it with `seconds`)")


def _interrupt(thread: int) -> None:
    """Unlike a signal, this works in any thread and on any system."""
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(OutOfTime))


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    outer = getattr(_local, "deadline", (math.inf, math.inf))
    _local.deadline = min(outer, (time.monotonic() + seconds, seconds))
    thread, finished, lock = threading.get_ident(), threading.Event(), threading.Lock()

    def watch() -> None:
        wait = min(seconds, threading.TIMEOUT_MAX - 1)
        while not finished.wait(wait + _GRACE):  # again and again, as a library may swallow it
            with lock:
                if not finished.is_set():
                    _interrupt(thread)
            wait = _GRACE

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        while not finished.is_set():
            with suppress(OutOfTime), lock:  # one that is on its way arrives here
                finished.set()
        _local.deadline = outer


def check_time() -> None:
    if time.monotonic() > getattr(_local, "deadline", (math.inf,))[0]:
        raise OutOfTime
