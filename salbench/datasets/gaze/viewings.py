"""Telling which of an image's fixations belong to one scanpath, and in which order."""

import numpy as np

from salbench.datasets.clips import natural_order
from salbench.datasets.gaze.recording import Gaze


def why_no_scanpaths(gaze: Gaze) -> str:
    """Return why an image's fixations cannot be read as scanpaths, or "" if they can."""
    if not len(gaze.points):
        return ""
    if gaze.is_traced:
        return "they are traces of a mouse"
    if gaze.order is None:
        return "nothing says whose they are and in which order, as an observer column would"
    places = np.column_stack([_viewings(gaze), _sequence(gaze)])
    if len(np.unique(places, axis=0)) < len(places):
        return "two have the same place in one viewing; an observer or trial column must part them"
    return gaze.order_doubt


def rows_of_scanpaths(gaze: Gaze) -> list[np.ndarray]:
    """Return the places of each scanpath's fixations, first to last.

    The scanpaths are sorted by their observers, so the order of a table's rows changes nothing.
    """
    if not len(gaze.points):
        return []
    viewings = _viewings(gaze)
    in_order = np.lexsort((_sequence(gaze), viewings))
    paths = np.split(in_order, np.flatnonzero(np.diff(viewings[in_order])) + 1)

    def by_observer(rows: np.ndarray) -> tuple:
        observer = "" if gaze.observers is None else str(gaze.observers[rows[0]])
        return natural_order(observer), gaze.points[rows[0]].tolist()

    return sorted(paths, key=by_observer)


def _viewings(gaze: Gaze) -> np.ndarray:
    labels = gaze.viewing_labels
    if labels is None:
        return np.zeros(len(gaze.points), int)
    return np.unique(labels, return_inverse=True)[1]


def _sequence(gaze: Gaze) -> np.ndarray:
    sequence = gaze.sequence
    assert sequence is not None
    return sequence
