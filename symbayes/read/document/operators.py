"""Fractions, derivatives, integrals, limits and evaluation brackets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol

from ...notation.functions import call, power
from ...notation.general import At, Entry, Peak, Tends
from ...notation.nodes import ONE, Derivative, Integral, free, parts
from . import events, names, sums
from .context import Context
from .items import Item, Unreadable, flat, split
from .syntax import stem_of

if TYPE_CHECKING:
    from .grammar import Parser


def command(parser: Parser, item: Item) -> Expr:
    if item.text == "sqrt":
        degree = parser.read(group.items) if (group := parser.accept("group", "[")) else sp.Integer(2)
        return power(parser.read(parser.argument()), 1 / degree)
    if item.text in ("frac", "binom"):
        top, bottom = parser.argument(), parser.argument()
        if item.text == "binom":
            return call("binomial", parser.read(top), parser.read(bottom))
        if _is_d(top) and _is_d(bottom) and (top[0].kind == "sign" or _is_differential(bottom, 0)):
            return _derivative(parser, top, bottom, item)
        return parser.read(top) / parser.read(bottom)
    return {"int": _integral, "lim": _limit}.get(item.text, sums.over_index)(parser, item)


def _is_d(items: Sequence[Item]) -> bool:
    return bool(items) and (items[0].is_a("letter", "d") or items[0].is_a("sign", "partial"))


def _is_differential(items: Sequence[Item], k: int) -> bool:
    if (
        not items[k].is_a("letter", "d")
        or k + 1 == len(items)
        or (k and items[k - 1].kind in ("sign", "accent") and items[k - 1].text not in ("!", "'", "infinity"))
    ):
        return False
    after = items[k + 1]
    return after.kind in ("letter", "accent") or (after.kind == "group" and (after.text == "{" or bool(items[k].style)))


def slashed_derivative(parser: Parser) -> Expr | None:
    """d/dx f(x) and dy/dx."""
    ahead = parser.items[parser.index : parser.index + 6]
    slash = next((k for k, item in enumerate(ahead[:3]) if item.is_a("operator", "/")), 0)
    if not (slash and _is_d(ahead) and _is_d(ahead[slash + 1 :]) and len(ahead) > slash + 2):
        return None
    end = slash + 3 + (ahead[slash + 2].kind == "accent")
    parser.index += end
    return _derivative(parser, ahead[:slash], ahead[slash + 1 : end], ahead[slash])


def _derivative(parser: Parser, top: Sequence[Item], bottom: Sequence[Item], site: Item) -> Expr:
    above, below = parser.sub(top[1:]), parser.sub(bottom)
    order = above.read(script) if (script := above.scripts().above) else ONE
    variables: list[Expr] = []
    while below.peek().kind != "end":
        if not _is_d([below.advance()]) or below.peek().kind == "end":
            raise Unreadable("the derivative does not say in which variable it is")
        below.scripts()
        variables.append(below.factor())
    if order != 1 and any("^" in getattr(variable, "name", "") for variable in variables):
        raise Unreadable("it is not clear whether the derivative is in the letter or in its square")
    if len(variables) == 1 and order in (2, 3, 4):
        base, exponent = variables[0].as_base_exp()
        variables = [power(base, exponent / order) if exponent != 1 else base] * order
    if len(variables) != order or not all((v.base if v.is_Pow and v.exp == 2 else v).is_Symbol for v in variables):
        raise Unreadable("the variables of the derivative are not plain letters")
    rest = above.items[above.index :]
    if rest:
        inner = parser.read(rest)
    elif parser.peek().is_a("group", "(", "[", "set"):
        inner = parser.factor()
        inner *= parser.term() if parser.starts_factor() and parser.state.choices.pick(id(site)) else 1
    elif parser.state.choices.pick(id(site), excuse="the derivative is of its first factor only"):
        inner = parser.factor()
    else:
        inner = _operand_of_derivative(parser)
    if len(set(variables)) == 1:
        inner = Derivative(inner, variables[0], len(variables))
    for variable in variables if len(set(variables)) > 1 else ():
        inner = Derivative(inner, variable, 1)
    return inner


def _operand_of_derivative(parser: Parser) -> Expr:
    """The rest of the term, up to a bar that says where the derivative is taken."""
    rest = parser.items[parser.index :]
    bar = next((k for k, item in enumerate(rest) if item.is_a("sign", "|")), len(rest))
    inner = parser.sub(rest[:bar])
    value = inner.term()
    parser.index += inner.index
    return value


def _integral(parser: Parser, site: Item) -> Expr:
    below, above, _ = parser.scripts()
    lower, upper = events.range_of(parser, below, above)
    rest = list(parser.items[parser.index :])
    position = _own_differential(rest)
    if position is None:
        return _integral_of_fraction(parser, rest, lower, upper)
    parser.index += position + 1
    is_stieltjes = parser.peek().is_a("letter", "F", "G", "Phi") or parser.peek().is_a("group", "(", "[")
    measure = parser.factor() if is_stieltjes else names.plain_variable(parser)
    is_leading = not position and parser.starts_factor()
    integrand = parser.term() if is_leading else parser.read(rest[:position]) if position else ONE
    variable = measure if measure.is_Symbol else _variable_of(measure, integrand, parser.state.context)
    parser.state.integrated.append(variable)
    return Integral(
        integrand * (ONE if measure.is_Symbol else Derivative(measure, variable, 1)), variable, lower, upper
    )


def _variable_of(measure: Expr, integrand: Expr, context: Context) -> Symbol:
    """z in d(μ + σz): no parameter of a law, and if that leaves several, the one that was substituted."""
    parameters = {stem for laws in context.laws.values() for law in laws for stem in law.parents}
    variables = [s for s in free(measure) if stem_of(s) not in parameters]
    for is_likely in (lambda s: s in free(integrand), lambda s: s in context.definitions):
        variables = list(filter(is_likely, variables)) or variables
    if len(variables) != 1:
        raise Unreadable("the variable of integration is not clear")
    return variables[0]


def _own_differential(items: Sequence[Item]) -> int | None:
    """Where the d of this integral stands. A d that is followed by more factors is more likely a variable."""
    inner, unsure = 0, None
    for k, item in enumerate(items):
        inner += item.is_a("command", "int")
        if not _is_differential(items, k):
            continue
        after = next((each for each in items[k + 2 + (items[k + 1].kind == "accent") :][:1]), None)
        is_last = after is None or after.kind in ("operator", "command", "sign") or after.is_a("letter", "d")
        if (item.style or is_last) and not inner:
            return k
        inner -= bool(item.style or is_last)
        unsure = k if unsure is None and not inner else unsure
    return unsure


def _integral_of_fraction(parser: Parser, rest: list[Item], lower: Expr, upper: Expr) -> Expr:
    """∫ dx/x, with the differential on top of a fraction."""
    for k, top in enumerate(rest):
        if k and rest[k - 1].is_a("command", "frac") and (position := _own_differential(top.items)) is not None:
            variable = names.plain_variable(parser.sub(top.items[position + 1 :]))
            rest[k] = replace(top, items=top.items[:position] or (Item("number", "1", top.place),))
            inner = parser.sub(rest)
            integrand = inner.term()
            parser.index += inner.index
            parser.state.integrated.append(variable)
            return Integral(integrand, variable, lower, upper)
    raise Unreadable("the integral has no differential, such as dx")


def _limit(parser: Parser, site: Item) -> Expr:
    below, *asides = split(parser.scripts().below or (), "row")
    parser.state.choices.doubts += ["the limit is taken under a condition"] * bool(asides)
    arrows = [item.text for item in below if item.kind == "relation"]
    if arrows not in (["to"], ["down"], ["up"]):
        raise Unreadable("the limit is not of one variable towards one value")
    variable, end = split(below, "relation")
    side = {"to": 0, "down": 1, "up": -1}[arrows[0]]
    if len(end) > 1 and (mark := flat(end)[-1]).is_a("operator", "+", "-"):
        side, end = 1 if mark.text == "+" else -1, end[: -2 if end[-2].is_a("sign", "^", "_") else -1]
    letter, inner = names.plain_variable(parser.sub(variable)), parser.term()
    is_followed = parser.peek().is_a("operator", "+", "-")  # by terms that may be inside, if they have the variable
    is_long = is_followed and parser.state.choices.pick(id(site)) != (parser.items[0] is site)
    while is_long and parser.peek().is_a("operator", "+", "-"):
        start, sign = parser.index, 1 if parser.advance().text == "+" else -1
        if parser.peek().is_a("command", "lim") or letter not in free(term := parser.term()):
            parser.index = start
            break
        inner += sign * term
    return Tends(inner, letter, parser.read(end), side)


def optimum(parser: Parser, name: str, below: Sequence[Item]) -> Expr:
    """argmax, argmin, max or min over one variable."""
    written, *region = split(below, "relation")
    variable = names.plain_variable(parser.sub(written))
    kind = next((item.text for item in below if item.kind == "relation"), "")
    if kind not in ("", "in", ">", ">="):
        raise Unreadable(f"the range of the {name} is not a plain one")
    ends = (
        (parser.read(region[0]), sp.oo)
        if kind[:1] == ">"
        else events.range_of(parser, region[0] if region else None, None)
    )
    height = parser.term()
    if parser.peek().kind != "end" or any(isinstance(p, Entry) and variable in p.args for p in parts(height)):
        raise Unreadable(f"it is not clear what the {name} is taken of")
    best = Peak(height if name.endswith("max") else -height, variable, *ends)
    return best if name.startswith("arg") else At(height, variable, best, 0)


def evaluated_if_limited(parser: Parser, inner: Expr) -> Expr:
    """[F]ₐᵇ. Anything else after the bracket is left to be read as a power."""
    start = parser.index
    below, above, _ = parser.scripts()
    if below and (above or any(item.kind == "relation" for item in below)):
        return _evaluated(parser, inner, below, above)
    parser.index = start
    return inner


def evaluated_at_bar(parser: Parser, inner: Expr) -> Expr:
    parser.advance()
    below, above, _ = parser.scripts()
    if not below:
        raise Unreadable("a bar was not expected")
    if any(item.is_a("operator", "+", "-") for item in parser.items[1 : parser.index]) and parser.peek().kind == "end":
        parser.state.choices.doubts.append("it is not clear how far back the bar reaches; put brackets around that")
    return _evaluated(parser, inner, below, above)


def _evaluated(parser: Parser, inner: Expr, below: Sequence[Item], above: Sequence[Item] | None) -> Expr:
    ends = [events.end_of(parser, each) for each in filter(None, (below, above))]
    named = [variable for variable, _ in ends if variable is not None]
    variable = named[0] if named else parser.state.context.last_integrated
    if variable is None or (not named and variable not in free(inner)):
        raise Unreadable("it is not clear which variable the limits are for; write them as x = a")
    if not above:
        return At(inner, variable, ends[0][1], 0)
    return At(inner, variable, ends[1][1], -1) - At(inner, variable, ends[0][1], 1)
