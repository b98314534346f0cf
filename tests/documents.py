"""Checking a piece of text as a document."""

import symbayes as sb


def review(folder, text, name="paper.tex", **options):
    path = folder / name
    path.write_text(text, encoding="utf-8", newline="")
    return sb.check(path, **options)


def letters(checked):
    """One letter for each link: verified, given, Refuted or Unchecked."""
    spelt = {"verified": "v", "given": "g", "refuted": "R", "unchecked": "U"}
    return "".join(spelt[link["verdict"]] for link in checked.links)
