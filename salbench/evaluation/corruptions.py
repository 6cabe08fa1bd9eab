"""The built-in corruptions. Each turns an RGB photograph into another of the same size."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageEnhance

from salbench.algorithms.method import generator_for

# The run's seed plays no part, so that runs with different seeds see the same photographs.
SEED = 0
_QUANTILES = 2**16


class BuiltIn(NamedTuple):
    apply: Callable[[np.ndarray, float], np.ndarray]  # takes a photo and a level
    meaning: str  # of a level
    mildest: float  # the level that changes least
    lowest: float
    highest: float


def _noise(photo: np.ndarray, level: float) -> np.ndarray:
    # Picking from a table is five times as fast as drawing a normal number for every value.
    picks = generator_for(photo, SEED).integers(0, _QUANTILES, photo.shape, np.uint16)
    return cv2.add(photo, _normal_quantiles(255 * level).take(picks), dtype=cv2.CV_8U)


@cache
def _normal_quantiles(sigma: float) -> np.ndarray:
    from scipy.special import ndtri  # every command imports this module, and SciPy is slow to load

    return np.rint(sigma * ndtri((np.arange(_QUANTILES) + 0.5) / _QUANTILES)).astype(np.int16)


def _blur(photo: np.ndarray, level: float) -> np.ndarray:
    return cv2.GaussianBlur(photo, (0, 0), level) if level else photo


def _jpeg(photo: np.ndarray, level: float) -> np.ndarray:
    bgr = cv2.cvtColor(photo, cv2.COLOR_RGB2BGR)
    _, encoded = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, round(level)])
    return cv2.cvtColor(np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR)), cv2.COLOR_BGR2RGB)


def _contrast(photo: np.ndarray, level: float) -> np.ndarray:
    return np.array(ImageEnhance.Contrast(Image.fromarray(photo)).enhance(level))


def _brightness(photo: np.ndarray, level: float) -> np.ndarray:
    return np.array(ImageEnhance.Brightness(Image.fromarray(photo)).enhance(level))


def _resolution(photo: np.ndarray, level: float) -> np.ndarray:
    height, width = photo.shape[:2]
    smaller = max(1, round(width * level)), max(1, round(height * level))
    reduced = cv2.resize(photo, smaller, interpolation=cv2.INTER_AREA)
    return cv2.resize(reduced, (width, height), interpolation=cv2.INTER_LINEAR)


BUILT_IN = {
    "noise": BuiltIn(_noise, "σ as a share of 255", mildest=0, lowest=0, highest=1),
    "blur": BuiltIn(_blur, "σ in pixels", mildest=0, lowest=0, highest=100),
    "jpeg": BuiltIn(_jpeg, "the quality", mildest=100, lowest=1, highest=100),
    "contrast": BuiltIn(_contrast, "a factor", mildest=1, lowest=0, highest=10),
    "brightness": BuiltIn(_brightness, "a factor", mildest=1, lowest=0, highest=10),
    "resolution": BuiltIn(_resolution, "a share of each side", mildest=1, lowest=0.01, highest=1),
}
