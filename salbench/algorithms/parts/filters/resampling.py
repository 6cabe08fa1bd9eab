"""Separable resampling, and with it MATLAB's bicubic `imresize` and Pillow's bilinear `resize`.

OpenCV's cubic mode is no substitute for the former: it has another kernel and does not antialias.
"""

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from salbench.compiling import kernel

# Pillow's weights are integers, in units of 2 to the minus this.
WEIGHT_BITS = 22


class Taps(NamedTuple):
    """For each output sample along an axis, a row of input positions and a row of weights."""

    positions: np.ndarray
    weights: np.ndarray


def resample(array: np.ndarray, vertical: Taps, horizontal: Taps) -> np.ndarray:
    """Resample a map or an image of up to four channels, to float32."""
    # Whole rows are mixed much faster than columns, so the columns are done on the smaller array.
    if len(vertical.weights) <= len(array):
        return _mix_columns(_mix_rows(array, vertical), horizontal)
    return _mix_rows(_mix_columns(array, horizontal), vertical)


def bicubic(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Resize to a given shape. The result is float32, and its overshoot is not clipped."""
    vertical, horizontal = (
        _cubic_taps(old, new, new / old) for old, new in zip(array.shape[:2], shape, strict=True)
    )
    return resample(array, vertical, horizontal)


def bicubic_by(array: np.ndarray, factor: float) -> np.ndarray:
    """Resize by one factor on both axes, rounding the sides up."""
    vertical, horizontal = (
        _cubic_taps(old, math.ceil(old * factor - 1e-9), factor) for old in array.shape[:2]
    )
    return resample(array, vertical, horizontal)


def thumbnails(image: np.ndarray, sides: Iterable[int]) -> Iterator[np.ndarray]:
    """Yield square copies of a uint8 image, exactly as Pillow 13's bilinear filter but faster."""
    columns, (height, width) = cv2.transpose(image), image.shape[:2]
    for side in sides:
        # Each pass rounds, so their order shows. Pillow starts a tall image with its rows.
        if height - side > max(0, 2 * (width - side)):
            yield cv2.transpose(_mix_bytes(cv2.transpose(_mix_bytes(image, side)), side))
        else:
            yield _mix_bytes(cv2.transpose(_mix_bytes(columns, side)), side)


def _mix_bytes(array: np.ndarray, count: int) -> np.ndarray:
    totals = _mix_rows(array, _linear_taps(len(array), count), np.int32)
    totals += 1 << WEIGHT_BITS - 1
    return np.right_shift(totals, WEIGHT_BITS, out=totals).astype(np.uint8)


@lru_cache(maxsize=256)
def _linear_taps(old: int, new: int) -> Taps:
    stretch = max(1, old / new)
    centres = (np.arange(new)[:, None] + 0.5) * (old / new)
    positions = (centres - stretch + 0.5).astype(int).clip(0) + np.arange(
        math.ceil(2 * stretch) + 1
    )
    weights = np.maximum(1 - np.abs(positions - centres + 0.5) / stretch, 0) * (positions < old)
    weights = weights / weights.sum(axis=1, keepdims=True) * 2**WEIGHT_BITS
    return Taps(np.minimum(positions, old - 1), np.floor(weights + 0.5))


def _cubic_taps(old: int, new: int, scale: float) -> Taps:
    stretch = max(1, 1 / scale)
    centres = (np.arange(new)[:, None] + 0.5) / scale - 0.5
    positions = np.floor(centres - 2 * stretch).astype(int) + 1 + np.arange(math.ceil(4 * stretch))
    t = np.minimum(np.abs(positions - centres) / stretch, 2)
    weights = np.where(t <= 1, (1.5 * t - 2.5) * t * t + 1, ((2.5 - 0.5 * t) * t - 4) * t + 2)
    positions %= 2 * old
    mirrored = np.minimum(positions, 2 * old - 1 - positions)
    return Taps(mirrored, weights / weights.sum(axis=1, keepdims=True))


def _mix_columns(array: np.ndarray, taps: Taps) -> np.ndarray:
    return cv2.transpose(_mix_rows(cv2.transpose(array), taps))


def _mix_rows(array: np.ndarray, taps: Taps, dtype: type = np.float32) -> np.ndarray:
    rows = np.ascontiguousarray(array).reshape(len(array), -1)
    rows.flags.writeable = False  # read-only and writeable inputs then share one compilation
    mixed: np.ndarray = np.zeros((len(taps.weights), rows.shape[1]), dtype)
    _accumulate(rows, taps.positions, taps.weights.astype(dtype), mixed)
    return mixed.reshape(-1, *array.shape[1:])


@kernel()
def _accumulate(
    rows: np.ndarray, positions: np.ndarray, weights: np.ndarray, mixed: np.ndarray
) -> None:
    for index in range(len(mixed)):
        target = mixed[index]
        for tap in range(weights.shape[1]):
            source, weight = rows[positions[index, tap]], weights[index, tap]
            for x in range(len(target)):
                target[x] += weight * weights.dtype.type(source[x])
