"""Figures of a problem in which everything has a value. Matplotlib is imported only with this module."""

from __future__ import annotations

import io
import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sympy import Expr, Float

from ..model.losses import NAMED_LOSSES
from ..notation.nodes import Density, Interval, Ties, is_infinite
from ..numeric import reals
from ..numeric.errors import NumericError
from ..numeric.landscape import Landscape
from ..numeric.scope import Scope
from ..numeric.setting import Setting
from ..proof.record import Proof
from ..refusal import Refusal
from .curves import Curve, miss_curve, risk_curve
from .latex_math import LatexPrinter, Style

_INK, _ACCENT, _MUTED, _FILL = "#1f3b73", "#c0392b", "#7f7f7f", "#cfdcf2"
_STYLE = {
    **{"font.family": "serif", "font.serif": ["cmr10"], "mathtext.fontset": "cm", "font.size": 11},
    **{"axes.formatter.use_mathtext": True, "axes.spines.top": False, "axes.spines.right": False},
    **{
        "legend.edgecolor": "0.8",
        "legend.fancybox": False,
        "legend.framealpha": 1,
        "svg.hashsalt": "symbayes",
        "pdf.fonttype": 42,
        "lines.linewidth": 1.6,
    },
}
_COLOURS, _DASHES = (_INK, _ACCENT, "#2a9d8f", "#e09f3e"), ("-", "--", "-.", ":")
_NO_DATES: dict[str, dict[str, Any]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}
_DIGITS = 14


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a plain figure only once pyplot has been used."""
        return encoded(self, "png", dpi=110)


@contextmanager
def _axes() -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = _Figure(figsize=(5.6, 3.3), layout="constrained")
        yield figure.add_subplot()
        figure.draw_without_rendering()  # ticks take their fonts now


def _in_math(proof: Proof, expr: Expr) -> str:
    return f"${LatexPrinter(proof.letters, Style(is_inline=True, is_script=True))(expr)}$"


def draw(proof: Proof, name: str) -> Figure:
    if name == "risk":
        return draw_risks(proof, {"": risk_curve(proof)})
    if name == "consistency":
        return _draw_misses(proof)
    if proof.setting is None:
        raise Refusal(
            "bad-input", "a figure needs a particular distribution, data, and a value for every symbol.", "figures"
        )
    with _axes() as axes:
        artist = _Artist(proof, proof.setting, axes)
        with artist.scope.working():
            getattr(artist, name)()
    return cast(Figure, axes.figure)


def draw_risks(proof: Proof, curves: Mapping[str, Curve]) -> Figure:
    """One curve for each label. A label is plain text."""
    with _axes() as axes:
        for index, (label, (xs, ys)) in enumerate(curves.items()):
            style: dict[str, Any] = {
                "color": _COLOURS[index % len(_COLOURS)],
                "linestyle": _DASHES[index // len(_COLOURS) % len(_DASHES)],
            }
            axes.plot(xs, ys, label=label.replace("$", r"\$"), **style)
        axes.set(xlabel=_in_math(proof, proof.problem.parameter), ylabel="risk")
        heights = [y for _, ys in curves.values() for y in ys if math.isfinite(y)]
        if heights and min(heights) >= 0:
            axes.set_ylim(0, max(heights) * 1.1 or 1)
        if len(curves) > 1:
            axes.figure.legend(loc="outside right upper", prop={"family": "DejaVu Serif", "size": 7})
    return cast(Figure, axes.figure)


def _draw_misses(proof: Proof) -> Figure:
    with _axes() as axes:
        axes.plot(*miss_curve(proof), color=_INK, marker="o", markersize=3)
        axes.set(xscale="log", ylim=(0, None), xlabel=_in_math(proof, proof.problem.size), ylabel="chance of a miss")
    return cast(Figure, axes.figure)


def encoded(figure: Figure, kind: str, dpi: int = 220) -> bytes:
    """The figure as png, svg or pdf, the same on every run."""
    buffer = io.BytesIO()
    logging.getLogger("fontTools.ttLib.tables._h_e_a_d").setLevel(logging.ERROR)  # it remarks on the fonts' old dates
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure.savefig(buffer, format=kind, dpi=dpi, metadata=_NO_DATES[kind])
    return buffer.getvalue()


def _spaced(start: float, end: float, count: int) -> list[float]:
    return [start + (end - start) * k / (count - 1) for k in range(count)]


class _Artist:
    def __init__(self, proof: Proof, setting: Setting, axes: Axes) -> None:
        self.proof, self.problem, self.setting, self.axes = proof, proof.problem, setting, axes
        self.scope = Scope(replace(setting, digits=None), {}, self.problem.records, _DIGITS)

    def _label(self, expr: Expr) -> str:
        return _in_math(self.proof, expr)

    def _value(self, expr: Expr, variable: Expr, x: float) -> float:
        """Not a number, which leaves a gap in the curve, where there is no finite value."""
        try:
            value = float(self.scope.rough.bind(variable, reals.of(x)).value(expr))
        except NumericError:
            return math.nan
        return value if math.isfinite(value) else math.nan

    def _density(self, x: float) -> float:
        return self._value(Density(self.problem.parameter), self.problem.parameter, x)

    def _range(self, *also: float) -> tuple[float, float]:
        posterior = self.scope.posterior
        far_low, low, high, far_high = map(float, posterior.quantiles((0.001, 0.1, 0.9, 0.999)))
        start, end = (
            min(max(far_low, 3 * low - 2 * high), *also, low),
            max(min(far_high, 3 * high - 2 * low), *also, high),
        )
        if self.setting.atoms:
            start, end = (
                min(start, float(posterior.atoms[0] if posterior.atoms else start)),
                max(end, *map(float, posterior.atoms), end),
            )
        margin = (end - start) * 0.08
        return max(start - margin, float(posterior.lower)), min(end + margin, float(posterior.upper))

    def _best(self) -> list[Expr]:
        numbers = self.proof.estimate.numbers if self.proof.estimate else None
        return [] if numbers is None else list(numbers.args) if isinstance(numbers, Ties) else [numbers]

    def _estimates(self) -> list[float]:
        """The best points, and the ends of the best intervals."""
        ends = (end for item in self._best() for end in (item.args[:2] if isinstance(item, Interval) else [item]))
        return [float(end) for end in ends if not is_infinite(end)]

    def _mark_estimates(self, start: float, end: float, with_points: bool = True) -> None:
        name = self._label(self.problem.estimate)[:-1]
        for item in self._best():
            if isinstance(item, Interval):
                low, high = map(float, item.args[:2])
                label = rf"{name} \in {item.brackets[0]}{low:.4g}, {high:.4g}{item.brackets[1]}$".replace(
                    "inf", r"\infty"
                )
                self.axes.axvspan(max(low, start), min(high, end), color=_ACCENT, alpha=0.15, linewidth=0, label=label)
            elif with_points:
                self.axes.axvline(
                    float(item), color=_ACCENT, linewidth=1, zorder=1, label=f"{name} = {float(item):.4g}$"
                )

    def _fine(self, start: float, end: float, evenly: int, by_mass: int) -> list[float]:
        """Evenly spaced points, and more where the mass is, so that no narrow peak falls between them."""
        likely = map(float, self.scope.posterior.quantiles(_spaced(0.0005, 0.9995, by_mass)))
        return sorted({*_spaced(start, end, evenly), *(x for x in (*likely, *self._estimates()) if start < x < end)})

    def _curve(self, height: Any, start: float, end: float, **style: Any) -> list[float]:
        """A density as a line, and masses as stems."""
        posterior, ys = self.scope.posterior, []
        atoms = [x for x in posterior.atoms if start <= x <= end]
        if not posterior.is_discrete:
            xs = [x for x in self._fine(start, end, 400, 300) if x not in map(float, atoms)]
            self.axes.plot(xs, ys := list(map(height, xs)), **style)
            style = {**style, "label": None}
        if atoms:
            xs, masses = list(map(float, atoms)), [float(posterior.density_at(x)) for x in atoms]
            self.axes.vlines(xs, 0, masses, color=style["color"], linewidth=0.8)
            self.axes.plot(xs, masses, **{**style, "linestyle": "none", "marker": "o", "markersize": 4}, clip_on=False)
            ys = ys + masses
        return [y for y in ys if not math.isnan(y)]

    def _finish_density(self, start: float, end: float, heights: list[float]) -> None:
        has_pole = not self.scope.posterior.has_atoms and any(
            self._density(x) > 1e6 / (end - start) or math.isnan(self._density(x)) for x in (start, end)
        )
        tall = sorted(heights)[len(heights) // 2] * 4 if has_pole else max(heights)  # a pole must not flatten the rest
        margin = min(0.5, (end - start) / 10 or 0.5) if self.scope.posterior.has_atoms else 0
        self.axes.set(
            xlim=(start - margin, end + margin),
            ylim=(0, tall * 1.15),
            xlabel=self._label(self.problem.parameter),
        )

    def _half_width(self) -> float:
        half_width = self.problem.loss.half_width
        if half_width is None or self.scope.posterior.is_discrete or self.problem.estimand != self.problem.parameter:
            raise Refusal("bad-input", "this figure is for zero-one loss on a continuous parameter.", "figures")
        is_vanishing = self.problem.loss.vanishing is not None
        return float(self.scope.posterior.spread / 4 if is_vanishing else self.scope.value(half_width))

    def _landscape(self, half_width: float | None = None) -> Landscape:
        scope, problem = self.scope, self.problem
        if half_width is not None:
            loss = NAMED_LOSSES["zero_one"].loss(Float(half_width))(problem.parameter, problem.estimate)
            scope = scope.with_setting(replace(self.scope.setting, loss=loss))
        return Landscape(scope, -reals.INF, reals.INF)

    def _solutions(self, half_width: float) -> list[tuple[float, str]]:
        """The turning points of the expected loss for this width, each best, local minimum or local maximum."""
        landscape = self._landscape(half_width)
        places = [
            landscape.located(p, is_rough=True)
            for p in landscape.places(_spaced(0.01, 0.99, 15), (3,))
            if p.kind in ("minimum", "maximum", "kink")
        ]
        heights = [landscape.height(place.at, is_rough=True) for place in places]
        pairs = [(p, h) for p, h in zip(places, heights, strict=True) if h < 1 - 1e-9]
        least = min((height for _, height in pairs), default=0)
        return [
            (float(p.at), "best" if h - least < 1e-9 else "local maximum" if p.kind == "maximum" else "local minimum")
            for p, h in pairs
        ]

    def posterior(self) -> None:
        problem, estimates = self.problem, self._estimates() if self.problem.estimand == self.problem.parameter else []
        start, end = self._range(*estimates)
        heights: list[float] = []
        if problem.likelihood is not None and not problem.prior.symbols & problem.parameters:
            prior = problem.prior
            setting = replace(self.setting, weight=prior.density, support=(prior.lower, prior.upper), atoms=prior.atoms)
            with suppress(NumericError):  # an improper prior has no density to draw
                artist = _Artist(self.proof, setting, self.axes)
                low, high = map(float, artist.scope.posterior.quantiles((0.05, 0.9)))
                start, end = max(min(start, low), 3 * start - 2 * end), min(max(end, high), 3 * end - 2 * start)
                heights = artist._curve(artist._density, start, end, color=_MUTED, linestyle="--", label="prior")
        heights += self._curve(
            self._density, start, end, color=_INK, label="posterior" if problem.given else "distribution"
        )
        if estimates:
            self._mark_estimates(start, end)
        self._finish_density(start, end, heights)
        self.axes.set_ylabel("probability" if self.scope.posterior.is_discrete else "density")
        self.axes.legend()

    def _mark_intervals(self, start: float, end: float) -> None:
        if self.problem.loss.vanishing is None and any(isinstance(item, Interval) for item in self._best()):
            self._mark_estimates(start, end, with_points=False)
            self.axes.legend()

    def window(self) -> None:
        """The chord of length 2ε, the vertical from its midpoint, and the mass that the window holds."""
        half, axes = self._half_width(), self.axes
        solutions = self._solutions(half)
        start, end = self._range(*(x + side * half for x, _ in solutions for side in (-1, 1)))
        heights = self._curve(self._density, start, end, color=_INK)
        self._mark_intervals(start, end)
        for index, (x, kind) in enumerate(solutions, 1):
            ends, colour = (self._density(x - half), self._density(x + half)), _ACCENT if kind == "best" else _MUTED
            has_chord = math.isclose(*ends, rel_tol=1e-3)  # a window held against an end of the support has none
            level = ends[0] if has_chord else self._density(x)
            if has_chord:
                axes.plot([x - half, x + half], [level, level], color=colour, marker="o", markersize=3, linewidth=1.2)
            axes.plot([x, x], [0, level], color=colour, linestyle="--", linewidth=1)
            name = self._label(self.problem.estimate)[:-1] + (
                f"_{index}$" if len(solutions) > 1 and "_" not in self._label(self.problem.estimate) else "$"
            )
            axes.annotate(name, (x, 0), xytext=(3, 5), textcoords="offset points", color=colour)
            if kind == "best":
                inside = _spaced(max(x - half, start), min(x + half, end), 100)
                axes.fill_between(inside, list(map(self._density, inside)), color=_FILL, linewidth=0)
                if has_chord and 2 * half > (end - start) / 25:
                    axes.annotate(
                        r"$2\varepsilon$",
                        (x, level),
                        xytext=(0, 3),
                        textcoords="offset points",
                        ha="center",
                        color=colour,
                    )
        self._finish_density(start, end, heights)
        axes.set_ylabel(self._label(Density(self.problem.parameter)))

    def loss(self) -> None:
        problem, estimate = self.problem, self.proof.estimate
        is_vanishing = problem.loss.vanishing is not None
        landscape = self._landscape(self._half_width() if is_vanishing else None)
        marks = [(x, "best") for x in self._estimates()]
        if is_vanishing:
            marks = self._solutions(self._half_width())
        elif estimate:
            points = ((float(c.estimate), c.kind) for c in estimate.candidates if c.estimate.is_Number)
            marks += [
                (x, kind)
                for x, kind in points
                if kind.startswith("local") and all(abs(x - best) > abs(x) * 1e-9 for best, _ in marks)
            ]
        values = [
            self._value(problem.estimand, problem.parameter, x) for x in self.scope.posterior.quantiles((0.03, 0.97))
        ]
        start, end = min(values + [x for x, _ in marks]), max(values + [x for x, _ in marks])

        def height(x: float) -> float:
            try:
                return float(landscape.height(reals.of(x), is_rough=True))
            except NumericError:
                return math.nan

        lowest = start / 1.3 if 0 < start < (end - start) * 0.1 else start - (end - start) * 0.1
        highest, is_discrete = end + (end - start) * 0.1, self.scope.posterior.is_discrete
        kinks = [float(x) for x in landscape.kinks if lowest < x < highest][:200]
        xs = sorted(
            {
                *(
                    self._fine(lowest, highest, 80, 25)
                    if problem.estimand == problem.parameter
                    else _spaced(lowest, highest, 90)
                ),
                *kinks,
            }
        )
        xs = (
            sorted({*xs, *(x + side * (highest - lowest) * 1e-4 for x in kinks for side in (-1, 1))})
            if is_discrete
            else xs
        )
        self.axes.plot(xs, list(map(height, xs)), color=_INK)
        self._mark_intervals(lowest, highest)
        self._mark([(x, height(x), kind) for x, kind in marks], size=6)
        self.axes.set(
            xlabel=self._label(problem.estimate),
            ylabel="expected loss" if landscape.is_finite else "excess expected loss",
        )

    def path(self) -> None:
        """Every solution of the first-order condition, against the half-width."""
        widest = max(self._half_width() * 1.3, float(self.scope.posterior.spread) * 0.4)
        points = [(half, x, kind) for half in _spaced(widest / 45, widest, 45) for x, kind in self._solutions(half)]
        self._mark(points, size=3)
        self.axes.set(xlim=(0, widest * 1.02), xlabel=r"$\varepsilon$", ylabel=self._label(self.problem.estimate))

    def _mark(self, points: list[tuple[float, float, str]], size: int) -> None:
        for kind, colour, face in (
            ("best", _ACCENT, _ACCENT),
            ("local minimum", _INK, _INK),
            ("local maximum", _MUTED, "white"),
        ):
            if chosen := [(x, y) for x, y, each in points if each == kind]:
                label = "global minimum" if kind == "best" else kind
                self.axes.plot(
                    *zip(*chosen, strict=True), "o", color=colour, markerfacecolor=face, markersize=size, label=label
                )
        self.axes.legend()
