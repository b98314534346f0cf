"""The arguments of a named family, and the conventions that they follow."""

import sympy as sp
from sympy import Dummy, Expr, Symbol

from ..model.laws import Family, Law, Parameter
from ..notation.language import written
from ..notation.nodes import IsInteger, covariates_in, free, is_infinite
from .formula import Parser, suggestion
from .tokens import Token

_ARGUMENT_SYNONYMS = {"variance": "var", "std": "sd", "loc": "location", "prob": "p"}


def argument(parser: Parser) -> tuple[Token | None, Expr, Token]:
    keyword = parser.advance() if parser.next.kind == "name" and parser.peek(1).text == "=" else None
    if keyword:
        parser.advance()
    first = parser.next
    return keyword, parser.formula(), parser.since(first)


def member(
    parser: Parser, family: Family, variable: Symbol, arguments: list[tuple[Token | None, Expr, Token]], where: Token
) -> Law:
    usage = f"{family.name}({', '.join('|'.join((p.name, *p.spellings)) for p in family.parameters)})"
    owners = {spelling: p for p in family.parameters for spelling in (p.name, *p.spellings)}
    chosen: dict[str, Expr] = {}
    for position, (keyword, value, place) in enumerate(arguments):
        if position >= len(family.parameters):
            raise parser.error(f"this is one argument too many for {usage}.", place)
        if keyword is None:
            spelling = _unnamed(parser, family, family.parameters[position], value, place)
        elif (
            spelling := keyword.text
            if keyword.text in owners
            else _ARGUMENT_SYNONYMS.get(keyword.text.lower(), keyword.text.lower())
        ) not in owners:
            raise parser.error(f"{usage} has no argument {keyword.text}.{suggestion(spelling, owners)}", keyword)
        if any(owners[other] is owners[spelling] for other in chosen):
            raise parser.error(f"this parameter of {usage} is given twice.", keyword or place)
        if depends_on(value, variable):
            raise parser.error(f"{variable} cannot be a parameter of its own distribution.", place)
        if is_infinite(value) or any(is_false(condition) for condition in owners[spelling].allowed(value)):
            needs = " and ".join(map(written, owners[spelling].allowed(Symbol(spelling)))) or "a finite value"
            raise parser.error(
                f"{family.name} needs {needs}, but {spelling} is {written(value)}.", place, "invalid-parameter"
            )
        chosen[spelling] = value
    for parameter in family.parameters:
        if not any(owners[spelling] is parameter for spelling in chosen):
            choices = " Books differ: add start=0 to count failures, or start=1 to count trials." * (
                parameter.name == "start"
            )
            raise parser.error(f"{usage} needs its {parameter.name}.{choices}", where)
    law = family.law(variable, chosen)
    for condition in filter(is_false, law.constraints):
        raise parser.error(f"{family.name} needs {written(condition)}.", parser.since(where), "invalid-parameter")
    return law


def _unnamed(parser: Parser, family: Family, parameter: Parameter, value: Expr, place: Token) -> str:
    """The spelling that an unnamed argument takes. Where books are split, nothing is guessed."""
    if not (parameter.must_be_named and parameter.spellings) or value == 1:
        return parameter.name
    typed = parser.source.text[place.start : place.end]
    if "var" in parameter.spellings and parser.is_square(place):
        return "var"
    choices = [f"{spelling}={typed}" for spelling in (parameter.name, *parameter.spellings)]
    message = (
        f"books differ on what this argument of {family.name} means. Write {', '.join(choices[:-1])} or {choices[-1]}."
    )
    raise parser.error(message, place)


def is_false(condition: Expr) -> bool:
    """Whether a condition on plain numbers fails."""
    if isinstance(condition, IsInteger):
        return bool(condition.args[0].is_Rational and not condition.args[0].is_Integer)
    return bool(condition.slack.is_comparable) and int(sp.sign(condition.slack)) not in condition.signs


def depends_on(expr: Expr, variable: Symbol) -> bool:
    """Apart from the known values that go with an observation."""
    return variable in free(expr.xreplace(dict.fromkeys(covariates_in(expr), Dummy())))
