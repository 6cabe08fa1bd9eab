"""Bringing values to a standard range."""

import numpy as np


def unit(values: np.ndarray) -> np.ndarray:
    """Stretch to [0, 1]. Values that are constant up to rounding give zeros."""
    low, high = values.min(), values.max()
    shifted = values - low
    if high - low <= 1e-12 * max(abs(high), abs(low)):
        return shifted * 0.0
    return shifted / (high - low)


def to_8_bits(saliency: np.ndarray) -> np.ndarray:
    """Round a map in [0, 1] to the 256 grey levels in which it is stored."""
    return (saliency * 255 + 0.5).astype(np.uint8)
