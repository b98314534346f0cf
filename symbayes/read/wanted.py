"""What a problem asks for: `find`, and the estimator and the loss to score."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sympy import Expr, Symbol, Tuple

from ..model.laws import Law
from ..model.losses import Loss
from ..model.problem import OF_THE_POSTERIOR, OF_THE_SAMPLE, kind_of
from ..notation.nodes import Mode, free
from ..refusal import Refusal
from .formula import Vocabulary, parse_formula, suggestion
from .laws import parse_law
from .losses import parse_loss
from .model import Model
from .tokens import Source
from .values import as_list, source_of, split_items

_RESULTS = ("posterior", "estimator", "posterior_risk", "mle", *OF_THE_POSTERIOR, *OF_THE_SAMPLE, "invariance")
_SYNONYMS = {"consistency": "limit", "mse": "risk"}


@dataclass(frozen=True)
class Wanted:
    names: tuple[str, ...]
    arguments: dict[str, Expr]
    predicted: dict[str, Law]
    scored: Expr | None
    risk_loss: Loss | None

    @property
    def is_about_the_truth(self) -> bool:
        return bool(set(self.names) & set(OF_THE_SAMPLE))

    @property
    def symbols(self) -> frozenset[Symbol]:
        formulas = Tuple(*self.arguments.values(), *[self.scored] * (self.scored is not None))
        laws = (law.symbols for law in self.predicted.values())
        return free(formulas).union(*laws, self.risk_loss.symbols if self.risk_loss else ())


def read_wanted(
    keys: Mapping[str, Any], claimed: list[str], vocabulary: Vocabulary, model: Model, has_atoms: bool
) -> Wanted:
    is_scored = "estimator" in keys or "risk_loss" in keys
    default = ["risk"] if "estimator" in keys else ["posterior", "estimator", *["risk"] * is_scored]
    items = (source_of("find", item).text for item in (*as_list(keys.get("find", default)), *claimed))
    names = tuple(dict.fromkeys(name for item in items for name in split_items(item)))
    arguments, predicted = {}, {}
    for name in names:
        stem, bracket = kind_of(name), name[name.find("(") :] * ("(" in name)
        if stem not in _RESULTS:
            hint = f" Did you mean {_SYNONYMS[stem]}?" if stem in _SYNONYMS else suggestion(stem, _RESULTS)
            raise Refusal("bad-input", f"there is no result called {stem}.{hint}", "find")
        if stem in OF_THE_POSTERIOR and name in claimed:
            raise Refusal("unsolved", f"a claim about {stem} cannot be judged. Ask for it in `find`.", "claims")
        example = {"invariance": f"(log({model.priors[0].variable}))", "interval": "(0.95)", "hpd": "(0.95)"}
        if bool(bracket) != (stem in example) and stem != "predictive":
            raise Refusal("bad-input", f"write {stem}{example.get(stem, '')}.", "find")
        if stem == "predictive" and bracket:
            predicted[name] = _predicted(bracket, vocabulary, model)
        elif bracket:
            arguments[name] = _argument(stem, bracket, vocabulary, model)
        elif stem in (*OF_THE_SAMPLE, "predictive", "mle") and not model.likelihoods:
            raise Refusal("bad-input", f"{name} is about the observations, so it needs a likelihood.", "find")
    risk_loss = None
    if "risk_loss" in keys:
        risk_loss = parse_loss(
            source_of("risk_loss", keys["risk_loss"]), vocabulary, model.priors[0].variable.name, has_atoms
        )
    wanted = Wanted(names, arguments, predicted, _scored(keys, vocabulary, model), risk_loss)
    if "estimator" in keys and not wanted.is_about_the_truth:
        raise Refusal("bad-input", "this is an estimator to score: add bias, risk or the like to `find`.", "estimator")
    return wanted


def _argument(stem: str, bracket: str, vocabulary: Vocabulary, model: Model) -> Expr:
    if stem != "invariance":
        bracket = re.sub(r"\s*%\s*\)$", "/100)", bracket)
    value = parse_formula(Source("find", bracket), vocabulary)
    uses_the_parameter, uses_the_data = (bool(free(value) & set(each)) for each in (model.parameters, vocabulary.sizes))
    if stem == "invariance" and (uses_the_data or not uses_the_parameter):
        raise Refusal("bad-input", "invariance needs a formula in the parameter.", "find")
    if stem != "invariance" and (uses_the_data or uses_the_parameter or (value.is_Number and not 0 < value < 1)):
        raise Refusal("bad-input", f"the level is a number between 0 and 1, as in {stem}(0.95).", "find")
    return value


def _predicted(bracket: str, vocabulary: Vocabulary, model: Model) -> Law:
    taken = {*model.symbols, *model.parameters, *vocabulary.sizes, *vocabulary.sizes.values()}
    if "~" not in bracket or not bracket.endswith(")"):
        raise Refusal("bad-input", "write predictive, or name a law, as in predictive(y ~ Binomial(m, p)).", "find")
    law = parse_law(Source("find", bracket[1:-1]), vocabulary, is_likelihood=False).law
    if law.variable in taken:
        raise Refusal("bad-input", f"the name {law.variable} is in use already; give the new value another.", "find")
    if law.arbitrary or law.is_jeffreys or law.symbols & set(vocabulary.sizes) or not law.symbols & model.parameters:
        raise Refusal("bad-input", f"the law of {law.variable} must be a particular one, in the parameter.", "find")
    return law


def _scored(keys: Mapping[str, Any], vocabulary: Vocabulary, model: Model) -> Expr | None:
    if "estimator" not in keys:
        return None
    source = source_of("estimator", keys["estimator"], "a formula, or mle")
    if source.text.strip().lower() == "mle":
        return Mode()
    formula = parse_formula(source, vocabulary)
    for symbol in free(formula) & (model.parameters | {x for x, size in vocabulary.sizes.items() if size != 1}):
        raise Refusal(
            "bad-input", f"an estimator is a formula in sums and extremes of the data, not in {symbol}.", "estimator"
        )
    return formula
