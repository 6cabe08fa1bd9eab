"""`salbench explain`: find the convention behind a paper's table, or behind one value."""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from salbench.cli import options
from salbench.cli.columns import aligned
from salbench.cli.evaluate import add_common_options, keywords_given
from salbench.cli.parser import Commands, add_command
from salbench.evaluation.explain.options import READING_OPTIONS
from salbench.evaluation.options import ScoringOptions

if TYPE_CHECKING:
    from salbench.evaluation.explain.explanation import Explanation

_VERDICTS = {
    "fits": "One convention gives the whole table.",
    "partly": "One convention gives more of the table than chance would, but not all of it.",
    "cannot tell": "A convention fits, but that could be chance. More cells or digits would tell.",
    "none": "No convention fits. The paper may have used other maps, other images or another "
    "version of the ground truth.",
}


def register(commands: Commands) -> None:
    parser = add_command(
        commands,
        "explain",
        usage="MAPS [MAPS ...] [options]",
        summary="find the convention behind a paper's table",
        description="Find the convention under which maps give the scores that a paper prints. Give"
        " the paper's table with --published, or one score with --metric and --value.",
        examples=[
            "maps/* --masks gt/SOD --published table.csv --save theirs.yaml",
            "maps/DSS --dataset sod --metric max_f --value 0.844",
        ],
    )
    parser.add_argument("maps", nargs="+", metavar="MAPS", help="one folder per method")
    parser.add_argument(
        "--published", type=Path, metavar="FILE", help="the table: CSV, xlsx, Markdown or LaTeX"
    )
    parser.add_argument("--metric", help="for a single value: such as max_f, or a printed label")
    parser.add_argument("--value", metavar="FIGURE", help="as printed, such as 0.840 or 84.0")
    parser.add_argument(
        "--save", type=Path, metavar="FILE", help="write the convention as a protocol, in YAML"
    )
    options.add_overwrite(parser)
    options.add_flags(parser, ScoringOptions, READING_OPTIONS)
    add_common_options(parser)
    parser.set_defaults(handler=handle)


def handle(arguments: argparse.Namespace) -> int:
    """Search for the convention, and print what was found."""
    from salbench.evaluation.explain.explaining import explain

    given = options.given(arguments, "published", "metric", "value", "save", "overwrite", "cores")
    found = explain(arguments.maps, **keywords_given(arguments) | given)
    if arguments.json:
        print(json.dumps(found.as_dict(), indent=2))
        return 0
    sections = [_candidates(found), _cells(found), _verdict(found), _convention(found)]
    sections.append("\n".join(found.remarks))
    if arguments.save:
        doubt = "" if found.verdict == "fits" else " It may not be the paper's convention."
        again = "Give the options for the ground truth again with it."
        sections.append(f"Saved for `--protocol {arguments.save}`. {again}{doubt}")
    print("\n\n".join(filter(None, sections)))
    return 0


def _candidates(found: "Explanation") -> str:
    """Return a table of what the built-in protocols give for a single value."""
    rows = [["", "metric", "protocol", "value", "difference"]]
    for each in found.candidates:
        numbers = [f"{each.value:.5f}", f"{each.difference:+.5f}"]
        rows.append(["*" if each.matches else "", each.metric, each.protocol, *numbers])
    return aligned(rows, left=3) if found.candidates else ""


def _cells(found: "Explanation") -> str:
    """Return a table of the published scores beside the measured ones."""
    rows = [["method", "data set", "label", "metric", "published", "measured", ""]]
    for cell in sorted(found.cells, key=lambda cell: (cell.method, cell.dataset)):
        names = [cell.method, cell.dataset, cell.label, cell.metric]
        rows.append([*names, cell.text, f"{cell.measured:.5f}", cell.status])
    return aligned(rows, left=4)


def _verdict(found: "Explanation") -> str:
    from salbench.evaluation.explain.fitting import MADE_UP_TABLES

    counts = Counter(cell.status for cell in found.cells)
    return (
        f"Verdict: {found.verdict}. {_VERDICTS[found.verdict]}\n"
        f"Cells: {counts['match']} match, {counts['close']} close, {counts['differs']} differ. "
        f"Of {MADE_UP_TABLES} made-up tables, {round(found.chance * MADE_UP_TABLES)} fit as well."
    )


def _convention(found: "Explanation") -> str:
    """Say what the table determines and leaves open, or else only which convention was shown."""
    from salbench.metrics.protocol_files import nearest_built_in

    protocol = found.protocol
    base = nearest_built_in(protocol)
    changes = [f"{name}={value}" for name, value in protocol.differences_from(base).items()]
    lines = [f"Measured under {base.name}{' with ' if changes else ''}{', '.join(changes)}."]
    if found.verdict == "none":
        return lines[0]
    if found.determined:
        lines += ["The table determines that", *(f"  {each}" for each in found.determined)]
    relevant = {name for metric in protocol.metrics for name in protocol.fields_of(metric)}
    if open_fields := [name for name in protocol.open if name in relevant]:
        lines.append(f"It leaves open {', '.join(open_fields)}.")
    for label, metrics in found.other_meanings.items():
        lines.append(f"{label} could also be {' or '.join(metrics)}.")
    return "\n".join(lines)
