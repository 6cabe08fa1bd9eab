"""The scale from the centre bias to the observers, with which a run that has `human` opens."""

from typing import NamedTuple

import numpy as np

from salbench.evaluation.densities.names import REFERENCES
from salbench.reports.tables.table import Column
from salbench.reports.view import View

_METRIC = "ig_explained"


class Place(NamedTuple):
    """A method on the scale. The numbers are percentages of the scale's width."""

    label: str
    text: str
    value: float
    low: float
    high: float


def scales(view: View) -> dict[str, list[Place]]:
    """Return the methods between the two ends, best first, for each data set that has any."""
    found = {}
    for dataset in view.datasets("fixations"):
        scores = {
            method: score
            for method in view.methods(dataset)
            if method not in REFERENCES
            and (score := view.find(dataset, method, _METRIC))
            and np.isfinite(score.value)
        }
        places = []
        for method in sorted(scores, key=lambda method: -scores[method].value):
            score = scores[method]
            shares = np.clip(np.nan_to_num(score, nan=score.value), 0, 1)
            text = Column.of(_METRIC).number(score.value)
            places.append(Place(view.label(method), text, *(100 * shares).round(1).tolist()))
        if places:
            found[dataset] = places
    return found
