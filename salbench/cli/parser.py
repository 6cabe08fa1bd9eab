"""The parser of a command, and the layout of its `--help`."""

import argparse
import textwrap
from collections.abc import Sequence
from typing import Any, NoReturn, Protocol

from salbench.datasets import options as truth
from salbench.errors import InputError

# The sections of `--help`, with their options. The ones that fewest users need come last.
# An option that is not named here is listed first, among the command's general options.
SECTIONS = {
    "ground truth (repeat a path for several data sets)": (
        "dataset",
        "masks",
        "fixations",
        "densities",
        "images",
        "truth_channel",
    ),
    "your maps": ("activation", "returns", "map_channel", "allow_missing"),
    "masks": truth.FOR_MASKS,
    "video": ("by_sequence", "skip_end_frames", "units"),
    "fixations": ("fit", "ig_baseline", *truth.FOR_BLURRING),
    "eye trackers: reading a table": ("size", "stimuli", *truth.FOR_TABLES, *truth.FOR_POINTS),
    "eye trackers: choosing fixations and observers": (
        *truth.FOR_CHOOSING,
        *truth.FOR_GROUPING,
        "numbered_in_groups",
    ),
    "scanpaths": ("scanpath_size", "scanpath_columns"),
}
_SECTION_OF = {name: title for title, names in SECTIONS.items() for name in names}
_WIDTH = 78


class Parser(argparse.ArgumentParser):
    """A parser that raises `InputError`, and sorts options by the kind of data that they serve."""

    def __init__(self, **keywords: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **keywords)
        # argparse does not print a section that stays empty.
        self.sections = {title: self.add_argument_group(title) for title in SECTIONS}

    def add_option(self, name: str, **keywords: Any) -> None:
        """Add an option to its section. The option `skip_empty` has the flag `--skip-empty`."""
        section = self.sections[_SECTION_OF[name]] if name in _SECTION_OF else self
        section.add_argument("--" + name.replace("_", "-"), **keywords)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


class Commands(Protocol):
    """What `ArgumentParser.add_subparsers` returns, which has no public type."""

    def add_parser(self, name: str, **keywords: Any) -> Parser: ...


def add_command(
    commands: Commands,
    name: str,
    *,
    usage: str,
    summary: str,
    description: str,
    examples: Sequence[str],
) -> Parser:
    """Add a command, and return its parser.

    `summary` is its line in `salbench --help`. `usage` and each example are the words that
    follow the command's name.
    """
    return commands.add_parser(
        name,
        usage=f"%(prog)s {usage}",
        help=summary,
        description=textwrap.fill(description, _WIDTH, break_on_hyphens=False),
        epilog=format_examples([f"{name} {example}" for example in examples]),
    )


def format_examples(examples: Sequence[str]) -> str:
    """Return the section with which a `--help` ends."""
    return "\n".join(["examples:", *(f"  salbench {example}".rstrip() for example in examples)])
