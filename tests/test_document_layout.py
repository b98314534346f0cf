"""Where the links of a document are, however it is laid out and saved."""

import pytest
from documents import letters, review

import symbayes as sb

ROWS = [r"(a+b)^2 &= a^2 + 2ab + b^2", r"&= a(a + 2b) + b^3"]


def lines_of(checked, verdict):
    return [link["line"] for link in checked.links if link["verdict"] == verdict]


@pytest.mark.parametrize(
    ("opener", "closer"),
    [
        *((rf"\begin{{{name}}}", rf"\end{{{name}}}") for name in ("align", "align*", "gather", "multline", "eqnarray")),
        (r"\begin{equation}\label{a}\begin{split}", r"\end{split}\end{equation}"),
        (r"\begin{alignat}{2}", r"\end{alignat}"),
        (r"\[\begin{aligned}[t]", r"\end{aligned}\]"),
        (r"$$\begin{array}{rl}", r"\end{array}$$"),
    ],
)
@pytest.mark.parametrize("name", ["paper.tex", "paper.md", "paper.Rmd"])
def test_a_link_is_on_the_line_of_its_sign(opener, closer, name, tmp_path):
    checked = review(tmp_path, f"Text.\n{opener}\n{ROWS[0]} \\\\[2pt]\n{ROWS[1]}\n{closer}\n", name)
    assert (lines_of(checked, "verified"), lines_of(checked, "refuted")) == ([3], [4])


@pytest.mark.parametrize(
    "formula",
    [
        r"(a+b)^2 &= a^2 + {} \\ &\qquad + 2ab + b^2",
        r"(a+b)^2 &= \left[ a^2 + \right. \\ &\quad \left. 2ab \right] + b^2",
        r"&(a+b)^2 \\ =\; &a^2 + 2ab + b^2",
        r"(a+b)^2 &\overset{\eqref{x}}{=} a^2 \textcolor{red}{+ 2ab} + \boxed{b^2} && \text{by $x = 1$}",
        r"(a+b)^2 &= a^2 + \underbrace{2ab}_{\ge 0} + {\color{blue} b^2} \tag{$y = 2$} \nonumber",
        "(a+b)^2 &= a^2 + 2ab % = 0\n + b^2 \\quad (3)",
        r"(a+b)^2 &= a^2 + 2a \times \\ & \times b + b^2 \quad (\text{a known rule}).",
    ],
)
def test_looks_do_not_matter(formula, tmp_path):
    assert letters(review(tmp_path, rf"\begin{{align}} {formula} \end{{align}}")) == "v"


def test_macros(tmp_path):
    text = r"""\newcommand{\sq}[2][2]{\left(#2\right)^{#1}} \def\half#1{\frac{#1}{2}} \let\q\sq
    \DeclareMathOperator{\Var}{Var} \DeclarePairedDelimiter{\abs}{\lvert}{\rvert}
    \newcommand{\be}{\begin{equation}} \newcommand{\ee}{\end{equation}}
    Let $X \sim N(0, \sigma^2)$.
    \be \Var(\half X) = \q{\half{\abs*{\sigma}}} = \sq[3]{\half\sigma} \ee"""
    assert letters(review(tmp_path, text)) == "vR"


@pytest.mark.parametrize("macro", [r"\def\x{\x}", r"\def\x{\x\x}", r"\def\x{\y{a}} \def\y#1{\y{#1#1}}"])
def test_a_macro_without_end(macro, tmp_path):
    checked = review(tmp_path, macro + "\n\\[ 2 = \\x \\]\n\\[ 1 + 1 = 2 \\]")
    assert letters(checked) == "Uv" and "macro" in checked.links[0]["note"]


