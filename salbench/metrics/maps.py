"""Bringing a saliency map to the form that the metrics read."""

from typing import Any

import cv2
import numpy as np

from salbench.arrays import as_plane
from salbench.errors import InputError
from salbench.metrics.definitions import Resize

_FILTERS = {"bilinear": cv2.INTER_LINEAR, "nearest": cv2.INTER_NEAREST_EXACT}
# OpenCV counts in float32, which is exact up to here.
_EXACT_COUNT = 2**24

# glibc returns image-sized arrays to the system and faults them in again, which costs a quarter of
# the time of scoring, until it has seen a larger block freed. This block is never touched.
np.empty(30 * 2**20, np.uint8)


def prepare_map(
    saliency: Any, shape: tuple[int, int], resize: Resize, *, check_finite: bool = True
) -> np.ndarray:
    """Return the map at `shape`: uint8 if that loses nothing, and otherwise float64."""
    plane = _narrowest(as_plane(saliency, "map", check_finite=check_finite))
    if plane.shape == shape:
        return np.ascontiguousarray(plane)
    refuse_rotated(plane.shape, shape)
    if plane.min() == plane.max():  # interpolation would add rounding noise, to be stretched later
        return np.full(shape, plane[0, 0])
    return resized(plane, shape, resize)


def refuse_rotated(map_shape: tuple[int, ...], shape: tuple[int, int]) -> None:
    """Raise InputError if a map has the ground truth's two sides exchanged."""
    if map_shape == shape[::-1] != shape:
        raise InputError(
            f"the map is {shape[0]}×{shape[1]} and the ground truth {shape[1]}×{shape[0]}: one is "
            "rotated, as when only one program heeds the photo's EXIF orientation"
        )


def resized(plane: np.ndarray, shape: tuple[int, int], resize: Resize) -> np.ndarray:
    if resize in _FILTERS:
        return cv2.resize(plane, shape[::-1], interpolation=_FILTERS[resize])
    if resize == "corner-aligned":
        from scipy.ndimage import zoom

        return zoom(plane.astype(float), np.divide(shape, plane.shape), order=1, mode="nearest")
    # Pillow has MATLAB's cubic kernel and its antialiasing; OpenCV has neither.
    from PIL import Image

    values = plane / 255 if plane.dtype == np.uint8 else plane
    picture = Image.fromarray(values.astype(np.float32))
    cubic = np.asarray(picture.resize(shape[::-1], Image.Resampling.BICUBIC), dtype=np.float64)
    return cubic.clip(0, 1) if values.min() >= 0 and values.max() <= 1 else cubic


def histogram(levels: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
    """Count the pixels of an 8-bit image that have each value, where `where` is not 0."""
    counts = np.zeros(256, np.int64)
    if levels.size:
        rows = max(1, _EXACT_COUNT // levels.shape[1])
        for top in range(0, len(levels), rows):
            band = slice(top, top + rows)
            chosen = None if where is None else where[band]
            counts += cv2.calcHist([levels[band]], [0], chosen, [256], [0, 256]).ravel().astype(int)
    return counts


def _narrowest(plane: np.ndarray) -> np.ndarray:
    """Return an 8-bit map in a deeper type as uint8, so that it scores as its 8-bit file does."""
    if plane.dtype == np.uint8:
        return plane
    values = plane / 65535 if plane.dtype == np.uint16 else plane.astype(np.float64, copy=False)
    if not _is_whole(values[::16, ::16].clip(0, 255) * 255):  # most deep maps stop here
        return values
    top = values.max()
    if values.min() < 0 or top > 255:
        return values
    scale = 255 if top <= 1 else 1
    if _is_whole(values * scale):
        return np.rint(values * scale).astype(np.uint8)
    return values


def _is_whole(levels: np.ndarray) -> bool:
    """Return whether all the values are whole numbers, up to float32's rounding."""
    return bool((np.abs(levels - np.rint(levels)) <= 2e-7 * levels).all())
