import os
import re
import subprocess
import sys

import pytest
from tex import compiled_log, needs_tex

import symbayes as sb

HOSTILE_TITLE = r"100% of a_b & \input{x} #1 $5 ^~ <θ> Müller 数"
LONG = [
    {"prior": "mu ~ Normal(mu_0, sd=tau_0)", "likelihood": "y ~ LogNormal(mu, sd=sigma)", "loss": "quantile(q)"},
    {"prior": "theta ~ Beta(a, b)", "likelihood": "x ~ NegativeBinomial(r, theta)", "loss": "zero_one(eps)"},
    {"prior": "theta ~ StudentT(nu, m, s)", "likelihood": "x ~ StudentT(k, theta, sigma)", "loss": "absolute"},
    {
        "prior": "theta ~ Gamma(a, b)",
        "loss": "L(t, d) = min(abs(t - d), c)*(abs(t - d) - min(abs(t - d), c)/2)",
        "assume": "c > 0",
    },
    {
        "prior": "rate_of_loss ~ Gamma(prior_shape, prior_rate)",
        "likelihood": "wait ~ Weibull(2, rate_of_loss)",
        "loss": "linex(c)",
    },
    {
        "prior": "theta | y ~ any density p on (A, B)",
        "loss": "L(t, d) = abs(t - d)*indicator(abs(t - d) > c) + indicator(t > 2*d)",
        "assume": "c > 0",
    },
    {"prior": "sigma^2 ~ w*InverseGamma(a, b) + (1 - w)*InverseGamma(c, g)", "likelihood": "x ~ Normal(mu, sigma^2)"},
    {"prior": "theta | y ~ any density p on (A, B)", "loss": "zero_one(eps)"},
    {"prior": "theta ~ NegativeBinomial(r, p)", "loss": "zero_one"},
    {"prior": "theta ~ Beta(0.5, 0.5)", "loss": "zero_one(0.1)", "title": HOSTILE_TITLE},
]


def test_latex_reads_like_a_textbook(dna):
    latex = sb.derive(dna, loss="zero_one(eps)", check=False).latex()
    for expected in (
        r"\theta^{\alpha + S - 1} e^{-(\beta + n) \theta}",
        r"p(\hat{\theta} - \varepsilon \mid x) - p(\hat{\theta} + \varepsilon \mid x)",
        r"\log \frac{\hat{\theta} + \varepsilon}{\hat{\theta} - \varepsilon} &= "
        r"\frac{2 \beta_n \varepsilon}{\alpha_n - 1}",
        r"\text{Leibniz's rule}",
    ):
        assert expected in latex


def test_a_title_stays_text(dna):
    derivation = sb.derive(dna, title=HOSTILE_TITLE + "\x1b[31m", check=False)
    assert r"100\% of a\_b \& \textbackslash{}input\{x\} \#1 \$5" in derivation.latex()
    assert r"100% of a\_b &amp; \\input{x} \#1 \$5 ^\~ &lt;θ&gt;" in derivation.markdown()
    assert "\x1b" not in derivation.text()


def test_jupyter_gets_markdown(dna):
    assert r"\hat{\theta} = \frac{4}{25} = 0.16" in sb.derive(dna, check=False)._repr_markdown_()


def test_colour_changes_nothing_else(dna):
    derivation = sb.derive(dna)
    coloured = derivation.text(colour=True)
    assert "\x1b[32m✓" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured).split() == derivation.text().replace("──────", "").split()


def test_output_does_not_depend_on_the_hash_seed(dna):
    command = [sys.executable, "-m", "symbayes", "derive", str(dna), "--loss", "general_entropy(c)", "--format", "json"]
    runs = {
        subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONHASHSEED": s}, check=True).stdout
        for s in "12"
    }
    assert len(runs) == 1


@needs_tex
@pytest.mark.parametrize("keys", LONG, ids=lambda keys: keys["prior"])
def test_compiles_with_no_overfull_line(tmp_path, keys):
    derivation = sb.derive(**keys, check=False)
    host = "\\documentclass{article}\\usepackage{amsmath,amssymb,amsthm}\\begin{document}\n%s\\end{document}"
    for latex in (derivation.latex(), host % derivation.latex(fragment=True)):
        assert "Overfull" not in compiled_log(tmp_path, latex)


@needs_tex
def test_pdf(dna, tmp_path):
    sb.derive(dna, check=False, figures="posterior").save(tmp_path / "dna.pdf")
    assert [path.read_bytes()[:5] for path in tmp_path.iterdir()] == [b"%PDF-"]
