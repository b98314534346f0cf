"""`symbayes check` on each link of the gallery, and on a link that is too hard."""

import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from sympy.core.cache import clear_cache
from timing import ms, table

from symbayes.referee import links_of

GALLERY = sorted((Path(__file__).parent.parent / "derivations").glob("*.tex"))
# Every section has numbers of its own, so that nothing computed in one serves another.
SECTION = r"""\section{Case @} Let $X \sim \mathrm{Gamma}(a + @, b)$ with rate $b$, and put $m = (a + @)/b$.
\begin{align*} E[(X - d)^2] &= E[X^2] - 2dm + d^2 \\ &= \frac{m}{b} + m^2 - 2dm + d^2 \\
&= \frac{m}{b} + (m - d)^2 \\ &= \frac{a + @}{b^2} + (m - d)^2 \end{align*}
"""
TOO_HARD = r"\[ \int_0^1\int_0^1\int_0^1\int_0^1 e^{abcu} \,da\,db\,dc\,du = \frac{16}{15} \]"


def timed(text: str, seconds: float = 10) -> float:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "paper.tex").write_text(text, encoding="utf-8")
        clear_cache()
        start = time.perf_counter()
        list(links_of(path, seconds=seconds))
        return time.perf_counter() - start


def main():
    timed(SECTION.replace("@", "1"))
    times = [link.seconds for file in GALLERY for link in links_of(file) if link.verdict.outcome != "given"]
    cells = map(ms, (median(times), quantiles(times, n=10)[-1], max(times)))
    table("Links tested | Median | 90th percentile | Longest", [[len(times), *cells]])
    print(f"\nA fourfold integral with a limit of 2 seconds stops after {timed(TOO_HARD, 2) / 2:.2f} times that.")
