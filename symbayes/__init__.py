"""Bayes estimators derived step by step, with every step checked."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .refusal import Refusal

if TYPE_CHECKING:
    from .api import Derivation, derive
    from .authoring import Proof, rule
    from .comparison.result import Comparison, compare
    from .read.extensions import add_family, add_loss
    from .referee import Review, check
    from .sheets import sheet

__all__ = [
    "Comparison",
    "Derivation",
    "Proof",
    "Refusal",
    "Review",
    "add_family",
    "add_loss",
    "check",
    "compare",
    "derive",
    "rule",
    "sheet",
]
_HOMES = {"Derivation": "api", "derive": "api", "Proof": "authoring", "rule": "authoring"}
_HOMES |= {"add_family": "read.extensions", "add_loss": "read.extensions", "Review": "referee", "check": "referee"}
_HOMES |= {"Comparison": "comparison.result", "compare": "comparison.result", "sheet": "sheets"}


def __getattr__(name: str) -> Any:
    """SymPy is imported on first use, so that `symbayes --help` is quick."""
    if name not in _HOMES:
        raise AttributeError(f"module 'symbayes' has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
