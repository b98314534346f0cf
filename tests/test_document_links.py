"""Short derivations in many styles. Each is right as written, and wrong after one small change."""

import pytest
from documents import letters, review

# The text, its verdicts, and a slip that must then be refuted.
CASES = {
    "the Jacobian of an inverse map": (
        r"Let $\tau = 1/\sigma^2$. Then \[ \left|\frac{d\sigma^2}{d\tau}\right| = \frac1{\tau^2} \]",
        "gv",
        (r"\tau^2", r"\tau^3"),
    ),
    "a discrete tail": (
        r"Let $X \sim \mathrm{Geom}(p)$ count the trials. Then \[ P(X > k) = (1-p)^{k} \]",
        "v",
        ("{k}", "{k+2}"),
    ),
    "a constant dropped in words": (
        r"""Let $x \mid \mu \sim N(\mu, 1)$ and $\mu \sim N(0, 1)$. Up to an additive constant,
        \[ \log p(\mu \mid x) = -(\mu - x/2)^2 \]""",
        "v",
        ("x/2", "x"),
    ),
    "an equation solved in words": (
        r"""Setting the score to zero, \[ \frac n\lambda - \sum_{i=1}^n x_i = 0, \]
        so \[ \hat\lambda = \frac{n}{\sum_i x_i} \]""",
        "gv",
        (r"\frac{n}{\sum_i x_i}", r"\frac{\sum_i x_i}{n}"),
    ),
    "a law whose argument is a function": (
        r"Let $g(t) = t^2$ and $X \sim N(g(\theta), 1)$. \[ E[X] = \theta^2 \]",
        "gv",
        (r"\theta^2", r"\theta"),
    ),
    "a normal mean by completing the square": (
        r"""With $\sigma > 0$ and $\tau > 0$,
        \begin{align*} p(\mu \mid x) &\propto e^{-(x-\mu)^2/2\sigma^2} e^{-\mu^2/2\tau^2} \\
        &\propto \exp\left\{-\frac{\sigma^2+\tau^2}{2\sigma^2\tau^2}
          \left(\mu - \frac{\tau^2 x}{\sigma^2+\tau^2}\right)^{\!2}\right\} \end{align*}""",
        "gv",
        (r"\tau^2 x", r"\sigma^2 x"),
    ),
    "a density that is written out": (
        r"""Let $X$ have density $f(x) = 2x$ for $0 < x < 1$.
        \[ \mathrm{Var}(X) = \int_0^1 2x^3 \,dx - \left(\frac23\right)^2 = \frac{1}{18} \]""",
        "gvv",
        ("{18}", "{12}"),
    ),
    "a definition that follows": (
        r"""\[ \frac{a+y}{a+b+n} = (1-w)\frac{a}{a+b} + w\frac{y}{n} = \frac{a}{a+b} + w\Big(\frac yn -
        \frac a{a+b}\Big), \]
        where $w = n/(a+b+n)$.""",
        "vvg",
        (r"\frac yn -", r"\frac yn +"),
    ),
    "a reason that follows": (
        r"\[ \sum_{j=1}^m w_j (z_j - c) = \sum_{j=1}^m w_j z_j - c \quad\text{since}\quad \sum_{j=1}^m w_j = 1 \]",
        "vg",
        ("z_j - c \\quad", "z_j + c \\quad"),
    ),
    "the risk of a shrunken mean": (
        r"""Let $X_1, \dots, X_n \overset{iid}{\sim} N(\theta, \sigma^2)$ and $0 < w < 1$.
        \[ E[(w\bar X - \theta)^2] = w^2 \operatorname{Var}(\bar X) + (1-w)^2\theta^2
           = \frac{w^2\sigma^2}{n} + (1-w)^2\theta^2 \]""",
        "vv",
        (r"\sigma^2}{n}", r"\sigma^2}{n^2}"),
    ),
    "Bayes' theorem from the laws": (
        r"""Let $y \mid p \sim \text{Bin}(n, p)$ and $p \sim \text{Beta}(a, b)$.
        \[ E[p \mid y] = \frac{B(a+y+1, b+n-y)}{B(a+y, b+n-y)} = \frac{a+y}{a+b+n} \]""",
        "vv",
        ("{a+b+n}", "{a+b+n+1}"),
    ),
    "a scale that the words name": (
        r"""Let $W \sim \text{Gamma}(k, s)$ with shape $k$ and scale $s$. \[ E[W^2] = ks^2 + (EW)^2 = k(k+1)s^2 \]""",
        "vv",
        ("k(k+1)s^2", "k(k+1)/s^2"),
    ),
    "a rate read as a scale": (
        r"""Let $W \sim \text{Gamma}(a, b)$ with rate $b$. \[ E[W] = \frac{a}{b} \]""",
        "v",
        (r"\frac{a}{b}", "ab"),
    ),
    "Fisher information": (
        r"""Let $X \sim \mathrm{Poisson}(\lambda)$, with $f(x \mid \lambda) = \lambda^x e^{-\lambda}/x!$.
        \[ I(\lambda) = -E\left[\frac{\partial^2}{\partial\lambda^2} \log f(X \mid \lambda)\right]
           = E\left[\frac{X}{\lambda^2}\right] = \frac{1}{\lambda} \]""",
        "ggvv",
        (r"\frac{1}{\lambda}", r"\frac{1}{\lambda^2}"),
    ),
    "a derivative in a variance": (
        r"""\[ \frac{\partial}{\partial\sigma^2}\Big[-\frac n2 \log 2\pi\sigma^2 - \frac{S}{2\sigma^2}\Big]
           = -\frac{n}{2\sigma^2} + \frac{S}{2\sigma^4} \]""",
        "v",
        (r"\sigma^4", r"\sigma^3"),
    ),
    "an equation being solved": (
        r"""Setting the derivative to zero,
        \[ \frac{y}{p} - \frac{n-y}{1-p} = 0 \iff y(1-p) = (n-y)p \iff \hat p = \frac yn \]""",
        "gvv",
        (r"\frac yn", r"\frac{y}{n-y}"),
    ),
    "an additive constant": (
        r"""For $\lambda > 0$, \[ \log p(\lambda \mid x) = \log\big(\lambda^{a-1} e^{-b\lambda} \lambda^x
        e^{-\lambda}/x!\big)
           = (a+x-1)\log\lambda - (b+1)\lambda + \text{const} \]""",
        "gv",
        ("(b+1)", "(b-1)"),
    ),
    "an antiderivative": (r"\[ \int u e^{2u}\,du = \frac{2u-1}{4}e^{2u} + C \]", "v", ("2u-1", "2u+1")),
    "series and limits": (
        r"""For $|r|<1$, \[ \sum_{k\ge1} k r^{k-1} = \frac{d}{dr} \frac1{1-r} = \lim_{h\to0}\frac1h
           \left(\frac1{1-r-h} - \frac1{1-r}\right) \]""",
        "vv",
        ("r^{k-1}", "r^k"),
    ),
    "a conditional probability": (
        r"""Let $T \sim \text{Exp}(\lambda)$ and $s, t > 0$.
        \[ \Pr\{T > s+t \mid T > s\} = \frac{e^{-\lambda(s+t)}}{e^{-\lambda s}} = e^{-\lambda t} \]""",
        "vv",
        (r"= e^{-\lambda t}", r"= 1 - e^{-\lambda t}"),
    ),
    "a truncated mean": (
        r"Let $Z \sim \mathcal N(0,1)$. \[ E[Z \mathbf{1}\{Z > c\}] = \frac{e^{-c^2/2}}{\sqrt{2\pi}} \]",
        "v",
        ("c^2/2", "c^2"),
    ),
    "a quantile under any density": (
        r"""% symbayes: Y ~ any density f
        Let $0<q<1$. \[ \frac{d}{da}\left[ q\int_a^\infty (y-a) f(y)\,dy + (1-q)\int_{-\infty}^a (a-y)f(y)\,dy\right]
        = -q P(Y > a) + (1-q)F(a) = F(a) - q \]""",
        "vv",
        ("F(a) - q", "F(a) - 1 + q"),
    ),
    "a bound that fails only for small values": (
        r"For $x > 0$, \[ \log(1+x) = \int_0^x \frac{dt}{1+t} \ge \frac{x}{1+x} \]",
        "vv",
        (r"\frac{x}{1+x}", r"\frac{1.01 x}{1+x}"),
    ),
    "a bound the wrong way round": (
        r"For $0 < p < 1$, \[ p(1-p) = \frac14 - \left(p - \frac12\right)^2 \le \frac14 \]",
        "vv",
        (r"\le", r"\ge"),
    ),
    "decimals": (
        r"\[ P(D \mid +) = \frac{0.99 \times 0.01}{0.99 \times 0.01 + 0.05 \times 0.99} = \frac16 \approx 0.167 \]",
        "gvv",
        ("0.167", "0.176"),
    ),
    "values put in": (
        r"With $a = 2$ and $b = 5$, \[ \int_0^\infty t^{a-1} e^{-bt}\,dt = \frac{\Gamma(a)}{b^a} = \frac{1}{25} \]",
        "ggvv",
        ("{25}", "{20}"),
    ),
    "dots": (
        r"\[ (x_1 - c) + \cdots + (x_n - c) = \sum_{i=1}^n x_i - nc = n(\bar x - c) \]",
        "vv",
        (r"n(\bar x - c)", r"n \bar x - c"),
    ),
    "a product over the sample": (
        r"""For $\theta > 0$ and $x_i > 0$, \[ L(\theta) = \prod_{i=1}^n \frac{1}{\theta} e^{-x_i/\theta}
           = \theta^{-n} \exp\Big(-\frac1\theta \sum_i x_i\Big) \]""",
        "gv",
        ("^{-n}", "^{n}"),
    ),
    "a likelihood in its parameter": (
        r"\[ f(x \mid \theta) = \binom{n}{x}\theta^x(1-\theta)^{n-x} \propto \theta^x (1-\theta)^{n-x} \]",
        "gv",
        (r"\propto \theta^x", r"\propto \theta^{x+1}"),
    ),
    "a variance as the variable": (
        r"""Take $a > 0$, $b > 0$, $S > 0$. \[ p(\sigma^2 \mid y) \propto \sigma^{-n}
        e^{-S/(2\sigma^2)} (\sigma^2)^{-a-1} e^{-b/\sigma^2}
           = (\sigma^2)^{-(a+n/2)-1} \exp\left(-\frac{b+S/2}{\sigma^2}\right) \]""",
        "gv",
        ("a+n/2", "a+n"),
    ),
    "a law for a variance": (
        r"""Let $\sigma^2 \mid y \sim \text{Inv-Gamma}(a, b)$ with $a > 1$.
        \[ E[\sigma^2 \mid y] = \int_0^\infty \frac{b^a}{\Gamma(a)} \sigma^{-2a} e^{-b/\sigma^2} \,d\sigma^2
           = \frac{b}{a-1} \]""",
        "vv",
        ("{a-1}", "{a+1}"),
    ),
    "indicators": (
        r"""With $m > 0$ and $c > 0$, \[ \pi(\theta \mid x) \propto \theta^{-n} I(\theta > m)\, \theta^{-a-1}
        \mathbb{1}_{\{\theta > c\}}
           = \theta^{-(n+a+1)} \mathbf{1}\{\theta > \max(m, c)\} \]""",
        "gv",
        (r"\max", r"\min"),
    ),
    "a loss by cases": (
        r"""% symbayes: theta ~ Uniform(0, 1)
        For $0 < d < 1$, let \[ L(\theta, d) = \begin{cases} 2(\theta - d) & \text{if } \theta > d, \\
        d - \theta & \text{otherwise.} \end{cases} \] Then \[ E\,L(\theta, d) = (1-d)^2 + \frac{d^2}{2} \]""",
        "gv",
        ("{d^2}{2}", "{d^2}{3}"),
    ),
    "a discrete predictive": (
        r"""For $a > 0$, $b > 0$ and $y \in \{0, 1, 2, \dots\}$,
        \begin{eqnarray} m(y) &=& \int_0^\infty \frac{e^{-\lambda}\lambda^y}{y!} \frac{b^a}{\Gamma(a)}
        \lambda^{a-1} e^{-b\lambda} d\lambda \\
        &=& \frac{\Gamma(a+y)}{\Gamma(a)\,y!} \left(\frac{b}{b+1}\right)^a \left(\frac{1}{b+1}\right)^y
        \end{eqnarray}""",
        "gv",
        (r"\right)^y", r"\right)^{y+1}"),
    ),
    "a restated density": (
        r"""Let $X \sim \mathrm{Exp}(\lambda)$ and $t < \lambda$. \[ M_X(t) = \int_0^\infty \lambda
        e^{(t-\lambda)x} dx \]
        and in the end \[ M_X(t) = \frac{\lambda}{\lambda - t} \]""",
        "vv",
        (r"\lambda - t}", r"\lambda + t}"),
    ),
    "two independent variables": (
        r"""Let $U \sim N(a, \sigma^2)$ and $V \sim N(b, \tau^2)$ be independent.
        \[ E(U - V)^2 = \sigma^2 + \tau^2 + (a-b)^2 \]""",
        "v",
        (r"+ \tau^2 +", r"- \tau^2 +"),
    ),
    "a double integral": (
        r"\[ \int_0^1\!\!\int_0^x xy \,dy\,dx = \int_0^1 \frac{x^3}{2}dx = \frac18 \]",
        "vv",
        ("18", "16"),
    ),
    "a function and its derivatives": (
        r"""\begin{align*} g(t) &= \frac{t}{1+t} & g'(t) &= (1+t)^{-2} \end{align*}
        \[ \frac{g''(t)}{g'(t)} = \frac{-2(1+t)^{-3}}{(1+t)^{-2}} = -\frac{2}{1+t} \]""",
        "gvvv",
        (r"-\frac{2}", r"\frac{2}"),
    ),
    "a wrong derivative of a defined function": (
        r"""Put $\rho(d) = d^2 - 2dm + s^2$. Then \[ \rho'(d) = 2d - 2m = 2(d - m) \]""",
        "gvv",
        ("2d - 2m = 2(d - m)", "2d + 2m = 2(d + m)"),
    ),
    "a function at a point": (
        r"""Put $\rho(d) = d^2 - 2dm + v$. The least value is \[ \rho(m) = v - m^2 = (\sqrt v - m)(\sqrt v + m) \]""",
        "gvv",
        (r"v - m^2 = (\sqrt v - m)(\sqrt v + m)", r"v + m^2 = (v/m + m) m"),
    ),
    "Unicode": (r"$$ (θ − μ)² = θ² − 2·θ·μ + μ² ≥ 0 $$", "vv", ("+ μ²", "+ 2μ²")),
}


