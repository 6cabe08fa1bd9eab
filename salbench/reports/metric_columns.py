"""How a column of scores is named, rounded and ranked.

A column is a metric, one of `SUMMARY_COLUMNS`, or the centre bias.
"""

from collections.abc import Collection

from salbench.metrics.catalogue import METRICS
from salbench.runs.summary_columns import SUMMARY_COLUMNS

CENTER_BIAS = "center_bias"  # the AUC of a method's mean map of noise images


def metric_label(column: str) -> str:
    if column == CENTER_BIAS:
        return "Centre bias"
    if column in SUMMARY_COLUMNS:
        return SUMMARY_COLUMNS[column].label
    return METRICS[column].label


def metric_digits(column: str) -> int:
    """Return how many decimals a column is printed with."""
    if column == CENTER_BIAS:
        return METRICS["auc"].digits
    if column in SUMMARY_COLUMNS:
        return METRICS[SUMMARY_COLUMNS[column].metric].digits
    return METRICS[column].digits


def higher_is_better(column: str) -> bool:
    if column == CENTER_BIAS:
        return False
    if column in SUMMARY_COLUMNS:
        return SUMMARY_COLUMNS[column].higher_is_better
    return METRICS[column].higher_is_better


def metric_heading(column: str) -> str:
    """Return a column's label with an arrow that points to the better scores."""
    return f"{metric_label(column)} {'↑' if higher_is_better(column) else '↓'}"


def further_columns(metrics: Collection[str], kind: str | None = None) -> list[str]:
    """Return the columns that go with these metrics, on one kind of data set or on any."""
    columns = [
        name
        for name, column in SUMMARY_COLUMNS.items()
        if column.metric in metrics and kind in (None, column.kind)
    ]
    if "auc" in metrics and kind in (None, "fixations"):
        columns.append(CENTER_BIAS)
    return columns
