"""A formula's tokens as signs, without what only concerns their looks."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from ...proof.document import Place
from . import signs
from .items import MAX_NESTING, Item, paired, spelling
from .laws import family_named
from .stream import OVERFLOW, Token

_ROWS = re.compile(r"\\(begin|end)\{(align|alignat|flalign|eqnarray|gather|multline|equation|split|array|math|"
                   r"displaymath|dmath|IEEEeqnarray|subequations)(ed|edat)?\*?\}")  # fmt: skip
_SMALL = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉", "0123456789" * 2)
_LEADS_A_CONDITION = re.compile(r"\W*(if|for|when|whenever|where|with|provided|and|since|because|as|using)\b")


def items_of(tokens: list[Token]) -> list[Item]:
    return paired(_Lexer(tokens, 0).run())


class _Lexer:
    def __init__(self, tokens: list[Token], depth: int) -> None:
        self.rest, self.depth = tokens[::-1], depth
        self.found: list[Item] = []
        self._lefts: list[tuple[int, str]] = []
        self._spaces = 0
        self._is_in_cases: list[bool] = []

    def run(self) -> list[Item]:
        while self.rest:
            token = self.rest.pop()
            if self.depth > MAX_NESTING:
                return [Item("unreadable", f"it is nested more than {MAX_NESTING} deep", token.place)]
            self._read(token)
        return self.found

    def _emit(self, kind: str, text: str, place: Place, items: Sequence[Item] = (), style: str = "") -> None:
        if self._spaces > 1:
            self.found.append(Item("gap", "gap", place))
        self.found.append(Item(kind, text, place, tuple(items), style, self._spaces > 0))
        self._spaces = 0

    def _peek(self) -> str:
        while self.rest and self.rest[-1].text == " ":
            self.rest.pop()
        return self.rest[-1].text if self.rest else ""

    def _until(self, closer: str) -> list[Token] | None:
        found, depth = [], 0
        while self.rest and (depth or self.rest[-1].text != closer):
            found.append(token := self.rest.pop())
            depth += (token.text == "{") - (token.text == "}")
        if not self.rest:
            self.rest = found[::-1]
            return None
        self.rest.pop()
        return found

    def _argument(self) -> list[Token]:
        if self._peek() == "*":
            self.rest.pop()
        if not self._peek():
            return []
        token = self.rest.pop()
        if token.text.isalpha() and len(token.text) > 1:
            self.rest.append(Token(token.text[1:], token.place))
            return [Token(token.text[0], token.place)]
        return (self._until("}") or []) if token.text == "{" else [token]

    def _inner(self, tokens: list[Token]) -> list[Item]:
        return paired(_Lexer(tokens, self.depth + 1).run(), is_inner=True)

    def _splice(self, tokens: list[Token]) -> None:
        """Go on with these tokens as if they stood here; after ^ or \\frac they stay one argument."""
        if self.found and (self.found[-1].is_a("sign", "^", "_") or self.found[-1].is_a("command", "frac", "sqrt")):
            self._emit("group", "{", self.found[-1].place, self._inner(tokens))
        else:
            self.rest += reversed(tokens)

    def _read(self, token: Token) -> None:
        text, place = token
        if text in signs.SPACES:
            self._spaces += 1
        elif text in signs.SILENT:
            return
        elif text == "{":
            self._braces(place)
        elif text.isascii() and text.isdigit():
            self._emit("number", text, place)  # digits stay apart, since x^23 and \frac12 take one each
        elif text.isascii() and text.isalpha():
            self._letters(token)
        elif text in signs.SIGNS:
            self._sign(token)
        elif text[0] == "\\":
            self._command(token)
        elif text.translate(_SMALL) != text:
            self._emit("sign", "^" if text in "⁰¹²³⁴⁵⁶⁷⁸⁹" else "_", place)
            self._emit("number", text.translate(_SMALL), place)
        elif text == "\u0302" and self.found:
            self.found.insert(-1, Item("accent", "hat", place))
        elif (plain := unicodedata.normalize("NFKC", text)) != text and len(plain) == 1:
            self._read(Token(plain, place))
        else:
            self._emit("unreadable", "a brace is never opened" if text == "}" else f"{text!r} is not known", place)

    def _letters(self, token: Token) -> None:
        text, place = token
        is_applied = self._peek() in ("(", "\\left")
        is_script = bool(self.found) and self.found[-1].is_a("sign", "^", "_")
        is_law = is_applied and text[0].isupper() and family_named(text)
        is_named = (is_applied and text[-1] not in "BEFP") or (not self.found and self._peek() in ("=", "&"))
        is_acronym = text.isupper() and is_named and not set(text) <= set("UVWXYZ") and text[:2] not in ("EX", "EY")
        if len(text) > 1 and not is_script and (text in signs.BARE_WORDS or is_law or is_acronym):
            return self._emit("word", text, place, style="bare")
        for letter in text:
            self._emit("letter", letter, place)

    def _sign(self, token: Token) -> None:
        (kind, text), place = signs.SIGNS[token.text], token.place
        after = self.rest[-1].text if self.rest else ""
        if token.text + after in (":=", "=:", "<=", ">="):
            kind, text = "relation", token.text + self.rest.pop().text
        elif text == "." and after.isdigit():
            kind = "number"
        elif text == "." and after == ".":
            kind, text = "sign", "dots"
            while self.rest and self.rest[-1].text == ".":
                self.rest.pop()
        elif kind == "row" and after == "[":
            self._until("]")
        self._emit(kind, text, place)

    def _braces(self, place: Place) -> None:
        if (tokens := self._until("}")) is None:
            self.depth += 1
            return self._emit("unreadable", "a brace is never closed", place)
        first = next((k for k, token in enumerate(tokens) if token.text != " "), None)
        is_argument = bool(self.found) and self.found[-1].kind in ("command", "group", "accent", "sign")
        if first is None:
            is_prescript = re.match(r"_\dF", "".join(token.text for token in self.rest[:-4:-1]))  # m {}_1F_1
            if is_prescript and self.found and self.found[-1].kind in ("letter", "number", "group"):
                self.rest.append(Token("\\cdot", place))
            return None
        if tokens[first].text in signs.SWITCHES:
            return self._styled(signs.FONTS[tokens[first].text], tokens[first + 1 :], place)
        inner = self._inner(tokens)
        if len(inner) == 1 and inner[0].is_a("stop", ",") and self.found and self.found[-1].kind == "number":
            digits = re.match(r"\d*", "".join(token.text for token in self.rest[:-5:-1]))
            is_thousands = digits is not None and len(digits[0]) == 3 and spelling(self.found[-2:]).strip("=(") != "0"
            return None if is_thousands else self._emit("number", ".", place)  # 10{,}000 or 0{,}5
        if not is_argument and (tokens[first].text == "\\color" or (len(inner) == 1 and inner[0].kind != "number")):
            self.found += inner
        else:
            self._emit("group", "{", place, inner)

    def _styled(self, style: str, tokens: list[Token], place: Place) -> None:
        inner = [item for item in self._inner(tokens) if item.kind != "gap"]
        name = spelling(inner)
        if name in ("1", "I") and style in ("bold", "double"):
            self._emit("word", "indicator", place)
        elif style == "double" and name in ("R", "N", "Z"):
            self._emit("set", name, place)
        elif style != "upright" and name in ("E", "P", "V") and (style != "script" or name == "E"):
            self._emit("word", {"E": "E", "P": "Pr", "V": "Var"}[name], place)
        elif len(inner) == 1 and inner[0].kind == "letter":
            self._emit("letter", name, place, style=style)
        elif len(inner) > 1 and re.fullmatch(r"[A-Za-z][A-Za-z.-]*", name) and style != "bold":
            self._emit("word", name.removesuffix("."), place)
        elif len(inner) == 1 and inner[0].kind == "word":
            self._emit("word", name, place)
        else:
            self.found += [replace(item, style=style) if item.kind == "letter" else item for item in inner]

    def _text(self, place: Place) -> None:
        """Words. After `if` or `for`, mathematics among them is kept."""
        tokens = self._argument()
        words = "".join(" " if token.text in signs.SPACES else token.text for token in tokens)
        if "$" in words and _LEADS_A_CONDITION.match(words):
            pieces: list[list[Token]] = [[]]
            for token in tokens:
                pieces[-1:] = [pieces[-1], []] if token.text == "$" else [[*pieces[-1], token]]
            for k, piece in enumerate(pieces):
                text = "".join(token.text for token in piece)
                self.found += self._inner(piece) if k % 2 else [Item("text", text, place)] * bool(text.strip(" .,)"))
        elif re.fullmatch("[A-Za-z]", words):
            self._emit("letter", words, place, style="upright")
        elif words.strip():
            self._emit("text", words, place)

    def _command(self, token: Token) -> None:
        text, place = token
        if text in ("\\left", "\\right"):
            self._sized(token)
        elif text in signs.FONTS:
            self._styled(signs.FONTS[text], self._argument(), place)
        elif text in signs.TEXT:
            self._text(place)
        elif text in signs.WITH_SILENT_ARGUMENT:
            self._argument()
        elif text in ("\\hspace", "\\intertext", "\\shortintertext"):
            words = "".join(each.text for each in self._argument())
            self._emit("gap", "gap", place, style=words * (text != "\\hspace"))
        elif text in signs.TRANSPARENT or text == "\\textcolor":
            self._splice([self._argument() for _ in range(1 + (text == "\\textcolor"))][-1])
        elif text in ("\\overset", "\\stackrel", "\\underset"):
            note, inner = self._argument(), self._inner(self._argument())
            if inner and inner[-1].kind == "word":
                self.found += [*inner, Item("sign", "_", place), Item("group", "{", place, tuple(self._inner(note)))]
            else:
                self.found += [replace(item, style="".join(each.text for each in note)) for item in inner]
        elif text in ("\\underbrace", "\\overbrace"):
            inner = self._inner(self._argument())
            if self._peek() in ("_", "^"):
                self.rest.pop(), self._argument()
            is_signed = bool(inner) and inner[0].kind == "operator"
            self.found += inner if is_signed else [Item("group", "{", place, tuple(inner), is_spaced=True)]
        elif rows := _ROWS.fullmatch(text):
            self._environment(rows[1] == "begin", rows[2], place)
        elif text[1:] in signs.OPERATOR_WORDS:
            self._emit("word", text[1:], place)
        elif text == "\\not" and self._peek():
            self._emit("relation", "!=" if self.rest.pop().text == "=" else "other", place)
        elif text.startswith("\\xrightarrow"):
            self._argument()
            self._emit("relation", "to", place)
        else:
            cause = "a macro does not stop expanding" if text == OVERFLOW else f"{text} is not known"
            self._emit("unreadable", cause, place)

    def _environment(self, is_begin: bool, name: str, place: Place) -> None:
        if not is_begin:
            if self._is_in_cases and self._is_in_cases.pop():
                self._emit("close", "cases", place)
            return
        if (
            self.rest
            and self.rest[-1].text == "["
            and name != "equation"
            and self.rest[-3:-2]
            and self.rest[-3].text == "]"
        ):
            del self.rest[-3:]
        if name in ("array", "alignat", "IEEEeqnarray"):
            self._argument()
        self._is_in_cases.append(bool(self.found) and self.found[-1].is_a("open", "set"))
        if self._is_in_cases[-1]:
            self.found[-1] = replace(self.found[-1], text="cases")

    def _sized(self, token: Token) -> None:
        """\\left| … \\right| is an absolute value, and \\left. … \\right| marks what is to be evaluated."""
        fence = self.rest.pop() if self._peek() else token
        kind, text = signs.SIGNS.get(fence.text, ("unreadable", f"{fence.text} is not known"))
        if token.text == "\\left":
            self._lefts.append((len(self.found), "|" if text == "abs" else text))
            self._spaces = 0
        elif self._lefts:
            start, opener = self._lefts.pop()
            if text in ("|", "abs") and (opener == "|" or (opener == "." and self._peek() in ("_", "^"))):
                opened = Item("open", "abs" if opener == "|" else "[", token.place)
                self.found[start : start + (opener == "|")] = [opened]
                kind, text = "close", opened.text
        if text in ("<", ">"):
            kind, text = "open" if text == "<" else "close", "angle"
        if text != ".":
            self._emit(kind, text, fence.place)
