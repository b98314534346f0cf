"""`name ~ Distribution(...)`."""

from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, Symbol, cancel, sqrt

from ..model.compound import mixture, point_mass, truncated
from ..model.laws import FAMILIES, Arbitrary, Law
from ..notation.functions import call
from ..notation.language import written
from ..notation.nodes import INFINITY, ONE, Compare, Density, Information, IsInteger, free, is_infinite
from .arguments import argument, depends_on, is_false, member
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
_SHORT_NAMES |= {"dirac": "PointMass", "delta": "PointMass", "point": "PointMass", "jeffrey": "Jeffreys"}
_OTHER_LAWS = ("Density", "Mass", "Table", "PointMass", "Truncated", "Jeffreys")
MAX_COMPONENTS = 100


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
        vocabulary.sizes[variable], vocabulary.reading = ONE, variable
        parser.skip_index()
    given = None
    while parser.accept("," if given else "|"):  # x | mu, sigma^2
        name = parser.name("a name").text
        given = vocabulary.symbol(f"{name}^{parser.advance().text}" if parser.accept("^") else name)
    parser.expect("~", f", as in {example}")
    parser.accept("iid")
    if parser.next.text.lower() == "any" and is_likelihood:
        raise parser.error("the likelihood must be a particular one. For a theorem, write theta | y ~ any density p.")
    law = _arbitrary(parser, variable) if parser.accept("any", "Any") else _mixture(parser, variable)
    parser.finish()
    vocabulary.reading = None
    if law.is_jeffreys and is_likelihood:
        raise source.refusal("Jeffreys names a prior, not a likelihood.", 0, len(source.text))
    return Declared(law, given)


def starts_with_a_law(source: Source, vocabulary: Vocabulary) -> bool:
    """Whether the text names a distribution, perhaps after a weight. `gamma(` in lower case is the function."""
    tokens = Parser(source, vocabulary)
    names = (tokens.peek(k) for k in range(len(source.text)) if tokens.peek(k + 1).text == "(")
    return any(name.text[:1].isupper() and len(name.text) > 1 and family_named(name.text) for name in names) or (
        tokens.peek(1).text == "("
        and bool(family_named(tokens.next.text))
        and not vocabulary.knows(tokens.next.text)
        and "," in source.text
        and tokens.next.text != "exp"
    )


def family_named(spelt: str) -> str | None:
    names = {name.lower().replace("_", ""): name for name in (*FAMILIES, *_OTHER_LAWS)}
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
    if any(law.is_jeffreys for _, law in components):
        raise parser.error("the Jeffreys prior has no total mass to take a share of.", parser.since(first))
    return _weighted(parser, components, "weights of a mixture", parser.since(first))


def _weighted(parser: Parser, components: list[tuple[Expr, Law]], noun: str, where: Token) -> Law:
    variable = components[0][1].variable
    components = [(weight, law) for weight, law in components if weight != 0]
    total = cancel(sp.Add(*(weight for weight, _ in components)))
    if total != 1 or any(is_false(Compare(weight, ">", 0)) or depends_on(weight, variable) for weight, _ in components):
        message = f"the {noun} must be positive and add up to 1; these add up to {written(total)}."
        raise parser.error(message, where, "invalid-parameter")
    spread = [part for _, law in components for _, part in law.components or [(ONE, law)] if not part.atoms]
    law = mixture(components)
    if len(law.components) > MAX_COMPONENTS:
        raise parser.error(f"there are more than {MAX_COMPONENTS} values or components.", where, "too-large")
    is_off_lattice = any(part.atoms and is_false(IsInteger(part.lower)) for _, part in law.components)
    if len({part.is_discrete for part in spread}) > 1 or (spread and law.is_discrete and is_off_lattice):
        message = "a law on the integers mixes only with others on the integers."
        raise parser.error(message, where, "unsolved")
    return law


def _table(parser: Parser, variable: Symbol, first: Token) -> Law:
    """Table({value: probability, ...}), from just after the first bracket."""

    def entry() -> tuple[Expr, Law]:
        value = _place(parser, variable)
        parser.expect(":", ", as in Table({0.1: 0.7, 0.2: 0.3})")
        return parser.formula(), value

    has_braces = parser.accept("{")
    entries = parser.listed(entry, "}" if has_braces else ")")
    if has_braces:
        parser.expect(")")
    if not entries or len({law for _, law in entries}) < len(entries):
        raise parser.error("a table lists each of its values once.", parser.since(first))
    return _weighted(parser, entries, "probabilities of a table", parser.since(first))


