"""Formulas in LaTeX, using only amsmath and amssymb, and only what MathJax and KaTeX also know."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import sympy as sp
from sympy import Expr, Symbol

from ..notation.nodes import ONE, Call, Times
from ..notation.printer import ATOM, GREEK, PRODUCT, Letters, is_negative, split_name
from .statements import StatementPrinter

_COMMANDS = {"eps": "varepsilon", "epsilon": "varepsilon", "lam": "lambda"}
_BUILT_IN = {"log", "exp", "sin", "cos", "tan", "cot", "sinh", "cosh", "tanh", "coth", "max", "min", "lim"}
_BUILT_IN |= {"arcsin", "arccos", "arctan"}
_TALL = re.compile(r"\\(?:frac|sum|prod|int|binom|begin)")


@dataclass(frozen=True)
class Style:
    is_inline: bool = False  # simple fractions take a slash
    is_script: bool = False
    is_flat: bool = False  # nothing is boxed, so that a line can break anywhere


_DISPLAYED, _INLINE, _SCRIPT = Style(), Style(is_inline=True), Style(is_inline=True, is_script=True)


class LatexPrinter(StatementPrinter):
    relations: ClassVar[dict[str, str]] = {
        **{"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "approx": r"\approx", "propto": r"\propto"},
        **{"iff": r"\iff", "sim": r"\sim", "in": r"\in"},
        **{"in probability": r"\xrightarrow{P}", "in distribution": r"\xrightarrow{d}"},
    }
    signs: ClassVar[dict[str, str]] = {
        **{"mid": r"\mid", "abs": r"\lvert \rvert", "floor": r"\lfloor \rfloor", "ceiling": r"\lceil \rceil"},
        **{"hyp1f1": "{}_1F_1", "hyp2f1": "{}_2F_1", "sum": r"\sum", "product": r"\prod"},
        **{"integral": r"\int", "differential": r"\,\mathrm{d}", "to": r"\to ", "union": r"\cup"},
        **{"indicator": r"\mathbf{1}", "separator": r",\ ", "dots": r"\dots"},
    }

    def __init__(self, letters: Letters, style: Style = _DISPLAYED) -> None:
        super().__init__(letters)
        self.style = style

    def _letters(self, name: str) -> str:
        if name in GREEK:
            return "\\" + _COMMANDS.get(name, name)
        return name if len(name) == 1 or name.isdigit() else r"\mathrm{" + name.replace("_", r"\_") + "}"

    def letter_alone(self, symbol: Symbol) -> str:
        stem, script, has_hat = split_name(symbol.name)
        if script == "bar":
            return rf"\bar{{{self._letters(stem)}}}"
        text = rf"\hat{{{self._letters(stem)}}}" if has_hat else self._letters(stem)
        return self.subscript(text, self._letters(script)) if script else text

    def number(self, number: Expr) -> str:
        named = {sp.pi: r"\pi", sp.E: "e", sp.oo: r"\infty"}.get(number)
        if text := named or self.as_decimal(number):
            return text if named else _scientific(text)
        return str(number) if number.is_Integer else self.fraction([sp.Integer(number.p)], [sp.Integer(number.q)])

    def decimal(self, text: Expr) -> str:
        return _scientific(text.name)

    def word(self, text: str) -> str:
        return rf"\text{{{text}}}"

    def upright(self, name: str) -> str:
        return "\\" + name if name in _BUILT_IN else rf"\operatorname{{{name}}}"

    def subscript(self, base: str, script: str) -> str:
        return f"{base}_{_braced(script)}"

    def superscript(self, base: str, script: str) -> str:
        return f"{base}^{_braced(script)}"

    def script(self, expr: Expr) -> str:
        return LatexPrinter(self.letters, _SCRIPT)(expr)

    def fenced(self, opener: str, text: str, closer: str) -> str:
        opener, closer = ("\\" * (fence in "{}") + fence for fence in (opener, closer))
        gap = " " * opener[-1].isalpha()
        if self.style.is_script or not (_TALL.search(text) or (opener == "(" and "(" in text)):
            return f"{opener}{gap}{text}{closer}"
        if self.style.is_flat or self.style.is_inline or not _TALL.search(text):
            return rf"\bigl{opener}{gap}{text}\bigr{closer}"
        if not re.search(r"\\(?:biggl|left|begin|sqrt\{\\frac)", text):
            return rf"\biggl{opener}{gap}{text}\biggr{closer}"
        return rf"\left{opener}{gap}{text}\right{closer}"

    def brackets(self, text: str) -> str:
        return self.fenced("(", text, ")")

    def applied(self, name: str, *operands: Expr) -> str:
        return name + _closed_up(self.brackets(self.listed(operands)))

    def operator(self, name: str, argument: Expr) -> str:
        text = self(argument)
        if text.startswith(r"\frac") and _is_one_fraction(text):
            return f"{self.upright(name)} {text}"
        return super().operator(name, argument)

    def call(self, name: Expr, *operands: Expr) -> str:
        return (
            rf"\binom{{{self(operands[0])}}}{{{self(operands[1])}}}"
            if name.name == "binomial"
            else super().call(name, *operands)
        )

    def compact(self, expr: Expr) -> str:
        return self(expr) if self.style.is_inline or self.style.is_flat else LatexPrinter(self.letters, _INLINE)(expr)

    def d_by_d(self, variable: str, is_partial: bool) -> str:
        d = r"\partial " if is_partial else r"\mathrm{d}"
        return rf"\frac{{{d.strip()}}}{{{d}{variable}}}"

    def join(self, factors: list[str]) -> str:
        text = factors[0]
        for before, factor in pairwise(factors):
            if factor[0].isdigit() or re.match(r"\\frac(?!\{\\(mathrm\{d|partial))", factor):
                text += r" \cdot "
            else:
                is_spaced = (
                    before.startswith(r"\frac")
                    or (before[-1] in ")!" and factor[0] != "(")
                    or (not before.isdigit() and re.match(r"[pfFP]\W", factor))
                    or before.startswith(r"\sqrt")
                )
                text += (
                    r"\, "
                    if is_spaced
                    and not (
                        self.style.is_script or re.match(r"\\(log|exp|int|sum|prod|left|big|operatorname)", factor)
                    )
                    else " "
                )
            text += factor
        return text

    def times(self, *factors: Expr) -> str:
        are_kernels = len(factors) == 2 and all(self.letters.parameter in f.free_symbols for f in factors)
        if are_kernels and all(f.is_Mul for f in factors) and not any(map(is_negative, factors)):
            return r" \cdot ".join(self.factor_texts(list(factors)))
        return super().times(*factors)

    def fraction(self, above: list[Expr], below: list[Expr]) -> str:
        if self.style.is_flat or self.style.is_script:
            return super().fraction(above, below)
        top, bottom = (
            self.compact(side[0] if len(side) == 1 else Times(*side) if side else ONE) for side in (above, below)
        )
        if self.style.is_inline and "/" not in top + bottom:
            return super().fraction(above, below)
        return rf"\frac{{{top}}}{{{bottom}}}"

    def before_factor(self, fraction: str) -> str:
        return fraction if fraction.startswith(r"\frac") else self.brackets(fraction)

    def raised(self, base: Expr, exponent: Expr) -> str:
        return self.superscript(self.at_least(ATOM, base), self.script(exponent))

    def precedence(self, expr: Expr) -> int:
        if expr.is_Float and "e" in (self.as_decimal(abs(expr)) or "") and expr > 0:
            return PRODUCT
        is_bare = isinstance(expr, Call) and len(expr.operands) == 1 and expr.name in _BUILT_IN
        return ATOM - 1 if is_bare else super().precedence(expr)

    def square_root(self, radicand: Expr) -> str:
        return self.raised(radicand, sp.S.Half) if self.style.is_flat else rf"\sqrt{{{self(radicand)}}}"

    def exp(self, argument: Expr) -> str:
        script = self.script(argument)
        if len(re.sub(r"\\[a-zA-Z]+", "x", re.sub(r"[\s{}_^]", "", script))) <= 18 and not re.search(
            r"\\sum|/\(|\^\{.*\^", script
        ):
            return self.superscript("e", script)
        return r"\exp" + _closed_up(self.brackets(self(argument)))

    def by_cases(self, rows: list[tuple[str, str]]) -> str:
        lines = [value.replace(r"\frac", r"\dfrac", 1) + " & " + condition for value, condition in rows]
        gap = r"\\[1.5ex] " if any(r"\dfrac" in line for line in lines) else r"\\ "
        return r"\begin{cases} " + gap.join(lines) + r" \end{cases}"


def _braced(script: str) -> str:
    return script if len(script) == 1 else f"{{{script}}}"


def _closed_up(bracketed: str) -> str:
    """TeX leaves a space before \\left that a function's argument should not have."""
    return r"\!" + bracketed if bracketed.startswith(r"\left") else bracketed


def _is_one_fraction(text: str) -> bool:
    depth = groups = 0
    for index, character in enumerate(text):
        depth += (character == "{") - (character == "}")
        groups += character == "}" and not depth
        if groups == 2:
            return index == len(text) - 1
    return False


def _scientific(text: str) -> str:
    mantissa, _, exponent = text.partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else text
