"""A proof as a LaTeX document, or as a fragment that needs only amsmath and amssymb."""

import unicodedata
from collections.abc import Iterable, Mapping

from ..notation.printer import GREEK
from ..proof.record import Proof
from .captions import caption
from .summary import Verdicts, check_summary
from .typeset import Typesetter

# The text width in ems: of our own page, and of the narrowest standard class that a fragment may land in.
_ROOM_STANDALONE, _ROOM_FRAGMENT = 41.0, 32.0
_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{amsmath,amssymb,amsthm}
\begin{document}
"""
_FIGURE = r"""
\begin{center}
\begin{minipage}{0.85\linewidth}
\includegraphics[width=\linewidth]{%s}

\small %s
\end{minipage}
\end{center}"""
_ESCAPES = {
    **{character: "\\" + character for character in "%&#_${}"},
    **{"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", "<": r"\textless{}", ">": r"\textgreater{}"},
    **{"|": r"\textbar{}", '"': "''", "`": "{`}", "\u00a0": "~"},
    **{letter: f"$\\{name}$" for name, letter in GREEK.items() if name not in ("eps", "lam")},
    **{"ε": r"$\varepsilon$", "π": r"$\pi$", "µ": r"$\mu$", "−": "$-$", "×": r"$\times$", "±": r"$\pm$"},
    **{"≤": r"$\le$", "≥": r"$\ge$", "≠": r"$\ne$", "≈": r"$\approx$", "∞": r"$\infty$", "→": r"$\to$"},
    **{"²": "$^2$", "³": "$^3$", "∑": r"$\sum$", "√": r"$\surd$"},
}
_SET_AS_THEY_ARE = "ßæÆøØœŒłŁ–—‘’“”…§°£€¡¿©·"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"


def escape(text: str) -> str:
    """Text that stays text. A character that pdfLaTeX has no glyph for is named by its code."""

    def one(character: str) -> str:
        if character in _ESCAPES:
            return _ESCAPES[character]
        if character.isspace():
            return " "
        base, *marks = list(unicodedata.normalize("NFD", character))
        is_latin = (
            base.isascii() and base.isprintable() and all(mark in _ACCENTS for mark in marks) and ord(character) < 0x180
        )
        return character if is_latin or character in _SET_AS_THEY_ARE else f"[U+{ord(character):04X}]"

    return "".join(map(one, unicodedata.normalize("NFC", text)))


class _Latex(Typesetter):
    def escaped(self, text: str) -> str:
        return escape(text)

    def heading(self, title: str) -> str:
        return f"\n\\paragraph{{{escape(title.removesuffix('.'))}.}}"

    def display(self, lines: list[str]) -> str:
        if len(lines) == 1 and not _is_aligned(lines[0]):
            return f"\\[\n{lines[0]}\n\\]"
        return "\\begin{align*}\n" + " \\\\\n".join(lines) + "\n\\end{align*}"

    def comments(self, directives: Iterable[str]) -> str:
        return "\n".join(f"% symbayes: {directive}" for directive in directives)

    def reason_apart(self, reason: str) -> str:
        return rf" \tag*{{{reason}}}"

    def table(self, rows: list[list[str]]) -> str:
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        return "\n".join(
            [
                r"\begin{center}",
                r"\begin{tabular}{rlr}",
                header,
                r"\hline\noalign{\smallskip}",
                *body,
                r"\end{tabular}",
                r"\end{center}",
            ]
        )


def _is_aligned(line: str) -> bool:
    return "&" in line.partition(r"\begin{cases}")[0]


def latex_document(proof: Proof, verdicts: Verdicts | None, is_fragment: bool, figures: Mapping[str, str]) -> str:
    """`figures` maps each figure to the name of its file."""
    body = latex_body(proof, verdicts, is_fragment, figures)
    return enclosed(body) if is_fragment else standalone(body, bool(figures))


def standalone(body: str, has_figures: bool) -> str:
    preamble = _PREAMBLE.replace("amsthm}", "amsthm,graphicx}") if has_figures else _PREAMBLE
    return f"{preamble}\n{body}\n\\end{{document}}\n"


def latex_body(
    proof: Proof, verdicts: Verdicts | None, is_fragment: bool, figures: Mapping[str, str], reports: bool = True
) -> str:
    typesetter = _Latex(proof, _ROOM_FRAGMENT if is_fragment else _ROOM_STANDALONE)
    lines = [
        r"\begingroup\sloppy\emergencystretch=10em\allowdisplaybreaks",
        rf"\section*{{{typesetter.prose(proof.title, may_display=False)}}}",
        *filter(None, [typesetter.comments(typesetter.directives.opening())]),
        "",
        *typesetter.blocks(proof.body),
        *[typesetter.heading("Result")] * bool(proof.result),
        *typesetter.blocks(proof.result),
        *(
            _FIGURE % (file, typesetter.prose(caption(proof, name), may_display=False))
            for name, file in figures.items()
        ),
        "",
        rf"\medskip\noindent{{\footnotesize {typesetter.prose(check_summary(proof, verdicts))}\par}}"
        if reports
        else r"\par",
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"


def enclosed(part: str) -> str:
    """For `symbayes check`, this keeps the part's letters apart from those of the document around it."""
    return f"% symbayes: begin\n{part}% symbayes: end\n"
