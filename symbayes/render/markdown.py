"""A proof as Markdown with LaTeX mathematics, for files and for Jupyter."""

import re
from collections.abc import Iterable, Mapping

from ..proof.record import Proof
from .captions import caption
from .summary import Verdicts, check_summary
from .typeset import Typesetter

_ROOM = 52.0


def escape(text: str) -> str:
    text = re.sub(r"[\\`*_\[\]#|~$]", r"\\\g<0>", re.sub(r"\s+", " ", text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


class _Markdown(Typesetter):
    def escaped(self, text: str) -> str:
        return escape(text)

    def heading(self, title: str) -> str:
        return f"### {escape(title)}"

    def display(self, lines: list[str]) -> str:
        if len(lines) > 1 or "&" in lines[0].partition(r"\begin{cases}")[0]:
            lines = ["\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}"]
        return f"\n$$\n{lines[0]}\n$$\n"

    def comments(self, directives: Iterable[str]) -> str:
        return "\n".join(f"<!-- symbayes: {directive} -->" for directive in directives)

    def table(self, rows: list[list[str]]) -> str:
        header, *body = ("| " + " | ".join(row) + " |" for row in rows)
        return "\n".join([header, "|--:|:--|--:|", *body])


def markdown_document(proof: Proof, verdicts: Verdicts | None, figures: Mapping[str, str], reports: bool = True) -> str:
    """`figures` maps each figure to the address of its image."""
    typesetter = _Markdown(proof, _ROOM)
    paragraphs = [
        f"## {typesetter.prose(proof.title, may_display=False)}",
        *filter(None, [typesetter.comments(typesetter.directives.opening())]),
        *typesetter.blocks(proof.body),
        *[typesetter.heading("Result")] * bool(proof.result),
        *typesetter.blocks(proof.result),
        *(f"![{name}]({file})\n\n{typesetter.prose(caption(proof, name))}" for name, file in figures.items()),
        *(("---", typesetter.prose(check_summary(proof, verdicts))) if reports else ()),
    ]
    return "\n\n".join(paragraph.strip("\n") for paragraph in paragraphs) + "\n"


def enclosed(part: str) -> str:
    return f"<!-- symbayes: begin -->\n\n{part}\n<!-- symbayes: end -->\n"
