"""One column of a CSV file."""

import csv
import io
import re
from pathlib import Path

from ..refusal import Refusal
from .files import read_text
from .formula import suggestion

_LOOKS_NUMERIC = re.compile(r"\s*[-+−]?[\d.,]*\d[\d.,]*(?:[eE][-+]?\d+)?\s*")
_GROUPED = re.compile(r"-?[1-9]\d{0,2},\d{3}")


def read_column(path: Path, header: str, is_alone: bool = True) -> list[tuple[str, str]]:
    """(place, cell) for each row below the header. A file of one column may have any header, or none."""
    text = read_text(path, "data")
    tables = {delimiter: _table(text, delimiter, path) for delimiter in "\t;,"}
    for delimiter, rows in tables.items():
        for index, (_, cells) in enumerate(rows[:20]):
            names = [cell.strip().casefold() for cell in cells]
            if header.casefold() in names and (len(cells) > 1 or delimiter == ","):
                if names.count(header.casefold()) > 1:
                    raise Refusal("bad-input", f"{path.name} has two columns called {header}.", "data")
                return _column(rows[index + 1 :], names.index(header.casefold()), len(cells), delimiter, path)
    delimiter = max(",;\t", key=lambda d: sum(len(cells) > 1 for _, cells in tables[d][:20]))
    rows = tables[delimiter]
    if rows and (not is_alone or any(cell.strip() for cell in rows[0][1][1:])):
        names = [cell.strip() for cell in rows[0][1]]
        hint = suggestion(header, names) or f" Its first row is {', '.join(names):.120}."
        raise Refusal(
            "bad-input", f'{path.name} has no column {header}.{hint} Choose one with columns = {{ x = "..." }}.', "data"
        )
    has_header = bool(rows) and not _LOOKS_NUMERIC.fullmatch(rows[0][1][0])
    return _column(rows[has_header:], 0, 1, delimiter, path)


def _table(text: str, delimiter: str, path: Path) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        return [(reader.line_num, cells) for cells in reader if any(cell.strip() for cell in cells)]
    except csv.Error as error:
        raise Refusal("bad-input", f"line {reader.line_num} of {path.name} cannot be read: {error}.", "data") from None


def _column(
    rows: list[tuple[int, list[str]]], index: int, width: int, delimiter: str, path: Path
) -> list[tuple[str, str]]:
    column = []
    for line, cells in rows:
        place = f"the value on line {line} of {path.name}"
        if any(cell.strip() for cell in cells[width:]):
            raise Refusal(
                "bad-input",
                f"line {line} of {path.name} has more cells than the header. Decimals take a point here.",
                "data",
            )
        column.append((place, cells[index].strip() if index < len(cells) else ""))
    if delimiter == "," or not any("," in cell for _, cell in column):
        return column
    # With semicolons or tabs, a comma is a decimal mark, unless every one could group thousands.
    marked = [(place, cell) for place, cell in column if "," in cell]
    if any("." in cell for _, cell in column) or all(_GROUPED.fullmatch(cell) for _, cell in marked):
        place, cell = marked[0]
        raise Refusal(
            "bad-input", f"{place}: the comma in {cell} could mark decimals or thousands. Use a point.", "data"
        )
    return [(place, cell.replace(",", ".")) for place, cell in column]
