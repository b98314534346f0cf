"""What a comparison is to cover, and the keys of each of its problems."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sympy import Expr

from ..model.problem import printed_form
from ..read.foreign import priors_as_text
from ..read.formula import Vocabulary, suggestion
from ..read.problem import KEYS
from ..read.values import as_list, read_number, read_table, source_of, split_items
from ..refusal import Refusal

OWN_KEYS = ("truths", "sizes", "replicates", "seed", "mle")
_NOT_COMPARED = ("find", "claims", "estimator", "figures")
_MOST_ESTIMATORS, _MOST_POINTS, _MOST_REPLICATES = 400, 2000, 10**7


@dataclass(frozen=True)
class Design:
    priors: dict[str, Any]  # by their labels
    losses: dict[str, str]
    common: dict[str, Any]
    folder: Path
    truths: tuple[dict[str, Expr], ...]  # a lone parameter has the empty name
    sizes: tuple[int, ...]
    replicates: int | None
    seed: int
    has_mle: bool

    def keys(self, prior: str, loss: str | None, is_scored: bool = False) -> dict[str, Any]:
        """Without the values and assumptions that belong to other priors and losses."""
        keys = self.common | {"prior": self.priors[prior], "loss": self.losses.get(loss or "")}
        keys["risk_loss"] = keys.get("risk_loss", "squared") if is_scored else None
        own = (keys.get(key) for key in ("prior", "loss", "likelihood", "estimand", "risk_loss", "sampling"))
        others = (*self.priors.values(), *self.losses.values(), self.common.get("risk_loss"))
        foreign = _names(others) - _names((*own, *read_table("let", keys.get("let", {})).values()))
        values = read_table("values", keys.get("values", {}))
        assumed = (
            item for each in as_list(keys.get("assume", [])) for item in split_items(source_of("assume", each).text)
        )
        return keys | {
            "values": {name: value for name, value in values.items() if not _names([name]) & foreign},
            "assume": [condition for condition in assumed if not _names([condition]) & foreign],
        }


def _names(texts: Iterable[Any]) -> set[str]:
    lines = (line for each in texts if each is not None for line in as_list(each))
    tokens = (token for line in lines for token in source_of("compare", line).tokens())
    return {printed_form(token.text) for token in tokens if token.kind == "name"}


def read_design(keys: Mapping[str, Any], folder: Path) -> Design:
    keys = {key: value for key, value in keys.items() if value is not None}
    for key in set(keys) & set(_NOT_COMPARED):
        raise Refusal("bad-input", "a comparison does not take this key.", key)
    for key in sorted(set(keys) - {*KEYS, *OWN_KEYS}):
        raise Refusal("bad-input", f"there is no such key.{suggestion(key, (*KEYS, *OWN_KEYS))}", key)
    for key in sorted({"prior", "likelihood"} - set(keys)):
        raise Refusal("bad-input", f"a comparison needs a {key}.")
    priors = _labelled("prior", keys["prior"], lambda prior: priors_as_text(prior, keys))
    losses = _labelled("loss", keys.get("loss", "squared"), lambda loss: source_of("loss", loss).text)
    truths = tuple(map(_truth, _items("truths", keys.get("truths", []))))
    sizes = tuple(_whole("sizes", size, 1) for size in _items("sizes", keys.get("sizes", [])))
    replicates = _whole("replicates", keys["replicates"], 2) if "replicates" in keys else None
    if sizes and not truths:
        raise Refusal("bad-input", "risks need true values too, as in truths = [0.5, 1, 2].", "sizes")
    if not isinstance(keys.get("mle", True), bool):
        raise Refusal("bad-input", "expected true or false, without quotes.", "mle")
    counts = len(priors) * len(losses), len(truths) * len(sizes), replicates or 0
    if any(
        count > most for count, most in zip(counts, (_MOST_ESTIMATORS, _MOST_POINTS, _MOST_REPLICATES), strict=True)
    ):
        limits = f"{_MOST_ESTIMATORS} estimators, {_MOST_POINTS} points and {_MOST_REPLICATES} replicates"
        raise Refusal("too-large", f"a comparison takes at most {limits}.")
    common = {key: value for key, value in keys.items() if key not in (*OWN_KEYS, "prior", "loss")}
    seed = _whole("seed", keys.get("seed", 0), 0)
    return Design(priors, losses, common, folder, truths, sizes, replicates, seed, keys.get("mle", True))


def _labelled(key: str, value: Any, as_text: Callable[[Any], Any]) -> dict[str, Any]:
    """A mapping gives the labels. Otherwise each is labelled with its own text."""
    if isinstance(value, Mapping):
        found = {str(label): as_text(each) for label, each in value.items()}
    else:
        texts = list(map(as_text, as_list(value)))
        found = {
            "; ".join(as_list(each)) if isinstance(each, list) else each.rpartition("~")[2].strip(): each
            for each in texts
        }
    if not found:
        raise Refusal("bad-input", "the list is empty.", key)
    return found


def _items(key: str, value: Any) -> list[Any]:
    if isinstance(value, str):
        return [value] if "=" in value else split_items(value)
    return as_list(value.tolist() if hasattr(value, "tolist") else list(value) if isinstance(value, range) else value)


def _truth(value: Any) -> dict[str, Expr]:
    is_named = isinstance(value, Mapping) or (isinstance(value, str) and "=" in value)
    table = read_table("truths", value) if is_named else {"": value}
    return {name: read_number("truths", number, Vocabulary()) for name, number in table.items()}


def _whole(key: str, value: Any, least: int) -> int:
    number = read_number(key, value, Vocabulary())
    if not number.is_Integer or number < least:
        raise Refusal("bad-input", f"expected a whole number, at least {least}.", key)
    return int(number)
