"""Seeded property tests of the LaTeX grammar."""

import random
import re

import pytest
import sympy as sp
from documents import letters, review
from test_document_links import CASES

from symbayes.notation.functions import call
from symbayes.notation.general import put
from symbayes.notation.nodes import Call
from symbayes.read.document.context import Context
from symbayes.read.document.grammar import parsed
from symbayes.read.document.lexer import items_of
from symbayes.read.document.meaning import Meaning
from symbayes.read.document.stream import tokens_of
from symbayes.read.document.syntax import Choices
from symbayes.render.latex_math import LatexPrinter, Style

SYMBOLS = sp.symbols("a b x theta alpha_n mu_0 theta_hat")
VALUES = {symbol: sp.Rational(7 + 3 * k, 11) for k, symbol in enumerate(SYMBOLS)}
IN_SYMPY = {"gamma": sp.gamma, "abs": sp.Abs, "tanh": sp.tanh, "factorial": sp.factorial, "erf": sp.erf}


def formula(rng, depth):
    """An expression that is positive, so that every root and logarithm in it is real."""
    if not depth:
        return rng.choice([*SYMBOLS, sp.Integer(rng.randint(2, 12)), sp.Rational(rng.randint(1, 9), 7)])
    a, b = formula(rng, depth - 1), formula(rng, rng.randrange(depth))
    small, name = rng.choice(SYMBOLS), rng.choice(list(IN_SYMPY))
    options = [a + b, a * b, a / b, a**2, sp.sqrt(a), a**small, sp.exp(-b), sp.log(1 + a), call("abs", a - b) + 1]
    return rng.choice([*options, call(name, small + 1) * a])


def value(expr):
    """By SymPy alone."""
    plain = put(expr, VALUES).replace(lambda e: isinstance(e, Call), lambda e: IN_SYMPY[e.name](*e.operands))
    return float(plain.replace(lambda e: type(e).__name__ == "Group", lambda e: e.args[0]))


def readings(latex):
    """The likeliest, and each that differs from it in one choice, as log 2 x may."""
    context, items = Context(seen=set(SYMBOLS)), items_of(tokens_of(latex, "", True))

    def read(choices):
        return value(Meaning(context, choices)(parsed(items, context, choices, frozenset())))

    yield read(likeliest := Choices({}))
    yield from (read(Choices({key: 1})) for key in likeliest.met)


@pytest.mark.parametrize("seed", range(8))
def test_what_is_printed_reads_back(seed):
    rng = random.Random(seed)
    printers = [LatexPrinter(None, style) for style in (Style(), Style(is_inline=True), Style(is_flat=True))]
    for _ in range(25):
        expr = formula(rng, 3)
        in_sympy = expr.replace(lambda e: isinstance(e, Call), lambda e: IN_SYMPY[e.name](*e.operands))
        for latex in (*(printer(expr) for printer in printers), sp.latex(in_sympy).replace("_{hat}", "_hat")):
            if "_hat" not in latex:
                assert pytest.approx(value(expr), rel=1e-9) in readings(latex), latex


@pytest.mark.parametrize("seed", range(3))
def test_an_expansion_is_verified_and_a_changed_one_refuted(seed, tmp_path):
    rng, (a, b, x) = random.Random(seed), SYMBOLS[:3]
    for _ in range(6):
        product = sp.Mul(*(rng.randint(1, 4) * a + rng.randint(-3, 3) * b + k * x for k in (1, 2)))
        right = sp.expand(product)
        wrong = right + rng.choice(right.args) / 10**20
        text = rf"For $a, b, x > 0$, \[ {sp.latex(product)} = {sp.latex(right)} = {sp.latex(wrong)} \]"
        assert letters(review(tmp_path, text)) == "vR"


PIECES = re.findall(r"\\[A-Za-z]+(?:\{[a-z*]+\})?|\\.|\S", " ".join(text for text, _, _ in CASES.values()))


@pytest.mark.parametrize("seed", range(6))
def test_damaged_documents_get_a_report(seed, tmp_path):
    rng = random.Random(seed)
    for _ in range(20):
        pieces = re.findall(r"\\[A-Za-z]+|\\.|\s+|.", rng.choice(list(CASES.values()))[0])
        for _ in range(rng.randint(1, 4)):
            k = rng.randrange(len(pieces))
            pieces[k : k + rng.randint(0, 2)] = [rng.choice(PIECES) + " "] * rng.randint(0, 1)
        checked = review(tmp_path, "".join(pieces), rng.choice(("a.tex", "a.md")), seconds=0.3)
        assert all(link["note"] for link in checked.links if link["verdict"] in ("refuted", "unchecked"))
        assert checked.text(verbose=True).endswith(".\n")


@pytest.mark.parametrize(
    "side",
    [
        "(" * 5000 + "1" + ")" * 5000,
        "{" * 5000 + "1" + "}" * 5000,
        r"\frac1" * 3000 + "1",
        r"\hat" * 3000 + " x",
        r"\sum_i x_i " * 500,
        "9" * 5000,
        "9^{9^{9^{9}}}",
        "(10^{90})!!",
        r"\sum_{i=1}^{10^{9}} x_i",
        r"\frac{1}{0}",
        r"\input{/dev/zero}",
        "__import__('os')",
    ],
    ids=lambda side: side[:12],
)
def test_past_the_limits(side, tmp_path):
    assert letters(review(tmp_path, rf"\[ 2 + 0 = {side} \] \[ 1 + 1 = 2 \]", seconds=1)).replace("UU", "U") == "Uv"


def test_a_mean_that_does_not_separate_is_given_up(tmp_path):
    text = r"Let $X_i \sim \mathrm{Poisson}(1)$. \[ P\Big(\sum_{i=1}^{100} X_i > 90\Big) = \frac56 \]"
    (link,) = review(tmp_path, text).links
    assert link["verdict"] == "unchecked" and "at once" in link["note"]
