"""Text to tokens, with the spellings that people really type."""

import re
import unicodedata
from dataclasses import dataclass

from ..notation.printer import GREEK
from ..refusal import Reason, Refusal

MAX_LENGTH = 4000

_LETTER_NAMES = {letter: name for name, letter in reversed(GREEK.items())} | {
    "ϑ": "theta",
    "ϵ": "epsilon",
    "ϕ": "phi",
    "µ": "mu",
    "π": "pi",
}
_SIGNS = {
    **dict.fromkeys("−–—‐‑", "-"),
    **dict.fromkeys("×·⋅∗", "*"),
    **dict.fromkeys("∼˜～", "~"),
    **{"**": "^", "≤": "<=", "≥": ">=", "≠": "!=", "==": "=", "÷": "/", "∣": "|", "∑": "Σ"},
}
_SMALL = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻₀₁₂₃₄₅₆₇₈₉", "0123456789-0123456789")
_GREEK_LETTERS = "".join(sorted(set(_LETTER_NAMES) - {"Σ"}))
_TOKEN = re.compile(
    rf"""(?P<space>[\s\u200b\ufeff]+)
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?)
      | (?P<name>[A-Za-z][A-Za-z0-9_₀-₉]*|[{_GREEK_LETTERS}][0-9₀-₉]*(?:_[A-Za-z0-9]+)?|∞)
      | (?P<raised>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)
      | (?P<sign>\*\*|<=|>=|!=|==|[-+*/^()\[\]{{}},:~|<>=!√Σ{"".join(sign for sign in _SIGNS if len(sign) == 1)}])""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Token:
    kind: str  # number, name, sign or end
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Source:
    """A piece of the user's text, and the key that it came under."""

    key: str
    text: str

    def refusal(self, message: str, start: int, end: int, reason: Reason = "bad-input") -> Refusal:
        """A refusal that shows the text with the place underlined."""
        offset = max(0, start - 60)
        shown = "".join(c if c.isprintable() else " " for c in self.text[offset : end + 60])
        marker = " " * (start - offset) + "^" * max(1, min(end - start, 60))
        return Refusal(reason, f"{message}\n    {shown}\n    {marker}", self.key)

    def tokens(self) -> list[Token]:
        if len(self.text) > MAX_LENGTH:
            raise Refusal("too-large", f"the text is longer than the limit of {MAX_LENGTH} characters.", self.key)
        tokens, position = [], 0
        while position < len(self.text):
            match = _TOKEN.match(self.text, position)
            if match is None:
                character = self.text[position]
                name = unicodedata.name(character, "control character").lower()
                hint = " Write formulas in plain text, such as theta^2/2, not in LaTeX." * (character in "\\$")
                raise self.refusal(f"a formula cannot contain {character!r} ({name}).{hint}", position, position + 1)
            kind, text, position = match.lastgroup or "", match.group(), match.end()
            if kind == "raised":
                tokens += [Token("sign", "^", *match.span()), Token("number", text.translate(_SMALL), *match.span())]
            elif kind != "space":
                tokens.append(Token(kind, _plain(kind, text), *match.span()))
        return [*tokens, Token("end", "", len(self.text), len(self.text) + 1)]


def canonical_name(name: str) -> str:
    """θ as theta."""
    return _plain("name", name)


def _plain(kind: str, text: str) -> str:
    if kind == "name":
        return "oo" if text == "∞" else _LETTER_NAMES.get(text[0], text[0]) + text[1:].translate(_SMALL)
    return text.replace("−", "-") if kind == "number" else _SIGNS.get(text, text)
