"""The one exception that users see."""

from typing import Literal

Reason = Literal[
    "improper-posterior",
    "infinite-loss",
    "no-minimiser",
    "impossible-data",
    "invalid-parameter",
    "bad-input",
    "too-large",
    "unsolved",
]


class Refusal(Exception):
    """A problem that gets no answer. `reason` is the kind; the message names the cause and the way out."""

    def __init__(self, reason: Reason, message: str, key: str | None = None) -> None:
        super().__init__(reason, message, key)
        self.reason = reason
        self.message = message
        self.key = key  # the problem's key that is at fault, where one is
        self.steps_so_far = ""  # as text, where the time ran out

    def __str__(self) -> str:
        return f"{self.key}: {self.message}" if self.key else self.message
