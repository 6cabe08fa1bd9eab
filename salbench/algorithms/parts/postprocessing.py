"""Blur and centre prior, the two options that can follow any method."""

import cv2
import numpy as np

from salbench.algorithms.parts.resizing import resize
from salbench.algorithms.parts.scaling import unit

# A wider Gaussian is applied to a reduced map, which keeps its cost flat on large photos.
WIDEST_SIGMA = 16


def center_gaussian(shape: tuple[int, ...], spread: float = 0.25) -> np.ndarray:
    """Return a Gaussian of peak 1 at the middle, with σ = spread × each side."""
    rows, columns = (
        np.exp(-0.5 * ((np.arange(side) - (side - 1) / 2) / (spread * side)) ** 2) for side in shape
    )
    return np.outer(rows.astype(np.float32), columns.astype(np.float32))


def postprocess(saliency: np.ndarray, blur: float, center_prior: float) -> np.ndarray:
    """Blur a map and weight it by a centre Gaussian. With both at 0 it is returned as it is."""
    shape = saliency.shape
    if blur:
        scale = min(1, WIDEST_SIGMA / (blur * max(shape)))
        reduced = resize(saliency, tuple(max(1, round(side * scale)) for side in shape))
        sigma = blur * max(reduced.shape)
        blurred = cv2.GaussianBlur(reduced, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)
        saliency = resize(blurred, shape)
    if center_prior:
        saliency = saliency * (1 - center_prior + center_prior * center_gaussian(shape))
    return unit(saliency) if blur or center_prior else saliency
