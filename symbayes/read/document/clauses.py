"""A formula as clauses: each a chain of sides and relations, with the word or sign that leads to it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from .items import Item, flat, joined_rows, split

_LEADS = {
    "if": r"if|when|whenever|provided|given|assuming|otherwise|unless|at|on",
    "for": r"for|forall",
    "where": r"where|with|using|letting|let|setting|substituting|since|because|as",
    "or": r"or",
    "and": r"and|but|so|then|thus|hence|i\.?e|that|which|is|by",
}
_LEAD = re.compile(r"\W*(?:" + "|".join(f"(?P<_{lead}>{words})" for lead, words in _LEADS.items()) + r")\b", re.I)
_BLANK = ("column", "gap")


@dataclass
class Clause:
    lead: str  # "" at the start, row, stop, label, implies, iff, or a key of `_LEADS`
    items: list[Item] = field(default_factory=list)
    words: str = ""  # the text that stands before it
    remarks: str = ""  # and after it
    is_aligned: bool = False
    is_cut_short: bool = False  # words part it from more mathematics

    @property
    def relations(self) -> list[Item]:
        return [item for item in joined_rows(self.items) if item.kind == "relation"]

    @property
    def sides(self) -> list[list[Item]]:
        return split(joined_rows(self.items), "relation")


def clauses_of(items: list[Item]) -> list[Clause]:
    clauses: list[Clause] = []
    chain: Clause | None = None  # what a line that starts with a relation goes on from
    arrow, is_closed = "", True
    for row in split(items, "row"):
        pieces, trailing = _pieces(row)
        if pieces and chain and not arrow and pieces[0].lead == "" and _continues(chain, pieces[0], is_closed):
            first = pieces.pop(0)
            if clauses[-1].lead in ("if", "for", "stop") and pieces and pieces[0].lead == clauses[-1].lead:
                chain = replace(chain, lead="row", items=list(chain.sides[0]))  # the next case of a definition
                clauses.append(chain)
            chain.items += [Item("row", "row", first.items[0].place), *first.items]
            chain.remarks += first.remarks
            pieces.insert(0, chain)
            clauses += pieces[1:]
        elif pieces:
            pieces[0].lead = pieces[0].lead or arrow or ("row" if clauses else "")
            clauses += pieces
        if pieces:
            start = max((k for k, piece in enumerate(pieces) if piece.lead in ("implies", "iff")), default=0)
            chain = next((piece for piece in pieces[start:] if piece.is_aligned), pieces[start])
            is_closed = len(pieces) > 1 or trailing == "stop"
        arrow = trailing if trailing in ("implies", "iff") else arrow * (not pieces)
    return clauses


def _continues(chain: Clause, piece: Clause, is_closed: bool) -> bool:
    written = [item for item in piece.items if item.kind not in _BLANK]
    last = next((item for item in reversed(chain.items) if item.kind not in (*_BLANK, "row")), written[0])
    if written[0].kind == "relation":
        return True
    if is_closed:
        return False
    if last.kind in ("relation", "operator") or not any(item.kind == "relation" for item in written):
        return True
    # "− 2x &= 4" is a new equation, but "& − 2x = 4" goes on from the line above.
    return written[0].kind == "operator" and (written[0].text != "-" or piece.items[0].kind in _BLANK)


def _pieces(row: list[Item]) -> tuple[list[Clause], str]:
    """The clauses of one line, and the lead that is left over at its end."""
    pieces: list[Clause] = []
    current, has_relation = Clause(""), False
    for k, item in enumerate(row):
        last = next((each for each in reversed(current.items) if each.kind not in _BLANK), None)
        is_whole = last is not None and last.kind not in ("relation", "operator")
        lead = words = None
        if item.kind in ("arrow", "stop"):
            lead = item.text if item.kind == "arrow" else "label" if item.text == ":" else "stop"
        elif item.kind == "text" and _is_name(item, last, row[max(k - 1, 0)], row[k + 1 : k + 3]):
            item = replace(item, kind="word", text=item.text.strip(" ."))
        elif item.kind == "text" or _is_remark(item, row[max(k - 1, 0)], is_whole or (last is None and bool(pieces))):
            words = " ".join(each.text for each in flat([item]) if each.kind == "text")
            match = _LEAD.match(words)
            lead = match.lastgroup[1:] if match and match.lastgroup else "remark"
        elif item.kind in _BLANK and is_whole and has_relation and _starts_a_clause(row[k : k + 200]):
            lead = "stop"
        if lead is None:
            current.is_aligned |= item.kind == "relation" and k > 0 and row[k - 1].kind == "column"
            has_relation |= item.kind == "relation"
            current.items.append(item)
            continue
        if last is not None:
            pieces.append(current)
            current, has_relation = Clause(lead), False
        elif lead != "stop" and (lead != "remark" or pieces):
            current.lead = lead if lead != "and" or current.lead not in ("if", "for") else current.lead
        current.words += f" {words or ''}"
        if words and pieces:
            pieces[-1].remarks += f" {words}"
        if item.kind == "group" and any(each.kind == "relation" for each in item.items):
            inner = _pieces(list(item.items))[0]
            pieces += [replace(each, lead=each.lead if each.lead in _LEADS else "for") for each in inner]
    if any(item.kind not in _BLANK for item in current.items):
        return [*pieces, current], ""
    return pieces, current.lead


def _is_name(text: Item, last: Item | None, before: Item, after: Sequence[Item]) -> bool:
    """\\text{MSE} as a quantity, and not as a remark."""
    following = next((item for item in after if item.kind not in _BLANK), None)
    if _LEAD.match(text.text) or text.text.lstrip()[:1] in "([":
        return False
    if (last is not None and last.kind in ("relation", "operator", "command", "accent")) or before.is_a(
        "sign", "_", "^"
    ):
        return True
    if last is None:
        return following is not None and following.kind in ("relation", "operator", "group", "sign")
    return before.kind not in _BLANK and " " not in text.text


def _is_remark(item: Item, before: Item, is_whole: bool) -> bool:
    """Brackets set apart at the end of a formula: (2), (by symmetry) or (x > 0)."""
    if not (item.is_a("group", "(", "[") and item.items and is_whole):
        return False
    has_words = item.items[0].kind == "text" and (" " in item.items[0].text or len(item.items) == 1)
    is_tag = all(each.kind == "number" or each.is_a("operator", "*") for each in item.items)
    has_relation = any(each.kind == "relation" for each in item.items)
    return (has_words and " " in item.items[0].text and before.kind not in ("word", "letter", "text")) or (
        before.kind in _BLANK and (has_words or is_tag or has_relation)
    )


def _starts_a_clause(rest: Sequence[Item]) -> bool:
    written = [item for item in rest if item.kind not in _BLANK]
    if not written or written[0].kind == "relation" or written[0].is_a("operator", "+", "*", "/"):
        return False
    for item in written:
        if item.kind in ("stop", "arrow", "text", "relation"):
            return item.kind == "relation"
    return len(rest) > 1 and rest[0].kind == rest[1].kind == "column"
