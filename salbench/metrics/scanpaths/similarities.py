"""The measures that compare two scanpaths, each for every pair of a sample and an observer.

Each gives an array with a row for each predicted scanpath and a column for each observed one.
It is NaN where the measure is not defined. `docs/metrics.md` has the definitions.
"""

from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from salbench.errors import InputError
from salbench.metrics.fixations.blur import Shape
from salbench.metrics.scanpaths import kernels
from salbench.metrics.scanpaths.clusters import cluster_centers, nearest
from salbench.metrics.scanpaths.protocols import Grid, ScanpathProtocol
from salbench.metrics.scanpaths.truth import Scanpaths

_FEWEST_FOR_MULTIMATCH = 3
_MOST_PAIRS_OF_FIXATIONS = 10**8  # on one image
_MOST_REPEATS = 20_000  # of cells in a scanpath: 1000 s, at 50 ms each


class Similarities:
    """Predicted against observed scanpaths on one image. Neither may be empty."""

    def __init__(
        self, predicted: Scanpaths, observed: Scanpaths, protocol: ScanpathProtocol
    ) -> None:
        if len(predicted.points) * len(observed.points) > _MOST_PAIRS_OF_FIXATIONS:
            raise InputError(
                f"{len(predicted.points):,} fixations against {len(observed.points):,} on one "
                f"image are past the limit of {_MOST_PAIRS_OF_FIXATIONS:,} pairs"
            )
        self._protocol, self._shape = protocol, observed.shape
        self._frame: Shape = protocol.frame[::-1] if protocol.frame else observed.shape
        self._as_given = self._padded = _Pairs(predicted, observed)
        if protocol.short_scanpaths == "padded":
            self._padded = _Pairs(
                predicted.padded(_FEWEST_FOR_MULTIMATCH, self._frame),
                observed.padded(_FEWEST_FOR_MULTIMATCH, self._frame),
            )

    def of(self, metric: str) -> np.ndarray:
        """Return a metric's value for each pair."""
        if metric.startswith("multimatch_"):
            values = self._multimatch(metric.removeprefix("multimatch_"))
        else:
            values = getattr(self, f"_{metric}")()
        return values.reshape(len(self._as_given.predicted), len(self._as_given.observed))

    def _multimatch(self, aspect: str) -> np.ndarray:
        """Return 1 minus the median difference between the aligned saccades."""
        pairs, diagonal = self._padded, np.hypot(*self._shape)
        first, second, is_step = self._aligned_saccades
        saccades = pairs.saccades
        if aspect == "vector":
            differences = np.abs(saccades[first] - saccades[second]) / (2 * diagonal)
        elif aspect == "direction":
            angles = np.angle(saccades)
            turns = np.abs(angles[first] - angles[second]) / np.pi
            differences = np.minimum(turns, 2 - turns)
        elif aspect == "length":
            lengths = np.abs(saccades)
            differences = np.abs(lengths[first] - lengths[second]) / diagonal
        elif aspect == "position":
            differences = np.abs(pairs.places[first] - pairs.places[second]) / diagonal
        else:
            ours, theirs = pairs.durations[first], pairs.durations[second]
            longer = np.maximum(ours, theirs)
            differences = np.abs(ours - theirs) / np.where(longer > 0, longer, 1)
        is_defined = pairs.for_both(pairs.lengths >= _FEWEST_FOR_MULTIMATCH)
        if aspect == "duration":
            is_defined &= pairs.for_both(pairs.has_durations)
        return np.where(is_defined, 1 - _medians(differences, is_step), np.nan)

    @cached_property
    def _aligned_saccades(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The two saccades at each step of each pair's alignment, and which steps there are."""
        pairs = self._padded
        vectors = np.column_stack([pairs.saccades.real, pairs.saccades.imag])
        _, routes = _warp(vectors, pairs.spans(pairs.starts, pairs.lengths - 1))
        return routes[..., 0], routes[..., 1], routes[..., 0] >= 0

    def _scanmatch(self) -> np.ndarray:
        return self._scanmatch_of(np.ones(len(self._padded.points), np.int64))

    def _scanmatch_duration(self) -> np.ndarray:
        pairs = self._padded
        repeats = np.rint(np.nan_to_num(pairs.durations) / self._protocol.scanmatch_milliseconds)
        if np.add.reduceat(repeats, pairs.starts).max() > _MOST_REPEATS:
            limit = _MOST_REPEATS * self._protocol.scanmatch_milliseconds / 1000
            raise InputError(
                f"a scanpath lasts past scanmatch_duration's limit of {limit:,g} s; are the "
                "durations in milliseconds?"
            )
        scores = self._scanmatch_of(repeats.astype(np.int64))
        return np.where(pairs.for_both(pairs.has_durations), scores, np.nan)

    def _scanmatch_of(self, repeats: np.ndarray) -> np.ndarray:
        """Return ScanMatch, with each fixation's cell repeated so many times."""
        pairs, threshold = self._padded, self._protocol.scanmatch_threshold
        cells, symbols = _cells(pairs.points, self._shape, self._protocol.scanmatch_grid)
        lengths = np.add.reduceat(repeats, pairs.starts)
        spans = pairs.spans(np.cumsum(lengths) - lengths, lengths)
        rewards = _align(np.repeat(symbols, repeats), spans, threshold - cdist(cells, cells), gap=0)
        return _over_the_longer(rewards / threshold, spans)

    def _edit_distance(self) -> np.ndarray:
        pairs = self._as_given
        cells, symbols = _cells(pairs.points, self._shape, self._protocol.edit_grid)
        spans = pairs.spans(pairs.starts, pairs.lengths)
        return np.abs(_align(symbols, spans, np.eye(len(cells)) - 1, gap=-1))

    def _stde(self) -> np.ndarray:
        pairs = self._as_given
        spans = pairs.spans(pairs.starts, pairs.lengths)
        table, scores = np.zeros((pairs.lengths.max() + 1,) * 2), np.empty(len(spans))
        kernels.embed(pairs.points / max(self._shape), spans, table, scores)
        return scores

    def _dtw(self) -> np.ndarray:
        pairs = self._as_given
        return _warp(pairs.points, pairs.spans(pairs.starts, pairs.lengths))[0]

    def _sequence_score(self) -> np.ndarray:
        pairs = self._padded
        centers = cluster_centers(pairs.observed, self._frame)
        points = [each.points_in(self._frame) for each in (pairs.predicted, pairs.observed)]
        symbols = nearest(np.concatenate(points), centers)
        spans = pairs.spans(pairs.starts, pairs.lengths.clip(0, self._protocol.longest_sequence))
        return _over_the_longer(_align(symbols, spans, np.eye(len(centers)), gap=0), spans)


class _Pairs:
    """The predicted scanpaths and then the observed ones, in the flat arrays that kernels take."""

    def __init__(self, predicted: Scanpaths, observed: Scanpaths) -> None:
        self.predicted, self.observed = predicted, observed
        self.points = np.concatenate([predicted.points, observed.points])
        self.lengths = np.concatenate([predicted.lengths, observed.lengths])
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.durations = np.concatenate([_durations(predicted), _durations(observed)])
        self.has_durations = ~np.logical_or.reduceat(np.isnan(self.durations), self.starts)
        self.places = self.points[:, 0] + 1j * self.points[:, 1]
        # The one from a scanpath's last fixation only keeps the indices in step, and is not used.
        self.saccades = np.roll(self.places, -1) - self.places
        self._first, second = np.divmod(np.arange(len(predicted) * len(observed)), len(observed))
        self._second = second + len(predicted)

    def spans(self, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return the kernels' `pairs`, given where each scanpath's sequence lies."""
        first, second = self._first, self._second
        return np.column_stack([starts[first], lengths[first], starts[second], lengths[second]])

    def for_both(self, flags: np.ndarray) -> np.ndarray:
        """Return whether both scanpaths of each pair have their flag set."""
        return flags[self._first] & flags[self._second]


def _durations(scanpaths: Scanpaths) -> np.ndarray:
    if scanpaths.durations is None:
        return np.full(len(scanpaths.points), np.nan)
    return scanpaths.durations


def _cells(points: np.ndarray, shape: Shape, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Return the column and row of each fixated cell, and each point's index among those cells."""
    places = np.minimum((points * grid / shape[::-1]).astype(np.int64), np.subtract(grid, 1))
    numbers, symbols = np.unique(places[:, 0] * grid[1] + places[:, 1], return_inverse=True)
    return np.column_stack(np.divmod(numbers, grid[1])), symbols


def _warp(points: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's least sum of distances, and its aligned indices followed by -1s."""
    rows, columns = spans[:, 1].max(), spans[:, 3].max()
    table = np.full((rows + 1, columns + 1), np.inf)
    table[0, 0] = 0
    costs, routes = np.empty(len(spans)), np.full((len(spans), rows + columns + 1, 2), -1, np.int32)
    kernels.warp(points, spans, table, costs, routes)
    return costs, routes


def _align(symbols: np.ndarray, spans: np.ndarray, rewards: np.ndarray, gap: float) -> np.ndarray:
    row, scores = np.empty(spans[:, 3].max() + 1), np.empty(len(spans))
    kernels.align(symbols, spans, rewards, float(gap), row, scores)
    return scores


def _over_the_longer(scores: np.ndarray, spans: np.ndarray) -> np.ndarray:
    longer = np.maximum(spans[:, 1], spans[:, 3])
    return scores / np.where(longer > 0, longer, np.nan)


def _medians(values: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
    """Return the median of the counted values in each row, many times faster than `nanmedian`."""
    ordered = np.sort(np.where(is_counted, values, np.inf))
    rows, counts = np.arange(len(values)), is_counted.sum(axis=1)
    return (ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2
