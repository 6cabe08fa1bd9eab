"""Pb's gradients: how much the histograms of the two halves of a disc differ, at 8 orientations.

Half k holds the offsets whose angle is in [kπ/8, kπ/8 + π), with y pointing down. Pixels outside
the image count as nothing. Labels are uint8 below 255, and results are (8, H, W) float32.
"""

import numpy as np

from salbench.compiling import aligned_zeros, kernel

ORIENTATIONS = 8
OUTSIDE = 255
# Pixels are taken this many at a time, which keeps their counts in the processor's cache.
RUN = 512


def chi_squared_gradient(labels: np.ndarray, radius: float) -> np.ndarray:
    """Return ½ Σ (g − h)² / (g + h), for the two halves' histograms g and h."""
    gradient, half = _gradient(labels, radius, np.empty((0, 0), np.float32))
    return gradient * np.float32(0.5 / half)


def quadratic_gradient(labels: np.ndarray, radius: float, costs: np.ndarray) -> np.ndarray:
    """Return Σ |gᵢ − hᵢ|·|gⱼ − hⱼ|·costs[i, j]. The costs are symmetric, and 0 where i = j."""
    padded = np.zeros((OUTSIDE + 1,) * 2, np.float32)
    padded[: len(costs), : len(costs)] = costs
    gradient, half = _gradient(labels, radius, padded)
    return gradient * np.float32(2 / half**2)


def _gradient(labels: np.ndarray, radius: float, costs: np.ndarray) -> tuple[np.ndarray, int]:
    """Return a gradient of raw counts, and the number of pixels in half a disc."""
    height, width = labels.shape
    reach = int(radius)
    stride = width + reach
    v, u = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    inside = (u * u + v * v <= radius**2) & ((u != 0) | (v != 0))
    v, u = v[inside], u[inside]
    wedges = np.floor(np.arctan2(v, u) * ORIENTATIONS / np.pi + 1e-9).astype(np.int64)
    wedges %= 2 * ORIENTATIONS

    # With a gap between the rows, a disc is the same offsets everywhere in the flattened image.
    lead, length = reach * stride + reach, height * stride
    flat = np.full(length + 2 * lead + RUN, OUTSIDE, np.uint8)
    flat[lead : lead + length].reshape(height, stride)[:, :width] = labels
    offsets = (lead + v * stride + u)[wedges.argsort(kind="stable")]

    # Counts run on from offset to offset, round the disc, so any half is one subtraction. Those at
    # the wedges' ends get slots of their own, and the rest take turns in two.
    ends = np.append(0, np.bincount(wedges, minlength=2 * ORIENTATIONS).cumsum())
    slots = np.arange(len(offsets) + 1) % 2
    slots[ends] = 2 + np.arange(len(ends))
    ends = slots[ends]
    counts = aligned_zeros((2 + len(ends), RUN), np.int16)
    most = min(len(offsets), int(labels.max()) + 1)
    ranked = aligned_zeros((most + 1, RUN), np.uint8)
    differences = aligned_zeros((most, ORIENTATIONS, RUN), np.float32)
    partial = aligned_zeros((ORIENTATIONS + 1, RUN), np.float32)
    gradient = aligned_zeros((ORIENTATIONS, length + -length % RUN), np.float32)
    _sweep(flat, offsets, slots, ends, costs, ranked, counts, differences, partial, gradient)
    return gradient[:, :length].reshape(-1, height, stride)[..., :width], len(u) // 2


@kernel(fastmath=True)
def _sweep(
    flat: np.ndarray,
    offsets: np.ndarray,
    slots: np.ndarray,
    ends: np.ndarray,
    costs: np.ndarray,
    ranked: np.ndarray,
    counts: np.ndarray,
    differences: np.ndarray,
    partial: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Add to `gradient` the terms of the quadratic form or, without costs, those of χ².

    A disc holds few of the labels, so each pixel goes through its own, in rising order. A pixel
    that has none left goes on with OUTSIDE, which counts as nothing.
    """
    run, totals, cost, least = counts.shape[1], counts[ends[-1]], partial[-1], ranked[-1]
    for start in range(0, gradient.shape[1], run):
        for rank in range(len(differences)):
            labels, previous = ranked[rank], ranked[rank - 1]
            for p in range(run):
                least[p] = previous[p] + (previous[p] != OUTSIDE) if rank else 0
                labels[p] = OUTSIDE
            for index in range(len(offsets)):
                offset = np.uint32(start + offsets[index])
                for p in range(run):
                    label = flat[offset + p]
                    labels[p] = min(labels[p], label if label >= least[p] else np.uint8(OUTSIDE))
            lowest = np.uint8(OUTSIDE)
            for p in range(run):
                lowest = min(lowest, labels[p])
            if lowest == OUTSIDE:
                break

            for index in range(len(offsets)):
                before, after = counts[slots[index]], counts[slots[index + 1]]
                offset = np.uint32(start + offsets[index])
                for p in range(run):
                    after[p] = before[p] + ((flat[offset + p] == labels[p]) & (labels[p] < OUTSIDE))
            for other in range(rank if len(costs) else 0):
                for p in range(run):
                    cost[p] = costs[labels[p], ranked[other, p]]
                for k in range(len(gradient)):
                    for p in range(run):
                        partial[k, p] += cost[p] * differences[other, k, p]
            for k in range(len(gradient)):
                first, last = counts[ends[k]], counts[ends[k + ORIENTATIONS]]
                difference, result = differences[rank, k], gradient[k, start:]
                for p in range(run):
                    gap = abs(np.float32(np.int16(2 * (last[p] - first[p]) - totals[p])))
                    if len(costs):
                        result[p] += gap * partial[k, p]
                        difference[p], partial[k, p] = gap, 0
                    else:
                        result[p] += gap * gap / max(np.float32(totals[p]), np.float32(1))
