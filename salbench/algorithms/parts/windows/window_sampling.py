"""Objectness' candidate windows, drawn in proportion to multi-scale saliency (the MS cue).

Here and in the other objectness modules, boxes are (n, 4) floats: left, top, right and bottom,
measured from the image's corner, so that the whole image is (0, 0, W, H). They are stored
column by column, since NumPy is several times slower along rows of four.
"""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

from salbench.algorithms.parts.filters.resampling import thumbnails
from salbench.algorithms.parts.filters.spectrum import residual_energy
from salbench.algorithms.parts.scaling import unit
from salbench.compiling import kernel

# The side of each grid, and the saliency from which its cells count.
THRESHOLDS = {16: 0.43, 24: 0.32, 32: 0.34, 48: 0.35, 64: 0.26}
SMALLEST_PIXELS = 10


def _disc(radius: int, samples: int = 32) -> np.ndarray:
    """Return an averaging filter whose rim cells count by the area that the disc covers."""
    side = 2 * radius + 1
    positions = (np.arange(side * samples) + 0.5) / samples - side / 2
    inside = np.hypot(positions[:, None], positions) <= radius
    return inside.reshape(side, samples, side, samples).sum(axis=(1, 3)) / inside.sum()


DISC = _disc(3)


def sample_windows(
    image: np.ndarray, count: int, rng: np.random.Generator, *, smallest: int = 2
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each grid, boxes and their MS scores: `count` from each colour channel.

    A box has at least `smallest` cells each way.
    """
    height, width = image.shape[:2]
    for (side, threshold), reduced in zip(
        THRESHOLDS.items(), thumbnails(image, THRESHOLDS), strict=True
    ):
        fewest_rows, fewest_columns = (
            min(side, max(smallest, int(SMALLEST_PIXELS * side / length + 0.5)))
            for length in (height, width)
        )
        draws = []
        for saliency in spectral_residuals(np.array(cv2.split(reduced)) / 255):
            saliency[saliency < threshold] = 0
            draws.append(draw_boxes(saliency, count, rng, fewest_rows, fewest_columns))
        edges = np.hstack([cells.T for cells, _ in draws], dtype=float)
        # The authors' program starts a window at the far edge of its first cell.
        edges[:2] += 1
        edges *= np.array([width, height, width, height])[:, None] / side
        np.minimum(edges[:2], edges[2:] - 1).clip(0, out=edges[:2])
        yield edges.T, np.concatenate([scores for _, scores in draws])


def spectral_residuals(channels: np.ndarray) -> Iterator[np.ndarray]:
    """Yield each channel's saliency of Hou and Zhang (2007), in [0, 1]."""
    for energy in residual_energy(channels):
        yield unit(cv2.filter2D(energy, -1, DISC, borderType=cv2.BORDER_CONSTANT))


def draw_boxes(
    saliency: np.ndarray,
    count: int,
    rng: np.random.Generator,
    fewest_rows: int,
    fewest_columns: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Draw boxes of cells in proportion to their scores, and return them with those scores.

    A box scores its sum of saliency times the share of its cells that are not zero.
    """
    if not saliency.any():
        saliency = np.ones_like(saliency)
    tops, bottoms = _bands(len(saliency), fewest_rows)
    # [line, band]: the band's saliency, and its salient cells a row, left of a vertical grid line.
    sums, cells = np.empty((2, saliency.shape[1] + 1, len(tops)), np.float32)
    for values, totals in (saliency, sums), (saliency > 0, cells):
        _sum_bands(cv2.integral(values.T.astype(np.float64)), tops, bottoms, totals)
    cells /= (bottoms - tops).astype(np.float32)
    weights = np.zeros((len(sums) - fewest_columns, len(tops)), np.float32)
    _add_by_left_edge(sums, cells, fewest_columns, weights)
    # Rising uniform numbers let one sweep over the weights serve every draw.
    steps = rng.standard_exponential(count + 1).cumsum()
    targets = steps[:-1] * (weights.sum(dtype=np.float64) / steps[-1])
    drawn, scores = np.empty((4, count), np.int32), np.empty(count)
    _invert_distribution(sums, cells, weights.ravel(), fewest_columns, targets, drawn, scores)
    drawn[1], drawn[3] = tops.take(drawn[1]), bottoms.take(drawn[1])
    return drawn.T, scores


@cache
def _bands(rows: int, fewest: int) -> tuple[np.ndarray, ...]:
    """Return the top and bottom of every band of at least `fewest` rows."""
    return tuple(lines.astype(np.int32) for lines in np.triu_indices(rows + 1, fewest))


@kernel()
def _sum_bands(
    integral: np.ndarray, tops: np.ndarray, bottoms: np.ndarray, sums: np.ndarray
) -> None:
    for line in range(len(integral)):
        column = integral[line]
        for band in range(len(tops)):
            sums[line, band] = column[np.uint32(bottoms[band])] - column[np.uint32(tops[band])]


@kernel(fastmath=True)
def _add_by_left_edge(
    sums: np.ndarray, cells: np.ndarray, narrowest: int, weights: np.ndarray
) -> None:
    """Add to `weights` the total score of the boxes with each left edge, in each band."""
    for left in range(len(weights)):
        for right in range(left + narrowest, len(sums)):
            per_column = np.float32(1 / (right - left))
            for band in range(sums.shape[1]):
                salient = (cells[right, band] - cells[left, band]) * per_column
                weights[left, band] += (sums[right, band] - sums[left, band]) * salient


@kernel()
def _invert_distribution(
    sums: np.ndarray,
    cells: np.ndarray,
    weights: np.ndarray,
    narrowest: int,
    targets: np.ndarray,
    drawn: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Find the box at which the running total of the scores passes each target.

    `drawn` takes its left edge, band and right edge, and `scores` takes its score.
    """
    position, passed = 0, 0.0
    last = -1
    left = band = right = 0
    reached = score = 0.0
    for index in range(len(targets)):
        target = targets[index]
        while position < len(weights) - 1 and passed + weights[np.uint64(position)] <= target:
            passed += weights[np.uint64(position)]
            position += 1
        if position != last:  # otherwise the search along the band carries on
            left, band = position // sums.shape[1], position % sums.shape[1]
            last, right, reached = position, left + narrowest - 1, passed
        near, column = np.uint64(left), np.uint64(band)
        while reached <= target and right < len(sums) - 1:
            right += 1
            score = (sums[np.uint64(right), column] - sums[near, column]) / (right - left)
            score *= cells[np.uint64(right), column] - cells[near, column]
            reached += score
        drawn[0, index], drawn[1, index], drawn[2, index], scores[index] = left, band, right, score
