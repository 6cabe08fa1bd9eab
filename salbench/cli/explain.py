"""`salbench explain`: find the conventions that give a paper's figure."""

import argparse
import json
from typing import TYPE_CHECKING

from salbench.cli import options
from salbench.cli.columns import aligned
from salbench.cli.evaluate import add_common_options, keywords_given
from salbench.evaluation.options import ScoringOptions

if TYPE_CHECKING:
    from salbench.evaluation.explain import Candidate, Explanation


def register(subparsers: options.Commands) -> None:
    parser = subparsers.add_parser(
        "explain",
        help="find the conventions that give a paper's figure",
        description="List a metric under every convention, and say which give a paper's figure.",
    )
    parser.add_argument("maps", metavar="MAPS", help="a folder of maps")
    parser.add_argument("--metric", required=True, help="such as max_f or auc")
    parser.add_argument(
        "--value", required=True, metavar="FIGURE", help="as printed, such as 0.840 or 84.0"
    )
    shared = ["data_dir", "limit", "allow_missing", "activation", "returns", "map_channel"]
    options.add_flags(parser, ScoringOptions, shared)
    add_common_options(parser)
    parser.set_defaults(handler=handle)


def handle(arguments: argparse.Namespace) -> int:
    from dataclasses import asdict

    from salbench.evaluation.explain import explain

    keywords = keywords_given(arguments) | {"cores": arguments.cores}
    found = explain(arguments.maps, arguments.metric, arguments.value, **keywords)
    print(json.dumps(asdict(found), indent=2) if arguments.json else _text(found, arguments))
    return 0


def _text(found: "Explanation", arguments: argparse.Namespace) -> str:
    rows = [["", "metric", "convention", "value", "difference"]]
    for each in found.candidates:
        # Under other names, changed protocols are worth a line only when they give the figure.
        if each.metric == arguments.metric or not each.change or each.matches:
            numbers = [f"{each.value:.5f}", f"{each.difference:+.5f}"]
            rows.append(["*" * each.matches, each.metric, _convention(each), *numbers])
    subset = f" (a subset: without {found.missing} images)" if found.missing else ""
    lines = [aligned(rows, left=3), "", f"On {found.images} images{subset}:"]
    matches = [each for each in found.candidates if each.matches]
    for metric in dict.fromkeys(each.metric for each in matches):
        conventions = "; ".join(_convention(each) for each in matches if each.metric == metric)
        lines.append(f"{arguments.value} is {metric} under {conventions}.")
    if not matches:
        nearest = min(found.candidates, key=lambda each: abs(each.difference))
        lines.append(
            f"no convention gives {arguments.value}. The nearest is {nearest.metric} under "
            f"{_convention(nearest)}, {nearest.value:.5f}. The paper may have used other maps, "
            "other images or another version of the ground truth."
        )
    return "\n".join(lines)


def _convention(candidate: "Candidate") -> str:
    return f"{candidate.protocol}, {candidate.change}" if candidate.change else candidate.protocol
