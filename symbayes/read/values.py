"""Numbers, formulas and tables as they arrive from TOML, the command line or Python."""

import decimal
import math
import numbers
import re
from collections.abc import Mapping
from typing import Any

from sympy import Basic, Expr

from ..notation.nodes import free, is_infinite
from ..refusal import Refusal
from .formula import Vocabulary, parse_formula
from .tokens import Source


def source_of(key: str, value: Any, wanted: str = "text") -> Source:
    """Everything goes through the grammar as text, so 0.38 is 19/50 whichever type carried it."""
    if isinstance(value, float) and not math.isfinite(value):
        raise Refusal("bad-input", f"{value} is not a finite number.", key)
    if isinstance(value, bool) or not isinstance(value, str | numbers.Real | decimal.Decimal | Basic):
        raise Refusal("bad-input", f"expected {wanted}, but got {value!r:.60}.", key)
    if isinstance(value, int) and value.bit_length() > 4000:
        raise Refusal("too-large", "this number is too large to work with.", key)
    return Source(key, str(value))


def read_number(key: str, value: Any, vocabulary: Vocabulary) -> Expr:
    source, scratch = source_of(key, value, "a number"), Vocabulary()
    number = parse_formula(source, scratch)
    if free(number) or is_infinite(number):
        raise source.refusal("expected a number.", 0, len(source.text))
    vocabulary.has_decimals |= scratch.has_decimals
    return number


def split_items(text: str) -> list[str]:
    """The text cut at the commas and semicolons that are outside all brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character in ",;" and not depth:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]


def read_table(key: str, value: Any) -> dict[str, Any]:
    """A mapping, or text such as `alpha=2, beta=5`."""
    if isinstance(value, Mapping):
        return {str(name): entry for name, entry in value.items()}
    if not isinstance(value, str):
        raise Refusal("bad-input", f"expected names with values, such as alpha = 2, but got {value!r:.60}.", key)
    table: dict[str, Any] = {}
    for item in split_items(re.sub(r"^\s*\{(.*)\}\s*$", r"\1", value, flags=re.DOTALL)):
        name, sign, entry = item.partition("=")
        name = name.strip(" \"'“”")
        if not sign or name in table:
            problem = f"{name} is given twice." if sign else "expected name = value here. Decimals take a point."
            raise Source(key, value).refusal(problem, value.rfind(item), value.rfind(item) + len(item))
        table[name] = entry.strip()
    return table


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
