"""Smoothing that stops at the edges of a guide image.

E. Gastal and M. Oliveira, "Domain transform for edge-aware image and video processing", SIGGRAPH
2011: the recursive filter.
"""

import cv2
import numpy as np

from salbench.compiling import kernel


def domain_transform(
    values: np.ndarray, guide: np.ndarray, *, spatial_sigma: float, range_sigma: float, rounds: int
) -> np.ndarray:
    """Smooth `values`, but not across the edges of `guide`. Both are (H, W)."""
    guide = guide.astype(np.float32)
    gaps = [
        1 + spatial_sigma / range_sigma * np.abs(np.diff(lines, axis=0))
        for lines in (cv2.transpose(guide), guide)
    ]
    smooth = values.astype(np.float32)
    for later_rounds in reversed(range(rounds)):
        sigma = spatial_sigma * 3**0.5 * 2**later_rounds / (4**rounds - 1) ** 0.5
        for gap in gaps:
            smooth = cv2.transpose(smooth)
            _down_and_up(smooth, np.exp(np.maximum(gap * (-(2**0.5) / sigma), -30)))
    return smooth


@kernel()
def _down_and_up(values: np.ndarray, feedback: np.ndarray) -> None:
    height, width = values.shape
    for y in range(height - 1):
        for x in range(width):
            values[y + 1, x] += feedback[y, x] * (values[y, x] - values[y + 1, x])
    for y in range(height - 1, 0, -1):
        for x in range(width):
            values[y - 1, x] += feedback[y - 1, x] * (values[y, x] - values[y - 1, x])
