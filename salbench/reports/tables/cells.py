"""The entries and notes that tables of scores share."""

import math
from collections.abc import Sequence
from dataclasses import replace

from salbench.evaluation.scanpaths.names import BLUNT
from salbench.reports.labels import Label
from salbench.reports.metric_columns import CENTER_BIAS
from salbench.reports.tables.table import Column, Entry, Qualified
from salbench.reports.view import CEILING, View
from salbench.runs.estimates import Estimate

METHOD = Column("Method", "method")
_BIAS_NOTE = "Centre bias: the AUC of the method's mean map of noise images; 0.5 is none."
IG_EXPLAINED_NOTE = (
    "IG explained: how much of the way from the centre bias (0) to the other observers (1) a "
    "method goes, in log-likelihood. Below 0 it predicts less than the centre bias alone."
)


def score_entry(
    view: View,
    dataset: str,
    method: str,
    metric: str,
    protocol: str | None = None,
    *,
    interval: bool = True,
) -> Entry:
    """Return a table's entry for a score. That of a row of repeats has their deviation too."""
    if (estimate := view.find(dataset, method, metric, protocol)) is None:
        return "" if metric == CENTER_BIAS else None
    estimate = estimate if interval else Estimate(estimate.value)
    deviation = view.results.deviation(view.cell(dataset, method, protocol), metric)
    if math.isnan(deviation):
        return rival_entry(method, estimate)
    return Qualified(estimate, deviation=deviation)


def marked(
    view: View, column: Column, dataset: str, metric: str, protocol: str | None = None
) -> Column:
    """Return a metric's column, with a sign if it does not tell people from chance."""
    if metric not in view.blunt_metrics(dataset, protocol):
        return column
    latex = getattr(column.title, "latex", None)
    return replace(column, title=Label(column.title, latex, BLUNT))


def rival_entry(method: str, estimate: Estimate | None) -> Entry:
    """Return an entry that is ranked, unless it is that of `human`."""
    return Qualified(estimate, ranked=False) if estimate and method == CEILING else estimate


def columns_with_bias(view: View, dataset: str, metrics: Sequence[str]) -> list[str]:
    """Return the metrics, with any measured centre bias beside the AUCs that it explains."""
    place = max((i + 1 for i, metric in enumerate(metrics) if metric in ("auc", "sauc")), default=0)
    bias = [CENTER_BIAS] if place and view.record.center_bias.get(dataset) else []
    return [*metrics[:place], *bias, *metrics[place:]]


def metric_notes(view: View, datasets: Sequence[str], metrics: Sequence[str]) -> list[str]:
    measured = any(view.record.center_bias.get(dataset) for dataset in datasets)
    notes = [_BIAS_NOTE] if CENTER_BIAS in metrics and measured else []
    if "ig_explained" in metrics:
        notes.append(IG_EXPLAINED_NOTE)
    return notes


def position(method: str | None, methods: list[str]) -> int | None:
    return methods.index(method) if method in methods else None
