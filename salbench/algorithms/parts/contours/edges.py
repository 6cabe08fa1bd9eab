"""Edge maps of a float grey image, with the automatic thresholds of MATLAB's `edge`."""

import cv2
import numpy as np

from salbench.compiling import kernel

CANNY_SIGMA = np.sqrt(2)
CANNY_BINS = 64
NON_EDGE_SHARE = 0.7
WEAK_TO_STRONG = 0.4
# A gradient below this, on a grey scale of [0, 1], is rounding error.
FLAT = 1e-6


def canny(grey: np.ndarray) -> np.ndarray:
    """Return Canny edges, with the high threshold at the 70th percentile of the gradient."""
    reach = np.ceil(4 * CANNY_SIGMA)
    smooth = cv2.getGaussianKernel(int(2 * reach + 1), CANNY_SIGMA).ravel()
    slope = -np.gradient(smooth)
    slope /= slope[slope > 0].sum()
    dx, dy = _gradients(grey, slope, smooth)
    magnitude = cv2.magnitude(dx, dy)
    peak = float(magnitude.max())
    if peak < FLAT:
        return np.zeros(grey.shape, bool)
    levels = cv2.convertScaleAbs(magnitude, alpha=(CANNY_BINS - 1) / peak)
    counts = cv2.calcHist([levels], [0], None, [CANNY_BINS], [0, CANNY_BINS]).cumsum(dtype=float)
    high = peak * (np.argmax(counts > NON_EDGE_SHARE * grey.size) + 1) / CANNY_BINS
    weak = np.zeros(grey.shape, bool)
    _mark_ridges(dx, dy, magnitude, weak)
    weak &= magnitude > np.float32(WEAK_TO_STRONG * high)
    return _hysteresis(weak, weak & (magnitude > np.float32(high)))


def sobel(grey: np.ndarray) -> np.ndarray:
    """Return Sobel edges.

    There the squared gradient is over four times its mean, and is greatest along its main axis.
    """
    dx, dy = _gradients(grey, np.array([-0.5, 0, 0.5]), np.array([0.25, 0.5, 0.25]))
    energy = dx * dx + dy * dy
    around = np.pad(energy, 1)
    peak_in_row = (energy >= around[1:-1, :-2]) & (energy > around[1:-1, 2:])
    peak_in_column = (energy >= around[:-2, 1:-1]) & (energy > around[2:, 1:-1])
    dx, dy = np.abs(dx), np.abs(dy)
    thin = ((dx >= dy) & peak_in_row) | ((dy >= dx) & peak_in_column)
    return thin & (energy > max(4 * energy.mean(), FLAT**2))


def _gradients(
    grey: np.ndarray, slope: np.ndarray, smooth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    grey = grey.astype(np.float32, copy=False)
    dx = cv2.sepFilter2D(grey, -1, slope, smooth, borderType=cv2.BORDER_REPLICATE)
    dy = cv2.sepFilter2D(grey, -1, smooth, slope, borderType=cv2.BORDER_REPLICATE)
    return dx, dy


def _hysteresis(weak: np.ndarray, strong: np.ndarray) -> np.ndarray:
    """Return the weak pixels that are 8-connected to a strong one."""
    count, chains = cv2.connectedComponents(weak.view(np.uint8))
    kept = np.zeros(count, bool)
    kept[chains.take(np.flatnonzero(strong))] = True
    return kept.take(chains)


@kernel()
def _mark_ridges(dx: np.ndarray, dy: np.ndarray, magnitude: np.ndarray, ridges: np.ndarray) -> None:
    """Mark the pixels that are no weaker than both their sides, along the gradient."""
    height, width = magnitude.shape
    for y in range(height - 2):
        above, row, below = magnitude[y], magnitude[y + 1], magnitude[y + 2]
        for x in range(width - 2):
            # Reading all eight neighbours first leaves no branch, so the loop is vectorised.
            nw, n, ne = above[x], above[x + 1], above[x + 2]
            w, here, e = row[x], row[x + 1], row[x + 2]
            sw, s, se = below[x], below[x + 1], below[x + 2]
            gx, gy = dx[y + 1, x + 1], dy[y + 1, x + 1]
            level, falling = abs(gx) > abs(gy), gx * gy > 0
            major, minor = max(abs(gx), abs(gy)), min(abs(gx), abs(gy))
            ahead, behind = (e if level else s), (w if level else n)
            corner_ahead = se if falling else (ne if level else sw)
            corner_behind = nw if falling else (sw if level else ne)
            ridges[y + 1, x + 1] = ((here - ahead) * major >= (corner_ahead - ahead) * minor) & (
                (here - behind) * major >= (corner_behind - behind) * minor
            )
