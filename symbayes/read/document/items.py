"""A formula as a tree of signs and bracketed groups."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...proof.document import Place

MAX_NESTING = 30
BRACKETS = ("group", "(", "[", "set")


class Unreadable(Exception):
    """The formula cannot be read for certain. The message says why, and what would help."""


class Unknown(Unreadable):
    """A name that the document has given no meaning."""


@dataclass(frozen=True)
class Item:
    kind: str  # a kind in `signs.py`, or number, word, group, or unreadable
    text: str
    place: Place
    items: tuple[Item, ...] = ()
    style: str = ""  # a letter's font; the closing bracket of a half-open interval; the note over a relation
    is_spaced: bool = False  # a thin space stands before it

    def is_a(self, kind: str, *texts: str) -> bool:
        return self.kind == kind and (not texts or self.text in texts)


def flat(items: Sequence[Item]) -> list[Item]:
    """Every item at every depth, in the order written."""
    return [each for item in items for each in (item, *flat(item.items))]


def spelling(items: Sequence[Item]) -> str:
    return "".join(item.text for item in flat(items) if item.kind != "group")


def paired(items: list[Item], is_inner: bool = False) -> list[Item]:
    """Brackets as groups. One that is never closed spoils its own line of a chain, and no other."""
    stack: list[tuple[Item, list[Item]]] = []
    found: list[Item] = []

    def abandon() -> list[Item]:
        opener, outer = stack.pop()
        return [*outer, Item("unreadable", "a bracket is never closed", opener.place, tuple(found))]

    for k, item in enumerate(items):
        if item.kind == "open" and len(stack) < MAX_NESTING:
            stack.append((item, found))
            found = []
        elif item.kind == "close" and stack:
            is_interval = {item.text, stack[-1][0].text} == {"(", "["} and sum(i.is_a("stop", ",") for i in found) == 1
            while not is_interval and len(stack) > 1 and stack[-1][0].text != item.text:
                found = abandon()
            opener, outer = stack.pop()
            inside = tuple(found if opener.text == "cases" else joined_rows(found))
            group = replace(opener, kind="group", items=inside, style=item.text * is_interval)
            is_matched = is_interval or opener.text == item.text
            outer.append(group if is_matched else replace(group, kind="unreadable", text="its brackets do not match"))
            found = outer
        elif item.kind in ("open", "close"):
            cause = "a bracket is never opened" if item.kind == "close" else "it is nested too deeply"
            found.append(Item("unreadable", cause, item.place))
        else:
            after = next((each for each in items[k + 1 : k + 5] if each.kind not in ("column", "gap")), item)
            while item.kind == "row" and after.kind == "relation" and stack and stack[-1][0].text != "cases":
                found = abandon()
            found.append(item)
    while stack:
        found = abandon()
    return joined_rows(found) if is_inner and not any(item.kind == "relation" for item in found) else found


def joined_rows(items: Sequence[Item]) -> list[Item]:
    """One line from several. A sign that ends a line and starts the next is one sign."""
    found: list[Item] = []
    is_after_break = False
    for item in items:
        if item.kind in ("row", "column", "gap"):
            is_after_break |= item.kind == "row"
            continue
        if not (is_after_break and found and item.kind in ("operator", "relation") and found[-1].text == item.text):
            found.append(replace(item, is_spaced=True) if is_after_break else item)
        is_after_break = False
    return found


def split(items: Sequence[Item], kind: str, *texts: str) -> list[list[Item]]:
    pieces: list[list[Item]] = [[]]
    for item in items:
        if item.is_a(kind, *texts):
            pieces.append([])
        else:
            pieces[-1].append(item)
    return pieces


def with_bars_paired(items: Sequence[Item]) -> Sequence[Item]:
    """|a − b| as a group. A bar that is left over means "given", or "evaluated at"."""
    if not any(item.is_a("sign", "|") for item in items):
        return items
    found: list[Item] = []
    opened: list[int] = []
    for k, item in enumerate(items):
        if item.is_a("sign", "|"):
            follows_operand = bool(found) and found[-1].kind not in ("operator", "relation", "stop")
            is_evaluating = k + 1 < len(items) and items[k + 1].is_a("sign", "_")
            if opened and follows_operand and opened[-1] < len(found) - 1:
                start = opened.pop()
                if not any(each.kind in ("relation", "stop") for each in found[start:]):
                    found[start:] = [replace(found[start], kind="group", text="abs", items=tuple(found[start + 1 :]))]
                    continue
            opened += [len(found)] * (not is_evaluating)
        found.append(item)
    return found
