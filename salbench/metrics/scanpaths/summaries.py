"""What is stored of an image's scanpaths, so that figures can be drawn from the results alone."""

from collections.abc import Mapping

import numpy as np

from salbench.metrics.scanpaths.catalogue import NEXT_FIXATION_METRICS
from salbench.metrics.scanpaths.truth import Scanpaths

# The edges of the bins of saccade length, as shares of the longer side. The last bin is open.
LENGTH_EDGES = np.linspace(0, 0.8, 33)
DIRECTIONS = 24  # bins, anticlockwise as one sees the image. The first is centred on rightwards.
SHOWN_SCANPATHS, SHOWN_FIXATIONS = 2, 20
LAST_NUMBER = 30  # later fixations count in the scores, but not in the scores by number


def summary_of(scanpaths: Scanpaths, whose: str) -> dict[str, np.ndarray]:
    """Return the first scanpaths, and counts of the saccades, under keys that start with `whose`.

    The shown points are shares of the image's sides. A saccade of no length has no direction.
    """
    shown = np.zeros((SHOWN_SCANPATHS, SHOWN_FIXATIONS, 2), np.float32)
    shown_lengths = np.zeros(SHOWN_SCANPATHS, np.int32)
    for index, path in enumerate(scanpaths.paths[:SHOWN_SCANPATHS]):
        start = path[:SHOWN_FIXATIONS]
        shown[index, : len(start)], shown_lengths[index] = start / scanpaths.shape[::-1], len(start)

    across, down = np.diff(scanpaths.points, axis=0)[scanpaths.numbers[1:] > 1].T
    lengths = np.hypot(across, down) / max(scanpaths.shape)
    turns = np.arctan2(-down, across)[lengths > 0] / (2 * np.pi)
    return {
        f"{whose}_shown_points": shown,
        f"{whose}_shown_lengths": shown_lengths,
        f"{whose}_shown_shape": np.array(scanpaths.shape, np.int32),
        f"{whose}_saccade_lengths": _counts(
            np.digitize(lengths, LENGTH_EDGES[1:-1]), len(LENGTH_EDGES) - 1
        ),
        f"{whose}_saccade_directions": _counts(
            np.rint(turns * DIRECTIONS).astype(int) % DIRECTIONS, DIRECTIONS
        ),
    }


def sums_by_number(values: Mapping[str, np.ndarray], numbers: np.ndarray) -> dict[str, np.ndarray]:
    """Return how many scored fixations have each number from 1, and each metric's sum for them."""
    sums = {
        f"{metric}_by_number": np.bincount(numbers - 1, each, LAST_NUMBER)[:LAST_NUMBER]
        for metric, each in values.items()
    }
    return sums | {"fixations_by_number": _counts(numbers - 1, LAST_NUMBER)[:LAST_NUMBER]}


def curves_of(statistics: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return a data set's arrays for the figures, from its images' stacked statistics.

    Shown scanpaths stay by image, and counts are added up. `METRIC_by_number` becomes a mean over
    the fixations of each number, or 0 where `fixations_by_number` is.
    """
    curves = {}
    for key, values in statistics.items():
        if "_saccade_" in key or key == "fixations_by_number":
            curves[key] = values.sum(axis=0)
        elif "_shown_" in key:
            curves[key] = values
    for key in (f"{metric}_by_number" for metric in NEXT_FIXATION_METRICS):
        if key in statistics:
            curves[key] = statistics[key].sum(axis=0) / curves["fixations_by_number"].clip(1)
    return curves


def curves_in_order(curves: Mapping[str, np.ndarray], places: np.ndarray) -> dict[str, np.ndarray]:
    """Return a data set's curves for its images in another order."""
    return {key: values[places] if "_shown_" in key else values for key, values in curves.items()}


def _counts(bins: np.ndarray, number_of_bins: int) -> np.ndarray:
    return np.bincount(bins, minlength=number_of_bins).astype(np.int32)
