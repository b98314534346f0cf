"""The report on documents, in the manner of a compiler's, and as JSON."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ..notation.general import spelt
from ..proof.document import Link, Reading
from ..proof.record import Verdict, overall

_RELATIONS = {"propto": "∝", "approx": "≈", "<=": "≤", ">=": "≥"}
_COLOURS = {"verified": "32", "refuted": "1;31", "unchecked": "33", "given": "2"}
_LONGEST = 400  # characters of a source line or a formula


def _shortened(text: str) -> str:
    text = "".join(c if c.isprintable() else " " for c in text[: 4 * _LONGEST]).strip()
    return text if len(text) <= _LONGEST else text[: _LONGEST - 2] + " …"


def _as_read(reading: Reading) -> str:
    assertion = reading.assertion
    statement, variables = assertion.statement, ", ".join(map(spelt, assertion.variables))
    sides = (_shortened(spelt(side)) for side in (statement.lhs, statement.rhs))
    return f"  {_RELATIONS.get(statement.op, statement.op)}  ".join(sides) + f"  (in {variables})" * bool(variables)


def entry(link: Link) -> dict[str, Any]:
    verdict, reading = link.verdict, link.reading if link.verdict.outcome != "given" else None
    found = {
        "file": link.place.file,
        "line": link.place.line,
        "relation": _RELATIONS.get(link.relation, link.relation),
        "verdict": verdict.outcome,
        "source": _shortened(link.place.text),
        "read_as": reading and _as_read(reading),
        "using": reading and list(reading.using),
        "assuming": reading and [_shortened(spelt(condition)) for condition in reading.assertion.conditions],
        "digits": verdict.digits,
        "points": verdict.points,
        "note": verdict.note,
        "counterexample": dict(verdict.counterexample),
    }
    return {key: value for key, value in found.items() if value or key == "line"}


def report(entries: Sequence[dict[str, Any]]) -> dict[str, Any]:
    counts = Counter(each["verdict"] for each in entries)
    return {
        "links": list(entries),
        "totals": {outcome: counts[outcome] for outcome in _COLOURS},
        "verdict": overall([Verdict(outcome) for outcome in counts]),
    }


def findings(entries: Sequence[dict[str, Any]], is_verbose: bool, has_colour: bool) -> str:
    """Each link that is refuted or unchecked; when verbose, all."""
    lines = []
    for each in (e for e in entries if is_verbose or e["verdict"] in ("refuted", "unchecked")):
        outcome = f"\033[{_COLOURS[each['verdict']]}m{each['verdict']}\033[0m" if has_colour else each["verdict"]
        first, *more = each.get("note", "").split("\n")
        lines += [f"{each['file']}:{each['line']}: {outcome}" + f": {_shortened(first)}" * bool(first), *more]
        lines += [f"    {each['source']}"] if "source" in each and not more else []
        example = dict(each.get("counterexample", {}))
        values = [
            f"{key.replace('_', ' ')} {example.pop(key)}"
            for key in ("left", "right", "ratio", "other_ratio")
            if key in example
        ]
        rows = {
            "read as": each.get("read_as"),
            "using": "; ".join(each.get("using", ())),
            "at": ", ".join(f"{name} = {value}" for name, value in example.items()),
            "values": ", ".join(values),
        }
        lines += [f"    {label + ':':9}{text}" for label, text in rows.items() if text]
    return "".join(line + "\n" for line in lines)


def totals(entries: Sequence[dict[str, Any]]) -> str:
    counts = report(entries)["totals"]
    if not entries:
        return "No links were found.\n"
    reached = " or ".join(map(str, sorted({each["digits"] for each in entries if "digits" in each}, reverse=True)))
    digits = f" Verified links hold to {reached} digits." * bool(reached)
    listed = ", ".join(f"{count} {outcome}" for outcome, count in counts.items())
    return f"{len(entries)} link{'s' * (len(entries) != 1)}: {listed}.{digits}\n"
