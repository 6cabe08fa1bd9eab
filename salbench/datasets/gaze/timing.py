"""Each fixation's place in its viewing: its rank, and its start in milliseconds."""

import math

import numpy as np

from salbench.datasets.gaze.headers import Header
from salbench.datasets.gaze.rows import Rows, first_rows

# Fixations last from 50 ms to a few seconds, which tells seconds and microseconds from them.
_SECONDS_BELOW, _MICROSECONDS_ABOVE = 10, 20_000
_LATEST_FIRST_FIXATION = 2000  # milliseconds; later, and the clock did not start with the image


class Clock:
    """The units of a table's times, and whether they start again with each image."""

    def __init__(self, rows: Rows, viewings: np.ndarray, header: Header) -> None:
        self.rows, self.viewings = rows, viewings
        self.first_starts = lowest_of_each(rows["start"], viewings)
        in_time = np.lexsort((rows["start"], viewings))
        steps = np.diff(rows["start"][in_time])[np.diff(viewings[in_time]) == 0]
        self.duration_unit = header.milliseconds("duration") or _unit(rows["duration"])
        inferred = _unit(steps) if len(steps) else self.duration_unit
        self.start_unit = header.milliseconds("start") or inferred
        self.runs_on = _median(self.first_starts) * self.start_unit > _LATEST_FIRST_FIXATION

    def durations(self) -> np.ndarray:
        return self.rows["duration"] * self.duration_unit

    def starts(self) -> np.ndarray:
        """Return the milliseconds from the start of each fixation's viewing."""
        stated = self.rows["onset"][first_rows(self.viewings)]
        otherwise = self.first_starts[self.viewings] if self.runs_on else 0
        onsets = np.where(np.isnan(stated), otherwise, stated)
        return (self.rows["start"] - onsets) * self.start_unit


def ranks_within(viewings: np.ndarray, sequence: np.ndarray) -> np.ndarray:
    """Rank the values of each viewing from 1. Equal values share a rank."""
    in_order = np.lexsort((sequence, viewings))
    is_new = np.ones(len(viewings), bool)
    is_new[1:] = (np.diff(viewings[in_order]) != 0) | (np.diff(sequence[in_order]) != 0)
    overall = np.empty(len(viewings), int)
    overall[in_order] = np.cumsum(is_new)
    return overall - lowest_of_each(overall, viewings).astype(int)[viewings] + 1


def lowest_of_each(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the lowest value in each group, or NaN if it has none. Groups are numbered from 0."""
    lowest = np.full(groups.max(initial=-1) + 1, np.nan)
    np.fmin.at(lowest, groups, values.astype(float))
    return lowest


def highest_of_each(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return -lowest_of_each(-values, groups)


def _unit(spans: np.ndarray) -> float:
    """Return the milliseconds in one unit of these spans."""
    usual = _median(spans)
    if usual < _SECONDS_BELOW:
        return 1000
    if usual > _MICROSECONDS_ABOVE:
        return 0.001
    return 1


def _median(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else math.nan
