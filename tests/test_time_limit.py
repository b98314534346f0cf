"""Nothing hangs, in any thread."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import symbayes as sb
from symbayes.numeric.clock import OutOfTime, check_time, time_limit


def endless():
    with time_limit(0):
        while True:
            pass


def test_work_that_never_looks_at_the_clock_is_interrupted_in_a_thread():
    with ThreadPoolExecutor(1) as pool:
        assert isinstance(pool.submit(endless).exception(), OutOfTime)
        assert pool.submit(check_time).exception() is None


def test_the_steps_so_far_come_with_the_refusal():
    with pytest.raises(sb.Refusal, match="seconds") as caught:
        sb.derive(prior="theta ~ Gamma(3, 1)", loss="absolute", seconds=0)
    assert caught.value.reason == "unsolved"
    assert "Leibniz" in caught.value.steps_so_far
