"""Pb: the probability of a boundary, from brightness, colour and texture gradients.

D. Martin, C. Fowlkes and J. Malik, "Learning to detect natural image boundaries using local
brightness, color, and texture cues", TPAMI 26(5), 2004, with the distances and the fitted weights
of the authors' segbench 1.2.0.

Deviations: the textons are learned anew, and smoothing repeats the image's border where the
authors' program fits to fewer pixels.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, reduce

import cv2
import numpy as np

from salbench.algorithms.parts.colours.colour import grey, lab_planes
from salbench.algorithms.parts.contours.half_discs import (
    ORIENTATIONS,
    chi_squared_gradient,
    quadratic_gradient,
)
from salbench.algorithms.parts.contours.textons import texton_map
from salbench.algorithms.parts.resizing import resize

ANGLES = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
BINS = 32
# Two bins differ fully once they are a few tenths of the range apart.
BIN_COSTS = 1 - np.exp(-0.5 * ((np.arange(BINS) - np.arange(BINS)[:, None]) / BINS / 0.1) ** 2)
# For L, a, b and texture: the disc's radius over the image's diagonal, and the logistic weight.
RADII = np.array([0.01, 0.02, 0.02, 0.02])
WEIGHTS = (1.69206, 0.95624, 1.00453, 2.81161)
BIAS = -4.50158
SMALLEST_RADIUS = 1.5
THINNING_RADIUS = 2.5


def boundary_probability(
    image: np.ndarray, textons: np.ndarray, *, max_side: int | None = None
) -> np.ndarray:
    """Return the thin boundaries of a uint8 RGB image, as float32 in [0, 1] and 0 elsewhere.

    The gradients are taken on a copy reduced to `max_side`. Thinning is always at full size, so
    that a boundary is one pixel wide.
    """
    shape = image.shape[:2]
    scale = min(1, (max_side or max(shape)) / max(shape))
    reduced = resize(image, tuple(max(1, round(side * scale)) for side in shape))
    return thin([resize(p, shape) for p in oriented_probabilities(reduced, textons)])


def oriented_probabilities(image: np.ndarray, textons: np.ndarray) -> np.ndarray:
    """Return the probability of a boundary at each orientation, as (8, H, W)."""
    radii = np.maximum(RADII * np.hypot(*image.shape[:2]), SMALLEST_RADIUS)
    gradients = [
        quadratic_gradient(channel, radius, BIN_COSTS)
        for channel, radius in zip(quantised_lab(image), radii, strict=False)
    ]
    gradients.append(chi_squared_gradient(texton_map(grey(image), textons), radii[3]))
    log_odds = np.full(gradients[0].shape, BIAS, np.float32)
    for gradient, radius, weight in zip(gradients, radii, WEIGHTS, strict=True):
        smooth = fit_parabolas(gradient, radius, max(radius / 4, SMALLEST_RADIUS))
        for total, values in zip(log_odds, smooth, strict=True):
            total += weight * values
    return 1 / (1 + np.exp(-log_odds))


def quantised_lab(image: np.ndarray) -> np.ndarray:
    """Return the bins of L, a and b after a gamma of 2.5, as (3, H, W) uint8."""
    linear = 255 * (np.arange(256) / 255) ** 2.5
    colours = lab_planes(linear.take(image), "linear")
    scaled = np.array([colours[0] / 100, (colours[1] + 73) / 168, (colours[2] + 73) / 168])
    return (np.ceil(BINS * scaled).clip(1, BINS) - 1).astype(np.uint8)


def fit_parabolas(maps: Iterable[np.ndarray], across: float, along: float) -> Iterator[np.ndarray]:
    """Smooth each orientation's map by a parabola across the edge, fitted within an ellipse."""
    for values, kernel in zip(maps, _parabola_kernels(across, along), strict=True):
        smooth = cv2.filter2D(values, -1, kernel, borderType=cv2.BORDER_REPLICATE)
        yield cv2.threshold(smooth, 0, 0, cv2.THRESH_TOZERO, dst=smooth)[1]


def thin(probabilities: Sequence[np.ndarray]) -> np.ndarray:
    """Keep each pixel's best orientation, where it is a maximum across the edge."""
    best = reduce(np.maximum, probabilities)
    smooth = fit_parabolas(probabilities, THINNING_RADIUS, THINNING_RADIUS)
    boundaries = np.zeros(best.shape, np.float32)
    for raw, values, kernels in zip(probabilities, smooth, RISES, strict=True):
        peak = raw == best
        for kernel in kernels:
            peak &= cv2.filter2D(values, -1, kernel) >= 0
        values *= peak
        np.maximum(boundaries, values, out=boundaries)
    boundaries[[0, -1]] = boundaries[:, [0, -1]] = 0
    return np.minimum(boundaries, 1, out=boundaries)


@lru_cache(maxsize=64)
def _parabola_kernels(across: float, along: float) -> np.ndarray:
    reach = int(max(across, along))
    v, u = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    sine, cosine = np.sin(ANGLES)[:, None, None], np.cos(ANGLES)[:, None, None]
    normal, tangent = v * cosine - u * sine, u * cosine + v * sine
    inside = (normal / across) ** 2 + (tangent / along) ** 2 <= 1 + 1e-9
    # The support is symmetric, so the fit's value at the centre depends on even moments only.
    m0, m2, m4 = ((inside * normal**power).sum(axis=(1, 2), keepdims=True) for power in (0, 2, 4))
    return (inside * (m4 - m2 * normal**2) / (m0 * m4 - m2**2)).astype(np.float32)


def _rise_kernels(angle: float) -> np.ndarray:
    """Return two filters, which measure how far a pixel is above either side of an edge."""
    # The normal meets the ring of eight neighbours at (dv, du).
    normal = np.array([np.cos(angle), -np.sin(angle)])
    shares = (np.maximum(0, 1 - abs(np.arange(-1, 2) - d)) for d in normal / abs(normal).max())
    rise = -np.outer(*shares).round(6)
    rise[1, 1] = 1
    return np.array([rise, rise[::-1, ::-1]], np.float32)


RISES = [_rise_kernels(angle) for angle in ANGLES]
