"""The names in a report's settings that its run does not have."""

from collections.abc import Iterable, Iterator

from salbench.metrics.catalogue import METRICS
from salbench.reports.metric_columns import further_columns
from salbench.reports.user_files import Attributes, Quoted
from salbench.runs.costs import COST_NAMES, TIME
from salbench.runs.record import ReportSettings
from salbench.runs.report_settings import ABLATION_CAPTION, PHOTO, TRUTH
from salbench.runs.results import Results

_CURVES = ("pr", "f", "e", "roc")


def unmatched(
    settings: ReportSettings, results: Results, quoted: Quoted, attributes: Attributes
) -> list[str]:
    """Return a phrase, such as "no method 'x'", for each name that the run does not have."""
    return list(dict.fromkeys(_problems(settings, results, quoted, attributes)))


def _problems(
    settings: ReportSettings, results: Results, quoted: Quoted, attributes: Attributes
) -> Iterator[str]:
    record = results.record
    table, ablation = settings.table, settings.ablation
    grid, groups = settings.grid, settings.groups
    rows = {*record.methods, *quoted.rows}
    stored = {metric for scores in results.per_image.values() for metric in scores}
    stored.update(further_columns(stored))

    def lacking(what: str, names: Iterable[str | None] | None, known: Iterable[str]) -> list[str]:
        return [what.format(repr(n)) for n in names or [] if n is not None and n not in set(known)]

    methods = [*(settings.methods or []), settings.highlight, *(grid.methods or []), grid.gains]
    methods += [*settings.figures.colors, *(m for group in table.rows.values() for m in group)]
    methods += [
        *ablation.rows,
        *(m for m in [*grid.order, *grid.titles] if m not in (PHOTO, TRUTH)),
    ]
    yield from lacking("no method {}", methods, record.methods)
    for values in table.columns.values():
        yield from lacking("no method {}", values, rows)
    datasets = [*(settings.datasets or []), *(ablation.datasets or []), *grid.datasets]
    yield from lacking("no data set {}", datasets, record.datasets)
    yield from lacking("no data set {}", settings.samples, record.datasets)
    for dataset in record.datasets.keys() & settings.samples.keys():
        images = set(record.datasets[dataset].images)
        yield from (
            f"no image {n!r} in {dataset}" for n in settings.samples[dataset] if n not in images
        )

    titles = {*table.columns, *table.rows, "caption", *ablation.components, ABLATION_CAPTION}
    titles |= {TIME, *COST_NAMES}
    named = [*settings.labels, *settings.latex]
    known = {*rows, *record.datasets, *METRICS, *stored, *titles}
    yield from lacking("no method or data set {} to label", named, known)
    metrics = [
        *(table.metrics or []),
        *(ablation.metrics or []),
        *(groups.metrics or []),
        grid.metric,
    ]
    yield from lacking("no metric {}", metrics, stored)
    yield from lacking("no metric {}", [] if isinstance(table.digits, int) else table.digits, known)
    columns = {*stored, *table.columns, *table.costs, "rank"}
    yield from lacking("no column {} to sort by", [table.sort], columns)
    costs = {TIME, *COST_NAMES, *table.columns}
    yield from lacking("no cost {} to plot", settings.figures.costs, costs)
    figures = [*_CURVES, *(f"{kind}-{name}" for kind in _CURVES for name in record.datasets)]
    yield from lacking("no curves {} to limit", settings.figures.limits, figures)
    in_file = {name for columns in attributes.groups.values() for name in columns}
    yield from lacking("no attribute {}", groups.by, {"size", "objects", "folder", *in_file})
