"""BMS: what is enclosed in many thresholded versions of the image is salient.

J. Zhang and S. Sclaroff, "Exploiting surroundedness for saliency detection: a Boolean map
approach", IEEE TPAMI 38(5), 2016, as computed by the authors' program of 2014 with the settings of
the SMILER collection. Like that program, it swaps red and blue on the way to Lab.

Deviations: the signs of the colour axes, which shift the thresholds slightly, may differ. Maps are
not rounded to 8 bits between steps.
"""

import cv2
import numpy as np
from pydantic import Field

from salbench.algorithms.parameters import MethodParameters
from salbench.algorithms.parts.filters.reconstruction import reconstruct
from salbench.algorithms.parts.resizing import resize
from salbench.algorithms.parts.scaling import to_8_bits, unit

LEVELS = np.arange(256)
# The eight bits of each byte. Boolean maps are handled eight at a time, one to a bit.
BITS = np.unpackbits(LEVELS.astype(np.uint8)[:, None], axis=1)


class Parameters(MethodParameters):
    side: int = Field(400, ge=32, le=1024, description="longer side of the working image")
    step: int = Field(8, ge=1, le=128, description="grey levels between thresholds")
    map_dilation: int = Field(7, ge=1, le=64, description="square that widens each attention map")
    sum_dilation: int = Field(9, ge=1, le=64, description="square that widens their sum")
    sigma: float = Field(9, gt=0, description="σ of the blur, in working pixels")


def saliency(image: np.ndarray, parameters: Parameters) -> np.ndarray:
    shape = image.shape[:2]
    working = resize(image, tuple(max(1, side * parameters.side // max(shape)) for side in shape))
    total = np.zeros(working.shape[:2], np.float32)
    for channel in decorrelated_channels(working):
        thresholds = np.arange(channel.min(), channel.max(), parameters.step, dtype=int)
        total += attention(channel, thresholds, parameters.map_dilation)
        # channel ≤ t is the same Boolean map as 255 − channel > 254 − t.
        total += attention(~channel, 254 - thresholds, parameters.map_dilation)
    total = cv2.dilate(unit(total), np.ones((parameters.sum_dilation,) * 2, np.uint8))
    window = min(4 * int(parameters.sigma) + 1, 51)
    return resize(cv2.GaussianBlur(total, (window, window), parameters.sigma), shape).clip(0, 1)


def decorrelated_channels(image: np.ndarray) -> list[np.ndarray]:
    """Return the principal components of Lab, stretched to 8 bits and median filtered."""
    planes = np.array(cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2Lab)), float).reshape(3, -1)
    planes -= planes.mean(axis=1, keepdims=True)
    _, variances, axes = cv2.eigen(planes @ planes.T / planes.shape[1])
    components = (axes @ planes)[variances.ravel() > 1e-6].astype(np.float32)
    return [cv2.medianBlur(to_8_bits(unit(c)).reshape(image.shape[:2]), 3) for c in components]


def attention(channel: np.ndarray, thresholds: np.ndarray, dilation: int) -> np.ndarray:
    """Return the sum of the attention maps of one channel, one for each threshold t.

    An attention map is the enclosed part of channel > t, dilated and scaled to unit norm.
    """
    # One reconstruction stands for a flood fill at every threshold: it gives the highest level at
    # which each pixel is still joined to the border.
    border = channel.copy()
    border[1:-1, 1:-1] = 0
    joined = reconstruct(border, channel)
    total = np.zeros(channel.shape, np.float32)
    for first in range(0, len(thresholds), 8):
        exceeded = np.packbits(LEVELS[:, None] > thresholds[first : first + 8], axis=1)
        enclosed = _dilate_bits(cv2.LUT(channel, exceeded) ^ cv2.LUT(joined, exceeded), dilation)
        areas = cv2.calcHist([enclosed], [0], None, [256], [0, 256]).ravel() @ BITS
        total += cv2.LUT(enclosed, BITS @ np.maximum(areas, 1) ** np.float32(-0.5))
    return total


def _dilate_bits(maps: np.ndarray, side: int) -> np.ndarray:
    """Dilate every bit plane by a square."""
    before, after = side // 2, (side - 1) // 2
    maps = cv2.copyMakeBorder(maps, before, after, before, after, cv2.BORDER_CONSTANT, value=0)
    covered = 1
    while covered < side:
        shift = min(covered, side - covered)
        maps = maps[shift:] | maps[:-shift]
        maps = maps[:, shift:] | maps[:, :-shift]
        covered += shift
    return maps
