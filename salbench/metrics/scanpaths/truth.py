"""The scanpaths on one image, whether people or a model made them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from salbench.errors import InputError
from salbench.metrics.fixations.blur import Shape
from salbench.metrics.fixations.truth import checked_points

MOST_FIXATIONS = 1000  # in one scanpath. STDE's time grows with the cube of this.


class Scanpaths:
    """One image's scanpaths.

    Each of `paths` is (n, 2) x and y, counted from 0 and with their fractions; `shape` is height
    and width. `durations` has each path's milliseconds, with NaN where one is not known. `chosen`
    has each path's flags for the fixations to score: the others are only history. Paths without
    fixations are dropped.

    `points`, `durations`, `chosen` and `numbers` hold all the fixations, path after path.
    """

    def __init__(
        self,
        paths: Sequence[Any],
        shape: Sequence[int],
        *,
        durations: Sequence[Any] | None = None,
        chosen: Sequence[Any] | None = None,
    ) -> None:
        self.shape: Shape = (int(shape[0]), int(shape[1]))
        checked = [checked_points(path, self.shape, "fixations") for path in paths]
        lengths = [len(path) for path in checked]
        if max(lengths, default=0) > MOST_FIXATIONS:
            raise InputError(
                f"a scanpath of {max(lengths):,} fixations is past the limit of {MOST_FIXATIONS:,}"
            )
        self.points = np.concatenate([np.empty((0, 2)), *checked])
        self.lengths = np.array([length for length in lengths if length], np.int64)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.chosen = np.ones(len(self.points), bool)
        if chosen is not None:
            self.chosen = _joined(chosen, lengths, "flags").astype(bool)
        self.durations = None if durations is None else _checked_durations(durations, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    @cached_property
    def paths(self) -> list[np.ndarray]:
        return self.split(self.points)

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each fixation's place in its scanpath, from 1."""
        return np.arange(len(self.points)) - np.repeat(self.starts, self.lengths) + 1

    @cached_property
    def scored_part(self) -> "Scanpaths":
        """The scanpaths that the chosen fixations make by themselves."""
        if self.chosen.all():
            return self
        flags = self.split(self.chosen)

        def kept(values: np.ndarray) -> list[np.ndarray]:
            return [part[keep] for part, keep in zip(self.split(values), flags, strict=True)]

        durations = None if self.durations is None else kept(self.durations)
        return Scanpaths(kept(self.points), self.shape, durations=durations)

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Cut an array with an entry for each fixation into one array for each scanpath."""
        return np.split(values, self.starts[1:]) if len(self) else []

    def points_in(self, shape: Shape) -> np.ndarray:
        """Return the points as they would lie in the image, stretched to another shape."""
        if shape == self.shape:
            return self.points
        size = np.array(shape[::-1], float)
        # Rounding could carry a point at the very edge out of the image.
        return np.minimum(self.points / self.shape[::-1] * size, np.nextafter(size, 0))

    def stretched_to(self, shape: Shape) -> "Scanpaths":
        """Return the same scanpaths on an image of another shape."""
        return self._moved(self.points_in(shape), shape, self.durations)

    def staring_at_center(self) -> "Scanpaths":
        """Return scanpaths of these lengths that stay at the centre, for the median duration."""
        points = np.tile(center_of(self.shape), (len(self.points), 1))
        durations = None
        if self.durations is not None and not np.isnan(self.durations).all():
            durations = np.full(len(points), np.nanmedian(self.durations))
        return self._moved(points, self.shape, durations)

    def padded(self, length: int, frame: Shape) -> "Scanpaths":
        """Return them filled up to a length with fixations of 1 ms, at (1, 1) in `frame`."""
        if (self.lengths >= length).all():
            return self
        corner = np.array(self.shape[::-1]) / np.maximum(frame[::-1], 2)

        def filled(values: np.ndarray, filler: Any) -> list[list[Any]]:
            return [[*part, *[filler] * (length - len(part))] for part in self.split(values)]

        durations = None if self.durations is None else filled(self.durations, 1.0)
        return Scanpaths(filled(self.points, corner), self.shape, durations=durations)

    def _moved(self, points: np.ndarray, shape: Shape, durations: np.ndarray | None) -> "Scanpaths":
        return Scanpaths(
            self.split(points),
            shape,
            durations=None if durations is None else self.split(durations),
            chosen=self.split(self.chosen),
        )


def center_of(shape: Shape) -> np.ndarray:
    """Return x and y of an image's centre."""
    return np.array(shape[::-1]) / 2


def _joined(parts: Sequence[Any], lengths: list[int], what: str) -> np.ndarray:
    arrays = [np.asarray(part, dtype=float) for part in parts]
    if [array.shape for array in arrays] != [(length,) for length in lengths]:
        raise InputError(f"each scanpath needs as many {what} as it has fixations")
    return np.concatenate([np.empty(0), *arrays])


def _checked_durations(parts: Sequence[Any], lengths: list[int]) -> np.ndarray:
    """Return all the durations in one array."""
    durations = _joined(parts, lengths, "durations")
    if (durations < 0).any() or np.isinf(durations).any():
        raise InputError("the durations of fixations must be finite, and not negative")
    return durations
