"""Whole processes, beside one that only imports SymPy."""

import os
import subprocess
import sys
from pathlib import Path

from timing import ms, table

ROOT = Path(__file__).parent.parent
COMMANDS = [
    '-c "import sympy"',
    "--help",
    "derive derivations/dna.toml",
    "derive derivations/dna.toml --format latex",
    "derive examples/sheet/q1.toml examples/sheet/q2.toml --show answers",
    "check derivations/dna.tex",
]


def usage(command):
    """CPU seconds and megabytes, the best of five."""
    arguments = ["-c", "import sympy"] if command.startswith("-c") else ["-m", "symbayes", *command.split()]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    runs = []
    for _ in range(5):
        process = subprocess.Popen([sys.executable, *arguments], cwd=ROOT, env=environment, stdout=subprocess.DEVNULL)
        *_, used = os.wait4(process.pid, 0)
        runs.append((used.ru_utime + used.ru_stime, used.ru_maxrss / 1024))
    return min(runs)


def main():
    found = {command: usage(command) for command in COMMANDS}
    base = found[COMMANDS[0]][0]
    rows = ([f"`{c}`", ms(time), f"{time / base:.2g}×", f"{memory:.0f} MB"] for c, (time, memory) in found.items())
    table("Command | Time | Against the first | Memory", rows)
