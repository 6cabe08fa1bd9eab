"""The degree of camouflage (Wang, Ji, Shao, Cheng and Fan, 2025), as in PySODMetrics.

The object is painted anew with the most similar patches of its surroundings, and a pixel is
camouflaged as far as its colour stays the same.
"""

import cv2
import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

from salbench.errors import InputError
from salbench.metrics.objects.region import Region

_PATCH, _STRIDE = 7, 3
_SURROUND = np.ones((20, 20), np.uint8)
_WEIGHT_OF_PLACE = 20
_STEEPNESS = 8
_PADDED = 160  # the values of a patch, in whole vectors
_BATCH = 2**13  # pixels at a time


def camouflage(region: Region) -> np.ndarray:
    """Return the degree of camouflage of each pixel of the object, from 0 to 1."""
    photo = _photo(region)
    inner, outer = _corners(region.bits), _corners(cv2.dilate(region.bits, _SURROUND) - region.bits)
    if not len(inner) or not len(outer):
        return np.zeros(region.area)
    nearest = outer[_nearest(cv2.cvtColor(photo, cv2.COLOR_RGB2Lab), inner, outer)]
    pixels = np.flatnonzero(region.inside)
    painted, seen = (
        picture.reshape(region.inside.size, -1).take(pixels, axis=0)
        for picture in (_painted(photo, inner, nearest), photo)
    )
    batches = (slice(start, start + _BATCH) for start in range(0, region.area, _BATCH))
    differences = np.concatenate([_colour_differences(painted[at], seen[at]) for at in batches])
    similarity = 1 - np.minimum(differences / 100, 1)
    return np.expm1(_STEEPNESS * similarity) / np.expm1(_STEEPNESS)


def _photo(region: Region) -> np.ndarray:
    photo = region.photo() if callable(region.photo) else region.photo
    if photo is None:
        raise InputError(
            "camouflage_context needs the photos: give their folder with --images, or use "
            "Mask(mask, photo=...)"
        )
    photo, shape = np.asarray(photo), (*region.inside.shape, 3)
    if photo.dtype != np.uint8 or photo.shape != shape:
        raise InputError(f"the photo is {photo.dtype} {photo.shape}, not uint8 RGB {shape}")
    return photo


def _corners(bits: np.ndarray) -> np.ndarray:
    """Return the upper left corners of the grid's patches that lie wholly within."""
    patch = np.ones((_PATCH, _PATCH), np.uint8)
    whole = cv2.erode(bits, patch, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT, borderValue=0)
    return np.argwhere(whole[::_STRIDE, ::_STRIDE]) * _STRIDE


def _nearest(lab: np.ndarray, inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Return, for each inner patch, the outer one that is nearest in colours and place."""
    corners = np.concatenate([outer, inner])
    patches = sliding_window_view(lab, (_PATCH, _PATCH, 3))[corners[:, 0], corners[:, 1], 0]
    colours = np.zeros((len(corners), _PADDED), np.uint8)
    colours[:, : patches[0].size] = patches.reshape(len(corners), -1)
    places = (corners - corners.mean(axis=0)) / np.maximum(corners.std(axis=0), 1e-9)
    sums = cv2.boxFilter(lab, cv2.CV_16U, (_PATCH, _PATCH), anchor=(0, 0), normalize=False)
    sketches = np.column_stack([_WEIGHT_OF_PLACE * places, sums[*corners.T] / _PATCH])
    return _search(colours, np.ascontiguousarray(sketches.T), len(outer))


@njit(cache=True, nogil=True)
def _search(colours: np.ndarray, sketches: np.ndarray, known: int) -> np.ndarray:
    """Return, for each patch after the `known` ones, the nearest of those.

    A patch's sketch is its place and its mean colour, scaled so that sketches are never farther
    apart than their patches. That rules out most patches, starting from the last answer.
    """
    nearest, bounds, best = np.empty(len(colours) - known, np.int64), np.empty(known), 0
    for patch in range(known, len(colours)):
        own = sketches[:, patch].copy()
        for other in range(known):
            bound = 0.0
            for k in range(5):
                bound += (sketches[k, other] - own[k]) ** 2
            bounds[other] = bound
        least = _distance(colours, sketches, patch, best)
        for other in range(known):
            if bounds[other] < least:
                distance = _distance(colours, sketches, patch, other)
                if distance < least:
                    least, best = distance, other
        nearest[patch - known] = best
    return nearest


@njit(cache=True, nogil=True, inline="always")
def _distance(colours: np.ndarray, sketches: np.ndarray, one: int, other: int) -> float:
    total = np.int32(0)
    for k in range(_PADDED):
        difference = np.int16(np.int16(colours[one, k]) - np.int16(colours[other, k]))
        total = np.int32(total + np.int32(difference * difference))
    down, across = sketches[0, one] - sketches[0, other], sketches[1, one] - sketches[1, other]
    return total + down * down + across * across


def _painted(photo: np.ndarray, targets: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Return each pixel's sums of red, green and blue over its patches, and their number."""
    # The four 16-bit sums are added as one word.
    counted = cv2.cvtColor(photo, cv2.COLOR_RGB2RGBA).astype(np.uint16)
    counted[..., 3] = 1
    sums = np.zeros_like(counted)
    words, word_sums = counted.view(np.uint64).ravel(), sums.view(np.uint64).ravel()
    width = photo.shape[1]
    to, origin = targets @ (width, 1), sources @ (width, 1)
    for y, x in np.ndindex(_PATCH, _PATCH):
        word_sums[y * width + x :][to] += words[y * width + x :][origin]
    return sums


def _colour_differences(sums: np.ndarray, seen: np.ndarray) -> np.ndarray:
    from skimage.color import deltaE_ciede2000, rgb2lab

    painted = np.rint(sums[:, :3] / np.maximum(sums[:, 3:], 1)).astype(np.uint8)
    return np.asarray(deltaE_ciede2000(rgb2lab(painted), rgb2lab(seen)))
