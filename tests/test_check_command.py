"""`symbayes check`."""

import json
from pathlib import Path

import pytest

from symbayes.cli import main

RIGHT, WRONG = "$$ (a+1)^2 = a^2 + 2a + 1 $$\n", "For $a > 0$,\n$$ \\int_0^a x \\, dx = a^2 $$\n"
PROBLEM = 'prior = "theta ~ Gamma(a, b)"\nlikelihood = "x ~ Poisson(theta)"\n'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = {"right.md": RIGHT, "wrong.tex": WRONG, "unread.md": r"$$ \det A = \det B $$", "empty.txt": ""}
    texts["claim.toml"] = PROBLEM + 'claims = { estimator = "(a + sum(x))/(b + n + 1)" }'
    for name, text in texts.items():
        Path(name).write_text(text, encoding="utf-8")
    Path("latin.tex").write_bytes("é".encode("latin-1"))


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("right.md", 0),
        ("right.md wrong.tex", 1),
        ("claim.toml", 1),
        ("right.md absent.md", 2),
        ("latin.tex", 2),
        ("right.docx", 2),
        ("right.md --seconds 0", 2),
        ("right.md unread.md", 3),
        ("empty.txt", 3),
        ("right.md unread.md --allow-unchecked", 0),
        ("wrong.tex --allow-unchecked", 1),
    ],
)
def test_exit_status(arguments, status):
    assert main(["check", *arguments.split()]) == status


def test_the_report(capsys):
    main(["check", "wrong.tex", "right.md"])
    place, source, reading, point, values, totals = capsys.readouterr().out.splitlines()
    assert place.startswith("wrong.tex:2: refuted") and source.strip() == WRONG.splitlines()[1]
    assert reading.split() == "read as: integral(x, x, 0, a) = a^2".split()  # noqa: SIM905
    a = float(point.rpartition("=")[2])
    assert [float(word.strip(",")) for word in values.split()[2::2]] == pytest.approx([a * a / 2, a * a])
    assert totals.startswith("2 links: 1 verified, 1 refuted, 0 unchecked, 0 given.")


def test_json_is_the_same_in_parallel(capsys):
    printed = []
    for jobs in ("1", "2"):
        main(["check", "wrong.tex", "right.md", "absent.md", "claim.toml", "--format", "json", "-j", jobs])
        printed.append(json.loads(capsys.readouterr().out))
    assert printed[0] == printed[1]
    assert [(link["file"], link["verdict"]) for link in printed[0]["links"]] == [
        ("wrong.tex", "refuted"),
        ("right.md", "verified"),
    ]
    assert printed[0]["refusals"][0]["file"] == "absent.md"
    assert printed[0]["problems"][0]["claims"]["estimator"]["verdict"] == "refuted"


def test_the_hook_runs_this_command():
    hook = (Path(__file__).parent.parent / ".pre-commit-hooks.yaml").read_text(encoding="utf-8")
    (entry,) = (line.split()[2:] for line in hook.splitlines() if "entry:" in line)
    assert [main([*entry, name]) for name in ("right.md", "empty.txt", "wrong.tex")] == [0, 0, 1]


def test_claims_and_several_priors_as_options():
    problem = ["derive", "--prior", "theta ~ Gamma(a, b)", "--likelihood", "x ~ Poisson(theta)", "--claims"]
    assert [main([*problem, f"estimator=(a + sum(x))/(b {sign} n)"]) for sign in "+-"] == [0, 1]
    priors = ["--prior", "tau ~ Gamma(3, 2)", "--prior", "mu ~ Normal(0, precision=tau)", "--estimand", "mu"]
    assert main(["derive", *priors, "--likelihood", "x ~ Normal(mu, precision=tau)", "--no-check"]) == 0
