"""What the 2011 and 2015 versions of Cheng's region contrast share."""

import cv2
import numpy as np

from salbench.algorithms.parts.propagation.graphs import pairwise_distances
from salbench.algorithms.parts.regions.segmentation import felzenszwalb
from salbench.algorithms.parts.regions.superpixels import centroids

# Regions compared with all the others at once, which bounds the memory on noisy images.
BATCH = 256


def regions(image: np.ndarray, *, k: float, min_size: int) -> np.ndarray:
    """Segment an image in Lab, and return its label image."""
    # Regions shift with Lab's last digits, so this is the interpolated Lab of the authors' OpenCV.
    colours = cv2.cvtColor(image * np.float32(1 / 255), cv2.COLOR_RGB2Lab)
    return felzenszwalb(colours, sigma=0.5, k=k, min_size=min_size)


def contrast(
    labels: np.ndarray, counts: np.ndarray, distances: np.ndarray, *, spread: float
) -> np.ndarray:
    """Return each region's colour distance to the others' pixels, weighted by exp(−d²/spread).

    `counts` has each region's pixels of each palette colour, and `distances` is between those.
    """
    centres = centroids(labels) / labels.shape
    counts = counts.astype(float)
    surroundings = np.empty_like(counts)
    for first in range(0, len(centres), BATCH):
        batch = slice(first, first + BATCH)
        nearness = np.exp(pairwise_distances(centres[batch], centres) ** 2 / -spread)
        np.fill_diagonal(nearness[:, first:], 0)
        surroundings[batch] = nearness @ counts
    return np.sum(counts @ distances * surroundings, axis=1) / counts.sum(axis=1)


def soften(saliency: np.ndarray) -> np.ndarray:
    """Blur with (¼, ½, ¼) on each axis."""
    return cv2.GaussianBlur(saliency, (3, 3), 0)
