"""Finding the images on which a table may not show each viewing's fixations in their order.

Numbers that start again with each viewing leave no doubt. Times, a count that runs on, or the rows
alone can join two viewings or mix one up. That does not matter to maps, but it does to scanpaths.
"""

import numpy as np

from salbench.datasets.gaze.rows import Rows, split_by
from salbench.datasets.gaze.timing import lowest_of_each, ranks_within

_NO_VIEWINGS = "their numbers run on, and no observer or trial column parts the viewings"
_MIXED_UP = "their rows are mixed up, and no order column counts them from 1 in each viewing"
_SEEN_TWICE = "one observer's rows come in two parts; a trial column must part the viewings"
_TOO_CLOSE = (
    "their starts are too close together, like durations; title the column duration, or add an "
    "order column"
)
_SHORTEST_FIXATION = 50  # milliseconds
_MOST_EXCEPTIONS = 0.25  # as a share of the steps from one fixation to the next


def doubts_about_order(
    rows: Rows,
    viewings: np.ndarray,
    ranks: np.ndarray,
    *,
    is_unnumbered: np.ndarray,
    has_viewing: np.ndarray,
    starts: np.ndarray,
) -> dict[int, str]:
    """Return what is in doubt, by image. The arrays have an entry per row.

    `is_unnumbered` marks the rows without a number within their viewing. `starts` are in
    milliseconds, or NaN.
    """
    # A viewing of one fixation has no order to doubt, and no numbers that could be seen to count.
    is_unnumbered = is_unnumbered & (np.bincount(viewings)[viewings] > 1)
    if not is_unnumbered.any():
        return {}
    by_row = ranks_within(viewings, np.arange(len(viewings)))
    is_reordered = np.bincount(viewings, ranks != by_row)[viewings] > 0
    # A count that only follows the rows, as a data frame's index does, tells no more than they do.
    has_only_rows = np.isnan(starts) & (np.isnan(rows["order"]) | (not is_reordered.any()))
    doubts = {
        _SEEN_TWICE: _is_resumed(rows, viewings, ranks, trusts_rows=has_only_rows.all()),
        _TOO_CLOSE: is_reordered & _are_too_close(starts, viewings),
        _MIXED_UP: has_only_rows & _is_mixed_up(rows["image"], viewings, by_row),
        _NO_VIEWINGS: ~has_viewing & ~np.isnan(rows["order"]),
    }
    return {
        image: doubt
        for doubt, applies in doubts.items()
        for image in np.unique(rows["image"][applies & is_unnumbered]).tolist()
    }


def _is_resumed(
    rows: Rows, viewings: np.ndarray, ranks: np.ndarray, *, trusts_rows: bool
) -> np.ndarray:
    """Return which rows' viewings go on after another image, or after their clock went back."""
    recordings = split_by(split_by(rows["observer"], rows["trial"]), rows["block"])
    in_order = np.argsort(recordings, kind="stable")
    is_first = np.ones(len(viewings), bool)  # of a part
    is_first[1:] = (np.diff(viewings[in_order]) != 0) | (np.diff(ranks[in_order]) < 0)
    count = viewings.max() + 1
    is_scattered = is_first.sum() - count > _MOST_EXCEPTIONS * (len(viewings) - count)
    if is_scattered and not trusts_rows:  # sorted by something else, which its times put right
        return np.zeros(len(viewings), bool)
    # Rows that go step by step, through all the images, make parts of one row.
    is_part = np.diff(np.flatnonzero(is_first), append=len(viewings)) > int(is_scattered)
    return np.bincount(viewings[in_order][is_first], is_part)[viewings] > 1


def _are_too_close(starts: np.ndarray, viewings: np.ndarray) -> bool:
    """Return whether many fixations start sooner after the one before than any can."""
    in_time = np.lexsort((starts, viewings))
    steps = np.diff(starts[in_time])[np.diff(viewings[in_time]) == 0]
    return bool((steps < _SHORTEST_FIXATION).sum() > _MOST_EXCEPTIONS * len(steps))


def _is_mixed_up(images: np.ndarray, viewings: np.ndarray, by_row: np.ndarray) -> np.ndarray:
    """Return which rows' images go neither viewing by viewing, nor step by step."""
    in_order = np.argsort(images, kind="stable")
    own_images, places = images[in_order], np.empty_like(in_order)
    places[in_order] = np.arange(len(images))
    is_apart = places - lowest_of_each(places, viewings)[viewings] + 1 > by_row
    steps_back = (np.diff(by_row[in_order]) < 0) & (np.diff(own_images) == 0)
    return np.isin(images, images[is_apart]) & np.isin(images, own_images[1:][steps_back])
