"""Finding the artificial frame of a photo, which would otherwise pass for its background.

Each detector returns the box inside the frame, to be used as `image[box]`.
"""

import numpy as np

from salbench.algorithms.parts.colours.colour import grey
from salbench.algorithms.parts.contours.edges import canny, sobel

Box = tuple[slice, slice]

# A line of pixels is the edge of a frame if more than this share of it lies on edges.
EDGE_SHARE = 0.6
RIM_DEPTH = 16
RIM_GREY_RANGE = 0.3


def inside_canny_frame(image: np.ndarray, *, reach: int = 30) -> Box:
    """Find a frame by straight Canny edges near at least two sides (Yang et al. 2013)."""
    depths = line_depths(canny(grey(image)), reach)
    if np.count_nonzero(depths) < 2:
        return inset(image.shape, 0)
    return inset(image.shape, np.where(depths > 1, depths, depths.max()) - 1)


def inside_sobel_frame(image: np.ndarray, *, reach: int = 30) -> Box:
    """Find a frame by a straight Sobel edge near any side (Zhu et al. 2014)."""
    depths = line_depths(sobel(grey(image)), reach)
    return inset(image.shape, np.where(depths > 0, depths, depths.max()))


def inside_plain_rim(image: np.ndarray, *, thinnest: int = 1) -> Box:
    """Find a frame by the innermost nearly uniform ring (Tong et al. 2014).

    A plain background has such a ring too.
    """
    luma = grey(image)
    for depth in range(min(RIM_DEPTH, min(luma.shape) // 4), thinnest - 1, -1):
        if np.ptp(outermost(luma[inset(luma.shape, depth - 1)])) < RIM_GREY_RANGE:
            return inset(luma.shape, depth)
    return inset(luma.shape, 0)


def line_depths(edges: np.ndarray, reach: int) -> np.ndarray:
    """Return the deepest line of edges at the top, bottom, left and right: from 1, or else 0.

    The search stops a third of the way in, so that cropping always leaves an image.
    """
    depths = []
    for lines in edges, edges[::-1], edges.T, edges.T[::-1]:
        shares = lines[: min(reach, min(edges.shape) // 3)].mean(axis=1)
        depths.append(np.flatnonzero(shares > EDGE_SHARE).max(initial=-1) + 1)
    return np.array(depths)


def inset(shape: tuple[int, ...], depths: int | np.ndarray) -> Box:
    """Return the box left by removing lines from the top, bottom, left and right."""
    top, bottom, left, right = np.broadcast_to(depths, 4).tolist()
    return slice(top, shape[0] - bottom), slice(left, shape[1] - right)


def outermost(array: np.ndarray) -> np.ndarray:
    """Return the values of the outermost ring of pixels."""
    return np.concatenate([array[0], array[-1], array[1:-1, 0], array[1:-1, -1]])


def uncrop(saliency: np.ndarray, box: Box, shape: tuple[int, ...]) -> np.ndarray:
    """Return the map of `image[box]` at the image's size, with zeros on the frame."""
    whole = np.zeros(shape[:2], np.float32)
    whole[box] = saliency
    return whole
