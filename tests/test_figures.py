import numpy as np
import pytest
from scipy import stats

import symbayes as sb
from symbayes.cli import main


def test_the_curves_are_the_prior_and_the_posterior(dna):
    prior, posterior, estimate = sb.derive(dna, check=False).plot().axes[0].lines
    assert prior.get_ydata() == pytest.approx(stats.gamma(2, scale=1 / 5).pdf(prior.get_xdata()))
    assert posterior.get_ydata() == pytest.approx(stats.gamma(4, scale=1 / 25).pdf(posterior.get_xdata()))
    assert estimate.get_xdata()[0] == 0.16


def test_the_chord_has_its_ends_on_the_density():
    _, chord, vertical = sb.derive(prior="theta ~ Gamma(3, 1)", loss="zero_one(1)", check=False).plot().axes[0].lines
    centre = 1 / np.tanh(0.5)
    assert chord.get_xdata() == pytest.approx([centre - 1, centre + 1])
    assert chord.get_ydata() == pytest.approx(stats.gamma(3).pdf(chord.get_xdata()))
    assert vertical.get_xdata() == pytest.approx([centre, centre])


def test_the_expected_loss_and_the_path(dna):
    curve = sb.derive(dna, check=False).plot("loss").axes[0].lines[0]
    assert curve.get_ydata() == pytest.approx((np.array(curve.get_xdata()) - 0.16) ** 2 + 4 / 625)
    (path,) = sb.derive(dna, loss="zero_one", check=False).plot("path").axes[0].lines
    widths = np.array(path.get_xdata())
    assert path.get_ydata() == pytest.approx(widths / np.tanh(25 * widths / 3))


def test_files(dna, tmp_path):
    outputs = ["-o", str(tmp_path / "a.png"), "-o", str(tmp_path / "b.svg"), "-o", str(tmp_path / "my notes.md")]
    assert (
        main(
            [
                "derive",
                str(dna),
                "--no-check",
                "--figures",
                "loss",
                *outputs,
                "--plot",
                "posterior",
                str(tmp_path / "c.pdf"),
            ]
        )
        == 0
    )
    starts = {path.name: path.read_bytes()[:4] for path in tmp_path.iterdir()}
    assert starts == {
        "a.png": b"\x89PNG",
        "b.svg": b"<?xm",
        "c.pdf": b"%PDF",
        "my notes.md": b"## T",
        "my-notes-loss.png": b"\x89PNG",
    }
    assert "![loss](my-notes-loss.png)" in (tmp_path / "my notes.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("keys", "name", "cause"),
    [
        ({"prior": "t ~ Gamma(a, 1)"}, None, "value for every symbol"),
        ({"prior": "t ~ Gamma(2, 1)"}, "window", "zero-one"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(keys, name, cause):
    with pytest.raises(sb.Refusal, match=cause):
        sb.derive(**keys, check=False).plot(name)


def test_a_notebook_shows_the_figure(dna):
    assert sb.derive(dna, check=False).plot()._repr_png_().startswith(b"\x89PNG")
