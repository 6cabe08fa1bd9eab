"""The minimum barrier distance to the image's border, by the raster scans of Zhang et al. (2015).

A path's barrier is its highest value less its lowest.
"""

import cv2
import numpy as np

from salbench.compiling import kernel

# Above any 8-bit barrier.
UNREACHED = 256


def barrier_distance(channel: np.ndarray, *, passes: int = 3) -> np.ndarray:
    """Return an upper bound on each pixel's least barrier, which more passes bring closer."""
    values = channel.astype(np.int16)
    distance = np.zeros_like(values)
    distance[1:-1, 1:-1] = UNREACHED
    state = [values, distance, values.copy(), values.copy()]
    for _ in range(passes):
        _scan(*state)
        # A backward scan is a forward scan of the image turned round.
        state = [cv2.flip(array, -1) for array in state]
    return cv2.flip(state[1], -1) if passes % 2 else state[1]


@kernel()
def _scan(values: np.ndarray, distance: np.ndarray, high: np.ndarray, low: np.ndarray) -> None:
    """Offer each interior pixel the path of its left neighbour, then that of its upper one."""
    height, width = values.shape
    for y in range(height - 2):
        top, bottom = high[y + 1, 0], low[y + 1, 0]
        for x in range(width - 2):
            value, best = values[y + 1, x + 1], distance[y + 1, x + 1]
            left_top, left_bottom = max(top, value), min(bottom, value)
            upper_top, upper_bottom = max(high[y, x + 1], value), min(low[y, x + 1], value)
            top, bottom = high[y + 1, x + 1], low[y + 1, x + 1]
            if left_top - left_bottom < best:
                best, top, bottom = left_top - left_bottom, left_top, left_bottom
            if upper_top - upper_bottom < best:
                best, top, bottom = upper_top - upper_bottom, upper_top, upper_bottom
            distance[y + 1, x + 1], high[y + 1, x + 1], low[y + 1, x + 1] = best, top, bottom
