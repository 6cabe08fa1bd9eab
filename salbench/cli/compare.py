"""`salbench compare`, `salbench history` and `salbench baseline`."""

import argparse
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from salbench.cli import options
from salbench.cli.parser import Commands, Parser, add_command
from salbench.errors import InputError, describe
from salbench.evaluation.options import ScoringOptions


def register(commands: Commands) -> None:
    _register_compare(commands)
    _register_history(commands)
    _register_baseline(commands)


def _register_compare(commands: Commands) -> None:
    parser = add_command(
        commands,
        "compare",
        usage="BASE NEW [options]",
        summary="say whether a run got worse",
        description="Test whether NEW is worse than BASE. The exit code is 0 if it is not, 1 if it "
        "is, and 2 if the runs cannot be compared.",
        examples=["before after --out comparison", "out out --methods wctr:ours --metrics mae"],
    )
    parser.add_argument("base", metavar="BASE", help="an output folder or a baseline file")
    parser.add_argument("new", metavar="NEW", help="an output folder or a baseline file")
    parser.add_argument("--datasets", type=options.names, metavar="A,B", help="default: BASE's")
    parser.add_argument(
        "--methods",
        type=options.names,
        metavar="A,OLD:NEW",
        help="OLD:NEW pairs two names; default: BASE's",
    )
    _add_shared_flags(parser)
    parser.add_argument(
        "--max-growth",
        type=_name_and_number,
        action="append",
        default=[],
        metavar="COST=RATIO",
        help="also fail if parameters, macs or memory grew this much; may be repeated",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="write comparison.md, .json, and .html with the images that changed most",
    )
    options.add_overwrite(parser)
    parser.set_defaults(handler=partial(_without_false_verdicts, _compare))


def _register_history(commands: Commands) -> None:
    parser = add_command(
        commands,
        "history",
        usage="RUN [RUN ...] [options]",
        summary="follow the scores through many runs",
        description="Follow the scores through many runs, and name the first run that got worse. "
        "The exit code is 1 if a loss remains in the latest run, 2 if the runs cannot "
        "be compared, and otherwise 0.",
        examples=["runs/* --out history"],
    )
    parser.add_argument("runs", nargs="+", metavar="RUN", help="output folders or baseline files")
    parser.add_argument(
        "--order",
        choices=["commit", "number", "given"],
        help="default: by commit if every run has one, else run2 before run10, else as given",
    )
    parser.add_argument("--datasets", type=options.names, metavar="A,B", help="default: all")
    parser.add_argument(
        "--methods",
        type=options.names,
        metavar="A,OLD:NEW",
        help="OLD:NEW follows a renamed method; default: all but center",
    )
    _add_shared_flags(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="write history.md, .csv and .json, and figures"
    )
    options.add_overwrite(parser)
    parser.set_defaults(handler=partial(_without_false_verdicts, _history))


def _register_baseline(commands: Commands) -> None:
    parser = add_command(
        commands,
        "baseline",
        usage="OUT [options]",
        summary="save a run's scores as a small file to commit",
        description="Save a run's scores as a small file, which `compare` takes in place of the "
        "run.",
        examples=["out --out ci/baseline.json"],
    )
    parser.add_argument("run", type=Path, metavar="OUT", help="an output folder")
    parser.add_argument(
        "-o",
        "--out",
        type=Path,
        default=Path("baseline.json"),
        metavar="FILE",
        help="default: baseline.json",
    )
    parser.add_argument("--metrics", type=options.names, metavar="A,B", help="default: all")
    options.add_overwrite(parser)
    parser.set_defaults(handler=save_baseline)


