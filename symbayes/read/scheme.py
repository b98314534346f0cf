"""The `sampling` key."""

from typing import Any

from ..model.schemes import SCHEMES, Scheme
from ..notation.nodes import ONE, ZERO
from ..refusal import Refusal
from .formula import Parser, Vocabulary
from .values import source_of


def read_scheme(value: Any, vocabulary: Vocabulary) -> Scheme:
    parser = Parser(source_of("sampling", value), vocabulary)
    first, words = parser.next, []
    while parser.next.kind in ("name", "number") or parser.next.text == "-":
        words.append(parser.advance().text.lower())
    spelt = "".join(words).replace("-", "").replace("_", "").replace("ii", "2")
    name = next((name for name in SCHEMES if name.replace("_", "") == spelt), None)
    if name is None:
        usages = ", ".join(f"{key}({example})" if example else key for key, (_, example, _) in SCHEMES.items())
        raise parser.error(f"the schemes are {usages}.", parser.since(first) if words else first)
    if len(vocabulary.sizes) != 1 or ONE in vocabulary.sizes.values():
        raise Refusal("bad-input", "a scheme needs one likelihood, for a sample whose size n is left open.", "sampling")
    (build, example, is_column), ((x, size),) = SCHEMES[name], vocabulary.sizes.items()
    argument = ZERO
    if example:
        parser.expect("(", f", as in {name}({example})")
        if is_column:
            argument = vocabulary.covariate(parser.name(f"the name of a column, as in {name}({example})").text, x)
            parser.skip_index()
        else:
            argument = parser.formula()
        parser.expect(")")
    parser.finish()
    return build(argument, size)
