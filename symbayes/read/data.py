"""Data as a list, a table of columns, a table of summaries, or a CSV file."""

import numbers
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

import sympy as sp
from sympy import Expr

from ..model.data import Data
from ..notation.nodes import OverSample, SampleProduct, SampleSum, parts
from ..progress import with_progress
from ..refusal import Refusal
from .csv_file import read_column
from .formula import Vocabulary, parse_formula, suggestion
from .tokens import Source
from .values import read_number, read_table, split_items

MAX_ROWS = 2_000_000
_NUMBER = re.compile(
    r"[-+]?(?:(?:[0-9]{1,200}\.?[0-9]{0,200}|\.[0-9]{1,200})(?:[eE][-+]?[0-9]{1,3})?|[0-9]{1,200}/0*[1-9][0-9]{0,200})"
)


def as_table(value: Any, column: str, header: str, folder: Path) -> dict[str, Any]:
    """Any form of `data` as a table. The observations, if given, stand under `column` as (place, cell) pairs."""
    if isinstance(value, PathLike) or (isinstance(value, str) and re.search(r"\.[A-Za-z]{3,4}$", value.strip())):
        return {column: read_column(folder / Path(str(value).strip()), header)}
    if hasattr(value, "columns"):  # a data frame
        value = {
            str(name): value[name] for name in value.columns if str(name) == header or len(value.columns) == 1
        } or {str(name): None for name in value.columns}
    if not isinstance(value, Mapping) and not (isinstance(value, str) and "=" in value):
        return {column: _cells(value)}
    table = read_table("data", value)
    name = next((name for name in table if name.strip().casefold() == header.casefold()), None)
    if name is None:
        return table
    return {column: _cells(table[name])} | {
        key: entry for key, entry in table.items() if key != name and _is_single(entry)
    }


def _is_single(value: Any) -> bool:
    return isinstance(value, str | sp.Basic) or not isinstance(value, Iterable)


def _cells(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, str):
        text = re.sub(r"^\s*(?:c?\(|\[)(.*)[\])]\s*$", r"\1", value, flags=re.DOTALL)
        has_mixed = re.search(r"\d,\d", text) and re.search(r";|[\d.]\s+[-\d.]", text)
        if has_mixed or re.search(r"(^|[,;])\s*[,;]", text):
            raise Refusal(
                "bad-input", "separate the observations by single commas, and write decimals with a point.", "data"
            )
        value = [cell for item in split_items(text) for cell in item.split()]
    elif hasattr(value, "dtype"):  # the shortest text of a float32 is lost in `tolist`
        value = list(
            getattr(value, "values", value).reshape(-1) if value.size in value.shape or not value.shape else value
        )
    elif _is_single(value):
        value = [value]
    return [(f"observation {index}", cell) for index, cell in enumerate(value, 1)]


def _rows(cells: list[tuple[str, Any]], vocabulary: Vocabulary) -> Data:
    if not cells:
        raise Refusal("bad-input", "there are no observations. Leave out `data` to keep them symbolic.", "data")
    if len(cells) > MAX_ROWS:
        raise Refusal("too-large", f"there are more than {MAX_ROWS:,} observations; give summaries instead.", "data")
    places: dict[Fraction, str] = {}
    parsed: dict[str, Fraction] = {}
    rows: Counter[Fraction] = Counter()
    for place, cell in with_progress(cells, "rows"):
        text = str(cell).strip().replace("−", "-")
        if text not in parsed:
            is_flag = not isinstance(cell, str) and text in ("True", "False")
            if not is_flag and not _NUMBER.fullmatch(text):
                is_missing = not text or cell is None or (isinstance(cell, numbers.Real) and text == "nan")
                raise Refusal(
                    "bad-input", f"{place} is " + ("missing." if is_missing else f"{text!r:.40}, not a number."), "data"
                )
            parsed[text] = Fraction(text == "True") if is_flag else Fraction(text)
            places.setdefault(parsed[text], place)
            vocabulary.has_decimals |= "." in text and parsed[text].denominator > 1
        rows[parsed[text]] += 1
    return Data(sp.Integer(len(cells)), rows, places=places)


def read_data(table: dict[str, Any], vocabulary: Vocabulary, size: Expr | None) -> Data:
    """`size` is the sample size where it is already known."""
    observation = vocabulary.observation
    assert observation is not None
    if observation.name in table:
        data = _rows(table.pop(observation.name), vocabulary)
        if table:
            raise Refusal(
                "bad-input", f"give the observations or summaries such as {next(iter(table))}, not both.", "data"
            )
        if size is not None and size != data.size:
            raise Refusal("bad-input", f"n counts the observations: there are {data.size}, not {size}.", "data")
        return data
    for name, entry in table.items():
        if entry is None or not _is_single(entry):
            hint = suggestion(name, [observation.name]) or f' Map it with columns = {{ {observation} = "{name}" }}.'
            raise Refusal("bad-input", f"there is a column {name}, but none called {observation}.{hint}", "data")
    if size is None:
        raise Refusal("bad-input", f"summaries need the sample size too, as in n = 20, sum({observation}) = 2.", "data")
    summaries: dict[Expr, Expr] = {}
    scope = Vocabulary(
        dict(vocabulary.symbols), {**vocabulary.meanings, vocabulary.size: size}, observation, sp.Dummy()
    )
    for name, entry in table.items():
        source = Source("data", name)
        if re.match(r"\s*(sd|std|var)\s*\(", name):
            x = observation.name
            advice = f"Give sum({x}^2) or sum(({x} - mean({x}))^2)."
            raise source.refusal(f"books divide this by n or by n - 1. {advice}", 0, len(name))
        formula = parse_formula(source, scope).xreplace({scope.size: size})
        scale, statistic = formula.as_coeff_Mul()
        if not isinstance(statistic, OverSample):
            x = observation.name
            raise source.refusal(
                f"this is not a summary. Use n, sum({x}), mean({x}), sum({x}^2), max({x}) and the like.", 0, len(name)
            )
        value = read_number("data", entry, vocabulary) / scale
        if isinstance(statistic, SampleProduct) and value.is_positive:
            statistic, value = SampleSum(sp.log(statistic.args[0]), observation), sp.log(value)
        if summaries.setdefault(statistic, value) != value:
            raise source.refusal("this contradicts an earlier summary.", 0, len(name), "impossible-data")
    for statistic, value in list(summaries.items()):  # Σ(x − x̄)² gives Σx²
        inner = next((part for part in parts(statistic.args[0]) if isinstance(part, SampleSum)), None)
        if (
            inner is not None
            and inner in summaries
            and sp.expand(statistic.args[0] - (inner.args[0] - inner / size) ** 2) == 0
        ):
            summaries[SampleSum(inner.args[0] ** 2, observation)] = value + summaries[inner] ** 2 / size
    return Data(size, summaries=summaries)