def _add_shared_flags(parser: Parser) -> None:
    """Add the flags that mean the same in `compare` and `history`."""
    parser.add_argument(
        "--metrics",
        type=options.names,
        metavar="A,B",
        help="default: the four main ones of each kind",
    )
    parser.add_argument(
        "--tolerance",
        type=_name_and_number,
        action="append",
        default=[],
        metavar="METRIC=VALUE",
        help="a change that does not matter; may be repeated",
    )
    parser.add_argument(
        "--max-slowdown", type=float, metavar="RATIO", help="also fail if this much slower"
    )
    options.add_flags(parser, ScoringOptions, ["units", "repeats"])
    parser.add_argument("--json", action="store_true", help="print JSON instead of Markdown")


def _without_false_verdicts(
    command: Callable[[argparse.Namespace], int], arguments: argparse.Namespace
) -> int:
    """Run a command whose exit code 1 must mean a regression and nothing else."""
    try:
        return command(arguments)
    except (InputError, OSError):
        raise
    except Exception as error:
        # Python would exit with 1, which a script takes for a regression.
        raise InputError(f"cannot compare, after an internal error: {describe(error)}") from error


def _compare(arguments: argparse.Namespace) -> int:
    """Print the comparison. Return 1 for a regression, and otherwise 0."""
    from salbench.cache.outputs import Outputs
    from salbench.regression.comparison import compare
    from salbench.reports import comparison as views

    outputs = Outputs(arguments.out or Path(), overwrite=arguments.overwrite)
    if arguments.out:
        names = [f"comparison.{suffix}" for suffix in ("md", "json", "html")]
        outputs.check(names, inputs=[arguments.base, arguments.new])
    comparison = compare(
        arguments.base,
        arguments.new,
        tolerances=dict(arguments.tolerance),
        max_growth=dict(arguments.max_growth),
        **options.given(
            arguments, "datasets", "methods", "metrics", "max_slowdown", "units", "repeats"
        ),
    )
    if arguments.out:
        from salbench.reports.comparison_page import to_html

        for suffix, view in (("md", views.to_markdown), ("json", views.to_json), ("html", to_html)):
            outputs.write(f"comparison.{suffix}", f"{view(comparison)}\n".encode())
        outputs.tidy()
    print(views.to_json(comparison) if arguments.json else views.to_markdown(comparison))
    return int(comparison.regressed)


def _history(arguments: argparse.Namespace) -> int:
    """Print the history. Return 1 if a loss remains, and otherwise 0."""
    from salbench.reports.history import tables
    from salbench.reports.history.writing import history

    names = ["datasets", "methods", "metrics", "max_slowdown", "units", "repeats", "order", "out"]
    found = history(
        arguments.runs,
        tolerances=dict(arguments.tolerance),
        overwrite=arguments.overwrite,
        **options.given(arguments, *names),
    )
    print(tables.to_json(found) if arguments.json else tables.to_markdown(found))
    return int(found.regressed)


def save_baseline(arguments: argparse.Namespace) -> int:
    """Write the baseline file of a run that is complete."""
    from salbench.cache.outputs import check_replaceable
    from salbench.regression.baseline import Baseline, refuse_outdated
    from salbench.runs.results import Results

    results, path = Results.open(arguments.run), arguments.out
    refuse_outdated(results)
    record = results.record
    if failures := [*(each.message for each in record.failures), *record.unavailable.values()]:
        raise InputError(f"{arguments.run} is incomplete: {failures[0]}")
    stored = {metric for metrics in results.per_image.values() for metric in metrics}
    if unknown := set(arguments.metrics or ()) - stored:
        raise InputError(f"{arguments.run} has no metric {min(unknown)!r}")
    if path.is_dir():
        raise InputError(f"{path} is a folder; give --out the name of a file")
    if os.path.lexists(path):
        inputs = (arguments.run / "results").glob("*")
        check_replaceable({path: Baseline.is_one(path)}, inputs, overwrite=arguments.overwrite)
    Baseline.of(results, arguments.metrics).save(path)
    print(f"Wrote {path} ({path.stat().st_size / 1000:.0f} kB)")
    return 0


def _name_and_number(text: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name, float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected NAME=NUMBER, not {text!r}") from None