def test_included_files(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "names.tex").write_text(r"\newcommand{\two}{2} Put $w = 1/\two$. \input{paper}")
    (tmp_path / "parts" / "one.tex").write_text("\n\\[ 4w = \\two = 3 \\]")
    checked = review(tmp_path, "\\input parts/names \n\\include{parts/one}\n\\input{absent}")
    places = [(link["file"].rpartition("parts")[2][1:], link["line"]) for link in checked.links]
    assert letters(checked) == "gvRU" and places[2] == ("one.tex", 2)
    assert "absent" in checked.links[3]["note"]


@pytest.mark.parametrize(
    ("name", "hidden"),
    [
        ("a.tex", r"% $1 = 2$"),
        ("a.tex", r"\begin{verbatim} $1 = 2$ \end{verbatim}"),
        ("a.tex", r"\iffalse $1 = 2$ \fi It costs \$1 = \$2."),
        ("a.md", "```r\nx$a = y$b\n$$1 = 2$$\n```"),
        ("a.md", "`$1 = 2$` <!-- $1 = 2$ -->"),
        ("a.md", "It costs $5 and $10, or 50% of \\[that\\]."),
    ],
)
def test_what_is_no_mathematics(name, hidden, tmp_path):
    assert letters(review(tmp_path, f"{hidden}\n\n$$ 1 + 1 = 2 $$\n", name)) == "v"


def test_a_fenced_formula(tmp_path):
    assert letters(review(tmp_path, "```math\n1 + 1 = 3\n```\nand $`2 + 2 = 4`$", "a.md")) == "Rv"


@pytest.mark.parametrize(
    "change", [lambda t: "\ufeff" + t, lambda t: t.replace("\n", "\r\n"), lambda t: t.replace(" ", "\u00a0")]
)
def test_as_people_save_it(change, tmp_path):
    text = "% symbayes: let w = 2*a\n\\[ w + a = 3a \n = 4a \\]\n"
    checked = review(tmp_path, change(text))
    assert (lines_of(checked, "verified"), lines_of(checked, "refuted")) == ([2], [3])


def test_an_unbalanced_bracket_spoils_only_its_own_links(tmp_path):
    checked = review(tmp_path, r"\begin{align} 2(a+1) &= 2[(a + 1] \\ &= 2a + 2 \\ &= 2 + 2a \end{align}")
    assert letters(checked) == "UUv" and "bracket" in checked.links[0]["note"]


@pytest.mark.parametrize(
    "text", [r"\[ 1 = 1", r"\[ (1 = 1 \]", "% symbayes: asume a > 0", "% symbayes: X ~ Gama(1, 2)"]
)
def test_trouble_is_reported(text, tmp_path):
    assert review(tmp_path, text + "\n\n$2 = 2$").verdict == "unchecked"


def test_a_context_file(tmp_path):
    (context := tmp_path / "context.txt").write_text("# for the notes\nY ~ Normal(0, 1)\n\n2: Y ~ Normal(1, 1)\n")
    text = "$$ E[Y^2] = 1 $$\n$$ E[Y^2] = 1 $$"
    assert letters(review(tmp_path, text, "a.md", context=context)) == "vR"
    context.write_text("assume a >")
    with pytest.raises(sb.Refusal, match=r"context\.txt:1"):
        review(tmp_path, text, context=context)


def test_a_supposition_ends(tmp_path):
    link = r"\[ |a| + 0 = |a| = a \]"
    text = f"% symbayes: suppose a > 0\n{link}\n% symbayes: suppose a < 0\n{link}\n% symbayes: suppose\n{link}"
    assert letters(review(tmp_path, text)) == "vvvRvU"


def test_one_hard_link_does_not_stall_the_rest(tmp_path):
    hard = r"\[ \int_0^1\int_0^1\int_0^1\int_0^1 e^{abcu} \,da\,db\,dc\,du = \frac{16}{15} \]"
    checked = review(tmp_path, hard + r" \[ 1 + 1 = 2 \]", seconds=0.3)
    assert letters(checked) == "Uv" and "--seconds" in checked.links[0]["note"]
