"""`salbench inspect`: show what is read from ground truth."""

import argparse
import json
import sys
from pathlib import Path

from salbench.cli import options
from salbench.cli.parser import Commands, add_command
from salbench.evaluation.options import ScoringOptions


def register(commands: Commands) -> None:
    parser = add_command(
        commands,
        "inspect",
        usage="[options]",
        summary="show what is read from masks or fixations",
        description="Show how ground truth is read: its format, columns and counts, and the rows "
        "that are skipped. This needs no maps.",
        examples=["--fixations gaze.csv --images photos --out sheet.png", "--masks gt/SOD"],
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="PATH",
        help="draw sample photos with their ground truth: a .png, .pdf or .svg file, or a folder",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    options.add_flags(parser, ScoringOptions, only=["data_dir"])
    options.add_overwrite(parser)
    options.add_dataset(parser)
    options.add_truth_options(parser)
    parser.set_defaults(handler=handle)


def handle(arguments: argparse.Namespace) -> int:
    """Print what is read. Return 2 if `evaluate` would stop at this ground truth."""
    from salbench.evaluation.inspection import inspect_keywords
    from salbench.reports.inspecting import write_sheets

    keywords = options.given(arguments, "dataset", "data_dir") | options.truth_options(arguments)
    inspections = inspect_keywords(keywords)
    if arguments.json:
        found = [each.as_dict() for each in inspections]
        print(json.dumps(found[0] if len(found) == 1 else found, indent=2))
    else:
        print("\n\n".join(map(str, inspections)))
    if arguments.out:
        for path in write_sheets(inspections, arguments.out, overwrite=arguments.overwrite):
            print(f"Wrote {path}", file=sys.stderr if arguments.json else sys.stdout)
    problems = [each.problem for each in inspections if each.problem]
    for problem in problems:
        print(f"salbench: {problem}", file=sys.stderr)
    return 2 if problems else 0
