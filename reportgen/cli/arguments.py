"""The commands and their options. Nothing heavy is imported here, so that `--help` is instant."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn, get_args

from reportgen.errors import suggest
from reportgen.messages import redact
from reportgen.version import __version__

_EXIT_CODES = """\
exit codes:
  0  written
  1  our fault, or the machine's (disk full, Pango missing, mail not sent)
  2  the spec, the data or the call is wrong
  3  written, but a gate failed
"""
_EXAMPLES = """\
examples:
  reportgen run --data sales.csv -y sales -x advertising -x "log(price)"
  reportgen init sales.csv -y sales -x advertising
  reportgen run sales.yaml --format html,docx
"""


class _RedactingParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(redact(message))


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _RedactingParser(
        prog="reportgen",
        description="Turn a dataset and a short YAML spec into a linear regression report.",
        epilog=f"{_EXAMPLES}\n{_EXIT_CODES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"reportgen {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands", metavar="COMMAND")

    def command(name: str, purpose: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )

    run = command("run", "write the report of each spec", _EXIT_CODES)
    _add_inputs(run)
    run.add_argument("--out", type=_path, metavar="FOLDER", help="where to write; default: out/<spec's name>")
    run.add_argument(
        "--format",
        type=_formats,
        metavar="LIST",
        help="any of html,pdf,json,md,docx,xlsx,rows,junit; default: html,pdf,json",
    )
    run.add_argument(
        "--no-history", action="store_true", help="compare with the history, and add nothing to it"
    )
    run.add_argument(
        "--send", action="store_true", help="mail the report as `send` says, through REPORTGEN_SMTP_URL"
    )
    where = run.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=_count, metavar="N", help="reports to make at once; default: one a core, up to 8"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="make them on this Dask scheduler's workers")

    init = command("init", "write a commented spec from a data file")
    init.add_argument("file", type=_path, metavar="FILE", help="the data")
    _add_model(init)
    init.add_argument("--language", metavar="CODE", help="en or it, for the comments and the report")
    init.add_argument(
        "--out",
        type=_path,
        metavar="SPEC",
        help="the file to make, or - to print it; default: <FILE's name>.yaml here",
    )

    check = command("check", "check each spec and its data, and write nothing")
    _add_inputs(check)
    suggest = command("suggest", "print a spec with its remedies applied, and the reason for each")
    _add_inputs(suggest)
    command("schema", "print the spec's JSON Schema, for editors")

    arguments, extra = parser.parse_known_args(argv)
    chosen = commands.choices[arguments.command]
    takes_specs = chosen in (run, check, suggest)
    if unknown := [word for word in extra if word.startswith("-") or not takes_specs]:
        chosen.error(f"unrecognized arguments: {' '.join(unknown)}")
    if takes_specs:
        try:
            arguments.specs += map(_path, extra)  # those that follow an option
        except argparse.ArgumentTypeError as error:
            chosen.error(str(error))
        _check_inputs(chosen, arguments)
    if chosen is suggest and len(arguments.specs) > 1:
        chosen.error("Give one spec at a time.")
    return arguments


def _add_inputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("specs", nargs="*", type=_path, metavar="SPEC", help="a YAML spec")
    parser.add_argument("--data", type=_path, metavar="FILE", help="the data, in place of the spec's path")
    _add_model(parser)
    parser.add_argument("--language", metavar="CODE", help="en or it, in place of the spec's")
    parser.add_argument(
        "-q", "--quiet", action="store_true", help="print only errors, warnings and failed gates"
    )


def _add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-y", "--response", metavar="RESPONSE", help="the column to explain, or log(column)")
    parser.add_argument(
        "-x",
        "--predictor",
        dest="predictors",
        action="append",
        default=[],
        metavar="PREDICTOR",
        help="a column, log(x), poly(x, 2) or a * b; repeat it for several",
    )


def _check_inputs(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    if arguments.specs and (arguments.response or arguments.predictors):
        parser.error("-y and -x stand in for a spec. Give one or the other; a data file goes after --data.")
    if not arguments.specs and not (arguments.data and arguments.response and arguments.predictors):
        parser.error("Give a spec, or all of --data FILE, -y RESPONSE and -x PREDICTOR.")


def _path(text: str) -> Path:
    """An address is refused before any part of it, such as a password, can become the name of a report."""
    if ("://" in text or redact(text) != text) and not os.path.lexists(text):
        raise argparse.ArgumentTypeError(
            "This is an address, not a file. Download the file first or, for a database, "
            "write a spec with 'url' and 'query' under 'data'."
        )
    return Path(text)


def _formats(text: str) -> tuple[str, ...]:
    from reportgen.spec.schema import Format

    names = tuple(name.strip().lower() for name in text.split(","))
    for name in names:
        if name not in get_args(Format):
            raise argparse.ArgumentTypeError(
                f"There is no format '{name}'. {suggest(name, get_args(Format))}"
            )
    return names


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a count. Give a whole number from 1.")
    return int(text)
