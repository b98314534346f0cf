"""Formulas as one line of Unicode text."""

import re
from itertools import pairwise
from typing import ClassVar

import sympy as sp
from sympy import Expr, Symbol

from ..notation.printer import ATOM, GREEK, split_name
from .statements import StatementPrinter

_RAISED = dict(zip("0123456789+−ni", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿⁱ", strict=True))
_LOWERED = dict(zip("0123456789+−=aehijklmnoprstx", "₀₁₂₃₄₅₆₇₈₉₊₋₌ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜₓ", strict=True))
_ONE_UNIT = re.compile(r"[\d.]+|[^\W\d][\u0302\u0304₀-ₜᵢⱼ]*|−?∞")


class UnicodePrinter(StatementPrinter):
    minus = "−"
    relations: ClassVar[dict[str, str]] = {
        **{"<=": "≤", ">=": "≥", "!=": "≠", "approx": "≈", "propto": "∝", "iff": "⇔", "sim": "~", "in": "∈"},
        **{"in probability": "→ᵖ", "in distribution": "→ᵈ"},
    }
    signs: ClassVar[dict[str, str]] = {
        **{"mid": "|", "abs": "| |", "floor": "⌊ ⌋", "ceiling": "⌈ ⌉", "hyp1f1": "₁F₁", "hyp2f1": "₂F₁"},
        **{"sum": "∑", "product": "∏", "integral": "∫", "differential": " d", "to": "→", "union": "∪"},
        **{"indicator": "1", "separator": ", ", "dots": "…"},
    }

    def letter_alone(self, symbol: Symbol) -> str:
        stem, script, has_hat = split_name(symbol.name)
        if script == "bar":
            return GREEK.get(stem, stem) + "\u0304"
        text = GREEK.get(stem, stem) + "\u0302" * has_hat
        return self.subscript(text, GREEK.get(script, script)) if script else text

    def number(self, number: Expr) -> str:
        return {sp.pi: "π", sp.E: "e", sp.oo: "∞"}.get(number) or self.as_decimal(number) or str(number)

    def primes(self, count: int) -> str:
        return ("", "′", "″", "‴")[count]

    def decimal(self, text: Expr) -> str:
        return str(text.name).replace("-", "−")

    def script(self, expr: Expr) -> str:
        return re.sub(r" ([+−]) ", r"\1", self(expr))

    def _scripted(self, base: str, script: str, small: dict[str, str], mark: str) -> str:
        if all(character in small for character in script):
            return base + "".join(map(small.__getitem__, script))
        return f"{base}{mark}{script}" if _ONE_UNIT.fullmatch(script) else f"{base}{mark}({script})"

    def subscript(self, base: str, script: str) -> str:
        return self._scripted(base, script, _LOWERED, "_")

    def superscript(self, base: str, script: str) -> str:
        return self._scripted(base, script, _RAISED, "^")

    def large(self, sign: str, below: str, above: str) -> str:
        if below == f"{self.letters.index}=1":
            return self.subscript(self.signs[sign], self.letters.index)
        return super().large(sign, below, above)

    def join(self, factors: list[str]) -> str:
        text = factors[0]
        for before, factor in pairwise(factors):
            is_plain = _ONE_UNIT.fullmatch(before) or (
                before.startswith("(") and before.endswith(")") and "/" not in before
            )
            is_tight = is_plain and (
                factor[0] == "(" or (_ONE_UNIT.fullmatch(factor.rstrip("²³")) and not factor[0].isdigit())
            )
            needs_dot = factor[0].isdigit()
            text += ("" if is_tight else " · " if needs_dot else " ") + factor
        return text

    def raised(self, base: Expr, exponent: Expr) -> str:
        return self.superscript(self.at_least(ATOM, base), self.script(exponent))

    def square_root(self, radicand: Expr) -> str:
        return "√" + (
            self(radicand) if radicand.is_Atom and self.precedence(radicand) == ATOM else f"({self(radicand)})"
        )

    def exp(self, argument: Expr) -> str:
        return f"exp({self(argument)})"

    def by_cases(self, rows: list[tuple[str, str]]) -> str:
        return "{" + "; ".join(f"{value} {condition}" for value, condition in rows) + "}"
