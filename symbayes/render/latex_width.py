"""How wide our own LaTeX will be set, and where it can be broken. Widths are in ems, and err on the wide side."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.", re.DOTALL)
_SPACED = {"+": 1.23, "-": 1.23, r"\cdot": 0.73, r"\times": 1.23, r"\cup": 1.2, r"\mid": 0.84, r"\iff": 3.0}
_SPACED |= dict.fromkeys(("=", "<", ">", r"\le", r"\ge", r"\ne", r"\approx", r"\propto", r"\sim", r"\in", r"\to"), 1.34)
_FIXED = {" ": 0.0, r"\,": 0.17, r"\!": -0.17, "\\ ": 0.34, r"\quad": 1.0, ",": 0.45, ".": 0.28, "'": 0.3, "!": 0.28}
_FIXED |= {
    r"\sum": 1.65,
    r"\prod": 1.5,
    r"\int": 1.0,
    r"\left": 0.5,
    r"\right": 0.5,
    r"\bigl": 0.08,
    r"\bigr": 0.08,
    r"\biggl": 0.36,
    r"\biggr": 0.36,
}
_FIXED |= {r"\sqrt": 1.0, r"\dots": 1.4, r"\infty": 1.0, r"\log": 1.65, r"\exp": 1.9, "m": 0.88, "/": 0.5}
_FIXED |= dict.fromkeys(("(", ")", "[", "]", "|", r"\lvert", r"\rvert", "i", "t", "l"), 0.39)
_FIXED |= dict.fromkeys((r"\hat", r"\mathbf", r"\mathrm", r"\middle"), 0.0)
_FIXED |= dict.fromkeys((r"\coth", r"\tanh", r"\sinh", r"\cosh", r"\max", r"\min", r"\lim", r"\tan"), 2.2)
_FIXED |= dict.fromkeys((r"\arctan", r"\arcsin", r"\arccos"), 3.1)


def width(latex: str) -> float:
    cases = re.search(r"\\begin\{cases\}(.*)\\end\{cases\}", latex, re.DOTALL)
    if cases:
        rows = [row.rpartition(" & ") for row in re.split(r"\\\\(?:\[.*?\])?", cases.group(1))]
        columns = max(width(value) for value, _, _ in rows) + max(width(condition) for _, _, condition in rows)
        return width(latex.replace(cases.group(), "")) + columns + 2.3
    return _sequence(iter(_TOKEN.findall(latex)), 1.0)


def _sequence(tokens: Iterator[str], scale: float) -> float:
    """The width up to the brace that closes this group."""
    total = last_script = 0.0
    for token in tokens:
        if token == "}":
            break
        if token in "^_":
            script = _argument(tokens, scale * 0.8)
            total, last_script = total + max(0.0, script - last_script) + 0.05, script
        else:
            total, last_script = total + _one(token, tokens, scale), 0.0
    return total


def _argument(tokens: Iterator[str], scale: float) -> float:
    return _one(next(tokens, ""), tokens, scale)


def _one(token: str, tokens: Iterator[str], scale: float) -> float:
    if token == "{":
        return _sequence(tokens, scale)
    if token in (r"\frac", r"\dfrac", r"\binom"):
        return max(_argument(tokens, scale), _argument(tokens, scale)) + (1.5 if token == r"\binom" else 0.25)
    if token in (r"\text", r"\operatorname"):
        return text_width("".join(iter(lambda: next(tokens, "}"), "}"))[1:]) * scale + 0.2
    if token in _SPACED:
        return _SPACED[token] if scale == 1 else 0.8 * scale
    return scale * _FIXED.get(token, 0.5 if token.isdigit() else 0.8 if token.isupper() else 0.6)


def text_width(text: str) -> float:
    return sum(0.33 if c in " iljtfr.,'" else 0.78 if c.isupper() or c in "mw" else 0.52 for c in text)


def broken(latex: str, room: float, in_brackets: bool) -> list[str]:
    """The formula as lines that fit if it can, broken before signs that are outside all groups."""
    chunks, depth, previous = [""], 0, ""
    for token in _TOKEN.findall(latex):
        depth += (token in ("{", r"\left", r"\begin")) - (token in ("}", r"\right", r"\end"))
        depth += 0 if in_brackets else (token in ("(", "[")) - (token in (")", "]"))
        is_break = (token in ("+", "-", r"\cdot", "=") and previous == " ") or token in (
            "/",
            r"\,",
            r"\exp",
            r"\prod",
            r"\int",
        )
        if is_break and not depth and chunks[-1].strip():
            chunks.append("")
        chunks[-1] += token
        previous = token
    lines = chunks[:1]
    for chunk in chunks[1:]:
        if width(lines[-1] + chunk) <= room:
            lines[-1] += chunk
        elif chunk.startswith(("+", "-", "/", "=")):
            lines.append(chunk)
        else:
            lines.append(r"\times " + chunk.removeprefix(r"\cdot").removeprefix(r"\,"))
    return lines
