"""Turning what users pass, such as tensors with batch axes, into plain arrays."""

from typing import Any

import numpy as np

from salbench.errors import InputError

# Stands for the logarithm of a probability of 0. Unlike -inf, it is safe to compute with.
LOG_OF_ZERO = -1e30
_MOST_COLUMNS = 4  # of a list of points, with durations, or of boxes
_SMALLEST_REAL_IMAGE = 16  # pixels along a side; smaller ones are toys, whose maps are tiny too


def as_array(values: Any) -> np.ndarray:
    """Return a NumPy array, also for a tensor on any device. It may share the caller's memory.

    Half precision becomes single, because NumPy has no bfloat16 and is slow in float16.
    """
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        if values.is_floating_point() and values.element_size() < 4:
            values = values.float()
    array = np.asarray(values)
    return array.astype(np.float32) if array.dtype == np.float16 else array


def without_unit_axes(array: np.ndarray) -> np.ndarray:
    """Drop the batch and channel axes of length 1 that a network leaves around an image."""
    while array.ndim > 2 and 1 in (array.shape[0], array.shape[-1]):
        # The channel goes first, so that (1, W, 1) stays an image of one row.
        array = array[..., 0] if array.shape[-1] == 1 else array[0]
    return array


def with_finite_logarithms(array: np.ndarray) -> np.ndarray:
    """Replace -inf, which a log-density holds where its probability is 0."""
    return np.maximum(array, np.float32(LOG_OF_ZERO)) if array.dtype.kind == "f" else array


def as_plane(
    image: Any, what: str, *, check_finite: bool = True, is_log: bool = False
) -> np.ndarray:
    """Return a finite 2-D array, from an array or a tensor that may have batch and channel axes.

    `what` names it in errors. With `is_log` it holds logarithms, so -inf is allowed. A caller that
    sums the array anyway can turn off `check_finite`, and check only if the sum is not finite.
    """
    array = as_array(image)
    plane = without_unit_axes(array)
    if plane.ndim != 2 or plane.size == 0 or plane.dtype.kind not in "biuf":
        raise InputError(
            f"the {what} must be one grey image, not {array.dtype} values of shape {array.shape}"
        )
    if is_log:
        plane = with_finite_logarithms(plane)
    if check_finite and plane.dtype.kind == "f" and not np.isfinite(plane).all():
        raise InputError(f"the {what} contains NaN or infinite values")
    return plane


def refuse_coordinates(plane: np.ndarray, image_shape: tuple[int, ...]) -> None:
    """Raise InputError if a small array is a list of points, boxes or class scores.

    A map may have any resolution, so such a list would otherwise be enlarged and scored.
    """
    height, width = plane.shape
    if min(height, width) > _MOST_COLUMNS or min(image_shape) < _SMALLEST_REAL_IMAGE:
        return
    if plane.size == 1:  # a uniform map
        return
    stretch = (width / height) / (image_shape[1] / image_shape[0])
    has_a_maps_shape = height == width or 0.8 <= stretch <= 1.25
    if min(height, width) < 3 or not has_a_maps_shape:
        raise InputError(
            f"an array of shape {plane.shape} looks like a list of coordinates, not a map of an "
            f"image of shape {tuple(image_shape)}; draw the points into a map"
        )
