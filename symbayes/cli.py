"""The `symbayes` command."""

import argparse
import io
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any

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
    "sampling": 'how lifetimes were observed: "right_censored(d)", "type2(N)", "progressive(R)" or upper_records',
    "columns": "the CSV column of the observations, such as x=hours",
    "values": 'numbers for symbols, such as "alpha=2, beta=5"',
    "assume": 'a condition, such as "c > 0"',
    "let": 'your own names, such as "T=sum(x)"',
    "find": 'results, such as risk, predictive or "interval(0.95)" (default: posterior, estimator)',
    "rule": "expected (default) or minimax",
    "estimator": "another estimator to score: a formula, or mle",
    "risk_loss": "another loss to score under",
    "notation": 'letters, such as "prior=pi, estimate=delta"',
    "claims": 'what a book says, such as "estimator=(a + S)/(b + n)"',
    "title": "the heading",
    "seconds": "the time limit for numerical work (default: 60)",
    "figures": "figures for the document: posterior, window, loss, path, risk, consistency",
    "digits": "digits to verify (default: 50)",
}
_STUDY_KEYS = {
    "truths": 'true values to score at, such as "0.5, 1, 2"',
    "sizes": 'sample sizes to score at, such as "10, 50"',
    "replicates": "samples in a simulation, where a risk is not exact",
    "seed": "for those samples (default: 0)",
}
_NOT_COMPARED = ("find", "claims", "estimator", "figures")
_COMPARE_KEYS = {key: words for key, words in _KEYS.items() if key not in _NOT_COMPARED} | _STUDY_KEYS
_REPEATABLE = ("assume", "values", "let", "find", "figures", "claims", "notation")
_CHECK_OPTIONS = ("context", "jobs", "seconds", "verbose", "allow-unchecked")
_LISTED = ("prior", "likelihood")


def _add_problem_options(command: argparse.ArgumentParser, keys: dict[str, str], outputs: str) -> None:
    for key, description in keys.items():
        spellings = dict.fromkeys((f"--{key}", f"--{key.replace('_', '-')}"))
        command.add_argument(*spellings, action="append", help=description)
    command.add_argument("--check", nargs="?", const="true", choices=("true", "false"), help="false skips verification")
    command.add_argument(
        "--no-check", dest="check", action="store_const", const="false", help="the same as --check false"
    )
    command.add_argument("-o", "--output", action="append", type=Path, default=[], help=outputs)
    command.add_argument("--fragment", action="store_true", help="LaTeX without a preamble, for \\input")
    command.add_argument("-j", "--jobs", type=int, default=1, help="processes to use (0: one for each processor)")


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
    derive.add_argument(
        "files", nargs="*", type=Path, metavar="FILE", help="a problem file (TOML); several make a sheet"
    )
    _add_problem_options(derive, _KEYS, "a .tex, .pdf, .md, .json or .txt file to write, or a .png or .svg figure")
    derive.add_argument("--show", choices=("questions", "answers", "full"), help="what a numbered sheet holds")
    derive.add_argument("--each", metavar="SUFFIX", help="write a file beside each problem, as in --each .tex")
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
    compare = commands.add_parser(
        "compare",
        help="tabulate every prior under every loss, beside the MLE",
        description="Compare estimators. Repeat --prior and --loss, or give them as lists in the file.",
        allow_abbrev=False,
    )
    compare.add_argument("file", nargs="?", type=Path, help="a problem file (TOML)")
    _add_problem_options(
        compare, _COMPARE_KEYS, "a .tex, .pdf, .md, .csv or .txt file to write, or a .png or .svg figure"
    )
    compare.set_defaults(format=None)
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
        follows_key = (
            attached and attached[-1].removeprefix("--") in _KEYS | _STUDY_KEYS and attached[-1].startswith("--")
        )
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
        keys = _CHECK_OPTIONS if options.command == "check" else (*_KEYS, *_STUDY_KEYS, "output", "fragment", "show")
        close = get_close_matches(unknown[0].partition("=")[0], [f"--{key}" for key in (*keys, "format")], 1)
        hint = f" Did you mean {close[0]}?" if close else " Put quotes around a value that has spaces."
        parser.exit(_REFUSED, f"symbayes: {unknown[0]} was not expected.{hint}\n")
    try:
        return {"derive": _derive, "check": _check, "compare": _compare}[options.command](options)
    except Refusal as refusal:
        if refusal.steps_so_far and options.format in (None, "text"):
            print(refusal.steps_so_far, flush=True)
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


