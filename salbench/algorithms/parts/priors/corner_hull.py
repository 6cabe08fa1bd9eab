"""A rough outline of the salient object: the convex hull of the strongest colour corners.

J. van de Weijer, T. Gevers and A. Bagdanov, "Boosting color saliency in image feature detection",
IEEE TPAMI 28(1), 2006, with the constants of Tong et al. (2014).
"""

import cv2
import numpy as np

CORNERS = 30
MARGIN = 26  # corners this near the border are discarded


def corner_hull(image: np.ndarray) -> np.ndarray:
    """Return the hull as a boolean mask.

    If there are under three corners, it also takes in the middle half of each side.
    """
    height, width = image.shape[:2]
    points = strongest_peaks(harris(boost_colours(image)), CORNERS)
    points = points[
        ((points >= MARGIN) & (points < np.array([width, height]) - MARGIN)).all(axis=1)
    ]
    if len(points) < 3:
        middle = np.array([[1, 1], [1, 3], [3, 1], [3, 3]]) * (width, height) // 4
        points = np.vstack([points, middle])
    mask = np.zeros((height, width), np.uint8)
    return cv2.fillConvexPoly(mask, cv2.convexHull(points.astype(np.int32)), 1).astype(bool)


def boost_colours(image: np.ndarray) -> np.ndarray:
    """Whiten the colour derivatives, so that rare colour changes count as much as common ones."""
    colours = image.astype(np.float32)
    slopes = (slope.reshape(-1, 3).T.astype(float, order="C") for slope in _derivatives(colours, 1))
    variances, axes = np.linalg.eigh(sum(slope @ slope.T for slope in slopes))
    # A grey image has no colour changes to boost.
    gains = np.maximum(variances, 1e-6 * variances.max() + 1) ** -0.5
    return cv2.transform(colours, (axes * gains / gains.max()) @ axes.T)


def harris(colours: np.ndarray) -> np.ndarray:
    """Return the Harris corner response, summed over the colour channels."""
    dx, dy = _derivatives(colours, 1.5)
    window = cv2.getGaussianKernel(31, 5)
    xx, xy, yy = (
        _filter((first * second) @ np.ones(3, np.float32), window, window)
        for first, second in ((dx, dx), (dx, dy), (dy, dy))
    )
    return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2


def strongest_peaks(response: np.ndarray, count: int) -> np.ndarray:
    """Return the (x, y) of the highest positive 5 × 5 local maxima."""
    is_peak = response == cv2.dilate(response, np.ones((5, 5), np.uint8))
    is_peak &= response > max(response.max(), 1) * 1e-9  # flat areas are full of faint ripples
    return np.argwhere(is_peak)[np.argsort(-response[is_peak], kind="stable")[:count], ::-1]


def _derivatives(colours: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    reach = int(3 * sigma + 0.5)
    offsets = np.arange(-reach, reach + 1)
    smooth = cv2.getGaussianKernel(len(offsets), sigma).ravel()
    slope = offsets * smooth / (offsets**2 @ smooth)
    return _filter(colours, slope, smooth), _filter(colours, smooth, slope)


def _filter(values: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    return cv2.sepFilter2D(values, -1, across, down, borderType=cv2.BORDER_REPLICATE)
