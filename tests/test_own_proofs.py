import pytest
import sympy as sp

import symbayes as sb


def verdicts(proof):
    return [step.verdict for step in proof.check().steps if step.verdict != "given"]


def test_the_mean_in_place_of_the_median_is_refuted_by_a_skewed_density():
    proof = sb.Proof("A slip", "Y ~ any density f", let={"m": "E[Y]"}, digits=20)
    chain = proof.chain("E|Y - a| - E|Y - m|", assume="a < m").as_integral().split("a", "m").bound(at="a")
    chain.then("=", "(m - a)*(P(Y >= m) - P(Y < m))", "additivity").then(">=", "0", "$m$ is a median")
    *earlier, last = (step for step in proof.check().steps if step.verdict != "given")
    assert [step.verdict for step in earlier] == ["verified"] * 4
    assert last.verdict == "refuted"
    assert last.counterexample["density"].startswith("skewed") and float(last.counterexample["left"]) < 0


def test_substitution_parts_and_the_table():
    proof = sb.Proof("The gamma integral", assume="a > 0, b > 0")
    proof.chain("integral(x^a*exp(-b*x), x, 0, oo)").substitute("u = b*x").linearity().by_parts(
        "u^a", "-exp(-u)"
    ).evaluate()
    derivation = proof.check()
    assert [step.rule for step in derivation.steps] == ["substitute", "linearity", "parts", "identity"]
    assert derivation.verdict == "verified"
    assert derivation.steps[-1].latex.endswith(r"\frac{a \Gamma(a)}{b^{a + 1}}")


def test_a_falling_substitution_and_a_bound_under_a_minus_sign():
    proof = sb.Proof("Signs", assume="a > 1")
    proof.chain("integral(exp(-1/x)/x^2, x, 0, a)").substitute("u = 1/x").evaluate()
    proof.chain("1 - integral(x^2, x, 1, a)").bound(at="a")
    derivation = proof.check()
    assert (derivation.verdict, r"\ge" in derivation.steps[-1].latex) == ("verified", True)


def test_leibniz_with_a_moving_limit_and_an_arbitrary_density():
    proof = sb.Proof("Leibniz", "Y ~ any density f", digits=20)
    proof.chain("diff(integral((2*a - y)*f(y), y, -oo, a), a)").leibniz().then("=", "2*F(a) + a*f(a)", "integrate")
    proof.chain("diff(integral((2*a - y)*f(y), y, -oo, a), a)").then("=", "2*F(a)", "forgets the limit")
    assert verdicts(proof) == ["verified", "verified", "refuted"]


def test_a_chain_of_equations():
    proof = sb.Proof("Solving", assume="a > 0, b > 0")
    for root in ("coth(b/a)", "coth(a/b)"):
        chain = proof.chain("(d + 1)^a*exp(-b*(d + 1)) = (d - 1)^a*exp(-b*(d - 1))", assume="d > 1", solve_for="d")
        chain.take_logarithms().then("<=>", f"d = {root}", "solve for $d$")
    assert verdicts(proof) == ["verified", "verified", "verified", "refuted"]


@pytest.mark.parametrize(("relation", "verdict"), [(">=", "verified"), ("<=", "refuted")])
def test_a_users_rule_is_checked_like_any_other(relation, verdict):
    @sb.rule("Jensen's inequality", relation)
    def jensen(line):
        return line.replace("E[Y^4]", "E[Y]^4")

    proof = sb.Proof("Jensen", "Y ~ Gamma(a, b)", digits=20)
    proof.chain("E[Y^4]").apply(jensen)
    assert verdicts(proof) == [verdict]


ANY, POSITIVE = "Y ~ any density f", "Y ~ any density f on (0, oo)"


