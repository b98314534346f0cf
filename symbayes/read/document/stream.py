"""A document's characters as TeX tokens, with its own macros expanded and its \\input files in place."""

from __future__ import annotations

import os
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...proof.document import Place
from ...refusal import Refusal
from ..files import read_text

MAX_CHARACTERS = 20_000_000
OVERFLOW, MISSING, PARAGRAPH = "\\@overflow", "\\@missing ", "\n\n"
_MAX_EXPANSION, _EXPANSION_PER_TOKEN, _MAX_FILES = 20_000, 20, 500
_COMMON = r"""\\(?:begin|end)\s*\{[A-Za-z*]+\} | \\[A-Za-z]+ | \\. | \$\$ | [A-Za-z]+ | \s+ | ."""
_LATEX = re.compile(
    r"""%[^\n]*
      | (?P<skip>\\begin\{(?P<name>[Vv]erbatim\*?|lstlisting|minted|comment|tikzpicture)\}.*?(?:\\end\{(?P=name)\}|\Z)
        | \\iffalse\b.*?(?:\\fi\b|\\else\b|\Z) | \\verb\*?(?P<mark>[^A-Za-z\s])[^\n]{0,300}?(?P=mark)
        | \\(?:url|href)\{[^}\n]{0,500}\} | ^<<[^\n]*>>=.*?(?:^@|\Z) | \\end\{document\}.*) |"""
    + _COMMON,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_MARKDOWN = re.compile(
    r"""<!--.*?(?:-->|\Z) | ^[ \t]*%[ \t]*symbayes:[^\n]* | ^\#{1,6}[ ] | \$`(?=[^`\n]{1,2000}`\$)
      | (?P<math>^[ ]*```math[ ]*$) | (?P<fence>^[ ]*(?:```|~~~)) | (?P<skip>``[^\n]{1,300}?`` | `[^`\n]{1,300}`
        | \]\([^)\s$]{0,300}\)) | (?:[ \t]*\n)+ | [ \t]+ |"""
    + _COMMON,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_FENCE_END = re.compile(r"^[ ]*(?:```|~~~)+[ ]*$|\Z", re.MULTILINE)
_NEW_COMMAND = ("\\newcommand", "\\renewcommand", "\\providecommand", "\\DeclareRobustCommand")


class Token(NamedTuple):
    text: str
    place: Place


def tokens_of(text: str, file: str, is_latex: bool) -> list[Token]:
    lines, pattern = text.split("\n"), _LATEX if is_latex else _MARKDOWN
    found, position, place, is_in_math_fence = [], 0, Place(file, 1, lines[0]), False
    backtick = -1
    while match := pattern.match(text, position + (position == backtick)):
        kind, spelt, end = match.lastgroup, match.group(), match.end()
        if kind == "math" or (kind == "fence" and is_in_math_fence):
            spelt, is_in_math_fence = "$$", kind == "math"
        elif kind == "fence":
            end = next(_FENCE_END.finditer(text, end)).end()
            spelt = PARAGRAPH
        elif kind or spelt.isspace():
            spelt = PARAGRAPH if not kind and spelt.count("\n") > 1 else " "
        elif spelt == "$`":  # GitHub's $`…`$
            spelt, backtick = "$", text.index("`", end)
        found.append(Token(re.sub(r"\s", "", spelt) if spelt.startswith(("\\begin", "\\end")) else spelt, place))
        if breaks := text.count("\n", position, end):
            place = Place(file, place.line + breaks, lines[place.line + breaks - 1])
        position = end
    return found


@dataclass(frozen=True)
class _Macro:
    body: list[str]
    arity: int = 0
    default: list[str] | None = None  # of an optional first argument
    is_paired: bool = False  # a pair of brackets, which takes a star or a size


class Stream:
    """Nothing is run: a macro is only replaced by its text, and only so far."""

    def __init__(self, path: Path, is_latex: bool) -> None:
        self._folder, self._is_latex = path.parent, is_latex
        self._source: list[Token] = []
        self._pending: list[Token] = []
        self._macros: dict[str, _Macro] = {}
        self._opened: set[Path] = set()
        self._spent, self._allowance, self._characters = 0, 10 * _MAX_EXPANSION, 0
        self._open(path)

    def _open(self, path: Path) -> None:
        if path.is_file() and (path.stat().st_size + self._characters) > MAX_CHARACTERS:
            raise Refusal("too-large", f"{path} takes the document past the limit of {MAX_CHARACTERS:,} characters.")
        text = unicodedata.normalize("NFC", read_text(path))
        self._opened.add(path.resolve())
        self._characters += len(text)
        tokens = tokens_of(text, str(path), self._is_latex)
        self._allowance += _EXPANSION_PER_TOKEN * len(tokens)
        self._source += reversed(tokens)

    def push(self, tokens: list[Token]) -> None:
        self._pending += reversed(tokens)

    def _take(self) -> Token | None:
        return self._pending.pop() if self._pending else self._source.pop() if self._source else None

    def _accept(self, text: str) -> bool:
        while (token := self._take()) and (token.text == " " or (token.text[0] == "%" and self._is_latex)):
            continue
        if token and token.text != text:
            self.push([token])
        return bool(token and token.text == text)

    def _until(self, closer: str) -> list[Token]:
        found, depth = [], 0
        while (token := self._take()) and (depth or token.text != closer):
            depth += (token.text == "{") - (token.text == "}")
            found.append(token)
        return found

    def argument(self) -> list[Token]:
        if self._accept("{"):
            return self._until("}")
        if (token := self._take()) is None:
            return []
        if token.text.isalpha() and len(token.text) > 1:
            self.push([Token(token.text[1:], token.place)])
            return [Token(token.text[0], token.place)]
        return [token]

    def _optional(self) -> list[Token] | None:
        return self._until("]") if self._accept("[") else None

    def next(self) -> Token | None:
        while True:
            self._spent *= bool(self._pending)
            token = self._take()
            if token is None or token.text[0] != "\\":
                return token
            if token.text in self._macros:
                self._expand(token)
            elif token.text in ("\\input", "\\include", "\\subfile") and self._is_latex:
                if missing := self._include(_joined(self.argument() if self._peek_brace() else self._until(" "))):
                    return Token(MISSING + missing, token.place)
            elif not self._defined(token.text):
                return token

    def _peek_brace(self) -> bool:
        if is_there := self._accept("{"):
            self.push([Token("{", Place("", 0, ""))])
        return is_there

    def _include(self, name: str) -> str:
        """Open the file, or say why not. A file that was already read is not read again."""
        path = self._folder / (name if name.endswith((".tex", ".sty", ".ltx")) else name + ".tex")
        if not os.path.isfile(path):
            return f"the file {name} was not found"
        if len(self._opened) >= _MAX_FILES:
            return f"a document can include at most {_MAX_FILES} files"
        if path.resolve() not in self._opened:
            self._source += self._pending
            self._pending = []
            self._open(path)
        return ""

    def _expand(self, token: Token) -> None:
        macro = self._macros[token.text]

        def placed(texts: list[str]) -> list[Token]:
            return [Token(text, token.place) for text in texts]

        if macro.is_paired and not self._accept("*"):
            self._optional()
        arguments = [] if macro.default is None else [self._optional() or placed(macro.default)]
        arguments += [self.argument() for _ in range(macro.arity - len(arguments))]
        expansion: list[Token] = []
        for text in macro.body:
            is_slot = len(text) == 2 and text[0] == "#" and int(text[1]) <= len(arguments)
            expansion += arguments[int(text[1]) - 1] if is_slot else placed([text])
            if len(expansion) > _MAX_EXPANSION:
                break
        self._spent += len(expansion) + 1
        self._allowance -= len(expansion) + 1
        if self._spent > _MAX_EXPANSION or self._allowance < 0:
            self._pending, expansion = [], placed([OVERFLOW])
        self.push(expansion)

    def _body(self) -> list[str]:
        texts: list[str] = []
        for token in self.argument():
            if texts[-1:] == ["#"] and token.text in tuple("123456789"):
                texts[-1] += token.text
            elif token.text[0] != "%":
                texts.append(token.text)
        return texts

    def _defined(self, command: str) -> bool:
        if command not in (*_NEW_COMMAND, "\\def", "\\let", "\\DeclareMathOperator", "\\DeclarePairedDelimiter"):
            return False
        self._accept("*")
        name = _joined(self.argument())
        if command in _NEW_COMMAND:
            arity, default = _joined(self._optional() or []), self._optional()
            slots = int(arity) if arity in tuple("123456789") else 0
            macro = _Macro(self._body(), slots, default if default is None else [token.text for token in default])
        elif command == "\\def":
            pattern = "".join(token.text for token in self._until("{")).strip()
            self.push([Token("{", Place("", 0, ""))])
            body = self._body()
            macro = _Macro(body, len(pattern) // 2) if re.fullmatch(r"(#[1-9])*", pattern) else _Macro([OVERFLOW])
        elif command == "\\let":
            self._accept("=")
            meaning = _joined(self.argument())
            macro = self._macros.get(meaning, _Macro([meaning or " "]))
        elif command == "\\DeclareMathOperator":
            macro = _Macro(["\\operatorname", "{", *self._body(), "}"])
        else:
            macro = _Macro([*self._body(), " ", "#1", " ", *self._body()], 1, is_paired=True)
        if macro.body == ["\\relax"]:
            self._macros.pop(name, None)
        elif name.startswith("\\") and not (command == "\\providecommand" and name in self._macros):
            self._macros[name] = macro
        return True


def _joined(tokens: list[Token]) -> str:
    return "".join(token.text for token in tokens).strip()
