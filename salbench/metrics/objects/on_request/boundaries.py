"""Scores of the outline of the map above 0.5."""

import math

import cv2
import numpy as np

from salbench.errors import InputError
from salbench.metrics.objects.distances import MAX_LIMIT, squared_distances
from salbench.metrics.objects.region import Region
from salbench.metrics.objects.tally import Tally

_SQUARE = np.ones((3, 3), np.uint8)


def boundary_iou(tally: Tally, region: Region) -> float:
    """Return the boundary IoU of Cheng, Girshick, Dollár, Berg and Kirillov, CVPR 2021."""
    found, wanted = _inner_band(tally.selected(tally.half)), region.derived(_mask_band)
    return float(np.count_nonzero(found & wanted) / (np.count_nonzero(found | wanted) or 1))


def mba(tally: Tally, region: Region) -> float:
    """Return the mBA of Cheng, Chung, Tai and Tang, CVPR 2020, with the radii of their program."""
    right = (tally.selected(tally.half) == region.inside).ravel()
    if region.area in (0, region.size):  # left out of the mean, unless all masks are such
        return float(right.mean())
    return float(np.mean([right[band].mean() for band in region.derived(_bands)]))


def relaxed_f(tally: Tally, region: Region) -> float:
    """Return the F of outlines one pixel wide that match within 3 (Qin et al., CVPR 2019)."""
    found = _Outline(_inner_edge(tally.selected(tally.half)), 3)
    return found.f_measure(region.derived(_relaxed_outline), tally.protocol.beta_squared)


def davis_f(tally: Tally, region: Region) -> float:
    """Return the contour accuracy of Perazzi et al., CVPR 2016.

    Void pixels are background, as in DAVIS's program.
    """
    selected = tally.selected(tally.half)
    if region.void is not None:
        selected = selected & ~region.void
    return _davis_outline(selected).f_measure(region.derived(_davis_mask_outline), 1)


class _Outline:
    def __init__(self, marked: np.ndarray, tolerance: int) -> None:
        self.pixels = np.flatnonzero(marked)
        self.near = squared_distances(marked.view(np.uint8), tolerance + 1).ravel() <= tolerance**2

    def f_measure(self, wanted: "_Outline", beta_squared: float) -> float:
        if not len(self.pixels) or not len(wanted.pixels):
            return float(len(self.pixels) == len(wanted.pixels))
        precision, recall = wanted.near[self.pixels].mean(), self.near[wanted.pixels].mean()
        if not precision:
            return 0.0
        return float((1 + beta_squared) * precision * recall / (beta_squared * precision + recall))


def _inner_band(inside: np.ndarray) -> np.ndarray:
    """Return the object's pixels within 2 % of the diagonal from the background or the edge."""
    side = 2 * max(round(0.02 * math.hypot(*inside.shape)), 1) + 1
    square = np.ones((side, side), np.uint8)
    core = cv2.erode(inside.view(np.uint8), square, borderType=cv2.BORDER_CONSTANT, borderValue=0)
    return inside ^ core.view(bool)


def _mask_band(region: Region) -> np.ndarray:
    return _inner_band(region.inside)


def _bands(region: Region) -> list[np.ndarray]:
    """Return the flat indices of the pixels near the outline, on either side, for five radii."""
    widest = sum(region.inside.shape) / 300
    radii = [1 + int((widest - 1) / 5 * step) for step in range(5)]
    bands = {}
    for radius in set(radii):
        disk = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
        gradient = cv2.morphologyEx(region.bits, cv2.MORPH_GRADIENT, disk)
        bands[radius] = np.flatnonzero(gradient.view(bool))
    return [bands[radius] for radius in radii]


def _inner_edge(inside: np.ndarray) -> np.ndarray:
    return inside ^ cv2.erode(inside.view(np.uint8), _SQUARE).view(bool)


def _relaxed_outline(region: Region) -> _Outline:
    return _Outline(_inner_edge(region.inside), 3)


def _davis_outline(inside: np.ndarray) -> _Outline:
    """Return the pixels that differ from their right, lower or lower right neighbour."""
    tolerance = math.ceil(0.008 * math.hypot(*inside.shape))
    if tolerance >= MAX_LIMIT:
        limit = (MAX_LIMIT - 1) / 0.008
        raise InputError(f"DAVIS's F takes images with a diagonal of up to {limit:,.0f} pixels")
    changes = cv2.morphologyEx(
        inside.view(np.uint8), cv2.MORPH_GRADIENT, _SQUARE[1:, 1:], anchor=(0, 0)
    )
    return _Outline(changes.view(bool), tolerance)


def _davis_mask_outline(region: Region) -> _Outline:
    return _davis_outline(region.inside)
