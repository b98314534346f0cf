"""The value of f(x): by a definition, by a law, as a standard function, or as any function at all."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

import sympy as sp
from sympy import Expr, Symbol, Tuple

from ...notation.functions import call
from ...notation.general import At, Entry, put, sample_named
from ...notation.nodes import ONE, Compare, Derivative, Weight, free
from . import densities, expectations
from .context import Definition, signature
from .items import Unknown
from .syntax import DENSITY_LETTERS, Applied, role

if TYPE_CHECKING:
    from .meaning import Bound, Meaning

_STANDARD: dict[tuple[str, int], Callable[..., Expr]] = {
    **{("Gamma", 1): lambda z: call("gamma", z), ("Gamma", 2): lambda a, z: call("uppergamma", a, z)},
    **{("B", 2): lambda a, b: call("beta", a, b), ("Beta", 2): lambda a, b: call("beta", a, b)},
    **{("gamma", 2): lambda a, z: call("lowergamma", a, z), ("psi", 1): lambda z: call("digamma", z)},
    **{("psi_1", 1): lambda z: call("polygamma", 1, z), ("Phi", 1): lambda z: call("normal_cdf", z)},
    **{("Phi_inverse", 1): lambda q: call("normal_quantile", q), ("zeta", 1): lambda s: call("zeta", s, ONE)},
    **{("phi", 1): lambda z: sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi), ("zeta", 2): lambda s, a: call("zeta", s, a)},
}
_AMBIGUOUS = ("phi", "gamma", "zeta")
_POINT = Symbol("u'")


def _derived(value: Expr, order: int, point: Expr) -> Expr:
    return put(Derivative(value, _POINT, order) if order else value, {_POINT: point})


def called(
    meaning: Meaning, definition: Definition, slots: Sequence[Expr], bound: Bound, order: int = 0
) -> Expr | None:
    """A defined function at these arguments, which have their meaning already."""
    pairs, name = list(zip(definition.head.slots, slots, strict=True)), definition.head.name
    if (body := meaning.form(definition, bound | {p for p, _ in pairs if p.is_Symbol})) is None:
        return None
    values: dict[Expr, Expr] = {}
    for k, (parameter, argument) in enumerate(pairs):
        if isinstance(parameter, Entry):
            body = body.xreplace({parameter: (parameter := Symbol(f"slot'{k}"))})
        if parameter.is_Symbol:
            values[parameter] = argument
        elif parameter.is_Pow and parameter.base.is_Symbol and parameter != argument:
            values[parameter.base] = argument ** (1 / parameter.exp)
        elif meaning(parameter, bound) != argument:
            raise Unknown(f"line {definition.place.line} defines {name} only at another point")
    if order and not values:
        raise Unknown(f"{name} has no variable to be differentiated in")
    return put(Derivative(body, next(iter(values)), order) if order else body, values)


def applied(meaning: Meaning, node: Applied, bound: Bound) -> Expr:
    if node.name == "Pr" or any(isinstance(slot, Compare) for slot in node.args[2].args):
        return expectations.of_event(meaning, node, bound)
    slots = [meaning(slot.rhs if isinstance(slot, Compare) else slot, bound) for slot in node.slots]
    for value in _candidates(meaning, node, slots, bound):
        if value is not None:
            return value
    letters = ", ".join((role(slot) or "x").removesuffix("[]") for slot in node.slots)
    advice = f"{node.name}(…) has no definition; add `let {node.name}({letters}) = ...`"
    if (stand_in := densities.any_density(meaning, node, _POINT)) is None:
        if len(slots) != 1 or "inverse" in node.name:
            raise Unknown(advice)
        meaning.stand_in(advice)  # an identity that holds for a lopsided function is taken to hold for any
        meaning.has_any_function, stand_in = True, Weight(node.name, _POINT)
    return _derived(stand_in, node.args[1], slots[0])


def _candidates(meaning: Meaning, node: Applied, slots: list[Expr], bound: Bound) -> Iterator[Expr | None]:
    name, order = node.name, int(node.args[1])
    known = meaning.context.functions.get(name, {})
    for primes in range(order, -1, -1):
        if definition := known.get(signature(Applied(name, primes, *node.args[2:]))):
            yield called(meaning, definition, slots, bound, order - primes)
    if slots and (value := densities.by_law(meaning, node, _POINT if order else slots[0], bound)) is not None:
        yield _derived(value, order, slots[0])
    for definition in reversed(known.values()):
        is_of_one_event = name == "P" and definition.forms[0][0].is_Number  # P(D) = 0.01 says nothing of P(Dᶜ)
        if _may_be(meaning, definition.head, node) and not is_of_one_event:
            yield called(meaning, definition, slots, bound, order - int(definition.head.args[1]))
    if (standard := _STANDARD.get((name, len(slots)))) and not node.args[3].args:
        if name in _AMBIGUOUS or name in meaning.context.reopened:
            meaning.choices.doubts.append(f"{name} was read as the standard function; if it is not, use `let`")
        yield _derived(standard(*slots[:-1], _POINT), order, slots[-1])


def _may_be(meaning: Meaning, head: Applied, node: Applied) -> bool:
    """f(a) is f(x) at a. But p(θ) is another function than p(x)."""
    context = meaning.context
    if head.args[1] > node.args[1] or [len(a.args) for a in head.args[2:]] != [len(a.args) for a in node.args[2:]]:
        return False
    renamed = [(a, b) for a, b in zip(head.slots, node.slots, strict=True) if role(b) not in (None, role(a))]
    is_swapped = head.args[3].args and {role(b) for _, b in renamed} & set(map(role, head.slots))
    is_member = any(isinstance(b, Entry) and sample_named(role(a) or "") in context.sizes for a, b in renamed)
    is_density = head.name in (*DENSITY_LETTERS, "g", "h", "q")
    is_random = is_density and any(context.of_stem(b.name) for _, b in renamed if b.is_Symbol)
    is_generic = head.name in ("p", "P", "pi") or bool(
        is_density and head.args[3].args and renamed and renamed[0][0] in head.args[2].args
    )
    if is_swapped or is_member or (is_generic and (is_random or any(isinstance(b, Entry) for _, b in renamed))):
        return False
    meanings = (context.definitions.get(b) for _, b in renamed)
    if any(each and not each.is_value and set(head.slots) & free(each.forms[0][0]) for each in meanings):
        meaning.choices.doubts.append(f"{head.name}(…) may have kept its letter in the new parameter")
    if renamed and (is_generic or is_random) and not any("_hat" in (role(b) or "") for _, b in renamed):
        meaning.choices.doubts.append(f"{head.name}(…) may name a different function for each variable")
    return True


def differentiated(meaning: Meaning, node: Derivative, bound: Bound) -> Expr:
    (inner, variable, order), context = node.args, meaning.context
    base = variable.base if variable.is_Pow else variable
    if inner.is_Symbol and inner not in context.definitions and (known := context.functions.get(inner.name)):
        inner = next(reversed(known.values())).head  # dℓ/dμ for ℓ(μ)
    slot = inner.slots[0] if isinstance(inner, Applied) and len(inner.slots) == 1 else base
    if slot.is_Symbol and f"{min(slot.name, base.name)}_hat" == (hatted := max(slot.name, base.name)):
        return meaning(Applied(inner.args[0], inner.args[1] + order, Tuple(Symbol(hatted)), Tuple()), bound)  # dℓ(p̂)/dp
    body, point = meaning(inner, bound | {base}), meaning(variable, bound)
    if base not in free(body) and len(shared := free(body) & free(point)) == 1:  # dx/dy, where y is defined by x
        (through,) = shared
        for _ in range(int(order)):
            body = Derivative(body, through, 1) / Derivative(point, through, 1)
        return body
    if base not in free(body) and free(body) & free(point):
        raise Unknown(f"it is not clear what stays fixed as {base} varies")
    if inner.is_Symbol and base not in free(body) and inner not in context.ranged:
        meaning.stand_in(f"{inner} is not given as a function of {base}; add `let {inner} = ...`")
        meaning.choices.excuses.append(f"{inner} does not depend on {base}")
    if variable.is_Pow:
        variable = Symbol(f"{base.name}^2")
        body = put(body, {base: sp.sqrt(variable)})
    derivative = Derivative(body, variable, order)
    return derivative if point == variable else At(derivative, variable, point, 0)