@pytest.mark.parametrize(
    ("law", "assume", "left", "relation", "right", "verdict"),
    [
        (POSITIVE, "a > 0", "P(Y >= a)", "<=", "E[Y]/a", "verified"),
        (POSITIVE, "a > 0", "P(Y >= a)", "<=", "E[Y]/(2*a)", "refuted"),
        (ANY, "a > 0", "P(abs(Y - E[Y]) >= a)", "<=", "Var(Y)/(2*a^2)", "refuted"),
        (ANY, (), "E[Y^2]", "<=", "100", "refuted"),
        (ANY, (), "abs(E[Y] - median(Y))", "<=", "sqrt(Var(Y))/2", "refuted"),
        ("Y ~ Poisson(m)", (), "P(Y <= a)", "=", "P(Y < a)", "refuted"),
        ("Y ~ Exponential(2)", (), "E[Y]", "=", "integral(1 - F(t), t, 0, oo)", "verified"),
        ("Y ~ Exponential(2)", (), "E[Y]", "=", "integral(P(Y > t), t, 0, oo)", "verified"),
        (None, (), "exp(x)", ">=", "1 + x", "verified"),
        (None, (), "exp(x)", ">", "1 + x", "refuted"),
        (None, (), "min(x, 20)", "=", "x", "refuted"),
        (None, (), "(x - 1.37)^2", ">=", "0.001", "refuted"),
        (None, "n > 0", "sum(1/k, k, 1, n)", "<=", "4", "refuted"),
        (None, "n > 0", "sum(k, k, 1, n)", "=", "n*(n + 1)*log(e)/2", "verified"),
    ],
)
def test_claims_that_fail_only_somewhere(law, assume, left, relation, right, verdict):
    proof = sb.Proof("A claim", law, assume, digits=15)
    proof.chain(left).then(relation, right)
    assert verdicts(proof) == [verdict]


@pytest.mark.parametrize(
    ("equation", "verdict"),
    [
        ("x^2 = 1", "refuted"),
        ("x^3 = x", "refuted"),
        ("(x - 1)*(x - 50) = 0", "refuted"),
        ("(x - 3)^2*(x - 1) = 0", "refuted"),
        ("x^2 + 1 = 2*x", "verified"),
        ("x^3 = 1", "verified"),
    ],
)
def test_a_lost_root_is_noticed(equation, verdict):
    proof = sb.Proof("Roots", digits=20)
    proof.chain(equation, solve_for="x").then("<=>", "x = 1")
    assert verdicts(proof) == [verdict]


def test_markovs_inequality_by_rules():
    proof = sb.Proof("Markov", POSITIVE, "a > 0", digits=15)
    proof.chain("E[Y]").as_integral().split("a").drop("0", "a").bound(at="a")
    derivation = proof.check()
    assert (derivation.verdict, derivation.steps[-1].latex.endswith(r"\ge a\, P(Y \ge a)")) == ("verified", True)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("E[X*Y]", "only random variable"),
        ("E[y]", "only random variable"),
        ("E[g(Y)]", "not a known function"),
        ("E[Y | Y > a]", "conditioning"),
    ],
)
def test_what_could_be_misread_is_refused(formula, cause):
    with pytest.raises(sb.Refusal, match=cause):
        sb.Proof("Misread", ANY).chain(formula)


def test_words_stay_words():
    proof = sb.Proof(r"50% \input{x}")
    proof.heading("A & B")
    proof.say("It costs $5_000 or $6.")
    proof.chain("(a + 1)^2").then("=", "a^2 + 2a + 1", r"\bad #1")
    latex = proof.check().latex()
    for expected in (r"50\% \textbackslash{}input", r"A \& B", r"\$5\_000", r"\textbackslash{}bad \#1"):
        assert expected in latex


def test_a_rule_that_does_not_apply_says_so():
    with pytest.raises(sb.Refusal, match="no integral to split"):
        sb.Proof("None").chain("a + b").split("a")


@pytest.mark.usefixtures("registries")
def test_a_users_family_and_loss():
    sb.add_family("Lomax(a, s)", "x ~ Density(a/s*(1 + x/s)^(-a - 1), 0, oo)", "a > 0, s > 0")
    sb.add_loss("tilted(c)", "L(t, d) = t^c*(t - d)^2")
    derivation = sb.derive(
        prior="theta ~ Gamma(2, 3)", likelihood="x ~ Lomax(theta, s=1)", loss="tilted(2)", data=[1, 1]
    )
    assert (float(derivation.estimator), derivation.verdict) == (
        pytest.approx(float(6 / (3 + 2 * sp.log(2)))),
        "verified",
    )
    with pytest.raises(sb.Refusal, match="s > 0"):
        sb.derive(prior="theta ~ Lomax(2, -1)")
    sb.add_family("Careless(a)", "x ~ Density(exp(-a*x), 0, oo)", "a > 0")
    with pytest.raises(sb.Refusal, match="not 1"):
        sb.derive(prior="theta ~ Careless(2)")