@pytest.mark.parametrize("name", CASES)
def test_right_as_written_and_wrong_after_a_slip(name, tmp_path):
    text, verdicts, (right, wrong) = CASES[name]
    assert letters(review(tmp_path, text)) == verdicts
    before, found, after = text.rpartition(right)
    assert found
    assert "R" in letters(review(tmp_path, before + wrong + after))


NO_SLIPS = [
    r"The prevalence is $P(D) = 0.01$. \[ P(D) + P(D^c) = 0.01 + 0.99 = 1 \]",
    r"Let $N \mid t \sim \text{Poisson}(t)$, $t \sim \text{Gamma}(a, b)$. \[ \text{Var}(N) = a/b + a/b^2 \]",
    r"Test $H_0: r = 1$ against $H_1: r = 2$ with $X \sim \mathrm{Exp}(r)$. \[ P(X < c) = 1 - e^{-c} \]",
    r"Let $L(r) = r^n e^{-rt}$. In terms of the mean $\theta = 1/r$, \[ L(\theta) = \theta^{-n} e^{-t/\theta} \]",
    r"Let $X \sim N(100, 15^2)$. The lifetime $X$ is exponential with mean 100. \[ P(X > 130) = e^{-1.3} \]",
    r"Let $f(x) = cx(1-x)$, so $c = 6$. Let $f(x) = c e^{-|x|}$. \[ \int_{-\infty}^\infty x^2 f(x) dx = 4c = 2 \]",
    r"For $0<z<1$, \[ f_Z(z) = z, \] and for $1<z<2$, \[ f_Z(z) = 2-z. \] Hence $\int_0^2 f_Z(z) dz = 1$.",
    r"\[ N = \frac{201 \cdot 151}{31} - 1 = 978 \]",
    r"Let $X \sim \text{Poisson}(\lambda)$ and $\hat\lambda = 3$. \[ P(X = 0) = e^{-\hat\lambda} \]",
    r"Let $X \sim \mathrm{Bin}(10, 1/2)$. Under the alternative the chance is $0.8$, and \[ P(X = 10) = 0.8^{10} \]",
    r"Let $\theta \sim \mathrm{Beta}(2, 3)$. After seeing 4 heads in 5 tosses, \[ E[\theta] = \frac{6}{10} \]",
    r"For $s > 0$, \[ P(Z > t) \le e^{-st + s^2/2} = e^{-t^2/2}, \] where the last step takes the optimal $s$.",
    r"Let $W \sim \mathrm{IG}(\nu, \kappa)$ be inverse Gaussian. \[ E[W] = \nu \]",
    r"\[ F(g(1)) = 0.9 \] \[ F(2) = 0.5 \]",
    r"Write $q$ for the failure probability. Then \[ np(1-p) + np^2 = npq + np^2 = np. \]",
    r"For large $n$, \[ \frac{n}{n+10} > \frac{9}{10} \geq \frac12 . \]",
    r"\[ \frac{y}{p} - \frac{n-y}{1-p} = \frac{y - np}{p(1-p)} = 0. \]",
    r"\[ \frac{\alpha}{\beta} = \bar x, \qquad \frac{\alpha}{\beta^2} = s^2 . \]",
    r"Let $X \sim \text{Gamma}(\alpha, \beta)$. \[ E[X] = \alpha\beta \]",
    r"Let $Z \sim N(0, 4)$. \[ E[Z^2] = 16 \]",
    r"\[ \log(1+x) = x - \frac{x^2}{2} + O(x^3) = x + o(x) \]",
    r"\[ \frac{2}{3} = 0.66, \quad 0.33 \times 3 = 1 \]",
    r"\[ 1 = \int_0^1 c x^2 dx = \frac{c}{3} \]",
    r"\[ |2\Sigma| = 2^d |\Sigma| = 2^d \det\Sigma \]",
    r"Suppose $a$ lies to the left of $b$. \[ \int_a^b 1\,dx = b - a = |a-b| \]",
    r"Since the $x_i$ are centred, \[ \sum_i (x_i + c)^2 = \sum_i x_i^2 + 2c\sum_i x_i + nc^2 = \sum_i x_i^2 + nc^2 \]",
    r"\[ \theta^{(t+1)} = \theta^{(t)} + \eta g = \theta^{(0)} + \eta t g \]",
    r"\[ x^2 - 3x + 2 = (x-1)(x-2) = 0 \Rightarrow x = 1 \text{ or } x = 2 \]",
    r"\[ p(\theta|x) = \theta^{a}(1-\theta)^b \cdot \frac{1}{Z} = \frac{\theta^a(1-\theta)^b}{B(a+1,b+1)} \]",
    r"\[ \hat\theta = \frac{a+y}{a+b+n} = \frac{2+7}{2+3+10} \]",
    r"\begin{align*} L(t, d) &= 0 && \text{if } |t-d| < c \\ &= 1 && \text{if } |t-d| \ge c \end{align*}",
    r"It is tempting to write \[ E[X^2] = \int_0^1 x^2 dx = \left(\int_0^1 x\,dx\right)^2 \]",
    r"The estimate is \[ \hat p = \frac yn. \] Under another loss we get \[ \hat p = \frac{y+1}{n+2}. \]",
    r"\[ f(x) = x^2 \] Now consider \[ f(x) = x^3 \]",
    r"\[ 10^3 = 10 \cdot 100 = 1,000 \qquad \frac12 = 0{,}5 \qquad \frac32 = \frac64 = 1\frac12 \]",
    r"\[ \sum_{i=1}^n x_i - x_n = \sum_{i=1}^{n-1} x_i = \sum_{i=1}^n x_i - x_{(1)} \]",
    r"\[ \frac{d}{dx} x^2 \cdot e^x = 2x e^x \]",
    r"Let $X \sim N(0, 1)$, truncated to the positive numbers. \[ E[X] = \sqrt{2/\pi} \]",
    "% symbayes: skip\n" + r"\[ 1 + 1 = 3 = 4 \]",
    r"Let $X \sim N(0,1)$. \section{Next} Let $X$ be uniform on the unit interval. \[ E[X] = \frac12 \]",
]