def _place(parser: Parser, variable: Symbol) -> Law:
    first, value = parser.next, parser.formula()
    if depends_on(value, variable) or is_infinite(value):
        raise parser.error(f"expected a finite value for {variable}.", parser.since(first))
    return point_mass(variable, value)


def _truncated(parser: Parser, variable: Symbol) -> Law:
    """Truncated(D, lower, upper), from just after the first bracket."""
    with parser.nested():
        law = _mixture(parser, variable)
    parser.expect(",", ", as in Truncated(Normal(0, 1), 0, oo)")
    first, bounds = parser.next, parser.listed(lambda: argument(parser), ")")
    ends = {"lower": -INFINITY, "upper": INFINITY}
    named = {keyword.text if keyword else name: value for name, (keyword, value, _) in zip(ends, bounds, strict=False)}
    if len(named) != len(bounds) or set(named) - set(ends) or (len(named) < 2 and not (bounds and bounds[0][0])):
        raise parser.error("write Truncated(distribution, lower, upper); oo and -oo leave an end open.", first)
    lower, upper = (ends | named).values()
    _on_range(parser, variable, ONE, lower, upper, law.is_discrete, parser.since(first))
    if law.has_point_masses:
        raise parser.error("leave out the values that you do not want, instead of truncating.", first, "unsolved")
    cut = truncated(
        law,
        *(
            (call("ceiling", lower), call("floor", upper))
            if law.is_discrete and not free(lower) | free(upper)
            else (lower, upper)
        ),
    )
    if any(map(is_false, cut.constraints)):
        raise parser.error("the distribution has no mass in this range.", parser.since(first), "invalid-parameter")
    return replace(cut, is_jeffreys=law.is_jeffreys)


def _starts_weight(parser: Parser) -> bool:
    token = parser.next
    is_multiplied = parser.peek(1).text in ("*", "/") or (family_named(parser.peek(1).text) and len(token.text) == 1)
    return token.kind == "number" or token.text == "(" or (token.kind == "name" and bool(is_multiplied))


def _distribution(parser: Parser, variable: Symbol) -> Law:
    first = parser.next
    words = [parser.name("the name of a distribution").text]
    while parser.next.kind == "name" or (parser.next.text == "-" and parser.peek(1).kind == "name"):
        words.append(parser.advance().text)  # Inverse Gamma, log-normal
    spelt = "".join(words).replace("-", "").replace("_", "")
    where = parser.since(first)
    name = family_named(spelt)
    if name is None:
        hint = suggestion(spelt, (*FAMILIES, *_OTHER_LAWS)) or f" The families are {', '.join(FAMILIES)}."
        raise parser.error(f"there is no distribution called {spelt}.{hint}", where)
    if name == "Jeffreys":
        if parser.accept("("):
            parser.expect(")")
        return Law(variable, sqrt(Information(variable)), -INFINITY, INFINITY, is_jeffreys=True)
    parser.expect("(", f" and the parameters of {name}")
    if name in ("Table", "Truncated"):
        return _table(parser, variable, first) if name == "Table" else _truncated(parser, variable)
    if name == "PointMass":
        law = mixture([(ONE, _place(parser, variable))])
        parser.expect(")")
        return law
    arguments = parser.listed(lambda: argument(parser), ")")
    if name in FAMILIES:
        return member(parser, FAMILIES[name], variable, arguments, where)
    if len(arguments) != 3:
        raise parser.error(f"write {name}(formula, lower, upper).", where)
    density, lower, upper = (value for _, value, _ in arguments)
    return _on_range(parser, variable, density, lower, upper, name == "Mass", parser.since(arguments[1][2]))


def _on_range(
    parser: Parser, variable: Symbol, density: Expr, lower: Expr, upper: Expr, is_discrete: bool, where: Token
) -> Law:
    ordered = Compare(upper, ">=" if is_discrete else ">", lower)
    if depends_on(ordered, variable) or lower == upper or is_false(ordered):
        raise parser.error("the range must run from a lower to a higher bound.", where)
    constraints = [] if is_infinite(lower) or is_infinite(upper) else [ordered]
    constraints += [IsInteger(end) for end in (lower, upper) if is_discrete and end.is_Symbol]
    return Law(variable, density, lower, upper, is_discrete, constraints=tuple(constraints))
