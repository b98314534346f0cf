"""The `symbayes` command."""

import argparse
import io
import os
import shutil
import sys
from difflib import get_close_matches
from pathlib import Path

from .refusal import Refusal

_EXIT_STATUS = {"verified": 0, "refuted": 1, "unchecked": 3}
_REFUSED = 2
_FORMAT_NAMES = {"tex": "latex", "md": "markdown"}
_KEYS = {
    "prior": 'such as "theta ~ Gamma(2, 5)"',
    "likelihood": 'such as "x ~ Poisson(theta)"',
    "loss": 'a name such as entropy or "linex(c)", or "L(t, d) = (t - d)^2/t" (default: squared)',
    "estimand": "what to estimate (default: the parameter)",
    "n": "the sample size, where it is fixed",
    "data": 'observations ("3, 0, 2"), summaries ("n=20, sum(x)=2") or a CSV file',
    "columns": "the CSV column of the observations, such as x=hours",
    "values": 'numbers for symbols, such as "alpha=2, beta=5"',
    "assume": 'a condition, such as "c > 0"',
    "let": 'your own names, such as "T=sum(x)"',
    "find": "posterior, or estimator (default: both)",
    "claims": 'what a book says, such as "estimator=(a + S)/(b + n)"',
    "title": "the heading",
    "seconds": "the time limit for numerical work (default: 60)",
    "figures": "figures for the document: posterior, window, loss, path",
    "digits": "digits to verify (default: 50)",
}
_REPEATABLE = ("assume", "values", "let", "find", "figures", "claims")
_CHECK_OPTIONS = ("context", "jobs", "seconds", "verbose", "allow-unchecked")
_LISTED = ("prior", "likelihood")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="symbayes", description="Derive Bayes estimators, with every step checked.")
    commands = parser.add_subparsers(dest="command", required=True)
    derive = commands.add_parser(
        "derive",
        help="derive a posterior and a Bayes estimator",
        description="Derive a posterior and a Bayes estimator. Options replace the same keys of the file.",
        epilog="Exit status: 0 verified (or not checked on request), 1 refuted, 2 refused, 3 unchecked.",
        allow_abbrev=False,
    )
    derive.add_argument("file", nargs="?", type=Path, help="a problem file (TOML)")
    for key, description in _KEYS.items():
        derive.add_argument(f"--{key}", action="append", help=description)
    derive.add_argument("--check", nargs="?", const="true", choices=("true", "false"), help="false skips verification")
    derive.add_argument(
        "--no-check", dest="check", action="store_const", const="false", help="the same as --check false"
    )
    derive.add_argument(
        "-o",
        "--output",
        action="append",
        type=Path,
        default=[],
        help="a .tex, .pdf, .md, .json or .txt file to write, or a .png or .svg figure",
    )
    derive.add_argument(
        "--format", choices=("text", "latex", "markdown", "json", *_FORMAT_NAMES), help="what to print (default: text)"
    )
    derive.add_argument(
        "--plot",
        nargs=2,
        action="append",
        default=[],
        metavar=("FIGURE", "FILE"),
        help="write one figure as .png, .svg or .pdf",
    )
    derive.add_argument("--fragment", action="store_true", help="LaTeX without a preamble, for \\input")
    check = commands.add_parser(
        "check",
        help="find the wrong line in a derivation, or judge a book's claims",
        description="Test each link of each chain of =, <, > and proportionality in a document.",
        epilog="Exit status: 0 verified, 1 refuted, 2 refused, 3 unchecked.",
        allow_abbrev=False,
    )
    check.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help=".tex, .md, .qmd, .Rmd, .txt, or a problem file"
    )
    check.add_argument("--context", type=Path, metavar="FILE", help="directives for a document that you may not edit")
    check.add_argument("--format", choices=("text", "json"), help="what to print (default: text)")
    check.add_argument("-j", "--jobs", type=int, default=1, help="files to check at once (0: one for each processor)")
    check.add_argument("--seconds", type=float, default=10, help="the time limit for one link (default: 10)")
    check.add_argument("-v", "--verbose", action="store_true", help="list the verified and given links too")
    check.add_argument("--allow-unchecked", action="store_true", help="exit with status 0 unless something is refuted")
    return parser


