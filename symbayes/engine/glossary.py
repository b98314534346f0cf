"""A last pass over the text: special functions are explained, and names that nothing uses are dropped."""

from sympy import Symbol

from ..notation.nodes import Call, parts
from ..proof.record import Block, Prose, Step, expressions_in
from ..proof.writer import Writer, listing, text

a, b, z = Symbol("a"), Symbol("b"), Symbol("z")
_MEANINGS = {
    "digamma": (Call("digamma", z), "the digamma function"),
    "normal_cdf": (Call("normal_cdf", z), "the standard normal distribution function"),
    "normal_quantile": (Call("normal_quantile", z), "the standard normal quantile function"),
    "lowergamma": (Call("lowergamma", a, z), "the lower incomplete gamma function"),
    "uppergamma": (Call("uppergamma", a, z), "the upper incomplete gamma function"),
    "betainc": (Call("betainc", a, b, 0, z), "the incomplete beta function"),
    "besselk": (Call("besselk", a, z), "the modified Bessel function of the second kind"),
    "hyp1f1": (Call("hyp1f1", a, b, z), "the confluent hypergeometric function"),
    "hyp2f1": (Call("hyp2f1", a, b, Symbol("c"), z), "the Gauss hypergeometric function"),
}


def explain_symbols(body: list[Block], result: Writer) -> None:
    used = {
        part.name for expr in expressions_in([*body, *result.blocks]) for part in parts(expr) if isinstance(part, Call)
    }
    if meanings := [text("{} is {}", *meaning) for name, meaning in _MEANINGS.items() if name in used]:
        result.say("Here {}.", listing(meanings))


def without_unused_names(body: list[Block], result: list[Block], optional: Prose | None) -> tuple[Block, ...]:
    """`optional` is a sentence that only introduces names."""
    others = [block for block in body if block is not optional]
    names = {step.statement.lhs for step in optional.text if isinstance(step, Step)} if optional else set()  # type: ignore[union-attr]
    is_used = any(names & set(parts(expr)) for expr in expressions_in([*others, *result]))
    return tuple(body if is_used else others)
