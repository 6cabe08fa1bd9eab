"""Columns that summarise a metric's scores on the images in another way than by their mean."""

from collections.abc import Callable
from typing import NamedTuple

from salbench.metrics.definitions import Kind
from salbench.runs.estimates import Estimate, Sample, deviation_of


class SummaryColumn(NamedTuple):
    """A number that is computed from stored scores. Tables and `summary.csv` can show it."""

    label: str
    metric: str  # the column exists wherever this metric was scored
    kind: Kind  # of the data sets that have it
    # It is given each image's own score, which is NaN where an image has none.
    summarise: Callable[[Sample], Estimate]
    higher_is_better: bool


SUMMARY_COLUMNS = {
    "auc_sd": SummaryColumn(
        "AUC deviation", "auc", "fixations", deviation_of, higher_is_better=False
    ),
}
