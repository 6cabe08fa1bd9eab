"""The README of a pack."""

import shlex
from collections.abc import Collection

from salbench.reports.captions import describe_dataset
from salbench.reports.tables.markdown import escape
from salbench.reports.view import View

_CONTENTS = {
    "report.html": "All the tables and figures. It opens in a browser, and needs no network",
    "tables/": "Each table as LaTeX, Markdown and CSV, and every image's scores",
    "figures/": "Each figure, with its numbers as CSV",
    "results/": "The stored scores and curves",
    "results/config.yaml": "The settings of the run",
    "protocols/": "The protocols that are not built in",
    "maps/": "The maps, as `METHOD/DATASET/IMAGE`",
}


def readme(
    view: View, names: Collection[str], *, anonymous: bool, without_maps: Collection[str]
) -> str:
    """Return the README of a pack that holds the files with these names."""
    lines = ["# Saliency results", ""]
    lines += [f"Scored with salbench {view.record.versions['salbench']}.", ""]
    for dataset in view.datasets():
        methods = ", ".join(map(view.label, view.methods(dataset)))
        lines.append(f"- {escape(describe_dataset(view, dataset))} Methods: {escape(methods)}.")
    lines += ["", "| File | Content |", "|---|---|"]
    lines += [
        f"| `{start}` | {content} |"
        for start, content in _CONTENTS.items()
        if any(name.startswith(start) for name in names)
    ]
    lines.append("")
    if view.pictures.without_photos:
        lines += ["The data sets' photographs are left out, because of their licences.", ""]
    if without_maps:
        lines += [f"There are no maps of {escape(', '.join(without_maps))}.", ""]
    if anonymous:
        lines += ["Paths, addresses, and the names of users and machines have been removed.", ""]
    lines += [
        "To draw the report again, or to add your own maps to it, run this in the unpacked folder:",
        "",
        "```sh",
        "salbench report .",
        f"salbench evaluate results YOUR_MAPS {_options(view)} --out with-yours",
        "```",
    ]
    return "\n".join(lines) + "\n"


def _options(view: View) -> str:
    """Return the options that `evaluate` needs for the first data set, as far as they are known."""
    dataset = next(iter(view.record.datasets.values()))
    truth = "--masks MASKS" if dataset.kind == "objects" else "--fixations FIXATIONS"
    protocol = dataset.protocols[0]
    if protocol in dataset.protocol_files:
        protocol = f"protocols/{protocol}"
    options = [truth, "--protocol", shlex.quote(protocol)]
    if dataset.ig_baseline:
        options += ["--ig-baseline", shlex.quote(dataset.ig_baseline)]
    if dataset.by_sequence:
        options.append("--by-sequence")
    if dataset.partial:
        options.append("--allow-missing")
    return " ".join(options)
