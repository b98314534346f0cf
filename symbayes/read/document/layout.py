"""A document as a sequence of formulas, with the words before each, and of directives and headings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...proof.document import Place
from .stream import MISSING, PARAGRAPH, Stream, Token

MAX_FORMULA = 100_000  # tokens
_DISPLAYS = re.compile(
    r"\\begin\{((?:equation|align|alignat|flalign|eqnarray|gather|multline|displaymath|dmath|math|IEEEeqnarray)\*?)\}"
)
_CLOSERS = {"$$": "$$", "\\[": "\\]", "\\(": "\\)", "$": "$"}
_DIRECTIVE = re.compile(r"(?:%+|<!--)\s*symbayes\s*:(.*?)(?:-->)?", re.DOTALL | re.IGNORECASE)
_SECTION = re.compile(r"\\(?:chapter|section|subsection)|#{1,3} |\\begin\{(?:example|exercise|problem)\*?\}")
_SKIPPED_ARGUMENT = ("\\label", "\\ref", "\\eqref", "\\cite", "\\citep", "\\citet", "\\usepackage", "\\documentclass")


@dataclass(frozen=True)
class Formula:
    tokens: list[Token]
    is_display: bool
    before: str  # the words since the last formula
    place: Place


@dataclass(frozen=True)
class Directive:
    text: str
    place: Place


@dataclass(frozen=True)
class Heading:
    pass


@dataclass(frozen=True)
class Trouble:
    """A part of the document that could not be reached."""

    note: str
    place: Place


Passage = Formula | Directive | Heading | Trouble


def passages(path: Path, is_latex: bool) -> Iterator[Passage]:
    """The last passage is an empty formula, which carries the closing words."""
    stream = Stream(path, is_latex)
    words: list[str] = []
    while token := stream.next():
        text = token.text
        environment = _DISPLAYS.fullmatch(text) if text[0] == "\\" else None
        if environment or text in _CLOSERS:
            closer = f"\\end{{{environment[1]}}}" if environment else _CLOSERS[text]
            is_display = text not in ("$", "\\(", "\\begin{math}")
            tokens = _until(stream, closer, is_display, is_latex)
            if tokens is None:
                if is_display and (is_latex or text != "\\["):
                    yield Trouble(f"this {text} is never closed", token.place)
                continue
            yield from (directive for each in tokens for directive in _directives(each))
            tokens = _without_comments([token] * bool(environment) + tokens, is_latex)
            if text == "\\[" and not is_latex and not any(each.text[0] in "=<>\\" for each in tokens):
                continue  # Markdown's escaped brackets
            yield Formula(tokens, is_display, "".join(words), token.place)
            words = []
        elif _is_comment(text, is_latex):
            yield from _directives(token)
        elif text.startswith(MISSING):
            yield Trouble(text.removeprefix(MISSING), token.place)
        elif text in _SKIPPED_ARGUMENT:
            stream.argument()
        elif text[0] in "\\#" and _SECTION.fullmatch(text):
            words.append(PARAGRAPH)
            yield Heading()
        else:
            words.append(
                PARAGRAPH if text in ("\\item", "\\par", "\\paragraph") else " " if text[0] in "\\{}~" else text
            )
    yield Formula([], False, "".join(words), Place(str(path), 0, ""))


def _is_comment(text: str, is_latex: bool) -> bool:
    return text.startswith("<!--") or (text.lstrip().startswith("%") and (is_latex or len(text) > 1))


def _directives(token: Token) -> Iterator[Directive]:
    if len(token.text) > 9 and (match := _DIRECTIVE.fullmatch(token.text.strip())):
        for offset, line in enumerate(match[1].split("\n")):
            if line.strip():
                yield Directive(
                    " ".join(line.split()), Place(token.place.file, token.place.line + offset, line.strip())
                )


def _until(stream: Stream, closer: str, is_display: bool, is_latex: bool) -> list[Token] | None:
    """The tokens up to the closing sign. Where there is none, or a dollar sign means money, they are put back."""
    tokens: list[Token] = []
    depth = breaks = 0
    while (token := stream.next()) and len(tokens) < MAX_FORMULA:
        if closer == "$" and token.text == "$$":
            stream.push([token := Token("$", token.place)])
        if token.text == closer and (depth <= 0 or is_display):
            is_money = closer == "$" and not is_latex and tokens and tokens[0].text.isdigit() and _is_money(tokens)
            if not is_money:
                return tokens
        tokens.append(token)
        depth += (token.text == "{") - (token.text == "}")
        breaks += token.text == PARAGRAPH
        is_reopened = closer[0] != "$" and (
            token.text == ("\\[" if is_display else "\\(") or _DISPLAYS.fullmatch(token.text)
        )
        if breaks > 8 * is_display or (token.text == closer and depth <= 0) or is_reopened:
            break
    if depth > 0 and closer == "$" and (end := next((k for k, t in enumerate(tokens) if t.text == "$"), None)):
        stream.push(tokens[end + 1 :])  # a brace that is never closed
        return tokens[:end]
    stream.push(tokens)
    return None


def _is_money(tokens: list[Token]) -> bool:
    return tokens[-1].text in (" ", "-", "(") and not any(token.text[0] in "\\=<>" for token in tokens)


def _without_comments(tokens: list[Token], is_latex: bool) -> list[Token]:
    kept, commented = [], 0
    for token in tokens:
        if token.text == "%" and not is_latex:
            commented = token.place.line
        elif token.place.line != commented and not _is_comment(token.text, is_latex):
            kept.append(token)
    return kept
