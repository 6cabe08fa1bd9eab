"""Tests of the fixations themselves, which notice a misread file whatever tracker it came from.

Each stops with the likely cause and its option. `--accept` turns one off.
"""

from collections.abc import Mapping

import numpy as np

from salbench.datasets.gaze.recording import Gaze
from salbench.datasets.gaze.trackers import NO_DETECTION
from salbench.errors import InputError

# Even a slow tracker takes this many samples in a second.
_FEWEST_SAMPLES = 20
_MOST_FIXATIONS = 600  # that are likely in one viewing, since they take three minutes
# A saccade crosses a good part of what an observer looks at, and a step between samples does not.
# These are shares of the usual distance between two rows, by what the rows' times suggest.
_SAMPLE_STEPS = {"fixations": 0.07, "nothing": 0.2, "samples": 0.45}
# Rows may take turns between two eyes, or between observers whom the table does not name.
_EYES, _UNNAMED_OBSERVERS = 2, 30
_ROWS_TO_TEST = 3000  # of a viewing
_TINY_STEP = 0.004  # of the image's diagonal
_VIEWINGS_TO_TEST = 200
_FEWEST_ON_ONE_POINT = 3


class DoubtfulFixationsError(InputError):
    """The fixations could be read, but do not look like fixations on these images."""


def refuse_samples(images: Mapping[str, Gaze], source: str) -> None:
    """Stop if the rows look like gaze samples. The points are in the images' pixels."""
    viewings = _some_viewings(images)
    long_ones = [each for each in viewings if len(each.points) >= _FEWEST_SAMPLES]
    in_samples = sum(len(each.points) for each in long_ones if _is_samples(each))
    if in_samples > sum(len(each.points) for each in viewings) / 2:
        raise DoubtfulFixationsError(
            f"{source}: the rows look like gaze samples, since each follows closely on the one "
            f"before, and {NO_DETECTION}; export the tracker's fixations (its fixation report or "
            "events), or pass --accept samples to score every row"
        )


def crowded_point(
    read: Mapping[str, Gaze], placed: Mapping[str, Gaze], fewest: int = _FEWEST_ON_ONE_POINT
) -> tuple[np.ndarray, int] | None:
    """Return a point that far too many fixations share, as the file writes it, and their number."""
    points = _points_that_may_be_lost(read, placed)
    distinct, counts = np.unique(points, return_counts=True)
    # Fixations share pixels by chance too, and the fifth most common point shows how often.
    by_chance = np.sort(counts)[-5] if len(counts) >= 5 else 1
    is_crowded = counts >= max(5 * by_chance, fewest, len(points) / 200)
    # Files that count from 1 have their 0,0 at -1,-1 by now.
    is_crowded |= np.isin(distinct, [0, -1 - 1j]) & (counts >= max(3 * by_chance, fewest))
    if not is_crowded.any():
        return None
    most = np.argmax(np.where(is_crowded, counts, 0))
    return np.array([distinct[most].real, distinct[most].imag]), int(counts[most])


