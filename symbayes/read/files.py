"""Problem files."""

import decimal
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..refusal import Refusal


def read_text(path: Path, key: str | None = None) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Refusal("bad-input", f"cannot read {path}: {(error.strerror or 'error').lower()}.", key) from None
    except UnicodeDecodeError:
        raise Refusal("bad-input", f"{path} is not UTF-8 text. Save it again with the encoding UTF-8.", key) from None


@dataclass(frozen=True)
class ProblemFile:
    path: Path
    text: str
    keys: dict[str, Any]

    @staticmethod
    def load(path: Path) -> "ProblemFile":
        text = read_text(path)
        try:
            return ProblemFile(path, text, tomllib.loads(text, parse_float=decimal.Decimal))
        except tomllib.TOMLDecodeError as error:
            raise Refusal("bad-input", _explained(path, text, str(error))) from None

    def located(self, refusal: Refusal) -> Refusal:
        """The refusal with the file and line of its key in front."""
        pattern = re.compile(rf"""\s*\[?["']?{re.escape(refusal.key or "")}["']?\s*[=\].]""")
        line = next((n for n, text in enumerate(self.text.split("\n"), 1) if pattern.match(text)), None)
        place = f"{self.path}:{line}" if refusal.key and line else str(self.path)
        located = Refusal(refusal.reason, f"{place}: {refusal}")
        located.steps_so_far = refusal.steps_so_far
        return located


def _explained(path: Path, text: str, message: str) -> str:
    found = re.search(r" \(at (?:line (\d+), column (\d+)|end of document)\)", message)
    lines = text.split("\n")
    number = int(found.group(1)) if found and found.group(1) else len(text.rstrip().split("\n"))
    line = lines[number - 1]
    column = int(found.group(2)) if found and found.group(2) else len(line) + 1
    if re.search("[“”‘’„]", line):
        hint = ' Use straight quotes ("), not typographic ones.'
    elif "\u00a0" in line:
        hint = " The line has a no-break space; retype the spaces in it."
    elif "\\" in line:
        hint = " Text with a backslash goes in single quotes."
    elif re.search(r"""(?<!["'])\b\w+\([^)]*\)\s*=""", line):
        hint = ' A name with brackets needs quotes: "sum(x)" = 2.'
    else:
        hint = ' Each line reads key = value, with text in quotes: loss = "squared".'
    cause = message[: found.start()] if found else message
    return (
        f"{path}:{number}: this is not valid TOML ({cause.lower()}).{hint}\n    {line:.200}\n    {' ' * (column - 1)}^"
    )
