"""A label image as its horizontal runs, which are some fifteen times fewer than its pixels."""

from typing import NamedTuple

import numpy as np


class Runs(NamedTuple):
    """The runs of a label image, in raster order. No run passes the end of a row."""

    starts: np.ndarray  # in the flattened image
    lengths: np.ndarray
    labels: np.ndarray


def runs(labels: np.ndarray) -> Runs:
    flat = labels.ravel()
    is_start = np.empty(flat.size + 1, bool)
    np.not_equal(flat[1:], flat[:-1], out=is_start[1:-1])
    is_start[:: labels.shape[1]] = True
    bounds = np.flatnonzero(is_start)
    return Runs(bounds[:-1], bounds[1:] - bounds[:-1], flat.take(bounds[:-1]))
