"""A bare decimal claims its printed digits. Other decimals may have been rounded on the way."""

from __future__ import annotations

import re
from collections.abc import Sequence

import sympy as sp

from ...notation.functions import call
from ...notation.general import Mean
from ...notation.nodes import Decimal, contains, free
from ...proof.statements import Relation
from .items import Item, flat, spelling
from .syntax import Choices

_DECIMAL = re.compile(r"(?=.*[.%])(-?\d*\.?\d+)(?:\*10\^(-?\d{1,3}))?(?:dots)?(%?)")
_ROUGH_SHARE, _ROUGH_DIGITS = 50, 4


def is_decimal(items: Sequence[Item]) -> bool:
    return _DECIMAL.fullmatch(spelling(items)) is not None


def rounded(link: Relation, left: Sequence[Item], right: Sequence[Item], choices: Choices) -> Relation:
    """The link as written, then to its printed digits, and last to within 2%, which can only excuse it."""
    bare = _DECIMAL.fullmatch(spelling(right))
    is_count = link.op == "=" and re.fullmatch(r"-?\d{3,}", spelling(right)) and not free(link.lhs)
    if is_count and choices.pick("whole number", excuse="it was rounded to a whole number"):
        return Relation(call("abs", link.lhs - link.rhs), "<", sp.S.One)
    if link.op not in ("=", "approx") or not (bare or any(i.is_a("number", ".") for i in flat([*left, *right]))):
        return link
    options, slack = [link] * (link.op == "="), call("abs", link.rhs) / _ROUGH_SHARE
    if bare:
        exponent = int(bare[2] or 0) - 2 * len(bare[3])
        options.append(Relation(link.lhs, "approx", Decimal(bare[1] + f"e{exponent}" * bool(exponent))))
        is_short = len(bare[1].replace(".", "").lstrip("-0")) <= _ROUGH_DIGITS
        is_rough = is_short and (link.op == "approx" or "." in spelling(left))
        slack = sp.Integer(10) ** (exponent - len(bare[1].partition(".")[2])) + (slack if is_rough else 0)
        if link.op == "approx" and (free(link.lhs) or (contains(link.lhs, Mean) and is_short)):
            choices.doubts.append("≈ may stand for an approximation, and not for rounding")
    if (picked := choices.pick("rounding", len(options) + 1)) < len(options):
        return options[picked]
    choices.excuses.append("some decimals were rounded on the way, or cut short")
    return Relation(call("abs", link.lhs - link.rhs), "<=", slack)
