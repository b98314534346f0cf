"""Input as people type it gives the clean result, or one message that names the cause."""

import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp

import symbayes as sb
from symbayes.notation.functions import ungroup
from symbayes.notation.language import written
from symbayes.numeric.errors import NumericError
from symbayes.numeric.scope import Scope
from symbayes.numeric.setting import Setting
from symbayes.read.formula import Vocabulary, parse_formula
from symbayes.read.tokens import Source

MODEL = {"prior": "theta ~ Gamma(2, 5)", "likelihood": "x ~ Poisson(theta)", "check": False}


def parsed(text):
    return parse_formula(Source("test", text), Vocabulary())


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("2x", "2*x"),
        ("θ(1 − θ)", "theta*(1 - theta)"),
        ("x² + α₁", "x^2 + alpha1"),
        ("a**-b", "1/a^b"),
        ("-x^2", "0 - x*x"),
        ("2^3^2", "512"),
        ("0.38", "19/50"),
        ("1e-3", "1/1000"),
        ("|t - d|", "abs(t - d)"),
        ("e^(-x)", "exp(-x)"),
        ("ln(x)·√y", "log(x)*sqrt(y)"),
        ("a/b/c", "a/(b*c)"),
    ],
)
def test_spellings(typed, clean):
    assert parsed(typed) == parsed(clean)


def test_names_that_sympy_reserves_are_the_users():
    assert parsed("beta + gamma + lambda + N + S + E + I") == sum(sp.symbols("beta gamma lambda N S E I"))


@pytest.mark.parametrize(
    "data",
    [
        [1, 0, 1],
        ("1", "0.0", "1"),
        np.array([1.0, 0.0, 1.0]),
        np.array([[1], [0], [1]]),
        [True, False, True],
        [Fraction(1), Decimal(0), sp.Integer(1)],
        {"x": [1, 0, 1]},
        "1, 0, 1",
        "1 0 1",
        "[1,0,1]",
        "x = [1, 0, 1]",
        "n=3, sum(x)=2",
        "n = 3; Σx = 2",
        {"n": 3, "mean(x)": "2/3"},
    ],
)
def test_forms_of_data(data):
    assert sb.derive(**MODEL, data=data).estimator == sp.Rational(1, 2)


@pytest.mark.parametrize(
    "text",
    [
        "x\n1.5\n2.5\n",
        "1.5\n2.5",
        "hours\n1.5\n2.5\n",
        "\ufeffid,X\r\na,1.5\r\n\r\nb,2.5\r\n",
        "Lifetimes\n\nid;x\na;1,5\nb;2,5\n;\n",
        'id\tx\n"a"\t"1.5"\nb\t2.5\n',
    ],
)
def test_csv_files(tmp_path, text):
    (tmp_path / "data.csv").write_bytes(text.encode())
    keys = MODEL | {"likelihood": "x ~ Exponential(theta)", "data": tmp_path / "data.csv"}
    assert sb.derive(**keys).estimator == sp.Rational(4, 9)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,x\na,1\nb,\n", "line 3 of data.csv is missing"),
        ("id;x\na;1,500\n", "decimals or thousands"),
        ("a,b\n1,2\n", "no column x"),
    ],
)
def test_csv_faults(tmp_path, text, cause):
    (tmp_path / "data.csv").write_text(text)
    with pytest.raises(sb.Refusal, match=cause):
        sb.derive(**MODEL, data=tmp_path / "data.csv")


