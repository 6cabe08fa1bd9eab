"""Fixations from a matrix that marks the fixated pixels."""

from pathlib import Path

import numpy as np

from salbench.datasets.formats.pixels import coloured_share, read_pixels, to_255, to_grey
from salbench.datasets.gaze.recording import Gaze
from salbench.datasets.options import Channel
from salbench.errors import InputError

MAX_COUNT = 32  # of fixations on one pixel; higher values are grey levels
MAX_POINTS = 4_000_000  # on one image
_ADVICE = "fixations are single bright pixels on black; for blurred maps, pass --densities"


def read_point_map(path: str | Path, channel: Channel | None = None) -> Gaze:
    values = read_pixels(path, channel=channel).values
    if values.ndim == 3:
        values = values.max(axis=2) if coloured_share(values) > 0.25 else to_grey(values)
    return points_of(values, path)


def points_of(matrix: np.ndarray, path: str | Path) -> Gaze:
    """Return the fixations that a matrix marks.

    The matrix is binary, or counts the fixations on each pixel, or is a JPEG of a binary one.
    """
    height, width = matrix.shape
    if matrix.dtype.kind in "if" and not (matrix.min() >= 0 and np.isfinite(matrix.max())):
        raise InputError(f"{path} has negative, infinite or missing values; {_ADVICE}")
    _check_count(int(np.count_nonzero(matrix)), path)
    marked = np.flatnonzero(matrix.ravel() > 0)
    levels = matrix.ravel()[marked]
    counts = np.ones(len(marked), int)
    if len(marked) and levels.min() < levels.max():
        if levels.max() <= MAX_COUNT and not (levels % 1).any():
            counts = levels.astype(int)
            _check_count(counts.sum(), path)
        else:
            grey = to_255(levels)
            marked, counts = marked[grey > 127], counts[grey > 127]
            # JPEG blurs a point's value a little; a density has more middle greys than bright ones.
            if not len(marked) or np.count_nonzero((grey > 64) & (grey < 192)) > len(marked) / 2:
                raise InputError(f"{path} is a blurred map; {_ADVICE}")
    if _forms_regions(marked, width):
        raise InputError(
            f"{path} marks regions, like a thresholded density; fixations are single bright "
            "pixels on black. Give the points, or the density before the threshold as --densities"
        )
    rows, columns = np.divmod(np.repeat(marked, counts), width)
    return Gaze(np.column_stack([columns, rows]), (height, width))


def _check_count(points: int, path: str | Path) -> None:
    if points > MAX_POINTS:
        raise InputError(f"{path} is past the limit of {MAX_POINTS:,} points; {_ADVICE}")


def _forms_regions(marked: np.ndarray, width: int) -> bool:
    """Return whether most pixels lie in a filled square of four. The trail of a mouse does not."""
    square = np.array([0, 1, width, width + 1])
    corners = marked[:, None] + square
    places = np.searchsorted(marked, corners).clip(max=len(marked) - 1)
    filled = corners[(marked[places] == corners).all(axis=1)]
    return len(marked) > len(square) and len(np.unique(filled)) > 0.75 * len(marked)