def _with_values_attached(arguments: list[str]) -> list[str]:
    """`--data -1,2` as `--data=-1,2`: argparse would take the value for an option."""
    attached: list[str] = []
    for argument in arguments:
        follows_key = attached and attached[-1].removeprefix("--") in _KEYS and attached[-1].startswith("--")
        if follows_key and argument.startswith("-") and not argument.startswith("--") and argument != "-o":
            attached[-1] += f"={argument}"
        else:
            attached.append(argument)
    return attached


def main(arguments: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    parser = _parser()
    options, unknown = parser.parse_known_args(_with_values_attached(sys.argv[1:] if arguments is None else arguments))
    if unknown:
        keys = (*_KEYS, "output", "fragment") if options.command == "derive" else _CHECK_OPTIONS
        close = get_close_matches(unknown[0].partition("=")[0], [f"--{key}" for key in (*keys, "format")], 1)
        hint = f" Did you mean {close[0]}?" if close else " Put quotes around a value that has spaces."
        parser.exit(_REFUSED, f"symbayes: {unknown[0]} was not expected.{hint}\n")
    try:
        return _derive(options) if options.command == "derive" else _check(options)
    except Refusal as refusal:
        print(f"symbayes: {refusal}", file=sys.stderr)
        if options.format == "json":
            import json

            print(json.dumps({"refusal": refusal.reason, "message": str(refusal)}, ensure_ascii=False))
        return _REFUSED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130


def _screen() -> tuple[int, bool]:
    """The columns to fill, and whether to use colour."""
    if not sys.stdout.isatty():
        return 100, False
    has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return min(shutil.get_terminal_size().columns, 120), has_colour


def _check(options: argparse.Namespace) -> int:
    from .batch import Batch

    batch = Batch(options.context, options.seconds, options.verbose, *_screen())
    for result in batch.run(options.files, options.jobs):
        if result.refusal:
            print(f"symbayes: {result.refusal}", file=sys.stderr)
        elif options.format != "json":
            print(result.text, end="", flush=True)
    print(batch.json() if options.format == "json" else batch.totals(), end="", flush=True)
    if batch.verdict != "refuted" and any(result.refusal for result in batch.results):
        return _REFUSED
    return 0 if options.allow_unchecked and batch.verdict == "unchecked" else _EXIT_STATUS[batch.verdict]


def _derive(options: argparse.Namespace) -> int:
    from .api import derive, format_of

    keys: dict[str, object] = {"check": options.check and options.check == "true"}
    for key in _KEYS:
        given = getattr(options, key) or []
        if len(given) > 1 and key not in (*_REPEATABLE, *_LISTED):
            raise Refusal("bad-input", f"--{key} is given more than once.")
        keys[key] = given if key in _LISTED and len(given) > 1 else ", ".join(given) if given else None
    name = _FORMAT_NAMES.get(options.format, options.format)
    formats = [name or format_of(path) for path in options.output]
    if any(options.file and path.resolve() == options.file.resolve() for path in options.output):
        raise Refusal("bad-input", "the output would overwrite the problem file.")
    derivation = derive(options.file, **keys)
    for path, each in zip(options.output, formats, strict=True):
        derivation.save(path, options.fragment, each)
        print(f"Wrote {path} ({derivation.verdict}).", file=sys.stderr)
    for figure, path in options.plot:
        derivation.save_plot(path, figure)
        print(f"Wrote {path}.", file=sys.stderr)
    if not options.output and (name or "text") == "text" and not options.fragment:
        print(derivation.text(*_screen()), end="", flush=True)
    elif not options.output:
        print(derivation.formatted(name or "latex", options.fragment), end="", flush=True)
    return _EXIT_STATUS[derivation.verdict] if derivation.is_checked else 0