def refuse_crowded_point(
    read: Mapping[str, Gaze],
    placed: Mapping[str, Gaze],
    lost: str | None,
    source: str,
    *,
    are_maps: bool,
) -> None:
    """Stop if many fixations share one point. `lost` are the points that are dropped already."""
    # A binary map has a point once, however often the gaze was lost, so most maps must have it.
    fewest = max(_FEWEST_ON_ONE_POINT, len(read) // 2 if are_maps else 0)
    if found := crowded_point(read, placed, fewest):
        (x, y), count = found
        point = f"{x + 0:.15g},{y + 0:.15g}"  # adding 0 turns -0 into 0
        option = f"{lost},{point}" if lost else point
        # A separate word that starts with a minus would be taken for an option.
        option = f"={option}" if option.startswith("-") else f" {option}"
        raise DoubtfulFixationsError(
            f"{source}: {count} fixations lie exactly at {point}, as trackers mark lost gaze; pass "
            f"--lost-gaze{option} to drop them, or --accept one-point if they are real"
        )


def _points_that_may_be_lost(read: Mapping[str, Gaze], placed: Mapping[str, Gaze]) -> np.ndarray:
    """Return the points that could stand for lost gaze, as complex numbers x + iy.

    First fixations are left out, since an experiment often forces them onto a cross. So are the
    traces of a mouse, which is never lost. Complex numbers sort much faster than rows of two.
    """
    names = [name for name in read if len(read[name].points) and not read[name].is_traced]
    if not names:
        return np.empty(0, complex)
    points = np.concatenate([read[name].points @ np.array([1, 1j]) for name in names])
    is_first = np.concatenate([_is_first(read[name]) for name in names])
    shares = np.concatenate([placed[name].points / placed[name].frame[::-1] for name in names])
    firsts, counts = np.unique(points[is_first], return_counts=True)
    is_forced = np.isin(points, firsts[counts >= 0.8 * is_first.sum()])

    has_order = read[names[0]].order is not None
    is_exempt = is_first & ((is_forced & has_order) | (points != 0))
    # The rows' order may hide which are first. Then the cross is known by its usual place.
    if all(_lacks_true_order(read[name]) for name in names[:_VIEWINGS_TO_TEST]):
        is_exempt |= _is_central(shares) & (is_forced | (points != 0))
    return points[~is_exempt]


def _is_first(gaze: Gaze) -> np.ndarray:
    order = gaze.sequence
    return np.arange(len(gaze.points)) == 0 if order is None else order == 1


def _lacks_true_order(gaze: Gaze) -> bool:
    """Return whether the order is unknown, or the rows are sorted by a value."""
    if gaze.order is None or gaze.viewings is None:
        return gaze.order is None
    gaze = gaze.where(np.argsort(gaze.viewings, kind="stable"))
    assert gaze.viewings is not None
    values = np.column_stack([gaze.points, *([] if gaze.duration is None else [gaze.duration])])
    return _is_sorted(np.diff(values, axis=0)[np.diff(gaze.viewings) == 0])


def _is_sorted(steps: np.ndarray) -> bool:
    """Return whether some column's steps all go one way, and are not all 0."""
    rises, falls = (steps > 0).any(axis=0), (steps < 0).any(axis=0)
    return bool((rises != falls).any())


def _is_central(shares: np.ndarray) -> np.ndarray:
    return np.asarray((np.abs(shares - 0.5) < 0.01).all(axis=1))


def _some_viewings(images: Mapping[str, Gaze]) -> list[Gaze]:
    """Return viewings from all over the data. Without observers, an image's rows count as one."""
    seen = [gaze for gaze in images.values() if len(gaze.points) and not gaze.is_traced]
    viewings = []
    for index, gaze in enumerate(seen[:: 1 + len(seen) // _VIEWINGS_TO_TEST]):
        labels = gaze.viewing_labels
        if labels is None:
            viewings.append(gaze)
            continue
        distinct = np.unique(labels)
        count = min(len(distinct), 1 + _VIEWINGS_TO_TEST // len(seen))
        viewings += [gaze.where(labels == each) for each in np.roll(distinct, -index)[:count]]
    return viewings


def _is_samples(viewing: Gaze) -> bool:
    """Return whether a viewing's rows are gaze samples, judged by their rate and their steps."""
    viewing = viewing.where(np.arange(min(len(viewing.points), _ROWS_TO_TEST)))
    is_one_person, suggested = viewing.observers is not None, "nothing"
    if viewing.start is not None:
        intervals = np.abs(np.diff(viewing.start))
        usual = np.median(intervals)
        is_regular = np.mean(np.abs(intervals - usual) < 0.15 * usual) > 0.8
        # Samples 4 ms apart are read as 4 s apart, since the unit is inferred as for fixations.
        if is_regular and not 60 < usual < 1500:
            return True
        if is_one_person and usual < 120:
            suggested = "samples"
        elif 120 <= usual < 1500 and not is_regular:
            suggested = "fixations"
    if is_one_person and len(viewing.points) > _MOST_FIXATIONS:
        suggested = "samples"
    if viewing.duration is not None and 60 < np.median(viewing.duration) < 1500:
        # Samples repeat their fixation's duration, or count it up.
        has_own_durations = np.mean(np.diff(viewing.duration) < 0) > 0.3
        suggested = "fixations" if has_own_durations else suggested

    turns = _EYES
    if not is_one_person:
        turns = max(_EYES, min(_UNNAMED_OBSERVERS, len(viewing.points) // 60))
    limit = _SAMPLE_STEPS[suggested]
    return any(_moves_in_small_steps(viewing, lag, limit) for lag in range(1, turns + 1))


def _moves_in_small_steps(viewing: Gaze, lag: int, limit: float) -> bool:
    """Return whether each row lies close to the one that is `lag` rows before it."""
    points = viewing.points
    steps = points[lag:] - points[:-lag]
    if _is_sorted(steps) or not steps.any():
        return False  # the rows are not in the order of time
    usual_step = np.median(np.abs(steps), axis=0)
    if np.hypot(*usual_step) < _TINY_STEP * np.hypot(*viewing.frame):
        return True
    if abs(np.sign(steps[:, 0]).mean()) > 0.5:
        return False  # a reader's short saccades go one way, and noise goes both ways
    usual_distance = np.median(np.abs(points - np.roll(points, len(points) // 3, axis=0)), axis=0)
    return bool((usual_step < limit * usual_distance).all())