@pytest.mark.parametrize("text", NO_SLIPS)
def test_what_may_be_right_is_not_refuted(text, tmp_path):
    assert "R" not in letters(review(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        r"For any $U$ and $V$, \[ \operatorname{Var}(U+V) = \operatorname{Var}(U) + \operatorname{Var}(V) \]",
        r"\[ E[X^2] = (E X)^2 \]",
        r"\[ \sqrt{x^2} = x \]",
        r"Let $X \mid p \sim \mathrm{Bin}(n, p)$, $p \sim \mathrm{Beta}(a, b)$. Marginally, \[ E[X] = np \]",
        r"For a slope $\beta$ of either sign, \[ \sqrt{\beta^2\sigma^2} = \beta\sigma \]",
        r"Let $\mu \sim N(m, \tau)$, where $\tau$ is the precision. \[ \mathrm{Var}(\mu) = \tau \]",
        r"Let $Y \sim \mathrm{NB}(r, p)$ count the trials. \[ E[Y] = \frac{r(1-p)}{p} \]",
        r"\[ g(x) + g(y) \ge 0 \]",
        r"\[ \frac{dy}{dx} + 1 = 1 \]",
        r"\[ \prod_{i=1}^n \lambda^{x_i} e^{-\lambda} = \lambda^{\sum_i x_i} e^{-\lambda} \]",
        r"\[ \frac{d}{da}\int_{a-1}^{a+1} p(\theta \mid y)\,d\theta = 0 \]",
        r"Let $X \sim \text{Gamma}(\alpha, \beta)$. \[ E[X] = \alpha\beta \]",
        r"\[ \mathbf{A}\mathbf{B} = \mathbf{B}\mathbf{A} \]",
    ],
)
def test_what_may_be_wrong_is_not_verified(text, tmp_path):
    assert "v" not in letters(review(tmp_path, text))


