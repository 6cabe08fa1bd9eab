"""SLIC superpixels, and statistics of the regions of any label image.

A label image is (H, W) int32 and uses every number from 0 to its maximum.

Achanta et al., "SLIC superpixels compared to state-of-the-art superpixel methods", TPAMI 2012.
"""

import numpy as np

from salbench.algorithms.parts.colours.colour import lab_planes
from salbench.algorithms.parts.regions.local_k_means import regions_around
from salbench.algorithms.parts.regions.runs import runs
from salbench.compiling import kernel

ROUNDS = 10
# Sums visit this many parts of the image in turn, so that an addition seldom waits for the last.
STRIPES = 8


def slic(image: np.ndarray, count: int, *, compactness: float = 20) -> np.ndarray:
    """Return about `count` superpixels of a uint8 RGB image, numbered in raster order."""
    return slic_on_lab(lab_planes(image), count, compactness=compactness)


def slic_on_lab(
    colours: np.ndarray, count: int, *, compactness: float = 20, centred: bool = False
) -> np.ndarray:
    """Do `slic` on the result of `lab_planes`, so that one conversion serves several calls.

    `centred` seeds lie in the middle of equal cells, as in the program of Zhu et al. (2014).
    """
    height, width = colours.shape[1:]
    step = max(2, int(np.sqrt(height * width / count) + 0.5))
    seeds = _seeds(height, step, centred), _seeds(width, step, centred)
    rows, columns = np.meshgrid(*seeds, indexing="ij")
    centres = np.dstack([*colours[:, rows.astype(int), columns.astype(int)], rows, columns])
    return regions_around(
        colours,
        centres.reshape(-1, 5),
        reach=step,
        colour_per_pixel=compactness / step,
        rounds=ROUNDS,
        fragment=step * step // 4,
    )


def areas(labels: np.ndarray) -> np.ndarray:
    """Return the number of pixels in each region."""
    _, lengths, owners = runs(labels)
    return np.bincount(owners, lengths).astype(np.int64)


def centroids(labels: np.ndarray) -> np.ndarray:
    """Return the mean (row, column) of each region, counted from 0."""
    starts, lengths, owners = runs(labels)
    rows = starts // labels.shape[1]
    middles = starts - rows * labels.shape[1] + (lengths - 1) / 2
    totals = [np.bincount(owners, lengths * position) for position in (rows, middles)]
    return np.column_stack(totals) / np.bincount(owners, lengths)[:, None]


def means(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return each region's float64 mean: (N,) of an (H, W) array, or (N, C) of an (H, W, C)."""
    totals = _sums_after_areas(labels, values, labels.max() + 1)
    return (totals[:, 1:] / totals[:, :1]).reshape(-1, *values.shape[2:])


def sums(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the float64 sum of an (H, W) array in each region."""
    return _sums_after_areas(labels, values, labels.max() + 1)[:, 1]


def histograms(
    labels: np.ndarray, bins: np.ndarray, count: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Count each region's pixels in each bin, or sum their weights. The result is (N, count)."""
    cells = labels * np.int32(count)
    cells += bins
    values = np.empty((*labels.shape, 0), np.uint8) if weights is None else weights
    totals = _sums_after_areas(cells, values, (labels.max() + 1) * count)[:, -1].reshape(-1, count)
    return totals.astype(np.int64) if weights is None else totals


def paint(labels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return a float32 image in which each pixel has its region's value."""
    return values.astype(np.float32).take(labels, axis=0)


def renumbered(cells: np.ndarray) -> np.ndarray:
    """Return a label image that keeps the order of any small integers that are not negative."""
    return ((np.bincount(cells.ravel()) > 0).cumsum(dtype=np.int32) - 1).take(cells)


def _seeds(length: int, step: int, centred: bool) -> np.ndarray:
    """Return grid positions along one axis, with the pixels left over spread between them."""
    count = max(1, length // step)
    index = np.arange(count)
    if centred:
        return np.minimum((index + 0.5) * (length / count) + 0.5, length - 1)
    return index * step + min(step, length) // 2 + index * (length - step * count) // count


def _sums_after_areas(labels: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    flat = np.ascontiguousarray(values).reshape(labels.size, values.size // labels.size)
    flat.flags.writeable = False  # read-only and writeable inputs then share one compilation
    totals = np.zeros((count, 1 + flat.shape[1]))
    _count_and_add(labels.ravel(), flat, (0,) * flat.shape[1], totals)
    return totals


@kernel()
def _count_and_add(
    labels: np.ndarray, values: np.ndarray, channels: tuple, totals: np.ndarray
) -> None:
    """Add up each region's pixels and values in `totals`.

    `channels` is a tuple, because the compiler knows a tuple's length and then unrolls the loop.
    """
    step = len(labels) // STRIPES | 1
    for first in range(step):
        for pixel in range(first, len(labels), step):
            total = totals[np.uint32(labels[np.uint64(pixel)])]
            total[0] += 1
            for channel in range(len(channels)):
                total[channel + 1] += values[np.uint64(pixel), channel]
