"""Named distributions as documents write them, where books differ on what the arguments mean."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr, Symbol

from ...model.laws import FAMILIES, Law
from ...notation.functions import within
from ...notation.general import put
from ...notation.nodes import HALF, ONE, ZERO, between
from ..laws import family_named as _named_in_problems

_MORE_NAMES = {"bet": "Beta", "poiss": "Poisson", "gauss": "Normal", "lnn": "LogNormal", "logn": "LogNormal"}
_MORE_NAMES |= {"expo": "Exponential", "invgam": "InverseGamma", "igamma": "InverseGamma", "lap": "Laplace"}
_MORE_NAMES |= {"nbin": "NegativeBinomial", "negbinom": "NegativeBinomial", "chi": "ChiSquared"}
_SYNONYMS = {"variance": "var", "standard deviation": "sd", "std": "sd"}
Arguments = dict[str, Expr]


def family_named(spelt: str) -> str | None:
    plain = re.sub(r"[\s.-]", "", spelt).lower()
    name = _MORE_NAMES.get(plain) or _named_in_problems(plain)
    return name if name in FAMILIES or name == "ChiSquared" else None


def conventions(family: str, values: Sequence[Expr], names: Sequence[str], words: str) -> tuple[str, list[Arguments]]:
    """The family, and the ways to read its arguments: the likeliest first, and one only if the text says which."""
    if family == "ChiSquared" and len(values) == 1:
        return "Gamma", [{"shape": values[0] / 2, "rate": HALF}]
    if family == "StudentT" and len(values) == 1:
        return family, [{"df": values[0], "location": ZERO, "scale": ONE}]
    if family == "Geometric" and len(values) == 1:
        starts = [ZERO] if "failures" in words else [ONE] if "trials" in words else [ONE, ZERO]
        return family, [{"p": values[0], "start": start} for start in starts]
    parameters = FAMILIES[family].parameters if family in FAMILIES else ()
    counts_trials = family == "NegativeBinomial" and "trials" in words and "failures" not in words
    is_wald = family == "InverseGamma" and re.search(r"inverse.gaussian|wald", words)
    if len(values) != len(parameters) or counts_trials or is_wald:
        return family, []
    ways: list[Arguments] = [{}]
    for parameter, value, name in zip(parameters, values, names, strict=True):
        spellings = [parameter.name, *parameter.spellings]
        if (named := _SYNONYMS.get(name, name)) in spellings:
            spellings = [named]
        elif name and any(name in (other.name, *other.spellings) for other in parameters):
            return family, []  # in another order
        elif "var" in spellings:
            spellings = _spreads(value, words)
        elif len(said := [each for each in spellings if _says(each, words, family)]) == 1:
            spellings = said
        ways = [way | {spelling: value} for way in ways for spelling in spellings]
    return family, ways


def _says(spelling: str, words: str, family: str) -> bool:
    if family == "Exponential" and spelling == "mean":
        return bool(re.search(r"with (mean|scale)\b", words))
    return bool(re.search(rf"(?<!inverse ){spelling}\b", words)) and (spelling != "scale" or "shape" in words)


def _spreads(value: Expr, words: str) -> list[str]:
    """A square, a reciprocal or a quotient is a variance. A bare letter may be any of the three."""
    if not (value.is_Symbol or value.is_Number) or value == 1 or "^" in getattr(value, "name", ""):
        return ["var"]
    said = [spelling for word, spelling in (("variance", "var"), ("deviation", "sd")) if word in words]
    if "precision" in words and not said:
        return ["precision", "var", "sd"]
    return said if len(said) == 1 else ["var", "sd", "precision"]


def has_rivals(family: str) -> bool:
    """Whether books differ on the family in ways that `conventions` does not list."""
    return family in ("Weibull", "Pareto", "NegativeBinomial", "Rayleigh", "StudentT", "Laplace")


def density_at(law: Law, point: Expr) -> Expr:
    density = put(law.density, {law.variable: point})
    bounds = () if law.arbitrary else between(law.lower, point, law.upper, "<=")
    return within((bound for bound in bounds if not (bound.slack.is_Number and bound.slack >= 0)), density)


def renamed(law: Law, variable: Symbol) -> Law:
    return replace(law, variable=variable, density=put(law.density, {law.variable: variable}))
