"""MB+: salient pixels lie behind a high barrier from the border, and differ from it in colour.

J. Zhang, S. Sclaroff, Z. Lin, X. Shen, B. Price and R. Měch, "Minimum barrier salient object
detection at 80 FPS", ICCV 2015, as computed by the authors' MATLAB release, which measures the
difference from the border in RGB with an L1 norm.

Deviations: the centre map is computed at the working size, not resized from a square one.
"""

import cv2
import numpy as np
from pydantic import Field

from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.filters.reconstruction import open_by_reconstruction
from salbench.algorithms.parts.filters.resampling import bicubic, bicubic_by
from salbench.algorithms.parts.priors.barrier import barrier_distance
from salbench.algorithms.parts.priors.frames import Box, inset, line_depths, uncrop
from salbench.algorithms.parts.scaling import to_8_bits, unit

FRAME_REACH = 20
FRAME_GRADIENT = 102
STRIP = 0.1  # a border strip's share of the side
RIDGE = 50  # added to a strip's colour variances


class Parameters(MethodParameters):
    side: int = Field(300, ge=64, le=1024, description="longer side of the working image")
    passes: int = Field(3, ge=1, le=100, description="raster scans of the distance transform")
    backgroundness: bool = Field(True, description="add the contrast with the border; off is MB")
    steepness: float = Field(10, gt=0, le=80, description="slope of the final sigmoid")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    reduced = bicubic_by(image, parameters.side / max(image.shape[:2]))
    working = cv2.convertScaleAbs(np.maximum(reduced, 0, out=reduced))
    cues = barrier_map(working, parameters.passes)
    if parameters.backgroundness:
        cues += border_contrast(working)
    smooth = level_details(unit(cues * centredness(cues.shape)))
    return unit(bicubic(raise_contrast(smooth, parameters.steepness), image.shape[:2]))


def barrier_map(image: np.ndarray, passes: int) -> np.ndarray:
    """Return the minimum barrier distance to the border, summed over L, a and b."""
    box = inside_frame(image)
    channels = cv2.split(cv2.medianBlur(cv2.cvtColor(image[box], cv2.COLOR_RGB2Lab), 5))
    total = np.array([barrier_distance(c, passes=passes) for c in channels], np.float32).sum(axis=0)
    return uncrop(unit(total), box, image.shape)


def inside_frame(image: np.ndarray) -> Box:
    """Crop a side that has a straight strong edge near it, or all four if several have one."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    depths = np.zeros(4, int)
    for sides, order in (slice(0, 2), (0, 1)), (slice(2, 4), (1, 0)):
        gradient = cv2.convertScaleAbs(cv2.Sobel(grey, cv2.CV_16S, *order))
        strongest = cv2.dilate(gradient, np.ones((5, 5), np.uint8))
        edges = (gradient >= FRAME_GRADIENT) & (gradient == strongest)
        depths[sides] = line_depths(edges, FRAME_REACH)[sides]
    depths = np.minimum(depths + 2 * (depths > 0), min(grey.shape) // 3)
    return inset(grey.shape, depths.max() if np.count_nonzero(depths) > 1 else depths)


def border_contrast(image: np.ndarray) -> np.ndarray:
    """Return the whitened colour distance from the four border strips, without the farthest."""
    planes = np.array(cv2.split(image), np.float32)
    deep, wide = (max(1, int(STRIP * side + 0.5)) for side in image.shape[:2])
    maps = []
    for strip in planes[:, :deep], planes[:, -deep:], planes[..., :wide], planes[..., -wide:]:
        colours = strip.reshape(3, -1)
        variances, axes = np.linalg.eigh(np.cov(colours) + RIDGE * np.eye(3))
        whitening = (axes / np.sqrt(variances)).T.astype(np.float32)
        whitened = whitening @ (planes.reshape(3, -1) - colours.mean(axis=1, keepdims=True))
        maps.append(unit(np.abs(whitened, out=whitened).sum(axis=0)))
    stack = np.array(maps).reshape(4, *image.shape[:2])
    return unit(stack.sum(axis=0) - stack.max(axis=0))


def centredness(shape: tuple[int, ...]) -> np.ndarray:
    """Return a map that is 1 in the middle, and falls linearly to 0 in the corners."""
    rows, columns = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in shape)
    return 1 - np.sqrt((rows[:, None] + columns) / 2)


def level_details(values: np.ndarray) -> np.ndarray:
    """Open and close by reconstruction, with a square that grows with the salient area."""
    side = max(3, int(50 * np.sqrt(values.mean())))
    opened = open_by_reconstruction(to_8_bits(values), side)
    return unit((~open_by_reconstruction(~opened, side)).astype(np.float32))


def raise_contrast(values: np.ndarray, steepness: float) -> np.ndarray:
    """Apply a sigmoid that is centred between the means of the bright and the dark values."""
    bright = values >= 0.5
    if not bright.any():
        return values
    middle = (values[bright].mean() + values[~bright].mean()) / 2
    return 1 / (1 + np.exp(steepness * (middle - values)))
