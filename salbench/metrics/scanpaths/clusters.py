"""The clusters of the sequence score: a mean shift of all the observers' fixations on an image.

The mean shift has a flat kernel, as in Comaniciu and Meer, PAMI 2002, and gives the clusters of
scikit-learn's. The bandwidth is chosen as in ScanDiff.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.spatial.distance import cdist

from salbench.compiling import kernel
from salbench.errors import InputError
from salbench.metrics.fixations.blur import Shape
from salbench.metrics.scanpaths.truth import Scanpaths

MOST_POINTS = 10_000  # on one image. The time grows with the square of this.
_FACTORS = (0.2, 0.5, 0.8, 1.0, 1.2, 1.5, 1.8)  # of the estimated bandwidth
_NEIGHBOURS = 0.3  # the share of the points that the estimated bandwidth reaches
_SMALLEST_MOVE = 1e-3  # of the bandwidth
_MOST_MOVES = 301
_ROWS_AT_ONCE = 500


def cluster_centers(observed: Scanpaths, frame: Shape) -> np.ndarray:
    """Return (k, 2) x and y of the clusters, in an image stretched to the shape `frame`."""
    if len(observed.points) > MOST_POINTS:
        raise InputError(
            f"the sequence score clusters at most {MOST_POINTS:,} fixations on an image, not "
            f"{len(observed.points):,}; leave it out of the metrics"
        )
    # Every method on this image asks for the same clusters.
    return _best_centers(observed.points_in(frame).tobytes(), observed.numbers.tobytes())


@lru_cache(maxsize=4)
def _best_centers(point_bytes: bytes, number_bytes: bytes) -> np.ndarray:
    """Return the centres under the bandwidth that parts the saccades best.

    Its merit is the saccades between clusters less those within one, over the number of clusters.
    """
    points = np.frombuffer(point_bytes).reshape(-1, 2)
    is_saccade = np.frombuffer(number_bytes, np.int64)[1:] > 1

    def merit(centers: np.ndarray) -> float:
        changes = np.diff(nearest(points, centers))[is_saccade] != 0
        return (changes.sum() - (~changes).sum()) / len(centers)

    bandwidth = estimated_bandwidth(points)
    return max((mean_shift(points, factor * bandwidth) for factor in _FACTORS), key=merit)


def nearest(points: np.ndarray, centers: np.ndarray) -> np.ndarray:
    """Return the index of the centre that is nearest to each point."""
    return cdist(points, centers, "sqeuclidean").argmin(axis=1)


def estimated_bandwidth(points: np.ndarray) -> float:
    """Return the mean distance within which a point has 30 % of the points, itself included."""
    rank = max(int(len(points) * _NEIGHBOURS), 1) - 1
    total = 0.0
    for start in range(0, len(points), _ROWS_AT_ONCE):
        distances = cdist(points[start : start + _ROWS_AT_ONCE], points)
        total += np.partition(distances, rank)[:, rank].sum()
    return total / len(points)


def mean_shift(points: np.ndarray, bandwidth: float) -> np.ndarray:
    """Return the modes that the points climb to, the most crowded first.

    A mode within the bandwidth of a more crowded one is dropped.
    """
    modes, crowds = np.array(points, dtype=float, order="C"), np.zeros(len(points))
    _climb(modes[:, 0].copy(), modes[:, 1].copy(), float(bandwidth), modes, crowds)
    modes = modes[np.lexsort((modes[:, 1], modes[:, 0], crowds))[::-1]]
    kept = []
    while len(modes):
        kept.append(modes[0])
        modes = modes[((modes - modes[0]) ** 2).sum(axis=1) > bandwidth**2]
    return np.array(kept)


@kernel(fastmath={"reassoc"})
def _climb(
    xs: np.ndarray, ys: np.ndarray, bandwidth: float, modes: np.ndarray, crowds: np.ndarray
) -> None:
    """Move each of `modes` to the mean of the points around it, until it rests."""
    for seed in range(len(modes)):
        x, y = modes[seed, 0], modes[seed, 1]
        for _ in range(_MOST_MOVES):
            sum_x = sum_y = count = 0.0
            for i in range(len(xs)):
                across, down = xs[i] - x, ys[i] - y
                is_near = 1.0 if across * across + down * down <= bandwidth * bandwidth else 0.0
                sum_x += is_near * xs[i]
                sum_y += is_near * ys[i]
                count += is_near
            if count == 0:  # with a bandwidth of 0, rounding can leave a mean beside its points
                break
            across, down = sum_x / count - x, sum_y / count - y
            x, y, crowds[seed] = sum_x / count, sum_y / count, count
            if math.sqrt(across * across + down * down) <= _SMALLEST_MOVE * bandwidth:
                break
        modes[seed, 0], modes[seed, 1] = x, y
