"""Bayes estimators derived step by step, with every step checked."""

from typing import TYPE_CHECKING, Any

from .refusal import Refusal

if TYPE_CHECKING:
    from .api import Derivation, derive

__all__ = ["Derivation", "Refusal", "derive"]


def __getattr__(name: str) -> Any:
    """SymPy is imported on first use, so that `symbayes --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'symbayes' has no attribute {name!r}")
    from . import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
