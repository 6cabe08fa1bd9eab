"""The `salbench` command."""

import argparse
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from salbench import __version__
from salbench.cli import (
    compare,
    evaluate,
    explain,
    fetch,
    inspect,
    listing,
    pack,
    predict,
    report,
    run,
)
from salbench.cli.parser import Parser, format_examples
from salbench.errors import InputError, one_line
from salbench.workers import THREAD_VARIABLES


def build_parser() -> Parser:
    """Return the parser of `salbench` and all its commands."""
    parser = Parser(
        prog="salbench",
        description="A benchmark harness for visual saliency.",
        epilog=format_examples(["demo", "evaluate maps/ours --masks masks", "evaluate --help"]),
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    # These modules import nothing heavy until their command runs, which keeps --help quick.
    for module in (run, fetch, inspect, predict, evaluate, explain, compare, report, pack, listing):
        module.register(commands)
    return parser


def command() -> NoReturn:
    """Set up the process, run the command and exit. This is the `salbench` program."""
    # salbench works in processes, and a method declares it if it wants threads.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    # Names are stored as UTF-8, whatever the locale.
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONUTF8": "1"})
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Pillow's warnings about a damaged file would come before our own message.
    warnings.filterwarnings("ignore", module="PIL")
    # Importing large libraries would otherwise start hundreds of garbage collections.
    gc.set_threshold(50_000)
    code = main()
    gc.freeze()  # spares a slow collection at exit
    sys.exit(code)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command in this process, and return its exit code."""
    parser = build_parser()
    try:
        arguments = _parse(parser, sys.argv[1:] if argv is None else list(argv))
        if arguments.version:
            print("salbench", __version__)
            return 0
        if "handler" not in arguments:
            parser.print_help()
            return 0
        return arguments.handler(arguments)
    except BrokenPipeError:
        return 141
    except (InputError, OSError) as error:
        for line in one_line(error).splitlines():
            print(f"salbench: {line}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("salbench: interrupted", file=sys.stderr)
        return 130


def _parse(parser: Parser, words: list[str]) -> argparse.Namespace:
    """Parse the arguments. After a mistake, old results must not pass for this command's."""
    try:
        return parser.parse_args(words)
    except InputError:
        run.mark_despite_a_wrong_flag(words)
        raise
