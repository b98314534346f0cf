"""What a book says is verified or refuted, with the slip named."""

import pytest

import symbayes as sb

POISSON = {"prior": "theta ~ Gamma(alpha, beta)", "likelihood": "x ~ Poisson(theta)"}
DNA = POISSON | {"values": "alpha=2, beta=5", "data": "n=20, sum(x)=2"}
BIMODAL = {"prior": "y ~ 0.38*Normal(1, 1) + 0.62*Normal(4, 1)", "loss": "zero_one"}
NORMAL = {"prior": "theta ~ Normal(0, sd=2)", "likelihood": "x ~ Normal(theta, 1)", "data": "n=5, sum(x)=6.93"}


def judged(problem, result, claim):
    derivation = sb.derive(**problem, claims={result: claim}, digits=30)
    assert derivation.verdict == derivation.claims[result]["verdict"]
    return derivation.claims[result]


@pytest.mark.parametrize(
    ("problem", "result", "claim"),
    [
        (POISSON, "estimator", "n/(n + beta)*mean(x) + alpha/(n + beta)"),
        (POISSON | {"let": {"T": "sum(x)"}}, "estimator", "θ̂ = (alpha + T)/(beta + n)"),
        (DNA, "estimator", "(2 + sum(x))/(5 + n)"),
        (DNA, "estimator", "4/25"),
        (DNA | {"loss": "absolute"}, "estimator", "0.1469"),
        (BIMODAL, "estimator", "4.0"),
        ({"prior": "y ~ Poisson(3)", "loss": "zero_one"}, "estimator", 2),
        ({"prior": "y ~ Poisson(3)", "loss": "zero_one"}, "estimator", 3),
        ({"prior": "y ~ Table({1: 0.5, 2: 0.5})", "loss": "absolute"}, "estimator", "4/3"),
        (POISSON, "posterior", "theta | x ~ Gamma(alpha + sum(x), scale=1/(beta + n))"),
        (POISSON, "posterior", "theta^(alpha + sum(x) - 1)*exp(-(beta + n)*theta)"),
        (NORMAL, "posterior", "Normal(1.32, sd=0.436)"),
    ],
)
def test_right_claims(problem, result, claim):
    assert judged(problem, result, claim)["verdict"] == "verified"


@pytest.mark.parametrize(
    ("problem", "result", "claim", "slip"),
    [
        (POISSON, "estimator", "(alpha + sum(x) - 1)/(beta + n)", "off by one"),
        (POISSON, "estimator", "(alpha + sum(x))/(1/beta + n)", "rate is read as a scale"),
        (POISSON, "estimator", "(alpha + sum(x))/(beta - n)", "sign"),
        (POISSON, "estimator", "(alpha + sum(x))/(2*beta + 2*n)", "factor 2"),
        (POISSON | {"loss": "zero_one"}, "estimator", "(alpha + sum(x) - 1)/(beta + n)", "only if"),
        (POISSON | {"loss": "absolute"}, "estimator", "(alpha + sum(x))/(beta + n)", "mean of the posterior"),
        (DNA | {"loss": "absolute"}, "estimator", "0.1468", "cut off"),
        (BIMODAL, "estimator", 4, "a rounding of 3.978"),
        (POISSON, "posterior", "Gamma(alpha + sum(x), scale=beta + n)", "is the rate, not the scale"),
        (DNA, "posterior", "Gamma(25, 4)", "swapped"),
        (NORMAL, "posterior", "Normal(1.32, var=0.200)", None),
        (POISSON, "estimator", "(alpha + sum(x))/(beta + n)*(1 + 10^-25)", None),
        ({"prior": "y ~ Poisson(3)", "loss": "zero_one"}, "estimator", "5/2", None),
    ],
)
def test_wrong_claims(problem, result, claim, slip):
    entry = judged(problem, result, claim)
    assert entry["verdict"] == "refuted"
    assert entry["counterexample"]["claimed"] != entry["counterexample"]["true"]
    assert slip in entry["slip"] if slip else entry["slip"] is None


def test_the_counterexample_can_be_checked_by_hand():
    entry = judged(POISSON, "estimator", "mean(x)")
    example = entry["counterexample"]
    rows = [float(x) for x in example["x"].split(",")]
    assert all(len(example[name]) <= 4 for name in ("alpha", "beta", "n"))
    assert float(example["claimed"]) == pytest.approx(sum(rows) / len(rows))
    assert float(example["true"]) == pytest.approx(
        (float(example["alpha"]) + sum(rows)) / (float(example["beta"]) + len(rows))
    )
    assert entry["right"] == "(alpha + sum(x))/(beta + n)"


def test_a_decimal_keeps_its_trailing_zero_in_a_file(tmp_path):
    path = tmp_path / "claim.toml"
    path.write_text('prior = "y ~ Gamma(4, 25)"\nloss = "absolute"\n[claims]\nestimator = 0.150\n')
    assert sb.derive(path).verdict == "refuted"
    assert "true value is 0.14688" in sb.derive(path, claims={"estimator": "0.15"}).claims["estimator"]["note"]


@pytest.mark.parametrize(("claim", "cause"), [("S/n", "let = "), ("x/n", "every observation"), ("0.16", "open")])
def test_claims_that_cannot_be_read_for_certain(claim, cause):
    with pytest.raises(sb.Refusal, match=cause):
        sb.derive(**POISSON, claims={"estimator": claim})
