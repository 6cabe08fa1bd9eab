"""`salbench list`."""

import argparse
from collections.abc import Iterator, Sequence
from textwrap import indent

from salbench.cli.columns import aligned
from salbench.cli.parser import Commands, add_command

Rows = Iterator[Sequence[str]]


def register(commands: Commands) -> None:
    parser = add_command(
        commands,
        "list",
        usage="[WHAT]",
        summary="show methods, data sets, protocols and metrics",
        description="Show the names that other commands take, or the parameters of one method.",
        examples=["methods", "zhai2021"],
    )
    parser.add_argument(
        "what",
        nargs="?",
        metavar="WHAT",
        help=f"one of {', '.join(SECTIONS)}; or a method, for its parameters",
    )
    parser.set_defaults(handler=show)


def show(arguments: argparse.Namespace) -> int:
    """Print one section, all the sections, or a method's parameters."""
    what = arguments.what
    if what and what not in SECTIONS:
        _print(f"parameters of {what}", _parameters(what))
    for name, rows in SECTIONS.items():
        if what in (None, name):
            _print(name, rows())
    return 0


def _methods() -> Rows:
    from importlib.metadata import entry_points

    from salbench.algorithms.catalogue import ENTRY_POINTS, METHODS
    from salbench.evaluation.densities.names import CENTER_FITTED, HUMAN
    from salbench.neural.catalogue import METHODS as PACKAGED

    for name, entry in METHODS.items():
        caveat = f" (approximate: {entry.approximate})" if entry.approximate else ""
        yield name, entry.family, entry.title + caveat
    for name, packaged in PACKAGED.items():
        yield name, "both", packaged.title
    yield CENTER_FITTED, "fixations", "a kernel density of the other images' fixations"
    yield HUMAN, "fixations", "each observer predicted by the others"
    yield "NAME+saccades", "scanpaths", "a method's fitted density times a kernel of saccades"
    for point in entry_points(group=ENTRY_POINTS):
        yield point.name, "installed", point.value


def _datasets() -> Rows:
    from salbench.datasets.sources import SOURCES

    for name, source in SOURCES.items():
        yield name, source.kind, f"{source.size} images", source.note


def _protocols() -> Rows:
    from salbench.metrics.protocols import PROTOCOLS

    for name, protocol in PROTOCOLS.items():
        yield name, protocol.kind, protocol.description


def _metrics() -> Rows:
    from salbench.metrics.catalogue import METRICS

    for name, metric in METRICS.items():
        if metric.listed:
            yield name, "↑" if metric.higher_is_better else "↓", metric.description
    yield "…", "", "and their variants, such as si_max_f, which docs/metrics.md lists"


def _presets() -> Rows:
    from salbench.pipeline.config import WORKFLOW, preset_names

    for name in preset_names():
        text = (WORKFLOW / "presets" / f"{name}.yaml").read_text(encoding="utf-8")
        yield name, text.partition("\n")[0].removeprefix("# ")


def _parameters(method: str) -> Rows:
    from salbench.algorithms.method import built_in
    from salbench.neural.catalogue import METHODS as PACKAGED

    if method in PACKAGED:
        for kind, use in PACKAGED[method].kinds.items():
            yield from ((name, str(value), f"on {kind}") for name, value in use.parameters.items())
        return

    for name, field in type(built_in(method, {}).parameters).model_fields.items():
        yield name, str(field.default), field.description or ""


def _print(title: str, rows: Rows) -> None:
    table = list(rows)
    print(title.capitalize())
    print(indent(aligned(table, left=len(table[0])), "  "), end="\n\n")


SECTIONS = {
    "methods": _methods,
    "datasets": _datasets,
    "protocols": _protocols,
    "metrics": _metrics,
    "presets": _presets,
}
