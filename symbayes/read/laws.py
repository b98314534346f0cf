"""`name ~ Distribution(...)`."""

from dataclasses import dataclass

from sympy import Expr, Symbol, sign

from ..model.laws import FAMILIES, Family, Law, Parameter
from ..notation.language import written
from ..notation.nodes import Compare, IsInteger, free, is_infinite
from .formula import Parser, Vocabulary, suggestion
from .tokens import Source, Token

_SHORT_NAMES = {
    **{"n": "Normal", "norm": "Normal", "gaussian": "Normal", "ln": "LogNormal", "lognorm": "LogNormal"},
    **{"ga": "Gamma", "gam": "Gamma", "ig": "InverseGamma", "invgamma": "InverseGamma", "be": "Beta"},
    **{"exp": "Exponential", "expon": "Exponential", "t": "StudentT", "student": "StudentT", "u": "Uniform"},
    **{"unif": "Uniform", "po": "Poisson", "poi": "Poisson", "pois": "Poisson", "ber": "Bernoulli"},
    **{"bern": "Bernoulli", "bin": "Binomial", "binom": "Binomial", "geo": "Geometric", "geom": "Geometric"},
    **{"nb": "NegativeBinomial", "negbin": "NegativeBinomial"},
    **{name.lower(): name for name in (*FAMILIES, "Density", "Mass")},
}
_ARGUMENT_SYNONYMS = {"variance": "var", "std": "sd", "loc": "location", "prob": "p"}
_NOT_SUPPORTED = ("table", "truncated", "jeffreys", "any")


@dataclass(frozen=True)
class Declared:
    law: Law
    given: Symbol | None  # the name after the bar in `theta | y ~ ...`


def parse_law(source: Source, vocabulary: Vocabulary, is_likelihood: bool) -> Declared:
    parser = Parser(source, vocabulary)
    example = "x ~ Poisson(theta)" if is_likelihood else "theta ~ Gamma(2, 5)"
    if parser.next.kind == "end" or parser.peek(1).text == "(":
        raise parser.error(f"start with the variable's name and ~, as in {example}.")
    name = parser.name(f"a variable's name, as in {example}").text
    variable = vocabulary.symbol(name.removesuffix("_i") if is_likelihood else name)
    if is_likelihood:
        vocabulary.observation = variable
        parser.skip_index()
    given = vocabulary.symbol(parser.name("a name").text) if parser.accept("|") else None
    parser.expect("~", f", as in {example}")
    parser.accept("iid")
    law = _distribution(parser, variable)
    parser.finish()
    return Declared(law, given)


def _distribution(parser: Parser, variable: Symbol) -> Law:
    first = parser.next
    if first.text.lower() in _NOT_SUPPORTED:
        raise parser.error("this kind of distribution is not supported; write it as Density(...).", reason="unsolved")
    if first.kind != "name" or parser.peek(1).text == "*":
        raise parser.error("expected the name of a distribution. Write a mixture as Density(...).")
    words = [parser.advance().text]
    while parser.next.kind == "name" or (parser.next.text == "-" and parser.peek(1).kind == "name"):
        words.append(parser.advance().text)  # Inverse Gamma, log-normal
    spelt = "".join(words).replace("-", "").replace("_", "")
    where = parser.since(first)
    name = _SHORT_NAMES.get(spelt.lower())
    if name is None:
        hint = suggestion(spelt, (*FAMILIES, "Density", "Mass")) or f" The families are {', '.join(FAMILIES)}."
        raise parser.error(f"there is no distribution called {spelt}.{hint}", where)
    parser.expect("(", f" and the parameters of {name}")
    arguments = parser.listed(lambda: _argument(parser), ")")
    if name in FAMILIES:
        return _member(parser, FAMILIES[name], variable, arguments, where)
    if len(arguments) != 3:
        raise parser.error(f"write {name}(formula, lower, upper).", where)
    density, lower, upper = (value for _, value, _ in arguments)
    if variable in free(lower) | free(upper) or lower == upper or is_false(Compare(upper, ">", lower)):
        raise parser.error("the range must run from a lower to a higher bound.", parser.since(arguments[1][2]))
    ordered = (
        () if is_infinite(lower) or is_infinite(upper) else (Compare(upper, ">=" if name == "Mass" else ">", lower),)
    )
    return Law(variable, density, lower, upper, name == "Mass", constraints=ordered)


def _argument(parser: Parser) -> tuple[Token | None, Expr, Token]:
    keyword = parser.advance() if parser.next.kind == "name" and parser.peek(1).text == "=" else None
    if keyword:
        parser.advance()
    first = parser.next
    return keyword, parser.formula(), parser.since(first)


def _member(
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
        elif (spelling := _ARGUMENT_SYNONYMS.get(keyword.text.lower(), keyword.text.lower())) not in owners:
            raise parser.error(f"{usage} has no argument {keyword.text}.{suggestion(spelling, owners)}", keyword)
        if any(owners[other] is owners[spelling] for other in chosen):
            raise parser.error(f"this parameter of {usage} is given twice.", keyword or place)
        if variable in free(value):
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
    return bool(condition.slack.is_comparable) and int(sign(condition.slack)) not in condition.signs
