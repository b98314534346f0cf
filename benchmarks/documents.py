"""Time `symbayes check` on each link, on longer and longer documents, and on a link that is too hard.

    python benchmarks/documents.py [FILE...]

Without files, the links are those of the gallery.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from sympy.core.cache import clear_cache

from symbayes.referee import links_of

GALLERY = sorted((Path(__file__).parent.parent / "derivations").glob("*.tex"))
# Every section has numbers of its own, so that nothing computed in one serves another.
SECTION = r"""\section{Case @} Let $X \sim \mathrm{Gamma}(a + @, b)$ with rate $b$, and put $m = (a + @)/b$.
\begin{align*} E[(X - d)^2] &= E[X^2] - 2dm + d^2 \\ &= \frac{m}{b} + m^2 - 2dm + d^2 \\
&= \frac{m}{b} + (m - d)^2 \\ &= \frac{a + @}{b^2} + (m - d)^2 \end{align*}
"""
TOO_HARD = r"\[ \int_0^1\int_0^1\int_0^1\int_0^1 e^{abcu} \,da\,db\,dc\,du = \frac{16}{15} \]"


def timed(text: str, seconds: float = 10) -> tuple[int, float]:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "paper.tex").write_text(text, encoding="utf-8")
        clear_cache()
        start = time.perf_counter()
        return len(list(links_of(path, seconds=seconds))), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=GALLERY)
    timed(SECTION.replace("@", "1"))
    links = [link for file in parser.parse_args().files for link in links_of(file)]
    print("| Links | Count | Median | 90th percentile | Longest |\n|---|--:|--:|--:|--:|")
    for name, chosen in (("All", links), ("Tested", [each for each in links if each.verdict.outcome != "given"])):
        times = [1000 * link.seconds for link in chosen]
        cells = " | ".join(f"{each:.0f} ms" for each in (median(times), quantiles(times, n=10)[-1], max(times)))
        print(f"| {name} | {len(times)} | {cells} |")

    print("\n| Sections | Links | For each link | Against the shortest |\n|--:|--:|--:|--:|")
    rates, first = [], 2
    for count in (10, 40, 160):
        found, seconds = timed("".join(SECTION.replace("@", f"{k}/100") for k in range(first, first + count)))
        rates.append(seconds / found)
        first += count
        print(f"| {count} | {found} | {1000 * rates[-1]:.0f} ms | {rates[-1] / rates[0]:.2f}× |")

    print(f"\nA fourfold integral with a limit of 2 seconds stops after {timed(TOO_HARD, 2)[1] / 2:.2f} times that.")


if __name__ == "__main__":
    main()
