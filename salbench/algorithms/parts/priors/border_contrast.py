"""Contrast with the border, and the training samples drawn from it: the first half of GL and BL."""

import numpy as np

from salbench.algorithms.parts.regions.runs import runs
from salbench.algorithms.parts.regions.superpixels import means
from salbench.compiling import kernel

# Keeps the logarithm finite at a distance of exactly 1.
OFFSET = 1e-7
TINY = np.float32(1e-12)
FOREGROUND_OVER_MEAN = 1.5
BACKGROUND_LEVEL = 0.05


def chi_squared(histograms: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return ½ Σ (p − q)²/(p + q) from each histogram to each of the others, scaled to sum 1."""
    p, q = (
        (h / (h.sum(axis=1, keepdims=True) + TINY)).astype(np.float32) for h in (histograms, others)
    )
    distances = np.zeros((len(p), len(q)), np.float32)
    _add_chi_squares(p, q.T.copy(), distances)
    return distances / 2


def combined(distances: list[np.ndarray]) -> np.ndarray:
    """Return the sum of distance matrices, each scaled to a maximum of 1."""
    return np.sum([kind / (kind.max() or 1) for kind in distances], axis=0)


def centre_offsets(labels: np.ndarray) -> np.ndarray:
    """Return each region's mean squared offset from the centre, down and across, as (N, 2)."""
    height, width = labels.shape
    starts, lengths, owners = runs(labels)
    rows, columns = np.divmod(starts, width)
    down = (rows + 1 - height / 2) ** 2 * lengths
    across = (columns + (lengths + 1 - width) / 2) ** 2 * lengths + (lengths**3 - lengths) / 12
    totals = np.column_stack([np.bincount(owners, squares) for squares in (down, across)])
    return totals / np.bincount(owners, lengths)[:, None]


def border_contrast(labels: np.ndarray, distances: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Return each region's saliency, from its distances to the border's regions and a prior.

    Past a distance of 1 the logarithm is complex, and the authors' programs take its modulus.
    """
    magnitudes = np.maximum(np.abs(1 - distances), OFFSET)
    contrast = np.hypot(np.log(magnitudes), np.pi * (distances > 1 + OFFSET)).sum(axis=1)
    centrality = np.exp(-4 * (centre_offsets(labels) / np.square(labels.shape)).sum(axis=1))
    return centrality * np.exp(means(labels, prior)) * contrast


def samples(
    saliency: np.ndarray, labels: np.ndarray, on_border: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the regions that are surely foreground, and those that are surely background."""
    values = means(labels, saliency)
    foreground = values >= FOREGROUND_OVER_MEAN * saliency.mean()
    foreground[values.argmax()] = True
    return foreground, on_border | ((values < BACKGROUND_LEVEL) & ~foreground)


@kernel()
def _add_chi_squares(shares: np.ndarray, others_by_bin: np.ndarray, totals: np.ndarray) -> None:
    for i in range(len(shares)):
        for cell in range(shares.shape[1]):
            p = shares[i, cell]
            for j in range(totals.shape[1]):
                q = others_by_bin[cell, j]
                totals[i, j] += (p - q) * (p - q) / (p + (q + TINY))