def _keys(
    options: argparse.Namespace, names: Iterable[str], listed: tuple[str, ...], files: list[Path]
) -> dict[str, Any]:
    if {path.resolve() for path in options.output} & {file.resolve() for file in files}:
        raise Refusal("bad-input", "the output would overwrite the problem file.")
    keys: dict[str, Any] = {"check": options.check and options.check == "true"}
    for key in names:
        given = getattr(options, key) or []
        if len(given) > 1 and key not in (*_REPEATABLE, *listed):
            raise Refusal("bad-input", f"--{key} is given more than once.")
        keys[key] = given if key in listed and len(given) > 1 else ", ".join(given) if given else None
    return keys


def _status(results: Sequence[Any]) -> int:
    verdicts = {each.verdict for each in results if each.is_checked}
    return next((_EXIT_STATUS[verdict] for verdict in ("refuted", "unchecked") if verdict in verdicts), 0)


def _compare(options: argparse.Namespace) -> int:
    from .comparison.result import compare

    keys = _keys(options, _COMPARE_KEYS, (*_LISTED, "loss", "truths"), [options.file] if options.file else [])
    comparison = compare(options.file, jobs=options.jobs, **keys)
    for path in options.output:
        comparison.save(path, options.fragment)
        print(f"Wrote {path} ({comparison.verdict}).", file=sys.stderr)
    if not options.output:
        print(comparison.text(), end="", flush=True)
    return _status([comparison])


def _sheet(options: argparse.Namespace, keys: dict[str, Any], name: str | None) -> int:
    from .api import derive
    from .sheets import derive_all, sheet

    if name == "json" or options.plot:
        raise Refusal("bad-input", "a sheet is text, LaTeX or Markdown. For a file for each problem, use --each.")
    title = keys.pop("title")
    derivations = derive_all(options.files or [derive(**keys)], options.jobs, **keys)
    booklet = sheet(derivations, options.show or "full", title)
    for path in options.output:
        booklet.save(path, options.fragment, name)
        print(f"Wrote {path}.", file=sys.stderr)
    if not options.output:
        is_text = (name or "text") == "text" and not options.fragment
        other = booklet.markdown if name == "markdown" else partial(booklet.latex, options.fragment)
        print(booklet.text(*_screen()) if is_text else other(), end="", flush=True)
    return _status(derivations)


def _each(options: argparse.Namespace, keys: dict[str, Any]) -> int:
    from .sheets import write_each

    if options.output or options.show or not options.files:
        raise Refusal("bad-input", "--each takes problem files, and neither -o nor --show.")
    results = []
    for path, result in write_each(options.files, options.each, options.fragment, options.jobs, keys):
        print(
            f"symbayes: {result}" if isinstance(result, Refusal) else f"Wrote {path} ({result.verdict}).",
            file=sys.stderr,
        )
        results.append(result)
    status = _status([each for each in results if not isinstance(each, Refusal)])
    return _REFUSED if status != 1 and any(isinstance(each, Refusal) for each in results) else status


def _derive(options: argparse.Namespace) -> int:
    from .api import derive, format_of

    keys, name = _keys(options, _KEYS, _LISTED, options.files), _FORMAT_NAMES.get(options.format, options.format)
    if options.each:
        return _each(options, keys)
    if len(options.files) > 1 or options.show:
        return _sheet(options, keys, name)
    formats = [name or format_of(path) for path in options.output]
    derivation = derive(*options.files, **keys)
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
    return _status([derivation])