@pytest.mark.parametrize(
    ("keys", "reason", "cause"),
    [
        ({"prior": "theta ~ Gama(2, 5)"}, "bad-input", "Did you mean Gamma?"),
        ({"prior": "theta ~ Gamma(2, rat=5)"}, "bad-input", "Did you mean rate?"),
        ({"prior": "theta ~ Gamma(2, 5"}, "bad-input", "expected ',' or ')'"),
        ({"prior": "Gamma(2, 5)"}, "bad-input", "theta ~ Gamma(2, 5)"),
        ({"prior": "theta ~ Gamma(2, -5)"}, "invalid-parameter", "needs rate > 0"),
        ({"prior": "theta ~ Gamma(2, b)", "values": "b=-5"}, "invalid-parameter", "needs b > 0, but b = -5"),
        ({"prior": "theta ~ Normal(0, 4)"}, "bad-input", "sd=4, var=4 or precision=4"),
        ({"likelihood": "x ~ Geometric(theta)"}, "bad-input", "start=0"),
        ({"likelihood": "x ~ Poisson(thta)"}, "bad-input", "Did you mean theta"),
        ({"los": "squared"}, "bad-input", "Did you mean loss?"),
        ({"loss": "entropie"}, "bad-input", "Did you mean entropy?"),
        ({"loss": "linex"}, "bad-input", "linex(c)"),
        ({"loss": "quantile(1.5)"}, "invalid-parameter", "q < 1"),
        ({"loss": "L(t, d) = sqr(t - d)"}, "bad-input", "Did you mean sqrt?"),
        ({"loss": "L(t, d) = (t - d)^2/2t"}, "bad-input", "Add brackets"),
        ({"loss": "L(t, d) = (t - a)^2"}, "bad-input", "does not depend on d"),
        ({"loss": "L(t, d) = __import__('os')"}, "bad-input", "cannot contain"),
        ({"loss": "L(t, d) = 9^9^9^9*(t - d)^2"}, "too-large", "too large"),
        ({"loss": "L(t, d) = " + "(" * 500 + "t - d" + ")" * 500}, "too-large", "nested"),
        ({"loss": "L(t, d) = min((t - d)^2, oo)"}, "bad-input", "must be finite"),
        ({"loss": "L(t, d) = piecewise((t - d, t > d), (1/(d - t), otherwise))"}, "unsolved", "infinite where"),
        ({"data": [3, -1, 4]}, "impossible-data", "observation 2 is -1"),
        ({"data": [2.5, 1.5]}, "impossible-data", "whole numbers"),
        ({"data": [1, float("nan")]}, "bad-input", "observation 2 is missing"),
        ({"data": {"n": 5, "max(x)": 2}}, "bad-input", "also needs sum(x)"),
        ({"data": {"sum(x)": 2}}, "bad-input", "sample size"),
        ({"data": [1, 2], "n": 3}, "bad-input", "there are 2, not 3"),
        ({"prior": "theta ~ Gamma(alpha, 5)", "values": {"alfa": 2}}, "bad-input", "Did you mean alpha?"),
        ({"digits": 10**6}, "too-large", "whole number from"),
    ],
)
def test_bad_input(keys, reason, cause):
    with pytest.raises(sb.Refusal) as caught:
        sb.derive(**MODEL | keys)
    assert (caught.value.reason, cause in str(caught.value)) == (reason, True), str(caught.value)


def random_formula(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "theta", "2", "3", "0.7", "pi"])
    first, second = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    forms = ["({} + {})", "({} - {})", "({}*{})", "({}/({})^2)", "abs({})^({})", "(-{}/(1 + b) - {})"]
    forms += ["exp(-{})*{}", "sqrt(abs({}))/sqrt(2*abs({}))", "log(1 + abs({}))*gamma(a)/{}", "max({}, {})"]
    return rng.choice(forms).format(first, second)


def test_what_is_printed_reads_back():
    rng, compared = random.Random(5), 0
    values = {symbol: Fraction(k, 7) for k, symbol in enumerate(sp.symbols("a b theta"), 3)}
    for _ in range(300):
        scope = Scope(Setting({}), values, None, 30)
        try:
            expr = ungroup(parsed(random_formula(rng, 3)))
            with scope.working():
                before = scope.value(expr)
        except (sb.Refusal, NumericError):
            continue
        with scope.working():
            assert abs(scope.value(parsed(written(expr))) - before) <= abs(before) * 1e-25, written(expr)
        compared += 1
    assert compared > 250


CLEAN = [
    {
        "likelihood": "x ~ Poisson(theta)",
        "prior": "θ ~ Gamma(shape=a, 5)",
        "loss": "L(t, d) = (t - d)^2/t",
        "data": "n=3, sum(x)=2",
        "values": "a=2",
    },
    {"prior": "p ~ Table({0.1: 0.7, 0.2: 0.3})", "likelihood": "x ~ Bernoulli(p)", "claims": "estimator=0.13"},
    {"prior": "t ~ 0.5*PointMass(1) + 0.5*Truncated(Gamma(2, 1), 0, 9)", "estimand": "exp(-t)", "find": "posterior"},
    {"prior": "t ~ Jeffreys", "likelihood": "x ~ Exp(rate=t)", "sampling": "type2(N)", "find": "mle, interval(0.9)"},
    {
        "prior": "t ~ Density(1/t, 0, oo)",
        "likelihood": "x[i] ~ Pois(t*w[i])",
        "let": "T=sum(x)",
        "notation": "prior=xi",
    },
]


@pytest.mark.parametrize("clean", CLEAN, ids=lambda clean: clean["prior"])
def test_damaged_text_is_read_or_refused(clean):
    rng, refused = random.Random(7), 0
    for _ in range(200):
        key = rng.choice(list(clean))
        at = rng.randrange(len(clean[key]))
        damaged = clean[key][:at] + rng.choice(["", *"()[]{},:=~^-*/.0xn|!θ "]) + clean[key][at + rng.randrange(2) :]
        try:
            sb.derive(**clean | {key: damaged}, check=False).text()
        except sb.Refusal:
            refused += 1
    assert 100 < refused < 200
