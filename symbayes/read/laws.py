"""`name ~ Distribution(...)`."""

from dataclasses import dataclass, replace

from sympy import Expr, Symbol, expand, sign, sqrt

from ..model.laws import FAMILIES, Arbitrary, Family, Law, Parameter, mixture
from ..notation.language import written
from ..notation.nodes import INFINITY, ONE, Compare, Density, IsInteger, free, is_infinite
from .formula import Parser, Vocabulary, suggestion
from .tokens import Source, Token

_SHORT_NAMES = {
    **{"n": "Normal", "norm": "Normal", "gaussian": "Normal", "ln": "LogNormal", "lognorm": "LogNormal"},
    **{"ga": "Gamma", "gam": "Gamma", "ig": "InverseGamma", "invgamma": "InverseGamma", "be": "Beta"},
    **{"exp": "Exponential", "expon": "Exponential", "t": "StudentT", "student": "StudentT", "u": "Uniform"},
    **{"unif": "Uniform", "po": "Poisson", "poi": "Poisson", "pois": "Poisson", "ber": "Bernoulli"},
    **{"bern": "Bernoulli", "bin": "Binomial", "binom": "Binomial", "geo": "Geometric", "geom": "Geometric"},
    **{"nb": "NegativeBinomial", "negbin": "NegativeBinomial"},
}
_ARGUMENT_SYNONYMS = {"variance": "var", "std": "sd", "loc": "location", "prob": "p"}
_NOT_SUPPORTED = ("table", "truncated", "jeffreys")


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
    if not is_likelihood and (parser.next.text, parser.peek(1).text) == ("^", "2"):  # the parameter σ²
        parser.advance(), parser.advance()
        root, variable = variable, vocabulary.symbol(f"{name}^2")
        vocabulary.meanings[root] = sqrt(variable)
    if is_likelihood:
        vocabulary.observation = variable
        parser.skip_index()
    given = vocabulary.symbol(parser.name("a name").text) if parser.accept("|") else None
    parser.expect("~", f", as in {example}")
    parser.accept("iid")
    if parser.next.text.lower() == "any" and is_likelihood:
        raise parser.error("the likelihood must be a particular one. For a theorem, write theta | y ~ any density p.")
    law = _arbitrary(parser, variable) if parser.accept("any", "Any") else _mixture(parser, variable)
    parser.finish()
    return Declared(law, given)


def _family_named(spelt: str) -> str | None:
    names = {name.lower().replace("_", ""): name for name in (*FAMILIES, "Density", "Mass")}
    return (_SHORT_NAMES | names).get(spelt.lower().replace("_", ""))


def _arbitrary(parser: Parser, variable: Symbol) -> Law:
    """any [symmetric] [unimodal] density p [on (A, B)], or any mass p."""
    first, traits = parser.next, set()
    while trait := parser.accept("symmetric", "unimodal", "continuous", ","):
        traits.add(trait.text)
    traits &= {"symmetric", "unimodal"}
    if not (kind := parser.accept("density", "mass")):
        raise parser.unexpected("'density' or 'mass', as in any density p on (A, B)")
    parser.accept("function")
    letter = parser.name("a letter for it").text if parser.next.kind == "name" and parser.next.text != "on" else "p"
    if parser.accept("("):
        parser.listed(parser.advance, ")")  # p(theta)
    lower, upper, has_range = -INFINITY, INFINITY, parser.accept("on") is not None
    if has_range:
        if not parser.accept("(", "["):
            raise parser.unexpected("a range such as (A, B)")
        lower = parser.formula()
        parser.expect(",")
        upper = parser.formula()
        if not parser.accept(")", "]"):
            raise parser.unexpected("')'")
    if traits == {"symmetric"} or (traits and kind.text == "mass"):
        raise parser.error(
            "write any density, any unimodal density, any symmetric unimodal density or any mass.", first
        )
    if "symmetric" in traits and is_infinite(lower) != is_infinite(upper):
        raise parser.error("a symmetric density cannot live on a half-line.", first, "invalid-parameter")
    law = _on_range(parser, variable, Density(variable), lower, upper, kind.text == "mass", parser.since(first))
    return replace(law, arbitrary=Arbitrary(letter, frozenset(traits), has_range))


def _mixture(parser: Parser, variable: Symbol) -> Law:
    """One distribution, or several with weights: 0.38*Normal(1, 1) + 0.62*Normal(4, 1)."""
    first = parser.next
    components: list[tuple[Expr, Law]] = []
    while not components or parser.accept("+"):
        weight = ONE
        while _starts_weight(parser):
            weight *= parser.raised()
            while parser.accept("/"):
                weight /= parser.raised()
            parser.accept("*")
        components.append((weight, _distribution(parser, variable)))
    if len(components) == 1 and components[0][0] is ONE:
        return components[0][1]
    total, where = expand(sum(weight for weight, _ in components)), parser.since(first)
    if total != 1 or any(is_false(Compare(weight, ">", 0)) or variable in free(weight) for weight, _ in components):
        message = f"the weights of a mixture must be positive and add up to 1; these add up to {written(total)}."
        raise parser.error(message, where, "invalid-parameter")
    if len({law.is_discrete for _, law in components}) > 1 or not all(law.family for _, law in components):
        raise parser.error("a mixture takes named families, either all discrete or all continuous.", where, "unsolved")
    return mixture(components)


def _starts_weight(parser: Parser) -> bool:
    token = parser.next
    is_multiplied = parser.peek(1).text in ("*", "/") or (_family_named(parser.peek(1).text) and len(token.text) == 1)
    return token.kind == "number" or token.text == "(" or (token.kind == "name" and bool(is_multiplied))


def _distribution(parser: Parser, variable: Symbol) -> Law:
    first = parser.next
    if first.text.lower() in _NOT_SUPPORTED:
        raise parser.error("this kind of distribution is not supported; write it as Density(...).", reason="unsolved")
    words = [parser.name("the name of a distribution").text]
    while parser.next.kind == "name" or (parser.next.text == "-" and parser.peek(1).kind == "name"):
        words.append(parser.advance().text)  # Inverse Gamma, log-normal
    spelt = "".join(words).replace("-", "").replace("_", "")
    where = parser.since(first)
    name = _family_named(spelt)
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
    return _on_range(parser, variable, density, lower, upper, name == "Mass", parser.since(arguments[1][2]))


def _on_range(
    parser: Parser, variable: Symbol, density: Expr, lower: Expr, upper: Expr, is_discrete: bool, where: Token
) -> Law:
    ordered = Compare(upper, ">=" if is_discrete else ">", lower)
    if variable in free(ordered) or lower == upper or is_false(ordered):
        raise parser.error("the range must run from a lower to a higher bound.", where)
    constraints = [] if is_infinite(lower) or is_infinite(upper) else [ordered]
    constraints += [IsInteger(end) for end in (lower, upper) if is_discrete and end.is_Symbol]
    return Law(variable, density, lower, upper, is_discrete, constraints=tuple(constraints))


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
        elif (
            spelling := keyword.text
            if keyword.text in owners
            else _ARGUMENT_SYNONYMS.get(keyword.text.lower(), keyword.text.lower())
        ) not in owners:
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
