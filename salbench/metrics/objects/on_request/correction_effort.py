"""Human correction effort (Qin et al., ECCV 2022): the clicks that would make a map right.

A wrong region is either removed with one click, or cut off along a polygon with one for each
corner. Errors within 5 pixels of the outline are let pass, unless they lose the mask's skeleton.
"""

from itertools import pairwise

import cv2
import numpy as np

from salbench.metrics.objects.on_request.skeleton import skeleton
from salbench.metrics.objects.region import Region, window_of
from salbench.metrics.objects.tally import Tally

_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_RELAXATION = 5
_POLYGON_TOLERANCE = 2.0


def hce(tally: Tally, region: Region) -> float:
    selected = tally.selected(tally.half).view(np.uint8)
    window = window_of(selected | region.bits, margin=2)
    found, wanted = selected[window], region.bits[window]
    if not (either := found | wanted).any():
        return 0.0
    core = cv2.erode(either, _CROSS, iterations=_RELAXATION)
    extra = found & _grown(core, outside=wanted)
    missed = wanted & _grown(core, outside=found)
    missed |= region.derived(_skeleton)[window] & (found ^ 1)
    right = found & wanted
    return float(_clicks(extra, right | missed) + _clicks(missed, (right | extra | missed) ^ 1))


def _skeleton(region: Region) -> np.ndarray:
    whole = np.zeros_like(region.bits)
    if region.area:
        whole[region.box] = skeleton(region.inside[region.box])
    return whole


def _grown(core: np.ndarray, outside: np.ndarray) -> np.ndarray:
    free = outside ^ 1
    grown = core & free
    for _ in range(_RELAXATION):
        grown = cv2.dilate(grown, _CROSS)
        grown &= free
    return grown


def _clicks(wrong: np.ndarray, neighbours: np.ndarray) -> int:
    """Count the clicks that cut the `wrong` regions from their `neighbours`, or remove them.

    A region that touches no neighbour is removed with one click.
    """
    contours, _ = cv2.findContours(wrong, cv2.RETR_TREE, cv2.CHAIN_APPROX_NONE)
    if not contours:
        return 0
    points = np.concatenate(contours)[:, 0]
    pixels = points[:, 1] * wrong.shape[1] + points[:, 0]
    touching = np.flatnonzero(cv2.dilate(neighbours, _CROSS).ravel()[pixels])
    # A contour can pass a pixel twice, and it is cut the first time.
    cut = np.sort(touching[np.unique(pixels[touching], return_index=True)[1]])
    regions, labels = cv2.connectedComponents(wrong)
    clicks = regions - 1 - len(np.unique(labels.ravel()[pixels[cut]]))
    contour_ends = np.searchsorted(cut, np.cumsum([0, *map(len, contours)]))
    for start, end in pairwise(np.unique(contour_ends).tolist()):
        for stroke in _strokes(points, cut[start:end]):
            clicks += len(cv2.approxPolyDP(stroke, _POLYGON_TOLERANCE, False))
    return clicks


def _strokes(points: np.ndarray, cut: np.ndarray) -> list[np.ndarray]:
    """Return the unbroken stretches of one contour's cut."""
    breaks = (np.flatnonzero(cut[1:] - cut[:-1] > 1) + 1).tolist()
    along = points[cut]
    strokes = [along[start:end] for start, end in pairwise([0, *breaks, len(cut)])]
    if breaks and abs(along[0] - along[-1]).max() == 1:
        # The authors' program joins the first stretch to the last one backwards.
        strokes[0] = np.concatenate([strokes.pop(), strokes[0][::-1]])
    return strokes
