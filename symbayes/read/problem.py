"""The keys of a problem, read and checked against each other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sympy import Expr, Symbol

from ..model.problem import Problem, figure_named, fresh_symbol
from ..notation.nodes import ONE, covariates_in, free
from ..refusal import Refusal
from .claims import read_claims
from .formula import Vocabulary, parse_conditions, parse_formula, suggestion
from .losses import parse_loss
from .model import Model, read_model
from .observed import read_observed
from .values import as_list, read_number, read_table, source_of, split_items
from .wanted import read_wanted

KEYS = (
    *("prior", "likelihood", "loss", "estimand", "n", "data", "sampling", "columns", "values", "assume", "let"),
    *("find", "claims", "rule", "risk_loss", "estimator", "title", "digits", "check", "seconds", "figures"),
    "notation",
)
_ROLES = ("prior", "likelihood", "estimate")
DIGITS = range(10, 201)


def read_problem(keys: Mapping[str, Any], folder: Path) -> Problem:
    """`folder` is where a relative path to a data file starts."""
    keys = {key: value for key, value in keys.items() if value is not None}
    _check_keys(keys)
    vocabulary = Vocabulary()
    model = read_model(keys, vocabulary)
    parameters = model.parameters
    for key in ("data", "n", "columns", "sampling"):
        if key in keys and not model.likelihoods:
            raise Refusal(
                "bad-input", f"this needs a likelihood, such as x ~ Poisson({model.priors[0].variable}).", key
            )
    given_values = read_table("values", keys.get("values", {}))
    observed = read_observed(keys, folder, vocabulary, model, given_values)
    singles = {x for x, size in vocabulary.sizes.items() if size == 1}
    names = _names(keys, vocabulary)
    estimand, observations = _estimand(keys, vocabulary, model), set(vocabulary.sizes)
    prior = next(law for law in model.priors if law.variable in free(estimand))
    has_atoms = prior.is_discrete or prior.has_point_masses
    loss = parse_loss(source_of("loss", keys.get("loss", "squared")), vocabulary, prior.variable.name, has_atoms)
    advice = "Use the loss's own two variables, as in L(t, d) = (t - d)^2/t."
    _forbid("loss", loss.symbols & {*parameters & free(estimand), *observations}, advice)
    for law in model.priors:
        _forbid("prior", law.symbols & observations, "It is the name of the observations.")
    claimed = read_table("claims", keys.get("claims", {}))
    wanted = read_wanted(keys, list(claimed), vocabulary, model, has_atoms)
    used = wanted.symbols | model.symbols | loss.symbols | free(estimand) | observed.symbols
    used = (used - parameters - observations).union(*map(free, names.values()))
    true = parameters if wanted.is_about_the_truth else frozenset()  # then the parameter has a true value
    assumptions = _assumptions(keys, vocabulary, used | true | singles, parameters - true)
    values = _values(given_values, vocabulary, used - {loss.vanishing} | true)
    truth = values.pop(prior.variable, None)
    values |= observed.values
    if vocabulary.has_euler and vocabulary.knows("e"):
        raise Refusal("bad-input", "e is used both as a symbol and in e^(...). Write exp(...), or rename the symbol.")
    open_to_claims = used | singles
    claims = read_claims(claimed, vocabulary, prior, open_to_claims)
    symbols, notation = tuple(vocabulary.symbols.values()), _notation(keys, vocabulary)
    usual = [f"{prior.variable.name}_hat"] * (estimand == prior.variable) + ["d", "a", "delta"]
    return Problem(
        prior=prior,
        likelihood=next(iter(model.likelihoods), None),
        loss=loss,
        estimand=estimand,
        estimate=fresh_symbol([notation["estimate"]] if "estimate" in notation else usual, symbols),
        notation=notation,
        size=next(iter(vocabulary.sizes.values()), ONE),
        more=tuple((law, vocabulary.sizes[law.variable]) for law in model.likelihoods[1:]),
        scheme=observed.scheme,
        given=model.given,
        hierarchy=model.priors if len(model.priors) > 1 else (),
        data=observed.data,
        values=values,
        assumptions=tuple(c for c in assumptions if not free(c) & parameters),
        about_the_truth=tuple(c for c in assumptions if free(c) & parameters),
        truth=truth,
        names=names,
        find=wanted.names,
        arguments=wanted.arguments,
        predicted=wanted.predicted,
        scored=wanted.scored,
        risk_loss=wanted.risk_loss,
        rule=keys.get("rule", "expected"),
        claims=claims,
        title=source_of("title", keys.get("title", "")).text.strip() or None,
        digits=read_digits(keys.get("digits", 50)),
        order=tuple(sorted(symbols, key=lambda symbol: symbol in vocabulary.sizes.values())),
        seconds=read_seconds(keys),
        figures=_figures(keys),
        prefers_decimals=vocabulary.has_decimals,
    )


def _check_keys(keys: Mapping[str, Any]) -> None:
    for key in keys:
        if key not in KEYS:
            raise Refusal(
                "bad-input",
                f"there is no such key.{suggestion(key, KEYS) or ' The keys are ' + ', '.join(KEYS) + '.'}",
                key,
            )
    if "prior" not in keys:
        raise Refusal("bad-input", 'the problem needs a prior, such as prior = "theta ~ Gamma(2, 5)".')
    if keys.get("rule", "expected") not in ("expected", "minimax"):
        raise Refusal("bad-input", "the rules are expected and minimax.", "rule")
    if not isinstance(keys.get("check", True), bool):
        raise Refusal("bad-input", "expected true or false, without quotes.", "check")


def _estimand(keys: Mapping[str, Any], vocabulary: Vocabulary, model: Model) -> Expr:
    first, names = model.priors[0].variable, " or ".join(law.variable.name for law in model.priors)
    if "estimand" not in keys and len(model.priors) > 1:
        raise Refusal("bad-input", f'there are several parameters: say what to estimate, as in estimand = "{first}".')
    estimand = parse_formula(source_of("estimand", keys["estimand"]), vocabulary) if "estimand" in keys else first
    _forbid("estimand", free(estimand) & set(vocabulary.sizes), "It is a formula in the parameter.")
    if not model.parameters & free(estimand):
        raise Refusal("bad-input", f"this does not depend on the parameter {names}.", "estimand")
    return estimand


def _forbid(key: str, symbols: frozenset[Symbol], advice: str) -> None:
    for symbol in symbols:
        raise Refusal("bad-input", f"this cannot depend on {symbol}. {advice}", key)


def _symbol(key: str, name: str, vocabulary: Vocabulary) -> Symbol:
    source = source_of(key, name)
    tokens = source.tokens()
    if [token.kind for token in tokens] != ["name", "end"]:
        raise source.refusal("expected the name of a symbol.", 0, len(name))
    return vocabulary.symbol(tokens[0].text)


def new_symbol(key: str, name: str, vocabulary: Vocabulary) -> Symbol:
    taken = set(vocabulary.symbols.values())
    if (symbol := _symbol(key, name, vocabulary)) in taken:
        raise Refusal("bad-input", f"the name {name} is in use already.", key)
    return symbol


def _names(keys: Mapping[str, Any], vocabulary: Vocabulary) -> dict[Symbol, Expr]:
    names = {}
    for name, formula in read_table("let", keys.get("let", {})).items():
        meaning = parse_formula(source_of("let", formula), vocabulary)
        symbol = new_symbol("let", name, vocabulary)
        names[symbol] = vocabulary.meanings[symbol] = meaning
    return names


def _unknown(key: str, symbol: Symbol, used: frozenset[Symbol]) -> Refusal:
    names = sorted(other.name for other in used if other is not None)
    hint = suggestion(symbol.name, names) or (f" Its constants are {', '.join(names)}." if names else "")
    return Refusal("bad-input", f"{symbol} is not a constant of this problem.{hint}", key)


def _assumptions(
    keys: Mapping[str, Any], vocabulary: Vocabulary, used: frozenset[Symbol], parameters: frozenset[Symbol]
) -> tuple[Expr, ...]:
    conditions = [
        c for text in as_list(keys.get("assume", [])) for c in parse_conditions(source_of("assume", text), vocabulary)
    ]
    for condition in conditions:
        _forbid("assume", free(condition) & parameters, "Restrict the parameter through its prior.")
        for symbol in free(condition) - used - {c.args[1] for c in covariates_in(condition)}:
            raise _unknown("assume", symbol, used)
    return tuple(conditions)


def _values(table: Mapping[str, Any], vocabulary: Vocabulary, used: frozenset[Symbol]) -> dict[Symbol, Expr]:
    values = {}
    for name, entry in table.items():
        if (symbol := _symbol("values", name, vocabulary)) not in used:
            raise _unknown("values", symbol, used)
        if symbol in values:
            raise Refusal("bad-input", f"{symbol} is given twice.", "values")
        values[symbol] = read_number("values", entry, vocabulary)
    return values


def _notation(keys: Mapping[str, Any], vocabulary: Vocabulary) -> dict[str, str]:
    letters = {}
    for role, text in read_table("notation", keys.get("notation", {})).items():
        if role not in _ROLES:
            raise Refusal("bad-input", f"the letters that can be chosen are {', '.join(_ROLES)}.", "notation")
        name = source_of("notation", text).text.strip().replace("\u0302", "_hat")
        letters[role] = name = _symbol("notation", name, Vocabulary()).name
        if vocabulary.knows(name) or ("estimate" in letters and list(letters.values()).count(letters["estimate"]) > 1):
            raise Refusal("bad-input", f"the name {name} is in use already.", "notation")
    return letters


def _figures(keys: Mapping[str, Any]) -> tuple[str, ...]:
    names = [name for item in as_list(keys.get("figures", [])) for name in split_items(source_of("figures", item).text)]
    return tuple(dict.fromkeys(figure_named(name, "figures") for name in names))


def read_seconds(keys: Mapping[str, Any]) -> float:
    seconds = read_number("seconds", 60 if keys.get("seconds") is None else keys["seconds"], Vocabulary())
    if seconds.is_negative:
        raise Refusal("bad-input", "this cannot be negative.", "seconds")
    return float(seconds)


def read_digits(value: Any) -> int:
    digits = read_number("digits", value, Vocabulary())
    if not digits.is_Integer or int(digits) not in DIGITS:
        is_large = digits.is_Integer and digits > DIGITS[-1]
        raise Refusal(
            "too-large" if is_large else "bad-input", f"give a whole number from {DIGITS[0]} to {DIGITS[-1]}.", "digits"
        )
    return int(digits)
