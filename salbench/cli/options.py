"""Options that several commands share."""

import argparse
from collections.abc import Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from salbench.cli.parser import Parser
from salbench.datasets.options import PATHS, TruthOptions
from salbench.errors import InputError
from salbench.frozen import Frozen, Metavar, from_keywords
from salbench.workers import all_cores


class _Assignment(argparse.Action):
    """Collects a repeated flag, each with NAME=VALUE, into a dictionary."""

    def __call__(self, parser: Any, arguments: Any, text: Any, flag: str | None = None) -> None:
        name, _, value = (part.strip() for part in text.partition("="))
        earlier = getattr(arguments, self.dest) or {}
        if not name or not value:
            raise argparse.ArgumentError(self, f"expected {self.metavar}, not {text!r}")
        if name in earlier:
            raise argparse.ArgumentError(self, f"{name} is given twice; separate values by commas")
        setattr(arguments, self.dest, earlier | {name: value})


def names(text: str) -> list[str]:
    """Split a flag's value at its commas."""
    if not (parts := [part.strip() for part in text.split(",") if part.strip()]):
        raise argparse.ArgumentTypeError("expected names separated by commas")
    return parts


def positive(text: str) -> int:
    """Read a whole number above 0."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def first_few(lines: Sequence[str]) -> list[str]:
    """Return the first five lines, and a line that counts the others."""
    if len(lines) <= 5:
        return list(lines)
    return [*lines[:5], f"and {len(lines) - 5} more"]


def add_no_figures(parser: Parser) -> None:
    parser.add_argument(
        "--no-figures",
        action="store_const",
        dest="report",
        const={"formats": []},
        help="write only the tables and the page",
    )


def add_overwrite(parser: Parser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files that salbench did not write"
    )


def add_flags(parser: Parser, model: type[Frozen], only: Sequence[str] = ()) -> None:
    """Add a flag for each field of a model of options, or for some of them."""
    for name in only or model.model_fields:
        field = model.model_fields[name]
        kind = field.annotation
        if type(None) in get_args(kind):
            kind = get_args(kind)[0]
        if get_origin(kind) is Annotated:
            kind = get_args(kind)[0]
        keywords: dict[str, Any] = {"type": partial(_checked, model, name)}
        if kind is bool:
            keywords = {"action": "store_true", "default": None}
        elif get_origin(kind) is Literal:
            keywords = {"choices": get_args(kind)}
        elif get_origin(kind) is list:
            keywords = {"type": names}
        elif get_origin(kind) is dict:
            keywords = {"action": _Assignment}
        for annotation in field.metadata:
            if isinstance(annotation, Metavar):
                keywords["metavar"] = annotation.text
        parser.add_option(name, help=field.description, **keywords)


def flags_given(arguments: argparse.Namespace, model: type[Frozen]) -> dict[str, Any]:
    """Return the values of those of a model's flags that the user gave."""
    return given(arguments, *(name for name in model.model_fields if name in arguments))


def _checked(model: type[Frozen], name: str, text: str) -> Any:
    """Convert a flag's text as its field does."""
    try:
        return getattr(from_keywords(model, {name: text}), name)
    except InputError as error:
        raise argparse.ArgumentTypeError(f"{text!r}: {str(error).partition(': ')[2]}") from None


def add_cores(parser: Parser) -> None:
    parser.add_argument(
        "--cores",
        type=lambda text: all_cores() if text == "all" else positive(text),
        default=all_cores(),
        metavar="N",
        help="the number of cores to use; default: all",
    )


def add_config(parser: Parser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="a YAML config")


class _Once(argparse.Action):
    """Stores a value, and refuses another. A user may have meant one for each data set."""

    def __call__(self, parser: Any, arguments: Any, value: Any, flag: str | None = None) -> None:
        if getattr(arguments, self.dest, None) not in (None, value):
            parser.error(
                f"{flag} is given twice, but takes one value for all data sets; give each data "
                "set its own in a config"
            )
        setattr(arguments, self.dest, value)


def add_dataset(parser: Parser) -> None:
    parser.add_option(
        "dataset", action="append", metavar="NAME", help="a data set from `salbench list datasets`"
    )


def add_truth_options(parser: Parser) -> None:
    """Add a flag for each field of `TruthOptions`, and `--by-sequence`."""
    for field in fields(TruthOptions):
        kind: Any = (get_args(field.type) or (field.type,))[0]
        keywords: dict[str, Any] = {
            "type": kind,
            "metavar": field.metadata["metavar"],
            "action": _Once,
        }
        if kind is bool:
            keywords = {"action": "store_true", "default": None}
        elif get_origin(kind) is Literal:
            keywords = {"choices": get_args(kind), "action": _Once}
        elif get_origin(kind) is list:
            keywords["type"] = names
        elif field.name in PATHS:
            keywords = {"action": "append", "metavar": f"[NAME=]{keywords['metavar']}"}
        description = field.metadata["description"].replace("%", "%%")
        parser.add_option(field.name, help=description, **keywords)
    parser.add_option(
        "by_sequence",
        action="store_true",
        default=None,
        help="for video: average within each subfolder, and then over them",
    )


def truth_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the options for the ground truth that the user gave."""
    return given(arguments, "by_sequence", *(field.name for field in fields(TruthOptions)))


def add_set(parser: Parser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="METHOD.PARAM=VALUE",
        help="change a parameter; may be repeated",
    )


def parse_settings(assignments: Sequence[str], method: str = "") -> dict[str, dict[str, Any]]:
    """Return the values of `--set`, by method and then by parameter.

    An assignment that names no method is for `method`.
    """
    from salbench.yaml_files import parse_value

    settings: dict[str, dict[str, Any]] = {}
    for assignment in assignments:
        target, equals, text = assignment.partition("=")
        name, _, parameter = target.rpartition(".")
        if not (equals and (name or method) and parameter):
            raise InputError(f"--set takes METHOD.PARAM=VALUE, not {assignment!r}")
        settings.setdefault(name or method, {})[parameter] = parse_value(text)
    return settings


def given(arguments: argparse.Namespace, *keys: str) -> dict[str, Any]:
    """Return those of the named options that the user gave."""
    return {key: getattr(arguments, key) for key in keys if getattr(arguments, key) is not None}