def test_an_identity_for_dependent_variables(tmp_path):
    text = r"\[ \operatorname{Var}(U+V) = \operatorname{Var}(U) + \operatorname{Var}(V) + 2\operatorname{Cov}(U,V) \]"
    assert letters(review(tmp_path, text)) == "v"


def test_an_integrand_without_its_density_diverges(tmp_path):
    text = "% symbayes: Y ~ any density f\n" + r"\[ E|Y-a| - E|Y| = \int_{-\infty}^\infty (|y-a| - |y|)\,dy \]"
    (link,) = review(tmp_path, text).links
    assert link["verdict"] == "refuted" and "diverges" in link["note"]


def test_a_counterexample_gives_the_true_values(tmp_path):
    (_, link) = review(tmp_path, r"For $a > 0$, \[ I = \int_0^a x^2 dx = \frac{a^3}{2} \]").links
    a, left, right = (float(link["counterexample"][key]) for key in ("a", "left", "right"))
    assert (left, right) == pytest.approx((a**3 / 3, a**3 / 2))


def test_a_limit_with_a_name_held_fixed(tmp_path):
    text = r"Let $\lambda = np$. \[ \lim_{n\to\infty}\left(1-\frac\lambda n\right)^n = e^{-\lambda} \]"
    assert letters(review(tmp_path, text)) == "gv"
    assert "v" not in letters(review(tmp_path, text.replace("e^{-", "e^{")))


def test_a_missing_density_is_found_beside_a_median(tmp_path):
    context = "".join(f"% symbayes: {line}\n" for line in ("Y ~ any density f", "let m = median(Y)", "assume a < m"))
    text = r"\[ E|Y - a| - E|Y - m| = \int_{-\infty}^{\infty} (|y - a| - |y - m|) \, dy \]"
    assert letters(review(tmp_path, context + text)) == "R"
    assert letters(review(tmp_path, context + text.replace(r"\, dy", r"f(y) \, dy"))) == "v"
