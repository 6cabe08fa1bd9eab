"""The front and back end that Harel's programs for GBVS and for Itti's model have in common."""

import cv2
import numpy as np

from salbench.algorithms.parts.filters.filter_bank import correlate
from salbench.algorithms.parts.filters.resampling import Taps, bicubic, resample
from salbench.algorithms.parts.scaling import unit

GABOR_RADIUS = 13
# Features lie in about [0, 1]. Smaller differences than this are float32 rounding, and stretching
# them would turn a feature that is constant into noise.
ROUNDING = 1e-5


def pyramid(image: np.ndarray, depth: int) -> dict[int, np.ndarray]:
    """Return R, G, B and their maximum, in [0, 1], after each of 1 to `depth` halvings."""
    red, green, blue = cv2.split(image)
    level = cv2.merge([red, green, blue, cv2.max(cv2.max(red, green), blue)])
    levels = {1: _halve(level) / np.float32(255)}
    for halvings in range(2, depth + 1):
        levels[halvings] = _halve(levels[halvings - 1])
    return levels


def orientations(intensity: np.ndarray) -> np.ndarray:
    """Return the (h, w, 4) Gabor energy at 0°, 45°, 90° and 135°, faded towards the border."""
    padded = cv2.copyMakeBorder(intensity, *[GABOR_RADIUS] * 4, cv2.BORDER_REPLICATE)
    even, odd = np.split(np.abs(correlate(padded[..., None], _GABORS)), 2)
    return cv2.merge(list((even + odd) * ramp(intensity.shape, GABOR_RADIUS)))


def ramp(shape: tuple[int, ...], width: int) -> np.ndarray:
    """Return weights that rise linearly to 1 over the outer `width` rows and columns."""
    width = min(width, min(shape) // 2)
    rows, columns = (np.arange(1, side + 1, dtype=np.float32) for side in shape)
    rows, columns = (np.minimum(np.minimum(a, a[::-1]) / (width + 1), 1) for a in (rows, columns))
    return np.outer(rows, columns)


def grid_shape(shape: tuple[int, ...], longer_side: int) -> tuple[int, int]:
    height, width = (max(1, int(side * longer_side / max(shape) + 0.5)) for side in shape)
    return height, width


def finish(master: np.ndarray, shape: tuple[int, ...], *, smoothing: float) -> np.ndarray:
    """Fade the border, blur by a share of the longer side, and enlarge to the image's shape."""
    master = unit(master * ramp(master.shape, 4)).astype(np.float32)
    sigma = smoothing * max(master.shape)
    size = 2 * int(2 * sigma + 0.5) + 1
    master = cv2.GaussianBlur(master, (size, size), sigma, borderType=cv2.BORDER_REPLICATE)
    return unit(bicubic(master, shape))


def _halve(level: np.ndarray) -> np.ndarray:
    if min(level.shape[:2]) <= 10:
        return level
    return resample(level, _binomial_taps(level.shape[0]), _binomial_taps(level.shape[1]))


def _binomial_taps(length: int) -> Taps:
    positions = 2 * np.arange(length // 2)[:, None] + np.arange(-2, 4)
    inside = positions.clip(0, length - 1)
    weights = np.array([1, 5, 10, 10, 5, 1]) * (positions == inside)
    return Taps(inside, weights / weights.sum(axis=1, keepdims=True))


def _gabor(angle: float, phase: float) -> np.ndarray:
    y, x = np.indices((2 * GABOR_RADIUS + 1,) * 2) - GABOR_RADIUS
    across = y * np.cos(angle) - x * np.sin(angle)
    along = y * np.sin(angle) + x * np.cos(angle)
    kernel = np.cos(2 * across + phase) * np.exp(-(across**2) / 8 - along**2 / 32)
    kernel -= kernel.mean()
    return (kernel / np.linalg.norm(kernel))[..., None]


_GABORS = np.array(
    [_gabor(angle, phase) for phase in (0, np.pi / 2) for angle in np.radians([0, 45, 90, 135])]
)
