"""What a problem asks for: `find`, and the estimator and the loss to score."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sympy import Expr, Symbol, Tuple

from ..model.losses import Loss
from ..model.problem import OF_THE_SAMPLE
from ..notation.nodes import Mode, free
from ..refusal import Refusal
from .formula import Vocabulary, parse_formula, suggestion
from .losses import parse_loss
from .model import Model
from .tokens import Source
from .values import as_list, source_of, split_items

_RESULTS = ("posterior", "estimator", "posterior_risk", *OF_THE_SAMPLE, "invariance")
_NOT_SUPPORTED = ("predictive", "interval", "hpd")
_SYNONYMS = {"consistency": "limit", "mse": "risk"}


@dataclass(frozen=True)
class Wanted:
    names: tuple[str, ...]
    arguments: dict[str, Expr]
    scored: Expr | None
    risk_loss: Loss | None

    @property
    def is_about_the_truth(self) -> bool:
        return bool(set(self.names) & set(OF_THE_SAMPLE))

    @property
    def symbols(self) -> frozenset[Symbol]:
        formulas = Tuple(*self.arguments.values(), *[self.scored] * (self.scored is not None))
        return free(formulas) | (self.risk_loss.symbols if self.risk_loss else frozenset())


def read_wanted(
    keys: Mapping[str, Any], claimed: list[str], vocabulary: Vocabulary, model: Model, has_atoms: bool
) -> Wanted:
    is_scored = "estimator" in keys or "risk_loss" in keys
    default = ["risk"] if "estimator" in keys else ["posterior", "estimator", *["risk"] * is_scored]
    items = (source_of("find", item).text for item in (*as_list(keys.get("find", default)), *claimed))
    names, arguments = tuple(dict.fromkeys(name for item in items for name in split_items(item))), {}
    for name in names:
        stem, bracket, _ = (part.strip() for part in name.partition("("))
        if stem in _NOT_SUPPORTED:
            raise Refusal("unsolved", f"{stem} is not supported.", "find")
        if stem not in _RESULTS:
            hint = f" Did you mean {_SYNONYMS[stem]}?" if stem in _SYNONYMS else suggestion(stem, _RESULTS)
            raise Refusal("bad-input", f"there is no result called {stem}.{hint}", "find")
        if bool(bracket) != (stem == "invariance"):
            usage = f"invariance(log({model.priors[0].variable}))" if stem == "invariance" else stem
            raise Refusal("bad-input", f"write {usage}.", "find")
        if bracket:
            arguments[name] = parse_formula(Source("find", name[name.index("(") :]), vocabulary)
            if not free(arguments[name]) & model.parameters or vocabulary.observation in free(arguments[name]):
                raise Refusal("bad-input", f"{name} needs a formula in the parameter.", "find")
        if stem in OF_THE_SAMPLE and model.likelihood is None:
            raise Refusal("bad-input", f"{name} is about repeated samples, so it needs a likelihood.", "find")
    risk_loss = None
    if "risk_loss" in keys:
        risk_loss = parse_loss(
            source_of("risk_loss", keys["risk_loss"]), vocabulary, model.priors[0].variable.name, has_atoms
        )
    wanted = Wanted(names, arguments, _scored(keys, vocabulary, model), risk_loss)
    if "estimator" in keys and not wanted.is_about_the_truth:
        raise Refusal("bad-input", "this is an estimator to score: add bias, risk or the like to `find`.", "estimator")
    return wanted


def _scored(keys: Mapping[str, Any], vocabulary: Vocabulary, model: Model) -> Expr | None:
    if "estimator" not in keys:
        return None
    source = source_of("estimator", keys["estimator"], "a formula, or mle")
    if source.text.strip().lower() == "mle":
        return Mode()
    formula = parse_formula(source, vocabulary)
    for symbol in free(formula) & (model.parameters | ({vocabulary.observation} if vocabulary.size != 1 else set())):
        raise Refusal(
            "bad-input", f"an estimator is a formula in sums and extremes of the data, not in {symbol}.", "estimator"
        )
    return formula
