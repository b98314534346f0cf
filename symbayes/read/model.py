"""The priors and the likelihood of a problem, and how they must fit together."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sympy import Symbol

from ..model.laws import Law
from ..refusal import Refusal
from .formula import Vocabulary, suggestion
from .laws import Declared, parse_law
from .values import as_list, source_of


@dataclass(frozen=True)
class Model:
    priors: tuple[Law, ...]  # each after those that it depends on
    likelihoods: tuple[Law, ...]
    given: Symbol | None  # the data's letter

    @property
    def parameters(self) -> frozenset[Symbol]:
        return frozenset(law.variable for law in self.priors)

    @property
    def symbols(self) -> frozenset[Symbol]:
        return frozenset().union(*(law.symbols for law in (*self.priors, *self.likelihoods)))


MAX_PARAMETERS = 8


def read_model(keys: Mapping[str, Any], vocabulary: Vocabulary) -> Model:
    stated = _priors(as_list(keys["prior"]), vocabulary)
    priors = _in_order([each.law for each in stated])
    parameters = [law.variable for law in priors]
    given = next((each.given for each in stated if each.given not in (None, *parameters)), None)
    if "likelihood" not in keys:
        if any(law.is_jeffreys for law in priors):
            raise Refusal("bad-input", "the Jeffreys prior is derived from a likelihood, and there is none.", "prior")
        return Model(priors, (), given)
    if priors[0].arbitrary:
        advice = f"Leave it out, and write the prior as {parameters[0]} | x ~ any density p."
        raise Refusal("bad-input", f"a theorem about any distribution takes no likelihood. {advice}", "likelihood")
    if given is not None:
        message = f"{parameters[0]} | {given} states a posterior, which takes no likelihood."
        raise Refusal("bad-input", message, "likelihood")
    lines = as_list(keys["likelihood"])
    if not 0 < len(lines) <= MAX_PARAMETERS:
        raise Refusal("too-large" if lines else "bad-input", f"give 1 to {MAX_PARAMETERS} distributions.", "likelihood")
    laws = tuple(parse_law(source_of("likelihood", line), vocabulary, True).law for line in lines)
    _check_use(priors, laws)
    return Model(priors, laws, laws[0].variable)


def _priors(lines: list[Any], vocabulary: Vocabulary) -> list[Declared]:
    if not 0 < len(lines) <= MAX_PARAMETERS:
        raise Refusal("too-large" if lines else "bad-input", f"give 1 to {MAX_PARAMETERS} distributions.", "prior")
    for _ in range(min(2, len(lines))):  # a later line such as σ² ~ … says what an earlier σ means
        stated = [parse_law(source_of("prior", line), vocabulary, False) for line in lines]
    for variable, count in Counter(each.law.variable for each in stated).items():
        if count > 1:
            raise Refusal("bad-input", f"{variable} has two distributions.", "prior")
    if len(stated) > 1 and any(each.law.arbitrary for each in stated):
        raise Refusal("unsolved", "a theorem about any distribution takes one parameter.", "prior")
    return stated


def _in_order(waiting: list[Law]) -> tuple[Law, ...]:
    ordered: list[Law] = []
    while waiting:
        ready = next((law for law in waiting if not any(other.variable in law.symbols for other in waiting)), None)
        if ready is None:
            names = " and ".join(law.variable.name for law in waiting)
            raise Refusal("bad-input", f"the distributions of {names} depend on each other.", "prior")
        ordered.append(ready)
        waiting.remove(ready)
    return tuple(ordered)


def _check_use(priors: tuple[Law, ...], likelihoods: tuple[Law, ...]) -> None:
    sampled = frozenset().union(*(law.symbols for law in likelihoods))
    names = [law.variable for law in likelihoods]
    if len(set(names)) < len(names) or sampled & set(names):
        raise Refusal("bad-input", "each sample needs a name of its own, which no other law uses.", "likelihood")
    used = sampled.union(*(law.symbols for law in priors))
    for law in priors:
        parameter = law.variable
        if parameter in names:
            message = f"the observations need another name than the parameter {parameter}."
            raise Refusal("bad-input", message, "likelihood")
        is_derived = any(other.variable in law.symbols for other in priors)
        if parameter not in (sampled if law.is_jeffreys else used) and not is_derived:
            others = [symbol.name for symbol in sampled if suggestion(symbol.name, [parameter.name])]
            hint = f" Did you mean {parameter} where it says {others[0]}?" if others else ""
            raise Refusal("bad-input", f"this does not depend on the prior's variable {parameter}.{hint}", "likelihood")
