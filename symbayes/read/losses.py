"""A loss by its name, or as `L(t, d) = formula`."""

from ..model.losses import GUESS, NAMED_LOSSES, TRUTH, Loss, exact_zero_one
from ..model.problem import fresh_symbol
from ..notation.language import written
from ..notation.nodes import free, is_infinite, parts
from .arguments import is_false
from .formula import Parser, Vocabulary, suggestion
from .tokens import Source

_SYNONYMS = {
    **{"squared_error": "squared", "quadratic": "squared", "absolute_error": "absolute"},
    **{"0_1": "zero_one", "pinball": "quantile"},
}


def parse_loss(source: Source, vocabulary: Vocabulary, parameter: str = "", is_discrete: bool = False) -> Loss:
    parser = Parser(source, vocabulary)
    is_formula = parser.peek(1).text == "(" and parser.peek(3).text == ","
    loss = _formula(parser, parameter) if is_formula and "=" in source.text else _named(parser, is_discrete)
    parser.finish()
    return loss


def _formula(parser: Parser, parameter: str) -> Loss:
    parser.name("a name such as L")
    parser.expect("(")
    truth = parser.name("a name for the true value")
    parser.expect(",")
    guess = parser.name("a name for the estimate")
    parser.expect(")")
    parser.expect("=")
    if truth.text == guess.text:
        raise parser.error("the true value and the estimate need different names.", guess)
    if guess.text == parameter:
        raise parser.error(
            f"the true value comes first and the estimate second: write L({parameter}, {truth.text}).", guess
        )
    parser.local = {truth.text: TRUTH, guess.text: GUESS}
    start = parser.next
    formula = parser.formula()
    parser.finish()
    for token, symbol in ((truth, TRUTH), (guess, GUESS)):
        if symbol not in free(formula):
            raise parser.error(f"the formula does not depend on {token.text}.", token)
    if any(map(is_infinite, parts(formula))):
        raise parser.error("a loss must be finite.", parser.since(start))
    return Loss(formula)


def _named(parser: Parser, is_discrete: bool) -> Loss:
    first, words = parser.next, []
    while parser.next.kind in ("name", "number") or parser.next.text == "-":
        words.append(parser.advance().text.lower())
    spelt = "_".join(word for word in words if word not in ("-", "loss"))
    name = _SYNONYMS.get(spelt, spelt)
    if name not in NAMED_LOSSES:
        names = ", ".join(key + f"({loss.parameter})" * bool(loss.parameter) for key, loss in NAMED_LOSSES.items())
        hint = suggestion(name, NAMED_LOSSES) or f" Use one of {names}, or a formula such as L(t, d) = (t - d)^2/t."
        raise parser.error(f"this is not the name of a loss.{hint}", parser.since(first) if words else first)
    named, where = NAMED_LOSSES[name], parser.since(first)
    arguments = []
    if parser.accept("("):
        if parser.peek(1).text == "=":
            parser.advance(), parser.advance()
        arguments = parser.listed(parser.formula, ")")
    if name == "zero_one" and not arguments:
        half_width = fresh_symbol(("eps", "delta", "h"), parser.vocabulary.symbols.values())
        return exact_zero_one(is_discrete, half_width if is_discrete else parser.vocabulary.symbol(half_width.name))
    if len(arguments) != bool(named.parameter):
        usage = f"{name}({named.parameter}), with a number or a symbol" if named.parameter else f"{name} alone"
        raise parser.error(f"write {usage}.", where)
    loss = named.loss(*arguments)
    if any(map(is_false, loss.constraints)):
        needs = " and ".join(map(written, named.allowed(parser.vocabulary.symbol(named.parameter or ""))))
        raise parser.error(f"{name}({named.parameter}) needs {needs}.", parser.since(first), "invalid-parameter")
    return loss
