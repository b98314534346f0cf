"""Data as a list, a table of columns, a table of summaries, or a CSV file."""

import numbers
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

import sympy as sp
from sympy import Expr, Symbol

from ..model.data import Data
from ..model.schemes import Scheme
from ..notation.language import written
from ..numeric.records import Records, Row
from ..progress import with_progress
from ..refusal import Refusal
from .csv_file import read_column
from .formula import Vocabulary, suggestion
from .summaries import read_summaries
from .values import read_table, split_items

Cells = list[tuple[str, Any]]  # each with its place, for messages
MAX_ROWS = 2_000_000
_NUMBER = re.compile(
    r"[-+]?(?:(?:[0-9]{1,200}\.?[0-9]{0,200}|\.[0-9]{1,200})(?:[eE][-+]?[0-9]{1,3})?|[0-9]{1,200}/0*[1-9][0-9]{0,200})"
)


def as_table(value: Any, headers: Mapping[str, str], folder: Path, observations: list[str]) -> dict[str, Any]:
    """Any form of `data` as a table. `headers` has the header of each column, which then holds (place, cell) pairs."""
    if isinstance(value, PathLike) or (isinstance(value, str) and re.search(r"\.[A-Za-z]{3,4}$", value.strip())):
        path = folder / Path(str(value).strip())
        return {
            name: _filled(read_column(path, header, len(headers) == 1), observations)
            for name, header in headers.items()
        }
    if hasattr(value, "columns"):  # a data frame
        is_lone = len(value.columns) == len(headers) == 1
        value = {(next(iter(headers.values())) if is_lone else str(name)): value[name] for name in value.columns}
    if not isinstance(value, Mapping) and not (isinstance(value, str) and "=" in value):
        return {observations[0]: _cells(value)}
    table = read_table("data", value)
    spelt = {name.strip().casefold(): name for name in table}
    found = {column: header if header in table else spelt.get(header.casefold()) for column, header in headers.items()}
    columns = {column: _filled(_cells(table[name]), observations) for column, name in found.items() if name is not None}
    rest = {key: entry for key, entry in table.items() if key not in found.values()}
    return columns | {key: entry for key, entry in rest.items() if _is_single(entry) or len(columns) < len(headers)}


def _filled(cells: Cells, observations: list[str]) -> Cells:
    """Of two samples side by side, the shorter ends in empty cells."""
    end = len(cells)
    while len(observations) > 1 and end and str(cells[end - 1][1]).strip() in ("", "nan"):
        end -= 1
    return cells[:end]


def _is_single(value: Any) -> bool:
    return isinstance(value, str | sp.Basic) or not isinstance(value, Iterable)


def _cells(value: Any) -> Cells:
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


def _numbers(cells: Cells, vocabulary: Vocabulary, column: str) -> list[Fraction]:
    if len(cells) > MAX_ROWS:
        raise Refusal("too-large", f"there are more than {MAX_ROWS:,} observations; give summaries instead.", "data")
    parsed: dict[str, Fraction] = {}
    values = []
    for place, cell in with_progress(cells, "rows"):
        text = str(cell).strip().replace("−", "-")
        if text not in parsed:
            is_flag = not isinstance(cell, str) and text in ("True", "False")
            if not is_flag and not _NUMBER.fullmatch(text):
                is_missing = not text or cell is None or (isinstance(cell, numbers.Real) and text == "nan")
                fault = "missing" if is_missing else f"{text!r:.40}, not a number"
                raise Refusal("bad-input", f"{place}{column} is {fault}.", "data")
            parsed[text] = Fraction(text == "True") if is_flag else Fraction(text)
            vocabulary.has_decimals |= "." in text and parsed[text].denominator > 1
        values.append(parsed[text])
    return values


def column_name(column: Expr) -> str:
    return str(column.name if column.is_Symbol else column.args[0].name)


def _rows(table: dict[str, Any], columns: tuple[Expr, ...], vocabulary: Vocabulary) -> list[tuple[str, Row]]:
    """Takes the columns out of the table."""
    names = list(map(column_name, columns))
    for name in (name for name in names if name not in table):
        raise Refusal("bad-input", f"there is a column {names[0]}, but none called {name}.", "data")
    cells = [table.pop(name) for name in names]
    if not cells[0]:
        raise Refusal("bad-input", "there are no observations. Leave out `data` to keep them symbolic.", "data")
    if len(set(map(len, cells))) > 1:
        lengths = ", ".join(f"{name} has {len(each)}" for name, each in zip(names, cells, strict=True))
        raise Refusal("bad-input", f"the columns differ in length: {lengths}.", "data")
    is_alone = len(columns) == len(vocabulary.sizes) == 1
    values = [
        _numbers(each, vocabulary, "" if is_alone else f" under {name}")
        for name, each in zip(names, cells, strict=True)
    ]
    return list(zip((place for place, _ in cells[0]), zip(*values, strict=True), strict=True))


def _check_order(rows: list[tuple[str, Row]], scheme: Scheme) -> None:
    for (_, before), (place, row) in pairwise(rows if scheme.is_ordered else ()):
        if row[0] < before[0] or (row[0] == before[0] and scheme.surviving == -1):
            message = f"{place} is not above the one before it, but {scheme.name} data come in rising order."
            raise Refusal("impossible-data", message, "data")


def read_data(
    table: dict[str, Any],
    vocabulary: Vocabulary,
    stated: Mapping[Symbol, Expr | None],
    covariates: tuple[Expr, ...],
    scheme: Scheme | None,
) -> Data:
    """`stated` has the size of each sample, where it is already known."""
    records, sizes = {}, {}
    places: dict[tuple[Symbol, Row], str] = {}
    for x, size in stated.items():
        sizes[x] = size
        if x.name in table:
            columns = (x, *(column for column in covariates if column.args[1] == x))
            rows = _rows(table, columns, vocabulary)
            if size is not None and size != len(rows):
                raise Refusal("bad-input", f"n counts the observations: there are {len(rows)}, not {size}.", "data")
            if scheme:
                _check_order(rows, scheme)
            records[x], sizes[x] = Records(columns, Counter(row for _, row in rows)), sp.Integer(len(rows))
            places |= {(x, row): place for place, row in reversed(rows)}
    for x in (x for x in stated if x not in records):
        for name in (name for name, entry in table.items() if not _is_single(entry)):
            hint = suggestion(name, [x.name]) or f' Map it with columns = {{ {x} = "{name}" }}.'
            raise Refusal("bad-input", f"there is a column {name}, but none called {x}.{hint}", "data")
        if sizes[x] is None:
            size = vocabulary.sizes[x]
            raise Refusal("bad-input", f"summaries need the sample size too, as in {size} = 20, sum({x}) = 2.", "data")
    summaries = read_summaries(table, vocabulary, sizes)
    for statistic in (statistic for statistic in summaries if statistic.args[1] in records):
        raise Refusal(
            "bad-input", f"give the observations or summaries such as {written(statistic)}, not both.", "data"
        )
    return Data(sizes, records, summaries, places)
