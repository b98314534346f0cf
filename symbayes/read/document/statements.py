"""The clauses of a formula, grouped: each main one with the names listed before it and the conditions beside it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from .clauses import Clause
from .declarations import Declarations
from .items import Item, spelling

_BESIDE = ("stop", "and", "where", "remark")
_LONGEST_RUN = 8


@dataclass
class Statement:
    clause: Clause
    listed: list[Clause]
    asides: list[Statement] = field(default_factory=list)

    @property
    def is_conditional(self) -> bool:
        return any(aside.clause.lead == "if" for aside in self.asides)

    @property
    def is_law(self) -> bool:
        return any(relation.text == "sim" for relation in self.clause.relations)


def statements_of(clauses: list[Clause], declarations: Declarations) -> list[Statement]:
    found: list[Statement] = []
    listed: list[Clause] = []
    end_of_run = 0
    for k, clause in enumerate(clauses):
        if k < end_of_run:
            continue
        if found and clause.lead == "stop" and re.match(r"\d{3}(?!\d)", "".join(i.text for i in clause.items[:4])):
            found[-1].clause.is_cut_short = True  # 1,000
        if not clause.relations:
            listed.append(clause)
            goes_on = clause.lead in ("remark", "or", "and") or spelling(clause.sides[0])[:1].isdigit()  # or 0,5
            if found and goes_on and clauses[k - 1] is found[-1].clause:
                found[-1].clause.is_cut_short = True
            continue
        if rest := _rest_of_run(clause, clauses[k + 1 : k + _LONGEST_RUN]):
            declarations.run(clause, rest)
            end_of_run = k + 1 + len(rest)
            continue
        lead = listed[0].lead if listed and clause.lead == "stop" else clause.lead
        statement, listed = Statement(clause, listed), []
        if found and found[-1].asides and lead in ("and", "stop"):
            is_continued = (lead == "and" and found[-1].is_conditional) or declarations.is_bound(clause)
            lead = found[-1].asides[-1].clause.lead if is_continued else lead
        if (
            found
            and not statement.is_law
            and (lead in ("if", "for") or (lead in _BESIDE and declarations.is_bound(clause)))
        ):
            clause.lead = lead
            found[-1].asides.append(statement)
        else:
            found.append(statement)
    return found


def _rest_of_run(clause: Clause, following: Sequence[Clause]) -> list[Clause]:
    """What goes on from i = 1, as in i = 1, 2, …, n."""
    rest = list(takewhile(lambda each: not each.relations and each.lead == "stop", following))
    sides = clause.sides
    is_start = [r.text for r in clause.relations] == ["="] and len(sides[0]) <= 3 and spelling(sides[1]).isdigit()
    return (
        rest if is_start and any(spelling(c.sides[0]) == "dots" or spelling(c.sides[0]).isdigit() for c in rest) else []
    )


def scalars_in(items: Sequence[Item]) -> frozenset[str]:
    """The letters that stand somewhere in a formula with no bracket or script after them."""
    found: set[str] = set()
    for k, item in enumerate(items):
        before, after = items[k - 1] if k else item, items[min(k + 1, len(items) - 1)]
        if k and (before.kind == "accent" or before.is_a("sign", "partial") or before.is_a("letter", "d")):
            continue
        is_bare = after is item or not (after.is_a("group", "(", "[") or after.is_a("sign", "_", "'", "^", "|"))
        is_scalar = item.kind == "letter" and is_bare and not before.is_a("sign", "^", "_")
        found |= {item.text} if is_scalar else scalars_in(item.items)
    return frozenset(found)
