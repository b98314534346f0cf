"""What was observed: the size of each sample, the sampling scheme, and the data."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sympy import Expr, Symbol, Tuple

from ..model.data import Data
from ..model.schemes import Scheme
from ..notation.language import written
from ..notation.nodes import ONE, covariates_in, free
from ..refusal import Refusal
from .data import as_table, column_name, read_data
from .formula import Vocabulary
from .model import Model
from .scheme import read_scheme
from .values import read_number, read_table


@dataclass(frozen=True)
class Observed:
    scheme: Scheme | None
    data: Data | None
    values: dict[Symbol, Expr]  # the sizes that are given without data
    symbols: frozenset[Symbol]  # the sizes, and the scheme's constants


def read_observed(
    keys: Mapping[str, Any], folder: Path, vocabulary: Vocabulary, model: Model, given_values: dict[str, Any]
) -> Observed:
    """Sets the sizes in the vocabulary, and takes them out of `given_values`."""
    if not model.likelihoods:
        return Observed(None, None, {}, frozenset())
    observations = [law.variable for law in model.likelihoods]
    n = vocabulary.symbol("n")
    in_use = frozenset().union(*(law.symbols for law in model.likelihoods), model.parameters, observations)
    counts_trials = n in in_use  # as in Binomial(n, p), which is one observation
    names = {x: n if len(observations) == 1 else vocabulary.symbol(f"n_{x.name}") for x in observations}
    fixed = _size(vocabulary, {"n": keys.get("n")})
    is_open = fixed is None or "sampling" in keys
    for x, name in names.items():
        is_single = counts_trials and n in model.likelihoods[observations.index(x)].symbols | model.parameters | {x}
        vocabulary.sizes[x] = ONE if is_single else name if is_open or counts_trials else fixed
    scheme = read_scheme(keys["sampling"], vocabulary) if "sampling" in keys else None
    formulas = Tuple(
        *(Tuple(law.density, law.lower, law.upper) for law in model.likelihoods), *([scheme.formulas] if scheme else [])
    )
    covariates = covariates_in(formulas)
    if any(vocabulary.sizes[column.args[1]] == 1 for column in covariates):
        raise Refusal("bad-input", "with one observation nothing varies: leave out the [i].", "likelihood")
    table = _table(keys, folder, observations, covariates) if "data" in keys else {}
    stated = {
        name: _size(
            vocabulary,
            {"n": keys.get("n"), "data": table.pop(name.name, None), "values": given_values.pop(name.name, None)},
        )
        for name in dict.fromkeys([*names.values(), *[n] * counts_trials])
    }
    values = {
        name: size
        for name, size in stated.items()
        if size is not None and (name in in_use | model.symbols or name in vocabulary.sizes.values())
    }
    if not (is_open or counts_trials or n in model.symbols):
        vocabulary.meanings[n] = fixed
    sizes = {x: size if size.is_Number else stated[size] for x, size in vocabulary.sizes.items()}
    data = read_data(table, vocabulary, sizes, covariates, scheme) if "data" in keys else None
    if data is not None:
        values = {name: size for name, size in values.items() if name not in vocabulary.sizes.values()}
    return Observed(scheme, data, values, frozenset(names.values()) | free(formulas))


def _size(vocabulary: Vocabulary, places: Mapping[str, Any]) -> Expr | None:
    """From wherever it is given."""
    sizes = {key: read_number(key, value, vocabulary) for key, value in places.items() if value is not None}
    for key, size in sizes.items():
        if not (size.is_Integer and size >= 1):
            raise Refusal("bad-input", f"n must be a whole number of at least 1, not {written(size)}.", key)
        if len(set(sizes.values())) > 1:
            raise Refusal("bad-input", f"n is given as both {' and '.join(map(str, sizes.values()))}.", key)
    return next(iter(sizes.values()), None)


def _table(
    keys: Mapping[str, Any], folder: Path, observations: list[Symbol], covariates: tuple[Expr, ...]
) -> dict[str, Any]:
    names, mapped = list(map(column_name, (*observations, *covariates))), read_table("columns", keys.get("columns", {}))
    for name in set(mapped) - set(names):
        raise Refusal("bad-input", f"the observations are called {' and '.join(names)}, not {name}.", "columns")
    headers = {name: str(mapped.get(name, name)).strip("\"'") for name in names}
    return as_table(keys["data"], headers, folder, names[: len(observations)])
